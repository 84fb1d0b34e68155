"""A PettingZoo environment for any game, in which both sides are agents. PettingZoo is optional."""

import copy
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete

from boardlearn_envs.adapters.batch import RENDER_MODES, Batch, Frame, Illegal, checked_mode, raises
from boardlearn_envs.adapters.stepping import CUT_SHORT
from boardlearn_envs.core.move import Move
from boardlearn_envs.core.naming import GameLike, game_named
from boardlearn_envs.core.position import Position
from boardlearn_envs.kernels.rules import MAX_PLIES, Bytes

try:
    from pettingzoo import AECEnv
    from pettingzoo.utils import OrderEnforcingWrapper
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "This needs PettingZoo: install boardlearn with its pettingzoo extra."
    ) from error

AGENTS = ("player_0", "player_1")  # by colour


class BoardAEC(AECEnv):  # type: ignore[misc]
    """Observations and actions are those of BoardEnv. An agent acts until its move is complete."""

    def __init__(
        self,
        game: GameLike,
        *,
        illegal: Illegal = "forfeit",
        max_plies: int = MAX_PLIES,
        render_mode: str | None = None,
    ) -> None:
        super().__init__()
        self.game, modes = game_named(game), [*RENDER_MODES, "human"]
        self.metadata = {"name": f"{self.game.name}_v0", "render_modes": modes, "is_parallelizable": False}
        self.render_mode, self._raises = checked_mode(render_mode, modes), raises(illegal)
        self.batch, self.possible_agents = Batch(self.game, 1, max_plies), list(AGENTS)
        self._rng = np.random.default_rng()
        spaces: dict[str, Any] = {
            "observation": self.batch.space,
            "action_mask": Box(0, 1, (self.game.notation.actions,), np.int8),
        }
        self.observation_spaces = {agent: Dict(copy.deepcopy(spaces)) for agent in AGENTS}
        self.action_spaces = {agent: Discrete(self.game.notation.actions) for agent in AGENTS}

    def observation_space(self, agent: str) -> Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """`options` may give a `position` to start from. The seed fixes the dice."""
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self.batch.seed(self._rng)
        self.batch.set_origin((options or {}).get("position"))
        self.batch.restart(np.arange(1))
        self.agents = list(AGENTS)
        self.rewards, self._cumulative_rewards = dict.fromkeys(AGENTS, 0), dict.fromkeys(AGENTS, 0)
        self.terminations, self.truncations = dict.fromkeys(AGENTS, False), dict.fromkeys(AGENTS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in AGENTS}
        self._settle()  # the dice may end a game before its first move

    def observe(self, agent: str) -> dict[str, Bytes]:
        planes, masks = self.batch.observe(np.array([AGENTS.index(agent)]))
        return {"observation": planes[0], "action_mask": masks[0]}

    def step(self, action: int | None) -> None:
        if self.batch.over[0]:
            self._was_dead_step(action)
            return
        self.batch.act(np.asarray(action).ravel(), raises=self._raises)
        self._settle()

    def _settle(self) -> None:
        batch = self.batch
        self.agent_selection = AGENTS[batch.colours[0]]
        if batch.status[0] == CUT_SHORT:
            self.truncations = dict.fromkeys(AGENTS, True)
        elif batch.over[0]:
            self.terminations = dict.fromkeys(AGENTS, True)
            first = int(batch.rewards(np.zeros(1, np.int64))[0][0])
            self.rewards.update(zip(AGENTS, (first, -first), strict=True))
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    @property
    def position(self) -> Position:
        return self.batch.position(0)

    def actions_for(self, move: Move | str) -> list[int]:
        return self.batch.actions_for(0, move)

    def render(self) -> Frame | None:
        frame = self.batch.render(0, self.render_mode) if self.render_mode else None
        if self.render_mode == "human":
            print(frame, end="\n\n")
            return None
        return frame

    def close(self) -> None:
        """Nothing is held open."""


def env(game: GameLike, **options: Any) -> AECEnv:
    """A BoardAEC, in PettingZoo's usual wrapper that refuses a step before a reset."""
    return OrderEnforcingWrapper(BoardAEC(game, **options))
