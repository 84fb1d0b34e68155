"""From a file's bytes to text, which PDN needs too, and from text or a workbook's sheet to lines of cells."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import chardet
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from boardlearn.tables.numbers import PLAIN, is_several_numbers, unit_of
from boardlearn.tables.table import fold, listed

# Left to choose among all encodings, chardet takes a Windows file's £ for Ł. The user names any other.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030"]
SEPARATORS = "\t;|, "  # those that are least likely to stand inside a cell come first
SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": " "}
SAMPLE_CHARACTERS, SAMPLE_LINES = 100_000, 400


def read_text(path: Path, encoding: str | None, errors: str = "strict") -> str:
    text, _ = read_verbatim(path, encoding, errors)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_verbatim(path: Path, encoding: str | None, errors: str = "surrogateescape") -> tuple[str, str]:
    """The text with its own line ends, and the encoding that turns it back into the file's bytes."""
    data = path.read_bytes()
    if not encoding:
        encoding = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) or 1)["encoding"]
    if encoding is None:
        raise ValueError(f"{path} is not text. Unpack it if it is compressed, or else give --encoding.")
    try:
        # A byte order mark stays in the text, since these codecs would write one of their own choice.
        encoding = codecs.lookup(encoding).name.removesuffix("-sig")
        if encoding in ("utf-16", "utf-32"):
            encoding += "-be" if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)) else "-le"
        return data.decode(encoding, errors), encoding
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"{path} cannot be read as text ({error}). Name its encoding with --encoding."
        ) from None


def find_separator(text: str) -> str:
    """The separator that splits the most lines cleanly into equally many cells."""

    def merit(separator: str) -> tuple[int, int]:
        lines = list(islice(_reader(text[:SAMPLE_CHARACTERS], separator), SAMPLE_LINES))
        likelier = SEPARATORS.partition(separator)[0]
        clean = (line for line in lines if not any(_is_cut_badly(cell, likelier) for cell in line))
        widths = Counter(len(line) for line in clean if len(line) > 1)
        return max(widths.values(), default=0), -sum(any(map(is_several_numbers, line)) for line in lines)

    return max(SEPARATORS, key=merit)


def _is_cut_badly(cell: str, likelier: str) -> bool:
    """Whether a likelier separator stands at the cell's edge or beside a number, as in `40,` or `5;600`."""
    parts = [part for separator in likelier if separator in cell for part in cell.split(separator)]
    return any(not part or PLAIN.fullmatch(part) for part in parts) and unit_of(cell) is None


def split(path: Path, text: str, separator: str) -> list[list[str]]:
    if len(separator) != 1:
        raise ValueError(f"The separator is one character, or the word tab or space, not {separator!r}.")
    lines: list[list[str]] = []
    # Only where a cell runs over a line break can a stray quote swallow rows, so only there is it a fault.
    try:
        lines.extend(_reader(text, separator))
        if len(lines) < text.count("\n"):
            lines.clear()
            lines.extend(_reader(text, separator, strict=True))
    except csv.Error:
        raise ValueError(
            f"{path}, row {len(lines) + 1}: a quote is not closed at the end of its cell."
        ) from None
    return lines


def _reader(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines: Iterator[str] = io.StringIO(text)
    if separator == " ":  # columns are lined up by any number of spaces and tabs
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def read_sheet(path: Path, wanted: str | None, required: bool) -> tuple[list[list[str]], str]:
    """The wanted sheet, or else the first visible one that holds a table, and what messages call it."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            visible = [own.name for own in book.sheets_metadata if own.visible == SheetVisibleEnum.Visible]
            named = [name for name in book.sheet_names if wanted and fold(name) == fold(wanted)]
            if wanted and required and not named:
                raise ValueError(f"{path} has no sheet {wanted}. Its sheets are {listed(visible)}.")
            found: tuple[list[list[str]], str] = [], str(path)
            for name in named or visible:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                lines = [list(map(_cell, row)) for row in values]
                source = f"{path} (sheet {name})"
                if len(visible) > 1 and not named:
                    source = f"{path} (sheet {name}; --sheet chooses among {listed(visible)})"
                if sum(sum(map(bool, line)) > 1 for line in lines) > 1:  # two rows of two cells
                    return lines, source
                if not found[0]:
                    found = lines, source
            return found
    except CalamineError as error:
        raise ValueError(f"{path} cannot be read as a workbook ({error}).") from error


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return value.value if isinstance(value, CellError) else str(value)
    text = repr(value).removesuffix(".0")
    return text + "0" if text[-4:-3] == "." and "e" not in text else text  # 1.2340 cannot mean thousands
