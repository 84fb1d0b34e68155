"""Turns an object into a state, and a state back into the object. Both run as Python.

A state ends with three words, its tail: whether a roll is due, the status, and the colour to move. Kernels
read those, and features read the rest, so neither needs the object. For an object that does not fit in a
state, see `detours.py`.
"""

import struct
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Protocol

from boardlearn_envs.core.text import unspaced
from boardlearn_envs.kernels.rules import PLAYING
from boardlearn_envs.kernels.states import States
from boardlearn_envs.objects.contents import digest_of
from boardlearn_envs.objects.detours import ELSEWHERE, HANDLE_SHIFT, Detours, handle_in
from boardlearn_envs.objects.moves import is_a_value

ROLLING, STATUS, COLOUR = -3, -2, -1
ROLL_IS_DUE = "a roll is due"  # the name of the ROLLING word, where it is learned from
KEPT = 2048  # the most objects that an encoding caches, in each process

TAIL = struct.Struct("=3q")
Row = Any  # a state's bytes, or a view of them
Tail = tuple[int, int, int]


class Referee(Protocol):
    """The rules, on objects. `moves` gives each move under its code."""

    def new(self) -> Any: ...
    def copy(self, item: Any) -> Any: ...
    def copies_of(self, item: Any) -> Callable[[], Any]: ...
    def moves(self, item: Any) -> dict[int, Any]: ...
    def play(self, item: Any, move: Any) -> None: ...
    def chances(self, item: Any) -> Sequence[tuple[Any, float]]: ...
    def roll(self, item: Any, outcome: Any) -> None: ...
    def diagram(self, item: Any) -> str: ...
    def texts(self, item: Any, moves: Mapping[int, Any]) -> dict[int, str]: ...

    def tail(self, item: Any, mover: int) -> Tail:
        """The last three words of the object's state. `mover` is the colour that made the last step."""

    def numbers(self, item: Any) -> bytes:
        """The first words of the object's state, which hold its fields."""


def roll_text(outcome: object) -> str:
    return f"{unspaced(str(outcome))}:"


def is_rolling(state: Row) -> bool:
    return bool(state[-24])


class Node:
    """An object, which is never changed again, and the steps that can be made from it."""

    def __init__(self, referee: Referee, item: Any) -> None:
        rolling, status, _ = referee.tail(item, 0)
        self.referee, self.item, self.chances = referee, item, referee.chances(item) if rolling else ()
        self.moves = referee.moves(item) if status >= PLAYING and not rolling else {}
        self.codes = sorted(self.moves)  # since the order in which they are listed means nothing
        self.places = dict(zip(self.codes, range(len(self.codes)), strict=True))
        self._copies: Callable[[], Any] | None = None

    def child(self, step: int) -> Any:
        """A copy of the object, after the move with this code or the roll with this number."""
        given = self.chances[step][0] if self.chances else self.moves[step]
        if is_a_value(given):
            try:
                self._copies = self._copies or self.referee.copies_of(self.item)
                item = self._copies()
            except Exception:
                item = self.referee.copy(self.item)  # which tries other methods, or names the cause
        else:  # The move may point to one of the object's pieces, so the two are copied together.
            item, given = self.referee.copy((self.item, given))
        (self.referee.roll if self.chances else self.referee.play)(item, given)
        return item

    def texts(self) -> dict[int, str]:
        """The text of each move by its code, or of each roll by its number."""
        if "_texts" not in vars(self):
            rolls = {number: roll_text(outcome) for number, (outcome, _) in enumerate(self.chances)}
            self._texts = rolls or self.referee.texts(self.item, self.moves)
        return self._texts


class Encoding:
    """Converts between objects and states, and plays on states.

    A step is a move's code, or a roll's number on a board that waits for a roll.
    """

    tag_words = 0
    """The number of words, just before a state's tail, that record the Python class of each item."""

    def __init__(self, referee: Referee) -> None:
        self.referee, self.detours = referee, Detours()
        self.origins: dict[int, Any] = {}
        """The objects that were given as positions, keyed by a hash of their contents. 0 means the start."""
        self._nodes: OrderedDict[Hashable, Node] = OrderedDict()  # the latest, by handle or by history

    def start(self) -> bytes:
        return self._row(self.referee.new(), b"", 0)

    def row_of(self, item: Any) -> bytes:
        """The state of an object that was set up by hand. The object is kept, so it must not be changed."""
        if (digest := digest_of(item)) == digest_of(self.referee.new()):
            return self.start()
        handle = int.from_bytes(digest[:5]) + 1
        self.origins[handle] = item
        return self._row(item, b"", handle)

    def origins_of(self, states: States) -> set[int]:
        """The keys in `origins` that these states record, but not those at the start of a detour."""
        return set()

    def _origin(self, handle: int) -> Any:
        if handle and handle not in self.origins:
            raise ValueError(ELSEWHERE)
        return self.origins[handle] if handle else self.referee.new()

    def object(self, state: Row) -> Any:
        """A new copy of the object that a state stands for."""
        return self.referee.copy(self.node(state).item)

    def moves(self, state: Row) -> Sequence[int]:
        return self.node(state).codes

    def chances(self, state: Row) -> Sequence[tuple[Any, float]]:
        return self.node(state).chances

    def after(self, state: Row, step: int) -> bytes:
        return self._row(self.node(state).child(step), state, step)

    def node(self, state: Row) -> Node:
        chain, node = [], None
        while (handle := handle_in(state)) and not (node := self._nodes.get(handle)):
            state, step = self.detours[handle]
            chain.append((handle, step))
        if not state:
            handle, origin = chain.pop()
            node = self._keep(handle, self._origin(origin))
        node = node or self._own_node(state)
        for handle, step in reversed(chain):
            node = self._keep(handle, node.child(step))
        return node

    def path_to(self, state: bytes) -> list[str] | None:
        """The moves and rolls that lead from the start to a state, as text. None if they cannot be found."""
        last_steps = []
        while handle := handle_in(state):
            state, step = self.detours[handle]
            if state:
                last_steps.append(self.text_of(state, step))
            elif step:
                return None
        path = self._own_path_to(state) if state else []
        return None if path is None else path + last_steps[::-1]

    def text_of(self, state: Row, step: int) -> str:
        return self.node(state).texts()[step]

    def forget_objects(self) -> None:
        self._nodes.clear()

    def _row(self, item: Any, before: Row, step: int) -> bytes:
        """The state of the object that `step` made from `before`. With no `before`, `step` is its origin."""
        raise NotImplementedError

    def _own_node(self, state: Row) -> Node:
        """`node`, for a state that is not on a detour."""
        raise NotImplementedError

    def _own_path_to(self, state: bytes) -> list[str] | None:
        raise NotImplementedError

    def _on_a_detour(self, tail: Tail, before: Row, step: int) -> bytes:
        """The last three words of a state that cannot hold its object."""
        handle = self.detours.add((bytes(before), step))
        return TAIL.pack(tail[0] | handle << HANDLE_SHIFT, *tail[1:])

    def _keep(self, key: Hashable, item: Any) -> Node:
        node = self._nodes[key] = Node(self.referee, item)
        if len(self._nodes) > KEPT:
            self._nodes.popitem(last=False)
        return node


def raw_functions(encoding: Encoding) -> tuple[Callable[..., Any], ...]:
    """`legal_moves`, `play`, `chances` and `roll`, on views of a kernel's arrays."""

    def legal_moves(state: Row, room: Row) -> int:
        moves = encoding.moves(state)
        if 8 * len(moves) <= len(room):
            struct.pack_into(f"={len(moves)}q", room, 0, *moves)
        return len(moves)

    def step(state: Row, number: int, after: Row) -> None:
        after[:] = encoding.after(state, number)

    def chances(state: Row, room: Row) -> int:
        pairs = encoding.chances(state)
        struct.pack_into(f"={len(pairs)}d", room, 0, *(chance for _, chance in pairs))
        return len(pairs)

    return legal_moves, step, chances, step
