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

from boardlearn.storage.migrations import VERSION, upgraded

MAX_ROUND = 100_000
LIMITS = {"games", "seconds"}
# The settings of the run as a whole. The rest belong to its modules.
OF_THE_RUN = {"preset", *LIMITS, "seed", "round_size", "replay", "monitor", "snapshots"}

IN_A_FILE = "generator", "critic", "learner"  # the modules that file.py:name can name

# Saved with the settings, so that a resume notices when a file or code that they name has changed.
DIGESTS = {
    "pdn_digest": "other recorded games",
    "opponent_digest": "other weights for its opponent",
    "game_digest": "other rules for its game",
    "features_digest": "features that computed something else",
}

Share = Annotated[float, Meta(ge=0, le=1)]
RoundSize = Annotated[int, Meta(ge=1, le=MAX_ROUND)]
Rate = Annotated[float, Meta(gt=0, le=1e6)]


class Stage(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Settings that change once a number of games has been played."""

    after: Annotated[int, Meta(ge=0)]
    round_size: RoundSize | None = None
    search: str | int | None = None
    exploration: Share | None = None
    eta: Rate | None = None
    reuse: Annotated[int, Meta(ge=0, le=32)] | None = None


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
    hidden: Annotated[
        int, Meta(ge=0, le=4096, description="Hidden units, which make Ṽ a network. With 0 it is linear.")
    ] = 0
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
    quiet_only: Annotated[
        bool | None,
        Meta(
            description="true or false: whether the lambda critic leaves out boards with a capture "
            "pending. By default it does, unless play is greedy, or at one ply on named features."
        ),
    ] = None
    replay: Annotated[
        int,
        Meta(
            ge=0, le=25_000_000, description="How many of the latest examples to keep, and learn from again."
        ),
    ] = 0
    reuse: Annotated[
        int,
        Meta(
            ge=0, le=32, description="Kept examples that are learned for each new one. With 0, none are kept."
        ),
    ] = 4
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
    pdn_results: Annotated[
        Literal["black-first", "white-first"] | None,
        Meta(
            description="Whose score comes first in the file's 1-0: black-first or white-first. "
            "By default its final boards tell."
        ),
    ] = None
    stages: Annotated[
        tuple[Stage, ...],
        Meta(description="Later changes of round_size, search, exploration, eta and reuse."),
    ] = ()
    monitor: Annotated[
        tuple[str, ...] | None,
        Meta(description="The players to measure Ṽ against. By default, the game's baselines."),
    ] = None
    snapshots: Annotated[bool, Meta(description="Keep the weights at each row of metrics.csv.")] = False

    def after(self, games: int) -> "Settings":
        """These settings as the stages have changed them by then."""
        if not self.stages:
            return self
        changes: dict[str, Any] = {}
        for stage in sorted(self.stages, key=lambda stage: stage.after):
            changes |= msgspec.to_builtins(stage) if stage.after <= games else {}
        changes.pop("after", None)
        return msgspec.structs.replace(self, **changes)

    def round_size_after(self, games: int) -> int:
        return self.after(games).round_size

    @property
    def round_sizes(self) -> list[int]:
        """The first rounds' size, and that of each stage that the run can reach."""
        reached = (stage for stage in self.stages if stage.after < (self.games or math.inf))
        return [self.round_size, *(stage.round_size for stage in reached if stage.round_size)]

    @property
    def most_reuse(self) -> int:
        """The largest `reuse` of any stage, or 0 if no examples are kept."""
        return max([self.reuse, *(stage.reuse or 0 for stage in self.stages)]) if self.replay else 0

    def as_dict(self) -> dict[str, Any]:
        table: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return table


_FIELDS = {field.encode_name: field for field in msgspec.structs.fields(Settings)}


def checked(given: Mapping[str, object]) -> dict[str, Any]:
    """These settings under their proper names, once each is known to be in range. None means not given."""
    known: dict[str, Any] = {}
    for spelling, setting in given.items():
        key = spelling.lower().replace("-", "_").removesuffix("_")
        if key not in _FIELDS:
            close = ["learner"] if key == "generalizer" else difflib.get_close_matches(key, _FIELDS, 1)
            hint = f"Did you mean {close[0]}?" if close else f"The settings are: {', '.join(_FIELDS)}."
            raise ValueError(f"There is no setting called {spelling!r}. {hint}")
        if key in known:
            raise ValueError(f"The setting {key} is given twice.")
        if setting is not None:
            known[key] = _converted(key, setting.item() if hasattr(setting, "item") else setting)
    return known


def _converted(key: str, setting: object) -> object:
    from boardlearn.user_code import names_code  # which --help need not wait for

    kind = _FIELDS[key].type
    if isinstance(setting, float) and not math.isfinite(setting):
        raise ValueError(f"{key} cannot be {setting}: expected a finite number.")
    if key == "monitor":  # one player, or several
        setting = [
            _path_as_text(one) for one in (setting if isinstance(setting, list | tuple) else [setting])
        ]
    setting = _path_as_text(setting)
    if key in IN_A_FILE and isinstance(setting, str) and names_code(setting):
        return setting
    info = msgspec.inspect.type_info(kind).type  # type: ignore[attr-defined]
    options = getattr(getattr(info, "types", [info])[0], "values", None)
    try:
        return msgspec.convert(str(setting).lower() if options else setting, kind, strict=False)
    except msgspec.ValidationError as error:
        cause = f"choose {', '.join(options)}" if options else re.sub(r"`| \| null", "", str(error)).lower()
        cause += " or file.py:name" if key in IN_A_FILE else ""
        raise ValueError(f"{key} cannot be {setting!r}: {cause}.") from None


def _path_as_text(setting: object) -> object:
    return fspath(setting) if isinstance(setting, PathLike) else setting


def overlaid(lower: Mapping[str, Any], upper: Mapping[str, Any]) -> dict[str, Any]:
    """Some settings laid over others. Either limit replaces the lower ones' way of stopping."""
    return {**lower, **(dict.fromkeys(LIMITS) if upper.keys() & LIMITS else {}), **upper}


def settings_in(record: Mapping[str, Any]) -> dict[str, Any]:
    """The settings in a run's record, without its notes, or the labels of a user's own parts."""
    if not isinstance(record.get("own", []), list) or record.get("format", 1) not in range(1, VERSION + 1):
        raise ValueError(
            f"These settings are damaged, or from a newer boardlearn. This one reads up to format {VERSION}."
        )
    notes = {"format", "game", "own", "start_digest", *DIGESTS, *record.get("own", ())}
    return checked({key: item for key, item in record.items() if key not in notes})


def read_config(path: Path) -> dict[str, Any]:
    """The settings in a TOML file, with its `game` if it has one. A run's own record has a `format` too."""
    try:
        table = upgraded(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        table |= {key.lower(): str(table.pop(key)) for key in list(table) if key.lower() == "game"}
        settings = settings_in(table)
        return table if "format" in table else settings | {key: table[key] for key in table.keys() & {"game"}}
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
