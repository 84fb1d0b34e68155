"""Numba's cache of machine code, made to mend itself. Whatever goes wrong with it costs only a compile."""

import contextlib
import hashlib
import pickle
from collections.abc import Callable
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.serialize import dumps


class _CheckedFiles(IndexDataCacheFile):
    """Stores machine code with its key and a checksum.

    Damaged code would crash the process, and so would that of another signature, which two processes can
    save under one name.
    """

    def save(self, key: Any, data: Any) -> None:
        content = dumps((key, data))
        super().save(key, (hashlib.sha256(content).digest(), content))

    def load(self, key: Any) -> Any:
        with contextlib.suppress(Exception):  # unpickling damaged bytes can raise anything
            checksum, content = super().load(key)
            if checksum == hashlib.sha256(content).digest():
                saved_key, data = pickle.loads(content)
                return data if saved_key == key else None
        return None

    def _load_index(self) -> Any:
        try:
            return super()._load_index()
        except Exception:
            return {}


class MendingCache(FunctionCache):
    """The cache of a function whose name already tells it from every other version of itself."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, source_stamp=None)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return signature, codegen.magic_tuple()

    def save_overload(self, signature: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # the disk is full, or the folder has gone
            super().save_overload(signature, data)
