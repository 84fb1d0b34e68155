"""Why a player moves as it does: the terms of Ṽ, every move's value, and the line that it expects."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from html import escape
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from boardlearn.analysis.verdicts import Verdicts, verdicts
from boardlearn.arena import roster
from boardlearn.play.perfect import PerfectPlayer
from boardlearn.play.players import CompiledPlayer, name_of
from boardlearn.search.agents import Agent, context_of, stream_for
from boardlearn.search.alpha_beta import MAX_EXTENSION, minimax
from boardlearn.search.evaluator import MAX_ESTIMATE
from boardlearn.search.expectimax import expected
from boardlearn.value.function import Value
from boardlearn.value.models import Linear
from boardlearn_envs import Move, Position
from boardlearn_envs.jit import kernel
from boardlearn_envs.rules import FORCED, Rules, State, last_status

MAX_TERMS = 9  # rows in a report
BUDGET_LINE = 6  # plies in the line of a search that has a budget, and no fixed depth
BUDGET_SHARE = 4  # it has many boards to search here, so each gets a quarter of a move's budget


class Term(NamedTuple):
    """What one feature, or one window of patterns, adds to Ṽ."""

    name: str
    value: float
    working: str = ""
    """The weight times the feature, where there is one of each."""


class MoveValue(NamedTuple):
    move: Move
    value: float
    """For the side that makes the move. Infinite where the search sees a win or a loss."""


class Bar(NamedTuple):
    """A row of a report."""

    label: str
    note: str
    text: str
    length: float
    """From −1 to 1."""


@dataclass(frozen=True, repr=False)
class Explanation:
    player: str
    position: Position
    value: float
    """Ṽ of the position, for the side to move."""
    terms: list[Term]
    """They sum to `value`."""
    moves: list[MoveValue]
    """Every legal move, the best first. There are none once the game is over."""
    line: list[Move]
    """The play that the search expects of both sides."""

    def as_dict(self) -> dict[str, object]:
        """For JSON, where a win or a loss is a `result`, and has no `value`."""
        moves = [
            {"move": move.text, "value": value, "result": None}
            if np.isfinite(value)
            else {"move": move.text, "value": None, "result": _written(value)}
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
            "moves": moves,
            "line": [move.text for move in self.line],
        }

    def charts(self) -> dict[str, list[Bar]]:
        """The terms and then the moves, by heading, as every report shows them."""
        terms = self.terms
        if len(terms) > MAX_TERMS:
            ranked = sorted(terms, key=lambda term: -abs(term.value))
            terms, rest = ranked[: MAX_TERMS - 1], ranked[MAX_TERMS - 1 :]
            terms.append(Term(f"{len(rest)} smaller terms", sum(term.value for term in rest)))
        charts = {f"Ṽ = {_written(self.value)} for {self.position.turn}": _bars(terms)}
        if self.moves:
            heading = f"{self.position.turn}'s moves, as {self.player} values them"
            charts[heading] = _bars(Term(move.text, value) for move, value in self.moves)
        return charts

    def __repr__(self) -> str:
        parts = [f"{self.position.diagram()}\n{self.position.summary()}: {self.position}".removesuffix(": ")]
        for heading, bars in self.charts().items():
            label, note, text = np.max([(len(b.label), len(b.note), len(b.text)) for b in bars], axis=0)
            rows = (f"  {b.label:{label}}  {b.note:>{note}}  {b.text:>{text}}  {_blocks(b)}" for b in bars)
            parts.append("\n".join([heading, *map(str.rstrip, rows)]))
        return "\n\n".join(parts + self._expectation())

    def _repr_html_(self) -> str:
        board = f"{self.position.game.svg_of(self.position.state)}<p>{escape(self.position.summary())}</p>"
        tables = [
            f"<b>{escape(heading)}</b><table>{''.join(map(_table_row, bars))}</table>"
            for heading, bars in self.charts().items()
        ]
        columns = "".join(f"<div>{part}</div>" for part in (board, *tables))
        line = "".join(f"<p>{escape(text)}</p>" for text in self._expectation())
        return f'<div style="display:flex;flex-wrap:wrap;gap:1.5em">{columns}</div>{line}'

    def _expectation(self) -> list[str]:
        return [f"Expected line: {' '.join(map(str, self.line))}"] if self.line else []


def explain(player: roster.Who, position: Position | str | None = None) -> Explanation | Verdicts:
    """How `perfect`, or a player with a Ṽ, sees a position, by default the initial one."""
    found = roster.player(player, game=position.game if isinstance(position, Position) else None)
    if isinstance(found, PerfectPlayer):
        return verdicts(
            found.solver, position if isinstance(position, Position) else found.game.position(position)
        )
    if not isinstance(found, CompiledPlayer) or found.value is None:
        raise ValueError(f"{name_of(found)} has no Ṽ to explain. Try pretrained, handset or a run's folder.")
    if not isinstance(position, Position):
        position = found.game.position(position)
    moves: list[MoveValue] = []
    line: list[Move] = []
    if position.outcome() is None:
        if found.search.strategy == "plies" or (found.search.strategy == "greedy" and found.value.quiet_only):
            moves, line = _to_depth(found.agent(), position, found.search.effort)
        elif found.search.strategy == "greedy":
            moves = _ranked(found.agent(), position, -MAX_EXTENSION)  # so shallow that no capture is followed
            line = [moves[0].move]
        else:
            moves, line = _on_a_budget(found, position)
    moves = [MoveValue(move, _reported(score)) for move, score in moves]
    return Explanation(
        found.name, position, found.value(position), _terms(found.value, position), moves, line
    )


def _terms(value: Value, position: Position) -> list[Term]:
    if not isinstance(value.model, Linear):
        return _terms_by_removal(value, position)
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
        elif x.any():  # a window for the other side to move takes no part
            terms.append(Term(name.removesuffix(f", {position.turn} to move"), total))
    return terms


def _terms_by_removal(value: Value, position: Position) -> list[Term]:
    """Where Ṽ is no sum: what it loses when each feature alone is set to zero, and then the rest."""
    features, x = value.features, coo_array(value.features.rows(np.array([position.state]))).toarray()[0]
    owners = np.repeat(range(len(features.names)), features.sizes)
    present = np.unique(owners[x != 0])
    X = np.array([x, *(np.where(owners == owner, 0, x) for owner in present)])
    whole, *without = value.of_rows(X).tolist()
    terms = [Term(features.names[owner], whole - rest) for owner, rest in zip(present, without, strict=True)]
    return [*terms, Term("the rest", whole - sum(term.value for term in terms))]


@kernel
def _score(rules: Rules, agent: Agent, after: State, depth: int) -> float:
    context = context_of((rules, agent))
    if rules.chances and depth > 0:
        return -expected(context, after, depth)
    return -minimax(context, after, depth, -np.inf, np.inf)


def _best_first(moves: Iterable[MoveValue]) -> list[MoveValue]:
    return sorted(moves, key=lambda move: -move.value)


def _ranked(agent: Agent, position: Position, depth: int) -> list[MoveValue]:
    """The moves, by a search of `depth` more plies after each."""
    return _best_first(
        MoveValue(move, _score(position.game.rules, agent, position.play(move).state, depth))
        for move in position.legal_moves()
    )


def _to_depth(agent: Agent, position: Position, depth: int) -> tuple[list[MoveValue], list[Move]]:
    """The line ends on the very board whose Ṽ the best move's value is."""
    moves = ranked = _ranked(agent, position, depth - 1)
    line = []
    while ranked:
        line.append(ranked[0].move)
        position, depth = position.play(line[-1]), depth - 1
        forced = last_status(position.game.rules, position.line[-1:]) == FORCED
        ranked = (
            _ranked(agent, position, depth - 1)
            if depth > (-MAX_EXTENSION if forced else 0) and position.legal_moves()
            else []
        )
    return moves, line


def _on_a_budget(player: CompiledPlayer, position: Position) -> tuple[list[MoveValue], list[Move]]:
    quick = replace(player, search=player.search._replace(effort=-(-player.search.effort // BUDGET_SHARE)))
    stream = stream_for(player.seed, 0)

    def score(after: Position) -> float:
        outcome = after.outcome()
        return -quick.decide(after, stream)[1] if outcome is None else -outcome * np.inf if outcome else 0.0

    moves = _best_first(MoveValue(move, score(position.play(move))) for move in position.legal_moves())
    line = [moves[0].move]
    while len(line) < BUDGET_LINE and (position := position.play(line[-1])).outcome() is None:
        line.append(quick.decide(position, stream)[0])
    return moves, line


def _reported(score: float) -> float:
    return float(score * np.inf if abs(score) > MAX_ESTIMATE else score + 0.0)  # adding 0 makes −0 into 0


def _written(value: float) -> str:
    if np.isinf(value):
        return "win" if value > 0 else "loss"
    return f"{value:+.2f}".replace("-", "−") if round(value, 2) else "0.00"


def _bars(terms: Iterable[Term]) -> list[Bar]:
    terms = list(terms)
    values = np.array([term.value for term in terms])
    longest = np.max(np.abs(values), where=np.isfinite(values), initial=1.0)
    longest *= 1.0 if np.isfinite(values).all() else 1.5  # a win or a loss stands out from any number
    lengths = np.clip(values / longest, -1, 1).tolist()
    return [Bar(t.name, t.working, _written(t.value), n) for t, n in zip(terms, lengths, strict=True)]


def _blocks(bar: Bar, width: int = 12) -> str:
    blocks = "█" * round(abs(bar.length) * width)
    return f"{blocks:>{width}}│" if bar.length < 0 else f"{'':{width}}│{blocks}"


def _table_row(bar: Bar) -> str:
    cells = "".join(f"<td>{escape(text)}</td>" for text in (bar.label, bar.note, bar.text))
    left, fill = 50 + 50 * min(bar.length, 0), "#c8553d" if bar.length < 0 else "#2f8f6f"
    shape = f'<rect x="{left:.1f}" width="{50 * abs(bar.length):.1f}" height="12" fill="{fill}"/>'
    return f'<tr>{cells}<td><svg width="100" height="12">{shape}</svg></td></tr>'
