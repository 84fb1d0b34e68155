"""The turns and reflections of a grid that leave a game's rules as they are.

Each is tried by playing fixed games on a board and on its image, side by side, and one difference rules it
out. What saved weights mean depends on the answer, so the way in which it is found must not change.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from boardlearn_envs import Game, UserCodeError
from boardlearn_envs.kernels.randomness import mix
from boardlearn_envs.kernels.rules import (
    MAX_PLIES,
    NO_MOVE,
    NO_ROLL,
    PLAYING,
    Ints,
    Rules,
    State,
    chances,
    float_buffer,
    irreversible,
    legal_moves,
    move_buffer,
    move_follows,
    play,
    roll,
    status,
)
from boardlearn_envs.kernels.states import as_four, new_state, put_four
from boardlearn_jit import inline, kernel
from boardlearn_jit.bits import popcount

MOVES_COMPARED = 1_000_000  # before a symmetry is believed
_LOWEST = -(2**63)


class Symmetry(NamedTuple):
    bits: tuple[int, ...]
    """Where each of a word's 64 bits goes. One that is no cell stays."""
    swaps: bool
    """Whether the colours change places, as they do when a board of Hex is transposed."""

    def then(self, other: "Symmetry") -> "Symmetry":
        return Symmetry(tuple(other.bits[bit] for bit in self.bits), self.swaps != other.swaps)


IDENTITY = Symmetry(tuple(range(64)), False)


class _Map(NamedTuple):
    """A symmetry as kernels take it."""

    images: Ints
    """For each byte of a word, by its value: the bits that it becomes."""
    swaps: int
    third_is_cells: bool

    @classmethod
    def of(cls, symmetry: Symmetry, third_is_cells: bool) -> "_Map":
        is_set = (np.arange(256) >> np.arange(8)[:, None]) & 1
        images = (1 << np.array(symmetry.bits, np.int64)).reshape(8, 8) @ is_set
        return cls(images, int(symmetry.swaps), third_is_cells)


def symmetries(game: Game, *, third_is_cells: bool = False) -> list[Symmetry]:
    """All that a game on a grid has, the identity first.

    A third word that marks cells, as for kings, turns with the board. Any other stays as it is.
    """
    found = [IDENTITY]
    for candidate in _candidates(game):
        if candidate not in found and _holds(game, _Map.of(candidate, third_is_cells)):
            found.append(candidate)
            while products := {one.then(other) for one in found for other in found} - {*found}:
                found += products  # these need no trial
    return sorted(found)


def _candidates(game: Game) -> Iterator[Symmetry]:
    """A square's symmetries that take cells to cells, without and with a swap of colours."""
    grid = np.array([[-1 if bit is None else bit for bit in row] for row in game.grid])
    rows, columns = np.nonzero(grid >= 0)
    grid = grid[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    for swaps, side, turns in product((False, True), (grid, grid.T), range(4)):
        image = np.rot90(side, turns)
        if np.array_equal(image < 0, grid < 0):
            goes_to = dict(zip(grid.ravel().tolist(), image.ravel().tolist(), strict=True))
            yield Symmetry(tuple(goes_to.get(bit, bit) for bit in range(64)), swaps)


def _holds(game: Game, map_: _Map) -> bool:
    image = _image_of(map_, game.start)
    if not _is_like(game.start, image) or game.impossible(np.array([image]))[0]:
        return False
    try:
        return bool(_plays_alike(game.rules, map_, game.start))
    except UserCodeError:  # rules need not cope with a board that no game of theirs reaches
        return False


def _is_like(start: State, image: State) -> bool:
    """Whether the start's image has the same cells filled and marked, and as many pieces for each colour.

    If not, as where one corner is marked as a wall, images may obey the rules and yet belong to another game.
    """
    own, foes, third, _ = start
    is_fair = image[3] == 0 or popcount(own) == popcount(foes)
    return is_fair and (image[0] | image[1], image[2]) == (own | foes, third)


@inline
def _moved(map_: _Map, word: int) -> int:
    image = 0
    for byte in range(8):
        image |= map_.images[byte, (word >> (8 * byte)) & 255]
    return image


@inline
def _image(map_: _Map, state: State) -> State:
    own, foes, third, colour = state
    third = _moved(map_, third) if map_.third_is_cells else third
    return _moved(map_, own), _moved(map_, foes), third, colour ^ map_.swaps


@kernel
def _image_of(map_: _Map, state: State) -> State:
    return _image(map_, state)


@inline
def _hash(state: State, salt: int) -> int:
    return mix(state[0] ^ mix(state[1] ^ mix(state[2] ^ mix(state[3] + 2 * salt))))


@inline
def _turn(rules: Rules, map_: _Map, state: State, mapped: bool, salt: int) -> tuple[int, int, State]:
    """All that can happen in one turn: its hash, the number of moves, and one next board, picked by the salt.

    Neither depends on how moves and rolls are numbered. If `mapped`, the next boards' images are hashed.
    An odd salt picks a board on which the game goes on, if there is one.
    """
    moves, probabilities = move_buffer(rules.most_moves), float_buffer(rules.most_rolls)
    before, rolled, words = new_state(4), new_state(4), new_state(4)
    put_four(state, before)
    rolls, digest, total, best, picked = chances(rules, before, probabilities), 0, 0, _LOWEST, state
    for number in range(max(rolls, 1)):
        if rolls and probabilities[number] == 0:
            continue
        roll(rules, before, number if rolls else NO_ROLL, rolled)
        of_roll = status(rules, rolled) + (int(probabilities[number] * 2**40) << 12 if rolls else 0)
        moves[0] = NO_MOVE
        for i in range(legal_moves(rules, rolled, moves) if move_follows(rules, before, rolled) else 1):
            play(rules, rolled, moves[i], words)
            after, condition = as_four(words), status(rules, words)
            facts = 2 * condition + irreversible(rules, rolled, moves[i])
            of_roll += _hash(_image(map_, after) if mapped else after, facts)
            rank = (_hash(after, salt) >> 2) - ((salt & (condition < PLAYING)) << 62)
            if rank > best:
                best, picked = rank, after
            total += 1
        digest += mix(of_roll)
    return digest, total, picked


@kernel
def _plays_alike(rules: Rules, map_: _Map, start: State) -> bool:
    """Every other game is kept going for as long as can be, to reach boards that random play would miss."""
    compared, games, words = 0, 0, new_state(4)
    while compared < MOVES_COMPARED:
        state, games = start, games + 1
        for ply in range(MAX_PLIES):
            salt = 2 * (games * MAX_PLIES + ply) + (games & 1)
            digest, moves, after = _turn(rules, map_, state, True, salt)
            if digest != _turn(rules, map_, _image(map_, state), False, salt)[0]:
                return False
            state, compared = after, compared + max(moves, 1)
            put_four(state, words)
            if status(rules, words) < PLAYING:
                break
    return True
