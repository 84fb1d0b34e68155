"""Telling quickly that a position leads to too many boards, without listing them.

It is the birthday problem. Among n boards drawn at random from N, about n² / 2N repeat an earlier one,
and more do if some boards are likelier than others. So very few repeats show that N is large.
"""

import math

import numpy as np

from boardlearn.search.clock import CLOCK_ADDRESS, read_clock
from boardlearn_envs.jit import kernel
from boardlearn_envs.randomness import new_stream, restart
from boardlearn_envs.rules import Ints, Rules, State, States, play_out
from boardlearn_envs.states import key_of

_PLIES = 24  # enough for random games to drift apart, and few enough for many to be still going
_FEWEST_EXPECTED = 64  # repeats. A quarter of so many turn up by luck less than once in 10¹¹ tries.


def surely_exceeds(rules: Rules, state: State, boards: int) -> bool:
    """True if more than so many boards can follow this one. False says nothing."""
    keys = np.empty(13 * math.isqrt(boards), np.int64)
    drawn = _sample(rules, np.tile(np.array(state, np.int64), (_PLIES + 1, 1)), keys, CLOCK_ADDRESS)
    repeats = np.count_nonzero(np.diff(np.sort(keys[:drawn])) == 0)
    expected = drawn + boards * math.expm1(-drawn / (boards + 1))  # at least, if there were just so many
    return bool(expected >= _FEWEST_EXPECTED and repeats < expected / 4)


@kernel
def _sample(rules: Rules, states: States, keys: Ints, clock: int) -> int:
    """Plays random games from `states[0]`, and writes the last board's key for each that fills them.

    Gives the number of keys, which falls short if nearly all the games end sooner.
    """
    stream, drawn, game = new_stream(1), 0, 0
    while drawn < len(keys) and game < 16 * (drawn + 64):
        if game % 256 == 0:
            read_clock(clock)
        restart(stream, 0, game)
        if play_out(rules, states, stream)[0] == len(states) - 1:
            keys[drawn] = key_of(states[-1])
            drawn += 1
        game += 1
    return drawn
