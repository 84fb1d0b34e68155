"""What the page is told of a game. It knows no rules: a move is places to click, which count from 0."""

from collections.abc import Sequence

from boardlearn.analysis.endings import ending
from boardlearn.analysis.places import places_of
from boardlearn.formats import format_of
from boardlearn.web.steps import Steps
from boardlearn_envs import Game, Position, backgammon
from boardlearn_envs.games.backgammon.positions import left_out

Answer = dict[str, object]


def layout(game: Game) -> Answer:
    return {"game": game.name, "sides": game.sides, "boxes": places_of(game).boxes(), "drops": game.drops}


def is_flipped(game: Game, side: int) -> bool:
    """Whether the picture is turned round, so that this colour sits at the bottom."""
    return game.turns and not game.draw and side == 1


def view(position: Position, side: int, actions: Sequence[int]) -> Answer:
    """The board as the person with this colour sees it, after the first `actions` of their move."""
    game, places, over = position.game, places_of(position.game), position.outcome() is not None
    steps = Steps(position)
    progress = steps.after(actions)
    is_yours = not over and position.state[-1] == side
    routes = steps.routes(progress) if is_yours else {}
    last = Steps(position.history()[-2]).shifts_of(position.moves[-1]) if position.moves else []
    shifts = [shift for shift in progress.shifts if shift] or last
    reason, deciding = ending(position) if over else ("", ())
    marked = [place for shift in shifts for place in shift if place is not None]
    stacks = places.stacks(progress.state)
    return {
        "text": str(position),
        "board": game.svg_of(progress.state, flipped=is_flipped(game, side), marked=marked),
        "flipped": is_flipped(game, side),
        "names": places.names(side),
        "stacks": {place: stack._asdict() for place, stack in stacks.items()},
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
                "move": steps.move_of(way).text if way.is_complete else None,
            }
            for (source, target), way in routes.items()
        ],
        "buttons": [move.text for move in steps.unrouted(progress, routes)] if is_yours else [],
    }


def remark(text: str, start: Position) -> str:
    """How the page's game differs from the text that it was set up from."""
    rolled = "That position has no dice, so they were rolled for you." if start.waits_for_roll else ""
    return f"{rolled} {left_out(text) if start.game.has_rules_of(backgammon) else ''}".strip()


def record(position: Position, players: Sequence[str]) -> Answer:
    """The game as a file."""
    game = position.game
    if format_ := format_of(game):
        text = format_.write_game(position, players, "boardlearn play")
        return {"name": f"{game.name}.{format_.suffix}", "text": text}
    turns = ("\n" if game.dice else " ").join(position.turns_played())
    return {"name": f"{game.name}.txt", "text": f"{position.origin}\n{turns}\n".lstrip()}
