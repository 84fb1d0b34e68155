"""Any game's rules as compiled code sees them, and the kernels that need nothing else.

A ply is a move, after a roll if the board waits for one. But a roll that changes the mover, ends the game or
is followed by another is a ply by itself, whose move is NO_MOVE.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import boolean, float64, int64
from numpy.typing import NDArray

from boardlearn_envs.kernels.randomness import Stream, below, new_stream, restart, scramble, uniform
from boardlearn_envs.kernels.states import TRANSITION, Form, are_equal, copy, new_state, sign
from boardlearn_envs.kernels.states import Ints as Ints
from boardlearn_envs.kernels.states import State as State
from boardlearn_envs.kernels.states import States as States
from boardlearn_jit import Interface, address_of, inline, is_ours, kernel, recursive, stack_space
from boardlearn_jit.bits import shift_down

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.int8]

# A board's status. Any number below PLAYING ends the game, and is its result in points for the side to move.
LOST, DRAWN, WON, PLAYING, FORCED = -1, 0, 1, 1000, 1001
NO_MOVE = NO_ROLL = -1
UNCOUNTED = -1  # from a game's `count_moves`: this board's moves must be listed
GROUP = 4  # moves that the compiler can work on together, with vector instructions
MOVE_BITS = 12  # of a move's index in its board's list
MAX_MOVES = 1 << MOVE_BITS
MAX_ROLLS = 8192
MAX_PLIES = 1000  # in one game, which is then cut short
TALLY_BITS = 9
TALLIES = 1 << TALLY_BITS

# The signatures of a game's functions. Each takes a state's address first.
LEGAL_MOVES = Interface(int64, int64, int64[::1])
STATUS = COUNT_MOVES = Interface(int64, int64)
IRREVERSIBLE = Interface(boolean, int64, int64)
CHANCES = Interface(int64, int64, float64[::1])
_legal_moves, _transition, _status = LEGAL_MOVES.call, TRANSITION.call, STATUS.call
_irreversible, _count_replies, _chances = IRREVERSIBLE.call, COUNT_MOVES.call, CHANCES.call

move_buffer = stack_space(int64)
"""`move_buffer(rules.most_moves)`: room for a board's moves, until the caller returns."""
float_buffer = stack_space(float64)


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
    most_rolls: int
    usual_moves: int


@inline
def in_groups(count: int, group: int) -> int:
    """The count, rounded up to whole groups. A loop of that length has no slow remainder."""
    return (count + group - 1) & -group


@inline
def legal_moves(rules: Rules, state: Ints, moves: Ints) -> int:
    """Writes the legal moves and gives their number. Any dice must have been rolled already."""
    count: int = _legal_moves(rules.legal_moves, (address_of(state), moves))
    return count


@inline
def chances(rules: Rules, state: Ints, probabilities: Floats) -> int:
    """Writes each roll's probability and gives their number, which is 0 if the board waits for no roll."""
    return _chances(rules.chances, (address_of(state), probabilities)) if rules.chances else 0


@inline
def _follow(address: int, state: Ints, number: int, after: Ints) -> None:
    if number == NO_MOVE:
        copy(state, after)
    else:
        _transition(address, (address_of(state), number, address_of(after)))


@inline
def roll(rules: Rules, state: Ints, number: int, after: Ints) -> None:
    """Writes the board after the roll with this number, which may be NO_ROLL, into another array."""
    _follow(rules.roll, state, number, after)


@inline
def play(rules: Rules, state: Ints, move: int, after: Ints) -> None:
    """Writes the board after a move, which may be NO_MOVE, into another array."""
    _follow(rules.play, state, move, after)


@inline
def draw_roll(rules: Rules, state: Ints, stream: Stream) -> int:
    """A roll's number, drawn by its chance, or NO_ROLL if the board waits for none."""
    probabilities = float_buffer(rules.most_rolls)
    count, drawn = chances(rules, state, probabilities), NO_ROLL
    left = uniform(stream) if count else 0.0
    for number in range(count):
        if left >= 0 and probabilities[number] > 0:
            drawn, left = number, left - probabilities[number]
    return drawn


@inline
def status(rules: Rules, state: Ints) -> int:
    condition: int = _status(rules.status, (address_of(state),))
    return condition


@inline
def waits_for_roll(rules: Rules, state: Ints) -> bool:
    return chances(rules, state, float_buffer(rules.most_rolls)) > 0


@inline
def move_follows(rules: Rules, state: Ints, rolled: Ints) -> bool:
    """Whether the side that rolled now moves. If not, the roll was a ply by itself."""
    return sign(state, rolled) > 0 and status(rules, rolled) >= PLAYING and not waits_for_roll(rules, rolled)


@inline
def irreversible(rules: Rules, state: Ints, move: int) -> bool:
    if rules.irreversible == 0:
        return True
    return move != NO_MOVE and _irreversible(rules.irreversible, (address_of(state), move))


@inline
def tally(tallies: Ints, state: Ints, since: int) -> int:
    """Counts a board, and gives an upper bound on the times that it has occurred since row `since`.

    `tallies` is a hash table that begins as zeros, and boards may share a slot. Each count is stamped with
    `since`, so that older counts lapse without being cleared. So `since` must never go down.
    """
    slot = shift_down(scramble(state[0] ^ scramble(state[1])), 64 - TALLY_BITS)
    tallies[slot] = max(tallies[slot], since * (MAX_PLIES + 2)) + 1
    times: int = tallies[slot] - since * (MAX_PLIES + 2)
    return times


@inline
def is_drawn(rules: Rules, states: States, since: int, now: int, at_most: int) -> bool:
    """Whether a draw rule applies to row `now`, when no irreversible move was made after row `since`.

    `at_most` is an upper bound on the times that the board has occurred. A low one saves comparing it with
    the earlier boards.
    """
    if 0 < rules.reversible_plies <= now - since:
        return True
    if rules.repetitions == 0 or at_most < rules.repetitions:
        return False
    state, occurrences = states[np.uint64(now)], 1
    for row in range(since, now):
        occurrences += are_equal(states[np.uint64(row)], state)
    return occurrences >= rules.repetitions


@inline
def status_after(rules: Rules, states: States, since: int, now: int, at_most: int = MAX_PLIES) -> int:
    """A board's status with the draw rules applied. A loss on the board comes before them."""
    condition = status(rules, states[np.uint64(now)])
    return DRAWN if condition >= PLAYING and is_drawn(rules, states, since, now, at_most) else condition


@inline
def random_move(rules: Rules, state: Ints, stream: Stream) -> int:
    moves = move_buffer(rules.most_moves)
    move: int = moves[below(stream, legal_moves(rules, state, moves))]
    return move


@inline
def play_out(rules: Rules, states: States, stream: Stream) -> tuple[int, int]:
    """Plays at random from `states[0]`. Gives the number of plies, and the result for the side that began."""
    moves, rolled, since, ply = move_buffer(rules.most_moves), new_state(states.shape[1]), 0, 0
    tallies = move_buffer(TALLIES)
    if rules.repetitions:
        tallies[:] = 0
    while True:
        state, moves_now = states[np.uint64(ply)], True
        times = tally(tallies, state, since) if rules.repetitions else 0
        if rules.chances:
            roll(rules, state, draw_roll(rules, state, stream), rolled)
            state, moves_now = rolled, move_follows(rules, state, rolled)
        count = legal_moves(rules, state, moves) if moves_now else 0
        if count == 0 and status(rules, states[ply]) < PLAYING:
            return ply, status(rules, state) * sign(states[0], state)
        if ply == len(states) - 1 or is_drawn(rules, states, since, ply, times):
            return ply, DRAWN
        move = moves[below(stream, count)] if count else NO_MOVE
        ply += 1
        since = ply if irreversible(rules, state, move) else since
        play(rules, state, move, states[np.uint64(ply)])


@kernel
def random_games(rules: Rules, states: States, games: int, key: int) -> int:
    stream, plies = new_stream(1), 0
    for number in range(games):
        restart(stream, key, number)
        plies += play_out(rules, states, stream)[0]
    return plies


def reply_counter(
    form: Form, legal_moves: Any, play: Any, count_moves: Callable[[State], int], most_moves: int
) -> int:
    """The address of a function that counts perft's last two plies, with these linked functions inlined."""
    words, group = form.words, GROUP if is_ours(play) and is_ours(count_moves) else 1

    def count_replies(state: State) -> int:
        moves, counts = move_buffer(most_moves + group), move_buffer(most_moves + group)
        count, replies, total = legal_moves(state, moves), move_buffer(most_moves), 0
        first, room = moves[0], new_state(words)  # the first move pads the last group
        for i in range(in_groups(count, group)):
            move = moves[i]
            counts[i] = count_moves(play(state, move if i < count else first, room))
        for i in range(count):
            is_counted = counts[i] != UNCOUNTED
            total += counts[i] if is_counted else legal_moves(play(state, moves[i], room), replies)
        return total

    return form.address(inline(count_replies), COUNT_MOVES)


@recursive
def _leaves(state: Ints, depth: int, counter: int, rules: Rules) -> int:
    if depth == 2 and counter:
        replies: int = _count_replies(counter, (address_of(state),))
        return replies
    moves, after = move_buffer(rules.most_moves), new_state(len(state))
    count = legal_moves(rules, state, moves)
    if depth == 1:
        return count
    total = 0
    for i in range(count):
        play(rules, state, moves[i], after)
        total += _leaves(after, depth - 1, counter, rules)
    return total


@kernel
def perft(rules: Rules, counter: int, state: Ints, depth: int) -> int:
    """The number of sequences of `depth` moves from a state. `counter` is from `reply_counter`, or 0."""
    return _leaves(state, depth, counter, rules)


@kernel
def fill_in(rules: Rules, states: States, rolls: Ints, moves: Ints) -> None:
    """Replays games: wherever a row has a roll or a move, writes the board after it into the next row."""
    rolled = new_state(states.shape[1])
    for row in range(len(states) - 1):
        if moves[row] != NO_MOVE or rolls[row] != NO_ROLL:
            roll(rules, states[row], rolls[row], rolled)
            play(rules, rolled, moves[row], states[row + 1])


@kernel
def statuses(rules: Rules, states: States, conditions: Ints) -> None:
    for row in range(len(states)):
        conditions[row] = status(rules, states[row])
