"""`boardlearn train`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypedDict, Unpack, get_args

import msgspec
from cyclopts import Group, Parameter

from boardlearn.cli.interrupts import INTERRUPTED
from boardlearn.cli.output import columns, print_json, say
from boardlearn.cli.shared import Dask, Json, Workers, compile_notice, match_table, open_workers
from boardlearn.training.settings import IN_A_FILE, Settings, checked, overlaid, read_config

if TYPE_CHECKING:
    from boardlearn.training.checkpoint import Run
    from boardlearn.training.plan import Plan


_RUN, _VALUE, _PLAY, _CRITIC, _LEARNER, _OUTPUT = map(
    Group.create_ordered, ("The run", "Ṽ", "The games", "The critic", "The learner", "Watching and saving")
)
# The settings that are options, with what --help calls their values.
_SETTINGS = {
    _RUN: {"preset": "NAME", "games": "INT", "seconds": "NUMBER", "seed": "INT", "round_size": "INT"},
    _VALUE: {"features": "NAME", "hidden": "INT"},
    _PLAY: {
        "generator": "NAME",
        "opening_plies": "INT",
        "search": "SEARCH",
        "exploration": "NUMBER",
        "opponent": "PLAYER",
        "pdn": "PATH",
        "pdn_results": "ORDER",
    },
    _CRITIC: {"critic": "NAME", "lambda_": "NUMBER", "quiet_only": "BOOL", "replay": "INT", "reuse": "INT"},
    _LEARNER: {"learner": "NAME", "eta": "NUMBER", "coherence": "BOOL"},
}


def _option(name: str, group: Group, metavar: str) -> object:
    """Options arrive as text, and are checked as a file's settings are."""
    field = next(field for field in msgspec.structs.fields(Settings) if field.name == name)
    kind, meta = get_args(field.type)
    names = [choice for choice in get_args(kind) if isinstance(choice, str)]
    names += ["file.py:name"] if name in IN_A_FILE else []
    choices = f" One of: {', '.join(names)}." if names else ""
    default = "" if field.default is None else f" [default: {str(field.default).lower()}]"
    text = meta.description + choices + default
    return Annotated[str, Parameter(help=text, group=group, metavar=metavar, allow_leading_hyphen=True)]


_OPTIONS = {
    name: _option(name, group, word) for group, words in _SETTINGS.items() for name, word in words.items()
}
Options = TypedDict("Options", _OPTIONS, total=False)  # type: ignore[misc]


def train(
    game: str | None = None,
    *,
    config: Annotated[Path | None, Parameter(group=_RUN)] = None,
    resume: Annotated[bool, Parameter(group=_RUN, show_default=False)] = False,
    workers: Annotated[Workers, Parameter(group=_RUN)] = None,
    dask: Annotated[Dask, Parameter(group=_RUN)] = None,
    out: Annotated[Path | None, Parameter(group=_OUTPUT)] = None,
    monitor: Annotated[list[str] | None, Parameter(group=_OUTPUT, metavar="PLAYER")] = None,
    no_monitor: Annotated[bool, Parameter(group=_OUTPUT, show_default=False)] = False,
    snapshots: Annotated[bool, Parameter(group=_OUTPUT, show_default=False)] = False,
    json: Annotated[Json, Parameter(group=_OUTPUT)] = False,
    **options: Unpack[Options],
) -> None:
    """Learn a game by self-play.

    Parameters
    ----------
    game
        checkers (the default), tictactoe, connect-four, backgammon or file.py:name.
    out
        The run's folder. By default, a new one in runs/.
    config
        A TOML file of settings, such as an earlier run's settings.toml. Options override it.
    resume
        Go on with the run in --out, with its own settings. More --games or --seconds, in all, extend it.
    monitor
        A player to measure Ṽ against as it learns. Repeat it for several. By default, the game's baselines.
    no_monitor
        Play no matches.
    snapshots
        Keep the weights at each row of metrics.csv, in the run's snapshots/.
    """
    if monitor and no_monitor:
        raise ValueError("Give --monitor or --no-monitor, but not both.")
    settings = checked({**options, "monitor": [] if no_monitor else monitor, "snapshots": snapshots or None})
    file = read_config(config) if config else {}
    earlier = file if "format" in file else None
    if not earlier:
        named, settings = file.pop("game", None), overlaid(file, settings)
        game = game or named

    from boardlearn.storage.weights import WEIGHTS_FILE
    from boardlearn.training.folder import new_folder
    from boardlearn.training.monitor import TRUE_ERROR
    from boardlearn.training.run import Interrupted, carry_out, prepare

    with compile_notice(), open_workers(workers, dask) as pool:
        design = prepare(game, settings, pool, out, resume, earlier)
        say(_learning_problem(design))
        out = out or new_folder(Path("runs"), design.features.game.name)
        try:
            run = carry_out(design, out, resume, progress=True)
        except Interrupted as stop:
            kept = f"What {stop.run.games:,} games taught is in {out}. Go on with --resume --out {out}"
            say(f"Interrupted. {kept if stop.run.games else 'Nothing was learned yet.'}")
            sys.exit(INTERRUPTED)
        matches = design.monitor.final_matches(run.value, run.seconds)

    notes = [*design.notes, *design.monitor.notes_on(matches)]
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
                "notes": notes,
            }
        )
    else:
        print(f"\nLearned from {run.games:,} games ({run.plies:,} plies) in {run.seconds:.1f} s.\n")
        print(f"{_weights(run)}\n")
        if matches:
            print(f"{match_table(matches)}\n")
        for note in notes:
            print(f"{note}\n")
        if error is not None:
            print(f"Ṽ is {error:.1f} from the true V (root mean square over all boards; a win is 100).\n")
        print(f"Saved in {out}")


def _learning_problem(design: "Plan") -> str:
    """The run as the book states a learning problem: its task, its measure and its experience."""
    from boardlearn.pdn import RecordedGames

    record, source = design.record, design.modules.performance
    limits = [f"{record[unit]:,.15g} {unit}" for unit in ("games", "seconds") if record[unit]]
    experience = " or ".join(limits) + ("" if record["games"] else " of games")
    if isinstance(source, RecordedGames):
        experience += f" from the {len(source):,} in {record['pdn']}"
        if left_out := source.left_out:
            experience += (
                f"\nLeft out:      {len(left_out):,} of the file's games. The first is {left_out[0]}"
            )
    else:
        experience += f" against {record['opponent'] or 'itself'}"
    opponents = ", ".join(design.monitor.opponents)
    return (
        f"Task T:        playing {design.features.game.name}\n"
        f"Measure P:     {f'the score against {opponents}' if opponents else 'not measured in this run'}\n"
        f"Experience E:  {experience}"
    )


def _weights(run: "Run") -> str:
    if hidden := run.settings.get("hidden"):
        inputs, weights = len(run.value.features), run.value.weights
        return f"  A network of {inputs:,} inputs and {hidden:,} hidden units: {len(weights):,} weights"
    if max(run.value.features.sizes) > 1:
        weights, blocks = run.value.weights, len(run.value.features.names)
        return (
            f"  {len(weights):,} weights in {blocks} blocks, of which {(weights != 0).sum():,} were ever used"
        )
    rows = [
        (f"w{i}", name, f"{weight:+z.2f}") for i, (name, weight) in enumerate(run.value.named_weights.items())
    ]
    return columns(rows, "<<>")
