"""Where a game's own diagram has each cell. That shows which way up its board is, and its pieces' letters."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from boardlearn_envs.core.game import Game
from boardlearn_envs.kernels.rules import Ints
from boardlearn_envs.objects.shown.contents import Changes, Thing

BOARDS, MOST_LINES, MOST_COLUMNS = 250, 80, 160  # that are compared; of a diagram
WIDEST = 5  # characters that show one cell


class Diagram(NamedTuple):
    grid: Ints
    """The cells, in the diagram's rows and columns."""
    skew: float
    """How far each row lies to the right of the one above, in cells: 0, or ±0.5 on a board of hexagons."""
    texts: dict[Thing, str]


def diagram_of(game: Game, changes: Changes, shape: tuple[int, ...]) -> Diagram | None:
    """None unless most cells have characters of their own, on several lines, which change when they do."""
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
    """For each thing, the first move after which it is on the board, so that rare ones get a text too."""
    return [int(at) for at in np.unique(changes.after, return_index=True)[1] // changes.after.shape[1]]


def _as_array(diagrams: list[str]) -> np.ndarray:
    """Their characters, by diagram, line and column."""
    pages = [[line[:MOST_COLUMNS] for line in text.split("\n")[:MOST_LINES]] for text in diagrams]
    height, width = max(map(len, pages)), max(len(line) for page in pages for line in page) + WIDEST
    padded = ["".join(line.ljust(width) for line in page).ljust(height * width) for page in pages]
    return np.array(padded).view("U1").reshape(len(pages), height, width)


def _fitted(places: dict[int, tuple[int, int]], shape: tuple[int, ...], texts: dict[Thing, str]) -> Diagram:
    """The turn and the skew of the board that best put its cells on these lines and columns of text."""
    grid = np.arange(np.prod(shape)).reshape(shape)
    indexes = np.column_stack(np.unravel_index(list(places), shape))
    spots = np.array(list(places.values()))
    # Each row says how many lines and columns further one step along an axis of the board leads.
    steps = np.linalg.lstsq(indexes - indexes.mean(axis=0), spots - spots.mean(axis=0))[0]
    if abs(steps[1, 0]) > abs(steps[0, 0]) + 0.01:
        grid, steps = grid.T, steps[::-1]
    (down, aside), (_, across) = steps
    downwards, rightwards = (-1 if size < -0.01 else 1 for size in (down, across))
    skew = downwards * aside / abs(across) if abs(across) > 0.01 else 0
    return Diagram(grid[::downwards, ::rightwards], float(np.clip(np.round(2 * skew), -1, 1)) / 2, texts)
