"""Why a player moves as it does: the terms of its Ṽ, every move's value, and the play that it expects."""

import re
import textwrap
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from boardlearn.analysis import reports
from boardlearn.analysis.lines import SHORTEST, levelled
from boardlearn.analysis.reports import Bar, Term, bars_of, written
from boardlearn.analysis.verdicts import Verdicts, verdicts
from boardlearn.arena import roster
from boardlearn.play.perfect import PerfectPlayer
from boardlearn.play.players import CompiledPlayer, name_of
from boardlearn.search.agents import Analysis
from boardlearn.search.evaluator import MAX_ESTIMATE
from boardlearn.value.function import Value
from boardlearn.value.models import Linear
from boardlearn_envs import Move, Position

WHOLE = "Ṽ"  # A Ṽ that is not a sum of features is shown as a single term with this name.
# A player's budget does not tell which of these two searches ran, so the heading does.
_BY_SEARCH = {"engine": " by the engine", "best-first": " by best-first search"}
MAX_TERMS = 9  # the most rows of terms in a report
WIDTH = 100  # the columns at which a report's prose is wrapped


class MoveValue(NamedTuple):
    move: Move
    value: float
    """For the side that makes the move. Infinite where the search sees a win or a loss."""


@dataclass(frozen=True, repr=False)
class Explanation:
    player: str
    position: Position
    value: float
    """Ṽ of the position, for the side to move."""
    terms: list[Term]
    """They sum to `value`. A Ṽ that is not a sum of features, such as a network, is one term."""
    search: str
    """The search that ran: greedy, minimax, engine or best-first. Empty if there was no move to search."""
    depth: int
    """The search's depth in plies. Forced lines go deeper, and on a budget unlikely lines stop sooner."""
    moves: list[MoveValue]
    """The moves that the search valued, its choice first. Empty before a roll, or once the game is over."""
    line: list[Move]
    """The play that the search expects of both sides."""
    reason: list[str]
    """How the best move compares with the next best, or why the game is over, if the game gives a reason."""

    def as_dict(self) -> dict[str, object]:
        """The explanation as data for JSON. A move that wins or loses has a `result` instead of a `value`."""
        moves: list[dict[str, object]] = []
        for move, value in self.moves:
            if np.isfinite(value):
                moves.append({"move": move.text, "value": value, "result": None})
            else:
                moves.append({"move": move.text, "value": None, "result": written(value)})
        return {
            "game": self.position.game.name,
            "player": self.player,
            "position": str(self.position),
            "turn": self.position.turn,
            "outcome": self.position.outcome(),
            "value": self.value,
            "terms": [{"name": term.name, "value": term.value} for term in self.terms],
            "search": self.search,
            "depth": self.depth,
            "moves": moves,
            "line": [move.text for move in self.line],
            "reason": self.reason,
        }

    def term_chart(self) -> tuple[str, list[Bar]]:
        """The heading and bars of the chart of terms. There are no bars if Ṽ is not a sum of features."""
        terms = [] if self.terms[0].name == WHOLE else self.terms
        if len(terms) > MAX_TERMS:
            ranked = sorted(terms, key=lambda term: -abs(term.value))
            terms, rest = ranked[: MAX_TERMS - 1], ranked[MAX_TERMS - 1 :]
            terms.append(Term(f"the other {len(rest)} together", sum(term.value for term in rest)))
        return f"Ṽ = {written(self.value)} for {self.position.turn}", bars_of(terms)

    def move_chart(self) -> tuple[str, list[Bar]]:
        heading = (
            f"{self.position.turn}'s moves, as {self.player} values them{_BY_SEARCH.get(self.search, '')}"
        )
        if len(self.moves) < (legal := len(self.position.legal_moves())):
            heading += f": {len(self.moves)} of {legal:,}"
        return heading, bars_of(Term(move.text, value) for move, value in self.moves)

    def charts(self) -> dict[str, list[Bar]]:
        """The charts of the terms and of the moves, keyed by their headings. A finished game has none."""
        if self.position.outcome() is not None:
            return {}
        charts = [self.term_chart()]
        if self.moves:
            charts.append(self.move_chart())
        return dict(charts)

    def __repr__(self) -> str:
        charts = [reports.chart_text(*chart) for chart in self.charts().items()]
        prose = (textwrap.fill(text, WIDTH, break_on_hyphens=False) for text in self._prose())
        return "\n\n".join([reports.position_text(self.position), *charts, *prose])

    def _repr_html_(self) -> str:
        tables = [reports.chart_html(*chart) for chart in self.charts().items()]
        prose = "".join(f"<p>{escape(text)}</p>" for text in self._prose())
        return reports.position_html(self.position, tables) + prose

    def _prose(self) -> list[str]:
        line = [f"Expected line: {' '.join(map(str, self.line))}"] if self.line else []
        return self.reason + line


def explain(player: roster.Who, position: Position | str | None = None) -> Explanation | Verdicts:
    """How `perfect`, or a player with a Ṽ, sees a position, by default the initial one."""
    found = roster.player(player, game=position.game if isinstance(position, Position) else None)
    if not (isinstance(found, PerfectPlayer) or (isinstance(found, CompiledPlayer) and found.value)):
        raise ValueError(f"{name_of(found)} has no Ṽ to explain. Try pretrained, handset or a run's folder.")
    if not isinstance(position, Position):
        position = found.game.position(position)
    if isinstance(found, PerfectPlayer):
        return verdicts(found.solver, position)
    assert found.value
    analysis = found.analyse(position)
    # A search on a budget may keep only the start of its line. One of fixed depth gives all of it.
    if analysis.moves and analysis.search in _BY_SEARCH:
        best = analysis.moves[0]
        [line] = levelled(found, position, [best.pv], max(len(best.pv), min(analysis.depth, SHORTEST)))
        analysis.moves[0] = best._replace(pv=line)
    return explain_analysis(found.name, found.value, position, analysis)


def explain_analysis(player: str, value: Value, position: Position, analysis: Analysis) -> Explanation:
    """Explains a search that has been made already, with the player's Ṽ."""
    board = position.before_roll  # Ṽ knows no dice
    moves = [MoveValue(move, _value_of(position, move, score)) for move, score, _ in analysis.moves]
    # `_value_of` may have set a drawing move to 0, so the moves that were not chosen are sorted again.
    if analysis.search != "best-first":
        moves[1:] = sorted(moves[1:], key=lambda one: -one.value)
    return Explanation(
        player=player,
        position=position,
        value=value.of_state(board.state),
        terms=_terms_of(value, board),
        search=analysis.search,
        depth=analysis.depth,
        moves=moves,
        line=list(analysis.moves[0].pv) if moves else [],
        reason=_reason(player, position, moves, analysis.search).splitlines(),
    )


def _value_of(position: Position, move: Move, score: float) -> float:
    """A move that draws at once is worth 0, even where the search knows no draw rules."""
    if position.game.rules.irreversible and position.play(move).outcome() == 0:
        return 0.0
    if abs(score) > MAX_ESTIMATE:
        return float(score * np.inf)
    return float(score + 0.0)  # adding 0.0 turns −0 into 0


def _terms_of(value: Value, position: Position) -> list[Term]:
    """The terms whose sum is Ṽ of the position."""
    if not isinstance(value.model, Linear) or list(value.features.names) == [WHOLE]:
        return [Term(WHOLE, value.of_state(position.state))]
    features, w = value.features, value.weights[1:]
    row = coo_array(features.rows(np.array([position.state])))
    starts = np.cumsum([0, *features.sizes])
    terms = [Term("constant", float(value.weights[0]))]
    for name, start, end in zip(features.names, starts[:-1], starts[1:], strict=True):
        inside = (start <= row.col) & (row.col < end)
        x = row.data[inside]
        total = float(w[row.col[inside]] @ x) + 0.0
        if end - start == 1:
            terms.append(Term(name, total, f"{w[start]:.4g} × {x.sum():.4g}".replace("-", "−")))
        elif x.any():  # this leaves out the windows that apply only when the other side is to move
            terms.append(Term(_window_name(name, position), total))
    return terms


def _window_name(name: str, position: Position) -> str:
    """A window's name for a person: its top left cell is named as on the board, not by row and column."""
    name, game = name.removesuffix(f", {position.turn} to move"), position.game
    found = re.fullmatch(r"(.+) at (\d+),(\d+)", name)
    if not (found and game.layout):
        return name
    cells = np.array(game.board.names(0)).reshape(len(game.look.grid), -1)
    if game.board.is_flipped(position.state[-1]):
        cells = cells[::-1, ::-1]
    return f"{found[1]} from {cells[int(found[2]) - 1, int(found[3]) - 1]}"


def _reason(player: str, position: Position, moves: list[MoveValue], search: str) -> str:
    if position.outcome() is not None:
        return position.ending().reason
    if position.waits_for_roll:
        return "The moves depend on the dice. Give a position with its roll to see them."
    best, *others = moves
    if not others:
        if len(position.legal_moves()) > 1:
            return f"{player} values the move {best.move} {_valued(best.value)}, and has valued no other."
        return f"{position.turn} has only one legal move: {best.move}."
    second = others[0]
    if written(second.value) == written(best.value):
        return f"{player} values the moves {best.move} and {second.move} alike, {_valued(best.value)}."
    if second.value < best.value:
        next_best = f"the next best, {second.move}, {_valued(second.value)}"
        return f"{player} values the move {best.move} {_valued(best.value)}, and {next_best}."
    if search == "best-first":
        return (
            f"{player} chooses {best.move}, which it has searched most, and values it {_valued(best.value)}. "
            f"After less search, it values {second.move} {_valued(second.value)}."
        )
    drawing = second.move if position.play(second.move).outcome() == 0 else best.move
    return f"{player} chooses {best.move}. Its search knows no draw rules, by which {drawing} draws at once."


def _valued(value: float) -> str:
    return f"{'at' if np.isfinite(value) else 'as a'} {written(value)}"
