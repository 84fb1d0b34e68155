"""Reads what stands on each cell of a board, and how the moves of random games change that."""

import random
import re
from collections.abc import Sequence
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from boardlearn_envs.core.game import Game
from boardlearn_envs.kernels.fields import Field
from boardlearn_envs.kernels.rules import Ints, State, States
from boardlearn_envs.kernels.symbols import item_of
from boardlearn_envs.objects.walk import Leaf

Thing = tuple[Any, ...]
"""What one cell holds: its number in each plane."""
PLIES, MOST_GAMES = 1500, 200  # Random games are played until they reach either of these totals.
LONGEST_GAME = 400  # plies, after which a random game is cut short
BLANKS = None, "", " ", ".", "-", "_"
CLEAR_LEAD = 3  # A side owns a piece if it puts it down more than this many times as often as the other.
MOST_SHARED = 2  # If both sides put down more different numbers than this, the cells hold counts.


class Plane(NamedTuple):
    """One number for each cell of a board."""

    field: Field
    indexes: Ints
    """Each cell's index in the field, laid out in the board's rows and columns."""

    def item(self, number: Any) -> Any:
        """The value in the user's object for which a number stands."""
        if isinstance(self.field, Leaf):
            items = self.field.items
            return items[number] if items and number < len(items) else number
        return item_of(number) if isinstance(number, int) and not self.field.is_array else number


def things_on(planes: Sequence[Plane], states: States) -> list[list[Thing]]:
    """For each state, what each cell holds."""
    numbers = [
        plane.field.view(states).reshape(len(states), -1)[:, plane.indexes.ravel()].tolist()
        for plane in planes
    ]
    return [list(zip(*of_state, strict=True)) for of_state in zip(*numbers, strict=True)]


def words_for(thing: Thing, planes: Sequence[Plane]) -> list[str]:
    """The words for a thing, as the game's own code writes it.

    On a board of several planes, a flag that is set is written as its plane's name or number.
    """
    items = [plane.item(number) for plane, number in zip(planes, thing, strict=True)]
    if len(planes) == 1:
        return [] if items[0] in BLANKS else [_written(items[0])]
    words = []
    for place, (plane, item) in enumerate(zip(planes, items, strict=True)):
        if item == 1 and not isinstance(item, Enum):
            shares_its_field = sum(other.field is plane.field for other in planes) > 1
            words.append(str(place + 1) if shares_its_field else re.findall(r"\w+", plane.field.name)[-1])
        elif item not in (0, *BLANKS):
            words.append(_written(item))
    return words


def _written(item: Any) -> str:
    if isinstance(item, Enum):
        return item.name.lower()
    return f"{item:g}" if isinstance(item, float | bool) else str(item)


class Played(NamedTuple):
    """One move of a random game."""

    state: State
    text: str
    after: State


def random_moves(game: Game) -> list[Played]:
    """The moves of some random games. Unlike the game's `probe`, they include the final boards."""
    rng, played = random.Random(0), list[Played]()
    for _ in range(MOST_GAMES):
        position = game.position()
        while position.outcome() is None and len(position.plies) < LONGEST_GAME:
            if position.waits_for_roll:
                position = position.roll(rng)
                continue
            move = position.move_with(rng.choice(sorted(position.codes())))
            before, position = position, position.play(move)
            played.append(Played(before.state, move.text, position.state))
        if len(played) >= PLIES:
            break
    return played


class Changes:
    """What the moves of random games did to a board. In its arrays, a thing is its index in `things`."""

    def __init__(self, game: Game, planes: Sequence[Plane], played: Sequence[Played]) -> None:
        self.planes, self.played = planes, played
        self.movers = np.array([move.state[-1] for move in played], int)
        states = game.rows([move.state for move in played] + [move.after for move in played])
        indexes: dict[Thing, int] = {}
        boards = [[indexes.setdefault(one, len(indexes)) for one in row] for row in things_on(planes, states)]
        self.things = list(indexes)
        self.before, self.after = np.array(boards, int).reshape(2, len(played), planes[0].indexes.size)
        self.changed = self.before != self.after
        self.counts = np.bincount(self.after.ravel(), minlength=len(indexes))
        self.are_numbers = len(planes) == 1 and all(
            isinstance(planes[0].item(thing[0]), int | float) for thing in self.things
        )

    @cached_property
    def owners(self) -> dict[Thing, int]:
        """The owner of each thing that is clearly one side's piece. Counts, such as seeds, have no owner."""
        owners, shared = {}, 0
        for index, thing in enumerate(self.things):
            is_there, was_there = self.after == index, self.before == index
            arrives = (is_there & ~was_there).any(axis=1)
            side = self._side_that_does(arrives)
            if side is None and words_for(thing, self.planes) not in ([], ["0"]):
                # A move may shift both sides' pieces, as in Pentago, but it adds to only the mover's.
                side = self._side_that_does(is_there.sum(axis=1) > was_there.sum(axis=1))
            if side is not None:
                owners[thing] = side
            elif arrives.any():
                shared += 1
        return {} if self.are_numbers and shared > MOST_SHARED else owners

    def _side_that_does(self, happens: Any) -> int | None:
        """The side in whose moves something happens far more often than in the other's, if there is one."""
        first, second = (happens[self.movers == side].mean() if side in self.movers else 0 for side in (0, 1))
        if max(first, second) > CLEAR_LEAD * min(first, second):
            return int(second > first)
        return None

    def never_moves(self, thing: Thing) -> bool:
        """Whether no move put this thing on a cell, or took it off one."""
        index = self.things.index(thing)
        return not ((self.before == index) != (self.after == index)).any()
