"""From text to tokens, and on to transcripts: each game's tags and main line, as they are written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from boardlearn_envs.games.checkers import notation

MAX_TEXT = 50_000  # characters in one comment or tag

_RESULT = r"(?:1/2-1/2|½-½|1-[01]|0-[012]|2-0)(?!\d)"
_LETTERED_MOVE = r"[a-hA-H][1-8](?:[-xX×:]?[a-hA-H][1-8]){1,9}"
MOVE = re.compile(rf"(?!{_RESULT})(?:{notation.MOVE}|{_LETTERED_MOVE})(?!\d)")
FIRST_MOVE_NUMBER = re.compile(r"1\.(?![ ]?[.…])")  # `1...` is White's first move
_MOVE_NUMBER = r"\d{1,4}[ ]?[.…]"
_LETTER = r"[^\W\d_½]"
_TAG_START = r'\[[ \t]{0,9}\w{1,99}\s{0,99}"'
_TAG_END = r'"[ \t]{0,9}\]'
_TEXT = f"{{0,{MAX_TEXT}}}"

# A star on a move marks it as the only good one, and does not end the game.
_MARKED_MOVE = rf"{MOVE.pattern}[!?*]{{0,9}}[ ]?"

# Every repeat has a bound, and what a failed reading has scanned is then consumed, so time is linear.
_KINDS = {
    # One token for a line's moves and the numbers between them is twice as quick as one for each.
    "moves": rf"{_MARKED_MOVE}(?:(?:(?!1\.)\d{{1,4}}\.{{1,3}}[ ]?)?{_MARKED_MOVE}){{0,50}}",
    "number": rf"{_MOVE_NUMBER}[ .…]{{0,9}}",
    "tag": rf'{_TAG_START}(?:(?:[^"\\\n]|\\.){_TEXT}|.{{0,999}}?){_TAG_END}',  # else with bare quotes inside
    "broken_tag": rf"{_TAG_START}[^\]\n]{_TEXT}\]?",
    "result": rf"{_RESULT}|\*",
    # A comment that is left open stops at the next game's tags.
    "comment": rf"\{{[^{{}}]{_TEXT}\}}|\{{(?:(?!{_TAG_START})[^}}]){_TEXT}\}}?",
    "open": r"\(",
    "close": r"\)",
    "word": rf"{_LETTER}{{2,999}}",  # a lone letter only points to a footnote
    "ignored": rf"%.{_TEXT}|\$\d{{1,9}}|[^\w{{}}()\[%*$/]{{1,999}}|{_LETTER}|_|/(?!FEN)",
    "unreadable": r"\[[^\]\n]{0,200}\]?|.[^\s{}()\[]{0,200}",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))

MAX_PLIES = 2000
MAX_NESTING = 100
MAX_TAGS = 100

# These decide what the game is, so they count in any letter case, and may not contradict themselves.
_DECISIVE = {name.lower(): name for name in ("FEN", "GameType", "Result", "Variant")}


def _tokens(text: str) -> Iterator[tuple[str, str, int, int]]:
    """Each token's kind, text and line, and the index at which it starts. All is plain but a tag's value."""
    line = 1
    for match in _TOKEN.finditer(text.translate(notation.PLAIN)):
        kind, token = str(match.lastgroup), match[0]
        if kind == "tag":
            first, last = token.index('"') + 1, token.rindex('"')
            token = token[:first] + text[match.start() + first : match.start() + last] + token[last:]
        if kind != "ignored":
            yield kind, token, line, match.start()
        line += token.count("\n")


@dataclass
class Prose:
    """Tells a game's moves from those that are only mentioned in words outside braces.

    A word begins a remark, and the game goes on only at a move number. So in
    `2. 15x22 25x18 Black resigned, as 8-11 loses`, the last move is 25x18.
    """

    played: int = 0
    """How many of the moves so far belong to the game."""
    _seen: int = 0
    _numbered: bool = False
    _in_remark: bool = False
    _word_line: int = 0
    _opens_with_words: bool = False
    _opens_in_a_sentence: bool = False
    _resumed_at: int | None = None  # the ply at which the game last went on, if on the line of a word

    def is_on(self, line: int) -> bool:
        """Whether a word stands earlier on this line."""
        return line == self._word_line

    def word(self, line: int) -> None:
        self._in_remark, self._word_line = True, line

    def move_number(self, line: int, ply: int) -> None:
        if self._in_remark or not self.is_on(line):
            self._resumed_at = ply if ply and self.is_on(line) else None
        self._numbered, self._in_remark = True, False

    def moves(self, line: int, total: int, numbered: bool) -> None:
        """Notes a run of moves that makes `total` so far. It is `numbered` if a move number is inside."""
        if not self._seen:
            self._opens_with_words, self._opens_in_a_sentence = bool(self._word_line), self.is_on(line)
            self._in_remark &= self.is_on(line)  # words on a line above the game are its title
        if numbered:
            self.move_number(line, self._seen)
        self._seen = total
        if not self._in_remark:
            self.played = total

    def surrounds_the_moves(self) -> bool:
        """Whether the moves stand inside a sentence, as they do in a remark between two games."""
        return self._opens_in_a_sentence or (self._opens_with_words and self._in_remark)

    def doubtful_from(self) -> int | None:
        """The first of the last moves, if nothing tells whether they are the game or a remark on it."""
        if self.played < self._seen and not (self._numbered and self.played):
            return self.played
        ply = self._resumed_at  # as in `better is 3. 8-11`, or `if 3. 8-11 29-25 then`
        if ply is not None and ply < self._seen and (self._in_remark or self._seen == ply + 1):
            return ply
        return None


class Fault(Exception):
    """Why a game cannot be used. Its arguments are a line and a cause."""


@dataclass
class Transcript:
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
            if not self._depth:
                self._variation_line = line
            self._depth, self._past_tags = self._depth + 1, True
            if self._depth > MAX_NESTING:
                self._fail(line, f"Variations are nested deeper than the limit of {MAX_NESTING}.")
        elif self._depth:
            if kind == "close":
                self._depth -= 1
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

    def finished(self) -> Iterator["Transcript"]:
        """This transcript, unless it holds no game."""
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


def transcripts(text: str) -> Iterator[Transcript]:
    """A game ends at its result, or else at the next game's tags or first move number."""
    transcript = Transcript()
    for kind, token, line, start in _tokens(text):
        if transcript.is_over_at(kind, token, line):
            yield from transcript.finished()
            transcript = Transcript()
        transcript.add(kind, token, line, start)
    yield from transcript.finished()
