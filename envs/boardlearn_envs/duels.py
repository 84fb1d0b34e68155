"""An agent against an opponent, in many games at once: what both Gymnasium environments are made of."""

from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from boardlearn_envs.game import Game
from boardlearn_envs.position import Move, Position
from boardlearn_envs.rules import NO_MOVE, PLAYING, Bools, Floats, Ints, States
from boardlearn_envs.table import CUT_SHORT, Bytes, Table

Side = int | str | None
Illegal = Literal["forfeit", "raise"]


@runtime_checkable
class Player(Protocol):
    """Any object with this method can play. If it has a `name`, results use it."""

    def choose(self, position: Position, /) -> Move | str: ...


@runtime_checkable
class BatchPlayer(Protocol):
    game: Game

    def choose_many(self, lines: States, now: Ints, rows: Ints, stream: Ints, /) -> Ints:
        """A move for each of these rows, whose recent boards are `lines[row, : now[row] + 1]`."""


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
        self.sides, self._stream = np.zeros(size, np.int64), np.zeros(1, np.int64)
        """The agent's colour in each game."""
        self.forfeited = np.ones(size, np.bool_)  # nothing can be played before a reset

    @property
    def over(self) -> Bools:
        return self.table.over | self.forfeited

    def reset(self, rng: np.random.Generator, options: dict[str, Any] | None) -> None:
        """Starts every game. The options `position` and `side` hold until the next reset."""
        options = options or {}
        side = self._colour(options["side"]) if "side" in options else self._usual_side
        self.table.set_origin(options.get("position"))
        # Someone who sets up a position means to move in it.
        self._side = self.table.origin.state[3] if side is None and options.get("position") else side
        self._stream[0] = rng.integers(2**63)
        self.restart(self.table.rows, rng)

    def restart(self, rows: Ints, rng: np.random.Generator) -> None:
        self.table.restart(rows)
        self.sides[rows] = rng.integers(2, size=len(rows)) if self._side is None else self._side
        self.forfeited[rows] = False
        self._reply(rows)
        if self.table.over[rows].any():
            raise ValueError(f"The game from {self.table.origin} ended before the agent could move.")

    def step(self, actions: ArrayLike) -> Step:
        """An action in each game that is not over, and the opponent's reply wherever that ends the move."""
        table, live = self.table, ~self.over
        rows = np.flatnonzero(live)
        moves = table.find(rows, actions)
        illegal = np.zeros(len(live), np.bool_)
        illegal[rows] = moves == NO_MOVE
        if illegal.any():
            if self.raises:  # before any game has changed
                raise table.refuse(row := int(illegal.argmax()), np.asarray(actions)[row])
            self.forfeited |= illegal
            rows, moves = rows[moves != NO_MOVE], moves[moves != NO_MOVE]
        table.hop(rows, moves)
        self._reply(rows)
        finished = live & (table.status < PLAYING)
        results = np.where(table.colours == self.sides, table.status, -table.status)
        rewards = np.where(finished, results, 0) - illegal.astype(int)
        return Step(rewards.astype(float), finished | illegal, live & (table.status == CUT_SHORT), illegal)

    def observe(self) -> tuple[Bytes, Bytes]:
        planes, masks = self.table.observe(self.sides)
        masks[self.forfeited] = 0
        return planes, masks

    def _reply(self, rows: Ints) -> None:
        table, opponent = self.table, self.opponent
        rows = rows[((table.colours != self.sides) & ~table.over)[rows]]
        if not len(rows):
            return
        if opponent is None:
            moves = table.random_moves(rows, self._stream)
        elif self._in_batches:
            moves = opponent.choose_many(table.lines, table.now, rows, self._stream)  # type: ignore[attr-defined]
        else:
            self.forfeited[rows] = True  # if the opponent fails, the agent must not move in its place
            positions = [table.position(row) for row in rows.tolist()]
            moves = np.array(
                [position.play(opponent.choose(position)).moves[-1].code for position in positions]
            )
            self.forfeited[rows] = False
        table.play(rows, moves)

    def _colour(self, side: Side) -> int | None:
        names = [name.lower() for name in self.table.game.sides]
        if isinstance(side, str) and side.lower() in names:
            return names.index(side.lower())
        if side not in (None, 0, 1):
            raise ValueError(
                f"side must be {' or '.join(self.table.game.sides)}, 0 or 1, or None, not {side!r}."
            )
        return None if side is None else int(side)


def raises(illegal: Illegal) -> bool:
    if illegal not in ("forfeit", "raise"):
        raise ValueError(f"illegal must be 'forfeit' or 'raise', not {illegal!r}.")
    return illegal == "raise"
