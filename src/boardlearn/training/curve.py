"""A run as a picture."""

from collections.abc import Sequence

import numpy as np

from boardlearn.storage.pictures import image_of
from boardlearn.training.monitor import Row
from boardlearn.value.features import Features
from boardlearn_envs.rules import Floats

MOST_WEIGHTS = 10  # lines that can be told apart


def learning_curve(rows: Sequence[Row], features: Features) -> bytes:
    """A PNG of the scores with their 95% bands, the errors and the named weights, where a run has them."""
    from matplotlib.figure import Figure

    def column(name: str) -> Floats:
        return np.array([row.get(name) for row in rows], float)

    games, names = column("games"), rows[-1]
    opponents = [name.removeprefix("score ") for name in names if name.startswith("score ")]
    weights = {f"w{i}": name for i, name in enumerate(["constant", *features.names]) if f"w{i}" in names}
    panels = [*["scores"] * bool(opponents), "errors", *["weights"] * bool(weights)]
    figure = Figure(figsize=(5 * len(panels), 5), layout="constrained")
    figure.suptitle(f"Learning {features.game.name} (features: {features.name})", parse_math=False)
    plots = dict(zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True))
    for against in opponents:
        played = ~np.isnan(column(f"score {against}"))
        score, low, high = (column(f"{figure} {against}")[played] for figure in ("score", "low", "high"))
        plots["scores"].plot(games[played], score, marker=".", label=against)
        plots["scores"].fill_between(games[played], low, high, alpha=0.2)
        plots["scores"].axhline(0.5, color="grey", linewidth=0.6)
        plots["scores"].set(ylabel="score, with 95% bands", ylim=(-0.02, 1.02))
    for name in (name for name in names if name.endswith(("per example", "per board"))):
        plots["errors"].plot(games, column(name), marker=".", label=name)
    plots["errors"].set(ylabel="squared error", ylim=(0, None))
    largest = sorted(weights, key=lambda weight: -abs(column(weight)[-1]))[:MOST_WEIGHTS]
    for weight in (weight for weight in weights if weight in largest):
        plots["weights"].plot(games, column(weight), marker=".", label=f"{weight} {weights[weight]}")
        plots["weights"].axhline(0, color="grey", linewidth=0.6)
        plots["weights"].set(ylabel="weights" if len(largest) == len(weights) else "the largest weights")
    for axes in plots.values():
        axes.set_xscale("symlog", linthresh=max(games[min(1, len(games) - 1)], 1), linscale=0.3)
        axes.set(xlabel="games played", xlim=(0, max(games[-1], 1) * 1.1))
        axes.spines[["top", "right"]].set_visible(False)
        legend = axes.legend(
            frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, fontsize=9
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
    return image_of(figure)
