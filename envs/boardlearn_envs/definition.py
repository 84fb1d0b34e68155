"""What a game supplies."""

import contextlib
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numba
import numpy as np

from boardlearn_envs import rules as kernels
from boardlearn_envs.grid import Grid, Labels, Names, Rows
from boardlearn_envs.grid_look import GridLook
from boardlearn_envs.guards import counting_checked
from boardlearn_envs.hops import (
    ACTION,
    MAX_HOPS,
    ORDERS,
    PARTWAY,
    HopAddresses,
    Hops,
    actions_of,
    board_after,
)
from boardlearn_envs.jit import Interface, UserCodeError, address_of, is_ours, kernel
from boardlearn_envs.jit.bits import signed
from boardlearn_envs.options import Dice, Observation, Pruning
from boardlearn_envs.picture import Picture, Pixels, picture_of_text
from boardlearn_envs.rules import (
    MAX_MOVES,
    MAX_ROLLS,
    PLAYING,
    Bools,
    Ints,
    Rules,
    State,
    States,
)
from boardlearn_envs.states import MAX_WORDS, TRANSITION, Form

OBSERVE = Interface(numba.void, numba.int64, numba.int64, numba.int8[::1])
POSSIBLE = Interface(numba.boolean, numba.int64)
_possible = POSSIBLE.call


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Definition:
    """The fields of a `Game`, and what follows from them for a bare state.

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
    read_move: Callable[[State, str, Iterable[int]], list[int]] | None = None
    """Those of the legal moves that a text can mean. By default, the one that is written so.

    It may raise a ValueError that says why the text is no legal move.
    """
    write_state: Callable[[State], str] | None = None
    """By default a position is written as the moves played."""
    read_state: Callable[[str], State] | None = None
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
        if not 2 <= len(self.start) <= MAX_WORDS or self.start[-1] != 0:
            raise ValueError(
                f"The start of {self.name} must be from 2 to {MAX_WORDS:,} integers, the last being "
                f"colour 0. It has {len(self.start):,}."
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

    @cached_property
    def form(self) -> Form:
        return Form(len(self.start), self.describe)

    @cached_property
    def rules(self) -> Rules:
        """The game as kernels take it. Compiles it, the first time."""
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
        )

    def moves_in(self, state: State) -> list[int]:
        """The codes of the legal moves. Any dice must have been rolled."""
        moves = np.empty(self.most_moves, np.int64)
        codes: list[int] = moves[: kernels.moves_of(self.rules.legal_moves, np.array(state), moves)].tolist()
        return codes

    def successors(self, state: State) -> Iterator[tuple[int, State, bool]]:
        """Each move, the board that it leads to, and whether it is irreversible."""
        moves, resets = np.empty(self.most_moves, np.int64), np.empty(self.most_moves, np.bool_)
        boards = np.empty((self.most_moves, len(state)), np.int64)
        n = kernels.successors(self.rules, np.array(state), moves, boards, resets)
        return zip(moves[:n].tolist(), map(tuple, boards[:n].tolist()), resets[:n].tolist(), strict=True)

    def statuses(self, states: States | Sequence[State]) -> Ints:
        """Each board's, with no draw rules."""
        conditions = np.empty(len(states), np.int64)
        kernels.statuses(self.rules, self.rows(states), conditions)
        return conditions

    def rows(self, states: States | Sequence[State]) -> States:
        """States as kernels take them."""
        return np.ascontiguousarray(states, np.int64).reshape(len(states), len(self.start))

    def chances_in(self, state: State) -> list[float]:
        """Each roll's probability, by its number. Empty if the board waits for no roll."""
        if not self.dice:
            return []
        probabilities = np.zeros(MAX_ROLLS)
        count = kernels.chances_of(self.rules, np.array(state), probabilities)
        chances: list[float] = probabilities[:count].tolist()
        return chances

    def after_move(self, state: State, move: int) -> tuple[State, bool]:
        """The board that a legal move leads to, and whether the move is irreversible."""
        irreversible = kernels.after_move(self.rules, words := np.array(state), move)
        return tuple(words.tolist()), irreversible

    def after_roll(self, state: State, number: int) -> tuple[State, bool]:
        """The board that a possible roll leads to, and whether the same side's move follows."""
        move_follows = kernels.after_roll(self.rules, words := np.array(state), number)
        return tuple(words.tolist()), move_follows

    def actions_in(self, state: State, move: int) -> list[int]:
        """The actions that make a move."""
        actions = np.empty(MAX_HOPS, np.int64)
        made: list[int] = actions[: actions_of(self.hop_addresses, np.array(state), move, actions)].tolist()
        return made

    def after_hops(self, state: State, move: int, made: int) -> State:
        """The board in the middle of a move."""
        board_after(self.hop_addresses, np.array(state), move, made, board := np.array(state))
        return tuple(board.tolist())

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
        return HopAddresses(*map(self._address, functions, (ACTION, PARTWAY, ORDERS)))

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
        if not (is_ours(legal_moves) and is_ours(status)):
            legal_moves = counting_checked(form, legal_moves, status, self.most_moves, self._fault_in_moves)
        return legal_moves, form.linked(self.play, TRANSITION), status

    def _fault_in_moves(self, state: State, cause: str) -> UserCodeError:
        return UserCodeError.of(self.legal_moves, self.describe(state), cause)

    @cached_property
    def _reply_counter(self) -> int:
        if not self.count_moves:
            return 0
        legal_moves, play, _ = self.linkable
        count_moves = self.form.linked(self.count_moves, kernels.COUNT_MOVES)
        return kernels.reply_counter(self.form, legal_moves, play, count_moves, self.most_moves)

    # Pieces and looks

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

    @cached_property
    def cell_labels(self) -> list[list[str]]:
        """What each cell is called, in rows as the first colour sees them. Empty where it has no name."""
        names = self._moves_by_cell() if self.labels is None else {}
        labels = self.labels or [[names.get(bit) for bit in row] for row in self.grid]
        return [
            ["" if bit is None or label is None else str(label) for bit, label in zip(*rows, strict=True)]
            for rows in zip(self.grid, labels, strict=True)
        ]

    def _moves_by_cell(self) -> dict[int | None, str]:
        """The move that fills each cell, if a move's code is its cell's bit, as the first moves show."""
        grid, state = self.layout, self.start
        if not grid or self.hops or max(grid.bits) >= self.actions:
            return {}
        if chances := self.chances_in(state):
            state, move_follows = self.after_roll(state, chances.index(max(chances)))
            if not move_follows:
                return {}
        first = [grid.fills(state, after, move) for move, after, _ in self.successors(state)]
        if not any(first) or first.count(False) > 1:  # one may be a pass
            return {}
        with contextlib.suppress(Exception):  # write_move() need not cope with a move that is not legal
            return {
                bit: self.write_move(state, bit) if self.write_move else str(bit + 1) for bit in grid.bits
            }
        return {}

    @cached_property
    def piece_readers(self) -> list[Callable[[State], Names]]:
        """The functions behind a position's `own`, `opposing` and `kings`."""
        if pieces := self.pieces:
            return [
                lambda state: frozenset(pieces(state)[0]),
                lambda state: frozenset(pieces(state)[1]),
                lambda state: frozenset(pieces(state)[2]),
            ]
        if not self.layout:
            raise ValueError(f"{self.name} has no grid and no pieces(), so read a position's state instead.")
        return self.layout.readers(self.cell_labels)

    def diagram_of(self, state: State) -> str:
        if self.diagram:
            return self.diagram(state)
        return self.layout.diagram(state) if self.layout else "\n".join(map(str, state[:-1]))

    def svg_of(self, state: State, *, flipped: bool = False, marked: Collection[int] = ()) -> str:
        """A grid can be flipped, and have cells marked, counting from 0 row by row."""
        title = f"{self.name}, {self.sides[state[-1]]} to move"
        look = self._grid_look
        return look.svg(state, title, flipped, marked) if look else self._picture(state).svg(title)

    def pixels_of(self, state: State) -> Pixels:
        return self._grid_look.pixels(state) if self._grid_look else self._picture(state).pixels()

    @cached_property
    def _grid_look(self) -> GridLook | None:
        if self.draw or not self.layout:
            return None
        return GridLook(self.layout, self.sides, self.cell_labels, self.drops)

    def _picture(self, state: State) -> Picture:
        return self.draw(state) if self.draw else picture_of_text(self.diagram_of(state))

    def describe(self, state: State) -> str:
        """A board in an error message. It calls none of the rules, since they may be at fault."""
        state = tuple(map(int, state))
        text = self.write_state(state) if self.write_state else f"the state {state}"
        return f"{text}\n{self.diagram_of(state)}" if self.diagram or self.layout else text

    def __repr__(self) -> str:
        return f"<Game {self.name}>"

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # addresses do not travel


@kernel
def _mark_impossible(address: int, states: States, faulty: Bools) -> None:
    for row in range(len(states)):
        faulty[row] = faulty[row] or not _possible(address, (address_of(states[row]),))
