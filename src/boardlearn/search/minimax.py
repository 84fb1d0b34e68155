"""Minimax to a fixed depth, with alpha-beta pruning. At a roll of the dice it takes the mean."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numba import float64, int64

from boardlearn.search.agents import AGENT, Agent, Analysis, RootMove, Search, spend, stream_for
from boardlearn.search.evaluator import WIN, estimate, is_win_or_lose, score_moves
from boardlearn.search.greedy import best_of, draw_noise, greedy
from boardlearn.value.function import WON_VALUE
from boardlearn_envs import Game, Move, Position
from boardlearn_envs.kernels.randomness import Stream, below
from boardlearn_envs.kernels.rules import (
    FORCED,
    GROUP,
    PLAYING,
    Floats,
    Ints,
    Rules,
    States,
    chances,
    float_buffer,
    legal_moves,
    move_buffer,
    move_follows,
    play,
    roll,
    status,
)
from boardlearn_envs.kernels.states import copy, new_state, sign
from boardlearn_jit import Interface, address_of, inline, kernel, recursive, words_at

Score = TypeVar("Score", int, float)

MAX_DEPTH, MAX_DICE_DEPTH = 20, 4
# The extra plies that a search may go on through FORCED boards. No run of captures comes near 64. With dice
# the limit is low, since each ply multiplies the work.
MAX_EXTENSION, MAX_DICE_EXTENSION = 64, 4
NO_SEARCH = -MAX_EXTENSION  # the depth at which not even a FORCED board is searched
CANDIDATES = 8  # With dice, only so many of a board's moves are searched further: those that Ṽ likes best.


_SCORE = Interface(float64, AGENT, int64[::1], int64, float64, int64, float64)
_call_score = _SCORE.call


@inline
def _is_leaf(rules: Rules, condition: int, depth: int) -> bool:
    extension = MAX_DICE_EXTENSION if rules.chances else MAX_EXTENSION
    return depth <= (-extension if condition == FORCED else 0)


@inline
def window_after(side: int, alpha: Score, beta: Score) -> tuple[Score, Score]:
    """Alpha and beta for the next board's mover, whose `sign` is `side`."""
    return (alpha, beta) if side > 0 else (-beta, -alpha)


@inline
def _moves_to_try(
    agent: Agent, state: Ints, depth: int, moves: Ints, scores: Floats, noise: int
) -> tuple[int, bool]:
    """Writes the moves to search. Returns their number, and whether `scores` holds their scores by Ṽ.

    Ṽ is asked about all the next boards at once where few of them will be pruned, or where each call to it is
    costly.
    """
    rules = agent.rules
    is_scored = rules.chances != 0 or (depth == 1 and agent.value.in_python)
    count = score_moves(agent.value, state, moves, scores) if is_scored else legal_moves(rules, state, moves)
    spend(agent, count)
    if is_scored and depth > 1:
        return _shortlist(rules, state, moves, scores, count, noise), False
    return count, is_scored


@inline
def _shortlist(rules: Rules, state: Ints, moves: Ints, scores: Floats, count: int, noise: int) -> int:
    """Keeps only the moves that are worth searching, and returns their number.

    They are the CANDIDATES that Ṽ likes best, and every move to a FORCED board, which Ṽ cannot judge.
    """
    kept, after, size = move_buffer(count), new_state(len(state)), min(count, CANDIDATES)
    for place in range(size):
        best = best_of(scores, count, noise)
        kept[place], scores[best] = moves[best], -np.inf
    for i in range(count):
        play(rules, state, moves[i], after)
        if scores[i] > -np.inf and status(rules, after) == FORCED:
            kept[size] = moves[i]
            size += 1
    copy(kept[:size], moves)
    return size


@inline
def _leaf_value(agent: Agent, state: Ints, depth: int, known: float) -> float:
    """A board's value if the search stops on it, or else NaN.

    The value is the result if the game is over, and otherwise Ṽ. `known` is that Ṽ, or NaN if it has not been
    computed yet.
    """
    rules = agent.rules
    condition = status(rules, state)
    if condition < PLAYING:
        return condition * (WIN + depth if is_win_or_lose(rules) else WON_VALUE)  # a sooner win is better
    if not _is_leaf(rules, condition, depth):
        return np.nan
    return estimate(agent.value, state) if np.isnan(known) else known


@inline
def _after_roll(agent: Agent, state: Ints, number: int, after: Ints, depth: int) -> tuple[float, int]:
    """Makes a roll. Gives the new board's `_leaf_value`, and the plies that are left to search from it."""
    roll(agent.rules, state, number, after)
    if move_follows(agent.rules, state, after):
        return np.nan, depth
    return _leaf_value(agent, after, depth - 1, np.nan), depth - 1


@recursive
def minimax(agent: Agent, address: int, words: int, depth: int, alpha: float, beta: float) -> float:
    """A board's value for its mover, searched `depth` plies deep, and further through FORCED boards.

    The board must not be a leaf. Most boards are leaves, so callers value those themselves and save a call.
    """
    rules, state = agent.rules, words_at(address, words)
    after, probabilities, mean = new_state(words), float_buffer(rules.most_rolls), 0.0
    rolls = chances(rules, state, probabilities)
    for number in range(rolls):
        if probabilities[number] > 0:
            value, left = _after_roll(agent, state, number, after, depth)
            if np.isnan(value):
                value = minimax(agent, address_of(after), words, left, -np.inf, np.inf)
            mean += probabilities[number] * sign(state, after) * value
    if rolls:
        return mean

    moves, scores = move_buffer(rules.most_moves + GROUP), float_buffer(rules.most_moves + GROUP)
    best = -np.inf
    count, is_scored = _moves_to_try(agent, state, depth, moves, scores, 1)
    for i in range(count):
        play(rules, state, moves[i], after)
        side = sign(state, after)
        value = _leaf_value(agent, after, depth - 1, side * scores[i] if is_scored else np.nan)
        if np.isnan(value):
            low, high = window_after(side, max(alpha, best), beta)
            value = minimax(agent, address_of(after), words, depth - 1, low, high)
        best = max(best, side * value)
        if best >= beta:
            break
    return best


@inline
def _score(agent: Agent, state: Ints, move: int, known: float, depth: int, floor: float) -> float:
    """A move's value, by a search of `depth` plies that begins with it. Exact only if above `floor`."""
    rules, after = agent.rules, new_state(len(state))
    play(rules, state, move, after)
    side: int = sign(state, after)
    value = _leaf_value(agent, after, depth - 1, side * known)
    if np.isnan(value):
        low, high = window_after(side, floor, np.inf)
        value = minimax(agent, address_of(after), len(after), depth - 1, low, high)
    return side * value


@inline
def _best_move(agent: Agent, recent: States, stream: Stream) -> tuple[int, float]:
    rules, state = agent.rules, recent[-1]
    moves, scores = move_buffer(rules.most_moves + GROUP), float_buffer(rules.most_moves + GROUP)
    best_move, best, noise = 0, -np.inf, draw_noise(stream) if rules.chances else 1
    count, is_scored = _moves_to_try(agent, state, agent.effort, moves, scores, noise)
    for left in range(count, 0, -1):
        pick = below(stream, left)  # a random order chooses fairly among equals
        known = scores[pick] if is_scored else np.nan
        score = _call_score(agent.helper, (agent, state, moves[pick], known, agent.effort, best))
        if score > best:
            best_move, best = moves[pick], score
        moves[pick], scores[pick] = moves[left - 1], scores[left - 1]
    return best_move, best


@kernel
def _candidates(agent: Agent, state: Ints, depth: int, moves: Ints, stream: Stream) -> int:
    return _moves_to_try(agent, state, depth, moves, float_buffer(len(moves)), draw_noise(stream))[0]


@kernel
def _score_of(address: int, agent: Agent, state: Ints, move: int, depth: int, floor: float) -> float:
    score: float = _call_score(address, (agent, state, move, np.nan, depth, floor))
    return score


@kernel
def _luck(agent: Agent, states: States, rolls: Ints, depth: int, luck: Floats) -> None:
    after = new_state(states.shape[1])
    for row in range(len(states)):
        value, left = _after_roll(agent, states[row], rolls[row], after, depth)
        if np.isnan(value):
            value = minimax(agent, address_of(after), len(after), left, -np.inf, np.inf)
        mean = minimax(agent, address_of(states[row]), len(after), depth, -np.inf, np.inf)
        luck[row] = sign(states[row], after) * value - mean


def score_of(agent: Agent, position: Position, move: Move, depth: int, floor: float = -np.inf) -> float:
    return _score_of(_SCORE.address(_score), agent, np.array(position.state), move.code, depth, floor)


def _moves_to_search(agent: Agent, position: Position, depth: int, stream: Stream | None) -> list[Move]:
    """The moves that the search would try, in the order of `legal_moves`, or shuffled if given a stream."""
    codes, moves = np.empty(position.game.rules.most_moves + GROUP, np.int64), position.legal_moves()
    lots = stream_for(0, 0) if stream is None else stream
    count = _candidates(agent, np.array(position.state), depth, codes, lots)
    if stream is not None:
        np.random.default_rng(stream.view(np.uint64)).shuffle(moves)
    wanted = set(codes[:count].tolist())
    return [move for move in moves if move.code in wanted]


def _improving(agent: Agent, position: Position, moves: list[Move], depth: int) -> list[RootMove]:
    """The first move, and each move that beats all before it. The others are pruned, which saves time."""
    found = [RootMove(moves[0], score_of(agent, position, moves[0], depth))]
    for move in moves[1:]:
        if (score := score_of(agent, position, move, depth, found[-1].score)) > found[-1].score:
            found.append(RootMove(move, score))
    return found


def variation(agent: Agent, position: Position, depth: int) -> list[Move]:
    """The line of best play. It ends on the board that gives the search its value, or at a roll."""
    game, pv = position.game, []
    while not (position.waits_for_roll or position.is_final):
        if _is_leaf(game.linked.rules, game.statuses([position.state])[0], depth):
            break
        moves = _moves_to_search(agent, position, depth, None)
        pv.append(_improving(agent, position, moves, depth)[-1].move)
        position, depth = position.play(pv[-1]), depth - 1
    return pv


@dataclass(frozen=True)
class Minimax(Search):
    """Minimax to a depth of `effort` plies. It ignores the draw rules."""

    unit, most_effort, strategy = "plies", MAX_DEPTH, _best_move
    title = "minimax"

    @property
    def nodes(self) -> int:
        return int(10 * 3**self.effort)

    @property
    def _depth(self) -> int:
        return self.effort

    def helper(self) -> int:
        return _SCORE.address(_score) if self._depth > 0 else 0

    def check(self, game: Game) -> None:
        if game.dice and self.effort > MAX_DICE_DEPTH:
            raise ValueError(
                f"{game.name} has dice, so @{self} is too deep. Use 1 to {MAX_DICE_DEPTH}, or a time."
            )

    def luck(self, agent: Agent, states: States, rolls: Ints) -> Floats:
        """Each roll's luck: the board's value after that roll, minus the mean over all its rolls."""
        luck = np.empty(len(states))
        _luck(agent, states, rolls.astype(np.int64), self._depth, luck)
        return luck

    def analyse(
        self,
        agent: Agent,
        position: Position,
        stream: Stream | None = None,
        pvs: int = 2,
        versus: Move | None = None,
    ) -> Analysis:
        """The moves with their scores, the best first. The first `pvs` of them have their variations.

        Given a move `versus`, it lists only that move and some better ones, which include the best.
        """
        depth, moves = self._depth, _moves_to_search(agent, position, self._depth, stream)
        if versus:
            found = _improving(agent, position, [versus, *(move for move in moves if move != versus)], depth)
        else:
            found = [RootMove(move, score_of(agent, position, move, depth)) for move in moves]
        found.sort(key=lambda root: -root.score)
        for place, (move, score, _) in enumerate(found[:pvs]):
            found[place] = RootMove(move, score, (move, *variation(agent, position.play(move), depth - 1)))
        return Analysis(self.effort, found)


@dataclass(frozen=True)
class Greedy(Minimax):
    """The book's way to choose a move: the one whose next board Ṽ likes best, even a FORCED board."""

    effort: int = 1
    unit, strategy, nodes, _depth = "", greedy, 8, NO_SEARCH + 1
    title = "greedy"

    def __str__(self) -> str:
        return "greedy"
