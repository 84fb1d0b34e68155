"""The game that a user's plain class describes."""

import inspect
import pickle
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numba
import numpy as np

from boardlearn_envs import hops
from boardlearn_envs.jit import CompileError, UserCodeError, inline
from boardlearn_envs.jit.plain import Program, Sources
from boardlearn_envs.move import Move
from boardlearn_envs.objects import moves
from boardlearn_envs.objects.board import board_for
from boardlearn_envs.objects.compiling import compiled_rules
from boardlearn_envs.objects.fields import Field, field_of
from boardlearn_envs.objects.game import ObjectGame, row_of, rules_of, state_of
from boardlearn_envs.objects.keepers import MOST_STEPS, ByAttributes, ByHistory, Keeper
from boardlearn_envs.objects.referee import OBSERVED, ClassReferee, SlipError, attributes
from boardlearn_envs.objects.trial import Moment, trial_games
from boardlearn_envs.rules import MAX_MOVES, MAX_ROLLS, NO_MOVE, PLAYING
from boardlearn_envs.states import State

METHODS = {"legal_moves": "", "play": "move", "result": ""}
OPTIONAL = {"chances": "", "roll": "outcome", "all_moves": "", "observe": ""}
LEAST_ROOM, SPARE = 256, 4  # for moves and rolls: so many, or this many times the most in the trial games
MOST_WORDS = 1024  # of the attributes that are kept in a state

_GAMES: dict[type, "ClassGame"] = {}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ClassGame(ObjectGame):
    referee: ClassReferee
    all_moves: Sequence[int]
    unread: Sequence[str]
    """The attributes that are no numbers of a fixed shape, and so are not learned from."""
    sources: Sources
    program: Program | None

    def remarks(self) -> list[str]:
        remarks = [f"{self.name} runs as Python, which is slower. {self.obstacle}."] if self.obstacle else []
        if self.unread:
            unread = " or ".join(f"self.{name}" for name in self.unread)
            remarks.append(
                f"Nothing is learned from {unread}. If that matters, give {self.name} an observe()."
            )
        return remarks

    def other_start(self) -> State | None:
        if not (isinstance(self.keeper, ByAttributes) and "side" in attributes(item := self.referee.new())):
            return None
        item.side = 1 - item.side
        with suppress(SlipError):
            return state_of(self.keeper.row(item))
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
    if rules not in _GAMES:
        _GAMES[rules] = _made(rules, sources or {}, obstacle)
    return _GAMES[rules]


def _made(rules: type, sources: Sources, obstacle: str | None) -> ClassGame:
    referee = ClassReferee(rules)
    _check_methods(referee)
    moments = trial_games(referee)
    _set_limits(referee, moments)
    kept, unread = _fields(referee, moments)
    keeper: Keeper = ByAttributes(referee, rules, kept)
    attempts: Sequence[Any] = (None,) * 4
    program = None
    assert isinstance(keeper, ByAttributes)
    if cause := _cause_to_keep_objects(keeper, unread, moments):
        obstacle = referee.slip("__init__", cause).fault
        keeper = ByHistory(referee, MOST_STEPS * (1 + referee.has_dice))
        with suppress(Exception):
            referee.is_plain_data = all(_is_plain_data(moment.item) for moment in moments[::50])
    elif numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        obstacle = "NUMBA_DISABLE_JIT is set"
    elif obstacle is None:
        try:
            program, attempts = compiled_rules(referee, keeper, moments, sources)
        except CompileError as error:
            obstacle = str(error).removesuffix(".")
    all_moves = _all_moves(referee, moments)
    learned_from = [field for field in referee.fields if field.name == OBSERVED]
    return ClassGame(
        **rules_of(rules.__name__, keeper, referee.most_rolls * referee.has_dice, attempts),
        referee=referee,
        fields=learned_from or [field for field in kept if field.name != "side"],
        unread=[] if learned_from else unread,
        obstacle=obstacle,
        sources=sources,
        program=program,
        all_moves=all_moves,
        actions=len(all_moves),
        most_moves=referee.most_moves,
        most_points=referee.most_points,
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


def _set_limits(referee: ClassReferee, moments: Sequence[Moment]) -> None:
    points = max((abs(moment.status) for moment in moments if moment.status < PLAYING), default=1)
    limits = {
        "most_moves": (max(LEAST_ROOM, SPARE * max(len(one.moves) for one in moments)), MAX_MOVES),
        "most_rolls": (max(LEAST_ROOM, SPARE * max(len(one.chances) for one in moments)), MAX_ROLLS),
        "most_points": (1 if points <= 1 else SPARE * points, PLAYING - 1),
    }
    for name, (guess, limit) in limits.items():
        most = getattr(referee.rules, name, min(guess, limit))
        if not (isinstance(most, int) and 1 <= most <= limit):
            raise UserCodeError(f"{referee.rules.__name__}.{name} must be from 1 to {limit:,}, not {most!r}.")
        setattr(referee, name, most)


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
    referee.fields = kept
    if hasattr(referee.rules, "observe"):
        if not (observed := field_of(OBSERVED, end, [referee.observe(moment.item) for moment in moments])):
            raise referee.slip("observe", "must return the same number of numbers on every board")
        referee.fields = [*kept, observed]
    return kept, unread


def _cause_to_keep_objects(keeper: ByAttributes, unread: Sequence[str], moments: Sequence[Moment]) -> str:
    """Why an object cannot be made again from its fields, if it cannot."""
    if unread:
        return f"has self.{unread[0]}, which is no fixed shape of numbers within {8 * MOST_WORDS:,} bytes"
    if wide := [field.name for field in keeper.fields if field.is_bits]:
        return f"has self.{wide[0]}, which outgrows 64 bits"
    with suppress(SlipError):
        for moment, following in pairwise(moments):
            if moment.step >= 0:
                step = keeper.after_roll if moment.chances else keeper.after_move
                row = keeper.row(moment.item)
                if step(row, moment.step) != keeper.row(following.item):
                    break
                if moment.moves and sorted(keeper.moves(row)) != moment.moves:
                    break
        else:
            return ""
    return "makes an object that plays otherwise when it is rebuilt from its attributes' numbers"


def _is_plain_data(item: Any) -> bool:
    """Whether its attributes can be pickled, and none leads back to it."""
    return type(item).__name__.encode() not in pickle.dumps(item.__dict__)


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
