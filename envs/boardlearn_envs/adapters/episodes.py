"""An agent against an opponent, in many games at once: what both Gymnasium environments are made of."""

from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from boardlearn_envs.adapters.batch import Batch, Illegal, Played, raises
from boardlearn_envs.adapters.stepping import CUT_SHORT, FORFEITED
from boardlearn_envs.game import Game
from boardlearn_envs.jit import kernel
from boardlearn_envs.player import BatchPlayer, Player
from boardlearn_envs.randomness import Stream, below
from boardlearn_envs.rules import NO_MOVE, Bools, Bytes, Floats, Ints

Side = int | str | None
RESET_OPTIONS = ("position", "side", "reset_mask")  # the last is Gymnasium's
MOST_RESTARTS = 100


class Outcome(NamedTuple):
    rewards: Floats
    terminated: Bools
    truncated: Bools
    illegal: Bools


class Episodes:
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
        # A batch's moves go unchecked, so they must come from this very game's list.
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

    def step(self, actions: ArrayLike) -> Outcome:
        """An action in each game, and the opponent's reply wherever that ends the move.

        A game that was over only restarts.
        """
        batch, over = self.batch, self.batch.over
        moves = batch.find(actions)
        illegal = (moves == NO_MOVE) & ~over
        if illegal.any():
            if self.raises:  # before any game has changed
                raise batch.refusal(row := int(illegal.argmax()), np.asarray(actions)[row])
            batch.status[illegal] = FORFEITED
        batch.hop(moves)
        self.restart(over.nonzero()[0])
        rewards, terminated = batch.rewards(self.sides)
        return Outcome(rewards, terminated, batch.status == CUT_SHORT, illegal)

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
            if not len(restarting) or not len(restarting := restarting[batch.over[restarting]]):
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
