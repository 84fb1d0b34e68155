"""What was found about a user's game. Weights are saved with it, and their features are built from it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import msgspec
import numpy as np

from boardlearn_envs.kernels.rules import Ints
from boardlearn_envs.objects.encodings import ROLL_IS_DUE

MOST_KINDS = 32  # The most kinds of thing on a cell that are told apart.


class Part(msgspec.Struct, frozen=True):
    """An attribute of a game, or its whole observation.

    A state is read as a list of numbers: those of all its parts, end to end. A *place* is an index into that
    list, and `first` is the place of this part's first number.
    """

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
    """The number's commonest values, the most common first."""
    scale: float
    """For a number that is a quantity: 1 / its greatest distance from its commonest value. Otherwise 0."""
    has_bits: bool
    """Whether the number grows so large that it may be a set of bits."""


class Symmetry(NamedTuple):
    """A turn or a reflection of the board that leaves the rules as they are."""

    goes_to: tuple[int, ...]
    """For each cell, the cell that the symmetry takes it to."""
    swaps: bool = False
    """Whether the sides change places, as they do when a board of Hex is transposed."""
    becomes: tuple[int, ...] = ()
    """For a `Board`'s symmetry that swaps the sides: the other side's counterpart of each kind on a cell."""


class Board(msgspec.Struct, frozen=True):
    shape: tuple[int, int]
    planes: tuple[tuple[int, ...], ...]
    """For each plane (a grid with one number for each cell), the places of its numbers."""
    kinds: tuple[tuple[int, ...], ...]
    """Each thing that can stand on a cell, as its number in each plane. The commonest comes first."""
    are_emptied: bool
    """Whether a piece ever leaves its cell."""
    symmetries: tuple[Symmetry, ...] = ()
    """The symmetries that do not swap the sides. The identity comes first."""
    swap: Symmetry | None = None
    likeness: Symmetry | None = None
    """The turn or reflection, if any, that makes the second side's moves most like the first's.

    It is sought only if there is no `swap`, a true symmetry that swaps the sides.
    """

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
        """Checks the places and symmetries, since kernels trust them and a file may have been edited."""
        size, board = sum(math.prod(part.shape) for part in self.parts), self.board
        fits = all(0 <= number.place < size and number.values for number in self.numbers)
        if board:
            fits &= 0 < min(board.shape) <= math.prod(board.shape) <= size and len(board.kinds) > 1
            fits = fits and {len(plane) for plane in board.planes} == {math.prod(board.shape)}
            fits = fits and all(0 <= place < size for plane in board.planes for place in plane)
            fits = fits and {len(kind) for kind in board.kinds} == {len(board.planes)}
            symmetries = *board.symmetries, board.swap, board.likeness
            fits = fits and _are_permutations(math.prod(board.shape), *symmetries)
            swaps = filter(None, (board.swap, board.likeness))
            fits = fits and all(sorted(one.becomes) == [*range(board.kinds_told_apart)] for one in swaps)
        if not fits or (self.bitboard and not _are_permutations(64, *self.bitboard.symmetries)):
            raise ValueError("what it says of its game does not fit together")

    def in_words(self, source_of: Callable[[str], str]) -> str:
        """A summary, such as "a board of 6 × 6 from self.grid, and 2 numbers". `source_of` names a part."""
        cells = {place for plane in self.board.planes for place in plane} if self.board else set()
        rolls = {part.first for part in self.parts if part.name == ROLL_IS_DUE}
        others = {number.place for number in self.numbers} - cells - rolls

        def sources(places: set[int]) -> str:
            names = [source_of(part.name) for part in self.parts if places & {*part.places.ravel().tolist()}]
            holders = [name.rpartition(".")[0] for name in dict.fromkeys(names)]
            many = sorted({holder for holder in holders if "." in holder and holders.count(holder) > 2})
            shortened = [next((one for one in many if name.startswith(f"{one}.")), name) for name in names]
            *firsts, last = dict.fromkeys(shortened)
            return f"{', '.join(firsts)} and {last}" if firsts else last

        numbers = f"{len(others):,} number{'s' * (len(others) != 1)}"
        numbers += f" from {sources(others)}" if others else ""
        if not self.board:
            return numbers
        board = "a board of {} × {}".format(*self.board.shape) + f" from {sources(cells)}"
        return f"{board}, and {numbers}" if others else board


def _are_permutations(cells: int, *symmetries: Symmetry | None) -> bool:
    return {tuple(sorted(one.goes_to)) for one in symmetries if one} == {tuple(range(cells))}
