"""The kernels that step a batch of games."""

from typing import Annotated, NamedTuple

from boardlearn_envs.kernels.hops import HopAddresses, action_of, as_listed, candidates, next_action, partway
from boardlearn_envs.kernels.randomness import Stream
from boardlearn_envs.kernels.rules import (
    NO_MOVE,
    NO_ROLL,
    PLAYING,
    Bools,
    Bytes,
    Floats,
    Ints,
    Rules,
    States,
    draw_roll,
    irreversible,
    move_buffer,
    move_follows,
    play,
    random_move,
    roll,
    status_after,
    waits_for_roll,
)
from boardlearn_envs.kernels.states import copy, new_state
from boardlearn_jit import inline, kernel

# Statuses besides those of the rules: the game has reached a limit on its length, or the side to move has
# forfeited it, as by an illegal action.
CUT_SHORT, FORFEITED = -PLAYING, -PLAYING - 1


class Boards(NamedTuple):
    """A batch as kernels take it. Each array has a row for each game."""

    rules: Rules
    hop_addresses: HopAddresses
    states: Annotated[States, 2]
    """The boards, with their dice rolled."""
    recent: Annotated[States, 3]
    """The boards since the last irreversible move, before their rolls. `now` indexes the latest."""
    now: Ints
    moves: Annotated[Ints, 2]
    """The `plies` moves played so far, and then the move under way, of which `hops` actions are made."""
    plies: Ints
    hops: Ints
    status: Ints


@inline
def _under_way(boards: Boards, row: int) -> tuple[Ints, int, int]:
    """A game's board, the move that has been begun on it, and the number of its hops that are made."""
    made = boards.hops[row]
    return boards.states[row], boards.moves[row, boards.plies[row]] if made else 0, made


@kernel
def restart(boards: Boards, rows: Ints, recent: States) -> None:
    for row in rows:
        for now in range(len(recent)):
            copy(recent[now], boards.recent[row, now])
        copy(recent[-1], boards.states[row])
        boards.now[row], boards.status[row] = len(recent) - 1, PLAYING
        boards.plies[row] = boards.hops[row] = 0


@kernel
def roll_dice(boards: Boards, rolls: Ints, stream: Stream) -> None:
    """Rolls the dice in each game until it waits for no roll. A roll already in `rolls` is used as it is."""
    rules, rolled = boards.rules, new_state(boards.states.shape[1])
    for row, state in enumerate(boards.states):
        while (boards.status[row] >= PLAYING or boards.status[row] == CUT_SHORT) and waits_for_roll(
            rules, state
        ):
            ply = boards.plies[row]
            number = draw_roll(rules, state, stream) if rolls[row, ply] == NO_ROLL else rolls[row, ply]
            roll(rules, state, number, rolled)
            is_a_ply = not move_follows(rules, state, rolled)
            if is_a_ply and boards.status[row] == CUT_SHORT:
                break
            rolls[row, ply] = number
            copy(rolled, state)
            if is_a_ply:
                _play(boards, row, NO_MOVE)


@kernel
def find(boards: Boards, actions: Ints, found: Ints, illegal: Bools) -> int:
    """Finds a move that fits each game's action, and marks the illegal actions. Returns their number."""
    hops, moves, count = boards.hop_addresses, move_buffer(boards.rules.most_moves), 0
    for row in range(len(found)):
        found[row], illegal[row] = NO_MOVE, False
        if boards.status[row] < PLAYING:
            continue
        state, begun, made = _under_way(boards, row)
        for i in range(candidates(boards.rules, hops, state, begun, made, moves)):
            if next_action(hops, state, begun, made, moves[i]) == actions[row] >= 0:
                found[row] = moves[i]
                break
        illegal[row] = found[row] == NO_MOVE
        count += illegal[row]
    return count


@inline
def _play(boards: Boards, row: int, move: int) -> None:
    state = boards.states[row]
    boards.moves[row, boards.plies[row]] = move
    now = 0 if irreversible(boards.rules, state, move) else boards.now[row] + 1
    play(boards.rules, state, move, boards.recent[row, now])
    copy(boards.recent[row, now], state)
    boards.now[row], boards.hops[row] = now, 0
    boards.plies[row] += 1
    condition = status_after(boards.rules, boards.recent[row], 0, now)
    capped = condition >= PLAYING and boards.plies[row] == boards.moves.shape[1]
    boards.status[row] = CUT_SHORT if capped else condition


@kernel
def advance(boards: Boards, chosen: Ints, whole: bool) -> None:
    """Plays each game's move, or only its next action. Games whose move is NO_MOVE stay as they are."""
    moves = move_buffer(boards.rules.most_moves)
    for row, move in enumerate(chosen):
        if move == NO_MOVE:
            continue
        state, hops = boards.states[row], boards.hop_addresses
        if not whole and action_of(hops, state, move, boards.hops[row] + 1) != NO_MOVE:
            boards.moves[row, boards.plies[row]] = move
            boards.hops[row] += 1
        else:
            _play(boards, row, move if whole else as_listed(boards.rules, hops, state, move, moves))


@kernel
def reply_at_random(boards: Boards, sides: Ints, stream: Stream) -> bool:
    """Plays random moves in each game until it is the turn of its colour in `sides`, or a roll is due.

    Returns whether any move was made.
    """
    has_moved = False
    for row, state in enumerate(boards.states):
        while (
            state[-1] != sides[row]
            and boards.status[row] >= PLAYING
            and not waits_for_roll(boards.rules, state)
        ):
            _play(boards, row, random_move(boards.rules, state, stream))
            has_moved = True
    return has_moved


@kernel
def score(boards: Boards, sides: Ints, rewards: Floats, decided: Bools, cut_short: Bools) -> None:
    for row, condition in enumerate(boards.status):
        cut_short[row] = condition == CUT_SHORT
        decided[row] = condition < PLAYING and not cut_short[row]
        result = -boards.rules.most_points if condition == FORFEITED else condition * decided[row]
        rewards[row] = result if boards.states[row, -1] == sides[row] else -result


@kernel
def look(boards: Boards, viewers: Ints, words: States, masks: Bytes) -> None:
    """Writes each board with any move that is under way, and marks the actions that its viewer may take."""
    hops, moves = boards.hop_addresses, move_buffer(boards.rules.most_moves)
    for row in range(len(masks)):
        state, begun, made = _under_way(boards, row)
        if made:
            partway(hops, state, begun, made, words[row])
        else:
            copy(state, words[row])
            words[row, -1] = 0
        if state[-1] == viewers[row] and boards.status[row] >= PLAYING:
            for i in range(candidates(boards.rules, hops, state, begun, made, moves)):
                action = next_action(hops, state, begun, made, moves[i])
                if action >= masks.shape[1]:
                    raise ValueError("A move's action is too large: it must be below the game's `actions`.")
                if action >= 0:
                    masks[row, action] = 1
