"""The `boardlearn` command. Each subcommand is a thin layer over the library, imported only when it runs."""

import atexit
import gc
import io
import sys
import warnings
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from boardlearn.cli.interrupts import exit_soon_after_ctrl_c

MISUSED = 2  # the exit status that shells expect
COMMANDS = {
    "train:train": "Learn a game by self-play.",
    "compare:compare": "Find out whether one design learns better than another.",
    "watching:lesson": "Work through one game of learning, step by step.",
    "matches:evaluate": "Play matches and rate a player.",
    "matches:tournament": "Play a round robin and rank the players.",
    "watching:explain": "Show why a player moves as it does.",
    "watching:play": "Play against a player in the browser.",
    "recorded:replay": "Check a file of recorded games: checkers (PDN) or backgammon (.mat).",
    "recorded:annotate": "Mark the mistakes in a file of recorded checkers games.",
    "tables:fit": "Fit a linear model to a table.",
    "tables:concept": "Learn a concept from a table of examples.",
}

app = App(
    name="boardlearn",
    help="Learn board games by self-play, as in Mitchell's Machine Learning.",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    print_error=False,
    exit_on_error=False,
)
for place, (function, summary) in enumerate(COMMANDS.items()):
    app.command(f"boardlearn.cli.{function}", name=function.split(":")[1], help=summary, sort_key=place)


def _misuse(error: CycloptsError) -> str:
    if not isinstance(error, UnusedCliTokensError):
        return str(error)
    command = " ".join(["boardlearn", *(error.command_chain or ())])
    words = ", ".join(map(repr, error.unused_tokens or ()))
    return f"{command} did not expect {words}. Put its option's name before each value: see {command} --help."


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs a command. A user's mistake is a ValueError or an OSError, and ends in one message."""
    if arguments is None:  # run as the command, and not called from another program
        exit_soon_after_ctrl_c()
        gc.set_threshold(100_000)  # importing and compiling make many objects, and little garbage
        atexit.register(gc.freeze)  # freeing every object one by one would delay the exit by a second
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # Ṽ, η and ⟨⟩ are in no legacy code page
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"Warning: {message}", file=sys.stderr)
            app(arguments)
    except CycloptsError as error:
        print(f"Error: {_misuse(error)}", file=sys.stderr)
        sys.exit(MISUSED)
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
    except MemoryError:
        sys.exit("Error: There is not enough memory.")
    except Exception as error:
        user_code = sys.modules.get("boardlearn.user_code")  # not every command loads it
        message = user_code.users_fault(error) if user_code else None
        if not (message or isinstance(error, ValueError)):
            raise
        sys.exit(f"Error: {message or error}")
