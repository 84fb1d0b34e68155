import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boardlearn.learners import ConvergenceWarning, ConvolutionalNetwork, NormalEquation
from boardlearn.learners.convolution import arrange
from boardlearn.learners.windows import Grid, centred_windows, without_images


def images_of(cells):
    """The turns and reflections that keep an array's shape."""
    turned = (np.rot90(side, turns) for side in (cells, cells.T) for turns in range(4))
    return [image for image in turned if image.shape == cells.shape]


def grid_of(height, width, kinds):
    numbers = np.arange(height * width).reshape(height, width)
    return Grid((height, width), kinds, tuple(tuple(one.ravel().tolist()) for one in images_of(numbers)))


def rows_of(boards, kinds, *others):
    flat = np.reshape(boards, (len(boards), -1))
    return np.column_stack([*(flat == kind for kind in range(1, kinds)), np.zeros(len(flat)), *others])


GRID, RNG = grid_of(5, 5, 3), np.random.default_rng(0)
BOARDS = RNG.choice(3, (6000, 5, 5), p=[0.5, 0.4, 0.1])
X, NOISE = rows_of(BOARDS, 3), RNG.normal(size=6000)


def test_arrangements_are_counted_as_burnsides_lemma_counts_them():
    assert without_images(3, grid_of(3, 3, 3).symmetries).max() + 1 == 2862  # OEIS A054247 has 102 for two
    assert without_images(2, grid_of(3, 3, 2).symmetries).max() + 1 == 102


@settings(max_examples=12)
@given(st.integers(4, 6), st.integers(4, 6), st.sampled_from([2, 4, 7, 13]), st.integers(0, 99))
def test_a_cell_looks_up_the_same_rows_as_its_image_and_sees_its_neighbours(height, width, kinds, seed):
    centred = centred_windows(grid_of(height, width, kinds))
    board = np.random.default_rng(seed).integers(kinds, size=(height, width))

    def rows(cells):
        arrange(centred.windows, cells.ravel(), numbers := np.empty_like(centred.windows.starts))
        return np.sort(centred.rows[numbers].reshape(height * width, -1))

    places = np.arange(height * width).reshape(height, width)
    for image, moved in zip(images_of(board), images_of(places), strict=True):
        assert np.array_equal(rows(image), rows(board)[moved.ravel()])
    changed = board.copy()
    changed[0, 0] = (board[0, 0] + 1) % kinds
    differs = (rows(changed) != rows(board)).any(axis=1).reshape(height, width)
    assert differs[:2, :2].all()
    assert not differs[1, 2]


def test_it_sees_two_lines_cross_where_a_line_cannot():
    own, middle = BOARDS == 1, np.s_[:, 2, 2]
    across, down = own[:, 2, 0] & own[:, 2, 4], own[:, 0, 2] & own[:, 4, 2]
    y = np.where((across != down) & ~own[middle], 1.0, -1.0)
    with pytest.warns(ConvergenceWarning):
        network = ConvolutionalNetwork(GRID, max_iter=5).fit(X[:5000], y[:5000])
    assert network.score(X[5000:], y[5000:]) > 0.8
    assert NormalEquation().fit(X[:5000], y[:5000]).score(X[5000:], y[5000:]) < 0.4
    assert network.predict(rows_of(images_of(BOARDS[0]), 3)) == pytest.approx(
        network.predict(X[:1])[0], abs=1e-5
    )


@pytest.mark.parametrize("unit", [1e-6, 1, 1e9])
def test_a_feature_beside_the_board_is_learned_in_any_unit(unit):
    rows, y = rows_of(BOARDS, 3, unit * NOISE), 100 * np.tanh(NOISE)
    network = ConvolutionalNetwork(GRID).fit(rows[:5000], y[:5000])
    assert network.converged_
    assert network.score(rows[5000:], y[5000:]) > 0.8
    assert np.abs(network.predict(rows)).max() <= 100


def test_its_state_goes_on_exactly_and_a_refused_call_changes_nothing():
    first, second = ConvolutionalNetwork(GRID).partial_fit(X[:500], NOISE[:500]), ConvolutionalNetwork(GRID)
    second.set_state(first.get_state())
    with pytest.raises(ValueError, match="use a larger unit"):
        second.partial_fit(X * 1e30, NOISE)
    with pytest.raises(ValueError, match="another grid or other channels"):
        second.set_params(channels=32).partial_fit(X, NOISE)
    second.set_params(channels=16)
    assert np.array_equal(*(one.partial_fit(X, NOISE).predict(X) for one in (first, second)))


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        (ConvolutionalNetwork((5, 5)), "features.grid"),
        (ConvolutionalNetwork(GRID, channels=20), "16, 32 or 64"),
        (ConvolutionalNetwork(GRID, eta=-1), "above 0"),
        (ConvolutionalNetwork(grid_of(6, 6, 3)), "needs 72 for its cells"),
    ],
)
def test_a_bad_setting_is_named(network, cause):
    with pytest.raises(ValueError, match=cause):
        network.partial_fit(X, NOISE)
