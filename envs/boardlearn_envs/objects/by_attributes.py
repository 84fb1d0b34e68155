"""A state that holds an object's attributes, from which the object is rebuilt."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from numbers import Number
from typing import Any

import numpy as np

from boardlearn_envs.kernels.fields import Field
from boardlearn_envs.kernels.rules import PLAYING
from boardlearn_envs.objects.contents import attributes
from boardlearn_envs.objects.copying import memory_of
from boardlearn_envs.objects.detours import handle_in
from boardlearn_envs.objects.encodings import TAIL, Encoding, Node, Row, Tail, is_rolling
from boardlearn_envs.objects.moves import FIRST_HASHED, text_of, value_of
from boardlearn_envs.objects.referee import ClassReferee
from boardlearn_jit import UserCodeError

SEARCHED = 20_000  # the most boards that are searched for the path to a given one
ALIASED = "two attributes, or two rows, are one and the same"


class AttributeEncoding(Encoding):
    """Stores an object's attributes in fields. One that could not be rebuilt exactly takes a detour."""

    referee: ClassReferee

    def __init__(
        self,
        referee: ClassReferee,
        rules: type,
        fields: Sequence[Field],
        observed: Field | None,
        constants: Mapping[str, Mapping[str, Any]],
    ) -> None:
        """`constants` maps an attribute's name to the module's containers that it may hold, by their repr."""
        super().__init__(referee)
        self._constants = constants
        defaults = ((field.name, getattr(rules, field.name, [])) for field in fields)
        self._defaults = {
            name: item for name, item in defaults if isinstance(item, Number | str | tuple | None)
        }
        self.rules, self.fields, self.observed = rules, fields, observed
        self.surprise = ""
        """The warning about the first object that did not fit in a state, or "" if all have fitted."""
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
            value = getattr(item, name)
            object.__setattr__(item, name, constants.get(repr(value), value))
        return item

    def object(self, state: Row) -> Any:
        return super().object(state) if handle_in(state) else self.rebuilt(state)

    def chances(self, state: Row) -> Sequence[tuple[Any, float]]:
        return super().chances(state) if handle_in(state) else self.referee.chances(self.rebuilt(state))

    def moves(self, state: Row) -> Sequence[int]:
        if handle_in(state):
            return super().moves(state)
        if not self.referee.has_plain_moves:
            return self._in_order(self.node(state).moves)
        item = self.rebuilt(state)
        moves = self.referee.moves(item)
        if not self._listing_changes_it and self._words(item) != self._words(self.rebuilt(state)):
            self._listing_changes_it = True  # from here on, list the moves before each play(), as a game does
            self.on_changing_listing()
        return self._in_order(moves)

    def _in_order(self, moves: Mapping[int, Any]) -> list[int]:
        """The codes in the order that compiled code lists them, or sorted if that could vary between runs."""
        may_vary = self.referee.shuffles or max(moves, default=0) >= FIRST_HASHED
        return sorted(moves) if may_vary else list(moves)

    def after(self, state: Row, step: int) -> bytes:
        is_in_its_code = step < FIRST_HASHED and self.referee.has_plain_moves
        if handle_in(state) or self._listing_changes_it or not is_in_its_code:
            return super().after(state, step)
        item = self.rebuilt(state)
        if is_rolling(state):
            self.referee.roll(item, self.referee.chances(item)[step][0])
        else:
            self.referee.play(item, value_of(step))
        return self._row(item, state, step)

    def text_of(self, state: Row, step: int) -> str:
        return super().text_of(state, step) if is_rolling(state) or step >= FIRST_HASHED else text_of(step)

    def row_of(self, item: Any) -> bytes:
        return self.row_if_it_fits(item) or super().row_of(item)

    def row_if_it_fits(self, item: Any) -> bytes | None:
        tail, observed = self._looked_at(item)
        words = self._words(item)
        return None if isinstance(words, str) else _joined(words[0] + observed, words[1], TAIL.pack(*tail))

    def _looked_at(self, item: Any) -> tuple[Tail, bytes]:
        """The object's tail and observation. Call this before `_words`, since it may change the object."""
        tail = self.referee.tail(item, 0)
        return tail, self.observed.pack(self.referee.observe(item)) if self.observed else b""

    def _row(self, item: Any, before: Row, step: int) -> bytes:
        tail, observed = self._looked_at(item)
        if not isinstance(words := self._words(item), str):
            return _joined(words[0] + observed, words[1], TAIL.pack(*tail))
        self.be_surprised(words)
        return _joined(
            self.referee.numbers(item), bytes(8 * self.tag_words), self._on_a_detour(tail, before, step)
        )

    def _words(self, item: Any) -> tuple[bytes, bytes] | str:
        """The attributes' words and class tags, or a text on why they could not rebuild this object."""
        held, containers, words, tags = self._defaults | attributes(item), list[Any](), b"", b""
        for field in self.fields:
            if field.name not in held:
                return f"{self.referee.prefix}{field.name} is missing"
            value = held.pop(field.name)
            constant = (
                self._constants.get(field.name, {}).get(repr(value), value) if self._constants else value
            )
            if constant is not value or not (packed := field.pack_exactly(value, containers)):
                return f"{self.referee.prefix}{field.name} became {_in_brief(value)}"
            words, tags = words + packed[0], tags + packed[1] + bytes(-len(packed[1]) % 8)
        if held or type(item) is not self.rules:
            return f"{self.referee.prefix}{next(iter(held), '__class__')} was set"
        if len({id(memory_of(container)) for container in containers}) < len(containers):
            return ALIASED
        return words, tags

    def why_it_misfits(self, item: Any) -> str | None:
        words = self._words(item)
        return words if isinstance(words, str) else None

    def be_surprised(self, cause: str) -> None:
        """Warns, only once, that an object does not fit in a state."""
        if not self.surprise:
            self.surprise = (
                f"In {self.referee.name}, {cause}, unlike in the random games that laid out its states. "
                "Such boards are played as Python, which is slower, and Ṽ sees only what fits the layout."
            )
            warnings.warn(self.surprise, stacklevel=2)

    def _own_node(self, state: Row) -> Node:
        row = bytes(state)
        return self._nodes.get(row) or self._keep(row, self.rebuilt(state))

    def _own_path_to(self, state: bytes) -> list[str] | None:
        """Looks for the path to a state by a short breadth-first search, which later calls resume."""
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
        """The text of each step from a state, and the state that it leads to.

        Skips any step on which the user's class raises, since we may be seeking the path to that error.
        """
        steps: Sequence[int] = ()
        with suppress(UserCodeError):
            if is_rolling(row):
                steps = [number for number, (_, chance) in enumerate(self.chances(row)) if chance]
            elif TAIL.unpack(row[-24:])[1] >= PLAYING:
                steps = self.moves(row)
        for step in steps:
            with suppress(UserCodeError):
                yield self.text_of(row, step), self.after(row, step)


def _in_brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} with the shape {value.shape}"
    return " ".join(repr(value).split())[:60]


def _joined(numbers: bytes, tags: bytes, tail: bytes) -> bytes:
    """A state, padded to at least five words, since kernels pass a state of four as a tuple."""
    return numbers.ljust(16, b"\0") + tags + tail
