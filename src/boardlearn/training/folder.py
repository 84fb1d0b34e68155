"""A run's folder."""

import contextlib
import itertools
import shutil
import warnings
from collections.abc import Iterator
from pathlib import Path

import filelock
import tomli_w

from boardlearn.loop import Modules
from boardlearn.replay import Replay
from boardlearn.storage.atomic import write_atomically
from boardlearn.storage.spreadsheets import as_csv
from boardlearn.storage.weights import WEIGHTS_FILE, save
from boardlearn.training.checkpoint import Checkpoint, Run, write_checkpoint
from boardlearn.training.curve import learning_curve

SETTINGS_FILE, CHECKPOINT_FILE, METRICS_FILE, CURVE_FILE = (
    "settings.toml",
    "checkpoint.npz",
    "metrics.csv",
    "curve.png",
)
_FILES = SETTINGS_FILE, CHECKPOINT_FILE, WEIGHTS_FILE, METRICS_FILE, CURVE_FILE
SNAPSHOTS, EXAMPLES = _FOLDERS = "snapshots", "examples"
_LOCK_FILE = ".lock"


def new_folder(parent: Path, name: str) -> Path:
    """Makes `parent/name-1`, or the first such folder that does not exist."""
    parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        with contextlib.suppress(FileExistsError):
            (parent / f"{name}-{number}").mkdir()
            break
    return parent / f"{name}-{number}"


def read_checkpoint(folder: Path) -> Checkpoint:
    if not (folder / CHECKPOINT_FILE).is_file():
        raise ValueError(f"There is no run to resume in {folder}: it has no {CHECKPOINT_FILE}.")
    return Checkpoint(folder / CHECKPOINT_FILE)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._unwritten: dict[str, OSError] = {}

    def save_checkpoint(self, run: Run, modules: Modules) -> None:
        """Kept examples go first and are tidied last, so that no kill loses any that are needed."""
        replay = modules.critic if isinstance(modules.critic, Replay) else None
        if replay:
            replay.save_examples(self.path / EXAMPLES)
        write_checkpoint(self.path / CHECKPOINT_FILE, run, modules)
        if replay:
            replay.tidy(self.path / EXAMPLES)

    def restore(self, run: Run, modules: Modules) -> None:
        read_checkpoint(self.path).restore(run, modules)
        if isinstance(modules.critic, Replay):
            modules.critic.load_examples(self.path / EXAMPLES)

    def save_settings(self, run: Run) -> None:
        self._report(SETTINGS_FILE, tomli_w.dumps(run.settings).encode())

    def save_results(self, run: Run) -> None:
        _save_weights(run, self.path / WEIGHTS_FILE)
        self._report(METRICS_FILE, as_csv(run.metrics).encode())

    def save_snapshot(self, run: Run) -> None:
        (self.path / SNAPSHOTS).mkdir(exist_ok=True)
        _save_weights(run, self.path / SNAPSHOTS / f"{run.games}.npz")

    def finish(self, run: Run) -> None:
        """The last save, which says what it could not write."""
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
    """Holds a folder for one process. The system lets go of the lock if that process is killed."""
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
