"""Features x₁…xₙ of a board, as Python and as compiled code see them."""

import hashlib
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack

from boardlearn.value.plain import Function as Function
from boardlearn.value.plain import name_of, python_columns
from boardlearn_envs import Game, UserCodeError
from boardlearn_envs.compiler.sources import Sources
from boardlearn_envs.kernels.rules import PLAYING, Floats, State, States
from boardlearn_jit import inline, is_ours, kernel, linkable

if TYPE_CHECKING:
    from boardlearn.value.compiled_columns import CompiledColumns

Rows = Floats | csr_array
Columns = NDArray[np.int32]
Entries = Callable[[State, Columns, Floats], int]
"""`entries(state, columns, values)` writes a board's features as columns and values, and returns how many."""
Defaults = Mapping[str, object]

MAX_ACTIVE = 256  # the most named features, and the most sparse ones on a board whose state has four words
_USUAL_ENTRIES = 72  # room that is set aside for each sparse row; longer ones only cost a second call
_MOST_AT_ONCE = 1 << 25  # sparse entries that one call of the kernel is given room for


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
    extract: Any
    """`extract(state, x)` fills in x, which starts as zeros. Numba compiles it."""
    functions: Sequence[Function] = ()
    """Plain Python functions of a position. They give the last features, after those of `extract`."""
    turns: bool = True
    """Whether `functions` always see the first colour to move, in a game that turns its board round."""
    sees_captures: bool = True
    """Whether a run that searches one ply also trains on boards that have a capture pending."""
    name: str = "custom"
    players: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """Weights w₀…wₙ for the players `handset` and `material`."""
    settings: Defaults = field(default_factory=dict)
    """Training settings that suit these features better than the general defaults."""
    presets: Mapping[str, Defaults] = field(default_factory=dict)
    """What a preset, such as `strong`, means for these features."""
    sources: Sources = field(default_factory=dict)
    """The source of `functions`, once they are compiled. Another machine needs it to compile them too."""

    def __post_init__(self) -> None:
        if isinstance(self.names, str) or not 0 < len(self.names) <= MAX_ACTIVE:
            raise ValueError(f"Features need a list of 1 to {MAX_ACTIVE} names.")
        if twice := [name for name in self.names if list(self.names).count(name) > 1]:
            raise ValueError(f"Each feature needs a name of its own, and two are called {twice[0]}.")

    @staticmethod
    def of(game: Game, *functions: Function) -> "Features":
        """Features that are plain Python functions of a position. Each is named after its function."""
        if not isinstance(game, Game):
            raise TypeError(
                f"Features.of takes a game first, such as boardlearn_envs.checkers, not {game!r}."
            )
        return Features(game=game, names=names_of(functions), extract=None, functions=functions)

    def plus(self, *functions: Function) -> Self:
        """These features, and after them plain Python functions of a position."""
        names, every = [*self.names, *names_of(functions)], [*self.functions, *functions]
        players = {name: [*weights, *[0] * len(functions)] for name, weights in self.players.items()}
        return replace(self, names=names, functions=every, name="custom", players=players, sources={})

    @cached_property
    def _columns_of_functions(self) -> "CompiledColumns":
        from boardlearn.value.compiled_columns import CompiledColumns  # most runs need no compiler

        return CompiledColumns(self.game, self.functions, self.turns and self.game.look.turns, self.sources)

    @property
    def obstacle(self) -> str | None:
        """Why the plain functions could not be compiled. None if they were, or if there are none."""
        return self._columns_of_functions.obstacle if self.functions else None

    @property
    def modules(self) -> Collection[str]:
        """The names of the user's modules that hold the plain functions, or anything that those use."""
        return self._columns_of_functions.trust.dependencies.modules if self.functions else ()

    def current(self) -> "Features":
        """These features, or new ones if their functions or their game's class have been changed since."""
        if not self.functions:
            return self
        game = self.game.current() if self.extract is None else self.game
        columns: CompiledColumns | None = vars(self).get("_columns_of_functions")
        has_changed = columns is not None and columns.trust.is_out_of_date()
        if has_changed:
            vars(self).pop("fingerprint", None)
        needs_compiling = has_changed and not self.obstacle
        if game is self.game and not needs_compiling:
            return self
        if "_successor" not in vars(self):
            vars(self)["_successor"] = replace(self, game=game)
        successor: Features = vars(self)["_successor"]
        return successor.current()

    @property
    def run_in_python(self) -> bool:
        """Whether the plain functions run as Python: their machine code is missing or no longer trusted."""
        return bool(self.functions) and not self._columns_of_functions.trust.holds

    def notice_changes(self) -> bool:
        """Falls back to Python if the compiled functions' constants have changed. Returns `run_in_python`."""
        if not self.functions:
            return False
        trust = self._columns_of_functions.trust
        if trust.holds:
            trust.notice_changes()
        return not trust.holds

    def unseen_in(self, states: States) -> str | None:
        """Describes something on these boards that was not in the random games that the features came from.

        Returns None if the boards hold nothing new.
        """
        return None

    def broken_symmetry(self, value_of: Callable[[States], Floats]) -> str | None:
        """A warning's text, if play by this Ṽ breaks a symmetry by which weights are shared. Else None."""
        return None

    def audit(self, states: States) -> None:
        if self.functions:
            self._columns_of_functions.audit(states)

    @property
    def sizes(self) -> Sequence[int]:
        """How many weights belong to each name."""
        return [1] * len(self.names)

    @property
    def most_active(self) -> int:
        """How many features one board can have, with some to spare."""
        return max(MAX_ACTIVE, 64 * self.game.form.words) + len(self.functions)

    @property
    def layout(self) -> list[str]:
        """The names under which a weights file lists these features."""
        return list(self.names)

    @cached_property
    def fingerprint(self) -> list[str]:
        """For each name, a hash of what it computes on the game's fixed boards."""
        hashes = self._hashes()
        for name, first, second in zip(self.names, hashes, self._hashes(), strict=True):
            if first != second:
                raise UserCodeError(
                    f"The feature {name} gave two answers for one board, so its weights could never be "
                    "recognised. It must depend on the board alone. For noise, use a generator that the "
                    "board seeds, as in random.Random(str(position))."
                )
        return hashes

    def _hashes(self) -> list[str]:
        X = csr_array(self.rows(self.game.probe.boards)).astype(np.float32).tocsc()  # float32 hides rounding
        X.eliminate_zeros()
        X.sum_duplicates()
        ends = np.cumsum(self.sizes)
        blocks = (X[:, end - size : end] for end, size in zip(ends, self.sizes, strict=True))
        parts = (np.concatenate([block.indptr, block.indices, block.data], dtype="<f8") for block in blocks)
        return [hashlib.sha256(part.tobytes()).hexdigest()[:12] for part in parts]

    def rows(self, states: States) -> Rows:
        """X: a row of features for each state."""
        states = self.game.rows(states)
        if not self.notice_changes():
            return self._compiled_rows(states)
        more = python_columns(self.game, self.functions, states, self.turns and self.game.look.turns)
        if self.extract is None:
            return more
        X: Any = self._compiled_rows(states)[:, : len(self) - len(self.functions)]
        if isinstance(X, np.ndarray):
            return np.hstack((X, more))
        return hstack((X, csr_array(more)), "csr")

    @cached_property
    def entries(self) -> Entries:
        """The compiled function that lists a board's features, which a model's kernels call."""
        extract, size = self._linked, self._compiled_size

        def entries(state: State, columns: Columns, values: Floats) -> int:
            for i in range(size):
                columns[i], values[i] = i, 0
            extract(state, values[:size])
            return size

        return inline(entries)

    def linear(self, weights: Floats) -> tuple[Any, Any] | None:
        """A linear Ṽ's kernels and parameters, if there is a quicker way than to list the features."""
        return None

    @property
    def _compiled_size(self) -> int:
        return len(self) - len(self.functions) if self.obstacle else len(self)

    def _compiled_rows(self, states: States) -> Rows:
        X = np.empty((len(states), self._compiled_size))
        self._fill(states, X)
        return X

    @cached_property
    def _fill(self) -> Callable[..., Any]:
        extract, size, unpack = self._linked, self._compiled_size, self.game.form.unpack

        def fill(states: States, X: Floats) -> None:
            for row in range(len(states)):
                for i in range(size):
                    X[row, i] = 0
                extract(unpack(states[np.uint64(row)]), X[row])

        return kernel(fill)

    @cached_property
    def _linked(self) -> Any:
        """One compiled function that runs `extract`, and then the plain functions if they were compiled."""
        if not self.functions or self.obstacle:
            return self._guarded
        added: Any = self._columns_of_functions.fill
        if self.extract is None:
            return added
        extract, first = self._guarded, len(self) - len(self.functions)

        def both(state: State, x: Floats) -> None:
            extract(state, x[:first])
            added(state, x[first:])

        return inline(both)

    @cached_property
    def _guarded(self) -> Any:
        """`extract`, for kernels. A user's is checked to give finite numbers on every unfinished board."""
        if is_ours(self.extract):
            return self.extract
        interface = self.game.form.interface(numba.void, numba.float64[::1])
        extract = linkable(self.extract, interface, self.game.describe, error_model="numpy")
        status = self.game.linked.functions[2]

        def refuse(state: State, x: Floats) -> None:
            at = int(np.isfinite(x).argmin())
            cause = f"gives {x[at]} for {self.names[at]}, and a feature must be a finite number"
            raise UserCodeError.of(self.extract, self.game.describe(state), cause)

        refusal = interface.link(refuse)

        def checked(state: State, x: Floats) -> None:
            extract(state, x)
            for i in range(len(x)):
                if not math.isfinite(x[i]):
                    if status(state) >= PLAYING:
                        refusal(state, x)
                    x[i] = 0  # a ratio may divide by zero on a finished board, whose features are never used

        return inline(checked)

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
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # kernels cannot be pickled


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SparseFeatures(Features):
    """Many features, of which a board has few. A name stands for a block of weights.

    `extract(state, columns, values)` lists a board's features and returns how many there are.
    """

    blocks: Sequence[int]
    sees_captures: bool = False
    most_ones: int = 0
    """If every feature is 0 or 1: the most that are 1 on a board. A network is then searched in integers."""
    most_entries: int = 0
    """The most features that one board can have. 0 means that the usual limit is enough."""
    usual_entries: int = _USUAL_ENTRIES
    folds_into: "tuple[SparseFeatures, Columns] | None" = None
    """The set that `sharing` made this one from, and for each of its columns the second one here, or −1."""

    def __post_init__(self) -> None:
        assert len(self.sizes) == len(self.names)

    @property
    def sizes(self) -> Sequence[int]:
        return [*self.blocks, *[1] * len(self.functions)]

    @property
    def most_active(self) -> int:
        return self.most_entries + len(self.functions) + 1 if self.most_entries else super().most_active

    @property
    def layout(self) -> list[str]:
        return [f"{name} ({size})" for name, size in zip(self.names, self.sizes, strict=True)]

    @cached_property
    def added(self) -> Callable[[State, Columns, Floats, int], int]:
        """`added(state, columns, values, n)` appends the compiled plain functions to a list of n entries.

        It returns the new number of entries.
        """
        if not self.functions or self.obstacle:
            return _nothing_added
        fill: Any = self._columns_of_functions.fill
        first, count = len(self) - len(self.functions), len(self.functions)

        def added(state: State, columns: Columns, values: Floats, n: int) -> int:
            for i in range(count):
                columns[n + i], values[n + i] = first + i, 0
            fill(state, values[n:])
            return n + count

        return inline(added)

    @cached_property
    def entries(self) -> Entries:
        extract: Entries = self.extract
        if (added := self.added) is _nothing_added:
            return extract
        return inline(
            lambda state, columns, values: added(state, columns, values, extract(state, columns, values))
        )

    def sharing(self, name: str, blocks: Mapping[str, int], shared: Columns) -> "SparseFeatures":
        """These features with further `blocks`, in which a feature is listed again under a second column.

        `shared` gives each feature's second column, or −1 for none. What a network learns for one feature
        then serves all that share its second column. A search pays nothing for that, since it adds the two
        weights beforehand.
        """
        extract, seconds = self.extract, np.where(shared < 0, -1, len(self) + shared).astype(np.int32)

        def twice(state: State, columns: Columns, values: Floats) -> int:
            count = n = extract(state, columns, values)
            for k in range(count):
                columns[np.uint64(n)], values[np.uint64(n)] = seconds[np.uint32(columns[k])], values[k]
                n += columns[np.uint64(n)] >= 0
            return int(n)

        names, sizes = [*self.names, *blocks], [*self.blocks, *blocks.values()]
        folding = self, seconds
        return SparseFeatures(
            game=self.game, name=name, names=names, blocks=sizes, extract=inline(twice), folds_into=folding
        )

    def _compiled_rows(self, states: States) -> Rows:
        parts, done = list[Any](), 0
        while done < len(states) or not parts:
            at_once = min(len(states) - done, _MOST_AT_ONCE // self.usual_entries)
            room = at_once * self.usual_entries + self.most_active
            columns, values = np.empty(room, np.int32), np.empty(room)
            ends = np.zeros(len(states) - done + 1, np.int32)
            count = self._fill(states[done:], columns, values, ends)
            entries = values[: ends[count]], columns[: ends[count]], ends[: count + 1]
            parts.append(csr_array(entries, shape=(count, self._compiled_size)))
            done += count
        return stack(parts)

    @cached_property
    def _fill(self) -> Callable[..., Any]:
        extract, most_active, unpack = self.entries, self.most_active, self.game.form.unpack

        def fill(states: States, columns: Columns, values: Floats, ends: Columns) -> int:
            for row in range(len(states)):
                end = ends[row]
                if end + most_active > len(columns):
                    return row
                ends[row + 1] = end + extract(unpack(states[np.uint64(row)]), columns[end:], values[end:])
            return len(states)

        return kernel(fill)


@inline
def _nothing_added(state: State, columns: Columns, values: Floats, n: int) -> int:
    return n


def names_of(functions: Sequence[Function]) -> list[str]:
    for function in functions:
        if not callable(function):
            raise TypeError(
                f"A feature is a function of a position, given by its bare name, not {function!r}."
            )
    return list(map(name_of, functions))
