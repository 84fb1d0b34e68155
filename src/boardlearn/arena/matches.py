"""A match: varied openings, each played from both sides."""

import html
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boardlearn.arena import ratings, roster
from boardlearn.generators import random_openings
from boardlearn.play.players import name_of
from boardlearn.play.runner import Task, games_per_task, spread
from boardlearn.play.workers import Workers, workers_for
from boardlearn.schedule import Round
from boardlearn.search.clock import StoppedError
from boardlearn.traces import Forfeit, Traces
from boardlearn.user_code import game_for
from boardlearn.value.catalogue import Offered
from boardlearn_envs import Game, GameLike
from boardlearn_envs.kernels.randomness import key_for
from boardlearn_envs.kernels.rules import MAX_PLIES, Ints, State, States

MAX_GAMES = 1_000_000
_BLOCK = 16  # games between checks of the sequential test, for any number of workers
_FEW_OPENINGS = 100  # A game with fewer openings than this is too small for longer openings to be fair.


@dataclass(frozen=True)
class Match:
    """The result of a match, from the first player's side."""

    player: str
    opponent: str
    wins: int
    draws: int
    losses: int
    distinct_games: int
    pairs: tuple[int, ...]
    """How many openings gave a score of 0, ½, 1, 1½ and 2."""
    points: float
    """The mean points a game. A win is one point, unless the game has larger ones."""
    points_interval: tuple[float, float]
    """The 95% interval of `points`, with each pair of games as one sample."""
    in_points: bool = False
    """Whether the game has wins of more than one point, so that reports show the points."""
    forfeits: tuple[Forfeit, ...] = ()
    verdict: ratings.Verdict | None = None
    """What a sequential test found the first player to be, if it came to a decision."""
    notes: tuple[str, ...] = ()
    """Notes to print with the figures."""

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float:
        return (self.wins + self.draws / 2) / self.games

    @cached_property
    def score_interval(self) -> tuple[float, float]:
        """The score's 95% interval. Each pair is one sample: games from one opening are not independent."""
        return ratings.interval(self.pairs)

    @property
    def elo(self) -> float:
        return ratings.elo(self.score)

    @property
    def elo_interval(self) -> tuple[float, float]:
        low, high = self.score_interval
        return ratings.elo(low), ratings.elo(high)

    def as_dict(self) -> dict[str, object]:
        """The result for JSON, with None for an infinite rating."""
        names = "player", "opponent", "games", "wins", "draws", "losses", "distinct_games", "score", "verdict"
        report = {name: getattr(self, name) for name in names}
        report["score_low"], report["score_high"] = self.score_interval
        for name in "points", "elo":
            figures = getattr(self, name), *getattr(self, f"{name}_interval")
            report[name], report[f"{name}_low"], report[f"{name}_high"] = map(for_json, figures)
        return report

    def __str__(self) -> str:
        low, high = map(signed, self.elo_interval)
        fewest, most = (signed(end, 3) for end in self.points_interval)
        points = f"; {signed(self.points, 3)} points a game ({fewest} to {most})" if self.in_points else ""
        result = (
            f"{self.player} against {self.opponent}: {self.wins} won, {self.draws} drawn, "
            f"{self.losses} lost; score {self.score:.3f}, Elo {signed(self.elo)} ({low} to {high}){points}"
        )
        return "\n".join([result, *self.notes])

    def _repr_html_(self) -> str:
        shares = zip(("#3a7d44", "#b8b8b8", "#b23a3a"), (self.wins, self.draws, self.losses), strict=True)
        bars = "".join(f'<div style="background:{colour};flex:{share}"></div>' for colour, share in shares)
        chart = f'<div style="display:flex;height:1em;max-width:40em">{bars}</div>'
        return f"<div>{html.escape(str(self))}{chart}</div>"


def for_json(item: object) -> object:
    return None if isinstance(item, float) and not math.isfinite(item) else item


def signed(figure: float, decimals: int = 0) -> str:
    return f"{figure:+z.{decimals}f}".replace("inf", "∞")


def check_length(games: int, margin: float | None) -> None:
    if margin is not None and not 0 < margin <= 1000:
        raise ValueError(f"margin must be above 0 and at most 1000 Elo, not {margin}.")
    if not 2 <= games <= MAX_GAMES or games % 2:
        raise ValueError(
            f"games must be an even number from 2 to {MAX_GAMES:,}, not {games}, as they come in pairs."
        )


def match(
    player: roster.Who,
    opponent: roster.Who,
    *,
    game: GameLike | None = None,
    games: int = 1000,
    search: str | int | None = None,
    margin: float | None = None,
    seed: int = 0,
    workers: Workers | int | None = None,
    opening_plies: int | None = None,
    features: Offered = None,
    watch: Callable[[Traces, int], object] | None = None,
    forfeit: bool = False,
) -> Match:
    """Plays `games` games; or, given a `margin` in Elo, stops as soon as a sequential test has a verdict.

    `search` applies to each player whose name has no `@`.
    `watch(traces, before)` is called with each batch of games and the number of games before it. In those
    traces, `learns` marks the first player's boards.
    With `forfeit`, a player that moves illegally or raises loses only that game.
    """
    check_length(games, margin)
    game = roster.game_of([player, opponent], features) if game is None else game_for(game)
    first, second = roster.players([player, opponent], game, search, features, seed)
    starts = np.repeat(_openings(game, games // 2, opening_plies, seed), 2, axis=0)
    task = Task(game, first, second, starts, key_for(seed, "match"), 0, shares_dice=True, forfeits=forfeit)
    points, forfeits, distinct = list[int](), list[Forfeit](), set[int]()
    pairs, verdict, cut_off = np.zeros(5, int), None, 0
    for traces in _batches(task, workers_for(workers)):
        begin = len(points)
        for block in np.split(_points(traces, begin), range(_BLOCK, len(traces), _BLOCK)):
            points += block.tolist()
            pairs += np.bincount(np.sign(block[::2]) + np.sign(block[1::2]) + 2, minlength=5)
            if margin and (verdict := ratings.verdict(pairs.tolist(), margin)):
                traces = traces.head(len(points) - begin)
                break
        distinct.update(_identities(traces))
        cut_off += traces.cut_off
        forfeits += (lost for lost in traces.forfeits if lost.number < len(points))  # not after a verdict
        if watch:
            watch(traces, begin)
        if verdict:
            break
    losses, draws, wins = np.bincount(np.sign(points) + 1, minlength=3).tolist()
    mean, interval = ratings.mean_points(np.reshape(points, (-1, 2)).mean(axis=1))
    played = f"{len(points):,} games of {name_of(first)} against {name_of(second)}"
    return Match(
        player=name_of(first),
        opponent=name_of(second),
        wins=wins,
        draws=draws,
        losses=losses,
        distinct_games=len(distinct),
        pairs=tuple(pairs.tolist()),
        points=mean,
        points_interval=interval,
        in_points=game.rules.most_points > 1 or bool((np.abs(points) > 1).any()),
        forfeits=tuple(forfeits),
        verdict=verdict,
        notes=(*roster.notes_on(first, second), *cut_off_note(cut_off, played, "count as draws")),
    )


def cut_off_note(count: int, games: str, and_so: str) -> list[str]:
    note = (
        f"{count:,} of the {games} had not ended after {MAX_PLIES:,} plies. They were cut off, and {and_so}."
    )
    return [note] if count else []


def _batches(task: Task, workers: Workers) -> Iterator[Traces]:
    """Plays a task's games in batches of whole pairs.

    Under a time limit it stops early, and raises StoppedError if no pair was finished.
    """
    size = _BLOCK * math.ceil(workers.count * max(games_per_task(task), 8) / _BLOCK)
    for begin in range(0, len(task.starts), size):
        try:
            traces = spread(task.part(begin, begin + size), workers)
            if len(traces) < 2:
                raise StoppedError
        except StoppedError:
            if begin:
                return
            raise
        yield traces.head(len(traces) // 2 * 2) if traces.out_of_time else traces
        if traces.out_of_time:
            return


def _openings(game: Game, count: int, plies: int | None, seed: int) -> States:
    """Different random openings. Where those of the usual length run out, longer ones follow."""
    found: dict[State, None] = {}
    for longer in range(1 if plies is not None else 8):
        length = game.advice.opening_plies + longer if plies is None else plies
        drawn = random_openings(game, length, Round(2 * count + 200, seed=key_for(seed, f"match {length}")))
        found |= dict.fromkeys(map(tuple, drawn.tolist()))
        if not _FEW_OPENINGS <= len(found) < count:
            break
    return np.resize(np.array(list(found), np.int64), (count, len(game.start)))


def _points(traces: Traces, first: int) -> Ints:
    """The first player's points in each game. A game that reached the limit on plies is a draw."""
    moves_last = traces.states[traces.ends, -1] == (first + np.arange(len(traces))) % 2
    return np.nan_to_num(np.where(moves_last, traces.results, -traces.results)).astype(np.int64)


def _identities(traces: Traces) -> Iterator[int]:
    for begin, end in zip(traces.offsets, traces.ends, strict=False):
        yield hash(traces.states[begin : end + 1].tobytes())
