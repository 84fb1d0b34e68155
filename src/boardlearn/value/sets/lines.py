"""Features for games that are won by a line: how many lines each side could still complete."""

from collections.abc import Iterator

import numpy as np

from boardlearn.value.features import Features
from boardlearn.value.sets.patterns import window_patterns
from boardlearn_envs import Game, connect_four, tictactoe
from boardlearn_envs.kernels.rules import Floats, Ints, State
from boardlearn_jit import inline
from boardlearn_jit.bits import popcount


def _lines(game: Game, length: int) -> Iterator[int]:
    bits = {
        (r, c): bit for r, row in enumerate(game.look.grid) for c, bit in enumerate(row) if bit is not None
    }
    for row, column in bits:
        for down, right in (0, 1), (1, 0), (1, 1), (1, -1):
            cells = [(row + i * down, column + i * right) for i in range(length)]
            if all(cell in bits for cell in cells):
                yield sum(1 << bits[cell] for cell in cells)


@inline
def _count_open(lines: Ints, length: int, state: State, x: Floats) -> None:
    """Counts each side's open lines, by how many pieces it has on them.

    A line is open to a side while the other has no piece on it.
    """
    own, foes, _, _ = state
    for pieces in range(1, length):
        ours = theirs = 0
        for i in range(len(lines)):
            ours += (popcount(own & lines[i]) == pieces) & ((foes & lines[i]) == 0)
            theirs += (popcount(foes & lines[i]) == pieces) & ((own & lines[i]) == 0)
        x[2 * pieces - 2], x[2 * pieces - 1] = ours, theirs


_THREES, _FOURS = np.array(list(_lines(tictactoe, 3))), np.array(list(_lines(connect_four, 4)))


@inline
def _open_threes(state: State, x: Floats) -> None:
    _count_open(_THREES, 3, state, x)


@inline
def _open_fours(state: State, x: Floats) -> None:
    _count_open(_FOURS, 4, state, x)


def _names(length: int) -> list[str]:
    return [f"{side} open lines with {n}" for n in range(1, length) for side in ("own", "opposing")]


TICTACTOE = [
    Features(
        game=tictactoe,
        name="lines",
        names=_names(3),
        extract=_open_threes,
        players={"handset": [0, 1, -1, 20, -5]},
    ),
    window_patterns(tictactoe, mirrored=True),
]
CONNECT_FOUR = [
    Features(
        game=connect_four,
        name="lines",
        names=_names(4),
        extract=_open_fours,
        players={"handset": [0, 1, -1, 4, -4, 20, -12]},
    ),
    window_patterns(connect_four, mirrored=True),
]
