"""Tic-tac-toe. Cells 1–9, row by row, are bits 0–8."""

from boardlearn_envs.core.game import Game
from boardlearn_envs.kernels.rules import DRAWN, LOST, PLAYING, Ints, State
from boardlearn_jit import inline

FULL = 0o777
LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)  # an octal digit is a row


@inline
def status(state: State) -> int:
    own, foes, _, _ = state
    for line in LINES:
        if (foes & line) == line:
            return LOST
    return DRAWN if (own | foes) == FULL else PLAYING


@inline
def legal_moves(state: State, moves: Ints) -> int:
    own, foes, _, _ = state
    n = 0
    for cell in range(9 if status(state) == PLAYING else 0):
        moves[n] = cell
        n += (~(own | foes) >> cell) & 1
    return n


@inline
def play(state: State, cell: int) -> State:
    own, foes, _, colour = state
    return foes, own | (1 << cell), 0, colour ^ 1


def ending(state: State, sides: tuple[str, str]) -> tuple[str, int]:
    own, foes, _, colour = state
    cells = 0
    for line in LINES:
        if (foes & line) == line:
            cells |= line
    if cells:
        return f"{sides[1 - colour]} has three in a line.", cells
    if (own | foes) == FULL:
        return "The board is full.", 0
    return "", 0


def refusal(state: State, source: int | None, target: int | None, hops: int) -> str:
    return "That square is taken." if target is not None and ((state[0] | state[1]) >> target) & 1 else ""


tictactoe = Game(
    name="tictactoe",
    legal_moves=legal_moves,
    play=play,
    status=status,
    ending=ending,
    refusal=refusal,
    actions=9,
    grid=[[0, 1, 2], [3, 4, 5], [6, 7, 8]],
    opening_plies=1,  # a second random ply would often lose by force
)
