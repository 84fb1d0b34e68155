"""The parts of a `Game`: its rules, its notation and advice to a search. Its `Look` is in `board/`.

A state is some integers, of which the last is the colour of the side to move, 0 or 1. The others mean what
the game likes, unless it has a `grid`. A move is a non-negative integer. Functions are compiled by Numba,
except those that deal in text, pictures and sets.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from boardlearn_envs.board.look import Look
from boardlearn_envs.kernels.fields import Field
from boardlearn_envs.kernels.hops import Hops
from boardlearn_envs.kernels.rules import MAX_MOVES, MAX_ROLLS, PLAYING, Floats, Ints
from boardlearn_envs.kernels.states import MAX_WORDS, State
from boardlearn_jit.bits import signed


class Dice(NamedTuple):
    """For a game with chance, which may come before any move."""

    names: Sequence[str]
    """Each roll as it is written. A roll's number is its place here."""
    chances: Callable[[State, Floats], int]
    """Writes each roll's probability and returns their number: 0 if the board waits for no roll."""
    roll: Callable[..., State | None]
    """Like `play`, for a roll's number. A roll may change the mover, end the game, or lead to another."""
    read_roll: Callable[[str], str] | None = None
    """Plain Python: the name of the roll that a text means, if a roll can be written in several ways."""
    before_roll: Callable[[State], State] | None = None
    """Plain Python: a state without its roll, if `read_state` can give one whose dice are rolled."""


class Pruning(NamedTuple):
    """How boldly the engine cuts its search short. The margins are in Ṽ's units, where a win is worth 100."""

    cut_margin: float = 1.0
    """ProbCut trusts a shallow search that beats the bound by this much per ply. Infinity turns it off."""
    window: float = 3.0
    """The aspiration window: each deeper search first expects a value this near the last. 0 turns it off."""
    full_moves: int = 2
    """The number of a board's moves that are searched to the full depth. Later ones are reduced."""
    fade: float = 0.25
    """Ṽ shrinks as reversible plies add up towards a draw. This is the share that is lost at their limit."""


@dataclass(frozen=True, kw_only=True)
class Rulebook:
    start: State = (0, 0, 0, 0)
    legal_moves: Callable[[State, Ints], int]
    """Writes the moves into the array and returns their number, which is 0 once the game is over."""
    play: Callable[..., State | None]
    """`play(state, move)` gives the next state, with any mover. Unless a state has four words, it is
    `play(state, move, after)`, and changes `after`, which begins as a copy of the state."""
    status: Callable[[State], int]
    """PLAYING, or FORCED where a search must go on. Once the game is over, the points of the side to move:
    LOST, DRAWN and WON are −1, 0 and 1."""
    most_moves: int = 256
    """The most legal moves that a board can have."""
    most_points: int = 1
    """The most that a game can be won by."""
    dice: Dice | None = None
    irreversible: Callable[[State, int], bool] | None = None
    """Whether no earlier board can recur after this move. By default every move is irreversible."""
    repetitions: int = 0
    """The game is drawn when a board occurs this many times."""
    reversible_plies: int = 0
    """The game is drawn after this many reversible plies in a row."""
    count_moves: Callable[[State], int] | None = None
    """Counts the legal moves without listing them, for `perft`. It may return −1 to have them listed."""
    possible: Callable[[State], bool] | None = None
    """Whether a state is one that the rules can safely be given."""
    fields: Sequence[Field] | None = None
    """Where the numbers to learn from lie, in a state that stands for an object. None in a packed game."""
    usual_moves: int = 0
    """The room for moves that is usually enough, or 0 for `most_moves`.

    If it is set, `legal_moves` must return the full count even when it is given too little room.
    """

    def __post_init__(self) -> None:
        object.__setattr__(self, "start", tuple(map(signed, self.start)))

    @property
    def most_rolls(self) -> int:
        """The room that `chances` is given."""
        return max(len(self.dice.names), 256) if self.dice else 0


@dataclass(frozen=True, kw_only=True)
class Notation:
    """How sides, moves and positions are written: as text, and as an environment's actions."""

    sides: tuple[str, str] = ("X", "O")
    actions: int
    """The size of an environment's action space. Unless the game has `hops`, a move is its action."""
    hops: Hops | None = None
    write_move: Callable[[State, int], str] | None = None
    """By default a move is written as its number, counting from 1."""
    move_order: Callable[[State, int], int] | None = None
    """A key that sorts moves as their texts sort. With it, a move's text is made only when it is needed."""
    read_move: Callable[[State, str, Iterable[int]], list[int]] | None = None
    """The legal moves that a text can mean. By default, the one that is written that way.

    It may raise a ValueError that says why the text is no legal move.
    """
    write_state: Callable[[State], str] | None = None
    """By default a position is written as the moves played."""
    read_state: Callable[[str], State] | None = None
    left_out: Callable[[str], str] | None = None
    """A note on anything in a position's text that this game ignores, such as a doubling cube, or ""."""


@dataclass(frozen=True, kw_only=True)
class Advice:
    """What suits the game in a search or a run. None of it changes the rules."""

    opening_plies: int = 2
    """The number of random plies that makes a varied and still fair opening."""
    pruning: Pruning = Pruning()  # noqa: RUF009 (a tuple)
    seconds: float | None = None
    """A run's default length, for a game whose speed cannot be foreseen, so that no number of games suits."""

    def __post_init__(self) -> None:
        margin, window, full_moves, fade = self.pruning  # Kernels are compiled for just these types.
        pruning = Pruning(float(margin), float(window), int(full_moves), float(fade))
        object.__setattr__(self, "pruning", pruning)


def check_parts(name: str, rules: Rulebook, notation: Notation, look: Look) -> None:
    """Refuses parts that are incomplete, or that do not fit each other."""
    if look.labels is not None and (not len(look.grid) or [*map(len, look.labels)] != [*map(len, look.grid)]):
        raise ValueError(f"The labels of {name} need a grid, and must have its rows and columns.")
    if not len(look.grid) and (look.turns or look.drops):
        raise ValueError(f"{name} has no grid, so it can set neither `turns` nor `drops`.")
    names = rules.dice.names if rules.dice else ["none"]
    plain = all(isinstance(name, str) and re.fullmatch(r"[^\s:,]+", name) for name in names)
    if not (plain and 1 <= len(set(names)) == len(names) <= MAX_ROLLS):
        raise ValueError(
            f"The dice of {name} need from 1 to {MAX_ROLLS} different names, "
            "each a string with no space, comma or colon."
        )
    if look.observation and not 1 <= look.observation.most <= 127:
        raise ValueError(f"The observation of {name} is stored as int8, so `most` must be from 1 to 127.")
    if not 2 <= len(rules.start) <= MAX_WORDS or rules.start[-1] not in (0, 1):
        raise ValueError(
            f"The start of {name} must be from 2 to {MAX_WORDS:,} integers, the last being "
            f"a colour, 0 or 1. It has {len(rules.start):,}."
        )
    if len(rules.start) != 4 and (len(look.grid) or notation.hops):
        raise ValueError(f"{name} has a grid or hops, so its state must be four integers.")
    if bool(rules.repetitions or rules.reversible_plies) != bool(rules.irreversible):
        raise ValueError(f"{name} needs both irreversible() and a draw rule, or neither.")
    if bool(notation.read_state) != bool(notation.write_state):
        raise ValueError(f"{name} needs both read_state() and write_state(), or neither.")
    if not (1 <= rules.most_moves <= MAX_MOVES and 1 <= rules.most_points < PLAYING):
        raise ValueError(
            f"{name} needs most_moves from 1 to {MAX_MOVES:,} and most_points from 1 to {PLAYING - 1}."
        )
