"""Which game of draughts a transcript holds, and how it names its squares."""

import re

from boardlearn.pdn.transcripts import Fault, Transcript
from boardlearn_envs.games.checkers.notation import bare_fen

_CHECKERS = "21"
_OTHER_GAMES = {
    "0": "chess",
    "20": "international draughts",
    "22": "Italian draughts",
    "23": "American pool checkers",
    "24": "Spanish draughts",
    "25": "Russian draughts",
    "26": "Brazilian draughts",
    "27": "Canadian draughts",
    "28": "Portuguese draughts",
    "29": "Czech draughts",
    "30": "Turkish draughts",
    "31": "Thai draughts",
    "40": "Frisian draughts",
    "41": "Spantsiretti draughts",
}
# A Variant tag may have only these words. The first few name our game, and the rest name no game at all.
_ENGLISH = {"english", "american", "checkers"}
_NEUTRAL = {"anglo", "draughts", "straight", "standard", "normal", "from", "position", "8x8"}
_LETTERED_SQUARE = re.compile(r"(?<!:)([A-H])([1-8])\b")  # in a FEN, `:B1` is Black's man on 1


def in_english(transcript: Transcript) -> tuple[str, list[str]]:
    """The transcript's FEN and moves, with numbered squares. Raises Fault if it is another game."""
    kind, _, details = "".join(transcript.tags.get("GameType", "").upper().split()).partition(",")
    variant = transcript.tags.get("Variant", "")
    words = set(re.findall(r"\w+", variant.lower()))
    if kind not in ("", _CHECKERS):
        name = _OTHER_GAMES.get(kind, f"GameType {kind[:40]!r}")
        raise Fault(transcript.tag_lines["GameType"], f"It is {name}, not English checkers (GameType 21).")
    if words - _ENGLISH - _NEUTRAL:
        raise Fault(
            transcript.tag_lines["Variant"], f"Its Variant is {variant[:40]!r}, not English checkers."
        )
    fen = bare_fen(transcript.tags.get("FEN", "")).removeprefix("?")  # `?` is for "not known"
    if not (_LETTERED_SQUARE.search(fen) or (transcript.moves and transcript.moves[0][0].isalpha())):
        return fen, transcript.moves
    if not (kind or words & _ENGLISH):
        raise Fault(
            transcript.move_lines[0] if transcript.move_lines else transcript.line,
            'Its squares have letters, as in Russian draughts. If it is English, add [GameType "21"].',
        )
    # a1 is at the first player's left hand, unless the GameType or the opening move puts it opposite.
    turned = "A3" in details or (not fen and transcript.moves[0][1] == "6")
    if _LETTERED_SQUARE.search(fen) and not details.startswith("B"):
        # PlayStrategy, like every game with letters, calls the first player White in a FEN.
        fen = _numbered(fen, turned).translate(str.maketrans("BW", "WB"))
    moves = ["-".join(re.findall(r"[A-H]?\d+", move.upper())) for move in transcript.moves]
    return _numbered(fen, turned), [_numbered(move, turned) for move in moves]


def _numbered(text: str, turned: bool) -> str:
    """With numbers for letters: g1 is 1, and b8 is 32. A light square has none, and stays as it is."""

    def number(square: re.Match[str]) -> str:
        file, rank = "ABCDEFGH".index(square[1]), int(square[2]) - 1
        upright = 4 * rank + 4 - file // 2
        return square[0] if (file + rank) % 2 else str(33 - upright if turned else upright)

    return _LETTERED_SQUARE.sub(number, text)


def square_names(written: str, square: str) -> dict[str, str]:
    """Each square's letter and digit by its number, in a game whose move `written` starts from `square`."""
    if written[0].isdigit():
        return {}
    turned = _numbered(written[:2].upper(), turned=False) != square
    names = [file + rank for file in "ABCDEFGH" for rank in "12345678"]
    return {_numbered(name, turned): name if written[0].isupper() else name.lower() for name in names}


def hint(transcript: Transcript) -> str:
    """For a game that fails at once. Files of the 10×10 game often have no GameType."""
    squares = re.findall(r"(?<!\d)\d\d?(?!\d)", " ".join([transcript.tags.get("FEN", ""), *transcript.moves]))
    opens_from_31_or_32 = "FEN" not in transcript.tags and squares[0] in ("31", "32")
    if opens_from_31_or_32 or any(32 < int(square) <= 50 for square in squares):
        return "Its squares suggest international draughts, not English checkers. "
    return ""
