"""`boardlearn evaluate`"""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from boardlearn.cli.output import print_json
from boardlearn.cli.shared import (
    GAMES,
    PLAYERS,
    RUNNING,
    Dask,
    Json,
    MatchOptions,
    Workers,
    compile_notice,
    match_table,
    open_workers,
)

USUAL_GAMES, MOST_SEQUENTIAL_GAMES = 1000, 40_000
USUAL_MARGIN = 20
FINDINGS = {
    "stronger": "is stronger than",
    "weaker": "is weaker than",
    "level": "is within {margin:g} Elo of",
    None: "cannot yet be told from",
}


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
        Those are pretrained, handset, material, mcts, perfect and random.
        SEARCH is greedy, the plies to look ahead (by default 4), or a budget such as 50ms or 5000nodes.
        For mcts, it is the number of random games for each move.
    against
        An opponent, named likewise. Repeat it for several. By default, built-in players from the weakest up.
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
    from boardlearn.arena.baselines import ladder
    from boardlearn.arena.budget import usual_games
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
            if sequential:
                finding = FINDINGS[result.verdict].format(margin=margin)
                verdicts.append(f"After {result.games:,} games: {result.player} {finding} {result.opponent}.")
    if json:
        print_json({"game": played.name, "matches": [result.as_dict() for result in matches], "notes": notes})
    else:
        print(match_table(matches), *verdicts, *notes, sep="\n")
