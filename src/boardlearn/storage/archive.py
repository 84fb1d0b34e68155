"""The container of weights and checkpoints: a zip of `about.json` and plain arrays, which runs no code."""

import io
import math
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from boardlearn.storage.atomic import write_atomically
from boardlearn.storage.migrations import VERSION

MAX_BYTES = 2**30  # unpacked

A = TypeVar("A", bound="About")
Arrays = Mapping[str, NDArray[Any]]


class About(msgspec.Struct, kw_only=True):
    """A file's header, which is saved as `about.json`."""

    format: str
    version: int = VERSION


def write_archive(path: Path, about: About, arrays: Arrays, *, compress: bool) -> None:
    content, method = io.BytesIO(), zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with zipfile.ZipFile(content, "w") as archive:
        # A bare ZipInfo has a fixed date, so equal contents make equal files.
        archive.writestr(zipfile.ZipInfo("about.json"), msgspec.json.format(msgspec.json.encode(about)))
        for name, array in arrays.items():
            member = io.BytesIO()
            np.save(member, array, allow_pickle=False)
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue(), method)
    write_atomically(path, content.getvalue())


def read_archive(path: Path, kind: type[A], format_name: str) -> tuple[A, Arrays]:
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES >> 20:,} MB")
                text = archive.read("about.json")
                about = msgspec.json.decode(text, type=About)
                if about.format != format_name:
                    raise ValueError(f"it says that it holds {about.format!r}")
                if about.version <= VERSION:
                    names = (name for name in archive.namelist() if name.endswith(".npy"))
                    arrays = {name.removesuffix(".npy"): _array(archive.read(name)) for name in names}
                    return msgspec.json.decode(text, type=kind), arrays
        except MemoryError:
            raise
        except Exception as error:  # zipfile, its codecs and NumPy each raise their own classes
            cause = str(error).strip("\"'.") or "it ends too soon"
            raise ValueError(f"{path} is damaged, or is not a file of {format_name}: {cause}.") from error
    raise ValueError(
        f"{path} is of format version {about.version}, from a newer boardlearn. "
        f"This one reads up to version {VERSION}: upgrade it."
    )


def _array(content: bytes) -> NDArray[Any]:
    """Reads a .npy array. Unlike np.load, it never allocates more than the content fills."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.kind not in "biuf" or math.prod(shape) * dtype.itemsize != len(content) - stream.tell():
        raise ValueError("an array in it is not one of plain numbers, of the size that it declares")
    flat = np.frombuffer(content, dtype, offset=stream.tell())
    return flat.reshape(shape, order="F" if fortran else "C").copy()
