"""A game whose state stands for a Python object."""

import hashlib
import random
import struct
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numba
import numpy as np

from boardlearn_envs.compiler.trust import Trust
from boardlearn_envs.core.game import Dice, Game
from boardlearn_envs.core.probes import PROBE_BOARDS, PROBE_GAMES, Probe
from boardlearn_envs.kernels.fields import Field
from boardlearn_envs.kernels.randomness import drawn
from boardlearn_envs.kernels.rules import MAX_PLIES, MAX_ROLLS, PLAYING, Floats, Ints
from boardlearn_envs.kernels.states import MAX_WORDS, Form, State, States
from boardlearn_envs.objects.detours import HANDLE_SHIFT, handle_in
from boardlearn_envs.objects.encodings import ROLLING, STATUS, Keeper, Row, raw_functions
from boardlearn_envs.objects.referee import SlipError
from boardlearn_jit import inline


def state_of(row: Row) -> State:
    return struct.unpack(f"={len(row) // 8}q", row)


def row_of(state: State) -> bytes:
    return struct.pack(f"={len(state)}q", *state)


@inline
def _status(state: State) -> int:
    return state[STATUS]


def interfaces(words: int) -> list[Any]:
    """Those of `legal_moves`, `play`, `chances` and `roll`."""
    form, whole = Form(words, str), numba.int64
    transition = form.interface(numba.void, whole, whole[::1])
    return [
        form.interface(whole, whole[::1]),
        transition,
        form.interface(whole, numba.float64[::1]),
        transition,
    ]


def _placed(slip: SlipError, keeper: Keeper, row: bytes, arguments: Sequence[Any]) -> SlipError:
    diagram, and_then = keeper.referee.diagram(keeper.object(row)), ""
    if isinstance(step := arguments[0], int):
        and_then = f", on going on with {keeper.text_of(row, step)}"
    if (way := keeper.way_to(row)) is not None:
        return slip.after(way, diagram, and_then)
    slip.args = (f"{slip.fault}. That was on this board{and_then}:\n{diagram}",)
    slip.state, slip.and_then = state_of(row), and_then
    return slip


def rules_of(
    name: str, keeper: Keeper, rolls: int, compiled: Any = None, trust: Trust | None = None
) -> dict[str, Any]:
    """A `Game`'s name, start and functions. They call Python, unless any `compiled` rules have the answer."""
    start = state_of(keeper.start())
    if len(start) > MAX_WORDS:
        raise ValueError(f"A state of {name} takes {8 * len(start):,} bytes. The limit is {8 * MAX_WORDS:,}.")

    def told(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(state: Row, *arguments: Any) -> Any:
            try:
                return function(state, *arguments)
            except SlipError as slip:
                raise _placed(slip, keeper, bytes(state), arguments) from slip.__cause__
            finally:
                if trust and trust.holds and not handle_in(state):  # Python may have changed a constant
                    trust.notice_changes()

        return call

    faces = zip(interfaces(len(start)), raw_functions(keeper), strict=True)
    in_python = [face.link(told(function), raw=True) for face, function in faces]
    moves, play, chances, roll = compiled.before(in_python, trust) if compiled else in_python

    def legal_moves(state: State, room: Ints) -> int:
        return moves(state, room) if state[STATUS] >= PLAYING and not state[ROLLING] & 1 else 0

    def chances_if_due(state: State, room: Floats) -> int:
        return chances(state, room) if state[ROLLING] & 1 else 0

    dice = Dice(list(map(str, range(min(rolls, MAX_ROLLS)))), inline(chances_if_due), roll) if rolls else None
    functions = {"legal_moves": inline(legal_moves), "play": play, "status": _status, "dice": dice}
    return {"name": name, "start": start, "keeper": keeper, **functions}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ObjectGame(Game):
    keeper: Keeper
    fields: Sequence[Field]
    """The numbers that can be learned from."""
    obstacle: str | None
    """Why its rules run as Python, if they do."""

    wraps_objects = True

    @property
    def compiled(self) -> bool:
        return self.obstacle is None

    def unwrap(self, state: State) -> Any:
        return self.keeper.object(row_of(state))

    def roll_names(self, state: State) -> Sequence[str]:
        return (
            [str(outcome) for outcome, _ in self.keeper.chances(row_of(state))] if state[ROLLING] & 1 else ()
        )

    def describe(self, state: State) -> str:
        return f"a board of {self.name}\n{self.board.diagram(tuple(map(int, state)))}"

    def way_to(self, state: State) -> list[str] | None:
        return self.keeper.way_to(row_of(state))

    def detours_to(self, states: States) -> Ints:
        handles = states[:, ROLLING] >> HANDLE_SHIFT if self.keeper.detours else states[:0, 0]
        return self.keeper.detours.leading_to(handles[handles != 0].tolist(), len(self.start))

    def learn_detours(self, detours: Ints) -> None:
        self.keeper.detours.learn(detours)

    def forgetting_detours(self) -> AbstractContextManager[None]:
        return self.keeper.detours.forgetting()

    def as_in_format_3(self, states: States) -> States:
        """Without the tags and the handles that format 4 added."""
        rows = np.delete(states, self._tag_words, axis=1)
        rows[:, ROLLING] &= 1
        return rows

    def from_format_3(self, states: States) -> States:
        return np.insert(states, [ROLLING] * (len(self.start) - states.shape[1]), 0, axis=1)

    @property
    def _tag_words(self) -> Ints:
        end = len(self.start) + ROLLING
        return np.arange(end - self.keeper.tag_words, end)

    @cached_property
    def probe(self) -> Probe:
        """Unlike a packed game's, it follows one move from each board, since each may call Python."""
        rng, boards, digest, longest = random.Random(0), list[State](), hashlib.sha256(), 0
        for _ in range(PROBE_GAMES):
            state, first = self.start, len(boards)
            while state[STATUS] >= PLAYING and len(boards) - first < MAX_PLIES:
                boards.append(state)
                if chances := self.chances_in(state):
                    digest.update(np.array(chances, "<f4").tobytes())
                    state = self.after_roll(state, drawn(chances, rng))[0]
                else:
                    digest.update(np.array(moves := sorted(self.moves_in(state)), "<i8").tobytes())
                    state = self.after_move(state, moves[int(rng.random() * len(moves))])[0]
                digest.update(self.as_in_format_3(np.array([state])).tobytes())
            longest = max(longest, len(boards) - first)
            if len(boards) >= PROBE_BOARDS:
                break
        return Probe(self.rows(boards), digest.hexdigest()[:16], longest)
