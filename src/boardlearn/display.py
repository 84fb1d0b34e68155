"""Results as aligned text for a terminal, and as HTML for a notebook."""

import json
import re
from collections.abc import Iterable, Sequence
from html import escape
from unicodedata import east_asian_width

_SIDES = {"<": "left", ">": "right"}
# Handlers in attributes need no element ids, so one output can be shown any number of times.
_SHOW = (
    "const view = this.parentNode.nextSibling, [parts, frames] = JSON.parse(view.dataset.frames);"
    "view.innerHTML = frames[this.value].map(part => parts[part]).join('')"
)
_STEP = (
    "const slider = this.parentNode.lastChild; slider.stepUp({}); slider.dispatchEvent(new Event('input'))"
)


def width_of(text: str) -> int:
    """The text's width in a terminal's columns. A Chinese or Japanese character takes two."""
    return len(text) + sum(east_asian_width(character) in "WF" for character in text)


def columns(rows: Iterable[Sequence[str]], align: str) -> str:
    """Rows as aligned text. `align` has a `<` or a `>` for each column."""
    rows = list(rows)
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, side: str, width: int) -> str:
        return f"{cell:{side}{width - width_of(cell) + len(cell)}}"

    lines = ("  ".join(map(padded, row, align, widths)) for row in rows)
    return "\n".join(f"  {line}".rstrip() for line in lines)


def html_table(rows: Iterable[Sequence[str]], align: str) -> str:
    """Rows as an HTML table, with the first as its heading. `align` is as for `columns`."""
    lines = []
    for number, row in enumerate(rows):
        tag = "td" if number else "th"
        cells = (
            f'<{tag} style="text-align:{_SIDES[side]};padding:.2em .5em">{escape(cell)}</{tag}>'
            for cell, side in zip(row, align, strict=True)
        )
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table>{''.join(lines)}</table>"


def stepper(frames: Sequence[str]) -> str:
    """Shows one frame of HTML at a time, with buttons and a slider. With scripts off, it shows the first."""
    parts: dict[str, int] = {}  # frames are much alike, so each different tag is stored once
    coded = [[parts.setdefault(part, len(parts)) for part in re.split("(?=<)", frame)] for frame in frames]
    data = json.dumps([list(parts), coded], separators=(",", ":"))
    return (
        '<div><div style="display:flex;gap:.5em;max-width:24em">'
        f'<button aria-label="Back" onclick="{_STEP.format(-1)}">‹</button>'
        f'<button aria-label="Forward" onclick="{_STEP.format(1)}">›</button>'
        f'<input type="range" aria-label="Step" value="0" max="{len(frames) - 1}" style="flex:1" '
        f'oninput="{_SHOW}">'
        f'</div><div data-frames="{escape(data)}">{frames[0]}</div></div>'
    )
