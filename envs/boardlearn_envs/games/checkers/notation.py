"""Checkers as text: squares 1–32, moves such as `11-15` and `2x9x18`, and FEN."""

import functools
import re
from collections.abc import Iterable, Mapping

import numpy as np

from boardlearn_envs.games.checkers.hops import walk
from boardlearn_envs.games.checkers.rules import WIDTH
from boardlearn_envs.kernels.rules import Ints, State
from boardlearn_jit import inline, kernel
from boardlearn_jit.bits import highest_bit, lowest_bit, popcount

MAX_PIECES = 12
COLOURS = {"B": "Black", "W": "White"}
CROWNED_ON = {"B": range(29, 33), "W": range(1, 5)}
MOVE = r"\d\d?(?:[ \t]{0,9}[-xX×:][ \t]{0,9}\d\d?){1,9}"  # no capture has more than nine jumps
START = "B:W21-32:B1-12"

# For `str.translate`: the ASCII for each typeset character. It is one for one, so offsets stay the same.
PLAIN = {
    **{wide: chr(wide - 0xFEE0) for wide in range(ord("！"), ord("ｚ") + 1)},
    **dict.fromkeys(map(ord, "\xad‐‑‒–—―−﹘﹣"), "-"),
    **dict.fromkeys(map(ord, "“”„‟«»″"), '"'),
    **dict.fromkeys([0xA0, *range(0x2000, 0x2010), 0x202F, 0x205F, 0x2060, 0x3000, 0xFEFF], " "),
}
_AROUND = " .。\"'‘’‚‹›`"
_TAG = re.compile(r'\[ ?(\w+) ?"((?:\\.|[^\\])*?)" ?\]')

# A route is a series of squares in one integer, six bits each, with the last square lowest.
_BITS, _LAST = 6, 0b111111


def bit_of(square: int, colour: int) -> int:
    """A square's bit when this colour is to move."""
    index = 32 - square if colour else square - 1
    return index + index // 8


@inline
def square_of(bit: int, colour: int) -> int:
    index = bit - bit // 9
    return 32 - index if colour else index + 1


@inline
def _route_of(state: State, move: int) -> int:
    own, foes, _, colour = state
    if not move >> WIDTH:
        start, end = lowest_bit(move & own), lowest_bit(move & ~own)
        return (square_of(start, colour) << _BITS) | square_of(end, colour)
    route = 0
    for hops in range(popcount(move & foes) + 1):
        route = (route << _BITS) | square_of(walk(move, hops)[1], colour)
    return route


_route = kernel(_route_of)


@inline
def move_order(state: State, move: int) -> int:
    """A move's sort key: its route, shifted so that the first square is always in the same bits."""
    route = _route_of(state, move)
    return route << _BITS * (9 - highest_bit(route) // _BITS)


def squares_of(state: State, move: int) -> list[int]:
    """The squares on which the moving piece stands, from first to last."""
    route = _route(state, move)
    return [(route >> shift) & _LAST for shift in reversed(range(0, route.bit_length(), _BITS))]


def write_move(state: State, move: int) -> str:
    return _text(state[0] & move, state[1] & move, state[3], move)


@functools.lru_cache(1 << 14)
def _text(own: int, foes: int, colour: int, move: int) -> str:
    """A move's text, given only the pieces that it touches, so that a small cache serves every board."""
    return ("x" if move >> WIDTH else "-").join(map(str, squares_of((own, foes, 0, colour), move)))


def read_move(state: State, text: str, moves: Iterable[int]) -> list[int]:
    """The legal moves that this text can mean. A capture may leave out squares in its middle."""
    codes = np.fromiter(moves, np.int64)
    meant: list[int] = codes[: keep_meant(state, read_route(text), codes, len(codes))].tolist()
    return meant


@functools.lru_cache(4096)
def read_route(text: str) -> int:
    """The route that a move's text names. For any other text it is 0, which fits no move."""
    route, text = 0, text.translate(PLAIN)
    for square in map(int, re.findall(r"\d+", text) if re.fullmatch(MOVE, text) else ()):
        if not 1 <= square <= 32:
            return 0
        route = (route << _BITS) | square
    return route


@kernel
def keep_meant(state: State, named: int, moves: Ints, count: int) -> int:
    """Of the first `count` moves, brings to the front those that the route `named` can mean.

    Returns their number.
    """
    kept = 0
    for i in range(count):
        route = _route_of(state, moves[i])
        if route == named:
            moves[0] = moves[i]
            return 1
        if _is_short_for(named, route):
            moves[kept] = moves[i]
            kept += 1
    return kept


@inline
def _is_short_for(named: int, route: int) -> bool:
    """Whether `named` abbreviates `route`: the ends are the same, and only squares between are left out."""
    if (named & _LAST) != (route & _LAST):
        return False
    named, route = named >> _BITS, route >> _BITS
    while route > _LAST:
        if named > _LAST and (named & _LAST) == (route & _LAST):
            named >>= _BITS
        route >>= _BITS
    return named == route


def write_fen(state: State) -> str:
    own, foes, kings, colour = state
    bits = {square: 1 << bit_of(square, colour) for square in range(1, 33)}

    def listed(pieces: int) -> str:
        return ",".join(f"K{s}" if bit & kings else str(s) for s, bit in bits.items() if bit & pieces)

    white, black = (own, foes) if colour else (foes, own)
    return f"{'BW'[colour]}:W{listed(white)}:B{listed(black)}"


def read_fen(text: str, *, crown: bool = False) -> State:
    """Reads a FEN such as `B:W18,K30:B1-12`, and refuses a board that no game can reach.

    It may be typeset, or stand among PDN's tags.
    With `crown`, a piece on its last row is a king even with no K, as in published problems.
    """
    turn, *sides = bare_fen(text).split(":")
    if turn not in COLOURS or sorted(side[:1] for side in sides) != ["B", "W"]:
        raise ValueError("a FEN gives the side to move, then each side's squares, as in B:W18,24:B12,K16")
    colour, pieces, kings = "BW".index(turn), {"B": 0, "W": 0}, 0
    for side in sides:
        owner = side[0]
        for square, is_king in _read_squares(side[1:]):
            bit = 1 << bit_of(square, colour)
            if bit & (pieces["B"] | pieces["W"]):
                raise ValueError(f"square {square} is given twice")
            if square in CROWNED_ON[owner] and not (is_king or crown):
                raise ValueError(
                    f"{COLOURS[owner]}'s man on {square} would have been crowned: write K{square}"
                )
            pieces[owner] |= bit
            kings |= bit * (is_king or square in CROWNED_ON[owner])
        if (count := pieces[owner].bit_count()) > MAX_PIECES:
            raise ValueError(f"{COLOURS[owner]} has {count} pieces, and the most is {MAX_PIECES}")
    waiting = "WB"[colour]
    if not pieces[waiting]:
        raise ValueError(f"{COLOURS[waiting]} has no pieces, so cannot have made the last move")
    return pieces[turn], pieces[waiting], kings, colour


def bare_fen(text: str) -> str:
    """The FEN in a text, in ASCII capitals, without tags, quotes or a full stop.

    Spaces are dropped too, except between two squares, where they are reported later as an error.
    """
    text = " ".join(text.translate(PLAIN).upper().split())
    if found := _TAG.findall(text):
        tags = dict(found)
        if _TAG.sub("", text).strip(_AROUND) not in ("", "*", "1-0", "0-1", "1/2-1/2"):
            raise ValueError("it has moves or other text beside its tags. Give the tags alone")
        if tags.get("GAMETYPE", "21").partition(",")[0].strip() != "21":
            raise ValueError("its GameType is not 21, which is English checkers")
        fens = {fen for name, fen in found if name == "FEN"}
        if not fens and (name := mistyped_fen(tags)):
            raise ValueError(f"its tag {name} holds a position. That tag is called FEN")
        if not fens and "GAMETYPE" in tags and tags.get("SETUP") != "1":
            return START
        if len(fens) != 1:
            raise ValueError(f"it has {len(fens)} FEN tags, and needs one")
        text = fens.pop()
    return re.sub(r"(?<!\d) | (?!\w)", "", text).strip(_AROUND)


def mistyped_fen(tags: Mapping[str, str]) -> str | None:
    """The name of a tag that holds a position. A long one, such as FinalPosition, is no mistyped FEN."""
    holding = (name for name, text in tags.items() if re.match(r"\s*[BW]\s*:\s*[BW]", text.upper()))
    return next((name for name in holding if len(name) <= len("SetUp")), None)


def _read_squares(text: str) -> Iterable[tuple[int, bool]]:
    for item in filter(None, text.split(",")):
        if " " in item:
            raise ValueError(f"{item[:20]!r} has a space. Put a comma between two squares")
        parts = re.fullmatch(r"(K?)(\d{1,3})(?:-(\d{1,3}))?", item)
        if not parts or not 1 <= int(parts[2]) <= int(parts[3] or parts[2]) <= 32:
            raise ValueError(f"{item[:20]!r} is not a square from 1 to 32, or a range of them")
        for square in range(int(parts[2]), int(parts[3] or parts[2]) + 1):
            yield square, bool(parts[1])
