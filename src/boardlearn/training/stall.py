"""Noticing a run in which no weight moves."""

from dataclasses import dataclass

import numpy as np

from boardlearn.critics import name_of_critic
from boardlearn.loop import Lesson, Modules
from boardlearn.replay import Replay
from boardlearn.value.function import Value


@dataclass
class Stall:
    """Follows a run until its Ṽ first changes."""

    is_over: bool = False
    rounds: int = 0
    examples: int = 0
    had_errors: bool = False

    def watch(self, before: Value, lesson: Lesson) -> None:
        if self.is_over:
            return
        X, y = lesson.examples.X, lesson.examples.y
        self.rounds, self.examples = self.rounds + 1, self.examples + len(y)
        if len(y):
            estimates = before.of_rows(X)
            self.had_errors |= bool(np.any(estimates != y))
            self.is_over = bool(np.any(estimates != lesson.value.of_rows(X)))

    def message(self, modules: Modules) -> str | None:
        """What to tell the user at the end of the run, if anything."""
        if self.is_over or not self.rounds:
            return None
        critic = name_of_critic(
            modules.critic.critic if isinstance(modules.critic, Replay) else modules.critic
        )
        learner = type(modules.learner).__name__
        if not self.examples:
            cause = (
                f"The critic {critic} gave no example. "
                "It should give a training value for each board, and NaN only to leave one out."
            )
        elif not self.had_errors:
            cause = f"Every training value that the critic {critic} gave was what Ṽ said already."
        else:
            cause = (
                f"The learner {learner} was given {self.examples:,} examples, and left Ṽ as it was. "
                "Its partial_fit(X, y) should change coef_ and intercept_, or what predict(X) gives."
            )
        return f"Nothing was learned: no weight moved. {cause}"
