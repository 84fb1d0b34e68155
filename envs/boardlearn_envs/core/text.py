"""Positions, moves and rolls as text: reading them, writing them, and saying why one is refused."""

from typing import TYPE_CHECKING

from boardlearn_envs.core.move import IllegalMoveError
from boardlearn_envs.kernels.rules import NO_MOVE, NO_ROLL, State

if TYPE_CHECKING:
    from boardlearn_envs.core.position import Position

MOST_LISTED = 30  # in an error message


class InvalidPositionError(ValueError):
    """Text that describes no position of the game."""


def read_position(start: "Position", text: str) -> "Position":
    """Reads a position from the text that `str()` gives. `start` is the game's initial position."""
    read_state = start.game.notation.read_state
    try:
        return _set_up(start, read_state(text)) if read_state else _replayed(start, text)
    except ValueError as error:
        cause = str(error).removesuffix(".")
        raise InvalidPositionError(f"{text[:120]!r} is no position of {start.game.name}: {cause}.") from None


def _set_up(start: "Position", state: State) -> "Position":
    """The position with this state. If its dice are already rolled, the roll is put in its history."""
    game, position_at = start.game, type(start)
    if game.dice and game.dice.before_roll:
        before = position_at(game, game.dice.before_roll(state))
        for number, chance in enumerate(game.chances_in(before.state)):
            if chance > 0 and game.after_roll(before.state, number)[0] == state:
                return before.roll_with(number)
    return position_at(game, state)


def _replayed(position: "Position", text: str) -> "Position":
    words = (text if position.game.notation.write_move else text.replace(",", " ")).split()
    for word in "".join(words) if _has_digit_moves(position) else words:
        is_a_roll = word.endswith(":") and position.waits_for_roll
        position = position.roll(word[:-1]) if is_a_roll else position.play(word)
    return position


def read_move(position: "Position", text: str) -> int:
    """The code of the legal move that a text means."""
    codes, shown, read = position.codes(), repr(text[:40]), position.game.notation.read_move
    cause, meant = "", []
    if not read:
        alike = [move for move in position.legal_moves() if move.text.lower() == text.lower()]
        exact = [move for move in alike if move.text == text]
        meant = [move.code for move in exact or alike]
    elif codes:
        try:
            meant = read(position.state, text, tuple(codes))
        except ValueError as error:
            cause = f": {str(error).removesuffix('.')}"
    if len(meant) == 1:
        return meant[0]
    if meant:
        options = _listed([move.text for move in position.legal_moves() if move.code in meant])
        raise IllegalMoveError(f"{shown} is ambiguous in {name_of(position)}. It could mean {options}.")
    raise refusal_of_move(position, shown, cause)


def read_roll(position: "Position", text: str) -> str | None:
    """The name of the possible roll that a text means, if there is one."""
    read = position.game.dice and position.game.dice.read_roll
    wanted = read(text) if read else unspaced(text)
    return next((name for name in position.chances() if unspaced(name) == wanted), None)


def write_position(position: "Position") -> str:
    game = position.game
    if game.notation.write_state:
        return game.notation.write_state(position.state)
    path = _path_to(position.origin)
    if path is None:
        return game.describe(position.state).partition("\n")[0].removeprefix("the ")
    separator = "" if _has_digit_moves(position) else " "
    return separator.join(map(as_word, [*path, *plies_as_text(position)]))


def plies_as_text(end: "Position") -> list[str]:
    if not end.game.dice:
        return [move.text for move in end.moves]
    texts, position = [], end.origin
    for number, move in [*end.plies, (end.rolls[-1], None)] if end.dice else end.plies:
        roll = "" if number == NO_ROLL else f"{unspaced(end.game.roll_names(position.state)[number])}:"
        texts.append(roll + move.text if move else roll)
        position = position.play_ply(number, move.code if move else NO_MOVE)
    return texts


def _path_to(goal: "Position") -> list[str] | None:
    """Plies that reach a board from the initial one. On a grid, only those that add a piece are tried."""
    game = goal.game
    grid, stack, seen = game.layout, [type(goal)(game, game.start)], set()
    while stack:
        position = stack.pop()
        if position.state == goal.state:
            return plies_as_text(position)
        if not grid or game.dice:
            return game.path_to(goal.state)
        for code, state, _ in game.successors(position.state):
            if grid.grows(position.state, state) and grid.is_within(state, goal.state) and state not in seen:
                seen.add(state)
                stack.append(position.play(position.move_with(code)))
    return None


def _has_digit_moves(position: "Position") -> bool:
    """Whether every move is one digit, so that moves are written with nothing between them."""
    notation = position.game.notation
    return not notation.write_move and not position.game.dice and notation.actions <= 9


def name_of(position: "Position") -> str:
    return str(position) or "the initial position"


def refusal_of_move(position: "Position", shown: str, cause: str = "") -> IllegalMoveError:
    name = name_of(position)
    if not (options := _listed([move.text for move in position.legal_moves()])):
        return IllegalMoveError(f"{shown} cannot be played in {name}: the game is over.")
    return IllegalMoveError(f"{shown} is not legal in {name}{cause}. The legal moves are {options}.")


def refusal_of_roll(position: "Position", shown: str) -> IllegalMoveError:
    if not position.game.dice:
        cause = f"{position.game.name} has no dice"
    elif position.waits_for_roll:
        cause = f"the rolls that can come are {_listed(list(position.chances()))}"
    else:
        cause = "the game is over" if position.is_final else "it waits for a move, and not for a roll"
    return IllegalMoveError(f"{shown} cannot be rolled in {name_of(position)}: {cause}.")


def as_word(text: str) -> str:
    """Replaces a move's spaces by `_`, since spaces separate the plies in a position's text."""
    return text.replace(" ", "_")


def unspaced(text: str) -> str:
    return "".join(text.split())


def _listed(texts: list[str]) -> str:
    """A list of moves or rolls for an error message, cut short if it is long."""
    more = len(texts) - MOST_LISTED
    return ", ".join(texts[:MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")
