"""From transcripts to games of checkers, each move checked against the rules."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np

from boardlearn.pdn.transcripts import Fault, Transcript, transcripts
from boardlearn.pdn.variants import hint, in_english
from boardlearn.tables.files import read_text
from boardlearn_envs import IllegalMoveError, Position, checkers
from boardlearn_envs.games.checkers.notation import (
    PLAIN,
    keep_meant,
    mistyped_fen,
    read_fen,
    read_move,
    read_route,
)
from boardlearn_envs.games.checkers.rules import MOST_MOVES, legal_moves, play
from boardlearn_envs.kernels.rules import LOST, Ints, State, move_buffer
from boardlearn_jit import kernel

# Whose score comes first in `1-0`. PDN says Black's, but some programs write White's.
Order = Literal["black-first", "white-first"]
REVERSED = {"1-0": "0-1", "0-1": "1-0"}

_SPELLINGS = {"1-0": ["2-0"], "0-1": ["0-2"], "1/2-1/2": ["1-1", "½-½", "1/2"]}
_SCORES = {text: score for score, others in _SPELLINGS.items() for text in (score, *others)}


@dataclass(frozen=True, eq=False)
class RecordedGame:
    """A game whose moves are all legal."""

    number: int
    """Its place in the file, from 1."""
    line: int
    tags: dict[str, str]
    start: State
    codes: Ints
    """Its moves, as traces have them."""
    score: str
    """`1-0` if Black won, `0-1`, `1/2-1/2`, or `*` if neither the last board nor the file says."""
    stated: str
    """The score that the file gives."""
    decided: bool
    """Whether the side to move at the end has no move, and so has lost whatever the file says."""
    lead: int
    """Black's pieces less White's, at the end."""
    transcript: Transcript = field(repr=False)
    """How the file writes it."""

    @property
    def overruled(self) -> bool:
        """Whether the last board contradicts the file's result."""
        return self.stated not in (self.score, "*")

    @property
    def result(self) -> int | None:
        """+1, 0 or −1 for the side to move at the end, or None."""
        for_black = {"1-0": 1, "1/2-1/2": 0, "0-1": -1}.get(self.score)
        return -for_black if for_black and (self.start[3] + len(self.codes)) % 2 else for_black

    @cached_property
    def end(self) -> Position:
        """The last position, which remembers the moves."""
        position = Position(checkers, self.start)
        for code in self.codes.tolist():
            position = position.play(position.move_with(code))
        return position


class BadGame(NamedTuple):
    """A game that cannot be used. `game` is its place in the file, from 1."""

    game: int
    line: int
    reason: str

    def __str__(self) -> str:
        return f"game {self.game}, line {self.line}: {self.reason}"


def read_games(
    path: str | PathLike[str], encoding: str | None = None, results: Order | None = None
) -> Iterator[RecordedGame | BadGame]:
    """Each game of a PDN file in turn. The encoding is found unless it is given.

    With `results="white-first"`, the file's `1-0` is a win for White.
    """
    if results not in (None, *get_args(Order)):
        raise ValueError(f"results is 'black-first' or 'white-first', not {results!r}.")
    text = read_text(Path(path), encoding, errors="replace")  # a garbled name spoils no game
    yield from games_in(text, Path(path), results)


def games_in(text: str, path: Path, results: Order | None = None) -> Iterator[RecordedGame | BadGame]:
    """Like `read_games`, for the text that was read from this file."""
    number = 0
    for number, transcript in enumerate(transcripts(text), 1):
        try:
            yield _game(number, transcript, results)
        except Fault as fault:
            yield BadGame(number, *fault.args)
    if not number:
        raise ValueError(f'{path} holds no games: it has no tag like [Event "…"] and no move like 11-15.')


def _game(number: int, transcript: Transcript, results: Order | None) -> RecordedGame:
    try:
        fen, moves = in_english(transcript)
        if transcript.fault:
            raise Fault(*transcript.fault)
        if not fen:
            _refuse_a_lost_fen(transcript)
        start = read_fen(fen, crown=True) if fen else checkers.start
    except ValueError as error:
        raise Fault(
            transcript.tag_lines["FEN"], f"{hint(transcript)}Its FEN is no position: {error}."
        ) from None
    codes, last = _play_through(transcript, moves, start)
    stated = _score(transcript.tags.get("Result", "")) or _score(transcript.ending) or "*"
    if results == "white-first":
        stated = REVERSED.get(stated, stated)
    own, foes, _, white_to_move = last
    lead = (own.bit_count() - foes.bit_count()) * (-1 if white_to_move else 1)
    decided = checkers.statuses([last])[0] == LOST
    by_the_board = "1-0" if white_to_move else "0-1"
    score = by_the_board if decided else stated
    line, tags = transcript.line, transcript.tags
    return RecordedGame(number, line, tags, start, codes, score, stated, decided, lead, transcript)


def _refuse_a_lost_fen(transcript: Transcript) -> None:
    """A game with no FEN tag begins at the start, which would be wrong if that tag was only mistyped."""
    if name := mistyped_fen(transcript.tags):
        raise Fault(transcript.tag_lines[name], f"Its tag {name} holds a position. That tag is called FEN.")


def _score(text: str) -> str | None:
    return _SCORES.get("".join(text.translate(PLAIN).split()))


def _play_through(transcript: Transcript, moves: list[str], start: State) -> tuple[Ints, State]:
    """The codes of the game's moves, if there is just one legal way to read them, and the last board."""
    routes = np.fromiter(map(read_route, moves), np.int64, len(moves))
    codes = np.empty_like(routes)
    stop = _read_on(moves, routes, codes, 0, start)
    if stop.reason:
        before = "" if stop.ply else hint(transcript)
        written = transcript.moves[stop.ply]
        after = "" if written == moves[stop.ply] else f" The file writes that move as {written}."
        raise Fault(transcript.move_lines[stop.ply], before + stop.reason + after)
    return codes, stop.state


class _Stop(NamedTuple):
    """How many moves are legal, the board after them and, if anything is wrong, at which of them and why."""

    legal: int
    state: State
    ply: int = 0
    reason: str = ""


def _read_on(moves: list[str], routes: Ints, codes: Ints, ply: int, state: State) -> _Stop:
    """Fills in `codes` from `ply` on. Where a capture could be several, it tries each."""
    ply, state = _follow(state, ply, routes, codes)
    if ply == len(moves):
        return _Stop(ply, state)
    position = Position(checkers, state)
    try:
        position.play(moves[ply])
    except IllegalMoveError as error:
        reason = str(error)
    meant = read_move(state, moves[ply], (move.code for move in position.legal_moves()))
    # A king that goes round a ring of men leaves the same board either way.
    boards = {position.play(position.move_with(code)).state: code for code in meant}
    best = _Stop(ply, state, ply, reason)
    for board, code in boards.items():
        tried = codes.copy()
        tried[ply] = code
        stop = _read_on(moves, routes, tried, ply + 1, board)
        if stop.legal > best.legal:
            best, codes[:] = stop, tried
        elif stop.legal == len(moves):
            return _Stop(stop.legal, stop.state, ply, f"{reason} The later moves do not decide it.")
    return best


@kernel
def _follow(state: State, ply: int, routes: Ints, codes: Ints) -> tuple[int, State]:
    """Plays on while each route means exactly one move. Gives the ply and the board at which it stopped."""
    moves = move_buffer(MOST_MOVES)
    while ply < len(routes) and keep_meant(state, routes[ply], moves, legal_moves(state, moves)) == 1:
        codes[ply] = moves[0]
        state = play(state, moves[0])
        ply += 1
    return ply, state
