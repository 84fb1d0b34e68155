"""From a file to a Table. A second table, of rows to predict or classify, is read with the first's help."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from boardlearn.tables.files import SEPARATOR_NAMES, find_separator, read_sheet, read_text, split
from boardlearn.tables.layout import Row, is_header, is_index, title_length
from boardlearn.tables.numbers import marks_shown, unit_of
from boardlearn.tables.table import EMPTY, SAMPLE, Table, fold, listed
from boardlearn.tables.tail import HEAD, Tail, read_tail

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
MAX_MEGABYTES = 200
MAX_WORKBOOK_MEGABYTES = 30  # compressed
MAX_CELLS = 30_000_000


def read_table(
    path: str | Path,
    *,
    header: bool | None = None,
    ignore: Iterable[str] = (),
    like: Table | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Reads delimited text or a workbook. The header, separator, encoding and sheet are found unless given.

    Columns that are empty, only number the rows or are named in `ignore` are left out. With `like`, the
    result has exactly that table's columns, in its order and spelling: pass `first.without(target)`.
    """
    lines, tail, source, separator = _lines(Path(path), separator, encoding, sheet, like)
    rows = [Row(number, [*map(str.strip, line)]) for number, line in enumerate(lines, 1)]
    rows = [row for row in rows if any(row.cells)]
    if not rows:
        raise ValueError(f"{source} has no rows.")
    length = title_length(rows)
    title, rows = rows[:length], rows[length:]
    notes = [f"What stands above row {rows[0].number} is a title."] if title else []
    columns = _columns(source, rows, tail)
    if like is None and len(columns) == 1:
        raise ValueError(f"{source} has only one column. If it should have more, give --separator.")
    if header is None:
        header = _has_header(source, rows, columns, like)
    top = tuple(column[0] for column in columns)
    names = [" ".join(cell.split()) if header else "" for cell in top]
    notes.append(f"Row {rows[0].number} is the header." if header else "There is no header.")
    if header:
        rows, columns = rows[1:], [column[1:] for column in columns]
    elif title and title[-1].number + 1 == rows[0].number and len(title[-1].cells) >= len(columns) > 1:
        raise ValueError(f"{source}, row {title[-1].number} could be a title or an example with empty cells.")
    if not rows:
        raise ValueError(f"{source} has a header and no rows.")
    numbers, whole = [row.number for row in rows], list[Sequence[str]](columns)
    if tail:
        numbers += range(HEAD + 1, HEAD + 1 + len(tail.lines))
        whole = [tail.joined(position, column) for position, column in enumerate(columns)]
    if header and (repeat := _index_of(top, whole)) is not None:
        raise ValueError(
            f"{source}, row {numbers[repeat]} repeats the header. Remove it, or give --no-header."
        )

    cells: dict[str, Sequence[str]] = {}
    left_out: dict[str, str] = {}
    if twice := [name for name, count in Counter(map(fold, names)).items() if name and count > 1]:
        raise ValueError(f"{source}: two columns are named {twice[0]}. Rename one.")
    for position, (name, column) in enumerate(zip(names, whole, strict=True), 1):
        label = name or f"column {position}"
        if any(column) and is_index(name if header else None, column, first=not cells):
            left_out[label] = "it only numbers the rows"
        elif name and not any(column):
            left_out[label] = EMPTY
        if name or any(column) or (like and not header):  # where columns go by position, an empty one counts
            cells[label] = column
    marks = marks_shown(chain.from_iterable(row.cells for row in rows[:SAMPLE]))
    mark = marks[0] if len(marks) == 1 else None
    table = Table(source, cells, left_out, numbers, header, tuple(notes), separator, mark)
    if like:
        return _aligned(table, like)
    for name in ignore:
        table = table.without(name)
    if not table.names:
        raise ValueError(f"{source} has no column to learn from: {listed(table.left_out)} left out.")
    return table


def _lines(
    path: Path, separator: str | None, encoding: str | None, sheet: str | None, like: Table | None
) -> tuple[list[list[str]], Tail | None, str, str]:
    """The file's lines of cells, any tail below them, its name for messages, and its separator."""
    workbook = path.suffix.lower() in WORKBOOKS
    limit = MAX_WORKBOOK_MEGABYTES if workbook else MAX_MEGABYTES
    if path.stat().st_size > limit * 10**6:
        raise ValueError(f"{path} is over the limit of {limit} MB. Pass so much data from Python.")
    if not path.is_file():
        raise ValueError(f"{path} is not a file. Save the table as one.")
    if workbook:
        lines, source = read_sheet(path, sheet, required=like is None)
        return lines, None, source, "\t"
    if sheet and like is None:
        raise ValueError(f"{path} has no sheets: a workbook's name ends in {listed(sorted(WORKBOOKS))}.")
    text = read_text(path, encoding)
    separator = separator or ("\t" if like and _is_one_column(text, like) else find_separator(text))
    separator = SEPARATOR_NAMES.get(separator, separator)
    texts = text.rstrip("\n").split("\n")
    if len(texts) > HEAD:
        with suppress(ValueError):  # the head may end inside a quoted cell
            head = split(path, "\n".join(texts[:HEAD]), separator)
            if tail := read_tail(texts[HEAD:], separator, head):
                return head, tail, str(path), separator
    return split(path, text, separator), None, str(path), separator


def _index_of(row: tuple[str, ...], columns: Sequence[Sequence[str]]) -> int | None:
    if not all(cell in column for cell, column in zip(row, columns, strict=True)):
        return None
    return next((index for index, other in enumerate(zip(*columns, strict=True)) if other == row), None)


def _columns(source: str, rows: Sequence[Row], tail: Tail | None) -> list[list[str]]:
    top, below = rows[0].cells, [row.cells for row in rows[1:]]
    if below and all(len(cells) == len(top) + 1 for cells in below) and any(cells[-1] for cells in below):
        # R writes no cell above its rows' names, which are words or count the rows.
        labels = [cells[0] for cells in below]
        if is_index("id" if unit_of(labels[0]) is None else "row", labels, first=True):
            top.insert(0, "")
    width = len(top)
    if width * (len(rows) + len(tail.lines if tail else ())) > MAX_CELLS:
        raise ValueError(f"{source} is over the limit of {MAX_CELLS:,} cells. Pass so much data from Python.")
    for number, cells in rows:
        if len(cells) == width:
            continue
        if any(cells[width:]):
            raise ValueError(
                f"{source}, row {number} has {len(cells)} cells, but row {rows[0].number} has {width}. "
                "Name every column, put quotes around a cell that holds the separator, or give --separator."
            )
        cells[width:] = []
        cells.extend([""] * (width - len(cells)))
    while not any(row.cells[width - 1] for row in rows):
        width -= 1
    cells = list(chain.from_iterable(row.cells for row in rows))
    return [cells[position :: len(top)] for position in range(width)]


def _has_header(
    source: str, rows: Sequence[Row], columns: Sequence[Sequence[str]], like: Table | None
) -> bool:
    top = [column[0] for column in columns]
    if like:  # judged by the first table's names and values
        if 2 * len(set(map(fold, like.names)) & set(map(fold, top))) > len(like.names):
            return True
        named = dict(zip(_by_position(source, len(top), like), top, strict=True))
        verdict = is_header([named[name] for name in like.names], list(like.columns.values()))
        advice = f"begin with the header {listed(like.names)}"
    else:
        below = [row.cells for row in rows[1:SAMPLE] if row.cells != rows[0].cells]  # it may be repeated
        verdict = is_header(top, [[cells[position] for cells in below] for position in range(len(top))])
        advice = "give --header or --no-header"
    if verdict is None:
        doubt = "could be the header or an example" if rows[1:] or like else "has no rows under it"
        raise ValueError(f"{source}, row {rows[0].number} ({listed(top)}) {doubt}. Correct it, or {advice}.")
    return verdict


def _is_one_column(text: str, first: Table) -> bool:
    """Whether the text is just the one column that is needed, so that `40,5` or `170 cm` is not split."""
    top = text.lstrip().partition("\n")[0].strip().strip('"')
    is_value = unit_of(top) is not None and first.separator not in top
    return len(first.names) == 1 and (is_value or fold(top) == fold(first.names[0]))


def _aligned(table: Table, first: Table) -> Table:
    """The table under the first one's names, with the columns that it uses first and the rest left out."""
    spellings = {fold(name): name for name in first.cells}
    names = [spellings.get(fold(name), name) for name in table.cells]
    if not (table.has_header and (first.has_header or set(first.names) <= set(names))):
        names = _by_position(table.source, len(names), first)
        table = replace(table, notes=(*table.notes, f"The columns are taken as {listed(names)}."))
    table = replace(table, cells=dict(zip(names, table.cells.values(), strict=True)), left_out={})
    used = {name: table.cells[table.find(name)] for name in first.names}
    left_out = dict.fromkeys(names - used.keys(), "it is not needed")
    return replace(table, cells=used | table.cells, left_out=left_out)


def _by_position(source: str, width: int, first: Table) -> list[str]:
    for names in first.names, [name for name in first.cells if first.left_out.get(name) != EMPTY]:
        if len(names) == width:
            return names
    raise ValueError(
        f"{source} needs the columns {listed(first.names)}, as in {first.source}, but has {width}."
    )
