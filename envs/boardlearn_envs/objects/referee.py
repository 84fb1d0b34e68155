"""Calls the methods of a user's class, and puts any error in them into words."""

import math
from collections.abc import Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from boardlearn_envs.kernels.fields import Field
from boardlearn_envs.kernels.rules import MAX_MOVES, MAX_ROLLS, PLAYING
from boardlearn_envs.kernels.states import State
from boardlearn_envs.objects.copying import Copier, attributes
from boardlearn_envs.objects.moves import code_of, text_of, value_of
from boardlearn_jit import UserCodeError
from boardlearn_jit.users import blame, where_after

OBSERVED = "observe()"  # the name of the field that holds what that method gives


class MethodError(UserCodeError):
    """A class failed on some board. Whoever knows the path there adds it."""

    fault: str = ""
    state: State = ()
    """The board, while the path there is not known."""
    and_then: str = ""

    def after(self, plies: Sequence[str], diagram: str, and_then: str = "") -> "MethodError":
        return MethodError(f"{self.fault}. That was {where_after(plies)}{and_then}:\n{diagram}")


class ClassReferee:
    def __init__(self, rules: type) -> None:
        self.rules, self.has_dice = rules, hasattr(rules, "chances")
        self.fields: Sequence[Field] = ()
        self.copier = Copier({})
        self.move_classes: set[type] = set()
        self.most_points = getattr(rules, "most_points", PLAYING - 1)
        if not (isinstance(self.most_points, int) and 1 <= self.most_points < PLAYING):
            cause = f"must be from 1 to {PLAYING - 1}, not {self.most_points!r}"
            raise UserCodeError(f"{rules.__name__}.most_points {cause}.")

    def user_error(self, method: str, cause: Exception | str) -> MethodError:
        """`cause` is what the method raised, or the end of a sentence that begins with its name."""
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
        except Exception as error:
            raise self.user_error(method, error) from error

    def new(self) -> Any:
        try:
            return self.rules()
        except Exception as error:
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
                self.copier(value)
            except Exception:
                culprit = f"self.{name}"
                break
        return (
            f"An object of {self.rules.__name__} is copied for every move that is tried, but {culprit} "
            f"cannot be copied: {type(error).__name__}: {error}. Keep that outside the object."
        )

    def listed(self, item: Any, method: str) -> list[int]:
        """The codes of the moves that a method gives, each once."""
        return list(self._by_code(item, method))

    def _by_code(self, item: Any, method: str) -> dict[int, Any]:
        given = self.call(item, method)
        try:
            moves = list(given)
        except Exception as error:
            cause = f"must return a list of moves, not {given!r:.40}"
            raise self.user_error(method, error if hasattr(given, "__iter__") else cause) from error
        try:
            plain = given.tolist() if isinstance(given, np.ndarray) else moves
            by_code = dict(zip(map(code_of, plain), moves, strict=True))
        except (TypeError, ValueError):
            raise self.user_error(method, next(filter(None, map(_fault_of_move, moves)))) from None
        self.move_classes.update(map(type, moves))
        return by_code

    @property
    def has_plain_moves(self) -> bool:
        """Whether every move so far was a plain integer or tuple, which its code is enough to make again."""
        return all(cls in (int, tuple) or issubclass(cls, np.integer) for cls in self.move_classes)

    def moves(self, item: Any) -> list[int]:
        if not (codes := self.listed(item, "legal_moves")):
            cause = "finds no move, though result() is None. End the game there, or make a pass a move"
            raise self.user_error("legal_moves", cause)
        if len(codes) > MAX_MOVES:
            raise self.user_error("legal_moves", f"gave {len(codes):,} moves. The limit is {MAX_MOVES:,}")
        return codes

    def play(self, item: Any, code: int) -> None:
        listed = {} if self.has_plain_moves else self._by_code(item, "legal_moves")
        self.call(item, "play", listed.get(code, value_of(code)))

    def chances(self, item: Any) -> list[tuple[Any, float]]:
        given = self.call(item, "chances")
        try:
            pairs = given.items() if isinstance(given, dict) else () if given is None else given
            chances = [(outcome, float(chance)) for outcome, chance in pairs]
        except (TypeError, ValueError):
            cause = f"must return pairs of an outcome and its probability, not {given!r:.60}"
            raise self.user_error("chances", cause) from None
        if not all(chance >= 0 for _, chance in chances):
            raise self.user_error("chances", "gave a probability that is not 0 or more")
        if chances and not math.isclose(total := sum(chance for _, chance in chances), 1, abs_tol=1e-6):
            raise self.user_error("chances", f"gave probabilities that sum to {total:.7g}, and not to 1")
        if len(chances) > MAX_ROLLS:
            raise self.user_error("chances", f"gave {len(chances):,} outcomes. The limit is {MAX_ROLLS:,}")
        return chances

    def roll(self, item: Any, outcome: Any) -> None:
        self.call(item, "roll", outcome)

    def tail(self, item: Any, mover: int) -> tuple[int, int, int]:
        result, side = self.call(item, "result"), getattr(item, "side", None)
        if not (isinstance(side, int | np.integer | np.bool_) and side in (0, 1)):
            raise self.user_error("play", f"must leave side 0 or 1, and it is {side!r:.40}")
        if result is None:
            return self.has_dice and bool(self.chances(item)), PLAYING, int(side)
        if not (isinstance(result, Real) and not isinstance(result, bool) and float(result).is_integer()):
            cause = f"must return None, or the points of side 0 as a whole number, not {result!r:.40}"
            raise self.user_error("result", cause)
        if abs(points := int(float(result))) > self.most_points:
            limit = "Its most_points is" if hasattr(self.rules, "most_points") else "The limit is"
            raise self.user_error("result", f"gave {abs(points):,} points. {limit} {self.most_points:,}")
        return 0, -points if side else points, int(side)

    def observe(self, item: Any) -> Any:
        given = self.call(item, "observe")
        with suppress(TypeError, ValueError):
            if (numbers := np.array(given, np.float64, ndmin=1)).size and np.isfinite(numbers).all():
                return numbers
        raise self.user_error(
            "observe", f"must return finite numbers, as a list or an array, not {given!r:.60}"
        )

    def numbers(self, item: Any) -> bytes:
        return b"".join(
            field.pack(self.observe(item) if field.name == OBSERVED else getattr(item, field.name, None))
            for field in self.fields
        )

    def text(self, item: Any, code: int) -> str:
        return text_of(code)

    def diagram(self, item: Any) -> str:
        if any("__str__" in vars(base) for base in type(item).__mro__[:-1]):
            return str(self.call(item, "__str__"))
        return "\n".join(_shown(name, value) for name, value in attributes(item).items())


def _fault_of_move(move: Any) -> str:
    try:
        code_of(move)
    except (TypeError, ValueError) as error:
        cause = error if isinstance(error, ValueError) else "neither an integer nor a tuple of integers"
        return f"gave the move {move!r:.40}, which is {cause}"
    return ""


def _shown(name: str, value: Any) -> str:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if name == "board" and isinstance(value, list) and all(isinstance(row, list) for row in value):
        width = max((len(str(cell)) for row in value for cell in row), default=0)
        return "\n".join(" ".join(str(cell).rjust(width) for cell in row) for row in value)
    return f"{name} = {value!r:.200}"
