"""`boardlearn evaluate`"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

from cyclopts import Parameter

from boardlearn.cli.output import print_json
from boardlearn.cli.shared import (
    Dask,
    FeaturesName,
    GameName,
    Json,
    Workers,
    compile_notice,
    match_table,
    open_workers,
)

if TYPE_CHECKING:
    from boardlearn.arena.matches import Match

USUAL_GAMES, SLOW_GAMES, MOST_SEQUENTIAL_GAMES = 1000, 100, 40_000


def evaluate(
    player: str,
    /,
    *,
    against: list[str] | None = None,
    game: GameName = None,
    features: FeaturesName = None,
    games: int | None = None,
    sequential: Annotated[bool, Parameter(show_default=False)] = False,
    margin: float = 20,
    opening_plies: int | None = None,
    seed: int = 0,
    pdn: Path | None = None,
    workers: Workers = None,
    dask: Dask = None,
    json: Json = False,
) -> None:
    """Play matches and rate a player. Each opening is played from both sides.

    Parameters
    ----------
    player
        WHO or WHO@SEARCH. WHO is a weights file, a run's folder, pretrained, handset, material, mcts, perfect
        or random. SEARCH is greedy, plies (by default 4), 50ms or 5000nodes; for mcts, it is playouts.
    against
        An opponent, named likewise. Repeat it for several. By default, a ladder of baselines.
    games
        Games against each opponent: by default 1,000, or 100 with plain Python features, or at most 40,000
        in a sequential test.
    sequential
        Stop as soon as it is known whether one player is stronger.
    margin
        The smallest difference, in Elo, that a sequential test must notice.
    opening_plies
        Random plies in an opening. By default, the number that suits the game.
    seed
        The source of the openings, and of the choice among equal moves.
    pdn
        A new file in which to write the games, for checkers.
    """
    from boardlearn.arena import roster
    from boardlearn.arena.baselines import ladder
    from boardlearn.arena.matches import check_length, match
    from boardlearn.pdn.writer import require_checkers, write_match
    from boardlearn.play.perfect import check_whole_games
    from boardlearn.play.players import name_of
    from boardlearn.progress import progress_bar
    from boardlearn.traces import Traces
    from boardlearn.user_code import game_for

    check_length(USUAL_GAMES if games is None else games, margin)
    matches = []
    with compile_notice(), open_workers(workers, dask) as pool, ExitStack() as stack:
        played = roster.game_of([player, *(against or [])], features) if game is None else game_for(game)
        names = player, *(against or ladder(played, features))
        first, *opponents = (roster.player(name, game=played, features=features, seed=seed) for name in names)
        if opening_plies is None:
            check_whole_games(first, *opponents)
        if games is None:
            slow = any(getattr(who, "runs_in_python", False) for who in (first, *opponents))
            games = MOST_SEQUENTIAL_GAMES if sequential else SLOW_GAMES if slow else USUAL_GAMES
        if pdn:
            require_checkers(played)
        record = stack.enter_context(_new_pdn(pdn)) if pdn else None
        for opponent in opponents:
            with progress_bar(desc=name_of(opponent), total=games, leave=False, delay=1) as bar:

                def watch(traces: Traces, before: int, opponent: str = name_of(opponent)) -> None:
                    if record:
                        record.write(write_match(traces, name_of(first), opponent, before))
                    bar.update(len(traces))

                result = match(
                    first,
                    opponent,
                    game=played,
                    games=games,
                    margin=margin if sequential else None,
                    seed=seed,
                    workers=pool,
                    opening_plies=opening_plies,
                    watch=watch,
                )
            matches.append(result)
    if json:
        print_json({"game": played.name, "matches": [result.as_dict() for result in matches]})
    else:
        print(match_table(matches), *(_verdict(result, margin) for result in matches if sequential), sep="\n")


@contextmanager
def _new_pdn(path: Path) -> Iterator[TextIO]:
    try:
        file = path.open("x", encoding="utf-8")
    except FileExistsError:
        raise ValueError(f"{path} exists already. Choose another name for --pdn.") from None
    try:
        with file:
            yield file
    finally:
        if not path.stat().st_size:  # no game was played, and the name is free for another try
            path.unlink()


def _verdict(result: "Match", margin: float) -> str:
    finding = {
        "stronger": "is stronger than",
        "weaker": "is weaker than",
        "level": f"is within {margin:g} Elo of",
        None: "cannot yet be told from",
    }[result.verdict]
    return f"After {result.games:,} games: {result.player} {finding} {result.opponent}."
