import random
import threading
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import boardlearn as bl
from boardlearn.search.solver import Solver
from boardlearn.search.tables import DEPTH
from boardlearn_envs import IllegalMoveError, Position, checkers, connect_four, tictactoe
from support import ALL_GAMES, played, random_positions

WIN = 1e15


def minimax(position, value, depth):
    """No pruning and no draw rules. A forced capture is played out."""
    moves = position.legal_moves()
    if not moves:
        return position.outcome() * (WIN + depth)
    if depth <= 0 and "x" not in str(moves[0]):
        return value(position)
    return max(-minimax(position.play(move), value, depth - 1) for move in moves)


def decide(player, position):
    return player.decide(position, np.zeros(1, np.int64))


@pytest.mark.parametrize("game", [game for game in ALL_GAMES if not game.dice], ids=repr)
@pytest.mark.parametrize(("depth", "every"), [(1, 2), (2, 5), (4, 29)])
def test_alpha_beta_is_plain_minimax(game, depth, every):
    features = bl.features_for(game)
    value = bl.Value(features, np.random.default_rng(depth).normal(size=len(features) + 1))
    for position in list(random_positions(game, 4 if game is not checkers else 2))[1::every]:
        move, found = decide(bl.player(value, search=depth), position)
        best = minimax(position, value, depth)
        assert found == pytest.approx(best, rel=0, abs=1e-9)
        assert -minimax(position.play(move), value, depth - 1) == best


@pytest.mark.parametrize("search", ["greedy", 3, "500nodes", "5ms"])
@pytest.mark.parametrize("size", [-1e300, 0, 1e300])
def test_a_win_outranks_any_value(search, size):
    value = bl.Value(bl.features_for(connect_four), np.full(7, size))
    assert str(bl.player(value, search=search).choose(connect_four.position("121212"))) == "1"


@pytest.mark.parametrize("search", ["greedy", 2])
def test_equal_moves_are_chosen_evenly(search):
    player = bl.player(bl.Value(bl.features_for(checkers)), search=search)
    counts = Counter(player.choose(checkers.position()) for _ in range(1400))
    assert len(counts) == 7
    assert all(150 < count < 250 for count in counts.values())


@pytest.mark.parametrize("name", ["random", "material@2", "mcts@20"])
def test_a_seed_fixes_a_players_choices(name):
    def choices(seed):
        player = bl.player(name, seed=seed)
        return [player.choose(checkers.position()) for _ in range(20)]

    assert choices(1) == choices(1) != choices(2)


def test_material_counts_a_king_as_140():
    assert bl.player("material").value(checkers.position("B:W30:BK1,2")) == 140


def test_the_perfect_player_never_loses():
    result = bl.match("perfect", "mcts@30", game=tictactoe, games=100)
    assert result.losses == 0 < result.wins


def test_mcts_grows_stronger_with_playouts():
    assert bl.match("mcts@400", "mcts@20", game=connect_four, games=60).score > 0.8
    assert bl.match("mcts@50", "random", game=checkers, games=20).score > 0.9
    assert bl.match("mcts@2000", "perfect", game=tictactoe, games=40).score > 0.48


def test_the_engine_finds_the_true_value_of_tictactoe_boards():
    engine = bl.player(bl.Value(bl.features_for(tictactoe)), search="20000nodes")
    verdict = Solver(tictactoe).verdict
    for position in random_positions(tictactoe, 30):
        move, found = decide(engine, position)
        assert np.sign(found) == verdict(position.state).points == -verdict(position.play(move).state).points


def test_the_engine_solves_connect_four_endings_as_brute_force_does():
    engine, careful = (
        bl.player("handset@300000nodes", game=connect_four),
        bl.player("handset@2", game=connect_four),
    )
    rng, solved = random.Random(0), 0
    while solved < 15:
        position = connect_four.position("".join(rng.choices("1234567", k=4)))
        while position.outcome() is None and len(position.moves) < 30:
            position = position.play(careful.choose(position))
        if position.outcome() is None:
            verdict, (move, found) = Solver(connect_four).verdict, decide(engine, position)
            assert (
                found == 0
                if verdict(position.state).points == 0
                else found * verdict(position.state).points > WIN / 2
            )
            assert -verdict(position.play(move).state).points == verdict(position.state).points
            solved += 1


def test_the_table_lets_the_engine_see_two_kings_beat_one():
    """Kings transpose so often that without sound bounds ten times the nodes are too few."""
    assert decide(bl.player("material@400000nodes"), checkers.position("B:WK32:BK14,K15"))[1] > WIN / 2


def test_the_engine_outplays_four_plies_with_the_same_weights():
    assert bl.match("handset@3000nodes", "handset@4", games=60).score > 0.65


def test_the_engine_takes_a_repetition_when_behind():
    start = "B:WK28,K31,K32:BK1"
    assert decide(bl.player("material@3000nodes"), checkers.position(start))[1] < -200
    move, found = decide(
        bl.player("material@3000nodes"), played(checkers, "1-5 28-24 5-1 24-28 1-5 28-24", start)
    )
    assert (str(move), found) == ("5-1", 0)


def test_the_engine_moves_a_man_before_the_eightieth_ply():
    position = checkers.position("B:WK32:BK1,K2,12")
    idle = Position(checkers, position.state, _earlier=tuple((1, n, 0, n % 2) for n in range(79)))
    assert str(bl.player("material@3000nodes").choose(idle)) == "12-16"


def engine_with(name, **pruning):
    return replace(bl.player(name), game=replace(checkers, pruning=checkers.pruning._replace(**pruning)))


@pytest.mark.parametrize("off", [{"cut_margin": np.inf}, {"full_moves": 256}], ids=["ProbCut", "reductions"])
def test_each_kind_of_pruning_takes_the_engine_deeper(off):
    def plies(**pruning):
        engine, total = engine_with("pretrained@20000nodes", **pruning), 0
        for position in list(random_positions(checkers, 3))[::4]:
            agent = engine.agent()
            engine.search.choose(agent, position, np.zeros(1, np.int64))
            total += agent.memory[DEPTH] * (len(position.legal_moves()) > 4 and len(position.opposing) > 4)
        return total

    assert plies() > 1.03 * plies(**off)


def test_a_lead_fades_while_nothing_happens():
    position = checkers.position("B:WK32:BK1,K2")
    idle = Position(checkers, position.state, _earlier=tuple((1, n, 0, n % 2) for n in range(39)))
    assert decide(engine_with("material@1nodes", fade=0.0), idle)[1] == 140
    assert decide(bl.player("material@1nodes"), idle)[1] == 140 * (1 - 0.25 * 40 / 80)


def test_threads_can_share_an_engine():
    engine, chosen = bl.player("handset@20000nodes", game=connect_four), []
    threads = [
        threading.Thread(
            target=lambda text=text: chosen.append((text, str(engine.choose(connect_four.position(text)))))
        )
        for text in ("12121", "76767") * 4
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(chosen) == [("12121", "1")] * 4 + [("76767", "7")] * 4


@pytest.mark.parametrize(
    ("name", "game", "cause"),
    [
        ("material", tictactoe, "tictactoe has no material player"),
        ("handset@0", checkers, "from 1 to 20 plies"),
        ("handset@9999999ms", checkers, "from 1 to 60,000 ms"),
        ("handset@", checkers, "is no search"),
        ("random@4", checkers, "does not search"),
        ("mcts@greedy", checkers, "playouts"),
        ("handest", checkers, "'handest' is no player"),
    ],
)
def test_a_bad_player_is_named(name, game, cause):
    with pytest.raises(ValueError, match=cause):
        bl.player(name, game=game)


@pytest.mark.parametrize("name", ["random", "handset", "perfect"])
def test_no_player_moves_in_a_finished_game(name):
    with pytest.raises(IllegalMoveError, match="the game is over"):
        bl.player(name, game=tictactoe).choose(tictactoe.position("14253"))
