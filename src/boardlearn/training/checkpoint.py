"""All that a run needs in order to go on as if it had never stopped."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from boardlearn.learners.base import Learner
from boardlearn.storage.archive import About, Arrays, read_archive, write_archive
from boardlearn.traces import Traces
from boardlearn.training.metrics import Errors, Row
from boardlearn.value.function import Value

FORMAT = "boardlearn checkpoint"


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
    traces: Traces | None = field(default=None, repr=False)
    """The last round's games."""
    errors: Errors = field(default_factory=Errors, repr=False)
    """Those since the last row of metrics."""


class _About(About):
    settings: dict[str, Any]
    games: int
    plies: int
    seconds: float
    metrics: list[Row]
    errors: Errors


def write_checkpoint(path: Path, run: Run, learner: object) -> None:
    about = _About(format=FORMAT, **{name: getattr(run, name) for name in _About.__annotations__})
    arrays = {"weights": run.value.weights}
    if isinstance(learner, Learner):  # another's state could be saved only as code
        arrays |= {
            f"learner/{name}": np.asarray(x) for name, x in vars(learner).items() if name.endswith("_")
        }
    if run.traces is not None:
        columns = {f.name: getattr(run.traces, f.name) for f in fields(run.traces) if f.name != "X"}
        arrays |= {f"traces/{name}": x for name, x in columns.items() if isinstance(x, np.ndarray)}
    write_archive(path, about, arrays, compress=False)


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._about, self._arrays = read_archive(path, _About, FORMAT)
        self.settings, self.games, self.seconds = self._about.settings, self._about.games, self._about.seconds

    def restore(self, run: Run, learner: object) -> None:
        """Puts a new run and its learner back where the old ones were."""
        if not isinstance(learner, Learner):
            raise ValueError(f"The run cannot go on: the state of a {type(learner).__name__} is not saved.")
        try:
            run.value = Value(run.value.features, self._arrays["weights"])
            if columns := self._group("traces/"):
                run.traces = Traces(run.value.game, **columns)  # type: ignore[arg-type]
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{self.path} is damaged, or is for other features: {error}") from error
        vars(learner).update({name: x if x.ndim else x.item() for name, x in self._group("learner/").items()})
        for name in "games", "plies", "seconds", "metrics", "errors":
            setattr(run, name, getattr(self._about, name))

    def _group(self, prefix: str) -> Arrays:
        return {name.removeprefix(prefix): x for name, x in self._arrays.items() if name.startswith(prefix)}
