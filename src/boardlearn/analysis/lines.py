"""The line of play that a player expects, extended where its search kept too little of it."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from boardlearn.play.players import CompiledPlayer
from boardlearn.search.minimax import Minimax
from boardlearn_envs import Move, Position
from boardlearn_envs.kernels.rules import FORCED

SHORTEST = 4  # A line is extended to this many plies, if the search looked that far.
MOST_ADDED = 24  # the most plies added to finish forced moves, which in some games need never end
SHARE = 8  # An added move is searched with the player's budget divided by this.


def end_of(position: Position, line: Sequence[Move | str]) -> Position:
    return functools.reduce(Position.play, line, position)


def _positions(player: CompiledPlayer, position: Position, line: Sequence[Move]) -> Iterator[Position]:
    """Yields the position after each move of a line, and then after moves chosen by a quicker search.

    It stops at a roll or at the end of the game.
    """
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
    """Cuts or extends the lines to one length, so that they can be compared.

    That length is the first, from `plies` on, at which no line ends on a FORCED board, such as one where a
    capture is due. A line is shorter only if it reaches a roll or the end of the game.
    """
    ends, walks = [position] * len(lines), [_positions(player, position, line) for line in lines]
    for ply in range(plies + MOST_ADDED):
        if ply >= plies and all(map(_is_settled, ends)):
            break
        ends = [next(walk, end) for walk, end in zip(walks, ends, strict=True)]
    return [end.moves[len(position.moves) :] for end in ends]
