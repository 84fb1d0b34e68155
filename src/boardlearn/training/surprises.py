"""Holding what was found in random games against a run's own games, which reach boards that those did not."""

import warnings

import numpy as np

from boardlearn.loop import Lesson
from boardlearn.traces import Traces
from boardlearn.training.checkpoint import Run
from boardlearn.value.function import Value
from boardlearn_envs.kernels.rules import PLAYING

AUDITED = 1 << 13  # One board in so many is played and valued again in Python.
MOST_LOOKED_AT = 2000  # boards of a round
FEWEST_GAMES = 500  # Before so many, a run's games are much like random ones.


class SurpriseWatch:
    """It warns of each surprise once, and changes no weight."""

    def __init__(self, run: Run) -> None:
        self.run, self._has_seen_more = run, False

    def watch(self, played_by: Value, lesson: Lesson) -> None:
        """The audit is a backstop for the compiler, and should never find anything."""
        traces, features = lesson.traces, played_by.features
        if features.functions or not traces.game.is_built_in:
            boards = np.arange(-self.run.plies % AUDITED, len(traces.states), AUDITED)
            if len(boards):
                traces.game.audit(traces.states[boards], traces.rolls[boards], traces.moves[boards])
                features.audit(traces.states[boards])
        if played_by.most_points == 1 < lesson.value.most_points:
            points = lesson.value.most_points
            self._warn(
                f"a win by {points} points, which random games never did. "
                "From here on, wins are weighed by their points"
            )

    def look_at(self, traces: Traces) -> None:
        if not (traces.game.is_built_in or self._has_seen_more):
            states = traces.states[:: 1 + len(traces.states) // MOST_LOOKED_AT]
            if unseen := self.run.value.features.unseen_in(states[traces.game.statuses(states) >= PLAYING]):
                self._has_seen_more = True
                self._warn(unseen)

    def try_the_symmetries(self) -> None:
        value = self.run.value
        if self.run.games >= FEWEST_GAMES:
            with value.game.forgetting_detours():
                if broken := value.features.broken_symmetry(
                    lambda states: value.of_rows(value.features.rows(states))
                ):
                    self._warn(broken)

    def _warn(self, shown: str) -> None:
        self.run.surprises.append(f"This run's games of {self.run.value.game.name} showed {shown}.")
        warnings.warn(self.run.surprises[-1], stacklevel=2)
