"""What an agent sees: a game's own observation, or else planes of its grid, or else the bits of its state."""

import functools
import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from boardlearn_envs.core.game import Game
from boardlearn_envs.core.linking import OBSERVE
from boardlearn_envs.kernels.rules import NO_ROLL, Bytes, Ints, States
from boardlearn_envs.kernels.symbols import LAST, NONE
from boardlearn_jit import address_of, kernel

_LARGEST = float(np.finfo(np.float32).max)
_observe = OBSERVE.call


def space_of(game: Game) -> Box:
    if game.rules.fields is not None:
        if not game.notation.actions:
            raise ValueError(
                f"{game.name} needs all_moves() to be an environment: an action is an index into that list."
            )
        return Box(-_LARGEST, _LARGEST, (sum(field.size for field in game.rules.fields) + 2,), np.float32)
    if game.look.observation:
        return Box(0, game.look.observation.most, tuple(game.look.observation.shape), np.int8)
    if game.layout:
        planes = _words(game) + (len(game.dice.names) if game.dice else 0) + 1
        return Box(0, 1, (len(game.look.grid), len(game.look.grid[0]), planes), np.int8)
    return Box(0, 1, (64 * (len(game.start) - 1) + 2,), np.int8)


def observe(
    game: Game, shape: tuple[int, ...], words: States, movers: Ints, viewers: Ints, rolls: Ints | None
) -> Bytes:
    """The observation of each board, as the side of the colour in `viewers` sees it.

    `words` are the boards, with any move that is under way. The last word of each marks the moving piece.
    `rolls` has the roll that is to be played on each board, if that is to be shown.
    """
    seen: Any
    if game.rules.fields is not None:
        numbers = (_plain(field.view(words)).reshape(len(words), -1) for field in game.rules.fields)
        seen = np.column_stack([*numbers, movers != viewers, viewers == 1]).astype(np.float32)
    elif game.look.observation:
        seen = np.zeros((len(words), math.prod(shape)), np.int8)
        _write_all(game.linked.observation, words, movers, viewers, seen)
    elif game.layout:
        seen = _empty_boards(shape).take(viewers, axis=0)
        game.layout.mark(words, _words(game), movers != viewers, seen)
        if rolls is not None:
            rolled = np.flatnonzero(rolls != NO_ROLL)
            seen[rolled, :, _words(game) + rolls[rolled]] = 1
    else:
        bits = np.unpackbits(words[:, :-1].astype("<i8").view(np.uint8), axis=1, bitorder="little")
        seen = np.column_stack([bits, movers != viewers, viewers == 1]).astype(np.int8)
    return seen.reshape(len(words), *shape)  # type: ignore[no-any-return]


@functools.cache
def _empty_boards(shape: tuple[int, ...]) -> Bytes:
    """The planes of an empty board, for each colour of viewer. The last plane holds that colour."""
    boards = np.zeros((2, shape[0] * shape[1], shape[2]), np.int8)
    boards[1, :, -1] = 1
    return boards


def _plain(numbers: Any) -> Any:
    """A field's numbers as an agent sees them: None becomes −1, and a character becomes its code."""
    if numbers.dtype != np.int64:
        return numbers
    return np.where(numbers > LAST, numbers, np.where(numbers == NONE, -1, numbers & 255))


def _words(game: Game) -> int:
    """How many of a board's words become planes."""
    return 4 if game.notation.hops else 3


@kernel
def _write_all(address: int, words: States, movers: Ints, viewers: Ints, seen: Bytes) -> None:
    for row in range(len(seen)):
        words[row, -1] = movers[row]
        _observe(address, (address_of(words[row]), viewers[row], seen[row]))
