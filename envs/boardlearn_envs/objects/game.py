"""A game whose state stands for a Python object."""

import hashlib
import random
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numba
import numpy as np

from boardlearn_envs.compiler.trust import Trust
from boardlearn_envs.core.game import Game
from boardlearn_envs.core.parts import Advice, Dice, Rulebook
from boardlearn_envs.core.probes import PROBE_BOARDS, PROBE_GAMES, Probe, has_repeats
from boardlearn_envs.kernels.randomness import drawn
from boardlearn_envs.kernels.rules import MAX_PLIES, MAX_ROLLS, PLAYING, Floats, Ints
from boardlearn_envs.kernels.states import MAX_WORDS, Form, State, States
from boardlearn_envs.objects.detours import HANDLE_SHIFT, handle_in
from boardlearn_envs.objects.encodings import COLOUR, ROLLING, STATUS, Encoding, Row, raw_functions
from boardlearn_envs.objects.referee import MethodError
from boardlearn_jit import inline

# A run's default length. Such games differ a thousandfold in speed, so no number of games suits all.
SECONDS = 60


def state_of(row: Row) -> State:
    return struct.unpack(f"={len(row) // 8}q", row)


def row_of(state: State) -> bytes:
    return struct.pack(f"={len(state)}q", *state)


@inline
def _status(state: State) -> int:
    return state[STATUS]


def interfaces(words: int) -> list[Any]:
    """The interfaces of `legal_moves`, `play`, `chances` and `roll`, for a state of this many words."""
    form, whole = Form(words, str), numba.int64
    transition = form.interface(numba.void, whole, whole[::1])
    return [
        form.interface(whole, whole[::1]),
        transition,
        form.interface(whole, numba.float64[::1]),
        transition,
    ]


def _placed(error: MethodError, encoding: Encoding, row: bytes, arguments: Sequence[Any]) -> MethodError:
    """Adds to an error the board on which it happened, and the moves that lead there if they are known."""
    diagram, and_then = encoding.referee.diagram(encoding.object(row)), ""
    if isinstance(step := arguments[0], int):
        and_then = f", while playing {encoding.text_of(row, step)}"
    if (path := encoding.path_to(row)) is not None:
        return error.after(path, diagram, and_then)
    error.args = (f"{error.fault}. That was on this board{and_then}:\n{diagram}",)
    error.state, error.and_then = state_of(row), and_then
    return error


def linked_to_python(function: Callable[..., Any], face: Any, encoding: Encoding, trust: Trust | None) -> Any:
    """Makes a Python function callable from kernels. A user's error gains the moves that lead to it."""

    def call(state: Row, *arguments: Any) -> Any:
        try:
            return function(state, *arguments)
        except MethodError as error:
            raise _placed(error, encoding, bytes(state), arguments) from error.__cause__
        finally:
            if trust and trust.holds and not handle_in(state):  # Python may have changed a constant
                trust.notice_changes()

    return face.link(call, raw=True)


def rules_of(
    name: str, encoding: Encoding, rolls: int, compiled: Any = None, trust: Trust | None = None, **more: Any
) -> Rulebook:
    """Rules that call Python, unless `compiled` has the answer. `more` are further fields of `Rulebook`."""
    start = state_of(encoding.start())
    if len(start) > MAX_WORDS:
        raise ValueError(f"A state of {name} takes {8 * len(start):,} bytes. The limit is {8 * MAX_WORDS:,}.")

    faces = zip(interfaces(len(start)), raw_functions(encoding), strict=True)
    in_python = [linked_to_python(function, face, encoding, trust) for face, function in faces]
    moves, play, chances, roll = compiled.before(in_python, trust) if compiled else in_python

    def legal_moves(state: State, room: Ints) -> int:
        return moves(state, room) if state[STATUS] >= PLAYING and not state[ROLLING] & 1 else 0

    def chances_if_due(state: State, room: Floats) -> int:
        return chances(state, room) if state[ROLLING] & 1 else 0

    dice = Dice(list(map(str, range(min(rolls, MAX_ROLLS)))), inline(chances_if_due), roll) if rolls else None
    return Rulebook(
        start=start, legal_moves=inline(legal_moves), play=play, status=_status, dice=dice, **more
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ObjectGame(Game):
    encoding: Encoding
    advice: Advice = Advice(seconds=SECONDS)  # noqa: RUF009 (it is frozen)
    obstacle: str | None
    """Why the rules run as Python, or None if they are compiled."""

    @property
    def compiled(self) -> bool:
        return self.obstacle is None

    @cached_property
    def last_status(self) -> Callable[[tuple[State, ...], State], int]:
        return lambda earlier, state: state[STATUS]  # an object keeps its own draw rules

    def unwrap(self, state: State) -> Any:
        return self.encoding.object(row_of(state))

    def roll_names(self, state: State) -> Sequence[str]:
        if not state[ROLLING] & 1:
            return ()
        return [str(outcome) for outcome, _ in self.encoding.chances(row_of(state))]

    def describe(self, state: State) -> str:
        return f"a board of {self.name}\n{self.board.diagram(tuple(map(int, state)))}"

    def path_to(self, state: State) -> list[str] | None:
        return self.encoding.path_to(row_of(state))

    def detours_to(self, states: States) -> Ints:
        handles = states[:, ROLLING] >> HANDLE_SHIFT if self.encoding.detours else states[:0, 0]
        return self.encoding.detours.leading_to(handles[handles != 0].tolist(), len(self.start))

    def learn_detours(self, detours: Ints) -> None:
        self.encoding.detours.learn(detours)

    def origins_of(self, states: States) -> dict[int, Any]:
        if not (origins := self.encoding.origins):
            return {}
        detours = self.detours_to(states)
        handles = self.encoding.origins_of(states) | {*detours[detours[:, 2] == 0, 1].tolist()}
        return {handle: origins[handle] for handle in handles & origins.keys()}

    def travelling_detours(self, states: States) -> object:
        detours, origins = self.detours_to(states), self.origins_of(states)
        return _TravellingDetours(self, detours, origins) if len(detours) or origins else None

    def forgetting_detours(self) -> AbstractContextManager[None]:
        return self.encoding.detours.forgetting()

    def probe_plies(self) -> Iterator[tuple[int, State, bytes, int, State]]:
        """Each ply of the probe's games: its number, board, moves or chances, step and next board.

        Unlike a packed game's probe, it follows just one move from each board, since each may call Python.
        """
        rng, boards = random.Random(0), 0
        for _ in range(PROBE_GAMES):
            state = self.start
            for ply in range(MAX_PLIES):
                if state[STATUS] < PLAYING:
                    break
                if chances := self.chances_in(state):
                    options = np.array(chances, "<f4").tobytes()
                    step = drawn(chances, rng)
                    after = self.after_roll(state, step)[0]
                else:
                    moves = sorted(self.moves_in(state))
                    options = np.array(moves, "<i8").tobytes()
                    step = moves[int(rng.random() * len(moves))]
                    after = self.after_move(state, step)[0]
                yield ply, state, options, step, after
                state, boards = after, boards + 1
            if boards >= PROBE_BOARDS:
                break

    @cached_property
    def probe(self) -> Probe:
        """The probe. Its digest covers only moves, chances and results, so states may change layout."""
        boards, digest, longest = list[State](), hashlib.sha256(), 0
        for ply, state, options, _, after in self.probe_plies():
            boards.append(state)
            digest.update(options + struct.pack("<2q", after[STATUS], after[COLOUR]))
            longest = max(longest, ply + 1)
        rows, end = self.rows(boards), max((field.end for field in self.rules.fields or ()), default=0)
        repeats = has_repeats(np.hstack([rows[:, :end], rows[:, ROLLING:]]))
        return Probe(rows, digest.hexdigest()[:16], longest, repeats)


class _TravellingDetours(NamedTuple):
    """Unpickling this adds the detours and the origins to the game in the receiving process."""

    game: ObjectGame
    detours: Ints
    origins: dict[int, Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrive, tuple(self)


def _arrive(game: ObjectGame, detours: Ints, origins: dict[int, Any]) -> None:
    game.encoding.origins |= origins
    game.learn_detours(detours)
