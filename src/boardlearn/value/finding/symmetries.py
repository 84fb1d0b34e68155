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
MOVES_IN_GOOD_PLAY = 3000  # moves compared when a symmetry is checked again after a run, in play by Ṽ


class View(Protocol):
    """How a game's states are seen as cells."""

    game: Game
    moves_compared: int

    def hashes(self, states: States, symmetry: Symmetry | None) -> Ints:
        """A hash of each board. Given a symmetry, each board is first mapped back through it."""

    def image_of_start(self, symmetry: Symmetry) -> State | None: ...


def turns_and_reflections(grid: Ints) -> Iterator[Ints]:
    """The grid's turns and reflections that keep its shape. The identity comes first."""
    images = (np.rot90(side, turns) for side in (grid, grid.T) for turns in range(4))
    return (image for image in images if image.shape == grid.shape)


def group_of(symmetries: Iterable[Symmetry]) -> tuple[Symmetry, ...]:
    """The group that these symmetries generate, sorted so that the identity comes first."""

    def product(a: Symmetry, b: Symmetry) -> Symmetry:
        return Symmetry(tuple(b.goes_to[cell] for cell in a.goes_to), a.swaps != b.swaps)

    group = {*symmetries}
    while products := {product(a, b) for a in group for b in group} - group:
        group |= products
    return tuple(sorted(group))


def that_hold(
    view: View, candidates: Iterable[Symmetry], value_of: ValueOf | None = None
) -> tuple[Symmetry, ...]:
    """The group of the candidates that are symmetries of the rules.

    The first candidate must be the identity. It needs no trial, nor does a product of symmetries that hold.
    """
    found: tuple[Symmetry, ...] = ()
    for candidate in candidates:
        if not found or (candidate not in found and holds(view, candidate, value_of)):
            found = group_of([*found, candidate])
    return found


def holds(view: View, symmetry: Symmetry, value_of: ValueOf | None = None) -> bool:
    """Whether, in some trial games, every board has the same successors as its image under a symmetry.

    The games are random. Given `value_of`, they are played by that Ṽ after a random opening.
    """
    if (image := view.image_of_start(symmetry)) is None:
        return False
    wanted = MOVES_IN_GOOD_PLAY if value_of else view.moves_compared
    most, rng = FEWEST_GAMES * wanted, np.random.default_rng(0)
    enough, fewest_more = (wanted, 1) if value_of else (most, FEWEST_GAMES - 1)
    with view.game.forgetting_detours():
        compared = _compare(view, symmetry, image, 1, most, rng, value_of)
        # The length of that first game shows how many more to play.
        if 0 < compared < enough:
            games = max(wanted // compared, fewest_more)
            if not view.game.compiled:
                games = min(games, MOST_GAMES_IN_PYTHON)
            compared = _compare(view, symmetry, image, games, most, rng, value_of)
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
    """Plays games beside their images. Returns the number of moves compared, or 0 at any difference."""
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
        # States with the same cells may differ off the board, so both games take the first such state.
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
