"""From records to games of checkers, each move checked against the rules."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from boardlearn.pdn.records import Record, records
from boardlearn.pdn.tokens import open_text, tokens
from boardlearn_envs import IllegalMoveError, Position, checkers
from boardlearn_envs.games.checkers.notation import keep_meant, read_fen, read_move, read_route
from boardlearn_envs.games.checkers.rules import MOST_MOVES
from boardlearn_envs.jit import kernel
from boardlearn_envs.rules import Ints, Rules, State, legal_moves, move_buffer, play

_SPELLINGS = {"1-0": ["2-0"], "0-1": ["0-2"], "1/2-1/2": ["1-1", "½-½", "1/2"]}
_SCORES = {text: score for score, others in _SPELLINGS.items() for text in (score, *others)}
_CHECKERS = "21"
_OTHER_GAMES = {
    "0": "chess",
    "20": "international draughts",
    "22": "Italian draughts",
    "23": "American pool checkers",
    "24": "Spanish draughts",
    "25": "Russian draughts",
    "26": "Brazilian draughts",
    "27": "Canadian draughts",
    "28": "Portuguese draughts",
    "29": "Czech draughts",
    "30": "Turkish draughts",
    "31": "Thai draughts",
    "40": "Frisian draughts",
    "41": "Spantsiretti draughts",
}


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
    """`1-0` if Black won, `0-1`, `1/2-1/2`, or `*` if the file does not say."""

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


class _Fault(Exception):
    """Its arguments are a line and a cause."""


def read_games(path: str | PathLike[str], encoding: str | None = None) -> Iterator[RecordedGame | BadGame]:
    """Each game of a PDN file in turn. The encoding is found unless it is given."""
    number = 0
    with open_text(Path(path), encoding) as file:
        for number, record in enumerate(records(tokens(file)), 1):
            try:
                yield _game(number, record)
            except _Fault as fault:
                yield BadGame(number, *fault.args)
    if not number:
        raise ValueError(f'{path} holds no games: it has no tag like [Event "…"] and no move like 11-15.')


def _game(number: int, record: Record) -> RecordedGame:
    kind = record.tags.get("GameType", "").partition(",")[0].strip()
    if kind not in ("", _CHECKERS):
        name = _OTHER_GAMES.get(kind, f"GameType {kind[:40]!r}")
        raise _Fault(record.tag_lines["GameType"], f"It is {name}, not English checkers (GameType 21).")
    if record.fault:
        raise _Fault(*record.fault)
    start = _start(record)
    score = _score(record.tags.get("Result", "")) or _score(record.ending) or "*"
    return RecordedGame(number, record.line, record.tags, start, _moves(record, start), score)


def _score(text: str) -> str | None:
    return _SCORES.get("".join(text.split()).replace("–", "-"))


def _start(record: Record) -> State:
    fen = record.tags.get("FEN", "").strip()
    try:
        return read_fen(fen, crown=True) if fen else checkers.start
    except ValueError as error:
        raise _Fault(
            record.tag_lines["FEN"], f"{_variant_hint(record)}Its FEN is no position: {error}."
        ) from None


def _variant_hint(record: Record) -> str:
    """For a game that fails at once. Files of the 10×10 game often have no GameType."""
    squares = re.findall(r"(?<!\d)\d\d?(?!\d)", " ".join([record.tags.get("FEN", ""), *record.moves]))
    opens_from_31_or_32 = "FEN" not in record.tags and squares[0] in ("31", "32")
    if opens_from_31_or_32 or any(32 < int(square) <= 50 for square in squares):
        return "Its squares suggest international draughts, not English checkers. "
    return ""


def _moves(record: Record, start: State) -> Ints:
    """The codes of the game's moves, if there is just one legal way to read them."""
    routes = np.fromiter(map(read_route, record.moves), np.int64, len(record.moves))
    codes = np.empty_like(routes)
    stop = _read_on(record.moves, routes, codes, 0, start)
    if stop.reason:
        hint = "" if stop.ply else _variant_hint(record)
        raise _Fault(record.move_lines[stop.ply], hint + stop.reason)
    return codes


class _Stop(NamedTuple):
    """How many moves are legal and, if anything is wrong, at which of them and why."""

    legal: int
    ply: int = 0
    reason: str = ""


def _read_on(moves: list[str], routes: Ints, codes: Ints, ply: int, state: State) -> _Stop:
    """Fills in `codes` from `ply` on. Where a capture could be several, it tries each."""
    ply, state = _follow(checkers.rules, state, ply, routes, codes)
    if ply == len(moves):
        return _Stop(ply)
    position = Position(checkers, state)
    try:
        position.play(moves[ply])
    except IllegalMoveError as error:
        reason = str(error)
    meant = read_move(state, moves[ply], (move.code for move in position.legal_moves()))
    # A king that goes round a ring of men leaves the same board either way.
    boards = {position.play(position.move_with(code)).state: code for code in meant}
    best = _Stop(ply, ply, reason)
    for board, code in boards.items():
        tried = codes.copy()
        tried[ply] = code
        stop = _read_on(moves, routes, tried, ply + 1, board)
        if stop.legal > best.legal:
            best, codes[:] = stop, tried
        elif stop.legal == len(moves):
            return _Stop(stop.legal, ply, f"{reason} The later moves do not decide it.")
    return best


@kernel
def _follow(rules: Rules, state: State, ply: int, routes: Ints, codes: Ints) -> tuple[int, State]:
    """Plays on while each route means exactly one move. Gives the ply and the board at which it stopped."""
    moves = move_buffer(MOST_MOVES)
    while ply < len(routes) and keep_meant(state, routes[ply], moves, legal_moves(rules, state, moves)) == 1:
        codes[ply] = moves[0]
        state = play(rules, state, moves[0])
        ply += 1
    return ply, state
