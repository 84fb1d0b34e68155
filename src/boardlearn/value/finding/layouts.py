"""The ways in which some of a game's numbers could lie on a board, as planes of rows and columns."""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from boardlearn.value.finding.findings import Part
from boardlearn_envs.kernels.rules import Ints

FEWEST_CELLS, NARROWEST, LONGEST = 20, 4, 2.5  # a board's limits: cells, width, and length / width


class Layout(NamedTuple):
    planes: Ints
    """The place of each number, by plane, row and column."""
    kind: str
    is_a_guess: bool = False
    """A guessed layout is accepted only if it shows a symmetry of the rules that no other layout would."""


def layouts_of(part: Part, seen: Ints) -> list[Layout]:
    """A part's possible layouts, the plainest first. `seen` has a row of numbers for each of many boards."""
    found = [*_as_given(part.places)[:1], *_one_hot(part.places, seen), *_guesses(part.places)]
    return [layout for layout in found if is_like_a_board(layout.planes)]


def is_like_a_board(planes: Ints) -> bool:
    short, long = sorted(map(int, planes.shape[1:]))
    return short * long >= FEWEST_CELLS and short >= NARROWEST and long <= LONGEST * short


def _side_of(cells: int) -> int:
    """The side of a square with so many cells, or 0 if there is no such square larger than one cell."""
    return math.isqrt(cells) if math.isqrt(cells) ** 2 == cells > 1 else 0


def _as_given(places: Ints) -> list[Layout]:
    """Layouts from the part's own shape: two of its axes, or one axis whose length is a square number.

    Those with one plane come first, and then the squarest.
    """
    ways = [places.reshape(-1, *places.shape[-2:])] if places.ndim >= 2 else []
    if places.ndim == 3:
        ways.append(places.transpose(2, 0, 1))
    if places.ndim in (1, 2) and (side := _side_of(places.shape[-1])):
        ways.append(places.reshape(-1, side, side))
    ways.sort(key=lambda planes: (len(planes) > 1, max(planes.shape[1:]) / min(planes.shape[1:])))
    return [Layout(planes, "as given") for planes in ways if is_like_a_board(planes)]


def _joined(boards: Ints) -> Ints:
    """Small square boards, given by plane, board and cell, as one large board."""
    outer, inner = _side_of(boards.shape[1]), _side_of(boards.shape[2])
    blocks = boards.reshape(-1, outer, outer, inner, inner).transpose(0, 1, 3, 2, 4)
    return blocks.reshape(-1, outer * inner, outer * inner)


def _guesses(places: Ints) -> Iterator[Layout]:
    """Guessed layouts: boards within a board, as in ultimate tic-tac-toe, and a flat list cut into rows."""
    shape, last = places.shape, places.shape[-1] if places.ndim else 0
    splits = [(math.prod(shape[a:b]), math.prod(shape[b:])) for a, b in combinations(range(len(shape)), 2)]
    for boards, cells in [*splits, (_side_of(last), _side_of(last))]:
        if _side_of(boards) and _side_of(cells):
            yield Layout(_joined(places.reshape(-1, boards, cells)), f"{boards} boards", is_a_guess=True)
    for width in range(NARROWEST, last // NARROWEST + 1):
        if last % width == 0 and width * width != last:
            yield Layout(places.reshape(-1, last // width, width), f"rows of {width}", is_a_guess=True)


def _one_hot(places: Ints, seen: Ints) -> Iterator[Layout]:
    """Layouts for a flat list of bits, most of which form a plane for each kind of thing.

    A layout is accepted if no cell ever has more than one of its bits set.
    """
    if places.ndim != 1:
        return
    for side in range(5, math.isqrt(places.size // 2) + 1):
        cells, count = side * side, places.size // (side * side)
        first = places[: cells * count]
        if first.size <= 0.9 * places.size:
            continue
        ways = [first.reshape(count, side, side), first.reshape(side, side, count).transpose(2, 0, 1)]
        if _side_of(side):
            ways.append(_joined(first.reshape(side, count, side).transpose(1, 0, 2)))
        for planes in ways:
            bits = seen[::4, planes]
            if bits.min() == 0 and bits.sum(axis=1).max() == 1:
                yield Layout(planes, "one-hot")
                return
