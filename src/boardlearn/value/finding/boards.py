"""The board among a game's numbers: its cells, what can stand on them, and its symmetries."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from boardlearn.value.finding.findings import Board, Symmetry
from boardlearn.value.finding.layouts import is_like_a_board, layouts_of
from boardlearn.value.finding.likeness import likeness
from boardlearn.value.finding.reading import Reading
from boardlearn.value.finding.symmetries import holds, that_hold, turns_and_reflections
from boardlearn_envs import Game
from boardlearn_envs.core.plies import hash_factors, hashes_of
from boardlearn_envs.kernels.randomness import scramble
from boardlearn_envs.kernels.rules import Ints, State, States, move_buffer
from boardlearn_jit import inline, kernel

Kinds = NDArray[np.int8]

MOST_VALUES = 16  # different values in a plane. A plane with more holds counts or indexes, not pieces.
MOVES_COMPARED, MOVES_COMPARED_IN_PYTHON = 20_000, 3000  # before a symmetry is believed
MOVES_FOR_A_GUESS = 1000  # moves compared for each symmetry, while choosing among layouts
MOST_SWAPPED = 7  # With more kinds than this, there are too many pairings to try for a swap of sides.


def find_board(game: Game, reading: Reading, states: States, *, guesses: bool) -> Board | None:
    """What `find_cells` gives, with its symmetries."""
    if not (board := find_cells(game, reading, states, guesses=guesses)):
        return None
    cells = Cells(game, reading, board, MOVES_COMPARED if game.compiled else MOVES_COMPARED_IN_PYTHON)
    board = _with_symmetries(cells)
    if board.swap:
        return board
    return replace(board, likeness=likeness(cells.kinds_on(states), states, cells.turns()))


def find_cells(game: Game, reading: Reading, states: States, *, guesses: bool) -> Board | None:
    """The board among a game's numbers, or None if no numbers look like a board.

    A plane counts if its cells differ from each other and change in play. The first layout with such planes
    is taken, unless a guessed one has more symmetries. Without `guesses`, only the game's own layout is
    tried. The states are the boards of whole games, or of openings.
    """
    seen = reading.numbers(states)
    found: dict[tuple[str, tuple[int, ...], bool], list[Ints]] = {}
    for part in sorted(reading.parts, key=lambda part: part.name != "board"):
        for planes, kind, is_a_guess in layouts_of(part, seen):
            is_own_layout = kind == "as given" and len(part.shape) < 4
            if not (guesses or is_own_layout):
                continue
            for plane in planes:
                held = seen[:, plane.ravel()]
                varies = (held != held[0]).any() and (held != held[:, :1]).any()
                if varies and len(np.unique(held)) <= MOST_VALUES:
                    found.setdefault((kind, plane.shape, is_a_guess), []).append(plane)
    sure = [key for key in found if not key[2]][:1]
    rivals = [key for key in found if key[2] and all(math.prod(key[1]) == math.prod(one[1]) for one in sure)]
    planes_of = {
        key: _trimmed(np.array(planes), seen) if guesses else np.array(planes)
        for key, planes in found.items()
    }
    boards = {key: _board(states, planes_of[key], seen) for key in [*sure, *rivals]}
    if rivals:
        counts = {key: _evidence(Cells(game, reading, boards[key], MOVES_FOR_A_GUESS)) for key in boards}
        boards = {
            key: boards[key]
            for key in sorted(boards, key=lambda key: -counts[key])
            if counts[key] or key in sure
        }
    return next(iter(boards.values()), None)


def _trimmed(planes: Ints, seen: Ints) -> Ints:
    """The planes without any margin that never changes, unless what is left is not shaped like a board."""
    rows, columns = np.nonzero((seen != seen[0]).any(axis=0)[planes].any(axis=0))
    inside = planes[:, rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    return inside if is_like_a_board(inside) else planes


def _board(boards: States, planes: Ints, seen: Ints) -> Board:
    places = planes.reshape(len(planes), -1)
    things = seen[:, places.T]
    hashes = hashes_of(things)
    marks, firsts, counts = np.unique(hashes, return_index=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    kinds, are_empty = things.reshape(-1, len(planes))[firsts[order]], hashes == marks[order[0]]
    are_emptied = (are_empty[1:] & ~are_empty[:-1])[(boards[1:] != boards[0]).any(axis=1)].any()
    cells, known = (tuple(map(tuple, table.tolist())) for table in (places, kinds))
    return Board((planes.shape[1], planes.shape[2]), cells, known, bool(are_emptied))


def _evidence(cells: "Cells") -> int:
    """The number of symmetries that speak for a board's layout.

    The identity and the reversal of the cells' order do not count, since any layout would show them.
    """
    board = _with_symmetries(cells)
    orders = [one.goes_to for one in (*board.symmetries, board.swap) if one]
    return sum(order not in (orders[0], orders[0][::-1]) for order in orders)


def _with_symmetries(cells: "Cells") -> Board:
    swap = next((one for one in cells.swaps() if holds(cells, one)), None)
    # A swap that leaves every cell in place is dropped. In such a game, who began decides the parity of the
    # cells that are left to fill. No window sees that, so the sides must not share their weights.
    is_turned = swap and swap.goes_to != tuple(range(len(swap.goes_to)))
    return replace(cells.board, symmetries=that_hold(cells, cells.turns()), swap=swap if is_turned else None)


@inline
def _classify(table: "_Table", is_plain: bool, numbers: Ints, kinds: Kinds) -> None:
    """Writes each cell's kind, which is recognised by a hash of the cell's number in every plane.

    `is_plain` says that each plane's numbers lie side by side, in the order of the cells.
    """
    places, factors, known = table
    hashes = move_buffer(places.shape[1])
    for cell in range(len(hashes)):
        hashes[cell], kinds[cell] = 0, len(known)
    for plane in range(len(places)):
        for cell in range(len(hashes)):
            place = places[plane, 0] + cell if is_plain else places[plane, cell]
            mark = scramble(numbers[np.uint64(place)], factors[plane])
            hashes[cell] = np.uint64(hashes[cell]) + np.uint64(mark)
    for kind in range(len(known)):
        for cell in range(len(hashes)):
            kinds[cell] = kind if hashes[cell] == known[kind] else kinds[cell]


@kernel
def _classify_all(table: "_Table", numbers: Ints, kinds: Kinds) -> None:
    for row in range(len(kinds)):
        _classify(table, False, numbers[row], kinds[row])


class _Table(NamedTuple):
    places: Ints
    factors: Ints
    known: Ints
    """The hash of each kind but the rarest. A cell that matches none is taken to hold the rarest."""


@dataclass
class Cells:
    """A game's states, seen as the kind of thing on each cell of its board."""

    game: Game
    reading: Reading
    board: Board
    moves_compared: int = MOVES_COMPARED

    @functools.cached_property
    def _table(self) -> _Table:
        known = hashes_of(np.array(self.board.kinds[: self.board.kinds_told_apart - 1]))
        return _Table(np.array(self.board.planes), hash_factors(len(self.board.planes)), known)

    @functools.cached_property
    def classify(self) -> Callable[[Ints, Kinds], None]:
        """`classify(numbers, kinds)`, for kernels."""
        table, is_plain = self._table, bool((np.diff(self._table.places) == 1).all())
        return inline(lambda numbers, kinds: _classify(table, is_plain, numbers, kinds))

    def has_new_kinds(self, numbers: Ints) -> bool:
        """Whether some rows of numbers hold a thing that random games never put on a cell."""
        known = hashes_of(np.array(self.board.kinds))
        return not np.isin(hashes_of(numbers[:, self._table.places.T]), known).all()

    def turns(self) -> Iterator[Symmetry]:
        grid = np.arange(math.prod(self.board.shape)).reshape(self.board.shape)
        return (Symmetry(tuple(image.ravel().tolist())) for image in turns_and_reflections(grid))

    def swaps(self) -> Iterator[Symmetry]:
        """Each turn, with each pairing of one side's kinds with the other's."""
        kinds = self.board.kinds_told_apart
        orders = [(0, *order) for order in permutations(range(1, kinds))] if kinds <= MOST_SWAPPED else []
        pairings = [order for order in orders if all(order[to] == kind for kind, to in enumerate(order))]
        return (Symmetry(turn.goes_to, True, becomes) for turn in self.turns() for becomes in pairings)

    def kinds_on(self, states: States) -> Kinds:
        kinds = np.empty((len(states), math.prod(self.board.shape)), np.int8)
        _classify_all(self._table, self.reading.numbers(states), kinds)
        return kinds

    def hashes(self, states: States, symmetry: Symmetry | None) -> Ints:
        kinds, colours = self.kinds_on(states), states[:, -1]
        if symmetry:
            kinds, colours = kinds[:, symmetry.goes_to], colours ^ symmetry.swaps
            kinds = np.array(symmetry.becomes, np.int8)[kinds] if symmetry.swaps else kinds
        return hashes_of(np.column_stack([kinds, colours]))

    def image_of_start(self, symmetry: Symmetry) -> State | None:
        """The initial state's image under a symmetry, or None if the game cannot make that state.

        Cells cannot be turned back into a state, so the candidate is the start itself, or for a swap the
        start with the other side to move.
        """
        game = self.game
        image = game.other_start() if symmetry.swaps else game.start
        if image is None:
            return None
        is_alike = self.hashes(game.rows([game.start]), None) == self.hashes(game.rows([image]), symmetry)
        return image if is_alike else None
