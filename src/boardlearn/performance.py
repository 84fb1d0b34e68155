"""The performance system of the learning loop."""

from collections.abc import Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from boardlearn.play.luck import with_luck
from boardlearn.play.players import CompiledPlayer, check_player, search_named
from boardlearn.play.runner import Task, spread
from boardlearn.play.workers import Workers, workers_for
from boardlearn.schedule import Round
from boardlearn.search.clock import StoppedError
from boardlearn.traces import Traces
from boardlearn.value.function import Value
from boardlearn_envs import Game, Position
from boardlearn_envs.core.player import Player
from boardlearn_envs.kernels.randomness import key_for
from boardlearn_envs.kernels.rules import NO_MOVE, States


class PerformanceSystem(Protocol):
    def play(self, value: Value, starts: States | Sequence[Position], round_: Round, /) -> Traces:
        """Plays one game from each start."""


@dataclass
class SelfPlay:
    """Ṽ plays both sides, or takes each side in turn against a fixed opponent."""

    search: str | int = "greedy"
    exploration: float = 0.1
    """The share of moves that are made at random."""
    opponent: Player | None = None
    workers: Workers | int | None = None
    all_rolls: bool = False
    """Whether every roll that could have come is searched too, which gives the traces their `luck`."""

    def check(self, game: Game) -> None:
        """Refuses settings that make no sense, or none in this game."""
        if not 0 <= self.exploration <= 1:
            raise ValueError(f"exploration must be from 0 to 1, not {self.exploration}.")
        if self.all_rolls and not game.dice:
            raise ValueError(f"all_rolls would do nothing: {game.name} has no dice. Leave it out.")
        search_named(self.search).check(game)
        if self.opponent is not None:
            check_player(self.opponent, game)

    def play(self, value: Value, starts: States | Sequence[Position], round_: Round) -> Traces:
        game, key = value.game, key_for(round_.seed, "self-play")
        self.check(game)
        learner = CompiledPlayer(game, "Ṽ", search_named(self.search), value, self.exploration)
        opponent = learner if self.opponent is None else self.opponent
        proposed = len(starts) if isinstance(starts, Sized) else f"{starts!r:.60}"
        if proposed != round_.size:
            raise ValueError(f"A generator must propose round_.size boards: {round_.size}, not {proposed}.")
        task = Task(game, learner, opponent, _states(game, starts), key, round_.first)
        traces = spread(task, workers_for(self.workers))
        if self.all_rolls:
            traces = with_luck(traces, learner, workers_for(self.workers))
        if self.opponent is None:
            return traces
        return self._with_opponents_boards_searched(traces, replace(learner, exploration=0.0), round_)

    def _with_opponents_boards_searched(
        self, traces: Traces, learner: CompiledPlayer, round_: Round
    ) -> Traces:
        """The traces, with the learner's own search value on each board where the opponent moved.

        Ṽ cannot see which player is to move, so a board must have one value for both. If boards were valued
        by the moves that a weak opponent made there, good ones would be taught as bad.
        """
        boards = np.flatnonzero(~traces.learns & (traces.moves != NO_MOVE))
        if not len(boards):
            return traces
        key, values = key_for(round_.seed, f"opponent's boards {round_.first}"), traces.values.copy()
        task = Task(traces.game, learner, learner, traces.states[boards], key, first=0, max_plies=1)
        with suppress(StoppedError):  # a run's time limit leaves the rest unsearched
            searches = spread(task, workers_for(self.workers))
            values[boards[: len(searches)]] = searches.values[searches.offsets[:-1]]
        return replace(traces, values=values)


def _states(game: Game, starts: States | Sequence[Position]) -> States:
    if isinstance(starts, np.ndarray):
        states = starts
    else:
        states = np.array([game.state_of(start) for start in starts if isinstance(start, Position)])
    if states.shape != (len(starts), len(game.start)) or states.dtype.kind != "i":
        raise ValueError("A generator must propose positions, or an array with a state in each row.")
    states = np.array(states, np.int64, order="C")
    faulty = game.impossible(states)  # kernels check no bounds, so such a board could corrupt memory
    if faulty.any():
        raise ValueError(
            f"A generator proposed {states[faulty][0].tolist()}, which is no board of {game.name}."
        )
    return states
