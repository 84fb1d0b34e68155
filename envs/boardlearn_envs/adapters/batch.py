"""Games in progress, stepped together in compiled code. Every environment is a view of such a table."""

import operator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from boardlearn_envs.game import Game
from boardlearn_envs.jit import inline, kernel
from boardlearn_envs.jit.bits import lowest_bit
from boardlearn_envs.position import IllegalMoveError, Move, Position
from boardlearn_envs.rules import (
    ACTION,
    LOST,
    MAX_PLIES,
    NO_MOVE,
    PARTWAY,
    PLAYING,
    Bools,
    Floats,
    Ints,
    Rules,
    State,
    States,
    irreversible,
    legal_moves,
    load,
    move_buffer,
    play,
    random_move,
    status_after,
    store,
)

Bytes = NDArray[np.int8]
# Ends besides those of the rules: at a limit on length, and where the side to move cannot be let go on.
CUT_SHORT, FORFEITED = -PLAYING, -PLAYING - 1
_action, _partway = ACTION.call, PARTWAY.call


class Boards(NamedTuple):
    """The table as kernels take it. Each array has a row for each game."""

    rules: Rules
    action: int
    partway: int
    states: States
    lines: States
    """The boards since the last irreversible move. `now` indexes the latest, which is also in `states`."""
    now: Ints
    moves: Ints
    """The moves played so far, `plies` of them, and then the one that is `hops` actions under way."""
    plies: Ints
    hops: Ints
    status: Ints


class Table:
    def __init__(self, game: Game, size: int, max_plies: int = MAX_PLIES) -> None:
        if not 1 <= max_plies <= MAX_PLIES:
            raise ValueError(f"max_plies must be from 1 to {MAX_PLIES:,}, not {max_plies}.")
        self.game, self.size = game, size
        memory = (game.reversible_plies or 2 * MAX_PLIES) + 1 if game.irreversible else 1
        self.lines, self.moves = np.zeros((size, memory, 4), np.int64), np.zeros((size, max_plies), np.int64)
        self.now, self.plies, self.hops, self.status = np.zeros((4, size), np.int64)
        self.states = np.zeros((size, 4), np.int64)
        self.set_origin(None)
        self.status[:] = FORFEITED  # nothing can be played before a restart
        self._positions: dict[int, Position] = {}
        self._cells = np.full(64, -1)
        for cell, bit in enumerate(bit for row in game.grid for bit in row):
            if bit is not None:
                self._cells[bit] = cell

    @property
    def shape(self) -> tuple[int, int, int]:
        """Of one observation."""
        return len(self.game.grid), len(self.game.grid[0]), 5 if self.game.hops else 4

    @property
    def boards(self) -> Boards:
        arrays = self.states, self.lines, self.now, self.moves, self.plies, self.hops, self.status
        return Boards(self.game.rules, *self.game.hop_addresses, *arrays)

    @property
    def colours(self) -> Ints:
        """Whose move it is in each game."""
        return self.states[:, 3]

    @property
    def over(self) -> Bools:
        over: Bools = self.status < PLAYING
        return over

    def set_origin(self, position: Position | str | None) -> None:
        """Chooses where games start from now on."""
        if position is None or isinstance(position, str):
            position = self.game.position(position)
        self.game.state_of(position)
        if position.outcome() is not None:
            raise ValueError(f"No game can start from {position}: it is already over.")
        self.origin, self._line = position, position.line[-MAX_PLIES:]

    def restart(self, rows: Ints) -> None:
        _restart(self.boards, rows, self._line)
        if self._positions:
            for row in rows.tolist():
                self._positions.pop(row, None)

    def played(self, row: int) -> list[int]:
        """The codes of a game's whole moves."""
        codes: list[int] = self.moves[row, : self.plies[row]].tolist()
        return codes

    def recent(self, rows: Ints) -> tuple[States, Ints]:
        """These games' boards since the last irreversible move, and the index of each one's latest."""
        now = self.now[rows]
        return self.lines[rows, : now.max() + 1], now

    def position(self, row: int) -> Position:
        """A game's position, before any move that is under way."""
        position = self._positions.get(row, self.origin)
        for code in self.played(row)[len(position.moves) - len(self.origin.moves) :]:
            position = position.play(position.move_with(code))
        self._positions[row] = position
        return position

    def shown(self, row: int) -> State:
        """A game's board, with any move that is under way."""
        own, foes, crowns, _ = _shown_once(self.boards, row)
        return own, foes, crowns, int(self.colours[row])

    def find(self, actions: ArrayLike) -> Ints:
        """For each game, a legal move that goes on with its action, or else NO_MOVE."""
        actions = np.asarray(actions)
        if actions.shape != (self.size,) or actions.dtype.kind not in "iu":
            raise ValueError(f"Expected one whole number as each game's action, not {actions!r}.")
        found = np.empty(self.size, np.int64)
        _find(self.boards, actions.astype(np.int64), found)
        return found

    def refuse(self, row: int, action: object) -> IllegalMoveError:
        allowed = np.flatnonzero(self.observe(self.colours.copy())[1][row]).tolist()
        where = f"{self.position(row)}" or "the initial position"
        return IllegalMoveError(f"Action {action} is not legal in {where}. The legal actions are {allowed}.")

    def hop(self, moves: Ints) -> None:
        """Takes one more action of each game's move, unless that is NO_MOVE."""
        _advance_all(self.boards, moves, False)

    def play(self, moves: Ints) -> None:
        _advance_all(self.boards, moves, True)

    def reply_at_random(self, sides: Ints, stream: Ints) -> None:
        """Moves wherever the other colour than these is to move."""
        _reply_at_random(self.boards, sides, stream)

    def rewards(self, sides: Ints) -> tuple[Floats, Bools]:
        """Each game's result for the side of the given colour, and whether it has one."""
        rewards, decided = np.empty(self.size), np.empty(self.size, np.bool_)
        _rewards(self.status, self.states, sides, rewards, decided)
        return rewards, decided

    def actions_for(self, row: int, move: Move | str) -> list[int]:
        """The actions that make a move from `position(row)`."""
        position, actions = self.position(row), np.empty(64, np.int64)
        count = _actions_of(self.boards, position.state, position.play(move).moves[-1].code, actions)
        return [operator.index(action) for action in actions[:count]]

    def observe(self, viewers: Ints) -> tuple[Bytes, Bytes]:
        """Each game's planes and action mask, as the side of the given colour sees them."""
        rows, columns, depth = self.shape
        blanks = np.zeros((2, rows * columns, depth), np.int8)
        blanks[1, :, -1] = 1  # the last plane is the viewer's colour
        planes = blanks.take(viewers, axis=0)
        masks = np.zeros((self.size, self.game.actions), np.int8)
        _observe(self.boards, viewers, self._cells, self.game.turns, planes, masks)
        return planes.reshape(-1, *self.shape), masks


@inline
def _action_of(boards: Boards, state: State, move: int, hops: int) -> int:
    if boards.action:
        action: int = _action(boards.action, (state, move, hops))
        return action
    return NO_MOVE if hops else move


@inline
def _next_action(boards: Boards, row: int, state: State, move: int) -> int:
    """The action with which this move would go on, unless it differs from the hops already made."""
    for hop in range(boards.hops[row]):
        begun = boards.moves[row, boards.plies[row]]
        if _action_of(boards, state, move, hop) != _action_of(boards, state, begun, hop):
            return NO_MOVE
    return _action_of(boards, state, move, boards.hops[row])


@inline
def _shown(boards: Boards, row: int) -> State:
    """The board in mid-move. Its last word marks the piece that must go on."""
    state = load(boards.states, row)
    if boards.hops[row] == 0:
        return state[0], state[1], state[2], 0
    shown: State = _partway(boards.partway, (state, boards.moves[row, boards.plies[row]], boards.hops[row]))
    return shown


@kernel
def _shown_once(boards: Boards, row: int) -> State:
    return _shown(boards, row)


@kernel
def _actions_of(boards: Boards, state: State, move: int, actions: Ints) -> int:
    for hops in range(len(actions)):
        actions[hops] = _action_of(boards, state, move, hops)
        if actions[hops] == NO_MOVE:
            return hops
    return len(actions)


@kernel
def _restart(boards: Boards, rows: Ints, line: States) -> None:
    for row in rows:
        for now in range(len(line)):
            store(boards.lines[row], now, load(line, now))
        store(boards.states, row, load(line, len(line) - 1))
        boards.now[row], boards.status[row] = len(line) - 1, PLAYING
        boards.plies[row] = boards.hops[row] = 0


@kernel
def _find(boards: Boards, actions: Ints, found: Ints) -> None:
    moves = move_buffer(boards.rules.most_moves)
    for row in range(len(found)):
        state, found[row] = load(boards.states, row), NO_MOVE
        if actions[row] < 0 or boards.status[row] < PLAYING:
            continue
        for i in range(legal_moves(boards.rules, state, moves)):
            if _next_action(boards, row, state, moves[i]) == actions[row]:
                found[row] = moves[i]
                break


@inline
def _advance(boards: Boards, row: int, move: int, whole: bool) -> None:
    state = load(boards.states, row)
    boards.moves[row, boards.plies[row]] = move
    boards.hops[row] += 1
    if not whole and _action_of(boards, state, move, boards.hops[row]) != NO_MOVE:
        return
    now = 0 if irreversible(boards.rules, state, move) else boards.now[row] + 1
    after = play(boards.rules, state, move)
    store(boards.states, row, after)
    store(boards.lines[row], now, after)
    boards.now[row], boards.hops[row] = now, 0
    boards.plies[row] += 1
    condition = status_after(boards.rules, boards.lines[row], 0, now)
    capped = condition >= PLAYING and boards.plies[row] == boards.moves.shape[1]
    boards.status[row] = CUT_SHORT if capped else condition


@kernel
def _advance_all(boards: Boards, moves: Ints, whole: bool) -> None:
    for row, move in enumerate(moves):
        if move != NO_MOVE:
            _advance(boards, row, move, whole)


@kernel
def _reply_at_random(boards: Boards, sides: Ints, stream: Ints) -> None:
    for row, side in enumerate(sides):
        state = load(boards.states, row)
        if state[3] != side and boards.status[row] >= PLAYING:
            _advance(boards, row, random_move(boards.rules, state, stream), True)


@kernel
def _rewards(status: Ints, states: States, sides: Ints, rewards: Floats, decided: Bools) -> None:
    for row, condition in enumerate(status):
        decided[row] = condition < PLAYING and condition != CUT_SHORT
        result = LOST if condition == FORFEITED else condition * decided[row]
        rewards[row] = result if states[row, 3] == sides[row] else -result


@kernel
def _observe(boards: Boards, viewers: Ints, cells: Ints, turns: bool, planes: Bytes, masks: Bytes) -> None:
    moves, size, depth = move_buffer(boards.rules.most_moves), planes.shape[1], planes.shape[2]
    for row in range(len(planes)):
        state = load(boards.states, row)
        waiting, words = int(state[3] != viewers[row]), _shown(boards, row)
        for word in range(depth - 1):
            bits, plane = words[word], word ^ waiting if word < 2 else word
            while bits:
                cell = cells[lowest_bit(bits)]
                if cell >= 0:
                    planes[row, size - 1 - cell if turns and waiting else cell, plane] = 1
                bits &= bits - 1
        if not waiting and boards.status[row] >= PLAYING:
            for i in range(legal_moves(boards.rules, state, moves)):
                action = _next_action(boards, row, state, moves[i])
                if action >= masks.shape[1]:
                    raise ValueError("A move of this game is not below its number of actions.")
                if action >= 0:
                    masks[row, action] = 1
