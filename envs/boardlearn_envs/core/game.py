"""A game: its rules, its notation and its board."""

import operator
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, fields
from functools import cached_property, partial
from itertools import takewhile
from typing import Any, ClassVar, NamedTuple, NoReturn, Self

import numba
import numpy as np

from boardlearn_envs.board import Board
from boardlearn_envs.board.grid_board import GridBoard
from boardlearn_envs.core.move import Move, keyed_move, numbered_move
from boardlearn_envs.core.position import Position
from boardlearn_envs.core.probes import Probe, probe_of
from boardlearn_envs.kernels import hops as hopping
from boardlearn_envs.kernels import one_board
from boardlearn_envs.kernels import rules as kernels
from boardlearn_envs.kernels.grid import Grid, Labels, Rows
from boardlearn_envs.kernels.hops import HopAddresses, Hops
from boardlearn_envs.kernels.randomness import key_for
from boardlearn_envs.kernels.rules import (
    MAX_MOVES,
    MAX_PLIES,
    MAX_ROLLS,
    PLAYING,
    Bools,
    Bytes,
    Floats,
    Ints,
    Rules,
)
from boardlearn_envs.kernels.states import MAX_WORDS, TRANSITION, Form, State, States
from boardlearn_envs.picture import Picture
from boardlearn_jit import (
    Interface,
    UserCodeError,
    address_of,
    by_address,
    inline,
    is_in_project,
    kernel,
)
from boardlearn_jit.bits import signed

OBSERVE = Interface(numba.void, numba.int64, numba.int64, numba.int8[::1])
POSSIBLE = Interface(numba.boolean, numba.int64)
_possible = POSSIBLE.call

MAX_PERFT_DEPTH = 64
_NUMBERS_OF_THE_RULES = "repetitions", "reversible_plies", "most_points"
_CODE_OF_THE_RULES = "legal_moves", "play", "status", "irreversible", "dice"

GAMES: dict[str, "Game"] = {}
"""The built-in games by name, which the package enters here as it is imported."""


class Dice(NamedTuple):
    """For a game with chance, which may come before any move."""

    names: Sequence[str]
    """Each roll as it is written. A roll's number is its place here."""
    chances: Callable[[State, Floats], int]
    """Writes each roll's probability and returns their number: 0 if the board waits for no roll."""
    roll: Callable[..., State | None]
    """As `play`, for a roll's number. It may change the mover, end the game, or be followed by another."""
    read_roll: Callable[[str], str] | None = None
    """Plain Python: the name of the roll that a text means, if a roll can be written in several ways."""
    before_roll: Callable[[State], State] | None = None
    """Plain Python: a state without its roll, if `read_state` can give one whose dice are rolled."""


class Pruning(NamedTuple):
    """How boldly the engine cuts its search short. The margins are in Ṽ's units, where a win is worth 100."""

    cut_margin: float = 1.0
    """ProbCut trusts a shallow search that clears the bound by this much a ply. Infinity means never."""
    window: float = 3.0
    """Each deeper search first expects a value this near to the last: its aspiration window. 0 means none."""
    full_moves: int = 2
    """So many of a board's moves are searched to the full depth. Later ones are reduced."""
    fade: float = 0.25
    """The share of Ṽ that is gone when reversible plies reach their limit."""


class Observation(NamedTuple):
    """What an agent sees in an environment: an array of whole numbers from 0 to `most`."""

    shape: tuple[int, ...]
    write: Callable[[State, int, Bytes], None]
    """`write(state, viewer, seen)` fills in a flat array of zeros, for the side whose colour is `viewer`."""
    most: int = 1


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Game:
    """A game for two sides.

    A state is some integers, of which the last is the colour of the side to move, 0 or 1. The others mean
    what the game likes, unless it has a `grid`. A move is a non-negative integer. Functions are compiled by
    Numba, except those that deal in text, pictures and sets.
    """

    name: str
    start: State = (0, 0, 0, 0)
    legal_moves: Callable[[State, Ints], int]
    """Writes the moves into the array and returns their number, which is 0 once the game is over."""
    play: Callable[..., State | None]
    """`play(state, move)` gives the next state, with any mover. Unless a state has four words, it is
    `play(state, move, after)`, and changes `after`, which begins as a copy of the state."""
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
    grid: Rows = ()
    """The bit of each cell, in rows from the top; None where no piece can stand.

    With a grid, a state's first word is the mover's pieces and its second is the opponent's. The game then
    needs no `possible`, `pieces`, `observation`, `diagram` or `draw`, though it may give them.
    """
    labels: Labels | None = None
    """What each cell is called, in rows as the first colour sees them. By default, the move that fills it."""
    drops: bool = False
    """Whether pieces are dropped into columns, and drawn so."""
    turns: bool = False
    """Whether the second colour's states show the board turned round."""
    sides: tuple[str, str] = ("X", "O")
    symbols: tuple[str, str] = ("X", "O")
    """Each side's piece in a diagram. A second letter is for a piece whose bit is set in the third word."""
    kinds: tuple[str, str] = ("piece", "crowned piece")
    """What a piece on a grid is called, and one that has the second letter."""
    irreversible: Callable[[State, int], bool] | None = None
    """Whether no earlier board can recur after this move. By default none ever can."""
    repetitions: int = 0
    """The game is drawn when a board occurs this many times."""
    reversible_plies: int = 0
    """The game is drawn after this many reversible plies in a row."""
    hops: Hops | None = None
    count_moves: Callable[[State], int] | None = None
    """A quicker way to the number of legal moves, for `perft`. It may give −1, to have them listed."""
    opening_plies: int = 2
    """The number of random plies that makes a varied and still fair opening."""
    pruning: Pruning = Pruning()  # noqa: RUF009 (a tuple)
    write_move: Callable[[State, int], str] | None = None
    """By default a move is written as its number, counting from 1."""
    move_order: Callable[[State, int], int] | None = None
    """A number by which moves sort as their texts do. With it, a move is written only when it is read."""
    read_move: Callable[[State, str, Iterable[int]], list[int]] | None = None
    """Those of the legal moves that a text can mean. By default, the one that is written so.

    It may raise a ValueError that says why the text is no legal move.
    """
    write_state: Callable[[State], str] | None = None
    """By default a position is written as the moves played."""
    read_state: Callable[[str], State] | None = None
    left_out: Callable[[str], str] | None = None
    """A sentence on what a position's text holds that this game cannot play, or nothing."""
    possible: Callable[[State], bool] | None = None
    """Whether a state is one that the rules can safely be given."""
    pieces: Callable[[State], tuple[Iterable[Hashable], Iterable[Hashable], Iterable[Hashable]]] | None = None
    """Where the mover's pieces are, the opponent's, and the kings."""
    observation: Observation | None = None
    diagram: Callable[[State], str] | None = None
    """The board as text."""
    draw: Callable[[State], Picture] | None = None
    """The board as a picture, of the same size for every state."""
    ending: Callable[[State, tuple[str, str]], tuple[str, int]] | None = None
    """Given a final board and `sides`: why the game is over, and a bit for each cell that decides it."""
    refusal: Callable[[State, int | None, int | None, int], str] | None = None
    """`refusal(state, source, target, hops)`: why a piece cannot go from one cell's bit to another's.

    A new piece has no source, and one that is only picked up has no target. `hops` are made of this move.
    """
    own_board: type[Board] | None = None
    """For a game whose places are no grid."""

    of: ClassVar[Callable[["type | str"], "Game"]]
    """`Game.of(Gomoku)`: the game that a plain class describes, or that `openspiel:NAME` names."""
    wraps_objects: ClassVar[bool] = False
    """Whether it was made so."""
    usual_moves: ClassVar[int] = 0
    """The room for moves that a class usually needs. Given too little, `legal_moves` still counts them."""

    def __post_init__(self) -> None:
        if self.labels is not None and (
            not self.layout or [*map(len, self.labels)] != [*map(len, self.grid)]
        ):
            raise ValueError(f"The labels of {self.name} need a grid, and must have its rows and columns.")
        if not self.layout and (self.turns or self.drops):
            raise ValueError(f"{self.name} has no grid, so it can have neither turns nor drops.")
        names = self.dice.names if self.dice else ["none"]
        plain = all(isinstance(name, str) and re.fullmatch(r"[^\s:,]+", name) for name in names)
        if not (plain and 1 <= len(set(names)) == len(names) <= MAX_ROLLS):
            raise ValueError(
                f"The dice of {self.name} need from 1 to {MAX_ROLLS} different names, "
                "each a string with no space, comma or colon."
            )
        if self.observation and not 1 <= self.observation.most <= 127:
            raise ValueError(f"The observation of {self.name} is of int8, so its most must be from 1 to 127.")
        if not 2 <= len(self.start) <= MAX_WORDS or self.start[-1] not in (0, 1):
            raise ValueError(
                f"The start of {self.name} must be from 2 to {MAX_WORDS:,} integers, the last being "
                f"a colour, 0 or 1. It has {len(self.start):,}."
            )
        if len(self.start) != 4 and (self.layout or self.hops):
            raise ValueError(f"{self.name} has a grid or hops, so its state must be four integers.")
        if bool(self.repetitions or self.reversible_plies) != bool(self.irreversible):
            raise ValueError(f"{self.name} needs both irreversible() and a draw rule, or neither.")
        if bool(self.read_state) != bool(self.write_state):
            raise ValueError(f"{self.name} needs both read_state() and write_state(), or neither.")
        if not (1 <= self.most_moves <= MAX_MOVES and 1 <= self.most_points < PLAYING):
            raise ValueError(
                f"{self.name} needs most_moves from 1 to {MAX_MOVES:,} "
                f"and most_points from 1 to {PLAYING - 1}."
            )
        # Kernels are compiled for just these types.
        object.__setattr__(self, "start", tuple(map(signed, self.start)))
        margin, window, full_moves, fade = self.pruning
        pruning = Pruning(float(margin), float(window), int(full_moves), float(fade))
        object.__setattr__(self, "pruning", pruning)

    # The rules

    def position(self, text: str | None = None) -> Position:
        """The initial position, or the one that `text` describes."""
        return Position(self, self.start) if text is None else Position.read(self, text)

    def perft(self, depth: int, position: Position | None = None) -> int:
        """The number of ways to play exactly `depth` plies, with no draw rules."""
        if self.dice:
            raise ValueError(f"perft counts the moves of a game without chance, and {self.name} has dice.")
        if not 0 <= depth <= MAX_PERFT_DEPTH:
            raise ValueError(f"The depth of perft must be from 0 to {MAX_PERFT_DEPTH}, not {depth}.")
        state = self.start if position is None else self.state_of(position)
        if depth == 0:
            return 1
        return kernels.perft(self.rules, self._reply_counter, np.array(state), operator.index(depth))

    def random_games(self, games: int, seed: int = 0) -> int:
        """Plays games of uniformly random moves, on one thread. Returns the number of plies played."""
        if games < 0:
            raise ValueError(f"The number of games cannot be negative, and is {games}.")
        states = np.tile(np.array(self.start), (MAX_PLIES + 1, 1))
        return kernels.random_games(self.rules, states, operator.index(games), key_for(seed, "random games"))

    @cached_property
    def form(self) -> Form:
        return Form(len(self.start), self.describe)

    @cached_property
    def rules(self) -> Rules:
        """The game as kernels take it. Compiles it, the first time."""
        return self.rules_for(self.most_points)

    def rules_for(self, most_points: int) -> Rules:
        """The same, for a search that expects wins of up to so many points."""
        return by_address(self._unplaced_rules._replace(most_points=most_points))

    @cached_property
    def _unplaced_rules(self) -> Rules:
        (legal_moves, play, status), dice = self.linkable, self.dice
        return Rules(
            self.form.address(legal_moves, kernels.LEGAL_MOVES),
            self.form.address(play, TRANSITION),
            self.form.address(status, kernels.STATUS),
            self._address(self.irreversible, kernels.IRREVERSIBLE),
            self._address(dice.chances if dice else None, kernels.CHANCES),
            self._address(dice.roll if dice else None, TRANSITION),
            self.repetitions,
            self.reversible_plies,
            self.most_moves,
            self.most_points,
            self.most_rolls,
            self.usual_moves or self.most_moves,
        )

    @property
    def most_rolls(self) -> int:
        """The room that `chances` is given."""
        return max(len(self.dice.names), 256) if self.dice else 0

    @property
    def compiled(self) -> bool:
        """False if its rules run as Python."""
        return True

    @property
    def points_are_bounded(self) -> bool:
        """False if `most_points` is only what random games suggest. It then decides no verdict."""
        return True

    def current(self) -> "Game":
        """This game, or a new one if it was made from a class that has been changed since."""
        return self

    def notice_changes(self) -> bool:
        """Has Python take over, and gives True, if the class that it was made from has been changed since."""
        return False

    def audit(self, states: States, rolls: Any, codes: Ints) -> None:
        """Has Python take over, if it would make any of these plies otherwise than a class's machine code."""

    def surprises(self) -> list[str]:
        """What play has shown so far that random games did not."""
        return []

    def detours_to(self, states: States) -> Ints:
        """What another process, or a resumed run, must `learn_detours` before it can play on from these."""
        return np.empty((0, 0), np.int64)

    def learn_detours(self, detours: Ints) -> None:
        """Takes what `detours_to` gave."""

    def luggage(self, states: States) -> object:
        """Pickled beside these states, it teaches their detours to the process that unpickles it."""
        return _Luggage(self, detours) if len(detours := self.detours_to(states)) else None

    def forgetting_detours(self) -> AbstractContextManager[None]:
        """New detours of this thread's last only for the block, unless it learns them."""
        return nullcontext()

    def from_format_3(self, states: States) -> States:
        return states

    def remarks(self) -> list[str]:
        """What its author should know before it is learned."""
        return []

    # The next five are machine code itself, since Position calls them at every ply.

    @cached_property
    def moves_in(self) -> Callable[[State], Sequence[int]]:
        """The codes of a board's legal moves. Any dice must have been rolled."""
        return partial(one_board.moves_in(), self.rules, 0)

    @cached_property
    def ordered_moves_in(self) -> Callable[[State], Sequence[int]]:
        """The same by `move_order`, if there is one."""
        return partial(one_board.moves_in(), self.rules, self._address(self.move_order, one_board.MOVE_ORDER))

    @cached_property
    def after_move(self) -> Callable[[State, int], tuple[State, bool]]:
        """The board that a legal move leads to, and whether the move is irreversible."""
        return partial(one_board.after_move(), self.rules)

    @cached_property
    def after_roll(self) -> Callable[[State, int], tuple[State, bool]]:
        """The board that a possible roll leads to, and whether the same side's move follows."""
        return partial(one_board.after_roll(), self.rules)

    @cached_property
    def last_status(self) -> Callable[[tuple[State, ...], State], int]:
        """Given the boards since the last irreversible move, the next one's status by the draw rules."""
        return partial(one_board.last_status(), self.rules)

    def moves_as_read(self, state: State, ordered: Sequence[int]) -> list[Move]:
        """Moves from `ordered_moves_in`, in reading order."""
        if not (write := self.write_move):
            return list(map(numbered_move, sorted(ordered)))
        if self.move_order:
            text = partial(write, state)
            return [Move(text, code, code) for code in ordered]
        return [one[2] for one in sorted([keyed_move(write(state, code), code) for code in ordered])]

    def successors(self, state: State) -> Iterator[tuple[int, State, bool]]:
        """Each move, the board that it leads to, and whether it is irreversible."""
        return ((code, *self.after_move(state, code)) for code in self.moves_in(state))

    def statuses(self, states: States | Sequence[State]) -> Ints:
        """Each board's, with no draw rules."""
        conditions = np.empty(len(states), np.int64)
        kernels.statuses(self.rules, self.rows(states), conditions)
        return conditions

    def rows(self, states: States | Sequence[State]) -> States:
        """States as kernels take them."""
        return np.ascontiguousarray(states, np.int64).reshape(len(states), len(self.start))

    def chances_in(self, state: State) -> Sequence[float]:
        """Each roll's probability, by its number. Empty if the board waits for no roll."""
        return one_board.chances_in()(self.rules, state) if self.dice else ()

    def actions_in(self, state: State, move: int) -> list[int]:
        """The actions that make a move."""
        hops, words = self.hop_addresses, np.array(state)
        actions = (hopping.action_after(hops, words, move, made, move) for made in range(hopping.MAX_HOPS))
        return list(takewhile(lambda action: action != kernels.NO_MOVE, actions))

    def next_actions(self, state: State, begun: int, made: int) -> dict[int, int]:
        """Each action that can follow the first `made` of the move `begun`, with a move that goes on so."""
        hops, words, room = self.hop_addresses, np.array(state), np.empty(self.most_moves, np.int64)
        moves = room[: hopping.list_candidates(self.rules, hops, words, begun, made, room)].tolist()
        ways = {hopping.action_after(hops, words, begun, made, move): move for move in moves}
        ways.pop(kernels.NO_MOVE, None)
        return ways

    def after_hops(self, state: State, move: int, made: int) -> State:
        """The board in the middle of a move."""
        hopping.board_after(self.hop_addresses, np.array(state), move, made, board := np.array(state))
        return tuple(board.tolist())

    def as_listed(self, state: State, move: int) -> int:
        """The legal move that leads to the same board as this order of its actions."""
        room = np.empty(self.most_moves, np.int64)
        return hopping.listed_move(self.rules, self.hop_addresses, np.array(state), move, room)

    def impossible(self, states: States) -> Bools:
        """For each row of integers, whether it is plainly no board of this game."""
        states = self.rows(states)
        faulty: Bools = (states[:, -1] & ~1) != 0
        if self.layout:
            faulty |= self.layout.impossible(states)
        if self.possible:
            _mark_impossible(self._possible_address, states, faulty)
        return faulty

    def _address(self, function: Callable[..., Any] | None, interface: Interface) -> int:
        return self.form.address(self.form.linked(function, interface), interface) if function else 0

    @cached_property
    def hop_addresses(self) -> HopAddresses:
        functions = self.hops or (None, None, None)
        return HopAddresses(*map(self._address, functions, (hopping.ACTION, hopping.PARTWAY, hopping.ORDERS)))

    @cached_property
    def observation_address(self) -> int:
        return self._address(self.observation.write if self.observation else None, OBSERVE)

    @cached_property
    def _possible_address(self) -> int:
        return self._address(self.possible, POSSIBLE)

    @cached_property
    def linkable(self) -> tuple[Any, Any, Any]:
        """`legal_moves`, `play` and `status`, for a kernel that is worth compiling anew for each game."""
        form = self.form
        legal_moves = form.linked(self.legal_moves, kernels.LEGAL_MOVES)
        status = form.linked(self.status, kernels.STATUS)
        if not (is_in_project(self.legal_moves) and is_in_project(self.status)):
            legal_moves = self._guarded(legal_moves, status)
        return legal_moves, form.linked(self.play, TRANSITION), status

    def _guarded(self, legal_moves: Any, status: Any) -> Any:
        """A `legal_moves` that raises an error for a count that could crash a kernel."""

        def refuse(state: State, count: int) -> NoReturn:
            cause = f"must return the number of moves that it wrote, up to {self.most_moves}, not {count}"
            if count == 0:
                cause = "finds no move, so status() must say LOST, DRAWN or WON. A pass must be a move"
            raise UserCodeError.of(self.legal_moves, self.describe(state), cause)

        refusal = self.form.interface(numba.void, numba.int64).link(refuse)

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
        count_moves = self.form.linked(self.count_moves, kernels.COUNT_MOVES)
        return kernels.reply_counter(self.form, legal_moves, play, count_moves, self.most_moves)

    # Moves, rolls and boards in the game's own terms

    def code_of(self, value: object) -> int | None:
        """The code of a move's `value`, if it may be given so. A number could else be text, or an action."""
        return None

    def roll_names(self, state: State) -> Sequence[str]:
        """By their numbers, on a board that waits for a roll."""
        return self.dice.names if self.dice else ()

    def roll_texts(self, state: State) -> Sequence[str]:
        """The same, as a person reads them."""
        return self.roll_names(state)

    def unwrap(self, state: State) -> Any:
        raise AttributeError(f"{self.name} was not made from a class, so read a position's state instead.")

    def other_start(self) -> State | None:
        """The initial board with the other colour to move, if it is known how to make that."""
        if not self.layout:
            return None
        own, foes, third, colour = self.start
        return (own, foes, third, 1 - colour) if self.turns else (foes, own, third, 1 - colour)

    def way_to(self, state: State) -> list[str] | None:
        """Plies that lead from the initial board to this one, if any are known."""
        return None

    # The board

    @cached_property
    def board(self) -> Board:
        return (self.own_board or (GridBoard if self.layout else Board))(self)

    @cached_property
    def layout(self) -> Grid | None:
        """The grid, with all that can be read from it."""
        try:
            return Grid(self.grid, self.turns, self.symbols) if len(self.grid) else None
        except ValueError as error:
            raise ValueError(f"The grid of {self.name} needs {error}.") from None

    @property
    def has_kings(self) -> bool:
        return max(map(len, self.symbols)) > 1

    @property
    def cells(self) -> int:
        """A word with a bit for each cell of the grid."""
        return self.layout.mask if self.layout else 0

    def describe(self, state: State) -> str:
        """A board in an error message. It calls none of the rules, since they may be at fault."""
        state = tuple(map(int, state))
        text = self.write_state(state) if self.write_state else f"the state {state}"
        return f"{text}\n{self.board.diagram(state)}" if self.diagram or self.layout else text

    # Telling games apart

    def state_of(self, position: Position) -> State:
        """The state of a position, which must be of this game."""
        if not isinstance(position, Position):
            raise TypeError(f"Expected a position of {self.name}, from its position(), not {position!r}.")
        if position.game.notice_changes():
            position.forget_moves()
        if not position.game.has_rules_of(self):
            raise ValueError(f"This is a position of {position.game.told_from(self)}.")
        return position.state

    @cached_property
    def probe(self) -> Probe:
        return probe_of(self)

    def has_rules_of(self, other: Self) -> bool:
        """Whether they are one game, whatever their names: by their code, or else by what it computes."""
        if self is other:
            return True
        if any(getattr(self, name) != getattr(other, name) for name in _NUMBERS_OF_THE_RULES):
            return False
        if all(getattr(self, name) == getattr(other, name) for name in _CODE_OF_THE_RULES):
            return True
        return self.start == other.start and self.probe.digest == other.probe.digest

    def told_from(self, other: Self) -> str:
        """This game, in a message that says that it is not the other."""
        if self.name == other.name:
            return f"another {self.name}, whose rules are not those of this one"
        return f"{self.name}, not {other.name}"

    @property
    def is_built_in(self) -> bool:
        return GAMES.get(self.name) is self

    def __reduce_ex__(self, protocol: Any) -> Any:
        # A built-in game travels by name, so that the other side uses its own cached kernels.
        return (_built_in, (self.name,)) if self.is_built_in else super().__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return f"<Game {self.name}>"

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, object]:
        return {
            name: getattr(self, name) for name in (field.name for field in fields(self))
        }  # addresses do not travel


class _Luggage(NamedTuple):
    game: Game
    detours: Ints

    def __reduce__(self) -> tuple[Any, ...]:
        return self.game.learn_detours, (self.detours,)


def _built_in(name: str) -> Game:
    return GAMES[name]


@kernel
def _mark_impossible(address: int, states: States, faulty: Bools) -> None:
    for row in range(len(states)):
        faulty[row] = faulty[row] or not _possible(address, (address_of(states[row]),))
