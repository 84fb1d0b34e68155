"""`boardlearn tournament`"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from boardlearn.cli.output import print_json, say
from boardlearn.cli.shared import (
    GAMES,
    RUNNING,
    Dask,
    Json,
    MatchOptions,
    Workers,
    compile_notice,
    open_workers,
)


def tournament(
    *players: str,
    options: MatchOptions = MatchOptions(),
    games: Annotated[int | None, Parameter(group=GAMES)] = None,
    out: Annotated[Path | None, Parameter(group=RUNNING)] = None,
    workers: Annotated[Workers, Parameter(group=RUNNING)] = None,
    dask: Annotated[Dask, Parameter(group=RUNNING)] = None,
    json: Annotated[Json, Parameter(group=RUNNING)] = False,
) -> None:
    """Play a round robin and rank the players. Every pairing plays the same openings, from both sides.

    Parameters
    ----------
    players
        Each is WHO or WHO@SEARCH, as for evaluate.
        A folder of weights files, such as runs/first/snapshots, enters them all.
    games
        Games between each two players: by default 100, or fewer where players run in plain Python.
    out
        A folder for standings.csv, ratings.png and games.pdn (checkers) or games.mat (backgammon).
        No file is overwritten.
    """
    from boardlearn.arena.tournaments import tournament as round_robin

    # What an entrant prints is no part of the report.
    with compile_notice(), open_workers(workers, dask) as pool, redirect_stdout(sys.stderr):
        result = round_robin(players, games=games, workers=pool, out=out, progress=True, **vars(options))
    if json:
        print_json(result.as_dict())
    else:
        print(result)
    if out:
        say(f"The results are in {out}.")
