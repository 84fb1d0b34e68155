"""Time gradient descent beside the normal equation as the features grow, and find where they cross."""

import time
from pathlib import Path

import numpy as np
import running
import scipy.sparse
from matplotlib.figure import Figure

import boardlearn as bl

ENTRIES_IN_A_SPARSE_ROW = 10


def problem(kind: str, rows: int, features: int, rng: np.random.Generator) -> tuple:
    if kind == "sparse":
        X = scipy.sparse.random_array((rows, features), density=ENTRIES_IN_A_SPARSE_ROW / features, rng=rng)
        X = X.tocsr()
    else:
        X = rng.normal(size=(rows, features))
    return X, X @ rng.normal(size=features) + rng.normal(size=rows)


def seconds_to_fit(learner: bl.GradientDescent | bl.NormalEquation, X, y, tries: int) -> float:
    seconds = []
    for _ in range(tries):
        start = time.perf_counter()
        learner.fit(X, y)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def verdict(sizes: list[int], descent: np.ndarray, normal: np.ndarray) -> str:
    """Where the lines last cross, on the picture's logarithmic axes."""
    lead = np.log(normal / descent)
    if lead[-1] <= 0:
        return f"the normal equation still leads at {sizes[-1]:,} features"
    if lead.min() > 0:
        return f"descent already leads at {sizes[0]:,} features"
    last = np.flatnonzero(lead <= 0)[-1]
    crossing = np.exp(np.interp(0, lead[last : last + 2], np.log(sizes[last : last + 2])))
    return f"descent leads from about {float(f'{crossing:.2g}'):,.0f} features"


def main(
    *,
    rows: int = 12_000,
    most_features: int = 2048,
    tries: int = 2,
    seed: int = 0,
    out: Path = Path("descent_or_normal_equation.png"),
) -> None:
    """Fit independent random features, 16 of them and then twice as many each time, with default settings."""
    if not 16 <= most_features <= 10_000 or min(rows, tries) < 1:
        raise SystemExit("--most-features must be from 16 to 10,000, and --rows and --tries at least 1.")
    sizes = [2**power for power in range(4, most_features.bit_length())]
    rng, figure = np.random.default_rng(seed), Figure(figsize=(11, 4), layout="constrained")
    for kind, axes in zip(["dense", "sparse"], figure.subplots(1, 2, sharey=True), strict=True):
        print(f"{rows:,} {kind} rows\nfeatures  descent (s)  steps  normal equation (s)")
        times = []
        for features in sizes:
            X, y = problem(kind, rows, features, rng)
            learners = bl.GradientDescent(), bl.NormalEquation()
            times.append([seconds_to_fit(learner, X, y, tries) for learner in learners])
            print(f"{features:8,} {times[-1][0]:12.4f} {learners[0].n_iter_:6} {times[-1][1]:20.4f}")
        found = f"On {kind} rows {verdict(sizes, *np.transpose(times))}"
        print(f"{found}.\n")
        axes.loglog(sizes, times, "o-", label=["gradient descent", "normal equation"])
        axes.set(title=found, xlabel="features", ylabel=f"seconds to fit {rows:,} rows")
        axes.legend(loc="upper left")
    figure.savefig(out)
    print(f"Wrote {out}")


if __name__ == "__main__":
    running.run(main)
