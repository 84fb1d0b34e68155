"""From a file to rows of text, by clevercsv or calamine."""

from pathlib import Path
from typing import NamedTuple

import clevercsv
from clevercsv.dialect import SimpleDialect
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
MAX_MEGABYTES = 200
MAX_WORKBOOK_MEGABYTES = 30  # compressed
SAMPLE = 20_000  # characters that the separator is told from: that is slow on a whole file


class Row(NamedTuple):
    number: int
    cells: list[str]


def read_rows(path: Path, separator: str | None, encoding: str | None) -> tuple[list[Row], list[str]]:
    """The rows that are not empty, and notes on the reading."""
    workbook = path.suffix.lower() in WORKBOOKS
    size, limit = path.stat().st_size, MAX_WORKBOOK_MEGABYTES if workbook else MAX_MEGABYTES
    if not path.is_file():
        raise ValueError(f"{path} is not a file. Save the table as one.")
    if size > limit * 10**6:
        raise ValueError(f"{path} is over the limit of {limit} MB. Pass so much data from Python.")
    lines, notes = _sheet(path) if workbook else (_text(path, separator, encoding), [])
    stripped = (list(map(str.strip, line)) for line in lines)
    rows = [Row(number, cells) for number, cells in enumerate(stripped, 1) if any(cells)]
    if not rows:
        raise ValueError(f"{path} has no rows.")
    return rows, notes


def _text(path: Path, separator: str | None, encoding: str | None) -> list[list[str]]:
    separator = "\t" if separator in ("tab", r"\t") else separator
    if separator is not None and len(separator) != 1:
        raise ValueError(f"The separator is one character or the word tab, not {separator!r}.")
    dialect = SimpleDialect(separator, '"', "", strict=True) if separator else None
    try:
        return clevercsv.read_table(path, dialect, encoding, num_chars=SAMPLE)
    except IndexError:  # how clevercsv meets a file with no text
        return []
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"{path} cannot be read as text ({error}). If it is CSV or TSV, name its encoding, "
            "as in --encoding utf-8. A workbook's name ends in .xlsx, .xls or .ods."
        ) from error
    except clevercsv.exceptions.NoDetectionResult as error:
        raise ValueError(f"{path}: cannot tell what separates the cells. Give --separator.") from error
    except clevercsv.Error as error:
        raise ValueError(f"{path} cannot be split into cells ({error}). Check its quotes.") from error


def _sheet(path: Path) -> tuple[list[list[str]], list[str]]:
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = [
                sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
            ]
            for name in names:
                if values := book.get_sheet_by_name(name).to_python(skip_empty_area=False):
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
