"""An agent against an opponent, in many games at once: what both Gymnasium environments are made of."""

from typing import Any, Literal, NamedTuple, Protocol, cast, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from boardlearn_envs.adapters.batch import CUT_SHORT, FORFEITED, Bytes, Table
from boardlearn_envs.game import Game
from boardlearn_envs.jit import kernel
from boardlearn_envs.position import Move, Position
from boardlearn_envs.randomness import Stream, below
from boardlearn_envs.rules import NO_MOVE, PLAYING, Bools, Floats, Ints, States

Side = int | str | None
Illegal = Literal["forfeit", "raise"]


@runtime_checkable
class Player(Protocol):
    """Any object with this method can play. If it has a `name`, results use it."""

    def choose(self, position: Position, /) -> Move | str: ...


@runtime_checkable
class BatchPlayer(Protocol):
    game: Game

    def choose_many(self, lines: States, now: Ints, stream: Ints, /) -> Ints:
        """A move for each row, whose recent boards are `lines[row, : now[row] + 1]`."""


class Step(NamedTuple):
    rewards: Floats
    terminated: Bools
    truncated: Bools
    illegal: Bools


class Duels:
    def __init__(
        self, game: Game, size: int, opponent: Player | None, side: Side, illegal: Illegal, max_plies: int
    ) -> None:
        if not isinstance(opponent, Player | None):
            raise TypeError(
                f"An opponent needs a choose(position) method, and {opponent!r} has none. "
                "boardlearn.player() makes one from a name or from weights."
            )
        if isinstance(opponent, BatchPlayer) and opponent.game.name != game.name:
            raise ValueError(f"The opponent plays {opponent.game.name}, not {game.name}.")
        self.table, self.opponent, self.raises = Table(game, size, max_plies), opponent, raises(illegal)
        self._in_batches = isinstance(opponent, BatchPlayer)
        self._usual_side = self._side = self._colour(side)
        self._stream = np.zeros(1, np.int64)
        self.sides = np.zeros(size, np.int64)
        """The agent's colour in each game."""

    def reset(self, rng: np.random.Generator, options: dict[str, Any] | None) -> None:
        """Starts every game. The options `position` and `side` hold until the next reset."""
        options = options or {}
        side = self._colour(options["side"]) if "side" in options else self._usual_side
        self.table.set_origin(options.get("position"))
        # Someone who sets up a position means to move in it.
        self._side = self.table.origin.state[3] if side is None and options.get("position") else side
        self._stream[0] = rng.integers(2**63)
        self._reply(np.arange(len(self.sides)))

    def step(self, actions: ArrayLike) -> Step:
        """An action in each game, and the opponent's reply wherever that ends the move.

        A game that was over only restarts.
        """
        table, over = self.table, self.table.over
        moves = table.find(actions)
        illegal = (moves == NO_MOVE) & ~over
        if illegal.any():
            if self.raises:  # before any game has changed
                raise table.refuse(row := int(illegal.argmax()), np.asarray(actions)[row])
            table.status[illegal] = FORFEITED
        table.hop(moves)
        self._reply(over.nonzero()[0])
        rewards, terminated = table.rewards(self.sides)
        return Step(rewards, terminated, table.status == CUT_SHORT, illegal)

    def observe(self) -> tuple[Bytes, Bytes]:
        return self.table.observe(self.sides)

    def _reply(self, restarting: Ints) -> None:
        """Restarts these games, and then moves in every game where it is the opponent's turn."""
        table = self.table
        table.restart(restarting)
        _draw_sides(self.sides, restarting, -1 if self._side is None else self._side, self._stream)
        if self.opponent is None:
            table.reply_at_random(self.sides, self._stream)
        elif len(rows := np.flatnonzero((table.colours != self.sides) & ~table.over)):
            moves = np.full(len(self.sides), NO_MOVE)
            table.status[rows] = FORFEITED  # if the opponent fails, the agent must not move in its place
            moves[rows] = self._ask(self.opponent, rows)
            table.play(moves)
        if table.status[restarting].min(initial=PLAYING) < PLAYING:
            raise ValueError(f"The game from {table.origin} ended before the agent could move.")

    def _ask(self, opponent: Player, rows: Ints) -> ArrayLike:
        if self._in_batches:
            return cast(BatchPlayer, opponent).choose_many(*self.table.recent(rows), self._stream)
        positions = [self.table.position(row) for row in rows.tolist()]
        return [position.play(opponent.choose(position)).moves[-1].code for position in positions]

    def _colour(self, side: Side) -> int | None:
        names = [name.lower() for name in self.table.game.sides]
        if isinstance(side, str) and side.lower() in names:
            return names.index(side.lower())
        if side not in (None, 0, 1):
            raise ValueError(
                f"side must be {' or '.join(self.table.game.sides)}, 0 or 1, or None, not {side!r}."
            )
        return None if side is None else int(side)


@kernel
def _draw_sides(sides: Ints, rows: Ints, side: int, stream: Stream) -> None:
    for row in rows:
        sides[row] = below(stream, 2) if side < 0 else side


def raises(illegal: Illegal) -> bool:
    if illegal not in ("forfeit", "raise"):
        raise ValueError(f"illegal must be 'forfeit' or 'raise', not {illegal!r}.")
    return illegal == "raise"
