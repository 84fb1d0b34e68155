"""A Matplotlib figure as the bytes of an image, or as a file."""

import functools
import io
import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from boardlearn.storage.atomic import write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = (".png", ".svg", ".pdf")


def image_of(figure: "Figure", kind: str = "png", dpi: int = 100) -> bytes:
    image, missing = io.BytesIO(), add_fonts(figure)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # one for each character
        figure.savefig(image, format=kind, dpi=dpi)
    if missing:
        warnings.warn(
            f"Matplotlib knows no font with the characters {''.join(sorted(missing)[:10])}, so the picture "
            "has boxes for them. Install such a font, and delete fontlist*.json from Matplotlib's cache.",
            stacklevel=2,
        )
    return image.getvalue()


def add_fonts(figure: "Figure") -> set[str]:
    """Adds fallback fonts to each text that needs them. Returns the characters that no installed font has."""
    from matplotlib.font_manager import findfont
    from matplotlib.text import Text

    missing = set[str]()
    for text in figure.findobj(Text):
        wanted = {character for character in text.get_text() if not character.isascii()}
        if not wanted:
            continue
        lacking = wanted - _characters(findfont(text.get_fontproperties()))
        for family, file in _installed_fonts():
            if not lacking:
                break
            if not lacking & _characters(file):
                continue
            # Matplotlib draws with the family's file that suits the text's weight, which may be another.
            font = text.get_fontproperties().copy()
            font.set_family(family)
            if found := lacking & _characters(findfont(font)):
                text.set_fontfamily([*text.get_fontfamily(), family])
                lacking -= found
        missing |= lacking
    return missing


def _installed_fonts() -> list[tuple[str, str]]:
    """The family and the file of each upright font, except those of last resort, which have only boxes."""
    from matplotlib.font_manager import fontManager

    upright = {(font.name, font.fname) for font in fontManager.ttflist if font.style == "normal"}
    return sorted((family, file) for family, file in upright if not re.match(r"\.?Last ?Resort", family))


@functools.lru_cache(32)
def _characters(file: str) -> set[str]:
    from matplotlib.font_manager import get_font

    return set(map(chr, get_font(file).get_charmap()))


def format_of(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise ValueError(f"{path}: a picture's name ends in one of {', '.join(FORMATS)}.")
    return path.suffix[1:].lower()


def save_picture(figure: "Figure", path: Path) -> None:
    write_atomically(path, image_of(figure, format_of(path), dpi=150))
