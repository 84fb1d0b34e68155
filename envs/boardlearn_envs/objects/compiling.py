"""A class's rules as machine code, which works on the attributes where they lie in a state."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from boardlearn_envs.jit import CompileError, address_of
from boardlearn_envs.jit.plain import MOST_REFERRED, Program, Sources
from boardlearn_envs.jit.records import Slot, record_at
from boardlearn_envs.objects import moves as codes
from boardlearn_envs.objects.fields import Field
from boardlearn_envs.objects.game import interfaces
from boardlearn_envs.objects.keepers import COLOUR, ROLLING, STATUS, ByAttributes
from boardlearn_envs.objects.referee import OBSERVED, ClassReferee
from boardlearn_envs.objects.trial import Moment
from boardlearn_envs.rules import PLAYING, Floats, Ints
from boardlearn_envs.states import copy, new_state
from boardlearn_envs.symbols import BLANKS

TRIED = 4  # further moves on each trial board


def compiled_rules(
    referee: ClassReferee, keeper: ByAttributes, moments: Sequence[Moment], sources: Sources
) -> tuple[Program, list[Any]]:
    """`legal_moves`, `play`, `chances` and `roll`, once they have agreed with Python. Else a CompileError."""
    words, rules = len(keeper.start()) // 8, referee.rules
    lengths = {code >> codes.BITS for moment in moments for code in moment.moves}
    if len(lengths) > 1:
        raise CompileError(referee.slip("legal_moves", "gives moves of different lengths").fault)
    slots = {_name(field): _slot(field) for field in referee.fields}
    rows = np.frombuffer(b"".join(keeper.row(moment.item) for moment in moments), np.int64).reshape(-1, words)
    lists = (field.view(rows) for field in keeper.fields if field.dtype == np.int64 and field.shape)
    program = Program(rules, slots, sources, has_blanks=any(np.isin(held, BLANKS).any() for held in lists))
    repeats = any(len(list(one.item.legal_moves())) > len(one.moves) for one in moments if one.moves)
    entries = _entries(referee, record_at(rules.__name__, slots), words, max(lengths, default=0), repeats)
    compiled = [
        entry and program.compile(entry, interface.signature, referee.place_of(entry.__name__))
        for entry, interface in zip(entries, interfaces(words), strict=True)
    ]
    _compare(referee, keeper, moments, compiled)
    return program, compiled


def _name(field: Field) -> str:
    return "observed_" if field.name == OBSERVED else field.name


def _slot(field: Field) -> Slot:
    if field.name == OBSERVED:
        return Slot(field.word, field.dtype, (field.size,))
    return Slot(field.word, field.dtype, field.shape, field.levels == (tuple,), field.may_be_none)


def _entries(
    referee: ClassReferee, at: Callable[[int], Any], words: int, length: int, repeats: bool
) -> list[Any]:
    """Wherever one of these raises an error, Python is asked instead, and has the answer or the words."""
    has_dice, observes = referee.has_dice, hasattr(referee.rules, "observe")
    most_points, value_of, packed, is_tuple = (
        referee.most_points,
        codes.reader(length),
        codes.packed,
        length > 0,
    )

    def code_of_tuple(move: Any) -> int:
        return packed(move, len(move))

    def code_of_integer(move: Any) -> int:
        return packed((move | 0,), 0)

    code_of = code_of_tuple if is_tuple else code_of_integer

    def legal_moves(state: Ints, moves: Ints) -> int:
        room, count = new_state(words), 0  # A class may try a move and take it back, so it gets a copy.
        copy(state, room)
        self = at(address_of(room))
        for move in self.legal_moves():
            code = code_of(move)
            assert code >= 0
            if not (repeats and code in moves[:count]):
                moves[count] = code
                count += 1
        assert count
        return count

    # Numba drops the branch that an argument of None cannot take.

    def status_of(result: Any, side: int) -> int:
        if result is None:
            return PLAYING
        assert -most_points <= result <= most_points
        assert result == int(result + 0)
        return int(-result if side else result + 0)

    def count_of(pairs: Any) -> int:
        if pairs is None:
            return 0
        return len(pairs)

    def settle(self: Any, after: Ints) -> None:
        result, side = self.result(), int(self.side)
        assert side in (0, 1)
        after[ROLLING], after[STATUS], after[COLOUR] = 0, status_of(result, side), side
        if has_dice:  # noqa: SIM102 (Numba drops this branch too)
            if after[STATUS] == PLAYING:
                after[ROLLING] = count_of(self.chances()) > 0
        if observes:
            self.observed_ = np.asarray(self.observe()).astype(np.float64).reshape(-1)

    def play(state: Ints, code: int, after: Ints) -> None:
        self = at(address_of(after))
        self.play(value_of(code))
        settle(self, after)

    def chances(state: Ints, room: Floats) -> int:
        words_, total = new_state(words), 0.0
        copy(state, words_)
        self = at(address_of(words_))
        pairs = self.chances()
        for number in range(len(pairs)):
            room[number] = pairs[number][1]
            total += room[number]
            assert room[number] >= 0
        assert abs(total - 1) < 1e-6
        return len(pairs)

    def roll(state: Ints, number: int, after: Ints) -> None:
        self = at(address_of(after))
        self.roll(self.chances()[number][0])
        settle(self, after)

    return [legal_moves, play, chances if has_dice else None, roll if has_dice else None]


def _compare(
    referee: ClassReferee, keeper: ByAttributes, moments: Sequence[Moment], compiled: Sequence[Any]
) -> None:
    legal_moves, play, chances, roll = compiled
    moves, probabilities = np.empty(referee.most_moves, np.int64), np.empty(referee.most_rolls)
    calls, referred = 0, list[str]()

    def listing(function: Any, room: Any) -> Callable[[Ints], object]:
        return lambda state: room[: function(state, room)].tolist()

    def stepping(function: Any, step: int) -> Callable[[Ints], object]:
        return lambda state: (function(state, step, after := state.copy()), after.tobytes())[1]

    for number, moment in enumerate(one for one in moments if one.step >= 0):
        row, listed = keeper.row(moment.item), listing(legal_moves, moves)
        trials: list[tuple[str, Callable[[Ints], object], object]] = []
        if moment.chances:
            trials.append(("chances", listing(chances, probabilities), list(moment.chances)))
            trials.append(("roll", stepping(roll, moment.step), keeper.after_roll(row, moment.step)))
        else:
            trials.append(("legal_moves", lambda state: sorted(listed(state)), moment.moves))  # type: ignore[call-overload]  # noqa: B023
            others = (moment.moves[(number + k) % len(moment.moves)] for k in range(TRIED))
            trials += [
                ("play", stepping(play, code), keeper.after_move(row, code))
                for code in {moment.step, *others}
            ]
        for method, function, truth in trials:
            calls += 1
            try:
                answer = function(np.frombuffer(row, np.int64))
            except Exception:
                referred.append(method)
                continue
            if answer != truth:
                if isinstance(answer, bytes) and isinstance(truth, bytes) and answer[:-16] == truth[:-16]:
                    method = "result"
                raise CompileError(referee.slip(method, "gives other answers when it is compiled").fault)
    if len(referred) > MOST_REFERRED * calls:
        cause = "often fails when it is compiled, as it would if a number outgrew its type"
        raise CompileError(referee.slip(referred[0], cause).fault)
