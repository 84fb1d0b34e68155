"""The symmetries of any game's board, found by playing random games beside their images.

What saved weights mean depends on the answer, so the way in which it is found must not change.
"""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import permutations
from typing import NamedTuple

import numpy as np

from boardlearn.value.sets.cells import Cells
from boardlearn.value.sets.reading import reading_of
from boardlearn_envs import Game, UserCodeError
from boardlearn_envs.kernels.rules import MAX_PLIES, PLAYING, Floats, Ints, State, States
from boardlearn_envs.kernels.states import sign

ValueOf = Callable[[States], Floats]

GAMES, FEWEST_GAMES, MOVES_COMPARED = 100, 5, 20_000  # before a symmetry is believed
MOVES_IN_GOOD_PLAY = 3000  # when it is tried again, after a run
MOST_SWAPPED = 7  # kinds, among which every pairing is tried


class Swap(NamedTuple):
    """A symmetry under which the sides change places, as they do when a board of Hex is transposed."""

    goes_to: Ints
    becomes: Ints
    """For each kind, the other side's."""


def symmetries_of(game: Game, cells: Cells) -> list[Ints]:
    """For each turn or reflection that leaves the rules as they are: where each cell goes."""
    found, same = {tuple(range(math.prod(cells.shape)))}, np.arange(cells.kinds)
    for image in _images(cells):
        goes_to = tuple(image.tolist())
        if goes_to not in found and _holds(game, cells, game.start, image, same):
            found = _with_products([*found, goes_to])  # those need no trial
    return [np.array(goes_to) for goes_to in sorted(found)]


def swap_of(game: Game, cells: Cells) -> Swap | None:
    """None too where the board need not be turned for it.

    Who began then decides the parity of what is left to fill, which no window sees, so the sides differ.
    """
    if cells.kinds > MOST_SWAPPED or (start := game.other_start()) is None:
        return None
    orders = (np.array((0, *order)) for order in permutations(range(1, cells.kinds)))
    pairings = [order for order in orders if (order[order] == np.arange(cells.kinds)).all()]
    for number, goes_to in enumerate(_images(cells)):
        for becomes in pairings:
            if _holds(game, cells, start, goes_to, becomes):
                return Swap(goes_to, becomes) if number else None
    return None


def _images(cells: Cells) -> list[Ints]:
    """The identity first."""
    grid = np.arange(math.prod(cells.shape)).reshape(cells.shape)
    images = (np.rot90(side, turns) for side in (grid, grid.T) for turns in range(4))
    return [image.ravel() for image in images if image.shape == grid.shape]


def holds_in_good_play(
    game: Game, cells: Cells, symmetries: Sequence[Ints], swap: Swap | None, value_of: ValueOf
) -> bool:
    """A turn and a reflection make all the others, so no more than three need be tried."""
    tried, made = list[Ints](), {tuple(symmetries[0].tolist())}
    for goes_to in symmetries:
        if tuple(goes_to.tolist()) not in made:
            tried.append(goes_to)
            made = _with_products([*made, tuple(goes_to.tolist())])
    trials = [(game.start, goes_to, np.arange(cells.kinds)) for goes_to in tried]
    if swap and (start := game.other_start()):
        trials.append((start, *swap))
    return all(_holds(game, cells, *trial, value_of) for trial in trials)


def _with_products(found: Sequence[tuple[int, ...]]) -> set[tuple[int, ...]]:
    group = {*found}
    while products := {tuple(b[cell] for cell in a) for a in group for b in group} - group:
        group |= products
    return group


def _holds(
    game: Game, cells: Cells, start: State, goes_to: Ints, becomes: Ints, value_of: ValueOf | None = None
) -> bool:
    """Whether each board of some games offers just what its image does, in games from `start`.

    The games are random, or else are played by a Ṽ after a random opening.
    """
    reading, swaps = reading_of(game), start[-1] ^ game.start[-1]

    def looks(states: list[State], are_images: bool) -> list[tuple[bytes, int, int]]:
        rows = game.rows(states)
        cells.classify_all(reading.numbers(rows), kinds := np.empty((len(rows), len(goes_to)), np.int8))
        if are_images:
            kinds = becomes[kinds[:, goes_to]].astype(np.int8)
        colours = (rows[:, -1] ^ (swaps & are_images)).tolist()
        return list(zip(map(bytes, kinds), game.statuses(rows).tolist(), colours, strict=True))

    if looks([game.start], False) != looks([start], True):
        return False
    rng, compared = random.Random(0), 0
    for games in range(1, 1 + GAMES):
        state, image = game.start, start
        for ply in range(MAX_PLIES):
            following, images = list(_following(game, state)), []
            with suppress(UserCodeError):  # rules need not cope with a board that no game of theirs reaches
                images = list(_following(game, image))
            seen, mirrored = looks(following, False), looks(images, True)
            if sorted(seen) != sorted(mirrored):
                return False
            if not seen:
                break
            # Boards that look alike may differ off the board, so an image is taken in its turn among them.
            rank, places = int(rng.random() * len(seen)), range(len(seen))
            order = sorted(places, key=seen.__getitem__)
            if value_of and ply >= game.opening_plies and not game.chances_in(state):
                rank = int(_worths(game, state, game.rows(following), value_of)[order].argmax())
            state = following[order[rank]]
            image = images[sorted(places, key=mirrored.__getitem__)[rank]]
            compared += len(seen)
        enough = MOVES_IN_GOOD_PLAY if value_of else MOVES_COMPARED * max(1, FEWEST_GAMES + 1 - games)
        if compared >= enough:
            break
    return True


def _worths(game: Game, state: State, following: States, value_of: ValueOf) -> Floats:
    """Of each next board, to the side that moves."""
    statuses = game.statuses(following)
    worths: Floats = np.where(statuses < PLAYING, statuses * 1e15, value_of(following)) * sign(
        state, following.T
    )
    return worths


def _following(game: Game, state: State) -> Iterator[State]:
    chances = game.chances_in(state)
    yield from (game.after_roll(state, number)[0] for number, chance in enumerate(chances) if chance > 0)
    if not chances:
        yield from (after for _, after, _ in game.successors(state))
