"""A plain feature that is compiled means what it means in Python."""

from pathlib import Path

import numpy as np
import pytest

import boardlearn as bl
from boardlearn_envs import Game, Position, checkers, connect_four
from support import CLASSES, random_positions

CENTRE = {10, 11, 14, 15, 18, 19, 22, 23}
WORTH = {square: square % 5 for square in range(1, 33)}


def men(squares, position):
    return squares - position.kings


def operators(b):
    ours = men(b.own, b)
    tests = (ours <= b.own) + 2 * (ours < b.own) + 4 * (b.kings == set()) + 8 * ours.isdisjoint(CENTRE)
    return tests + 16 * len((ours & {1, 2, 3, 4} | b.kings) ^ b.opposing.intersection(CENTRE)) + (not b.kings)


def comprehensions(b):
    ahead = {square + 4 for square in b.own if square < 29}
    ahead.add(7)
    rows = max([(square - 1) // 4 for square in men(b.own, b)], default=0) / 7
    return (
        rows + len(ahead & b.opposing) + len([s for s in b.own if s in CENTRE]) + min(s for s in b.opposing)
    )


def tables(b):
    return sum(WORTH[square] for square in b.own) + any(square > 30 for square in b.kings) + (99 in b.own)


def mobility(b):
    return len(b.legal_moves()) + 100 * (b.turn == "Black")


def seldom_overflows(b):
    return (1 << (70 if len(b.own) == 12 == len(b.opposing) and 1 not in b.own else 3)) % 1001


def columns(b):
    return (
        sum(4 - abs(column - 4) for column, row in b.own)
        + len(b.opposing & {(4, 1), (4, 2)})
        + ((0, 9) in b.own)
    )


def lead(b):
    return b.unwrapped.pits[b.unwrapped.side][6] + len(b.legal_moves())


def as_text(b):
    return str(sorted(b.own)).count("1")


@pytest.mark.parametrize(
    ("game", "functions"),
    [
        (checkers, [operators, comprehensions, tables, mobility, seldom_overflows]),
        (connect_four, [columns, mobility]),
        (CLASSES["Kalah"], [lead]),
    ],
    ids=["checkers", "connect-four", "class"],
)
def test_compiled_features_agree_with_python(game, functions):
    game = game if isinstance(game, Game) else Game.of(game)
    features = bl.Features.of(game, *functions)
    assert features.obstacle is None
    states = [position.state for position in random_positions(game, 30, seed=5)]
    shown = (Position(game, (*state[:-1], 0) if game.turns else state) for state in states)
    assert np.allclose(features.rows(states), [[function(one) for function in functions] for one in shown])


def test_a_function_as_a_value_is_compiled_and_sees_the_board_as_it_is():
    value = bl.player(operators, game=checkers).value
    assert not value.runs_in_python
    assert all(value(position) == operators(position) for position in random_positions(checkers, 3))


def test_compiled_or_not_they_learn_the_same(monkeypatch):
    six = bl.features_for(checkers, "six")
    compiled = bl.train(features=six.plus(tables), games=40, monitor=[])
    monkeypatch.setattr("numba.config.DISABLE_JIT", 1)
    in_python = bl.train(features=six.plus(tables), games=40, monitor=[])
    assert (compiled.value.runs_in_python, in_python.value.runs_in_python) == (False, True)
    assert compiled.value.weights == pytest.approx(in_python.value.weights)


def test_one_that_cannot_be_compiled_still_works_and_is_named(cli):
    features = bl.Features.of(checkers, tables, as_text)
    assert f"{__file__}, line {as_text.__code__.co_firstlineno + 1}: in `str(" in features.obstacle
    assert features.rows([checkers.start]).tolist() == [[tables(checkers.position()), 5]]
    Path("mine.py").write_text(
        "import boardlearn as bl\nfrom boardlearn_envs import checkers\n"
        "def odd(b):\n    return len(f'{len(b.own):b}')\nfeatures = bl.Features.of(checkers, odd)\n"
    )
    lines = cli.run("train", "--features", "mine.py:features", "--games", 2, "--no-monitor").err.splitlines()
    [line] = [line for line in lines if "run as Python" in line]
    assert "mine.py, line 4" in line


def test_each_of_two_lambdas_on_a_line_is_compiled_from_its_own_source():
    functions = lambda position: len(position.own), lambda position: 2 * len(position.opposing)
    for function, expected in zip(functions, (1, 6), strict=True):
        features = bl.Features.of(checkers, function)
        assert features.obstacle is None
        assert features.rows([checkers.position("B:W21,22,23:B1").state]).tolist() == [[expected]]
