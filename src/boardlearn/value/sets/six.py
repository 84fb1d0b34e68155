"""The book's six features of a checkers board."""

from boardlearn.value.features import Features
from boardlearn_envs import checkers
from boardlearn_envs.games.checkers.rules import SQUARES, capturable
from boardlearn_envs.kernels.rules import Floats, State
from boardlearn_jit import inline
from boardlearn_jit.bits import float_popcount


@inline
def _six(state: State, x: Floats) -> None:
    own, foes, kings, _ = state
    empty = SQUARES & ~(own | foes)
    x[0], x[1] = float_popcount(own), float_popcount(foes)
    x[2], x[3] = float_popcount(own & kings), float_popcount(foes & kings)
    x[4] = float_popcount(capturable(foes & kings, foes, own, empty))
    x[5] = float_popcount(capturable(own, own & kings, foes, empty))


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
    players={"material": [0, 100, -100, 40, -40, 0, 0], "handset": [0, 1, -1, 0.5, -0.5, -0.5, 1]},
)
