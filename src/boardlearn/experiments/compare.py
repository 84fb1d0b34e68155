"""`compare()`: which of some designs learns best, allowing for the luck of training as well as of play."""

from collections.abc import Mapping
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from boardlearn.arena import roster
from boardlearn.arena.baselines import usual_games
from boardlearn.arena.matches import check_length, match
from boardlearn.experiments import SEEDS
from boardlearn.experiments.comparison import MOST_SEEDS, Comparison, Design
from boardlearn.experiments.designs import Recipe, recipes_for
from boardlearn.play.players import search_named
from boardlearn.play.runner import suited_workers
from boardlearn.play.workers import Workers, workers_for
from boardlearn.progress import progress_bar
from boardlearn.storage.atomic import new_files
from boardlearn.storage.spreadsheets import FOR_EXCEL
from boardlearn.training.run import carry_out
from boardlearn.user_code import game_for
from boardlearn.value.function import Value
from boardlearn_envs import GameLike, checkers
from boardlearn_envs.kernels.randomness import key_for

MATCH_GAMES, MOST_DESIGNS = 2000, 50


def compare(
    game: GameLike | None,
    designs: Mapping[str, Mapping[str, Any]],
    *,
    seeds: int = SEEDS,
    seed: int = 0,
    match_search: str | int = 1,
    match_games: int | None = None,
    workers: Workers | int | None = None,
    out: str | PathLike[str] | None = None,
    progress: bool = False,
    **settings: Any,
) -> Comparison:
    """Trains each design on `seeds` seeds from `seed` on, and rates it against the first.

    `designs` maps each design's name to its own settings for `train`. All share the other `settings`.
    Each run plays `match_games` games, at `match_search`, against the first design's run with the same seed.
    A folder `out` gets the result as a picture and a CSV.
    """
    if not (isinstance(designs, Mapping) and all(isinstance(one, Mapping) for one in designs.values())):
        raise TypeError('The designs are a dict of dicts of settings, as in {"slow": {"eta": 1e-4}, …}.')
    if not (2 <= len(designs) <= MOST_DESIGNS and 2 <= seeds <= MOST_SEEDS):
        raise ValueError(
            f"A comparison takes from 2 to {MOST_DESIGNS} designs, and 2 to {MOST_SEEDS:,} seeds."
        )
    played, pool = checkers if game is None else game_for(game), workers_for(workers)
    search_named(match_search).check(played)
    check_length(MATCH_GAMES if match_games is None else match_games, None)
    recipes, notes = recipes_for(played, {str(name): one for name, one in designs.items()}, settings, seed)
    plans = {name: recipe.plan(seed) for name, recipe in recipes.items()}
    notes += [
        f"{name} runs as Python. {one.features.obstacle}."
        for name, one in plans.items()
        if one.features.obstacle
    ]
    paths = [] if out is None else [Path(out, "comparison.csv"), Path(out, "comparison.png")]
    if out is not None:
        Path(out).mkdir(parents=True, exist_ok=True)

    with new_files(paths, "Choose another folder for the results.") as drafts:
        values = _trained(recipes, range(seed, seed + seeds), pool, progress)
        (first, baselines), *others = values.items()
        firsts = [runs[0] for runs in values.values()]
        search = roster.common_search(firsts, match_search, played) or match_search
        if match_games is None:
            pairings = [
                [roster.player(one, search=search) for one in (runs[0], baselines[0])] for _, runs in others
            ]
            match_games, _ = usual_games(MATCH_GAMES, [(one, other) for one, other in pairings] * seeds)
        results = [Design(first, plans[first].saved_settings(), seeds, 0.5, 0.0, 0.0, 0.0, ())]
        with progress_bar("matches", total=seeds * len(others), disable=not progress, leave=False) as bar:
            for name, runs in others:
                pairs = []
                for number, players in enumerate(zip(runs, baselines, strict=True), seed):
                    openings = key_for(number, "comparison")  # the same for every design
                    pairs.append(
                        match(*players, games=match_games, search=search, seed=openings, workers=pool).pairs
                    )
                    bar.update()
                results.append(Design.of(name, plans[name].saved_settings(), pairs, len(recipes)))
        result = Comparison(played, results, str(search_named(search)), match_games, notes)
        if drafts:
            drafts[0].write(result.as_csv().encode(FOR_EXCEL))
            drafts[1].write(result.picture())
    return result


def _trained(
    recipes: Mapping[str, Recipe], seeds: range, workers: Workers, progress: bool
) -> dict[str, list[Value]]:
    """Each design's Ṽ for every seed. A worker takes whole runs, so that their serial parts overlap."""
    jobs = [(name, seed) for seed in seeds for name in recipes]
    values = {name: list[Value]() for name in recipes}
    results: Any = suited_workers(workers, next(iter(recipes.values())).game).map(_train, recipes, jobs)
    with (
        threadpool_limits(1),
        closing(results),
        progress_bar("runs", total=len(jobs), disable=not progress, leave=False) as bar,
    ):
        for (name, _), value in zip(jobs, results, strict=True):
            values[name].append(value)
            bar.update()
    return values


def _train(recipes: Mapping[str, Recipe], job: tuple[str, int]) -> Value:
    name, seed = job
    try:
        return carry_out(recipes[name].plan(seed), None, resume=False, progress=False).value
    except ValueError as error:
        raise ValueError(f"The design {name}, with seed {seed}: {error}") from error
