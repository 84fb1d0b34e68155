"""Experience replay: a critic whose examples are kept, and taught again in later rounds."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from boardlearn.critics import Critic, Examples, examples_from, name_of_critic
from boardlearn.storage.archive import About, read_archive, write_archive
from boardlearn.storage.earlier_games import states_from
from boardlearn.traces import Traces
from boardlearn.value.function import Value
from boardlearn_envs import Game
from boardlearn_envs.kernels.randomness import key_for

FORMAT = "boardlearn examples"
_SEEN = "seen"


class Replay:
    """Keeps a critic's latest `size` examples. For each new one, it teaches `reuse` drawn from those.

    An example from a deep search costs far more to make than to learn from. Only the newer half of all the
    examples so far is drawn on, since the older ones come from a weaker Ṽ. While `reuse` is 0, none are kept.
    The latest round can always be drawn on in full, even if it exceeds `size`, since a few examples taught
    many times each would ruin Ṽ.
    """

    def __init__(self, critic: Critic, size: int, reuse: int, words: int = 4) -> None:
        self.critic, self.size, self.reuse = critic, size, reuse
        # Example number n is kept in place n % size.
        self._states, self._targets = np.empty((size, words), np.int64), np.empty(size, np.float32)
        self._seen = self._saved = 0

    def __call__(self, traces: Traces, value: Value) -> Examples:
        new = examples_from(self.critic, traces, value)
        if not self.reuse:
            return new
        if not new.has_boards:
            raise ValueError(
                f"The critic {name_of_critic(self.critic)} returned only X and y, but replay keeps boards. "
                "Return Examples.of(traces, value, targets), or leave replay out."
            )
        self._keep(self._seen, new.states[new.boards], new.y)
        self._seen += len(new)
        rng = np.random.default_rng(key_for(self._seen, "replay"))
        if self._seen - self._oldest <= len(new):
            drawn = rng.integers(max(len(new), 1), size=self.reuse * len(new))
            states, targets = new.states.take(new.boards[drawn], axis=0), new.y[drawn]
        else:
            drawn = rng.integers(self._oldest, self._seen, self.reuse * len(new)) % self.size
            states, targets = self._states.take(drawn, axis=0), self._targets.take(drawn).astype(np.float64)
        return Examples(
            value.features.rows(states),
            targets,
            value.features,
            states,
            np.arange(len(drawn)),
            new.quiet_only,
        )

    def reusing(self, reuse: int) -> "Replay":
        """A replay with another `reuse`, which takes over this one's examples."""
        successor = copy.copy(self)
        successor.reuse = reuse
        return successor

    @property
    def _oldest(self) -> int:
        """The number of the first example that is still of use."""
        return max(self._seen - self.size, self._seen // 2)

    def _keep(self, first: int, states: Any, targets: Any) -> None:
        places = np.arange(first, first + len(targets))[-self.size :] % self.size
        self._states[places], self._targets[places] = states[-self.size :], targets[-self.size :]

    def get_state(self) -> dict[str, Any]:
        own = self.critic.get_state() if hasattr(self.critic, "get_state") else {}
        return {**own, _SEEN: self._seen}

    def set_state(self, state: Mapping[str, Any]) -> None:
        self._seen = self._saved = int(state[_SEEN])
        if hasattr(self.critic, "set_state"):
            self.critic.set_state({name: x for name, x in state.items() if name != _SEEN})

    def save_examples(self, folder: Path, game: Game) -> None:
        """Writes the examples that are new since the last call, in a file that is named by their numbers."""
        first = max(self._saved, self._oldest)
        if first < self._seen:
            folder.mkdir(exist_ok=True)
            places = np.arange(first, self._seen) % self.size
            arrays: dict[str, Any] = {"states": self._states[places], "targets": self._targets[places]}
            arrays["detours"] = game.detours_to(arrays["states"])
            write_archive(folder / f"{first}-{self._seen}.npz", About(format=FORMAT), arrays, compress=False)
        self._saved = self._seen

    def tidy(self, folder: Path) -> None:
        """Deletes the files that the present state does not need: too old, or left by a kill."""
        for path, _, end in _files(folder):
            if end <= self._oldest or end > self._seen:
                path.unlink()

    def load_examples(self, folder: Path, game: Game) -> None:
        self.tidy(folder)
        reached = self._oldest
        for path, first, end in _files(folder):
            about, arrays = read_archive(path, About, FORMAT)
            if first <= reached and len(arrays.get("targets", ())) == end - first:
                self._keep(first, states_from(about.version, arrays["states"], game), arrays["targets"])
                game.learn_detours(arrays.get("detours", arrays["states"][:0]))
                reached = end
        if reached != self._seen:
            raise ValueError(f"The run cannot go on: {folder} has lost its examples from number {reached:,}.")


def _files(folder: Path) -> list[tuple[Path, int, int]]:
    """Each file of examples in the folder, with its range of numbers, in order."""
    named = ((path, *path.stem.partition("-")[::2]) for path in folder.glob("*-*.npz"))
    files = [(path, int(first), int(end)) for path, first, end in named if (first + end).isdecimal()]
    return sorted(files, key=lambda file: file[1:])
