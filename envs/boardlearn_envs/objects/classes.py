"""Making a game from a user's class or object: trying it, laying out its states, and compiling it."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from types import ModuleType
from typing import Any

import numba
import numpy as np

from boardlearn_envs.board.look import Look
from boardlearn_envs.compiler.dependencies import Dependencies
from boardlearn_envs.compiler.sources import Sources
from boardlearn_envs.compiler.trust import Trust
from boardlearn_envs.core.parts import Notation
from boardlearn_envs.core.position import Position
from boardlearn_envs.kernels.fields import Field, field_of
from boardlearn_envs.kernels.rules import MAX_MOVES, MAX_ROLLS, PLAYING
from boardlearn_envs.kernels.states import State
from boardlearn_envs.kernels.symbols import LAST, LONGEST
from boardlearn_envs.objects import moves
from boardlearn_envs.objects.by_attributes import ALIASED, AttributeEncoding
from boardlearn_envs.objects.by_history import MOST_STEPS, HistoryEncoding
from boardlearn_envs.objects.class_game import ClassGame, texts_in
from boardlearn_envs.objects.compiling import CompiledRules
from boardlearn_envs.objects.contents import Contents, attributes, digest_of
from boardlearn_envs.objects.copying import Copier
from boardlearn_envs.objects.encodings import Encoding, Node
from boardlearn_envs.objects.game import row_of, rules_of
from boardlearn_envs.objects.libraries import REFEREES
from boardlearn_envs.objects.referee import OBSERVED, ClassReferee, MethodError
from boardlearn_envs.objects.shown.board import board_for
from boardlearn_envs.objects.sight import MOST_WORDS, Sight, sight_of
from boardlearn_envs.objects.trial import Sample, families_of, trial_games
from boardlearn_envs.objects.walk import MOST_WORDS_OF_A_CATEGORY
from boardlearn_jit import CompileError, UserCodeError
from boardlearn_jit.users import blame

OPTIONAL = {"all_moves": "", "observe": ""}
SPARE = 4  # Room is left for this many times the most moves, and the most points, that trial games had.

_GAMES: dict[tuple[type, bytes], "ClassGame"] = {}


def referee_for(given: object) -> type[ClassReferee] | None:
    """The referee whose methods a class or an object has the largest share of.

    Returns None unless it has more than half of that referee's methods.
    """

    def share(referee: type[ClassReferee]) -> float:
        return sum(callable(getattr(given, name, None)) for name in referee.methods) / len(referee.methods)

    best = max((ClassReferee, *REFEREES), key=share)
    return best if share(best) > 0.5 and not isinstance(given, ModuleType | Position) else None


def game_of_class(given: Any, sources: Sources | None = None, obstacle: str | None = None) -> ClassGame:
    """The game for a user's class or object.

    It is cached, and made again only if the starting object, its class or anything that it reads has changed.
    """
    key = (given, b"") if isinstance(given, type) else (type(given), digest_of(given))
    if key not in _GAMES or _GAMES[key].trust.is_out_of_date():
        _GAMES[key] = _made((referee_for(given) or ClassReferee)(given), sources or {}, obstacle)
    return _GAMES[key]


def _made(referee: ClassReferee, sources: Sources, obstacle: str | None) -> ClassGame:
    _check_methods(referee)
    dependencies = _watch(referee)
    try:
        trust, samples = Trust(referee.name, dependencies), trial_games(referee)
    except MethodError as error:
        if shared := dependencies.changed():
            error.args = (f"{error}\nThe rules have changed {shared}, which all boards share.",)
        raise
    kept, unread = _fields(referee, samples)
    observed = next((field for field in referee.fields if field.name == OBSERVED), None)
    constants = _constants_held(kept, samples, referee.copier.constants)
    by_attributes = AttributeEncoding(referee, type(samples[0].item), kept, observed, constants)
    encoding: Encoding = by_attributes
    sight, machine_code = Sight([], [], None), None
    if cause := _cause_to_keep_objects(by_attributes, unread, samples):
        if unread and not observed:
            sight = _sight(referee, samples)
        referee.fields = [*referee.fields, *sight.leaves]
        # A dataclass's __init__ has no source file, so the method that plays a move is pointed to instead.
        places = (blame(getattr(referee.rules, name), "")[0] for name in ("__init__", referee.plays))
        obstacle = next((place for place in places if place[:1] not in "<"), "") + cause
        encoding = HistoryEncoding(referee, MOST_STEPS * (1 + referee.has_dice))
    changed = dependencies.ignore_what_changed()
    if referee.library:
        obstacle = f"Games for {referee.library} are not compiled"
    elif numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        obstacle = obstacle or "NUMBA_DISABLE_JIT is set"
    elif obstacle is None:
        try:
            machine_code = CompiledRules(referee, by_attributes, samples, sources)
            if changed:
                raise CompileError(
                    f"{referee.place_of('play')} depends on {changed}, which changes as games are played"
                )
            trust.grant()
            by_attributes.on_changing_listing = lambda: trust.withdraw("legal_moves() has changed its object")
        except CompileError as error:
            obstacle, machine_code = str(error).removesuffix("."), None
    all_moves = _all_moves(referee, samples)
    points = max((abs(sample.status) for sample in samples if sample.status < PLAYING), default=1)
    expected_points = 1 if points <= 1 else min(SPARE * points, PLAYING - 1)
    seen = [field for field in kept if field.name != referee.side_attribute]
    seen += [*_letters_of(kept, samples), *sight.leaves]

    def read_move(state: State, text: str, codes: Iterable[int]) -> list[int]:
        return moves.codes_meant(text, texts_in(encoding, state, list(codes)))

    return ClassGame(
        name=referee.name,
        rules=rules_of(
            referee.name,
            encoding,
            MAX_ROLLS * referee.has_dice,
            machine_code,
            trust,
            fields=[observed] if observed else seen,
            most_moves=MAX_MOVES,
            usual_moves=min(SPARE * max(len(sample.moves) for sample in samples), MAX_MOVES),
            most_points=getattr(referee.given, "most_points", expected_points),
        ),
        notation=Notation(
            sides=("First", "Second"),
            actions=len(all_moves),
            write_move=lambda state, code: texts_in(encoding, state, [code])[code],
            move_order=moves.order_of,
            read_move=read_move,
        ),
        look=Look(
            diagram=lambda state: referee.diagram(encoding.object(row_of(state))), own_board=board_for(kept)
        ),
        encoding=encoding,
        referee=referee,
        sight=sight,
        obstacle=obstacle,
        sources=sources,
        machine_code=machine_code,
        trust=trust,
        maker=game_of_class,
        all_moves=all_moves,
    )


def _watch(referee: ClassReferee) -> Dependencies:
    """Finds what the rules read outside their own object, and tells the referee to share it among copies."""
    (start := Contents()).of(referee.given)
    classes = dict.fromkeys(map(type, start.instances))
    dependencies = Dependencies(referee.rules, [*referee.dice_methods, *OPTIONAL, "most_points"], classes)
    # A value that only __init__ reads, as in `self.board = START`, belongs to the object, so it is copied.
    in_play = Dependencies(referee.rules, classes=classes, skipped="__init__")
    shared = in_play.objects | (in_play.containers if in_play.compares_identity else {})
    shared.pop(id(referee.given), None)
    referee.copier = Copier(shared, keeps_identity=in_play.compares_identity)
    referee.given = referee.copy(referee.given)  # Copying a class gives the class itself.
    if not referee.library and referee.side(referee.new()) not in (0, 1):
        raise referee.user_error("__init__", "must set self.side to 0 or 1: the side that is to move")
    return dependencies


def _check_methods(referee: ClassReferee) -> None:
    rules = referee.rules
    wanted = referee.methods | (referee.dice_methods if referee.has_dice else {})
    for name, parameters in (wanted | {name: "" for name in OPTIONAL if hasattr(rules, name)}).items():
        form = f"{name}(self, {parameters})" if parameters else f"{name}(self)"
        if not callable(method := getattr(referee.given, name, None)):
            raise UserCodeError(f"{referee.name} is no game: it needs a method {form}.")
        unbound = referee.given is rules and inspect.isfunction(inspect.getattr_static(rules, name))
        self_argument = [rules] if unbound else []
        try:
            inspect.signature(method).bind(*self_argument, *parameters.split())
        except TypeError:
            cause = f"must be {form}, but is {name}{inspect.signature(getattr(rules, name, method))}"
            raise referee.user_error(name, cause) from None


def _sight(referee: ClassReferee, samples: Sequence[Sample]) -> Sight:
    items, follows = [sample.item for sample in samples], [bool(sample.plies) for sample in samples]
    families = families_of(referee, items, [len(sample.moves or sample.chances) for sample in samples])
    return sight_of(items, follows, families, referee.fields, referee.numbers, referee.copier.constants)


def _fields(referee: ClassReferee, samples: Sequence[Sample]) -> tuple[list[Field], list[str]]:
    """Makes a field for each attribute that fits one. Returns the fields, and the other attributes' names."""
    kept, unread, end = list[Field](), list[str](), 0
    for name in dict.fromkeys(name for sample in samples for name in attributes(sample.item)):
        field = field_of(name, end, [getattr(sample.item, name, ...) for sample in samples])
        if field and field.end <= MOST_WORDS:
            kept.append(field)
            end = field.end
        else:
            unread.append(name)
    observed = []
    if hasattr(samples[0].item, "observe"):
        if not (field := field_of(OBSERVED, end, [referee.observe(sample.item) for sample in samples])):
            raise referee.user_error("observe", "must return the same number of numbers on every board")
        observed, end = [field], field.end
    end = max(end, 2)
    for at, field in enumerate(kept):
        if field.needs_tags:
            kept[at] = replace(field, tag_word=end)
            end += (field.size + 7) // 8  # a byte for each item, in whole words
    referee.fields = [*kept, *observed]
    return kept, unread


def _letters_of(fields: Sequence[Field], samples: Sequence[Sample]) -> Iterator[Field]:
    """Extra fields that read short strings byte by byte, if they take many values, as a board's rows do."""
    for field in fields:
        if str not in field.kinds:
            continue
        packed = b"".join(field.pack(getattr(one.item, field.name, None)) for one in samples)
        words = np.frombuffer(packed, "i8")
        if len(np.unique(words[words <= LAST])) > MOST_WORDS_OF_A_CATEGORY:
            yield Field(f"{field.name}[]", field.word, np.dtype("u1"), (*field.shape, 8))


def _cause_to_keep_objects(
    encoding: AttributeEncoding, unread: Sequence[str], samples: Sequence[Sample]
) -> str:
    """Why the game's states must hold its history instead of its attributes. Empty if they need not.

    Saved weights depend on which of the two is chosen.
    """
    name = encoding.referee.name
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
    """Finds the attributes whose value is always one of the module's constant containers, or None.

    For each such attribute it gives all the constant containers of that type, keyed by their `repr`.
    """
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
        is_in_its_code = referee.has_plain_moves and sample.step < moves.FIRST_HASHED
        move = moves.value_of(sample.step) if is_in_its_code else referee.moves(item)[sample.step]
        referee.play(item, move)
    else:
        return False
    ours, theirs = ((referee.tail(one, 0), referee.numbers(one)) for one in (item, following.item))
    return ours == theirs


def _all_moves(referee: ClassReferee, samples: Sequence[Sample]) -> list[int]:
    known = referee.by_code(referee.new(), referee.all_moves(), "all_moves")
    if not known:
        return []
    for sample in samples:
        for code in set(sample.moves) - known.keys():
            text = Node(referee, sample.item).texts()[code]
            error = referee.user_error("all_moves", f"lacks the legal move {text}")
            raise error.after(sample.plies, referee.diagram(sample.item))
    return list(known)
