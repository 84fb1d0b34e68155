"""The critic turns traces into training examples ⟨b, V_train(b)⟩."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, cast, overload

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse

from boardlearn.display import html_table
from boardlearn.search.evaluator import MAX_ESTIMATE, WIN
from boardlearn.traces import Traces
from boardlearn.value.features import Features, Rows
from boardlearn.value.function import WON_VALUE, Value
from boardlearn_envs import Position
from boardlearn_envs.kernels.rules import Floats, Ints, States
from boardlearn_jit import kernel

OPPONENTS_SHARE = 0.75  # of λ, at a fixed opponent's move
SHOWN = 20  # examples in a notebook's table
UNEQUAL_PLAYERS = (
    "The outcome critic cannot learn from games against a fixed opponent: their results say more of the two "
    "players than of the boards. Use the successor or the lambda critic."
)


class Example(NamedTuple):
    """⟨b, V_train(b)⟩"""

    board: Position | None
    """None if the critic gave only X and y."""
    x: Floats
    v_train: float

    def __repr__(self) -> str:
        short = len(self.x) <= 16
        b = f"⟨{', '.join(f'{x:g}' for x in self.x)}⟩" if short or self.board is None else str(self.board)
        return f"⟨{b}, {self.v_train:.4g}⟩".replace("-", "−")


@dataclass(frozen=True, eq=False, repr=False)
class Examples:
    """A row of X holds a board's features, with no column of ones, and y holds its V_train."""

    X: Rows
    y: Floats
    features: Features
    states: States
    boards: Ints
    """Each example's board, as its row in `states`. Empty if the critic gave only X and y."""
    quiet_only: bool | None = None
    """Whether every board with a capture pending was left out. None if the games had no such board."""

    @classmethod
    def of(cls, traces: Traces, value: Value, targets: ArrayLike) -> "Examples":
        """An example for each board, whichever side moved on it, unless its target is NaN.

        A search asks Ṽ about boards on which the opponent is to move, so those must be taught too. Targets
        are clipped to V's range. A game's last board is left out: no search asks Ṽ about it, and as it is
        nearly always lost for its mover, it would teach that having the move is bad.
        """
        targets = _one_for_each_board(targets, traces)
        keep, pending, ends = ~np.isnan(targets), ~traces.quiet, traces.ends
        keep[ends] = pending[ends] = False
        boards = np.flatnonzero(keep)
        X, y = traces.rows(value.features, boards), _within_range(targets[keep], traces, value)
        quiet_only = not (keep & pending).any() if pending.any() else None
        return cls(X, y, value.features, traces.states, boards, quiet_only)

    def __len__(self) -> int:
        return len(self.y)

    @property
    def has_boards(self) -> bool:
        return len(self.boards) == len(self.y)

    @overload
    def __getitem__(self, rows: int) -> Example: ...
    @overload
    def __getitem__(self, rows: slice) -> "Examples": ...
    def __getitem__(self, rows: int | slice) -> "Example | Examples":
        if isinstance(rows, slice):
            return replace(self, X=self.X[rows], y=self.y[rows], boards=self.boards[rows])
        board = None
        if self.has_boards:
            board = Position(self.features.game, tuple(self.states[self.boards[rows]].tolist()))
        x = self.X[rows] if isinstance(self.X, np.ndarray) else self.X[[rows]].toarray()[0]
        return Example(board, x, float(self.y[rows]))

    def __iter__(self) -> Iterator[Example]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"<{len(self):,} examples of {self.features.game.name}>"

    def _repr_html_(self) -> str:
        """The first examples, as a notebook's table."""
        names = self.features.names if isinstance(self.X, np.ndarray) else ()
        rows = [["b", *names, "V_train(b)"]]
        for board, x, v_train in self[:SHOWN]:
            numbers = (f"{number:.4g}" for number in (*x[: len(names)], v_train))
            rows.append(["" if board is None else str(board), *numbers])
        table = html_table(rows, "<".ljust(len(rows[0]), ">"))
        return f"<p>{len(rows) - 1} of {len(self):,} examples</p>{table}"


def _one_for_each_board(targets: ArrayLike, traces: Traces) -> Floats:
    rule = "A critic gives one target for each board"
    try:
        numbers = np.asarray(targets, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{rule}, and each must be a number: {error}") from None
    if numbers.shape != (len(traces.states),):
        given = f"{numbers.size:,}" if numbers.ndim <= 1 else f"an array of shape {numbers.shape}"
        raise ValueError(
            f"{rule}. These {len(traces):,} games have {len(traces.states):,} boards, "
            f"but it gave {'None' if targets is None else given}."
        )
    return numbers


def _within_range(targets: Floats, traces: Traces, value: Value) -> Floats:
    """The targets, clipped to V's range.

    A search scores a forced win as WIN for each point, so clipping gives it the value of a won board. If
    these games had a larger win than Ṽ knows of, forced wins are first rescaled by their points.
    """
    most = value.most_points
    if not traces.game.points_are_bounded and traces.most_points > most:
        most = traces.most_points
        targets = np.where(np.abs(targets) > MAX_ESTIMATE, WON_VALUE * np.round(targets / WIN), targets)
    return np.clip(targets, -WON_VALUE * most, WON_VALUE * most)


class Critic(Protocol):
    def __call__(self, traces: Traces, value: Value, /) -> Any:
        """`Examples`, anything else with `X` and `y`, or a pair (X, y)."""


def name_of_critic(critic: object) -> str:
    return str(getattr(critic, "__name__", type(critic).__name__))


def examples_from(critic: Critic, traces: Traces, value: Value) -> Examples:
    """Calls a critic, and checks its answer."""
    answer = critic(traces, value)
    who = f"The critic {name_of_critic(critic)}"
    if hasattr(answer, "X") and hasattr(answer, "y"):
        X, y = answer.X, answer.y
    elif isinstance(answer, tuple | list) and len(answer) == 2:
        X, y = answer
    else:
        given = "None" if answer is None else f"an object of type {type(answer).__name__}"
        raise ValueError(
            f"{who} returned {given}. It must return Examples.of(traces, value, targets), or a pair (X, y)."
        )
    X, y = _checked_rows(who, X, y, len(value.features))
    if isinstance(answer, Examples):
        return replace(answer, X=X, y=y)
    no_boards = np.empty(0, np.int64)
    return Examples(X, y, value.features, traces.states, no_boards, getattr(answer, "quiet_only", False))


def _checked_rows(who: str, X: Any, y: Any, features: int) -> tuple[Rows, Floats]:
    try:
        if not isinstance(X, csr_array):
            X = csr_array(cast(Any, X)) if issparse(X) else np.asarray(X, np.float64)
        y = np.asarray(y, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{who} must return X and y as arrays of numbers: {error}") from None
    if X.shape == (0,):  # an empty list
        X = X.reshape(0, features)
    if y.shape[1:] == (1,):  # a column
        y = y[:, 0]
    if X.shape[1:] != (features,):
        raise ValueError(
            f"{who} returned an X of shape {X.shape}. "
            f"It must have a row of {features:,} features for each example."
        )
    if y.shape != X.shape[:1]:
        raise ValueError(
            f"{who} returned {X.shape[0]:,} rows in X, and a y of shape {y.shape}. "
            "It must return one target for each row."
        )
    if not np.isfinite(y).all():
        row = np.flatnonzero(~np.isfinite(y))[0]
        raise ValueError(f"{who} returned the target {y[row]} in row {row}. Each must be a finite number.")
    return X, y


def _estimates(traces: Traces, value: Value) -> Floats:
    """Ṽ of each board, except that a game's last board has its result, if there is one."""
    estimates = value.of_rows(traces.rows(value.features))
    finished = ~np.isnan(traces.results)
    estimates[traces.ends[finished]] = WON_VALUE * traces.results[finished]
    return estimates


@dataclass(frozen=True)
class SuccessorCritic:
    """V_train(b) ← Ṽ(Successor(b)), the next board on which the same side moves (Mitchell, eq. 1.1)."""

    def __call__(self, traces: Traces, value: Value) -> Examples:
        successors, targets = traces.successors()  # where the game ends first, the other side may be to move
        targets *= _estimates(traces, value).take(successors)
        # subtracting from 0.0 keeps a zero target from being −0
        targets += 0.0 - traces.luck_until(successors)
        return Examples.of(traces, value, targets)


@dataclass(frozen=True)
class OutcomeCritic:
    """V_train(b) ← the game's result. A game that was cut short teaches nothing."""

    def __call__(self, traces: Traces, value: Value) -> Examples:
        if not traces.learns.all():
            raise ValueError(UNEQUAL_PLAYERS)
        luck = traces.luck_until(np.repeat(traces.ends, np.diff(traces.offsets)))
        return Examples.of(traces, value, WON_VALUE * traces.outcomes - luck)


@dataclass(frozen=True)
class LambdaCritic:
    """V_train(b) ← the λ-return: (1 − λ) × the search's value of b + λ × the next board's return.

    λ = 0 trusts the search, and λ = 1 the result. A return stops at an exploring move, since what follows
    says nothing of the board. At a fixed opponent's move λ is smaller, since what follows is partly that
    opponent's doing.
    """

    lambda_: float = 0.7
    quiet_only: bool = False
    """Whether to leave out boards with a capture pending, since a search never asks Ṽ about them."""

    def __post_init__(self) -> None:
        if not 0 <= self.lambda_ <= 1:
            raise ValueError(f"λ must be from 0 to 1, not {self.lambda_}.")

    def __call__(self, traces: Traces, value: Value) -> Examples:
        searched, ends = traces.values.copy(), traces.ends
        searched[ends] = WON_VALUE * traces.results
        unknown, signs = np.isnan(searched), traces.signs
        if unknown.any():  # a board that was not searched takes Ṽ of the board that followed it
            estimates = _estimates(traces, value)
            one_ply = signs * np.roll(estimates, -1)
            one_ply[ends] = estimates[ends]
            searched[unknown] = one_ply[unknown]
        targets = _within_range(searched, traces, value)
        lambdas = np.where(traces.learns, float(self.lambda_), OPPONENTS_SHARE * self.lambda_)
        lambdas[traces.explored] = 0
        _blend_backwards(targets, lambdas, signs, traces.known_luck, traces.offsets)
        if self.quiet_only:
            targets[~traces.quiet] = np.nan
        return Examples.of(traces, value, targets)


@kernel
def _blend_backwards(targets: Floats, lambdas: Floats, signs: Ints, luck: Floats, offsets: Ints) -> None:
    for game in range(len(offsets) - 1):
        for board in range(offsets[game + 1] - 2, offsets[game] - 1, -1):
            lambda_ = lambdas[board]
            targets[board] = (1 - lambda_) * targets[board] + lambda_ * signs[board] * targets[board + 1]
            targets[board] -= luck[board]
