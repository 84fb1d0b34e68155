"""The features `numbers`, for a game of counts: each number of the state, and which value it has."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boardlearn.value.features import Columns, SparseFeatures
from boardlearn.value.finding.findings import Findings
from boardlearn.value.finding.reading import Reading, reading_of
from boardlearn.value.sets.board import add_cells
from boardlearn_envs import Game
from boardlearn_envs.kernels.rules import Floats, Ints, State, States, move_buffer
from boardlearn_jit import inline

PLACE, COMMONEST, FIRST_VALUE, END_VALUE, COLUMN, AMOUNT, BITS = range(7)
ROUND_COST, RUN_COST = 8_000_000, 2_000_000_000  # entries: a round in 100 MB, a run in under a minute
FEWEST_GAMES, MOST_GAMES = 8, 128  # in a round
_BITS = np.arange(64, dtype=np.int32)


class Counted(NamedTuple):
    """The features of some of a state's numbers."""

    names: list[str]
    blocks: list[int]
    most: int
    """The most entries that one board can have."""
    add: Callable[[Ints, int, Columns, Floats, int], int]
    """`add(numbers, first, columns, values, n)` appends the features to a list of n entries.

    Their columns begin at `first`. It returns the new number of entries.
    """
    unseen_in: Callable[[Ints], str | None]
    """Given rows of numbers, describes a change in a number that was thought constant, or returns None."""


def counted(game: Game, findings: Findings, left_out: Collection[int] = ()) -> Counted:
    """The features of the numbers that change, except those whose places are `left_out`.

    A number has a feature for each of its values but the commonest. A quantity also has one for its size, and
    a possible set of bits has one for each bit.
    """
    reading = reading_of(game, findings.parts)
    blocks, rows, known, column = dict[str, int](), [], list[int](), 0
    changing = [number for number in findings.numbers if number.place not in left_out]
    for place, (commonest, *others), amount, has_bits in changing:
        rows.append((place, commonest, len(known), len(known) + len(others), column, amount > 0, has_bits))
        name = next(part.name for part in reversed(findings.parts) if part.first <= place)
        size = len(others) + (amount > 0) + 64 * has_bits
        blocks[name], known, column = blocks.get(name, 0) + size, known + others, column + size
    table, others_ = np.array(rows, np.int64).reshape(-1, 7), np.array(known, np.int64)
    scale = np.array([number.scale for number in changing], float)

    def add(numbers: Ints, first: int, columns: Columns, values: Floats, n: int) -> int:
        for i in range(len(table)):
            number, row = numbers[np.uint64(table[i, PLACE])], table[i]
            if number == row[COMMONEST]:
                continue
            column = first + row[COLUMN] - row[FIRST_VALUE]
            for k in range(row[FIRST_VALUE], row[END_VALUE]):
                if others_[np.uint64(k)] == number:
                    columns[np.uint64(n)], values[np.uint64(n)] = column + k, 1.0
                    n += 1
                    break
            if row[AMOUNT]:
                amount = (float(number) - float(row[COMMONEST])) * scale[i]
                columns[np.uint64(n)], values[np.uint64(n)] = column + row[END_VALUE], min(max(amount, -8), 8)
                n += 1
            if row[BITS]:
                n = add_cells(number ^ row[COMMONEST], _BITS, column + row[END_VALUE] + 1, columns, values, n)
        return n

    def unseen_in(numbers: Ints) -> str | None:
        for part in reading.parts:
            fixed = list({*part.places.ravel().tolist()} - {*left_out, *table[:, PLACE].tolist()})
            if (numbers[:, fixed] != reading.numbers(game.rows([game.start]))[0, fixed]).any():
                return f"a change in {part.name} that never happened in random games. Ṽ does not see it"
        return None

    most = len(table) + int(table[:, AMOUNT].sum() + 64 * table[:, BITS].sum())
    return Counted(list(blocks), list(blocks.values()), most, inline(add), unseen_in)


def for_each_side(game: Game, names: list[str]) -> list[str]:
    return [f"{name}, {side} to move" for side in game.sides for name in ["the turn", *names]]


def suited_to(game: Game, entries: int) -> dict[str, object]:
    """Training settings that suit a game's cost: its plies × the numbers that are stored for each ply."""
    cost = max(game.probe.longest, 1) * max(entries, len(game.start))
    affordable = (1 << (ROUND_COST // cost).bit_length()) >> 1  # games, rounded down to a power of two
    size = min(max(affordable, FEWEST_GAMES), MOST_GAMES)
    # A short run needs many updates. Later rounds are larger, so that less time is spent between them.
    stages = [{"after": 4096, "round_size": size}] if size == MOST_GAMES else []
    games = {} if game.advice.seconds else {"games": min(round(RUN_COST // cost, -3), 300_000) or 1000}
    return {"round_size": min(size, 32), "stages": stages, **games}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Numbers(SparseFeatures):
    reading: Reading
    counts: Counted

    def unseen_in(self, states: States) -> str | None:
        return self.counts.unseen_in(self.reading.numbers(states))


def all_numbers(game: Game, findings: Findings) -> Numbers:
    """Builds the features `numbers`. Each side to move has its own, since the board is never turned round."""
    names, blocks, most, add, _ = counts = counted(game, findings)
    reading = reading_of(game, findings.parts)
    read, count, size = reading.read, reading.size + 1, 1 + sum(blocks)

    def entries(state: State, columns: Columns, values: Floats) -> int:
        numbers, first = move_buffer(count), (state[-1] & 1) * size
        read(state, numbers)
        columns[0], values[0] = first, 1.0
        return add(numbers, first + 1, columns, values, 1)

    settings = suited_to(game, max(most, 200))  # a network costs as much as some hundred entries
    if game.dice:  # The dice vary the games, so little exploration is needed.
        settings |= {"exploration": 0.05}
    elif game.probe.repeats:  # Every board can be visited, and learned nearly by heart.
        settings |= {"generator": "random", "eta": 0.3, "replay": 20_000, "reuse": 8}
    return Numbers(
        game=game,
        name="numbers",
        reading=reading,
        counts=counts,
        names=for_each_side(game, names),
        blocks=[1, *blocks] * 2,
        extract=inline(entries),
        most_entries=most + 1,
        usual_entries=most // 2 + 1,
        settings=settings,
    )
