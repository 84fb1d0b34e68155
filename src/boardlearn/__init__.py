"""Learn board games by self-play, as in chapter 1 of Mitchell's *Machine Learning*."""

import lazy_loader

# The names are in __init__.pyi. They load on first use, so that the learners, chapter 2 and `--help` never
# wait for a game.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version("boardlearn")
    return _load(name)
