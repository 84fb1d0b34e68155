"""The critic turns traces into training examples ⟨b, V_train(b)⟩."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape
from typing import NamedTuple, Protocol, overload

import numpy as np

from boardlearn.traces import Traces
from boardlearn.value.features import Features, Rows
from boardlearn.value.function import WON_VALUE, Value
from boardlearn_envs import Position
from boardlearn_envs.jit import kernel
from boardlearn_envs.rules import Bools, Floats, Ints, States

SHOWN = 20  # examples in a notebook's table
UNEQUAL_PLAYERS = (
    "The outcome critic cannot learn from games against a fixed opponent: their results say more of the two "
    "players than of the boards. Use the successor or the lambda critic."
)


class Example(NamedTuple):
    """⟨b, V_train(b)⟩"""

    board: Position
    x: Floats
    v_train: float

    def __repr__(self) -> str:
        b = f"⟨{', '.join(f'{x:g}' for x in self.x)}⟩" if len(self.x) <= 16 else str(self.board)
        return f"⟨{b}, {self.v_train:.4g}⟩".replace("-", "−")


@dataclass(frozen=True, eq=False, repr=False)
class Examples:
    """A row of X holds a board's features, with no column of ones, and y holds its V_train."""

    X: Rows
    y: Floats
    features: Features
    states: States
    boards: Ints
    """Each example's board, as its row in `states`."""
    quiet_only: bool | None = None
    """Whether every board with a capture pending was left out. None if the games had no such board."""

    @classmethod
    def of(cls, traces: Traces, value: Value, targets: Floats) -> "Examples":
        """An example for each board, whichever side moved on it, unless its target is NaN.

        A search asks Ṽ about boards on which the opponent is to move, so those must be taught too. Targets
        are clipped to V's range. A game's last board is left out: no search asks Ṽ about it, and as it is
        nearly always lost for its mover, it would teach that having the move is bad.
        """
        keep, pending, ends = ~np.isnan(targets), ~traces.quiet, traces.ends
        keep[ends] = pending[ends] = False
        boards = np.flatnonzero(keep)
        X, y = traces.rows(value.features, boards), _within_range(np.asarray(targets)[keep], traces)
        quiet_only = not (keep & pending).any() if pending.any() else None
        return cls(X, y, value.features, traces.states, boards, quiet_only)

    def __len__(self) -> int:
        return len(self.y)

    @overload
    def __getitem__(self, rows: int) -> Example: ...
    @overload
    def __getitem__(self, rows: slice) -> "Examples": ...
    def __getitem__(self, rows: int | slice) -> "Example | Examples":
        if isinstance(rows, slice):
            return replace(self, X=self.X[rows], y=self.y[rows], boards=self.boards[rows])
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
            rows.append([str(board), *(f"{number:.4g}" for number in (*x[: len(names)], v_train))])
        cells = (
            "".join(f"<{tag}>{escape(text)}</{tag}>" for text in row)
            for row, tag in zip(rows, ["th"] + ["td"] * SHOWN, strict=False)
        )
        caption = f"{len(rows) - 1} of {len(self):,} examples"
        return f"<table><caption>{caption}</caption>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"


def _within_range(targets: Floats, traces: Traces) -> Floats:
    most = WON_VALUE * traces.game.most_points
    return np.clip(targets, -most, most)


class Critic(Protocol):
    def __call__(self, traces: Traces, value: Value, /) -> Examples: ...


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
        estimates, ends = _estimates(traces, value), traces.ends
        targets = np.empty_like(estimates)
        targets[:-2] = estimates[2:]
        targets[ends - 1] = 0.0 - estimates[ends]  # the game ends before the reply
        return Examples.of(traces, value, targets)

    def describe(self) -> dict[str, object]:
        return {"critic": "successor"}


@dataclass(frozen=True)
class OutcomeCritic:
    """V_train(b) ← the game's result. A game that was cut short teaches nothing."""

    def __call__(self, traces: Traces, value: Value) -> Examples:
        if not traces.learns.all():
            raise ValueError(UNEQUAL_PLAYERS)
        return Examples.of(traces, value, WON_VALUE * traces.outcomes)

    def describe(self) -> dict[str, object]:
        return {"critic": "outcome"}


@dataclass(frozen=True)
class LambdaCritic:
    """V_train(b) ← the λ-return: (1 − λ) of what search made of b, and λ of the next board's return.

    λ = 0 trusts the search, and λ = 1 the result. A return stops at an exploring move, and at a fixed
    opponent's, since what follows those says more of who moved than of the board.
    """

    lambda_: float = 0.7
    quiet_only: bool = False
    """Leaves out boards with a capture pending, of which a search never asks Ṽ."""

    def __post_init__(self) -> None:
        if not 0 <= self.lambda_ <= 1:
            raise ValueError(f"λ must be from 0 to 1, not {self.lambda_}.")

    def __call__(self, traces: Traces, value: Value) -> Examples:
        searched, ends = traces.values.copy(), traces.ends
        searched[ends] = WON_VALUE * traces.results
        unknown = np.isnan(searched)
        if unknown.any():  # with no search, a board is worth the move that was played from it
            estimates = _estimates(traces, value)
            one_ply = 0.0 - np.roll(estimates, -1)
            one_ply[ends] = estimates[ends]
            searched[unknown] = one_ply[unknown]
        targets = _within_range(searched, traces)
        _blend_backwards(targets, traces.explored | ~traces.learns, traces.offsets, float(self.lambda_))
        if self.quiet_only:
            targets[~traces.quiet] = np.nan
        return Examples.of(traces, value, targets)

    def describe(self) -> dict[str, object]:
        return {"critic": "lambda", "lambda": self.lambda_, "quiet_only": self.quiet_only}


@kernel
def _blend_backwards(targets: Floats, stops: Bools, offsets: Ints, lambda_: float) -> None:
    for game in range(len(offsets) - 1):
        for board in range(offsets[game + 1] - 2, offsets[game] - 1, -1):
            if not stops[board]:
                targets[board] = (1 - lambda_) * targets[board] - lambda_ * targets[board + 1]
