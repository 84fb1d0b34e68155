"""What each piece is worth where it stands. This asks only for Ṽ of boards, so it serves every model."""

from typing import NamedTuple

from boardlearn.analysis.places import places_of
from boardlearn.analysis.ranking import static_depth
from boardlearn.search.agents import Agent
from boardlearn.search.evaluator import MAX_ESTIMATE
from boardlearn.search.scores import scores_at_depth
from boardlearn_envs import Position, UserCodeError


class Piece(NamedTuple):
    side: str
    kind: str
    square: str
    worth: float
    """How much worse Ṽ would be for its own side without it."""
    place: int
    """The number of its place, which in a grid counts the cells row by row from 0."""


def pieces_of(agent: Agent, position: Position) -> list[Piece]:
    """A piece is left out if the game is decided with it or without it, since Ṽ then has no say."""
    game, state, places = position.game, position.before_roll.state, places_of(position.game)
    if position.outcome() is not None:
        return []
    removals, stacks, names = places.removals(state), places.stacks(state), places.names(state[3])
    try:
        whole, *fewer = scores_at_depth(game.rules, agent, [state, *removals.values()], static_depth(agent))
    except UserCodeError:  # a user's code need not cope with boards that no game reaches
        return []
    pieces = []
    for place, without in zip(removals, fewer, strict=True):
        if max(abs(whole), abs(without)) <= MAX_ESTIMATE:
            colour, kind, _ = stacks[place]
            worth = whole - without if colour == state[3] else without - whole
            pieces.append(Piece(game.sides[colour], kind, names[place], float(worth), place))
    return pieces
