"""`train()`: the loop, with measuring, saving and stopping around it."""

import contextlib
import math
import time
from os import PathLike
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from boardlearn.loop import Lesson, learn
from boardlearn.play.workers import Workers, workers_for
from boardlearn.schedule import rounds
from boardlearn.training import metrics
from boardlearn.training.assembly import Plan, plan, resumed_plan
from boardlearn.training.checkpoint import Run
from boardlearn.training.folder import RunFolder, claim, read_checkpoint
from boardlearn.value.function import Value
from boardlearn_envs import Game
from boardlearn_envs.jit.events import Stopwatch

SECONDS_BETWEEN_SAVES = 5.0


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped training. `run` holds what was learned, which is also saved if the run has a folder."""

    def __init__(self, run: Run) -> None:
        self.run = run


def train(
    game: Game | str | None = None,
    *,
    out: str | PathLike[str] | None = None,
    resume: bool = False,
    workers: Workers | int | None = None,
    progress: bool = False,
    **settings: Any,
) -> Run:
    """Learns a game, by default checkers. It writes only to a folder `out`, and prints only a `progress` bar.

    `settings` are those of `boardlearn train`. Any of `generator`, `performance`, `critic`, `learner`,
    `features` and `opponent` may also be an object of your own. `resume` goes on with the run in `out`.
    """
    folder = None if out is None else Path(out)
    return carry_out(prepare(game, settings, workers_for(workers), folder, resume), folder, resume, progress)


def prepare(
    game: Game | str | None, given: dict[str, Any], workers: Workers, out: Path | None, resume: bool
) -> Plan:
    """Finds every fault in the settings, before anything is written."""
    if not resume:
        return plan(game, given, workers)
    if out is None:
        raise ValueError("To resume a run, name its folder with --out, or out= in Python.")
    return resumed_plan(game, given, workers, read_checkpoint(out))


def carry_out(design: Plan, out: Path | None, resume: bool, progress: bool) -> Run:
    value, learner = Value(design.features), design.modules.learner
    if getattr(learner, "coef_", None) is not None:  # the user's learner has learned before
        value = value.with_weights(learner.intercept_, learner.coef_)
    run = Run(value, design.record)
    with contextlib.nullcontext() if out is None else claim(out, resume=resume) as folder:
        if folder:
            if resume:
                read_checkpoint(folder.path).restore(run, learner)
            folder.save_checkpoint(run, learner)
            folder.save_settings(run)
        before = run.games
        try:
            _Trainer(run, design, folder).train(progress)
        except KeyboardInterrupt:
            _finish(run, folder if run.games > before else None)
            raise Interrupted(run) from None
        _finish(run, folder)
    return run


def _finish(run: Run, folder: RunFolder | None) -> None:
    if folder:
        folder.save_results(run)
        folder.draw(run)


class _Trainer:
    def __init__(self, run: Run, design: Plan, folder: RunFolder | None) -> None:
        self.run, self.design, self.folder, self.saved = run, design, folder, time.perf_counter()
        self.games, self.seconds = design.settings.games or math.inf, design.settings.seconds or math.inf

    @property
    def finished(self) -> bool:
        return self.run.games >= self.games or self.run.seconds >= self.seconds

    def train(self, progress: bool) -> None:
        run, settings = self.run, self.design.settings
        schedule = rounds(settings.games, settings.round_size, seed=settings.seed, first=run.games)
        lessons = learn(self.design.modules, run.value, self.design.staged(schedule), run.traces)
        # BLAS sums differently on more threads, and would take cores from the games.
        with threadpool_limits(1):
            if not run.metrics:
                self.measure()
            with tqdm(total=settings.games, initial=run.games, unit=" games", disable=not progress) as bar:
                while not self.finished:
                    with Stopwatch() as watch:
                        lesson = next(lessons)
                    self.note(lesson, watch.seconds)
                    self.save()
                    bar.update(lesson.round.size)

    def note(self, lesson: Lesson, seconds: float) -> None:
        run, played_by = self.run, self.run.value
        run.value, run.traces, run.games = lesson.value, lesson.traces, lesson.round.end
        run.plies += lesson.traces.plies
        run.seconds += seconds
        point = min(metrics.next_point(run.metrics[-1]), self.games)
        if run.games + metrics.ERROR_GAMES > point or self.finished:
            run.errors.add(lesson.examples, played_by)
        if run.games >= point or self.finished:
            self.measure()

    def measure(self) -> None:
        run, design = self.run, self.design
        progress: metrics.Row = {"games": run.games, "plies": run.plies, "seconds": run.seconds}
        run.metrics.append(progress | metrics.measure(run.value, run.errors, design.yardstick))
        run.errors = metrics.Errors()

    def save(self) -> None:
        """A longer run would not play an uneven last round, so the last checkpoint comes before it."""
        run, size = self.run, self.design.settings.round_size
        if not self.folder or run.games % size:
            return
        due = time.perf_counter() - self.saved > SECONDS_BETWEEN_SAVES
        if due or self.finished or self.games - run.games < 2 * size:
            self.saved = time.perf_counter()
            self.folder.save_checkpoint(run, self.design.modules.learner)
            if due:
                # On Windows, a file that is open in a spreadsheet cannot be replaced. A later save will do.
                with contextlib.suppress(PermissionError):
                    self.folder.save_results(run)
