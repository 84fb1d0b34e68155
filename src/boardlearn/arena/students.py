"""An entrant whose code runs in a process of its own, so that no error in it can stop the others."""

import os
import random
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from boardlearn.arena import roster
from boardlearn.play.packing import pack, unpack
from boardlearn.play.players import CompiledPlayer, cause_of
from boardlearn.play.processes import follow, keep_descendants_together, kill_with_descendants
from boardlearn.search.agents import stream_for
from boardlearn.storage.weights import WEIGHTS_FILE
from boardlearn.user_code import file_in, load_object
from boardlearn.value.features import Features
from boardlearn_envs import Game, Move, Position
from boardlearn_envs.core.player import Player
from boardlearn_envs.kernels.rules import NO_MOVE
from boardlearn_jit.events import Stopwatch

MOVE_SECONDS = 5.0
LOADING_SECONDS = 40.0  # for importing and a first move, besides the time for a move
COMPILING_SECONDS = 120.0  # in all, for one process. Compiling counts against no other limit.
RESTARTS = 2
MESSAGE_BOARDS = 10  # Asking another process for a move costs as much as so many boards in Python.
_COMPILING, _COMPILED = "compiling", "compiled"


class Student:
    """A player that runs in a process of its own, where `load()` makes it.

    A process that dies or takes too long is started again, up to RESTARTS times.
    """

    def __init__(self, name: str, game: Game, load: Callable[[], Player], move_time: float) -> None:
        self.name, self.game, self._load, self._move_time = name, game, load, move_time
        self.fault: str | None = None
        """Why this entrant can play no more, or None while it can."""
        self.notes: tuple[str, ...] = ()
        self._process: Any = None
        self.boards = 0
        """The cost of one move, counted in boards looked at in Python."""
        self._starts = 0
        self._told: Position | None = None

    def start(self) -> None:
        from loky.backend import get_context

        context = get_context()
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(
            target=_serve, args=(theirs, pack((self.game, self._load)), os.getpid())
        )
        self._process.start()
        self._head = psutil.Process(self._process.pid)
        self._compiling_left = COMPILING_SECONDS
        theirs.close()
        self._starts, self._told = self._starts + 1, None
        try:
            self.boards, self.notes = self._answer(LOADING_SECONDS + self._move_time, "to load")
        except ValueError as error:
            self.fault = str(error)
            self.close()

    def choose(self, position: Position) -> Move:
        if not (self._process or self.fault):
            self.start()
        if self.fault:
            raise ValueError(self.fault)
        told, origin = self._told, position.origin.state
        goes_on = told and told.origin.state == origin and position.plies[: len(told.plies)] == told.plies
        plies = position.plies[len(told.plies) :] if told and goes_on else position.plies
        steps = [(int(number), move.code if move else NO_MOVE) for number, move in plies]
        self._told = position
        rolls = position.rolls[len(position.plies) :] if position.dice else ()
        with suppress(OSError):  # if the process has died, waiting for its answer reports that
            self._pipe.send((None if goes_on else origin, steps, rolls))
        return position.move_with(self._answer(self._move_time, "for a move"))

    def _answer(self, seconds: float, purpose: str) -> Any:
        try:
            answer, error = self._receive(seconds, purpose)
        except TimeoutError as lateness:
            cause = str(lateness)
        except (EOFError, OSError):
            self._process.join(1)
            cause = f"Its process ended, with status {self._process.exitcode}."
        else:
            if error is None:
                return answer
            raise ValueError(error)
        self.close()
        self.fault = cause if self._starts > RESTARTS else None
        raise ValueError(cause)

    def _receive(self, seconds: float, purpose: str) -> Any:
        """The process's next answer, which must come within `seconds`, not counting any compiling."""
        deadline = time.perf_counter() + seconds
        while self._pipe.poll(max(deadline - time.perf_counter(), 0)):
            message = self._pipe.recv()
            if message == _COMPILING:
                began = time.perf_counter()
                if self._compiling_left <= 0 or not self._pipe.poll(self._compiling_left):
                    raise TimeoutError(f"It took over {COMPILING_SECONDS:g} s in all to compile.")
                pause = time.perf_counter() - began
                deadline, self._compiling_left = deadline + pause, self._compiling_left - pause
            elif message != _COMPILED:
                return message
        raise TimeoutError(f"It took over {seconds:g} s {purpose}.")

    def close(self) -> None:
        if self._process:
            kill_with_descendants(self._head)
            self._pipe.close()
            self._process.join(5)
            self._process = None


def player_in(folder: Path, each: str, game: Game, search: str | int | None, seed: int) -> Player:
    """The player in a student's folder. `each` names a player, or features whose weights are there too."""
    reference = str(folder / each)
    if not file_in(reference).is_file():
        raise ValueError(f"{folder} has no {file_in(each)}.")
    if not isinstance(load_object(reference, Features | roster.IN_A_FILE), Features):
        return roster.player(reference, game=game, search=search, seed=seed)
    found = weights_in(folder)
    if len(found) != 1:
        listed = ", ".join(str(path.relative_to(folder)) for path in found[:5]) or "none"
        raise ValueError(f"{folder} must hold one run or weights file, and has {listed}.")
    return roster.player(found[0], game=game, features=reference, search=search, seed=seed)


def weights_in(folder: Path) -> list[Path]:
    """Each run's weights, and every weights file that is in no run."""
    files = sorted(
        path
        for path in folder.rglob("*.npz")
        if not any(part[0] == "." for part in path.relative_to(folder).parts)
    )
    runs = {path.parent for path in files if path.name == WEIGHTS_FILE}
    return [path for path in files if path.name == WEIGHTS_FILE or runs.isdisjoint(path.parents)]


class _Reporter(Stopwatch):
    """Sends a student's answers to the tournament, and tells it whenever compiling starts or stops."""

    def __init__(self, pipe: Any) -> None:
        super().__init__()
        self._pipe, self._sending, self._is_compiling = pipe, threading.RLock(), False

    def send(self, message: object) -> None:
        with self._sending:  # any of the student's threads may compile
            self._pipe.send(message)

    def on_start(self, event: object) -> None:
        super().on_start(event)
        self._report()

    def on_end(self, event: object) -> None:
        super().on_end(event)
        self._report()

    def _report(self) -> None:
        with self._sending:
            if self._is_compiling != bool(self._pauses):
                self._is_compiling = not self._is_compiling
                self.send(_COMPILING if self._is_compiling else _COMPILED)


def _serve(pipe: Any, packed: bytes, parent: int) -> None:
    keep_descendants_together()
    follow(parent)
    os.dup2(2, 1)  # what the student's code prints goes to standard error, and not into the report
    sys.stdin = open(os.devnull)  # noqa: PTH123, SIM115 (open until the process ends)
    reporter = _Reporter(pipe)
    reporter.__enter__()  # until the process ends
    with suppress(EOFError, OSError):
        _answer_all(pipe.recv, reporter.send, packed)
    kill_with_descendants(psutil.Process())  # in case the tournament was killed before it could do this


def _answer_all(receive: Callable[[], Any], send: Callable[[object], None], packed: bytes) -> None:
    """Loads the player, and then gives its move in each position that is received."""
    try:
        game, load = unpack(packed)
        player, position = load(), game.position()
        in_python = 0
        if isinstance(player, CompiledPlayer):
            player.decide(_first_turn(position), stream_for(0, 0))  # a first move has more to set up
            if player.runs_in_python:
                in_python = player.search.nodes
        send(((MESSAGE_BOARDS + in_python, roster.notes_on(player)), None))
    except (Exception, SystemExit) as error:
        send((None, cause_of(error)))
        return
    answer: tuple[int | None, str | None]
    while True:
        origin, steps, rolls = receive()
        position = position if origin is None else Position(game, origin)
        for step in steps:
            position = position.play_ply(*step)
        try:
            rolled = position.roll_with(*rolls) if rolls else position
            answer = rolled.legal(player.choose(rolled)).code, None
        except (Exception, SystemExit) as error:
            answer = None, cause_of(error)
        send(answer)


def _first_turn(position: Position) -> Position:
    rng = random.Random(0)
    while position.waits_for_roll:
        position = position.roll(rng)
    return position
