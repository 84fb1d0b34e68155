"""Checkers as text: squares 1–32, moves such as `11-15` and `2x9x18`, and FEN."""

import re
from collections.abc import Iterable

from boardlearn_envs.games.checkers.rules import PATH_START, STEPS, WIDTH
from boardlearn_envs.rules import State

MAX_PIECES = 12
COLOURS = {"B": "Black", "W": "White"}
CROWNED_ON = {"B": range(29, 33), "W": range(1, 5)}


def bit_of(square: int, colour: int) -> int:
    """A square's bit when this colour is to move."""
    index = 32 - square if colour else square - 1
    return index + index // 8


def square_of(bit: int, colour: int) -> int:
    index = bit - bit // 9
    return 32 - index if colour else index + 1


def squares_of(state: State, move: int) -> list[int]:
    """The squares on which the moving piece stands, from first to last."""
    own, _, _, colour = state
    path = move >> WIDTH
    if not path:
        return [square_of(end.bit_length() - 1, colour) for end in (move & own, move & ~own)]
    jumps = []
    while path >= 2 * PATH_START:
        jumps.append(2 * STEPS[path & 3])
        path >>= 2
    bits = [path - PATH_START]
    for jump in reversed(jumps):
        bits.append(bits[-1] + jump)
    return [square_of(bit, colour) for bit in bits]


def write_move(state: State, move: int) -> str:
    return ("x" if move >> WIDTH else "-").join(map(str, squares_of(state, move)))


def read_move(state: State, text: str, moves: Iterable[int]) -> list[int]:
    """Those of the legal moves that this text can mean. A capture may leave out squares in its middle."""
    if not re.fullmatch(r"\d\d?(\s*[-–x×:]\s*\d\d?)+", text, re.IGNORECASE):
        return []
    named = [int(square) for square in re.findall(r"\d+", text)]
    exact, shortened = [], []
    for move in moves:
        path = squares_of(state, move)
        if path == named:
            exact.append(move)
        elif (path[0], path[-1]) == (named[0], named[-1]):
            middle = iter(path[1:-1])
            if all(square in middle for square in named[1:-1]):
                shortened.append(move)
    return exact or shortened


def write_fen(state: State) -> str:
    own, foes, kings, colour = state
    bits = {square: 1 << bit_of(square, colour) for square in range(1, 33)}

    def listed(pieces: int) -> str:
        return ",".join(f"K{s}" if bit & kings else str(s) for s, bit in bits.items() if bit & pieces)

    white, black = (own, foes) if colour else (foes, own)
    return f"{'BW'[colour]}:W{listed(white)}:B{listed(black)}"


def read_fen(text: str) -> State:
    """Reads a FEN such as `B:W18,K30:B1-12`, and refuses a board that no game can reach."""
    turn, *sides = "".join(text.split()).upper().strip('"').removesuffix(".").split(":")
    if turn not in COLOURS or sorted(side[:1] for side in sides) != ["B", "W"]:
        raise ValueError("a FEN gives the side to move, then each side's squares, as in B:W18,24:B12,K16")
    colour, pieces, kings = "BW".index(turn), {"B": 0, "W": 0}, 0
    for side in sides:
        owner = side[0]
        for square, is_king in _read_squares(side[1:]):
            bit = 1 << bit_of(square, colour)
            if bit & (pieces["B"] | pieces["W"]):
                raise ValueError(f"square {square} is given twice")
            if square in CROWNED_ON[owner] and not is_king:
                raise ValueError(
                    f"{COLOURS[owner]}'s man on {square} would have been crowned: write K{square}"
                )
            pieces[owner] |= bit
            kings |= bit * is_king
        if (count := pieces[owner].bit_count()) > MAX_PIECES:
            raise ValueError(f"{COLOURS[owner]} has {count} pieces, and the most is {MAX_PIECES}")
    waiting = "WB"[colour]
    if not pieces[waiting]:
        raise ValueError(f"{COLOURS[waiting]} has no pieces, so cannot have made the last move")
    return pieces[turn], pieces[waiting], kings, colour


def _read_squares(text: str) -> Iterable[tuple[int, bool]]:
    for item in filter(None, text.split(",")):
        parts = re.fullmatch(r"(K?)(\d{1,3})(?:-(\d{1,3}))?", item)
        if not parts or not 1 <= int(parts[2]) <= int(parts[3] or parts[2]) <= 32:
            raise ValueError(f"{item[:20]!r} is not a square from 1 to 32, or a range of them")
        for square in range(int(parts[2]), int(parts[3] or parts[2]) + 1):
            yield square, bool(parts[1])
