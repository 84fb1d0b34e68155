"""A move, as Python sees it."""

import functools
import re
from collections.abc import Callable
from typing import Any


class IllegalMoveError(ValueError):
    """A move or a roll that the position does not allow, or text that could mean more than one move."""


class Move:
    """A move: its text, its code and its value.

    The text may be given as a function of the code, since most moves that are listed are never read.
    """

    __slots__ = "_code", "_text", "_value"

    def __init__(self, text: str | Callable[[int], str], code: int, value: Any = None) -> None:
        self._text, self._code, self._value = text, code, value

    @property
    def text(self) -> str:
        if not isinstance(self._text, str):
            self._text = self._text(self._code)
        return self._text

    @property
    def code(self) -> int:
        """The move as the game's kernels and traces have it."""
        return self._code

    @property
    def value(self) -> Any:
        """The move as a game's class has it, or OpenSpiel's action. In other games, the code."""
        return self._value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Move) and self._code == other._code and self.text == other.text

    def __hash__(self) -> int:
        return hash(self._code)

    def __reduce__(self) -> tuple[Any, ...]:
        return Move, (self.text, self._code, self._value)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Move {self.text}>"


MoveLike = object
"""A `Move`, its text, or its value in a game that is a class."""


@functools.lru_cache(1 << 14)
def keyed_move(text: str, code: int) -> tuple[str, int, Move]:
    """A tuple that sorts into reading order, and ends with the `Move`."""
    return reading_order(text), code, Move(text, code, code)


def reading_order(text: str) -> str:
    """A key by which numbers within texts sort by their size."""
    return "".join(part.zfill(8) for part in re.findall(r"\d+|\D+", text))


@functools.cache
def numbered_move(code: int) -> Move:
    return Move(str(code + 1), code, code)
