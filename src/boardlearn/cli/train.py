"""`boardlearn train`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypedDict, Unpack, get_args

import msgspec
from cyclopts import Parameter

from boardlearn.cli.output import columns, print_json, say
from boardlearn.cli.shared import Json, Workers, compile_notice, match_table
from boardlearn.training.settings import Settings, checked, read_config

if TYPE_CHECKING:
    from boardlearn.training.run import Run

FINAL_GAMES = 400  # against each baseline


def _option(field: msgspec.structs.FieldInfo) -> object:
    """Options arrive as text, and are checked as a file's settings are."""
    kind, meta = get_args(field.type)
    choices = (
        f" One of: {', '.join(get_args(kind))}." if isinstance(next(iter(get_args(kind)), 0), str) else ""
    )
    default = "" if field.default is None else f" [default: {field.default}]"
    return Annotated[str, Parameter(help=meta.description + choices + default, allow_leading_hyphen=True)]


Options = TypedDict("Options", {f.name: _option(f) for f in msgspec.structs.fields(Settings)}, total=False)  # type: ignore[misc]


def train(
    game: str | None = None,
    /,
    *,
    out: Path | None = None,
    config: Path | None = None,
    workers: Workers = None,
    json: Json = False,
    **options: Unpack[Options],
) -> None:
    """Learn a game by self-play. A preset, and each feature set, has defaults of its own.

    Parameters
    ----------
    game
        checkers (the default), tictactoe, connect-four or file.py:name.
    out
        The run's folder. By default, a new one in runs/.
    config
        A TOML file of settings, such as an earlier run's settings.toml. Options override it.
    """
    settings = _settings(config, checked(options))
    game = game or settings.get("game", "checkers")
    settings.pop("game", None)

    from boardlearn.arena.baselines import level_baselines, level_match
    from boardlearn.performance.workers import Threads
    from boardlearn.training import run as training
    from boardlearn.training.assembly import plan
    from boardlearn.training.folder import new_folder
    from boardlearn.training.metrics import TRUE_ERROR
    from boardlearn.user_code import game_for
    from boardlearn.weights import WEIGHTS_FILE

    with compile_notice():
        design = plan(game_for(game), settings, Threads(workers))
        baselines = level_baselines(design.features)
        say(_statement(design.record, baselines))
        out = out or new_folder(Path("runs"), design.features.game.name)
        try:
            run = training.train(game, out=out, workers=workers, progress=True, **settings)
        except training.Interrupted as stop:
            kept = (
                f"What {stop.run.games:,} games taught is in {out}."
                if stop.run.games
                else "Nothing was learned."
            )
            say(f"Interrupted. {kept}")
            sys.exit(130)
        matches = [
            level_match(run.value, name, FINAL_GAMES, design.settings.seed, workers) for name in baselines
        ]

    error = run.metrics[-1][TRUE_ERROR] ** 0.5 if TRUE_ERROR in run.metrics[-1] else None
    if json:
        report = {
            "games": run.games,
            "plies": run.plies,
            "seconds": run.seconds,
            "weights": str(out / WEIGHTS_FILE),
        }
        print_json(
            report
            | {
                "settings": run.settings,
                "error_against_V": error,
                "matches": [match.as_dict() for match in matches],
            }
        )
    else:
        print(f"\nLearned from {run.games:,} games ({run.plies:,} plies) in {run.seconds:.1f} s.\n")
        print(f"{_weights(run)}\n\n{match_table(matches)}\n")
        if error is not None:
            print(f"Ṽ is {error:.1f} from the true V (root mean square over all boards; a win is 100).\n")
        print(f"Saved in {out}")


def _settings(config: Path | None, options: dict[str, Any]) -> dict[str, Any]:
    settings = read_config(config) if config else {}
    if "games" in options or "seconds" in options:  # an option replaces the file's way of stopping
        settings = {key: item for key, item in settings.items() if key not in ("games", "seconds")}
    return settings | options


def _statement(record: dict[str, Any], baselines: list[str]) -> str:
    limits = [f"{record[unit]:,.15g} {unit}" for unit in ("games", "seconds") if unit in record]
    experience = " or ".join(limits) + ("" if "games" in record else " of games")
    return (
        f"Task T:        playing {record['game']}\n"
        f"Measure P:     the score against {', '.join(baselines)}\n"
        f"Experience E:  {experience} against {record.get('opponent', 'itself')}"
    )


def _weights(run: "Run") -> str:
    if max(run.value.features.sizes) > 1:
        weights, blocks = run.value.weights, len(run.value.features.names)
        return (
            f"  {len(weights):,} weights in {blocks} blocks, of which {(weights != 0).sum():,} were ever used"
        )
    rows = [
        (f"w{i}", name, f"{weight:+z.2f}") for i, (name, weight) in enumerate(run.value.named_weights.items())
    ]
    return columns(rows, "<<>")
