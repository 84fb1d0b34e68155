"""The game that a user's plain class describes."""

import inspect
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numba
import numpy as np

from boardlearn_envs.compiler.dependencies import Dependencies
from boardlearn_envs.compiler.sources import Sources
from boardlearn_envs.compiler.trust import Trust
from boardlearn_envs.core.move import Move
from boardlearn_envs.core.position import Position
from boardlearn_envs.kernels import hops
from boardlearn_envs.kernels.fields import Field, field_of
from boardlearn_envs.kernels.rules import MAX_MOVES, MAX_ROLLS, NO_MOVE, NO_ROLL, PLAYING, Ints
from boardlearn_envs.kernels.states import State, States
from boardlearn_envs.kernels.symbols import LONGEST
from boardlearn_envs.objects import moves
from boardlearn_envs.objects.board import board_for
from boardlearn_envs.objects.compiling import CompiledRules
from boardlearn_envs.objects.copying import Copier, attributes
from boardlearn_envs.objects.detours import handle_in
from boardlearn_envs.objects.encodings import ALIASED, MOST_STEPS, ByAttributes, ByHistory, Keeper, is_rolling
from boardlearn_envs.objects.game import ObjectGame, row_of, rules_of, state_of
from boardlearn_envs.objects.referee import OBSERVED, ClassReferee, SlipError
from boardlearn_envs.objects.trial import Moment, trial_games
from boardlearn_jit import CompileError, UserCodeError, inline
from boardlearn_jit.users import blame

METHODS = {"legal_moves": "", "play": "move", "result": ""}
OPTIONAL = {"chances": "", "roll": "outcome", "all_moves": "", "observe": ""}
SPARE = 4  # A game is expected to have up to this many times the moves and the points of its trial games.
MOST_WORDS = 1024  # of the attributes that are kept in a state

_GAMES: dict[type, "ClassGame"] = {}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ClassGame(ObjectGame):
    referee: ClassReferee
    all_moves: Sequence[int]
    unread: Sequence[str]
    """The attributes that are no numbers of a fixed shape, and so are not learned from."""
    sources: Sources
    machine_code: CompiledRules | None
    trust: Trust
    usual_moves: int  # type: ignore[misc]

    @property
    def compiled(self) -> bool:
        return self.trust.holds

    @property
    def points_are_bounded(self) -> bool:
        return hasattr(self.referee.rules, "most_points")

    def current(self) -> "ClassGame":
        return game_of_class(self.referee.rules) if self.trust.is_out_of_date() else self

    def position(self, text: str | None = None) -> Position:
        return ObjectGame.position(self.current(), text)

    def notice_changes(self) -> bool:
        if self.trust.notice_changes():
            self.keeper.forget_objects()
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
        """Another process has met the surprise. Making the step again here tells the user of it."""
        super().learn_detours(detours)
        if len(detours) and isinstance(self.keeper, ByAttributes) and not self.keeper.surprise:
            before, step = self.keeper.detours[int(detours[0, 0])]
            with suppress(UserCodeError):  # the class may have been edited since
                self.keeper.after(before, step)

    def remarks(self) -> list[str]:
        remarks = [f"{self.name} runs as Python, which is slower. {self.obstacle}."] if self.obstacle else []
        if self.unread:
            unread = " or ".join(f"self.{name}" for name in self.unread)
            remarks.append(
                f"Nothing is learned from {unread}. If that matters, give {self.name} an observe()."
            )
        return remarks

    def surprises(self) -> list[str]:
        return (
            [self.keeper.surprise] if isinstance(self.keeper, ByAttributes) and self.keeper.surprise else []
        )

    def other_start(self) -> State | None:
        if not (isinstance(self.keeper, ByAttributes) and "side" in attributes(item := self.referee.new())):
            return None
        item.side = 1 - item.side
        with suppress(SlipError):
            if row := self.keeper.row_if_it_fits(item):
                return state_of(row)
        return None

    def moves_as_read(self, state: State, ordered: Sequence[int]) -> list[Move]:
        return list(map(moves.move_of, ordered))

    def code_of(self, value: object) -> int | None:
        with suppress(TypeError, ValueError):
            return None if isinstance(value, Move) else moves.code_of(value)
        return None

    @cached_property
    def hop_addresses(self) -> hops.HopAddresses:
        """A move is one action: its place in `all_moves()`."""
        if not self.all_moves:
            return hops.HopAddresses(0, 0, 0)
        places, count = np.argsort(self.all_moves), len(self.all_moves)
        codes = np.sort(self.all_moves)

        def action(state: State, move: int, made: int) -> int:
            at = min(int(np.searchsorted(codes, move)), count - 1)
            return NO_MOVE if made else places[at] if codes[at] == move else count

        return hops.HopAddresses(self._address(inline(action), hops.ACTION), 0, 0)

    def __reduce_ex__(self, protocol: Any) -> Any:
        # Another machine has not the file that is to be compiled, and need not fail at that again.
        return game_of_class, (self.referee.rules, self.sources, self.obstacle)


def is_game_class(item: object) -> bool:
    return isinstance(item, type) and any(hasattr(item, method) for method in METHODS)


def game_of_class(rules: type, sources: Sources | None = None, obstacle: str | None = None) -> ClassGame:
    """The same game as last time, unless the class or anything that it reads has changed."""
    if rules not in _GAMES or _GAMES[rules].trust.is_out_of_date():
        _GAMES[rules] = _made(rules, sources or {}, obstacle)
    return _GAMES[rules]


def _made(rules: type, sources: Sources, obstacle: str | None) -> ClassGame:
    referee = ClassReferee(rules)
    _check_methods(referee)
    dependencies = Dependencies(rules, [*OPTIONAL, "most_points"])
    containers = dependencies.containers if dependencies.compares_identity else {}
    referee.copier = Copier(dependencies.objects | containers, keeps_identity=dependencies.compares_identity)
    trust = Trust(rules.__name__, dependencies)
    moments = trial_games(referee)
    kept, unread = _fields(referee, moments)
    observed = next((field for field in referee.fields if field.name == OBSERVED), None)
    keeper: Keeper = ByAttributes(referee, rules, kept, observed, _constants_held(kept, moments, containers))
    assert isinstance(keeper, ByAttributes)
    cause, machine_code = _cause_to_keep_objects(keeper, unread, moments), None
    changed = dependencies.ignore_what_changed()
    if cause:
        obstacle = blame(rules.__init__, "")[0] + cause  # type: ignore[misc]
        keeper = ByHistory(referee, MOST_STEPS * (1 + referee.has_dice))
    elif numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        obstacle = "NUMBA_DISABLE_JIT is set"
    elif obstacle is None:
        try:
            machine_code = CompiledRules(referee, keeper, moments, sources)
            if changed:
                raise CompileError(
                    f"{referee.place_of('play')} depends on {changed}, which changes as games are played"
                )
            trust.grant()
            keeper.on_changing_listing = lambda: trust.withdraw("legal_moves() has changed its object")
        except CompileError as error:
            obstacle, machine_code = str(error).removesuffix("."), None
    all_moves = _all_moves(referee, moments)
    points = max((abs(moment.status) for moment in moments if moment.status < PLAYING), default=1)
    expected_points = 1 if points <= 1 else min(SPARE * points, PLAYING - 1)
    return ClassGame(
        **rules_of(rules.__name__, keeper, MAX_ROLLS * referee.has_dice, machine_code, trust),
        referee=referee,
        fields=[observed] if observed else [field for field in kept if field.name != "side"],
        unread=[] if observed else unread,
        obstacle=obstacle,
        sources=sources,
        machine_code=machine_code,
        trust=trust,
        all_moves=all_moves,
        actions=len(all_moves),
        most_moves=MAX_MOVES,
        usual_moves=min(SPARE * max(len(moment.moves) for moment in moments), MAX_MOVES),
        most_points=getattr(rules, "most_points", expected_points),
        sides=("First", "Second"),
        write_move=lambda _, code: moves.text_of(code),
        move_order=moves.order_of,
        read_move=_read_move,
        diagram=lambda state: referee.diagram(keeper.object(row_of(state))),
        own_board=board_for(kept),
    )


def _check_methods(referee: ClassReferee) -> None:
    rules = referee.rules
    wanted = METHODS | {name: OPTIONAL[name] for name in OPTIONAL if hasattr(rules, name)}
    wanted |= {"roll": "outcome"} if "chances" in wanted else {}
    for name, argument in wanted.items():
        form = f"{name}(self{', ' * bool(argument)}{argument})"
        if not callable(method := getattr(rules, name, None)):
            raise UserCodeError(f"{rules.__name__} is no game: it needs a method {form}.")
        try:
            inspect.signature(getattr(object.__new__(rules), name)).bind(*argument.split())
        except TypeError:
            raise referee.slip(name, f"must be {form}, but is {name}{inspect.signature(method)}") from None
    if getattr(referee.new(), "side", None) not in (0, 1):
        raise referee.slip("__init__", "must set self.side to 0 or 1: the side that is to move")


def _fields(referee: ClassReferee, moments: Sequence[Moment]) -> tuple[list[Field], list[str]]:
    """A field for each attribute that can have one, and the names of the others."""
    kept, unread, end = list[Field](), list[str](), 0
    for name in dict.fromkeys(name for moment in moments for name in attributes(moment.item)):
        field = field_of(name, end, [getattr(moment.item, name, ...) for moment in moments])
        if field and field.end <= MOST_WORDS:
            kept.append(field)
            end = field.end
        else:
            unread.append(name)
    observed = []
    if hasattr(referee.rules, "observe"):
        if not (field := field_of(OBSERVED, end, [referee.observe(moment.item) for moment in moments])):
            raise referee.slip("observe", "must return the same number of numbers on every board")
        observed, end = [field], field.end
    end = max(end, 2)
    for at, field in enumerate(kept):
        if field.needs_tags:
            kept[at], end = replace(field, tag_word=end), end - (-field.size // 8)
    referee.fields = [*kept, *observed]
    return kept, unread


def _cause_to_keep_objects(keeper: ByAttributes, unread: Sequence[str], moments: Sequence[Moment]) -> str:
    """Why its states should hold its history, and not its attributes. Saved weights depend on the answer."""
    name = keeper.rules.__name__
    if unread:
        return (
            f"in {name}, self.{unread[0]} is no fixed shape of plain numbers, None and strings of up to "
            f"{LONGEST} bytes, within {8 * MOST_WORDS:,} bytes in all"
        )
    if wide := [field.name for field in keeper.fields if field.is_bits]:
        return f"in {name}, self.{wide[0]} outgrows 64 bits"
    with suppress(SlipError):
        if all(_plays_alike_when_rebuilt(keeper, *pair) for pair in pairwise(moments) if pair[0].step >= 0):
            return ""
    if keeper.why_it_misfits(moments[0].item) == ALIASED:
        return f"at the start of {name}, {ALIASED}. If that is not meant, build each row by itself"
    return f"an object of {name} plays otherwise when it is rebuilt from its attributes' numbers"


def _constants_held(
    fields: Sequence[Field], moments: Sequence[Moment], containers: Mapping[int, Any]
) -> dict[str, dict[str, Any]]:
    """For each attribute that is always one of the module's containers: those of its kind, by their text."""
    found = {}
    for field in fields:
        values = [
            value for moment in moments if (value := getattr(moment.item, field.name, None)) is not None
        ]
        if values and all(id(value) in containers for value in values):
            alike = [one for one in containers.values() if type(one) is type(values[0])]
            found[field.name] = {repr(one): one for one in [*alike, *values]}
    return found


def _plays_alike_when_rebuilt(keeper: ByAttributes, moment: Moment, following: Moment) -> bool:
    referee, numbers = keeper.referee, keeper.referee.numbers(moment.item)
    item = keeper.rebuilt(numbers, with_classes=False)
    if moment.chances:
        referee.roll(item, referee.chances(item)[moment.step][0])
    elif sorted(referee.moves(keeper.rebuilt(numbers, with_classes=False))) == moment.moves:
        referee.play(item, moment.step)
    else:
        return False
    ours, theirs = ((referee.standing(one, 0), referee.numbers(one)) for one in (item, following.item))
    return ours == theirs


def _all_moves(referee: ClassReferee, moments: Sequence[Moment]) -> list[int]:
    if not hasattr(referee.rules, "all_moves"):
        return []
    known = set(codes := referee.listed(referee.new(), "all_moves"))
    for moment in moments:
        for code in set(moment.moves) - known:
            slip = referee.slip("all_moves", f"lacks the legal move {moves.value_of(code)}")
            raise slip.after(moment.plies, referee.diagram(moment.item))
    return codes


def _read_move(state: State, text: str, codes: Iterable[int]) -> list[int]:
    """Brackets and spaces are free."""
    wanted = ",".join(re.findall(r"[^\s,()\[\]]+", text))
    return [code for code in codes if moves.text_of(code) == wanted]
