"""A position as compiled code sees it, so that a plain function of one can be compiled."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np

from boardlearn_envs.game import Game
from boardlearn_envs.jit import CompileError, address_of, inline
from boardlearn_envs.jit.bits import signed
from boardlearn_envs.jit.plain import Program, Sources
from boardlearn_envs.jit.records import record_at
from boardlearn_envs.jit.squares import AS_SET, as_moves, bit_of
from boardlearn_envs.objects.classes import ClassGame
from boardlearn_envs.rules import State, move_buffer
from boardlearn_envs.states import copy, new_state
from boardlearn_envs.symbols import LONGEST, word_of


class _Position(NamedTuple):
    state: State
    turn: int
    own: Any
    opposing: Any
    kings: Any


class _Bare(NamedTuple):
    """That of a game whose pieces make no sets."""

    state: State
    turn: int


def compiled_on_states(function: Any, game: Game, sources: Sources, turns: bool, place: str) -> Any:
    """`function(position)` as a compiled function of a state. It has yet to be tried against Python.

    If the board `turns`, the second colour's are shown as if the first were to move on them.
    """
    if isinstance(game, ClassGame) and game.program:
        program, entry = _on_an_object(function, game, sources)
    elif game.wraps_objects:
        raise CompileError(f"{place}: its game runs as Python")
    else:
        program, entry = _on_a_packed_state(function, game, sources, turns)
    return program.compile(entry, game.form.interface(numba.float64).signature, place)


def _on_an_object(function: Any, game: ClassGame, sources: Sources) -> tuple[Program, Callable[..., float]]:
    assert game.program
    at, words = record_at(game.name, game.program.attributes), len(game.start)

    def entry(state: Any) -> float:
        room = new_state(words)
        copy(state, room)
        number = float(function(at(address_of(room))) + 0)
        assert np.isfinite(number)
        return number

    sources |= game.sources
    return Program(game.program.owner, game.program.attributes, sources, game.program.has_blanks), entry


def _on_a_packed_state(function: Any, game: Game, sources: Sources, turns: bool) -> tuple[Program, Any]:
    listed, most_moves = game.linkable[0], game.most_moves

    def count_moves(state: State) -> int:
        count: int = listed(state, move_buffer(most_moves))
        return count

    counted = inline(count_moves)

    def legal_moves(self: Any) -> Any:
        """Only their number is known."""
        return as_moves(counted(self.state))

    are_pairs, position_of = _reader(game, turns)

    def entry(state: State) -> float:
        number = float(function(position_of(state)) + 0)
        assert np.isfinite(number)
        return number

    owner = type("Position", (), {} if game.dice else {"legal_moves": legal_moves})
    return Program(owner, _Position._fields, sources, are_pairs=are_pairs), entry


def _reader(game: Game, turns: bool) -> tuple[bool | None, Callable[[State], Any]]:
    """Whether the squares are pairs, or None if they make no sets. And the function that makes a position."""
    first, second = (word_of(side if len(side.encode()) <= LONGEST else None) for side in game.sides)
    shown = 0 if turns else 1

    def bare(
        state: State,
    ) -> Any:  # not `inline`, which would hand on an array without counting the reference
        return _Bare(state, second if state[-1] else first)

    if not game.layout or game.pieces:
        return None, bare
    # Each bit's square, as Python's own reader names it.
    named = [
        [next(iter(game.board.piece_readers[0]((signed(1 << bit), 0, 0, mover))), None) for bit in range(64)]
        for mover in (0, 1)
    ]
    are_pairs = any(isinstance(square, tuple) for square in named[0])
    bits = np.array(
        [[-2 if square is None else bit_of(square, are_pairs) for square in row] for row in named]
    )
    if (bits == -1).any():
        return None, bare
    is_set = (np.arange(256) >> np.arange(8)[:, None]) & 1
    tables = np.where(bits < 0, 0, 1 << bits.clip(0)).reshape(2, 8, 8) @ is_set
    length, as_set = max(game.layout.bits) // 8 + 1, AS_SET[are_pairs]
    first_crowns, second_crowns = (-(len(symbols) > 1) for symbols in game.symbols)

    def squares(word: int, mover: int) -> Any:
        found = 0
        for byte in range(length):
            found |= tables[mover, byte, (word >> (8 * byte)) & 255]
        return as_set(found)

    squares_of = inline(squares)

    def position(state: State) -> Any:
        own, foes, marks, colour = state
        mover = colour & shown
        firsts, seconds = (foes, own) if mover else (own, foes)
        kings = marks & ((firsts & first_crowns) | (seconds & second_crowns))
        sets = squares_of(own, mover), squares_of(foes, mover), squares_of(kings, mover)
        return _Position((own, foes, marks, mover), second if mover else first, *sets)

    return are_pairs, inline(position)
