"""Finding the mistakes in recorded games of checkers."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from boardlearn.arena import roster
from boardlearn.pdn.notes import Document, Note
from boardlearn.pdn.reader import BadGame, RecordedGame
from boardlearn.pdn.writer import require_checkers
from boardlearn.play.players import CompiledPlayer, name_of
from boardlearn.play.workers import Threads
from boardlearn.progress import progress_bar
from boardlearn.search.agents import RootMove
from boardlearn.search.minimax import MAX_DEPTH, Minimax
from boardlearn.storage.atomic import new_files
from boardlearn.value.catalogue import Offered
from boardlearn.value.function import WON_VALUE
from boardlearn_envs import Move, Position, checkers

PLIES = 8  # the depth of the search, unless the player's name gives one
# A move that seems a mistake is searched this much deeper, since most such moves by masters are sound.
CONFIRMING_PLIES = 4
THRESHOLD = 35.0  # chosen on masters' games: see docs/figures.md
BLUNDER = 2  # A blunder loses at least this many times the threshold.
MAX_LINE = 6  # the most plies of a better line that are shown


class Mistake(NamedTuple):
    game: int
    """The game's number in the file, counted from 1."""
    ply: int
    """The move's number in the game, in plies counted from 1."""
    move: str
    better: str
    loss: float
    """The better move's value minus the played move's. Each is from −100 to +100, for the mover."""
    mark: str
    """`?`, or `??` for a blunder."""
    line: tuple[str, ...]
    """The better move, and the play that the search expects after it."""


@dataclass(frozen=True)
class Annotation:
    player: str
    games: int
    plies: int
    """The total plies of the games that could be read."""
    mistakes: list[Mistake]
    errors: list[BadGame]
    """The games that could not be read, and so have no notes."""

    def as_dict(self) -> dict[str, object]:
        mistakes, errors = [m._asdict() for m in self.mistakes], [e._asdict() for e in self.errors]
        return vars(self) | {"mistakes": mistakes, "errors": errors}


def annotate(
    file: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    player: roster.Who = "pretrained",
    threshold: float = THRESHOLD,
    features: Offered = None,
    encoding: str | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> Annotation:
    """Finds the moves in a PDN file that lose at least `threshold`, as `player` values them.

    A deeper search must confirm each mistake, and that search gives the loss and the better move. If `out` is
    given, it must be a new file. It gets a copy of the games in which each mistake has a mark, its loss and
    the better line.
    """
    if not 0 < threshold <= 2 * WON_VALUE:
        raise ValueError(f"threshold must be above 0 and at most {2 * WON_VALUE:g}, not {threshold:g}.")
    judge, threads = _judge(player, features), Threads(workers)
    document = Document(Path(file), encoding)
    games = {game.number: game for game in document.games if isinstance(game, RecordedGame)}
    plies = sum(len(game.codes) for game in games.values())
    paths = [] if out is None else [Path(out)]
    with new_files(paths, "Choose another name for the annotated games.") as drafts:
        with progress_bar("plies", total=plies, leave=False, delay=1, disable=not progress) as bar:
            found: Any = threads.map(_mistakes, _Job(judge, threshold, bar.update), list(games.values()))
            with closing(found):
                mistakes = [mistake for of_a_game in found for mistake in of_a_game]
        for draft in drafts:
            notes = (
                Note(games[m.game], m.ply, m.mark, f"Loses {m.loss:.1f}. Better is {m.better}.", m.line)
                for m in mistakes
            )
            draft.write(document.with_notes(notes))
    errors = [game for game in document.games if isinstance(game, BadGame)]
    return Annotation(judge.name, len(document.games), plies, mistakes, errors)


def _judge(who: roster.Who, features: Offered) -> CompiledPlayer:
    """The player with a search of fixed depth. A budget becomes the depth that it would roughly pay for."""
    found = roster.player(who, features=features, search=PLIES)
    if not isinstance(found, CompiledPlayer) or found.value is None:
        raise ValueError(f"{name_of(found)} has no Ṽ to value moves with. Try pretrained or a run's folder.")
    require_checkers(found.game)
    affordable = [n for n in range(1, MAX_DEPTH + 1) if Minimax(n).nodes <= found.search.nodes]
    search = Minimax(max(affordable, default=1))
    return replace(found, name=f"{found.name.rpartition('@')[0]}@{search}", search=search)


class _Job(NamedTuple):
    judge: CompiledPlayer
    threshold: float
    ply_done: Callable[[], object]


def _mistakes(job: _Job, game: RecordedGame) -> list[Mistake]:
    agent, position, mistakes = job.judge.agent(), Position(checkers, game.start), []
    plies = job.judge.search.effort

    def loss_at(depth: int, played: Move, pvs: int) -> tuple[RootMove, float]:
        """The best move, and how much `played` loses. Scores are clipped, so a slower win loses nothing."""
        found = Minimax(min(depth, MAX_DEPTH)).analyse(agent, position, pvs=pvs, versus=played).moves
        best, its = np.clip([found[0].score, found[-1].score], -WON_VALUE, WON_VALUE).tolist()
        return found[0], round(best - its, 1)

    for ply, code in enumerate(game.codes.tolist(), 1):
        move = position.move_with(code)
        if len(position.legal_moves()) > 1 and loss_at(plies, move, pvs=0)[1] >= job.threshold:
            better, loss = loss_at(plies + CONFIRMING_PLIES, move, pvs=1)
            if loss >= job.threshold:
                mark = "??" if loss >= BLUNDER * job.threshold else "?"
                line = tuple(map(str, better.pv[: min(plies, MAX_LINE)]))
                mistakes.append(Mistake(game.number, ply, move.text, better.move.text, loss, mark, line))
        position = position.play(move)
        job.ply_done()
    return mistakes
