"""How commands print: results go to standard output, progress to standard error."""

import json
import sys
from collections.abc import Mapping

from boardlearn.display import columns as columns


def say(message: str) -> None:
    print(message, file=sys.stderr)


def print_json(report: Mapping[str, object]) -> None:
    print(json.dumps(report, indent=2, allow_nan=False))
