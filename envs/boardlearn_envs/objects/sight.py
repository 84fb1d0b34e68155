"""Chooses the parts of an object that Ṽ learns from, and checks that they tell its boards apart.

The parts are leaves, which `walk.py` finds. A plane is a leaf that has a number for each cell of a board.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from boardlearn_envs.core.plies import hashes_of
from boardlearn_envs.kernels.fields import Field
from boardlearn_envs.objects.cells import MOST_KINDS_OF_ITEM, Extents, how_to_locate, key_of
from boardlearn_envs.objects.contents import attributes, differences, digest_of
from boardlearn_envs.objects.walk import FEW, Branch, Leaf, Walk, leaf_of

MOST_WORDS = 1024  # in a state, for the numbers that are learned from
BLIND = 0.15  # the largest share of boards on which most of the next boards may have the same numbers
Family = Sequence[Any]
"""Some of the objects that follow one board."""


class Sight(NamedTuple):
    """What Ṽ can see of an object, and what it cannot."""

    leaves: list[Leaf]
    past: list[str]
    """The names of lists that only grow, and of links to earlier objects. Only the rules use them."""
    unseen: str | None
    """The attribute in which boards with the same numbers often differ, if there is one."""


def sight_of(
    items: Sequence[Any],
    follows: Sequence[bool],
    families: Sequence[Family],
    fields: Sequence[Field],
    numbers_of: Callable[[Any], bytes],
    shared: Collection[int],
) -> Sight:
    """Chooses the leaves to learn from. Records of the past are added only if boards would look alike.

    `fields` are the attributes that need no walk, and `numbers_of` reads them. `follows` tells whether each
    sample follows the one before, and `shared` has the ids of constants.
    """
    extents, names = Extents(), [name for item in items for name in attributes(item)]
    unread = [name for name in dict.fromkeys(names) if name not in {field.name for field in fields}]

    def read(leaves: Sequence[Leaf], item: Any) -> bytes:
        return numbers_of(item) + b"".join(leaf.pack(item) for leaf in leaves)

    def walked(*, with_past: bool) -> Sight:
        for _ in range(2):  # The first pass finds the board's size, which all collections then share.
            walk = Walk(follows, shared, extents)
            walk.begin(items, unread)
            taken = list(walk.growing)
            if taken and not with_past:
                leaves = _leaves(walk.leaves, fields)
                rows = np.array([np.frombuffer(read(leaves, item), np.int64) for item in items[::8]])
                taken = _boards_among(taken, [field.view(rows) for field in (*fields, *leaves)])
            walk.visit(*taken)
        leaves, names = _leaves(walk.leaves, fields), [branch.name for branch in taken]
        past = [branch.name for branch in walk.growing if branch.name not in names]
        return Sight(leaves, past + walk.links, what_is_unseen(families, partial(read, leaves)))

    sight = walked(with_past=False)
    return walked(with_past=True) if sight.unseen and sight.past else sight


def _boards_among(growing: Sequence[Branch], rest: Sequence[Any]) -> list[Branch]:
    """The growing collections that are part of the board, and not just a record of the past.

    Such a collection holds cells or cards, each at most once. A list still counts as the past if a set or a
    dict also qualifies, or if the `rest` of the object's numbers have room for both sides' pieces.
    """
    boards = [branch for branch in growing if _holds_each_once(branch)]
    if unordered := [branch for branch in boards if not isinstance(branch.items[-1], Sequence)]:
        return unordered

    def room_beside(branch: Branch) -> int:
        cells = max(len(item or ()) for item in branch.items) * branch.size
        return sum((len(np.unique(one)) - 1) * (one[0].size // cells) for one in rest)

    return [branch for branch in boards if room_beside(branch) < 2]


def _holds_each_once(branch: Branch) -> bool:
    collections = [item for item in branch.items if item is not None]
    if how_to_locate(collections):
        return True
    keys = [[*map(key_of, collection)] for collection in collections[:: 1 + len(collections) // 40]]
    return all(len({*row}) == len(row) for row in keys) and len({*chain(*keys)}) <= MOST_KINDS_OF_ITEM


def _leaves(branches: Sequence[Branch], fields: Sequence[Field]) -> list[Leaf]:
    """The leaves that change and are not redundant, laid out after the fields as far as there is room."""
    found = [pair for pair in map(leaf_of, branches) if pair]
    for is_needless in _repeats_its_place, _is_a_name, _follows_from:
        for pair in found[::-1]:
            others = [other for other in found if other is not pair and _lies_on(pair[0], other[0])]
            if any(is_needless(pair[1], other[1]) for other in others):
                found = [other for other in found if other is not pair]
    leaves, end = list[Leaf](), max((field.end for field in fields), default=0)
    for leaf, _ in found:
        name = leaf.name + "'" * sum(one.name.rstrip("'") == leaf.name for one in leaves)
        placed = replace(leaf, name=name, word=end)
        if placed.end <= MOST_WORDS:
            leaves.append(placed)
            end = placed.end
    return leaves


def _lies_on(leaf: Leaf, plane: Leaf) -> bool:
    """Whether a leaf describes the things on a plane's cells, as `board[][].colour` does for `board[][]`."""
    is_beneath = leaf.name.startswith(plane.name.rpartition("[]")[0]) and plane.size > FEW
    return is_beneath and leaf.shape[: len(plane.shape)] == plane.shape


def _by_cell(numbers: Any, plane: Any) -> Any:
    return hashes_of(numbers.reshape(*plane.shape, -1).astype(np.int64))


def _is_function(outputs: Any, inputs: Any) -> bool:
    """Whether equal inputs always have equal outputs."""
    keys, values = (np.unique(one, return_inverse=True)[1].ravel() for one in (inputs, outputs))
    return bool(len(np.unique(keys * len(keys) + values)) == keys.max() + 1)


def _repeats_its_place(numbers: Any, plane: Any) -> bool:
    """Whether a leaf only repeats where each piece on the plane stands, as a piece's own `row` does."""
    places = np.arange(plane.shape[1])
    has_more = len(np.unique(numbers)) > len(np.unique(plane))
    return has_more and _is_function(_by_cell(numbers, plane), places + places.size * plane.astype(int))


def _is_a_name(numbers: Any, plane: Any) -> bool:
    """Whether a leaf only numbers or names the pieces, on a plane that already tells two kinds apart."""
    pieces = [row[row != 0] for row in numbers[::16]]
    are_numbered_in_turn = all(np.ptp(row) < len(row) for row in pieces if len(row))
    are_many = len(pieces[0]) > 2 * FEW or are_numbered_in_turn
    are_unique = are_many and all(len(np.unique(row)) == len(row) for row in pieces)
    return are_unique and 2 < len(np.unique(plane)) < len(np.unique(numbers))


def _follows_from(numbers: Any, plane: Any) -> bool:
    """Whether a leaf's numbers on each cell are decided by the plane's number there."""
    return _is_function(_by_cell(numbers, plane), plane)


def what_is_unseen(
    families: Sequence[Family],
    numbers_of: Callable[[Any], bytes],
    contents_of: Callable[[Any], object] = digest_of,
    allowed: float = BLIND,
) -> str | None:
    """The attribute in which different boards with the same numbers most often differ, as a dotted path.

    None unless, in more than the `allowed` share of families, the numbers tell at most half the boards apart.
    """
    pairs, families = [], [family for family in families if len(family) > 1]
    for family in families:
        looks: dict[bytes, dict[object, Any]] = {}
        for item in family:
            looks.setdefault(numbers_of(item), {})[contents_of(item)] = item
        if 2 * len(looks) <= sum(map(len, looks.values())):
            pairs.append(list(max(looks.values(), key=len).values())[:2])
    if len(pairs) <= allowed * len(families):
        return None
    paths = [next(differences(*pair), "") for pair in pairs]
    return max(paths, key=paths.count)
