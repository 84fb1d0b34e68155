"""Work and its results as bytes, for another process."""

import io
import pickle
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from boardlearn.user_imports import is_installed
from boardlearn.value.catalogue import is_built_in
from boardlearn.value.features import Features
from boardlearn_envs import Game

unpack = pickle.loads

# A user's game and features are pickled by value. Each process reuses the first copy that it receives, so
# that it compiles them only once.
_OWN_PARTS: dict[bytes, object] = {}
_LOCK = threading.RLock()


def _arrive(packed: bytes) -> object:
    if packed not in _OWN_PARTS:
        _OWN_PARTS[packed] = pickle.loads(packed)
    return _OWN_PARTS[packed]


def _packed_once(part: object) -> bytes:
    packed = next((packed for packed, known in list(_OWN_PARTS.items()) if known is part), None)
    if packed is None:
        with _modules_by_value(part):
            packed = pack(part, whole=part)
        _OWN_PARTS[packed] = part
    return packed


@contextmanager
def _modules_by_value(part: object) -> Iterator[None]:
    """Within the block, the user's modules behind a game or features are pickled by value.

    If the other process imported them afresh, they would lack whatever has been set in them since.
    """
    import cloudpickle

    names = {*part.modules} if isinstance(part, Game | Features) else set()
    with _LOCK:
        names -= cloudpickle.list_registry_pickle_by_value()
        imported = [sys.modules[name] for name in names & sys.modules.keys()]
        modules = [module for module in imported if not is_installed(vars(module).get("__file__") or "")]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            yield
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


def pack(item: object, whole: object = None) -> bytes:
    """Pickles an item. Each user's game or feature set in it, except `whole`, is pickled once and reused."""
    import cloudpickle

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: object) -> Any:
            is_own_game = isinstance(part, Game) and not part.is_built_in
            if part is not whole and (is_own_game or (isinstance(part, Features) and not is_built_in(part))):
                return _arrive, (_packed_once(part),)
            return super().reducer_override(part)

    packed = io.BytesIO()
    Packer(packed).dump(item)
    return packed.getvalue()
