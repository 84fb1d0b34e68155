"""The perfect player, and the true V of every board of a small game."""

import functools
from itertools import compress
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from boardlearn.search.agents import stream_for
from boardlearn.search.solver import Solver, TooLargeError
from boardlearn.value.function import Value
from boardlearn_envs import Game, IllegalMoveError, Move, Position
from boardlearn_envs.kernels.randomness import Stream, below, key_for
from boardlearn_envs.kernels.rules import Floats, Ints, States
from boardlearn_envs.kernels.states import sign
from boardlearn_jit import kernel

SMALL_GAME = 200_000  # boards: few enough to find Ṽ of them all at each measurement of a run
SMALL_GAME_IN_PYTHON = 8000
SHORT_STATE = 16  # words

_draw_below = kernel(below)
_solvers: WeakValueDictionary[Game, Solver] = WeakValueDictionary()  # a game's players share the memory


class Solution(NamedTuple):
    """Every board of a game on which a move is to be made, with its V(b)."""

    states: States
    values: Floats

    def squared_error(self, value: Value) -> float:
        """The mean of (V(b) − Ṽ(b))²."""
        return float(np.mean((self.values - value.of_rows(value.features.rows(self.states))) ** 2))


@functools.lru_cache(8)
def solution(game: Game) -> Solution | None:
    """The true V of every board of a small game.

    None if the game is too large, has dice, or has draw rules that make V depend on the past.
    """
    if game.rules.irreversible or game.dice:
        return None
    is_quick_to_try = game.compiled and len(game.start) <= SHORT_STATE
    if not (is_quick_to_try or game.probe.repeats):
        return None
    solver = Solver(game, SMALL_GAME if game.compiled else SMALL_GAME_IN_PYTHON)
    with game.forgetting_detours():
        try:
            solver.verdict(game.start)
        except TooLargeError:
            return None
        solved = Solution(*solver.true_values())
        game.learn_detours(game.detours_to(solved.states))
    return solved


class PerfectPlayer:
    """Wins in the fewest plies and loses in the most. It solves a position when it first meets it."""

    name = "perfect"

    def __init__(self, game: Game, seed: int = 0) -> None:
        self.game, self.solver = game, _solvers.setdefault(game, Solver(game))
        self._stream = stream_for(key_for(seed, "player"), 0)

    def choose(self, position: Position) -> Move:
        return self.decide(position, self._stream)

    def decide(self, position: Position, stream: Stream) -> Move:
        self.game.state_of(position)
        if position.is_final:
            raise IllegalMoveError(f"{self.name} has no move in {position}: the game is over.")
        player = self if position.game is self.game else PerfectPlayer(position.game)  # codes may differ
        return position.move_with(player._best(position.recent, stream))

    def choose_many(self, recent: States, now: Ints, stream: Stream) -> Ints:
        """Moves for a batch of an environment's games, drawn from its stream so that its seed fixes them."""
        return np.array(
            [self._best(boards[: at + 1], stream) for boards, at in zip(recent, now, strict=True)]
        )

    def _best(self, recent: States, stream: Stream) -> int:
        game, state = self.game, tuple(recent[-1].tolist())
        codes, afters, _ = zip(*game.successors(state), strict=True)
        # An immediate win by the most points cannot be beaten, so the other moves need not be solved.
        wins = game.statuses(afters) * sign(state, game.rows(afters).T) == game.rules.most_points
        best: list[int] = list(compress(codes, wins)) if game.points_are_bounded else []
        if not best:
            ranked = self.solver.ranked_moves(recent)
            best = [code for code, verdict in ranked if verdict == ranked[0][1]]
        return best[_draw_below(stream, len(best))]

    def __reduce__(self) -> tuple[object, ...]:
        return PerfectPlayer, (self.game,), {"_stream": self._stream}  # the solver's table is not pickled

    def __repr__(self) -> str:
        return f"<Player {self.name} of {self.game.name}>"


def check_whole_games(*players: object) -> None:
    """Raises before any game is played if a `perfect` player cannot solve its game from the start."""
    for player in players:
        if isinstance(player, PerfectPlayer):
            player.solver.verdict(player.game.start)
