"""What the page is told of a game. It knows no rules: a move is places to click, which count from 0."""

from collections.abc import Sequence

from boardlearn.formats import format_of
from boardlearn.web.routes import begun, shifts_of
from boardlearn_envs import Position

Answer = dict[str, object]


def view(position: Position, side: int, actions: Sequence[int]) -> Answer:
    """The board as the person with this colour sees it, after the first `actions` of their move."""
    board, over = position.game.board, position.outcome() is not None
    route = begun(position, actions)
    is_yours = not over and position.state[-1] == side
    onward = route.onward() if is_yours else {}
    last = shifts_of(position.history()[-2], position.moves[-1]) if position.moves else []
    shifts = [shift for shift in route.shifts if shift] or last
    reason, deciding = position.ending()
    marked = [place for shift in shifts for place in shift if place is not None]
    return {
        "text": str(position),
        "board": board.svg(route.state, side, marked),
        "flipped": board.is_flipped(side),
        "names": board.names(side),
        "stacks": {place: stack._asdict() for place, stack in board.stacks(route.state).items()},
        "turn": position.state[-1],
        "roll": position.dice,
        "over": over,
        "summary": position.summary(),
        "reason": reason,
        "deciding": deciding,
        "last": shifts,
        "routes": [
            {
                "source": source,
                "target": target,
                "actions": way.actions[len(actions) :],
                "move": way.move and way.move.text,
            }
            for (source, target), way in onward.items()
        ],
        "buttons": [move.text for move in route.buttons(onward)] if is_yours else [],
    }


def remark(text: str, start: Position) -> str:
    """How the page's game differs from the text that it was set up from."""
    rolled = "That position has no dice, so they were rolled for you." if start.waits_for_roll else ""
    return f"{rolled} {start.game.left_out(text) if start.game.left_out else ''}".strip()


def record(position: Position, players: Sequence[str]) -> Answer:
    """The game as a file."""
    game = position.game
    if format_ := format_of(game):
        text = format_.write_game(position, players, "boardlearn play")
        return {"name": f"{game.name}.{format_.suffix}", "text": text}
    turns = ("\n" if game.dice else " ").join(position.turns_played())
    return {"name": f"{game.name}.txt", "text": f"{position.origin}\n{turns}\n".lstrip()}
