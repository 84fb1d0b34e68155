"""From text to PDN's tokens."""

import re
from collections.abc import Iterator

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


def tokens(text: str) -> Iterator[tuple[str, str, int, int]]:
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
