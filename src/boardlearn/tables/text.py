"""From a file's bytes to text, for tables and for PDN."""

import codecs
from pathlib import Path

import chardet

# Left to choose among all encodings, chardet takes a Windows file's £ for Ł. The user names any other.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030"]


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
