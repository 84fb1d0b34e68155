"""Connect Four. A column is seven bits, from the bottom up. The top one stays empty, so no line wraps."""

from boardlearn_envs.core.game import Game
from boardlearn_envs.kernels.rules import DRAWN, LOST, PLAYING, Ints, State
from boardlearn_jit import inline

ROWS, COLUMNS = 6, 7
HEIGHT = ROWS + 1
COLUMN = (1 << ROWS) - 1
FULL = sum(COLUMN << (HEIGHT * column) for column in range(COLUMNS))
CENTRE_FIRST = (3, 2, 4, 1, 5, 0, 6)  # alpha-beta prunes most when good moves come first


@inline
def _fours(discs: int, step: int) -> int:
    pairs = discs & (discs >> step)
    return pairs & (pairs >> (2 * step))


@inline
def status(state: State) -> int:
    own, foes, _, _ = state
    if _fours(foes, 1) | _fours(foes, HEIGHT) | _fours(foes, HEIGHT - 1) | _fours(foes, HEIGHT + 1):
        return LOST
    return DRAWN if (own | foes) == FULL else PLAYING


@inline
def legal_moves(state: State, moves: Ints) -> int:
    own, foes, _, _ = state
    if status(state) != PLAYING:
        return 0
    n = 0
    for column in CENTRE_FIRST:
        moves[n] = column
        n += (~(own | foes) >> (HEIGHT * column + ROWS - 1)) & 1
    return n


@inline
def play(state: State, column: int) -> State:
    own, foes, _, colour = state
    bottom = HEIGHT * column
    landing = ((own | foes) + (1 << bottom)) & (COLUMN << bottom)  # the carry finds the gap
    return foes, own | landing, 0, colour ^ 1


def ending(state: State, sides: tuple[str, str]) -> tuple[str, int]:
    own, foes, _, colour = state
    cells = 0
    for step in 1, HEIGHT, HEIGHT - 1, HEIGHT + 1:
        firsts = _fours(foes, step)
        for along in range(4):
            cells |= firsts << (along * step)
    if cells:
        return f"{sides[1 - colour]} has four in a line.", cells
    return "The board is full." if (own | foes) == FULL else "", 0


def refusal(state: State, source: int | None, target: int | None, hops: int) -> str:
    is_full = target is not None and ((state[0] | state[1]) >> (target - target % HEIGHT + ROWS - 1)) & 1
    return "That column is full." if is_full else ""


connect_four = Game(
    name="connect-four",
    legal_moves=legal_moves,
    play=play,
    status=status,
    ending=ending,
    refusal=refusal,
    actions=COLUMNS,
    grid=[[HEIGHT * column + row for column in range(COLUMNS)] for row in reversed(range(ROWS))],
    labels=[range(1, COLUMNS + 1)] * ROWS,
    drops=True,
    sides=("Red", "Yellow"),
    symbols=("R", "Y"),
    opening_plies=4,
)
