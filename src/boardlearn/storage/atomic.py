"""Writing a file so that nothing is lost."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """After a kill or a full disk at any moment, `path` holds all of its old content or all of the new."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error  # name the file, not its draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def reserved(path: Path, advice: str) -> Iterator[Path]:
    """Makes an empty file, and never over another. If it is still empty at the end, it is removed."""
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        raise ValueError(f"{path} exists already. {advice}") from None
    try:
        yield path
    finally:
        if not path.stat().st_size:
            path.unlink()
