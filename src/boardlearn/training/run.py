"""`train()`: the loop, with measuring, saving and stopping around it."""

import time
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from boardlearn.compiling import Stopwatch
from boardlearn.performance.workers import Workers, workers_for
from boardlearn.schedule import rounds
from boardlearn.training.assembly import Plan, plan
from boardlearn.training.folder import RunFolder
from boardlearn.training.loop import learn
from boardlearn.training.metrics import ERROR_GAMES, Meter, Row, next_point
from boardlearn.user_code import game_for
from boardlearn.value import Value
from boardlearn_envs import Game, checkers

SECONDS_BETWEEN_SAVES = 5.0


@dataclass
class Run:
    """What a run has learned, and from how much experience."""

    value: Value
    settings: dict[str, Any]
    games: int = 0
    plies: int = 0
    seconds: float = 0.0
    """In the learning loop alone: no compiling, measuring or saving."""
    metrics: list[Row] = field(default_factory=list, repr=False)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped training. `run` holds what was learned, which is also saved if the run has a folder."""

    def __init__(self, run: Run) -> None:
        self.run = run


def train(
    game: Game | str = checkers,
    *,
    out: str | PathLike[str] | None = None,
    workers: Workers | int | None = None,
    progress: bool = False,
    **settings: Any,
) -> Run:
    """Learns a game by self-play. It writes only if given a folder `out`, and prints only a `progress` bar.

    `settings` are those of `boardlearn train`. Any of `generator`, `performance`, `critic`, `learner`,
    `features` and `opponent` may also be an object of your own.
    """
    workers = workers_for(workers)
    design = plan(game_for(game), settings, workers)
    folder = None if out is None else RunFolder(Path(out), design.record)
    run = Run(_first_value(design), design.record)
    try:
        _train(run, design, Meter(design.settings.seed, workers), folder, progress)
    except KeyboardInterrupt:
        if run.games:
            _finish(run, folder)
        raise Interrupted(run) from None
    else:
        _finish(run, folder)
    finally:
        if folder:
            folder.release_if_empty()
    return run


def _first_value(design: Plan) -> Value:
    """Zero, unless the user's learner has learned before."""
    value, learner = Value(design.features), design.modules.learner
    return value.with_weights(learner.intercept_, learner.coef_) if hasattr(learner, "coef_") else value


def _train(run: Run, design: Plan, meter: Meter, folder: RunFolder | None, progress: bool) -> None:
    settings = design.settings

    def measure() -> None:
        run.metrics.append(
            {"games": run.games, "plies": run.plies, "seconds": run.seconds} | meter.measure(run.value)
        )

    measure()
    lessons = learn(
        design.modules, run.value, rounds(settings.games, settings.round_size, seed=settings.seed)
    )
    # BLAS sums differently on more threads, and would take cores from the games.
    with threadpool_limits(1), tqdm(total=settings.games, unit=" games", disable=not progress) as bar:
        saved = time.perf_counter()
        while run.games != settings.games and run.seconds < (settings.seconds or float("inf")):
            with Stopwatch() as watch:
                lesson = next(lessons)
            point = min(next_point(int(run.metrics[-1]["games"])), settings.games or float("inf"))
            played_by, games = run.value, lesson.round.end
            run.value, run.games, run.plies = lesson.value, games, run.plies + lesson.traces.plies
            run.seconds += watch.seconds
            out_of_time = run.seconds >= (settings.seconds or float("inf"))
            if games + ERROR_GAMES > point or out_of_time:
                meter.add_error(lesson.examples, played_by)
            if games >= point or out_of_time:
                measure()
            if folder and time.perf_counter() - saved > SECONDS_BETWEEN_SAVES:
                folder.save(run.value, run.metrics)
                saved = time.perf_counter()
            bar.update(lesson.round.size)


def _finish(run: Run, folder: RunFolder | None) -> None:
    if folder:
        folder.save(run.value, run.metrics)
        folder.draw(run.metrics)
