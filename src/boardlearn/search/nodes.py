"""The nodes of a best-first search, as they lie in its agent's memory, and what each is worth."""

import math

import numpy as np
from numba import float32, int32

from boardlearn.search.agents import Agent
from boardlearn.search.evaluator import MAX_ESTIMATE, WIN, estimate, is_win_or_lose, score_moves
from boardlearn.value.function import WON_VALUE
from boardlearn_envs.kernels.randomness import Stream, below
from boardlearn_envs.kernels.rules import GROUP, Floats, Ints, Rules, chances, float_buffer, move_buffer
from boardlearn_envs.kernels.states import copy
from boardlearn_jit import inline, kernel, reinterpret

EXPLORATION = 0.6  # the weight of a move's prior, relative to its mean
TEMPERATURE = 0.35  # A move's prior is proportional to exp(its first mean / this).
PREFERENCE = 5.0  # In a board's mean, a move has the weight √visits × exp(this × the move's mean).
# With dice, moves differ far less in value. So means are in smaller units, and the best move counts for more.
DICE_SCALE, DICE_PREFERENCE = 0.25, 12.0
PROVED, PLY = 8.0, 2.0**-10  # A won move is worth PROVED, less PLY for each ply to the end. Ṽ is about ±1.

# The agent's memory has these words, then the hash table's buckets, and then the nodes.
USED, ROOT, BUCKETS = 1, 2, 4
# A node has these words, then its state, and then an edge for each move or roll. Tried edges come first.
KEY, NEXT, COUNT, TRIED, STEPS, IS_CHANCE, OWN, STATE = range(8)
# An edge is three words: the move, and then these four half-words. A roll's prior is its chance. An edge is
# *solved* once its mean is certain, and its prior is then made negative to mark that.
MEAN, PRIOR, VISITS, CHILD = range(2, 6)
EDGE = 3

as_singles, as_numbers = reinterpret(float32), reinterpret(int32)


@inline
def unit_of(rules: Rules) -> float:
    """The Ṽ that a mean of 1 stands for.

    It grows only as the root of `most_points`, since the usual win is far smaller than the largest.
    """
    return WON_VALUE * math.sqrt(rules.most_points) * (DICE_SCALE if rules.chances else 1.0)


@inline
def is_proved(rules: Rules, mean: float) -> bool:
    return is_win_or_lose(rules) and abs(mean) > PROVED / 2


@inline
def edge_at(node: int, words: int, edge: int) -> int:
    """Where an edge begins, in halves of words."""
    return 2 * (node + STATE + words + EDGE * edge)


@inline
def bring_forward(memory: Ints, node: int, words: int) -> None:
    """Moves the best untried edge to the front of the untried ones, since it would be chosen first."""
    means, first = as_singles(memory), edge_at(node, words, memory[node + TRIED])
    best = first
    for edge in range(first, edge_at(node, words, memory[node + COUNT]), 2 * EDGE):
        best = edge if means[np.uint64(edge + MEAN)] > means[np.uint64(best + MEAN)] else best
    for word in range(EDGE * (best != first)):
        a, b = first // 2 + word, best // 2 + word
        memory[a], memory[b] = memory[b], memory[a]


@inline
def _write_edge(memory: Ints, edge: int, step: int, mean: float, prior: float) -> None:
    floats, numbers = as_singles(memory), as_numbers(memory)
    memory[edge // 2], floats[edge + MEAN], floats[edge + PRIOR] = step, mean, prior
    numbers[edge + VISITS] = numbers[edge + CHILD] = 0


@inline
def _write_rolls(agent: Agent, node: int, state: Ints) -> int:
    """Writes an edge for each possible roll. Returns their number, which is 0 if no roll is due."""
    probabilities, count = float_buffer(agent.rules.most_rolls), 0
    for number in range(chances(agent.rules, state, probabilities)):
        if probabilities[number] > 0:
            _write_edge(
                agent.memory, edge_at(node, len(state), count), number, 0.0, max(probabilities[number], 1e-30)
            )
            count += 1
    return count


@inline
def _write_moves(agent: Agent, node: int, state: Ints, stream: Stream) -> tuple[int, float]:
    """Writes an edge for each legal move. Returns their number, and the highest of their means."""
    rules, scale = agent.rules, 1 / unit_of(agent.rules)
    moves, means = move_buffer(rules.most_moves + GROUP), float_buffer(rules.most_moves + GROUP)
    count, highest, total = score_moves(agent.value, state, moves, means), -np.inf, 0.0
    for i in range(count):
        is_decided = abs(means[i]) > MAX_ESTIMATE and is_win_or_lose(rules)
        limit = PROVED if is_decided else 2 * WON_VALUE * rules.most_points * scale
        means[i] = min(max(means[i] * scale, -limit), limit)
        highest = max(highest, means[i])
    priors = float_buffer(count)
    for i in range(count):
        priors[i] = math.exp(max((means[i] - highest) / TEMPERATURE, -20.0))
        total += priors[i]
    turn = below(stream, count)  # so that equal moves are tried in no fixed order
    for i in range(count):
        edge = edge_at(node, len(state), i + turn - count * (i + turn >= count))
        prior = -1.0 if is_proved(rules, means[i]) else priors[i] / total
        _write_edge(agent.memory, edge, moves[i], means[i], prior)
    return count, highest


@inline
def _expand(agent: Agent, state: Ints, own: float, stream: Stream) -> int:
    """Makes a new node. `own` is Ṽ of its board, or NaN if that is not known."""
    memory, node = agent.memory, agent.to_clear + agent.memory[USED]
    memory[node + IS_CHANCE] = count = _write_rolls(agent, node, state)
    if count:
        guess = estimate(agent.value, state) / unit_of(agent.rules)
    else:
        count, guess = _write_moves(agent, node, state, stream)
    memory[node + COUNT], memory[node + TRIED], memory[node + STEPS] = count, 0, 1
    as_singles(memory)[2 * (node + OWN)] = guess if math.isnan(own) else own
    copy(state, memory[node + STATE :])
    bring_forward(memory, node, len(state))
    memory[USED] += STATE + len(state) + EDGE * count
    return int(node)


@inline
def node_for(agent: Agent, state: Ints, key: int, own: float, stream: Stream) -> tuple[int, int]:
    """Finds or makes a board's node. Returns it, and the number of boards that were valued to make it."""
    memory, bucket = agent.memory, BUCKETS + (key & (agent.to_clear - BUCKETS - 1))
    node = memory[bucket]
    while node and memory[node + KEY] != key:
        node = memory[node + NEXT]
    if node:
        return node, 0
    node = _expand(agent, state, own, stream)
    memory[node + KEY], memory[node + NEXT], memory[bucket] = key, memory[bucket], node
    return node, memory[node + COUNT]


@inline
def _candidates(memory: Ints, node: int, words: int) -> range:
    """The edges that were tried, and the best of the others."""
    count = min(memory[node + TRIED] + 1, memory[node + COUNT])
    return range(edge_at(node, words, 0), edge_at(node, words, count), 2 * EDGE)


@inline
def lacks_rolls(memory: Ints, node: int) -> bool:
    """Whether a node still has untried rolls. Until it has none, a mean of its rolls is mostly luck."""
    return bool(memory[node + IS_CHANCE] and memory[node + TRIED] < memory[node + COUNT])


@inline
def most_promising(memory: Ints, node: int, words: int) -> int:
    """The edge to follow next, which is an unsolved one if there is any.

    Each roll is tried once, and after that rolls are followed in proportion to their chances.
    """
    if lacks_rolls(memory, node):
        return edge_at(node, words, memory[node + TRIED])
    floats, numbers, best, highest = as_singles(memory), as_numbers(memory), edge_at(node, words, 0), -np.inf
    weight, reach = 0.0 if memory[node + IS_CHANCE] else 1.0, EXPLORATION * math.sqrt(memory[node + STEPS])
    for edge in _candidates(memory, node, words):
        mean, prior = floats[np.uint64(edge + MEAN)], floats[np.uint64(edge + PRIOR)]
        promise = weight * mean + reach * prior / (1 + numbers[np.uint64(edge + VISITS)])
        if promise > highest and prior > 0:
            best, highest = edge, promise
    return best


@inline
def worth_of(agent: Agent, node: int, words: int) -> tuple[float, bool]:
    """A node's value for its mover, and whether that is certain."""
    memory, floats, numbers = agent.memory, as_singles(agent.memory), as_numbers(agent.memory)
    own, is_chance = floats[2 * (node + OWN)], memory[node + IS_CHANCE] != 0
    if lacks_rolls(memory, node):
        return own, False
    preference = DICE_PREFERENCE if agent.rules.chances else PREFERENCE
    solved, unsolved, total, weights = -np.inf, -np.inf, 0.0, 0.0
    # `solved` and `unsolved` become the highest mean among the edges of each kind.
    for edge in _candidates(memory, node, words):
        mean, prior = floats[np.uint64(edge + MEAN)], floats[np.uint64(edge + PRIOR)]
        weight = abs(prior) * is_chance
        if prior < 0:
            solved = max(solved, mean)
        else:
            unsolved = max(unsolved, mean)
            if not is_chance:
                lead = min(max(preference * (mean - own), -200), 200)
                weight = math.sqrt(numbers[np.uint64(edge + VISITS)]) * math.exp(lead)
        total, weights = total + weight * mean, weights + weight
    if is_chance:
        return total / weights, unsolved == -np.inf
    if is_proved(agent.rules, solved) and (solved > 0 or unsolved == -np.inf):
        return solved - math.copysign(PLY, solved), True
    if unsolved == -np.inf:
        return solved, True
    steps = memory[node + STEPS]
    return max(solved, ((total / weights if weights else unsolved) * steps + own) / (steps + 1)), False


@inline
def rank_edges(agent: Agent, node: int, words: int, ranks: Floats) -> None:
    """Ranks a node's edges. The most visited ranks highest, unless a solved edge has as high a mean."""
    floats, numbers, highest, its_mean = as_singles(agent.memory), as_numbers(agent.memory), -np.inf, -np.inf
    for i in range(len(ranks)):
        edge = edge_at(node, words, i)
        mean = floats[edge + MEAN]
        ranks[i] = numbers[edge + VISITS] * (floats[edge + PRIOR] > 0) + mean / (1 + abs(mean)) / 2
        if floats[edge + PRIOR] > 0 and ranks[i] > highest:
            highest, its_mean = ranks[i], mean
    for i in range(len(ranks)):
        edge = edge_at(node, words, i)
        if floats[edge + PRIOR] < 0 and floats[edge + MEAN] >= its_mean:
            ranks[i] = 1e10 * (1e4 + float(floats[edge + MEAN]))


@inline
def score_of(rules: Rules, mean: float) -> float:
    """A mean as a score in Ṽ's own units, as the other searches give it."""
    return (
        math.copysign(WIN - (PROVED - abs(mean)) / PLY, mean)
        if is_proved(rules, mean)
        else mean * unit_of(rules)
    )


@kernel
def _read_edges(agent: Agent, node: int, words: int, ranks: Floats, scores: Floats) -> None:
    rank_edges(agent, node, words, ranks)
    for i in range(len(scores)):
        scores[i] = score_of(agent.rules, as_singles(agent.memory)[edge_at(node, words, i) + MEAN])


def edges_of(agent: Agent, node: int, words: int) -> list[tuple[int, float, int]]:
    """Each move's code, score and next node. The move to play comes first."""
    ranks, scores = np.empty((2, agent.memory[node + COUNT]))
    _read_edges(agent, int(node), words, ranks, scores)
    edges = agent.memory[node + STATE + words :][: EDGE * len(ranks)].reshape(-1, EDGE)
    codes, children = edges[:, 0].tolist(), edges.view(np.int32)[:, CHILD].tolist()
    listed = list(zip(codes, scores.tolist(), children, strict=True))
    return [listed[i] for i in np.argsort(-ranks, kind="stable")]
