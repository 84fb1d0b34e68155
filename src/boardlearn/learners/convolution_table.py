"""Where each of a convolutional network's weights lies in its table, which has a column for each channel.

First come the rows that the cells look up, then a row for each feature that is not on the board, and then the
heads. A head turns the pooled sums into h. It has four rows (BIASES, OUTPUTS, SKIPS and INTERCEPT), and then,
from INPUTS on, a row for each channel.
"""

import numpy as np

from boardlearn.learners.inputs import Singles
from boardlearn.learners.windows import Grid, centred_windows

STAGES = 8  # of a game, by the number of pieces. Each has a head for each side to move.
HEADS = 2 * STAGES
BIASES, OUTPUTS, SKIPS, INTERCEPT, INPUTS = range(5)


def first_head(grid: Grid, features: int) -> int:
    """The row at which the heads begin."""
    return len(centred_windows(grid).cores) + features - grid.columns


def head_rows(channels: int) -> int:
    return INPUTS + channels


def rows_for(grid: Grid, features: int, channels: int) -> int:
    """The number of rows in a network's table."""
    return first_head(grid, features) + HEADS * head_rows(channels)


def floors_of(channels: int) -> Singles:
    """The least value of each of a cell's channels: 0 for a rectified one.

    A quarter of the channels have no real floor. They are linear, and so can never die.
    """
    return np.where(np.arange(channels) < channels // 4, -1e30, 0).astype(np.float32)
