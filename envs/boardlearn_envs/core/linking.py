"""A game's functions in the forms that kernels call. Each is compiled when it is first wanted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import numba

from boardlearn_envs.core.parts import Rulebook
from boardlearn_envs.kernels import hops as hopping
from boardlearn_envs.kernels import rules as kernels
from boardlearn_envs.kernels.hops import HopAddresses
from boardlearn_envs.kernels.rules import PLAYING, Bools, Ints, Rules
from boardlearn_envs.kernels.states import TRANSITION, Form, State, States
from boardlearn_jit import Interface, UserCodeError, address_of, by_address, inline, is_in_project, kernel

OBSERVE = Interface(numba.void, numba.int64, numba.int64, numba.int8[::1])
POSSIBLE = Interface(numba.boolean, numba.int64)
_possible = POSSIBLE.call


@dataclass(frozen=True, eq=False)
class Linked:
    form: Form
    rulebook: Rulebook
    unlinked_hops: Sequence[Any] | None
    observe: Callable[..., None] | None

    def address(self, function: Callable[..., Any] | None, interface: Interface) -> int:
        """The address at which kernels can call a function of a state, or 0 if the function is None."""
        return self.form.address(self.form.linked(function, interface), interface) if function else 0

    @cached_property
    def rules(self) -> Rules:
        """The game as the kernels that serve every game take it."""
        return self.rules_for(self.rulebook.most_points)

    def rules_for(self, most_points: int) -> Rules:
        """Like `rules`, for a search that expects wins of up to `most_points`."""
        return by_address(self._unplaced_rules._replace(most_points=most_points))

    def rules_that_play_by(self, play: Callable[..., Any]) -> Rules:
        return by_address(self._unplaced_rules._replace(play=self.address(play, TRANSITION)))

    @cached_property
    def _unplaced_rules(self) -> Rules:
        """The rules, before `by_address` lays them out in memory."""
        (legal_moves, play, status), book, dice = self.functions, self.rulebook, self.rulebook.dice
        return Rules(
            self.form.address(legal_moves, kernels.LEGAL_MOVES),
            self.form.address(play, TRANSITION),
            self.form.address(status, kernels.STATUS),
            self.address(book.irreversible, kernels.IRREVERSIBLE),
            self.address(dice.chances if dice else None, kernels.CHANCES),
            self.address(dice.roll if dice else None, TRANSITION),
            book.repetitions,
            book.reversible_plies,
            book.most_moves,
            book.most_points,
            book.most_rolls,
            book.usual_moves or book.most_moves,
        )

    @cached_property
    def functions(self) -> tuple[Any, Any, Any]:
        """`legal_moves`, `play` and `status`, for a kernel that is worth compiling anew for each game."""
        form, book = self.form, self.rulebook
        legal_moves = form.linked(book.legal_moves, kernels.LEGAL_MOVES)
        status = form.linked(book.status, kernels.STATUS)
        if not (is_in_project(book.legal_moves) and is_in_project(book.status)):
            legal_moves = self._guarded(legal_moves, status)
        return legal_moves, form.linked(book.play, TRANSITION), status

    def _guarded(self, legal_moves: Any, status: Any) -> Any:
        """A `legal_moves` that raises an error for a count that could crash a kernel."""
        most = self.rulebook.most_moves

        def refuse(state: State, count: int) -> NoReturn:
            cause = f"must return the number of moves that it wrote, up to {most}, not {count}"
            if count == 0:
                cause = "finds no move, so status() must say LOST, DRAWN or WON. A pass must be a move"
            raise UserCodeError.of(self.rulebook.legal_moves, self.form.describe(state), cause)

        refusal = self.form.interface(numba.void, numba.int64).link(refuse)

        def checked(state: State, moves: Ints) -> int:
            count: int = legal_moves(state, moves)
            if not 0 <= count <= len(moves) or (count == 0 and status(state) >= PLAYING):
                refusal(state, count)
            return count

        return inline(checked)

    @cached_property
    def reply_counter(self) -> int:
        if not self.rulebook.count_moves:
            return 0
        legal_moves, play, _ = self.functions
        count_moves = self.form.linked(self.rulebook.count_moves, kernels.COUNT_MOVES)
        return kernels.reply_counter(self.form, legal_moves, play, count_moves, self.rulebook.most_moves)

    @cached_property
    def hops(self) -> HopAddresses:
        functions = self.unlinked_hops or (None, None, None)
        return HopAddresses(*map(self.address, functions, (hopping.ACTION, hopping.PARTWAY, hopping.ORDERS)))

    @cached_property
    def observation(self) -> int:
        return self.address(self.observe, OBSERVE)

    @cached_property
    def _possible(self) -> int:
        return self.address(self.rulebook.possible, POSSIBLE)

    def mark_impossible(self, states: States, faulty: Bools) -> None:
        if self.rulebook.possible:
            _mark_impossible(self._possible, states, faulty)


@kernel
def _mark_impossible(address: int, states: States, faulty: Bools) -> None:
    for row in range(len(states)):
        faulty[row] = faulty[row] or not _possible(address, (address_of(states[row]),))
