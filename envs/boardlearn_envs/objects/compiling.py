"""A class's rules as machine code. Where that gives up, the step is made again in Python."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from boardlearn_envs.compiler.attributes import (
    Object,
    copy_again,
    copy_of,
    may_change_it,
    numbers_at,
    object_at,
    put,
    write_back,
)
from boardlearn_envs.compiler.code import DONE, Code, integer, known
from boardlearn_envs.compiler.constants import constant
from boardlearn_envs.compiler.library.basics import give_up
from boardlearn_envs.compiler.library.of_numpy import flat
from boardlearn_envs.compiler.program import Program, require_it_seldom_gives_up
from boardlearn_envs.compiler.rules import RULES, intrinsic, order_bound, order_free, rule
from boardlearn_envs.compiler.sources import Sources
from boardlearn_envs.compiler.trust import Trust
from boardlearn_envs.compiler.types import TEXT, WORD, Text, Value
from boardlearn_envs.kernels import symbols
from boardlearn_envs.kernels.randomness import scramble
from boardlearn_envs.kernels.rules import MAX_MOVES, MAX_ROLLS, PLAYING, Floats, Ints, move_buffer
from boardlearn_envs.objects.by_attributes import AttributeEncoding
from boardlearn_envs.objects.detours import HANDLE_SHIFT
from boardlearn_envs.objects.encodings import COLOUR, ROLLING, STATUS, is_rolling
from boardlearn_envs.objects.moves import BITS, FIRST_TEXT, HASHED, LONGEST, SHORT_TEXT, item_in, packed
from boardlearn_envs.objects.referee import ClassReferee
from boardlearn_envs.objects.trial import Sample
from boardlearn_jit import CompileError, address_of, inline
from boardlearn_jit.bits import signed

TRIED = 2  # moves that are tested on each trial board, besides the one that was played
_TEXT_TO_CODE = signed(FIRST_TEXT - symbols.NONE)
FOR_THE_COMPILER = RULES
rule(packed)(packed)
rule(item_in)(item_in)


class CompiledRules:
    """A class's rules, compiled and then tested against Python on the boards of the trial games.

    Raises a CompileError that names the obstacle, if Python would have to play too many moves.
    """

    def __init__(
        self, referee: ClassReferee, encoding: AttributeEncoding, samples: Sequence[Sample], sources: Sources
    ) -> None:
        self.referee, self.encoding, rules = referee, encoding, referee.rules
        for name in "__getattr__", "__setattr__":
            if getattr(rules, name, None) is not getattr(object, name, None):
                raise CompileError(f"{referee.place_of(name)} is not compiled")
        self.kind = Object.of(rules, encoding.fields, len(encoding.start()) // 8)
        lengths = tuple(sorted({code >> BITS for sample in samples for code in sample.moves}))
        observed = encoding.observed and (encoding.observed.word, encoding.observed.size)
        if HASHED in lengths:
            kinds = "integers, tuples of integers, or words of up to 7 bytes"
            raise CompileError(
                f"{referee.place_of('legal_moves')} is compiled only where its moves are {kinds}"
            )
        if not referee.has_plain_moves and len(referee.move_classes) > 1:
            raise CompileError(f"{referee.place_of('legal_moves')} gives moves of several classes")
        move_class = None if referee.has_plain_moves else next(iter(referee.move_classes))
        settings = referee.has_dice, referee.most_points, observed

        def compiled(method: str, entry: Callable[..., Any], *constants: Any) -> Program:
            def call(code: Code, *arguments: Value) -> Value:
                return code.call(
                    entry, known(self.kind), *arguments, *(constant(code, one) for one in constants)
                )

            return Program(call, 3, sources, referee.place_of(method))

        self.listing = compiled("legal_moves", _list_moves)
        self.playing = compiled("play", _play, lengths, move_class, *settings)
        self.chances = compiled("chances", _list_chances) if referee.has_dice else None
        self.rolling = compiled("roll", _roll, *settings) if referee.has_dice else None
        self._try_on(samples)

    def _try_on(self, samples: Sequence[Sample]) -> None:
        statuses: dict[Program, list[int]] = defaultdict(list)
        for number, sample in enumerate(one for one in samples if one.step >= 0):
            if row := self.encoding.row_if_it_fits(self.referee.copy(sample.item)):
                others = [
                    sample.moves[(number + k) % len(sample.moves)] for k in range(TRIED) if sample.moves
                ]
                for program, status in self.compare(row, {sample.step, *others}):
                    statuses[program].append(status)
        if not statuses:
            cause = "makes an object whose attributes do not fit in a state"
            raise CompileError(self.referee.user_error("__init__", cause).fault)
        require_it_seldom_gives_up(statuses)

    def compare(self, row: bytes, steps: set[int]) -> Iterator[tuple[Program, int]]:
        """Lists a board's moves or rolls, and makes these steps, both compiled and in Python.

        Yields each program that ran, with its status. Raises a CompileError if the answers differ.
        """
        encoding, state = self.encoding, np.frombuffer(row, np.int64)
        if is_rolling(row) and self.chances and self.rolling:
            listing, stepping, room = self.chances, self.rolling, np.empty(MAX_ROLLS)
        else:
            listing, stepping, room = self.listing, self.playing, np.empty(MAX_MOVES, np.int64)
        status, count = listing(state.ctypes.data, room.ctypes.data, len(room))
        if status == DONE:
            found = room[: abs(int(count))].tolist()
            is_same = (
                {*found} == {*encoding.moves(row)}
                if listing is self.listing
                else found == [chance for _, chance in encoding.chances(row)]
            )
            _require(is_same, listing)
        yield listing, status
        for step in steps:
            after = state.copy()
            status, _ = stepping(state.ctypes.data, step, after.ctypes.data)
            _require(status != DONE or after.tobytes() == encoding.after(row, step), stepping)
            yield stepping, status

    def before(self, in_python: Sequence[Any], trust: Trust) -> list[Any]:
        """`legal_moves`, `play`, `chances` and `roll` for kernels.

        Each tries the machine code first, and falls back on its counterpart in `in_python`.
        """
        is_trusted = trust.for_kernels()

        @inline
        def can_be_compiled(state: Ints) -> bool:
            return state[ROLLING] >> HANDLE_SHIFT == 0 and is_trusted()

        def listing(program: Program, python: Any, tidy: Any) -> Any:
            native = program.for_kernels(inlined=False)

            def listed(state: Ints, room: Any) -> int:
                if can_be_compiled(state):
                    status, count = native((address_of(state), address_of(room), len(room)))
                    if status == DONE:
                        return int(count) if count >= 0 else tidy(room, -int(count))
                return python(state, room)  # type: ignore[no-any-return]

            return inline(listed)

        def stepping(program: Program, python: Any) -> Any:
            native = program.for_kernels(inlined=False)

            def step(state: Ints, number: int, after: Ints) -> None:
                if not (
                    can_be_compiled(state)
                    and native((address_of(state), number, address_of(after)))[0] == DONE
                ):
                    python(state, number, after)

            return inline(step)

        moves, play, chances, roll = in_python
        if self.chances and self.rolling:
            chances, roll = listing(self.chances, chances, _as_they_are), stepping(self.rolling, roll)
        return [listing(self.listing, moves, _without_repeats), stepping(self.playing, play), chances, roll]


def _require(is_same: bool, program: Program) -> None:
    if not is_same:
        raise CompileError(f"{program.place} gives other answers when it is compiled")


@inline
def _as_they_are(room: Floats, count: int) -> int:
    return count


@inline
def _without_repeats(moves: Ints, count: int) -> int:
    """Removes repeated moves, and returns how many are left.

    A table of hash bits spares most moves a search among the earlier ones.
    """
    if count > len(moves):
        return count
    hashes, kept = move_buffer(32), 0
    hashes[:] = 0
    for i in range(count):
        move, slot, is_new = moves[i], (scramble(moves[i]) >> 53) & 2047, True
        if (hashes[slot >> 6] >> (slot & 63)) & 1:
            for earlier in range(kept):
                is_new &= moves[earlier] != move
        hashes[slot >> 6] |= 1 << (slot & 63)
        moves[kept] = move
        kept += is_new
    return kept


# The rest never runs as Python. It checks what the referee checks, and gives up where the referee raises.


@order_free
def _list_moves(kind: Any, state: int, room: int, size: int) -> int:
    """Writes the moves' codes and returns their number, negated if the caller must look for repeats.

    Moves that come in rising order cannot repeat.
    """
    address = copy_of(kind, state)
    game, moves = object_at(kind, address), numbers_at(room, size, "i8")
    count, last, is_rising = 0, -1 << 62, True
    for move in game.legal_moves():
        code, key = _code_and_key(move)
        if count < size:
            put(moves, count, code)
        count, last, is_rising = count + 1, key, is_rising & (key > last)
    if not 0 < count <= MAX_MOVES:
        give_up("it lists no move, or too many")
    _require_unchanged(kind, game, state, address)
    return count if is_rising else -count


@order_bound
def _code_and_key(move: Any) -> tuple[int, int]:
    if type(move) is str:
        code = key = _code_of_text(move)
    elif not isinstance(move, (tuple, list, np.ndarray)):
        code, key = packed((move,), 0), int(move)
    elif 0 < len(move) <= LONGEST:
        code, key = packed(move, len(move)), 0
        for item in move:
            key = (key << 5) + int(item)
    if code < 0:
        give_up("a move's number is too large")
    return code, key


@intrinsic(Text)
def _code_of_text(code: Code, text: Value) -> Value:
    return integer(code.builder.add(text.llvm, WORD(_TEXT_TO_CODE)))


def _require_unchanged(kind: Any, game: Any, state: int, address: int) -> None:
    """Gives up if a method has left its object changed. Trying a move and taking it back is allowed."""
    if may_change_it():
        write_back(game, address)
        if (numbers_at(address, kind.words, "i8") != numbers_at(state, kind.words, "i8")).sum():
            give_up("it leaves its object changed")


@intrinsic()
def _move(code: Code, move: Value, lengths: Value) -> Value:
    """The move that a code stands for, if trial games had any move of its length."""

    def read(length: int) -> Value:
        if length == SHORT_TEXT:
            return Value(TEXT, code.builder.sub(move.llvm, WORD(_TEXT_TO_CODE)))
        width = integer(BITS // max(length, 1))
        items = [code.call(item_in, move, integer(place), width) for place in range(max(length, 1))]
        return code.struct(items) if length else items[0]

    def among(lengths: Sequence[int]) -> Value:
        if not lengths:
            code.give_up("no trial game had a move of this length")
        has_it = code.compare(code.call(operator.rshift, move, integer(BITS)).llvm, "==", lengths[0])
        return code.branch(has_it, partial(read, lengths[0]), partial(among, lengths[1:]))

    return among(lengths.known)


def _as_listed(move: Any, cls: Any) -> Any:
    if cls is None:
        return move
    if cls is np.ndarray:
        return np.array(move)
    return cls(*move) if isinstance(move, tuple) and cls is not list else cls(move)


def _play(
    kind: Any,
    state: int,
    code: int,
    after: int,
    lengths: Any,
    move_class: Any,
    has_dice: bool,
    most_points: int,
    observed: Any,
) -> int:
    copy_again(kind, state, after)
    game = object_at(kind, after)
    game.play(_as_listed(_move(code, lengths), move_class))
    return _settle(kind, game, after, has_dice, most_points, observed)


def _pairs(given: Any) -> Iterator[Any]:
    if given is not None:
        if isinstance(given, (dict, set, frozenset)):
            give_up("it is compiled only where it gives a list")
        yield from given


def _list_chances(kind: Any, state: int, room: int, size: int) -> int:
    address = copy_of(kind, state)
    game, chances, count, total = object_at(kind, address), numbers_at(room, size, "f8"), 0, 0.0
    for _, chance in _pairs(game.chances()):
        put(chances, count, chance)
        count, total = count + 1, total + float(chance)
        if chance < 0:
            give_up("a probability is negative")
    if not abs(total - 1) <= 1e-7:  # which NaN fails too
        give_up("the probabilities do not sum to 1")
    return count


def _roll(
    kind: Any, state: int, number: int, after: int, has_dice: bool, most_points: int, observed: Any
) -> int:
    copy_again(kind, state, after)
    game = object_at(kind, after)
    game.roll(list(_pairs(game.chances()))[number][0])
    return _settle(kind, game, after, has_dice, most_points, observed)


def _settle(kind: Any, game: Any, after: int, has_dice: bool, most_points: int, observed: Any) -> int:
    """Writes the object back, and then the state's last three words."""
    result, side, words = game.result(), game.side, numbers_at(after, kind.words, "i8")
    if not (isinstance(side, (int, np.integer, np.bool_)) and (side == 0 or side == 1)):
        give_up("side is neither 0 nor 1")
    status, rolls = PLAYING, 0
    if result is not None:
        if isinstance(result, (bool, np.bool_)) or result != int(result) or abs(int(result)) > most_points:
            give_up("result() gives no whole number of points")
        status = -int(result) if side else int(result)
    elif has_dice:
        rolls = sum(1 for _ in _pairs(game.chances()))
    if observed:
        _observe(game.observe(), numbers_at(after + 8 * observed[0], observed[1], "f8"))
    write_back(game, after)
    put(words, kind.words + ROLLING, rolls > 0)
    put(words, kind.words + STATUS, status)
    put(words, kind.words + COLOUR, side)
    return 0


def _observe(given: Any, numbers: Any) -> None:
    count = 0
    for number in flat(given):
        put(
            numbers, count, number if math.isfinite(number) else give_up("observe() gives an infinite number")
        )
        count += 1
    if count != len(numbers):
        give_up("observe() gives more or fewer numbers than in the trial games")
