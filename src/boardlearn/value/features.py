"""Features x₁…xₙ of a board, as Python and as compiled code see them."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from boardlearn.value.kernels import (
    BEST_MOVE,
    ESTIMATE,
    MAX_ACTIVE,
    Kernels,
    dense_kernels,
    linkable_features,
)
from boardlearn_envs import Game
from boardlearn_envs.jit import is_ours
from boardlearn_envs.rules import Floats, States

Rows = Floats | csr_array


def stack(blocks: Sequence[Any]) -> Rows:
    """Blocks of rows, all dense or all sparse, one below another."""
    join: Any = np.concatenate if isinstance(blocks[0], np.ndarray) else vstack
    rows: Rows = blocks[0] if len(blocks) == 1 else join(blocks)
    return rows


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Features:
    """A few named numbers that describe a board, for its side to move."""

    game: Game
    names: Sequence[str]
    extract: Callable[..., Any]
    """`extract(state, x)` fills in x, which starts as zeros. Numba compiles it."""
    name: str = "custom"
    players: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """Weights w₀…wₙ for the players `handset` and `material`."""
    settings: Mapping[str, object] = field(default_factory=dict)
    """Training settings that suit these features better than the general defaults."""

    def __post_init__(self) -> None:
        if isinstance(self.names, str) or not 0 < len(set(self.names)) == len(self.names) <= MAX_ACTIVE:
            raise ValueError(f"Features need a list of 1 to {MAX_ACTIVE} names, all different.")

    @property
    def sizes(self) -> Sequence[int]:
        """How many weights belong to each name."""
        return [1] * len(self.names)

    @property
    def layout(self) -> list[str]:
        """What a weights file records of these features."""
        return list(self.names)

    def rows(self, states: States) -> Rows:
        """X: a row of features for each state."""
        X = np.empty((len(states), len(self.names)))
        self._kernels.fill(np.ascontiguousarray(states, np.int64), X)
        return X

    @cached_property
    def addresses(self) -> tuple[int, int]:
        """Those of Ṽ on these features: for one board, and for every move from it."""
        return ESTIMATE.address(self._kernels.estimate), BEST_MOVE.address(self._kernels.best_move)

    @cached_property
    def _kernels(self) -> Kernels:
        if not is_ours(self.extract):
            self._try_out()
        return dense_kernels(self.game, self.extract, len(self.names))

    def _try_out(self) -> None:
        """Finds the usual slips in a user's function, which compiled code could not put into words."""
        position, rng = self.game.position(), random.Random(0)
        code = getattr(self.extract, "py_func", self.extract).__code__
        while position.outcome() is None and len(position.moves) < 200:
            where = f"{code.co_filename}, line {code.co_firstlineno}: {code.co_name}()"
            x = np.zeros(len(self))
            try:
                returned = linkable_features(self.extract)(position.state, x)
            except IndexError:
                raise ValueError(
                    f"{where} goes past the end of an array. x has {len(x)} places, one for each name."
                ) from None
            if returned is not None:
                raise ValueError(f"{where} must fill in x, and return nothing.")
            if not np.isfinite(x).all():
                raise ValueError(f"{where} gives {x} in {position!s}. Features must be finite.")
            position = position.play(rng.choice(position.legal_moves()))

    @cached_property
    def _size(self) -> int:
        return sum(self.sizes)

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return f"<Features {self.name} of {self.game.name}>"

    def __deepcopy__(self, memo: object) -> "Features":
        return self

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def __reduce_ex__(self, protocol: Any) -> Any:
        from boardlearn.value.catalogue import features_for, is_built_in

        # Built-in features travel by name, so that the other side uses its own cached kernels.
        return (
            (features_for, (self.game, self.name)) if is_built_in(self) else super().__reduce_ex__(protocol)
        )
