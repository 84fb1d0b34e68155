from collections import Counter

import numpy as np
import pytest

import boardlearn as bl
from boardlearn.search.nodes import USED
from boardlearn.search.solver import Solver
from boardlearn_envs import Game, Position, checkers, connect_four, tictactoe
from support import CLASSES, best_first, played, random_positions

WIN = 1e15


def decide(player, position):
    return player.decide(position, np.zeros(1, np.int64))


def test_it_finds_the_true_value_of_tictactoe_boards():
    player, verdict = best_first(bl.Value(bl.features_for(tictactoe)), 10**6), Solver(tictactoe).verdict
    for position in random_positions(tictactoe, 30):
        move, found = decide(player, position)
        assert verdict(position.state).points == -verdict(position.play(move).state).points
        assert np.sign(found) == verdict(position.state).points


@pytest.mark.parametrize("size", [-1e300, 0, 1e300])
def test_a_win_outranks_any_value_and_a_loss_is_put_off(size):
    player = best_first(bl.Value(bl.features_for(connect_four), np.full(7, size)), 2000)
    move, found = decide(player, connect_four.position("121212"))
    assert (str(move), found) == ("1", WIN)
    assert str(player.choose(connect_four.position("12121"))) == "1"


def test_it_knows_the_draw_rules():
    material, start = bl.player("material").value, "B:WK28,K31,K32:BK1"
    assert decide(best_first(material, 3000), checkers.position(start))[1] < -100
    move, found = decide(best_first(material, 3000), played(checkers, "1-5 28-24 5-1 24-28 1-5 28-24", start))
    assert (str(move), found) == ("5-1", 0)
    position = checkers.position("B:WK32:BK1,K2,12")
    idle = Position(checkers, position.state, _earlier=tuple((1, n, 0, n % 2) for n in range(79)))
    assert str(best_first(material, 3000).choose(idle)) == "12-16"


def test_it_grows_stronger_with_nodes():
    value = bl.player("pretrained", game=connect_four).value
    assert bl.match(best_first(value, 3000), best_first(value, 30), games=100).score > 0.6


def test_a_full_memory_ends_a_search_and_is_then_cleared(monkeypatch):
    monkeypatch.setattr("boardlearn.search.best_first.MOST_WORDS", 5000)
    player = best_first(bl.player("handset", game=connect_four).value, 10**9)
    agent, stream = player.agent(), np.zeros(1, np.int64)
    for position in random_positions(connect_four, 3):
        assert player.search.choose(agent, position, stream)[0] in position.legal_moves()
        assert agent.to_clear + agent.memory[USED] <= len(agent.memory)


def test_equal_moves_are_all_chosen():
    player = best_first(bl.Value(bl.features_for(checkers)), 1)
    firsts = Counter(player.analyse(checkers.position(), varied=True).moves[0].move for _ in range(100))
    assert len(firsts) == 7


@pytest.mark.parametrize(
    ("name", "features", "title"),
    [
        ("ConnectFour", "cells", "best-first"),
        ("ConnectFour", "shapes", "engine"),
        ("Breakthrough", "shapes", "best-first"),
        ("Kalah", "numbers", "engine"),
        ("Pig", "numbers", "best-first"),
    ],
)
def test_a_budget_goes_to_the_stronger_search_and_an_explanation_names_it(name, features, title):
    value = bl.train(Game.of(CLASSES[name]), features=features, games=16, monitor=[]).value
    position = list(random_positions(value.game, 1))[3]
    why = bl.explain(bl.player(value, search="300nodes"), position)
    assert (why.search, why.as_dict()["search"], why.player) == (title, title, "Ṽ@300nodes")
    assert title in why.move_chart()[0]
    assert why.line[0] == why.moves[0].move
    assert bl.player(value, search="1ms").search.title == title


def test_a_blank_value_keeps_the_engine():
    assert bl.player("untrained@300nodes", game=CLASSES["Breakthrough"]).search.title == "engine"
