"""What a game's moves call its cells: a1, or 2,3, or a number, or a column."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from string import ascii_lowercase
from typing import Literal, NamedTuple

import numpy as np

from boardlearn_envs.kernels.rules import Ints
from boardlearn_envs.objects.shown.contents import Changes

ALPHABETS = ascii_lowercase, ascii_lowercase.replace("i", "")  # Go has no column I.
MOVES_TRIED = 300
# The share of moves that must change the cells that they name. It is well below 1, since a move may put a
# piece on the named cell and then shift it.
FEWEST_RIGHT = 0.6


def _squares(text: str) -> list[str]:
    return re.findall(r"[a-z]\d+", text.lower())


def _numbers(text: str) -> list[str]:
    return re.findall(r"\d+", text)


def _first_number(text: str) -> list[str]:
    return _numbers(text)[:1]


def _pairs(text: str) -> list[str]:
    numbers = _numbers(text)
    return [f"{row},{column}" for row, column in zip(numbers[::2], numbers[1::2], strict=False)]


class Naming(NamedTuple):
    """One way in which moves might name cells."""

    kind: Literal["squares", "pairs", "numbers", "columns"]
    grid: Ints
    """The cells, turned so that their names count along its rows and down its columns."""
    cells: dict[str, list[int]]
    """The cells that have each name."""
    names_in: Callable[[str], list[str]]

    def named_by(self, text: str) -> list[list[int]]:
        """For each name in a move's text, the cells that have it."""
        return [self.cells[name] for name in self.names_in(text) if name in self.cells]

    def labels(self) -> dict[int, str]:
        return {cell: name for name, cells in self.cells.items() for cell in cells}


def _namings(shape: tuple[int, ...], texts: int) -> Iterator[Naming]:
    """The namings to try, the plainest first. `texts` is the number of different moves that were seen."""
    plain = np.arange(np.prod(shape)).reshape(shape)
    grids = [
        turned[::down, ::across] for turned in (plain, plain.T) for across in (1, -1) for down in (1, -1)
    ]
    for grid in grids:
        places = [(row, column, int(cell)) for (row, column), cell in np.ndenumerate(grid)]
        for letters in ALPHABETS:
            if grid.shape[1] <= len(letters):
                squares = {f"{letters[column]}{row + 1}": [cell] for row, column, cell in places}
                yield Naming("squares", grid, squares, _squares)
        for first in 0, 1:
            pairs = {f"{row + first},{column + first}": [cell] for row, column, cell in places}
            yield Naming("pairs", grid, pairs, _pairs)
            numbers = {str(number): [cell] for number, cell in enumerate(grid.ravel().tolist(), first)}
            yield Naming("numbers", grid, numbers, _numbers)
            yield Naming("numbers", grid, numbers, _first_number)
    for grid in grids:
        if texts > 2 * grid.shape[1]:  # too many to be columns, even if each side writes them its own way
            continue
        for first in 0, 1:
            columns = {str(number): cells for number, cells in enumerate(grid.T.tolist(), first)}
            yield Naming("columns", grid, columns, _first_number)


def naming_of(changes: Changes, shape: tuple[int, ...]) -> Naming | None:
    """The naming under which moves most often change the cells that they name. None if none fits well."""
    moves = np.flatnonzero(changes.changed.any(axis=1)).tolist()
    moves = moves[:: 1 + len(moves) // MOVES_TRIED]
    changed = [set(np.flatnonzero(changes.changed[move]).tolist()) for move in moves]
    # Sowing changes the next pit as well as the chosen one. The chosen pit is the one whose count falls.
    are_counts = changes.are_numbers and not changes.owners
    sizes = np.array([thing[0] if are_counts else 0 for thing in changes.things])
    fallen = [set(np.flatnonzero(sizes[changes.after[m]] < sizes[changes.before[m]]).tolist()) for m in moves]

    def hits(naming: Naming) -> tuple[int, int]:
        right = falling = 0
        for move, cells, lower in zip(moves, changed, fallen, strict=True):
            named = naming.named_by(changes.played[move].text)
            if named and not any(map(cells.isdisjoint, named)):
                right += 1
                if not lower.isdisjoint(named[0]):
                    falling += 1
        return right, falling

    best = max(_namings(shape, len({move.text for move in changes.played})), key=hits)
    return best if hits(best)[0] > FEWEST_RIGHT * len(moves) else None


def sure_meanings(changes: Changes, naming: Naming) -> Counter[tuple[int, int]]:
    """Counts, for each side and cell, the moves in which that side surely meant that cell.

    A move surely means a cell if no other cell of the same name changes. In Kalah both rows have a pit 3, and
    these counts tell which of the two each side means.
    """
    meanings = Counter[tuple[int, int]]()
    for move, changed in zip(changes.played, changes.changed, strict=True):
        for cells in naming.named_by(move.text):
            if len(meant := [cell for cell in cells if changed[cell]]) == 1:
                meanings[move.state[-1], meant[0]] += 1
    return meanings
