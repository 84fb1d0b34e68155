"""A run's settings. Each is declared here once, for the command line, TOML files and `train()` alike."""

import difflib
import math
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

MIN_BATCH_ROUND = 128  # refitting to fewer games forgets more than it learns
MAX_ROUND = 100_000


class Settings(msgspec.Struct, kw_only=True, frozen=True, rename={"lambda_": "lambda"}):
    preset: Annotated[
        Literal["default", "book"],
        Meta(description="A named set of settings. `book` is the design in chapter 1, with nothing added."),
    ] = "default"
    features: Annotated[
        str | None, Meta(description="A feature set's name, or file.py:name. By default, the game's first.")
    ] = None
    generator: Annotated[
        Literal["initial", "openings", "random", "unplayed"], Meta(description="Where games start.")
    ] = "openings"
    critic: Annotated[
        Literal["successor", "outcome", "lambda"], Meta(description="How a board gets its training value.")
    ] = "successor"
    learner: Annotated[
        Literal["lms", "gd", "normal"], Meta(description="LMS, gradient descent or the normal equation.")
    ] = "lms"
    games: Annotated[
        Annotated[int, Meta(ge=1, le=10**15)] | None, Meta(description="Stop after this many games.")
    ] = 50_000
    seconds: Annotated[
        Annotated[float, Meta(gt=0)] | None, Meta(description="Stop after this many seconds of learning.")
    ] = None
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1, description="The source of all randomness.")] = 0
    round_size: Annotated[int, Meta(ge=1, le=MAX_ROUND, description="Games between updates of Ṽ.")] = 128
    search: Annotated[str | int, Meta(description="How Ṽ picks its moves: greedy, or a number of plies.")] = (
        "greedy"
    )
    exploration: Annotated[float, Meta(ge=0, le=1, description="The share of moves made at random.")] = 0.1
    opponent: Annotated[
        str | None, Meta(description="A fixed player to learn against, in place of itself.")
    ] = None
    opening_plies: Annotated[
        Annotated[int, Meta(ge=0, le=100)] | None,
        Meta(description="Random plies in an opening. By default, the number that suits the game."),
    ] = None
    lambda_: Annotated[float, Meta(ge=0, le=1, description="λ of the lambda critic.")] = 0.7
    eta: Annotated[
        Annotated[float, Meta(gt=0)] | None,
        Meta(description="A rate η for the book's plain LMS rule. By default LMS picks its own steps."),
    ] = None

    def as_dict(self) -> dict[str, Any]:
        """As a TOML file has them, where None is left out."""
        return {key: item for key, item in msgspec.to_builtins(self).items() if item is not None}


PRESETS: dict[str, dict[str, object]] = {
    "default": {},
    "book": {
        "generator": "initial",
        "search": "greedy",
        "exploration": 0.0,
        "critic": "successor",
        "round_size": 1,
        "eta": 1e-3,
        "games": 10_000,
    },
}

_FIELDS = {field.encode_name: field for field in msgspec.structs.fields(Settings)}


def checked(given: Mapping[str, object]) -> dict[str, Any]:
    """These settings under their proper names, once each is known to be in range. None means not given."""
    known: dict[str, Any] = {}
    for spelling, setting in given.items():
        key = spelling.lower().replace("-", "_").removesuffix("_")
        if key not in _FIELDS:
            close = difflib.get_close_matches(key, _FIELDS, 1)
            hint = f"Did you mean {close[0]}?" if close else f"The settings are: {', '.join(_FIELDS)}."
            raise ValueError(f"There is no setting called {spelling!r}. {hint}")
        if key in known:
            raise ValueError(f"The setting {key} is given twice.")
        if setting is not None:
            known[key] = _converted(key, setting.item() if hasattr(setting, "item") else setting)
    return known


def _converted(key: str, setting: object) -> object:
    kind = _FIELDS[key].type
    if isinstance(setting, float) and not math.isfinite(setting):
        raise ValueError(f"{key} cannot be {setting}: expected a finite number.")
    options = getattr(msgspec.inspect.type_info(kind).type, "values", None)  # type: ignore[attr-defined]
    try:
        return msgspec.convert(str(setting).lower() if options else setting, kind, strict=False)
    except msgspec.ValidationError as error:
        cause = f"choose {', '.join(options)}" if options else re.sub(r"`| \| null", "", str(error)).lower()
        raise ValueError(f"{key} cannot be {setting!r}: {cause}.") from None


def resolve(given: Mapping[str, Any], suited: Mapping[str, object]) -> Settings:
    """What the user gave, over the preset, over what suits the features, over the general defaults."""
    merged = {**checked(suited), **PRESETS[given.get("preset", "default")], **given}
    if "seconds" in given and "games" not in given:
        merged["games"] = None
    if (learner := merged.get("learner", "lms")) != "lms":
        if "eta" in given:
            raise ValueError(f"eta is the rate of LMS. The learner {learner} needs none.")
        if given.get("round_size", MIN_BATCH_ROUND) < MIN_BATCH_ROUND:
            raise ValueError(f"The learner {learner} needs a round_size of at least {MIN_BATCH_ROUND} games.")
        merged |= {"eta": None, "round_size": max(MIN_BATCH_ROUND, merged.get("round_size", 0))}
    return msgspec.convert(merged, Settings)


def read_config(path: Path) -> dict[str, Any]:
    """The settings in a TOML file, and its `game` if it has one."""
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        game = {key.lower(): str(table.pop(key)) for key in list(table) if key.lower() == "game"}
        return game | checked(table)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
