"""A move as a person makes it, in steps. A step is one of the game's actions, such as one jump."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from boardlearn.analysis.places import places_of
from boardlearn_envs import IllegalMoveError, Move, Position
from boardlearn_envs.hops import HopAddresses, orders
from boardlearn_envs.jit import kernel
from boardlearn_envs.rules import Ints, State

Shift = tuple[int | None, int]
"""The place that a piece leaves, or None for a new piece, and the place that it reaches."""


class Progress(NamedTuple):
    """A move that has been begun."""

    actions: tuple[int, ...]
    state: State
    code: int = 0
    """A whole move that begins with these actions."""
    shifts: tuple[Shift | None, ...] = ()
    """What each action does. None where it is not one piece going to one place, as with a pass."""
    is_complete: bool = False


class Steps:
    """The ways to make a move in a position whose dice, if any, are rolled."""

    def __init__(self, position: Position) -> None:
        self.position, self._game, self._places = position, position.game, places_of(position.game)
        self.start = Progress((), position.state)

    def after(self, actions: Sequence[int]) -> Progress:
        """The move so far, which must not be complete."""
        progress = self.start
        for action in actions:
            found = [step for step in self._next(progress) if step.actions[-1] == action]
            if not found or found[0].is_complete:
                raise IllegalMoveError(f"No move in {self.position} goes on after the steps {list(actions)}.")
            progress = found[0]
        return progress

    def shifts_of(self, move: Move) -> list[Shift]:
        progress = self.start
        for action in self._actions(move.code):
            progress = self._step(progress, action, move.code)
        return [shift for shift in progress.shifts if shift]

    def move_of(self, progress: Progress) -> Move:
        """The legal move that a complete series of steps makes, in whatever order they came."""
        board = self._game.after_move(self.position.state, progress.code)[0]
        codes = self._codes_by_board[board]
        return self.position.move_with(progress.code if progress.code in codes else codes[0])

    def routes(self, progress: Progress) -> dict[Shift, Progress]:
        """Where each piece can be sent, by one step or by several, if it is clear which are meant."""
        ways = defaultdict(list)
        for way in self._journeys(progress, None) if self._places.boxes() else ():
            shifts = [shift for shift in way.shifts[len(progress.actions) :] if shift]
            ways[shifts[0][0], shifts[-1][1]].append(way)
        routes = {}
        for (source, target), several in ways.items():
            fewest = min(len(way.actions) for way in several)
            shortest = [way for way in several if len(way.actions) == fewest]
            if source != target and len({self._result(way) for way in shortest}) == 1:
                routes[source, target] = shortest[0]
        return routes

    def unrouted(self, progress: Progress, routes: dict[Shift, Progress]) -> list[Move]:
        """The moves whose next step cannot be made on the board, and which therefore need buttons."""
        if not routes and not progress.actions:
            return self.position.legal_moves()
        unclear = {step.actions for step in self._next(progress) if step.shifts[-1] not in routes}
        length = len(progress.actions) + 1
        moves = self.position.legal_moves() if unclear else []
        return [move for move in moves if self._actions(move.code)[:length] in unclear]

    def _result(self, way: Progress) -> object:
        return self.move_of(way) if way.is_complete else frozenset(self._places.stacks(way.state).items())

    def _journeys(self, progress: Progress, source: int | None) -> Iterator[Progress]:
        """Every series of further steps by one piece: any piece, or else the one on `source`."""
        for step in self._next(progress):
            if (shift := step.shifts[-1]) and source in (None, shift[0]):
                yield step
                yield from () if step.is_complete else self._journeys(step, shift[1])

    def _next(self, progress: Progress) -> list[Progress]:
        made, hops = len(progress.actions), self._game.hop_addresses
        if hops.orders:
            room = np.empty(self._game.most_moves, np.int64)
            codes = room[: _orders(hops, np.array(self.position.state), progress.code, made, room)].tolist()
        else:
            codes = self._game.moves_in(self.position.state)
        whole = ((self._actions(code), code) for code in codes)
        by_action = {actions[made]: code for actions, code in whole if actions[:made] == progress.actions}
        return [self._step(progress, action, code) for action, code in by_action.items()]

    def _step(self, progress: Progress, action: int, code: int) -> Progress:
        actions, start = (*progress.actions, action), self.position.state
        if is_complete := actions == self._actions(code):
            state = self._game.after_move(start, code)[0]
        else:
            state = self._game.after_hops(start, code, len(actions))
        shifts = (*progress.shifts, self._shift(progress.state, state))
        return Progress(actions, state, code, shifts, is_complete)

    def _shift(self, before: State, after: State) -> Shift | None:
        places, mover = self._places, self.position.state[-1]
        left, reached = places.gained(after, before, mover), places.gained(before, after, mover)
        if len(reached) > 1:  # as in Othello, where all but the new piece have only been turned over
            reached = [at for at in reached if at not in places.stacks(before)]
        if len(left) > 1 or len(reached) != 1:
            return None
        return left[0] if left else None, reached[0]

    def _actions(self, code: int) -> tuple[int, ...]:
        return tuple(self._game.actions_in(self.position.state, code))

    @cached_property
    def _codes_by_board(self) -> dict[State, list[int]]:
        codes = defaultdict(list)
        for code, board, _ in self._game.successors(self.position.state):
            codes[board].append(code)
        return codes


@kernel
def _orders(hops: HopAddresses, state: Ints, move: int, made: int, moves: Ints) -> int:
    return orders(hops, state, move, made, moves)
