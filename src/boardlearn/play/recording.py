"""Episodes that were played through Gymnasium, as traces for the same critics and learners."""

from typing import Any, cast

import numpy as np
from gymnasium import Env, Wrapper
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper

from boardlearn.traces import Traces
from boardlearn_envs import BoardEnv, BoardVectorEnv
from boardlearn_envs.adapters.batch import Episode, Played
from boardlearn_envs.kernels.rules import Ints


class _Recorder:
    """Keeps each episode that ends. One that is truncated or forfeited is cut short, and has no result."""

    def _attach(self, env: object) -> None:
        if not isinstance(env, BoardEnv | BoardVectorEnv):
            raise TypeError(f"Only boardlearn's environments can be recorded, not {env}.")
        self._game = env.game
        self._episodes: list[tuple[Episode, int]] = []

    def _keep(self, records: Played, sides: Ints) -> None:
        self._episodes += zip(records, sides.tolist(), strict=True)

    @property
    def episodes(self) -> int:
        """How many episodes have ended since the last `take_traces()`."""
        return len(self._episodes)

    def take_traces(self) -> Traces:
        """The episodes that have ended since the last call. The agent's side is the learner's."""
        rows = [(*record, side) for record, side in self._episodes]
        starts, moves, rolls, results, sides = zip(*rows, strict=True) if rows else [()] * 5
        self._episodes = []
        return Traces.from_moves(self._game, starts, moves, results, rolls).learning_as(sides)


class RecordTraces(_Recorder, Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Wraps an environment from `gymnasium.make`."""

    def __init__(self, env: Env[Any, Any]) -> None:
        RecordConstructorArgs.__init__(self)
        self._attach(env.unwrapped)
        super().__init__(env)

    def step(self, action: Any) -> Any:
        _, _, terminated, truncated, _ = outcome = self.env.step(action)
        if terminated or truncated:
            self._keep(*cast(BoardEnv, self.unwrapped).episodes.played(np.arange(1)))
        return outcome


class RecordVectorTraces(_Recorder, VectorWrapper):
    """Wraps an environment from `gymnasium.make_vec`. Steps spent on restarts are in no trace."""

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        self._attach(env.unwrapped)
        super().__init__(env)

    def step(self, actions: Any) -> Any:
        _, _, terminated, truncated, _ = outcome = self.env.step(actions)
        self._keep(*cast(BoardVectorEnv, self.unwrapped).played(terminated | truncated))
        return outcome
