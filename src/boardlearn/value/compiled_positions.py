"""A position as compiled code sees it, so that a plain function of one can be compiled."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from boardlearn_envs.compiler.attributes import new_object, words_as_tuple
from boardlearn_envs.compiler.calls import StandIn
from boardlearn_envs.compiler.code import Code, known
from boardlearn_envs.compiler.constants import bit_of, constant
from boardlearn_envs.compiler.library.basics import give_up
from boardlearn_envs.compiler.program import Program
from boardlearn_envs.compiler.rules import RULES, intrinsic, rule
from boardlearn_envs.compiler.sequences import parts_of
from boardlearn_envs.compiler.sources import Sources
from boardlearn_envs.compiler.squares import PAIR, new_squares
from boardlearn_envs.compiler.types import INT, Struct, Value
from boardlearn_envs.core.game import Game
from boardlearn_envs.kernels.rules import State, move_buffer
from boardlearn_envs.objects.class_game import ClassGame
from boardlearn_envs.objects.detours import HANDLE_SHIFT
from boardlearn_envs.objects.encodings import ROLLING
from boardlearn_jit import CompileError, address_of, inline
from boardlearn_jit.bits import signed

FOR_THE_COMPILER = RULES
_COUNTS_MOVES = "counts moves"


class CompiledFunction:
    """`function(position)` as machine code. If the board `turns`, it always sees the first colour to move."""

    def __init__(self, function: Any, game: Game, sources: Sources, turns: bool, place: str) -> None:
        self.game, self._is_a_class = game, isinstance(game, ClassGame)
        if not game.compiled:
            raise CompileError(f"{place}: its game runs as Python")
        if isinstance(game, ClassGame):
            sources |= game.sources
        squares = _squares_by_byte(game)

        def entry(code: Code, count: Value, *words: Value) -> Value:
            position = _position(code, game, turns, squares, count, words)
            return code.call(_number_from, known(function), position)

        parameters = 5 if game.form.words == 4 else 2
        self.program = Program(entry, parameters, sources, place, has_squares=squares is not None)
        self._counts_moves = self.program.inference.contents(_COUNTS_MOVES).has(_COUNTS_MOVES)

    def __call__(self, state: Any) -> tuple[int, float]:
        """The program's status and the function's value, for one row of an array of states.

        The state must hold its whole object, and not be one that `Detours` remembers.
        """
        count = len(self.game.moves_in(tuple(state.tolist()))) if self._counts_moves else 0
        return self.program(count, *(state.tolist() if len(state) == 4 else [state.ctypes.data]))

    def for_kernels(self) -> Callable[[State], tuple[int, float]]:
        native = self.program.for_kernels(inlined=True)
        listed, most = self.game.linked.functions[0], self.game.rules.most_moves
        count = inline(
            (lambda state: listed(state, move_buffer(most))) if self._counts_moves else lambda state: 0
        )
        is_a_class = self._is_a_class

        def of_four_words(state: State) -> tuple[int, float]:
            return native((count(state), state[0], state[1], state[2], state[3]))

        def of_many(state: State) -> tuple[int, float]:
            if is_a_class and state[ROLLING] >> HANDLE_SHIFT:
                return 1, 0.0
            return native((count(state), address_of(state)))

        return inline(of_four_words if self.game.form.words == 4 else of_many)


def _squares_by_byte(game: Game) -> tuple[Any, bool] | None:
    """A table that turns a state's bits into a set of squares, and whether squares are named by pairs.

    The table is indexed by the mover, the byte's place in the word, and its value. Returns None if the game's
    squares cannot be compiled as such sets.
    """
    if not game.layout or game.look.pieces:
        return None
    # Each bit's square, as Python's own reader names it.
    read = game.board.piece_readers[0]
    named = [
        [next(iter(read((signed(1 << bit), 0, 0, mover))), None) for bit in range(64)] for mover in (0, 1)
    ]
    squares = [square for row in named for square in row if square is not None]
    if None in map(bit_of, squares) or len({*map(type, squares)}) > 1:
        return None
    words = np.array(
        [[0 if square is None else signed(1 << (bit_of(square) or 0)) for square in row] for row in named]
    )
    is_set = (np.arange(256) >> np.arange(8)[:, None]) & 1
    table = (words.reshape(2, 8, 8) @ is_set)[:, : max(game.layout.bits) // 8 + 1]
    return table, isinstance(squares[0], tuple)


def _position(
    code: Code, game: Game, turns: bool, squares: Any, count: Value, words: tuple[Value, ...]
) -> Value:
    parts: dict[str, Value] = {
        "_count": count if not game.dice or isinstance(game, ClassGame) else known(None)
    }
    if len(words) == 4:
        parts["state"] = code.struct([*words[:3], constant(code, 0) if turns else words[3]])
    else:
        parts["state"] = code.call(words_as_tuple, words[0], constant(code, game.form.words))
    parts["turn"] = code.call(_turn, parts["state"], constant(code, tuple(game.sides)))
    if isinstance(game, ClassGame) and game.machine_code:
        parts |= {"_kind": known(game.machine_code.kind), "_address": words[0]}
    if squares:
        crowns = constant(code, tuple(-(len(symbols) > 1) for symbols in game.look.symbols))
        sets = code.parts(code.call(_sets, parts["state"], constant(code, squares[0]), crowns))
        for name, bits in zip(("own", "opposing", "kings"), sets, strict=True):
            parts[name] = new_squares(code, frozenset, bits.llvm, PAIR if squares[1] else INT, role=name)
    cls = _Position if "_kind" not in parts else _PositionOfAClass
    if (key := ("class", cls)) not in code.inference.slots:
        code.inference.slots[key] = type(
            "Position", (cls,), {"_fields": tuple(parts), "__doc__": cls.__doc__}
        )
    return code.struct(list(parts.values()), code.inference.slots[key], Struct)


# What follows is source for the compiler to translate. Python never runs these functions on a position.


def _number_from(function: Any, position: Any) -> float:
    number = float(function(position))
    return number if math.isfinite(number) else give_up("it gives a number that is not finite")


def _turn(state: Any, sides: Any) -> Any:
    return sides[1] if state[-1] else sides[0]


def _sets(state: Any, tables: Any, crowns: Any) -> Any:
    own, foes, marks, mover = state
    firsts, seconds = (foes, own) if mover else (own, foes)
    kings = marks & ((firsts & crowns[0]) | (seconds & crowns[1]))
    return (
        _squares(own, tables[mover & 1]),
        _squares(foes, tables[mover & 1]),
        _squares(kings, tables[mover & 1]),
    )


def _squares(word: int, table: Any) -> int:
    found = 0
    for byte in range(len(table)):
        found |= int(table[byte, (word >> (8 * byte)) & 255])
    return found


class _Moves(StandIn):
    """a list of legal moves, of which only the length is compiled"""


_Moves.__name__ = "legal_moves()"  # for messages


@intrinsic()
def _moves(code: Code, count: Value) -> Value:
    code.inference.contents(_COUNTS_MOVES).mark(_COUNTS_MOVES)
    return code.struct([count], _Moves, Struct)


@rule(len, _Moves)
def _(moves: Any, /) -> Any:
    return parts_of(moves)[0]


@rule(bool, _Moves)
def _(moves: Any, /) -> Any:
    return len(moves) > 0


class _Position(StandIn):
    """a position"""

    _count: Any

    def legal_moves(self) -> Any:
        moves = _moves(self._count)
        return (
            moves
            if self._count
            else give_up("legal_moves() is not compiled on a board that waits for a roll")
        )


class _PositionOfAClass(_Position):
    """a position"""

    _kind: Any
    _address: int

    @property
    def unwrapped(self) -> Any:
        return new_object(self._kind, self._address)
