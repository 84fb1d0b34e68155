"""Collections whose items say where they are: a dict by cell, a set of cells, or a list of pieces.

Each is read into slots, one for each cell. A collection of anything else has a slot for each distinct item.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import chain, combinations, cycle, repeat
from numbers import Integral
from operator import attrgetter, methodcaller
from typing import Any, NamedTuple

import numpy as np

from boardlearn_envs.objects.contents import Contents, attributes, is_value

Step = Callable[[list[Any]], list[Any]]
"""Maps a list of items to the items that they hold, in order. Each item gives the same number of them."""
Locate = Callable[[Any], Any]
"""Maps an item to its cell, or to its slot."""

LONGEST_SIDE, MOST_SLOTS, MOST_KINDS_OF_ITEM = 32, 1024, 64
_ROWS = tuple, list, np.ndarray
TRIED = 200  # about this many collections are sampled to choose how their items are located


class Extents:
    """The span of all an object's cells, so that its collections become planes of one board."""

    def __init__(self) -> None:
        self._cells: dict[int, Counter[tuple[int, ...]]] = {1: Counter(), 2: Counter()}
        self._bits = 0

    def bits_for(self, length: int) -> int:
        """How many bits of a bitboard to read: the greatest length so far, rounded up to a square."""
        self._bits = max(self._bits, min(length, 512))
        return (math.isqrt(self._bits - 1) + 1) ** 2

    def spans_for(self, cells: Sequence[tuple[int, ...]]) -> list[range]:
        """Adds these cells to those seen, and returns the range that each axis covers."""
        known = self._cells[len(cells[0])]
        known.update(cells)
        spans = [_main_run([cell[axis] for cell in known.elements()]) for axis in range(len(cells[0]))]
        side = math.isqrt(len(spans[0]) - 1) + 1
        if len(spans) == 1 and side * side - len(spans[0]) < side - 1:  # a few cells were never reached
            return [range(spans[0].start, spans[0].start + side * side)]
        return spans


def _main_run(numbers: Sequence[int]) -> range:
    """The range of some coordinates, without an outlier such as −99, where a game keeps captured pieces."""
    distinct = np.unique(numbers)
    runs = np.split(distinct, np.flatnonzero(np.diff(distinct) > LONGEST_SIDE) + 1)
    longest = max(runs, key=len)
    return range(int(longest[0]), int(longest[-1]) + 1)


class Slots(NamedTuple):
    step: Step
    shape: tuple[int, ...]
    are_cells: bool


def cell_of(key: Any) -> tuple[int, ...] | None:
    """The coordinates of the cell that a key names, or None if it names none.

    A key may be an integer, a name such as "a1", or a row of numbers that begins with two integers.
    """
    if isinstance(key, str):
        found = re.fullmatch(r"([a-z])(\d{1,2})", key.lower())
        return found and (int(found[2]), ord(found[1]))
    if isinstance(key, _ROWS):
        is_a_cell = 2 <= len(key) <= 4 and isinstance(key[0], Integral) and isinstance(key[1], Integral)
        return (int(key[0]), int(key[1])) if is_a_cell and (key[0], key[1]) != (-1, -1) else None
    return (int(key),) if isinstance(key, Integral) and not isinstance(key, bool) else None


def _locators(items: Sequence[Any]) -> Iterator[Locate]:
    """Functions that may give an item's cell: the item itself, one attribute, or a row and a column."""
    if len({len(item) for item in items if isinstance(item, _ROWS)}) <= 1:  # a hand of cards is no cell
        yield lambda item: item
    held = [{} if is_value(item) and not hasattr(item, "_fields") else _parts(item) for item in items]
    names = [name for name in held[0] if all(name in one for one in held)]
    getters = {name: _getter(name, items[0]) for name in names}
    values = {name: [one[name] for one in held if one[name] is not None] for name in names}
    spread = {
        name: len({*map(cell_of, values[name])}) for name in names if all(map(cell_of, values[name][:9]))
    }
    numbers = [name for name in spread if spread[name] > 2 and isinstance(values[name][0], Integral)]
    yield from (getters[name] for name in sorted(spread, key=lambda name: -spread[name]) if spread[name] > 8)
    for first, second in combinations(numbers, 2):
        yield lambda item, a=getters[first], b=getters[second]: (a(item), b(item))  # type: ignore[misc]


def _parts(item: Any) -> Mapping[Any, Any]:
    if isinstance(item, Mapping):
        return item
    return item._asdict() if hasattr(item, "_fields") else attributes(item)


def _getter(name: Any, like: Any) -> Locate:
    return (lambda item: item[name]) if isinstance(like, Mapping) else attrgetter(name)


def _with_flags(locate: Locate, like: Any) -> Iterator[Locate]:
    """Yields `locate`, and then a variant for each boolean attribute, which may mark a piece as captured.

    Such a piece may keep its cell, so the variant gives it none if its flag differs from that of `like`.
    """
    yield locate
    for name in (name for name, value in _parts(like).items() if isinstance(value, bool)):
        get, on_the_board = _getter(name, like), _parts(like)[name]
        yield lambda item, get=get, on=on_the_board: locate(item) if get(item) == on else None  # type: ignore[misc]


def _cells_in(collection: Any, locate: Locate) -> list[tuple[int, ...]]:
    return [cell for item in collection if item is not None and (cell := cell_of(locate(item)))]


def how_to_locate(collections: Sequence[Any]) -> Locate | None:
    """A function that gives the items of a collection different cells, or None if none is found.

    Of several, the one whose rows and columns span the smallest area is chosen.
    """
    tried = collections[:: 1 + len(collections) // TRIED]
    items = [item for collection in tried for item in collection if item is not None]
    if not items:
        return None
    areas: dict[Locate, float] = {}
    candidates = (one for locator in _locators(items) for one in _with_flags(locator, items[0]))
    for locate in candidates:
        try:
            cells = [_cells_in(collection, locate) for collection in tried]
        except (AttributeError, LookupError, TypeError):
            continue
        found = list(chain(*cells))
        are_apart = sum(len({*row}) for row in cells) > 0.98 * len(found) > 0.3 * len(items)
        if are_apart and len({*map(len, found)}) == 1:
            spans = [len(_main_run(axis)) for axis in zip(*found, strict=True)]
            areas[locate] = math.prod(spans) if len(spans) == 2 else math.inf
    return min(areas, key=areas.__getitem__, default=None)


def slots_for(collections: Sequence[Any], extents: Extents, are_moves: bool) -> Slots | None:
    """How to read these collections into slots. None for rows that are better read index by index.

    `are_moves` says that a list holds the two sides' moves in turn.
    """
    first = collections[0]
    is_row = not isinstance(first, set | frozenset | Mapping) and len({*map(len, collections)}) == 1
    if isinstance(first, Mapping) and not how_to_locate(collections):  # its values may be the cells
        locate = how_to_locate([list(mapping.values()) for mapping in collections])
        if locate and (slots := _by_cell([list(one.values()) for one in collections], locate, extents)):
            return _slots(lambda mapping: zip(mapping.values(), mapping, strict=True), *slots)
    elif locate := how_to_locate(collections):
        is_plain = is_row and _is_plain_row(collections, locate)
        if not is_plain and (slots := _by_cell(collections, locate, extents)):
            return _slots(_pairs_for(collections, are_moves), *slots)
    if is_row:
        return None
    kinds = Counter(key_of(item) for collection in collections[::4] for item in collection)
    keys = sorted((key for key, _ in kinds.most_common(MOST_KINDS_OF_ITEM)), key=Contents().of)
    places = {key: place for place, key in enumerate(keys)}
    pairs = (
        methodcaller("items")
        if isinstance(first, Mapping)
        else lambda items: Counter(map(key_of, items)).items()
    )
    return _slots(pairs, lambda key: places.get(key_of(key)), (len(keys),), are_cells=False) if keys else None


def _is_plain_row(rows: Sequence[Any], locate: Locate) -> bool:
    """Whether lists of one length are rows of numbers or rows of a board, and not lists of pieces."""
    cells = [[item is not None and cell_of(locate(item)) for item in row] for row in rows[::8]]
    are_numbers = all(isinstance(item, Integral | None) for item in rows[0])
    is_wide = any(isinstance(item, list | np.ndarray) and len(item) > 2 for item in rows[0])
    has_one_row = all(len({cell[0] for cell in row if cell}) <= 1 for row in cells)
    has_one_column = all(len({cell[-1] for cell in row if cell}) <= 1 for row in cells)
    return are_numbers or has_one_row or has_one_column or (is_wide and len(rows[0]) <= LONGEST_SIDE // 4)


def key_of(item: Any) -> Hashable:
    return item if is_value(item) else Contents().of(item)


def _pairs_for(collections: Sequence[Any], are_moves: bool) -> Callable[[Any], Any]:
    """The function from a collection to each item's key, with what its slot is to hold."""
    if isinstance(collections[0], Mapping):
        return methodcaller("items")
    items = [item for collection in collections[::16] for item in collection]
    if not all(
        isinstance(item, Integral | str) or (isinstance(item, _ROWS) and len(item) == 2) for item in items
    ):
        return lambda pieces: zip(pieces, pieces, strict=True)
    if are_moves and isinstance(collections[0], list):
        return lambda moves: zip(moves, cycle((1, 2)))
    return lambda cells: zip(cells, repeat(1))


def _by_cell(
    collections: Sequence[Any], locate: Locate, extents: Extents
) -> tuple[Locate, tuple[int, ...]] | None:
    """The function from an item to its slot, and the slots' shape."""
    cells = [cell for collection in collections for cell in _cells_in(collection, locate)]
    own = [len(_main_run(axis)) for axis in zip(*{*cells}, strict=True)]
    if math.prod(own) > MOST_SLOTS or (len(own) == 2 and max(own) > LONGEST_SIDE):
        return None
    spans = extents.spans_for(list({*cells}))
    shape = tuple(map(len, spans))
    places = {
        tuple(span[at] for span, at in zip(spans, index, strict=True)): place
        for place, index in enumerate(np.ndindex(shape))
    }

    def slot_of(item: Any) -> int | None:
        key = locate(item)
        if type(key) is tuple and (place := places.get(key)) is not None:  # the usual case, made quick
            return place
        return places.get(cell_of(key))  # type: ignore[arg-type]

    are_values = all(is_value(item) for collection in collections[::16] for item in collection)
    return (_Remembered(slot_of).__getitem__ if are_values else slot_of), shape


class _Remembered(dict[Any, int | None]):
    """A cache of each item's slot."""

    def __init__(self, slot_of: Locate) -> None:
        self.slot_of = slot_of

    def __missing__(self, item: Any) -> int | None:
        slot: int | None = self.slot_of(item)
        return slot if slot is None else self.setdefault(item, slot)


def _slots(
    pairs: Callable[[Any], Any], slot_of: Locate, shape: tuple[int, ...], are_cells: bool = True
) -> Slots:
    size = math.prod(shape)

    def step(collections: list[Any]) -> list[Any]:
        slots: list[Any] = [None] * (size * len(collections))
        for first, collection in zip(range(0, len(slots), size), collections, strict=True):
            for key, held in () if collection is None else pairs(collection):
                if key is not None and (slot := slot_of(key)) is not None:
                    slots[first + slot] = held
        return slots

    return Slots(step, shape, are_cells)
