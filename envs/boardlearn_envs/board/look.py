"""The part of a game that says how its board is laid out, drawn and observed."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from boardlearn_envs.kernels.grid import Labels, Rows
from boardlearn_envs.kernels.rules import Bytes, State
from boardlearn_envs.picture import Picture


class Observation(NamedTuple):
    """What an agent sees in an environment: an array of whole numbers from 0 to `most`."""

    shape: tuple[int, ...]
    write: Callable[[State, int, Bytes], None]
    """`write(state, viewer, seen)` fills in a flat array of zeros, for the side whose colour is `viewer`."""
    most: int = 1


@dataclass(frozen=True, kw_only=True)
class Look:
    grid: Rows = ()
    """The bit of each cell, in rows from the top; None where no piece can stand.

    With a grid, a state's first word is the mover's pieces and its second is the opponent's. The game then
    needs no `possible`, `pieces`, `observation`, `diagram` or `draw`, though it may give them.
    """
    labels: Labels | None = None
    """What each cell is called, in rows as the first colour sees them. By default, the move that fills it."""
    drops: bool = False
    """Whether pieces are dropped into columns. The board is then drawn as Connect Four's is."""
    turns: bool = False
    """Whether the second colour's states show the board turned round."""
    symbols: tuple[str, str] = ("X", "O")
    """Each side's letter in a diagram. A second letter marks a king, whose bit is set in the third word."""
    kinds: tuple[str, str] = ("piece", "crowned piece")
    """What an ordinary piece on a grid is called, and what a king is called."""
    pieces: Callable[[State], tuple[Iterable[Hashable], Iterable[Hashable], Iterable[Hashable]]] | None = None
    """Where the mover's pieces are, the opponent's, and the kings."""
    observation: Observation | None = None
    diagram: Callable[[State], str] | None = None
    """The board as text."""
    draw: Callable[[State], Picture] | None = None
    """The board as a picture, of the same size for every state."""
    ending: Callable[[State, tuple[str, str]], tuple[str, int]] | None = None
    """`ending(state, sides)` says why a game is over, and sets a bit for each cell that decided it."""
    refusal: Callable[[State, int | None, int | None, int], str] | None = None
    """`refusal(state, source, target, hops)` says why a piece cannot go from one cell to another.

    Cells are given by their bits. `source` is None for a new piece, and `target` is None for a piece that has
    only been picked up. `hops` counts the hops of this move that have been made so far.
    """
    own_board: Callable[[Any], Any] | None = None
    """A subclass of `Board`, for a game whose places do not form a grid."""

    @property
    def has_kings(self) -> bool:
        return max(map(len, self.symbols)) > 1
