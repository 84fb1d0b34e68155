"""`boardlearn evaluate`"""

from boardlearn.cli.output import print_json
from boardlearn.cli.shared import FeaturesName, GameName, Json, Workers, compile_notice, match_table


def evaluate(
    player: str,
    /,
    *,
    against: list[str] | None = None,
    game: GameName = None,
    features: FeaturesName = None,
    games: int = 1000,
    opening_plies: int | None = None,
    seed: int = 0,
    workers: Workers = None,
    json: Json = False,
) -> None:
    """Play matches and rate a player. Each opening is played from both sides.

    Parameters
    ----------
    player
        WHO or WHO@SEARCH. WHO is a weights file, a run's folder, random, material, handset, mcts or perfect.
        SEARCH is greedy or a number of plies, by default 4; for mcts, a number of playouts.
    against
        An opponent, named likewise. Repeat it for several. By default, a ladder of baselines.
    games
        The number of games against each opponent.
    opening_plies
        Random plies in an opening. By default, the number that suits the game.
    seed
        The source of the openings, and of the choice among equal moves.
    """
    from tqdm import tqdm

    from boardlearn.arena import roster
    from boardlearn.arena.baselines import ladder
    from boardlearn.arena.matches import match
    from boardlearn.user_code import game_for

    with compile_notice():
        played = roster.game_of([player, *(against or [])], features) if game is None else game_for(game)
        names = player, *(against or ladder(played, features))
        first, *opponents = (roster.player(name, game=played, features=features, seed=seed) for name in names)
        with tqdm(total=games * len(opponents), unit=" games", leave=False, delay=1) as bar:
            matches = [
                match(
                    first,
                    opponent,
                    game=played,
                    games=games,
                    seed=seed,
                    workers=workers,
                    opening_plies=opening_plies,
                    watch=lambda traces: bar.update(len(traces)),
                )
                for opponent in opponents
            ]
    if json:
        print_json({"game": played.name, "matches": [result.as_dict() for result in matches]})
    else:
        print(match_table(matches))
