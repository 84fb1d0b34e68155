"""Three packed games learn a linear Ṽ on `shapes`, and on two other sets, for the same CPU time."""

import time

import numpy as np
import running
from numba import njit

import boardlearn as bl
from boardlearn_envs import DRAWN, LOST, PLAYING, WON, Game
from boardlearn_jit.bits import lowest_bit, popcount, signed

GRID = [[8 * row + column for column in range(8)] for row in range(8)]
LEFT, RIGHT, TOP, BOTTOM = 0x0101010101010101, signed(0x8080808080808080), 0xFF, -1 << 56
PASS = 64


@njit
def step(bits, down, right):
    """Each piece one cell further, unless that is off the board."""
    bits = (bits & ~RIGHT) << 1 if right > 0 else ((bits & ~LEFT) >> 1) & ~RIGHT if right < 0 else bits
    return bits << 8 if down > 0 else (bits >> 8) & ~BOTTOM if down < 0 else bits


@njit
def list_cells(bits, first, moves, n):
    while bits:
        moves[n], n, bits = first + lowest_bit(bits), n + 1, bits & (bits - 1)
    return n


# Othello, in which a side with no move must pass.


@njit
def run_of(foes, start, down, right):
    """The unbroken line of foes that begins next to `start`."""
    line = step(start, down, right) & foes
    for _ in range(5):
        line |= step(line, down, right) & foes
    return line


@njit
def flanking(own, foes):
    cells = 0
    for down in range(-1, 2):
        for right in range(-1, 2):
            cells |= step(run_of(foes, own, down, right), down, right)
    return cells & ~(own | foes)


@njit
def othello_status(state):
    own, foes, _, _ = state
    if flanking(own, foes) or flanking(foes, own):
        return PLAYING
    lead = popcount(own) - popcount(foes)
    return WON if lead > 0 else LOST if lead < 0 else DRAWN


@njit
def othello_moves(state, moves):
    own, foes, _, _ = state
    moves[0] = PASS
    return list_cells(flanking(own, foes), 0, moves, 0) or int(flanking(foes, own) != 0)


@njit
def othello_play(state, move):
    own, foes, _, colour = state
    placed, flipped = 0 if move == PASS else 1 << move, 0
    for down in range(-1, 2):
        for right in range(-1, 2):
            line = run_of(foes, placed, down, right)
            flipped |= line if step(line, down, right) & own else 0
    return foes ^ flipped, own | placed | flipped, 0, colour ^ 1


othello = Game(
    name="othello",
    start=((1 << 28) | (1 << 35), (1 << 27) | (1 << 36), 0, 0),
    status=othello_status,
    legal_moves=othello_moves,
    play=othello_play,
    actions=PASS + 1,
    grid=GRID,
    opening_plies=6,
)

# Breakthrough: a piece steps forward, straight or aslant, and captures only aslant. The far row wins.


@njit
def breakthrough_status(state):
    own, foes, _, colour = state
    return LOST if own == 0 or foes & (TOP if colour else BOTTOM) else PLAYING


@njit
def breakthrough_moves(state, moves):
    """A move is 64 × its direction + the cell that it reaches."""
    own, foes, _, colour = state
    n = 0
    if breakthrough_status(state) == PLAYING:
        for right in range(-1, 2):
            free = ~own if right else ~(own | foes)
            n = list_cells(step(own, 2 * colour - 1, right) & free, 64 * (right + 1), moves, n)
    return n


@njit
def breakthrough_play(state, move):
    own, foes, _, colour = state
    reached = 1 << (move % 64)
    return foes & ~reached, own ^ reached ^ step(reached, 1 - 2 * colour, 1 - move // 64), 0, colour ^ 1


breakthrough = Game(
    name="breakthrough",
    start=(-1 << 48, 0xFFFF, 0, 0),
    status=breakthrough_status,
    legal_moves=breakthrough_moves,
    play=breakthrough_play,
    actions=3 * 64,
    grid=GRID,
    opening_plies=4,
)

# Hex, on 7 × 7 cells.

HEX_GRID = [row[:7] for row in GRID[:7]]
HEX_CELLS = sum(1 << bit for row in HEX_GRID for bit in row)


@njit
def hex_status(state):
    _, foes, _, colour = state
    reached, before = foes & (TOP if colour else LEFT), 0
    while reached != before:
        before = reached
        for shift in (1, 7, 8):
            reached |= ((reached << shift) | (reached >> shift)) & foes
    return LOST if reached & (TOP << 48 if colour else LEFT << 6) else PLAYING


@njit
def hex_moves(state, moves):
    return list_cells(HEX_CELLS & ~(state[0] | state[1]), 0, moves, 0) if hex_status(state) == PLAYING else 0


@njit
def hex_play(state, cell):
    own, foes, _, colour = state
    return foes, own | (1 << cell), 0, colour ^ 1


hex7 = Game(name="hex", status=hex_status, legal_moves=hex_moves, play=hex_play, actions=55, grid=HEX_GRID)

# Hand-made values of the squares, for the side that begins at the bottom.
QUARTER = np.array([[50, -10, 5, 3], [-10, -20, -2, -2], [5, -2, 1, 0], [3, -2, 0, 0]])
SQUARES = {
    othello: np.pad(QUARTER, (0, 4), "symmetric"),
    breakthrough: np.repeat([[30], [20], [14], [12], [11], [10], [10], [13]], 8, axis=1),
}


def reference(game: Game) -> bl.Value | str:
    """The game's table of square values, or else Monte Carlo tree search."""
    if game not in SQUARES:
        return "mcts@200"
    first, second = SQUARES[game].ravel() / 10, SQUARES[game][::-1].ravel() / 10
    return bl.Value(bl.features_for(game, "board"), np.concatenate([[0], first, -second, second, -first]))


def learned(game: Game, features: str, seconds: float, seed: int) -> bl.Run:
    """A run on one thread. Its clock starts after the first round, which compiles."""
    times = []

    def is_over(_: bl.Lesson) -> bool:
        times.append(time.process_time())
        return times[-1] - times[0] >= seconds

    return bl.train(game, features=features, games=10**9, seed=seed, workers=1, monitor=[], callback=is_over)


def score(one: bl.Value, other: bl.Value | str, games: int) -> str:
    result = bl.match(bl.player(one, search=2), bl.player(other, game=one.game, search=2), games=games)
    return f"{result.score:.2f} ({result.score_interval[0]:.2f} to {result.score_interval[1]:.2f})"


def main(names: tuple[str, ...] = (), *, seconds: float = 10, games: int = 400, seed: int = 0) -> None:
    """`names` are some of othello, hex and breakthrough. Matches have so many `games`, at 2 plies."""
    for game in othello, hex7, breakthrough:
        if names and game.name not in names:
            continue
        runs = {name: learned(game, name, seconds, seed) for name in ("shapes", "windows", "patterns")}
        for name, run in runs.items():
            print(
                f"{game.name} on {name}: {len(run.value.weights):,} weights, {run.games:,} games, "
                f"{score(run.value, reference(game), games)} against the reference"
            )
        for name in "windows", "patterns":
            print(f"shapes against {name}: {score(runs['shapes'].value, runs[name].value, games)}")


if __name__ == "__main__":
    running.run(main)
