"""What the page is told of a game and of a player's opinion. It knows no rules, only places to click."""

from collections.abc import Sequence

from msgspec import Struct

from boardlearn.analysis.boards import board_of
from boardlearn.analysis.explanation import explain_analysis
from boardlearn.analysis.lines import SHORTEST, end_of, levelled
from boardlearn.formats import Record, format_of
from boardlearn.play.players import CompiledPlayer
from boardlearn.search.agents import Analysis, RootMove
from boardlearn.search.solver import Unknown, Verdict, verdict_of_best
from boardlearn.web.routes import begun, shifts_of
from boardlearn_envs import Game, Position
from boardlearn_envs.board import Scene, Shift, Stack
from boardlearn_envs.core.move import reading_order
from boardlearn_envs.core.text import as_word
from boardlearn_envs.kernels.rules import NO_MOVE

Answer = dict[str, object]
EVENT = "boardlearn play"
MOST_MOVES = 40  # A roll can have thousands of plays. The page keeps and shows the best.


def view(position: Position, side: int, actions: Sequence[int], *, goes_on: bool = True) -> Answer:
    """The board as the person with this colour sees it, after the first `actions` of their move."""
    board, over = board_of(position.game), position.outcome() is not None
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
        "diagram": position.diagram() if board.boxes() and position.game.rules.fields else "",
        "flipped": board.is_flipped(side),
        "names": board.names(side),
        "stacks": {place: stack._asdict() for place, stack in board.stacks(route.state).items()},
        "turn": turn,
        "roll": position.dice,
        "rollText": position.dice_text,
        "unplayable": board.unplayable(position.state) if position.dice else "",
        "over": over,
        "summary": position.summary(),
        "points": position.outcome(),
        "inPoints": position.game.rules.most_points > 1,
        "reason": reason,
        "deciding": deciding,
        "last": arrows,
        "routes": [
            {
                "source": source,
                "target": target,
                "actions": ways[0].actions[len(actions) :],
                "moves": sorted((way.move.text for way in ways if way.move), key=reading_order),
            }
            for (source, target), ways in onward.items()
        ],
        "buttons": [move.text for move in route.buttons(onward)] if is_yours else [],
    }


def _arrows(position: Position, shifts: Sequence[Shift]) -> list[tuple[int | None, int, bool]]:
    """Each shift, and whether it hits an opposing piece."""
    stacks, arrows = board_of(position.game).stacks(position.state), []
    for source, target in shifts:
        met = stacks.pop(target, None)
        arrows.append((source, target, met is not None and met.colour == 1 - position.state[-1]))
    return arrows


def remark(text: str, start: Position) -> str:
    """How the page's game differs from the text that it was set up from."""
    rolled = "That position has no dice, so they were rolled for you." if start.waits_for_roll else ""
    return f"{rolled} {start.game.notation.left_out(text) if start.game.notation.left_out else ''}".strip()


def pasted(text: str, record: Record) -> Answer:
    """A text as the page's game: its start, its turns, and any roll that lies unplayed after them."""
    end, game = record.end, record.end.game
    turns, position = [], end.origin
    for number, move in end.plies:
        roll = game.roll_names(position.state)[number] if position.waits_for_roll else None
        turns.append(
            {
                "roll": roll,
                "rollText": roll and game.roll_texts(position.state)[number],
                "move": move.text if move else "",
                "colour": position.state[-1],
                "by": record.players[position.state[-1]] if record.players else "",
            }
        )
        position = position.play_ply(number, move.code if move else NO_MOVE)
    is_set_up = end.origin.state != game.start
    result = "a draw" if record.winner == "draw" else record.winner is not None and game.sides[record.winner]
    return {
        "start": text if not turns else str(end.origin) if is_set_up else "",
        "turns": turns,
        "roll": end.dice,
        "turn": end.state[-1],
        "over": end.outcome() is not None,
        "players": record.players,
        "winner": result or "",
        # Moves from a position that was set up are its solution, unless they were played here.
        "isProblem": is_set_up and f'[Event "{EVENT}"]' not in text,
    }


def file_name(game: Game) -> str:
    format_ = format_of(game)
    return f"{game.name}.{format_.suffix if format_ else 'txt'}"


def record(position: Position, players: Sequence[str]) -> Answer:
    """The game as a file."""
    if format_ := format_of(position.game):
        return {"text": format_.write_game(position, players, EVENT)}
    turns = ("\n" if position.game.dice else " ").join(map(as_word, position.turns_played()))
    return {"text": f"{position.origin}\n{turns}\n".lstrip()}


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
        pvs = {line[0]: end_of(position, line).moves[len(position.moves) :] for line in self.lines}
        moves = [RootMove(position.legal(text), score, pvs.get(text, ())) for text, score in self.moves]
        return Analysis(self.depth, moves, self.search)


def opinion(player: CompiledPlayer, position: Position, notes: Notes, side: int) -> Answer:
    """The panel's explanation of a search's `notes`. `side` is the colour of the person who looks on."""
    assert player.value
    board, scene = board_of(position.game), Scene(side, numbering=position.state[-1])
    analysis = notes.analysis(position)
    why = explain_analysis(notes.player, player.value, position, analysis)
    places = {one.move: place for place, one in enumerate(why.moves)}
    roots = sorted(analysis.moves, key=lambda root: places[root.move])
    (value, terms), (heading, moves) = why.term_chart(), why.move_chart()
    lines = [root.pv or (root.move,) for root in roots[:2]]
    lengths = sorted(map(len, lines))
    plies = max(lengths[0], min(max(lengths[-1], notes.depth), SHORTEST))
    ends = [end_of(position, line) for line in levelled(player, position, lines, plies)]
    stacks = [set(board.stacks(end.state).items()) for end in ends]
    are_level = len({len(end.moves) for end in ends}) == 1
    shared = set.intersection(*stacks) if are_level else set.union(*stacks)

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


def exact(position: Position, moves: Sequence[tuple[int, Verdict | Unknown]], side: int) -> Answer:
    """The solver's verdicts, given the best first. Those that are unknown are left out."""
    best = verdict_of_best([verdict for _, verdict in moves]) if moves else None
    known = {position.move_with(code).text: str(each) for code, each in moves if isinstance(each, Verdict)}
    if not isinstance(best, Verdict):
        return {"verdict": "", "moves": known}
    whose = f"{position.turn} ({'you' if position.state[-1] == side else 'the machine'})"
    return {"verdict": f"{best} for {whose}" if best.points else str(best), "moves": known}
