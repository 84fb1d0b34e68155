"""Jellyfish's `.mat`: the files in which backgammon programs exchange games. Each player has a column."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from boardlearn.pdn.reader import BadGame
from boardlearn.traces import Traces
from boardlearn_envs import IllegalMoveError, Position, backgammon
from boardlearn_envs.games.backgammon.plays import write_steps
from boardlearn_envs.games.backgammon.positions import read_letters, write_letters
from boardlearn_envs.games.backgammon.rules import PASS, ROLLS
from boardlearn_envs.kernels.rules import State

MARK = re.compile(r"^ *\d+ point match\s*$|^ *\d+\)\s+[1-6]{2}:", re.IGNORECASE | re.MULTILINE)
MEANINGS = {"1-0": "won by the left player", "0-1": "won by the right player", "*": "with no result"}
LEFT, RIGHT = 0, 1

_HEADER = '; [Event "{}"]\n; [Jacoby "Off"]\n; [CubeLimit "1"]\n\n 0 point match\n\n'  # 0 is money play
_UNPLAYED = "???"  # after a roll, as eXtreme Gammon writes it
_LONGEST_NAME = 100  # GNU Backgammon reads 1,024 bytes of a line
_MIDDLE = 20  # a line's first entry is the right player's if it starts beyond this
_HEADING = re.compile(r"game\s+\d+", re.IGNORECASE)
_SET_POS = re.compile(r";\s*Set Pos=([-a-zA-Z]{26})/-?(\d)")
_TOO_FEW_DICE = re.compile("must be played|as many times as it can be")  # in the refusal of a move
_NAMES = re.compile(r"([^:]+):\s*\d+\s([^:]+):\s*\d+\s*")
_ROW = re.compile(r"\s*\d+\)")
_ENTRY = re.compile(r"\b(?=\d\d:|double|beaver|raccoon|take|drop|passes|resign|wins|losses)", re.IGNORECASE)


class Session:
    """Writes the games of one file, which has one header, numbers its games and keeps a running score."""

    def __init__(self) -> None:
        self._games, self._scores = 0, [0, 0]

    def write_match(self, traces: Traces, player: str, opponent: str, first: int, event: str) -> str:
        """A batch of a match's games, of which `first` came before. `player` has White in games 0, 2, 4…"""
        texts = [] if self._games else [_HEADER.format(event)]
        if first == 0:
            self._scores = [0, 0]
        states = [tuple(state) for state in traces.states.tolist()]
        turns = list(zip(states, traces.rolls.tolist(), traces.moves.tolist(), strict=True))
        spans = zip(traces.offsets[:-1], traces.ends, np.nan_to_num(traces.results), strict=True)
        for number, (begin, end, result) in enumerate(spans, first):
            entries = [_turn(*turn) for turn in turns[begin:end]]
            column = states[begin][3] ^ (number % 2)
            texts.append(self._game([player, opponent], states[begin], column, entries, int(result)))
        return "".join(texts)

    def _game(self, names: Sequence[str], start: State, column: int, turns: list[str], result: int) -> str:
        """`column` is the first mover's. `result` is for the side to move at the end, or 0 for none."""
        self._games += 1
        left, right = (f"{_name(name)} : {score}" for name, score in zip(names, self._scores, strict=True))
        lines = [f" Game {self._games}", f" {left:<30} {right}"]
        if start != backgammon.start:
            lines.append(f"; Set Pos={write_letters(start, start[3] ^ column)}/0")
        entries = turns if column == LEFT else ["", *turns]
        for at in range(0, len(entries), 2):
            lines.append(f"{at // 2 + 1:3}) {entries[at]:<27} {''.join(entries[at + 1 : at + 2])}".rstrip())
        if result:
            winner, points = (len(entries) + (result < 0)) % 2, abs(result)
            lines.append(f"{' ' * (34 if winner else 6)}Wins {points} point{'s' if points > 1 else ''}")
            self._scores[winner] += points
        return "\n".join(lines) + "\n\n"


def write_game(end: Position, players: Sequence[str], event: str) -> str:
    """A file of the game that led to `end`. White, the first of `players`, is on the left."""
    boards, start = [position.state for position in end.history()], end.origin.state
    turns = list(map(_turn, boards, end.rolls, (move.code for move in end.moves)))
    if end.dice:
        turns.append(f"{end.dice}: {_UNPLAYED}")
    return _HEADER.format(event) + Session()._game(players, start, start[3], turns, end.outcome() or 0)


def _turn(state: State, roll: int, move: int) -> str:
    return f"{ROLLS[roll]:o}: {write_steps(state, move)}"


def _name(name: str) -> str:
    """A colon would start the score, and a comma a rating."""
    kept = (letter if letter.isprintable() and letter not in ":," else "_" for letter in name.strip())
    return "".join(kept)[-_LONGEST_NAME:] or "_"


class RecordedGame(NamedTuple):
    """A game whose moves are all legal."""

    number: int
    line: int
    end: Position
    score: str
    """One of `MEANINGS`: what the last board or a dropped double says, or else the file's result."""
    contradiction: str
    """How the file's result differs from the game's own, if it does."""
    players: tuple[str, str] = ("", "")
    """The names of the left player and of the right one."""
    white: int = LEFT
    """The column of the player who has White."""


def games_in(text: str, source: object) -> Iterator[RecordedGame | BadGame]:
    """Each game of a file's text in turn."""
    if variation := re.search(r'\[Variation "((?!backgammon)[^"]+)', text, re.IGNORECASE):
        raise ValueError(f"{source} holds games of {variation[1][:40]}, which has other rules.")
    lines = text.expandtabs().split("\n")
    starts = [at for at, line in enumerate(lines) if _HEADING.fullmatch(line.strip())]
    if not starts:
        raise ValueError(f"{source} holds no games: it has no line like Game 1.")
    for number, (begin, end) in enumerate(zip(starts, [*starts[1:], len(lines)], strict=True), 1):
        game, fault = _Reading(), None
        try:
            for at in range(begin + 1, end):
                game.add_line(lines[at], at + 1)
        except ValueError as error:
            fault = game.unfinished or (game.line, error)
        if not game.stated:  # only a resignation excuses an unfinished move
            fault = fault or game.unfinished
        if fault:
            yield BadGame(number, fault[0], f"{str(fault[1]).removesuffix('.')}.")
        else:
            yield RecordedGame(
                number, begin + 1, game.position, *game.result(), game.players, game.white or LEFT
            )


class _Reading:
    """A game, as far as it has been read."""

    def __init__(self) -> None:
        self.position, self.cube = backgammon.position(), 1
        self.letters = ""  # of a board that was set up
        self.white: int | None = None  # White's column, which the first entry shows
        self.stated: tuple[int, int] | None = None  # the winner's column, and the points
        self.is_doubled = False  # whether a double waits for its answer
        self.dropper: int | None = None  # the column of the player who dropped a double
        self.line, self.players = 0, ("", "")
        self.unfinished: tuple[int, ValueError] | None = (
            None  # a move with too few dice: its line and refusal
        )

    def add_line(self, line: str, number: int) -> None:
        self.line = number
        row, is_begun = _ROW.match(line), self.white is not None
        if set_up := _SET_POS.match(line.strip()):
            if self.position.moves:
                raise ValueError("A board is set up in the middle of the game")
            self.letters, self.cube = set_up[1], 2 ** int(set_up[2])
            self.position, self.white = Position(backgammon, read_letters(self.letters, 0)), None
            return
        is_names = not is_begun and re.search(r":\s*\d+\s*$", line)
        if names := is_names and _NAMES.fullmatch(line):
            self.players = names[1].strip(), names[2].strip()
        if is_names or line.lstrip().startswith((";", "#")) or (self.stated and not row):
            return
        if "illegal play" in line.lower():  # a board follows, whose players' names could pass for entries
            raise ValueError("The file marks a turn here as an illegal play")
        before, *entries = _ENTRY.split(line)
        if unknown := before[row.end() if row else 0 :].strip():
            raise ValueError(f"{unknown[:40]!r} is not a turn, a cube action or a result")
        for column, entry in enumerate(entries, RIGHT if len(before) > _MIDDLE else LEFT):
            self._add_entry(entry.strip(), min(column, RIGHT))

    def _add_entry(self, entry: str, column: int) -> None:
        wins = re.match(r"wins\s+(\d{1,9})", entry, re.IGNORECASE)
        if self.white is None:
            opener = 1 - column if wins else column
            self.white = LEFT if self.letters else opener
            if self.letters:
                self.position = Position(backgammon, read_letters(self.letters, opener))
        stakes = re.search(r"=>\s*(\d{1,9})", entry)
        if wins:
            self.stated = column, int(wins[1])
        elif entry[0].isdigit():
            self._add_turn(entry, column)
        elif stakes:
            if self.unfinished:
                raise self.unfinished[1]
            self.cube = int(stakes[1])
        elif entry.lower().startswith(("drop", "passes") if self.is_doubled else "drop"):
            self.dropper = column  # "passes" after a roll is no drop, but a turn with no move
        self.is_doubled = entry.lower().startswith(("double", "beaver", "raccoon"))

    def _add_turn(self, entry: str, column: int) -> None:
        if self.stated:
            raise ValueError(f"{entry[:40]!r} comes after the result")
        if self.dropper is not None:
            raise ValueError(f"{entry[:40]!r} comes after a dropped double, which ends the game")
        if self.position.dice:  # only a game's last roll may lie unplayed
            raise ValueError(f"The roll before {entry[:40]!r} could be played, and has no move")
        if column ^ self.position.state[3] != self.white:
            raise ValueError(f"{entry[:40]!r} is in the column of the player whose turn it is not")
        dice, _, move = entry.partition(":")
        self.position = self.position.roll(dice)
        if move.strip(" ?") or (not move and self.position.legal_moves()[0].code == PASS):
            try:
                self.position = self.position.play(move.rstrip(" ?"))
            except IllegalMoveError as error:
                if not _TOO_FEW_DICE.search(str(error)):
                    raise
                self.unfinished = self.line, error

    def result(self) -> tuple[str, str]:
        """The score, and any contradiction. A match or the Jacoby rule may lower the points."""
        scores, outcome = list(MEANINGS), self.position.outcome()
        if outcome is None and self.dropper is not None:
            is_wrong = self.stated and self.stated[0] == self.dropper
            contradiction = "Its result gives the win to the player who dropped the double."
            return scores[1 - self.dropper], contradiction if is_wrong else ""
        if outcome is None:
            return scores[self.stated[0]] if self.stated else "*", ""
        winner, most = (self.white or LEFT) ^ (1 - self.position.state[3]), -outcome * self.cube
        column, points = self.stated or (winner, most)
        if column == winner and points <= most:
            return scores[winner], ""
        said, shown = f"{MEANINGS[scores[column]]}, for {points}", f"{MEANINGS[scores[winner]]}, for {most}"
        return scores[winner], f"Its result says that it was {said}, but its last board is {shown}."
