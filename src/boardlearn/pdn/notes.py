"""Adding notes to the moves of a PDN file, in which all else stays as its author wrote it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from boardlearn.pdn.reader import RecordedGame, games_in
from boardlearn.pdn.transcripts import MOVE
from boardlearn.pdn.variants import square_names
from boardlearn.pdn.writer import with_move_numbers
from boardlearn.tables.files import read_verbatim
from boardlearn_envs.games.checkers.notation import PLAIN

_GLYPHS = {"?": "$2", "??": "$4"}  # PDN's other way to write a mark
_NUMBER_BEFORE = re.compile(r"(\d{1,4}) ?([.…][ .…]*)\s*$")
_MARKS = re.compile(r"[!?*]*(?:\s*(?:\$\d+|[!?]+|\([!?]+\)))*")
_MARKS_BEFORE_STAR = re.compile(r"[!?]*(?=\*)")
_SIGN = re.compile(r"\w\d? *([-xX×:]?)")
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
    """A PDN file, with the notation, the encoding and the line ends that it came in."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self._text, self._encoding = read_verbatim(path, encoding)
        self._plain = self._text.translate(PLAIN)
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
        text, game = self._plain, note.game
        runs, ending = game.transcript.runs, game.transcript.ending
        spans = [(at + move.start(), at + move.end()) for at, run in runs for move in MOVE.finditer(run)]
        end, count = self._locate(spans[: note.ply])
        marks_end = _skip(_MARKS, text, end)
        if note.ply == len(game.codes) and not ending and (found := _MARKS_BEFORE_STAR.match(text, end)):
            marks_end = found.end()  # this star is the result, and ends the game
        marks = text[end:marks_end]
        if not re.search(r"\?|\$[24]\b", marks.replace("!?", "")):
            yield marks_end, f" {_GLYPHS[note.mark]}" if marks else note.mark
        comments_end = _skip(_COMMENTS, text, marks_end)
        comment = "{" + re.sub(r"[^ -~]|[{}\[\]]", "_", note.comment) + "}"  # plain ASCII suits any encoding
        comment = self._spelled(comment, game, spans)
        if comment not in self._text[marks_end:comments_end]:  # else the file has been through here before
            variation = self._spelled(with_move_numbers(note.variation, count), game, spans)
            yield comments_end, f" {comment} ({variation})"

    def _spelled(self, text: str, game: RecordedGame, spans: list[tuple[int, int]]) -> str:
        """With the game's own names for squares, and the signs of its first step and its first capture."""
        moves = [re.split("([-x])", move.text) for move in game.end.moves]
        names = square_names(self._plain[slice(*spans[0])], moves[0][0])
        for (_, sign, *_), span in zip(moves, spans, strict=False):
            if own := _SIGN.match(self._plain, *span):
                names.setdefault(sign, self._text[slice(*own.span(1))])
        return MOVE.sub(lambda move: "".join(names.get(s, s) for s in re.split("([-x])", move[0])), text)

    def _locate(self, spans: list[tuple[int, int]]) -> tuple[int, int]:
        """Where the last of these moves ends, and the plies before it by the file's own move numbers."""
        count, previous = -1, 0
        for start, end in spans:
            number = _NUMBER_BEFORE.search(self._plain, max(previous, start - 20), start)
            count = 2 * (int(number[1]) - 1) + (number[2].strip() != ".") if number else count + 1
            previous = end
        return previous, max(count, 0)


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
