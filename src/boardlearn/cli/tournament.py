"""`boardlearn tournament`"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from boardlearn.cli.output import print_json, say
from boardlearn.cli.shared import (
    Dask,
    FeaturesName,
    GameName,
    Json,
    MatchSeed,
    OpeningPlies,
    Workers,
    compile_notice,
    open_workers,
)

_PLAYERS, _GAMES, _RUNNING = map(Group.create_ordered, ("The players", "The games", "Running and saving"))


def tournament(
    *players: str,
    game: Annotated[GameName, Parameter(group=_GAMES)] = None,
    features: Annotated[FeaturesName, Parameter(group=_PLAYERS)] = None,
    games: Annotated[int | None, Parameter(group=_GAMES)] = None,
    search: Annotated[str | None, Parameter(group=_PLAYERS, metavar="SEARCH")] = None,
    opening_plies: Annotated[OpeningPlies, Parameter(group=_GAMES)] = None,
    seed: Annotated[MatchSeed, Parameter(group=_GAMES)] = 0,
    out: Annotated[Path | None, Parameter(group=_RUNNING)] = None,
    workers: Annotated[Workers, Parameter(group=_RUNNING)] = None,
    dask: Annotated[Dask, Parameter(group=_RUNNING)] = None,
    json: Annotated[Json, Parameter(group=_RUNNING)] = False,
) -> None:
    """Play a round robin and rank the players. Every pairing plays the same openings, from both sides.

    Parameters
    ----------
    players
        Each is WHO or WHO@SEARCH, as for evaluate.
        A folder of weights files, such as runs/first/snapshots, enters them all.
    games
        Games between each two players: by default 100, or fewer where players run in plain Python.
    search
        The search of every player whose name has no @, such as greedy or 2.
    out
        A folder for standings.csv, ratings.png and games.pdn (checkers) or games.mat (backgammon).
        No file is overwritten.
    """
    from boardlearn.arena import tournaments

    # What an entrant prints is no part of the report.
    with compile_notice(), open_workers(workers, dask) as pool, redirect_stdout(sys.stderr):
        result = tournaments.tournament(
            players,
            game=game,
            games=games,
            search=search,
            features=features,
            seed=seed,
            opening_plies=opening_plies,
            workers=pool,
            out=out,
            progress=True,
        )
    if json:
        print_json(result.as_dict())
    else:
        print(result)
    if out:
        say(f"The results are in {out}.")
