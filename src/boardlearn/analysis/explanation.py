"""Why a player moves as it does: its reason in words, what each piece is worth, and every move's value."""

import textwrap
from collections import defaultdict
from dataclasses import dataclass
from html import escape

import numpy as np

from boardlearn.analysis import bars, boards
from boardlearn.analysis.bars import Bar, bars_of, written
from boardlearn.analysis.endings import ending
from boardlearn.analysis.places import places_of
from boardlearn.analysis.ranking import MoveValue, Ranking, rank
from boardlearn.analysis.reasons import reasons
from boardlearn.analysis.terms import WHOLE, Term, terms_of
from boardlearn.analysis.verdicts import Verdicts, verdicts
from boardlearn.analysis.worth import Piece, pieces_of
from boardlearn.arena import roster
from boardlearn.play.perfect import PerfectPlayer
from boardlearn.play.players import CompiledPlayer, name_of
from boardlearn_envs import Move, Position

MAX_TERMS = 9  # rows in a report
WIDTH = 100  # of a report's prose


@dataclass(frozen=True, repr=False)
class Explanation:
    player: str
    position: Position
    value: float
    """Ṽ of the position, for the side to move."""
    terms: list[Term]
    """They sum to `value`. A Ṽ that is no sum of features, such as a network, is one term."""
    pieces: list[Piece]
    """What each piece is worth where it stands."""
    depth: int
    """The plies for which every move was searched."""
    moves: list[MoveValue]
    """Every legal move, the best first. There are none before a roll, or once the game is over."""
    line: list[Move]
    """The play that the search expects of both sides."""
    reason: list[str]
    """Sentences that say why the best move is better than the next best, or why the game is over."""

    def as_dict(self) -> dict[str, object]:
        """For JSON, where a win or a loss is a `result`, and has no `value`."""
        moves = [
            {"move": move.text, "value": value, "result": None}
            if np.isfinite(value)
            else {"move": move.text, "value": None, "result": written(value)}
            for move, value in self.moves
        ]
        return {
            "game": self.position.game.name,
            "player": self.player,
            "position": str(self.position),
            "turn": self.position.turn,
            "outcome": self.position.outcome(),
            "value": self.value,
            "terms": [{"name": term.name, "value": term.value} for term in self.terms],
            "pieces": [piece._asdict() for piece in self.pieces],
            "depth": self.depth,
            "moves": moves,
            "line": [move.text for move in self.line],
            "reason": self.reason,
        }

    def term_chart(self) -> tuple[str, list[Bar]]:
        """A heading and its bars. There are none where Ṽ is no sum."""
        terms = [] if self.terms[0].name == WHOLE else self.terms
        if len(terms) > MAX_TERMS:
            ranked = sorted(terms, key=lambda term: -abs(term.value))
            terms, rest = ranked[: MAX_TERMS - 1], ranked[MAX_TERMS - 1 :]
            terms.append(Term(f"the other {len(rest)} together", sum(term.value for term in rest)))
        return f"Ṽ = {written(self.value)} for {self.position.turn}", bars_of(terms)

    def move_chart(self) -> tuple[str, list[Bar]]:
        heading = f"{self.position.turn}'s moves, as {self.player} values them"
        return heading, bars_of(Term(move.text, value) for move, value in self.moves)

    def charts(self) -> dict[str, list[Bar]]:
        """The terms and then the moves, by heading. A finished game has a result in their place."""
        if self.position.outcome() is not None:
            return {}
        return dict([self.term_chart(), self.move_chart()] if self.moves else [self.term_chart()])

    def __repr__(self) -> str:
        charts = [bars.as_text(*chart) for chart in self.charts().items()]
        prose = (
            "\n".join(textwrap.fill(text, WIDTH, break_on_hyphens=False) for text in p) for p in self._prose()
        )
        return "\n\n".join([boards.as_text(self.position), *charts, *prose])

    def _repr_html_(self) -> str:
        tables = [bars.as_html(*chart) for chart in self.charts().items()]
        prose = "".join(f"<p>{'<br/>'.join(map(escape, paragraph))}</p>" for paragraph in self._prose())
        return boards.as_html(self.position, tables) + prose

    def _prose(self) -> list[list[str]]:
        """Paragraphs of lines."""
        line = [f"Expected line: {' '.join(map(str, self.line))}"] if self.line else []
        worths = [f"{worth_defined(self.position)}."] if self.pieces else []
        groups = defaultdict(list)
        for piece in sorted(self.pieces, key=lambda piece: -piece.worth):
            groups[f"{piece.side} {piece.kind}"].append(f"{written(piece.worth)} on {piece.square}")
        worths += [f"{name}: {'; '.join(groups[name])}" for name in sorted(groups)]
        return [paragraph for paragraph in (line, self.reason, worths) if paragraph]


def worth_defined(position: Position) -> str:
    return f"A piece's worth is what its side would lose in Ṽ if it were {places_of(position.game).removal}"


def explain(player: roster.Who, position: Position | str | None = None) -> Explanation | Verdicts:
    """How `perfect`, or a player with a Ṽ, sees a position, by default the initial one."""
    found = roster.player(player, game=position.game if isinstance(position, Position) else None)
    if not (isinstance(found, PerfectPlayer) or (isinstance(found, CompiledPlayer) and found.value)):
        raise ValueError(f"{name_of(found)} has no Ṽ to explain. Try pretrained, handset or a run's folder.")
    if not isinstance(position, Position):
        position = found.game.position(position)
    if isinstance(found, PerfectPlayer):
        return verdicts(found.solver, position)
    return explain_ranking(found, position, rank(found, position))


def explain_ranking(player: CompiledPlayer, position: Position, ranking: Ranking) -> Explanation:
    """Explains a search that has been made already, with this player's Ṽ."""
    assert player.value is not None
    value, agent, board = player.value, player.agent(), position.before_roll  # Ṽ knows no dice
    if ranking.moves:
        reason = list(reasons(value, agent, position, ranking))
    elif position.waits_for_roll:
        reason = ["The moves depend on the dice. Give a position with its roll to see them."]
    else:
        reason = ending(position).reason.splitlines()
    return Explanation(
        player=ranking.player,
        position=position,
        value=value(board),
        terms=terms_of(value, board),
        pieces=pieces_of(agent, position),
        depth=ranking.depth,
        moves=ranking.moves,
        line=ranking.lines[0] if ranking.lines else [],
        reason=reason,
    )
