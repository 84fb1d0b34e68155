"""What `perfect` knows of a position: the exact result of every move."""

from dataclasses import dataclass
from html import escape
from typing import NamedTuple

from boardlearn.analysis import reports
from boardlearn.search.solver import MAX_BOARDS, Solver, Unknown, Verdict, verdict_of_best
from boardlearn_envs import Move, Position

MAX_LINE = 200  # the most plies of best play that a report shows


class MoveVerdict(NamedTuple):
    move: Move
    verdict: Verdict | Unknown
    """For the side that makes the move. Its plies include the move."""


@dataclass(frozen=True, repr=False)
class Verdicts:
    position: Position
    verdict: Verdict | Unknown
    """For the side to move."""
    moves: list[MoveVerdict]
    """Every legal move, the best first. There are none once the game is over."""
    line: list[Move]
    """Best play by both sides, to the end of the game.

    A drawn game may never end, so for a draw the line has only its first move. It is empty if the verdict is
    unknown.
    """

    def as_dict(self) -> dict[str, object]:
        return {
            "game": self.position.game.name,
            "player": "perfect",
            "position": str(self.position),
            "turn": self.position.turn,
            "outcome": self.position.outcome(),
            **_fields(self.verdict),
            "moves": [{"move": move.text, **_fields(verdict)} for move, verdict in self.moves],
            "line": [move.text for move in self.line],
        }

    def __repr__(self) -> str:
        parts = [reports.position_text(self.position)]
        if self.moves:
            width = max(len(move.text) for move, _ in self.moves)
            rows = (f"  {move.text:{width}}  {verdict}" for move, verdict in self.moves)
            parts += ["\n".join([self._heading, *rows]), *self._prose()]
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        if not self.moves:
            return reports.position_html(self.position, [])
        rows = "".join(
            f"<tr><td>{escape(move.text)}</td><td>{verdict}</td></tr>" for move, verdict in self.moves
        )
        table = f"<b>{escape(self._heading)}</b><table>{rows}</table>"
        prose = "".join(f"<p>{escape(text)}</p>" for text in self._prose())
        return reports.position_html(self.position, [table]) + prose

    @property
    def _heading(self) -> str:
        if isinstance(self.verdict, Unknown):
            return f"{self.position.turn}'s moves"
        return f"For {self.position.turn}, a {self.verdict}"

    def _prose(self) -> list[str]:
        prose = [f"Best play: {' '.join(map(str, self.line))}"] if self.line else []
        if any(isinstance(verdict, Unknown) for _, verdict in self.moves):
            prose.append("Where a result is unknown, a draw rule may apply before the win comes.")
        return prose


def solve(position: Position, max_boards: int = MAX_BOARDS) -> Verdicts:
    """The exact result of a position and of each move.

    Raises TooLargeError if the position leads to more than `max_boards` boards.
    """
    if not isinstance(position, Position):
        raise TypeError(f"Expected a position, from a game's position(), not {position!r}.")
    return verdicts(Solver(position.game, max_boards), position)


def verdicts(solver: Solver, position: Position) -> Verdicts:
    """Like `solve`, but with the caller's solver, which keeps its boards for the next position."""
    solver.game.state_of(position)  # refuses a position of another game
    if (outcome := position.outcome()) is not None:
        return Verdicts(position, Verdict(outcome, 0 if outcome else None), [], [])
    moves = _ranked(solver, position)
    verdict = verdict_of_best([verdict for _, verdict in moves])
    if isinstance(verdict, Unknown):
        return Verdicts(position, verdict, moves, [])
    line, later = [moves[0].move], position.play(moves[0].move)
    while verdict.points and later.outcome() is None and len(line) < MAX_LINE:
        line.append(_ranked(solver, later)[0].move)
        later = later.play(line[-1])
    return Verdicts(position, verdict, moves, line)


def _ranked(solver: Solver, position: Position) -> list[MoveVerdict]:
    return [
        MoveVerdict(position.move_with(code), verdict)
        for code, verdict in solver.ranked_moves(position.recent)
    ]


def _fields(verdict: Verdict | Unknown) -> dict[str, object]:
    return {"result": verdict.result, "points": verdict.points, "plies": verdict.plies}
