"""Any game's rules as compiled code sees them, and the kernels that need nothing else."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import boolean, int64
from numpy.typing import NDArray

from boardlearn_envs.bits import shift_down
from boardlearn_envs.compiler import Interface, inline, kernel, recursive, stack_array
from boardlearn_envs.randomness import Stream, below, new_stream, restart, scramble

State = tuple[int, int, int, int]
"""A board as its mover sees it: own pieces, opposing pieces, a word for the game's use, and the colour."""
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
States = NDArray[np.int64]  # a row of four words for each board

# A board's status. The first three end the game, and are its result for the side to move.
LOST, DRAWN, WON, PLAYING, FORCED = -1, 0, 1, 2, 3
NO_MOVE = -1
MAX_MOVES = 256  # on one board
MAX_PLIES = 1000  # in one game, which is then cut short
TALLY_BITS = 9

STATE: Any = numba.types.UniTuple(int64, 4)
LEGAL_MOVES = Interface(int64, STATE, int64[::1])
PLAY = Interface(STATE, STATE, int64)
STATUS = Interface(int64, STATE)
IRREVERSIBLE = Interface(boolean, STATE, int64)
COUNT_MOVES = Interface(int64, STATE)
ACTION = Interface(int64, STATE, int64, int64)
PARTWAY = Interface(STATE, STATE, int64, int64)
_legal_moves, _play, _status = LEGAL_MOVES.call, PLAY.call, STATUS.call
_irreversible, _count_replies = IRREVERSIBLE.call, COUNT_MOVES.call

move_buffer = stack_array(int64, MAX_MOVES + 8)  # with room to pad the moves to a whole vector


class Rules(NamedTuple):
    """The addresses of a game's functions, and its draw rules. Zero means that it has none."""

    legal_moves: int
    play: int
    status: int
    irreversible: int
    repetitions: int
    reversible_plies: int


@inline
def _in_range(count: int) -> int:
    if not 0 <= count <= MAX_MOVES:
        raise ValueError("The game's legal_moves() must return the number of moves that it wrote.")
    return count


@inline
def some_moves(count: int) -> int:
    """Checks the number of moves in a game that is known to go on."""
    if _in_range(count) == 0:
        raise ValueError("The game's legal_moves() found no move on a board that its status() calls PLAYING.")
    return count


@inline
def legal_moves(rules: Rules, state: State, moves: Ints) -> int:
    return _in_range(_legal_moves(rules.legal_moves, (state, moves)))


@inline
def choices(rules: Rules, state: State, moves: Ints) -> int:
    """The legal moves of a game that is known to go on."""
    return some_moves(_legal_moves(rules.legal_moves, (state, moves)))


@inline
def play(rules: Rules, state: State, move: int) -> State:
    after: State = _play(rules.play, (state, move))
    return after


@inline
def status(rules: Rules, state: State) -> int:
    condition: int = _status(rules.status, (state,))
    return condition


@inline
def irreversible(rules: Rules, state: State, move: int) -> bool:
    return rules.irreversible == 0 or _irreversible(rules.irreversible, (state, move))


@inline
def load(states: States, row: int) -> State:
    return states[row, 0], states[row, 1], states[row, 2], states[row, 3]


@inline
def store(states: States, row: int, state: State) -> None:
    states[row, 0], states[row, 1], states[row, 2], states[row, 3] = state


@inline
def tally(tallies: Ints, state: State, since: int) -> int:
    """Counts a board. Gives at least the number of times that it has come since row `since`.

    Boards share the tallies, which begin as zeros, and each is stamped with a `since` that must only grow.
    """
    slot = shift_down(scramble(state[0] ^ scramble(state[1])), 64 - TALLY_BITS)
    tallies[slot] = max(tallies[slot], since * (MAX_PLIES + 2)) + 1
    times: int = tallies[slot] - since * (MAX_PLIES + 2)
    return times


@inline
def is_drawn(rules: Rules, line: States, since: int, now: int, at_most: int) -> bool:
    """Whether a draw rule applies to row `now`, when no irreversible move was made after row `since`.

    `at_most` bounds the times that its board has come, and a low one saves looking back.
    """
    if 0 < rules.reversible_plies <= now - since:
        return True
    if rules.repetitions == 0 or min(at_most, (now - since) // 2 + 1) < rules.repetitions:
        return False
    own, foes, more, _ = load(line, now)
    occurrences = 1
    for back in range(1, (now - since) // 2 + 1):
        row = np.uint64(now - 2 * back)
        occurrences += (line[row, 0] ^ own | line[row, 1] ^ foes | line[row, 2] ^ more) == 0
    return occurrences >= rules.repetitions


@inline
def status_after(rules: Rules, line: States, since: int, now: int, at_most: int = MAX_PLIES) -> int:
    """A board's status with the draw rules applied. A loss on the board comes before them."""
    condition = status(rules, load(line, now))
    return DRAWN if condition >= PLAYING and is_drawn(rules, line, since, now, at_most) else condition


@inline
def random_move(rules: Rules, state: State, stream: Stream) -> int:
    moves = move_buffer()
    move: int = moves[below(stream, choices(rules, state, moves))]
    return move


@inline
def play_out(rules: Rules, line: States, stream: Stream) -> tuple[int, int]:
    """Plays at random from `line[0]`. Gives the number of plies, and the result for the side that began."""
    moves, state, since, ply = move_buffer(), load(line, 0), 0, 0
    while True:
        count = legal_moves(rules, state, moves)
        if count == 0:
            return ply, status(rules, state) * (-1 if ply % 2 else 1)
        if ply == len(line) - 1 or is_drawn(rules, line, since, ply, MAX_PLIES):
            return ply, DRAWN
        move = moves[below(stream, count)]
        ply += 1
        since = ply if irreversible(rules, state, move) else since
        state = play(rules, state, move)
        store(line, ply, state)


@kernel
def random_games(rules: Rules, line: States, games: int, key: int) -> int:
    stream, plies = new_stream(), 0
    for number in range(games):
        restart(stream, key, number)
        plies += play_out(rules, line, stream)[0]
    return plies


def reply_counter(
    legal_moves: Callable[[State, Ints], int],
    play: Callable[[State, int], State],
    count_moves: Callable[[State], int],
) -> int:
    """The address of perft's last two plies, with these linkable functions compiled into them."""

    def count_replies(state: State) -> int:
        moves, total = move_buffer(), 0
        for i in range(legal_moves(state, moves)):
            total += count_moves(play(state, moves[i]))
        return total

    return COUNT_MOVES.address(count_replies)


@recursive
def _leaves(rules: Rules, counter: int, state: State, depth: int) -> int:
    if depth == 2 and counter:
        replies: int = _count_replies(counter, (state,))
        return replies
    moves = move_buffer()
    count = legal_moves(rules, state, moves)
    if depth == 1:
        return count
    total = 0
    for i in range(count):
        total += _leaves(rules, counter, play(rules, state, moves[i]), depth - 1)
    return total


@kernel
def perft(rules: Rules, counter: int, state: State, depth: int) -> int:
    """`counter` is from `reply_counter`, or 0."""
    return _leaves(rules, counter, state, depth)


def successors(rules: Rules, state: State) -> Iterator[tuple[int, State, bool]]:
    """Each move, the board that it leads to, and whether it is irreversible."""
    moves, boards = np.empty(MAX_MOVES, np.int64), np.empty((MAX_MOVES, 4), np.int64)
    resets = np.empty(MAX_MOVES, np.bool_)
    n = _successors(rules, state, moves, boards, resets)
    return zip(moves[:n].tolist(), map(tuple, boards[:n].tolist()), resets[:n].tolist(), strict=True)


@kernel
def _successors(rules: Rules, state: State, moves: Ints, boards: States, resets: Bools) -> int:
    count = legal_moves(rules, state, moves)
    for i in range(count):
        store(boards, i, play(rules, state, moves[i]))
        resets[i] = irreversible(rules, state, moves[i])
    return count


@kernel
def replay(rules: Rules, states: States, moves: Ints) -> None:
    """Fills in each board that follows a move."""
    for row in range(len(states) - 1):
        if moves[row] != NO_MOVE:
            store(states, row + 1, play(rules, load(states, row), moves[row]))


@kernel
def statuses(rules: Rules, states: States, conditions: Ints) -> None:
    for row in range(len(states)):
        conditions[row] = status(rules, load(states, row))


@kernel
def last_status(rules: Rules, line: States) -> int:
    """The status of the last of these boards, between which every move was reversible."""
    return status_after(rules, line, 0, len(line) - 1)
