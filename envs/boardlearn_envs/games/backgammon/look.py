"""How a backgammon board is drawn. The viewer's home is at the bottom right. By default that is White's."""

from collections.abc import Iterator
from functools import cached_property

from boardlearn_envs.board import Board, Box, Scene, Stack
from boardlearn_envs.core.game import Game
from boardlearn_envs.games.backgammon.actions import FACES, PASS_ACTION, dice_left
from boardlearn_envs.games.backgammon.board import BAR, OFF, counts
from boardlearn_envs.games.backgammon.positions import SIDES
from boardlearn_envs.kernels.rules import PLAYING, State
from boardlearn_envs.picture import Disc, Picture, Polygon, Shape, Text

TOP, BOTTOM = range(13, 25), range(12, 0, -1)  # White's points, from left to right
STACK = 5  # checkers drawn on a point, of which the last shows the count if there are more

UNIT, MARGIN = 32, 22  # the width of a point, and of the frame
WIDTH, HEIGHT = 14 * UNIT + 3 * MARGIN, 12 * UNIT + 2 * MARGIN
FRAME, FELT, TRAY, INK = "#5d4027", "#eedebe", "#966f50", "#fbf5e6"
POINT_COLOURS = "#c9a877", "#a8553f"
CHECKER_COLOURS = "#faf8f0", "#222226"
# For each face of a die, its pips' places in a grid of 3 × 3.
PIPS = {1: [4], 2: [2, 6], 3: [2, 4, 6], 4: [0, 2, 6, 8], 5: [0, 2, 4, 6, 8], 6: [0, 2, 3, 5, 6, 8]}

SPENT_COLOURS = "#e3d8c0", "#857c6e"  # of dice that have been played

# Each colour's places. White's 24 points lie between, so that in reverse they are Black's view.
BARS, TRAYS, LAST = (26, 1), (0, 27), 27


def _place(colour: int, point: int) -> int:
    """The place that a side has under this number."""
    return {BAR: BARS[colour], OFF: TRAYS[colour]}.get(point, (BAR - point if colour else point) + 1)


def _spot(place: int) -> tuple[float, float, int]:
    """The x of a place's middle, the y of the edge that it touches, and which way is inward from there."""
    if place in BARS:
        x, is_top = MARGIN + 6.5 * UNIT, place == BARS[0]
    elif place in TRAYS:
        x, is_top = WIDTH - MARGIN - UNIT / 2, place == TRAYS[1]
    else:
        is_top = place - 1 in TOP
        column = (TOP if is_top else BOTTOM).index(place - 1)
        x = MARGIN + UNIT * (column + (column >= 6) + 0.5)
    return (x, MARGIN, 1) if is_top else (x, HEIGHT - MARGIN, -1)


class BackgammonBoard(Board):
    game: Game

    def boxes(self) -> list[Box]:
        tall = (STACK + 0.5) * UNIT
        spots = map(_spot, range(LAST + 1)) if self.game.look.draw is draw else ()
        return [
            ((x - UNIT / 2) / WIDTH, min(y, y + inward * tall) / HEIGHT, UNIT / WIDTH, tall / HEIGHT)
            for x, y, inward in spots
        ]

    def names(self, mover: int) -> list[str]:
        names = {place: f"point {point}" for place, point in self.numbers(mover).items()}
        for colour, side in enumerate(self.game.sides):
            names |= {BARS[colour]: f"{side}'s bar", TRAYS[colour]: f"{side}'s tray"}
        return [names[place] for place in range(LAST + 1)]

    def numbers(self, mover: int) -> dict[int, int]:
        return {_place(mover, point): point for point in range(BAR + 1)}

    def stacks(self, state: State) -> dict[int, Stack]:
        return {
            _place(colour, point): Stack(colour, "checker", size)
            for colour, side in enumerate(_by_colour(state))
            for point, size in enumerate(side)
            if size
        }

    @cached_property
    def top_side(self) -> int | None:
        return 1 if self.game.look.draw is draw else None

    def svg_in_play(self, state: State, scene: Scene) -> str:
        return (
            _picture(state, scene).svg(self._title(state)) if self.game.look.draw is draw else self.svg(state)
        )

    def unplayable(self, state: State) -> str:
        game, dice = self.game, dice_left(state)
        move = game.moves_in(state)[0]  # every legal move has as many steps, unless it ends the game
        played = [action % FACES + 1 for action in game.actions_in(state, move) if action != PASS_ACTION]
        if len(played) == len(dice) or game.statuses([game.after_move(state, move)[0]])[0] < PLAYING:
            return ""
        if not played:
            return "which cannot be played"
        some = (
            f"the {played[0]}"
            if len(dice) == 2
            else f"{('one', 'two', 'three')[len(played) - 1]} of the four"
        )
        return f"of which only {some} can be played"


def _by_colour(state: State) -> tuple[list[int], list[int]]:
    own, foes = counts(state)
    return (foes, own) if state[3] else (own, foes)


def _stacks(state: State) -> dict[int, tuple[int, int]]:
    """For each of White's points, the colour of the checkers there and their number."""
    white, black = _by_colour(state)
    return {point: (0, white[point]) if white[point] else (1, black[BAR - point]) for point in range(1, BAR)}


def _label(colour: int, point: int) -> str:
    return str(BAR - point if colour else point)


def diagram(state: State) -> str:
    stacks = _stacks(state)

    def symbol(point: int, level: int) -> str:
        colour, checkers = stacks[point]
        if level == STACK - 1 and checkers > STACK:
            return str(checkers)
        return SIDES[colour][0] if level < checkers else " " if level else "."

    def half(points: range) -> list[str]:
        rows = [[_label(state[3], point) for point in points]]
        rows += [[symbol(point, level) for point in points] for level in range(STACK)]
        return [
            " ".join([*(f"{text:>2}" for text in row[:6]), "|", *(f"{text:>2}" for text in row[6:])])
            for row in rows
        ]

    sides = [f"{name}: bar {n[BAR]}, off {n[OFF]}" for name, n in zip(SIDES, _by_colour(state), strict=True)]
    dice = [f"Dice: {' '.join(map(str, dice_left(state)))}"] if dice_left(state) else []
    lines = [*half(TOP), f"{'|':>19}", *half(BOTTOM)[::-1], ". ".join(sides), *dice]
    return "\n".join(line.rstrip() for line in lines)


def draw(state: State) -> Picture:
    return _picture(state, Scene(side=0, numbering=state[3]))


def _picture(state: State, scene: Scene) -> Picture:
    def spot(place: int) -> tuple[float, float, int]:
        return _spot(LAST - place if scene.side else place)

    shapes: list[Shape] = [Polygon.box(0, 0, WIDTH, HEIGHT, FRAME)]
    shapes += [Polygon.box(MARGIN + UNIT * x, MARGIN, 6 * UNIT, 12 * UNIT, FELT) for x in (0, 7)]
    for point, (colour, checkers) in _stacks(state).items():
        x, edge, inward = spot(_place(0, point))
        corners = [(x - UNIT / 2, edge), (x + UNIT / 2, edge), (x, edge + inward * STACK * UNIT)]
        shapes.append(Polygon(corners, POINT_COLOURS[point % 2]))
        shapes.append(Text(x, edge - inward * MARGIN / 2, _label(scene.numbering, point), 12, INK))
        shapes += _stack(x, edge, inward, colour, checkers)
    for colour, places in enumerate(_by_colour(state)):
        x, _, inward = spot(BARS[colour])  # its checkers are stacked from the middle outward
        shapes += _stack(x, HEIGHT / 2 - inward * UNIT / 2, -inward, colour, places[BAR])
        shapes += _tray(*spot(TRAYS[colour]), colour, places[OFF])
    shapes += _dice(state, scene.side, CHECKER_COLOURS)
    if scene.before:
        shapes += _dice(scene.before, scene.side, SPENT_COLOURS)
    return Picture(WIDTH, HEIGHT, shapes)


def _stack(x: float, edge: float, inward: int, colour: int, checkers: int) -> Iterator[Shape]:
    for level in range(min(checkers, STACK)):
        y = edge + inward * UNIT * (level + 0.5)
        yield Disc(x, y, UNIT / 2 - 0.5, "#8a8378")
        yield Disc(x, y, UNIT / 2 - 2, CHECKER_COLOURS[colour])
        if level == STACK - 1 and checkers > STACK:
            yield Text(x, y, str(checkers), 16, CHECKER_COLOURS[1 - colour])


def _tray(middle: float, edge: float, inward: int, colour: int, checkers: int) -> Iterator[Shape]:
    """The checkers that are borne off, seen from the side."""
    x, thickness = middle - UNIT / 2, 11
    yield Polygon.box(x, edge, UNIT, inward * (15 * thickness + 2), TRAY)
    for level in range(checkers):
        y = edge + inward * (2 + level * thickness)
        yield Polygon.box(x + 2, y, UNIT - 4, inward * (thickness - 2), CHECKER_COLOURS[colour])


def _dice(state: State, side: int, colours: tuple[str, str]) -> Iterator[Shape]:
    """Each side's lie on its own right."""
    dice, colour, y = dice_left(state), state[3], HEIGHT / 2
    for number, face in enumerate(dice):
        x = MARGIN + UNIT * ((10 if colour == side else 3) + 1.2 * (number - (len(dice) - 1) / 2))
        yield Polygon.box(x - 16, y - 16, 32, 32, "#8a8378")
        yield Polygon.box(x - 15, y - 15, 30, 30, colours[colour])
        for pip in PIPS[face]:
            yield Disc(x + 8 * (pip % 3 - 1), y + 8 * (pip // 3 - 1), 3, CHECKER_COLOURS[1 - colour])
