"""The board among a game's numbers: its cells, what can stand on them, and its symmetries."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from boardlearn.value.finding.findings import Board, Part, Symmetry
from boardlearn.value.finding.reading import Reading
from boardlearn.value.finding.symmetries import holds, that_hold, turns_and_reflections
from boardlearn_envs import Game
from boardlearn_envs.core.plies import hash_factors, hashes_of
from boardlearn_envs.kernels.randomness import scramble
from boardlearn_envs.kernels.rules import Ints, State, States, move_buffer
from boardlearn_jit import inline, kernel

Kinds = NDArray[np.int8]

FEWEST_CELLS, NARROWEST, LONGEST = 20, 4, 2.5  # of a board: its cells, its side, and its length over that
MOST_VALUES = 16  # in a plane. One with more holds counts or indexes.
MOST_SWAPPED = 7  # kinds, among which every pairing is tried


def _planes(part: Part) -> Ints | None:
    """A part's places as planes of rows and columns, in the squarest layout that it has."""
    places, side = part.places, math.isqrt(part.shape[-1]) if part.shape else 0
    layouts = [places.reshape(-1, *places.shape[-2:])] if places.ndim in (2, 3) else []
    if places.ndim == 3:
        layouts.append(places.transpose(2, 0, 1))
    if places.ndim in (1, 2) and side**2 == places.shape[-1]:
        layouts.append(places.reshape(-1, side, side))
    for planes in sorted(layouts, key=lambda one: (len(one) > 1, max(one.shape[1:]) / min(one.shape[1:]))):
        short, long = sorted(planes.shape[1:])
        if short * long >= FEWEST_CELLS and short >= NARROWEST and long <= LONGEST * short:
            return planes
    return None


def find_board(game: Game, reading: Reading, seen: Ints) -> Board | None:
    """The planes of the first shape on which cells differ and change. `seen` has the probe's numbers."""
    by_shape = dict[tuple[int, int], list[Ints]]()
    for part in sorted(reading.parts, key=lambda part: part.name != "board"):
        for plane in () if (found := _planes(part)) is None else found:
            held = seen[:, plane.ravel()]
            varies = (held != held[0]).any() and (held != held[:, :1]).any()
            if varies and len(np.unique(held)) <= MOST_VALUES:
                by_shape.setdefault(plane.shape, []).append(plane.ravel())
    if not by_shape:
        return None
    shape, planes = next((shape, np.array(planes)) for shape, planes in by_shape.items())
    things, boards = seen[:, planes.T], game.probe.boards
    hashes = hashes_of(things)
    marks, firsts, counts = np.unique(hashes, return_index=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    kinds, are_empty = things.reshape(-1, len(planes))[firsts[order]], hashes == marks[order[0]]
    are_emptied = (are_empty[1:] & ~are_empty[:-1])[(boards[1:] != boards[0]).any(axis=1)].any()
    steps = tuple((first, second - first) for first, second in planes[:, :2].tolist())
    board = Board(shape, steps, tuple(map(tuple, kinds.tolist())), bool(are_emptied))
    cells = Cells(game, reading, board)
    swap = next((one for one in cells.swaps() if holds(cells, one)), None)
    # If the sides can change places on an unturned board, who began decides the parity of what is left to
    # fill. No window sees that, so the sides must not share their weights.
    is_turned = swap and swap.goes_to != tuple(range(len(swap.goes_to)))
    return replace(board, symmetries=that_hold(cells, cells.turns()), swap=swap if is_turned else None)


@dataclass
class Cells:
    """A game's states, seen as the kind of thing on each cell of its board."""

    game: Game
    reading: Reading
    board: Board
    moves_compared: int = 20_000

    @functools.cached_property
    def classify(self) -> Callable[[Ints, Kinds], None]:
        """`classify(numbers, kinds)`, for kernels. A kind is known by a hash of its number in each plane."""
        firsts, steps = np.array(self.board.planes).T.copy()
        cells, is_plain = math.prod(self.board.shape), bool((steps == 1).all())
        factors, rarest = hash_factors(len(firsts)), self.board.kinds_told_apart - 1
        known = hashes_of(np.array(self.board.kinds))

        def classify(numbers: Ints, kinds: Kinds) -> None:
            hashes = move_buffer(cells)
            for cell in range(cells):
                hashes[cell], kinds[cell] = 0, rarest
            for plane in range(len(firsts)):
                held, apart = numbers[firsts[plane] :], 1 if is_plain else steps[plane]
                for cell in range(cells):
                    mark = scramble(held[np.uint64(cell * apart)], factors[plane])
                    hashes[cell] = np.uint64(hashes[cell]) + np.uint64(mark)
            for kind in range(rarest):
                for cell in range(cells):
                    kinds[cell] = kind if hashes[cell] == known[kind] else kinds[cell]

        return inline(classify)

    @functools.cached_property
    def _classify_all(self) -> Callable[[Ints, Kinds], None]:
        classify = self.classify

        def classify_all(numbers: Ints, kinds: Kinds) -> None:
            for row in range(len(kinds)):
                classify(numbers[row], kinds[row])

        return kernel(classify_all)

    def has_new_kinds(self, numbers: Ints) -> bool:
        """Whether some rows of numbers hold a thing that random games never put on a cell."""
        known = hashes_of(np.array(self.board.kinds))
        return not np.isin(hashes_of(numbers[:, self.board.places.T]), known).all()

    def turns(self) -> Iterator[Symmetry]:
        grid = np.arange(math.prod(self.board.shape)).reshape(self.board.shape)
        return (Symmetry(tuple(image.ravel().tolist())) for image in turns_and_reflections(grid))

    def swaps(self) -> Iterator[Symmetry]:
        """Each turn, with each pairing of one side's kinds with the other's."""
        kinds = self.board.kinds_told_apart
        orders = [(0, *order) for order in permutations(range(1, kinds))] if kinds <= MOST_SWAPPED else []
        pairings = [order for order in orders if all(order[to] == kind for kind, to in enumerate(order))]
        return (Symmetry(turn.goes_to, True, becomes) for turn in self.turns() for becomes in pairings)

    def hashes(self, states: States, symmetry: Symmetry | None) -> Ints:
        kinds, colours = np.empty((len(states), math.prod(self.board.shape)), np.int8), states[:, -1]
        self._classify_all(self.reading.numbers(states), kinds)
        if symmetry:
            kinds, colours = kinds[:, symmetry.goes_to], colours ^ symmetry.swaps
            kinds = np.array(symmetry.becomes, np.int8)[kinds] if symmetry.swaps else kinds
        return hashes_of(np.column_stack([kinds, colours]))

    def image_of_start(self, symmetry: Symmetry) -> State | None:
        """Only a state that the game itself can make will do, and it must look like the start's image."""
        game = self.game
        if (image := game.other_start() if symmetry.swaps else game.start) is None:
            return None
        is_alike = self.hashes(game.rows([game.start]), None) == self.hashes(game.rows([image]), symmetry)
        return image if is_alike else None
