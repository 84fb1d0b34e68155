"""Learning from recorded games: the book's other kind of training experience."""

import functools
import hashlib
import warnings
from array import array
from collections import Counter
from collections.abc import Sequence
from os import PathLike

import numpy as np

from boardlearn.pdn.reader import REVERSED, BadGame, Order, RecordedGame, read_games
from boardlearn.pdn.writer import require_checkers
from boardlearn.schedule import Round
from boardlearn.traces import Traces
from boardlearn.value.function import Value
from boardlearn_envs import Position
from boardlearn_envs.kernels.randomness import key_for
from boardlearn_envs.kernels.rules import Ints, State, States

SLIPS = 0.1  # this share of a file's results may be mistyped, and say nothing about the rest
LEAST_BOARDS = 3  # fewer may all be slips
LEAST_LEADS = 10  # a lead in pieces says less than a final board


class RecordedGames:
    """A performance system that plays nothing itself: it goes through a PDN file's games, pass after pass.

    `left_out` lists the games that it cannot use, and `digest` is a hash of those that it can.
    `results` says whose score comes first in `1-0`. By default the file's final boards tell.
    """

    def __init__(self, path: str | PathLike[str], *, results: Order | None = None) -> None:
        self.path, self.results = path, results
        self.left_out: list[BadGame] = []
        self._games: list[tuple[State, array[int]]] = []  # each one's start, and the codes of its moves
        self._results: list[int] = []
        evidence, decided = Evidence(), []
        for game in read_games(path, results=results):
            if isinstance(game, BadGame):
                self.left_out.append(game)
            elif not len(game.codes):
                self.left_out.append(BadGame(game.number, game.line, "It has no moves to learn from."))
            elif game.result is None:
                self.left_out.append(BadGame(game.number, game.line, "It has no result to learn from."))
            else:
                self._games.append((game.start, array("q", game.codes.tobytes())))
                self._results.append(game.result)
                decided.append(game.decided)
                evidence.add(game)
        if not self._results:
            raise ValueError(
                f"{path} has no usable game among its {len(self.left_out):,}; {self.left_out[0]}"
            )
        if results is None and evidence.order is None:
            raise ValueError(
                f"{path}: {evidence} Say whose score comes first, black-first or white-first, "
                "with --pdn-results (in Python, results=)."
            )
        if results is None and evidence.order == "white-first":
            warnings.warn(f"{path}: {evidence}", stacklevel=2)
            self._results = [r if sure else -r for r, sure in zip(self._results, decided, strict=True)]
        starts, codes = zip(*self._games, strict=True)
        parts = np.ravel(starts), *codes, np.cumsum([0, *map(len, codes)]), self._results
        self.digest = hashlib.sha256(np.concatenate(parts, dtype=np.int64).tobytes()).hexdigest()

    def __len__(self) -> int:
        return len(self._results)

    def play(self, value: Value, starts: States | Sequence[Position], round_: Round) -> Traces:
        """The games that the round's numbers and seed select. `starts` is ignored."""
        require_checkers(value.game)
        places = (divmod(number, len(self)) for number in range(round_.first, round_.end))
        games = [int(_shuffled(len(self), round_.seed, pass_)[place]) for pass_, place in places]
        boards, codes = [self._games[game][0] for game in games], [self._games[game][1] for game in games]
        return Traces.from_moves(value.game, boards, codes, [self._results[game] for game in games])


@functools.lru_cache(maxsize=1)
def _shuffled(games: int, seed: int, pass_: int) -> Ints:
    """The order of a pass, since collections are sorted by date or opening."""
    return np.random.default_rng(key_for(seed, f"pass {pass_}")).permutation(games)


class Evidence:
    """What a file's final boards say about its results, when those are read with Black's score first."""

    def __init__(self) -> None:
        self._boards: Counter[bool] = Counter()  # in games that the board decides: is the result right?
        self._leads: Counter[bool] = Counter()  # in the other wins: has the winner more pieces?
        self._undecided = 0

    def add(self, game: RecordedGame) -> None:
        if game.stated in REVERSED and game.decided:
            self._boards[game.stated == game.score] += 1
        elif game.stated in REVERSED:
            self._undecided += 1
            if game.lead:
                self._leads[(game.lead > 0) == (game.stated == "1-0")] += 1

    @property
    def order(self) -> Order | None:
        """None if the boards cast doubt on the usual order, but do not settle the other."""
        right, wrong = self._boards[True], self._boards[False]
        if wrong >= LEAST_BOARDS and right <= SLIPS * (right + wrong):
            return "white-first"
        losers_lead = self._leads[False] >= max(LEAST_LEADS, 2 * self._leads[True])
        return None if self._undecided and (wrong > SLIPS * (right + wrong) or losers_lead) else "black-first"

    def __str__(self) -> str:
        found = [
            f"{finding} in {counts[False]:,} of {counts.total():,} {games}"
            for finding, counts, games in [
                ("the result names the loser", self._boards, "games that the final board decides"),
                ("the winner ends behind", self._leads, "resigned games with unequal pieces"),
            ]
            if counts[False]
        ]
        finding = f"If 1-0 is a win for Black, {', and '.join(found)}."
        if self.order:
            return f"{finding} So 1-0 is read as a win for White."
        return f"{finding} So it is unclear who has won where it says 1-0."
