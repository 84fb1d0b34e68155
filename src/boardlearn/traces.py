"""Traces: the histories of games, as flat arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from boardlearn.display import stepper
from boardlearn.value.features import Features, Rows
from boardlearn_envs import Game, Position
from boardlearn_envs.kernels.rules import (
    FORCED,
    MAX_PLIES,
    NO_MOVE,
    NO_ROLL,
    Bools,
    Floats,
    Ints,
    State,
    States,
    fill_in,
)
from boardlearn_envs.kernels.states import sign
from boardlearn_jit import kernel

_BY_BOARD = "states", "rolls", "moves", "values", "explored", "quiet", "learns"


class Trace(NamedTuple):
    """One game."""

    positions: list[Position]
    result: int | None
    """The points of the side to move in the last position. None if the game was cut short."""

    def __repr__(self) -> str:
        return (
            f"<Trace of {self.positions[0].game.name}, {len(self.positions) - 1:,} plies. {self._ending()}>"
        )

    def _repr_html_(self) -> str:
        """The game in a notebook, a board at a time."""
        moves = self.positions[-1].turns_played()
        plays = (
            f"Ply {ply} of {len(moves)}: {before.turn} played {move}"
            for ply, (before, move) in enumerate(zip(self.positions, moves, strict=False), 1)
        )
        captions = [self.positions[0].summary(), *plays]
        captions[-1] += f". {self._ending()}"
        return stepper(
            [
                f"<p>{escape(caption)}</p>{position.game.board.svg(position.state)}"
                for caption, position in zip(captions, self.positions, strict=True)
            ]
        )

    def _ending(self) -> str:
        end = self.positions[-1]
        if self.result == end.outcome():
            return "Cut short" if self.result is None else end.summary()
        if not self.result:
            return "Drawn here"
        return f"{end.turn} {'won' if self.result > 0 else 'lost'} here"


class Forfeit(NamedTuple):
    """A game that a player lost by an illegal move or an error."""

    number: int
    player: str
    error: str


@dataclass(frozen=True, eq=False, repr=False)
class Traces:
    """A batch of games. Game g has the boards `offsets[g]:offsets[g + 1]`, its last included."""

    game: Game
    offsets: Ints
    results: Floats
    """For each game: the points of the side to move on its last board, or NaN if it was cut short."""
    states: States
    """Each board, before any roll of the dice."""
    rolls: NDArray[np.int16]
    """For each board: the number of the roll that came before its move, or −1."""
    moves: Ints
    """For each board: the code of the move played, or −1 on a game's last board and after a roll alone."""
    values: Floats
    """The search's value of each board, or NaN where Ṽ did not search."""
    explored: Bools
    """Whether the move was exploration, and so says nothing of the board's value."""
    quiet: Bools
    """Whether no capture is pending."""
    learns: Bools
    """Whether the side to move is the learner's."""
    luck: Floats | None = None
    """If all rolls were searched: how much better than the mean each board's roll was, for its side."""
    forfeits: tuple[Forfeit, ...] = ()
    out_of_time: bool = False
    """Whether these are only the first of the games that were asked for."""
    _rows: dict[Features, Rows] = field(default_factory=dict, init=False)

    @classmethod
    def from_positions(
        cls, ends: Sequence[Position], results: Sequence[int | None] | None = None
    ) -> "Traces":
        """The games that led to these positions. Give `results` for games that ended off the board."""
        if not ends:
            raise ValueError("Traces need at least one game.")
        game = ends[0].game
        starts = [game.state_of(end.origin) for end in ends]
        moves = [[move.code if move else NO_MOVE for _, move in end.plies] for end in ends]
        results = [end.outcome() for end in ends] if results is None else results
        return cls.from_moves(game, starts, moves, results, [end.rolls[: len(end.plies)] for end in ends])

    @classmethod
    def from_moves(
        cls,
        game: Game,
        starts: Sequence[State],
        moves: Sequence[Sequence[int]],
        results: Sequence[int | None],
        rolls: Sequence[Sequence[int]] | None = None,
    ) -> "Traces":
        """Games given by the codes of their moves, which must be legal, and by the roll before each."""
        offsets = np.cumsum([0, *(len(played) + 1 for played in moves)])
        codes = np.array([code for played in moves for code in (*played, NO_MOVE)], np.int64)
        states = np.empty((len(codes), len(game.start)), np.int64)
        states[offsets[:-1]] = game.rows(starts)
        numbers = np.full(len(codes), NO_ROLL, np.int16)
        if rolls is not None:
            numbers[:] = [number for rolled in rolls for number in (*rolled, NO_ROLL)]
        fill_in(game.linked.rules, states, numbers.astype(np.int64), codes)
        return cls(
            game,
            offsets,
            np.array(results, np.float64),
            states,
            numbers,
            codes,
            values=np.full(len(codes), np.nan),
            explored=np.zeros(len(codes), np.bool_),
            quiet=game.statuses(states) != FORCED,
            learns=np.ones(len(codes), np.bool_),
        )

    @classmethod
    def join(cls, parts: Sequence["Traces"]) -> "Traces":
        """The games of all the parts, in order."""
        if len(parts) == 1:
            return parts[0]
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in ("results", *_BY_BOARD)
        }
        offsets = np.concatenate([[0], *(part.offsets[1:] - part.offsets[:-1] for part in parts)]).cumsum()
        if any(part.luck is not None for part in parts):
            arrays["luck"] = np.concatenate([part.known_luck for part in parts])
        forfeits = tuple(forfeit for part in parts for forfeit in part.forfeits)
        return cls(parts[0].game, offsets, **arrays, forfeits=forfeits)

    def head(self, games: int) -> "Traces":
        """The first games."""
        names = _BY_BOARD if self.luck is None else (*_BY_BOARD, "luck")
        arrays = {name: getattr(self, name)[: self.offsets[games]] for name in names}
        return Traces(
            self.game, self.offsets[: games + 1], self.results[:games], **arrays, forfeits=self.forfeits
        )

    def learning_as(self, colours: ArrayLike) -> "Traces":
        """The same games, with the learner on one side of each."""
        learns = self.states[:, -1] == np.repeat(colours, np.diff(self.offsets))
        return replace(self, learns=learns, values=np.where(learns, self.values, np.nan))

    def rows(self, features: Features, boards: Ints | None = None) -> Rows:
        """The features of these boards, or of all. Those of all are cached, since a critic may ask twice."""
        if features not in self._rows:
            if boards is not None:
                return features.rows(self.states.take(boards, axis=0))
            self._rows[features] = features.rows(self.states)
        X = self._rows[features]
        if boards is None:
            return X
        return X.take(boards, axis=0) if isinstance(X, np.ndarray) else X[boards]

    def position(self, board: int) -> Position:
        return Position(self.game, tuple(self.states[board].tolist()))

    @property
    def ends(self) -> Ints:
        """The index of each game's last board."""
        return self.offsets[1:] - 1

    @property
    def plies(self) -> int:
        return len(self.states) - len(self)

    @property
    def most_points(self) -> int:
        """The largest win among the games, or 1."""
        return int(np.fmax.reduce(np.abs(self.results), initial=1))

    @property
    def cut_off(self) -> int:
        """How many of the games reached the limit on plies with no result."""
        return int((np.isnan(self.results) & (np.diff(self.offsets) > MAX_PLIES)).sum())

    @property
    def outcomes(self) -> Floats:
        """For each board, its game's result for the side to move there."""
        lengths = np.diff(self.offsets)
        last = np.repeat(self.ends, lengths)
        signs, results = sign(self.states.T, [self.states[last, -1]]), np.repeat(self.results, lengths)
        return np.where(signs > 0, results, 0.0 - results)

    @property
    def signs(self) -> Ints:
        """For each board, +1 if the same side is to move on the next, and else −1."""
        return np.append(sign(self.states[:-1].T, self.states[1:].T), 1)

    @property
    def known_luck(self) -> Floats:
        """`luck`, or zeros if it was not measured."""
        return np.zeros(len(self.states)) if self.luck is None else self.luck

    def luck_until(self, later: Ints) -> Floats | float:
        """For each board, the net luck of its side to move, from there until the board that `later` gives."""
        if self.luck is None:
            return 0.0
        sides = 1 - 2 * self.states[:, -1]
        before = np.cumsum(sides * self.luck) - sides * self.luck
        total: Floats = sides * (before[later] - before)
        return total

    def successors(self) -> tuple[Ints, Floats]:
        """For each board, the next on which the same side moves, or else its game's last board.

        Also returns a sign for each: +1 if the same side is to move on that board, and −1 if not.
        """
        successors, signs = np.empty(len(self.states), np.int64), np.empty(len(self.states))
        _find_successors(self.states, self.offsets, successors, signs)
        return successors, signs

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_luggage": self.game.travelling_detours(self.states)}

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, number: int) -> Trace:
        number = range(len(self))[number]
        first, end, result = self.offsets[number], self.ends[number], self.results[number]
        positions = [self.position(first)]
        for roll, code in zip(self.rolls[first:end].tolist(), self.moves[first:end].tolist(), strict=True):
            positions.append(positions[-1].play_ply(roll, code))
        return Trace(positions, None if np.isnan(result) else int(result))

    def __iter__(self) -> Iterator[Trace]:
        return (self[number] for number in range(len(self)))

    def __repr__(self) -> str:
        return f"<Traces of {len(self):,} games of {self.game.name}, {self.plies:,} plies>"


@kernel
def _find_successors(states: States, offsets: Ints, successors: Ints, signs: Floats) -> None:
    for game in range(len(offsets) - 1):
        first = second = offsets[game + 1] - 1  # the latest board met of each colour, going backwards
        for row in range(first, offsets[game] - 1, -1):
            board = np.uint64(row)
            is_second = states[board, -1] != 0
            successors[board] = second if is_second else first
            signs[board] = sign(states[board], states[np.uint64(successors[board])])
            first, second = (first, row) if is_second else (row, second)
