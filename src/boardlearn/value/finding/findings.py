"""What was found about a user's game. Weights are saved with it, and their features are built from it."""

import math
from typing import NamedTuple

import msgspec
import numpy as np

from boardlearn_envs.kernels.rules import Ints

MOST_KINDS = 32  # that are told apart on a cell


class Part(msgspec.Struct, frozen=True):
    """An attribute, or a whole observation. A game's numbers are those of its parts, end to end."""

    name: str
    first: int
    shape: tuple[int, ...]
    is_float: bool = False

    @property
    def places(self) -> Ints:
        return self.first + np.arange(math.prod(self.shape)).reshape(self.shape)


class Number(NamedTuple):
    """One of a game's numbers that changes."""

    place: int
    values: tuple[int, ...]
    """Its commonest, in that order."""
    scale: float
    """If it is an amount: one over the furthest that it was from its commonest value. Otherwise 0."""
    has_bits: bool
    """Whether it is so large that it may be a set of bits."""


class Symmetry(NamedTuple):
    """A turn or a reflection of the board that leaves the rules as they are."""

    goes_to: tuple[int, ...]
    """For each cell."""
    swaps: bool = False
    """Whether the sides change places, as they do when a board of Hex is transposed."""
    becomes: tuple[int, ...] = ()
    """If they do, on a `Board`: for each kind of thing on a cell, the other side's."""


class Board(msgspec.Struct, frozen=True):
    shape: tuple[int, int]
    planes: tuple[tuple[int, int], ...]
    """For each plane: the place of its first cell's number, and the step to the next cell's."""
    kinds: tuple[tuple[int, ...], ...]
    """Each thing that can stand on a cell, as its number in each plane. The commonest comes first."""
    are_emptied: bool
    """Whether a piece ever leaves its cell."""
    symmetries: tuple[Symmetry, ...] = ()
    """Those that keep the sides. The identity comes first."""
    swap: Symmetry | None = None

    @property
    def places(self) -> Ints:
        """For each plane, the place of each cell's number."""
        return np.array([first + step * np.arange(math.prod(self.shape)) for first, step in self.planes])

    @property
    def kinds_told_apart(self) -> int:
        return min(len(self.kinds), MOST_KINDS)


class Bitboard(msgspec.Struct, frozen=True):
    """The grid of a packed game, whose cells are the 64 bits of a word."""

    symmetries: tuple[Symmetry, ...]
    third_is_cells: bool
    """Whether a state's third word marks cells, and so turns with the board."""


class Findings(msgspec.Struct, frozen=True, cache_hash=True):
    parts: tuple[Part, ...]
    numbers: tuple[Number, ...]
    board: Board | None = None
    bitboard: Bitboard | None = None

    def __post_init__(self) -> None:
        """Kernels take these as indexes with no check, and a file may have been edited."""
        size, board = sum(math.prod(part.shape) for part in self.parts), self.board
        fits = all(0 <= number.place < size and number.values for number in self.numbers)
        if board:
            fits &= 0 < min(board.shape) <= math.prod(board.shape) <= size and len(board.kinds) > 1
            fits = fits and 0 <= board.places.min() <= board.places.max() < size
            fits = fits and {len(kind) for kind in board.kinds} == {len(board.planes)}
            fits = fits and _are_orders(math.prod(board.shape), *board.symmetries, board.swap)
            fits = fits and (not board.swap or sorted(board.swap.becomes) == [*range(board.kinds_told_apart)])
        if not fits or (self.bitboard and not _are_orders(64, *self.bitboard.symmetries)):
            raise ValueError("what it says of its game does not fit together")


def _are_orders(cells: int, *symmetries: Symmetry | None) -> bool:
    return {tuple(sorted(one.goes_to)) for one in symmetries if one} == {tuple(range(cells))}
