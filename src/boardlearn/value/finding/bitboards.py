"""The symmetries of a packed game's grid, as they move the bits of its states."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from boardlearn.value.finding.findings import Bitboard, Symmetry
from boardlearn.value.finding.symmetries import that_hold, turns_and_reflections
from boardlearn_envs import Game
from boardlearn_envs.core.plies import hashes_of
from boardlearn_envs.kernels.rules import Ints, State, States
from boardlearn_jit import kernel
from boardlearn_jit.bits import popcount

IDENTITY = Symmetry(tuple(range(64)))


def find_bitboard(game: Game) -> Bitboard:
    """The symmetries of a packed game's grid, and whether a state's third word turns with the board.

    A third word that marks cells, as for kings, does turn. Any other stays as it is.
    """
    if game.look.has_kings:
        choices = [True]
    elif game.probe.boards[:, 2].any():
        choices = [False, True]
    else:
        choices = [False]
    trials = [(that_hold(Bits(game, choice), candidates(game)), choice) for choice in choices]
    found, third_is_cells = max(trials, key=lambda trial: len(trial[0]))
    # Rules that never look at the colour may still tell the sides apart, by counting the pieces.
    if IDENTITY._replace(swaps=True) in found and _board_tells_the_colour(game):
        found = tuple(symmetry for symmetry in found if not symmetry.swaps)
    return Bitboard(found, third_is_cells)


def candidates(game: Game) -> Iterator[Symmetry]:
    """The turns and reflections that take cells to cells, without and with a swap of colours."""
    grid = np.array([[-1 if bit is None else bit for bit in row] for row in game.look.grid])
    rows, columns = np.nonzero(grid >= 0)
    grid = grid[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    for swaps in False, True:
        for image in (one for one in turns_and_reflections(grid) if np.array_equal(one < 0, grid < 0)):
            goes_to = dict(zip(grid.ravel().tolist(), image.ravel().tolist(), strict=True))
            yield Symmetry(tuple(goes_to.get(bit, bit) for bit in range(64)), swaps)


def _board_tells_the_colour(game: Game) -> bool:
    """Whether the colour is the parity of some of a board's bits, as where every move adds one piece.

    It is not, if the XOR of an even number of boards is zero in everything but the colour. Gaussian
    elimination finds such boards.
    """
    basis: dict[int, int] = {}
    for board in game.probe.boards:
        row = (int.from_bytes(board[:3].tobytes()) << 2) | 2 | int(board[3])
        while row.bit_length() in basis:
            row ^= basis[row.bit_length()]
        if row:
            basis[row.bit_length()] = row
    return 1 not in basis


@dataclass
class Bits:
    """A game's states, seen as the bits of their words."""

    game: Game
    third_is_cells: bool
    moves_compared: int = 1_000_000

    def _moved(self, states: States, goes_to: Ints, swaps: bool) -> States:
        is_set, images = (np.arange(256) >> np.arange(8)[:, None]) & 1, states ^ [0, 0, 0, swaps]
        _move_bits((1 << goes_to).reshape(8, 8) @ is_set, 2 + self.third_is_cells, images)
        return images

    def hashes(self, states: States, symmetry: Symmetry | None) -> Ints:
        if symmetry:
            states = self._moved(states, np.argsort(symmetry.goes_to), symmetry.swaps)
        return hashes_of(states)

    def image_of_start(self, symmetry: Symmetry) -> State | None:
        """The initial board's image under a symmetry, or None if that is no start of the same game.

        The image must have the same cells filled and marked as the start, and as many pieces for each colour.
        Otherwise, as where one corner is marked as a wall, images may obey the rules and yet belong to
        another game.
        """
        own, foes, third, _ = self.game.start
        images = self._moved(self.game.rows([self.game.start]), np.array(symmetry.goes_to), symmetry.swaps)
        image = tuple(images[0].tolist())
        is_fair = image[3] == 0 or popcount(own) == popcount(foes)
        is_alike = is_fair and (image[0] | image[1], image[2]) == (own | foes, third)
        return image if is_alike and not self.game.impossible(images)[0] else None


@kernel
def _move_bits(by_byte: Ints, words: int, states: States) -> None:
    """Moves the bits of each state's first `words`, by a table of what each value of each byte becomes."""
    for row in range(len(states)):
        for word in range(words):
            bits, states[row, word] = states[row, word], 0
            for byte in range(8):
                states[row, word] |= by_byte[byte, (bits >> (8 * byte)) & 255]
