"""Measuring a run as it goes: the error E, the weights, matches against baselines, and their picture."""

import math
import re
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boardlearn.arena.baselines import ladder
from boardlearn.arena.matches import Match, match
from boardlearn.arena.roster import notes_on, player
from boardlearn.critics import Examples, name_of_critic
from boardlearn.loop import Lesson, Modules
from boardlearn.performance import SelfPlay
from boardlearn.play.perfect import check_whole_games, solution
from boardlearn.play.players import CompiledPlayer, name_of
from boardlearn.play.workers import Threads, Workers
from boardlearn.replay import Replay
from boardlearn.search.clock import StoppedError, time_limit
from boardlearn.storage.pictures import image_of
from boardlearn.value.features import Features
from boardlearn.value.function import Value
from boardlearn.value.models import Linear
from boardlearn_envs.kernels.rules import MAX_PLIES, Floats

Row = dict[str, int | float | None]

TRUE_ERROR = "error against V per board"
MATCH_GAMES, FINAL_GAMES = 200, 400  # against each baseline: for each row, and at the end
# A match that the user did not ask for is limited to these seconds, plus SHARE of the time spent learning.
MATCH_SECONDS, FINAL_SECONDS, SHARE = 0.25, 1.5, 0.025
ERROR_GAMES = 128  # E is summed over the rounds that hold this many games before each row
GROWTH = 1.5  # Learning is fastest at first, so the rows are evenly spaced in log(games).
SPACING = 1.15  # each earlier Ṽ that is kept has learned from this many times the games of the last
MOST_WEIGHTS = 10  # in the picture, so that they can be told apart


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


class Earlier(NamedTuple):
    """Ṽ as it was after so many games."""

    games: int
    value: Value


def kept_for_halfway(kept: Sequence[Earlier], now: Earlier, size: int, total: float) -> list[Earlier]:
    """The earlier Ṽs to keep, so that whenever the run ends, one is from about halfway through it.

    `size` is the number of games in a round, and `total` the run's limit on games.
    """
    kept = [one for one in kept if one.games > 0.4 * now.games or one is kept[-1]]
    is_due = not kept or now.games >= SPACING * kept[-1].games or abs(2 * now.games - total) <= size
    return [*kept, now] if is_due and (now.games < 0.6 * total or not kept) else kept


class Gain(NamedTuple):
    """A match of a run's last Ṽ against its own earlier one."""

    earlier_games: int
    match: Match

    @property
    def is_improving(self) -> bool | None:
        """Whether the last Ṽ is the stronger, or None if the score's interval includes 0.5."""
        low, high = self.match.score_interval
        return None if low <= 0.5 <= high else low > 0.5

    def as_dict(self) -> dict[str, object]:
        low, high = self.match.score_interval
        about = {
            "earlier_games": self.earlier_games,
            "improving": self.is_improving,
            "games": self.match.games,
        }
        return about | {"score": self.match.score, "score_low": low, "score_high": high}

    def __str__(self) -> str:
        verdicts = {True: "It was still improving", False: "It had become weaker", None: "No gain is shown"}
        low, high = self.match.score_interval
        return (
            f"{verdicts[self.is_improving]}: against its own weights after {self.earlier_games:,} games, "
            f"it scores {self.match.score:.2f} in {self.match.games:,} games "
            f"(95% interval {low:.2f} to {high:.2f})."
        )


def next_point(last: Row) -> int:
    """The number of games at which to measure next."""
    games = int(last["games"] or 0)
    return max(games + 16, math.ceil(games * GROWTH))


class Monitor:
    """The matches that judge a run: against the `chosen` opponents, or else against the game's baselines.

    Ṽ searches as its opponent does, so that only the weights differ. Against an opponent that has no Ṽ, it
    uses the search `shallow`, with one ply in place of greedy. That plays captures out: otherwise features
    that cannot see a capture would seem to have learned nothing.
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
        """A row of metrics. `seconds`, the time spent learning since the last row, limits its matches."""
        row: Row = {"examples": errors.examples, "E": None, "E per example": None}
        if errors.examples:
            row |= {"E": errors.total, "E per example": errors.total / errors.examples}
        if truth := solution(value.game):
            row[TRUE_ERROR] = truth.squared_error(value)
        names = list(self.opponents)
        if not self._is_chosen:
            names = names[:2]  # the stronger baselines are met only at the end
        for name in names:
            allowed = (0 if name in self._too_slow else MATCH_SECONDS) + SHARE * seconds
            result = self._match(value, name, MATCH_GAMES, allowed)
            if result is None:
                self._too_slow.add(name)
            figures = (result.score, *result.score_interval) if result else (None, None, None)
            row |= zip(
                (f"{figure} against {name}" for figure in ("score", "low", "high")), figures, strict=True
            )
            if value.game.rules.most_points > 1:
                row[f"points against {name}"] = result.points if result else None
        return row

    def final_matches(self, value: Value, seconds: float) -> list[Match]:
        matches = (
            self._match(value, name, FINAL_GAMES, _final_seconds(value, seconds)) for name in self.opponents
        )
        return [result for result in matches if result]

    def gain(self, value: Value, earlier: Earlier, seconds: float) -> Gain | None:
        """Plays Ṽ against an earlier Ṽ. None if the run has no matches, or no pair of games ends in time."""
        players = (player(one, search=self._against_no_value) for one in (value, earlier.value))
        with suppress(StoppedError), time_limit(_final_seconds(value, seconds)):
            if self.opponents:
                result = match(*players, games=FINAL_GAMES, seed=self._seed, workers=self._workers)
                return Gain(earlier.games, result)
        return None

    def notes_on(self, matches: Sequence[Match]) -> list[str]:
        """Notes to print with the final matches: on the opponents, and on matches that were cut short."""
        played = {result.opponent for result in matches}
        missing = [name for name, opponent in self.opponents.items() if name_of(opponent) not in played]
        cuts = []
        if any(result.games < FINAL_GAMES for result in matches):
            cuts.append("some of these matches were cut short")
        if missing:
            cuts.append(f"no pair of games was finished against {' or '.join(missing)}")
        notes = list(notes_on(*self.opponents.values()))
        if cuts:
            notes.append(f"To save time, {', and '.join(cuts)}. For longer matches, use boardlearn evaluate.")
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


def _final_seconds(value: Value, seconds: float) -> float:
    """The time allowed for each final match, after `seconds` of learning.

    A game whose runs are limited by time gets more: it may be slow, and only these matches judge it.
    """
    return (FINAL_SECONDS + SHARE * seconds) * (2.5 if value.game.advice.seconds else 1)


def weight_columns(value: Value) -> Row:
    """The columns w0, w1… of a row of metrics. Empty unless Ṽ is linear, with one weight for each name."""
    named = isinstance(value.model, Linear) and max(value.features.sizes) == 1
    return {f"w{i}": weight for i, weight in enumerate(value.weights.tolist())} if named else {}


def without_weights(row: Row) -> Row:
    return {column: figure for column, figure in row.items() if not re.fullmatch(r"w\d+", column)}


@dataclass
class Stall:
    """Counts what happens until a run's Ṽ first changes, so as to say why if it never does."""

    is_over: bool = False
    rounds: int = 0
    examples: int = 0
    had_errors: bool = False
    played: int = 0
    """How many games had a move. `ended`, `won` and `cut_off` count among these."""
    ended: int = 0
    won: int = 0
    cut_off: int = 0

    def watch(self, before: Value, lesson: Lesson) -> None:
        if self.is_over:
            return
        X, y = lesson.examples.X, lesson.examples.y
        self.rounds, self.examples = self.rounds + 1, self.examples + len(y)
        results = lesson.traces.results[np.diff(lesson.traces.offsets) > 1]
        self.played += len(results)
        self.ended += int(np.isfinite(results).sum())
        self.won += int((np.abs(results) > 0).sum())
        self.cut_off += lesson.traces.cut_off
        if len(y):
            estimates = before.of_rows(X)
            self.had_errors |= bool(np.any(estimates != y))
            self.is_over = bool(np.any(estimates != lesson.value.of_rows(X)))

    def message(self, modules: Modules) -> str | None:
        """The warning for a run in which no weight moved, or None."""
        if self.is_over or not self.rounds:
            return None
        return f"Nothing was learned: no weight moved. {self._cause(modules)}"

    def _cause(self, modules: Modules) -> str:
        """Names the first module in the loop that gave the next one nothing to work with."""
        if self.had_errors:
            learner = type(modules.learner).__name__
            return (
                f"The learner {learner} was given {self.examples:,} examples, and left Ṽ as it was. "
                "Its partial_fit(X, y) should change coef_ and intercept_, or what predict(X) gives."
            )
        if not self.played and isinstance(modules.performance, SelfPlay):
            return (
                f"The generator {type(modules.generator).__name__} proposed only boards on which the game is "
                "over, so no move was played."
            )
        if not self.played:
            return f"No game from the performance system {type(modules.performance).__name__} had a move."
        if not self.ended:
            limit = f" within {MAX_PLIES:,} plies" if self.cut_off == self.played else ""
            return f"No game that was played ended{limit}, so there was no result to learn from."
        critic = name_of_critic(
            modules.critic.critic if isinstance(modules.critic, Replay) else modules.critic
        )
        if not self.examples:
            return (
                f"The critic {critic} gave no example. "
                "It should give a training value for each board, and NaN only to leave one out."
            )
        if not self.won:
            return (
                "Every game that was played to its end was drawn, so there was no win or loss to learn from."
            )
        return f"Every training value that the critic {critic} gave was what Ṽ said already."


def learning_curve(rows: Sequence[Row], features: Features) -> bytes:
    """A PNG of the scores with their 95% bands, the errors and the named weights, where a run has them."""
    from matplotlib.figure import Figure

    def column(name: str) -> Floats:
        return np.array([row.get(name) for row in rows], float)

    games, names = column("games"), rows[-1]
    opponents = [name.removeprefix("score ") for name in names if name.startswith("score ")]
    weights = {f"w{i}": name for i, name in enumerate(["constant", *features.names]) if f"w{i}" in names}
    panels = ["scores", "errors"] if opponents else ["errors"]
    if weights:
        panels.append("weights")
    figure = Figure(figsize=(5 * len(panels), 5), layout="constrained")
    figure.suptitle(f"Learning {features.game.name} (features: {features.name})", parse_math=False)
    plots = dict(zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True))
    for against in opponents:
        played = ~np.isnan(column(f"score {against}"))
        score, low, high = (column(f"{figure} {against}")[played] for figure in ("score", "low", "high"))
        plots["scores"].plot(games[played], score, marker=".", label=against)
        plots["scores"].fill_between(games[played], low, high, alpha=0.2)
        plots["scores"].axhline(0.5, color="grey", linewidth=0.6)
        plots["scores"].set(ylabel="score, with 95% bands", ylim=(-0.02, 1.02))
    for name in (name for name in names if name.endswith(("per example", "per board"))):
        plots["errors"].plot(games, column(name), marker=".", label=name)
    plots["errors"].set(ylabel="squared error", ylim=(0, None))
    largest = sorted(weights, key=lambda weight: -abs(column(weight)[-1]))[:MOST_WEIGHTS]
    for weight in (weight for weight in weights if weight in largest):
        plots["weights"].plot(games, column(weight), marker=".", label=f"{weight} {weights[weight]}")
        plots["weights"].axhline(0, color="grey", linewidth=0.6)
        plots["weights"].set(ylabel="weights" if len(largest) == len(weights) else "the largest weights")
    for axes in plots.values():
        axes.set_xscale("symlog", linthresh=max(games[min(1, len(games) - 1)], 1), linscale=0.3)
        axes.set(xlabel="games played", xlim=(0, max(games[-1], 1) * 1.1))
        axes.spines[["top", "right"]].set_visible(False)
        legend = axes.legend(
            frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, fontsize=9
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
    return image_of(figure)
