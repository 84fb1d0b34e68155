"""The four modules in a loop: figure 1.1 of the book."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from boardlearn.critics import Critic, Examples, examples_from
from boardlearn.generators import Generator
from boardlearn.learners import DivergenceError
from boardlearn.performance import PerformanceSystem
from boardlearn.schedule import Round
from boardlearn.traces import Traces
from boardlearn.value.function import Value
from boardlearn.value.models import Linear, Regressor, model_of


@runtime_checkable
class Generalizer(Protocol):
    """Any learner. `partial_fit` moves from the current weights toward these rows' optimum."""

    def partial_fit(self, X: Any, y: Any, /) -> object: ...


class Modules(NamedTuple):
    generator: Generator
    performance: PerformanceSystem
    critic: Critic
    learner: Generalizer


class Lesson(NamedTuple):
    """What one round produced."""

    round: Round
    traces: Traces
    examples: Examples
    value: Value
    """Ṽ, once it has learned from these examples."""


def learn(
    rounds: Iterable[tuple[Round, Modules]], value: Value, traces: Traces | None = None
) -> Iterator[Lesson]:
    for round_, (generator, performance, critic, learner) in rounds:
        starts = generator.propose(value, traces, round_)
        traces = _checked(performance.play(value, starts, round_))
        examples = examples_from(critic, traces, value)
        value = generalize(learner, examples, _with_largest_win(value, traces), round_)
        yield Lesson(_as_played(round_, traces), traces, examples, value)


def generalize(learner: Generalizer, examples: Examples, value: Value, round_: Round) -> Value:
    """Trains the learner on the examples, and returns the new Ṽ."""
    if len(examples.y) == 0:
        return value
    try:
        learner.partial_fit(examples.X, examples.y)
    except DivergenceError as error:
        raise DivergenceError(str(error).replace(" diverged", f" diverged in {round_}", 1)) from error
    model = model_of(learner)
    if isinstance(model, Linear) and len(model.weights) != 1 + len(value.features):
        raise ValueError(
            f"The learner {type(learner).__name__} must keep w₀ in intercept_, and a weight for each of the "
            f"{len(value.features):,} features in coef_. Together they hold {len(model.weights):,} numbers."
        )
    numbers = model.predict(examples.X[:1]) if isinstance(model, Regressor) else model.weights
    if not np.isfinite(numbers).all():
        raise DivergenceError(
            f"{type(learner).__name__} diverged in {round_}: its weights are not finite. Lower its η."
        )
    quiet_only = value.quiet_only if examples.quiet_only is None else examples.quiet_only
    return Value(value.features, model, quiet_only=quiet_only, most_points=value.most_points)


def _with_largest_win(value: Value, traces: Traces) -> Value:
    """Ṽ, with `most_points` raised if these games had a larger win than a class's random games showed."""
    if value.game.points_are_bounded or traces.most_points <= value.most_points:
        return value
    return Value(value.features, value.model, quiet_only=value.quiet_only, most_points=traces.most_points)


def _checked(traces: Traces) -> Traces:
    if not isinstance(traces, Traces):
        raise ValueError(f"A performance system's play() must return Traces, not {traces!r:.60}.")
    return traces


def _as_played(round_: Round, traces: Traces) -> Round:
    """The round, with fewer games if the run's time limit cut it short."""
    return replace(round_, size=len(traces)) if traces.out_of_time else round_
