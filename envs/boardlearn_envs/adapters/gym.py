"""Gymnasium environments for any game: an agent plays one side against an opponent."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from boardlearn_envs.adapters.batch import CUT_SHORT, Bytes
from boardlearn_envs.adapters.episodes import Duels, Illegal, Player, Side
from boardlearn_envs.drawing import RENDERERS, Frame, checked_render_mode
from boardlearn_envs.game import Game, built_in
from boardlearn_envs.position import IllegalMoveError, Move, Position
from boardlearn_envs.rules import MAX_PLIES, Bools, Floats

Info = dict[str, Any]
_METADATA = {"render_modes": list(RENDERERS), "render_fps": 2}


class BoardEnv(gymnasium.Env[Bytes, int]):
    """One game. The reward is +1, 0 or −1 when it ends, and 0 before.

    opponent: any object with `choose(position)`. By default it plays at random.
    side: the agent's side, by name or as 0 or 1. By default each reset draws it.
    illegal: whether an illegal action forfeits the game or raises IllegalMoveError.
    max_plies: the length at which a game is truncated.
    """

    metadata = _METADATA

    def __init__(
        self,
        game: Game | str,
        *,
        opponent: Player | None = None,
        side: Side = None,
        illegal: Illegal = "forfeit",
        max_plies: int = MAX_PLIES,
        render_mode: str | None = None,
    ) -> None:
        game = built_in(game) if isinstance(game, str) else game
        self.game, self.render_mode = game, checked_render_mode(render_mode)
        self.metadata = dict(_METADATA)  # Gymnasium's own vector environments write to it
        self.duels = Duels(game, 1, opponent, side, illegal, max_plies)
        self.observation_space = Box(0, 1, self.duels.table.shape, np.int8)
        self.action_space = Discrete(game.actions)  # type: ignore[assignment]

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Bytes, Info]:
        """`options` may give a `position` to start from, and the agent's `side`."""
        super().reset(seed=seed)
        self.duels.reset(self.np_random, options)
        return self._observe(illegal=False)

    def step(self, action: int) -> tuple[Bytes, float, bool, bool, Info]:
        if self.duels.table.over[0]:
            raise IllegalMoveError("The game is over, or has not begun. Call reset().")
        reward, terminated, truncated, illegal = self.duels.step(np.ravel(action))
        observation, info = self._observe(bool(illegal[0]))
        return observation, float(reward[0]), bool(terminated[0]), bool(truncated[0]), info

    def action_masks(self) -> Bytes:
        mask: Bytes = self.duels.observe()[1][0]
        return mask

    @property
    def position(self) -> Position:
        """The position on the board, before any multiple jump that is under way."""
        return self.duels.table.position(0)

    def actions_for(self, move: Move | str) -> list[int]:
        """The actions that play this move from `position`."""
        return self.duels.table.actions_for(0, move)

    def render(self) -> Any:
        return RENDERERS[self.render_mode](self.game, self.duels.table.shown(0)) if self.render_mode else None

    def _observe(self, illegal: bool) -> tuple[Bytes, Info]:
        planes, masks = self.duels.observe()
        return planes[0], {"action_mask": masks[0], "side": int(self.duels.sides[0]), "illegal": illegal}


class BoardVectorEnv(VectorEnv[Bytes, Any, Any]):
    """Many games, stepped in compiled code. The step after a game's end only restarts it."""

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        game: Game | str,
        num_envs: int = 1,
        *,
        opponent: Player | None = None,
        side: Side = None,
        illegal: Illegal = "forfeit",
        max_plies: int = MAX_PLIES,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        if num_envs < 1:
            raise ValueError(f"num_envs must be at least 1, not {num_envs}.")
        game = built_in(game) if isinstance(game, str) else game
        self._max_steps, self._steps = max_episode_steps, np.zeros(num_envs, np.int64)
        self.game, self.num_envs, self.render_mode = game, num_envs, checked_render_mode(render_mode)
        self.duels, self._begun = Duels(game, num_envs, opponent, side, illegal, max_plies), False
        self.single_observation_space = Box(0, 1, self.duels.table.shape, np.int8)
        self.single_action_space = Discrete(game.actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | list[int] | None = None, options: Info | None = None
    ) -> tuple[Bytes, Info]:
        """`options` are those of BoardEnv, and hold for every game until the next reset.

        The games share one random stream, so a list of seeds is mixed into one.
        """
        if options and "reset_mask" in options:
            raise ValueError("reset_mask is not supported: each game restarts by itself when it ends.")
        super().reset(
            seed=int(np.random.default_rng(seed).integers(2**63)) if isinstance(seed, list) else seed
        )
        self.duels.reset(self.np_random, options)
        self._begun, self._steps[:] = True, 0
        return self._observe(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: ArrayLike) -> tuple[Bytes, Floats, Bools, Bools, Info]:
        if not self._begun:
            raise IllegalMoveError("The games have not begun. Call reset().")
        table, restarting = self.duels.table, self.duels.table.over
        rewards, terminated, truncated, illegal = self.duels.step(actions)
        if self._max_steps:
            self._steps = np.where(restarting, 0, self._steps + 1)
            truncated |= self._steps >= self._max_steps
            table.status[truncated & ~terminated] = CUT_SHORT
        observations, info = self._observe(illegal)
        return observations, rewards, terminated, truncated, info

    def action_masks(self) -> Bytes:
        return self.duels.observe()[1]

    def render(self) -> tuple[Frame, ...] | None:
        if not self.render_mode:
            return None
        return tuple(
            RENDERERS[self.render_mode](self.game, self.duels.table.shown(row))
            for row in range(self.num_envs)
        )

    def _observe(self, illegal: Bools) -> tuple[Bytes, Info]:
        planes, masks = self.duels.observe()
        info: Info = {"action_mask": masks, "side": self.duels.sides.copy(), "illegal": illegal}
        return planes, info | {f"_{key}": np.ones(self.num_envs, np.bool_) for key in info}
