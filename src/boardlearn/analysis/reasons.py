"""Why the best move is better than the next best, in sentences."""

import functools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import mean, median

from boardlearn.analysis.bars import written
from boardlearn.analysis.places import Stack, places_of
from boardlearn.analysis.places.base import counted
from boardlearn.analysis.ranking import Ranking, static_depth
from boardlearn.analysis.terms import terms_of
from boardlearn.analysis.worth import Piece, pieces_of
from boardlearn.search.agents import Agent
from boardlearn.search.scores import scores_at_depth
from boardlearn.value.function import Value
from boardlearn_envs import Move, Position
from boardlearn_envs.rules import State

MOST_NAMED = 3  # terms in a sentence


def end_of(position: Position, line: Sequence[Move | str]) -> Position:
    return functools.reduce(Position.play, line, position)


def reasons(value: Value, agent: Agent, position: Position, ranking: Ranking) -> Iterator[str]:
    side, (best, score) = position.turn, ranking.moves[0]
    if len(ranking.moves) == 1:
        yield f"{side} has only one legal move: {best}."
        return
    other, other_score = ranking.moves[1]
    looking = f"Looking {_how_far(position, ranking)}, {side}"
    high, low = written(score), written(other_score)
    if score == math.inf and position.play(best).outcome():
        yield f"Playing {best} wins the game for {side} at once."
    elif score == math.inf:
        yield f"{looking} sees that playing {best} wins, whatever the other side does."
    elif score == -math.inf:
        yield f"{looking} sees that every move loses to the best play. Playing {best} holds out longest."
    elif other_score == -math.inf:
        yield f"{looking} sees that it must play {best}: every other move loses to the best play."
    elif high == low:
        yield f"{looking} values the moves {best} and {other} both at {high}, so either would do."
    else:
        yield f"{looking} values the move {best} at {high}, and the next best, {other}, at {low}."
        if worths := [abs(piece.worth) for piece in pieces_of(agent, position)]:
            gap = round(score, 2) - round(other_score, 2)
            yield f"The gap is {gap:.2f}. For scale, a typical piece is worth {median(worths):.2f}."
        yield from _counts(position, ranking.lines) if _moves_pieces(position, best) else ()
        yield from _terms(value, position, ranking.lines)
        yield from _at_a_glance(agent, position, best, other)


def _how_far(position: Position, ranking: Ranking) -> str:
    """A search on a budget goes on deepening after the game's end, so its depth would then mislead."""
    if all(end_of(position, line).outcome() is not None for line in ranking.lines):
        return "ahead to the end of the game"
    return f"{counted(ranking.depth, 'ply', 'plies')} ahead"


def _moves_pieces(position: Position, move: Move) -> bool:
    """Where pieces are only ever added, their number says no more than how long a line is."""
    stacks = places_of(position.game).stacks
    return not stacks(position.state).items() <= stacks(position.play(move).state).items()


def _counts(position: Position, lines: list[list[Move]]) -> Iterator[str]:
    """What a person can count on the two boards at which the lines end."""
    places, mover = places_of(position.game), position.state[3]
    ends = [end_of(position, line).state for line in lines]

    def holdings(end: State, other: State) -> Iterator[str]:
        for colour in mover, 1 - mover:
            if own := [
                count for count in places.tally(end, colour) if count not in places.tally(other, colour)
            ]:
                yield f"{position.game.sides[colour]} has {' and '.join(own)}"

    first, second = ", and ".join(holdings(*ends)), ", and ".join(holdings(*ends[::-1]))
    if first and not _is_even_trade(places.stacks(ends[0]), places.stacks(ends[1])):
        expected = " and the play that it expects" if max(map(len, lines)) > 1 else ""
        yield f"After {lines[0][0]}{expected}, {first}. After {lines[1][0]}, {second}."
    else:
        yield "Neither move gains more pieces than the other, so the difference is in where they stand."


def _is_even_trade(first: dict[int, Stack], second: dict[int, Stack]) -> bool:
    """Whether one board has fewer pieces than the other, and both sides have lost the same."""
    lost = Counter[tuple[int, str]]()
    for board, sign in (first, 1), (second, -1):
        for colour, kind, size in board.values():
            lost[colour, kind] += sign * size
    return any(lost.values()) and all(n == lost[1 - colour, kind] for (colour, kind), n in lost.items())


def _terms(value: Value, position: Position, lines: list[list[Move]]) -> Iterator[str]:
    """The named features that make the difference between the two boards at which the lines end."""
    ends, gains = [end_of(position, line) for line in lines], defaultdict[str, float](float)
    if max(value.features.sizes) > 1 or any(end.outcome() is not None for end in ends):
        return
    for end, sign in zip(ends, (1, -1), strict=True):
        for term in terms_of(value, end)[1:]:
            gains[_with_sides(term.name, end)] += term.value * (sign if end.turn == position.turn else -sign)
    largest = sorted((name for name in gains if round(gains[name], 2)), key=lambda name: -abs(gains[name]))
    if largest:
        listed = ", ".join(f"{written(gains[name])} from {name}" for name in largest[:MOST_NAMED])
        yield f"Where the two lines of play end, {lines[0][0]} gains {listed}."


def _with_sides(name: str, position: Position) -> str:
    """A feature's name that means the same whoever is to move: "own kings" becomes "Black's kings"."""
    colour = position.state[3] ^ name.startswith("opposing ")
    return f"{position.game.sides[colour]}'s {re.sub('^(own|opposing) ', '', name)}"


def _at_a_glance(agent: Agent, position: Position, best: Move, other: Move) -> Iterator[str]:
    """What the two moves do to the pieces' worths, and whether more than that decides between them."""
    mover = position.state[3]
    names, gains = places_of(position.game).names(mover), []

    def listed(pieces: list[Piece]) -> str:
        return " and ".join(f"{names[piece.place]} (worth {written(piece.worth)})" for piece in pieces)

    for move in best, other:
        after = position.play(move)
        left, landed = _extra(agent, position, after, mover), _extra(agent, after, position, mover)
        if landed:
            way = f"leaves {listed(left)}, and lands on" if left else f"puts a {landed[0].kind} on"
            yield f"Playing {move} {way} {listed(landed)}."
            gains.append(mean(p.worth for p in landed) - mean([p.worth for p in left] or [0]))
    boards = [position.play(move).state for move in (best, other)]
    first, second = -scores_at_depth(position.game.rules, agent, boards, static_depth(agent))
    if round(second - first, 2) > 0:
        yield f"By the next board alone, Ṽ would prefer {other}. It is looking ahead that favours {best}."
    elif len(gains) == 2 and round(gains[0] - gains[1], 2) <= 0:
        yield f"Those worths alone do not favour {best}. The other pieces, or the play to come, do."


def _extra(agent: Agent, board: Position, other: Position, colour: int) -> list[Piece]:
    """One side's pieces on those places where this board has more of them than the other."""
    places = places_of(board.game).gained(other.state, board.state, colour)
    return [piece for piece in pieces_of(agent, board) if piece.place in places]
