"""`boardlearn compare`"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any, Unpack

from cyclopts import Group, Parameter

from boardlearn.cli.shared import Dask, Json, Workers, compile_notice, open_workers, show
from boardlearn.cli.train import Options
from boardlearn.experiments import SEEDS
from boardlearn.training.settings import checked

_COMPARISON = Group("The comparison", sort_key=-1)


def compare(
    game: str | None = None,
    *,
    vary: Annotated[str, Parameter(group=_COMPARISON, metavar="KEY=A,B,…")],
    seeds: Annotated[int, Parameter(group=_COMPARISON)] = SEEDS,
    match_search: Annotated[str, Parameter(group=_COMPARISON, metavar="SEARCH")] = "1",
    match_games: Annotated[int | None, Parameter(group=_COMPARISON)] = None,
    out: Annotated[Path | None, Parameter(group=_COMPARISON)] = None,
    workers: Annotated[Workers, Parameter(group=_COMPARISON)] = None,
    dask: Annotated[Dask, Parameter(group=_COMPARISON)] = None,
    json: Annotated[Json, Parameter(group=_COMPARISON)] = False,
    **options: Unpack[Options],
) -> None:
    """Train each of several designs on several seeds, and say whether each is better than the first.

    Parameters
    ----------
    game
        checkers (the default), tictactoe, connect-four, backgammon, openspiel:NAME or file.py:name.
    vary
        The setting of train's to vary, and its values: features=six,mine.py:features or lambda=0,0.3,0.7.
        Each value makes one design. All other settings are the same in every design.
    seeds
        How many times each design is trained. The seeds count up from --seed.
    match_search
        The search that both players use in the matches between the trained runs.
    match_games
        Games that each run plays against the first design's run with the same seed.
        By default 2,000, or fewer with features that run as Python.
    out
        A folder for comparison.csv and comparison.png. No file is overwritten.
    """
    key, _, listed = (part.strip() for part in vary.partition("="))
    values = [value.strip() for value in listed.split(",")]
    if len(set(values)) < max(len(values), 2) or not all(values):
        raise ValueError(
            f"--vary takes a setting and two or more different values, as in lambda=0,0.7, not {vary!r}."
        )
    settings, designs = checked(dict(options)), {f"{key}={value}": checked({key: value}) for value in values}
    if twice := settings.keys() & next(iter(designs.values())).keys():
        raise ValueError(f"{twice.pop()} is both varied and given. Leave one out.")

    from boardlearn.experiments.compare import compare as compare_designs

    with compile_notice(), open_workers(workers, dask) as pool, redirect_stdout(sys.stderr):
        matches: dict[str, Any] = {"match_search": match_search, "match_games": match_games}
        result = compare_designs(
            game, designs, seeds=seeds, workers=pool, out=out, progress=True, **matches | settings
        )
    show(result, json, out)
