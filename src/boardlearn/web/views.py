"""What the page is told of a game and of a player's opinion. It knows no rules, only places to click."""

import functools
from collections.abc import Sequence

from msgspec import Struct

from boardlearn.analysis.explanation import explain_analysis
from boardlearn.formats import format_of
from boardlearn.play.players import CompiledPlayer
from boardlearn.search.agents import Analysis, RootMove
from boardlearn.search.solver import Unknown, Verdict, verdict_of_best
from boardlearn.web.routes import Shift, begun, shifts_of
from boardlearn_envs import Move, Position
from boardlearn_envs.board import Scene, Stack

Answer = dict[str, object]
MOST_MOVES = 40  # A roll can have thousands of plays. The page keeps and shows the best.


def view(position: Position, side: int, actions: Sequence[int], *, goes_on: bool = True) -> Answer:
    """The board as the person with this colour sees it, after the first `actions` of their move."""
    board, over = position.game.board, position.outcome() is not None
    route, turn = begun(position, actions), position.state[-1]
    is_yours = goes_on and not over and turn == side
    onward = route.onward() if is_yours else {}
    before = position.history()[-2] if position.moves else None
    arrows = _arrows(position, [shift for shift in route.shifts if shift])
    if before and not arrows:
        arrows = _arrows(before, shifts_of(before, position.moves[-1]))
    marked = [place for arrow in arrows for place in arrow[:2] if place is not None]
    scene = Scene(side, side, marked, before.state if before and before.state[-1] != side else None)
    reason, deciding = position.ending()
    return {
        "text": str(position),
        "board": board.svg_in_play(route.state, scene),
        "flipped": board.is_flipped(side),
        "names": board.names(side),
        "stacks": {place: stack._asdict() for place, stack in board.stacks(route.state).items()},
        "turn": turn,
        "roll": position.dice,
        "rollText": position.dice_text,
        "unplayable": board.unplayable(position.state) if position.dice else "",
        "over": over,
        "summary": position.summary(),
        "reason": reason,
        "deciding": deciding,
        "last": arrows,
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


def _arrows(position: Position, shifts: Sequence[Shift]) -> list[tuple[int | None, int, bool]]:
    """Each shift, and whether it hits an opposing piece."""
    stacks, arrows = position.game.board.stacks(position.state), []
    for source, target in shifts:
        met = stacks.pop(target, None)
        arrows.append((source, target, met is not None and met.colour != position.state[-1]))
    return arrows


def remark(text: str, start: Position) -> str:
    """How the page's game differs from the text that it was set up from."""
    rolled = "That position has no dice, so they were rolled for you." if start.waits_for_roll else ""
    return f"{rolled} {start.game.notation.left_out(text) if start.game.notation.left_out else ''}".strip()


def record(position: Position, players: Sequence[str]) -> Answer:
    """The game as a file."""
    game = position.game
    if format_ := format_of(game):
        text = format_.write_game(position, players, "boardlearn play")
        return {"name": f"{game.name}.{format_.suffix}", "text": text}
    turns = ("\n" if game.dice else " ").join(position.turns_played())
    return {"name": f"{game.name}.txt", "text": f"{position.origin}\n{turns}\n".lstrip()}


class Notes(Struct, forbid_unknown_fields=True):
    """An analysis as text. The page keeps it, and so explains a move by the search that chose it."""

    player: str
    depth: int
    moves: list[tuple[str, float]]
    lines: list[list[str]]
    search: str = ""

    @classmethod
    def of(cls, player: CompiledPlayer, position: Position, *, varied: bool = False) -> "Notes":
        depth, found, search = player.analyse(position, varied=varied)
        moves = [(move.text, float(score)) for move, score, _ in found[:MOST_MOVES]]
        return cls(player.name, depth, moves, [list(map(str, root.pv)) for root in found[:2]], search)

    def analysis(self, position: Position) -> Analysis:
        if not self.moves or [line[:1] for line in self.lines] != [[text] for text, _ in self.moves[:2]]:
            raise ValueError("Notes need moves, and a line for each of the best two.")
        pvs = {line[0]: _end_of(position, line).moves[len(position.moves) :] for line in self.lines}
        moves = [RootMove(position.legal(text), score, pvs.get(text, ())) for text, score in self.moves]
        return Analysis(self.depth, moves, self.search)


def opinion(player: CompiledPlayer, position: Position, notes: Notes, side: int) -> Answer:
    """`side` is the colour of the person who looks on."""
    assert player.value
    board, scene = position.game.board, Scene(side, numbering=position.state[-1])
    why = explain_analysis(notes.player, player.value, position, notes.analysis(position))
    (value, terms), (heading, moves) = why.term_chart(), why.move_chart()
    ends = [_end_of(position, line) for line in notes.lines]
    stacks = [set(board.stacks(end.state).items()) for end in ends]
    shared = set.intersection(*stacks)

    def outlook(end: Position, own: set[tuple[int, Stack]]) -> Answer:
        since = len(position.moves)
        return {
            "board": board.svg_in_play(end.state, scene),
            "moves": [move.text for move in end.moves[since:]],
            "colours": [each.state[-1] for each in end.history()[since:-1]],
            "differing": sorted(dict(own - shared)),
        }

    return {
        "board": board.svg_in_play(position.state, scene),
        "reason": why.reason,
        "value": value,
        "terms": [bar._asdict() for bar in terms],
        "heading": heading,
        "moves": [
            bar._asdict() | {"shifts": _arrows(position, shifts_of(position, move))}
            for bar, (move, _) in zip(moves, why.moves, strict=True)
        ],
        "unlisted": len(position.legal_moves()) - len(moves),
        "lines": list(map(outlook, ends, stacks)),
    }


def exact(position: Position, moves: Sequence[tuple[int, Verdict | Unknown]]) -> Answer:
    """The solver's verdicts, given the best first. Those that are unknown are left out."""
    best = verdict_of_best([verdict for _, verdict in moves]) if moves else None
    known = {position.move_with(code).text: str(each) for code, each in moves if isinstance(each, Verdict)}
    if not isinstance(best, Verdict):
        return {"verdict": "", "moves": known}
    return {"verdict": f"{best} for {position.turn}" if best.points else str(best), "moves": known}


def _end_of(position: Position, line: Sequence[Move | str]) -> Position:
    return functools.reduce(Position.play, line, position)
