"""The true V of a game that is small enough to solve, and the player that follows it."""

import functools
from graphlib import TopologicalSorter

import numpy as np

from boardlearn.search.agents import stream_for
from boardlearn.value.function import WON_VALUE, Value
from boardlearn_envs import Game, IllegalMoveError, Move, Position
from boardlearn_envs.jit import kernel
from boardlearn_envs.randomness import Stream, below, key_for
from boardlearn_envs.rules import Ints, State, States, successors

MAX_BOARDS = 200_000

_draw_below = kernel(below)


class Solution:
    """The result of best play from every board that can follow a start."""

    def __init__(self, game: Game, graph: dict[State, list[State]]) -> None:
        self.results: dict[State, int] = {}
        for state in TopologicalSorter(graph).static_order():
            best = max((-self.results[after] for after in graph[state]), default=None)
            self.results[state] = (Position(game, state).outcome() or 0) if best is None else best
        unfinished = [state for state, following in graph.items() if following]
        self._states = np.array(unfinished, np.int64)
        self._values = WON_VALUE * np.array([self.results[state] for state in unfinished])

    def squared_error(self, value: Value) -> float:
        """The mean of (V(b) − Ṽ(b))² over the boards on which a move is to be made."""
        return float(np.mean((self._values - value.of_rows(value.features.rows(self._states))) ** 2))


@functools.lru_cache(8)
def solution(game: Game, start: State | None = None) -> Solution | None:
    """None if the game has more than MAX_BOARDS boards, or if its draw rules make V depend on the past."""
    if game.irreversible or game.dice:
        return None
    found = [start or game.start]
    graph: dict[State, list[State]] = {found[0]: []}
    for state in found:
        graph[state] = [after for _, after, _ in successors(game.rules, state)]
        for after in graph[state]:
            if after not in graph:
                graph[after] = []
                found.append(after)
        if len(found) > MAX_BOARDS:
            return None
    return Solution(game, graph)


class PerfectPlayer:
    name = "perfect"

    def __init__(self, game: Game, seed: int = 0) -> None:
        self.game, self._stream = game, stream_for(key_for(seed, "player"), 0)
        if game.dice:
            raise ValueError(f"{game.name} has dice, so it has no perfect player.")
        self._results(game.start)

    def choose(self, position: Position) -> Move:
        return self.decide(position, self._stream)

    def decide(self, position: Position, stream: Stream) -> Move:
        results = self._results(self.game.state_of(position))
        if position.is_final:
            raise IllegalMoveError(f"{self.name} has no move in {position}: the game is over.")
        best = results[position.state]
        moves = [move for move in position.legal_moves() if -results[position.play(move).state] == best]
        return moves[_draw_below(stream, len(moves))]

    def choose_many(self, lines: States, now: Ints, stream: Stream) -> Ints:
        """Moves for a batch of an environment's games, drawn from its stream so that its seed fixes them."""
        positions = (
            Position(self.game, tuple(line[at].tolist())) for line, at in zip(lines, now, strict=True)
        )
        return np.array([self.decide(position, stream).code for position in positions], np.int64)

    def _results(self, state: State) -> dict[State, int]:
        solved = solution(self.game)
        if solved and state not in solved.results:
            solved = solution(self.game, state)
        if not solved:
            raise ValueError(
                f"{self.game.name} has no perfect player: it is too large to solve ({MAX_BOARDS:,} boards)."
            )
        return solved.results

    def __repr__(self) -> str:
        return f"<Player {self.name} of {self.game.name}>"
