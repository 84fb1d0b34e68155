"""How the scripts in this folder are run."""

import io
import sys
from collections.abc import Callable

import cyclopts


def run(main: Callable[..., None]) -> None:
    """Calls `main` with the command line's options."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # Ṽ, η and ⟨⟩ are in no legacy code page
    cyclopts.run(main)
