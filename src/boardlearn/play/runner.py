"""Playing batches of games between two players, and recording their traces."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from boardlearn.play.perfect import PerfectPlayer
from boardlearn.play.players import CompiledPlayer, name_of
from boardlearn.play.workers import Workers
from boardlearn.search.agents import Agent, decide, stream_for
from boardlearn.traces import Traces
from boardlearn.value.features import Features
from boardlearn_envs import Game, IllegalMoveError, Position
from boardlearn_envs.jit import kernel
from boardlearn_envs.player import Player
from boardlearn_envs.randomness import new_stream, restart
from boardlearn_envs.rules import (
    FORCED,
    MAX_PLIES,
    NO_MOVE,
    PLAYING,
    TALLY_BITS,
    Bools,
    Floats,
    Ints,
    Rules,
    States,
    irreversible,
    load,
    play,
    status_after,
    store,
    tally,
)

_USUAL_PLIES = 256  # room that is set aside for each game; longer ones only cost a second call
_NODES_PER_TASK = 20_000  # for one move of each game. Short tasks share out evenly, and let Ctrl-C through.


@dataclass(frozen=True)
class Task:
    """Games for a worker to play. `player` has the first colour in games with even numbers."""

    game: Game
    player: Player
    opponent: Player
    starts: States
    key: int
    first: int
    """The number of the first game."""
    max_plies: int = MAX_PLIES
    features: Features | None = None
    """If given, the worker also works out these features of every board."""

    def part(self, begin: int, end: int) -> "Task":
        return replace(self, starts=self.starts[begin:end], first=self.first + begin)


def games_per_task(task: Task) -> int:
    sides = task.player, task.opponent
    nodes = max(side.search.nodes if isinstance(side, CompiledPlayer) else _NODES_PER_TASK for side in sides)
    return max(1, _NODES_PER_TASK // nodes)


def spread(task: Task, workers: Workers) -> Traces:
    """Plays a task's games on all the workers. A player written in Python plays them one after another."""
    if not isinstance(task.player, CompiledPlayer) or not isinstance(task.opponent, CompiledPlayer):
        return play_games(task)
    tasks = workers.count * math.ceil(len(task.starts) / games_per_task(task) / workers.count)
    size = math.ceil(len(task.starts) / tasks)
    parts = [slice(begin, begin + size) for begin in range(0, len(task.starts), size)]
    return Traces.join(workers.map(_play_part, task, parts))


def _play_part(task: Task, games: slice) -> Traces:
    return play_games(task.part(games.start, games.stop))


def play_games(task: Task) -> Traces:
    if isinstance(task.player, CompiledPlayer) and isinstance(task.opponent, CompiledPlayer):
        agent, parts, done = _private_agent(task.player), [], 0
        agents = agent, agent if task.opponent is task.player else _private_agent(task.opponent)
        while done < len(task.starts):
            parts.append(_play_compiled(task.part(done, len(task.starts)) if done else task, agents))
            done += len(parts[-1])
    else:
        parts = [_play_in_python(task, row) for row in range(len(task.starts))]
    traces = Traces.join(parts)
    if task.player is not task.opponent:
        traces = traces.learning_as((task.first + np.arange(len(traces))) % 2)
    return traces.with_rows(task.features) if task.features else traces


def _private_agent(player: CompiledPlayer) -> Agent:
    """With a copy of the weights: cores that read one large table each run a seventh slower."""
    agent = player.agent()
    return agent._replace(value=agent.value._replace(weights=agent.value.weights.copy()))


class _Record(NamedTuple):
    tallies: Ints
    offsets: Ints
    results: Floats
    states: States
    moves: Ints
    values: Floats
    explored: Bools
    quiet: Bools


def _play_compiled(task: Task, agents: tuple[Agent, Agent]) -> Traces:
    """As many of the task's games as fit in one record."""
    games = len(task.starts)
    room = games * min(task.max_plies + 1, _USUAL_PLIES) + task.max_plies
    record = _Record(
        np.zeros(1 << TALLY_BITS, np.int64),
        np.zeros(games + 1, np.int64),
        np.empty(games),
        np.empty((room, 4), np.int64),
        np.empty(room, np.int64),
        np.empty(room),
        np.empty(room, np.bool_),
        np.empty(room, np.bool_),
    )
    games = _play(task.game.rules, agents, task.starts, task.key, task.first, task.max_plies, record)
    boards = record.offsets[games]
    by_board = {name: getattr(record, name)[:boards] for name in _Record._fields[3:]}
    return Traces(
        task.game,
        record.offsets[: games + 1],
        record.results[:games],
        learns=np.ones(boards, np.bool_),
        **by_board,
    )


@kernel
def _play(
    rules: Rules,
    agents: tuple[Agent, Agent],
    starts: States,
    key: int,
    first: int,
    max_plies: int,
    record: _Record,
) -> int:
    states, stream = record.states, new_stream()
    for game in range(len(starts)):
        now = since = record.offsets[game]
        if now + max_plies >= len(states):
            return game
        restart(stream, key, first + game)
        for agent in agents:  # no game may depend on those that shared its task
            for word in range(len(agent.memory)):
                agent.memory[word] = 0
        state = load(starts, game)
        while True:
            store(states, now, state)
            condition = status_after(rules, states, since, now, tally(record.tallies, state, since))
            record.quiet[now] = condition != FORCED
            if condition < PLAYING or now - record.offsets[game] == max_plies:
                break
            line = states[since : now + 1]
            if (state[3] ^ (first + game)) & 1:  # indexing the pair by a variable would copy both
                move, record.values[now], record.explored[now] = decide(rules, agents[1], line, stream)
            else:
                move, record.values[now], record.explored[now] = decide(rules, agents[0], line, stream)
            record.moves[now] = move
            now += 1
            since = now if irreversible(rules, state, move) else since
            state = play(rules, state, move)
        record.moves[now], record.values[now], record.explored[now] = NO_MOVE, np.nan, False
        record.results[game] = condition if condition < PLAYING else np.nan
        record.offsets[game + 1] = now + 1
    return len(starts)


def _play_in_python(task: Task, row: int) -> Traces:
    number, notes = task.first + row, []
    position, stream = Position(task.game, tuple(task.starts[row].tolist())), stream_for(task.key, number)
    while position.outcome() is None and len(position.moves) < task.max_plies:
        player = task.player if position.state[3] == number % 2 else task.opponent
        if isinstance(player, CompiledPlayer | PerfectPlayer):  # they draw on the game's own stream
            move, value, explored = player.decide(position, stream)
            position = position.play(move)
        else:
            value, explored = np.nan, False
            try:
                position = position.play(player.choose(position))
            except IllegalMoveError as error:
                raise IllegalMoveError(f"{name_of(player)}, in game {number + 1}: {error}") from error
        notes.append((value, explored))
    values, exploring = zip(*notes, (np.nan, False), strict=True)
    return replace(Traces.from_positions([position]), values=np.array(values), explored=np.array(exploring))
