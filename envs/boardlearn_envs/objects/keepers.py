"""How an object becomes a state, and a state that object again. Both ways run as Python.

A state ends with three words: whether a roll is due, the status, and the colour to move. So kernels read
those, and features read the rest, with no need of the object.
"""

import struct
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from boardlearn_envs.jit import UserCodeError
from boardlearn_envs.objects.fields import Field
from boardlearn_envs.position import unspaced
from boardlearn_envs.rules import DRAWN, MAX_PLIES, PLAYING

ROLLING, STATUS, COLOUR = -3, -2, -1
MOST_STEPS = MAX_PLIES + 200  # moves in a history, and as many rolls. A game may start from an opening.
KEPT = 2048  # objects, in each process
SEARCHED = 20_000  # boards, in looking for the way to one

_TAIL, _WORD = struct.Struct("=3q"), struct.Struct("=q")
Row = Any  # a state's bytes, or a view of them


class Referee(Protocol):
    """The rules, on objects. A move is its code."""

    def new(self) -> Any: ...
    def copy(self, item: Any) -> Any: ...
    def moves(self, item: Any) -> Sequence[int]: ...
    def play(self, item: Any, code: int) -> None: ...
    def chances(self, item: Any) -> Sequence[tuple[Any, float]]: ...
    def roll(self, item: Any, outcome: Any) -> None: ...
    def diagram(self, item: Any) -> str: ...
    def text(self, item: Any, code: int) -> str: ...

    def standing(self, item: Any, mover: int) -> tuple[int, int, int]:
        """A state's last three words, after a step by this colour."""

    def numbers(self, item: Any) -> bytes:
        """Its first words: its fields."""


class Keeper(Protocol):
    referee: Referee

    def start(self) -> bytes: ...
    def moves(self, state: Row) -> Sequence[int]: ...
    def chances(self, state: Row) -> Sequence[tuple[Any, float]]: ...
    def after_move(self, state: Row, code: int) -> bytes: ...
    def after_roll(self, state: Row, number: int) -> bytes: ...

    def object(self, state: Row) -> Any:
        """A new one."""

    def way_to(self, state: bytes) -> list[str] | None:
        """The moves and rolls that lead to it from the start, as text, if they can be found."""


def roll_text(outcome: object) -> str:
    return f"{unspaced(str(outcome))}:"


class ByAttributes:
    """For an object whose attributes all fit in fields. It is made afresh from them."""

    def __init__(self, referee: Referee, rules: type, fields: Sequence[Field]) -> None:
        self.referee, self.rules, self.fields = referee, rules, fields
        self._ways: dict[bytes, tuple[str, ...]] = {self.start(): ()}
        self._waiting = deque(self._ways)

    def row(self, item: Any) -> bytes:
        tail = _TAIL.pack(*self.referee.standing(item, 0))
        return self.referee.numbers(item).ljust(16, b"\0") + tail  # a state of four words would be a tuple

    def start(self) -> bytes:
        return self.row(self.referee.new())

    def object(self, state: Row) -> Any:
        item: Any = object.__new__(self.rules)
        for field in self.fields:
            object.__setattr__(item, field.name, field.unpack(state))
        return item

    def moves(self, state: Row) -> Sequence[int]:
        return self.referee.moves(self.object(state))

    def chances(self, state: Row) -> Sequence[tuple[Any, float]]:
        return self.referee.chances(self.object(state))

    def after_move(self, state: Row, code: int) -> bytes:
        self.referee.play(item := self.object(state), code)
        return self.row(item)

    def after_roll(self, state: Row, number: int) -> bytes:
        item = self.object(state)
        self.referee.roll(item, self.referee.chances(item)[number][0])
        return self.row(item)

    def way_to(self, state: bytes) -> list[str] | None:
        """By a short search, breadth first."""
        while state not in self._ways and self._waiting and len(self._ways) < SEARCHED:
            row = self._waiting.popleft()
            for text, after in self._following(row):
                if after not in self._ways:
                    self._ways[after] = (*self._ways[row], text)
                    self._waiting.append(after)
        return list(self._ways[state]) if state in self._ways else None

    def _following(self, row: bytes) -> Iterator[tuple[str, bytes]]:
        """But for those on which the class slips, since that may be what the way is wanted for."""
        rolling, status, _ = _TAIL.unpack(row[-24:])
        with suppress(UserCodeError):
            for number, (outcome, chance) in enumerate(self.chances(row) if rolling else ()):
                with suppress(UserCodeError):
                    yield from [(roll_text(outcome), self.after_roll(row, number))] if chance else ()
            for code in self.moves(row) if status >= PLAYING and not rolling else ():
                with suppress(UserCodeError):
                    yield self.referee.text(None, code), self.after_move(row, code)


class Node(NamedTuple):
    item: Any
    chances: Sequence[tuple[Any, float]]
    moves: Sequence[int]
    places: dict[int, int]
    """Of each move in that list."""


class ByHistory:
    """For any other object. Its state holds the steps that lead to it, so any process can make it again.

    A step is the place of a move or a roll in its list, in two bytes. Only the latest objects are kept.
    """

    def __init__(self, referee: Referee, steps: int) -> None:
        self.referee, self._room = referee, -(-steps // 4) * 8
        self._first = len(referee.numbers(referee.new()))
        self._nodes: OrderedDict[bytes, Node] = OrderedDict()
        self._latest: tuple[bytes, Any] = b"", referee.new()  # the next to be wanted, in a game or a playout

    def start(self) -> bytes:
        return self._row(self.referee.new(), b"", 0)

    def path(self, state: Row) -> bytes:
        return bytes(state[self._first : self._first + _WORD.unpack_from(state, len(state) - 32)[0]])

    def node(self, path: bytes) -> Node:
        if node := self._nodes.get(path):
            return node
        latest, item = self._latest
        if path == latest:
            return self._keep(path, item)
        known = len(path)
        while known and not (node := self._nodes.get(path[:known])):
            known -= 2
        node = node or self._keep(b"", self.referee.new())
        for at in range(known, len(path), 2):
            node = self._keep(path[: at + 2], self._child(node, int.from_bytes(path[at : at + 2])))
        return node

    def way_to(self, state: bytes) -> list[str]:
        path, way = self.path(state), []
        for at in range(0, len(path), 2):
            (item, chances, moves, _), step = self.node(path[:at]), int.from_bytes(path[at : at + 2])
            way.append(roll_text(chances[step][0]) if chances else self.referee.text(item, moves[step]))
        return way

    def object(self, state: Row) -> Any:
        return self.referee.copy(self.node(self.path(state)).item)

    def moves(self, state: Row) -> Sequence[int]:
        return self.node(self.path(state)).moves

    def chances(self, state: Row) -> Sequence[tuple[Any, float]]:
        return self.node(self.path(state)).chances

    def after_move(self, state: Row, code: int) -> bytes:
        node = self.node(path := self.path(state))
        return self._after(node, path, node.places[code], state[-8] | state[-1])

    def after_roll(self, state: Row, number: int) -> bytes:
        return self._after(self.node(path := self.path(state)), path, number, state[-8] | state[-1])

    def _after(self, node: Node, path: bytes, step: int, mover: int) -> bytes:
        item, path = self._child(node, step), path + step.to_bytes(2)
        row = self._row(item, path, mover)
        self._latest = path, item
        return row

    def _child(self, node: Node, step: int) -> Any:
        item = self.referee.copy(node.item)
        if node.chances:
            self.referee.roll(item, node.chances[step][0])
        else:
            self.referee.play(item, node.moves[step])
        return item

    def _keep(self, path: bytes, item: Any) -> Node:
        rolling, status, _ = self.referee.standing(item, 0)
        moves = self.referee.moves(item) if status >= PLAYING and not rolling else ()
        places = dict(zip(moves, range(len(moves)), strict=True))
        node = self._nodes[path] = Node(item, self.referee.chances(item) if rolling else (), moves, places)
        if len(self._nodes) > KEPT:
            self._nodes.popitem(last=False)
        return node

    def _row(self, item: Any, path: bytes, mover: int) -> bytes:
        rolling, status, colour = self.referee.standing(item, mover)
        if len(path) == self._room and status >= PLAYING:
            rolling, status = 0, DRAWN
        tail = _WORD.pack(len(path)) + _TAIL.pack(rolling, status, colour)
        return self.referee.numbers(item) + path.ljust(self._room, b"\0") + tail


def raw_functions(keeper: Keeper) -> tuple[Callable[..., Any], ...]:
    """`legal_moves`, `play`, `chances` and `roll`, on views of a kernel's arrays."""

    def legal_moves(state: Row, room: Row) -> int:
        moves = keeper.moves(state)
        struct.pack_into(f"={len(moves)}q", room, 0, *moves)
        return len(moves)

    def play(state: Row, code: int, after: Row) -> None:
        after[:] = keeper.after_move(state, code)

    def chances(state: Row, room: Row) -> int:
        pairs = keeper.chances(state)
        struct.pack_into(f"={len(pairs)}d", room, 0, *(chance for _, chance in pairs))
        return len(pairs)

    def roll(state: Row, number: int, after: Row) -> None:
        after[:] = keeper.after_roll(state, number)

    return legal_moves, play, chances, roll
