"""Probes: fixed boards on which a user's game and features are recognised by what they compute.

Saved files hold hashes of these boards, so the way in which they are chosen must never change.
"""

import hashlib
import random
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from boardlearn_envs.kernels.rules import MAX_PLIES
from boardlearn_envs.kernels.states import States

if TYPE_CHECKING:
    from boardlearn_envs.core.game import Game

PROBE_BOARDS, PROBE_GAMES = 4000, 500
OPENING, FEWEST_OPENINGS = 40, 25  # the plies in an opening; the fewest games whose openings are wanted


class Probe(NamedTuple):
    boards: States
    """Unfinished boards from random games."""
    digest: str
    """A hash of the boards that could follow each, and of how the games ended."""
    longest: int
    """The number of plies in the longest of those games."""
    repeats: bool
    """Whether many of the boards came twice, as they do in a small game."""


def has_repeats(rows: States) -> bool:
    return len(np.unique(rows, axis=0)) < 0.75 * len(rows)


def probe_of(game: "Game") -> Probe:
    rng, boards, digest, longest = random.Random(0), [], hashlib.sha256(), 0
    for _ in range(PROBE_GAMES):
        position = game.position()
        while position.outcome() is None and len(position.plies) < MAX_PLIES:
            boards.append(position.state)
            if chances := position.chances():
                digest.update(np.array(list(chances.values()), "<f4").tobytes())
                position = position.roll(list(chances)[int(rng.random() * len(chances))])
                if not position.dice:
                    continue
            # Sorted by where they lead, so that neither the order of the moves nor their codes matter.
            following = sorted((board, code) for code, board, _ in game.successors(position.state))
            digest.update(repr([board for board, _ in following]).encode())
            position = position.play(position.move_with(following[int(rng.random() * len(following))][1]))
        digest.update(repr(position.outcome()).encode())
        longest = max(longest, len(position.plies))
        if len(boards) >= PROBE_BOARDS:
            break
    return Probe(game.rows(boards), digest.hexdigest()[:16], longest, has_repeats(game.rows(boards)))


def with_openings(game: "Game") -> States:
    """The probe's boards. If they come from only a few long games, the openings of more games are added."""
    rng, boards = random.Random(1), list[tuple[int, ...]]()
    for _ in range(FEWEST_OPENINGS - (game.probe.boards == game.start).all(axis=1).sum()):
        position = game.position()
        while position.outcome() is None and len(position.plies) < OPENING:
            boards.append(position.state)
            if position.waits_for_roll:
                position = position.roll(rng)
            else:
                position = position.play(position.move_with(rng.choice(sorted(position.codes()))))
    return np.vstack([game.probe.boards, game.rows(boards)])
