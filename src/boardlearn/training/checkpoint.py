"""All that a run needs in order to go on as if it had never stopped."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from boardlearn.loop import Modules
from boardlearn.storage.archive import Arrays, read_archive, write_archive
from boardlearn.storage.migrations import upgraded
from boardlearn.storage.weights import AboutValue
from boardlearn.traces import Traces
from boardlearn.training.curve import learning_curve
from boardlearn.training.monitor import Errors, Row
from boardlearn.value.function import Value
from boardlearn_envs.rules import NO_ROLL

FORMAT = "boardlearn checkpoint"
_PROGRESS = "games", "plies", "seconds", "metrics", "errors"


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

    def _repr_png_(self) -> bytes:
        return learning_curve(self.metrics, self.value.features)


class _About(AboutValue, kw_only=True):
    games: int
    plies: int
    seconds: float
    metrics: list[Row]
    errors: Errors


def write_checkpoint(path: Path, run: Run, modules: Modules) -> None:
    """Each module that has `get_state()` saves itself, as plain arrays."""
    progress = {name: getattr(run, name) for name in _PROGRESS}
    about = _About(format=FORMAT, settings=run.settings, **progress, **AboutValue.fields_of(run.value))
    arrays = {"weights": run.value.weights}
    for role, module in modules._asdict().items():
        if hasattr(module, "get_state"):
            arrays |= {f"{role}/{name}": np.asarray(x) for name, x in module.get_state().items()}
    if run.traces is not None:
        columns = {f.name: getattr(run.traces, f.name) for f in fields(run.traces)}
        arrays |= {f"traces/{name}": x for name, x in columns.items() if isinstance(x, np.ndarray)}
    write_archive(path, about, arrays, compress=False)


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._about, self._arrays = read_archive(path, _About, FORMAT)
        self.settings, self.games, self.seconds = (
            upgraded(self._about.settings),
            self._about.games,
            self._about.seconds,
        )

    def restore(self, run: Run, modules: Modules) -> None:
        """Puts a new run and its modules back where the old ones were."""
        if not hasattr(modules.learner, "set_state"):
            name = type(modules.learner).__name__
            raise ValueError(
                f"The run cannot go on: the state of a {name} is not saved, as it has no get_state()."
            )
        try:
            run.value = self._about.value(run.value.features, self._arrays["weights"])
            if columns := self._group("traces/"):
                no_rolls = {"rolls": np.full(len(columns["moves"]), NO_ROLL, np.int16)}  # in format 1
                run.traces = Traces(run.value.game, **no_rolls | dict(columns))  # type: ignore[arg-type]
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{self.path} is damaged, or is for other features: {error}") from error
        for role, module in modules._asdict().items():
            if hasattr(module, "set_state"):
                module.set_state(self._group(f"{role}/"))
        for name in _PROGRESS:
            setattr(run, name, getattr(self._about, name))

    def _group(self, prefix: str) -> Arrays:
        return {name.removeprefix(prefix): x for name, x in self._arrays.items() if name.startswith(prefix)}
