"""`boardlearn train`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypedDict, Unpack

from cyclopts import Group, Parameter

from boardlearn.cli.ahead import compiling_ahead
from boardlearn.cli.interrupts import INTERRUPTED
from boardlearn.cli.shared import (
    Dask,
    Json,
    Workers,
    compile_notice,
    match_table,
    open_workers,
    print_json,
    say,
)
from boardlearn.display import columns
from boardlearn.training.settings import DEFAULTS, IN_A_FILE, checked, choices_of, overlaid, read_config

if TYPE_CHECKING:
    from boardlearn.training.checkpoint import Run
    from boardlearn.training.plan import Plan


_RUN, _VALUE, _PLAY, _CRITIC, _LEARNER, _OUTPUT = map(
    Group.create_ordered, ("The run", "Ṽ", "The games", "The critic", "The learner", "Watching and saving")
)
# Each option's group in --help, the word for its value, and its meaning.
_HELP = {
    "preset": (_RUN, "NAME", "A set of defaults: book is chapter 1's design, and strong is our best."),
    "games": (_RUN, "INT", "Stop after this many games."),
    "seconds": (_RUN, "NUMBER", "Stop after this many seconds of learning."),
    "seed": (_RUN, "INT", "The random seed, from which all of the run's randomness comes."),
    "round_size": (_RUN, "INT", "Games between updates of Ṽ."),
    "features": (
        _VALUE,
        "NAME",
        "A built-in feature set, or file.py:name. A set may change the other options' defaults. "
        "By default, the game's first set, or the one that suits the preset.",
    ),
    "hidden": (_VALUE, "INT", "Hidden units, which make Ṽ a network. With 0 it is linear."),
    "channels": (_VALUE, "INT", "The width of a convolutional network: 16, 32 or 64."),
    "generator": (
        _PLAY,
        "NAME",
        "Where games start: from the initial board, a random opening, any board of a random game, "
        "or a move that the last round left unplayed.",
    ),
    "opening_plies": (_PLAY, "INT", "Random plies in an opening. By default, as many as suit the game."),
    "search": (
        _PLAY,
        "SEARCH",
        "How Ṽ picks its moves: greedy, a number of plies to look ahead, or a budget such as 2000nodes.",
    ),
    "exploration": (_PLAY, "NUMBER", "The share of moves made at random."),
    "all_rolls": (
        _PLAY,
        "BOOL",
        "true or false: whether every possible roll of the dice is searched, to take luck out of V_train.",
    ),
    "opponent": (_PLAY, "PLAYER", "A fixed player to learn against, in place of self-play."),
    "pdn": (_PLAY, "PATH", "A PDN file of checkers games to learn from, in place of playing."),
    "pdn_results": (
        _PLAY,
        "ORDER",
        "Whose score comes first in a PDN result such as 1-0. By default, judged from the final boards.",
    ),
    "critic": (
        _CRITIC,
        "NAME",
        "Where a board's training value comes from: Ṽ of the same side's next board (the book's rule), "
        "the game's outcome, or the λ-return.",
    ),
    "lambda_": (
        _CRITIC,
        "NUMBER",
        "λ of the lambda critic: 0 trusts only the search, and 1 only the game's result.",
    ),
    "quiet_only": (
        _CRITIC,
        "BOOL",
        "true or false: whether the lambda critic leaves out boards with a capture pending.",
    ),
    "replay": (_CRITIC, "INT", "How many of the latest examples to keep, and learn from again."),
    "reuse": (
        _CRITIC,
        "INT",
        "With --replay: how many kept examples are learned for each new one. With 0, none are kept.",
    ),
    "learner": (
        _LEARNER,
        "NAME",
        "How Ṽ is fitted: by LMS, gradient descent or the normal equation, "
        "or as a network with two hidden layers (deep) or a convolutional one.",
    ),
    "eta": (
        _LEARNER,
        "NUMBER",
        "A fixed learning rate η, for lms or a network. By default the learner chooses its own step sizes.",
    ),
    "coherence": (_LEARNER, "BOOL", "true or false: whether each weight of LMS has its own rate, up to η."),
}


def _option(name: str, group: Group, metavar: str, text: str) -> object:
    """The annotated type of one option. It is text, which is later checked as a file's settings are."""
    key = name.removesuffix("_")
    if choices := choices_of(key):
        text += f" One of: {', '.join(choices)}{', file.py:name' if key in IN_A_FILE else ''}."
    if DEFAULTS[key] is not None:
        text += f" [default: {str(DEFAULTS[key]).lower()}]"
    return Annotated[str, Parameter(help=text, group=group, metavar=metavar, allow_leading_hyphen=True)]


Options = TypedDict("Options", {name: _option(name, *_HELP[name]) for name in _HELP}, total=False)  # type: ignore[misc]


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
        checkers (the default), tictactoe, connect-four, backgammon, openspiel:NAME or file.py:name.
    out
        The run's folder. By default, a new one in runs/.
    config
        A TOML file of settings, such as an earlier run's settings.toml. Options override it.
    resume
        Continue the run in --out, with its saved settings.
        To extend it, give --games or --seconds as the new total.
    monitor
        A player to measure Ṽ against as it learns. Repeat it for several. By default, the game's baselines.
    no_monitor
        Play no matches to measure Ṽ, during the run or after it.
    snapshots
        Save the weights in the run's snapshots/ each time that a row is added to metrics.csv.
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
    from boardlearn.training.checkpoint import new_folder
    from boardlearn.training.monitor import TRUE_ERROR
    from boardlearn.training.run import Interrupted, carry_out, notes_on, prepare

    with compile_notice(), open_workers(workers, dask) as pool, compiling_ahead(pool.count):
        design = prepare(game, settings, pool, out, resume, earlier)
        say(_learning_problem(design))
        for remark in design.remarks():
            say(remark)
        out = out or new_folder(Path("runs"), design.features.game.name)
        try:
            run = carry_out(design, out, resume, progress=True)
        except Interrupted as stop:
            kept = f"What {stop.run.games:,} games taught is in {out}. Go on with --resume --out {out}"
            say(f"Interrupted. {kept if stop.run.games else 'Nothing was learned yet.'}")
            sys.exit(INTERRUPTED)
        matches = design.monitor.final_matches(run.value, run.seconds)
        gain = run.halfway and design.monitor.gain(run.value, run.halfway, run.seconds)

    notes = [*notes_on(run, design), *design.monitor.notes_on(matches)]
    squared_error = run.metrics[-1].get(TRUE_ERROR)
    error = None if squared_error is None else squared_error**0.5
    if json:
        report: dict[str, Any] = {"games": run.games, "plies": run.plies, "seconds": run.seconds}
        notes += [*run.value.game.surprises(), *run.surprises]
        report |= {
            "compiled": run.value.game.compiled,
            "sees": design.sight(),
            "gain": gain and gain.as_dict(),
        }
        saved = {"weights": str(out / WEIGHTS_FILE), "settings": run.settings, "error_against_V": error}
        print_json(report | saved | {"matches": [match.as_dict() for match in matches], "notes": notes})
    else:
        print(f"\nLearned from {run.games:,} games ({run.plies:,} plies) in {run.seconds:.1f} s.\n")
        print(f"{_weights(run)}\n")
        if matches:
            print(f"{match_table(matches)}\n")
        if gain:
            print(f"{gain}\n")
        for note in notes:
            print(f"{note}\n")
        if error is not None:
            print(f"Ṽ is {error:.1f} from the true V (root mean square over all boards; a win is 100).\n")
        print(f"Saved in {out}")


def _learning_problem(design: "Plan") -> str:
    """The run as the book states a learning problem: its task, its measure and its experience."""
    flat = design.settings.flat()
    source: Any = design.modules.performance
    limits = [f"{flat[unit]:,.15g} {unit}" for unit in ("games", "seconds") if flat[unit]]
    experience = " or ".join(limits) + ("" if flat["games"] else " of games")
    if "pdn" in flat:
        experience += f" from the {len(source):,} in {source.path}"
        if left_out := source.left_out:
            experience += (
                f"\nLeft out:      {len(left_out):,} of the file's games. The first is {left_out[0]}"
            )
    else:
        experience += f" against {flat.get('opponent') or 'itself'}"
    opponents = ", ".join(design.monitor.opponents)
    measure = f"the score against {opponents}" if opponents else "not measured in this run"
    lines = [
        f"Task T:        playing {design.features.game.name}",
        f"Measure P:     {measure}",
        f"Experience E:  {experience}",
    ]
    if seen := design.sight():
        lines.append(f"Ṽ sees:        {seen}")
    return "\n".join(lines)


def _weights(run: "Run") -> str:
    if run.settings.get("hidden") and (units := getattr(run.value.model, "units", None)):
        inputs, weights = len(run.value.features), run.value.weights
        return f"  A network of {inputs:,} inputs and {units} hidden units: {len(weights):,} weights"
    if channels := run.settings.get("channels"):
        return f"  A convolutional network of {channels} channels: {len(run.value.weights):,} weights"
    if max(run.value.features.sizes) > 1:
        weights, blocks = run.value.weights, len(run.value.features.names)
        return (
            f"  {len(weights):,} weights in {blocks} blocks, of which {(weights != 0).sum():,} were ever used"
        )
    rows = [
        (f"w{i}", name, f"{weight:+z.2f}") for i, (name, weight) in enumerate(run.value.named_weights.items())
    ]
    return columns(rows, "<<>")
