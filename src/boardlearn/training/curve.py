"""The learning curve as a picture."""

import io
from collections.abc import Sequence

import numpy as np

from boardlearn.training.metrics import Row
from boardlearn_envs.rules import Floats


def learning_curve(rows: Sequence[Row], title: str) -> bytes:
    """A PNG of the scores, with their 95% bands, beside the errors."""
    from matplotlib.figure import Figure

    def column(name: str) -> Floats:
        return np.array([row.get(name) for row in rows], float)

    figure = Figure(figsize=(10, 4), layout="constrained")
    figure.suptitle(title, parse_math=False)
    scores, errors = figure.subplots(1, 2)
    games = column("games")
    for against in (name.removeprefix("score ") for name in rows[0] if name.startswith("score ")):
        scores.plot(games, column(f"score {against}"), marker=".", label=against)
        scores.fill_between(games, column(f"low {against}"), column(f"high {against}"), alpha=0.2)
    scores.axhline(0.5, color="grey", linewidth=0.6)
    scores.set(ylabel="score, with 95% bands", ylim=(-0.02, 1.02))
    for name in (name for name in rows[0] if name.endswith(("per example", "per board"))):
        errors.plot(games, column(name), marker=".", label=name)
    errors.set(ylabel="squared error", ylim=(0, None))
    for axes in (scores, errors):
        axes.set_xscale("symlog", linthresh=max(games[min(1, len(games) - 1)], 1), linscale=0.3)
        axes.set(xlabel="games played", xlim=(0, max(games[-1], 1) * 1.1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()
