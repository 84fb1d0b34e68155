"""A PettingZoo environment for any game, in which both sides are agents."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete

from boardlearn_envs.adapters.batch import CUT_SHORT, FORFEITED, Bytes, Table
from boardlearn_envs.adapters.episodes import Illegal, raises
from boardlearn_envs.drawing import RENDERERS, Frame, checked_render_mode
from boardlearn_envs.game import Game
from boardlearn_envs.position import Move, Position
from boardlearn_envs.rules import MAX_PLIES, NO_MOVE

try:
    from pettingzoo import AECEnv
    from pettingzoo.utils import OrderEnforcingWrapper
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "This needs PettingZoo: install boardlearn with its pettingzoo extra."
    ) from error

AGENTS = ("player_0", "player_1")  # by colour


class BoardAEC(AECEnv):  # type: ignore[misc]
    """Observations and actions are those of BoardEnv. In a multiple jump, one agent acts several times."""

    def __init__(
        self,
        game: Game,
        *,
        illegal: Illegal = "forfeit",
        max_plies: int = MAX_PLIES,
        render_mode: str | None = None,
    ) -> None:
        super().__init__()
        self.metadata = {
            "name": f"{game.name}_v0",
            "render_modes": list(RENDERERS),
            "is_parallelizable": False,
        }
        self.game, self.render_mode, self._raises = game, checked_render_mode(render_mode), raises(illegal)
        self.table, self.possible_agents = Table(game, 1, max_plies), list(AGENTS)
        shapes = {"observation": self.table.shape, "action_mask": (game.actions,)}
        self.observation_spaces = {
            agent: Dict({key: Box(0, 1, shape, np.int8) for key, shape in shapes.items()}) for agent in AGENTS
        }
        self.action_spaces = {agent: Discrete(game.actions) for agent in AGENTS}

    def observation_space(self, agent: str) -> Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """`options` may give a `position` to start from. Nothing is random, so the seed has no effect."""
        self.table.set_origin((options or {}).get("position"))
        self.table.restart(np.arange(1))
        self.agents = list(AGENTS)
        self.rewards, self._cumulative_rewards = dict.fromkeys(AGENTS, 0), dict.fromkeys(AGENTS, 0)
        self.terminations, self.truncations = dict.fromkeys(AGENTS, False), dict.fromkeys(AGENTS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in AGENTS}
        self.agent_selection = AGENTS[self.table.colours[0]]

    def observe(self, agent: str) -> dict[str, Bytes]:
        planes, masks = self.table.observe(np.array([AGENTS.index(agent)]))
        return {"observation": planes[0], "action_mask": masks[0]}

    def step(self, action: int | None) -> None:
        table = self.table
        if table.over[0]:
            self._was_dead_step(action)
            return
        moves = table.find(np.ravel(np.asarray(action)))
        if moves[0] != NO_MOVE:
            table.hop(moves)
        elif self._raises:
            raise table.refuse(0, action)
        else:
            table.status[0] = FORFEITED
        self.agent_selection = AGENTS[table.colours[0]]
        if table.status[0] == CUT_SHORT:
            self.truncations = dict.fromkeys(AGENTS, True)
        elif table.over[0]:
            self.terminations = dict.fromkeys(AGENTS, True)
            first = int(table.rewards(np.zeros(1, np.int64))[0][0])
            self.rewards.update(zip(AGENTS, (first, -first), strict=True))
            self._accumulate_rewards()

    @property
    def position(self) -> Position:
        return self.table.position(0)

    def actions_for(self, move: Move | str) -> list[int]:
        return self.table.actions_for(0, move)

    def render(self) -> Frame | None:
        return RENDERERS[self.render_mode](self.game, self.table.shown(0)) if self.render_mode else None

    def close(self) -> None:
        """Nothing is held open."""


def env(game: Game, **options: Any) -> AECEnv:
    """A BoardAEC, in PettingZoo's usual guard against stepping before a reset."""
    return OrderEnforcingWrapper(BoardAEC(game, **options))
