"""`boardlearn lesson`"""

import sys
from contextlib import redirect_stdout
from typing import Annotated

from cyclopts import Parameter

from boardlearn.cli.output import print_json
from boardlearn.cli.shared import GameName, Json, compile_notice


def lesson(
    player: str | None = None,
    /,
    *,
    game: GameName = None,
    features: Annotated[list[str] | None, Parameter(metavar="NAME")] = None,
    eta: Annotated[float | None, Parameter(metavar="NUMBER")] = None,
    seed: int = 0,
    steps: int | None = None,
    json: Json = False,
) -> None:
    """Work through one game of self-play as the book would: each example, its error and the new weights.

    Parameters
    ----------
    player
        WHO or WHO@SEARCH, whose Ṽ plays the game and then learns from it. SEARCH is greedy by default.
        WHO is a weights file, a run's folder, handset, material or file.py:name.
        With no player, the weights are the features' handset ones, or else zeros.
    features
        A built-in set or file.py:name: the features to start from, or those that the player's weights need.
    eta
        The rate η of LMS. By default, the largest power of ten at which no step overshoots.
    seed
        The source of the choice among equal moves, and of any dice.
    steps
        Show only so many steps, and then the last two, which learn from the game's result.
    """
    from boardlearn.analysis.lesson import work_through

    if steps is not None and steps < 0:
        raise ValueError(f"steps must be 0 or more, not {steps}.")
    with compile_notice(), redirect_stdout(sys.stderr):  # what a feature prints is no part of the report
        worked = work_through(player, game=game, features=features, eta=eta, seed=seed)
    if json:
        print_json(worked.as_dict())
    else:
        print(worked.text(steps))
