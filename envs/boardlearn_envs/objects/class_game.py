"""The game that a user's class or object describes."""

import re
import warnings
from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from boardlearn_envs.compiler.sources import Sources
from boardlearn_envs.compiler.trust import Trust
from boardlearn_envs.core.game import Game
from boardlearn_envs.core.linking import Linked
from boardlearn_envs.core.move import IllegalMoveError, Move, reading_order
from boardlearn_envs.core.position import Position
from boardlearn_envs.core.text import InvalidPositionError
from boardlearn_envs.kernels import one_board
from boardlearn_envs.kernels.fields import Field, field_of
from boardlearn_envs.kernels.rules import NO_MOVE, NO_ROLL, Ints, Rules
from boardlearn_envs.kernels.states import State, States
from boardlearn_envs.objects import moves
from boardlearn_envs.objects.by_attributes import AttributeEncoding
from boardlearn_envs.objects.by_history import Histories, HistoryEncoding
from boardlearn_envs.objects.compiling import CompiledRules
from boardlearn_envs.objects.contents import Contents, digest_of, is_value
from boardlearn_envs.objects.detours import HANDLE_SHIFT, handle_in
from boardlearn_envs.objects.encodings import ROLLING, Encoding, Row, is_rolling
from boardlearn_envs.objects.game import ObjectGame, interfaces, linked_to_python, row_of, state_of
from boardlearn_envs.objects.referee import OBSERVED, ClassReferee
from boardlearn_envs.objects.sight import Sight
from boardlearn_envs.objects.walk import Leaf
from boardlearn_jit import CompileError, UserCodeError, inline
from boardlearn_jit.tuples import Memo

MOST_MET = 500_000  # Once the solver has met more objects than this, they are forgotten at its next position.
_MOVES = Memo(moves.move_of)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ClassGame(ObjectGame):
    referee: ClassReferee
    all_moves: Sequence[int]
    sight: Sight
    sources: Sources
    machine_code: CompiledRules | None
    trust: Trust
    maker: Callable[..., Game]
    """The function that makes this game again in another process."""

    @property
    def compiled(self) -> bool:
        return self.trust.holds

    @property
    def points_are_bounded(self) -> bool:
        return hasattr(self.referee.given, "most_points")

    def current(self) -> Game:
        return Game.of(self.referee.given) if self.trust.is_out_of_date() else self

    def position(self, text: Any = None) -> Position:
        """The initial position, the one that a text describes, or one from a copy of a user's object."""
        if (game := self.current()) is not self:
            return game.position(text)
        if text is None or isinstance(text, str):
            try:
                return super().position(text)
            except InvalidPositionError:
                if not isinstance(self.unwrap(self.start), str):  # a state of aima-python's may be a string
                    raise
        item = self.referee.taken(text)
        state = state_of(self.encoding.row_of(item))
        misfits = (field for field in self.rules.fields or () if not _has_its_shape(field, item))
        if misfit := next(misfits, None):
            cause = f"{self.source_of(misfit.name)} has another shape than in this {self.name}"
            warnings.warn(f"In this object {cause}, so Ṽ cannot value it rightly.", stacklevel=2)
        node, position = self.encoding.node(row_of(state)), _OwnersPosition(self, state)
        if not all(map(is_value, node.moves.values())) and isinstance(text, type(node.item)):
            own = self.referee.moves(text).items()
            position.own_moves = {code: Move(node.texts()[code], code, move) for code, move in own}
        return position

    def unwrap(self, state: State) -> Any:
        return self.referee.unwrapped(super().unwrap(state))

    def identity(self, state: State) -> Hashable:
        if isinstance(self.encoding, HistoryEncoding) or state[ROLLING] >> HANDLE_SHIFT:
            return digest_of(self.encoding.node(row_of(state)).item)
        return state

    def for_solving(self) -> tuple[Rules, Callable[[State], State]]:
        return self._merging if isinstance(self.encoding, HistoryEncoding) else super().for_solving()

    @cached_property
    def _merging(self) -> tuple[Rules, Callable[[State], State]]:
        """`for_solving` for histories: equal objects get the first history that led to any of them."""
        encoding, met = self.encoding, Histories()
        assert isinstance(encoding, HistoryEncoding)

        def play(state: Row, step: int, after: Row) -> None:
            after[:] = encoding.after(state, step, met)

        def first_met(state: State) -> State:
            if len(met) > MOST_MET:
                met.clear()
            return state_of(encoding.first_met(row_of(state), met))

        linked = linked_to_python(play, interfaces(len(self.start))[1], encoding, None)
        return self.linked.rules_that_play_by(linked), first_met

    def source_of(self, part: str) -> str:
        return part if part == OBSERVED else self.referee.prefix + re.split(r"\[(?:…|-1)?\]|'$", part)[0]

    @property
    def past(self) -> Sequence[str]:
        return list(dict.fromkeys(map(self.source_of, self.sight.past)))

    @property
    def blindness(self) -> str | None:
        if self.sight.unseen is None:
            return None
        return (
            f"Boards of {self.name} that differ in {self.source_of(self.sight.unseen)} look alike, since "
            "that cannot be read. Give the class observe(), which returns the numbers that describe a board."
        )

    @property
    def modules(self) -> Collection[str]:
        return self.trust.dependencies.modules

    def notice_changes(self) -> bool:
        if self.trust.notice_changes():
            self.encoding.forget_objects()
        return self.trust.is_stale

    def audit(self, states: States, rolls: Any, codes: Ints) -> None:
        for state, number, code in zip(states, rolls.tolist(), codes.tolist(), strict=True):
            row = state.tobytes()
            step = number if is_rolling(row) else code
            if (
                self.machine_code
                and self.trust.holds
                and not handle_in(row)
                and step not in (NO_MOVE, NO_ROLL)
            ):
                try:
                    list(self.machine_code.compare(row, {step}))
                except CompileError as error:
                    self.trust.withdraw(str(error))

    def learn_detours(self, detours: Ints) -> None:
        """Keeps another process's detours, and replays the first, so that this process warns the user too."""
        super().learn_detours(detours)
        if len(detours) and isinstance(self.encoding, AttributeEncoding) and not self.encoding.surprise:
            before, step = self.encoding.detours[int(detours[0, 0])]
            with suppress(UserCodeError):  # the class may have been edited since
                self.encoding.after(before, step)

    def remarks(self) -> list[str]:
        return [f"{self.name} runs as Python, which is slower. {self.obstacle}."] if self.obstacle else []

    def surprises(self) -> list[str]:
        surprise = isinstance(self.encoding, AttributeEncoding) and self.encoding.surprise
        return [surprise] if surprise else []

    def other_start(self) -> State | None:
        with suppress(Exception):  # the rules need not allow it
            item = self.referee.new()
            self.referee.turn(item)
            if isinstance(self.encoding, AttributeEncoding):
                row = self.encoding.row_if_it_fits(item)
                return state_of(row) if row else None
            return state_of(self.encoding.row_of(item))
        return None

    def plain_moves_in(self, state: State) -> Sequence[Move]:
        listed = self._moves_by_code(state) if self.referee.has_plain_moves else ()
        return listed if listed and listed[-1].code < moves.FIRST_TEXT else ()  # texts and hashes sort last

    @cached_property
    def _moves_by_code(self) -> Callable[[State], Sequence[Move]]:
        return partial(one_board.mapped_moves_in(), self.linked.rules, self._move_order, _MOVES.parts)

    def moves_as_read(self, state: State, ordered: Sequence[int]) -> list[Move]:
        if self.referee.has_plain_moves and max(ordered, default=0) < moves.FIRST_TEXT:
            return list(map(moves.move_of, ordered))
        node = self.encoding.node(row_of(state))
        values = node.moves if all(map(is_value, node.moves.values())) else self.referee.copy(node.moves)
        listed = [Move(node.texts()[code], code, values[code]) for code in ordered]
        return sorted(
            listed, key=lambda move: reading_order(move.text) if move.code >= moves.FIRST_TEXT else ""
        )

    def code_of(self, state: State, value: object) -> int | None:
        """The code of the move with this value. None for a `Move` or a text.

        A value that has no plain code is compared with the legal moves by its contents, and gives −1 if none
        is equal.
        """
        if isinstance(value, Move | str):
            return None
        if (code := moves.plain_code_of(value)) is not None:
            return code
        listed, wanted = self.encoding.node(row_of(state)).moves.items(), Contents().of(value)
        codes = [code for code, move in listed if Contents().of(move) == wanted]
        if len(codes) > 1:
            raise IllegalMoveError(f"Several legal moves are like {value!r:.40}. Give one of legal_moves().")
        return codes[0] if codes else -1

    @cached_property
    def linked(self) -> Linked:
        """The rules for kernels. Each move is one action: its index in `all_moves()`."""
        places, count = np.argsort(self.all_moves), len(self.all_moves)
        codes = np.sort(self.all_moves)

        def action(state: State, move: int, made: int) -> int:
            at = min(int(np.searchsorted(codes, move)), count - 1)
            return NO_MOVE if made else places[at] if codes[at] == move else count

        return Linked(self.form, self.rules, (inline(action), None, None) if count else None, None)

    def __reduce_ex__(self, protocol: Any) -> Any:
        # The sources go along, since another machine may lack the file. So does the obstacle, so that a
        # compilation which failed here is not tried again there.
        return self.maker, (self.referee.given, self.sources, self.obstacle)


class _OwnersPosition(Position):
    """A position made from a user's object, whose moves keep the values that the original object listed.

    A move may point to one of the object's pieces, and the user needs their own piece, not our copy of it.
    """

    __slots__ = ("own_moves",)
    own_moves: dict[int, Move]

    def legal_moves(self) -> list[Move]:
        return [self._move(move.code) for move in super().legal_moves()]

    def _move(self, code: int) -> Move:
        return getattr(self, "own_moves", {}).get(code) or super()._move(code)  # later positions have none


def _has_its_shape(field: Field, item: Any) -> bool:
    if isinstance(field, Leaf):
        return field.has_its_shape_in(item)
    own = field.levels and field_of(field.name, 0, [getattr(item, field.name, None)])
    return not (own and own.shape) or field.is_bits or own.shape == field.shape


def texts_in(encoding: Encoding, state: State, codes: Sequence[int]) -> dict[int, str]:
    """The text of each of these moves, by its code. Other legal moves may be included."""
    if max(codes, default=0) < moves.FIRST_HASHED:
        return {code: moves.text_of(code) for code in codes}
    return encoding.node(row_of(state)).texts()
