"""A state: a row of 64-bit words, as many as its game says. The last is the colour of the side to move.

Kernels that serve every game hold a state as an array, and give its address to the game's own functions.
Those take it in the game's `Form`: a tuple if it has four words, and otherwise an array.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import int64
from numpy.typing import NDArray

from boardlearn_envs.kernels.randomness import mix, scramble
from boardlearn_jit import Interface, address_of, inline, linkable, stack_space, words_at

State = tuple[int, ...]
"""A state as Python holds it."""
Ints = NDArray[np.int64]
States = NDArray[np.int64]  # a row for each board

MAX_WORDS = 2048
TRANSITION = Interface(numba.void, int64, int64, int64)
"""The signature of `play` and `roll`: a state's address, a move or a roll, and the next state's address."""

new_state = stack_space(int64)
"""`new_state(len(state))`: room for a state, until the caller returns."""


@inline
def sign(before: Any, after: Any) -> Any:
    """+1 if the same side is to move in both states, and otherwise −1.

    A value for one state's mover, times this, is the value for the other's. Given the transposes of two
    arrays of states, it gives an array.
    """
    return 1 - 2 * (before[-1] ^ after[-1])


# On four words, a loop of unknown length costs more than its work. So the next three have a case for four.


@inline
def copy(state: Ints, into: Ints) -> None:
    if len(state) == 4:
        put_four(as_four(state), into)
        return
    for i in range(len(state)):
        into[i] = state[i]


@inline
def are_equal(state: Ints, other: Ints) -> bool:
    if len(state) == 4:
        return as_four(state) == as_four(other)
    difference = 0
    for i in range(len(state)):
        difference |= state[i] ^ other[i]
    return difference == 0


@inline
def key_of(state: Ints) -> int:
    """A state's hash. Two states that one search meets almost never have the same."""
    key: int = state[-1]
    if len(state) == 4:
        return key ^ _word_key(state, 0) ^ _word_key(state, 1) ^ _word_key(state, 2)
    for i in range(len(state) - 1):
        key ^= _word_key(state, i)
    return key


@inline
def _word_key(state: Ints, i: int) -> int:
    return mix(state[i] ^ scramble(i + 1))


@inline
def as_four(words: Ints) -> State:
    return words[0], words[1], words[2], words[3]


@inline
def put_four(state: State, into: Ints) -> None:
    into[0], into[1], into[2], into[3] = state


@inline
def _as_it_is(words: Ints) -> Ints:
    return words


@inline
def _put_many(state: Ints, into: Ints) -> None:
    if address_of(state) != address_of(into):
        copy(state, into)


class Form(NamedTuple):
    """How a game's own functions take a state. Four words make a tuple, which stays in registers."""

    words: int
    describe: Callable[[Any], str]
    """Names a board in an error message."""

    @property
    def unpack(self) -> Callable[[Ints], Any]:
        return as_four if self.words == 4 else _as_it_is

    @property
    def pack(self) -> Callable[[Any, Ints], None]:
        return put_four if self.words == 4 else _put_many

    def interface(self, returns: Any, *arguments: Any) -> Interface:
        """The interface of a function whose first argument is a state in this form."""
        many = numba.types.Array(int64, 1, "C", readonly=True)
        return Interface(returns, numba.types.UniTuple(int64, 4) if self.words == 4 else many, *arguments)

    def linked(self, function: Any, like: Interface) -> Any:
        """A game's function, in a form that a kernel can close over.

        `like` is the function's interface, but with the state's address where the function takes the state. A
        transition becomes `transition(state, number, room)`, which gives the next state.
        """
        if like is not TRANSITION:
            interface = self.interface(like.signature.return_type, *like.signature.args[1:])
            return linkable(function, interface, self.describe)

        def returning(state: State, number: int, room: Ints) -> Any:
            return function(state, number)

        def filling(state: Ints, number: int, room: Ints) -> Ints:
            copy(state, room)
            function(state, number, room)
            return room

        four = numba.types.UniTuple(int64, 4)
        returns, *more = (four,) if self.words == 4 else (numba.void, int64[::1])
        function = linkable(function, self.interface(returns, int64, *more), self.describe)
        return inline(returning if self.words == 4 else filling)

    def address(self, linked: Any, interface: Interface) -> int:
        """Compiles a linked function, for kernels to call with a state's address."""
        words, unpack, pack = self.words, self.unpack, self.pack

        def transition(state: int, number: int, after: int) -> None:
            room = words_at(after, words)
            pack(linked(unpack(words_at(state, words)), number, room), room)

        by_count: list[Callable[..., Any]] = [
            lambda state: linked(unpack(words_at(state, words))),
            lambda state, a: linked(unpack(words_at(state, words)), a),
            lambda state, a, b: linked(unpack(words_at(state, words)), a, b),
        ]
        count = len(interface.signature.args)
        return interface.address(transition if interface is TRANSITION else by_count[count - 1])
