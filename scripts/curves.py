"""The picture that the experiments in this folder share."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure


def draw(
    path: Path, x: Sequence[float], curves: Mapping[str, Sequence[Sequence[float]]], **labels: object
) -> None:
    """Each curve has a row for each seed. Its line is their mean, and its band their range."""
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for (name, rows), style in zip(curves.items(), cycle(["-", "--", ":"])):  # curves may coincide
        axes.plot(x, np.mean(rows, axis=0), style, linewidth=2, marker=".", label=name)
        axes.fill_between(x, np.min(rows, axis=0), np.max(rows, axis=0), alpha=0.15)
        last = np.array(rows)[:, -1]
        print(f"{name}: {last.mean():.3f} at the end, from {last.min():.3f} to {last.max():.3f}")
    axes.set(**labels)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, title=f"mean and range of {len(rows)} seeds")
    figure.savefig(path, dpi=110)
    print(f"Drew {path}")
