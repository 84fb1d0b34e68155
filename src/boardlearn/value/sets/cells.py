"""The board among a game's numbers: its cells, and what can stand on them.

Saved weights depend on the answer, so the way in which it is found must not change.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from boardlearn.value.sets.reading import Part, reading_of
from boardlearn_envs import Game
from boardlearn_envs.kernels.randomness import scramble
from boardlearn_envs.kernels.rules import Ints, move_buffer
from boardlearn_jit import inline, kernel

Kinds = NDArray[np.int8]

FEWEST_CELLS, NARROWEST, LONGEST = 20, 4, 2.5  # of a board: its cells, its side, and its length over that
MOST_VALUES, MOST_KINDS = 16, 32  # in a plane, and on a cell. A plane with more holds counts or indexes.


class Cells(NamedTuple):
    shape: tuple[int, int]
    planes: Ints
    """For each plane, the place of each cell's number."""
    kinds: int
    """How many things can stand on a cell. Kind 0 is the commonest, which is mostly an empty cell."""
    are_emptied: bool
    """Whether a piece ever leaves its cell."""
    classify: Callable[[Ints, Kinds], None]
    """`classify(numbers, kinds)`, for kernels."""
    classify_all: Callable[[Ints, Kinds], None]
    has_new_kinds: Callable[[Ints], bool]
    """Whether some rows of numbers hold a thing that random games never put on a cell."""


def _planes(part: Part) -> Ints | None:
    """A part's places as planes of rows and columns, in the squarest way that it has."""
    places, side = part.places, math.isqrt(part.shape[-1]) if part.shape else 0
    ways = [places.reshape(-1, *places.shape[-2:])] if places.ndim in (2, 3) else []
    if places.ndim == 3:
        ways.append(places.transpose(2, 0, 1))
    if places.ndim in (1, 2) and side**2 == places.shape[-1]:
        ways.append(places.reshape(-1, side, side))
    for way in sorted(ways, key=lambda way: (len(way) > 1, max(way.shape[1:]) / min(way.shape[1:]))):
        short, long = sorted(way.shape[1:])
        if short * long >= FEWEST_CELLS and short >= NARROWEST and long <= LONGEST * short:
            return way
    return None


@functools.cache
def cells_of(game: Game) -> Cells | None:
    """The planes of the first shape on which cells differ and change. None if the game has no such board."""
    reading = reading_of(game)
    seen, by_shape = reading.numbers(game.probe.boards), dict[tuple[int, int], list[Ints]]()
    for part in sorted(reading.parts, key=lambda part: part.name != "board"):
        for plane in () if (found := _planes(part)) is None else found:
            held = seen[:, plane.ravel()]
            if (
                (held != held[0]).any()
                and (held != held[:, :1]).any()
                and len(np.unique(held)) <= MOST_VALUES
            ):
                by_shape.setdefault(plane.shape, []).append(plane.ravel())
    if not by_shape:
        return None
    shape, planes = next((shape, np.array(planes)) for shape, planes in by_shape.items())
    cells, firsts = planes.shape[1], planes[:, 0].copy()
    steps = planes[:, 1] - planes[:, 0]
    is_plain = bool((steps == 1).all())
    factors = np.random.PCG64(0).random_raw(len(planes)).view(np.int64) | 1
    # A cell's kind is known by a hash of its number in each plane.

    def hashes_of(numbers: Ints) -> Ints:
        return (numbers[:, planes] * factors[:, None]).sum(axis=1)  # type: ignore[no-any-return]

    hashed = hashes_of(seen)
    marks, counts = np.unique(hashed, return_counts=True)
    known = marks[np.argsort(-counts, kind="stable")][:MOST_KINDS]
    rarest, are_empty, boards = len(known) - 1, hashed == known[0], game.probe.boards
    are_emptied = bool((are_empty[1:] & ~are_empty[:-1])[(boards[1:] != boards[0]).any(axis=1)].any())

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

    linked = inline(classify)

    def classify_all(numbers: Ints, kinds: Kinds) -> None:
        for row in range(len(kinds)):
            linked(numbers[row], kinds[row])

    def has_new_kinds(numbers: Ints) -> bool:
        return not np.isin(hashes_of(numbers), marks).all()

    return Cells(shape, planes, len(known), are_emptied, linked, kernel(classify_all), has_new_kinds)
