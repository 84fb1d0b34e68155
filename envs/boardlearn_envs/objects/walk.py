"""Walks through sample objects to find the values that change, and makes a quick reader, a *leaf*, for each.

The walk follows attributes, items, keys and characters. Each row or collection of cells on the way adds an
axis to the leaf, so `squares[][].colour` is a plane of rows and columns.
"""

import heapq
import math
import struct
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from itertools import chain, count
from numbers import Real
from operator import itemgetter
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from boardlearn_envs.kernels.fields import Field
from boardlearn_envs.objects.cells import Extents, Step, slots_for
from boardlearn_envs.objects.contents import (
    SCALARS,
    Contents,
    attributes,
    has_own_text,
    is_no_state,
    is_value,
)

MOST_ITEMS = 2048  # the most numbers in one leaf
DEEPEST = 8  # how deeply objects within objects are followed
FEW = 4  # An axis up to this long may have an item for each player. A longer one belongs to a board.
MOST_WORDS_OF_A_CATEGORY, MOST_NAMED_KEYS, HIGHEST_STACK = 32, 8, 32
BITBOARD = 1 << 19  # An integer that reaches this is read as its bits.
_ROWS = list, tuple, deque, np.ndarray
_COLLECTIONS = *_ROWS, set, frozenset, Mapping


@dataclass(frozen=True, kw_only=True)
class Leaf(Field):
    """A field whose numbers are read from deep in an object. The object cannot be rebuilt from them."""

    steps: tuple[Step, ...]
    encode: Callable[[list[Any]], bytes]
    items: tuple[Any, ...] = ()
    """The value for which each number stands. Empty if the numbers are the values themselves."""

    def pack(self, value: Any) -> bytes:
        """Reads this leaf's numbers from `value`, the whole object. Gives zeros if they cannot be read."""
        items, room = [value], 8 * (self.end - self.word)
        try:
            for step in self.steps:
                items = step(items)
            return self.encode(items)[:room].ljust(room, b"\0")
        except Exception:
            return bytes(room)

    def has_its_shape_in(self, whole: Any) -> bool:
        """Whether the rows that had one fixed length in the samples have that length in this object too."""
        items = [whole]
        with suppress(Exception):
            for step in self.steps:
                length = getattr(step, "length", None)
                if length and any(isinstance(row, _ROWS) and len(row) != length for row in items):
                    return False
                items = step(items)
        return True


class Branch(NamedTuple):
    name: str
    steps: tuple[Step, ...]
    shape: tuple[int, ...]
    items: list[Any]
    """The items that the steps lead to in every sample, joined into one list."""
    holders: tuple[type, ...] = ()

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def then(self, name: str, step: Step, *axes: int) -> "Branch":
        shape = (*self.shape, *axes)
        items = step(self.items) if math.prod(shape) <= MOST_ITEMS else []
        return Branch(f"{self.name}{name}".lstrip("."), (*self.steps, step), shape, items, self.holders)


class Walk:
    """One walk through the samples.

    It puts the branches that end in numbers or categories in `leaves`. Collections that only grow, as a list
    of moves does, go in `growing`, and are walked only if the caller passes them to `visit`.
    """

    def __init__(self, follows: Sequence[bool], shared: Collection[int], extents: Extents) -> None:
        """`follows[i]` says whether sample i follows sample i − 1. `shared` has the ids of constants."""
        self.follows, self.shared, self.extents = np.array(follows), shared, extents
        self.leaves, self.growing, self.links = list[Branch](), list[Branch](), list[str]()
        self._homes: dict[int, int] = {}  # by an instance's id, the size of the branch that first reached it
        self._waiting, self._turns = list[tuple[int, int, int, Branch]](), count()

    def begin(self, items: Sequence[Any], names: Iterable[str]) -> None:
        """Walks these attributes of the samples."""
        root = Branch("", (), (), list(items), (type(items[0]),))
        self._homes = dict.fromkeys(map(id, items), 1)
        self._visit_attributes(root, names, type(items[0]))
        self.visit()

    def visit(self, *growing: Branch) -> None:
        """Walks these growing branches, and then the instances that are waiting to be opened.

        The instances nearest to the root are opened first, so that a longer path to one is seen to be an
        alias.
        """
        for branch in growing:
            self._visit(branch, may_grow=True)
        while self._waiting:
            self._open(heapq.heappop(self._waiting)[-1])

    def _visit(self, branch: Branch, may_grow: bool = False) -> None:
        """Skips a branch whose shape we cannot read. `what_is_unseen` later shows whether that matters."""
        if len({*map(id, branch.items)}) > 1:
            with suppress(TypeError, ValueError, LookupError, AttributeError):
                self._visit_by_class(branch, may_grow)

    def _visit_by_class(self, branch: Branch, may_grow: bool) -> None:
        classes = {*map(type, branch.items)}
        containers = {cls for cls in classes if issubclass(cls, _COLLECTIONS) and not hasattr(cls, "_fields")}
        others = {
            cls for cls in classes - containers - SCALARS if not issubclass(cls, Enum | Real | np.generic)
        }
        if not (containers or others):
            self._visit_scalars(branch, classes)
            return
        if len(classes) > 1 or any(map(self._is_shared, branch.items)):
            self._visit_scalars(branch.then("", self._kinds(containers | others)), set())
        if containers:
            self._visit_containers(branch, [x for x in branch.items if type(x) in containers], may_grow)
        if others and len(branch.holders) < DEEPEST:
            inner = branch._replace(holders=(*branch.holders, *others))
            heapq.heappush(self._waiting, (len(branch.holders), -branch.size, next(self._turns), inner))

    def _is_shared(self, item: Any) -> bool:
        cls: Any = type(item)
        return id(item) in self.shared or cls is FunctionType or is_no_state(cls)

    def _kinds(self, classes: set[type]) -> Step:
        """A step that names objects of these classes: a constant by its contents, others by class."""
        shared, names = self.shared, dict[int, str]()

        def kind(item: Any) -> Any:
            if id(item) in shared or isinstance(item, type):
                return names.get(id(item)) or names.setdefault(id(item), Contents().of(item))
            return type(item).__name__

        return lambda items: [kind(item) if type(item) in classes else item for item in items]

    def _open(self, branch: Branch) -> None:
        instances = [x for x in branch.items if type(x) in branch.holders and not self._is_shared(x)]
        homes = [self._homes[id(x)] for x in instances if id(x) in self._homes]
        is_alias = bool(instances) and len(homes) > 0.9 * len(instances)
        if not instances or (is_alias and max(homes) > FEW):
            return
        self._homes = dict.fromkeys(map(id, instances), branch.size) | self._homes
        names = dict.fromkeys(
            chain.from_iterable(getattr(x, "_fields", 0) or attributes(x) for x in instances)
        )
        if is_alias:  # Such as a piece's owner. Keep only what identifies it, such as a name or a colour.
            for child in (branch.then(f".{name}", _attribute(name)) for name in names):
                if all(map(is_value, child.items)) and len({*child.items} - {None}) <= max(homes):
                    self.leaves.append(child)
        elif names:
            self._visit_attributes(branch, names, type(instances[0]))
        elif has_own_text(instances[0]):  # an object written in C shows its contents only as text
            self._visit(branch.then("", lambda items: list(map(str, items))))

    def _visit_attributes(self, branch: Branch, names: Iterable[str], holder: type) -> None:
        for child in (branch.then(f".{name}", _attribute(name)) for name in names):
            if any(type(item) is holder and id(item) not in self._homes for item in child.items):
                self.links.append(child.name)
            else:
                self._visit(child)

    def _visit_containers(self, branch: Branch, containers: list[Any], may_grow: bool) -> None:
        lengths, first = {*map(len, containers)}, containers[0]
        are_moves = may_grow and branch.size == 1 and self._growth(branch) > 0.75
        if not may_grow and branch.size <= FEW and self._growth(branch) > 0.3:
            self.growing.append(branch)
        elif isinstance(first, Mapping) and (keys := _named_keys(containers)):
            for key in keys:
                self._visit(branch.then(f"[{key!r}]", _item(key)))
        elif isinstance(first, tuple) and _is_a_record(containers, branch.size):
            for index in range(max(lengths)):
                self._visit(branch.then(f"[{index}]", _item(index)))
        elif (branch.size <= FEW or not isinstance(first, _ROWS)) and (
            slots := slots_for(containers, self.extents, are_moves)
        ):
            self._visit(branch.then("[]", slots.step, *slots.shape))
            if isinstance(first, _ROWS) and not slots.are_cells:
                self._visit(branch.then("[-1]", _item(-1)))
        elif isinstance(first, _ROWS) and max(lengths):
            length = max(lengths) if len(lengths) == 1 else min(max(lengths), HIGHEST_STACK)
            each = _each(length)
            vars(each)["length"] = length if len(lengths) == 1 else None  # for `Leaf.has_its_shape_in`
            self._visit(branch.then("[]", each, length))
            if len(lengths) > 1 and len(branch.shape) > 1:  # a board of stacks
                self._visit(branch.then("[-1]", _item(-1)))

    def _growth(self, branch: Branch) -> float:
        """The share of the games' steps in which a branch's collections grow, or 0 if they ever shrink."""
        lengths = [len(item) if isinstance(item, _COLLECTIONS) else 0 for item in branch.items]
        changes = np.diff(np.reshape(lengths, (-1, branch.size)).sum(axis=1))[self.follows[1:]]
        return float(np.mean(changes > 0)) if changes.size and changes.min() >= 0 else 0

    def _visit_scalars(self, branch: Branch, classes: set[type]) -> None:
        values = {*branch.items} - {None}
        if str in classes and len(values) > MOST_WORDS_OF_A_CATEGORY and max(len(str(x)) for x in values) > 1:
            self.leaves += characters_of(branch)
        elif classes == {int} and min(values) >= 0 and max(values) >= BITBOARD and branch.size <= FEW:
            self._visit_bits(branch, max(values).bit_length())
        elif values:
            self.leaves.append(branch)

    def _visit_bits(self, branch: Branch, length: int) -> None:
        pairs = zip(branch.items, branch.items[branch.size :], strict=False)
        # A move changes few bits of a bitboard, but about half the bits of a hash.
        if np.mean([(a ^ b).bit_count() for a, b in pairs]) < length / 4:
            bits = self.extents.bits_for(length)
            step: Step = lambda items: [*"".join([f"{x:0{bits}b}"[::-1][:bits] for x in items])]  # noqa: E731
            self.leaves.append(branch.then("[]", step, bits))


def _attribute(name: str) -> Step:
    return lambda items: [getattr(item, name, None) for item in items]


def _item(key: Any) -> Step:
    def item_of(container: Any) -> Any:
        if isinstance(container, Mapping):  # indexing would add to a defaultdict
            return container.get(key)
        if isinstance(container, _ROWS) and -len(container) <= key < len(container):
            return container[key]
        return None

    return lambda items: list(map(item_of, items))


def _each(length: int) -> Step:
    def each(rows: list[Any]) -> list[Any]:
        items: list[Any] = []
        for row in rows:
            if type(row) is not list or len(row) != length:
                if isinstance(row, np.ndarray):
                    row = row.tolist()
                elif not isinstance(row, _ROWS):
                    row = ()
                row = [*row, *[None] * length][:length]
            items += row
        return items

    return each


def _named_keys(mappings: Sequence[Mapping[Any, Any]]) -> list[Any]:
    """The keys of these dicts, if they are few and simple enough to treat as attributes. Otherwise empty."""
    keys = list(dict.fromkeys(chain.from_iterable(mappings)))
    if len(keys) <= MOST_NAMED_KEYS and all(isinstance(key, str | int | Enum) for key in keys):
        return keys
    return []


def _is_a_record(tuples: Sequence[Any], cells: int) -> bool:
    """Whether a tuple's places mean different things, as in ("white", "king") on a board's cell."""
    if len({*map(len, tuples)}) > 1 or len(tuples[0]) > FEW:
        return False
    return cells > FEW or len({frozenset(map(type, column)) for column in zip(*tuples, strict=True)}) > 1


def characters_of(branch: Branch) -> list[Branch]:
    """Splits a branch of texts into up to two branches of characters.

    The first is a board: the lines and columns in which many characters change. The second has the other
    characters that change.
    """
    texts = [str(item).split("\n") for item in branch.items]
    height, width = min(max(map(len, texts)), 80), min(max(map(len, chain(*texts))), MOST_ITEMS)

    def padded(text: Any) -> str:
        return "".join([line[:width].ljust(width) for line in str(text).split("\n")]).ljust(height * width)

    distinct = np.array([padded(text)[: height * width] for text in dict.fromkeys(branch.items)])
    grids = distinct.view(np.uint32).reshape(-1, height, width)
    changes, places = (grids != grids[0]).any(axis=0), np.arange(height * width).reshape(height, width)
    rows = changes.sum(axis=1) > changes.sum(axis=1).max() / 3
    board = places[rows][:, changes[rows].mean(axis=0) > 0.6] if rows.any() else places[:0]
    rest = np.setdiff1d(places[changes], board)[:256]

    def picked(name: str, chosen: Any) -> Branch:
        pick = itemgetter(*chosen.ravel().tolist(), 0)
        step: Step = lambda items: [char for item in items for char in pick(padded(item))[:-1]]  # noqa: E731
        return branch.then(name, step, *(chosen.shape if len(chosen) > 1 else chosen.shape[-1:]))

    return [picked(name, chosen) for name, chosen in (("[]", board), ("[…]", rest)) if chosen.size]


class _Bytes(dict[Any, int]):
    """A byte for each value. None is 0, and a value that no sample had is 255."""

    def __missing__(self, key: Any) -> int:
        return 255


def leaf_of(branch: Branch) -> tuple[Leaf, Any] | None:
    """A branch's leaf, and its numbers with a row for each sample. None if they never change."""
    values = {*branch.items} - {None}
    are_numbers = all(isinstance(value, Real | np.bool_) and not isinstance(value, Enum) for value in values)
    encode: Callable[[list[Any]], bytes]
    table = _Bytes()
    if are_numbers and not (branch.size > FEW and values <= {*range(-100, 100)}):
        has_fractions = any(value != int(value) for value in filter(math.isfinite, values))
        dtype = np.dtype("f8" if has_fractions else "i8")
        number = float if dtype.kind == "f" else _as_word

        def encode(items: list[Any]) -> bytes:
            numbers = [number(-1 if item is None else item) for item in items]
            return struct.pack(f"={len(items)}{'d' if dtype.kind == 'f' else 'q'}", *numbers)
    else:
        commonest = [value for value, _ in Counter(branch.items).most_common(254) if value is not None]
        ordered = range(int(min(values)), 100) if are_numbers else sorted(commonest, key=Contents().of)
        dtype, table = np.dtype("u1"), _Bytes(zip([None, *ordered], count()))

        def encode(items: list[Any]) -> bytes:
            return bytes(map(table.__getitem__, items))

    with suppress(ValueError):  # the branch was too large to follow
        numbers = np.frombuffer(encode(branch.items), dtype).reshape(-1, branch.size)
        if (numbers != numbers[:1]).any():
            leaf = Leaf(
                branch.name, 0, dtype, branch.shape, steps=branch.steps, encode=encode, items=(*table,)
            )
            return leaf, numbers
    return None


def _as_word(number: Any) -> int:
    return int(min(max(number, -(2**62)), 2**62))
