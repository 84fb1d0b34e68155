"""Every ply that can be made on some boards, with a hash that tells whether two games offer the same."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from boardlearn_envs.core.game import Game
from boardlearn_envs.kernels import rules as kernels
from boardlearn_envs.kernels.rules import NO_MOVE, NO_ROLL, Bools, Ints, Rules, States
from boardlearn_envs.kernels.states import new_state
from boardlearn_jit import kernel

_FACTOR = np.int64(-7046029254386353131)


def hashes_of(rows: np.ndarray) -> Ints:
    """A hash of each row of integers."""
    hashes: Ints = rows @ hash_factors(rows.shape[-1])
    return hashes


def hash_factors(count: int) -> Ints:
    return np.random.PCG64(0).random_raw(count).view(np.int64) | 1


class Plies(NamedTuple):
    """All the plies from some boards, which are called their owners. A ply is a move, after any roll."""

    boards: States
    """The board that each ply leads to."""
    owners: Ints
    """For each ply, the index of the board on which it is made."""
    firsts: Ints
    """For each owner, the index of its first ply."""
    statuses: Ints
    hashes: Ints
    digests: Ints
    """For each owner, a hash of all its plies. It does not depend on how moves and rolls are numbered."""

    @classmethod
    def of(cls, game: Game, states: States, hashed: Callable[[States], Ints] = hashes_of) -> "Plies":
        room, count = 64 * len(states), -1
        while count < 0:
            boards, facts = np.empty((room, states.shape[1]), np.int64), np.empty((room, 5), np.int64)
            count, room = _list_plies(game.linked.rules, states, boards, facts), 4 * room
        boards, (owners, is_first, chances, statuses, are_irreversible) = boards[:count], facts[:count].T
        hashes = _mixed(hashed(boards) + 2 * statuses + are_irreversible)
        rolls, firsts = np.flatnonzero(is_first), np.flatnonzero(np.diff(owners, prepend=-1))
        digests = np.zeros(len(states), np.int64)
        if count:
            np.add.at(digests, owners[rolls], _mixed(np.add.reduceat(hashes, rolls) + chances[rolls]))
        return cls(boards, owners, firsts, statuses, hashes, digests)

    def first_of_each(self, are_wanted: Bools) -> Ints:
        """For each owner, the first of its plies that is wanted."""
        wanted = np.flatnonzero(are_wanted)
        return wanted[np.searchsorted(wanted, self.firsts)]


def _mixed(words: Ints) -> Ints:
    words = (words ^ (words >> 29)) * _FACTOR
    return words ^ (words >> 32)


@kernel
def _list_plies(rules: Rules, states: States, boards: States, facts: Ints) -> int:
    """Writes a board and a row of facts for each ply. Returns their number, or −1 if they do not fit."""
    moves, chances = kernels.move_buffer(rules.most_moves), kernels.float_buffer(rules.most_rolls)
    rolled, n = new_state(states.shape[1]), 0
    for owner in range(len(states)):
        rolls = kernels.chances(rules, states[owner], chances)
        for number in range(max(rolls, 1)):
            if rolls and chances[number] == 0:
                continue
            kernels.roll(rules, states[owner], number if rolls else NO_ROLL, rolled)
            moves[0], has_move = NO_MOVE, kernels.move_follows(rules, states[owner], rolled)
            count = kernels.legal_moves(rules, rolled, moves) if has_move else 1
            if n + count > len(boards):
                return -1
            for i in range(count):
                kernels.play(rules, rolled, moves[i], boards[n])
                facts[n, 0], facts[n, 1], facts[n, 2] = owner, i == 0, chances[number] * 2**40 if rolls else 0
                facts[n, 3] = kernels.status(rules, boards[n])
                facts[n, 4] = kernels.irreversible(rules, rolled, moves[i])
                n += 1
    return n
