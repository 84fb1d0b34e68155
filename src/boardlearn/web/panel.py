"""What the page is told of a player's opinion, for the panel beside the board."""

import numpy as np
from msgspec import Struct

from boardlearn.analysis.explanation import explain_ranking, worth_defined
from boardlearn.analysis.places import places_of
from boardlearn.analysis.ranking import MoveValue, Ranking, is_forced
from boardlearn.analysis.reasons import end_of
from boardlearn.analysis.terms import places_of_terms
from boardlearn.analysis.worth import pieces_of
from boardlearn.play.players import CompiledPlayer
from boardlearn.search.evaluator import WIN
from boardlearn.search.solver import Verdict
from boardlearn.web.steps import Steps
from boardlearn.web.views import Answer, is_flipped
from boardlearn_envs import Move, Position

MOST_MOVES = 40  # A roll can have thousands of plays. The page keeps and shows the best.


class Notes(Struct, forbid_unknown_fields=True):
    """A ranking as text. The page keeps it with the move, and so explains it by the search that chose it."""

    player: str
    depth: int
    moves: list[tuple[str, float]]
    lines: list[list[str]]

    @classmethod
    def of(cls, ranking: Ranking) -> "Notes":
        moves = [(move.text, float(np.clip(value, -WIN, WIN))) for move, value in ranking.moves[:MOST_MOVES]]
        return cls(ranking.player, ranking.depth, moves, [list(map(str, line)) for line in ranking.lines])

    def ranking(self, position: Position) -> Ranking:
        def played(texts: list[str]) -> list[Move]:
            return list(end_of(position, texts).moves[len(position.moves) :])

        moves = [MoveValue.of_score(played([text])[0], score) for text, score in self.moves]
        if not moves or [line[:1] for line in self.lines] != [[text] for text, _ in self.moves[:2]]:
            raise ValueError("Notes need moves, and a line for each of the best two.")
        return Ranking(self.player, self.depth, moves, list(map(played, self.lines)))


def opinion(player: CompiledPlayer, position: Position, ranking: Ranking, side: int) -> Answer:
    """`side` is the colour of the person who looks on."""
    assert player.value
    game, steps, agent = position.game, Steps(position), player.agent()
    why = explain_ranking(player, position, ranking._replace(moves=ranking.moves[:MOST_MOVES]))
    (value, terms), (heading, moves) = why.term_chart(), why.move_chart()
    lit = places_of_terms(player.value.features, position.before_roll) if terms else {}
    ends = [end_of(position, line) for line in ranking.lines]
    stacks = [places_of(game).stacks(end.state).items() for end in ends]
    differing = [
        [place for place, stack in own if any((place, stack) not in s for s in stacks)] for own in stacks
    ]

    def picture(board: Position) -> Answer:
        worths = {piece.place: piece.worth for piece in pieces_of(agent, board)}
        state = places_of(game).numbered_for(board.state, position.state[3])
        return {"board": game.svg_of(state, flipped=is_flipped(game, side)), "worths": worths}

    return picture(position) | {
        "reason": why.reason,
        "worth": worth_defined(position),
        "value": value,
        "forced": is_forced(position),
        "patterns": max(player.value.features.sizes) > 1,
        "terms": [bar._asdict() | {"places": lit.get(bar.label, [])} for bar in terms],
        "heading": heading,
        "moves": [
            bar._asdict() | {"shifts": steps.shifts_of(move)}
            for bar, (move, _) in zip(moves, why.moves, strict=True)
        ],
        "unlisted": len(position.legal_moves()) - len(moves),
        "lines": [
            picture(end) | {"moves": list(map(str, line)), "differing": places}
            for line, end, places in zip(ranking.lines, ends, differing, strict=True)
        ],
    }


def exact(position: Position, moves: list[tuple[int, Verdict]]) -> Answer:
    """The solver's verdicts, given the best first."""
    if not moves:
        return {"verdict": "", "moves": {}}
    best = moves[0][1]
    return {
        "verdict": f"{best} for {position.turn}" if best.points else str(best),
        "moves": {position.move_with(code).text: str(verdict) for code, verdict in moves},
    }
