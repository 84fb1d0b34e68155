"""A run's settings. Each is declared here once, for the command line, TOML files and `train()` alike."""

import difflib
import math
import re
import tomllib
from collections.abc import Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

MIN_BATCH_ROUND = 128  # refitting to fewer games forgets more than it learns
MAX_ROUND = 100_000

# Saved with the settings, so that a resume notices when a file that they name has changed.
DIGESTS = {"pdn_digest": "other recorded games", "opponent_digest": "other weights for its opponent"}

Share = Annotated[float, Meta(ge=0, le=1)]
Rate = Annotated[float, Meta(gt=0, le=1e6)]


class Stage(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Settings that change once a number of games has been played."""

    after: Annotated[int, Meta(ge=0)]
    search: str | int | None = None
    exploration: Share | None = None
    eta: Rate | None = None


class Settings(msgspec.Struct, kw_only=True, frozen=True, rename={"lambda_": "lambda"}):
    preset: Annotated[
        Literal["default", "book", "strong"],
        Meta(
            description="book is chapter 1's own design, and strong is our best. "
            "A preset or a feature set may have other defaults than those shown here."
        ),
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
    search: Annotated[
        str | int, Meta(description="How Ṽ picks its moves: greedy, plies, or a budget such as 2000nodes.")
    ] = "greedy"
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
        Rate | None,
        Meta(description="A fixed rate η for LMS. By default it picks its own steps."),
    ] = None
    coherence: Annotated[
        bool, Meta(description="true or false: whether each weight of LMS has its own rate, up to η.")
    ] = False
    pdn: Annotated[
        str | None, Meta(description="A PDN file of checkers games to learn from, in place of playing.")
    ] = None
    stages: Annotated[
        tuple[Stage, ...], Meta(description="Later changes of search, exploration and eta.")
    ] = ()

    def after(self, games: int) -> "Settings":
        """These settings as the stages have changed them by then."""
        changes: dict[str, Any] = {}
        for stage in sorted(self.stages, key=lambda stage: stage.after):
            changes |= msgspec.to_builtins(stage) if stage.after <= games else {}
        changes.pop("after", None)
        return msgspec.structs.replace(self, **changes)

    def as_dict(self) -> dict[str, Any]:
        """As a TOML file has them, where None is left out."""
        table = msgspec.json.decode(msgspec.json.encode(self))
        return {key: item for key, item in table.items() if item not in (None, [])}


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "book": {
        "generator": "initial",
        "search": "greedy",
        "exploration": 0.0,
        "critic": "successor",
        "round_size": 1,
        "eta": 1e-3,
        "coherence": False,
        "games": 10_000,
    },
    "strong": {
        "features": "patterns",
        "search": 2,
        "exploration": 0.05,
        "critic": "lambda",
        "eta": 0.03,
        "coherence": True,
        "round_size": 256,
        "games": 860_000,
        # Many quick games teach the common patterns; then fewer, better ones refine them.
        "stages": [
            {"after": 100_000, "search": "300nodes", "eta": 0.06},
            {"after": 400_000, "search": "1000nodes"},
            {"after": 520_000, "eta": 0.03},
            # The engine wins endings with little help from Ṽ. Bare alpha-beta must be shown the way.
            {"after": 600_000, "search": 4},
            {"after": 720_000, "search": 2, "eta": 0.008},
        ],
    },
}

_FIELDS = {field.encode_name: field for field in msgspec.structs.fields(Settings)}


def checked(given: Mapping[str, object]) -> dict[str, Any]:
    """These settings under their proper names, once each is known to be in range. None means not given."""
    known: dict[str, Any] = {}
    for spelling, setting in given.items():
        key = spelling.lower().replace("-", "_").removesuffix("_")
        if key in DIGESTS:
            continue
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
    setting = fspath(setting) if isinstance(setting, PathLike) else setting
    options = getattr(msgspec.inspect.type_info(kind).type, "values", None)  # type: ignore[attr-defined]
    try:
        return msgspec.convert(str(setting).lower() if options else setting, kind, strict=False)
    except msgspec.ValidationError as error:
        cause = f"choose {', '.join(options)}" if options else re.sub(r"`| \| null", "", str(error)).lower()
        raise ValueError(f"{key} cannot be {setting!r}: {cause}.") from None


def resolve(given: Mapping[str, Any], suited: Mapping[str, object]) -> Settings:
    """What the user gave, over the preset, over what suits the features, over the general defaults."""
    # Masters' games are few and never follow Ṽ, so their results teach best.
    recorded = {"critic": "outcome", "generator": "initial"} if "pdn" in given else {}
    merged = {**checked(suited), **recorded, **PRESETS[given.get("preset", "default")], **given}
    if "seconds" in given and "games" not in given:
        merged["games"] = None
    if (learner := merged.get("learner", "lms")) != "lms":
        if "eta" in given or given.get("coherence") or any(stage.eta for stage in given.get("stages", ())):
            raise ValueError(f"eta and coherence set the rate of LMS. The learner {learner} needs neither.")
        if given.get("round_size", MIN_BATCH_ROUND) < MIN_BATCH_ROUND:
            raise ValueError(f"The learner {learner} needs a round_size of at least {MIN_BATCH_ROUND} games.")
        merged |= {
            "eta": None,
            "coherence": False,
            "round_size": max(MIN_BATCH_ROUND, merged.get("round_size", 0)),
        }
    usual = suited.get("lambda", Settings().lambda_)  # a run's own settings.toml always gives it
    if given.get("lambda", usual) != usual and merged.get("critic") != "lambda":
        raise ValueError("lambda is a setting of the lambda critic. Choose that critic too.")
    if merged.get("coherence") and "eta" not in merged:
        raise ValueError("coherence needs an eta: the rate at which every weight starts.")
    if "stages" not in given:  # what the user has fixed stays fixed
        fixed = {*given, *["eta"] * (learner != "lms")}
        stages = msgspec.to_builtins(merged.get("stages", ()))
        merged["stages"] = [
            {key: item for key, item in stage.items() if key not in fixed} for stage in stages
        ]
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
