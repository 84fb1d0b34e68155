"""The finder of symmetries. It plays games beside their images, and one difference rules a symmetry out."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from boardlearn.value.finding.findings import Symmetry
from boardlearn_envs import Game, UserCodeError
from boardlearn_envs.kernels import rules as kernels
from boardlearn_envs.kernels.rules import (
    MAX_PLIES,
    NO_MOVE,
    NO_ROLL,
    PLAYING,
    Floats,
    Ints,
    Rules,
    State,
    States,
)
from boardlearn_envs.kernels.states import new_state, sign
from boardlearn_jit import kernel

ValueOf = Callable[[States], Floats]

FEWEST_GAMES, MOST_GAMES_IN_PYTHON = 5, 100  # before a symmetry is believed
MOVES_IN_GOOD_PLAY = 3000  # when it is tried again, after a run
_FACTOR = np.int64(-7046029254386353131)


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
        ours = _Plies.of(view, states, None)
        try:
            theirs = _Plies.of(view, images, symmetry)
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


class _Plies(NamedTuple):
    """Every ply that can be made on some boards: each roll, with each move."""

    boards: States
    owners: Ints
    """The board from which each comes."""
    firsts: Ints
    """Where each owner's begin."""
    statuses: Ints
    hashes: Ints
    digests: Ints
    """For each owner, a hash of them all. It does not depend on how moves and rolls are numbered."""

    @classmethod
    def of(cls, view: View, states: States, symmetry: Symmetry | None) -> "_Plies":
        room, count = 64 * len(states), -1
        while count < 0:
            boards, facts = np.empty((room, states.shape[1]), np.int64), np.empty((room, 5), np.int64)
            count, room = _list_plies(view.game.linked.rules, states, boards, facts), 4 * room
        boards, (owners, is_first, chances, statuses, are_irreversible) = boards[:count], facts[:count].T
        hashes = _mixed(view.hashes(boards, symmetry) + 2 * statuses + are_irreversible)
        rolls, firsts = np.flatnonzero(is_first), np.flatnonzero(np.diff(owners, prepend=-1))
        digests = np.zeros(len(states), np.int64)
        if count:
            np.add.at(digests, owners[rolls], _mixed(np.add.reduceat(hashes, rolls) + chances[rolls]))
        return cls(boards, owners, firsts, statuses, hashes, digests)

    def first_of_each(self, are_wanted: np.ndarray) -> Ints:
        """For each owner, the first of its plies that is wanted."""
        wanted = np.flatnonzero(are_wanted)
        return wanted[np.searchsorted(wanted, self.firsts)]


def _mixed(words: Ints) -> Ints:
    words = (words ^ (words >> 29)) * _FACTOR
    return words ^ (words >> 32)


@kernel
def _list_plies(rules: Rules, states: States, boards: States, facts: Ints) -> int:
    """Fills in a board and a row of facts for each ply, and gives their number. −1 if they lack the room."""
    moves, chances = kernels.move_buffer(rules.most_moves), kernels.float_buffer(rules.most_rolls)
    rolled, n = new_state(states.shape[1]), 0
    for owner in range(len(states)):
        rolls = kernels.chances(rules, states[owner], chances)
        for number in range(max(rolls, 1)):
            if rolls and chances[number] == 0:
                continue
            kernels.roll(rules, states[owner], number if rolls else NO_ROLL, rolled)
            moves[0], has_move = NO_MOVE, kernels.move_follows(rules, states[owner], rolled)
            count = kernels.legal_moves(rules, rolled, moves) if has_move else 1
            if n + count > len(boards):
                return -1
            for i in range(count):
                kernels.play(rules, rolled, moves[i], boards[n])
                facts[n, 0], facts[n, 1], facts[n, 2] = owner, i == 0, chances[number] * 2**40 if rolls else 0
                facts[n, 3] = kernels.status(rules, boards[n])
                facts[n, 4] = kernels.irreversible(rules, rolled, moves[i])
                n += 1
    return n
