"""A run, and the folder that holds all it needs in order to go on as if it had never stopped."""

import contextlib
import itertools
import re
import shutil
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import tomli_w

from boardlearn.loop import Modules
from boardlearn.replay import Replay
from boardlearn.storage.archive import Arrays, read_archive, write_archive
from boardlearn.storage.atomic import write_atomically
from boardlearn.storage.earlier_games import digest_in, states_from
from boardlearn.storage.migrations import upgraded
from boardlearn.storage.spreadsheets import as_csv
from boardlearn.storage.weights import WEIGHTS_FILE, AboutValue, about_weights, save
from boardlearn.traces import Traces
from boardlearn.training.evidence import evidence_from, what_changed
from boardlearn.training.monitor import Earlier, Errors, Row, learning_curve
from boardlearn.value.catalogue import features_for, with_findings
from boardlearn.value.features import Features
from boardlearn.value.function import Value
from boardlearn_envs import Game
from boardlearn_envs.core.naming import OPENSPIEL
from boardlearn_envs.kernels.rules import NO_ROLL

FORMAT = "boardlearn checkpoint"
_PROGRESS = "games", "plies", "seconds", "cut_off", "metrics", "errors"
SETTINGS_FILE, CHECKPOINT_FILE = "settings.toml", "checkpoint.npz"
METRICS_FILE, CURVE_FILE = "metrics.csv", "curve.png"
_FILES = SETTINGS_FILE, CHECKPOINT_FILE, WEIGHTS_FILE, METRICS_FILE, CURVE_FILE
SNAPSHOTS, EXAMPLES = "snapshots", "examples"
_FOLDERS = SNAPSHOTS, EXAMPLES
_LOCK_FILE = ".lock"


@dataclass
class Run:
    """What a run has learned, and from how much experience."""

    value: Value
    settings: dict[str, Any]
    games: int = 0
    plies: int = 0
    seconds: float = 0.0
    """The time spent in the learning loop, without compiling, measuring or saving."""
    cut_off: int = field(default=0, repr=False)
    """How many games reached the limit on plies."""
    metrics: list[Row] = field(default_factory=list, repr=False)
    traces: Traces | None = field(default=None, repr=False)
    """The last round's games."""
    errors: Errors = field(default_factory=Errors, repr=False)
    """The squared errors that have been summed since the last row of metrics."""
    surprises: list[str] = field(default_factory=list, repr=False)
    """Warnings of what the run's games showed and the random games before it did not."""
    earlier: list[Earlier] = field(default_factory=list, repr=False)
    """A few of the run's earlier Ṽs. They are not saved, so a resumed run begins with none."""

    @property
    def halfway(self) -> Earlier | None:
        """The earlier Ṽ from nearest the middle of the run, counted in games."""
        before = (one for one in self.earlier if 0 < one.games < self.games)
        return min(before, key=lambda one: abs(one.games - self.games / 2), default=None)

    def _repr_png_(self) -> bytes:
        return learning_curve(self.metrics, self.value.features)


class _About(AboutValue, kw_only=True):
    games: int
    plies: int
    seconds: float
    metrics: list[Row]
    errors: Errors
    cut_off: int = 0


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / CHECKPOINT_FILE
        self._about, self._arrays = read_archive(self.path, _About, FORMAT)
        self.settings = upgraded(self._about.settings)
        self.games, self.seconds = self._about.games, self._about.seconds

    def restore(self, run: Run, modules: Modules) -> None:
        """Loads the saved weights, progress and states into a newly made run and its modules."""
        if not hasattr(modules.learner, "set_state"):
            name = type(modules.learner).__name__
            raise ValueError(
                f"The run cannot go on: the state of a {name} is not saved, as it has no get_state()."
            )
        try:
            run.value = self._about.value(run.value.features, self._arrays["weights"])
            run.traces = self._traces(run.value.game)
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{self.path} is damaged, or is for other features: {error}") from error
        for role, module in modules._asdict().items():
            if hasattr(module, "set_state"):
                module.set_state(self._group(f"{role}/"))
        if isinstance(modules.critic, Replay):
            modules.critic.load_examples(self.folder / EXAMPLES, run.value.game)
        for name in _PROGRESS:
            setattr(run, name, getattr(self._about, name))

    def is_of(self, game: Game) -> bool:
        """Whether `game` has the rules that the run was saved with. True if no digest of them was saved."""
        return self.settings.get("game_digest") in (None, digest_in(self._about.version, game))

    def as_learned_on(self, game: Game, wanted: Features | str) -> Features:
        """The `wanted` features, built from the findings about the game that were saved with the run."""
        if not self.is_of(game):
            return features_for(game, wanted)
        if self._about.version <= 3 and (self.folder / WEIGHTS_FILE).exists():
            return about_weights(self.folder / WEIGHTS_FILE).as_learned_on(game, wanted)
        return with_findings(game, wanted, self._about.findings)

    def what_changed(self, features: Features) -> str | None:
        """The key in DIGESTS of a user's game or features, if either has changed on the saved boards."""
        evidence = self._group("evidence/")
        # the state's layout differs
        if "start" in evidence and tuple(evidence["start"]) != features.game.start:
            return "game_digest"
        traces = self._traces(features.game) if evidence else None
        return what_changed(evidence, traces, features) if traces else None

    def _traces(self, game: Game) -> Traces | None:
        if not (columns := dict(self._group("traces/"))):
            return None
        columns.setdefault("rolls", np.full(len(columns["moves"]), NO_ROLL, np.int16))  # in format 1
        columns["states"] = states_from(self._about.version, columns["states"], game)
        game.learn_detours(self._arrays.get("detours", columns["states"][:0]))
        return Traces(game, **columns)  # type: ignore[arg-type]

    def _group(self, prefix: str) -> Arrays:
        return {name.removeprefix(prefix): x for name, x in self._arrays.items() if name.startswith(prefix)}


def read_checkpoint(folder: Path) -> Checkpoint:
    if not (folder / CHECKPOINT_FILE).is_file():
        raise ValueError(f"There is no run to resume in {folder}: it has no {CHECKPOINT_FILE}.")
    return Checkpoint(folder)


def new_folder(parent: Path, name: str) -> Path:
    """Makes `parent/name-1`, or the first such folder that does not exist."""
    parent.mkdir(parents=True, exist_ok=True)
    name = "-".join(re.findall(r"[\w-]+", name.removeprefix(OPENSPIEL)))
    for number in itertools.count(1):
        with contextlib.suppress(FileExistsError):
            (parent / f"{name}-{number}").mkdir()
            break
    return parent / f"{name}-{number}"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._unwritten: dict[str, OSError] = {}

    def save_checkpoint(self, run: Run, modules: Modules) -> None:
        """Writes the checkpoint. Each module that has `get_state()` is saved in it, as plain arrays."""
        progress = {name: getattr(run, name) for name in _PROGRESS}
        about = _About(format=FORMAT, settings=run.settings, **progress, **AboutValue.fields_of(run.value))
        arrays: dict[str, np.ndarray] = {"weights": run.value.weights}
        for role, module in modules._asdict().items():
            if hasattr(module, "get_state"):
                arrays |= {f"{role}/{name}": np.asarray(x) for name, x in module.get_state().items()}
        if run.traces is not None:
            columns = {f.name: getattr(run.traces, f.name) for f in fields(run.traces)}
            arrays |= {f"traces/{name}": x for name, x in columns.items() if isinstance(x, np.ndarray)}
            arrays |= {
                f"evidence/{name}": x for name, x in evidence_from(run.traces, run.value.features).items()
            }
            arrays["detours"] = run.value.game.detours_to(run.traces.states)
        # New replay files are written before the checkpoint, and old ones are deleted after it, so that a
        # kill at any point leaves all that the checkpoint needs.
        if isinstance(modules.critic, Replay):
            modules.critic.save_examples(self.path / EXAMPLES, run.value.game)
        write_archive(self.path / CHECKPOINT_FILE, about, arrays, compress=False)
        if isinstance(modules.critic, Replay):
            modules.critic.tidy(self.path / EXAMPLES)

    def save_settings(self, run: Run) -> None:
        self._report(SETTINGS_FILE, tomli_w.dumps(run.settings).encode())

    def save_results(self, run: Run) -> None:
        _save_weights(run, self.path / WEIGHTS_FILE)
        self._report(METRICS_FILE, as_csv(run.metrics).encode())

    def save_snapshot(self, run: Run) -> None:
        (self.path / SNAPSHOTS).mkdir(exist_ok=True)
        _save_weights(run, self.path / SNAPSHOTS / f"{run.games}.npz")

    def finish(self, run: Run) -> None:
        """Saves the results and the learning curve, and warns of each report that could not be written."""
        self.save_results(run)
        self._report(CURVE_FILE, learning_curve(run.metrics, run.value.features))
        if SETTINGS_FILE in self._unwritten:
            self.save_settings(run)
        for error in self._unwritten.values():
            warnings.warn(
                f"{error.filename} could not be written: {error.strerror}. "
                "The weights are saved, and resuming the run writes it again.",
                stacklevel=2,
            )

    def _report(self, name: str, content: bytes) -> None:
        """Writes a file that is only for the user to read, so that a failure need not end the run.

        On Windows, a file that is open in a spreadsheet cannot be replaced.
        """
        self._unwritten.pop(name, None)
        try:
            write_atomically(self.path / name, content)
        except OSError as error:
            self._unwritten[name] = error


def _save_weights(run: Run, path: Path) -> None:
    save(run.value, path, run.settings | {"games_played": run.games})


@contextlib.contextmanager
def claim(path: Path, *, resume: bool) -> Iterator[RunFolder]:
    """Locks a run's folder for this process. The system releases the lock if the process is killed."""
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(path / _LOCK_FILE).acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(f"Another process is training in {path}.") from None
    with lock:
        if not resume:
            if _has_only_begun(path):
                _clear(path)
            if found := [name for name in (*_FILES, *_FOLDERS) if (path / name).exists()]:
                raise ValueError(
                    f"{path} already holds a run ({found[0]}). Choose another folder, or resume it."
                )
        for pattern in (*(f".{name}.*.tmp" for name in _FILES), *(f"{name}/.*.tmp" for name in _FOLDERS)):
            for draft in path.glob(pattern):  # left by a kill
                draft.unlink()
        try:
            yield RunFolder(path)
        except OSError:
            raise  # once the disk is mended, even a run that has only begun can be resumed
        except BaseException:
            if not resume and _has_only_begun(path):
                _clear(path)
            raise


def _has_only_begun(path: Path) -> bool:
    """Whether the folder holds a run of which no game is saved, so that a new run may take its place."""
    try:
        return not (path / WEIGHTS_FILE).exists() and read_checkpoint(path).games == 0
    except ValueError:
        return False


def _clear(path: Path) -> None:
    for name in _FOLDERS:
        shutil.rmtree(path / name, ignore_errors=True)
    for name in _FILES:
        (path / name).unlink(missing_ok=True)
