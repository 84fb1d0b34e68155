"""Warning when a run's games contradict what random games showed of a user's game.

Good play reaches boards that random play does not.
"""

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
    """Warns once of each thing that a run's games show and random games did not. It changes no weight."""

    def __init__(self, run: Run) -> None:
        self.run, self._has_seen_more = run, False

    def watch(self, played_by: Value, lesson: Lesson) -> None:
        """Checks a few of a round's boards in Python, and warns of the first win by more than one point.

        The check is a backstop for the compiler, and should never find anything.
        """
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
        """Warns if these games have something on their boards that the features were not built to see."""
        if not (traces.game.is_built_in or self._has_seen_more):
            states = traces.states[:: 1 + len(traces.states) // MOST_LOOKED_AT]
            if unseen := self.run.value.features.unseen_in(states[traces.game.statuses(states) >= PLAYING]):
                self._has_seen_more = True
                self._warn(unseen)

    def try_the_symmetries(self) -> None:
        """Warns if play by the learned Ṽ finds an exception to a symmetry that the features rely on."""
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
