"""The features `numbers`, for a game of counts: each number of the state, and which value it has.

Saved weights depend on all that is chosen here, apart from the settings. Other choices need another name.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boardlearn.value.features import Columns, SparseFeatures
from boardlearn.value.sets.board import add_cells
from boardlearn.value.sets.reading import reading_of
from boardlearn_envs import Game
from boardlearn_envs.kernels.rules import Floats, Ints, State, States, move_buffer
from boardlearn_envs.kernels.symbols import LAST
from boardlearn_jit import inline

VALUES = 24  # of one number, the commonest, that have a feature each
WIDE = 1 << 8  # An integer that reaches this may be a set of bits, so each of those is a feature too.
PLACE, COMMONEST, FIRST_VALUE, END_VALUE, COLUMN, AMOUNT, BITS = range(7)
ROUND_COST, RUN_COST = 8_000_000, 2_000_000_000  # about 100 MB, and under a minute
FEWEST_GAMES, MOST_GAMES = 8, 128  # in a round
_BITS = np.arange(64, dtype=np.int32)


class Counted(NamedTuple):
    """The features of some of a state's numbers."""

    names: list[str]
    blocks: list[int]
    most: int
    """Entries for one board."""
    add: Callable[[Ints, int, Columns, Floats, int], int]
    """`add(numbers, first, columns, values, n)` adds them from column `first`, and gives the new n."""
    unseen_in: Callable[[Ints], str | None]
    """Given rows of numbers: what has changed among those that have no feature."""


def counted(game: Game, left_out: Collection[int] = ()) -> Counted:
    """A number that is the same on all the probe boards has none."""
    reading = reading_of(game)
    seen, blocks, rows, known, scales, column = reading.numbers(game.probe.boards), {}, [], list[int](), [], 0
    for part in reading.parts:
        first = column
        for place in (place for place in part.places.ravel().tolist() if place not in left_out):
            values, counts = np.unique(seen[:, place], return_counts=True)
            if len(values) == 1:
                continue
            commonest, *others = values[np.argsort(-counts, kind="stable")][: 1 + VALUES].tolist()
            is_amount = len(values) > 2 and values[0] > LAST
            has_bits = is_amount and not part.is_float and max(-int(values[0]), values[-1]) >= WIDE
            rows.append((place, commonest, len(known), len(known) + len(others), column, is_amount, has_bits))
            scales.append(1 / np.abs(values.astype(float) - commonest).max() if is_amount else 0)
            known += others
            column += len(others) + is_amount + 64 * has_bits
        if column > first:
            blocks[part.name] = column - first
    table, others_, scale = (
        np.array(rows, np.int64).reshape(-1, 7),
        np.array(known, np.int64),
        np.array(scales),
    )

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
            if (numbers[:, fixed] != seen[0, fixed]).any():
                return f"a change in {part.name} that random games never did. Ṽ does not see it"
        return None

    most = len(table) + int(table[:, AMOUNT].sum() + 64 * table[:, BITS].sum())
    return Counted(list(blocks), list(blocks.values()), most, inline(add), unseen_in)


def for_each_side(game: Game, names: list[str]) -> list[str]:
    return [f"{name}, {side} to move" for side in game.sides for name in ["the turn", *names]]


def suited_to(game: Game, entries: int) -> dict[str, object]:
    """The settings that follow from what a game costs: its plies, by the numbers that are kept for each."""
    cost = max(game.probe.longest, 1) * max(entries, len(game.start))
    size = min(max(1 << (ROUND_COST // cost).bit_length() >> 1, FEWEST_GAMES), MOST_GAMES)
    # A short run needs many updates. Later rounds are larger, so that less time is spent between them.
    stages = [{"after": 4096, "round_size": size}] if size == MOST_GAMES else []
    games = {} if game.wraps_objects else {"games": min(round(RUN_COST // cost, -3), 300_000) or 1000}
    return {"round_size": min(size, 32), "stages": stages, **games}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Numbers(SparseFeatures):
    unseen: Callable[[Ints], str | None]

    def unseen_in(self, states: States) -> str | None:
        return self.unseen(reading_of(self.game).numbers(states))


def all_numbers(game: Game) -> Numbers:
    """Each side to move has its own, since the board is never turned round."""
    names, blocks, most, add, unseen_in = counted(game)
    read, count, size = reading_of(game).read, reading_of(game).size + 1, 1 + sum(blocks)

    def entries(state: State, columns: Columns, values: Floats) -> int:
        numbers, first = move_buffer(count), (state[-1] & 1) * size
        read(state, numbers)
        columns[0], values[0] = first, 1.0
        return add(numbers, first + 1, columns, values, 1)

    settings = suited_to(game, max(most, 200))  # a network costs as much as some hundred entries
    if game.dice:  # they make the variety
        settings |= {"exploration": 0.05}
    elif game.probe.repeats:  # Every board can be visited, and learned nearly by heart.
        settings |= {"generator": "random", "eta": 0.3}
    return Numbers(
        game=game,
        name="numbers",
        unseen=unseen_in,
        names=for_each_side(game, names),
        blocks=[1, *blocks] * 2,
        extract=inline(entries),
        most_entries=most + 1,
        usual_entries=most // 2 + 1,
        settings=settings,
    )
