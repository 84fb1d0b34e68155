"""Making the loop's modules from settings, and finding the settings of one that is given as an object."""

import copy
from collections.abc import Callable, Mapping
from contextlib import suppress
from os import PathLike
from typing import Any

import numpy as np

from boardlearn.critics import LambdaCritic, OutcomeCritic, SuccessorCritic
from boardlearn.generators import Generator, InitialBoard, RandomBoards, RandomOpenings, UnplayedMoves
from boardlearn.learners import (
    LMS,
    ConvolutionalNetwork,
    DeepNetwork,
    GradientDescent,
    Network,
    NormalEquation,
)
from boardlearn.loop import Generalizer
from boardlearn.pdn import RecordedGames
from boardlearn.performance import SelfPlay
from boardlearn.training.settings import (
    Convolving,
    Deep,
    Lambda,
    Learning,
    LinearLMS,
    NeuralLMS,
    Openings,
    checked,
)
from boardlearn.user_code import load_object, names_code
from boardlearn.value.features import Features
from boardlearn.value.sets.cells import CellFeatures

# What an object must have to stand in for each module.
METHODS = {"generator": "propose", "performance": "play", "critic": "__call__", "learner": "partial_fit"}
PARTS = *METHODS, "features", "opponent"  # may be given as objects

_WITHOUT_SETTINGS: dict[str, type] = {
    "initial": InitialBoard,
    "random": RandomBoards,
    "unplayed": UnplayedMoves,
    "successor": SuccessorCritic,
    "outcome": OutcomeCritic,
    "gd": GradientDescent,
    "normal": NormalEquation,
}


def make(settings: Openings | Lambda | Learning | str | None, features: Features, seed: int) -> Any:
    """The generator, critic or learner that these settings describe."""
    match settings:
        case Openings(plies):
            return RandomOpenings(plies)
        case Lambda(quiet_only, lambda_):
            return LambdaCritic(lambda_, quiet_only)
        case LinearLMS(_, eta, coherence):
            return LMS(eta, coherence=coherence)
        case NeuralLMS(hidden, eta):
            return Network(hidden, eta, random_state=seed % 2**32)
        case Deep(hidden, eta):
            return DeepNetwork(hidden, eta, random_state=seed % 2**32)
        case Convolving(channels, eta):
            if not isinstance(features, CellFeatures):
                raise ValueError(
                    f"learner = convolutional needs the features cells, not {features.name}. "
                    "Only a game with a board has them."
                )
            return ConvolutionalNetwork(features.grid, channels, eta, random_state=seed % 2**32)
    return _WITHOUT_SETTINGS[settings or "initial"]()


def options_of(role: str, module: Any, features: Features, seed: int) -> dict[str, Any] | None:
    """The options that would make this module again, or None if none would: it is then the user's own."""

    def is_like(settings: Learning | str) -> bool:
        return bool(module.get_params() == make(settings, features, seed).get_params())

    kind, options = type(module), dict[str, Any]()
    has_cells = isinstance(features, CellFeatures)
    if kind is RandomOpenings:
        options = {"generator": "openings", "opening_plies": module.plies}
    elif kind is SelfPlay:
        options = {"search": module.search, "exploration": module.exploration, "all_rolls": module.all_rolls}
        options |= {"opponent": None, "pdn": None}
    elif kind is RecordedGames:
        options = {"pdn": module.path, "pdn_results": module.results}
    elif kind is LambdaCritic:
        options = {"critic": "lambda", "lambda": module.lambda_, "quiet_only": module.quiet_only}
    elif kind is LMS and is_like(LinearLMS(0, module.eta, module.coherence)):
        options = {"learner": "lms", "hidden": 0, "eta": module.eta, "coherence": module.coherence}
    elif kind is Network and is_like(NeuralLMS(module.hidden, module.eta)):
        options = {"learner": "lms", "hidden": module.hidden, "eta": module.eta}
    elif kind is DeepNetwork and is_like(Deep(module.hidden, module.eta)):
        options = {"learner": "deep", "hidden": module.hidden, "eta": module.eta}
    elif kind is ConvolutionalNetwork and has_cells and is_like(Convolving(module.channels, module.eta)):
        options = {"learner": "convolutional", "channels": module.channels, "eta": module.eta}
    for name, plain in _WITHOUT_SETTINGS.items():
        if kind is plain and (role != "learner" or is_like(name)):
            options = {role: name}
    with suppress(ValueError):  # an object may go beyond an option's range, as RandomOpenings(150) does
        return (options | checked(options)) or None
    return None


def split(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Splits what was given into the parts that are objects and the checked options."""
    objects = {key: given[key] for key in PARTS if not isinstance(given.get(key), str | None)}
    if isinstance(objects.get("opponent"), PathLike):
        del objects["opponent"]
    for role, method in METHODS.items():
        if role in objects and (isinstance(objects[role], type) or not hasattr(objects[role], method)):
            raise TypeError(f"A {role} must be a name or an object with {method}(), not {objects[role]!r}.")
    named = checked({key: item for key, item in given.items() if key not in objects})
    for role, kind in {"generator": Generator, "critic": Callable, "learner": Generalizer}.items():
        if names_code(named.get(role, "")):  # a copy, so that each run starts from what the file made
            objects[role] = copy.deepcopy(load_object(named.pop(role), kind))
    return objects, named


def labels(module: object) -> list[str]:
    """The names that saved settings may have for a module that was given as an object, the best first.

    Its repr is one only if the class is ours, since only our classes are sure to print their settings.
    """
    name = str(getattr(module, "__name__", type(module).__name__))
    return [repr(module), name] if type(module).__module__.startswith("boardlearn.") else [name]


def fits_each_round_afresh(learner: object) -> bool:
    return isinstance(learner, GradientDescent | NormalEquation)


def has_learned(learner: Any) -> bool:
    """Whether a learner is already fitted. As in scikit-learn, its attributes that end in `_` tell."""
    if hasattr(learner, "coef_"):  # None, zeros or an empty array is only a placeholder
        return bool(np.any(learner.coef_) or np.any(getattr(learner, "intercept_", 0)))
    attributes = getattr(learner, "__dict__", {}).items()
    learned = (item for name, item in attributes if name.endswith("_") and not name.startswith("_"))
    return hasattr(learner, "predict") and any(item is not None for item in learned)
