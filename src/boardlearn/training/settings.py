"""A run's settings: the flat options that a user gives, and the struct for each module that they become."""

import difflib
import math
import re
import tomllib
from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Literal, NewType, get_args

import msgspec
from msgspec import Meta, Struct

from boardlearn.storage.migrations import VERSION, upgraded

LIMITS = {"games", "seconds"}
IN_A_FILE = "generator", "critic", "learner"  # the modules that file.py:name can name
# Digests are saved with the settings, so that a resume notices when a file or code that they name has
# changed. Beside each is how the error message describes that change.
DIGESTS = {
    "game_digest": "other rules for its game",
    "features_digest": "features that computed something else",
    "opponent_digest": "other weights for its opponent",
    "pdn_digest": "other recorded games",
}

Share = Annotated[float, Meta(ge=0, le=1)]
RoundSize = Annotated[int, Meta(ge=1, le=100_000)]
Rate = Annotated[float, Meta(gt=0, le=1e6)]
Reuse = Annotated[int, Meta(ge=0, le=32)]
Own = NewType("Own", str)  # the name of a user's object


class Stage(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Settings that change once a number of games has been played."""

    after: Annotated[int, Meta(ge=0)]
    round_size: RoundSize | None = None
    search: str | int | None = None
    exploration: Share | None = None
    all_rolls: bool | None = None
    eta: Rate | None = None
    reuse: Reuse | None = None


class Openings(Struct, frozen=True, tag_field="generator", tag="openings"):
    opening_plies: Annotated[int, Meta(ge=0, le=100)]


class Playing(Struct, frozen=True):
    search: str | int = "greedy"
    exploration: Share = 0.1
    all_rolls: bool = False
    opponent: str | None = None


class Recorded(Struct, frozen=True):
    pdn: str
    pdn_results: Literal["black-first", "white-first"] | None = None


class Lambda(Struct, frozen=True, tag_field="critic", tag="lambda", rename={"lambda_": "lambda"}):
    quiet_only: bool
    lambda_: Share = 0.7


class Replaying(Struct, frozen=True):
    replay: Annotated[int, Meta(ge=0, le=25_000_000)] = 0
    reuse: Reuse = 4


class LinearLMS(Struct, frozen=True, tag_field="learner", tag="lms"):
    hidden: Literal[0] = 0
    eta: Rate | None = None
    coherence: bool = False


class NeuralLMS(Struct, frozen=True, tag_field="learner", tag="lms"):
    hidden: Annotated[int, Meta(ge=0, le=4096)] = 0
    eta: Rate | None = None


class Deep(Struct, frozen=True, tag_field="learner", tag="deep"):
    hidden: Annotated[int, Meta(ge=1, le=4096)]
    eta: Rate | None = None


class Convolving(Struct, frozen=True, tag_field="learner", tag="convolutional"):
    channels: Literal[16, 32, 64] = 16
    eta: Rate | None = None


Learning = LinearLMS | NeuralLMS | Deep | Convolving


class Settings(Struct, frozen=True, kw_only=True):
    """The settings that have an effect on a run, and no others. A module that has none is just its name."""

    game: str
    features: str
    preset: Literal["default", "book", "strong"] = "default"
    games: Annotated[int, Meta(ge=1, le=10**15)] | None = 50_000
    seconds: Annotated[float, Meta(gt=0)] | None = None
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0
    round_size: RoundSize = 128
    monitor: list[str] | None = None
    snapshots: bool = False
    performance: Playing | Recorded | Own
    generator: Literal["initial", "openings", "random", "unplayed"] | Openings | Own | None = "openings"
    critic: Literal["successor", "outcome", "lambda"] | Lambda | Own = "successor"
    replay: Replaying | Literal[0] = 0
    learner: Literal["lms", "gd", "normal", "deep", "convolutional"] | Learning | Own = "lms"
    stages: Sequence[Stage] = ()
    own: list[str]
    """The parts that are a user's own code, and so cannot be made again from their saved names."""

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Settings":
        """Settings from flat options. Each module takes those that it uses, and the rest are dropped."""
        flat = DEFAULTS | dict(options)
        kinds = {"openings": Openings, "lambda": Lambda, "lms": NeuralLMS if flat["hidden"] else LinearLMS}
        kinds |= {"deep": Deep, "convolutional": Convolving}
        flat["stages"] = msgspec.convert(flat["stages"], list[Stage])
        flat["replay"] = msgspec.convert(flat, Replaying) if flat["replay"] else 0
        for role in IN_A_FILE:
            if role not in flat["own"] and flat[role] in kinds:
                flat[role] = msgspec.convert(flat, kinds[flat[role]])
        if "performance" not in flat["own"]:
            flat["performance"] = msgspec.convert(flat, Playing if flat["pdn"] is None else Recorded)
        if isinstance(flat["performance"], Recorded):
            flat["generator"] = None  # its boards would go unused
        return cls(**{name: flat[name] for name in cls.__struct_fields__})

    def flat(self) -> dict[str, Any]:
        """The settings as flat options. One that applies to this run but is unset has the value None."""
        flat: dict[str, Any] = {}
        for name, part in msgspec.to_builtins(self).items():
            flat |= part if isinstance(part, dict) else {name: part}
        return flat | {"own": [key for key in self.own if flat.get(key)]}

    def changes_after(self, games: int) -> dict[str, Any]:
        """The settings that the stages have changed once this many games have been played."""
        changes: dict[str, Any] = {}
        for stage in sorted(self.stages, key=lambda stage: stage.after):
            if stage.after <= games:
                changes |= msgspec.to_builtins(stage)
        return changes

    def round_size_after(self, games: int) -> int:
        return int(self.changes_after(games).get("round_size", self.round_size))

    @property
    def round_sizes(self) -> list[int]:
        """The first rounds' size, and that of each stage that the run can reach."""
        reached = (stage for stage in self.stages if stage.after < (self.games or math.inf))
        return [self.round_size, *(stage.round_size for stage in reached if stage.round_size)]

    @property
    def most_reuse(self) -> int:
        """The largest `reuse` of any stage, or 0 if no examples are kept."""
        return max([self.replay.reuse, *(stage.reuse or 0 for stage in self.stages)]) if self.replay else 0


# Each field is an option: of the command line, of TOML files and of `train()` alike.
OPTIONS = {
    field.encode_name: field
    for struct in (Settings, Openings, Playing, Recorded, Lambda, Replaying, Convolving, LinearLMS, NeuralLMS)
    for field in msgspec.structs.fields(struct)
    if field.name not in ("game", "performance", "own")
}
DEFAULTS: dict[str, Any] = {key: None if field.required else field.default for key, field in OPTIONS.items()}


def choices_of(key: str) -> list[str]:
    """The fixed words that an option chooses among, or [] if it is not such an option."""
    kind = OPTIONS[key].type
    return [word for one in (kind, *get_args(kind)) for word in get_args(one) if isinstance(word, str)]


def checked(given: Mapping[str, object]) -> dict[str, Any]:
    """Checks each option's name and range, and returns them in their standard spelling. None is left out."""
    known: dict[str, Any] = {}
    for spelling, setting in given.items():
        key = spelling.lower().replace("-", "_").removesuffix("_")
        if key not in OPTIONS:
            close = ["learner"] if key == "generalizer" else difflib.get_close_matches(key, OPTIONS, 1)
            hint = f"Did you mean {close[0]}?" if close else f"The settings are: {', '.join(OPTIONS)}."
            raise ValueError(f"There is no setting called {spelling!r}. {hint}")
        if key in known:
            raise ValueError(f"The setting {key} is given twice.")
        if setting is not None and not (key == "monitor" and setting is True):
            known[key] = _converted(key, _plain(setting))
    return known


def _converted(key: str, setting: object) -> object:
    from boardlearn.user_code import names_code  # which --help need not wait for

    if isinstance(setting, float) and not math.isfinite(setting):
        raise ValueError(f"{key} cannot be {setting}: expected a finite number.")
    if key == "monitor" and setting is False:
        return []
    if key == "monitor":  # one player, or several
        setting = [_plain(one) for one in (setting if isinstance(setting, list | tuple) else [setting])]
    if key == "search" and isinstance(setting, str):  # one spelling, so that two can be compared
        return int(setting) if setting.isdecimal() else setting.lower()
    if key in IN_A_FILE and isinstance(setting, str) and names_code(setting):
        return setting
    if choices := choices_of(key):
        if str(setting).lower() in choices:
            return str(setting).lower()
        cause = f"choose {', '.join(sorted(choices))}{' or file.py:name' if key in IN_A_FILE else ''}"
    else:
        try:
            return msgspec.to_builtins(msgspec.convert(setting, OPTIONS[key].type, strict=False))
        except msgspec.ValidationError as error:
            cause = re.sub(r"`| \| null", "", str(error)).lower()
    raise ValueError(f"{key} cannot be {setting!r}: {cause}.")


def _plain(setting: Any) -> object:
    """A path as text, and a NumPy number as Python's."""
    if isinstance(setting, PathLike):
        return fspath(setting)
    return setting.item() if hasattr(setting, "item") else setting


def overlaid(lower: Mapping[str, Any], upper: Mapping[str, Any]) -> dict[str, Any]:
    """`lower` overridden by `upper`. If `upper` sets `games` or `seconds`, both of `lower`'s are unset."""
    return {**lower, **(dict.fromkeys(LIMITS) if upper.keys() & LIMITS else {}), **upper}


def options_in(saved: Mapping[str, Any]) -> dict[str, Any]:
    """The options among a run's saved settings: not its digests, nor the names of a user's own parts."""
    if not isinstance(saved.get("own", []), list) or saved.get("format", 1) not in range(1, VERSION + 1):
        raise ValueError(
            f"These settings are damaged, or from a newer boardlearn. This one reads up to format {VERSION}."
        )
    notes = {"format", "game", "own", "start_digest", *DIGESTS, *saved.get("own", ())}
    return checked({key: item for key, item in saved.items() if key not in notes})


def read_config(path: Path) -> dict[str, Any]:
    """The options in a TOML file, with its `game` if it has one. A run's saved settings have a `format`."""
    try:
        table = upgraded(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        table |= {key.lower(): str(table.pop(key)) for key in list(table) if key.lower() == "game"}
        options = options_in(table)
        return table if "format" in table else options | {"game": table.get("game")}
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
