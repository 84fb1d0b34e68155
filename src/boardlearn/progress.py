"""The progress bar of every command."""

import sys
from typing import Any, NoReturn

from tqdm import tqdm


class _Bar(tqdm):  # type: ignore[type-arg]
    def update(self, n: float = 1) -> bool | None:
        shown = super().update(n)
        # A log or a pipe keeps every update, so there the bar is written less and less often.
        if shown and not sys.stderr.isatty():
            self.mininterval = self.maxinterval = max(1.0, self.format_dict["elapsed"] / 4)
        return shown


def progress_bar(unit: str = "games", **options: Any) -> "tqdm[NoReturn]":
    return _Bar(unit=f" {unit}", miniters=1, **options)
