"""Games as PDN text."""

import functools
import re
import textwrap
from collections.abc import Mapping, Sequence

import numpy as np

from boardlearn.traces import Traces
from boardlearn_envs import Game, Position, checkers
from boardlearn_envs.games.checkers.notation import write_fen, write_move
from boardlearn_envs.kernels.rules import State

_RESULTS = {1: "1-0", 0: "1/2-1/2", -1: "0-1", None: "*"}  # for Black
_LONGEST_OPENING = 6  # plies; there are 9,105 such boards, and three times as many with each ply more
_FROM_THE_GAME = {"result", "gametype", "setup", "fen"}
_BREAKS_A_LINE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def write_game(end: Position, tags: Mapping[str, str], result: int | None = None) -> str:
    """The game that led to `end`.

    `result` is +1, 0 or −1 for the side to move there, and by default what the board says.
    """
    require_checkers(end.game)
    if result not in _RESULTS:
        raise ValueError(f"A result is +1, 0 or −1 for the side to move, not {result!r}.")
    moves = [move.text for move in end.moves]
    return _write(tags, end.origin.state, moves, end.outcome() if result is None else result)


def write_match(
    traces: Traces, player: str, opponent: str, first: int, event: str = "boardlearn match"
) -> str:
    """A batch of a match's games, of which `first` came before. `player` has Black in games 0, 2, 4…"""
    require_checkers(traces.game)
    states, codes = [tuple(state) for state in traces.states.tolist()], traces.moves.tolist()
    games, forfeits = [], {forfeit.number: forfeit.player for forfeit in traces.forfeits}
    for number, (begin, end, result) in enumerate(
        zip(traces.offsets[:-1], traces.ends, traces.results, strict=True), first
    ):
        black, white = (opponent, player) if number % 2 else (player, opponent)
        tags = {"Event": event, "Round": str(number + 1), "Black": black, "White": white}
        if number in forfeits:
            tags["Termination"] = f"forfeited by {forfeits[number]}"
        elif np.isnan(result):
            tags["Termination"] = "drawn at the limit on plies"
        moves = list(map(write_move, states[begin:end], codes[begin:end]))
        start, opening = _path_to(states[begin])
        games.append(_write(tags, start, [*opening, *moves], int(np.nan_to_num(result))))
    return "".join(games)


def _path_to(state: State) -> tuple[State, list[str]]:
    """A start and moves that reach a board: from the initial one if it is near.

    A match keeps its openings as boards, and pydraughts misreads the moves after a FEN with Black to move.
    """
    for plies in range(_LONGEST_OPENING + 1):
        if state in _openings(plies):
            return checkers.start, [move.text for move in _openings(plies)[state].moves]
    return state, []


@functools.cache
def _openings(plies: int) -> dict[State, Position]:
    if plies == 0:
        return {checkers.start: checkers.position()}
    after = (before.play(move) for before in _openings(plies - 1).values() for move in before.legal_moves())
    return {position.state: position for position in after}


def require_checkers(game: Game) -> None:
    if not game.has_rules_of(checkers):
        raise ValueError(f"PDN records {checkers.told_from(game)}.")


def _write(tags: Mapping[str, str], start: State, moves: Sequence[str], result: int | None) -> str:
    white_moves_last = (start[3] + len(moves)) % 2
    score = _RESULTS[-result if result and white_moves_last else result]
    tags = {name: text for name, text in tags.items() if name.lower() not in _FROM_THE_GAME}
    tags |= {"Result": score, "GameType": "21"}
    if start != checkers.start:
        tags |= {"SetUp": "1", "FEN": write_fen(start)}
    text = f"{with_move_numbers(moves)} {score}".lstrip().replace(". ", "._")  # a number stays by its move
    lines = textwrap.fill(text, 79, break_on_hyphens=False).replace("_", " ")
    return "".join(map(_tag, tags, tags.values())) + f"\n{lines}\n\n"


def with_move_numbers(moves: Sequence[str], before: int = 0) -> str:
    """Moves that follow `before` plies, as in `3... 22-18 4. 15x22`."""
    words = [move if ply % 2 else f"{ply // 2 + 1}. {move}" for ply, move in enumerate(moves, before)]
    return " ".join([f"{before // 2 + 1}...", *words] if before % 2 else words)


def _tag(name: str, text: str) -> str:
    if not re.fullmatch(r"[A-Z]\w*", name, re.ASCII):
        raise ValueError(f"A PDN tag's name is a capitalised word in ASCII, such as Event, not {name!r}.")
    escaped = _BREAKS_A_LINE.sub(" ", text).replace("\\", "\\\\").replace('"', '\\"')
    return f'[{name} "{escaped}"]\n'
