"""`boardlearn explain`"""

from typing import Annotated

from cyclopts import Parameter

from boardlearn.cli.output import print_json
from boardlearn.cli.shared import FeaturesName, GameName, Json, compile_notice


def explain(
    player: str,
    /,
    *,
    position: Annotated[str | None, Parameter(metavar="TEXT")] = None,
    game: GameName = None,
    features: FeaturesName = None,
    json: Json = False,
) -> None:
    """Show a position's Ṽ and its terms, every legal move's value, and the play that the search expects.

    Parameters
    ----------
    player
        WHO or WHO@SEARCH. WHO is a weights file, a run's folder, pretrained, material, handset or perfect.
        SEARCH is greedy, a number of plies (by default 4) or a budget such as 50ms or 5000nodes.
        perfect gives each move's exact result, and the plies to the end of the game.
    position
        A FEN in checkers, such as B:W18,24:B12,K16. In backgammon, a Position ID and the dice.
        Else the moves played, such as 4453. By default, the initial position.
    """
    from boardlearn.analysis import explanation
    from boardlearn.arena import roster

    with compile_notice():
        result = explanation.explain(roster.player(player, game=game, features=features), position)
    if json:
        print_json(result.as_dict())
    else:
        print(result)
