"""From a file to rows of text, by clevercsv or calamine."""

from pathlib import Path
from typing import NamedTuple

import clevercsv
from clevercsv.dialect import SimpleDialect
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
MAX_MEGABYTES = 200
MAX_WORKBOOK_MEGABYTES = 30  # compressed
SEPARATORS = {",", ";", "\t", "|"}
SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": " "}
SAMPLE = 20_000  # characters that the separator is told from: that is slow on a whole file


class Row(NamedTuple):
    number: int
    cells: list[str]


def read_rows(path: Path, separator: str | None, encoding: str | None) -> tuple[list[Row], str, list[str]]:
    """The rows that are not empty, their separator ("" in a workbook), and notes on the reading."""
    workbook = path.suffix.lower() in WORKBOOKS
    size, limit = path.stat().st_size, MAX_WORKBOOK_MEGABYTES if workbook else MAX_MEGABYTES
    if not path.is_file():
        raise ValueError(f"{path} is not a file. Save the table as one.")
    if size > limit * 10**6:
        raise ValueError(f"{path} is over the limit of {limit} MB. Pass so much data from Python.")
    if workbook:
        separator, (lines, notes) = "", _sheet(path)
    else:
        (lines, separator), notes = _text(path, separator, encoding), []
        _check_quotes(path, lines, separator)
    if separator == " ":  # columns are lined up by any number of spaces
        lines = [list(filter(None, line)) for line in lines]
    stripped = (list(map(str.strip, line)) for line in lines)
    rows = [Row(number, cells) for number, cells in enumerate(stripped, 1) if any(cells)]
    if not rows:
        raise ValueError(f"{path} has no rows.")
    return rows, separator, notes


def _text(path: Path, separator: str | None, encoding: str | None) -> tuple[list[list[str]], str]:
    separator = separator and SEPARATOR_NAMES.get(separator, separator)
    if separator is not None and len(separator) != 1:
        raise ValueError(f"The separator is one character, or the word tab or space, not {separator!r}.")
    try:
        if separator is None:
            # Left to itself, clevercsv splits a lone column at its minus signs, and knows only the quotes
            # that its sample holds. So it is asked for the separator alone.
            found = clevercsv.detect_dialect(path, SAMPLE, encoding)
            separator = found.delimiter if found and found.delimiter in SEPARATORS else ","
        return clevercsv.read_table(path, SimpleDialect(separator, '"', ""), encoding), separator
    except IndexError:  # how clevercsv meets a file with no text
        return [], ","
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"{path} cannot be read as text ({error}). If it is CSV or TSV, name its encoding, "
            "as in --encoding utf-8. A workbook's name ends in .xlsx, .xls or .ods."
        ) from error
    except clevercsv.Error as error:
        raise ValueError(f"{path} cannot be split into cells ({error}).") from error


def _check_quotes(path: Path, lines: list[list[str]], separator: str) -> None:
    """A quote that is left open takes the rows below it into its cell."""
    gaps = max(map(len, lines), default=0) - 1
    for number, line in enumerate(lines, 1):
        if any(part.count(separator) >= gaps for part in "".join(line).splitlines()[1:]):
            raise ValueError(f"{path}, row {number}: a quote is not closed, so rows run together. Close it.")


def _sheet(path: Path) -> tuple[list[list[str]], list[str]]:
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = [
                sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
            ]
            for name in names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                if values := sheet.to_python(skip_empty_area=False):
                    notes = [f"Only the sheet {name} is read."] if len(names) > 1 else []
                    return [[_cell(value) for value in row] for row in values], notes
    except CalamineError as error:
        raise ValueError(f"{path} cannot be read as a workbook ({error}).") from error
    return [], []


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    text = repr(value).removesuffix(".0")
    return text + "0" if text[-4:-3] == "." and "e" not in text else text  # 1.2340 cannot mean thousands
