"""The board among a game's numbers: what can stand on its cells, and how it can be turned and reflected.

Saved weights depend on the answers, so the way in which they are found must not change.
"""

import functools
import math
import random
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from boardlearn.value.sets.reading import Part, reading_of
from boardlearn_envs import Game
from boardlearn_envs.jit import inline, kernel
from boardlearn_envs.randomness import scramble
from boardlearn_envs.rules import MAX_PLIES, Ints, State, move_buffer

Kinds = NDArray[np.int8]

FEWEST_CELLS, NARROWEST, LONGEST = 20, 4, 2.5  # of a board: its cells, its side, and its length over that
MOST_VALUES, MOST_KINDS = 16, 32  # in a plane, and on a cell. A plane with more holds counts or indexes.
GAMES, FEWEST_GAMES, MOVES_COMPARED = 100, 4, 20_000  # before a symmetry is believed


class Cells(NamedTuple):
    shape: tuple[int, int]
    planes: Ints
    """For each plane, the place of each cell's number."""
    kinds: int
    """How many things can stand on a cell. Kind 0 is the commonest, which is mostly an empty cell."""
    classify: Callable[[Ints, Kinds], None]
    """`classify(numbers, kinds)`, for kernels."""
    classify_all: Callable[[Ints, Kinds], None]


def _planes(part: Part) -> Ints | None:
    """A part's places as planes of rows and columns, in the squarest way that it has."""
    places, side = part.places, math.isqrt(part.shape[-1]) if part.shape else 0
    ways = [places.reshape(-1, *places.shape[-2:])] if places.ndim in (2, 3) else []
    if places.ndim == 3:
        ways.append(places.transpose(2, 0, 1))
    if places.ndim in (1, 2) and side**2 == places.shape[-1]:
        ways.append(places.reshape(-1, side, side))
    for way in sorted(ways, key=lambda way: (len(way) > 1, max(way.shape[1:]) / min(way.shape[1:]))):
        short, long = sorted(way.shape[1:])
        if short * long >= FEWEST_CELLS and short >= NARROWEST and long <= LONGEST * short:
            return way
    return None


@functools.cache
def cells_of(game: Game) -> Cells | None:
    """The planes of the first shape on which cells differ and change. None if the game has no such board."""
    reading = reading_of(game)
    seen, by_shape = reading.numbers(game.probe.boards), dict[tuple[int, int], list[Ints]]()
    for part in sorted(reading.parts, key=lambda part: part.name != "board"):
        for plane in () if (found := _planes(part)) is None else found:
            held = seen[:, plane.ravel()]
            if (
                (held != held[0]).any()
                and (held != held[:, :1]).any()
                and len(np.unique(held)) <= MOST_VALUES
            ):
                by_shape.setdefault(plane.shape, []).append(plane.ravel())
    if not by_shape:
        return None
    shape, planes = next((shape, np.array(planes)) for shape, planes in by_shape.items())
    cells, firsts = planes.shape[1], planes[:, 0].copy()
    steps = planes[:, 1] - planes[:, 0]
    is_plain = bool((steps == 1).all())
    factors = np.random.PCG64(0).random_raw(len(planes)).view(np.int64) | 1
    # A cell's kind is known by a hash of its number in each plane.
    marks, counts = np.unique((seen[:, planes] * factors[:, None]).sum(axis=1), return_counts=True)
    known = marks[np.argsort(-counts, kind="stable")][:MOST_KINDS]
    rarest = len(known) - 1

    def classify(numbers: Ints, kinds: Kinds) -> None:
        hashes = move_buffer(cells)
        for cell in range(cells):
            hashes[cell], kinds[cell] = 0, rarest
        for plane in range(len(firsts)):
            held, apart = numbers[firsts[plane] :], 1 if is_plain else steps[plane]
            for cell in range(cells):
                mark = scramble(held[np.uint64(cell * apart)], factors[plane])
                hashes[cell] = np.uint64(hashes[cell]) + np.uint64(mark)
        for kind in range(rarest):
            for cell in range(cells):
                kinds[cell] = kind if hashes[cell] == known[kind] else kinds[cell]

    linked = inline(classify)

    def classify_all(numbers: Ints, kinds: Kinds) -> None:
        for row in range(len(kinds)):
            linked(numbers[row], kinds[row])

    return Cells(shape, planes, len(known), linked, kernel(classify_all))


def symmetries_of(game: Game, cells: Cells) -> list[Ints]:
    """For each turn or reflection that leaves the rules as they are: where each cell goes."""
    grid = np.arange(math.prod(cells.shape)).reshape(cells.shape)
    found = [tuple(grid.ravel().tolist())]
    for image in (np.rot90(side, turns) for side in (grid, grid.T) for turns in range(4)):
        goes_to = tuple(image.ravel().tolist())
        if image.shape == grid.shape and goes_to not in found and _holds(game, cells, np.array(goes_to)):
            found.append(goes_to)
            while products := {tuple(b[cell] for cell in a) for a in found for b in found} - {*found}:
                found += products  # these need no trial
    return [np.array(goes_to) for goes_to in sorted(found)]


def _holds(game: Game, cells: Cells, goes_to: Ints) -> bool:
    """Plays random games beside their images. Each board must offer what its image does."""
    rng, compared, reading = random.Random(0), 0, reading_of(game)

    def looks(states: list[State], order: Ints | slice) -> list[tuple[bytes, int, int]]:
        rows = game.rows(states)
        cells.classify_all(reading.numbers(rows), kinds := np.empty((len(rows), len(goes_to)), np.int8))
        return list(
            zip(map(bytes, kinds[:, order]), game.statuses(rows).tolist(), rows[:, -1].tolist(), strict=True)
        )

    if looks([game.start], slice(None)) != looks([game.start], goes_to):
        return False
    for number in range(GAMES):
        state = image = game.start
        for _ in range(MAX_PLIES):
            following, images = list(_following(game, state)), list(_following(game, image))
            if not following or len(following) != len(images):
                break
            seen, mirrored = looks(following, slice(None)), looks(images, goes_to)
            if sorted(seen) != sorted(mirrored):
                return False
            # Boards that look alike may differ off the board, so an image is taken in its turn among them.
            pick = sorted(range(len(seen)), key=seen.__getitem__)[rank := int(rng.random() * len(seen))]
            state, image = following[pick], images[sorted(range(len(seen)), key=mirrored.__getitem__)[rank]]
            compared += len(seen)
            if compared >= FEWEST_GAMES * MOVES_COMPARED:
                return True
        if len(following) != len(images):
            return False
        if compared >= MOVES_COMPARED and number >= FEWEST_GAMES:
            break
    return True


def _following(game: Game, state: State) -> Iterator[State]:
    chances = game.chances_in(state)
    yield from (game.after_roll(state, number)[0] for number, chance in enumerate(chances) if chance > 0)
    if not chances:
        yield from (after for _, after, _ in game.successors(state))
