"""A backgammon position as text: GNU Backgammon's Position ID with the dice and the side.

A Position ID with its Match ID, and an XGID, are found in whatever else was copied with them.
"""

import base64
import re
import warnings
from typing import NamedTuple

from boardlearn_envs.games.backgammon.board import (
    BAR,
    CHECKERS,
    OPENING,
    UNROLLED,
    counts,
    dice_of,
    side_from,
    state_from,
    with_dice,
)
from boardlearn_envs.kernels.rules import State

SIDES = "White", "Black"
ID_BYTES = 10
_CUBE_DECISION = "a double waits for its answer, and this game has no cube"

_SET_UP = side_from([{24: 2, 13: 5, 8: 3, 6: 5}.get(place, 0) for place in range(BAR + 1)])
START = state_from(_SET_UP, _SET_UP, OPENING, 0)

_KEY = "[A-Za-z0-9+/]"
_ID = re.compile(rf"(?:.*\bID\s*:\s*)?({_KEY}{{14}})(?:\s+(\d[-\s]?\d))?(?:\s+((?i:white|black)))?")
_BOTH_IDS = re.compile(rf"(?<!{_KEY})({_KEY}{{14}})[\s:]+(?i:match.?ID[\s:]+)?({_KEY}{{12}})(?!{_KEY})")
_XGID = re.compile(r"(?<![-\w])([-a-zA-Z]{26}):(\d\d?):-?\d:(-?1):(\w+)(?:(?::\d+){3}:(\d{1,5}))?")


class _Copied(NamedTuple):
    """What another program says of a position."""

    state: State
    cube: int
    match_length: int  # 0 in money play


def write_position(state: State) -> str:
    """A position's ID, then any dice, then the side to move.

    White is left out, unless the text would then mean the start of a game.
    """
    own, foes = counts(state)
    bits = "".join("1" * checkers + "0" for checkers in foes[1:] + own[1:])
    key = (int(bits[::-1], 2) % 256**ID_BYTES).to_bytes(ID_BYTES, "little")
    dice = dice_of(state)
    words = [base64.b64encode(key).decode().rstrip("=")]
    if dice > OPENING:
        words.append(f"{dice & 0o77:o}")
    if state[3] or state == with_dice(START, UNROLLED):
        words.append(SIDES[state[3]])
    return " ".join(words)


def read_position(text: str) -> State:
    if copied := _read_copied(text):
        if note := left_out(text):
            warnings.warn(note, stacklevel=4)
        return START if copied.state == with_dice(START, UNROLLED) else copied.state
    parts = _ID.fullmatch(text.strip())
    if not parts:
        raise ValueError(
            "give a Position ID of 14 characters and then any dice, as in 4HPwATDgc/ABMA 31, "
            "or with its Match ID, or an XGID"
        )
    state = _read_id(parts[1], parts[2], int((parts[3] or "").title() == SIDES[1]))
    return START if state == with_dice(START, UNROLLED) and not parts[3] else state


def left_out(text: str) -> str:
    """A note that a position's text has a match score or a cube, which this game ignores. Empty if not."""
    copied, parts = _read_copied(text), []
    if copied and copied.match_length:
        parts.append(f"the score in a match to {copied.match_length}")
    if copied and copied.cube > 1:
        parts.append(f"the cube at {copied.cube}")
    return f"This is money play with no cube, so it leaves out {' and '.join(parts)}." if parts else ""


def _read_copied(text: str) -> _Copied | None:
    for pattern, read in (_XGID, _read_xgid), (_BOTH_IDS, _read_both_ids):
        found = set(pattern.findall(text))
        if len(found) > 1:
            raise ValueError(f"it holds {len(found)} positions, so give one of them")
        if found:
            return read(*found.pop())
    return None


def _number(key: str) -> int:
    return int.from_bytes(base64.b64decode(key + "=="), "little")


def _read_id(key: str, dice: str | None, colour: int) -> State:
    runs = [len(run) for run in f"{_number(key):080b}"[::-1].split("0")] + [0] * (2 * BAR)
    state = _state(runs[BAR : 2 * BAR], runs[:BAR], dice, colour)
    if any(runs[2 * BAR :]):
        raise ValueError("the Position ID has checkers beyond the last point")
    return state


def _read_both_ids(position_id: str, match_id: str) -> _Copied:
    """Reads a Position ID and its Match ID. GNU Backgammon's player 1, at the bottom, is White."""

    def field(first_bit: int, bits: int) -> int:
        return (_number(match_id) >> first_bit) % (1 << bits)

    cube, mover, doubled, resigned = field(0, 4), field(6, 1), field(12, 1), field(13, 2)
    dice, match_length = f"{field(15, 3)}{field(18, 3)}", field(21, 15)
    if doubled:
        raise ValueError(_CUBE_DECISION)
    if resigned:
        raise ValueError("a resignation waits for its answer, and this game has no resigning")
    return _Copied(_read_id(position_id, None if dice == "00" else dice, 1 - mover), 2**cube, match_length)


def _read_xgid(board: str, cube: str, turn: str, dice: str, match_length: str) -> _Copied:
    if dice in ("D", "B", "R"):  # a double, a beaver or a raccoon
        raise ValueError(_CUBE_DECISION)
    state = read_letters(board, int(turn != "1"), None if dice == "00" else dice)
    return _Copied(state, 2 ** int(cube), int(match_length or 0))


def read_letters(board: str, colour: int, dice: str | None = None) -> State:
    """Reads the board of an XGID. Capitals are White's checkers, and places are in White's numbering."""
    white = [ord(letter) - ord("A") + 1 if letter.isupper() else 0 for letter in board]
    black = [ord(letter) - ord("a") + 1 if letter.islower() else 0 for letter in reversed(board)]
    if white[0] or black[0]:
        raise ValueError("a checker is on the other side's bar")
    own, foes = (black, white) if colour else (white, black)
    return _state(own[1:], foes[1:], dice, colour)


def write_letters(state: State, colour: int) -> str:
    """Writes the board of an XGID, with this colour's checkers in capitals."""
    capital, small = counts(state) if colour == state[3] else counts(state)[::-1]
    letters = {place: chr(ord("A") + n - 1) for place, n in enumerate(capital) if place and n}
    letters |= {BAR - place: chr(ord("a") + n - 1) for place, n in enumerate(small) if place and n}
    return "".join(letters.get(place, "-") for place in range(BAR + 1))


def _state(own: list[int], foes: list[int], dice: str | None, colour: int) -> State:
    """A state from each side's checkers on its points and its bar. Refuses an impossible board."""
    mover, opponent = SIDES[colour], SIDES[1 - colour]
    for name, checkers in (mover, sum(own)), (opponent, sum(foes)):
        if checkers > CHECKERS:
            raise ValueError(f"{name} has {checkers} checkers, and the most is {CHECKERS}")
    for point in range(1, BAR):
        if own[point - 1] and foes[BAR - point - 1]:
            raise ValueError(f"both sides have checkers on {mover}'s point {point}")
    if not any(own):
        raise ValueError(f"{mover} has borne off every checker, so cannot be the side to move")
    if dice and not re.fullmatch("[1-6]{2}", roll_name(dice)):
        raise ValueError(f"the dice are two numbers from 1 to 6, not {dice[:9]}")
    if dice and not any(foes):
        raise ValueError("the game is over, so it has no dice")
    own_side, foes_side = (side_from([CHECKERS - sum(side), *side]) for side in (own, foes))
    return state_from(own_side, foes_side, int(roll_name(dice), 8) if dice else UNROLLED, colour)


def roll_name(text: str) -> str:
    """Dice in either order, such as 4-6, as the roll's name: 64."""
    return "".join(sorted(re.sub(r"[-,\s]", "", text), reverse=True))


def before_roll(state: State) -> State:
    dice = dice_of(state)
    return START if with_dice(state, OPENING) == START and dice % 9 else with_dice(state, UNROLLED)
