"""Calls the methods of a user's class, and puts any error in them into words."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from boardlearn_envs.kernels.fields import Field
from boardlearn_envs.kernels.rules import MAX_MOVES, MAX_ROLLS, PLAYING
from boardlearn_envs.kernels.states import State
from boardlearn_envs.objects.contents import attributes
from boardlearn_envs.objects.copying import Copier
from boardlearn_envs.objects.moves import codes_of, own_text, texts_of
from boardlearn_envs.objects.walk import Leaf
from boardlearn_jit import UserCodeError
from boardlearn_jit.users import blame, where_after

_PLAIN_MOVES = {int, tuple, str, *(np.dtype(code).type for code in np.typecodes["AllInteger"])}
OBSERVED = "observe()"  # the name of the field that holds what that method gives
_INTEGERS = int, np.integer, np.bool_


class MethodError(UserCodeError):
    """A method of the user's class failed on some board. A caller that knows the moves so far adds them."""

    fault: str = ""
    state: State = ()
    """The board on which it failed, if the moves that lead there are not known."""
    and_then: str = ""

    def after(self, plies: Sequence[str], diagram: str, and_then: str = "") -> "MethodError":
        return MethodError(f"{self.fault}. That was {where_after(plies)}{and_then}:\n{diagram}")


class ClassReferee:
    """Calls a class that is written as the manual describes. `libraries.py` has referees for other styles."""

    library: ClassVar[str | None] = None
    methods: ClassVar = {"legal_moves": "", "play": "move", "result": ""}
    """The methods that the class must have, each with its parameters."""
    lists, plays, ends = methods
    dice_methods: ClassVar = {"chances": "", "roll": "outcome"}
    side_attribute: ClassVar = "side"
    prefix: ClassVar = "self."
    """What comes before an attribute's name, in a message."""

    def __init__(self, given: Any) -> None:
        """`given` is a class, or an object that is the start."""
        self.given, self.rules = given, given if isinstance(given, type) else type(given)
        self.name, self.has_dice = self.rules.__name__, hasattr(given, "chances")
        self.fields: Sequence[Field] = ()
        self.copier = Copier({})
        self.move_classes: set[type] = set()
        self.shuffles = False
        """Whether the class has listed one board's moves in two different orders."""
        self.most_points = getattr(given, "most_points", PLAYING - 1)
        if not (isinstance(self.most_points, int) and 1 <= self.most_points < PLAYING):
            cause = f"must be from 1 to {PLAYING - 1}, not {self.most_points!r}"
            raise UserCodeError(f"{self.name}.most_points {cause}.")

    # Methods that another library's referee may override

    def construct(self) -> Any:
        return self.rules()

    def new(self) -> Any:
        return self.taken(self.given_object())

    def taken(self, state: Any) -> Any:
        """Our own copy of what the user calls a state."""
        if not isinstance(state, self.rules):
            raise TypeError(
                f"A position of {self.name} is a text or an object of that class, not {state!r:.60}."
            )
        return self.copy(state)

    def unwrapped(self, item: Any) -> Any:
        return item

    def listed(self, item: Any) -> Any:
        return self.call(item, self.lists)

    def all_moves(self) -> Any:
        return self.call(self.new(), "all_moves") if hasattr(self.rules, "all_moves") else ()

    def play(self, item: Any, move: Any) -> None:
        self.call(item, "play", move)

    def given_chances(self, item: Any) -> Any:
        return self.call(item, "chances")

    def roll(self, item: Any, outcome: Any) -> None:
        self.call(item, "roll", outcome)

    def turn(self, item: Any) -> None:
        """Gives the move to the other side."""
        item.side = 1 - item.side

    def side(self, item: Any) -> Any:
        return getattr(item, "side", None)

    def result(self, item: Any) -> Any:
        return self.call(item, "result")

    # Methods that all referees share

    def user_error(self, method: str, cause: BaseException | str) -> MethodError:
        """An error that names a user's method, with its file and line.

        `cause` is what the method raised, or the end of a sentence that begins with the method's name.
        """
        place, running, cause = blame(getattr(self.rules, method, None), cause)
        helpers = [name for name in running if name != method and name.isidentifier()]
        inside = f", in {helpers[-1]}()," if helpers else ""
        fault = f"{place}{self.rules.__name__}.{method}(){inside} {cause}"
        error = MethodError(f"{fault}.")
        error.fault = fault
        return error

    def place_of(self, method: str) -> str:
        return self.user_error(method, "").fault.strip()

    def call(self, item: Any, method: str, *arguments: Any) -> Any:
        try:
            return getattr(item, method)(*arguments)
        except (Exception, SystemExit) as error:
            raise self.user_error(method, error) from error

    def given_object(self) -> Any:
        if self.given is not self.rules:
            return self.given
        try:
            return self.construct()
        except Exception as error:
            if isinstance(error, TypeError) and "required" in str(error):
                cause = f"needs arguments. Give an object, as in game = {self.name}(…), in place of the class"
                raise self.user_error("__init__", cause) from None
            raise self.user_error("__init__", error) from error

    def copy(self, item: Any) -> Any:
        try:
            return self.copier(item)
        except Exception as error:
            raise UserCodeError(self._refusal_to_copy(item, error)) from None

    def _refusal_to_copy(self, item: Any, error: Exception) -> str:
        culprit = "it"
        for name, value in attributes(item).items():
            try:
                Copier(self.copier.constants)(value)
            except Exception:
                culprit = self.prefix + name
                break
        return (
            f"An object of {self.rules.__name__} is copied for every move that is tried, but {culprit} "
            f"cannot be copied: {type(error).__name__}: {str(error)[:200]}. "
            + ("Keep that outside the object." if culprit != "it" else "Use a plain Python class.")
        )

    def copies_of(self, item: Any) -> Callable[[], Any]:
        return self.copier.copies_of(item)

    def by_code(self, item: Any, given: Any, method: str) -> dict[int, Any]:
        """The moves that a method gave, keyed by their codes, so that each comes once."""
        try:
            moves = given.tolist() if isinstance(given, np.ndarray) and given.ndim == 1 else list(given)
        except Exception as error:
            cause = f"must return a list of moves, not {given!r:.40}"
            raise self.user_error(method, error if hasattr(given, "__iter__") else cause) from error
        self.move_classes.update(map(type, moves))
        return dict(zip(codes_of(moves, item), moves, strict=True))

    @property
    def has_plain_moves(self) -> bool:
        """Whether every move so far was an integer, a tuple or a string, and of no subclass."""
        return self.move_classes <= _PLAIN_MOVES

    def moves(self, item: Any) -> dict[int, Any]:
        if not (moves := self.by_code(item, self.listed(item), self.lists)):
            cause = f"finds no move, though {self.ends}() says that play goes on"
            raise self.user_error(self.lists, f"{cause}. End the game there, or make a pass a move")
        if len(moves) > MAX_MOVES:
            raise self.user_error(self.lists, f"gave {len(moves):,} moves. The limit is {MAX_MOVES:,}")
        return moves

    def chances(self, item: Any) -> list[tuple[Any, float]]:
        given = self.given_chances(item)
        if given is None:
            return []
        try:
            pairs = given.items() if isinstance(given, dict) else given
            chances = [(outcome, float(chance)) for outcome, chance in pairs]
        except (TypeError, ValueError):
            cause = f"must return pairs of an outcome and its probability, not {given!r:.60}"
            raise self.user_error("chances", cause) from None
        if not all(chance >= 0 for _, chance in chances):
            raise self.user_error("chances", "gave a probability that is negative or NaN")
        total = sum(chance for _, chance in chances)
        if chances and not math.isclose(total, 1, abs_tol=1e-6):
            raise self.user_error("chances", f"gave probabilities that sum to {total:.7g}, and not to 1")
        if len(chances) > MAX_ROLLS:
            raise self.user_error("chances", f"gave {len(chances):,} outcomes. The limit is {MAX_ROLLS:,}")
        return chances

    def tail(self, item: Any, mover: int) -> tuple[int, int, int]:
        result, side = self.result(item), self.side(item)
        if not (isinstance(side, _INTEGERS) and side in (0, 1)):
            raise self.user_error("play", f"must leave side 0 or 1, and it is {side!r:.40}")
        if result is None:
            return self.has_dice and bool(self.chances(item)), PLAYING, int(side)
        if not (isinstance(result, Real) and not isinstance(result, bool) and float(result).is_integer()):
            cause = f"must return None, or the points of side 0 as a whole number, not {result!r:.40}"
            raise self.user_error(self.ends, cause)
        points = int(float(result))
        if abs(points) > self.most_points:
            limit = "Its most_points is" if hasattr(self.rules, "most_points") else "The limit is"
            raise self.user_error(self.ends, f"gave {abs(points):,} points. {limit} {self.most_points:,}")
        return 0, -points if side else points, int(side)

    def observe(self, item: Any) -> Any:
        given = self.call(item, "observe")
        with suppress(TypeError, ValueError):
            numbers = np.array(given, np.float64, ndmin=1)
            if numbers.size and np.isfinite(numbers).all():
                return numbers
        raise self.user_error(
            "observe", f"must return finite numbers, as a list or an array, not {given!r:.60}"
        )

    def numbers(self, item: Any) -> bytes:
        numbers = b""
        for field in self.fields:
            if type(field) is Leaf:
                numbers += field.pack(item)
            elif field.name == OBSERVED:
                numbers += field.pack(self.observe(item))
            else:
                numbers += field.pack(getattr(item, field.name, None))
        return numbers

    def texts(self, item: Any, moves: Mapping[int, Any]) -> dict[int, str]:
        return texts_of(moves)

    def diagram(self, item: Any) -> str:
        if any("__str__" in vars(base) for base in type(item).__mro__[:-1]):
            return str(self.call(item, "__str__"))
        return "\n".join(_shown(name, value) for name, value in attributes(item).items())


def _shown(name: str, value: Any) -> str:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if name == "board" and isinstance(value, list) and all(isinstance(row, list) for row in value):
        width = max((len(str(cell)) for row in value for cell in row), default=0)
        return "\n".join(" ".join(str(cell).rjust(width) for cell in row) for row in value)
    return f"{name} = {own_text(value, repr):.200}"
