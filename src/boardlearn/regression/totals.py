"""Finding a row of totals in a table, which must not be taken for an example."""

from collections.abc import Sequence

import numpy as np

from boardlearn.learners.inputs import Floats
from boardlearn.tables.table import Table, fold
from boardlearn.tables.tail import texts_in

SUM_WORDS = {"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "合计", "总计"}
MEAN_WORDS = {"average", "avg", "mean", "mittelwert", "平均"}
# With fewer terms than these, a row may be the sum of others by chance.
LEAST_TERMS_IN_A_COLUMN = 4
LEAST_TERMS = 8
ROUNDING = 1e-3  # a total of rounded figures may be off by this share


def refuse_totals(table: Table, columns: Sequence[Floats]) -> None:
    """`columns` are the table's columns of numbers, the target's among them, with NaN for a hole."""
    if totals := _by_name(table, columns) + _by_sums(columns):
        place = table.place(min(totals))
        raise ValueError(f"{place} sums up other rows, as a total does, so it is not an example. Remove it.")


def _by_name(table: Table, columns: Sequence[Floats]) -> list[int]:
    """Rows with a label such as Total or Average, if a number bears it out or a total is the last row."""
    found = []
    for cells in map(texts_in, table.cells.values()):
        if max(cells) < "A":  # no cell begins with a letter
            continue
        for cell in {cell for cell in set(cells) if cell[:1].isalpha()}:
            if (word := fold(cell).rstrip(":")) in SUM_WORDS | MEAN_WORDS and cells.count(cell) == 1:
                index = cells.index(cell)
                others = [np.delete(column, index) for column in columns]
                counts = [1 if word in SUM_WORDS else max(np.isfinite(rest).sum(), 1) for rest in others]
                expected = np.nansum(others, axis=1) / counts
                agree = np.isclose([column[index] for column in columns], expected, rtol=10 * ROUNDING)
                if agree.all() or (word in SUM_WORDS and (agree.any() or index == len(table) - 1)):
                    found.append(index)
    return found


def _by_sums(columns: Sequence[Floats]) -> list[int]:
    """Rows that in most columns are the sum of all the rows above them, all below them, or both."""
    rounding = ROUNDING if len(columns) > 1 else 1e-9  # in one column alone, a near miss may be chance
    agreeing, terms = np.zeros((2, 3, len(columns[0])), np.int64)
    for done, column in enumerate(map(np.nan_to_num, columns)):
        if 2 * (done - agreeing.max(initial=0)) >= len(columns):  # Every row has failed in half the columns.
            return []
        sums = _around(np.add, column)
        counts = _around(np.add, np.abs(np.sign(column)))
        largest = _around(np.maximum, np.abs(column))
        # In 1, 2, 4, 8, … every number is nearly the sum of those above it, and is twice the largest.
        tolerance = np.where(np.abs(column) > 2.1 * largest, rounding, 1e-9)
        agrees = np.abs(sums - column) <= tolerance * np.abs(column)
        agreeing += agrees
        telling = agrees & (counts >= LEAST_TERMS_IN_A_COLUMN) & (np.abs(column) > largest)
        terms += (counts * telling).astype(np.int64)
    found = (2 * agreeing > len(columns)) & (terms >= LEAST_TERMS)
    return np.flatnonzero(found.any(axis=0)).tolist()


def _around(operation: np.ufunc, column: Floats) -> Floats:
    """For each row, the operation's result over the rows above it, those below it, and both."""
    above = np.r_[0, operation.accumulate(column)[:-1]]
    below = np.r_[0, operation.accumulate(column[::-1])[:-1]][::-1]
    return np.array([above, below, operation(above, below)])
