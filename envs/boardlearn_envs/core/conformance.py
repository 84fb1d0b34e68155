"""A test that any game must pass, which tells its author what is wrong."""

import inspect
import math
import operator
import random
from collections.abc import Iterator

import numpy as np

from boardlearn_envs.core.game import Game
from boardlearn_envs.core.position import Position
from boardlearn_envs.kernels.rules import FORCED, MAX_PLIES, PLAYING, Floats, Ints, Rules, chances
from boardlearn_envs.kernels.states import sign
from boardlearn_jit import CompileError, UserCodeError, kernel
from boardlearn_jit.users import where_after

SIGNATURES = {
    "legal_moves": "state, moves",
    "play": "state, move",
    "status": "state",
    "irreversible": "state, move",
    "count_moves": "state",
    "possible": "state",
    "pieces": "state",
    "diagram": "state",
    "draw": "state",
    "ending": "state, sides",
    "refusal": "state, source, target, hops",
    "write_move": "state, move",
    "move_order": "state, move",
    "read_move": "state, text, moves",
    "write_state": "state",
    "read_state": "text",
    "left_out": "text",
    "dice.chances": "state, probabilities",
    "dice.roll": "state, number",
    "dice.read_roll": "text",
    "dice.before_roll": "state",
    "hops.action": "state, move, hops",
    "hops.partway": "state, move, hops",
    "hops.orders": "state, under_way, moves",
    "observation.write": "state, viewer, seen",
}
MOVES_TRIED = 32  # the most moves on each board that are written and read back
_UNSWAPPED = "play() must swap the first two words: a state begins with the mover's pieces"
_ONE_SIDED = "the second side has not moved. play() must change the colour, the state's last word"
_RANDOM = "gave two answers for one board. It must not be random: chance belongs in the game's dice"


class ConformanceError(ValueError):
    """A game breaks a promise that search, learning or the environments rely on."""


def check_game(game: Game, games: int = 20, seed: int = 0) -> None:
    """Plays random games, and raises ConformanceError at the first fault."""
    if game.rules.fields is not None:  # a game that stands for objects is checked when it is made
        return
    _check_signatures(game)
    rng, ended, movers = random.Random(seed), 0, set[int]()
    unswapped = {1: 0, -1: 0}  # by the sign of the step
    for _ in range(games):
        position = game.position()
        _check(position, rng)
        while position.outcome() is None and len(position.plies) < MAX_PLIES:
            before = position
            position = (
                before.roll(rng) if before.waits_for_roll else before.play(rng.choice(before.legal_moves()))
            )
            movers.add(position.state[-1])
            if grid := game.layout:
                unswapped[sign(before.state, position.state)] += grid.unswapped(before.state, position.state)
            if len(position.plies) == 4 and unswapped[-1] > 0:
                raise _fault(position, _UNSWAPPED)
            if len(position.plies) == 4 and unswapped[1] < 0 and 1 not in movers:
                raise _fault(position, _ONE_SIDED)
            _check(position, rng)
        ended += position.outcome() is not None
        for fault in _history_faults(position):
            raise _fault(position, fault)
    if games and 1 not in movers:
        raise _fault(position, _ONE_SIDED)
    if games and not ended:
        raise _fault(
            game.position(), f"no random game ended in {MAX_PLIES:,} plies. Does status() see the end?"
        )


def _check_signatures(game: Game) -> None:
    for field, wanted in SIGNATURES.items():
        if field in ("play", "dice.roll") and len(game.start) != 4:
            wanted += ", after"
        function = getattr(game, field.partition(".")[0]) and operator.attrgetter(field)(game)
        if function is None and field not in ("legal_moves", "play", "status"):
            continue
        if not callable(function):
            raise ConformanceError(
                f"{game.name}: {field} must be a function of ({wanted}), not {function!r}."
            )
        source = getattr(function, "py_func", function)
        try:
            signature = inspect.signature(source)
        except ValueError:  # some of Python's own functions do not say
            continue
        try:
            signature.bind(*wanted.split(", "))
        except TypeError:
            given = f"{getattr(source, '__name__', field)}({', '.join(signature.parameters)})"
            code = getattr(source, "__code__", None)
            place = f" in {code.co_filename}, line {code.co_firstlineno}" if code else ""
            raise ConformanceError(
                f"{game.name}: {field} must take ({wanted}), but is {given}{place}."
            ) from None


def _fault(position: Position, cause: str) -> ConformanceError:
    where = where_after(position.turns_played())
    return ConformanceError(
        f"{position.game.name}, {where}: {cause}.\n{position.diagram()}".replace("?.", "?")
    )


def _check(position: Position, rng: random.Random) -> None:
    try:
        fault = next(_board_faults(position, rng), None)
    except (CompileError, UserCodeError):
        raise
    except (ArithmeticError, ValueError) as error:
        fault = f"{type(error).__name__}: {str(error).removesuffix('.')}"
    if fault:
        raise _fault(position, fault)


def _status(position: Position) -> int:
    return int(position.game.statuses([position.state])[0])


def _board_faults(position: Position, rng: random.Random) -> Iterator[str]:
    game, condition = position.game, _status(position)
    if game.layout:
        yield from game.layout.faults(position.state)
    if game.impossible(np.array([position.state]))[0]:
        yield "possible() refuses a board that the rules have reached"
    if condition != _status(position):
        yield f"status() {_RANDOM}"
    if abs(condition) > game.rules.most_points and condition not in (PLAYING, FORCED):
        points = f", nor within most_points = {game.rules.most_points}"
        yield f"status() gave {condition}, which is none of LOST, DRAWN, WON, PLAYING and FORCED{points}"
    if _chances(game.linked.rules, np.array(position.state), np.zeros(game.rules.most_rolls)):
        if condition < PLAYING:
            yield "status() says that the game is over, so chances() must return 0"
        yield from _roll_faults(position)
    else:
        yield from _move_faults(position, condition, rng)


@kernel
def _chances(rules: Rules, state: Ints, probabilities: Floats) -> int:
    """The count that the game's `chances` returns. `chances_in` would use it without checking it."""
    return chances(rules, state, probabilities)


def _roll_faults(position: Position) -> Iterator[str]:
    game, written = position.game, np.full(position.game.rules.most_rolls, np.nan)
    count = _chances(game.linked.rules, np.array(position.state), written)
    names = len(game.dice.names) if game.dice else 0
    if not 0 <= count <= names:
        yield f"chances() returned {count}, but the dice have {names} names"
    odds = written[:count].tolist()
    if not all(chance >= 0 for chance in odds):
        yield f"chances() must write a probability of 0 or more for each of its {count} rolls"
    if not math.isclose(sum(odds), 1, abs_tol=1e-6):
        yield f"the probabilities that chances() writes add up to {sum(odds):.7g}, and not to 1"
    if tuple(odds) != game.chances_in(position.state):
        yield f"chances() {_RANDOM}"
    for number in np.flatnonzero(odds).tolist():
        rolled = position.roll_with(number)
        if rolled != position.roll_with(number):
            yield f"roll() {_RANDOM}"
        if rolled.state[-1] not in (0, 1):
            yield "roll() must leave the colour, the state's last word, 0 or 1"
        if rolled == position:
            yield "roll() changes nothing. Keep the roll in the state until it is played"


def _move_faults(position: Position, condition: int, rng: random.Random) -> Iterator[str]:
    game, state = position.game, position.state
    codes = game.moves_in(state)
    if codes and condition < PLAYING:
        yield "status() says that the game is over, so legal_moves() must return 0"
    if game.look.ending and condition < PLAYING:
        match game.look.ending(state, game.sides):
            case (str(), int() | np.integer()):
                pass
            case other:
                yield f"ending() gave {other!r}, but must give a sentence and a bit mask of cells"
    if not codes and condition >= PLAYING:
        yield "legal_moves() finds no move, so status() must say LOST, DRAWN or WON. A pass must be a move"
    if len(set(codes)) != len(codes):
        yield "legal_moves() lists a move twice"
    if codes != game.moves_in(state):
        yield f"legal_moves() {_RANDOM}"
    following = list(game.successors(state))
    if following != list(game.successors(state)):
        yield f"play() {_RANDOM}"
    for code, after, _ in following:
        if code < 0 or (code >= game.notation.actions and not game.notation.hops):
            yield f"legal_moves() gave {code}, but moves must be below actions = {game.notation.actions}"
        if after[-1] not in (0, 1):
            yield "play() must leave the colour, the state's last word, 0 or 1"
    if game.rules.count_moves and not game.dice:
        replies = sum(len(game.moves_in(after)) for _, after, _ in following)
        if game.perft(2, position) != replies:
            yield "count_moves() disagrees with legal_moves()"
    for code, after, _ in rng.sample(following, min(len(following), MOVES_TRIED)):
        move = position.move_with(code)
        read = position.play(move.text)
        if read.state != after:
            is_same = read.moves[-1] == move
            yield f"play() {_RANDOM}" if is_same else f"the move {move} does not read back as itself"


def _history_faults(end: Position) -> Iterator[str]:
    game, seen = end.game, set()
    # With dice a board may well come again, as when both sides must pass, and the game still ends.
    for position in [] if game.dice else end.history():
        if position.state in seen and position.state not in map(tuple, position.recent[:-1].tolist()):
            yield "a board came again, so the game needs irreversible(), to say which moves cannot be undone"
        seen.add(position.state)
    if game.position(str(end)) != end:
        yield f"the position is written {str(end)!r}, which does not read back as itself"
