"""Positions and moves of any game, for use from Python."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from boardlearn_envs.drawing import diagram, svg
from boardlearn_envs.rules import (
    MAX_ROLLS,
    NO_ROLL,
    PLAYING,
    State,
    after_roll,
    chances_of,
    last_status,
    successors,
)

if TYPE_CHECKING:
    from boardlearn_envs.game import Game


class IllegalMoveError(ValueError):
    """A move that the position does not allow, or text that could mean more than one move."""


class InvalidPositionError(ValueError):
    """Text that describes no position of the game."""


@dataclass(frozen=True, slots=True)
class Move:
    text: str
    code: int
    """The move as the game's kernels and traces have it."""

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Move {self.text}>"


class _Successor(NamedTuple):
    state: State
    irreversible: bool


@dataclass(frozen=True, eq=False, repr=False)
class Position:
    """A board, whose move it is, and the game that led there. Equal boards are equal, whatever their past."""

    game: "Game"
    state: State
    moves: tuple[Move, ...] = ()
    """The moves played since `origin`."""
    _origin: State | None = None
    _earlier: tuple[State, ...] = field(default=())  # the boards since the last irreversible move
    rolls: tuple[int, ...] = ()
    """The number of the roll before each move, or NO_ROLL. It has one more if the dice now lie rolled."""

    def chances(self) -> dict[str, float]:
        """Each roll that can come now, with its probability. Empty unless the position waits for a roll."""
        if not self.game.dice:
            return {}
        probabilities = np.zeros(MAX_ROLLS)
        count = chances_of(self.game.rules, self.state, probabilities)
        return {
            n: p for n, p in zip(self.game.dice.names, probabilities[:count].tolist(), strict=False) if p > 0
        }

    @property
    def waits_for_roll(self) -> bool:
        return bool(self.chances())

    def roll(self, name: str) -> "Position":
        """The position after a roll, given by its name."""
        if not self.game.dice or name not in self.chances():
            raise IllegalMoveError(f"{name!r} cannot be rolled in {self._name}.")
        number = self.game.dice.names.index(name)
        state = after_roll(self.game.rules, self.state, number)
        return Position(
            self.game, state, self.moves, self._origin or self.state, self._earlier, (*self.rolls, number)
        )

    @property
    def origin(self) -> "Position":
        """The position that was set up, from which `moves` were played."""
        return Position(self.game, self._origin or self.state)

    @property
    def turn(self) -> str:
        """The name of the side to move."""
        return self.game.sides[self.state[3]]

    @property
    def line(self) -> np.ndarray:
        """The states that the draw rules look at, ending with this one."""
        return np.array([*self._earlier, self.state], np.int64)

    @property
    def is_final(self) -> bool:
        """Whether no move is left."""
        return not self.waits_for_roll and not self._successors

    def history(self) -> list["Position"]:
        """Every position from `origin` to this one."""
        return list(accumulate(self.moves, Position.play, initial=self.origin))

    def legal_moves(self) -> list[Move]:
        """Ignores the draw rules, since a draw must be claimed."""
        return sorted(map(self._move, self._successors), key=_in_reading_order)

    def play(self, move: Move | str | int) -> "Position":
        """The position after a move, which may be given as it is written."""
        known = isinstance(move, Move) and move.code in self._successors and self._move(move.code) == move
        code = move.code if known else self._code_of(str(move).strip())  # type: ignore[union-attr]
        state, irreversible = self._successors[code]
        earlier = () if irreversible else (*self._earlier, self.state)[-self.game.reversible_plies :]
        return Position(
            self.game,
            state,
            (*self.moves, self._move(code)),
            self._origin or self.state,
            earlier,
            (*self.rolls, NO_ROLL)[: len(self.moves) + 1],
        )

    def outcome(self) -> int | None:
        """+1, 0 or −1 for the side to move, or None while play goes on."""
        condition = last_status(self.game.rules, self.line)
        return None if condition >= PLAYING else condition

    def summary(self) -> str:
        """Whose move it is, or how the game ended."""
        outcome = self.outcome()
        if outcome is None:
            return f"{self.turn} to move"
        return f"{self.game.sides[self.state[3] ^ (outcome < 0)]} has won" if outcome else "A draw"

    def move_with(self, code: int) -> Move:
        """The legal move that has this code."""
        if code not in self._successors:
            raise IllegalMoveError(f"No legal move in {self._name} has the code {code}.")
        return self._move(code)

    def diagram(self) -> str:
        """The board as text."""
        return diagram(self.game, self.state)

    @cached_property
    def _successors(self) -> dict[int, _Successor]:
        return {
            code: _Successor(board, reset) for code, board, reset in successors(self.game.rules, self.state)
        }

    def _move(self, code: int) -> Move:
        write = self.game.write_move
        return Move(write(self.state, code) if write else str(code + 1), code)

    def _code_of(self, text: str) -> int:
        if self.game.read_move:
            meant = self.game.read_move(self.state, text, self._successors)
        else:
            meant = [move.code for move in self.legal_moves() if move.text.lower() == text.lower()]
        if len(meant) == 1:
            return meant[0]
        if self.is_final:
            raise IllegalMoveError(f"{text[:40]!r} cannot be played in {self._name}: the game is over.")
        options = ", ".join(move.text for move in self.legal_moves() if move.code in meant or not meant)
        if meant:
            raise IllegalMoveError(f"{text!r} is ambiguous in {self._name}. It could mean {options}.")
        raise IllegalMoveError(f"{text[:40]!r} is not legal in {self._name}. The legal moves are {options}.")

    @property
    def _name(self) -> str:
        return str(self) or "the initial position"

    def __str__(self) -> str:
        """The text that the game's `position()` reads back."""
        if self.game.write_state:
            return self.game.write_state(self.state)
        way = _way_to(self.origin)
        if way is None:
            return f"state {self.state}"
        return ("" if _is_compact(self.game) else " ").join(map(str, (*way, *self.moves)))

    def __repr__(self) -> str:
        return f"{self.diagram()}\n{self.turn} to move: {self._name}"

    def _repr_svg_(self) -> str:
        return svg(self.game, self.state)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Position) and (self.game.name, self.state) == (other.game.name, other.state)

    def __hash__(self) -> int:
        return hash(self.state)


def _in_reading_order(move: Move) -> list[str]:
    return [part.zfill(8) for part in re.findall(r"\d+|\D+", move.text)]


def read_position(game: "Game", text: str) -> Position:
    try:
        if game.read_state:
            return Position(game, game.read_state(text))
        position, words = (
            Position(game, game.start),
            (text if game.write_move else text.replace(",", " ")).split(),
        )
        for move in "".join(words) if _is_compact(game) else words:
            position = position.play(move)
    except ValueError as error:
        cause = str(error).removesuffix(".")
        raise InvalidPositionError(f"{text[:120]!r} is no position of {game.name}: {cause}.") from None
    return position


def _is_compact(game: "Game") -> bool:
    """Whether every move is one digit, so that moves are written with nothing between them."""
    return not game.write_move and game.actions <= 9


def _way_to(goal: Position) -> tuple[Move, ...] | None:
    """Moves that reach a board from the initial one by only adding pieces, if there are any."""
    pieces = goal.state[goal.state[3]], goal.state[1 - goal.state[3]]  # by colour
    stack, seen = [goal.game.position()], set()
    while stack:
        position = stack.pop()
        if position == goal:
            return position.moves
        filled = position.state[0] | position.state[1]
        for code, (state, _) in position._successors.items():
            own, foes, _, colour = state
            fits = not (own & ~pieces[colour] or foes & ~pieces[1 - colour])
            if fits and (own | foes) & ~filled and state not in seen:
                seen.add(state)
                stack.append(position.play(position._move(code)))
    return None
