"""Why a game is over, where the game or its draw rules say so."""

from itertools import chain
from typing import NamedTuple

from boardlearn_envs import Position


class Ending(NamedTuple):
    reason: str = ""
    places: tuple[int, ...] = ()
    """The cells that decide it, such as a winning line."""


def ending(end: Position) -> Ending:
    game = end.game
    if not end.is_final:
        recent = end.before_roll.recent
        if 0 < game.repetitions <= (recent == recent[-1]).all(axis=1).sum():
            return Ending(f"The same board has come up {game.repetitions} times.")
        return Ending(
            f"{game.reversible_plies} plies have passed with no move that changes the board for good."
        )
    if not game.ending:
        return Ending()
    reason, cells = game.ending(end.state, game.sides)
    bits = chain(*game.layout.seen_by_first(end.state[-1])) if game.layout else ()
    return Ending(
        reason, tuple(place for place, bit in enumerate(bits) if bit is not None and (cells >> bit) & 1)
    )
