"""A second table, of rows to predict or classify, is read with the help of the first."""

from collections.abc import Sequence
from dataclasses import replace

from boardlearn.tables.layout import is_header
from boardlearn.tables.numbers import unit_of
from boardlearn.tables.table import EMPTY, Table, fold, listed


def is_one_column(text: str, first: Table) -> bool:
    """Whether the text is just the one column that is needed, so that `40,5` or `170 cm` is not split."""
    top = text.lstrip().partition("\n")[0].strip().strip('"')
    is_value = unit_of(top) is not None and first.separator not in top
    return len(first.names) == 1 and (is_value or fold(top) == fold(first.names[0]))


def has_header(source: str, top: Sequence[str], first: Table) -> bool | None:
    """Judged by the first table's names and values. None if the top row could be either."""
    if 2 * len(set(map(fold, first.names)) & set(map(fold, top))) > len(first.names):
        return True
    cells = dict(zip(_by_position(source, len(top), first), top, strict=True))
    return is_header([cells[name] for name in first.names], list(first.columns.values()))


def aligned(table: Table, first: Table) -> Table:
    """The table under the first one's names, with the columns that it uses first and the rest left out."""
    spellings = {fold(name): name for name in first.cells}
    names = [spellings.get(fold(name), name) for name in table.cells]
    if not (table.has_header and (first.has_header or set(first.names) <= set(names))):
        names = _by_position(table.source, len(names), first)
        table = replace(table, notes=(*table.notes, f"The columns are taken as {listed(names)}."))
    table = replace(table, cells=dict(zip(names, table.cells.values(), strict=True)), left_out={})
    used = {name: table.cells[table.find(name)] for name in first.names}
    return replace(
        table, cells=used | table.cells, left_out=dict.fromkeys(names - used.keys(), "it is not needed")
    )


def _by_position(source: str, width: int, first: Table) -> list[str]:
    for names in first.names, [name for name in first.cells if first.left_out.get(name) != EMPTY]:
        if len(names) == width:
            return names
    raise ValueError(
        f"{source} needs the columns {listed(first.names)}, as in {first.source}, but has {width}."
    )
