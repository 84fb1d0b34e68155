"""The parts of a report, in text and in HTML: its position, and signed numbers as a chart of bars."""

from collections.abc import Iterable
from html import escape
from typing import NamedTuple

import numpy as np

from boardlearn.analysis.boards import board_of
from boardlearn_envs import Position

_BLOCKS = 12  # characters in the longest bar


class Term(NamedTuple):
    """What one feature, or one window of patterns, adds to Ṽ."""

    name: str
    value: float
    working: str = ""
    """The product written out as "weight × feature". Empty unless the term is a single feature."""


class Bar(NamedTuple):
    """A row of a report."""

    label: str
    note: str
    text: str
    length: float
    """From −1 to 1."""


def position_text(position: Position) -> str:
    return f"{position.diagram()}\n{position.summary()}: {position}".removesuffix(": ")


def position_html(position: Position, tables: list[str]) -> str:
    """The board, with the report's tables beside it."""
    board = f"{board_of(position.game).svg(position.state)}<p>{escape(position.summary())}</p>"
    columns = "".join(f"<div>{part}</div>" for part in (board, *tables))
    return f'<div style="display:flex;flex-wrap:wrap;gap:1.5em">{columns}</div>'


def written(value: float) -> str:
    if np.isinf(value):
        return "win" if value > 0 else "loss"
    return f"{value:+.2f}".replace("-", "−") if round(value, 2) else "0.00"


def bars_of(terms: Iterable[Term]) -> list[Bar]:
    terms = list(terms)
    values = np.array([term.value for term in terms])
    longest = np.max(np.abs(values), where=np.isfinite(values), initial=1.0)
    if not np.isfinite(values).all():
        longest *= 1.5  # so that the bar of a win or a loss is longer than that of any number
    lengths = np.clip(values / longest, -1, 1).tolist()
    return [Bar(t.name, t.working, written(t.value), n) for t, n in zip(terms, lengths, strict=True)]


def chart_text(heading: str, bars: list[Bar]) -> str:
    label = max((len(bar.label) for bar in bars), default=0)
    note = max((len(bar.note) for bar in bars), default=0)
    text = max((len(bar.text) for bar in bars), default=0)
    rows = (f"  {b.label:{label}}  {b.note:>{note}}  {b.text:>{text}}  {_blocks(b)}" for b in bars)
    return "\n".join([heading, *map(str.rstrip, rows)])


def chart_html(heading: str, bars: list[Bar]) -> str:
    return f"<b>{escape(heading)}</b><table>{''.join(map(_table_row, bars))}</table>"


def _blocks(bar: Bar) -> str:
    blocks = "█" * round(abs(bar.length) * _BLOCKS)
    return f"{blocks:>{_BLOCKS}}│" if bar.length < 0 else f"{'':{_BLOCKS}}│{blocks}"


def _table_row(bar: Bar) -> str:
    cells = "".join(f"<td>{escape(text)}</td>" for text in (bar.label, bar.note, bar.text))
    left = 50 + 50 * min(bar.length, 0)
    fill = "#c8553d" if bar.length < 0 else "#2f8f6f"
    shape = f'<rect x="{left:.1f}" width="{50 * abs(bar.length):.1f}" height="12" fill="{fill}"/>'
    return f'<tr>{cells}<td><svg width="100" height="12">{shape}</svg></td></tr>'
