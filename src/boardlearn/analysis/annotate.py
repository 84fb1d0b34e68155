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
from boardlearn.play.players import CompiledPlayer, Search, name_of
from boardlearn.play.workers import Threads
from boardlearn.progress import progress_bar
from boardlearn.search.agents import Agent, context_of
from boardlearn.search.alpha_beta import MAX_DEPTH, minimax
from boardlearn.storage.atomic import new_files
from boardlearn.value.catalogue import Offered
from boardlearn.value.function import WON_VALUE
from boardlearn_envs import Move, Position, checkers
from boardlearn_envs.jit import kernel
from boardlearn_envs.rules import Rules, State

PLIES = 8  # unless the player's name says otherwise
CONFIRMING_PLIES = 4  # further, for a move that seems a mistake: most such moves by masters are sound
THRESHOLD = 35.0  # chosen on masters' games: see docs/analysis.md
BLUNDER = 2  # times the threshold
MAX_LINE = 6  # plies in a better line


class Mistake(NamedTuple):
    game: int
    """Its place in the file, from 1."""
    ply: int
    """From 1."""
    move: str
    better: str
    loss: float
    """The better move's value less that of the move played, each from −100 to +100 for the mover."""
    mark: str
    """`?`, or `??` for a blunder."""
    line: tuple[str, ...]
    """The better move, and the play that the search expects after it."""


@dataclass(frozen=True)
class Annotation:
    player: str
    games: int
    plies: int
    """In the games that could be read."""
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

    A deeper search must agree, and gives the loss and the better move.
    `out`, which must be a new file, gets a copy in which each has a mark, its loss and the better line.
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
    affordable = [n for n in range(1, MAX_DEPTH + 1) if Search("plies", n).nodes <= found.search.nodes]
    search = Search("plies", max(affordable, default=1))
    return replace(found, name=f"{found.name.rpartition('@')[0]}@{search}", search=search)


class _Job(NamedTuple):
    judge: CompiledPlayer
    threshold: float
    ply_done: Callable[[], object]


def _mistakes(job: _Job, game: RecordedGame) -> list[Mistake]:
    agent, position, mistakes = job.judge.agent(), Position(checkers, game.start), []
    deeper = agent.effort + CONFIRMING_PLIES
    for ply, code in enumerate(game.codes.tolist(), 1):
        move = position.move_with(code)
        if len(position.legal_moves()) > 1 and _loss(agent, position, move, agent.effort)[1] >= job.threshold:
            better, loss = _loss(agent, position, move, deeper)
            if loss >= job.threshold:
                mark = "??" if loss >= BLUNDER * job.threshold else "?"
                line = _line(agent, position, better)
                mistakes.append(Mistake(game.number, ply, move.text, better.text, loss, mark, line))
        position = position.play(move)
        job.ply_done()
    return mistakes


def _loss(agent: Agent, position: Position, move: Move, depth: int) -> tuple[Move, float]:
    """The best other move, and by how much it is better at this depth."""
    played = _value(checkers.rules, agent, position.play(move).state, depth - 1, -np.inf)
    better, best = _best(agent, position, [m for m in position.legal_moves() if m != move], depth, played)
    return better, round(_bounded(best) - _bounded(played), 1)


def _bounded(value: float) -> float:
    """No board is better than a won one, so a slower win loses nothing."""
    return min(max(value, -WON_VALUE), WON_VALUE)


def _best(
    agent: Agent, position: Position, moves: list[Move], depth: int, floor: float
) -> tuple[Move, float]:
    """The best of these moves at this depth, with its value, provided that this is above `floor`."""
    best = moves[0]
    for move in moves:
        value = _value(checkers.rules, agent, position.play(move).state, depth - 1, floor)
        if value > floor:
            best, floor = move, value
    return best, floor


def _line(agent: Agent, position: Position, first: Move) -> tuple[str, ...]:
    line = [first]
    while len(line) < min(agent.effort, MAX_LINE) and not (position := position.play(line[-1])).is_final:
        line.append(_best(agent, position, position.legal_moves(), agent.effort - len(line), -np.inf)[0])
    return tuple(map(str, line))


@kernel
def _value(rules: Rules, agent: Agent, after: State, depth: int, floor: float) -> float:
    """A move's value, by searching `depth` plies from the board after it. Exact only if above `floor`."""
    return -minimax(context_of((rules, agent)), after, depth, -np.inf, -floor)
