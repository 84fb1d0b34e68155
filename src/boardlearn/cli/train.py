"""`boardlearn train`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypedDict, Unpack, get_args

import msgspec
from cyclopts import Parameter

from boardlearn.cli.output import columns, print_json, say
from boardlearn.cli.shared import Dask, Json, Workers, compile_notice, match_table, open_workers
from boardlearn.training.settings import Settings, checked, read_config

if TYPE_CHECKING:
    from boardlearn.training.assembly import Plan
    from boardlearn.training.checkpoint import Run

FINAL_GAMES = 400  # against each baseline


def _option(field: msgspec.structs.FieldInfo) -> object:
    """Options arrive as text, and are checked as a file's settings are."""
    kind, meta = get_args(field.type)
    choices = (
        f" One of: {', '.join(get_args(kind))}." if isinstance(next(iter(get_args(kind)), 0), str) else ""
    )
    default = "" if field.default is None else f" [default: {field.default}]"
    return Annotated[str, Parameter(help=meta.description + choices + default, allow_leading_hyphen=True)]


_OPTIONS = {
    field.name: _option(field) for field in msgspec.structs.fields(Settings) if field.name != "stages"
}
Options = TypedDict("Options", _OPTIONS, total=False)  # type: ignore[misc]


def train(
    game: str | None = None,
    /,
    *,
    out: Path | None = None,
    config: Path | None = None,
    resume: Annotated[bool, Parameter(show_default=False)] = False,
    workers: Workers = None,
    dask: Dask = None,
    json: Json = False,
    **options: Unpack[Options],
) -> None:
    """Learn a game by self-play.

    Parameters
    ----------
    game
        checkers (the default), tictactoe, connect-four or file.py:name.
    out
        The run's folder. By default, a new one in runs/.
    config
        A TOML file of settings, such as an earlier run's settings.toml. Options override it.
    resume
        Go on with the run in --out, with its own settings. More --games or --seconds, in all, extend it.
    """
    settings = _settings(config, checked(options))
    game, _ = game or settings.get("game"), settings.pop("game", None)

    from boardlearn.storage.weights import WEIGHTS_FILE
    from boardlearn.training.folder import new_folder
    from boardlearn.training.metrics import TRUE_ERROR
    from boardlearn.training.run import Interrupted, carry_out, prepare

    with compile_notice(), open_workers(workers, dask) as pool:
        design = prepare(game, settings, pool, out, resume)
        say(_statement(design))
        out = out or new_folder(Path("runs"), design.features.game.name)
        try:
            run = carry_out(design, out, resume, progress=True)
        except Interrupted as stop:
            kept = f"What {stop.run.games:,} games taught is in {out}. Go on with --resume --out {out}"
            say(f"Interrupted. {kept if stop.run.games else 'Nothing was learned yet.'}")
            sys.exit(130)
        matches = [
            design.yardstick.match(run.value, name, FINAL_GAMES) for name in design.yardstick.baselines
        ]

    squared_error = run.metrics[-1].get(TRUE_ERROR)
    error = None if squared_error is None else squared_error**0.5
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


def _statement(design: "Plan") -> str:
    from boardlearn.pdn import RecordedGames

    record, source = design.record, design.modules.performance
    limits = [f"{record[unit]:,.15g} {unit}" for unit in ("games", "seconds") if unit in record]
    experience = " or ".join(limits) + ("" if "games" in record else " of games")
    if isinstance(source, RecordedGames):
        experience += f" from the {len(source):,} in {record['pdn']}"
        if left_out := source.left_out:
            experience += (
                f"\nLeft out:      {len(left_out):,} of the file's games. The first is {left_out[0]}"
            )
    else:
        experience += f" against {record.get('opponent', 'itself')}"
    return (
        f"Task T:        playing {design.features.game.name}\n"
        f"Measure P:     the score against {', '.join(design.yardstick.baselines)}\n"
        f"Experience E:  {experience}"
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
