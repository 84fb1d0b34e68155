"""A round robin: a match between every two players, all on the same openings."""

import math
import sys
from dataclasses import replace
from itertools import combinations
from os import PathLike
from pathlib import Path

import numpy as np

from boardlearn.arena.baselines import usual_games
from boardlearn.arena.entrants import Entries, enter
from boardlearn.arena.matches import Match, check_length, match
from boardlearn.arena.roster import notes_on
from boardlearn.arena.standings import Tournament, rank
from boardlearn.arena.students import MOVE_SECONDS, Student
from boardlearn.formats import format_of
from boardlearn.play.players import name_of
from boardlearn.play.workers import Workers, workers_for
from boardlearn.progress import progress_bar
from boardlearn.storage.atomic import new_files
from boardlearn.storage.spreadsheets import FOR_EXCEL
from boardlearn.traces import Traces
from boardlearn.value.catalogue import Offered
from boardlearn_envs import Game, GameLike
from boardlearn_envs.core.player import Player

USUAL_GAMES = 100  # in each pairing
MAX_GAMES = 50_000_000  # in all


def tournament(
    players: Entries,
    *,
    game: GameLike | None = None,
    games: int | None = None,
    search: str | int | None = None,
    features: Offered = None,
    each: str | None = None,
    move_time: float | None = None,
    seed: int = 0,
    opening_plies: int | None = None,
    workers: Workers | int | None = None,
    out: str | PathLike[str] | None = None,
    progress: bool = False,
) -> Tournament:
    """Every two players play `games` games. One that moves illegally or raises forfeits that game.

    `players` is a list of what `player()` takes, or a dict that gives each a name. In a list, a folder of
    weights files, such as a run's snapshots, enters them all. `search` applies where a name has no `@`.
    A folder `out` gets the standings, their picture and, in checkers and backgammon, the games.

    With `each`, such as "mine.py:features", a folder is a student's, and holds that file and any weights.
    With `each` or `move_time`, a user's code runs in a process of its own, and forfeits a game if one move
    takes more than `move_time` seconds.
    """
    check_length(USUAL_GAMES if games is None else games, None)
    pool, is_apart = workers_for(workers), each is not None or move_time is not None
    if is_apart and features:
        raise ValueError(
            "features cannot be given with each or move_time, since they would run in this process. "
            "Name the students' features with --each, or each= in Python."
        )
    move_time = MOVE_SECONDS if is_apart and move_time is None else move_time
    with enter(players, game, features, search, seed, each, move_time) as entered:
        return _round_robin(*entered, games, seed, opening_plies, pool, out, progress)


def _round_robin(
    played: Game,
    entrants: list[Player],
    games: int | None,
    seed: int,
    opening_plies: int | None,
    pool: Workers,
    out: str | PathLike[str] | None,
    progress: bool,
) -> Tournament:
    names, notes = list(map(name_of, entrants)), list(notes_on(*entrants))
    notes += (note for one in entrants if isinstance(one, Student) for note in one.notes)
    if games is None:
        games, fewer = usual_games(USUAL_GAMES, combinations(entrants, 2))
        notes += fewer
    total = games * math.comb(len(entrants), 2)
    if total > MAX_GAMES:
        raise ValueError(f"That makes {total:,} games, and a tournament's limit is {MAX_GAMES:,}.")
    # Each player's totals on each opening.
    scores, points = np.zeros((2, games // 2, len(entrants)))
    paths, write_match = [], None
    if out is not None:
        Path(out).mkdir(parents=True, exist_ok=True)
        paths = [Path(out, "standings.csv"), Path(out, "ratings.png")]
        if format_ := format_of(played):
            paths.append(Path(out, f"games.{format_.suffix}"))
            write_match = format_.match_writer()

    def play(first: int, second: int) -> Match:
        bar.set_description(f"{names[first]} against {names[second]}", refresh=sys.stderr.isatty())

        def watch(traces: Traces, before: int) -> None:
            starts, openings = traces.offsets[:-1], (before + np.arange(len(traces))) // 2
            won = np.nan_to_num(traces.outcomes[starts]) * np.where(traces.learns[starts], 1, -1)
            for player, its_points in ((first, won), (second, -won)):
                np.add.at(points[:, player], openings, its_points)
                np.add.at(scores[:, player], openings, (np.sign(its_points) + 1) / 2)
            if write_match:
                text = write_match(traces, names[first], names[second], before, "boardlearn tournament")
                drafts[2].write(text.encode())
            bar.update(len(traces))

        return match(
            entrants[first],
            entrants[second],
            game=played,
            games=games,
            seed=seed,
            workers=pool,
            opening_plies=opening_plies,
            watch=watch,
            forfeit=True,
        )

    with new_files(paths, "Choose another folder for the results.") as drafts:
        with progress_bar(total=total, disable=not progress, leave=False) as bar:
            matches = [play(*pairing) for pairing in combinations(range(len(entrants)), 2)]
        notes = list(dict.fromkeys([*notes, *(note for each in matches for note in each.notes)]))
        result = replace(rank(played, names, matches, scores, points), notes=notes)
        if drafts:
            drafts[0].write(result.as_csv().encode(FOR_EXCEL))
            drafts[1].write(result.picture())
    return result
