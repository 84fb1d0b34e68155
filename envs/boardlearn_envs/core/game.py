"""A game, and what Python can ask of it."""

import operator
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from itertools import takewhile
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from boardlearn_envs.board import Board
from boardlearn_envs.board.grid_board import GridBoard
from boardlearn_envs.board.look import Look
from boardlearn_envs.core.linking import Linked
from boardlearn_envs.core.move import Move, keyed_move, numbered_move
from boardlearn_envs.core.parts import Advice, Dice, Notation, Rulebook, check_parts
from boardlearn_envs.core.position import Position
from boardlearn_envs.core.probes import Probe, probe_of
from boardlearn_envs.core.text import read_position
from boardlearn_envs.kernels import hops as hopping
from boardlearn_envs.kernels import one_board
from boardlearn_envs.kernels import rules as kernels
from boardlearn_envs.kernels.grid import Grid
from boardlearn_envs.kernels.randomness import key_for
from boardlearn_envs.kernels.rules import MAX_PLIES, Bools, Ints, Rules
from boardlearn_envs.kernels.states import Form, State, States

MAX_PERFT_DEPTH = 64
_NUMBERS_OF_THE_RULES = "repetitions", "reversible_plies", "most_points"
_CODE_OF_THE_RULES = "legal_moves", "play", "status", "irreversible", "dice"
_PARTS = {"rules": Rulebook, "notation": Notation, "look": Look, "advice": Advice}
# An entry point, as Gymnasium has: the compiler of classes is loaded only for a user who brings one.
_GAME_OF = "boardlearn_envs.objects.making:game_of"

GAMES: dict[str, "Game"] = {}
"""The built-in games by name. Importing the package fills this in."""


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Game:
    """A game for two sides.

    Give it its parts whole, or give their fields as keywords, as in `Game(name=…, play=…, grid=…)`.
    """

    name: str
    rules: Rulebook
    notation: Notation
    look: Look
    advice: Advice

    if TYPE_CHECKING:  # Any part's field is also an attribute of the game. Our own code uses only these.
        start: ClassVar[State]
        dice: ClassVar[Dice | None]
        sides: ClassVar[tuple[str, str]]

    def __init__(self, *, name: str, **given: Any) -> None:
        vars(self)["name"] = name
        for key, kind in _PARTS.items():
            own = {field.name: given.pop(field.name) for field in fields(kind) if field.name in given}
            vars(self)[key] = replace(given.pop(key), **own) if key in given else kind(**own)
        if given:
            raise TypeError(f"Game() got an unexpected keyword argument {next(iter(given))!r}")
        self.__post_init__()

    def __post_init__(self) -> None:
        for key in _PARTS:
            vars(self).update(vars(getattr(self, key)))
        self.layout  # noqa: B018 (it refuses a faulty grid)
        check_parts(self.name, self.rules, self.notation, self.look)

    @staticmethod
    def of(rules: object) -> "Game":
        """The game that a class or an object describes, as in `Game.of(Gomoku)`, or `openspiel:NAME`."""
        game: Game = resolve_name(_GAME_OF)(rules)
        return game

    # The rules

    def position(self, text: Any = None) -> Position:
        """The initial position, or the one that `text` describes."""
        if not isinstance(text, str | None):
            raise TypeError(f"A position of {self.name} is given as its text, not as {text!r:.60}.")
        start = Position(self, self.start)
        return start if text is None else read_position(start, text)

    def perft(self, depth: int, position: Position | None = None) -> int:
        """The number of ways to play exactly `depth` plies, with no draw rules."""
        if self.dice:
            raise ValueError(f"perft counts the moves of a game without chance, and {self.name} has dice.")
        if not 0 <= depth <= MAX_PERFT_DEPTH:
            raise ValueError(f"The depth of perft must be from 0 to {MAX_PERFT_DEPTH}, not {depth}.")
        state = self.start if position is None else self.state_of(position)
        if depth == 0:
            return 1
        return kernels.perft(
            self.linked.rules, self.linked.reply_counter, np.array(state), operator.index(depth)
        )

    def random_games(self, games: int, seed: int = 0) -> int:
        """Plays games of uniformly random moves, on one thread. Returns the number of plies played."""
        if games < 0:
            raise ValueError(f"The number of games cannot be negative, and is {games}.")
        states = np.tile(np.array(self.start), (MAX_PLIES + 1, 1))
        return kernels.random_games(
            self.linked.rules, states, operator.index(games), key_for(seed, "random games")
        )

    @cached_property
    def form(self) -> Form:
        return Form(len(self.start), self.describe)

    @cached_property
    def linked(self) -> Linked:
        observation = self.look.observation
        return Linked(self.form, self.rules, self.notation.hops, observation.write if observation else None)

    # Defaults that a game made from objects overrides: see `objects/game.py`

    @property
    def compiled(self) -> bool:
        """Whether the rules run as machine code, and not as Python."""
        return True

    @property
    def points_are_bounded(self) -> bool:
        """Whether `most_points` is a true bound. If it is a guess from random games, no verdict uses it."""
        return True

    def current(self) -> "Game":
        """This game, or a new one if it was made from a class that has been changed since."""
        return self

    def notice_changes(self) -> bool:
        """Whether the game's class has changed since the game was made. If so, the rules switch to Python."""
        return False

    def audit(self, states: States, rolls: Any, codes: Ints) -> None:
        """Replays these plies in Python, and switches the rules to Python if the machine code disagrees."""

    def surprises(self) -> list[str]:
        """Warnings about boards that play has reached, and that do not fit what random games showed."""
        return []

    def detours_to(self, states: States) -> Ints:
        """The detours that another process, or a resumed run, needs in order to play on from these states.

        A detour stands for an object that does not fit in a state: see `objects/detours.py`.
        """
        return np.empty((0, 0), np.int64)

    def learn_detours(self, detours: Ints) -> None:
        """Keeps the detours that `detours_to` gave."""

    def origins_of(self, states: States) -> dict[int, Any]:
        """The objects that were set up by hand, from which any of these states come."""
        return {}

    def travelling_detours(self, states: States) -> object:
        """An object to pickle with these states, so that the process which unpickles them can play on."""
        return None

    def forgetting_detours(self) -> AbstractContextManager[None]:
        """A block after which this thread's new detours are forgotten, unless `learn_detours` kept them."""
        return nullcontext()

    def source_of(self, part: str) -> str:
        """The user's name for a part of a state, such as `self.board`, for use in messages."""
        return f"the {part}"

    @property
    def past(self) -> Sequence[str]:
        """The attributes in which the game's objects record earlier boards. They are not learned from."""
        return ()

    @property
    def blindness(self) -> str | None:
        """Why the numbers in the states cannot tell different boards apart, or None if they can."""
        return None

    @property
    def modules(self) -> Collection[str]:
        """The names of the user's modules that hold the game's class, and all that the class uses."""
        return ()

    def remarks(self) -> list[str]:
        """Notes for the game's author, which are shown before training."""
        return []

    # These call machine code with no Python in between, since Position uses them at every ply.

    @cached_property
    def moves_in(self) -> Callable[[State], Sequence[int]]:
        """The codes of a board's legal moves. Any dice must have been rolled."""
        return partial(one_board.moves_in(), self.linked.rules, 0)

    @cached_property
    def ordered_moves_in(self) -> Callable[[State], Sequence[int]]:
        """The codes of a board's legal moves, sorted by `move_order` if the game has one."""
        return partial(one_board.moves_in(), self.linked.rules, self._move_order)

    @property
    def _move_order(self) -> int:
        return self.linked.address(self.notation.move_order, one_board.MOVE_ORDER)

    @cached_property
    def after_move(self) -> Callable[[State, int], tuple[State, bool]]:
        """The board that a legal move leads to, and whether the move is irreversible."""
        return partial(one_board.after_move(), self.linked.rules)

    @cached_property
    def after_roll(self) -> Callable[[State, int], tuple[State, bool]]:
        """The board that a possible roll leads to, and whether the same side's move follows."""
        return partial(one_board.after_roll(), self.linked.rules)

    @cached_property
    def last_status(self) -> Callable[[tuple[State, ...], State], int]:
        """A board's status with the draw rules, given the earlier boards since the last irreversible move."""
        return partial(one_board.last_status(), self.linked.rules)

    def plain_moves_in(self, state: State) -> Sequence[Move]:
        """A board's legal moves, if each `Move` can be made from its code alone. Otherwise it is empty."""
        return ()

    def moves_as_read(self, state: State, ordered: Sequence[int]) -> list[Move]:
        """The `Move` for each code from `ordered_moves_in`, in reading order."""
        if not (write := self.notation.write_move):
            return list(map(numbered_move, sorted(ordered)))
        if self.notation.move_order:
            text = partial(write, state)
            return [Move(text, code, code) for code in ordered]
        return [one[2] for one in sorted([keyed_move(write(state, code), code) for code in ordered])]

    def successors(self, state: State) -> Iterator[tuple[int, State, bool]]:
        """Each move, the board that it leads to, and whether it is irreversible."""
        return ((code, *self.after_move(state, code)) for code in self.moves_in(state))

    def statuses(self, states: States | Sequence[State]) -> Ints:
        """Each board's status, ignoring the draw rules."""
        conditions = np.empty(len(states), np.int64)
        kernels.statuses(self.linked.rules, self.rows(states), conditions)
        return conditions

    def rows(self, states: States | Sequence[State]) -> States:
        """States as kernels take them."""
        return np.ascontiguousarray(states, np.int64).reshape(len(states), len(self.start))

    def chances_in(self, state: State) -> Sequence[float]:
        """Each roll's probability, by its number. Empty if the board waits for no roll."""
        return one_board.chances_in()(self.linked.rules, state) if self.dice else ()

    def actions_in(self, state: State, move: int) -> list[int]:
        """The actions that make a move."""
        hops, words = self.linked.hops, np.array(state)
        actions = (hopping.action_after(hops, words, move, made, move) for made in range(hopping.MAX_HOPS))
        return list(takewhile(lambda action: action != kernels.NO_MOVE, actions))

    def next_actions(self, state: State, begun: int, made: int) -> dict[int, int]:
        """The actions that can follow the first `made` actions of the move `begun`.

        Each is mapped to a whole move that continues with it.
        """
        hops, words, room = self.linked.hops, np.array(state), np.empty(self.rules.most_moves, np.int64)
        moves = room[: hopping.list_candidates(self.linked.rules, hops, words, begun, made, room)].tolist()
        by_action = {hopping.action_after(hops, words, begun, made, move): move for move in moves}
        by_action.pop(kernels.NO_MOVE, None)
        return by_action

    def after_hops(self, state: State, move: int, made: int) -> State:
        """The board after the first `made` actions of a move."""
        board = np.array(state)
        hopping.board_after(self.linked.hops, np.array(state), move, made, board)
        return tuple(board.tolist())

    def as_listed(self, state: State, move: int) -> int:
        """The legal move that leads to the same board as `move`, whose actions may be in another order."""
        room = np.empty(self.rules.most_moves, np.int64)
        return hopping.listed_move(self.linked.rules, self.linked.hops, np.array(state), move, room)

    def impossible(self, states: States) -> Bools:
        """For each row of integers, whether it is plainly no board of this game."""
        states = self.rows(states)
        faulty: Bools = (states[:, -1] & ~1) != 0
        if self.layout:
            faulty |= self.layout.impossible(states)
        self.linked.mark_impossible(states, faulty)
        return faulty

    # Moves, rolls and boards in the game's own terms

    def code_of(self, state: State, value: object) -> int | None:
        """The code of the move that has this `value`, or None if moves cannot be given by value.

        Most games refuse a bare number, since it could mean a move's text or an action.
        """
        return None

    def roll_names(self, state: State) -> Sequence[str]:
        """The name of each roll, indexed by its number, on a board that waits for a roll."""
        return self.dice.names if self.dice else ()

    def roll_texts(self, state: State) -> Sequence[str]:
        """Each roll as it is shown to a person, indexed by its number."""
        return self.roll_names(state)

    def unwrap(self, state: State) -> Any:
        raise AttributeError(f"{self.name} was not made from a class, so read a position's state instead.")

    def other_start(self) -> State | None:
        """The initial board with the other colour to move, if it is known how to make that."""
        if not self.layout:
            return None
        own, foes, third, colour = self.start
        return (own, foes, third, 1 - colour) if self.look.turns else (foes, own, third, 1 - colour)

    def path_to(self, state: State) -> list[str] | None:
        """Plies that lead from the initial board to this one, if any are known."""
        return None

    # The board

    @cached_property
    def board(self) -> Board:
        board: Board = (self.look.own_board or (GridBoard if self.layout else Board))(self)
        return board

    @cached_property
    def layout(self) -> Grid | None:
        """The grid, with all that can be read from it."""
        look = self.look
        try:
            return Grid(look.grid, look.turns, look.symbols) if len(look.grid) else None
        except ValueError as error:
            raise ValueError(f"The grid of {self.name} needs {error}.") from None

    @property
    def cells(self) -> int:
        """A word with a bit for each cell of the grid."""
        return self.layout.mask if self.layout else 0

    def moves_by_cell(self) -> dict[int | None, str]:
        """The text of the move that fills each cell, keyed by the cell's bit.

        Empty unless the first moves show that a move's code is the bit of the cell that it fills.
        """
        grid, state = self.layout, self.start
        if not grid or self.notation.hops or max(grid.bits) >= self.notation.actions:
            return {}
        if chances := self.chances_in(state):
            state, move_follows = self.after_roll(state, chances.index(max(chances)))
            if not move_follows:
                return {}
        first = [grid.fills(state, after, move) for move, after, _ in self.successors(state)]
        if not any(first) or first.count(False) > 1:  # one may be a pass
            return {}
        with suppress(Exception):  # write_move() need not cope with a move that is not legal
            write = self.notation.write_move
            return {bit: write(state, bit) if write else str(bit + 1) for bit in grid.bits}
        return {}

    def describe(self, state: State) -> str:
        """A board's text for an error message. None of the rules is called, since they may be at fault."""
        state = tuple(map(int, state))
        text = self.notation.write_state(state) if self.notation.write_state else f"the state {state}"
        return f"{text}\n{self.board.diagram(state)}" if self.look.diagram or self.layout else text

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

    def identity(self, state: State) -> Hashable:
        """A key that is equal for two states if they stand for the same position."""
        return state

    def for_solving(self) -> tuple[Rules, Callable[[State], State]]:
        """Rules in which each position has just one state, and a function that maps any state to that one."""
        return self.linked.rules, lambda state: state

    @cached_property
    def probe(self) -> Probe:
        return probe_of(self)

    def has_rules_of(self, other: Self) -> bool:
        """Whether two games are one, whatever their names: they have the same functions or the same probe."""
        if self is other:
            return True
        if any(getattr(self.rules, name) != getattr(other.rules, name) for name in _NUMBERS_OF_THE_RULES):
            return False
        if all(getattr(self.rules, name) == getattr(other.rules, name) for name in _CODE_OF_THE_RULES):
            return True
        ours, theirs = self.probe, other.probe
        return ours.digest == theirs.digest and np.array_equal(ours.boards, theirs.boards)

    def told_from(self, other: Self) -> str:
        """Names this game for a message which says that it is not the other."""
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
        return {field.name: getattr(self, field.name) for field in fields(self)}  # addresses do not travel

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self.__post_init__()


def _built_in(name: str) -> Game:
    return GAMES[name]
