"""From a file to PDN's tokens, a piece at a time."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import chardet

from boardlearn_envs.games.checkers import notation

MAX_TEXT = 50_000  # characters in one comment or tag
_LONGEST_TOKEN = 2 * MAX_TEXT + 1000  # every character of a tag may be escaped

_RESULT = r"(?:1/2[-–]1/2|½[-–]½|1[-–][01]|0[-–][012]|2[-–]0)(?!\d)"
MOVE = re.compile(rf"(?!{_RESULT}){notation.MOVE}(?!\d)")
_TAG_START = r'\[[ \t]{0,9}\w{1,99}\s{0,99}"'
_TAG_END = r'"[ \t]{0,9}\]'
_TEXT = f"{{0,{MAX_TEXT}}}"

# Every repeat has a bound, and what a failed reading has scanned is then consumed, so time is linear.
_KINDS = {
    # One token for a line's moves and their numbers is twice as quick as one for each. A star on a move
    # marks it as the only good one, and does not end the game.
    "moves": rf"(?:(?:\d{{1,4}}\.{{1,3}}[ ]?)?{MOVE.pattern}[!?*]{{0,9}}[ ]?){{1,50}}",
    "tag": rf'{_TAG_START}(?:(?:[^"\\\n]|\\.){_TEXT}|.{{0,200}}?){_TAG_END}',  # else with bare quotes inside
    "broken_tag": rf"{_TAG_START}[^\]\n]{_TEXT}\]?",
    "result": rf"{_RESULT}|\*",
    # A comment that is left open stops at the next game's tags.
    "comment": rf"\{{[^{{}}]{_TEXT}\}}|\{{(?:(?!{_TAG_START})[^}}]){_TEXT}\}}?",
    "open": r"\(",
    "close": r"\)",
    "lettered": r"[1-8][-x:]?[a-h][1-8]",
    "ignored": rf"%.{_TEXT}|\$\d{{1,9}}|\d{{1,4}}[ ]?[.…]|[^\d{{}}()\[%*½$/]{{1,999}}|/(?!FEN)",
    "unreadable": r"\[[^\]\n]{0,200}\]?|.[^\s{}()\[]{0,200}",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))


def open_text(path: Path, encoding: str | None) -> TextIO:
    if encoding is None:
        with path.open("rb") as file:
            if not path.is_file():
                raise ValueError(f"{path} is not a file. Save the games as one.")
            # Only names and comments tell encodings apart, and the first that does may come late.
            lines = iter(partial(file.readline, 1000), b"")
            telling = (line for line in lines if not line.isascii() or b"\0" in line)
            sample = b"".join(islice(telling, 200))
        encoding = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"]
        if encoding is None:
            raise ValueError(f"{path} is not text, as PDN is. If it is compressed, unpack it first.")
    return path.open(encoding=encoding, errors="replace")


def tokens(file: TextIO) -> Iterator[tuple[str, str, int]]:
    """Each token's kind, text and line. What is held in memory is bounded, even if the file is one line."""
    text, line, more = "", 1, True
    while more:
        piece = file.read(4 * _LONGEST_TOKEN)
        text, more = text + piece, bool(piece)
        whole = len(text) - _LONGEST_TOKEN * more  # a token that starts after this may be cut off
        for match in _TOKEN.finditer(text):
            if match.start() > whole:
                text = text[match.start() :]
                break
            kind, token = str(match.lastgroup), match[0]
            if kind != "ignored":
                yield kind, token, line
            line += token.count("\n")
        else:
            text = ""
