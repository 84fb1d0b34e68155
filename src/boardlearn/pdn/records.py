"""From tokens to records: each game's tags and main line, as they are written."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from boardlearn.pdn.tokens import MAX_TEXT, MOVE

MAX_PLIES = 2000
MAX_NESTING = 100
MAX_TAGS = 100

# These decide what the game is, so they count in any letter case, and may not contradict themselves.
_DECISIVE = {name.lower(): name for name in ("FEN", "GameType", "Result")}


@dataclass
class Record:
    line: int = 0
    """Where the game starts, or 0 while there has only been text between games."""
    tags: dict[str, str] = field(default_factory=dict)
    tag_lines: dict[str, int] = field(default_factory=dict)
    moves: list[str] = field(default_factory=list)
    move_lines: list[int] = field(default_factory=list)
    ending: str = ""
    """The result that follows the moves."""
    fault: tuple[int, str] | None = None
    """The line and cause of the first thing that could not be read."""
    _past_tags: bool = False
    _depth: int = 0
    _variation_line: int = 0

    def is_over_at(self, tag: str, line: int) -> bool:
        """Whether this tag is the next game's. A game may have neither moves nor an ending."""
        return self._past_tags or (_name(tag) in self.tags and line > max(self.tag_lines.values()) + 1)

    def add(self, kind: str, text: str, line: int) -> None:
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
        elif kind == "moves":
            self._add_moves(MOVE.findall(text), line)
        elif kind == "result":
            self.ending = text
        elif kind == "lettered":
            self._past_tags = True
            self._fail(line, "Its squares have letters, as in Russian or Brazilian draughts, not numbers.")
        elif self.line:
            self._fail(line, f"{text[:40]!r} is not a move, a tag or a result.")

    def finished(self) -> Iterator["Record"]:
        """This record, unless it holds no game."""
        if self._depth:
            self._fail(self._variation_line, "A variation is not closed by ).")
        if self.line:
            yield self

    def _add_tag(self, tag: str, line: int) -> None:
        self.line = self.line or line
        name, text = _name(tag), re.sub(r'\\(["\\])', r"\1", tag[tag.index('"') + 1 : tag.rindex('"')])
        if name in _DECISIVE.values() and self.tags.get(name, text) != text:
            self._fail(line, f"It has two different {name} tags.")
        elif len(self.tags) == MAX_TAGS:
            self._fail(line, f"It has more tags than the limit of {MAX_TAGS}.")
        else:
            self.tags.setdefault(name, text)
            self.tag_lines[name] = line

    def _add_moves(self, moves: list[str], line: int) -> None:
        self.line, self._past_tags = self.line or line, True
        if len(self.moves) + len(moves) > MAX_PLIES:
            self._fail(line, f"It is longer than the limit of {MAX_PLIES:,} plies.")
        else:
            self.moves += moves
            self.move_lines += [line] * len(moves)

    def _fail(self, line: int, reason: str) -> None:
        self.line, self.fault = self.line or line, self.fault or (line, reason)


def _name(tag: str) -> str:
    name = tag[1 : tag.index('"')].strip()
    return _DECISIVE.get(name.lower(), name)


def records(tokens: Iterable[tuple[str, str, int]]) -> Iterator[Record]:
    """A game ends at its result, or else at the next game's tags."""
    record = Record()
    for kind, text, line in tokens:
        if record.ending or (kind in ("tag", "broken_tag") and record.is_over_at(text, line)):
            yield from record.finished()
            record = Record()
        record.add(kind, text, line)
    yield from record.finished()
