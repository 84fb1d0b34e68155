"""Measuring a run as it goes: the error E, the weights, and matches against baselines."""

import math
import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from boardlearn.arena.baselines import ladder
from boardlearn.arena.matches import Match, match
from boardlearn.arena.roster import notes_on, player
from boardlearn.critics import Examples
from boardlearn.play.perfect import check_whole_games, solution
from boardlearn.play.players import CompiledPlayer, name_of
from boardlearn.play.workers import Threads, Workers
from boardlearn.search.clock import StoppedError, time_limit
from boardlearn.value.features import Features
from boardlearn.value.function import Value
from boardlearn.value.models import Linear

Row = dict[str, int | float | None]

TRUE_ERROR = "error against V per board"
MATCH_GAMES, FINAL_GAMES = 200, 400  # against each baseline: for each row, and at the end
# A match that the user did not ask for stops early: after these seconds, and a share of those spent learning.
MATCH_SECONDS, FINAL_SECONDS, SHARE = 0.25, 1.5, 0.025
ERROR_GAMES = 128  # E is summed over the rounds that hold this many games before each row
GROWTH = 1.5  # Learning is fastest at first, so the rows are evenly spaced in log(games).


@dataclass
class Errors:
    """E = Σ (V_train(b) − Ṽ(b))², for the Ṽ that played the games."""

    total: float = 0.0
    examples: int = 0

    def add(self, examples: Examples, value: Value) -> None:
        if len(examples.y):
            errors = examples.y - value.of_rows(examples.X)
            self.total += float(errors @ errors)
            self.examples += len(errors)


def next_point(last: Row) -> int:
    """The number of games at which to measure next."""
    games = int(last["games"] or 0)
    return max(games + 16, math.ceil(games * GROWTH))


class Monitor:
    """The matches that judge a run: against the `chosen` opponents, or else against the game's baselines.

    Ṽ searches as its opponent does, so that only the weights differ. Against one that has no Ṽ it searches
    `shallow`ly, but plays captures out: features that cannot see one would else seem to have learned nothing.
    """

    def __init__(
        self, features: Features, shallow: str, seed: int, workers: Workers, chosen: Sequence[str] | None
    ) -> None:
        game, self._is_chosen = features.game, chosen is not None
        shallow = "greedy" if game.dice else shallow
        self._against_no_value, self._seed = shallow.replace("greedy", "1"), seed
        self._too_slow: set[str] = set()  # opponents against which MATCH_SECONDS finished no pair of games
        # A cluster would spend a short match's time on starting it.
        self._workers = workers if self._is_chosen or isinstance(workers, Threads) else Threads()
        if chosen is None:
            rungs = [
                name
                for name in ladder(game, features)
                if name not in ("material@2", "material@6", "mcts@1000")
            ]
            chosen = [name.replace("greedy", shallow) for name in rungs]
        self.opponents = {name: player(name, game=game, features=features, seed=seed) for name in chosen}
        check_whole_games(*self.opponents.values())

    def measure(self, value: Value, errors: Errors, seconds: float) -> Row:
        """A row of metrics, after so many seconds of learning since the last."""
        row: Row = {"examples": errors.examples, "E": None, "E per example": None}
        if errors.examples:
            row |= {"E": errors.total, "E per example": errors.total / errors.examples}
        if truth := solution(value.game):
            row[TRUE_ERROR] = truth.squared_error(value)
        for name in list(self.opponents)[: None if self._is_chosen else 2]:
            allowed = (0 if name in self._too_slow else MATCH_SECONDS) + SHARE * seconds
            result = self._match(value, name, MATCH_GAMES, allowed)
            if result is None:
                self._too_slow.add(name)
            figures = (result.score, *result.score_interval) if result else (None, None, None)
            row |= zip(
                (f"{figure} against {name}" for figure in ("score", "low", "high")), figures, strict=True
            )
            if value.game.most_points > 1:
                row[f"points against {name}"] = result.points if result else None
        return row

    def final_matches(self, value: Value, seconds: float) -> list[Match]:
        matches = (
            self._match(value, name, FINAL_GAMES, FINAL_SECONDS + SHARE * seconds) for name in self.opponents
        )
        return [result for result in matches if result]

    def notes_on(self, matches: Sequence[Match]) -> list[str]:
        """What the report of the final matches must add."""
        played = {result.opponent for result in matches}
        missing = [name for name, opponent in self.opponents.items() if name_of(opponent) not in played]
        cuts = []
        if any(result.games < FINAL_GAMES for result in matches):
            cuts.append("some of these matches were cut short")
        if missing:
            cuts.append(f"no pair of games was finished against {' or '.join(missing)}")
        notes = list(notes_on(*self.opponents.values()))
        if cuts:
            notes.append(f"To save time, {', and '.join(cuts)}. boardlearn evaluate plays more.")
        return notes

    def _match(self, value: Value, name: str, games: int, seconds: float) -> Match | None:
        opponent = self.opponents[name]
        search = str(opponent.search) if isinstance(opponent, CompiledPlayer) and opponent.value else None
        learned = player(value, search=search or self._against_no_value)
        try:
            with nullcontext() if self._is_chosen else time_limit(seconds):
                return match(learned, opponent, games=games, seed=self._seed, workers=self._workers)
        except StoppedError:
            return None


def weight_columns(value: Value) -> Row:
    """w0, w1… where each weight has a name of its own."""
    named = isinstance(value.model, Linear) and max(value.features.sizes) == 1
    return {f"w{i}": weight for i, weight in enumerate(value.weights.tolist())} if named else {}


def without_weights(row: Row) -> Row:
    return {column: figure for column, figure in row.items() if not re.fullmatch(r"w\d+", column)}
