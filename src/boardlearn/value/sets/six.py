"""The book's six features of a checkers board."""

from boardlearn.value.features import Features
from boardlearn_envs import checkers
from boardlearn_envs.games.checkers.rules import SQUARES
from boardlearn_envs.jit import inline
from boardlearn_envs.jit.bits import popcount
from boardlearn_envs.rules import Floats, State


@inline
def threatened(up: int, down: int, prey: int, empty: int) -> int:
    """How many of the prey can be jumped at once, by pieces that go up the board or down it."""
    from_below = ((up << 4) & (empty >> 4)) | ((up << 5) & (empty >> 5))
    from_above = ((down >> 4) & (empty << 4)) | ((down >> 5) & (empty << 5))
    return popcount(prey & (from_below | from_above))


@inline
def _six(state: State, x: Floats) -> None:
    own, foes, kings, _ = state
    empty = SQUARES & ~(own | foes)
    x[0], x[1] = popcount(own), popcount(foes)
    x[2], x[3] = popcount(own & kings), popcount(foes & kings)
    x[4] = threatened(foes & kings, foes, own, empty)
    x[5] = threatened(own, own & kings, foes, empty)


SIX = Features(
    game=checkers,
    name="six",
    names=[
        "own pieces",
        "opposing pieces",
        "own kings",
        "opposing kings",
        "own pieces threatened",
        "opposing pieces threatened",
    ],
    extract=_six,
    sees_captures=True,
    players={"material": [0, 100, -100, 40, -40, 0, 0], "handset": [0, 1, -1, 0.5, -0.5, -0.5, 1]},
    settings={"round_size": 256},  # its games are so quick that Python's share of a round would show
)
