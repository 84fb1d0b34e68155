"""A position of any game and its moves, for use from Python."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from boardlearn_envs.core.move import IllegalMoveError, Move, MoveLike
from boardlearn_envs.core.text import (
    name_of,
    plies_as_text,
    read_move,
    read_roll,
    refusal_of_move,
    refusal_of_roll,
    write_position,
)
from boardlearn_envs.kernels.randomness import Random, drawn
from boardlearn_envs.kernels.rules import NO_MOVE, NO_ROLL, PLAYING, State, States

if TYPE_CHECKING:
    from boardlearn_envs.core.game import Game

Ply = tuple[int, Move | None]


class Ending(NamedTuple):
    reason: str = ""
    places: tuple[int, ...] = ()
    """The places that decide the game, such as a winning line."""


class Position:
    """A board, whose move it is, and the game that led there. Equal boards are equal, whatever their past."""

    __slots__ = (
        *("_game", "_state", "_plies", "_origin", "_earlier", "_roll", "_unrolled"),
        *("_known_codes", "_known_moves", "_known_chances"),
    )

    def __init__(
        self,
        game: "Game",
        state: State,
        _plies: tuple[Ply, ...] = (),
        _origin: State | None = None,
        _earlier: tuple[State, ...] = (),
    ) -> None:
        self._game, self._state, self._plies = game, state, _plies
        self._origin = _origin or state
        self._earlier = _earlier  # the boards since the last irreversible move, each before its roll
        self._roll = NO_ROLL  # the number of the roll that has been made but not yet played
        self._unrolled: State | None = None  # this board before that roll
        # Caches, each filled when it is first needed.
        self._known_codes: Sequence[int] | None = None
        self._known_moves: Sequence[Move] = ()
        self._known_chances: Sequence[float] | None = None

    @property
    def game(self) -> "Game":
        return self._game

    @property
    def state(self) -> State:
        return self._state

    @property
    def plies(self) -> tuple[Ply, ...]:
        """The plies since `origin`: each a roll's number or NO_ROLL, and a move, or None for a lone roll."""
        return self._plies

    def __eq__(self, other: object) -> bool:
        if not (isinstance(other, Position) and self._game.has_rules_of(other.game)):
            return False
        return self._game.identity(self._state) == other.game.identity(other.state)

    def __hash__(self) -> int:
        return hash(self._game.identity(self._state))

    @property
    def turn(self) -> str:
        """The name of the side to move."""
        return self._game.sides[self._state[-1]]

    @property
    def own(self) -> frozenset[Any]:
        """Where the side to move has its pieces."""
        return self._game.board.piece_readers[0](self._state)

    @property
    def opposing(self) -> frozenset[Any]:
        """Where the other side has its pieces."""
        return self._game.board.piece_readers[1](self._state)

    @property
    def kings(self) -> frozenset[Any]:
        """Where either side has a king."""
        return self._game.board.piece_readers[2](self._state)

    @property
    def unwrapped(self) -> Any:
        """A copy of the object behind this position, in a game that is a class or is OpenSpiel's."""
        return self._game.unwrap(self._state)

    @property
    def origin(self) -> Self:
        """The position that was set up, from which `rolls` and `moves` were played."""
        return type(self)(self._game, self._origin)

    @property
    def moves(self) -> tuple[Move, ...]:
        """The moves played since `origin`."""
        return tuple([move for _, move in self._plies if move])

    @property
    def rolls(self) -> tuple[int, ...]:
        """The number of each ply's roll, or NO_ROLL. A roll that is yet to be played comes last."""
        rolls = tuple([number for number, _ in self._plies])
        return (*rolls, self._roll) if self._unrolled else rolls

    def history(self) -> list[Self]:
        """The position in which each of `moves` was played, with its dice rolled, and then this one."""
        positions, position = [], self.origin
        for number, move in self._plies:
            position = position.roll_with(number)
            if move:
                positions.append(position)
                position = position.play(move)
        return [*positions, self]

    @property
    def recent(self) -> States:
        """The states that the draw rules look at, ending with this one."""
        return np.array([*self._earlier, self._state])

    def outcome(self) -> int | None:
        """The result in points for the side to move, or None while play goes on."""
        condition = self._game.last_status(self._earlier, self._unrolled or self._state)
        return None if condition >= PLAYING else condition

    def summary(self) -> str:
        """Whose move it is, or how the game ended."""
        outcome = self.outcome()
        if outcome is None:
            return self._to_act
        if outcome == 0:
            return "A draw"
        winner = self._game.sides[self._state[-1] ^ (outcome < 0)]
        in_points = max(abs(outcome), self._game.rules.most_points) > 1
        margin = f" {abs(outcome)} point{'s' * (abs(outcome) > 1)}" if in_points else ""
        return f"{winner} has won{margin}"

    def ending(self) -> Ending:
        """Why the game is over, where the game or its draw rules say so."""
        game = self._game
        if self.outcome() is None or (self.is_final and not game.look.ending):
            return Ending()
        if self.is_final and game.look.ending:
            reason, cells = game.look.ending(self._state, game.sides)
            numbers = game.board.numbers(self._state[-1])
            return Ending(reason, tuple(place for place, bit in numbers.items() if (cells >> bit) & 1))
        if 0 < game.rules.repetitions <= 1 + self._earlier.count(self._unrolled or self._state):
            return Ending(f"The same board has come up {game.rules.repetitions} times.")
        plies = game.rules.reversible_plies
        return Ending(f"{plies} plies have passed with no move that changes the board for good.")

    # Dice

    def chances(self) -> dict[str, float]:
        """Each roll that can come now, with its probability. Empty unless the position waits for a roll."""
        chances: dict[str, float] = {}
        for name, chance in zip(self._roll_names, self._chances(), strict=False):
            if chance > 0:
                chances[name] = chances.get(name, 0) + chance  # a class may list an outcome twice
        return chances

    @property
    def waits_for_roll(self) -> bool:
        return self._game.dice is not None and bool(self._chances())

    def _chances(self) -> Sequence[float]:
        if self._known_chances is None:
            self._known_chances = self._game.chances_in(self._state)
        return self._known_chances

    @property
    def dice(self) -> str | None:
        """The roll that is to be played, if `roll()` or the position's text gave one."""
        return self._roll_names[self._roll] if self._unrolled else None

    @property
    def dice_text(self) -> str | None:
        """The roll that is to be played, as it is shown to a person."""
        return self._game.roll_texts(self._unrolled)[self._roll] if self._unrolled else None

    def roll(self, dice: str | int | tuple[Any, ...] | Random) -> Self:
        """The position after a roll, given as it is written. A random generator rolls by the chances."""
        if hasattr(dice, "random") and self._chances():
            return self.roll_with(drawn(self._chances(), dice))
        if (name := read_roll(self, str(dice))) is not None:
            return self.roll_with(self._roll_names.index(name))
        raise refusal_of_roll(self, "Dice" if hasattr(dice, "random") else repr(str(dice)[:40]))

    def roll_with(self, number: int) -> Self:
        """The position after the roll that has this number. NO_ROLL leaves it as it is."""
        if number == NO_ROLL:
            return self
        chances, number = self._chances(), int(number)
        if not (0 <= number < len(chances) and chances[number] > 0):
            raise refusal_of_roll(self, f"Roll number {number}")
        state, move_follows = self._game.after_roll(self._state, number)
        if not move_follows:
            return self._after_ply(state, (number, None), irreversible=not self._game.rules.irreversible)
        rolled = self._with(state)
        rolled._roll, rolled._unrolled, rolled._known_chances = number, self._state, ()
        return rolled

    @property
    def before_roll(self) -> Self:
        """This position without its `dice`."""
        return self._with(self._unrolled) if self._unrolled else self

    @property
    def _roll_names(self) -> Sequence[str]:
        return self._game.roll_names(self._unrolled or self._state)

    # Moves

    @property
    def is_final(self) -> bool:
        """Whether no move is left."""
        return not self.waits_for_roll and not self.codes()

    def legal_moves(self) -> list[Move]:
        """The moves in reading order. Ignores the draw rules, since a draw must be claimed."""
        game, state = self._game, self._state
        self._known_moves = game.plain_moves_in(state) or game.moves_as_read(state, self.codes())
        return list(self._known_moves)

    def play(self, move: MoveLike) -> Self:
        """The position after a move: a `Move`, its text or its value. Text may include a roll: `64:24/14`."""
        if isinstance(move, str) and ":" in move and self.waits_for_roll:
            dice, _, move = move.partition(":")
            rolled = self.roll(dice)
            return rolled.play(move) if rolled.dice or move.strip() else rolled
        move = self.legal(move)
        state, irreversible = self._game.after_move(self._state, move._code)
        return self._after_ply(state, (self._roll, move), irreversible)

    def play_ply(self, number: int, code: int) -> Self:
        """The position after a ply as kernels have it. The roll may be NO_ROLL, or the move NO_MOVE."""
        rolled = self.roll_with(number)
        return rolled if code == NO_MOVE else rolled.play(rolled.move_with(code))

    def legal(self, move: MoveLike) -> Move:
        """The legal `Move` that a move, a text or a value means."""
        for known in self._known_moves:  # which saves writing the move again
            if known is move:
                return known
        if isinstance(move, Move) and move.code in self.codes() and self._move(move.code) == move:
            return move
        if (code := self._game.code_of(self._state, move)) is not None and code in self.codes():
            return self._move(code)
        if code is not None:
            raise refusal_of_move(self, f"{move!r:.40}")
        if not isinstance(move, Move | str):
            raise IllegalMoveError(
                f"{move!r:.40} is no move. Give one of legal_moves(), or its text as a string. "
                "Only an environment's step() takes a number."
            )
        return self._move(read_move(self, str(move).strip()))

    def move_with(self, code: int) -> Move:
        """The legal move that has this code."""
        if code not in self.codes():
            raise IllegalMoveError(f"No legal move in {name_of(self)} has the code {code}.")
        move = self._move(int(code))
        self._known_moves = self._known_moves or (move,)
        return move

    def forget_moves(self) -> None:
        """Clears the cached moves and rolls, which is needed once the game's class has been changed."""
        self._known_codes, self._known_moves, self._known_chances = None, (), None

    def codes(self) -> Sequence[int]:
        """The codes of the legal moves."""
        if self._known_codes is None:
            if self._game.dice and self._chances():
                raise IllegalMoveError(
                    f"No move can be made before the roll, and {name_of(self)} waits for one. "
                    f"Call roll() first, as in roll({next(iter(self.chances()), '')!r})."
                )
            self._known_codes = self._game.ordered_moves_in(self._state)
        return self._known_codes

    def _move(self, code: int) -> Move:
        return self._game.moves_as_read(self._state, (code,))[0]

    def _after_ply(self, state: State, ply: Ply, irreversible: bool) -> Self:
        earlier: tuple[State, ...] = ()
        if not irreversible:
            earlier = (*self._earlier, self._unrolled or self._state)[-self._game.rules.reversible_plies :]
        return type(self)(self._game, state, self._plies + (ply,), self._origin, earlier)  # noqa: RUF005 (quicker)

    def _with(self, state: State) -> Self:
        return type(self)(self._game, state, self._plies, self._origin, self._earlier)

    # Text, which `text.py` reads and writes, and pictures

    def turns_played(self) -> list[str]:
        """Each ply since `origin` as text. A roll comes before its move, as in `64:24/14`."""
        return plies_as_text(self)

    def __str__(self) -> str:
        """The text that the game's `position()` reads back."""
        return write_position(self)

    @property
    def _to_act(self) -> str:
        if self.waits_for_roll:
            return f"{self.turn} to roll"
        return f"{self.turn} to play {self.dice_text}" if self.dice else f"{self.turn} to move"

    def diagram(self) -> str:
        """The board as text."""
        return self._game.board.diagram(self._state)

    def __repr__(self) -> str:
        return f"{self.diagram()}\n{self._to_act}: {name_of(self)}"

    def _repr_svg_(self) -> str:
        return self._game.board.svg(self._state)
