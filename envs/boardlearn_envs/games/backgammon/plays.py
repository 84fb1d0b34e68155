"""A backgammon move as players write it: `24/20`, `13/7*`, `bar/22`, `6/off`, `8/5(2)` or `pass`."""

import functools
import re
from collections.abc import Iterable
from itertools import pairwise, permutations

from boardlearn_envs.games.backgammon.actions import dice_left
from boardlearn_envs.games.backgammon.board import BAR, OFF, count, counts, dice_of, sides
from boardlearn_envs.games.backgammon.rules import STEP_BITS
from boardlearn_envs.kernels.rules import State

Leg = tuple[int, int]  # the place that a checker leaves, and the one that it reaches

_FROM_THE_HIGHEST = "a die larger than needed bears off only from the highest point"
_PLACES = {"bar": BAR, "b": BAR, "off": OFF, "o": OFF}
_PLACE = r"(?:bar|b|off|o|\d\d?)\*?"
_ROUTE = re.compile(rf"({_PLACE}(?:/{_PLACE}){{1,4}})(?:\(([1-4])\))?\*?")
_ROLL = re.compile(r"(\d)[-, ]?(\d)\s*:|(\d)(\d)(?=$|\s+[^-/\s])")
_NO_PLAY = re.compile(
    r"\(?\b(?:pass(?:es)?|(?:can ?not|can['’]t|no(?: legal)?) (?:move|play|enter)s?"
    r"|dance[sd]?|fans?|0/0)\b\)?|^\s*[-–—]+\s*$"
)


def _steps(move: int) -> list[tuple[int, int]]:
    """The place and the die of each step."""
    return [((move >> (at + 3)) & 31, (move >> at) & 7) for at in range(0, move.bit_length(), STEP_BITS)]


def _legs(move: int) -> list[Leg]:
    return [(source, max(source - die, OFF)) for source, die in _steps(move)]


def _hits(state: State, legs: list[Leg]) -> set[int]:
    foes = sides(state)[1]
    return {target for _, target in legs if target != OFF and count(foes, BAR - target)}


def write_steps(state: State, move: int) -> str:
    """A move as in match files: a step for each die, with 25 for the bar and 0 for off. A pass is empty."""
    texts, unmarked = [], _hits(state, _legs(move))
    for source, target in _legs(move):
        texts.append(f"{source}/{target}{'*' * (target in unmarked)}")
        unmarked.discard(target)
    return " ".join(texts)


def read_play(state: State, text: str, moves: Iterable[int]) -> list[int]:
    """The legal moves that a text can mean. If there are none, a ValueError names the rule that it breaks."""
    high, low = divmod(dice_of(state), 8)
    if roll := _ROLL.match(text):
        if sorted(int(die) for die in roll.groups() if die) != [low, high]:
            raise ValueError(f"the dice are {high} and {low}")
        text = text[roll.end() :]
    legs, moves = _read_legs(text), list(moves)
    _check_places(state, legs)
    used = _dice_used(legs, [high] * 4 if high == low else [high, low])
    change, named = _change(legs), _hits(state, legs)
    alike = {move: _hits(state, _legs(move)) for move in moves if _change_by(move) == change}
    meant = [move for move, hits in alike.items() if hits >= named and len(hits) >= min(text.count("*"), 1)]
    if meant:  # a checker hits on its way only if the text says so, or if it must
        return [move for move in meant if alike[move] == named] or meant
    if alike and "*" in text:
        raise ValueError("there is no lone checker to hit there")
    needed = [die for _, die in _steps(moves[0])]
    if len(used) < len(needed):
        if high == low:
            raise ValueError(f"a double is played as many times as it can be, which here is {len(needed)}")
        raise ValueError(
            "both dice must be played" if len(needed) == 2 else f"the {needed[0]} must be played"
        )
    if high != low and used == [low] and needed == [high]:
        raise ValueError("only one die can be played, so it must be the larger")
    if sum(used) > sum(source - target for source, target in legs):
        raise ValueError(_FROM_THE_HIGHEST)
    raise ValueError("a point on the way is closed")


def refusal(state: State, source: int | None, target: int | None, hops: int) -> str:
    dice = list(dict.fromkeys(dice_left(state)))
    if counts(state)[0][BAR] and source != BAR:
        return "A checker on the bar must enter first."
    legs = [(source, max(source - die, OFF)) for die in dice] if source else []
    if any(target in (None, leg[1]) and not _fault_of_leg(state, leg, dice) for leg in legs):
        return "You must play both dice if you can, and else the larger."
    if source is None or target is None:
        return f"No checker there can play {' or '.join(f'the {die}' for die in dice)}."
    if fault := _fault_of_leg(state, (source, target), dice):
        return f"{fault.capitalize()}."
    return f"The dice give no legal way from {source} to {target or 'off'}."


def _fault_of_leg(state: State, leg: Leg, dice: list[int]) -> str:
    try:
        _check_places(state, [leg])
    except ValueError as error:
        return str(error)
    is_short = leg[1] == OFF and leg[0] not in dice and leg[0] < max(dice)
    return _FROM_THE_HIGHEST if is_short and any(counts(state)[0][leg[0] + 1 :]) else ""


def _read_legs(text: str) -> list[Leg]:
    """The legs that a move's text names, ignoring words such as "cannot move" and spaces within a route."""
    text = _NO_PLAY.sub("", text.lower().rstrip("."))
    text = re.sub(r"\s*[-–/]\s*", "/", re.sub(r"\s+(?=[(*])", "", text))
    legs: list[Leg] = []
    for route in map(_ROUTE.fullmatch, re.findall(r"[^\s,;]+", text)):
        if not route:
            raise ValueError("a move is written like 24/20, 13/7*, bar/22, 6/off, 8/5(2) or pass")
        places = [int(_PLACES.get(name, name)) for name in route[1].replace("*", "").split("/")]
        legs += list(pairwise(places)) * int(route[2] or 1)
    return legs


def _change(legs: list[Leg]) -> int:
    """The net change in checkers on each of the mover's places, as one number with a byte for each place."""
    return sum((1 << (8 * target)) - (1 << (8 * source)) for source, target in legs)


@functools.lru_cache(1 << 16)
def _change_by(move: int) -> int:
    return _change(_legs(move))


def _check_places(state: State, legs: list[Leg]) -> None:
    if not all(BAR >= source > target for source, target in legs):
        raise ValueError("a checker moves down its own side's points, from 24 toward 1")
    own, foes = counts(state)
    for source, target in sorted(legs, reverse=True):
        if not own[source]:
            place = "the bar" if source == BAR else f"point {source}"
            raise ValueError(f"there is no checker to move from {place}")
        if own[BAR] and source != BAR:
            raise ValueError("a checker on the bar must enter first")
        if target != OFF and foes[BAR - target] > 1:
            raise ValueError(f"point {target} is closed")
        own[source] -= 1
        own[target] += 1
    if any(target == OFF for _, target in legs) and any(own[7:]):
        raise ValueError("checkers are borne off only when all are on points 1 to 6")


def _dice_used(legs: list[Leg], dice: list[int]) -> list[int]:
    """The fewest dice that cover these distances."""
    fits = []
    for order in sorted(set(permutations(dice)), reverse=True):
        left = list(order)
        for source, target in legs:
            while source > target and left:
                source = max(source - left.pop(0), OFF)
            if source != target:
                break
        else:
            fits.append(list(order[: len(order) - len(left)]))
    if not fits:
        raise ValueError(f"it does not fit the dice, {dice[0]} and {dice[1]}")
    return min(fits, key=len)
