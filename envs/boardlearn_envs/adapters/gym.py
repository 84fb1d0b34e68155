"""Gymnasium environments for any game: an agent plays one side against an opponent."""

from collections.abc import Sequence
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from boardlearn_envs.adapters.batch import RENDER_MODES, Batch, Frame, Illegal, Played, checked_mode, raises
from boardlearn_envs.adapters.stepping import CUT_SHORT, FORFEITED
from boardlearn_envs.core.game import Game
from boardlearn_envs.core.move import IllegalMoveError, Move
from boardlearn_envs.core.naming import GameLike, game_named
from boardlearn_envs.core.player import BatchPlayer, Player
from boardlearn_envs.core.position import Position
from boardlearn_envs.kernels.randomness import Stream, below
from boardlearn_envs.kernels.rules import MAX_PLIES, NO_MOVE, PLAYING, Bools, Bytes, Floats, Ints
from boardlearn_jit import kernel

Side = int | str | None
RESET_OPTIONS = ("position", "side", "reset_mask")  # the last is Gymnasium's
MOST_RESTARTS = 100
Info = dict[str, Any]
_METADATA = {"render_modes": list(RENDER_MODES), "render_fps": 2}


class BoardEnv(gymnasium.Env[Bytes, int]):
    """One game. The reward is the agent's points when it ends, and 0 before.

    opponent: any object with `choose(position)`. By default it plays at random.
    side: the agent's side, by name or as 0 or 1. By default each reset draws it.
    illegal: whether an illegal action forfeits the game or raises IllegalMoveError.
    max_plies: the length at which a game is truncated.
    """

    metadata = _METADATA

    def __init__(
        self,
        game: GameLike,
        *,
        opponent: Player | None = None,
        side: Side = None,
        illegal: Illegal = "forfeit",
        max_plies: int = MAX_PLIES,
        render_mode: str | None = None,
    ) -> None:
        game = game_named(game)
        self.game, self.render_mode = game, checked_mode(render_mode)
        self.metadata = dict(_METADATA)  # Gymnasium's own vector environments write to it
        self.episodes = Episodes(game, 1, opponent, side, illegal, max_plies)
        self.observation_space = self.episodes.batch.space  # type: ignore[assignment]
        self.action_space = Discrete(game.notation.actions)  # type: ignore[assignment]

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Bytes, Info]:
        """`options` may give a `position` to start from, and the agent's `side`."""
        super().reset(seed=seed)
        self.episodes.reset(self.np_random, options)
        return self._observe(illegal=False)

    def step(self, action: int) -> tuple[Bytes, float, bool, bool, Info]:
        if self.episodes.batch.status[0] < PLAYING:
            raise IllegalMoveError("The game is over, or has not begun. Call reset().")
        reward, terminated, truncated, illegal = self.episodes.step(np.asarray(action).ravel())
        observation, info = self._observe(bool(illegal[0]))
        return observation, float(reward[0]), bool(terminated[0]), bool(truncated[0]), info

    def action_masks(self) -> Bytes:
        mask: Bytes = self.episodes.observe()[1][0]
        return mask

    @property
    def position(self) -> Position:
        """The position on the board, before any move that is under way."""
        return self.episodes.batch.position(0)

    def actions_for(self, move: Move | str) -> list[int]:
        """The actions that play this move from `position`."""
        return self.episodes.batch.actions_for(0, move)

    def render(self) -> Any:
        return self.episodes.batch.render(0, self.render_mode) if self.render_mode else None

    def _observe(self, illegal: bool) -> tuple[Bytes, Info]:
        planes, masks = self.episodes.observe()
        return planes[0], {"action_mask": masks[0], "side": int(self.episodes.sides[0]), "illegal": illegal}


class BoardVectorEnv(VectorEnv[Bytes, Any, Any]):
    """Many games, stepped in compiled code. The options are those of BoardEnv, and:

    autoreset_mode: when a game that has ended restarts. By default the next step does that, and nothing else.
    max_episode_steps: the number of the agent's steps at which a game is truncated.
    """

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        game: GameLike,
        num_envs: int = 1,
        *,
        opponent: Player | None = None,
        side: Side = None,
        illegal: Illegal = "forfeit",
        max_plies: int = MAX_PLIES,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
    ) -> None:
        if num_envs < 1:
            raise ValueError(f"num_envs must be at least 1, not {num_envs}.")
        game = game_named(game)
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = ", ".join(mode.value for mode in AutoresetMode)
            raise ValueError(f"autoreset_mode must be one of {modes}, not {autoreset_mode!r}.") from None
        self.metadata = _METADATA | {"autoreset_mode": self.autoreset_mode}
        self._max_steps, self._steps = max_episode_steps, np.zeros(num_envs, np.int64)
        self.game, self.num_envs, self.render_mode = game, num_envs, checked_mode(render_mode)
        self.episodes, self._begun = Episodes(game, num_envs, opponent, side, illegal, max_plies), False
        self.single_observation_space = self.episodes.batch.space
        self._all = np.ones(num_envs, np.bool_)  # a copy is quicker than a new one
        self.single_action_space = Discrete(game.notation.actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Bytes, Info]:
        """`options` are BoardEnv's, and hold until the next reset. `reset_mask` restarts only some games.

        The games share one random stream, so a list of seeds is mixed into one seed.
        """
        rows = self._rows_of(options["reset_mask"]) if options and "reset_mask" in options else None
        if isinstance(seed, Sequence):
            given = [number for number in seed if number is not None]
            seed = int(np.random.default_rng(given).integers(2**63)) if given else None
        super().reset(seed=seed)
        self.episodes.reset(self.np_random, options, rows)
        self._begun, self._steps[slice(None) if rows is None else rows] = True, 0
        return self._observe(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: ArrayLike) -> tuple[Bytes, Floats, Bools, Bools, Info]:
        if not self._begun:
            raise IllegalMoveError("The games have not begun. Call reset().")
        batch, restarting = self.episodes.batch, self.episodes.batch.over
        if self.autoreset_mode is AutoresetMode.DISABLED and restarting.any():
            raise IllegalMoveError(
                f"Game {restarting.argmax()} is over and autoreset is disabled. Give reset() a reset_mask."
            )
        rewards, terminated, truncated, illegal = self.episodes.step(actions)
        if self._max_steps:
            self._steps = np.where(restarting, 0, self._steps + 1)
            truncated |= self._steps >= self._max_steps
            batch.status[truncated & ~terminated] = CUT_SHORT
        observations, info = self._observe(illegal)
        if self.autoreset_mode is AutoresetMode.SAME_STEP and (terminated | truncated).any():
            observations, info = self._restart_now(terminated | truncated, observations, info)
        return observations, rewards, terminated, truncated, info

    def _restart_now(self, ended: Bools, observations: Bytes, info: Info) -> tuple[Bytes, Info]:
        """Restarts the games that have ended. The new info keeps their last observations and info."""
        rows, last = np.flatnonzero(ended), np.full(self.num_envs, None, object)
        for row in rows.tolist():
            last[row] = observations[row]
        self._restarted = self.episodes.played(rows)
        self.episodes.restart(rows)
        self._steps[rows] = 0
        final_info = info | {key: ended.copy() for key in info if key.startswith("_")}
        finals = {
            "final_obs": last,
            "_final_obs": ended,
            "final_info": final_info,
            "_final_info": ended.copy(),
        }
        observations, info = self._observe(np.zeros(self.num_envs, np.bool_))
        return observations, info | finals

    def played(self, ended: Bools) -> tuple[Played, Ints]:
        """The games that the last step ended, and the agent's colour in each."""
        if self.autoreset_mode is AutoresetMode.SAME_STEP and ended.any():
            return self._restarted
        return self.episodes.played(np.flatnonzero(ended))

    def _rows_of(self, reset_mask: ArrayLike) -> Ints:
        mask = np.asarray(reset_mask)
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_:
            raise ValueError(f"reset_mask needs True or False for each of the {self.num_envs} games.")
        if not (self._begun or mask.all()):
            raise ValueError("The first reset must start every game, so its reset_mask cannot leave any out.")
        return np.flatnonzero(mask)

    def action_masks(self) -> Bytes:
        return self.episodes.observe()[1]

    def render(self) -> tuple[Frame, ...] | None:
        if not self.render_mode:
            return None
        return tuple(self.episodes.batch.render(row, self.render_mode) for row in range(self.num_envs))

    def _observe(self, illegal: Bools) -> tuple[Bytes, Info]:
        planes, masks = self.episodes.observe()
        info: Info = {"action_mask": masks, "side": self.episodes.sides.copy(), "illegal": illegal}
        return planes, info | {f"_{key}": self._all.copy() for key in info}


class Episodes:
    """An agent against an opponent, in many games at once: what both environments are made of."""

    def __init__(
        self, game: Game, size: int, opponent: Player | None, side: Side, illegal: Illegal, max_plies: int
    ) -> None:
        if not isinstance(opponent, Player | None):
            raise TypeError(
                f"An opponent needs a choose(position) method, and {opponent!r} has none. "
                "boardlearn.player() makes one from a name or from weights."
            )
        its_game = getattr(opponent, "game", None)
        if isinstance(its_game, Game) and not its_game.has_rules_of(game):
            raise ValueError(f"The opponent plays {its_game.told_from(game)}.")
        self.batch, self.opponent, self.raises = Batch(game, size, max_plies), opponent, raises(illegal)
        # The moves from choose_many() are not checked, so the opponent must have this very Game object.
        self._in_batches = isinstance(opponent, BatchPlayer) and its_game is game
        self._usual_side = self._side = self._colour(side)
        self.sides = np.zeros(size, np.int64)
        """The agent's colour in each game."""

    def reset(
        self, rng: np.random.Generator, options: dict[str, Any] | None, rows: Ints | None = None
    ) -> None:
        """Starts every game, and the options `position` and `side` then hold until the next reset.

        With `rows`, it starts only those, and changes only the options that are given.
        """
        options = options or {}
        for name in options:
            if name not in RESET_OPTIONS:
                raise ValueError(f"reset() has no option {name!r}. Its options are position and side.")
        side = self._colour(options["side"]) if "side" in options else self._usual_side
        if rows is None or "position" in options:
            self.batch.set_origin(options.get("position"))
        if rows is None or "position" in options or "side" in options:
            # Someone who sets up a position means to move in it.
            self._side = self.batch.origin.state[-1] if side is None and options.get("position") else side
        self.batch.seed(rng)
        self.restart(np.arange(len(self.sides)) if rows is None else rows)

    def step(self, actions: ArrayLike) -> tuple[Floats, Bools, Bools, Bools]:
        """Takes an action in each game, and has the opponent reply wherever that completes a move.

        A game that was over only restarts. Returns the arrays of rewards, terminated, truncated and illegal.
        """
        over = self.batch.over
        illegal = self.batch.act(actions, raises=self.raises)
        self.restart(over.nonzero()[0])
        return *self.batch.rewards(self.sides), illegal

    def observe(self) -> tuple[Bytes, Bytes]:
        return self.batch.observe(self.sides)

    def played(self, rows: Ints) -> tuple[Played, Ints]:
        """These games as they now stand, and the agent's colour in each."""
        return self.batch.played(rows), self.sides[rows]

    def restart(self, restarting: Ints) -> None:
        """Restarts these games, and then moves in every game where it is the opponent's turn."""
        batch = self.batch
        for _ in range(MOST_RESTARTS):  # with extra turns, the opponent may win before the agent moves
            if len(restarting):
                batch.restart(restarting)
                _draw_sides(self.sides, restarting, -1 if self._side is None else self._side, batch.stream)
            self._reply()
            if len(restarting):
                restarting = restarting[batch.over[restarting]]
            if not len(restarting):
                return
        raise ValueError(f"The game from {batch.origin} ended before the agent could move.")

    def _reply(self) -> None:
        batch = self.batch
        if self.opponent is None:
            batch.reply_at_random(self.sides)
            return
        while len(rows := np.flatnonzero((batch.colours != self.sides) & ~batch.over)):
            moves = np.full(len(self.sides), NO_MOVE)
            batch.status[rows] = FORFEITED  # if the opponent fails, the agent must not move in its place
            moves[rows] = self._ask(self.opponent, rows)
            batch.play(moves)

    def _ask(self, opponent: Player, rows: Ints) -> ArrayLike:
        if self._in_batches:
            return cast(BatchPlayer, opponent).choose_many(*self.batch.recent(rows), self.batch.stream)
        positions = [self.batch.position(row) for row in rows.tolist()]
        return [position.legal(opponent.choose(position)).code for position in positions]

    def _colour(self, side: Side) -> int | None:
        names = [name.lower() for name in self.batch.game.sides]
        if isinstance(side, str) and side.lower() in names:
            return names.index(side.lower())
        if side not in (None, 0, 1):
            raise ValueError(
                f"side must be {' or '.join(self.batch.game.sides)}, 0 or 1, or None, not {side!r}."
            )
        return None if side is None else int(side)


@kernel
def _draw_sides(sides: Ints, rows: Ints, side: int, stream: Stream) -> None:
    for row in rows:
        sides[row] = below(stream, 2) if side < 0 else side
