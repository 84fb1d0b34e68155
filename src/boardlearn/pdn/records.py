"""From tokens to records: each game's tags and main line, as they are written."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from boardlearn.pdn.prose import Prose
from boardlearn.pdn.tokens import FIRST_MOVE_NUMBER, MAX_TEXT, MOVE

MAX_PLIES = 2000
MAX_NESTING = 100
MAX_TAGS = 100

# These decide what the game is, so they count in any letter case, and may not contradict themselves.
_DECISIVE = {name.lower(): name for name in ("FEN", "GameType", "Result", "Variant")}


class Fault(Exception):
    """Why a game cannot be used. Its arguments are a line and a cause."""


@dataclass
class Record:
    line: int = 0
    """Where the game starts, or 0 while there has only been text between games."""
    tags: dict[str, str] = field(default_factory=dict)
    tag_lines: dict[str, int] = field(default_factory=dict)
    moves: list[str] = field(default_factory=list)
    move_lines: list[int] = field(default_factory=list)
    runs: list[tuple[int, str]] = field(default_factory=list)
    """The tokens that hold `moves`, each after the index in the text at which it starts."""
    ending: str = ""
    """The result that follows the moves."""
    fault: tuple[int, str] | None = None
    """The line and cause of the first thing that could not be read."""
    _past_tags: bool = False
    _depth: int = 0
    _variation_line: int = 0
    _prose: Prose = field(default_factory=Prose)

    def is_over_at(self, kind: str, text: str, line: int) -> bool:
        """Whether this token is the next game's. A game may have neither moves nor an ending."""
        if kind in ("tag", "broken_tag") and not self.ending:
            return self._past_tags or (_name(text) in self.tags and line > max(self.tag_lines.values()) + 1)
        restarts = kind == "number" and self._prose.played > 1 and FIRST_MOVE_NUMBER.match(text)
        return bool(self.ending or (restarts and not self._depth and not self._prose.is_on(line)))

    def add(self, kind: str, text: str, line: int, start: int) -> None:
        if kind == "tag":
            self._add_tag(text, line)
        elif kind == "broken_tag":
            self._fail(line, f'The tag {text[:40]!r} does not end with "] within {MAX_TEXT:,} characters.')
        elif kind == "comment":
            if not text.endswith("}"):
                self._past_tags = True
                self._fail(line, f"A comment is not closed by }} within {MAX_TEXT:,} characters.")
        elif kind == "open":
            self._variation_line = self._variation_line if self._depth else line
            self._depth, self._past_tags = self._depth + 1, True
            if self._depth > MAX_NESTING:
                self._fail(line, f"Variations are nested deeper than the limit of {MAX_NESTING}.")
        elif self._depth:
            self._depth -= kind == "close"
        elif kind == "word":
            self._prose.word(line)
        elif kind == "number":
            if self.moves and not self._prose.played and FIRST_MOVE_NUMBER.match(text):
                # They were a remark above the game.
                self.moves, self.move_lines, self.runs, self._prose = [], [], [], Prose()
            self._prose.move_number(line, len(self.moves))
        elif kind == "moves":
            self._add_moves(text, line, start)
        elif kind == "result":
            self.ending = text
        elif self.line and not (self._prose.is_on(line) and text[0].isdigit()):
            self._fail(line, f"{text[:40]!r} is not a move, a tag or a result.")

    def finished(self) -> Iterator["Record"]:
        """This record, unless it holds no game."""
        if self._depth:
            self._fail(self._variation_line, "A variation is not closed by ).")
        elif not (self.tags or self.ending) and self._prose.surrounds_the_moves():
            return
        if (ply := self._prose.doubtful_from()) is not None:
            cause = (
                f"{self.moves[ply]!r} follows a word, so it may be a move or a remark. Put remarks in {{}}."
            )
            self._fail(self.move_lines[ply], cause)
        del self.moves[self._prose.played :]
        if self.line:
            yield self

    def _add_tag(self, tag: str, line: int) -> None:
        self.line, self._prose = self.line or line, Prose()
        name, text = _name(tag), re.sub(r'\\(["\\])', r"\1", tag[tag.index('"') + 1 : tag.rindex('"')])
        if name in _DECISIVE.values() and self.tags.get(name, text) != text:
            self._fail(line, f"It has two different {name} tags.")
        elif len(self.tags) == MAX_TAGS:
            self._fail(line, f"It has more tags than the limit of {MAX_TAGS}.")
        else:
            self.tags.setdefault(name, text)
            self.tag_lines[name] = line

    def _add_moves(self, text: str, line: int, start: int) -> None:
        moves = MOVE.findall(text)
        self.line, self._past_tags = self.line or line, True
        if len(self.moves) + len(moves) > MAX_PLIES:
            self._fail(line, f"It is longer than the limit of {MAX_PLIES:,} plies.")
        else:
            self.moves += moves
            self.runs.append((start, text))
            self.move_lines += [line] * len(moves)
            self._prose.moves(line, len(self.moves), numbered="." in text)

    def _fail(self, line: int, reason: str) -> None:
        self.line, self.fault = self.line or line, self.fault or (line, reason)


def _name(tag: str) -> str:
    name = tag[1 : tag.index('"')].strip()
    return _DECISIVE.get(name.lower(), name)


def records(tokens: Iterable[tuple[str, str, int, int]]) -> Iterator[Record]:
    """A game ends at its result, or else at the next game's tags or first move number."""
    record = Record()
    for kind, text, line, start in tokens:
        if record.is_over_at(kind, text, line):
            yield from record.finished()
            record = Record()
        record.add(kind, text, line, start)
    yield from record.finished()
