"""A move, as a user holds and reads it."""

import functools
import re
from dataclasses import dataclass

MOST_LISTED = 30  # in an error message


@dataclass(frozen=True, slots=True)
class Move:
    text: str
    code: int
    """The move as the game's kernels and traces have it."""

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Move {self.text}>"


@functools.lru_cache(1 << 14)
def keyed_move(text: str, code: int) -> tuple[str, int, Move]:
    """A move, after the key that sorts it into reading order."""
    return "".join(part.zfill(8) for part in re.findall(r"\d+|\D+", text)), code, Move(text, code)


@functools.lru_cache(1 << 14)
def numbered_move(code: int) -> Move:
    return Move(str(code + 1), code)


def listed(texts: list[str]) -> str:
    """Moves or rolls, for an error message."""
    more = len(texts) - MOST_LISTED
    return ", ".join(texts[:MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")
