"""An entrant whose code runs in a process of its own, so that no slip in it can stop the others."""

import os
import random
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from boardlearn.arena import roster
from boardlearn.play.packing import pack, unpack
from boardlearn.play.players import CompiledPlayer, cause_of
from boardlearn.play.processes import follow
from boardlearn.search.agents import stream_for
from boardlearn.storage.weights import WEIGHTS_FILE
from boardlearn.user_code import file_in, load_object
from boardlearn.value.features import Features
from boardlearn_envs import Game, Move, Position
from boardlearn_envs.player import Player
from boardlearn_envs.rules import NO_MOVE

MOVE_SECONDS = 5.0
LOADING_SECONDS = 40.0  # for importing, compiling and a first move, besides the time for a move
RESTARTS = 2
MESSAGE_BOARDS = 10  # Asking another process for a move costs as much as so many boards in Python.


class Student:
    """`load()` makes the player, in that process. One that is stopped is started again, but only so often."""

    def __init__(self, name: str, game: Game, load: Callable[[], Player], move_time: float) -> None:
        self.name, self.game, self._load, self._move_time = name, game, load, move_time
        self.fault: str | None = None
        """Why it plays no more."""
        self.notes: tuple[str, ...] = ()
        self._process: Any = None
        self.boards = 0
        """What a move costs, as so many boards looked at in Python."""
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
        with suppress(OSError):  # if it has gone, its silence tells
            self._pipe.send(
                (
                    None if goes_on else origin,
                    steps,
                    position.rolls[len(position.plies) :] if position.dice else (),
                )
            )
        return position.move_with(self._answer(self._move_time, "for a move"))

    def _answer(self, seconds: float, purpose: str) -> Any:
        try:
            if self._pipe.poll(seconds):
                answer, error = self._pipe.recv()
                if error is None:
                    return answer
                raise ValueError(error)
            cause = f"It took over {seconds:g} s {purpose}."
        except (EOFError, OSError):
            self._process.join(1)
            cause = f"Its process ended, with status {self._process.exitcode}."
        self.close()
        self.fault = cause if self._starts > RESTARTS else None
        raise ValueError(cause)

    def close(self) -> None:
        if self._process:
            self._process.terminate()
            self._pipe.close()
            self._process.join(5)
            self._process = None


def player_in(folder: Path, each: str, game: Game, search: str | int | None, seed: int) -> Player:
    """What a student handed in. `each` names a player, or features, whose weights lie in the folder too."""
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


def _serve(pipe: Any, packed: bytes, parent: int) -> None:
    follow(parent)
    os.dup2(2, 1)  # what it prints is no part of the report
    sys.stdin = open(os.devnull)  # noqa: PTH123, SIM115 (for good)
    try:
        game, load = unpack(packed)
        player, position = load(), game.position()
        if isinstance(player, CompiledPlayer):
            player.decide(_first_turn(position), stream_for(0, 0))  # so that no move waits for the compiler
        in_python = player.search.nodes * player.runs_in_python if isinstance(player, CompiledPlayer) else 0
        pipe.send(((MESSAGE_BOARDS + in_python, roster.notes_on(player)), None))
    except (Exception, SystemExit) as error:
        pipe.send((None, cause_of(error)))
        return
    answer: tuple[int | None, str | None]
    with suppress(EOFError, OSError):
        while True:
            origin, steps, rolls = pipe.recv()
            position = position if origin is None else Position(game, origin)
            for step in steps:
                position = position.play_ply(*step)
            try:
                rolled = position.roll_with(*rolls) if rolls else position
                answer = rolled.legal(player.choose(rolled)).code, None
            except (Exception, SystemExit) as error:
                answer = None, cause_of(error)
            pipe.send(answer)


def _first_turn(position: Position) -> Position:
    rng = random.Random(0)
    while position.waits_for_roll:
        position = position.roll(rng)
    return position
