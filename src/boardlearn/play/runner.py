"""The one runner of games: it plays a batch between any two players, and records the traces."""

import math
import weakref
from collections.abc import Iterator
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from boardlearn.play.perfect import PerfectPlayer
from boardlearn.play.players import CompiledPlayer, cause_of, name_of
from boardlearn.play.processes import Processes
from boardlearn.play.workers import Threads, Workers
from boardlearn.search.agents import ASK, STRATEGY, WORK, Agent, ask_python, decide
from boardlearn.search.clock import StoppedError, tick
from boardlearn.search.evaluator import NO_EVALUATOR
from boardlearn.traces import Forfeit, Traces
from boardlearn_envs import Game, IllegalMoveError, Position
from boardlearn_envs.core.player import Player
from boardlearn_envs.kernels.randomness import Stream, new_stream, restart
from boardlearn_envs.kernels.rules import (
    FORCED,
    MAX_PLIES,
    NO_MOVE,
    NO_ROLL,
    PLAYING,
    TALLIES,
    Bools,
    Floats,
    Ints,
    Rules,
    States,
    draw_roll,
    irreversible,
    move_follows,
    play,
    roll,
    status_after,
    tally,
)
from boardlearn_envs.kernels.states import copy, new_state
from boardlearn_envs.objects.referee import MethodError
from boardlearn_jit import by_address, inline, kernel

_USUAL_PLIES = 256  # room that is set aside for each game; longer ones only cost a second call
# Bounds on the size of a task, in nodes searched: one move's search, times the number of its games.
_MOST_NODES, _FEWEST_NODES = 20_000, 128
_GAME, _BOARD = range(2)  # the two entries of a log's cursor


class Task(NamedTuple):
    """Games for a worker to play. `player` has the first colour in games with even numbers."""

    game: Game
    player: Player
    opponent: Player
    starts: States
    key: int
    first: int
    """The number of the first game."""
    max_plies: int = MAX_PLIES
    shares_dice: bool = False
    """Whether games 0 and 1, 2 and 3… have the same sequence of dice."""
    forfeits: bool = False
    """Whether a player that moves illegally or raises loses that game. Otherwise its error is raised."""

    def part(self, begin: int, end: int) -> "Task":
        return self._replace(starts=self.starts[begin:end], first=self.first + begin)

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrived, (tuple(self), self.game.travelling_detours(self.starts))


def _arrived(fields: tuple[Any, ...], detours: object) -> Task:
    return Task(*fields)


def games_per_task(task: Task, nodes: int = _MOST_NODES) -> int:
    sides = task.player, task.opponent
    each = max(side.search.nodes if isinstance(side, CompiledPlayer) else nodes for side in sides)
    return max(1, nodes // each)


def _parts(task: Task, workers: Workers) -> Iterator[slice]:
    """Splits a task's games into slices for the workers.

    Threads get ever smaller slices, so that they finish together however fast each is. A cluster's tasks cost
    milliseconds to send, so it gets few, of one size.
    """
    games, most, begin = len(task.starts), games_per_task(task), 0
    most = math.ceil(games / (workers.count * math.ceil(games / most / workers.count)))
    shrinks = isinstance(workers, Threads) and workers.count > 1
    fewest_nodes = _FEWEST_NODES if task.game.compiled else 0
    fewest = games_per_task(task, fewest_nodes) if shrinks else most
    while begin < games:
        end = begin + min(most, max(fewest, (games - begin) // (2 * workers.count)))
        yield slice(begin, min(end, games))
        begin = end


def suited_workers(workers: Workers, game: Game, *sides: Player) -> Workers:
    """The workers to use: one thread if a player runs as Python, and processes if only the rules do."""
    if not all(isinstance(side, CompiledPlayer) and not side.runs_in_python for side in sides):
        return Threads(1)
    return Processes(workers.count, game) if isinstance(workers, Threads) and not game.compiled else workers


def spread(task: Task, workers: Workers) -> Traces:
    """Plays a task's games on the workers.

    If a `stop_when` cuts it short, it gives the first games, and raises StoppedError if there are none.
    """
    task.game.notice_changes()
    workers = suited_workers(workers, task.game, task.player, task.opponent)
    parts, played = list(_parts(task, workers)), []
    results: Any = workers.map(_play_part, task, parts)
    with suppress(StoppedError), closing(results):
        for part, traces in zip(parts, results, strict=True):
            played.append(traces)
            if len(traces) < part.stop - part.start:
                break
    if not played:
        raise StoppedError
    traces = Traces.join(played)
    return replace(traces, out_of_time=True) if len(traces) < len(task.starts) else traces


def play_games(task: Task) -> Traces:
    """All of a task's games, on this thread."""
    traces = _play_part(task, slice(0, len(task.starts)))
    if len(traces) < len(task.starts):
        raise StoppedError
    return traces


def _play_part(task: Task, games: slice) -> Traces:
    task = task.part(games.start, games.stop)
    referee, parts, done = _Referee(task), [], 0
    # A player that is written in Python may keep any position that it makes, so its detours must be kept.
    only_searches = all(isinstance(side, CompiledPlayer) for side in (task.player, task.opponent))
    with task.game.forgetting_detours() if only_searches else nullcontext():
        while done < len(task.starts) and not referee.stopped:
            parts.append(referee.play(task.part(done, len(task.starts))))
            done += len(parts[-1])
        if not done:
            raise StoppedError
        traces = Traces.join(parts)
        detours = task.game.detours_to(traces.states)
    task.game.learn_detours(detours)
    if task.player is not task.opponent:
        traces = traces.learning_as((task.first + np.arange(len(traces))) % 2)
    return traces


class _Log(NamedTuple):
    cursor: Ints
    """The game in play, and the row of the board on which a move is being chosen."""
    tallies: Ints
    offsets: Ints
    results: Floats
    states: States
    rolls: NDArray[np.int16]
    moves: Ints
    values: Floats
    explored: Bools
    quiet: Bools

    @classmethod
    def for_task(cls, task: Task) -> "_Log":
        games = len(task.starts)
        room = games * min(task.max_plies + 1, _USUAL_PLIES) + task.max_plies
        return cls(
            cursor=np.zeros(2, np.int64),
            tallies=np.zeros(TALLIES, np.int64),
            offsets=np.zeros(games + 1, np.int64),
            results=np.empty(games),
            states=np.empty((room, len(task.game.start)), np.int64),
            rolls=np.full(room, NO_ROLL, np.int16),
            moves=np.empty(room, np.int64),
            values=np.empty(room),
            explored=np.empty(room, np.bool_),
            quiet=np.empty(room, np.bool_),
        )

    def traces(self, game: Game) -> Traces:
        games = self.cursor[_GAME]
        boards = self.offsets[games]
        by_board = {name: getattr(self, name)[:boards] for name in self._fields[4:]}
        learns = np.ones(boards, np.bool_)
        return Traces(game, self.offsets[: games + 1], self.results[:games], learns=learns, **by_board)


class _Referee:
    """The Python side of the runner. It asks Python players for their moves, and handles their errors."""

    def __init__(self, task: Task) -> None:
        self.task, self.stopped = task, False
        first = self._agent(task.player)
        self._agents = first, first if task.opponent is task.player else self._agent(task.opponent)

    def play(self, task: Task) -> Traces:
        """Plays the task's first games: as many as fit in one log, or until a forfeit or a stop."""
        self.task, self._log = task, _Log.for_task(task)
        self._known: tuple[int, Position] | None = None
        log, rules = self._log, task.game.linked.rules
        try:
            _play(
                rules,
                *self._agents,
                task.starts,
                task.key,
                task.first,
                task.max_plies,
                task.shares_dice,
                log,
            )
        except StoppedError:
            self.stopped = True
        except MethodError as error:  # raised by the game's class, so no player forfeits
            raise (self._with_its_moves(error) if error.state else error) from error.__cause__
        except (Exception, SystemExit) as error:
            if not task.forfeits:
                raise
            forfeit = self._forfeit(error)
            return replace(log.traces(task.game), forfeits=(forfeit,))
        return log.traces(task.game)

    def _with_its_moves(self, error: MethodError) -> MethodError:
        """The error, with the moves that led to the board on which the class failed or the search began."""
        game, log = self.task.game, self._log
        log.cursor[_BOARD] = max(log.cursor[_BOARD], log.offsets[log.cursor[_GAME]])
        position = self._position()
        if (opening := game.path_to(position.origin.state)) is None:
            return error
        searched = "" if error.state == position.state else ", in a search that then came to this board"
        plies = [*opening, *position.turns_played()]
        return error.after(plies, game.board.diagram(error.state), searched + error.and_then)

    def _forfeit(self, error: BaseException) -> Forfeit:
        """Ends the game in play as a loss for its mover."""
        task, log = self.task, self._log
        game, now = log.cursor.tolist()
        _end_game(log, now, -task.game.rules.most_points)
        mover = task.opponent if (log.states[now, -1] ^ (task.first + game)) & 1 else task.player
        return Forfeit(task.first + game, name_of(mover), cause_of(error))

    def _agent(self, player: Player) -> Agent:
        if isinstance(player, CompiledPlayer):
            return player.agent(self.task.game)

        referee: _Referee = weakref.proxy(self)  # weak, or it and ASK's handle would keep each other alive

        def ask(stream: Stream) -> int:
            tick()
            position = referee._position()
            if isinstance(player, PerfectPlayer):  # it draws on the game's own stream
                return player.decide(position, stream).code
            try:
                return position.legal(player.choose(position)).code
            except IllegalMoveError as error:
                number = referee.task.first + referee._log.cursor[_GAME] + 1
                raise IllegalMoveError(f"{name_of(player)}, in game {number}: {error}") from error

        value = NO_EVALUATOR._replace(parameters=ASK.handle(ask))
        return by_address(
            Agent(
                self.task.game.linked.rules, STRATEGY.address(ask_python), np.zeros(1, np.int64), value=value
            )
        )

    def _position(self) -> Position:
        """The position in play, with its history. It is built on the last one that was asked for."""
        log = self._log
        game, now = log.cursor.tolist()
        row, position = self._known or (-1, None)
        if position is None or row < log.offsets[game]:
            row = log.offsets[game]
            position = Position(self.task.game, tuple(self.task.starts[game].tolist()))
        for at in range(row, now):
            position = position.play_ply(log.rolls[at], int(log.moves[at]))
        self._known = now, position
        return position.roll_with(log.rolls[now])


@inline
def _end_game(log: _Log, now: int, result: float) -> None:
    game = log.cursor[_GAME]
    log.rolls[now], log.moves[now] = NO_ROLL, NO_MOVE
    log.values[now], log.explored[now] = np.nan, False
    log.results[game], log.offsets[game + 1] = result, now + 1
    log.cursor[_GAME] = game + 1


@kernel
def _play(
    rules: Rules,
    player: Agent,
    opponent: Agent,
    starts: States,
    key: int,
    first: int,
    max_plies: int,
    shares_dice: bool,
    log: _Log,
) -> None:
    agents = player, opponent
    states, stream, dice = log.states, new_stream(1), new_stream(1)
    unrolled = new_state(starts.shape[1])
    for game in range(len(starts)):
        now = since = log.offsets[game]
        if now + max_plies >= len(states):
            return
        restart(stream, key, first + game)
        restart(dice, ~key, (first + game) >> shares_dice)
        for agent in agents:  # no game may depend on those that shared its task
            for word in range(WORK + 1, agent.to_clear):
                agent.memory[word] = 0
        copy(starts[game], states[now])
        while True:
            row = np.uint64(now)  # unsigned, so Numba adds no test for a negative index
            state = states[row]
            condition = status_after(rules, states, since, now, tally(log.tallies, state, since))
            log.quiet[row] = condition != FORCED
            if condition < PLAYING or now == log.offsets[game] + max_plies:
                break
            log.cursor[_BOARD], log.rolls[row] = now, NO_ROLL
            if rules.chances:  # the player sees its roll, and the trace keeps the board before it
                log.rolls[row] = draw_roll(rules, state, dice)
                copy(state, unrolled)
                roll(rules, unrolled, log.rolls[row], state)
            move, value, explored = NO_MOVE, np.nan, False
            if not rules.chances or move_follows(rules, unrolled, state):
                mover = agents[(state[-1] ^ (first + game)) & 1]
                move, value, explored = decide(mover, states[since : now + 1], stream)
            log.moves[row], log.values[row], log.explored[row] = move, value, explored
            now += 1
            play(rules, state, move, states[np.uint64(now)])
            since = now if irreversible(rules, state, move) else since
            if rules.chances:
                copy(unrolled, state)
        _end_game(log, now, condition if condition < PLAYING else np.nan)
