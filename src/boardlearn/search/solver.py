"""The exact solver: the result of best play by both sides, in any game without dice.

It first solves the boards without the draw rules, and counts play that can go on for ever as a draw. It then
reports a move's win or loss only if that comes before any draw rule applies.
"""

import math
import operator
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from boardlearn.search.clock import CLOCK_ADDRESS, read_clock
from boardlearn.search.draw_rules import Proof, is_safe
from boardlearn.search.retrograde import ABSENT, MAX_LINKS, POINT, Table, extend, number_of, one_ply_earlier
from boardlearn.value.function import WON_VALUE
from boardlearn_envs import Game
from boardlearn_envs.kernels.randomness import new_stream, restart
from boardlearn_envs.kernels.rules import PLAYING, Floats, Ints, Rules, State, States, play_out
from boardlearn_envs.kernels.states import key_of, sign
from boardlearn_jit import kernel

MAX_BOARDS = 10_000_000
TABLE_WORDS = 4 * MAX_BOARDS  # the most words for all states, so a game with long states gets fewer boards
_FIRST_ROOM, _GROWTH = 10_000, 32  # A small position needs a small table, and outgrowing one wastes little.
# The length of the random games in `surely_exceeds`: long enough for them to drift apart, and short enough
# for many to be still going.
_PLIES = 24
# `surely_exceeds` must expect at least this many repeats. The chance of then seeing under a quarter of them
# by luck is less than 1 in 10¹¹.
_FEWEST_EXPECTED = 64


class TooLargeError(ValueError):
    """A position leads to more boards than the solver may look at."""


class Verdict(NamedTuple):
    """How the game ends under best play: for the most points, by the quickest win or the slowest loss."""

    points: int
    """For the side to move. A plain win is 1, a draw 0 and a loss −1."""
    plies: int | None
    """The plies to the end of the game. None for a draw."""

    @classmethod
    def of_score(cls, score: int) -> "Verdict":
        points, plies = divmod(-abs(score), POINT)
        return cls(-points if score > 0 else points, plies if score else None)

    @property
    def score(self) -> int:
        return self.points * POINT - int(np.sign(self.points)) * (self.plies or 0)

    @property
    def result(self) -> str:
        if self.points == 0:
            return "draw"
        return "win" if self.points > 0 else "loss"

    def __str__(self) -> str:
        margin = f" by {abs(self.points)} points" if abs(self.points) > 1 else ""
        unit = "ply" if self.plies == 1 else "plies"
        length = f" in {self.plies} {unit}" if self.plies else ""
        return f"{self.result}{margin}{length}"


@dataclass(frozen=True)
class Unknown:
    """Stands in for a verdict when a draw rule may apply before the win comes."""

    score: int = field(repr=False)
    """The score if there were no draw rules. The true score lies between this and 0."""
    result = "unknown"
    points = plies = None

    def __str__(self) -> str:
        return self.result


def verdict_of_best(ranked: Sequence[Verdict | Unknown]) -> Verdict | Unknown:
    """A position's verdict, given its moves' verdicts with the best first.

    It is the first move's verdict, unless a move whose verdict is unknown may be better.
    """
    best = ranked[0]
    rivals = (each for each in ranked if isinstance(each, Unknown) and each.score > best.score)
    return next(rivals, best)


class Solver:
    """Solves positions that lead to at most `max_boards` boards. Threads may share one.

    It keeps what it has solved until it needs the room, and builds on that for the next position.
    """

    def __init__(self, game: Game, max_boards: int = MAX_BOARDS) -> None:
        if game.dice:
            raise ValueError(f"{game.name} has dice, so it has no perfect player and cannot be solved.")
        if not 1 <= operator.index(max_boards) <= MAX_BOARDS:
            raise ValueError(f"The solver takes from 1 to {MAX_BOARDS:,} boards, not {max_boards:,}.")
        self.game, self._lock = game, threading.RLock()
        self.max_boards = min(operator.index(max_boards), TABLE_WORDS // len(game.start))
        self._refused: State | None = None  # the last state found too large, which is often asked for again
        self._solved: int = 0
        self._clear(_FIRST_ROOM)

    @property
    def boards(self) -> int:
        """How many boards it holds, the final ones included."""
        return self._solved

    def verdict(self, state: State) -> Verdict:
        """The verdict on a board, ignoring the draw rules."""
        return Verdict.of_score(self._score(state))

    def ranked_moves(self, recent: States) -> list[tuple[int, Verdict | Unknown]]:
        """Each move's code with its verdict, the best first, on the last board of a position's `recent` ones.

        The plies include the move. The verdicts allow for the draw rules and for the game so far.
        """
        earlier = tuple(map(tuple, recent.tolist()))
        rules, state = self.game.linked.rules, earlier[-1]
        moves: list[tuple[int, Verdict | Unknown]] = []
        with self._lock:
            self._score(state)  # this solves the boards after all the moves in one go
            proof = Proof.after(rules, self._table, recent) if rules.irreversible else None
            for code, after, irreversible in self.game.successors(state):
                is_drawn = not irreversible and self.game.last_status(earlier, after) == 0
                score = 0 if is_drawn else one_ply_earlier(self._score(after), sign(state, after))
                idle = 0 if irreversible else len(recent)
                if score and proof and not is_safe(rules, self._table, proof, np.array(after), idle):
                    moves.append((code, Unknown(score)))
                else:
                    moves.append((code, Verdict.of_score(score)))
        return sorted(moves, key=lambda move: _preference(move[1]), reverse=True)

    def true_values(self) -> tuple[States, Floats]:
        """The boards that it holds on which a move is to be made, and the book's V(b) of each."""
        with self._lock:
            states, scores = self._table.states[: self._solved], self._table.scores[: self._solved]
            goes_on = self.game.statuses(states) >= PLAYING
            states, scores = states[goes_on], scores[goes_on]
        return states, WON_VALUE * np.sign(scores) * np.ceil(np.abs(scores) / POINT)

    def _score(self, state: State) -> int:
        with self._lock:
            state = self.game.for_solving()[1](state)
            if number_of(self._table, np.array(state)) == ABSENT:
                self._solve(state)
            return int(self._table.scores[number_of(self._table, np.array(state))])

    def _solve(self, state: State) -> None:
        """Solves a board in the present table if there is room, or else in ever larger empty tables."""
        rules = self.game.for_solving()[0]
        while state != self._refused:
            room, solved, count = len(self._table.scores), self._solved, None
            if room == self.max_boards and surely_exceeds(rules, state, room):
                break
            try:
                count = extend(rules, self._table, solved, np.array(state))
            finally:
                if count is None:
                    self._clear(room * _GROWTH)
            if count is not None:
                self._solved = count
                return
            if room == self.max_boards and not solved:
                self._refused = state
        subject = self.game.name if state == self.game.start else f"This position of {self.game.name}"
        limits = f"{self.max_boards:,} boards"
        if self.max_boards * rules.most_moves > MAX_LINKS:
            limits += f", or {MAX_LINKS:,} moves"
        raise TooLargeError(
            f"{subject} is too large to solve: it leads to more than {limits}. "
            "perfect can only play positions that are nearer the end."
        )

    def _clear(self, room: int) -> None:
        self._table, self._solved = Table.with_room(min(room, self.max_boards), len(self.game.start)), 0


def _preference(verdict: Verdict | Unknown) -> tuple[int, bool, int]:
    """A key to sort by. A sure win beats an unknown one, and a loss that may be a draw beats a sure loss."""
    is_sure, score = isinstance(verdict, Verdict), verdict.score
    is_preferred = is_sure if score > 0 else not is_sure
    return int(np.sign(score)), is_preferred, score


def surely_exceeds(rules: Rules, state: State, boards: int) -> bool:
    """True if more than so many boards can follow this one. False says nothing.

    It is the birthday problem. Among n boards drawn at random from N, about n² / 2N repeat an earlier one,
    and more do if some boards are likelier than others. So very few repeats show that N is large.
    """
    keys = np.empty(13 * math.isqrt(boards), np.int64)
    drawn = _sample(rules, np.tile(np.array(state, np.int64), (_PLIES + 1, 1)), keys, CLOCK_ADDRESS)
    repeats = np.count_nonzero(np.diff(np.sort(keys[:drawn])) == 0)
    # If only `boards` boards could follow, at least this many repeats would be expected.
    expected = drawn + boards * math.expm1(-drawn / (boards + 1))
    return bool(expected >= _FEWEST_EXPECTED and repeats < expected / 4)


@kernel
def _sample(rules: Rules, states: States, keys: Ints, clock: int) -> int:
    """Plays random games from `states[0]`. For each that fills `states`, writes its last board's key.

    Returns the number of keys written, which is less than `len(keys)` if nearly all the games end sooner.
    """
    stream, drawn, game = new_stream(1), 0, 0
    while drawn < len(keys) and game < 16 * (drawn + 64):
        if game % 256 == 0:
            read_clock(clock)
        restart(stream, 0, game)
        if play_out(rules, states, stream)[0] == len(states) - 1:
            keys[drawn] = key_of(states[-1])
            drawn += 1
        game += 1
    return drawn
