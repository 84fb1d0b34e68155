"""What several commands have in common."""

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from boardlearn.display import columns

if TYPE_CHECKING:
    from boardlearn.arena.matches import Match
    from boardlearn.play import workers

Json = Annotated[bool, Parameter(help="Print one JSON object in place of the report.", show_default=False)]
Workers = Annotated[
    int | None,
    Parameter(help="Threads that play games; by default, one for each core. Results do not depend on it."),
]
Dask = Annotated[
    str | None,
    Parameter(metavar="ADDRESS", help="The address of a Dask scheduler, whose workers then play the games."),
]
GameName = Annotated[
    str | None,
    Parameter(
        metavar="GAME",
        help="checkers, tictactoe, connect-four, backgammon, openspiel:NAME or file.py:name. "
        "By default, the game that the weights were trained on, or else checkers.",
    ),
]
FeaturesName = Annotated[
    list[str] | None,
    Parameter(
        metavar="FILE.py:NAME",
        help="Your own features, if a player's weights were trained on them. Repeat it for several.",
    ),
]
Encoding = Annotated[
    str | None,
    Parameter(metavar="NAME", help="The file's encoding, such as utf-8 or cp1252. By default, detected."),
]


def show(result: Any, json: bool, out: Path | None = None) -> None:
    """Prints a result that has `as_dict`, and says where its files are."""
    if json:
        print_json(result.as_dict())
    else:
        print(result)
    if out:
        say(f"The results are in {out}.")


def say(message: str) -> None:
    """Prints progress to standard error, which keeps standard output for the results."""
    print(message, file=sys.stderr)


def print_json(report: Mapping[str, object]) -> None:
    print(json.dumps(report, indent=2, allow_nan=False))


def compile_notice() -> AbstractContextManager[None]:
    from tqdm import tqdm

    from boardlearn_jit.events import on_first_compile

    notice = "Compiling to machine code. Built-in parts are compiled once, and kept for later runs."
    return on_first_compile(lambda: tqdm.write(notice, file=sys.stderr))


def open_workers(threads: int | None, dask: str | None) -> AbstractContextManager["workers.Workers"]:
    from boardlearn.play.cluster import Cluster
    from boardlearn.play.workers import Threads

    if dask is not None and threads is not None:
        raise ValueError("Give --workers for threads here, or --dask for a cluster, but not both.")
    return nullcontext(Threads(threads)) if dask is None else Cluster(dask)


def match_table(matches: Sequence["Match"]) -> str:
    from boardlearn.arena.standings import estimate

    rows = [["player", "opponent", "won", "drawn", "lost", "distinct", "score", "Elo", "95% interval"]]
    in_points = any(match.in_points for match in matches)
    if in_points:
        rows[0] += ["points a game", "95% interval"]
    for match in matches:
        counts = map(str, (match.wins, match.draws, match.losses, match.distinct_games))
        rows.append([match.player, match.opponent, *counts, f"{match.score:.3f}"])
        rows[-1] += estimate(match.elo, *match.elo_interval)
        if in_points:
            rows[-1] += estimate(match.points, *match.points_interval, decimals=3)
    return columns(rows, "<<".ljust(len(rows[0]), ">"))
