"""A move of a user's class as its code: the one 64-bit word that kernels take.

The top bits give the kind of move: 0 for an integer, and 1 to 12 for a tuple of that many integers, which
share the rest of the word. 13 is a short string, and 14 any other move, known by a hash of its contents.
"""

import functools
import hashlib
import operator
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from boardlearn_envs.core.move import Move
from boardlearn_envs.kernels import symbols
from boardlearn_envs.objects.contents import Contents, attributes, has_own_text, is_value
from boardlearn_jit import inline

BITS, LONGEST = 59, 12
SHORT_TEXT, HASHED = LONGEST + 1, LONGEST + 2
FIRST_TEXT, FIRST_HASHED = SHORT_TEXT << BITS, HASHED << BITS
_SEQUENCES = tuple, list, np.ndarray


def packed(items: Any, length: int) -> int:
    """The code of some integers, with `length` in its top bits. −1 if an integer is too large."""
    width, code = BITS // len(items), length << BITS
    for place in range(len(items)):
        item = operator.index(items[place])
        if not -(1 << (width - 1)) <= item < 1 << (width - 1):
            return -1
        code |= (item & ((1 << width) - 1)) << (place * width)
    return code


@inline
def item_in(code: int, place: int, width: int) -> int:
    half = 1 << (width - 1)
    return (((code >> (place * width)) & (2 * half - 1)) ^ half) - half


def codes_of(moves: Sequence[Any], item: Any) -> list[int]:
    """The code of each move that the object `item` has listed.

    A move may point into that object, as to one of its pieces. Its code then depends on which piece it is.
    """
    with suppress(TypeError):  # raised if some move is mutable
        return [_code_of_value(*move) if type(move) is tuple else _code_of_lone_value(move) for move in moves]
    plain = list(map(plain_code_of, moves))
    if None in plain:
        whole = Contents()
        whole.of(item)
    return [
        _hashed(Contents(whole).of(move)) if code is None else code
        for move, code in zip(moves, plain, strict=True)
    ]


@functools.lru_cache(1 << 16, typed=True)  # 1.0 and 1 are equal, but are different moves
def _code_of_value(*items: Any) -> int:
    return _code_of_lone_value.__wrapped__(items)


@functools.lru_cache(1 << 16, typed=True)
def _code_of_lone_value(move: Any) -> int:
    if not is_value(move):
        raise TypeError
    code = plain_code_of(move)
    return _hashed(Contents().of(move)) if code is None else code


def is_a_value(move: Any) -> bool:
    """Whether a move is immutable: a cached `is_value`."""
    try:
        _code_of_lone_value(move)
    except TypeError:
        return False
    return True


def _hashed(contents: str) -> int:
    digest = hashlib.blake2b(contents.encode(errors="replace"), digest_size=8).digest()
    return FIRST_HASHED | int.from_bytes(digest) >> (64 - BITS)


def plain_code_of(move: Any) -> int | None:
    """The code of an integer, a sequence of integers or a short string. None if the move must be hashed."""
    with suppress(TypeError, ValueError):
        if type(move) is str:
            return FIRST_TEXT + symbols.word_of(move) - symbols.NONE
        items = move if isinstance(move, _SEQUENCES) else [move]
        if 0 < len(items) <= LONGEST:
            code = packed(items, len(items) if items is move else 0)
            if code >= 0:
                return code
    return None


@functools.lru_cache(1 << 16)
def value_of(code: int) -> Any:
    """The move that a code stands for, or None if the code is a hash."""
    length = code >> BITS
    if length == HASHED:
        return None
    if length == SHORT_TEXT:
        return symbols.item_of(code - FIRST_TEXT + symbols.NONE)
    if length <= 0:
        return item_in(code, 0, BITS)
    return tuple(item_in(code, place, BITS // length) for place in range(length))


def text_of(code: int) -> str:
    value = value_of(code)
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return " ".join(str(value).split()) or repr(value)


def texts_of(moves: Mapping[int, Any]) -> dict[int, str]:
    """Each move's own text, on one line. Moves that have the same text are numbered."""
    own = {code: text_of(code) if code < FIRST_HASHED else own_text(moves[code]) for code in sorted(moves)}
    counts, seen = Counter(own.values()), Counter[str]()
    for code, text in own.items():
        if counts[text] > 1 or not text:
            seen[text] += 1
            own[code] = f"{text}#{seen[text]}"
    return own


def own_text(item: Any, write: Callable[[Any], str] = str) -> str:
    """An object's text on one line, without memory addresses, since they differ from run to run."""
    if not has_own_text(item):
        text = f"{type(item).__name__}({', '.join(f'{key}={x!r}' for key, x in attributes(item).items())})"
    else:
        text = write(item)
    return " ".join(re.sub(r"<(?:[\w<>]+\.)*(\w+) object at 0x\w+>| at 0x\w+", r"\1", text).split())


@functools.lru_cache(1 << 16)
def move_of(code: int) -> Move:
    return Move(text_of(code), code, value_of(code))


def codes_meant(text: str, texts: Mapping[int, str]) -> list[int]:
    """The codes of the moves that a text can mean.

    Brackets, quotes, spaces and letter case are ignored, unless they tell two moves apart.
    """

    def words(text: str) -> list[str]:
        return re.findall(r"""[^\s_,()\[\]'"]+""", text)

    for form in str, lambda text: text.replace(" ", "_"), words, lambda text: words(text.lower()):
        if meant := [code for code, own in texts.items() if form(own) == form(text)]:
            return meant
    return []


@inline
def order_of(state: Any, code: int) -> int:
    """A move's sort key. Tuples sort by length, and then as in Python. Strings and hashes come after them."""
    key = code >> BITS
    items = max(key, 1)
    if key > LONGEST:
        return code
    for place in range(items):
        key = (key << BITS // items) + item_in(code, place, BITS // items)
    return key
