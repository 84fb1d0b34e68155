"""None and short strings as words, so that they can stand in a state among its numbers.

They are the most negative int64s, from NONE to LAST, so adding two of them overflows and is left to Python.
"""

import functools
import sys
from typing import Any

NONE = -(2**63)
LONGEST = 7  # bytes of a string
LAST = NONE + 2 ** (8 * LONGEST + 1)


@functools.lru_cache(1 << 12)
def word_of(item: Any) -> int:
    """The word for None, a short string or an integer."""
    if isinstance(item, str):
        text = item.encode()
        if len(text) > LONGEST:
            raise ValueError(f"{item!r:.30} has over {LONGEST} bytes")
        return NONE + int.from_bytes(b"\1" + text)
    if item is not None and not item == int(item) > LAST:
        raise ValueError(f"{item!r:.30} is not an integer of 64 bits")
    return NONE if item is None else int(item)


@functools.lru_cache(1 << 12)
def item_of(word: int) -> str | int | None:
    if word > LAST:
        return word
    if word <= NONE:
        return None
    text = (word - NONE).to_bytes(8).lstrip(b"\0")[1:].decode()
    # Python interns the short strings in a program's source, so this makes `is` hold between those and ours.
    return sys.intern(text)
