"""Saves one network whose Ṽ is the mean of several. Runs from different seeds err in different ways."""

import json
from pathlib import Path

import numpy as np
import running

import boardlearn as bl
from boardlearn.value.models import Neural


def main(*runs: Path, out: Path) -> None:
    values = [bl.load(run) for run in runs]
    models = [value.model for value in values if isinstance(value.model, Neural)]
    if len(models) < max(len(runs), 2) or len({(value.features, value.quiet_only) for value in values}) > 1:
        raise SystemExit("Name two or more runs of networks, all on the same features and the same boards.")
    # All the hidden units stand side by side. The first row holds their weights in the output.
    rows = np.hstack([model.weights[1:].reshape(-1, model.hidden) for model in models])
    rows[0] /= len(models)
    weights = np.append(np.mean([model.weights[0] for model in models]), rows)
    mean = bl.Value(values[0].features, Neural(weights, rows.shape[1]), quiet_only=values[0].quiet_only)

    made = [json.loads(np.load(run / "weights.npz")["about.json"])["settings"] for run in runs]
    bl.save(mean, out, made[0] | {"mean_of_seeds": [settings["seed"] for settings in made]})
    print(mean)


if __name__ == "__main__":
    running.run(main)
