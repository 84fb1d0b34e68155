"""One game worked as the book would work it: every example, its error, and the weights after it."""

import math
import textwrap
from dataclasses import dataclass
from functools import cached_property
from html import escape
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from boardlearn.arena import roster
from boardlearn.critics import SuccessorCritic
from boardlearn.display import columns, stepper
from boardlearn.generators import InitialBoard
from boardlearn.learners import LMS
from boardlearn.performance import SelfPlay
from boardlearn.play.players import CompiledPlayer, name_of
from boardlearn.schedule import Round
from boardlearn.traces import Trace
from boardlearn.user_code import game_for, load_object, names_code
from boardlearn.value.catalogue import Offered, as_list, features_for
from boardlearn.value.features import Features
from boardlearn.value.function import WON_VALUE, Value
from boardlearn.value.models import Linear
from boardlearn_envs import GameLike, Position, checkers
from boardlearn_envs.kernels.rules import Bools, Floats

MAX_FEATURES = 1000
FEW_FEATURES = 16  # With more features than this, a step's table leaves out those that are zero.
WIDTH = 100


class Step(NamedTuple):
    """One example, and what LMS made of it."""

    position: Position
    """The board b."""
    x: Floats
    """x₁…xₙ of b."""
    estimate: float
    """Ṽ(b), by the weights before this step."""
    successor: Position | None
    """The next board on which the same side moves, or None where the game ends first."""
    successor_x: Floats | None
    v_train: float
    weights: Floats
    """w₀…wₙ after this step."""

    @property
    def error(self) -> float:
        return self.v_train - self.estimate


@dataclass(frozen=True, repr=False)
class WorkedGame:
    player: str
    value: Value
    """The Ṽ that played the game, and by which the critic judged it."""
    eta: float
    trace: Trace
    steps: list[Step]
    """One for each move, in order."""

    def as_dict(self) -> dict[str, object]:
        """For JSON."""
        steps = [
            {
                "position": str(step.position),
                "move": move,
                "x": step.x.tolist(),
                "estimate": step.estimate,
                "successor": None if step.successor is None else str(step.successor),
                "v_train": step.v_train,
                "error": step.error,
                "weights": step.weights.tolist(),
            }
            for step, move in zip(self.steps, self._moves, strict=True)
        ]
        return {
            "game": self.value.game.name,
            "player": self.player,
            "features": self._names[1:],
            "eta": self.eta,
            "weights": self.value.weights.tolist(),
            "steps": steps,
        }

    def text(self, steps: int | None = None) -> str:
        """The whole lesson, or only its first `steps` and its last two."""
        count = len(self.steps)
        first = count if steps is None or steps >= count - 2 else steps
        parts = [self._introduction(), *map(self._step, range(first))]
        if first < count:
            gap = f"Step {first + 1} is" if first + 3 == count else f"Steps {first + 1} to {count - 2} are"
            parts += [f"{gap} not shown.", self._step(count - 2), self._step(count - 1)]
        return "\n\n".join([*parts, self._summary()])

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        pages = [self._introduction(), *map(self._step, range(len(self.steps))), self._summary()]
        return stepper([f"<pre>{escape(page)}</pre>" for page in pages])

    @cached_property
    def _names(self) -> list[str]:
        return list(self.value.named_weights)

    @cached_property
    def _moves(self) -> list[str]:
        return self.trace.positions[-1].turns_played()

    def _introduction(self) -> str:
        game, features = self.value.game, self.value.features
        lines = [
            f"{self.player} plays one game of {game.name} against itself, and learns from each board b.",
            "",
            "  Ṽ(b) = w₀x₀ + w₁x₁ + … + wₙxₙ      for the side to move, with x₀ = 1",
            "  V_train(b) ← Ṽ(Successor(b))       the next board on which the same side moves",
            "  error = V_train(b) − Ṽ(b)",
            f"  wᵢ ← wᵢ + η × error × xᵢ           with η = {self.eta:g}",
            "",
            "The critic judges the whole game first, so V_train(b) always uses the starting weights.",
            "Ṽ(b) uses the weights so far. Numbers are shown to six figures.",
        ]
        if len(features) > FEW_FEATURES:
            lines.append("A step leaves out the features that are zero on both of its boards.")
        if not self.value.weights.any():
            lines.append(
                "The starting weights are all zero, so only a step with no successor can change them."
            )
        return "\n".join(lines)

    def _step(self, number: int) -> str:
        step, start = self.steps[number], self.value.weights
        before = self.steps[number - 1].weights if number else start
        x = np.append(1, step.x)
        until = len(step.successor.plies) if step.successor else None
        plays = zip(self.trace.positions[number:], self._moves[number:until], strict=False)
        heading = f"Step {number + 1}. " + ", and ".join(f"{b.turn} plays {move}" for b, move in plays) + "."
        table, present = {"wᵢ": before, "xᵢ(b)": x, "new wᵢ": step.weights}, x != 0
        if step.successor_x is None:
            target = f"the result for {step.position.turn} = {_written(step.v_train)}"
        else:
            later = np.append(1, step.successor_x)
            table |= {"starting wᵢ": start, "xᵢ(Successor(b))": later}
            present |= later != 0
            target = f"Ṽ(Successor(b)) = {_working(start, later)}"
            if abs(start @ later) > WON_VALUE * self.value.game.rules.most_points:
                target += f", which is cut to V's limit of {_written(step.v_train)}"
        working = [
            f"Ṽ(b)       = {_working(before, x)}",
            f"V_train(b) = {target}",
            f"error      = {_written(step.v_train)} − {_bracketed(step.estimate)} = {_written(step.error)}",
            f"new wᵢ     = wᵢ + {self.eta:g} × {_bracketed(step.error)} × xᵢ(b)",
        ]
        wrapper = textwrap.TextWrapper(WIDTH, initial_indent="  ", subsequent_indent=" " * 15)
        sums = "\n".join(map(wrapper.fill, working))
        return "\n\n".join([heading, self._boards(step), self._table(table, present), sums])

    def _boards(self, step: Step) -> str:
        """The diagrams of b and Successor(b) side by side, and below them each position's text."""
        end, features = self.trace.positions[-1], self.value.features
        boards = {"b": step.position}
        if step.successor:
            boards["Successor(b)"] = step.successor
            labels = "b", "Successor(b)"
        else:
            labels = "b", f"No Successor(b): {end.summary()}"
        diagrams = (board.diagram().splitlines() for board in (step.position, step.successor or end))
        drawn = [(left, "    ", right) for left, right in [labels, *zip_longest(*diagrams, fillvalue="")]]
        texts = [(label, str(board) or "the initial position") for label, board in boards.items()]
        if features.functions and features.turns and end.game.look.turns and step.position.state[-1]:
            texts += [
                (f"{label}, as Python features see it", str(Position(end.game, (*board.state[:-1], 0))))
                for label, board in boards.items()
            ]
        return f"{columns(drawn, '<<<')}\n\n{columns(texts, '<<')}"

    def _summary(self) -> str:
        start, final = self.value.weights, self.steps[-1].weights
        table = self._table(
            {"starting wᵢ": start, "final wᵢ": final, "change": final - start}, final != start
        )
        return f"After {len(self.steps)} steps:\n\n{table}"

    def _table(self, numbers: dict[str, Floats], wanted: Bools) -> str:
        """A table with a row for each feature or, if there are many, only for the `wanted` ones."""
        rows = [
            [str(i), name, *(_written(column[i]) for column in numbers.values())]
            for i, name in enumerate(self._names)
            if wanted[i] or len(self.value.features) <= FEW_FEATURES
        ]
        return columns([["i", "feature", *numbers], *rows], "><" + ">" * len(numbers))


def work_through(
    player: roster.Who | None = None,
    *,
    game: GameLike | None = None,
    features: Offered = None,
    eta: float | None = None,
    seed: int = 0,
) -> WorkedGame:
    """A linear Ṽ plays one game against itself, and LMS learns from the successor critic's examples.

    With no player, the weights are the features' `handset` ones, or else zeros. With no `eta`, η is the
    largest power of ten at which no step overshoots.
    """
    name, value, search = _pupil(player, game, features)
    round_ = Round(1, seed=seed)
    traces = SelfPlay(search, exploration=0).play(value, InitialBoard().propose(value, None, round_), round_)
    examples, trace = SuccessorCritic()(traces, value), traces[0]
    X = csr_array(traces.rows(value.features)).toarray()
    if eta is None:  # a step multiplies its example's error by 1 − η|x|²
        eta = 10.0 ** -math.ceil(math.log10(1 + (X[:-1] ** 2).sum(axis=1).max()))
    learner, now, steps = LMS(eta), value, []
    learner.intercept_, learner.coef_ = float(value.weights[0]), value.weights[1:].copy()
    unfinished = len(trace.positions) - (trace.result is not None)
    successors, signs = traces.successors()
    has_one = (successors < unfinished) & (signs > 0)
    for board, v_train in zip(examples.boards.tolist(), examples.y.tolist(), strict=True):
        estimate = float(now.of_rows(X[[board]])[0])
        learner.partial_fit(X[[board]], [v_train])
        now = now.with_weights(learner.intercept_, learner.coef_)
        later = successors[board]
        after, after_x = (trace.positions[later], X[later]) if has_one[board] else (None, None)
        steps.append(Step(trace.positions[board], X[board], estimate, after, after_x, v_train, now.weights))
    return WorkedGame(name, value, eta, trace, steps)


def _pupil(who: roster.Who | None, game: GameLike | None, features: Offered) -> tuple[str, Value, str]:
    """The player's name, its Ṽ and its search."""
    chosen = _first_guess(game, features) if who is None else who
    found = roster.player(chosen, game=game, features=features, search="greedy")
    if not isinstance(found, CompiledPlayer) or found.value is None:
        raise ValueError(f"{name_of(found)} has no Ṽ to learn. Try handset or a run's folder.")
    if not isinstance(found.value.model, Linear) or len(found.value.features) > MAX_FEATURES:
        raise ValueError(
            f"A lesson shows a linear Ṽ of at most {MAX_FEATURES:,} features, "
            f"and {found.name} is {found.value!r}. Try handset, or weights on named features."
        )
    is_handset = who is None and "handset" in found.value.features.players
    name = "handset@greedy" if is_handset else found.name
    return name, found.value, str(found.search)


def _first_guess(game: GameLike | None, offered: Offered) -> Value:
    sets = as_list(offered)
    if len(sets) > 1:
        raise ValueError("With no player, a lesson starts from one set of features, not several.")
    given = sets[0] if sets else None
    if isinstance(given, str) and names_code(given):
        given = load_object(given, Features)
    its_game = getattr(given, "game", checkers) if game is None else game_for(game)
    features = features_for(its_game, given)
    return Value(features, features.players.get("handset"))


def _written(number: float) -> str:
    return f"{round(number, 12) + 0.0:.6g}".replace("-", "−")


def _bracketed(number: float) -> str:
    text = _written(number)
    return f"({text})" if text.startswith("−") else text


def _working(weights: Floats, x: Floats) -> str:
    """A weighted sum written out, without its terms in which x is zero."""
    terms = (
        f" {'−' if w < 0 else '+'} {_written(abs(w))}×{_bracketed(xi)}"
        for w, xi in zip(weights[1:], x[1:], strict=True)
        if xi
    )
    total = f" = {_written(float(weights @ x))}" if x[1:].any() else ""
    return f"{_written(weights[0])}{''.join(terms)}{total}"
