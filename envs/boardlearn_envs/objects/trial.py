"""Random games of a class, in Python. They find its errors, and show what its attributes can hold."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from boardlearn_envs.kernels.randomness import drawn
from boardlearn_envs.kernels.rules import MAX_PLIES, PLAYING
from boardlearn_envs.objects.copying import attributes
from boardlearn_envs.objects.encodings import roll_text
from boardlearn_envs.objects.moves import text_of
from boardlearn_envs.objects.referee import ClassReferee, MethodError

BOARDS, GAMES = 2000, 200
_RANDOM = "gave two answers for one board. It must not be random: chance belongs in chances() and roll()"


class Sample(NamedTuple):
    """A board of a trial game."""

    item: Any
    status: int
    moves: Sequence[int]
    chances: Sequence[float]
    step: int
    """The code of the move that came next, or the roll's number. −1 on a game's last board."""
    plies: tuple[str, ...]
    """Those that led here."""


def trial_games(referee: ClassReferee) -> list[Sample]:
    rng, samples = random.Random(0), list[Sample]()
    if _frozen(referee.new()) != _frozen(referee.new()):
        raise referee.user_error(
            "__init__", _RANDOM.replace("two answers for one board", "two different starts")
        )
    for _ in range(GAMES):
        samples += _game(referee, rng)
        if len(samples) >= BOARDS:
            break
    return samples


def _game(referee: ClassReferee, rng: random.Random) -> Iterator[Sample]:
    item, plies = referee.new(), tuple[str, ...]()
    shown, shown_plies = referee.copy(item), plies
    act: Callable[[Any, Any], None]
    try:
        while True:
            rolling, status, _ = _twice(referee, "result", referee.tail, item, 0)
            shown, shown_plies = referee.copy(item), plies
            if hasattr(item, "observe"):
                referee.observe(item)
            if status < PLAYING or len(plies) == MAX_PLIES:
                yield Sample(shown, status, (), (), -1, plies)
                return
            if rolling:
                outcomes, chances = zip(*_twice(referee, "chances", referee.chances, item), strict=True)
                if faulty := [name for name in map(str, outcomes) if ":" in name or not name.strip()]:
                    raise referee.user_error(
                        "chances", f"gave {faulty[0]!r:.40}, whose name is blank or has a colon"
                    )
                yield Sample(shown, status, (), chances, step := drawn(chances, rng), plies)
                method, act, argument = "roll", referee.roll, outcomes[step]
                plies = (*plies, roll_text(argument))
            else:
                moves = sorted(_twice(referee, "legal_moves", referee.moves, item))
                yield Sample(
                    shown, status, moves, (), argument := moves[int(rng.random() * len(moves))], plies
                )
                method, act, plies = "play", referee.play, (*plies, text_of(argument))
            item, twin = referee.copy(item), referee.copy(item)  # a copy of a set may have another order
            act(twin, argument)
            act(item, argument)
            if _frozen(item) != _frozen(twin):
                raise referee.user_error(method, _RANDOM)
    except MethodError as error:
        and_then = f", on going on with {plies[-1]}" if plies != shown_plies else ""
        raise error.after(shown_plies, referee.diagram(shown), and_then) from error.__cause__


def _twice(referee: ClassReferee, method: str, ask: Callable[..., Any], *arguments: Any) -> Any:
    if _frozen(answer := ask(*arguments)) != _frozen(ask(*arguments)):
        raise referee.user_error(method, _RANDOM)
    return answer


def _frozen(value: Any, depth: int = 6) -> object:
    """Equal for two objects that hold the same, whether or not they know how to be compared."""
    if isinstance(value, int | str | None | set | frozenset):
        return len(value) if isinstance(value, set | frozenset) and not _are_plain(value) else value
    if isinstance(value, float | np.generic):
        return repr(value)
    if not depth:
        return None
    if isinstance(value, np.ndarray):
        return _frozen(value.tolist(), depth) if value.dtype.hasobject else value.tobytes()
    if isinstance(value, dict | list | tuple):
        return [_frozen(item, depth - 1) for item in (value.items() if isinstance(value, dict) else value)]
    return _frozen(attributes(value), depth) if not callable(value) else None


def _are_plain(items: Any) -> bool:
    return all(isinstance(item, int | str | tuple) for item in items)
