"""The finder of symmetries. It plays games beside their images, and one difference rules a symmetry out."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Protocol

import numpy as np

from boardlearn.value.finding.findings import Symmetry
from boardlearn_envs import Game, UserCodeError
from boardlearn_envs.core.plies import Plies
from boardlearn_envs.kernels.rules import MAX_PLIES, PLAYING, Floats, Ints, State, States
from boardlearn_envs.kernels.states import sign

ValueOf = Callable[[States], Floats]

FEWEST_GAMES, MOST_GAMES_IN_PYTHON = 5, 100  # before a symmetry is believed
MOVES_IN_GOOD_PLAY = 3000  # when it is tried again, after a run


class View(Protocol):
    """How a game's states are seen as cells."""

    game: Game
    moves_compared: int

    def hashes(self, states: States, symmetry: Symmetry | None) -> Ints:
        """Of each board, or else of the board whose image it is under a symmetry."""

    def image_of_start(self, symmetry: Symmetry) -> State | None: ...


def turns_and_reflections(grid: Ints) -> Iterator[Ints]:
    """Those that keep the grid's shape. The identity comes first."""
    images = (np.rot90(side, turns) for side in (grid, grid.T) for turns in range(4))
    return (image for image in images if image.shape == grid.shape)


def group_of(symmetries: Iterable[Symmetry]) -> tuple[Symmetry, ...]:
    """These and all their products, sorted, so that the identity comes first."""

    def product(a: Symmetry, b: Symmetry) -> Symmetry:
        return Symmetry(tuple(b.goes_to[cell] for cell in a.goes_to), a.swaps != b.swaps)

    group = {*symmetries}
    while products := {product(a, b) for a in group for b in group} - group:
        group |= products
    return tuple(sorted(group))


def that_hold(
    view: View, candidates: Iterable[Symmetry], value_of: ValueOf | None = None
) -> tuple[Symmetry, ...]:
    """The first candidate is the identity. A product of symmetries that hold needs no trial."""
    found: tuple[Symmetry, ...] = ()
    for candidate in candidates:
        if not found or (candidate not in found and holds(view, candidate, value_of)):
            found = group_of([*found, candidate])
    return found


def holds(view: View, symmetry: Symmetry, value_of: ValueOf | None = None) -> bool:
    """Whether each board of some games offers just what its image does.

    The games are random, or else are played by a Ṽ after a random opening.
    """
    if (image := view.image_of_start(symmetry)) is None:
        return False
    wanted, rng = MOVES_IN_GOOD_PLAY if value_of else view.moves_compared, np.random.default_rng(0)
    with view.game.forgetting_detours():
        compared = _compare(view, symmetry, image, 1, FEWEST_GAMES * wanted, rng, value_of)
        if 0 < compared < (wanted if value_of else FEWEST_GAMES * wanted):  # one game shows how many it takes
            games = max(wanted // compared, 1 if value_of else FEWEST_GAMES - 1)
            games = games if view.game.compiled else min(games, MOST_GAMES_IN_PYTHON)
            compared = _compare(view, symmetry, image, games, FEWEST_GAMES * wanted, rng, value_of)
    return compared > 0


def _compare(
    view: View,
    symmetry: Symmetry,
    image: State,
    games: int,
    most: int,
    rng: np.random.Generator,
    value_of: ValueOf | None,
) -> int:
    """Plays games in step. Gives the number of moves compared, or 0 at the first difference."""
    game, compared = view.game, 0
    states, images = (game.rows([start] * games) for start in (game.start, image))
    # Every other game is kept going for as long as can be, to reach boards that random play would miss.
    goes_on = np.arange(games) % 2
    for ply in range(MAX_PLIES):
        ours = Plies.of(game, states, partial(view.hashes, symmetry=None))
        try:
            theirs = Plies.of(game, images, partial(view.hashes, symmetry=symmetry))
        except UserCodeError:  # rules need not cope with a board that no game of theirs reaches
            return 0
        if not np.array_equal(ours.digests, theirs.digests):
            return 0
        if value_of and ply >= game.advice.opening_plies and not game.dice:
            worths = np.where(ours.statuses < PLAYING, ours.statuses * 1e15, value_of(ours.boards))
            ranks = worths * sign(states[ours.owners].T, ours.boards.T)
        else:
            ranks = rng.random(len(ours.boards)) + goes_on[ours.owners] * (ours.statuses >= PLAYING)
        # Boards that look alike may differ off the board, so the first of them is taken in both games.
        best = ours.first_of_each(ranks == np.maximum.reduceat(ranks, ours.firsts)[ours.owners])
        chosen, twins = (
            one.first_of_each(one.hashes == ours.hashes[best][one.owners]) for one in (ours, theirs)
        )
        are_playing, compared = ours.statuses[chosen] >= PLAYING, compared + len(ours.boards)
        states, images = ours.boards[chosen[are_playing]], theirs.boards[twins[are_playing]]
        goes_on = goes_on[are_playing]
        if not len(states) or compared >= most:
            break
    return compared
