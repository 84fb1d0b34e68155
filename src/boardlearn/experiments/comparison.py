"""The result of a comparison: each design's Elo against the first, as text, HTML, CSV and a picture."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from boardlearn.arena import ratings
from boardlearn.arena.matches import for_json
from boardlearn.arena.standings import estimate, shortened
from boardlearn.display import columns, html_table
from boardlearn.storage.pictures import image_of
from boardlearn.storage.spreadsheets import as_csv
from boardlearn_envs import Game

POWER = 0.8  # the chance that the advised number of seeds finds the difference
MOST_SEEDS = 1000


def _error_rate(designs: int) -> float:
    """Each interval's equal share of a whole comparison's chance of error (Bonferroni).

    Dunnett's intervals are narrower, but assume that all designs vary alike from seed to seed. They do not.
    """
    return ratings.ERROR_RATE / (designs - 1)


class Design(NamedTuple):
    """One design's result against the first, whose own figures are 0.

    In at least 95 comparisons of 100, the intervals of all the designs hold their true Elo.
    """

    name: str
    settings: Mapping[str, Any]
    """The settings of the design's first run."""
    seeds: int
    score: float
    elo: float
    elo_low: float
    elo_high: float
    scores: tuple[float, ...]
    """The score of each seed's run, against the first design's run with that seed."""

    @classmethod
    def of(
        cls, name: str, settings: Mapping[str, Any], pairs: Sequence[Sequence[int]], designs: int
    ) -> "Design":
        """A design's result, from each seed's `Match.pairs`. `designs` counts all, the first included."""
        scores = tuple(float(np.average(ratings.PAIR_SCORES, weights=match)) for match in pairs)
        score, (low, high) = ratings.over_seeds(pairs, _error_rate(designs))
        elo, elo_low, elo_high = map(ratings.elo, (score, low, high))
        return cls(name, settings, len(scores), score, elo, elo_low, elo_high, scores)

    def finding(self, first: str, designs: int) -> str:
        """The verdict in a plain sentence, in a comparison of so many designs."""
        if self.elo_low > 0 or self.elo_high < 0:
            return f"{self.name} is {'better' if self.elo > 0 else 'worse'} than {first}."
        gap, spread = abs(self.score - 0.5), float(np.std(self.scores, ddof=1))
        z = ndtri(1 - _error_rate(designs) / 2)
        # z² / 2 more seeds make up for Student's t.
        needed = math.ceil(((z + ndtri(POWER)) * spread / gap) ** 2 + z**2 / 2) if gap else math.inf
        seeds = f"over {MOST_SEEDS:,}" if needed > MOST_SEEDS else f"about {max(needed, self.seeds + 1):,}"
        advice = f" If the difference is as it looks here, {seeds} seeds would tell." if spread else ""
        return f"{self.name} is not shown to be better or worse than {first}.{advice}"


@dataclass(frozen=True, repr=False)
class Comparison:
    game: Game
    designs: list[Design]
    """In the order given."""
    search: str
    """The search of every player in the matches."""
    games: int
    """The number of games in each match. Each design plays one match for each seed."""
    notes: Sequence[str] = ()

    @property
    def findings(self) -> list[str]:
        return [design.finding(self.designs[0].name, len(self.designs)) for design in self.designs[1:]]

    def as_dict(self) -> dict[str, object]:
        """For JSON."""
        designs = [_figures(one) | {"settings": one.settings, "scores": one.scores} for one in self.designs]
        matches = {"match_search": self.search, "match_games": self.games}
        return {
            "game": self.game.name,
            "designs": designs,
            **matches,
            "findings": self.findings,
            "notes": self.notes,
        }

    def as_csv(self) -> str:
        by_seed = (
            {f"score of run {n}": score for n, score in enumerate(one.scores, 1)} for one in self.designs
        )
        return as_csv([_figures(one) | scores for one, scores in zip(self.designs, by_seed, strict=True)])

    def picture(self) -> bytes:
        """A PNG of each design's Elo with its interval, over a dot for each seed."""
        from matplotlib.figure import Figure

        figure = Figure(figsize=(9, 1.8 + 0.5 * len(self.designs)), layout="constrained")
        figure.suptitle(self._title, parse_math=False, fontsize=11)
        axes, far = figure.subplots(), ratings.elo(1 - 0.5 / self.games)  # where a clean sweep is drawn
        for row, one in enumerate(self.designs):
            low, elo, high, *seeds = np.clip(
                [one.elo_low, one.elo, one.elo_high, *map(ratings.elo, one.scores)], -far, far
            )
            axes.plot(seeds, [row + 0.2] * len(seeds), ".", color="0.55")
            axes.errorbar(elo, row, xerr=[[elo - low], [high - elo]], fmt="o", capsize=4, color="#1f4e8c")
        axes.axvline(0, color="grey", linewidth=0.6)
        axes.set_yticks(
            range(len(self.designs)), [shortened(one.name) for one in self.designs], parse_math=False
        )
        axes.set(
            xlabel="Elo against the first, with 95% intervals. A grey dot is one seed", ylim=(row + 0.6, -0.6)
        )
        axes.spines[["top", "right"]].set_visible(False)
        return image_of(figure)

    def __repr__(self) -> str:
        return "\n\n".join(
            [f"{self._title}\n{columns(self._rows, '<>>>')}", *self.notes, "\n".join(self.findings)]
        )

    def _repr_html_(self) -> str:
        lines = "".join(f"<p>{escape(line)}</p>" for line in (*self.notes, *self.findings))
        return f"<p>{escape(self._title)}</p>{html_table(self._rows, '<>>>')}{lines}"

    @property
    def _title(self) -> str:
        seeds = self.designs[0].seeds
        return f"{self.game.name}: {seeds} seeds a design, {self.games:,} games at @{self.search} a seed"

    @property
    def _rows(self) -> list[list[str]]:
        first, *others = self.designs
        rows = (
            [one.name, f"{one.score:.3f}", *estimate(one.elo, one.elo_low, one.elo_high)] for one in others
        )
        return [["design", "score", "Elo", "95% interval"], [first.name, "", "0", ""], *rows]


def _figures(design: Design) -> dict[str, object]:
    elo = {name: for_json(getattr(design, name)) for name in ("elo", "elo_low", "elo_high")}
    return {"name": design.name, "seeds": design.seeds, "score": design.score, **elo}
