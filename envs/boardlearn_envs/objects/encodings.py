"""How an object becomes a state, and a state that object again. Both run as Python.

A state ends with three words: whether a roll is due, the status, and the colour to move. So kernels read
those, and features read the rest, with no need of the object. An object that does not fit a state takes a
detour: see `detours.py`.
"""

import struct
import warnings
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from numbers import Number
from typing import Any, NamedTuple, Protocol

import numpy as np

from boardlearn_envs.core.text import unspaced
from boardlearn_envs.kernels.fields import Field
from boardlearn_envs.kernels.rules import MAX_PLIES, PLAYING
from boardlearn_envs.objects.copying import attributes, memory_of
from boardlearn_envs.objects.detours import HANDLE_SHIFT, Detours, handle_in
from boardlearn_jit import UserCodeError

ROLLING, STATUS, COLOUR = -3, -2, -1
MOST_STEPS = MAX_PLIES + 200  # moves in a history, and as many rolls. A game may start from an opening.
KEPT = 2048  # objects, in each process
SEARCHED = 20_000  # boards, in looking for the path to one

ALIASED = "two attributes, or two rows, are one and the same"

_TAIL, _WORD = struct.Struct("=3q"), struct.Struct("=q")
Row = Any  # a state's bytes, or a view of them
Tail = tuple[int, int, int]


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

    def tail(self, item: Any, mover: int) -> Tail:
        """A state's last three words, after a step by this colour."""

    def numbers(self, item: Any) -> bytes:
        """Its first words: its fields."""


def roll_text(outcome: object) -> str:
    return f"{unspaced(str(outcome))}:"


def is_rolling(state: Row) -> bool:
    return bool(state[-24])


class Node(NamedTuple):
    item: Any
    chances: Sequence[tuple[Any, float]]
    moves: Sequence[int]
    places: dict[int, int]
    """Of each move in that list."""


class Encoding:
    """A step is a move's code, or a roll's number on a board that waits for a roll."""

    tag_words = 0
    """How many words, before a state's last three, tell the classes of its items."""

    def __init__(self, referee: Referee) -> None:
        self.referee, self.detours = referee, Detours()
        self._nodes: OrderedDict[Hashable, Node] = OrderedDict()  # the latest, by handle or by history

    def start(self) -> bytes:
        return self._row(self.referee.new(), b"", 0)

    def object(self, state: Row) -> Any:
        """A new one."""
        return self.referee.copy(self.node(state).item)

    def moves(self, state: Row) -> Sequence[int]:
        return self.node(state).moves

    def chances(self, state: Row) -> Sequence[tuple[Any, float]]:
        return self.node(state).chances

    def after(self, state: Row, step: int) -> bytes:
        return self._row(self._child(self.node(state), step), state, step)

    def node(self, state: Row) -> Node:
        chain, node = [], None
        while (handle := handle_in(state)) and not (node := self._nodes.get(handle)):
            state, step = self.detours[handle]
            chain.append((handle, step))
        if not state:
            node = self._keep(chain.pop()[0], self.referee.new())
        node = node or self._own_node(state)
        for handle, step in reversed(chain):
            node = self._keep(handle, self._child(node, step))
        return node

    def path_to(self, state: bytes) -> list[str] | None:
        """The moves and rolls that lead to it from the start, as text, if they can be found."""
        last_steps = []
        while handle := handle_in(state):
            state, step = self.detours[handle]
            if state:
                last_steps.append(self.text_of(state, step))
        path = self._own_path_to(state) if state else []
        return None if path is None else path + last_steps[::-1]

    def text_of(self, state: Row, step: int) -> str:
        if is_rolling(state):
            return roll_text(self.chances(state)[step][0])
        return self.referee.text(self.node(state).item, step)

    def forget_objects(self) -> None:
        self._nodes.clear()

    def _row(self, item: Any, before: Row, step: int) -> bytes:
        """The state of an object, which this step has made from the state before."""
        raise NotImplementedError

    def _own_node(self, state: Row) -> Node:
        """For a state that is on no detour."""
        raise NotImplementedError

    def _own_path_to(self, state: bytes) -> list[str] | None:
        raise NotImplementedError

    def _on_a_detour(self, tail: Tail, before: Row, step: int) -> bytes:
        """The last three words of a state that cannot hold its object."""
        handle = self.detours.add((bytes(before), step))
        return _TAIL.pack(tail[0] | handle << HANDLE_SHIFT, *tail[1:])

    def _child(self, node: Node, step: int) -> Any:
        item = self.referee.copy(node.item)
        if node.chances:
            self.referee.roll(item, node.chances[step][0])
        else:
            self.referee.play(item, step)
        return item

    def _node_of(self, item: Any) -> Node:
        rolling, status, _ = self.referee.tail(item, 0)
        moves = self.referee.moves(item) if status >= PLAYING and not rolling else ()
        places = dict(zip(moves, range(len(moves)), strict=True))
        return Node(item, self.referee.chances(item) if rolling else (), moves, places)

    def _keep(self, key: Hashable, item: Any) -> Node:
        node = self._nodes[key] = self._node_of(item)
        if len(self._nodes) > KEPT:
            self._nodes.popitem(last=False)
        return node


class AttributeEncoding(Encoding):
    """For an object whose attributes fit in fields. A state holds it only if it can be rebuilt exactly."""

    def __init__(
        self,
        referee: Referee,
        rules: type,
        fields: Sequence[Field],
        observed: Field | None,
        constants: Mapping[str, Mapping[str, Any]],
    ) -> None:
        """`constants` has, by their text, the module's own containers that an attribute may be."""
        super().__init__(referee)
        self._constants = constants
        defaults = ((field.name, getattr(rules, field.name, [])) for field in fields)
        self._defaults = {
            name: item for name, item in defaults if isinstance(item, Number | str | tuple | None)
        }
        self.rules, self.fields, self.observed = rules, fields, observed
        self.surprise = ""
        """What first made an object take a detour."""
        self.on_changing_listing: Callable[[], object] = lambda: None
        self._listing_changes_it = False
        self.tag_words = sum(-(-field.size // 8) for field in fields if field.needs_tags)
        self._paths: dict[bytes, tuple[str, ...]] = {}
        self._waiting = deque[bytes]()

    def rebuilt(self, state: Row, *, with_classes: bool = True) -> Any:
        item: Any = object.__new__(self.rules)
        for field in self.fields:
            object.__setattr__(item, field.name, field.unpack(state, with_classes=with_classes))
        for name, constants in self._constants.items():
            object.__setattr__(item, name, constants.get(repr(value := getattr(item, name)), value))
        return item

    def object(self, state: Row) -> Any:
        return super().object(state) if handle_in(state) else self.rebuilt(state)

    def chances(self, state: Row) -> Sequence[tuple[Any, float]]:
        return super().chances(state) if handle_in(state) else self.referee.chances(self.rebuilt(state))

    def moves(self, state: Row) -> Sequence[int]:
        if handle_in(state):
            return super().moves(state)
        moves = self.referee.moves(item := self.rebuilt(state))
        if not self._listing_changes_it and self._words(item) != self._words(self.rebuilt(state)):
            self._listing_changes_it = True  # so from now on it comes before each play(), as in a game
            self.on_changing_listing()
        return moves

    def after(self, state: Row, step: int) -> bytes:
        if handle_in(state) or self._listing_changes_it:
            return super().after(state, step)
        item = self.rebuilt(state)
        if is_rolling(state):
            self.referee.roll(item, self.referee.chances(item)[step][0])
        else:
            self.referee.play(item, step)
        return self._row(item, state, step)

    def text_of(self, state: Row, step: int) -> str:
        return super().text_of(state, step) if is_rolling(state) else self.referee.text(None, step)

    def row_if_it_fits(self, item: Any) -> bytes | None:
        tail, observed = self._looked_at(item)
        words = self._words(item)
        return None if isinstance(words, str) else _joined(words[0] + observed, words[1], _TAIL.pack(*tail))

    def _looked_at(self, item: Any) -> tuple[Tail, bytes]:
        """These methods come first, since they may change the object."""
        tail = self.referee.tail(item, 0)
        return tail, self.observed.pack(self.referee.observe(item)) if self.observed else b""  # type: ignore[attr-defined]

    def _row(self, item: Any, before: Row, step: int) -> bytes:
        tail, observed = self._looked_at(item)
        if not isinstance(words := self._words(item), str):
            return _joined(words[0] + observed, words[1], _TAIL.pack(*tail))
        self.be_surprised(words)
        return _joined(
            self.referee.numbers(item), bytes(8 * self.tag_words), self._on_a_detour(tail, before, step)
        )

    def _words(self, item: Any) -> tuple[bytes, bytes] | str:
        """The attributes' words and tags, or else why they would not give this object back."""
        held, containers, words, tags = self._defaults | attributes(item), list[Any](), b"", b""
        for field in self.fields:
            if field.name not in held:
                return f"self.{field.name} is missing"
            value = held.pop(field.name)
            constant = (
                self._constants.get(field.name, {}).get(repr(value), value) if self._constants else value
            )
            if constant is not value or not (packed := field.pack_exactly(value, containers)):
                return f"self.{field.name} became {_in_brief(value)}"
            words, tags = words + packed[0], tags + packed[1] + bytes(-len(packed[1]) % 8)
        if held or type(item) is not self.rules:
            return f"self.{next(iter(held), '__class__')} was set"
        if len({id(memory_of(container)) for container in containers}) < len(containers):
            return ALIASED
        return words, tags

    def why_it_misfits(self, item: Any) -> str | None:
        return words if isinstance(words := self._words(item), str) else None

    def be_surprised(self, cause: str) -> None:
        if not self.surprise:
            self.surprise = (
                f"In {self.rules.__name__}, {cause}, unlike in the random games that laid out its states. "
                "Such boards are played as Python, which is slower, and Ṽ sees only what fits the layout."
            )
            warnings.warn(self.surprise, stacklevel=2)

    def _own_node(self, state: Row) -> Node:
        return self._node_of(self.rebuilt(state))

    def _own_path_to(self, state: bytes) -> list[str] | None:
        """By a short search, breadth first."""
        if not self._paths:
            self._waiting.append(self.start())
            self._paths[self._waiting[0]] = ()
        while state not in self._paths and self._waiting and len(self._paths) < SEARCHED:
            row = self._waiting.popleft()
            for text, after in self._following(row):
                if after not in self._paths:
                    self._paths[after] = (*self._paths[row], text)
                    self._waiting.append(after)
        return list(self._paths[state]) if state in self._paths else None

    def _following(self, row: bytes) -> Iterator[tuple[str, bytes]]:
        """Skips any step on which the user's class raises, since we may be seeking the path to that error."""
        steps: Sequence[int] = ()
        with suppress(UserCodeError):
            if is_rolling(row):
                steps = [number for number, (_, chance) in enumerate(self.chances(row)) if chance]
            elif _TAIL.unpack(row[-24:])[1] >= PLAYING:
                steps = self.moves(row)
        for step in steps:
            with suppress(UserCodeError):
                yield self.text_of(row, step), self.after(row, step)


def _in_brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} with the shape {value.shape}"
    return " ".join(repr(value).split())[:60]


def _joined(numbers: bytes, tags: bytes, tail: bytes) -> bytes:
    return numbers.ljust(16, b"\0") + tags + tail  # a state of four words would be a tuple


class HistoryEncoding(Encoding):
    """For any other object. Its state holds the steps that lead to it, so any process can make it again.

    There a step is the place of a move or a roll in its list, in two bytes. Only the latest objects are kept.
    """

    def __init__(self, referee: Referee, steps: int) -> None:
        super().__init__(referee)
        self._room, self._first = -(-steps // 4) * 8, len(referee.numbers(referee.new()))
        self._latest: tuple[bytes | None, Any] = None, None  # the next to be wanted, in a game or a playout

    def history(self, state: Row) -> bytes:
        return bytes(state[self._first : self._first + _WORD.unpack_from(state, len(state) - 32)[0]])

    def forget_objects(self) -> None:
        super().forget_objects()
        self._latest = None, None

    def _own_node(self, state: Row) -> Node:
        return self._node_at(self.history(state))

    def _node_at(self, history: bytes) -> Node:
        if node := self._nodes.get(history):
            return node
        latest, item = self._latest
        if history == latest:
            return self._keep(history, item)
        known = len(history)
        while known and not (node := self._nodes.get(history[:known])):
            known -= 2
        node = node or self._keep(b"", self.referee.new())
        for at in range(known, len(history), 2):
            node = self._keep(history[: at + 2], self._child(node, _step_at(node, history, at)))
        return node

    def _own_path_to(self, state: bytes) -> list[str]:
        history, path = self.history(state), []
        for at in range(0, len(history), 2):
            node = self._node_at(history[:at])
            step = _step_at(node, history, at)
            path.append(
                roll_text(node.chances[step][0]) if node.chances else self.referee.text(node.item, step)
            )
        return path

    def _row(self, item: Any, before: Row, step: int) -> bytes:
        history = self.history(before) if before else b""
        tail = self.referee.tail(item, before[-8] | before[-1] if before else 0)
        if before and len(history) == self._room:
            last = self._on_a_detour(tail, before, step)
        else:
            if before:
                history += self._node_at(history).places.get(step, step).to_bytes(2)
            last, self._latest = _TAIL.pack(*tail), (history, item)
        return self.referee.numbers(item) + history.ljust(self._room, b"\0") + _WORD.pack(len(history)) + last


def _step_at(node: Node, history: bytes, at: int) -> int:
    place = int.from_bytes(history[at : at + 2])
    return place if node.chances else node.moves[place]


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
