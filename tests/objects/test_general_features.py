"""`cells`, `shapes` and `numbers`: what they find in a game, and that their kernels agree with their rows."""

import numpy as np
import pytest

import boardlearn as bl
from boardlearn.learners.convolution_table import rows_for
from boardlearn.play.workers import Threads
from boardlearn.training.plan import plan
from boardlearn.value.finding.find import find
from boardlearn.value.models import Convolutional
from boardlearn_envs import Game, Position, connect_four
from support import CLASSES, random_positions


def game_of(name):
    return Game.of(CLASSES.get(name, f"openspiel:{name}"))


@pytest.mark.parametrize(
    ("name", "shape", "kinds", "symmetries"),
    [
        ("Gomoku", (9, 9), 3, 8),
        ("Hex", (9, 9), 3, 2),  # its reflections swap the colours
        ("ConnectFour", (6, 7), 3, 2),
        ("Othello", (8, 8), 3, 4),  # the start is not its own image under a quarter turn
        ("Breakthrough", (8, 8), 3, 2),
        ("gomoku(size=5,connect=4)", (5, 5), 3, 8),
        ("checkers", (8, 8), 5, 1),
    ],
)
def test_a_board_and_its_symmetries_are_found(name, shape, kinds, symmetries):
    board = find(game := game_of(name)).board
    assert (board.shape, len(board.kinds), len(board.symmetries)) == (shape, kinds, symmetries)
    assert bl.features_for(game).name == "cells"


def test_a_packed_grid_is_a_board_too():
    board = find(connect_four).board
    assert (board.shape, len(board.kinds), len(board.symmetries)) == ((6, 7), 3, 2)


@pytest.mark.parametrize("name", ["Kalah", "Pig", "dots_and_boxes", "tic_tac_toe"])
def test_counts_and_small_boards_are_numbers(name):
    assert bl.features_for(game_of(name)).name == "numbers"


def test_a_rule_that_breaks_a_symmetry_is_noticed():
    class NoRisingDiagonals(CLASSES["Gomoku"]):
        def reach(self, row, column, down, right):
            return 0 if down == -right else super().reach(row, column, down, right)

    assert len(find(Game.of(NoRisingDiagonals)).board.symmetries) == 4


def random_value(game, name, *functions):
    features, rng = bl.features_for(game, name), np.random.default_rng(0)
    features = features.plus(*functions) if functions else features
    if name != "cells":
        return bl.Value(features, rng.normal(size=1 + len(features)))
    weights = rng.normal(0, 0.06, 1 + 16 * rows_for(features.grid, len(features), 16)).astype(np.float32)
    weights[:17] = 100, *[0] * 16  # the bound, and the row of empty windows
    return bl.Value(features, Convolutional(weights, 16, features.grid))


@pytest.mark.parametrize("name", ["cells", "shapes"])
def test_a_board_and_its_images_have_one_value(name):
    game, moves = game_of("Gomoku"), [(0, 1), (4, 4), (2, 7), (3, 3), (2, 6)]
    value, images = (
        random_value(game, name),
        [lambda r, c: (r, c), lambda r, c: (c, r), lambda r, c: (8 - r, c)],
    )
    values = [
        value(game.position(" ".join("{},{}".format(*image(*move)) for move in moves))) for image in images
    ]
    assert values == pytest.approx([values[0]] * 3, rel=1e-5)
    assert value(game.position("0,2 4,4 2,7 3,3 2,6")) != pytest.approx(values[0])


def test_sides_share_their_weights_where_the_board_turns_for_it():
    swapping = [name for name in CLASSES if (board := find(game_of(name)).board) and board.swap]
    assert swapping == ["Hex", "Othello", "Breakthrough"]
    game = game_of("Hex")
    value, other = random_value(game, "shapes"), Position(game, game.other_start())
    gained = value(other.play(9).play(65)) - value(other)  # 1 and 25, transposed
    assert gained == pytest.approx(value(game.position("1 25")) - value(game.position()))
    assert gained != 0


def test_what_is_learned_in_one_place_is_known_in_another():
    game = game_of("Gomoku")
    texts = "1,1 8,8 1,2", "4,5 8,0 4,6", "4,5 8,0 6,2", "4,5"
    X = bl.features_for(game, "shapes").rows(game.rows([game.position(text).state for text in texts]))
    here, there, apart, alone = (set(X[[row]].indices) for row in range(4))
    assert here & there - apart - alone


class WithAScore(CLASSES["ConnectFour"]):
    """It has a number that is not on the board, and a move that earns another."""

    def __init__(self):
        super().__init__()
        self.score = 0

    def play(self, column):
        super().play(column)
        self.score += column
        if column == 3 and self.winner is None:
            self.side = 1 - self.side


def choices(position):
    return len(position.legal_moves())


@pytest.mark.parametrize(
    ("rules", "name", "functions"),
    [
        (WithAScore, "shapes", ()),
        (CLASSES["Othello"], "shapes", ()),
        (CLASSES["Kalah"], "numbers", ()),
        (WithAScore, "cells", (choices,)),
        (CLASSES["Othello"], "cells", ()),
        ("openspiel:clobber", "cells", ()),  # whose commonest kind is one side's piece
    ],
    ids=lambda one: getattr(one, "__name__", None),
)
def test_a_search_values_boards_as_the_rows_do(rules, name, functions):
    value = random_value(game := Game.of(rules), name, *functions)
    player = bl.player(value, search="greedy")
    for position in random_positions(game, 2):
        worths = {}
        for move in position.legal_moves():
            after = position.play(move)
            worth = value.of_state(after.state) if after.outcome() is None else 1e15 * after.outcome()
            worths[move] = worth if after.turn == position.turn else -worth
        move, worth = player.decide(position, np.zeros(1, np.int64))
        assert [worth, worth] == pytest.approx([worths[move], max(worths.values())], abs=1e-3)
        analysed = {root.move: root.score for root in player.analyse(position).moves if abs(root.score) < 1e9}
        assert analysed == pytest.approx({move: worths[move] for move in analysed}, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "corner", "becomes"),
    [("Gomoku", 0, (0, 2, 1)), ("checkers", 63, (0, 2, 1, 4, 3))],
)
def test_the_second_side_sees_the_board_as_the_first_does(name, corner, becomes):
    likeness = find(game_of(name)).board.likeness
    assert (likeness.goes_to[0], likeness.becomes) == (corner, becomes)


@pytest.mark.parametrize(
    ("given", "features", "learner"),
    [
        ({}, "cells", "convolutional"),
        ({"channels": 32, "eta": 0.01}, "cells", "convolutional"),
        ({"preset": "strong"}, "cells", "convolutional"),
        ({"preset": "book"}, "shapes", "lms"),
        ({"hidden": 0}, "shapes", "lms"),
        ({"hidden": 8}, "shapes", "lms"),
        ({"coherence": True}, "shapes", "lms"),
        ({"learner": "gd"}, "shapes", "gd"),
        ({"learner": bl.LMS()}, "shapes", "lms"),
        ({"features": "cells", "hidden": 8}, "cells", "lms"),
        ({"features": "cells", "preset": "book"}, "cells", "lms"),
    ],
    ids=str,
)
def test_the_default_features_suit_the_model_that_is_asked_for(given, features, learner):
    settings = plan(game_of("ConnectFour"), given | {"monitor": []}, Threads(1)).settings.flat()
    assert (settings["features"], settings["learner"]) == (features, learner)


def test_a_convolutional_network_is_refused_without_its_cells():
    game = game_of("ConnectFour")
    with pytest.raises(ValueError, match="needs the features cells, not shapes"):
        bl.train(game, features="shapes", learner="convolutional")
    with pytest.raises(ValueError, match=r"channels = 32 would do nothing.*learner = convolutional"):
        bl.train(game, features="shapes", channels=32)
    other = bl.ConvolutionalNetwork(bl.features_for(game).grid._replace(shape=(7, 6), symmetries=()))
    with pytest.raises(ValueError, match="not made for the grid"):
        bl.train(game, learner=other, games=8, monitor=[])


def test_the_network_learns_more_from_its_games_than_the_line_does():
    game = game_of("Othello")
    network, line = (bl.train(game, features=name, games=2048, monitor=[]) for name in ("cells", "shapes"))
    assert bl.match(network.value, line.value, search="greedy", games=400).score > 0.6
