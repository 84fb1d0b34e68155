"""How a backgammon board is drawn. White's home is at the bottom right, and the numbers are the mover's."""

from collections.abc import Iterator

from boardlearn_envs.games.backgammon.actions import FACES, unplayed
from boardlearn_envs.games.backgammon.board import BAR, OFF, counts, dice_of
from boardlearn_envs.games.backgammon.positions import SIDES
from boardlearn_envs.picture import Disc, Picture, Polygon, Shape, Text
from boardlearn_envs.rules import State

TOP, BOTTOM = range(13, 25), range(12, 0, -1)  # White's points, from left to right
STACK = 5  # checkers drawn on a point, of which the last shows the count if there are more

UNIT, MARGIN = 32, 22  # the width of a point, and of the frame
WIDTH, HEIGHT = 14 * UNIT + 3 * MARGIN, 12 * UNIT + 2 * MARGIN
FRAME, FELT, TRAY, INK = "#5d4027", "#eedebe", "#966f50", "#fbf5e6"
POINT_COLOURS = "#c9a877", "#a8553f"
CHECKER_COLOURS = "#faf8f0", "#222226"
# For each face of a die, its pips' places in a grid of 3 × 3.
PIPS = {1: [4], 2: [2, 6], 3: [2, 4, 6], 4: [0, 2, 6, 8], 5: [0, 2, 4, 6, 8], 6: [0, 2, 3, 5, 6, 8]}


def _by_colour(state: State) -> tuple[list[int], list[int]]:
    own, foes = counts(state)
    return (foes, own) if state[3] else (own, foes)


def _stacks(state: State) -> dict[int, tuple[int, int]]:
    """For each of White's points, the colour of the checkers there and their number."""
    white, black = _by_colour(state)
    return {point: (0, white[point]) if white[point] else (1, black[BAR - point]) for point in range(1, BAR)}


def _label(state: State, point: int) -> str:
    return str(BAR - point if state[3] else point)


def _dice(state: State) -> list[int]:
    """The steps that are still to be made."""
    return [face for face in range(FACES, 0, -1) for _ in range(unplayed(dice_of(state), face))]


def diagram(state: State) -> str:
    stacks = _stacks(state)

    def symbol(point: int, level: int) -> str:
        colour, checkers = stacks[point]
        if level == STACK - 1 and checkers > STACK:
            return str(checkers)
        return SIDES[colour][0] if level < checkers else " " if level else "."

    def half(points: range) -> list[str]:
        rows = [[_label(state, point) for point in points]]
        rows += [[symbol(point, level) for point in points] for level in range(STACK)]
        return [
            " ".join([*(f"{text:>2}" for text in row[:6]), "|", *(f"{text:>2}" for text in row[6:])])
            for row in rows
        ]

    sides = [f"{name}: bar {n[BAR]}, off {n[OFF]}" for name, n in zip(SIDES, _by_colour(state), strict=True)]
    dice = [f"Dice: {' '.join(map(str, _dice(state)))}"] if _dice(state) else []
    lines = [*half(TOP), f"{'|':>19}", *half(BOTTOM)[::-1], ". ".join(sides), *dice]
    return "\n".join(line.rstrip() for line in lines)


def draw(state: State) -> Picture:
    shapes: list[Shape] = [Polygon.box(0, 0, WIDTH, HEIGHT, FRAME)]
    shapes += [Polygon.box(MARGIN + UNIT * x, MARGIN, 6 * UNIT, 12 * UNIT, FELT) for x in (0, 7)]
    stacks = _stacks(state)
    for points, edge, inward in (TOP, MARGIN, 1), (BOTTOM, HEIGHT - MARGIN, -1):
        for column, point in enumerate(points):
            x, (colour, checkers) = MARGIN + UNIT * (column + (column >= 6) + 0.5), stacks[point]
            corners = [(x - UNIT / 2, edge), (x + UNIT / 2, edge), (x, edge + inward * STACK * UNIT)]
            shapes.append(Polygon(corners, POINT_COLOURS[point % 2]))
            shapes.append(Text(x, edge - inward * MARGIN / 2, _label(state, point), 12, INK))
            shapes += _stack(x, edge, inward, colour, checkers)
    for colour, places in enumerate(_by_colour(state)):
        inward = 1 if colour else -1  # from the edge where this side's home is
        shapes += _stack(MARGIN + 6.5 * UNIT, HEIGHT / 2 + inward * UNIT / 2, inward, colour, places[BAR])
        shapes += _tray(MARGIN if colour else HEIGHT - MARGIN, inward, colour, places[OFF])
    dice = _dice(state)
    for number, face in enumerate(dice):
        x = MARGIN + UNIT * ((3 if state[3] else 10) + 1.2 * (number - (len(dice) - 1) / 2))
        shapes += _die(x, HEIGHT / 2, face, state[3])
    return Picture(WIDTH, HEIGHT, shapes)


def _stack(x: float, edge: float, inward: int, colour: int, checkers: int) -> Iterator[Shape]:
    for level in range(min(checkers, STACK)):
        y = edge + inward * UNIT * (level + 0.5)
        yield Disc(x, y, UNIT / 2 - 0.5, "#8a8378")
        yield Disc(x, y, UNIT / 2 - 2, CHECKER_COLOURS[colour])
        if level == STACK - 1 and checkers > STACK:
            yield Text(x, y, str(checkers), 16, CHECKER_COLOURS[1 - colour])


def _tray(edge: float, inward: int, colour: int, checkers: int) -> Iterator[Shape]:
    """The checkers that are borne off, seen from the side."""
    x, thickness = WIDTH - MARGIN - UNIT, 11
    yield Polygon.box(x, edge, UNIT, inward * (15 * thickness + 2), TRAY)
    for level in range(checkers):
        y = edge + inward * (2 + level * thickness)
        yield Polygon.box(x + 2, y, UNIT - 4, inward * (thickness - 2), CHECKER_COLOURS[colour])


def _die(x: float, y: float, face: int, colour: int) -> Iterator[Shape]:
    yield Polygon.box(x - 16, y - 16, 32, 32, "#8a8378")
    yield Polygon.box(x - 15, y - 15, 30, 30, CHECKER_COLOURS[colour])
    for pip in PIPS[face]:
        yield Disc(x + 8 * (pip % 3 - 1), y + 8 * (pip // 3 - 1), 3, CHECKER_COLOURS[1 - colour])
