"""A move as a person makes it: each of its hops takes a piece from one place to another."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from boardlearn.analysis.boards import board_of
from boardlearn_envs import IllegalMoveError, Move, Position
from boardlearn_envs.board import Shift
from boardlearn_envs.kernels.states import State


class Route(NamedTuple):
    """A move of a position whose dice are rolled, as far as its first `actions` go."""

    position: Position
    state: State
    actions: tuple[int, ...] = ()
    code: int = 0
    """A whole move that begins with these actions."""
    shifts: tuple[Shift | None, ...] = ()
    """What each action does. None where it is not one piece going to one place, as with a pass."""
    move: Move | None = None
    """The move, once its last action is made."""

    def hop(self, code: int) -> "Route":
        """This route, one action further along the move that has this code."""
        position, game, made = self.position, self.position.game, len(self.actions) + 1
        whole, move = game.actions_in(position.state, code), None
        if made == len(whole):
            state = game.after_move(position.state, code)[0]
            move = position.move_with(game.as_listed(position.state, code))
        else:
            state = game.after_hops(position.state, code, made)
        shift = board_of(game).shift_of(self.state, code, state)
        return Route(position, state, tuple(whole[:made]), code, (*self.shifts, shift), move)

    def next_actions(self) -> dict[int, int]:
        return self.position.game.next_actions(self.position.state, self.code, len(self.actions))

    def ways(self) -> dict[Shift, list["Route"]]:
        """Where each piece can be sent, by one hop or by several, with each shortest way that differs."""
        board, found, ways = board_of(self.position.game), defaultdict(list), {}
        for way in self._journeys(None) if board.boxes() else ():
            shifts = [shift for shift in way.shifts[len(self.actions) :] if shift]
            found[shifts[0][0], shifts[-1][1]].append(way)
        for (source, target), several in found.items():
            fewest = min(len(way.actions) for way in several)
            by_result: dict[object, Route] = {}
            for way in several:
                if len(way.actions) == fewest:
                    by_result.setdefault(way.move or frozenset(board.stacks(way.state).items()), way)
            if source != target:
                ways[source, target] = list(by_result.values())
        return ways

    def onward(self) -> dict[Shift, list["Route"]]:
        """The ways that clicks can make: a shift's only one, or several whole moves to choose among."""
        ways, made = self.ways(), len(self.actions)
        sources = {source for source, _ in ways}
        return {
            (source, target): several
            for (source, target), several in ways.items()
            if len(several) == 1 or all(way.move and len(way.actions) == made + 1 for way in several)
            if source is not None or target not in sources  # a click on such a piece picks it up
        }

    def refusal(self, source: int | None, target: int | None) -> str:
        """Why a click on these places makes no move."""
        made = len(self.actions)
        if target is not None and (ways := self.ways().get((source, target))):
            advice = "Make one step at a time" if len(ways[0].actions) > made + 1 else "Use a button"
            return f"More than one way leads there. {advice}."
        return board_of(self.position.game).refusal(self.state, source, target, made)

    def buttons(self, onward: dict[Shift, list["Route"]]) -> list[Move]:
        """The moves whose next hop cannot be made on the board."""
        position, made = self.position, len(self.actions) + 1
        if not onward and not self.actions:
            return position.legal_moves()
        hops = map(self.hop, self.next_actions().values())
        unclear = {way.actions for way in hops if way.shifts[-1] not in onward}
        moves = position.legal_moves() if unclear else []
        return [m for m in moves if tuple(position.game.actions_in(position.state, m.code)[:made]) in unclear]

    def _journeys(self, source: int | None) -> Iterator["Route"]:
        """Every series of further hops by one piece: any piece, or else the one on `source`."""
        for way in map(self.hop, self.next_actions().values()):
            if (shift := way.shifts[-1]) and source in (None, shift[0]):
                yield way
                if not way.move:
                    yield from way._journeys(shift[1])


def begun(position: Position, actions: Sequence[int]) -> Route:
    """A move after these actions, which must not complete it."""
    route = Route(position, position.state)
    for action in actions:
        code = route.next_actions().get(action)
        if code is None or (route := route.hop(code)).move:
            raise IllegalMoveError(f"No move in {position} goes on after the actions {list(actions)}.")
    return route


def shifts_of(position: Position, move: Move) -> list[Shift]:
    route = Route(position, position.state)
    while not route.move:
        route = route.hop(move.code)
    return [shift for shift in route.shifts if shift]
