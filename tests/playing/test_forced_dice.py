"""A game that has both dice and FORCED boards, judged by brute force."""

import numpy as np
import pytest

import boardlearn as bl
from boardlearn.search.minimax import MAX_DICE_EXTENSION
from boardlearn_envs import FORCED, LOST, PLAYING, Dice, Game
from support import random_positions

# Each side walks one piece along its own row, by one cell or by the die. A piece on an odd cell is FORCED.
GOAL, ODD = 0b1000000010000000, 0b0010101000101010


def status(state):
    return LOST if state[1] & GOAL else FORCED if state[1] & ODD else PLAYING


def legal_moves(state, moves):
    if state[1] & GOAL:
        return 0
    if state[2] == 0:
        raise ValueError("asked before the roll")
    moves[0], moves[1] = 0, 1
    return 2


def play(state, move):
    own = state[0]
    for _ in range(state[2] if move else 1):
        own = own if own & GOAL else own << 1
    return state[1], own, 0, state[3] ^ 1


def chances(state, probabilities):
    probabilities[0], probabilities[1], probabilities[2] = 0.5, 0.25, 0.25
    return 0 if state[2] or state[1] & GOAL else 3


def roll(state, number):
    return state[0], state[1], number + 1, state[3]


RACE = Game(
    name="race",
    start=(1, 1 << 8, 0, 0),
    actions=2,
    grid=[range(8), range(8, 16)],
    status=status,
    legal_moves=legal_moves,
    play=play,
    dice=Dice(["1", "2", "3"], chances, roll),
)
BOARD = bl.features_for(RACE, "board")
VALUE = bl.Value(BOARD, np.random.default_rng(0).normal(0, 20, len(BOARD) + 1))


def worth(position, depth):
    if position.outcome() is not None:
        return 100 * position.outcome()
    if depth <= (-MAX_DICE_EXTENSION if status(position.state) == FORCED else 0):
        return VALUE(position)
    rolled = ((chance, position.roll(name)) for name, chance in position.chances().items())
    return sum(chance * max(move_values(board, depth)) for chance, board in rolled)


def move_values(position, depth):
    return [-worth(position.play(move), depth - 1) for move in position.legal_moves()]


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_a_search_rolls_and_goes_on_through_forced_boards(depth):
    player = bl.player(VALUE, search=depth)
    for position in list(random_positions(RACE, 2, seed=depth))[depth:]:
        values = move_values(position, depth)
        move, found = player.decide(position, np.zeros(1, np.int64))
        assert (found, values[move.code]) == pytest.approx((max(values), max(values)))
        shown = [value for _, value in bl.explain(player, position).moves]
        assert shown == pytest.approx(sorted(values, reverse=True))


@pytest.mark.parametrize("settings", [{}, {"search": 2}, {"search": "greedy"}], ids=str)
def test_it_is_learned(settings):
    value = bl.train(RACE, features="board", games=4096, monitor=[], **settings).value
    assert bl.match(bl.player(value, search="greedy"), "random", games=1000).score > 0.6
