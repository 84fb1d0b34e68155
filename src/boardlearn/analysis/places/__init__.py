"""A board as a person sees it: places, each of which may hold pieces of one side."""

import functools

from boardlearn.analysis.places.backgammon import BackgammonPlaces
from boardlearn.analysis.places.base import Places
from boardlearn.analysis.places.grid import CheckersPlaces, GridPlaces
from boardlearn_envs import Game, backgammon, checkers

_OWN: dict[Game, type[Places]] = {backgammon: BackgammonPlaces, checkers: CheckersPlaces}


@functools.lru_cache(16)
def places_of(game: Game) -> Places:
    """A game's own places, or else the cells of its grid. A game with neither has no places."""
    return _OWN.get(game, GridPlaces if game.layout else Places)(game)
