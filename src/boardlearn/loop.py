"""The four modules in a loop: figure 1.1 of the book."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from boardlearn.critics import Critic, Examples
from boardlearn.generators import Generator
from boardlearn.learners import DivergenceError
from boardlearn.performance import PerformanceSystem
from boardlearn.schedule import Round
from boardlearn.traces import Traces
from boardlearn.value.function import Value


class Learner(Protocol):
    """The book's generalizer. `partial_fit` moves from the current weights toward these rows' optimum."""

    coef_: Any
    intercept_: Any

    def partial_fit(self, X: Any, y: Any, /) -> object: ...


class Modules(NamedTuple):
    generator: Generator
    performance: PerformanceSystem
    critic: Critic
    learner: Learner


class Lesson(NamedTuple):
    """What one round produced."""

    round: Round
    traces: Traces
    examples: Examples
    value: Value


def learn(
    modules: Modules, value: Value, rounds: Iterable[Round], traces: Traces | None = None
) -> Iterator[Lesson]:
    generator, performance, critic, learner = modules
    for round_ in rounds:
        starts = generator.propose(value, traces, round_)
        traces = performance.play(value, starts, round_)
        examples = critic(traces, value)
        value = _generalize(learner, examples, value, round_)
        yield Lesson(round_, traces, examples, value)


def _generalize(learner: Learner, examples: Examples, value: Value, round_: Round) -> Value:
    if len(examples.y) == 0:
        return value
    try:
        learner.partial_fit(examples.X, examples.y)
    except DivergenceError as error:
        raise DivergenceError(str(error).replace(" diverged", f" diverged in {round_}", 1)) from error
    if not (np.isfinite(learner.intercept_).all() and np.isfinite(learner.coef_).all()):
        raise DivergenceError(
            f"{type(learner).__name__} diverged in {round_}: its weights are not finite. Lower its η."
        )
    return value.with_weights(learner.intercept_, learner.coef_)
