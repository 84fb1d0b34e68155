"""The commands that play matches: `evaluate` and `tournament`."""

import sys
from contextlib import ExitStack, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from boardlearn.cli.shared import (
    Dask,
    FeaturesName,
    GameName,
    Json,
    Workers,
    compile_notice,
    match_table,
    open_workers,
    print_json,
    show,
)

USUAL_GAMES, MOST_SEQUENTIAL_GAMES = 1000, 40_000
USUAL_MARGIN = 20
FINDINGS = {
    "stronger": "is stronger than",
    "weaker": "is weaker than",
    "level": "is within {margin:g} Elo of",
    None: "cannot yet be told from",
}
PLAYERS, GAMES, RUNNING = map(Group.create_ordered, ("The players", "The games", "Running and saving"))


@Parameter(name="*")
@dataclass(frozen=True)
class MatchOptions:
    """How `evaluate` and `tournament` play.

    Parameters
    ----------
    search
        The search of every player whose name has no @, such as greedy or 2.
    opening_plies
        Random plies (moves by one side) that open each game. By default, as many as suit the game.
    seed
        The random seed, which fixes the openings and the choice among equally good moves.
    """

    game: Annotated[GameName, Parameter(group=GAMES)] = None
    features: Annotated[FeaturesName, Parameter(group=PLAYERS)] = None
    search: Annotated[str | None, Parameter(group=PLAYERS, metavar="SEARCH")] = None
    opening_plies: Annotated[int | None, Parameter(group=GAMES)] = None
    seed: Annotated[int, Parameter(group=GAMES)] = 0


def evaluate(
    player: str,
    /,
    *,
    against: Annotated[list[str] | None, Parameter(group=PLAYERS, metavar="PLAYER")] = None,
    options: MatchOptions = MatchOptions(),
    games: Annotated[int | None, Parameter(group=GAMES)] = None,
    sequential: Annotated[bool, Parameter(group=GAMES, show_default=False)] = False,
    margin: Annotated[float | None, Parameter(group=GAMES, metavar="NUMBER")] = None,
    pdn: Annotated[Path | None, Parameter(group=RUNNING)] = None,
    mat: Annotated[Path | None, Parameter(group=RUNNING)] = None,
    workers: Annotated[Workers, Parameter(group=RUNNING)] = None,
    dask: Annotated[Dask, Parameter(group=RUNNING)] = None,
    json: Annotated[Json, Parameter(group=RUNNING)] = False,
) -> None:
    """Play matches and rate a player. Each opening is played from both sides.

    Parameters
    ----------
    player
        WHO or WHO@SEARCH, such as runs/first@2.
        WHO is a weights file, a run's folder, file.py:name or a built-in player.
        The built-in players are pretrained, handset, material, mcts, perfect, untrained and random.
        SEARCH is greedy, the plies to look ahead (by default 4), or a budget such as 50ms or 5000nodes.
        For mcts, it is the number of random games for each move.
    against
        An opponent, named as PLAYER is. Repeat it for several.
        By default, a series of built-in players, from the weakest up.
    games
        Games against each opponent.
        By default 1,000, or fewer where players run as Python, or at most 40,000 with --sequential.
    sequential
        Stop as soon as it is known whether one player is stronger.
    margin
        The smallest difference in strength, in Elo, that --sequential must notice. By default 20.
    pdn
        A new file for the games, in the PDN format. For checkers only.
    mat
        A new file for the games, in Jellyfish's .mat format. For backgammon only.
    """
    from boardlearn.arena import roster
    from boardlearn.arena.baselines import ladder, usual_games
    from boardlearn.arena.matches import check_length, match
    from boardlearn.formats import MAT, PDN, format_of
    from boardlearn.play.perfect import check_whole_games
    from boardlearn.play.players import name_of
    from boardlearn.progress import progress_bar
    from boardlearn.storage.atomic import new_files
    from boardlearn.traces import Traces
    from boardlearn.user_code import game_for

    if margin is not None and not sequential:
        raise ValueError("--margin would do nothing without --sequential. Add that, or leave it out.")
    margin = USUAL_MARGIN if margin is None else margin
    check_length(USUAL_GAMES if games is None else games, margin)
    game, features, matches, verdicts = options.game, options.features, [], []
    with compile_notice(), open_workers(workers, dask) as pool, ExitStack() as stack:
        played = roster.game_of([player, *(against or [])], features) if game is None else game_for(game)
        names = player, *(against or ladder(played, features))
        first, *opponents = roster.players(names, played, options.search, features, options.seed)
        if options.opening_plies is None:
            check_whole_games(first, *opponents)
        notes = list(roster.notes_on(first, *opponents))
        if games is None and sequential:
            games = MOST_SEQUENTIAL_GAMES
        elif games is None:
            games, fewer = usual_games(USUAL_GAMES, ((first, opponent) for opponent in opponents))
            notes += fewer
        record = None
        for path, format_ in (pdn, PDN), (mat, MAT):
            if path:
                option = f"--{format_.suffix}"
                if format_ is not format_of(played):
                    raise ValueError(f"{option} records {format_.game.told_from(played)}.")
                [record] = stack.enter_context(new_files([path], f"Choose another name for {option}."))
                write_match = format_.match_writer()
        for opponent in opponents:
            with progress_bar(desc=name_of(opponent), total=games, leave=False, delay=1) as bar:

                def watch(traces: Traces, before: int, opponent: str = name_of(opponent)) -> None:
                    if record:
                        text = write_match(traces, name_of(first), opponent, before, "boardlearn match")
                        record.write(text.encode())
                    bar.update(len(traces))

                result = match(
                    first,
                    opponent,
                    game=played,
                    games=games,
                    margin=margin if sequential else None,
                    seed=options.seed,
                    workers=pool,
                    opening_plies=options.opening_plies,
                    watch=watch,
                )
            matches.append(result)
            notes += [note for note in result.notes if note not in notes]
            if sequential:
                finding = FINDINGS[result.verdict].format(margin=margin)
                verdicts.append(f"After {result.games:,} games: {result.player} {finding} {result.opponent}.")
    if json:
        print_json({"game": played.name, "matches": [result.as_dict() for result in matches], "notes": notes})
    else:
        print(match_table(matches), *verdicts, *notes, sep="\n")


def tournament(
    *players: str,
    options: MatchOptions = MatchOptions(),
    each: Annotated[str | None, Parameter(group=PLAYERS, metavar="FILE.py:NAME")] = None,
    move_time: Annotated[float | None, Parameter(group=PLAYERS, metavar="SECONDS")] = None,
    games: Annotated[int | None, Parameter(group=GAMES)] = None,
    out: Annotated[Path | None, Parameter(group=RUNNING)] = None,
    workers: Annotated[Workers, Parameter(group=RUNNING)] = None,
    dask: Annotated[Dask, Parameter(group=RUNNING)] = None,
    json: Annotated[Json, Parameter(group=RUNNING)] = False,
) -> None:
    """Play a round robin and rank the players. Every pairing plays the same openings, from both sides.

    Parameters
    ----------
    players
        Each is WHO or WHO@SEARCH, as for evaluate.
        A folder of weights files, such as runs/first/snapshots, enters them all.
    each
        Treat each folder as a student's entry, and load NAME from the FILE.py in it.
        NAME is a player or features. With features, the folder must also hold one run or weights file.
        Each student's code runs in a process of its own.
    move_time
        The time limit for one move by a student's folder or a file.py:name. A slower move forfeits the game.
        By default 5 with --each, and otherwise no limit.
    games
        Games between each two players: by default 100, or fewer where players run in plain Python.
    out
        A folder for standings.csv, ratings.png and games.pdn (checkers) or games.mat (backgammon).
        No file is overwritten.
    """
    from boardlearn.arena.tournaments import tournament as round_robin

    # What an entrant prints is no part of the report.
    with compile_notice(), open_workers(workers, dask) as pool, redirect_stdout(sys.stderr):
        result = round_robin(
            players,
            each=each,
            move_time=move_time,
            games=games,
            workers=pool,
            out=out,
            progress=True,
            **vars(options),
        )
    show(result, json, out)
