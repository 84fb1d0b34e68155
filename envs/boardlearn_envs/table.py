"""Games in progress, stepped together in compiled code. Every environment is a view of such a table."""

import operator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from boardlearn_envs.bits import lowest_bit
from boardlearn_envs.compiler import inline, kernel
from boardlearn_envs.game import Game
from boardlearn_envs.position import IllegalMoveError, Move, Position
from boardlearn_envs.rules import (
    ACTION,
    MAX_PLIES,
    NO_MOVE,
    PARTWAY,
    PLAYING,
    Bools,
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
CUT_SHORT = 4  # a status besides those of the rules
_action, _partway = ACTION.call, PARTWAY.call


class Boards(NamedTuple):
    """The table as kernels take it. Each array has a row for each game."""

    rules: Rules
    action: int
    partway: int
    lines: States
    """The boards since the last irreversible move. `now` is the index of the latest."""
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
        self.game, self.rows = game, np.arange(size)
        memory = (game.reversible_plies or 2 * MAX_PLIES) + 1 if game.irreversible else 1
        self.lines, self.moves = np.zeros((size, memory, 4), np.int64), np.zeros((size, max_plies), np.int64)
        self.now, self.plies, self.hops, self.status = np.zeros((4, size), np.int64)
        self.origin = game.position()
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
        hops = self.game.hops
        addresses = (ACTION.address(hops.action), PARTWAY.address(hops.partway)) if hops else (0, 0)
        arrays = self.lines, self.now, self.moves, self.plies, self.hops, self.status
        return Boards(self.game.rules, *addresses, *arrays)

    @property
    def colours(self) -> Ints:
        """Whose move it is in each game."""
        colours: Ints = self.lines[self.rows, self.now, 3]
        return colours

    @property
    def over(self) -> Bools:
        over: Bools = (self.status < PLAYING) | (self.status == CUT_SHORT)
        return over

    def set_origin(self, position: Position | str | None) -> None:
        """Chooses where games start from now on."""
        if position is None or isinstance(position, str):
            position = self.game.position(position)
        self.game.state_of(position)
        if position.outcome() is not None:
            raise ValueError(f"No game can start from {position}: it is already over.")
        self.origin = position

    def restart(self, rows: Ints) -> None:
        line = self.origin.line[-MAX_PLIES:]
        self.lines[rows, : len(line)] = line
        self.now[rows], self.plies[rows], self.hops[rows], self.status[rows] = len(line) - 1, 0, 0, PLAYING
        if self._positions:
            for row in rows.tolist():
                self._positions.pop(row, None)

    def position(self, row: int) -> Position:
        """A game's position, before any move that is under way."""
        position = self._positions.get(row, self.origin)
        for code in self.moves[row, len(position.moves) - len(self.origin.moves) : self.plies[row]].tolist():
            position = position.play(position.move_with(code))
        self._positions[row] = position
        return position

    def shown(self, row: int) -> State:
        """A game's board, with any move that is under way."""
        own, foes, crowns, _ = _shown_once(self.boards, row)
        return own, foes, crowns, int(self.colours[row])

    def find(self, rows: Ints, actions: ArrayLike) -> Ints:
        """For each of these games, a legal move that goes on with its action, or else NO_MOVE."""
        actions = np.asarray(actions)
        if actions.shape != self.rows.shape or actions.dtype.kind not in "iu":
            raise ValueError(f"Expected one whole number as each game's action, not {actions!r}.")
        found = np.empty(len(rows), np.int64)
        _find(self.boards, rows, actions.astype(np.int64), found)
        return found

    def refuse(self, row: int, action: object) -> IllegalMoveError:
        allowed = np.flatnonzero(self.observe(self.colours)[1][row]).tolist()
        where = f"{self.position(row)}" or "the initial position"
        return IllegalMoveError(f"Action {action} is not legal in {where}. The legal actions are {allowed}.")

    def hop(self, rows: Ints, moves: Ints) -> None:
        """Takes one more action of each of these moves."""
        _advance(self.boards, rows, moves, False)

    def play(self, rows: Ints, moves: Ints) -> None:
        _advance(self.boards, rows, moves, True)

    def random_moves(self, rows: Ints, stream: Ints) -> Ints:
        moves = np.empty(len(rows), np.int64)
        _random_moves(self.boards, rows, stream, moves)
        return moves

    def actions_for(self, row: int, move: Move | str) -> list[int]:
        """The actions that make a move from `position(row)`."""
        position, actions = self.position(row), np.empty(64, np.int64)
        count = _actions_of(self.boards, position.state, position.play(move).moves[-1].code, actions)
        return [operator.index(action) for action in actions[:count]]

    def observe(self, viewers: Ints) -> tuple[Bytes, Bytes]:
        """Each game's planes and action mask, as the side of the given colour sees them."""
        rows, columns, depth = self.shape
        planes = np.zeros((len(self.rows), rows * columns, depth), np.int8)
        masks = np.zeros((len(self.rows), self.game.actions), np.int8)
        _observe(self.boards, viewers, self._cells, self.game.turns, planes, masks)
        return planes.reshape(-1, *self.shape), masks


@inline
def _state(boards: Boards, row: int) -> State:
    return load(boards.lines[row], boards.now[row])


@inline
def _action_of(boards: Boards, state: State, move: int, hops: int) -> int:
    if boards.action:
        action: int = _action(boards.action, (state, move, hops))
        return action
    return NO_MOVE if hops else move


@inline
def _next_action(boards: Boards, row: int, state: State, move: int) -> int:
    """The action with which this move would go on, unless it differs from the hops already made."""
    begun = boards.moves[row, boards.plies[row]]
    for hop in range(boards.hops[row]):
        if _action_of(boards, state, move, hop) != _action_of(boards, state, begun, hop):
            return NO_MOVE
    return _action_of(boards, state, move, boards.hops[row])


@inline
def _shown(boards: Boards, row: int) -> State:
    """The board in mid-move. Its last word marks the piece that must go on."""
    state = _state(boards, row)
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
def _find(boards: Boards, rows: Ints, actions: Ints, found: Ints) -> None:
    moves = move_buffer()
    for k, row in enumerate(rows):
        state, found[k] = _state(boards, row), NO_MOVE
        for i in range(legal_moves(boards.rules, state, moves) if actions[row] >= 0 else 0):
            if _next_action(boards, row, state, moves[i]) == actions[row]:
                found[k] = moves[i]
                break


@kernel
def _advance(boards: Boards, rows: Ints, moves: Ints, whole: bool) -> None:
    for k, row in enumerate(rows):
        state, move = _state(boards, row), moves[k]
        boards.moves[row, boards.plies[row]] = move
        boards.hops[row] += 1
        if not whole and _action_of(boards, state, move, boards.hops[row]) != NO_MOVE:
            continue
        now = 0 if irreversible(boards.rules, state, move) else boards.now[row] + 1
        store(boards.lines[row], now, play(boards.rules, state, move))
        boards.now[row], boards.hops[row] = now, 0
        boards.plies[row] += 1
        condition = status_after(boards.rules, boards.lines[row], 0, now)
        capped = condition >= PLAYING and boards.plies[row] == boards.moves.shape[1]
        boards.status[row] = CUT_SHORT if capped else condition


@kernel
def _random_moves(boards: Boards, rows: Ints, stream: Ints, moves: Ints) -> None:
    for k, row in enumerate(rows):
        moves[k] = random_move(boards.rules, _state(boards, row), stream)


@kernel
def _observe(boards: Boards, viewers: Ints, cells: Ints, turns: bool, planes: Bytes, masks: Bytes) -> None:
    moves, size, depth = move_buffer(), planes.shape[1], planes.shape[2]
    for row in range(len(planes)):
        state = _state(boards, row)
        waiting, words = int(state[3] != viewers[row]), _shown(boards, row)
        for word in range(depth - 1):
            bits, plane = words[word], word ^ waiting if word < 2 else word
            while bits:
                cell = cells[lowest_bit(bits)]
                if cell >= 0:
                    planes[row, size - 1 - cell if turns and waiting else cell, plane] = 1
                bits &= bits - 1
        for cell in range(size * viewers[row]):
            planes[row, cell, depth - 1] = 1
        if not waiting and PLAYING <= boards.status[row] < CUT_SHORT:
            for i in range(legal_moves(boards.rules, state, moves)):
                action = _next_action(boards, row, state, moves[i])
                if action >= masks.shape[1]:
                    raise ValueError("A move of this game is not below its number of actions.")
                if action >= 0:
                    masks[row, action] = 1
