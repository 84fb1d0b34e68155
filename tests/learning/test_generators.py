from collections import Counter

import pytest

import boardlearn as bl
from boardlearn_envs import Position, checkers, tictactoe
from support import ALL_GAMES

GENERATORS = [
    bl.InitialBoard(),
    bl.RandomOpenings(),
    bl.RandomOpenings(50),
    bl.RandomBoards(),
    bl.UnplayedMoves(),
]


def propose(generator, game, traces=None, size=50, **place):
    states = generator.propose(bl.Value(bl.features_for(game)), traces, bl.Round(size, **place))
    return [Position(game, tuple(state)) for state in states.tolist()]


@pytest.mark.parametrize("game", ALL_GAMES, ids=repr)
@pytest.mark.parametrize("generator", GENERATORS, ids=repr)
def test_every_board_is_legal_and_has_a_move(generator, game):
    earlier = bl.SelfPlay().play(bl.Value(bl.features_for(game)), [game.position()] * 5, bl.Round(5))
    boards = propose(generator, game, earlier, size=20)
    assert len(boards) == 20
    assert all(board.outcome() is None and game.position(str(board)) == board for board in boards)


def test_the_books_generator_gives_the_initial_board():
    assert set(propose(bl.InitialBoard(), checkers)) == {checkers.position()}


def test_random_openings_are_evenly_spread():
    counts = Counter(map(str, propose(bl.RandomOpenings(1), tictactoe, size=1800)))
    assert sorted(counts) == list("123456789")
    assert all(150 < count < 250 for count in counts.values())


def test_random_boards_come_from_every_stage_of_a_game():
    assert {len(str(board)) for board in propose(bl.RandomBoards(), tictactoe, size=300)} == set(range(9))


def test_each_round_and_seed_has_its_own_boards():
    def boards(**place):
        return propose(bl.RandomOpenings(), checkers, **place)

    assert boards(first=50) == boards(first=50) != boards(first=100) != boards(first=100, seed=1)


def test_an_unplayed_move_leaves_an_earlier_game():
    end = tictactoe.position("14253")
    others = {board.play(move) for board in end.history()[:-1] for move in board.legal_moves()}
    expected = {board for board in others - set(end.history()) if board.outcome() is None}
    boards = propose(bl.UnplayedMoves(), tictactoe, bl.Traces.from_positions([end]), size=2000)
    assert set(boards) == expected | {tictactoe.position()}
