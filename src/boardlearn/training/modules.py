"""From settings to the four modules, and from any module back to the settings that it stands for."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from boardlearn.critics import LambdaCritic, OutcomeCritic, SuccessorCritic
from boardlearn.generators import Generator, InitialBoard, RandomBoards, RandomOpenings, UnplayedMoves
from boardlearn.learners import LMS, GradientDescent, Network, NormalEquation
from boardlearn.loop import Generalizer
from boardlearn.training.settings import DIGESTS, Settings, checked
from boardlearn.user_code import load_object

# What an object must have to stand in for each module.
METHODS = {"generator": "propose", "performance": "play", "critic": "__call__", "learner": "partial_fit"}

_MAKERS: dict[str, Callable[[Settings], Any]] = {
    "initial": lambda _: InitialBoard(),
    "openings": lambda settings: RandomOpenings(settings.opening_plies),
    "random": lambda _: RandomBoards(),
    "unplayed": lambda _: UnplayedMoves(),
    "successor": lambda _: SuccessorCritic(),
    "outcome": lambda _: OutcomeCritic(),
    "lambda": lambda settings: LambdaCritic(settings.lambda_, bool(settings.quiet_only)),
    "lms": lambda settings: (
        Network(settings.hidden, settings.eta, random_state=settings.seed % 2**32)
        if settings.hidden
        else LMS(settings.eta, coherence=settings.coherence)
    ),
    "gd": lambda _: GradientDescent(),
    "normal": lambda _: NormalEquation(),
}
_LEARNERS: dict[type, str] = {LMS: "lms", Network: "lms", GradientDescent: "gd", NormalEquation: "normal"}


class Description(NamedTuple):
    settings: dict[str, Any]
    """Every setting that has a bearing on the module, None included. No other can be in force."""
    own: list[str]
    """Those of them that only label a user's object, and so cannot make it again."""


def make(role: str, settings: Settings) -> Any:
    """The generator, critic or learner that these settings name."""
    return _MAKERS[getattr(settings, role)](settings)


def from_file(role: str, reference: str) -> Any:
    """The module that `file.py:name` names. It is a copy, so that each run starts from what the file made."""
    kind = {"generator": Generator, "critic": Callable, "learner": Generalizer}[role]
    return copy.deepcopy(load_object(reference, kind))


def describe(role: str, module: Any, seed: int) -> Description:
    """The settings that would make this module again. Where there are none, it is the user's own."""
    settings = _settings_that_make(module, seed)
    if settings is None or not _in_range(settings):
        return Description({role: labels(module)[0]}, [role])
    return Description(settings, ["opponent"] if settings.get("opponent") else [])


def _settings_that_make(module: Any, seed: int) -> dict[str, Any] | None:
    if type(module) not in _LEARNERS:
        return module.describe() if _is_ours(module) and hasattr(module, "describe") else None
    params = module.get_params()
    named = {"learner": _LEARNERS[type(module)]} | ({"hidden": 0} if isinstance(module, LMS) else {})
    named |= {key: params[key] for key in ("hidden", "eta", "coherence") if key in params}
    return named if make("learner", Settings(seed=seed, **named)).get_params() == params else None  # type: ignore[arg-type]


def _in_range(settings: dict[str, Any]) -> bool:
    """An object may go beyond a setting's limits, as RandomOpenings(150) does."""
    try:
        checked({key: item for key, item in settings.items() if key not in DIGESTS})
    except ValueError:
        return False
    return True


def labels(module: object) -> list[str]:
    """What a record may call a user's object. Only our own classes are sure to print their settings."""
    name = str(getattr(module, "__name__", type(module).__name__))
    return [repr(module), name] if _is_ours(module) else [name]


def fits_each_round_afresh(learner: object) -> bool:
    return isinstance(learner, GradientDescent | NormalEquation)


def has_learned(learner: Any) -> bool:
    """By scikit-learn's convention, what was learned is in attributes that end in an underscore."""
    if hasattr(learner, "coef_"):  # None, zeros or an empty array only hold its place
        return bool(np.any(learner.coef_) or np.any(getattr(learner, "intercept_", 0)))
    attributes = getattr(learner, "__dict__", {}).items()
    learned = (item for name, item in attributes if name.endswith("_") and not name.startswith("_"))
    return hasattr(learner, "predict") and any(item is not None for item in learned)


def _is_ours(module: object) -> bool:
    return type(module).__module__.startswith("boardlearn.")
