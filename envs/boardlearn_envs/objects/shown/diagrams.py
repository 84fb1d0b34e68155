"""Finds each cell in a game's own diagram, to learn which way up the board is and how pieces are written."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from boardlearn_envs.core.game import Game
from boardlearn_envs.kernels.rules import Ints
from boardlearn_envs.objects.shown.contents import Changes, Thing

BOARDS = 250  # About this many boards have their diagrams compared.
MOST_LINES, MOST_COLUMNS = 80, 160  # A larger diagram is cut to this size.
WIDEST = 5  # the most characters that may show one cell


class Diagram(NamedTuple):
    grid: Ints
    """The cells, in the diagram's rows and columns."""
    skew: float
    """How far each row lies to the right of the one above, in cells: 0, or ±0.5 on a board of hexagons."""
    texts: dict[Thing, str]


def diagram_of(game: Game, changes: Changes, shape: tuple[int, ...]) -> Diagram | None:
    """How the game's diagram lays out the board, or None if that cannot be found.

    A cell is found by the characters that depend only on what it holds. Most of the cells that change must be
    found, and they must lie on more than one line.
    """
    step = 1 + len(changes.played) // BOARDS
    chosen = sorted({*range(0, len(changes.played), step), *_first_sightings(changes)})
    characters = _as_array([game.board.diagram(changes.played[move].after) for move in chosen])
    width, characters = characters.shape[2], characters.reshape(len(chosen), -1)
    varying = np.flatnonzero((characters != characters[0]).any(axis=0))
    characters, boards = characters[:, varying], changes.after[chosen]
    cells = np.flatnonzero((boards != boards[0]).any(axis=0)).tolist()
    places, texts = {}, defaultdict[int, Counter[str]](Counter)
    for cell in cells:
        things, firsts, inverse = np.unique(boards[:, cell], return_index=True, return_inverse=True)
        own = np.flatnonzero((characters == characters[firsts[inverse]]).all(axis=0))
        if len(own) and np.ptp(varying[own]) < WIDEST:
            places[cell] = divmod(int(varying[own[-1]]), width)
            for thing, first in zip(things.tolist(), firsts, strict=True):
                texts[thing]["".join(characters[first, own]).strip()] += 1
    lines = {line for line, _ in places.values()}
    if len(places) <= len(cells) / 2 or len(lines) < 2:
        return None
    commonest = {changes.things[thing]: counts.most_common(1)[0][0] for thing, counts in texts.items()}
    return _fitted(places, shape, commonest)


def _first_sightings(changes: Changes) -> list[int]:
    """For each thing, the first move after which it is on the board, so that rare things get a text too."""
    return [int(at) for at in np.unique(changes.after, return_index=True)[1] // changes.after.shape[1]]


def _as_array(diagrams: list[str]) -> np.ndarray:
    """The diagrams' characters, in an array indexed by diagram, line and column."""
    pages = [[line[:MOST_COLUMNS] for line in text.split("\n")[:MOST_LINES]] for text in diagrams]
    height, width = max(map(len, pages)), max(len(line) for page in pages for line in page) + WIDEST
    padded = ["".join(line.ljust(width) for line in page).ljust(height * width) for page in pages]
    return np.array(padded).view("U1").reshape(len(pages), height, width)


def _fitted(places: dict[int, tuple[int, int]], shape: tuple[int, ...], texts: dict[Thing, str]) -> Diagram:
    """Turns, flips and skews the board to match `places`, which has each cell's line and column of text."""
    grid = np.arange(np.prod(shape)).reshape(shape)
    indexes = np.column_stack(np.unravel_index(list(places), shape))
    spots = np.array(list(places.values()))
    # steps[axis] is how many lines and columns of text one step along that axis of the board moves by.
    steps = np.linalg.lstsq(indexes - indexes.mean(axis=0), spots - spots.mean(axis=0))[0]
    if abs(steps[1, 0]) > abs(steps[0, 0]) + 0.01:
        grid, steps = grid.T, steps[::-1]
    (down, aside), (_, across) = steps
    downwards = -1 if down < -0.01 else 1
    rightwards = -1 if across < -0.01 else 1
    skew = downwards * aside / abs(across) if abs(across) > 0.01 else 0
    half_cells = float(np.clip(np.round(2 * skew), -1, 1))
    return Diagram(grid[::downwards, ::rightwards], half_cells / 2, texts)
