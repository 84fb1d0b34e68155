"""What a game supplies."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from boardlearn_envs import rules as kernels
from boardlearn_envs.jit import Interface, UserCodeError, inline, is_ours, linkable
from boardlearn_envs.jit.bits import signed
from boardlearn_envs.position import Position, read_position
from boardlearn_envs.randomness import key_for
from boardlearn_envs.rules import MAX_MOVES, MAX_PLIES, PLAYING, Floats, Ints, Rules, State

MAX_PERFT_DEPTH = 64


class Hops(NamedTuple):
    """For a game in which one move can take several actions, as a multiple jump does."""

    action: Callable[[State, int, int], int]
    """`action(state, move, hops)`: the action that follows that many, or −1 if the move is complete."""
    partway: Callable[[State, int, int], State]
    """The board after that many actions, with the moving piece in place of the colour."""


class Dice(NamedTuple):
    """For a game with chance, which may come before any move."""

    names: Sequence[str]
    """Each roll as it is written. A roll's number is its place here."""
    chances: Callable[[State, Floats], int]
    """Writes each roll's probability and returns their number: 0 if the board waits for no roll."""
    roll: Callable[[State, int], State]
    """The state after the roll with this number. The same side is still to move."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Game:
    """A game for two who take turns. Its three functions, and `irreversible`, are compiled by Numba.

    A state is four integers: the mover's pieces as bits, the opponent's, a word for the game's own use
    (kings, in checkers), and the mover's colour, 0 or 1. A move is a non-negative integer.
    """

    name: str
    start: State = (0, 0, 0, 0)
    legal_moves: Callable[[State, Ints], int]
    """Writes the moves into the array and returns their number, which is 0 once the game is over."""
    play: Callable[[State, int], State]
    """The state after a move, as the next mover sees it."""
    status: Callable[[State], int]
    """PLAYING, or FORCED where a search must go on. Once the game is over, the points of the side to move:
    LOST, DRAWN and WON are −1, 0 and 1."""
    most_moves: int = 256
    """The most legal moves that a board can have."""
    most_points: int = 1
    """The most that a game can be won by."""
    dice: Dice | None = None
    actions: int
    """The size of an environment's action space. Unless the game has `hops`, a move is its action."""
    grid: Sequence[Sequence[int | None]] = ()
    """The bit of each cell, in rows from the top; None where no piece can stand."""
    turns: bool = False
    """Whether the second colour's states show the board turned round."""
    sides: tuple[str, str] = ("X", "O")
    symbols: tuple[str, str] = ("X", "O")
    """Each side's piece in a diagram. A second letter is for a piece whose bit is set in the third word."""
    irreversible: Callable[[State, int], bool] | None = None
    """Whether no earlier board can recur after this move. By default none ever can."""
    repetitions: int = 0
    """The game is drawn when a board occurs this many times."""
    reversible_plies: int = 0
    """The game is drawn after this many reversible plies in a row."""
    hops: Hops | None = None
    count_moves: Callable[[State], int] | None = None
    """A quicker way to the number of legal moves, for `perft`."""
    opening_plies: int = 2
    """The number of random plies that makes a varied and still fair opening."""
    write_move: Callable[[State, int], str] | None = None
    """By default a move is written as its number, counting from 1."""
    read_move: Callable[[State, str, Iterable[int]], list[int]] | None = None
    """Those of the legal moves that a text can mean. By default, the one that is written so."""
    write_state: Callable[[State], str] | None = None
    """By default a position is written as the moves played."""
    read_state: Callable[[str], State] | None = None

    def __post_init__(self) -> None:
        bits = [bit for row in self.grid for bit in row if bit is not None]
        if self.grid and (
            len(set(map(len, self.grid))) != 1 or len(set(bits) & set(range(64))) != len(bits) or not bits
        ):
            raise ValueError(f"The grid of {self.name} needs equal rows of different bits, from 0 to 63.")
        if len(self.start) != 4 or self.start[3] != 0:
            raise ValueError(f"The start of {self.name} must be four integers, the last being colour 0.")
        if bool(self.repetitions or self.reversible_plies) != bool(self.irreversible):
            raise ValueError(f"{self.name} needs both irreversible() and a draw rule, or neither.")
        if bool(self.read_state) != bool(self.write_state):
            raise ValueError(f"{self.name} needs both read_state() and write_state(), or neither.")
        if not (1 <= self.most_moves <= MAX_MOVES and 1 <= self.most_points < PLAYING):
            raise ValueError(
                f"{self.name} needs most_moves from 1 to {MAX_MOVES:,} and most_points from 1 to {PLAYING - 1}."
            )
        object.__setattr__(self, "start", tuple(map(signed, self.start)))

    def position(self, text: str | None = None) -> Position:
        """The initial position, or the one that `text` describes."""
        return Position(self, self.start) if text is None else read_position(self, text)

    def perft(self, depth: int, position: Position | None = None) -> int:
        """The number of ways to play exactly `depth` plies, with no draw rules."""
        if not 0 <= depth <= MAX_PERFT_DEPTH:
            raise ValueError(f"The depth of perft must be from 0 to {MAX_PERFT_DEPTH}, not {depth}.")
        state = self.start if position is None else self.state_of(position)
        return kernels.perft(self.rules, self._reply_counter, state, operator.index(depth)) if depth else 1

    def random_games(self, games: int, seed: int = 0) -> int:
        """Plays games of uniformly random moves, on one thread. Returns the number of plies played."""
        if games < 0:
            raise ValueError(f"The number of games cannot be negative, and is {games}.")
        line = np.tile(np.array(self.start, np.int64), (MAX_PLIES + 1, 1))
        return kernels.random_games(self.rules, line, operator.index(games), key_for(seed, "random games"))

    def state_of(self, position: Position) -> State:
        """The state of a position, which must be of this game."""
        if not isinstance(position, Position):
            raise TypeError(f"Expected a position of {self.name}, from its position(), not {position!r}.")
        if position.game.name != self.name:
            raise ValueError(f"This is a position of {position.game.name}, not of {self.name}.")
        return position.state

    @cached_property
    def rules(self) -> Rules:
        """The game as kernels take it. Compiles it, the first time."""
        legal_moves, play, status = self.linkable
        dice = self.dice
        return Rules(
            kernels.LEGAL_MOVES.address(legal_moves),
            kernels.PLAY.address(play),
            kernels.STATUS.address(status),
            self._address(self.irreversible, kernels.IRREVERSIBLE),
            self._address(dice.chances if dice else None, kernels.CHANCES),
            self._address(dice.roll if dice else None, kernels.ROLL),
            self.repetitions,
            self.reversible_plies,
            self.most_moves,
            self.most_points,
        )

    def describe(self, state: State) -> str:
        """A board in an error message. It calls none of the rules, since they may be at fault."""
        text = self.write_state(state) if self.write_state else f"the state {state}"
        return f"{text}\n{Position(self, state).diagram()}"

    def _address(self, function: Callable[..., Any] | None, interface: Interface) -> int:
        return interface.address(linkable(function, interface, self.describe)) if function else 0

    @cached_property
    def cells(self) -> int:
        """A word with a bit for each cell of the grid."""
        return signed(sum(1 << bit for row in self.grid for bit in row if bit is not None))

    @cached_property
    def hop_addresses(self) -> tuple[int, int]:
        """Those of `hops`, or zeros."""
        action, partway = self.hops or (None, None)
        return self._address(action, kernels.ACTION), self._address(partway, kernels.PARTWAY)

    @cached_property
    def linkable(self) -> tuple[Any, Any, Any]:
        """`legal_moves`, `play` and `status`, for a kernel that is worth compiling anew for each game."""
        legal_moves = linkable(self.legal_moves, kernels.LEGAL_MOVES, self.describe)
        status = linkable(self.status, kernels.STATUS, self.describe)
        if not (is_ours(legal_moves) and is_ours(status)):
            legal_moves = self._counting_checked(legal_moves, status)
        return legal_moves, linkable(self.play, kernels.PLAY, self.describe), status

    def _counting_checked(self, legal_moves: Any, status: Any) -> Any:
        """Kernels trust the number of moves with their memory, so a user's is checked on every board."""

        def refuse(state: State, count: int) -> State:
            if count:
                cause = f"must return the number of moves that it wrote, up to {self.most_moves}, not {count}"
            else:
                cause = "finds no move, so status() must say LOST, DRAWN or WON. A pass must be a move"
            raise UserCodeError.of(self.legal_moves, self.describe(state), cause)

        refusal = kernels.PLAY.link(refuse)

        def checked(state: State, moves: Ints) -> int:
            count: int = legal_moves(state, moves)
            if not 0 <= count <= len(moves) or (count == 0 and status(state) >= PLAYING):
                refusal(state, count)
            return count

        return inline(checked)

    @cached_property
    def _reply_counter(self) -> int:
        if not self.count_moves:
            return 0
        legal_moves, play, _ = self.linkable
        count_moves = linkable(self.count_moves, kernels.COUNT_MOVES, self.describe)
        return kernels.reply_counter(legal_moves, play, count_moves, self.most_moves)

    def __repr__(self) -> str:
        return f"<Game {self.name}>"

    def __deepcopy__(self, memo: object) -> "Game":
        return self

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # addresses do not travel

    def __reduce_ex__(self, protocol: Any) -> Any:
        from boardlearn_envs import GAMES

        # A built-in game travels by name, so that the other side uses its own cached kernels.
        return (built_in, (self.name,)) if GAMES.get(self.name) is self else super().__reduce_ex__(protocol)


def built_in(name: str) -> Game:
    from boardlearn_envs import GAMES

    if name not in GAMES:
        raise ValueError(f"There is no game called {name!r}. Choose {', '.join(GAMES)}, or give a Game.")
    return GAMES[name]
