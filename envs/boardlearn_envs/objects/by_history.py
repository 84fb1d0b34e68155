"""A state that holds the steps which lead to its object, so that any process can make the object again."""

import struct
from typing import Any

from boardlearn_envs.kernels.rules import MAX_PLIES
from boardlearn_envs.kernels.states import States
from boardlearn_envs.objects.contents import digest_of
from boardlearn_envs.objects.detours import handle_in
from boardlearn_envs.objects.encodings import TAIL, Encoding, Node, Referee, Row

MOST_STEPS = MAX_PLIES + 200  # moves in a history, and as many rolls. The 200 are for an opening.
LENGTH = -4  # the word that holds a history's length in two bytes, and its origin's key in the other six
_LENGTH, _ORIGIN = struct.Struct("<H6s"), 6  # bytes

Histories = dict[bytes, bytes]
"""For the digest of each object that has been met, the first history that led to it."""


class HistoryEncoding(Encoding):
    """Stores an object as its history: the key of its origin, and then two bytes for each step.

    Those hold a move's index among the sorted legal moves, or a roll's number. Only the latest objects are
    cached, and any other is made again by replaying its history.
    """

    def __init__(self, referee: Referee, steps: int) -> None:
        super().__init__(referee)
        self.room, self.first = -(-steps // 4) * 8, len(referee.numbers(referee.new()))
        """The number of bytes that a state has for steps, and the offset at which they begin."""

    def history(self, state: Row) -> bytes:
        length, origin = _LENGTH.unpack_from(state, len(state) + 8 * LENGTH)
        return origin + bytes(state[self.first : self.first + length])  # type: ignore[no-any-return]

    def origins_of(self, states: States) -> set[int]:
        return {*(states[:, LENGTH] >> 16).tolist()} - {0}

    def after(self, state: Row, step: int, met: Histories | None = None) -> bytes:
        """The state after a step. With `met`, equal objects get one state, whatever led to them."""
        history = self.history(state)
        if handle_in(state) or len(history) == _ORIGIN + self.room:
            return super().after(state, step)
        node = self._node_at(history)
        item = node.child(step)
        history += node.places.get(step, step).to_bytes(2)
        self._latest = history, item
        if met is not None:
            history = met.setdefault(digest_of(item), history)
        return self._joined(item, history, TAIL.pack(*self.referee.tail(item, state[-8])))

    def first_met(self, state: bytes, met: Histories) -> bytes:
        """The state with the first history in `met` that led to an equal object."""
        if handle_in(state):
            return state
        item = self.node(state).item
        return self._joined(item, met.setdefault(digest_of(item), self.history(state)), state[-24:])

    def _row(self, item: Any, before: Row, step: int) -> bytes:
        """The state of an origin, or of an object whose history has no room left."""
        if not before:
            return self._joined(
                item, step.to_bytes(_ORIGIN, "little"), TAIL.pack(*self.referee.tail(item, 0))
            )
        tail = self._on_a_detour(self.referee.tail(item, before[-8]), before, step)
        return self._joined(item, self.history(before), tail)

    def _joined(self, item: Any, history: bytes, tail: bytes) -> bytes:
        steps, length = history[_ORIGIN:], _LENGTH.pack(len(history) - _ORIGIN, history[:_ORIGIN])
        return b"".join((self.referee.numbers(item), steps.ljust(self.room, b"\0"), length, tail))

    _latest: tuple[bytes | None, Any] = None, None  # the last history and object made, usually wanted next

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
        while known > _ORIGIN and not (node := self._nodes.get(history[:known])):
            known -= 2
        origin = history[:_ORIGIN]
        node = (
            node
            or self._nodes.get(origin)
            or self._keep(origin, self._origin(int.from_bytes(origin, "little")))
        )
        for at in range(known, len(history), 2):
            node = self._keep(history[: at + 2], node.child(_step_at(node, history, at)))
        return node

    def _own_path_to(self, state: bytes) -> list[str] | None:
        history = self.history(state)
        if any(history[:_ORIGIN]):  # it began at an object that was set up by hand
            return None
        nodes = ((self._node_at(history[:at]), at) for at in range(_ORIGIN, len(history), 2))
        return [node.texts()[_step_at(node, history, at)] for node, at in nodes]


def _step_at(node: Node, history: bytes, at: int) -> int:
    place = int.from_bytes(history[at : at + 2])
    return place if node.chances else node.codes[place]
