"""Why a game is over."""

from boardlearn.analysis.places import places_of
from boardlearn.analysis.places.base import Ending
from boardlearn_envs import Position


def ending(end: Position) -> Ending:
    game, outcome = end.game, end.outcome()
    if outcome:
        return places_of(game).win(end, end.state[3] ^ (outcome < 0))
    if end.is_final:
        return Ending("No move is left, and neither side has won.")
    if 0 < game.repetitions <= (end.line == end.state).all(axis=1).sum():
        return Ending(f"The same board has come up {game.repetitions} times.")
    return Ending(f"{game.reversible_plies} plies have passed with no move that changes the board for good.")
