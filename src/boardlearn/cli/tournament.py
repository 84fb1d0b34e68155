"""`boardlearn tournament`"""

import sys
from contextlib import redirect_stdout
from pathlib import Path

from boardlearn.cli.output import print_json, say
from boardlearn.cli.shared import Dask, FeaturesName, GameName, Json, Workers, compile_notice, open_workers


def tournament(
    *players: str,
    game: GameName = None,
    features: FeaturesName = None,
    games: int | None = None,
    search: str | None = None,
    opening_plies: int | None = None,
    seed: int = 0,
    out: Path | None = None,
    workers: Workers = None,
    dask: Dask = None,
    json: Json = False,
) -> None:
    """Play a round robin and rank the players. Every pairing plays the same openings, from both sides.

    Parameters
    ----------
    players
        Each is WHO or WHO@SEARCH, as for evaluate, or file.py:name. A folder of weights files, such as
        runs/first/snapshots, enters them all.
    games
        Games in each pairing: by default 100, or fewer where players run in plain Python.
    search
        The SEARCH of every player whose name has none.
    opening_plies
        Random plies in an opening. By default, the number that suits the game.
    seed
        The source of the openings, and of the choice among equal moves.
    out
        A folder for standings.csv, ratings.png and, in checkers, games.pdn. No file is overwritten.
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
