"""What the feature sets of a game with a board share."""

from dataclasses import dataclass

from boardlearn.value.features import SparseFeatures
from boardlearn.value.finding.boards import Cells
from boardlearn.value.finding.symmetries import ValueOf, holds, that_hold
from boardlearn.value.sets.numbers import Counted
from boardlearn_envs.kernels.rules import States


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BoardFeatures(SparseFeatures):
    cells: Cells
    rest: Counted
    """The features of the numbers that are not on the board."""

    def unseen_in(self, states: States) -> str | None:
        numbers = self.cells.reading.numbers(states)
        if self.cells.has_new_kinds(numbers):
            return (
                "a kind of piece that never appeared in random games. Ṽ takes it for the rarest kind that did"
            )
        return self.rest.unseen_in(numbers)

    def broken_symmetry(self, value_of: ValueOf) -> str | None:
        symmetries, swap = self.cells.board.symmetries, self.cells.board.swap
        are_kept = that_hold(self.cells, symmetries, value_of) == symmetries
        if are_kept and (not swap or holds(self.cells, swap, value_of)):
            return None
        return (
            "an exception to a symmetry that random games obeyed. Ṽ still values a board and its image alike"
        )
