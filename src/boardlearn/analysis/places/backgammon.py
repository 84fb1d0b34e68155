"""The places of backgammon: White's points 1 to 24, then each side's bar, then each side's tray."""

from boardlearn.analysis.places.base import Box, Places, Stack
from boardlearn_envs.games.backgammon.actions import FACES, unplayed
from boardlearn_envs.games.backgammon.board import BAR, OFF, counts, dice_of, side_from, state_from
from boardlearn_envs.games.backgammon.look import BOTTOM, HEIGHT, MARGIN, STACK, TOP, UNIT, WIDTH
from boardlearn_envs.rules import State

_BARS, _TRAYS = (24, 25), (26, 27)  # by colour
_HOME = 6  # the highest point from which a checker is borne off


def _place(colour: int, point: int) -> int:
    """The place that a side has under this number."""
    return {BAR: _BARS[colour], OFF: _TRAYS[colour]}.get(point, (BAR - point if colour else point) - 1)


_POINTS = [{_place(colour, point): point for point in range(BAR + 1)} for colour in (0, 1)]


class BackgammonPlaces(Places):
    def boxes(self) -> list[Box]:
        tall = (STACK + 0.5) * UNIT
        top, bottom = MARGIN, HEIGHT - MARGIN - tall
        corners = {
            point - 1: (MARGIN + UNIT * (column + (column >= 6)), y)
            for points, y in ((TOP, top), (BOTTOM, bottom))
            for column, point in enumerate(points)
        }
        corners |= {place: (MARGIN + 6 * UNIT, y) for place, y in zip(_BARS, (top, bottom), strict=True)}
        corners |= {place: (WIDTH - MARGIN - UNIT, y) for place, y in zip(_TRAYS, (bottom, top), strict=True)}
        return [(x / WIDTH, y / HEIGHT, UNIT / WIDTH, tall / HEIGHT) for _, (x, y) in sorted(corners.items())]

    def names(self, mover: int) -> list[str]:
        points = [f"point {_POINTS[mover][place]}" for place in range(_BARS[0])]
        return points + [f"{side}'s {what}" for what in ("bar", "tray") for side in self.game.sides]

    def stacks(self, state: State) -> dict[int, Stack]:
        return {
            _place(colour, point): Stack(colour, "checker", size)
            for colour, side in zip((state[3], 1 - state[3]), counts(state), strict=True)
            for point, size in enumerate(side)
            if size
        }

    def numbered_for(self, state: State, colour: int) -> State:
        own, foes = map(side_from, counts(state))
        return state if colour == state[3] else state_from(foes, own, 0, colour)

    def refusal(self, state: State, is_partway: bool, source: int | None, target: int | None) -> str:
        (own, foes), points = counts(state), _POINTS[state[3]]
        start, end = (None if place is None else points.get(place) for place in (source, target))
        dice = [face for face in range(FACES, 0, -1) if unplayed(dice_of(state), face)]
        if own[BAR] and start != BAR:
            return "A checker on the bar must enter first."
        if start is None or target is None:
            return f"No checker there can play {' or '.join(f'the {die}' for die in dice)}."
        if end is None or end > start:
            return "A checker moves down your points, from 24 toward 1."
        if end != OFF and foes[BAR - end] > 1:
            return f"Point {end} is closed: the other side has two or more checkers there."
        if end == OFF and any(own[_HOME + 1 :]):
            return "Checkers are borne off only when all are on points 1 to 6."
        if start - end in dice:
            return "You must play both dice if you can, and else the larger."
        return f"The dice give no clear way from {start} to {end or 'off'}. Play one die at a time."
