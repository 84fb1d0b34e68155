"""A run's folder."""

import contextlib
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path

import tomli_w

from boardlearn.files import write_atomically
from boardlearn.training.curve import learning_curve
from boardlearn.training.metrics import Row, as_csv
from boardlearn.value import Value
from boardlearn.weights import WEIGHTS_FILE, save

SETTINGS_FILE, METRICS_FILE, CURVE_FILE = "settings.toml", "metrics.csv", "curve.png"


def new_folder(parent: Path, name: str) -> Path:
    """Makes `parent/name-1`, or the first such folder that does not exist."""
    parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        with contextlib.suppress(FileExistsError):
            (parent / f"{name}-{number}").mkdir()
            break
    return parent / f"{name}-{number}"


class RunFolder:
    def __init__(self, path: Path, record: Mapping[str, object]) -> None:
        """Claims a folder for a new run."""
        self.path, self.record = path, record
        path.mkdir(parents=True, exist_ok=True)
        try:
            if any((path / name).exists() for name in (WEIGHTS_FILE, METRICS_FILE, CURVE_FILE)):
                raise FileExistsError
            (path / SETTINGS_FILE).touch(exist_ok=False)  # only one of two processes can succeed
        except FileExistsError:
            raise ValueError(
                f"{path} already holds a run, or files with a run's names. Choose another folder."
            ) from None
        write_atomically(path / SETTINGS_FILE, tomli_w.dumps(record).encode())

    def save(self, value: Value, metrics: Sequence[Row]) -> None:
        save(value, self.path / WEIGHTS_FILE, self.record)
        write_atomically(self.path / METRICS_FILE, as_csv(metrics).encode())

    def draw(self, metrics: Sequence[Row]) -> None:
        title = f"Learning {self.record['game']} on the features {self.record['features']}"
        write_atomically(self.path / CURVE_FILE, learning_curve(metrics, title))

    def release_if_empty(self) -> None:
        """A run that failed before it saved anything gives its folder back."""
        if not (self.path / WEIGHTS_FILE).exists():
            (self.path / SETTINGS_FILE).unlink()
            with contextlib.suppress(OSError):
                self.path.rmdir()
