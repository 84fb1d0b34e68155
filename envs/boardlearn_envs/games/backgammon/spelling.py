"""A backgammon move's text, as one number that sorts as the text does.

The rearmost checker comes first, and a point on its way is named only if it hits there. So the text is up to
four legs between named places. From its highest bits down, a leg holds the place that it leaves, the one that
it reaches, what follows it, and whether it has a star.
"""

from boardlearn_envs.games.backgammon.board import BAR, OFF, POINTS, occupied, sides, turned
from boardlearn_envs.games.backgammon.rules import STEP_BITS
from boardlearn_envs.kernels.rules import Ints, State, move_buffer
from boardlearn_jit import inline, kernel
from boardlearn_jit.bits import highest_bit, lowest_bit

_NAMES = {BAR: "bar", OFF: "off"}
_LEGS, _LEG_BITS = 4, 14
# A leg is followed by this if its route goes on, and otherwise by the number of checkers that take the route.
_GOES_ON = 5


@inline
def _trace_routes(move: int, routes: Ints) -> int:
    """Writes a mask of the places that each checker stands on, and gives the number of checkers."""
    if move >> STEP_BITS < 1 << STEP_BITS and move >> STEP_BITS > move & 255:  # a double's steps are in order
        move = (move >> STEP_BITS) | ((move & 255) << STEP_BITS)
    count = 0
    while move:
        source, checker = (move >> 3) & 31, count
        routes[count] = 1 << source
        for earlier in range(count):
            checker = earlier if lowest_bit(routes[earlier]) == source else checker
        routes[checker] |= 1 << max(source - (move & 7), OFF)
        count += checker == count
        move >>= STEP_BITS
    return count


@inline
def spelled(state: State, move: int) -> int:
    routes, blots = move_buffer(_LEGS), turned(occupied(sides(state)[1])) & POINTS
    count = _trace_routes(move, routes)
    for i in range(count):
        routes[i] &= blots | (1 << highest_bit(routes[i])) | (1 << lowest_bit(routes[i]))
    spelling, shift = 0, _LEGS * _LEG_BITS
    for _ in range(count):
        route = times = 0
        for i in range(count):
            route = max(route, routes[i])
        for i in range(count):
            if routes[i] == route:
                routes[i], times = 0, times + 1
        while route & (route - 1):
            source = highest_bit(route)
            route ^= 1 << source
            target, follows = highest_bit(route), _GOES_ON if route & (route - 1) else times
            shift -= _LEG_BITS
            spelling |= ((source << 9) | (target << 4) | (follows << 1) | ((blots >> target) & 1)) << shift
            blots &= ~(1 << target)
    return spelling


_spelled = kernel(spelled)


def write_play(state: State, move: int) -> str:
    spelling, text, follows = _spelled(state, move), "", 0
    for shift in reversed(range(0, _LEGS * _LEG_BITS, _LEG_BITS)):
        if leg := (spelling >> shift) & ((1 << _LEG_BITS) - 1):
            source, target = leg >> 9, (leg >> 4) & 31
            text += "" if follows == _GOES_ON else f" {_NAMES.get(source, source)}"
            follows = (leg >> 1) & 7
            text += f"/{_NAMES.get(target, target)}{'*' * (leg & 1)}"
            text += f"({follows})" * (1 < follows < _GOES_ON)
    return text[1:] or "pass"
