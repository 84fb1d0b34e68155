"""Adding notes to the moves of a PDN file, in which all else stays as its author wrote it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from boardlearn.pdn.reader import RecordedGame, games_in
from boardlearn.pdn.tokens import MOVE
from boardlearn.tables.text import read_verbatim

_GLYPHS = {"?": "$2", "??": "$4"}  # PDN's other way to write a mark
_NUMBER_BEFORE = re.compile(r"(\d{1,4}) ?([.…][ .…]*)\s*$")
_MARKS = re.compile(r"[!?*]*(?:\s*(?:\$\d+|[!?]+|\([!?]+\)))*")
_COMMENTS = re.compile(r"(?:\s*(?:\$\d+|\{[^}]*\}))*")


class Note(NamedTuple):
    """What is said of a move of a game's main line."""

    game: RecordedGame
    ply: int
    """From 1."""
    mark: str
    """`?` or `??`."""
    comment: str
    variation: Sequence[str]
    """Moves to play instead."""


class Document:
    """A PDN file, with the encoding and the line ends that it came in."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self._text, self._encoding = read_verbatim(path, encoding)
        # The reader knows one kind of line end. This keeps every character in its place.
        self.games = list(games_in(self._text.replace("\r\n", " \n").replace("\r", "\n"), path))

    def with_notes(self, notes: Iterable[Note]) -> bytes:
        """The file's bytes with these notes, which must come in the order of the file."""
        parts, done = [], 0
        for at, addition in (found for note in notes for found in self._additions(note)):
            parts += [self._text[done:at], addition]
            done = at
        return "".join([*parts, self._text[done:]]).encode(self._encoding, "surrogateescape")

    def _additions(self, note: Note) -> Iterator[tuple[int, str]]:
        """The mark follows the author's marks, and the rest follows the author's comments."""
        text, (end, count) = self._text, self._locate(note.game, note.ply)
        marks_end = _skip(_MARKS, text, end)
        marks = text[end:marks_end]
        if not re.search(r"\?|\$[24]\b", marks.replace("!?", "")):
            yield marks_end, f" {_GLYPHS[note.mark]}" if marks else note.mark
        comments_end = _skip(_COMMENTS, text, marks_end)
        comment = "{" + re.sub(r"[^ -~]|[{}\[\]]", "_", note.comment) + "}"  # plain ASCII suits any encoding
        if comment not in text[marks_end:comments_end]:  # else the file has been through here before
            yield comments_end, f" {comment} ({_numbered(note.variation, count)})"

    def _locate(self, game: RecordedGame, ply: int) -> tuple[int, int]:
        """Where a move's text ends, and the plies before it by the file's own move numbers."""
        spans = [(at + move.start(), at + move.end()) for at, run in game.runs for move in MOVE.finditer(run)]
        count, previous = -1, 0
        for start, end in spans[:ply]:
            number = _NUMBER_BEFORE.search(self._text, max(previous, start - 20), start)
            count = 2 * (int(number[1]) - 1) + (number[2].strip() != ".") if number else count + 1
            previous = end
        return previous, max(count, 0)


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def _numbered(moves: Sequence[str], count: int) -> str:
    words = [move if ply % 2 else f"{ply // 2 + 1}. {move}" for ply, move in enumerate(moves, count)]
    return " ".join([f"{count // 2 + 1}...", *words] if count % 2 else words)
