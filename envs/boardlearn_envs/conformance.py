"""A test that any game must pass, which tells its author what is wrong."""

import random
from collections.abc import Iterator

import numpy as np

from boardlearn_envs.game import Game
from boardlearn_envs.jit import CompileError, UserCodeError
from boardlearn_envs.position import Position
from boardlearn_envs.rules import FORCED, MAX_PLIES, PLAYING, statuses


class ConformanceError(ValueError):
    """A game breaks a promise that search, learning or the environments rely on."""


def check_game(game: Game, games: int = 20, seed: int = 0) -> None:
    """Plays random games, and raises ConformanceError at the first fault."""
    rng, ended, kept_sides = random.Random(seed), 0, 0
    for _ in range(games):
        position = game.position()
        _check(position)
        while position.outcome() is None and len(position.moves) < MAX_PLIES:
            (own, foes, _, _), position = position.state, position.play(rng.choice(position.legal_moves()))
            kept_sides += (position.state[0] & own).bit_count() - (position.state[0] & foes).bit_count()
            if not game.turns and len(position.moves) == 4 and kept_sides > 0:
                raise _fault(
                    position, "play() must swap the first two words: a state begins with the mover's pieces"
                )
            _check(position)
        ended += position.outcome() is not None
        for fault in _history_faults(position):
            raise _fault(position, fault)
    if games and not ended:
        raise _fault(
            game.position(), f"no random game ended in {MAX_PLIES:,} plies. Does status() see the end?"
        )


def _fault(position: Position, cause: str) -> ConformanceError:
    played = " ".join(map(str, position.moves[-30:]))
    where = f"after the moves {'… ' * (len(position.moves) > 30)}{played}" if played else "at the start"
    return ConformanceError(
        f"{position.game.name}, {where}: {cause}.\n{position.diagram()}".replace("?.", "?")
    )


def _check(position: Position) -> None:
    try:
        fault = next(_board_faults(position), None)
    except (CompileError, UserCodeError):
        raise
    except (ArithmeticError, ValueError) as error:
        fault = f"{type(error).__name__}: {str(error).removesuffix('.')}"
    if fault:
        raise _fault(position, fault)


def _board_faults(position: Position) -> Iterator[str]:
    game, (own, foes, _, colour) = position.game, position.state
    if own & foes:
        yield "both sides have a piece on one cell"
    if stray := ((own | foes) & ~game.cells) % 2**64:
        yield f"bit {stray.bit_length() - 1} holds a piece, and is not in the grid"
    conditions = np.empty(1, np.int64)
    statuses(game.rules, np.array([position.state]), conditions)
    condition, moves = conditions[0], position.legal_moves()
    if abs(condition) > game.most_points and condition not in (PLAYING, FORCED):
        yield f"status() gave {condition}, which is none of LOST, DRAWN, WON, PLAYING and FORCED"
    if moves and condition < PLAYING:
        yield "status() says that the game is over, so legal_moves() must return 0"
    if not moves and condition >= PLAYING:
        yield "legal_moves() finds no move, so status() must say LOST, DRAWN or WON. A pass must be a move"
    if game.perft(1, position) != len(moves):
        yield "legal_moves() lists a move twice"
    if game.count_moves and game.perft(2, position) != sum(game.perft(1, position.play(m)) for m in moves):
        yield "count_moves() disagrees with legal_moves()"
    for move in moves:
        if move.code < 0 or (move.code >= game.actions and not game.hops):
            yield f"legal_moves() gave {move.code}, but moves must be below actions = {game.actions}"
        after = position.play(move)
        if after.state[3] != 1 - colour:
            yield "play() must change the colour, the state's last word, between 0 and 1"
        if position.play(move.text) != after:
            yield f"the move {move} does not read back as itself"


def _history_faults(end: Position) -> Iterator[str]:
    game, seen = end.game, set()
    for position in end.history():
        if position.state in seen and position.state not in map(tuple, position.line[:-1].tolist()):
            yield "a board came again, so the game needs irreversible(), to say which moves cannot be undone"
        seen.add(position.state)
    if game.position(str(end)) != end:
        yield f"the position is written {str(end)!r}, which does not read back as itself"
