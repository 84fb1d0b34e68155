"""`train()`: the loop, with measuring, saving and stopping around it."""

import contextlib
import math
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from boardlearn.arena.matches import cut_off_note
from boardlearn.loop import Lesson, learn
from boardlearn.play.workers import Workers, workers_for
from boardlearn.progress import progress_bar
from boardlearn.schedule import rounds
from boardlearn.search.clock import StoppedError, time_limit
from boardlearn.storage.migrations import upgraded
from boardlearn.training import monitor
from boardlearn.training.checkpoint import Run, RunFolder, claim, read_checkpoint
from boardlearn.training.modules import PARTS, fits_each_round_afresh
from boardlearn.training.plan import Plan, plan
from boardlearn.training.resuming import resumed_plan
from boardlearn.training.settings import options_in, overlaid
from boardlearn.training.surprises import SurpriseWatch
from boardlearn.user_code import names_code
from boardlearn.value.models import Regressor
from boardlearn_envs import GameLike

SECONDS_BETWEEN_SAVES = 5.0
SECONDS_OF_GRACE = 0.5  # A round may overrun the limit by this much, so that quick ones are always whole.

Callback = Callable[[Lesson], object]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped training. `run` holds what was learned, which is also saved if the run has a folder."""

    def __init__(self, run: Run) -> None:
        self.run = run


def train(
    game: GameLike | None = None,
    *,
    out: str | PathLike[str] | None = None,
    resume: bool = False,
    workers: Workers | int | None = None,
    progress: bool = False,
    callback: Callback | None = None,
    **settings: Any,
) -> Run:
    """Learns a game, by default checkers.

    Nothing is written unless `out` names a folder, and nothing is printed unless `progress` asks for a bar.
    `settings` are those of `boardlearn train`. Any of `generator`, `performance`, `critic`, `learner`,
    `features` and `opponent` may also be an object of your own. `resume` goes on with the run in `out`.
    `callback(lesson)` is called after each round, and stops the run if it returns True.
    """
    if not (callback is None or callable(callback)):
        raise TypeError(f"A callback is a function of a round's lesson, not {callback!r}.")
    folder, earlier, settings = None if out is None else Path(out), None, upgraded(settings)
    if "format" in settings:  # an earlier run's saved settings, perhaps with its own parts given again
        earlier, settings = settings, {key: settings[key] for key in PARTS if _is_own_part(settings.get(key))}
        earlier = {key: item for key, item in earlier.items() if key not in settings}
        if out is None:
            earlier["snapshots"] = False
    elif out is None and settings.get("snapshots"):
        raise ValueError("snapshots would do nothing in a run with no folder. Give out= too.")
    design = prepare(game, settings, workers_for(workers), folder, resume, earlier)
    for remark in design.remarks():
        warnings.warn(remark, stacklevel=2)
    run = carry_out(design, folder, resume, progress, callback)
    for note in notes_on(run, design):
        warnings.warn(note, stacklevel=2)
    return run


def notes_on(run: Run, design: Plan) -> list[str]:
    """Notes to print in a run's report: the plan's, and one on any games that were cut off."""
    return [*design.notes, *cut_off_note(run.cut_off, f"{run.games:,} games", "have no result to learn from")]


def _is_own_part(setting: object) -> bool:
    return names_code(setting) if isinstance(setting, str) else setting is not None


def prepare(
    game: GameLike | None,
    given: Mapping[str, Any],
    workers: Workers,
    out: Path | None,
    resume: bool,
    earlier: Mapping[str, Any] | None = None,
) -> Plan:
    """Makes the plan, so that faulty settings are refused before anything is written.

    `earlier` holds the saved settings of a run to repeat.
    """
    if resume and out is None:
        raise ValueError("To resume a run, name its folder with --out, or out= in Python.")
    if resume and out:
        return resumed_plan(game, overlaid(options_in(earlier or {}), given), workers, read_checkpoint(out))
    if earlier and "start_digest" in earlier and isinstance(given.get("learner"), str | None):
        raise ValueError(
            "That run began with a learner that had learned before, so its settings cannot repeat it."
        )
    return plan(game, given, workers, earlier)


def carry_out(
    design: Plan, out: Path | None, resume: bool, progress: bool, callback: Callback | None = None
) -> Run:
    """Trains by the plan, and saves the run in `out` if that is given."""
    run = Run(design.start, design.saved_settings())
    with contextlib.nullcontext() if out is None else claim(out, resume=resume) as folder:
        trainer = _Trainer(run, design, folder)
        if folder:
            if resume:
                read_checkpoint(folder.path).restore(run, design.modules)
            trainer.require_weights()
            folder.save_checkpoint(run, design.modules)
            folder.save_settings(run)
        before = run.games
        try:
            trainer.train(progress, callback)
            if folder:
                folder.finish(run)
        except KeyboardInterrupt:
            if folder and run.games > before:
                folder.finish(run)
            raise Interrupted(run) from None
    if message := trainer.stall.message(design.modules):
        warnings.warn(message, stacklevel=3)
    return run


class _Trainer:
    def __init__(self, run: Run, design: Plan, folder: RunFolder | None) -> None:
        self.run, self.design, self.folder, self.saved = run, design, folder, time.perf_counter()
        self.games, self.seconds = design.settings.games or math.inf, design.settings.seconds or math.inf
        self.stopped, self.stall = False, monitor.Stall()
        self.surprise_watch = SurpriseWatch(run)

    @property
    def finished(self) -> bool:
        return self.stopped or self.run.games >= self.games or self.run.seconds >= self.seconds

    def train(self, progress: bool, callback: Callback | None) -> None:
        run, settings = self.run, self.design.settings
        schedule = rounds(settings.games, settings.round_size_after, seed=settings.seed, first=run.games)
        lessons = learn(self.design.staged(schedule), run.value, run.traces)
        # Once glibc has freed one large block, it reuses smaller ones and does not return them to the system.
        # That spares every round its page faults.
        np.empty(30 << 20, np.uint8)
        # BLAS sums differently on more threads, and would take cores from the games.
        with threadpool_limits(1):
            if not run.metrics:
                self.measure()
            with progress_bar(total=settings.games, initial=run.games, disable=not progress) as bar:
                while not self.finished and (lesson := self.next_lesson(lessons)):
                    answer = callback(lesson) if callback else None
                    self.stopped |= isinstance(answer, bool | np.bool_) and bool(answer)
                    self.count(lesson)
                    self.save(lesson)
                    bar.update(lesson.round.size)
            if run.metrics[-1]["games"] != run.games:
                self.measure()
            self.surprise_watch.try_the_symmetries()

    def next_lesson(self, lessons: Iterator[Lesson]) -> Lesson | None:
        """Plays and learns the next round, of which only the first games are played if time runs out.

        Returns None if no game ended in time, or too few for a learner that fits each round afresh.
        """
        run, size = self.run, self.design.settings.round_size_after(self.run.games)
        try:
            with time_limit(self.seconds - run.seconds + SECONDS_OF_GRACE) as watch:
                lesson = next(lessons)
        except StoppedError:
            if not run.games:
                raise ValueError(
                    f"No game ended within seconds = {self.seconds:g}. "
                    "Allow more seconds, or use a quicker search."
                ) from None
            return None
        finally:
            run.seconds += watch.seconds
        too_few = (
            run.games and lesson.round.size < size and fits_each_round_afresh(self.design.modules.learner)
        )
        return None if too_few and run.seconds >= self.seconds else lesson

    def count(self, lesson: Lesson) -> None:
        """Adds a round to the run, and measures if a row of metrics is due."""
        run, played_by = self.run, self.run.value
        run.earlier = monitor.kept_for_halfway(
            run.earlier, monitor.Earlier(run.games, played_by), lesson.round.size, self.games
        )
        run.value, run.traces, run.games = lesson.value, lesson.traces, lesson.round.end
        self.surprise_watch.watch(played_by, lesson)
        run.plies += lesson.traces.plies
        run.cut_off += lesson.traces.cut_off
        self.require_weights()
        self.stall.watch(played_by, lesson)
        point = min(monitor.next_point(run.metrics[-1]), self.games)
        if run.games + monitor.ERROR_GAMES > point or self.finished:
            run.errors.add(lesson.examples, played_by)
        if run.games >= point or self.finished:
            self.surprise_watch.look_at(lesson.traces)
            self.measure()

    def require_weights(self) -> None:
        if self.folder and isinstance(model := self.run.value.model, Regressor):
            raise ValueError(
                f"A {type(model.regressor).__name__} has no coef_, so its Ṽ cannot be saved in "
                f"{self.folder.path}. Train with no out=, and keep the learner itself."
            )

    def measure(self) -> None:
        run, design = self.run, self.design
        since = run.seconds - ((run.metrics[-1]["seconds"] or 0) if run.metrics else 0)
        row: monitor.Row = {"games": run.games, "plies": run.plies, "seconds": run.seconds}
        row |= design.monitor.measure(run.value, run.errors, since)
        weights = monitor.weight_columns(run.value)
        if run.metrics and not weights:  # before its first round, every Ṽ is linear, and all zeros
            run.metrics[0] = monitor.without_weights(run.metrics[0])
        run.metrics.append(row | weights)
        run.errors = monitor.Errors()
        if self.folder and design.settings.snapshots:
            self.folder.save_snapshot(run)

    def save(self, lesson: Lesson) -> None:
        """Saves a checkpoint every few seconds, and near the end.

        None is saved after a last round of an unusual size: a longer run would not have played that round, so
        it must resume from before it.
        """
        run, size_after = self.run, self.design.settings.round_size_after
        is_uneven = lesson.round.size != size_after(lesson.round.first)
        if not self.folder or (run.games >= self.games and is_uneven):
            return
        due = time.perf_counter() - self.saved > SECONDS_BETWEEN_SAVES
        if due or self.finished or self.games - run.games < 2 * size_after(run.games):
            self.saved = time.perf_counter()
            self.folder.save_checkpoint(run, self.design.modules)
            if due:
                # On Windows, weights that are being read cannot be replaced. A later save will do.
                with contextlib.suppress(PermissionError):
                    self.folder.save_results(run)
