"""Whose score comes first in `1-0`. PDN says Black's, but some programs write White's."""

from typing import Literal

Order = Literal["black-first", "white-first"]

REVERSED = {"1-0": "0-1", "0-1": "1-0"}
