"""The file format in which a game's players keep their records, if it has one."""

import datetime
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from boardlearn import mat, pdn
from boardlearn.pdn.reader import games_in
from boardlearn.traces import Traces
from boardlearn_envs import Game, Position, backgammon, checkers


class Format(NamedTuple):
    game: Game
    suffix: str
    mark: re.Pattern[str]
    """What tells a record from a position's text."""
    games_in: Callable[[str, Path], Iterator[pdn.RecordedGame | mat.RecordedGame | pdn.BadGame]]
    write_game: Callable[[Position, Sequence[str], str], str]
    """From the last position, each colour's player and the event."""
    match_writer: Callable[[], Callable[[Traces, str, str, int, str], str]]
    """Makes the `write_match` of one new file."""


def _write_pdn(end: Position, players: Sequence[str], event: str) -> str:
    tags = {"Event": event, "Date": f"{datetime.date.today():%Y.%m.%d}"}
    return pdn.write_game(end, tags | dict(zip(checkers.sides, players, strict=True)))


_PDN_MARK = re.compile(r'\[Event\s+"|(?:^|[]}])\s*\d+\s*[-x.]', re.IGNORECASE)  # that tag, or a first move
PDN = Format(checkers, "pdn", _PDN_MARK, games_in, _write_pdn, lambda: pdn.write_match)
MAT = Format(backgammon, "mat", mat.MARK, mat.games_in, mat.write_game, lambda: mat.Session().write_match)


def format_of(game: Game) -> Format | None:
    return next((format_ for format_ in (PDN, MAT) if game.has_rules_of(format_.game)), None)


class Record(NamedTuple):
    """What a text says of a game. A position's text says no more than where it ends."""

    end: Position
    players: tuple[str, str] | None = None
    """For a game in its file format: each colour's player, or an empty text where none is named."""
    winner: int | Literal["draw"] | None = None
    """The colour that has won, by the record."""


def record_in(game: Game, text: str) -> Record:
    """The one game that a text records, or else the position that it describes."""
    format_ = format_of(game)
    if not (format_ and format_.mark.search(text)):
        return Record(game.position(text or None))
    first, *others = format_.games_in(text, Path("That text"))
    if others:
        raise ValueError(f"That text holds {len(others) + 1:,} games. Give one of them.")
    if isinstance(first, pdn.BadGame):
        raise ValueError(f"That game cannot be read at line {first.line}: {first.reason}")
    if isinstance(first, mat.RecordedGame):
        names, order = first.players, (first.white, 1 - first.white)
    else:
        names, order = (first.tags.get("Black", ""), first.tags.get("White", "")), (0, 1)
    winners: dict[str, int | Literal["draw"]] = {"1-0": order[0], "0-1": order[1], "1/2-1/2": "draw"}
    return Record(first.end, (names[order[0]], names[order[1]]), winners.get(first.score))
