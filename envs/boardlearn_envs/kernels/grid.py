"""A board as a grid of bits, which is the easy way for a game to say what its states hold.

In a game with a grid, a state's first word has a bit for each of the mover's pieces, and its second for each
of the opponent's. If a side has kings, the third word marks them.
"""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from boardlearn_envs.kernels.rules import Bools, Bytes, Ints, State, States
from boardlearn_jit import kernel
from boardlearn_jit.bits import lowest_bit, signed

Rows = Sequence[Sequence[int | None]]
Labels = Sequence[Sequence[str | int | None]]


@dataclass(frozen=True)
class Grid:
    rows: Rows
    turns: bool
    symbols: tuple[str, str]

    def __post_init__(self) -> None:
        if len(set(map(len, self.rows))) != 1 or not 0 < len({*self.bits} & {*range(64)}) == len(self.bits):
            # `Game.layout` puts "The grid of … needs" before this.
            raise ValueError("rows of equal length, and a different bit from 0 to 63 for each cell")

    @functools.cached_property
    def bits(self) -> list[int]:
        return [bit for bit in chain(*self.rows) if bit is not None]

    @functools.cached_property
    def mask(self) -> int:
        """A word with a bit for each cell."""
        return signed(sum(1 << bit for bit in self.bits))

    def bits_by_place(self, mover: int) -> dict[int, int]:
        """Each cell's bit when this colour is to move, by its place.

        Places are numbered row by row, as the first colour sees the board.
        """
        bits = list(chain(*self.rows))
        if self.turns and mover:
            bits.reverse()
        return {place: bit for place, bit in enumerate(bits) if bit is not None}

    def kings(self, state: State) -> int:
        """A word with a bit for each king. Only a side with a second symbol has kings."""
        own, foes, marks, mover = state
        own_may_be_kings = own if len(self.symbols[mover]) > 1 else 0
        foes_may_be_kings = foes if len(self.symbols[1 - mover]) > 1 else 0
        return marks & (own_may_be_kings | foes_may_be_kings)

    def pieces(self, state: State) -> dict[int, tuple[int, int]]:
        """For each place that holds a piece: its colour, and 1 if it is crowned or else 0."""
        (own, foes, _, mover), kings = state, self.kings(state)
        return {
            place: (mover if (own >> bit) & 1 else 1 - mover, (kings >> bit) & 1)
            for place, bit in self.bits_by_place(mover).items()
            if ((own | foes) >> bit) & 1
        }

    def impossible(self, states: States) -> Bools:
        """For each state, whether both sides have a piece on one cell, or a piece is off the grid."""
        own, foes = states[:, 0], states[:, 1]
        faulty: Bools = ((own & foes) | ((own | foes) & ~self.mask)) != 0
        return faulty

    def faults(self, state: State) -> Iterator[str]:
        own, foes, _, _ = state
        if own & foes:
            yield "both sides have a piece on one cell"
        if stray := ((own | foes) & ~self.mask) % 2**64:
            yield f"bit {stray.bit_length() - 1} holds a piece, and is not in the grid"

    def unswapped(self, before: State, after: State) -> int:
        """A score that is above zero if a move seems not to have swapped the two sides' words."""
        return 0 if self.turns else (after[0] & before[0]).bit_count() - (after[0] & before[1]).bit_count()

    def grows(self, before: State, after: State) -> bool:
        """Whether a move has put a piece on an empty cell."""
        return ((after[0] | after[1]) & ~(before[0] | before[1])) != 0

    def fills(self, before: State, after: State, bit: int) -> bool:
        """Whether a move has put one more piece on the board, on the cell that had this bit."""
        changed = self.pieces(before).keys() ^ self.pieces(after).keys()
        return [self.bits_by_place(before[3]).get(place) for place in changed] == [bit]

    def is_within(self, state: State, goal: State) -> bool:
        """Whether every piece of `state` stands on the same cell in `goal`."""
        own, foes = goal[:2] if state[3] == goal[3] else goal[1::-1]
        return not (state[0] & ~own or state[1] & ~foes)

    @functools.cached_property
    def _places(self) -> Ints:
        """For each bit, its cell's index when the rows are laid end to end, or −1."""
        places = np.full(64, -1)
        places[self.bits] = list(self.bits_by_place(0))
        return places

    def mark(self, words: States, count: int, waiting: Bools, planes: Bytes) -> None:
        """Marks the bits of each board's first `count` words, in planes of shape (boards, cells, planes).

        Where the viewer is waiting for its turn, the sides change places so that its own pieces come first.
        """
        _mark(words, count, waiting, self._places, self.turns, planes)


@kernel
def _mark(words: States, count: int, waiting: Bools, places: Ints, turns: bool, planes: Bytes) -> None:
    last = planes.shape[1] - 1
    for row in range(len(planes)):
        swapped = int(waiting[row])
        for word in range(count):
            bits, plane = words[row, word], word ^ swapped if word < 2 else word
            while bits:
                cell = places[lowest_bit(bits)]
                if cell >= 0:
                    planes[row, np.uint64(last - cell if turns and swapped else cell), plane] = 1
                bits &= bits - 1
