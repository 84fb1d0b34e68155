"""From rows of text to a Table."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from boardlearn.tables.cells import Row, read_rows
from boardlearn.tables.layout import SAMPLE, is_header, numbers_the_rows, title_length
from boardlearn.tables.table import Table, fold, listed

MAX_CELLS = 30_000_000
TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "总计"}


def read_table(
    path: str | Path,
    *,
    header: bool | None = None,
    ignore: Iterable[str] = (),
    like: Table | None = None,
    separator: str | None = None,
    encoding: str | None = None,
) -> Table:
    """Reads CSV, TSV or a workbook's first sheet. The header, separator and encoding are found unless given.

    Columns that are empty, only number the rows or are named in `ignore` are left out. With `like`, the
    result has exactly that table's columns, in its order and spelling: pass `first.without(target)`.
    """
    path = Path(path)
    rows, separator, notes = read_rows(path, separator, encoding)
    length = title_length(rows)
    title, rows = rows[:length], rows[length:]
    if title:
        notes.append(f"What stands above row {rows[0].number} is a title.")
    columns = _columns(path, rows)
    if like is None and len(columns) == 1:
        raise ValueError(
            f"{path} has only one column. If it should have more, give --separator, such as space."
        )
    top = [column[0] for column in columns]
    if header is None:
        header = _has_header(path, rows, top) if like is None else _names_columns(path, columns, like)
    if header:
        notes.append(f"Row {rows[0].number} is the header.")
        _check_body(path, rows)
        rows, columns = rows[1:], [column[1:] for column in columns]
    elif title and title[-1].number + 1 == rows[0].number and len(title[-1].cells) >= len(columns) > 1:
        raise ValueError(
            f"{path}, row {title[-1].number} could be a title or an example with empty cells. "
            "Fill it in or remove it."
        )
    else:
        notes.append("There is no header.")
    _check_no_total(path, rows)

    named, left_out = {}, {}
    order: list[str] = []
    names = [" ".join(cell.split()) if header else "" for cell in top]
    for position, (name, cells) in enumerate(zip(names, columns, strict=True), 1):
        # Where columns go by position, skipping an empty one would shift the rest.
        if not name and not any(cells) and (header or like is None):
            continue
        label = name or f"column {position}"
        if like is None and not any(cells):
            left_out[label] = "it is empty"
            continue
        if like is None and numbers_the_rows(name if header else None, cells, first=not order):
            left_out[label] = "it only numbers the rows"
        else:
            named[label] = cells
        order.append(label)
    if twice := [name for name, count in Counter(map(fold, order)).items() if count > 1]:
        raise ValueError(f"{path}: two columns are named {twice[0]}. Rename one.")

    table = Table(
        path, named, [row.number for row in rows], header, left_out, tuple(notes), tuple(order), separator
    )
    if like is not None:
        return _aligned(table, like)
    for name in ignore:
        if fold(name) not in map(fold, table.left_out):
            table = replace(table.without(name), left_out=table.left_out | {table.find(name): "you asked"})
    if not table.columns:
        raise ValueError(f"{path} has no column to learn from: {listed(table.left_out)} left out.")
    return table


def _columns(path: Path, rows: Sequence[Row]) -> list[Sequence[str]]:
    width = len(rows[0].cells)
    if width * len(rows) > MAX_CELLS:
        raise ValueError(f"{path} is over the limit of {MAX_CELLS:,} cells. Pass so much data from Python.")
    for number, cells in rows:
        if len(cells) != width:
            if any(cells[width:]):
                raise ValueError(
                    f"{path}, row {number} has {len(cells)} cells, but row {rows[0].number} has {width}. "
                    "Put quotes around a cell that holds the separator, or give --separator."
                )
            cells[:] = (cells + [""] * width)[:width]
    while not any(row.cells[width - 1] for row in rows):
        width -= 1
    return [[row.cells[position] for row in rows] for position in range(width)]


def _has_header(path: Path, rows: Sequence[Row], top: Sequence[str]) -> bool:
    below = [row.cells for row in rows[1:SAMPLE] if row.cells != rows[0].cells]  # a header may be repeated
    verdict = is_header(top, [[cells[position] for cells in below] for position in range(len(top))])
    if verdict is None and len(rows) == 1:
        raise ValueError(
            f"{path} has one row, and no rows of examples under it. If it is one, give --no-header."
        )
    if verdict is None:
        raise ValueError(
            f"{path}, row {rows[0].number} ({listed(top)}) could be the header or an example. "
            "Correct it if it is mistyped, or give --header or --no-header."
        )
    return verdict


def _names_columns(path: Path, columns: Sequence[Sequence[str]], like: Table) -> bool:
    """Whether a second table has a header, judged by the first one's names and values."""
    top = [column[0] for column in columns]
    names = set(map(fold, like.columns))
    if 2 * len(names.intersection(map(fold, top))) > len(names):
        return True
    cells = dict(zip(_by_position(path, len(top), like), top, strict=True))
    verdict = is_header([cells[name] for name in like.columns], list(like.columns.values()))
    if verdict is None:
        raise ValueError(
            f"{path}: the first row ({listed(top)}) could be a header or an example. "
            f"Correct it if it is mistyped, or begin with the header {listed(like.columns)}."
        )
    return verdict


def _by_position(path: Path, width: int, like: Table) -> Sequence[str]:
    for names in (like.names, like.file_order):
        if len(names) == width:
            return names
    raise ValueError(f"{path} needs the columns {listed(like.columns)}, as in {like.path}, but has {width}.")


def _aligned(table: Table, like: Table) -> Table:
    if table.has_header and (
        like.has_header or set(map(fold, like.columns)) <= set(map(fold, table.columns))
    ):
        own = {name: table.find(name) for name in like.columns}
    else:
        own = dict(zip(_by_position(table.path, len(table.columns), like), table.columns, strict=True))
        table = replace(table, notes=(*table.notes, f"The columns are taken as {listed(own)}."))
    used = {own[name] for name in like.columns}
    return replace(
        table,
        columns={name: table.columns[own[name]] for name in like.columns},
        left_out={name: "it is not needed" for name in table.columns if name not in used},
    )


def _check_body(path: Path, rows: Sequence[Row]) -> None:
    if len(rows) == 1:
        raise ValueError(f"{path} has a header and no rows.")
    for number, cells in rows[1:]:
        if cells == rows[0].cells:
            raise ValueError(f"{path}, row {number} repeats the header. Remove it, or give --no-header.")


def _check_no_total(path: Path, rows: Sequence[Row]) -> None:
    number, cells = rows[-1]
    position, first = next((position, cell) for position, cell in enumerate(cells) if cell)
    if fold(first).rstrip(":") in TOTALS and all(
        fold(row.cells[position]) != fold(first) for row in rows[:-1]
    ):
        raise ValueError(f"{path}, row {number} ({first}) sums up the others and is no example. Remove it.")
