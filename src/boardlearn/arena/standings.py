"""A tournament's result: the standings and the cross-table, as text, HTML, CSV and a picture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import NamedTuple

import numpy as np

from boardlearn.arena.matches import Match, for_json, signed
from boardlearn.arena.ratings import bradley_terry, mean_points
from boardlearn.display import columns, html_table
from boardlearn.storage.pictures import image_of
from boardlearn.storage.spreadsheets import as_csv
from boardlearn_envs import Game
from boardlearn_envs.kernels.rules import PLAYING, Floats

MOST_NUMBERED = 12  # players in a picture whose squares show their scores
LONGEST_LABEL = 40


class Standing(NamedTuple):
    """One player's result. The intervals are 95%."""

    place: int
    """Players with equal scores share a place."""
    player: str
    wins: int
    draws: int
    losses: int
    score: float
    elo: float
    elo_low: float
    elo_high: float
    points: float
    """The mean points a game."""
    points_low: float
    points_high: float
    forfeits: int
    error: str | None
    """The cause of its first forfeit."""


@dataclass(frozen=True, repr=False)
class Tournament:
    game: Game
    standings: list[Standing]
    """The best first."""
    matches: list[Match]
    """One for each pairing."""
    notes: Sequence[str] = ()
    """Notes on how the games were played, to print after the tables."""

    @cached_property
    def cross_table(self) -> Floats:
        """The score of each row's player against each column's, in the order of the standings."""
        rows = {standing.player: row for row, standing in enumerate(self.standings)}
        table = np.full((len(rows), len(rows)), np.nan)
        for match in self.matches:
            first, second = rows[match.player], rows[match.opponent]
            table[first, second], table[second, first] = match.score, 1 - match.score
        return table

    def as_dict(self) -> dict[str, object]:
        """For JSON."""
        return {
            "game": self.game.name,
            "games_per_pairing": self.matches[0].games,
            "standings": [self._figures(standing) for standing in self.standings],
            "cross_table": [list(map(for_json, row)) for row in self.cross_table.tolist()],
            "notes": list(self.notes),
        }

    def as_csv(self) -> str:
        """The standings, and then the cross-table, with a column for each opponent."""
        headings = [f"against {standing.player}" for standing in self.standings]
        rows = list(map(self._figures, self.standings))
        for row, scores in zip(rows, self.cross_table.tolist(), strict=True):
            row.update(zip(headings, map(for_json, scores), strict=True))
        return as_csv(rows)

    def picture(self) -> bytes:
        """A PNG of the ratings with their intervals, beside the cross-table."""
        from matplotlib.figure import Figure

        count, rows = len(self.standings), np.arange(len(self.standings))
        labels = [f"{row}. {shortened(standing.player)}" for row, standing in enumerate(self.standings, 1)]
        elo, low, high = np.array([(one.elo, one.elo_low, one.elo_high) for one in self.standings]).T
        figure = Figure(figsize=(12, min(max(1.5 + 0.27 * count, 3.5), 40)), layout="constrained")
        figure.suptitle(self._title, parse_math=False)
        ratings, table = figure.subplots(1, 2, sharey=True)
        ratings.errorbar(elo, rows, xerr=(elo - low, high - elo), fmt="o", capsize=3, color="#1f4e8c")
        ratings.axvline(0, color="grey", linewidth=0.6)
        ratings.set_yticks(rows, labels, parse_math=False)
        ratings.set_xlabel("Elo, with 95% intervals")
        ratings.grid(axis="y", color="0.92")
        ratings.spines[["top", "right"]].set_visible(False)
        shades = table.imshow(self.cross_table, cmap="RdBu", vmin=0, vmax=1, aspect="auto")
        ticks = rows[:: math.ceil(count / 16)]
        table.set_xticks(ticks, map(str, ticks + 1))
        table.set_xlabel("opponent")
        figure.colorbar(shades, label="score of the row's player")
        for (row, column), score in np.ndenumerate(self.cross_table):
            if count <= MOST_NUMBERED and row != column:
                ink = "white" if abs(score - 0.5) > 0.3 else "black"
                table.text(column, row, f"{score:.2f}", ha="center", va="center", color=ink, fontsize=9)
        return image_of(figure)

    def __repr__(self) -> str:
        tables = (f"{heading}\n{columns(rows, align)}" for heading, rows, align in self._tables())
        return "\n\n".join([*tables, *self._notes()])

    def _repr_html_(self) -> str:
        tables = (f"<b>{escape(title)}</b>{html_table(rows, align)}" for title, rows, align in self._tables())
        notes = (f'<p style="white-space:pre-wrap">{escape(note)}</p>' for note in self._notes())
        # These classes keep a notebook from reading a name's $ signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join([*tables, *notes])}</div>'

    @property
    def _title(self) -> str:
        return f"{self.game.name}: {len(self.standings)} players, {self.matches[0].games:,} games a pairing"

    @property
    def _is_in_points(self) -> bool:
        return any(match.in_points for match in self.matches)

    def _figures(self, standing: Standing) -> dict[str, object]:
        figures = standing._asdict().items()
        return {key: for_json(x) for key, x in figures if self._is_in_points or "points" not in key}

    def _tables(self) -> list[tuple[str, list[list[str]], str]]:
        """The heading, rows and alignment of the standings and of the cross-table."""
        in_points, forfeits = self._is_in_points, any(one.forfeits for one in self.standings)
        ranking = [["place", "player", "won", "drawn", "lost", "score", "Elo", "95% interval"]]
        if in_points:
            ranking[0] += ["points a game", "95% interval"]
        if forfeits:
            ranking[0].append("forfeits")
        crossed = [["", "player", *(str(row + 1) for row in range(len(self.standings)))]]
        for row, (one, scores) in enumerate(zip(self.standings, self.cross_table, strict=True), 1):
            counts = map(str, (one.place, one.player, one.wins, one.draws, one.losses))
            ranking.append([*counts, f"{one.score:.3f}", *estimate(one.elo, one.elo_low, one.elo_high)])
            if in_points:
                ranking[-1] += estimate(one.points, one.points_low, one.points_high, decimals=3)
            if forfeits:
                ranking[-1].append(str(one.forfeits))
            crossed.append([str(row), one.player, *("·" if np.isnan(x) else f"{x:.2f}" for x in scores)])
        headed = (self._title, ranking), ("Each row's score against each column", crossed)
        return [(heading, rows, "><".ljust(len(rows[0]), ">")) for heading, rows in headed]

    def _notes(self) -> list[str]:
        notes = [
            f"{one.player} forfeited {one.forfeits:,} of its games. The first cause: {one.error}"
            for one in self.standings
            if one.forfeits
        ]
        for row, one in enumerate(self.standings[:-1], 1):
            if (self.cross_table[:row, row:] == 1).all():
                above = "it or those above it" if row > 1 else "it"
                notes.append(
                    f"No player below {one.player} won or drew against {above}, "
                    "so that gap may be wider than the ratings show."
                )
        return [*notes, *self.notes]


def rank(
    game: Game, names: Sequence[str], matches: list[Match], scores: Floats, points: Floats
) -> Tournament:
    """Rates and ranks the players. `scores[k, i]` and `points[k, i]` are player i's totals on opening k."""
    totals, ratings, standings = scores.sum(axis=0), np.transpose(bradley_terry(scores)).tolist(), []
    most = game.rules.most_points if game.points_are_bounded else PLAYING - 1
    for column, name in enumerate(names):
        its = [match for match in matches if name in (match.player, match.opponent)]
        counts = [
            (m.wins, m.draws, m.losses) if m.player == name else (m.losses, m.draws, m.wins) for m in its
        ]
        wins, draws, losses = map(sum, zip(*counts, strict=True))
        errors = [forfeit.error for match in its for forfeit in match.forfeits if forfeit.player == name]
        elo, elo_low, elo_high = ratings[column]
        mean, (low, high) = mean_points(points[:, column] / (2 * len(its)))
        standings.append(
            Standing(
                place=1 + int((totals > totals[column]).sum()),
                player=name,
                wins=wins,
                draws=draws,
                losses=losses,
                score=(wins + draws / 2) / (wins + draws + losses),
                elo=elo,
                elo_low=elo_low,
                elo_high=elo_high,
                points=mean,
                points_low=max(low, -most),
                points_high=min(high, most),
                forfeits=len(errors),
                error=errors[0] if errors else None,
            )
        )
    return Tournament(game, sorted(standings, key=lambda standing: standing.place), matches)


def estimate(figure: float, low: float, high: float, *, decimals: int = 0) -> list[str]:
    """A table's two cells for a figure and its interval."""
    return [signed(figure, decimals), f"{signed(low, decimals)} to {signed(high, decimals)}"]


def shortened(name: str) -> str:
    return name if len(name) <= LONGEST_LABEL else f"…{name[1 - LONGEST_LABEL :]}"
