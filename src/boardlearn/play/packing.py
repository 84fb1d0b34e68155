"""Work and its results as bytes, for another process."""

import io
import pickle
from typing import Any

from boardlearn.value.catalogue import is_built_in
from boardlearn.value.features import Features
from boardlearn_envs import Game

unpack = pickle.loads

# A user's game and features travel whole. Each process keeps the first copy, so that it compiles them once.
_OWN_PARTS: dict[bytes, object] = {}


def _arrive(packed: bytes) -> object:
    if packed not in _OWN_PARTS:
        _OWN_PARTS[packed] = pickle.loads(packed)
    return _OWN_PARTS[packed]


def _packed_once(part: object) -> bytes:
    packed = next((packed for packed, known in list(_OWN_PARTS.items()) if known is part), None)
    if packed is None:
        packed = pack(part, whole=part)
        _OWN_PARTS[packed] = part
    return packed


def pack(item: object, whole: object = None) -> bytes:
    import cloudpickle

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: object) -> Any:
            is_own_game = isinstance(part, Game) and not part.is_built_in
            if part is not whole and (is_own_game or (isinstance(part, Features) and not is_built_in(part))):
                return _arrive, (_packed_once(part),)
            return super().reducer_override(part)

    Packer(packed := io.BytesIO()).dump(item)
    return packed.getvalue()
