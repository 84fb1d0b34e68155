"""The position with which a report begins, in text and in HTML."""

from html import escape

from boardlearn_envs import Position


def as_text(position: Position) -> str:
    return f"{position.diagram()}\n{position.summary()}: {position}".removesuffix(": ")


def as_html(position: Position, tables: list[str]) -> str:
    """The board, with the report's tables beside it."""
    board = f"{position.game.svg_of(position.state)}<p>{escape(position.summary())}</p>"
    columns = "".join(f"<div>{part}</div>" for part in (board, *tables))
    return f'<div style="display:flex;flex-wrap:wrap;gap:1.5em">{columns}</div>'
