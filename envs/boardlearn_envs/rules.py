"""Any game's rules as compiled code sees them, and the kernels that need nothing else."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import boolean, float64, int64
from numpy.typing import NDArray

from boardlearn_envs.jit import Interface, inline, is_ours, kernel, recursive, stack_array, stack_space
from boardlearn_envs.jit.bits import shift_down
from boardlearn_envs.randomness import Stream, below, new_stream, restart, scramble, uniform

State = tuple[int, int, int, int]
"""A board as its mover sees it. The last word is the mover's colour, 0 or 1. The rest are the game's own."""
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.int8]
States = NDArray[np.int64]  # a row of four words for each board

# A board's status. Any number below PLAYING ends the game, and is its result in points for the side to move.
LOST, DRAWN, WON, PLAYING, FORCED = -1, 0, 1, 1000, 1001
NO_MOVE = NO_ROLL = -1
UNCOUNTED = -1  # from a game's `count_moves`: this board's moves must be listed
GROUP = 4  # moves that the compiler can work on together, with vector instructions
MOVE_BITS = 12  # of a move's index in its board's list
MAX_MOVES = 1 << MOVE_BITS
MAX_ROLLS = 256
MAX_PLIES = 1000  # in one game, which is then cut short
TALLY_BITS = 9

STATE: Any = numba.types.UniTuple(int64, 4)
LEGAL_MOVES = Interface(int64, STATE, int64[::1])
PLAY = Interface(STATE, STATE, int64)
STATUS = Interface(int64, STATE)
IRREVERSIBLE = Interface(boolean, STATE, int64)
CHANCES = Interface(int64, STATE, float64[::1])
ROLL = Interface(STATE, STATE, int64)
COUNT_MOVES = Interface(int64, STATE)
_legal_moves, _play, _status = LEGAL_MOVES.call, PLAY.call, STATUS.call
_irreversible, _count_replies = IRREVERSIBLE.call, COUNT_MOVES.call
_chances, _roll = CHANCES.call, ROLL.call

move_buffer = stack_space(int64)
"""`move_buffer(rules.most_moves)`: room for a board's moves, until the caller returns."""
chance_buffer = stack_array(float64, MAX_ROLLS)


class Rules(NamedTuple):
    """A game as kernels take it: its functions' addresses, zero where it has none, and its numbers."""

    legal_moves: int
    play: int
    status: int
    irreversible: int
    chances: int
    roll: int
    repetitions: int
    reversible_plies: int
    most_moves: int
    most_points: int


@inline
def in_groups(count: int, group: int) -> int:
    """The count, rounded up to whole groups. A loop of that length has no slow remainder."""
    return (count + group - 1) & -group


@inline
def legal_moves(rules: Rules, state: State, moves: Ints) -> int:
    """Writes the moves and gives their number. In a game with dice, they must have been rolled."""
    count: int = _legal_moves(rules.legal_moves, (state, moves))
    return count


@inline
def chances(rules: Rules, state: State, probabilities: Floats) -> int:
    """Writes each roll's probability and gives their number, which is 0 if the board waits for no roll."""
    return _chances(rules.chances, (state, probabilities)) if rules.chances else 0


@inline
def roll(rules: Rules, state: State, number: int) -> State:
    """The board after the roll with this number, which may be NO_ROLL."""
    return state if number == NO_ROLL else _roll(rules.roll, (state, number))


@inline
def draw_roll(rules: Rules, state: State, stream: Stream) -> int:
    """A roll's number, drawn by its chance, or NO_ROLL if the board waits for none."""
    probabilities = chance_buffer()
    count, drawn = chances(rules, state, probabilities), NO_ROLL
    left = uniform(stream) if count else 0.0
    for number in range(count):
        if left >= 0 and probabilities[number] > 0:
            drawn, left = number, left - probabilities[number]
    return drawn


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
    at = np.uint64(row)  # unsigned, it needs no test for counting from the end
    return states[at, 0], states[at, 1], states[at, 2], states[at, 3]


@inline
def store(states: States, row: int, state: State) -> None:
    at = np.uint64(row)
    states[at, 0], states[at, 1], states[at, 2], states[at, 3] = state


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
    a, b, c, _ = load(line, now)
    occurrences = 1
    for back in range(1, (now - since) // 2 + 1):
        row = np.uint64(now - 2 * back)
        occurrences += ((line[row, 0] ^ a) | (line[row, 1] ^ b) | (line[row, 2] ^ c)) == 0
    return occurrences >= rules.repetitions


@inline
def status_after(rules: Rules, line: States, since: int, now: int, at_most: int = MAX_PLIES) -> int:
    """A board's status with the draw rules applied. A loss on the board comes before them."""
    condition = status(rules, load(line, now))
    return DRAWN if condition >= PLAYING and is_drawn(rules, line, since, now, at_most) else condition


@inline
def random_move(rules: Rules, state: State, stream: Stream) -> int:
    moves = move_buffer(rules.most_moves)
    move: int = moves[below(stream, legal_moves(rules, state, moves))]
    return move


@inline
def play_out(rules: Rules, line: States, stream: Stream) -> tuple[int, int]:
    """Plays at random from `line[0]`. Gives the number of plies, and the result for the side that began."""
    moves, state, since, ply = move_buffer(rules.most_moves), load(line, 0), 0, 0
    while True:
        state = roll(rules, state, draw_roll(rules, state, stream))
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
    most_moves: int,
) -> int:
    """The address of perft's last two plies, with these linkable functions compiled into them."""
    group = GROUP if is_ours(play) and is_ours(count_moves) else 1

    def count_replies(state: State) -> int:
        moves, counts = move_buffer(most_moves + group), move_buffer(most_moves + group)
        count, replies, total = legal_moves(state, moves), move_buffer(most_moves), 0
        first = moves[0]  # it fills the last group
        for i in range(in_groups(count, group)):
            move = moves[i]
            counts[i] = count_moves(play(state, move if i < count else first))
        for i in range(count):
            total += legal_moves(play(state, moves[i]), replies) if counts[i] == UNCOUNTED else counts[i]
        return total

    return COUNT_MOVES.address(count_replies)


@recursive
def _leaves(state: State, depth: int, counter: int, rules: Rules) -> int:
    if depth == 2 and counter:
        replies: int = _count_replies(counter, (state,))
        return replies
    moves = move_buffer(rules.most_moves)
    count = legal_moves(rules, state, moves)
    if depth == 1:
        return count
    total = 0
    for i in range(count):
        total += _leaves(play(rules, state, moves[i]), depth - 1, counter, rules)
    return total


@kernel
def perft(rules: Rules, counter: int, state: State, depth: int) -> int:
    """`counter` is from `reply_counter`, or 0."""
    return _leaves(state, depth, counter, rules)


def successors(rules: Rules, state: State) -> Iterator[tuple[int, State, bool]]:
    """Each move, the board that it leads to, and whether it is irreversible."""
    moves, boards = np.empty(rules.most_moves, np.int64), np.empty((rules.most_moves, 4), np.int64)
    resets = np.empty(rules.most_moves, np.bool_)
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
def replay(rules: Rules, states: States, rolls: Ints, moves: Ints) -> None:
    """Fills in each board that follows a move."""
    for row in range(len(states) - 1):
        if moves[row] != NO_MOVE:
            store(states, row + 1, play(rules, roll(rules, load(states, row), rolls[row]), moves[row]))


@kernel
def statuses(rules: Rules, states: States, conditions: Ints) -> None:
    for row in range(len(states)):
        conditions[row] = status(rules, load(states, row))


@kernel
def last_status(rules: Rules, line: States) -> int:
    """The status of the last of these boards, between which every move was reversible."""
    return status_after(rules, line, 0, len(line) - 1)


@kernel
def chances_of(rules: Rules, state: State, probabilities: Floats) -> int:
    return chances(rules, state, probabilities)


@kernel
def after_roll(rules: Rules, state: State, number: int) -> State:
    return roll(rules, state, number)


@kernel
def after_move(rules: Rules, state: State, move: int) -> tuple[State, bool]:
    """The board that a move leads to, and whether the move is irreversible."""
    return play(rules, state, move), irreversible(rules, state, move)


@kernel
def moves_of(address: int, state: State, moves: Ints) -> int:
    """`legal_moves` for Python, which passes one address more quickly than all the rules."""
    count: int = _legal_moves(address, (state, moves))
    return count
