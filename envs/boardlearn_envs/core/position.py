"""A position of any game and its moves, for use from Python."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from boardlearn_envs.core.move import Move, MoveLike
from boardlearn_envs.kernels.randomness import Random, drawn
from boardlearn_envs.kernels.rules import NO_MOVE, NO_ROLL, PLAYING, State, States

if TYPE_CHECKING:
    from boardlearn_envs.core.game import Game

MOST_LISTED = 30  # in an error message


class IllegalMoveError(ValueError):
    """A move or a roll that the position does not allow, or text that could mean more than one move."""


class InvalidPositionError(ValueError):
    """Text that describes no position of the game."""


Ply = tuple[int, Move | None]


class Ending(NamedTuple):
    reason: str = ""
    places: tuple[int, ...] = ()
    """Those that decide the game, such as a winning line."""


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
        self._roll = NO_ROLL  # that which lies unplayed
        self._unrolled: State | None = None  # this board before it
        # Each is found when it is first wanted.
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
        """Each roll's number, or NO_ROLL, and its move, since `origin`. A roll may be a ply with no move."""
        return self._plies

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Position) and self._state == other.state and self._game.has_rules_of(other.game)
        )

    def __hash__(self) -> int:
        return hash(self._state)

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
        """The number of each ply's roll, or NO_ROLL. It has one more while a roll lies unplayed."""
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
        in_points = max(abs(outcome), self._game.most_points) > 1
        margin = f" {abs(outcome)} point{'s' * (abs(outcome) > 1)}" if in_points else ""
        return f"{self._game.sides[self._state[-1] ^ (outcome < 0)]} has won{margin}" if outcome else "A draw"

    def ending(self) -> Ending:
        """Why the game is over, where the game or its draw rules say so."""
        game = self._game
        if self.outcome() is None or (self.is_final and not game.ending):
            return Ending()
        if self.is_final and game.ending:
            reason, cells = game.ending(self._state, game.sides)
            numbers = game.board.numbers(self._state[-1])
            return Ending(reason, tuple(place for place, bit in numbers.items() if (cells >> bit) & 1))
        if 0 < game.repetitions <= 1 + self._earlier.count(self._unrolled or self._state):
            return Ending(f"The same board has come up {game.repetitions} times.")
        plies = game.reversible_plies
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
        """That roll as a person reads it."""
        return self._game.roll_texts(self._unrolled)[self._roll] if self._unrolled else None

    def roll(self, dice: str | int | tuple[Any, ...] | Random) -> Self:
        """The position after a roll, given as it is written. A random generator rolls by the chances."""
        if hasattr(dice, "random") and self._chances():
            return self.roll_with(drawn(self._chances(), dice))
        read = self._game.dice and self._game.dice.read_roll
        wanted = read(str(dice)) if read else unspaced(str(dice))
        for name in self.chances():
            if unspaced(name) == wanted:
                return self.roll_with(self._roll_names.index(name))
        raise self._refusal_of_roll("Dice" if hasattr(dice, "random") else repr(str(dice)[:40]))

    def roll_with(self, number: int) -> Self:
        """The position after the roll that has this number. NO_ROLL leaves it as it is."""
        if number == NO_ROLL:
            return self
        chances, number = self._chances(), int(number)
        if not (0 <= number < len(chances) and chances[number] > 0):
            raise self._refusal_of_roll(f"Roll number {number}")
        state, move_follows = self._game.after_roll(self._state, number)
        if not move_follows:
            return self._after_ply(state, (number, None), irreversible=not self._game.irreversible)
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

    def _refusal_of_roll(self, what: str) -> IllegalMoveError:
        if not self._game.dice:
            cause = f"{self._game.name} has no dice"
        elif self.waits_for_roll:
            cause = f"the rolls that can come are {_listed(list(self.chances()))}"
        else:
            cause = "the game is over" if self.is_final else "it waits for a move, and not for a roll"
        return IllegalMoveError(f"{what} cannot be rolled in {self._name}: {cause}.")

    # Moves

    @property
    def is_final(self) -> bool:
        """Whether no move is left."""
        return not self.waits_for_roll and not self._codes()

    def legal_moves(self) -> list[Move]:
        """The moves in reading order. Ignores the draw rules, since a draw must be claimed."""
        self._known_moves = self._game.moves_as_read(self._state, self._codes())
        return self._known_moves.copy()

    def play(self, move: MoveLike) -> Self:
        """The position after a move, which may be given as it is written, and after its roll: `64:24/14`."""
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
        """The legal move that this is, or that this text or value means."""
        for known in self._known_moves:  # which saves writing the move again
            if known is move:
                return known
        if isinstance(move, Move) and move.code in self._codes() and self._move(move.code) == move:
            return move
        if (code := self._game.code_of(move)) is not None and code in self._codes():
            return self._move(code)
        if code is not None:
            raise self._refusal_of_move(f"{move!r:.40}")
        if not isinstance(move, Move | str):
            raise IllegalMoveError(
                f"{move!r:.40} is no move. Give one of legal_moves(), or its text as a string. "
                "Only an environment's step() takes a number."
            )
        return self._move(self._code_of(str(move).strip()))

    def move_with(self, code: int) -> Move:
        """The legal move that has this code."""
        if code not in self._codes():
            raise IllegalMoveError(f"No legal move in {self._name} has the code {code}.")
        move = self._move(int(code))
        self._known_moves = self._known_moves or (move,)
        return move

    def forget_moves(self) -> None:
        """Has the moves and the rolls listed again, for a game whose class has been changed."""
        self._known_codes, self._known_moves, self._known_chances = None, (), None

    def _codes(self) -> Sequence[int]:
        if self._known_codes is None:
            if self._game.dice and self._chances():
                raise IllegalMoveError(
                    f"No move can be made before the roll, and {self._name} waits for one. "
                    f"Call roll() first, as in roll({next(iter(self.chances()), '')!r})."
                )
            self._known_codes = self._game.ordered_moves_in(self._state)
        return self._known_codes

    def _move(self, code: int) -> Move:
        return self._game.moves_as_read(self._state, (code,))[0]

    def _code_of(self, text: str) -> int:
        codes, shown = self._codes(), repr(text[:40])
        cause, meant = "", []
        if not self._game.read_move:
            alike = [move for move in self.legal_moves() if move.text.lower() == text.lower()]
            meant = [move.code for move in [move for move in alike if move.text == text] or alike]
        elif codes:
            try:
                meant = self._game.read_move(self._state, text, tuple(codes))
            except ValueError as error:
                cause = f": {str(error).removesuffix('.')}"
        if len(meant) == 1:
            return meant[0]
        if meant:
            options = _listed([move.text for move in self.legal_moves() if move.code in meant])
            raise IllegalMoveError(f"{shown} is ambiguous in {self._name}. It could mean {options}.")
        raise self._refusal_of_move(shown, cause)

    def _refusal_of_move(self, shown: str, cause: str = "") -> IllegalMoveError:
        if not (options := _listed([move.text for move in self.legal_moves()])):
            return IllegalMoveError(f"{shown} cannot be played in {self._name}: the game is over.")
        return IllegalMoveError(
            f"{shown} is not legal in {self._name}{cause}. The legal moves are {options}."
        )

    def _after_ply(self, state: State, ply: Ply, irreversible: bool) -> Self:
        earlier: tuple[State, ...] = ()
        if not irreversible:
            earlier = (*self._earlier, self._unrolled or self._state)[-self._game.reversible_plies :]
        return type(self)(self._game, state, self._plies + (ply,), self._origin, earlier)  # noqa: RUF005 (quicker)

    def _with(self, state: State) -> Self:
        return type(self)(self._game, state, self._plies, self._origin, self._earlier)

    # Text and pictures

    @classmethod
    def read(cls, game: "Game", text: str) -> Self:
        """The position that `str()` writes so."""
        try:
            return cls._set_up(game, game.read_state(text)) if game.read_state else cls._replay(game, text)
        except ValueError as error:
            cause = str(error).removesuffix(".")
            raise InvalidPositionError(f"{text[:120]!r} is no position of {game.name}: {cause}.") from None

    @classmethod
    def _set_up(cls, game: "Game", state: State) -> Self:
        """A position whose dice, if they lie rolled, are part of its history."""
        if game.dice and game.dice.before_roll:
            before = cls(game, game.dice.before_roll(state))
            for number, chance in enumerate(game.chances_in(before.state)):
                if chance > 0 and game.after_roll(before.state, number)[0] == state:
                    return before.roll_with(number)
        return cls(game, state)

    @classmethod
    def _replay(cls, game: "Game", text: str) -> Self:
        position, words = cls(game, game.start), (text if game.write_move else text.replace(",", " ")).split()
        for word in "".join(words) if _is_compact(game) else words:
            is_a_roll = word.endswith(":") and position.waits_for_roll
            position = position.roll(word[:-1]) if is_a_roll else position.play(word)
        return position

    def turns_played(self) -> list[str]:
        """Each ply since `origin` as text. A roll comes before its move, as in `64:24/14`."""
        if not self._game.dice:
            return [move.text for move in self.moves]
        turns, position = [], self.origin
        for number, move in [*self._plies, (self._roll, None)] if self._unrolled else self._plies:
            roll = "" if number == NO_ROLL else f"{unspaced(position._roll_names[number])}:"
            turns.append(roll + move.text if move else roll)
            if self._game.wraps_objects:  # whose rolls are named by the board
                position = position.play_ply(number, move.code if move else NO_MOVE)
        return turns

    def __str__(self) -> str:
        """The text that the game's `position()` reads back."""
        if self._game.write_state:
            return self._game.write_state(self._state)
        way = self.origin._way_here()
        if way is None:
            return self._game.describe(self._state).partition("\n")[0].removeprefix("the ")
        return ("" if _is_compact(self._game) else " ").join([*way, *self.turns_played()])

    def _way_here(self) -> list[str] | None:
        """Moves that reach this board from the initial one by only adding pieces, if there are any."""
        grid, stack, seen = self._game.layout, [type(self)(self._game, self._game.start)], set()
        while stack:
            position = stack.pop()
            if position.state == self._state:
                return position.turns_played()
            if not grid or self._game.dice:
                return self._game.way_to(self._state)
            for code, state, _ in self._game.successors(position.state):
                grows = grid.grows(position.state, state) and grid.is_within(state, self._state)
                if grows and state not in seen:
                    seen.add(state)
                    stack.append(position.play(position._move(code)))
        return None

    @property
    def _name(self) -> str:
        return str(self) or "the initial position"

    @property
    def _to_act(self) -> str:
        if self.waits_for_roll:
            return f"{self.turn} to roll"
        return f"{self.turn} to play {self.dice_text}" if self.dice else f"{self.turn} to move"

    def diagram(self) -> str:
        """The board as text."""
        return self._game.board.diagram(self._state)

    def __repr__(self) -> str:
        return f"{self.diagram()}\n{self._to_act}: {self._name}"

    def _repr_svg_(self) -> str:
        return self._game.board.svg(self._state)


def _is_compact(game: "Game") -> bool:
    """Whether every move is one digit, so that moves are written with nothing between them."""
    return not game.write_move and not game.dice and game.actions <= 9


def unspaced(text: str) -> str:
    return "".join(text.split())


def _listed(texts: list[str]) -> str:
    """Moves or rolls, for an error message."""
    more = len(texts) - MOST_LISTED
    return ", ".join(texts[:MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")
