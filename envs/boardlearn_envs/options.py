"""Parts that a game may have: dice, its own observation, and its own settings for the engine."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from boardlearn_envs.rules import Bytes, Floats, State


class Dice(NamedTuple):
    """For a game with chance, which may come before any move."""

    names: Sequence[str]
    """Each roll as it is written. A roll's number is its place here."""
    chances: Callable[[State, Floats], int]
    """Writes each roll's probability and returns their number: 0 if the board waits for no roll."""
    roll: Callable[..., State | None]
    """As `play`, for a roll's number. It may change the mover, end the game, or be followed by another."""
    read_roll: Callable[[str], str] | None = None
    """Plain Python: the name of the roll that a text means, if a roll can be written in several ways."""
    before_roll: Callable[[State], State] | None = None
    """Plain Python: a state without its roll, if `read_state` can give one whose dice are rolled."""


class Pruning(NamedTuple):
    """How boldly the engine cuts its search short. The margins are in Ṽ's units, where a win is worth 100."""

    cut_margin: float = 1.0
    """ProbCut trusts a shallow search that clears the bound by this much a ply. Infinity means never."""
    window: float = 3.0
    """Each deeper search first expects a value this near to the last: its aspiration window. 0 means none."""
    full_moves: int = 2
    """So many of a board's moves are searched to the full depth. Later ones are reduced."""
    fade: float = 0.25
    """The share of Ṽ that is gone when reversible plies reach their limit."""


class Observation(NamedTuple):
    """What an agent sees in an environment: an array of whole numbers from 0 to `most`."""

    shape: tuple[int, ...]
    write: Callable[[State, int, Bytes], None]
    """`write(state, viewer, seen)` fills in a flat array of zeros, for the side whose colour is `viewer`."""
    most: int = 1
