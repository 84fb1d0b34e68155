"""A backgammon position as text: GNU Backgammon's Position ID with the dice and the side, or an XGID."""

import base64
import re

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
from boardlearn_envs.rules import State

SIDES = "White", "Black"
ID_BYTES = 10

_SET_UP = side_from([{24: 2, 13: 5, 8: 3, 6: 5}.get(place, 0) for place in range(BAR + 1)])
START = state_from(_SET_UP, _SET_UP, OPENING, 0)

_ID = re.compile(r"([A-Za-z0-9+/]{14})(?:\s+(\d[-\s]?\d))?(?:\s+((?i:white|black)))?")
_XGID = re.compile(r"(?:XGID=)?([-a-zA-Z]{26}):-?\d+:-?\d+:(-?1):(\w+)(?::-?\d+)*")


def write_position(state: State) -> str:
    """White is named only where the text would otherwise mean the start of a game."""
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
    if parts := _XGID.fullmatch(text.strip()):
        return _read_xgid(*parts.groups())
    parts = _ID.fullmatch(text.strip())
    if not parts:
        raise ValueError(
            "give a Position ID of 14 characters and then any dice, as in 4HPwATDgc/ABMA 31, or an XGID"
        )
    key = int.from_bytes(base64.b64decode(parts[1] + "=="), "little")
    runs = [len(run) for run in f"{key:080b}"[::-1].split("0")] + [0] * (2 * BAR)
    colour = int((parts[3] or "").title() == SIDES[1])
    state = _state(runs[BAR : 2 * BAR], runs[:BAR], parts[2], colour)
    if any(runs[2 * BAR :]):
        raise ValueError("the Position ID has checkers beyond the last point")
    return START if state == with_dice(START, UNROLLED) and not parts[3] else state


def _read_xgid(board: str, turn: str, dice: str) -> State:
    """Capitals are White's checkers, along White's places. The cube and the score are left out."""
    white = [ord(letter) - ord("A") + 1 if letter.isupper() else 0 for letter in board]
    black = [ord(letter) - ord("a") + 1 if letter.islower() else 0 for letter in reversed(board)]
    if white[0] or black[0]:
        raise ValueError("a checker is on the other side's bar")
    if not dice.isdigit():
        raise ValueError(
            f"{dice[:9]!r} in place of the dice is a turn of the cube, and this game has no cube"
        )
    own, foes = (white, black) if turn == "1" else (black, white)
    state = _state(own[1:], foes[1:], None if dice == "00" else dice, int(turn != "1"))
    return START if state == with_dice(START, UNROLLED) else state


def _state(own: list[int], foes: list[int], dice: str | None, colour: int) -> State:
    """From each side's checkers on its points and its bar."""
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
