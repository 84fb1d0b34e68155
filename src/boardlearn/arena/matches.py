"""A match: varied openings, each played from both sides."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boardlearn.arena import ratings, roster
from boardlearn.features import Features
from boardlearn.generators import random_openings
from boardlearn.performance.games import Task, spread
from boardlearn.performance.players import name_of
from boardlearn.performance.workers import Workers, workers_for
from boardlearn.schedule import Round
from boardlearn.traces import Traces
from boardlearn.user_code import game_for
from boardlearn_envs import Game
from boardlearn_envs.randomness import key_for
from boardlearn_envs.rules import States

MAX_GAMES = 1_000_000
_BATCH = 64  # games between reports


@dataclass(frozen=True)
class Match:
    """The result, for the first player."""

    player: str
    opponent: str
    wins: int
    draws: int
    losses: int
    distinct_games: int
    pairs: tuple[int, ...]
    """How many openings gave 0, ½, 1, 1½ and 2 points."""

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float:
        return (self.wins + self.draws / 2) / self.games

    @cached_property
    def score_interval(self) -> tuple[float, float]:
        """95%, over the pairs, since two games from one opening are not independent."""
        return ratings.interval(self.pairs)

    @property
    def elo(self) -> float:
        return ratings.elo(self.score)

    @property
    def elo_interval(self) -> tuple[float, float]:
        low, high = self.score_interval
        return ratings.elo(low), ratings.elo(high)

    def as_dict(self) -> dict[str, object]:
        """For JSON, where an unbounded rating is None."""
        names = "player", "opponent", "games", "wins", "draws", "losses", "distinct_games", "score"
        elos = zip(("elo", "elo_low", "elo_high"), (self.elo, *self.elo_interval), strict=True)
        return (
            {name: getattr(self, name) for name in names}
            | dict(zip(("score_low", "score_high"), self.score_interval, strict=True))
            | {name: elo if math.isfinite(elo) else None for name, elo in elos}
        )

    def __str__(self) -> str:
        low, high = map(signed, self.elo_interval)
        return (
            f"{self.player} against {self.opponent}: {self.wins} won, {self.draws} drawn, "
            f"{self.losses} lost; score {self.score:.3f}, Elo {signed(self.elo)} ({low} to {high})"
        )


def signed(elo: float) -> str:
    return f"{elo:+z.0f}".replace("inf", "∞")


def match(
    player: roster.Who,
    opponent: roster.Who,
    *,
    game: Game | str | None = None,
    games: int = 1000,
    seed: int = 0,
    workers: Workers | int | None = None,
    opening_plies: int | None = None,
    features: Features | str | None = None,
    watch: Callable[[Traces], object] | None = None,
) -> Match:
    """Plays `games` games. `watch` is shown each batch, in which `learns` marks the first player's boards."""
    if not 2 <= games <= MAX_GAMES or games % 2:
        raise ValueError(
            f"games must be an even number from 2 to {MAX_GAMES:,}, not {games}, as they come in pairs."
        )
    game = roster.game_of([player, opponent], features) if game is None else game_for(game)
    first, second = (
        roster.player(who, game=game, features=features, seed=seed) for who in (player, opponent)
    )
    starts = np.repeat(_openings(game, games // 2, opening_plies, seed), 2, axis=0)
    task, workers = Task(game, first, second, starts, key_for(seed, "match"), 0), workers_for(workers)
    results: list[int] = []
    distinct: set[int] = set()
    for begin in range(0, games, batch := _BATCH * workers.count):
        traces = spread(task.part(begin, begin + batch), workers)
        results += _results(traces, begin)
        distinct.update(_identities(traces))
        if watch:
            watch(traces)
    losses, draws, wins = (results.count(result) for result in (-1, 0, 1))
    pairs = np.bincount(np.reshape(results, (-1, 2)).sum(axis=1) + 2, minlength=5)
    return Match(name_of(first), name_of(second), wins, draws, losses, len(distinct), tuple(pairs.tolist()))


def _openings(game: Game, count: int, plies: int | None, seed: int) -> States:
    """Random openings, none of which is used again until those drawn have run out."""
    drawn = random_openings(game, plies, Round(min(4 * count, 50_000), seed=key_for(seed, "match")))
    _, firsts = np.unique(drawn, axis=0, return_index=True)
    return np.resize(drawn[np.sort(firsts)], (count, 4))


def _results(traces: Traces, first: int) -> list[int]:
    """For the first player. A game that reached the limit on plies is a draw."""
    moves_last = traces.states[traces.ends, 3] == (first + np.arange(len(traces))) % 2
    results: list[int] = (np.nan_to_num(traces.results) * np.where(moves_last, 1, -1)).astype(int).tolist()
    return results


def _identities(traces: Traces) -> Iterator[int]:
    for begin, end in zip(traces.offsets, traces.ends, strict=False):
        yield hash(traces.states[begin : end + 1].tobytes())
