"""The experiment generator proposes the boards from which a round's games start."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from boardlearn.play.players import random_player
from boardlearn.play.runner import Task, play_games
from boardlearn.schedule import Round
from boardlearn.traces import Traces
from boardlearn.value.function import Value
from boardlearn_envs import Game, Position
from boardlearn_envs.kernels.randomness import below, key_for, new_stream, restart
from boardlearn_envs.kernels.rules import (
    MAX_PLIES,
    NO_MOVE,
    PLAYING,
    Ints,
    Rules,
    States,
    legal_moves,
    move_buffer,
    play,
    roll,
    status,
)
from boardlearn_envs.kernels.states import copy, new_state
from boardlearn_jit import kernel


@runtime_checkable
class Generator(Protocol):
    def propose(self, value: Value, traces: Traces | None, round_: Round, /) -> States | Sequence[Position]:
        """The `round_.size` boards to start from. `traces` are the last round's games, or None at first."""


@dataclass(frozen=True)
class InitialBoard:
    """The book's generator: every game starts from the initial board."""

    def propose(self, value: Value, traces: Traces | None, round_: Round) -> States:
        return _initial(value.game, round_.size)


@dataclass(frozen=True)
class RandomOpenings:
    """The initial board after a few random plies: by default, the number that suits the game."""

    plies: int | None = None

    def propose(self, value: Value, traces: Traces | None, round_: Round) -> States:
        return random_openings(value.game, self.plies, round_)


@dataclass(frozen=True)
class RandomBoards:
    """Random legal boards: each is any board from a game of random moves."""

    def propose(self, value: Value, traces: Traces | None, round_: Round) -> States:
        games = _random_games(value.game, MAX_PLIES, round_)
        return games.states[round_.rng.integers(games.offsets[:-1], games.ends)]


@dataclass(frozen=True)
class UnplayedMoves:
    """A board from the last round, followed by a move that was not played.

    Where the chosen board has no other move that keeps the game going, the initial board takes its place.
    That also stops the games from retreating ever further into the ending.
    """

    def propose(self, value: Value, traces: Traces | None, round_: Round) -> States:
        starts = _initial(value.game, round_.size)
        if traces is not None:
            boards = round_.rng.integers(len(traces.states), size=round_.size)
            key = key_for(round_.seed, f"unplayed {round_.first}")
            _deviate(
                value.game.linked.rules,
                traces.states[boards],
                traces.rolls[boards],
                traces.moves[boards],
                key,
                starts,
            )
        return starts


def random_openings(game: Game, plies: int | None, round_: Round) -> States:
    """Boards after this many random plies, or one ply before the end where a game is over by then."""
    plies = game.advice.opening_plies if plies is None else plies
    if not 0 <= plies <= MAX_PLIES:
        raise ValueError(f"An opening must have from 0 to {MAX_PLIES} plies, not {plies}.")
    games = _random_games(game, plies, round_)
    return games.states[games.ends - ~np.isnan(games.results)]


def _initial(game: Game, count: int) -> States:
    return np.tile(np.array(game.start), (count, 1))


def _random_games(game: Game, plies: int, round_: Round) -> Traces:
    player, key = random_player(game), key_for(round_.seed, "openings")
    return play_games(
        Task(game, player, player, _initial(game, round_.size), key, round_.first, max_plies=plies)
    )


@kernel
def _deviate(
    rules: Rules, boards: States, rolls: NDArray[np.int16], played: Ints, key: int, starts: States
) -> None:
    """Sets each start to its board after a random move that was not played and does not end the game."""
    moves, stream = move_buffer(rules.most_moves), new_stream(1)
    board, after = new_state(boards.shape[1]), new_state(boards.shape[1])
    restart(stream, key, 0)
    for row in range(len(boards)):
        if played[row] == NO_MOVE:
            continue
        roll(rules, boards[row], rolls[row], board)
        found = 0
        for i in range(legal_moves(rules, board, moves)):
            play(rules, board, moves[i], after)
            if moves[i] != played[row] and status(rules, after) >= PLAYING:
                found += 1
                if below(stream, found) == 0:  # leaves each of them equally likely
                    copy(after, starts[row])
