"""Writing files so that nothing is lost. After a kill or a full disk at any moment, none is half written."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self


class Draft:
    """A file's next content, which is kept under a hidden name until it is whole."""

    def __init__(self, path: Path) -> None:
        self.path, self._hidden = path, path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
        with _naming(path):
            self._file = self._hidden.open("xb")

    def write(self, content: bytes) -> None:
        with _naming(self.path):
            self._file.write(content)

    def publish(self) -> None:
        with _naming(self.path):
            self._file.flush()
            os.fsync(self._file.fileno())
            self._file.close()
            self._hidden.replace(self.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # closing tries the failed write again
            self._file.close()
        self._hidden.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    """Whatever happens, `path` holds all of its old content or all of the new."""
    with Draft(path) as draft:
        draft.write(content)
        draft.publish()


@contextmanager
def new_files(paths: Sequence[Path], advice: str) -> Iterator[list[Draft]]:
    """Drafts of files that must not exist yet. If the block ends well they all appear, and otherwise none.

    A name that is taken, or a folder that cannot be written, is refused before the block does its work.
    """

    def require_free() -> None:
        for path in paths:
            if os.path.lexists(path):
                raise ValueError(f"{path} exists already. {advice}")

    require_free()
    with ExitStack() as stack:
        drafts = [stack.enter_context(Draft(path)) for path in paths]
        yield drafts
        require_free()
        with ExitStack() as undo:
            for draft in drafts:
                draft.publish()
                undo.callback(draft.path.unlink)
            undo.pop_all()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Makes any OSError in the block name `path`. Otherwise it would name the hidden draft, or no file."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
