"""A Matplotlib figure as the bytes of an image, or as a file."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from boardlearn.storage.atomic import write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = (".png", ".svg", ".pdf")


def image_of(figure: "Figure", kind: str = "png", dpi: int = 100) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format=kind, dpi=dpi)
    return image.getvalue()


def format_of(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise ValueError(f"{path}: a picture's name ends in one of {', '.join(FORMATS)}.")
    return path.suffix[1:].lower()


def save_picture(figure: "Figure", path: Path) -> None:
    write_atomically(path, image_of(figure, format_of(path), dpi=150))
