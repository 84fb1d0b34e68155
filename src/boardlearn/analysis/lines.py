"""The play that a player expects, carried on where its search has kept too little of it."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from boardlearn.play.players import CompiledPlayer
from boardlearn.search.minimax import Minimax
from boardlearn_envs import Move, Position
from boardlearn_envs.kernels.rules import FORCED

SHORTEST = 4  # plies. A line is carried on to this length, if the search looked as far.
MOST_ADDED = 24  # plies, for a game whose forced moves need not end
SHARE = 8  # A move that is added gets one part in so many of the player's budget.


def end_of(position: Position, line: Sequence[Move | str]) -> Position:
    return functools.reduce(Position.play, line, position)


def _positions(player: CompiledPlayer, position: Position, line: Sequence[Move]) -> Iterator[Position]:
    """The position after each move of a line, and then of quicker searches, up to a roll or the end."""
    search = player.search
    if isinstance(search, Minimax):
        search = Minimax(1 if position.game.dice else min(search.effort, 2))
    else:
        search = replace(search, effort=max(search.effort // SHARE, 1))
    quick, moves = replace(player, search=search, exploration=0.0), iter(line)
    while position.outcome() is None and not position.waits_for_roll:
        position = position.play(next(moves, None) or quick.choose(position))
        yield position


def _is_settled(position: Position) -> bool:
    return position.outcome() is not None or position.game.statuses([position.state])[0] != FORCED


def levelled(
    player: CompiledPlayer, position: Position, lines: Sequence[Sequence[Move]], plies: int
) -> list[tuple[Move, ...]]:
    """The lines, all cut or carried on to the first length from `plies` at which no capture is due in any.

    A line is shorter only if it reaches a roll or the end of the game.
    """
    ends, walks = [position] * len(lines), [_positions(player, position, line) for line in lines]
    for ply in range(plies + MOST_ADDED):
        if ply >= plies and all(map(_is_settled, ends)):
            break
        ends = [next(walk, end) for walk, end in zip(walks, ends, strict=True)]
    return [end.moves[len(position.moves) :] for end in ends]
