"""Episodes that were played through Gymnasium, as traces for the same critics and learners."""

from typing import Any

import numpy as np
from gymnasium import Env, Wrapper
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper

from boardlearn.traces import Traces
from boardlearn_envs import BoardEnv, BoardVectorEnv
from boardlearn_envs.rules import DRAWN, LOST, WON, State


class _Recorder:
    """Keeps each episode that ends. One that is truncated or forfeited is cut short, and has no result."""

    def _attach(self, env: object) -> None:
        if not isinstance(env, BoardEnv | BoardVectorEnv):
            raise TypeError(f"Only boardlearn's environments can be recorded, not {env}.")
        self._duels = env.duels
        self._episodes: list[tuple[State, list[int], int | None, int]] = []

    def _keep(self, ended: Any) -> None:
        table = self._duels.table
        for row in np.flatnonzero(ended).tolist():
            moves, condition = table.played(row), int(table.status[row])
            result = condition if condition in (LOST, DRAWN, WON) else None
            self._episodes.append((table.origin.state, moves, result, self._duels.sides[row]))

    @property
    def episodes(self) -> int:
        """How many are waiting to be taken."""
        return len(self._episodes)

    def take_traces(self) -> Traces:
        """The episodes that have ended since the last call. The agent's side is the learner's."""
        starts, moves, results, sides = zip(*self._episodes, strict=True) if self._episodes else [()] * 4
        self._episodes = []
        return Traces.from_moves(self._duels.table.game, starts, moves, results).learning_as(sides)


class RecordTraces(_Recorder, Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Wraps an environment from `gymnasium.make`."""

    def __init__(self, env: Env[Any, Any]) -> None:
        RecordConstructorArgs.__init__(self)
        self._attach(env.unwrapped)
        super().__init__(env)

    def step(self, action: Any) -> Any:
        _, _, terminated, truncated, _ = outcome = self.env.step(action)
        self._keep(terminated or truncated)
        return outcome


class RecordVectorTraces(_Recorder, VectorWrapper):
    """Wraps an environment from `gymnasium.make_vec`. Steps spent on restarts are in no trace."""

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        self._attach(env.unwrapped)
        super().__init__(env)

    def step(self, actions: Any) -> Any:
        _, _, terminated, truncated, _ = outcome = self.env.step(actions)
        self._keep(terminated | truncated)
        return outcome
