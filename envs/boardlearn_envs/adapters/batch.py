"""Games in progress, stepped together in compiled code. Every environment is a view of such a batch."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from boardlearn_envs.adapters import observations, stepping
from boardlearn_envs.adapters.stepping import CUT_SHORT, FORFEITED
from boardlearn_envs.core.game import Game
from boardlearn_envs.core.move import IllegalMoveError, Move
from boardlearn_envs.core.position import Position
from boardlearn_envs.kernels.rules import MAX_PLIES, NO_MOVE, NO_ROLL, PLAYING, Bools, Bytes, Floats, Ints
from boardlearn_envs.kernels.states import State, States
from boardlearn_envs.picture import Pixels
from boardlearn_jit import by_address

Frame = str | Pixels
Illegal = Literal["forfeit", "raise"]
RENDER_MODES = ("ansi", "rgb_array")


class Episode(NamedTuple):
    """A game as it was played."""

    start: State
    """The first board, before its roll."""
    moves: list[int]
    rolls: list[int]
    """The number of each ply's roll, or NO_ROLL."""
    result: int | None
    """The points of the side to move at the end. None if the rules did not end the game."""


@dataclass(frozen=True)
class Played:
    """Some games of a batch, kept as arrays until someone reads them."""

    origins: list[Position]
    moves: Ints
    rolls: Ints
    plies: Ints
    status: Ints

    def __iter__(self) -> Iterator[Episode]:
        for row, (plies, status) in enumerate(zip(self.plies.tolist(), self.status.tolist(), strict=True)):
            moves, rolls = self.moves[row, :plies].tolist(), self.rolls[row, :plies].tolist()
            result = status if CUT_SHORT < status < PLAYING else None
            yield Episode(self.origins[row].before_roll.state, moves, rolls, result)


class Batch:
    """Games in progress. Dice are rolled as soon as they are due, so every board is ready for a move."""

    def __init__(self, game: Game, size: int, max_plies: int = MAX_PLIES) -> None:
        if not 1 <= max_plies <= MAX_PLIES:
            raise ValueError(f"max_plies must be from 1 to {MAX_PLIES:,}, not {max_plies}.")
        self.game, self.size, self.space = game, size, observations.space_of(game)
        memory = (game.rules.reversible_plies or 2 * MAX_PLIES) + 1 if game.rules.irreversible else 1
        self._recent = np.zeros((size, memory, len(game.start)), np.int64)
        self.moves = np.zeros((size, max_plies), np.int64)
        self.rolls = np.full((size, max_plies + 1 if game.dice else 0), NO_ROLL, np.int64)
        self.now, self.plies, self.hops, self.status = np.zeros((4, size), np.int64)
        self.states = np.tile(np.array(game.start, np.int64), (size, 1))
        self.stream = np.zeros(1, np.int64)
        """The games share one stream of random numbers."""
        self.set_origin(None)
        self.status[:] = FORFEITED  # nothing can be played before a restart
        self._origins = np.full(size, self.origin, object)
        self._positions: dict[int, Position] = {}

    @cached_property
    def boards(self) -> stepping.Boards:
        arrays = self.states, self._recent, self.now, self.moves, self.plies, self.hops, self.status
        return by_address(stepping.Boards(self.game.linked.rules, self.game.linked.hops, *arrays))

    def __getstate__(self) -> dict[str, object]:
        return {name: part for name, part in vars(self).items() if name != "boards"}  # it holds addresses

    @property
    def colours(self) -> Ints:
        """Whose move it is in each game."""
        return self.states[:, -1]

    @property
    def over(self) -> Bools:
        over: Bools = self.status < PLAYING
        return over

    def seed(self, rng: np.random.Generator) -> None:
        self.stream[0] = rng.integers(2**63)

    def set_origin(self, position: Position | str | None) -> None:
        """Chooses where games start from now on."""
        if position is None or isinstance(position, str):
            position = self.game.position(position)
        self.game.state_of(position)
        if position.outcome() is not None:
            raise ValueError(f"No game can start from {position}: it is already over.")
        self.origin, self._before_origin = position, position.before_roll.recent[-MAX_PLIES:]

    def restart(self, rows: Ints) -> None:
        stepping.restart(self.boards, rows, self._before_origin)
        self._origins[rows] = self.origin
        if self._positions:
            for row in rows.tolist():
                self._positions.pop(row, None)
        if self.game.dice:
            self.rolls[rows] = NO_ROLL
            self.rolls[rows, 0] = self.origin.rolls[-1] if self.origin.dice else NO_ROLL
            self._roll()

    def act(self, actions: ArrayLike, *, raises: bool) -> Bools:
        """Takes an action in each game that is in play, and returns which actions were illegal.

        An illegal action forfeits its game, or with `raises` is an IllegalMoveError.
        """
        actions = np.asarray(actions)
        if actions.shape != (self.size,) or actions.dtype.kind not in "iu":
            raise ValueError(f"Expected one whole number as each game's action, not {actions!r}.")
        moves, illegal = np.empty(self.size, np.int64), np.empty(self.size, np.bool_)
        if stepping.find(self.boards, actions.astype(np.int64), moves, illegal):
            if raises:  # before any game has changed
                row = int(illegal.argmax())
                raise self._refusal(row, actions[row])
            self.status[illegal] = FORFEITED
        stepping.advance(self.boards, moves, False)
        self._roll()
        return illegal

    def _refusal(self, row: int, action: object) -> IllegalMoveError:
        allowed = np.flatnonzero(self.observe(self.colours.copy())[1][row]).tolist()
        where = f"{self.position(row)}" or "the initial position"
        return IllegalMoveError(f"Action {action} is not legal in {where}. The legal actions are {allowed}.")

    def play(self, moves: Ints) -> None:
        """Plays each game's whole move, unless that is NO_MOVE."""
        stepping.advance(self.boards, moves, True)
        self._roll()

    def reply_at_random(self, sides: Ints) -> None:
        """Plays random moves in each game until it is the turn of its colour in `sides`."""
        while stepping.reply_at_random(self.boards, sides, self.stream) and self.game.dice:
            self._roll()

    def _roll(self) -> None:
        if self.game.dice:
            stepping.roll_dice(self.boards, self.rolls, self.stream)

    def rewards(self, sides: Ints) -> tuple[Floats, Bools, Bools]:
        """Each game's points for its colour in `sides`, whether it is decided, and whether it is cut short.

        A forfeit costs as much as the worst loss, or an agent would learn to forfeit to avoid that loss.
        """
        results = np.empty(self.size), np.empty(self.size, np.bool_), np.empty(self.size, np.bool_)
        stepping.score(self.boards, sides, *results)
        return results

    def observe(self, viewers: Ints) -> tuple[Bytes, Bytes]:
        """Each game's observation and action mask, as the side of the given colour sees them."""
        words, masks = np.empty_like(self.states), np.zeros((self.size, self.game.notation.actions), np.int8)
        stepping.look(self.boards, viewers, words, masks)
        shows_rolls = self.game.dice and not self.game.look.observation
        rolls = self.rolls[np.arange(self.size), self.plies] if shows_rolls else None
        return observations.observe(self.game, self.space.shape, words, self.colours, viewers, rolls), masks

    def recent(self, rows: Ints) -> tuple[States, Ints]:
        """These games' boards since the last irreversible move, and the index of each one's latest."""
        now = self.now[rows]
        recent = self._recent[rows, : now.max() + 1]
        recent[np.arange(len(rows)), now] = self.states[rows]
        return recent, now

    def position(self, row: int) -> Position:
        """A game's position, before any move that is under way."""
        origin: Position = self._origins[row]
        position = self._positions.get(row, origin)
        for ply in range(len(position.plies) - len(origin.plies), self.plies[row] + 1):
            number = self.rolls[row, ply] if position.waits_for_roll else NO_ROLL
            position = position.play_ply(number, self.moves[row, ply] if ply < self.plies[row] else NO_MOVE)
        self._positions[row] = position
        return position

    def played(self, rows: Ints) -> Played:
        """Copies of these games as they now stand."""
        plies = self.plies[rows]
        moves = self.moves[rows, : plies.max(initial=0)]
        rolls = self.rolls[rows, : moves.shape[1]] if self.game.dice else np.full_like(moves, NO_ROLL)
        return Played(self._origins[rows].tolist(), moves, rolls, plies, self.status[rows])

    def actions_for(self, row: int, move: Move | str) -> list[int]:
        """The actions that make a move from `position(row)`."""
        position = self.position(row)
        return self.game.actions_in(position.state, position.legal(move).code)

    def render(self, row: int, mode: str) -> Frame:
        """A game's board, with any move that is under way."""
        state, hops = tuple(self.states[row].tolist()), self.hops[row]
        if hops:
            state = self.game.after_hops(state, self.moves[row, self.plies[row]], hops)
        return self.game.board.pixels(state) if mode == "rgb_array" else self.game.board.diagram(state)


def checked_mode(mode: str | None, modes: Collection[str] = RENDER_MODES) -> str | None:
    if mode is not None and mode not in modes:
        raise ValueError(f"render_mode must be {' or '.join(modes)}, not {mode!r}.")
    return mode


def raises(illegal: Illegal) -> bool:
    """Whether an illegal action raises an error. Otherwise it forfeits the game."""
    if illegal not in ("forfeit", "raise"):
        raise ValueError(f"illegal must be 'forfeit' or 'raise', not {illegal!r}.")
    return illegal == "raise"
