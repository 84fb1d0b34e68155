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

from boardlearn_envs.board.look import Look
from boardlearn_envs.compiler.dependencies import Dependencies
from boardlearn_envs.compiler.sources import Sources
from boardlearn_envs.compiler.trust import Trust
from boardlearn_envs.core.linking import Linked
from boardlearn_envs.core.move import Move
from boardlearn_envs.core.parts import Notation
from boardlearn_envs.core.position import Position
from boardlearn_envs.kernels.fields import Field, field_of
from boardlearn_envs.kernels.rules import MAX_MOVES, MAX_ROLLS, NO_MOVE, NO_ROLL, PLAYING, Ints
from boardlearn_envs.kernels.states import State, States
from boardlearn_envs.kernels.symbols import LONGEST
from boardlearn_envs.objects import moves
from boardlearn_envs.objects.board import board_for
from boardlearn_envs.objects.compiling import CompiledRules
from boardlearn_envs.objects.copying import Copier, attributes
from boardlearn_envs.objects.detours import handle_in
from boardlearn_envs.objects.encodings import (
    ALIASED,
    MOST_STEPS,
    AttributeEncoding,
    Encoding,
    HistoryEncoding,
    is_rolling,
)
from boardlearn_envs.objects.game import ObjectGame, row_of, rules_of, state_of
from boardlearn_envs.objects.referee import OBSERVED, ClassReferee, MethodError
from boardlearn_envs.objects.trial import Sample, trial_games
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
        """Another process has met the surprise. Making the step again here tells the user of it."""
        super().learn_detours(detours)
        if len(detours) and isinstance(self.encoding, AttributeEncoding) and not self.encoding.surprise:
            before, step = self.encoding.detours[int(detours[0, 0])]
            with suppress(UserCodeError):  # the class may have been edited since
                self.encoding.after(before, step)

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
            [self.encoding.surprise]
            if isinstance(self.encoding, AttributeEncoding) and self.encoding.surprise
            else []
        )

    def other_start(self) -> State | None:
        if not (
            isinstance(self.encoding, AttributeEncoding) and "side" in attributes(item := self.referee.new())
        ):
            return None
        item.side = 1 - item.side
        with suppress(MethodError):
            if row := self.encoding.row_if_it_fits(item):
                return state_of(row)
        return None

    def moves_as_read(self, state: State, ordered: Sequence[int]) -> list[Move]:
        return list(map(moves.move_of, ordered))

    def code_of(self, value: object) -> int | None:
        with suppress(TypeError, ValueError):
            return None if isinstance(value, Move) else moves.code_of(value)
        return None

    @cached_property
    def linked(self) -> Linked:
        """A move is one action: its place in `all_moves()`."""
        places, count = np.argsort(self.all_moves), len(self.all_moves)
        codes = np.sort(self.all_moves)

        def action(state: State, move: int, made: int) -> int:
            at = min(int(np.searchsorted(codes, move)), count - 1)
            return NO_MOVE if made else places[at] if codes[at] == move else count

        return Linked(self.form, self.rules, (inline(action), None, None) if count else None, None)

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
    samples = trial_games(referee)
    kept, unread = _fields(referee, samples)
    observed = next((field for field in referee.fields if field.name == OBSERVED), None)
    encoding: Encoding = AttributeEncoding(
        referee, rules, kept, observed, _constants_held(kept, samples, containers)
    )
    assert isinstance(encoding, AttributeEncoding)
    cause, machine_code = _cause_to_keep_objects(encoding, unread, samples), None
    changed = dependencies.ignore_what_changed()
    if cause:
        obstacle = blame(rules.__init__, "")[0] + cause  # type: ignore[misc]
        encoding = HistoryEncoding(referee, MOST_STEPS * (1 + referee.has_dice))
    elif numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        obstacle = "NUMBA_DISABLE_JIT is set"
    elif obstacle is None:
        try:
            machine_code = CompiledRules(referee, encoding, samples, sources)
            if changed:
                raise CompileError(
                    f"{referee.place_of('play')} depends on {changed}, which changes as games are played"
                )
            trust.grant()
            encoding.on_changing_listing = lambda: trust.withdraw("legal_moves() has changed its object")
        except CompileError as error:
            obstacle, machine_code = str(error).removesuffix("."), None
    all_moves = _all_moves(referee, samples)
    points = max((abs(sample.status) for sample in samples if sample.status < PLAYING), default=1)
    expected_points = 1 if points <= 1 else min(SPARE * points, PLAYING - 1)
    return ClassGame(
        name=rules.__name__,
        rules=rules_of(
            rules.__name__,
            encoding,
            MAX_ROLLS * referee.has_dice,
            machine_code,
            trust,
            fields=[observed] if observed else [field for field in kept if field.name != "side"],
            most_moves=MAX_MOVES,
            usual_moves=min(SPARE * max(len(sample.moves) for sample in samples), MAX_MOVES),
            most_points=getattr(rules, "most_points", expected_points),
        ),
        notation=Notation(
            sides=("First", "Second"),
            actions=len(all_moves),
            write_move=lambda _, code: moves.text_of(code),
            move_order=moves.order_of,
            read_move=_read_move,
        ),
        look=Look(
            diagram=lambda state: referee.diagram(encoding.object(row_of(state))), own_board=board_for(kept)
        ),
        encoding=encoding,
        referee=referee,
        unread=[] if observed else unread,
        obstacle=obstacle,
        sources=sources,
        machine_code=machine_code,
        trust=trust,
        all_moves=all_moves,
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
            raise referee.user_error(
                name, f"must be {form}, but is {name}{inspect.signature(method)}"
            ) from None
    if getattr(referee.new(), "side", None) not in (0, 1):
        raise referee.user_error("__init__", "must set self.side to 0 or 1: the side that is to move")


def _fields(referee: ClassReferee, samples: Sequence[Sample]) -> tuple[list[Field], list[str]]:
    """A field for each attribute that can have one, and the names of the others."""
    kept, unread, end = list[Field](), list[str](), 0
    for name in dict.fromkeys(name for sample in samples for name in attributes(sample.item)):
        field = field_of(name, end, [getattr(sample.item, name, ...) for sample in samples])
        if field and field.end <= MOST_WORDS:
            kept.append(field)
            end = field.end
        else:
            unread.append(name)
    observed = []
    if hasattr(referee.rules, "observe"):
        if not (field := field_of(OBSERVED, end, [referee.observe(sample.item) for sample in samples])):
            raise referee.user_error("observe", "must return the same number of numbers on every board")
        observed, end = [field], field.end
    end = max(end, 2)
    for at, field in enumerate(kept):
        if field.needs_tags:
            kept[at], end = replace(field, tag_word=end), end - (-field.size // 8)
    referee.fields = [*kept, *observed]
    return kept, unread


def _cause_to_keep_objects(
    encoding: AttributeEncoding, unread: Sequence[str], samples: Sequence[Sample]
) -> str:
    """Why its states should hold its history, and not its attributes. Saved weights depend on the answer."""
    name = encoding.rules.__name__
    if unread:
        return (
            f"in {name}, self.{unread[0]} is no fixed shape of plain numbers, None and strings of up to "
            f"{LONGEST} bytes, within {8 * MOST_WORDS:,} bytes in all"
        )
    if wide := [field.name for field in encoding.fields if field.is_bits]:
        return f"in {name}, self.{wide[0]} outgrows 64 bits"
    with suppress(MethodError):
        if all(_plays_alike_when_rebuilt(encoding, *pair) for pair in pairwise(samples) if pair[0].step >= 0):
            return ""
    if encoding.why_it_misfits(samples[0].item) == ALIASED:
        return f"at the start of {name}, {ALIASED}. If that is not meant, build each row by itself"
    return f"an object of {name} plays otherwise when it is rebuilt from its attributes' numbers"


def _constants_held(
    fields: Sequence[Field], samples: Sequence[Sample], containers: Mapping[int, Any]
) -> dict[str, dict[str, Any]]:
    """For each attribute that is always one of the module's containers: those of its kind, by their text."""
    found = {}
    for field in fields:
        values = [
            value for sample in samples if (value := getattr(sample.item, field.name, None)) is not None
        ]
        if values and all(id(value) in containers for value in values):
            alike = [one for one in containers.values() if type(one) is type(values[0])]
            found[field.name] = {repr(one): one for one in [*alike, *values]}
    return found


def _plays_alike_when_rebuilt(encoding: AttributeEncoding, sample: Sample, following: Sample) -> bool:
    referee, numbers = encoding.referee, encoding.referee.numbers(sample.item)
    item = encoding.rebuilt(numbers, with_classes=False)
    if sample.chances:
        referee.roll(item, referee.chances(item)[sample.step][0])
    elif sorted(referee.moves(encoding.rebuilt(numbers, with_classes=False))) == sample.moves:
        referee.play(item, sample.step)
    else:
        return False
    ours, theirs = ((referee.tail(one, 0), referee.numbers(one)) for one in (item, following.item))
    return ours == theirs


def _all_moves(referee: ClassReferee, samples: Sequence[Sample]) -> list[int]:
    if not hasattr(referee.rules, "all_moves"):
        return []
    known = set(codes := referee.listed(referee.new(), "all_moves"))
    for sample in samples:
        for code in set(sample.moves) - known:
            error = referee.user_error("all_moves", f"lacks the legal move {moves.value_of(code)}")
            raise error.after(sample.plies, referee.diagram(sample.item))
    return codes


def _read_move(state: State, text: str, codes: Iterable[int]) -> list[int]:
    """Brackets and spaces are free."""
    wanted = ",".join(re.findall(r"[^\s,()\[\]]+", text))
    return [code for code in codes if moves.text_of(code) == wanted]
