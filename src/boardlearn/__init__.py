"""Learn board games by self-play, as in chapter 1 of Mitchell's *Machine Learning*."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from boardlearn.learners import LMS as LMS
    from boardlearn.learners import GradientDescent as GradientDescent
    from boardlearn.learners import NormalEquation as NormalEquation

# Names load on first use, so that the learners, chapter 2 and `--help` never wait for a game.
_HOMES = {
    "learners": ["LMS", "GradientDescent", "NormalEquation", "ConvergenceWarning", "DivergenceError"],
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"boardlearn.{module}"), name)
    raise AttributeError(f"module 'boardlearn' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
