"""From settings to the four modules, and from any module back to the settings that it stands for."""

from collections.abc import Callable
from typing import Any, NamedTuple

from boardlearn.critics import LambdaCritic, OutcomeCritic, SuccessorCritic
from boardlearn.generators import InitialBoard, RandomBoards, RandomOpenings, UnplayedMoves
from boardlearn.learners import LMS, GradientDescent, Network, NormalEquation
from boardlearn.performance import SelfPlay
from boardlearn.training.settings import Settings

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


def describe(role: str, module: Any, seed: int) -> Description:
    if type(module) in _LEARNERS:
        params = module.get_params()
        named = {"learner": _LEARNERS[type(module)]} | ({"hidden": 0} if isinstance(module, LMS) else {})
        named |= {key: params[key] for key in ("hidden", "eta", "coherence") if key in params}
        if make(role, Settings(seed=seed, **named)).get_params() == params:  # type: ignore[arg-type]
            return Description(named, [])
    elif _is_ours(module) and hasattr(module, "describe"):
        return Description(
            module.describe(), ["opponent"] if isinstance(module, SelfPlay) and module.opponent else []
        )
    return Description({role: labels(module)[0]}, [role])


def labels(module: object) -> list[str]:
    """What a record may call a user's object. Only our own classes are sure to print their settings."""
    name = str(getattr(module, "__name__", type(module).__name__))
    return [repr(module), name] if _is_ours(module) else [name]


def fits_each_round_afresh(learner: object) -> bool:
    return isinstance(learner, GradientDescent | NormalEquation)


def _is_ours(module: object) -> bool:
    return type(module).__module__.startswith("boardlearn.")
