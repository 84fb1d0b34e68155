"""OpenSpiel's own states are the truth."""

import random

import pyspiel
import pytest

import boardlearn as bl
from boardlearn_envs import BoardEnv, Game, aec

KINDS = pyspiel.GameType
LEARNABLE = sorted(
    kind.short_name
    for kind in pyspiel.registered_games()
    if kind.default_loadable
    and (kind.dynamics, kind.utility) == (KINDS.Dynamics.SEQUENTIAL, KINDS.Utility.ZERO_SUM)
    and kind.information == KINDS.Information.PERFECT_INFORMATION
    and kind.min_num_players <= 2 <= kind.max_num_players
    and not kind.short_name.startswith("python_")
)


def test_there_are_many():
    assert len(LEARNABLE) >= 35


@pytest.mark.parametrize("name", LEARNABLE)
def test_a_game_keeps_its_rules(name):
    game, rng = Game.of(f"openspiel:{name}"), random.Random(0)
    state, position = pyspiel.load_game(name).new_initial_state(), game.position()
    while not state.is_terminal() and state.move_number() < 120:
        if state.is_chance_node():
            assert position.chances() == {str(action): chance for action, chance in state.chance_outcomes()}
            position = position.roll(str(action := rng.choice(state.legal_actions())))
        else:
            assert sorted(move.value for move in position.legal_moves()) == state.legal_actions()
            assert position.turn == game.sides[state.current_player()]
            position = position.play(action := rng.choice(state.legal_actions()))
        state.apply_action(action)
    assert position.unwrapped.history() == state.history()
    assert position.outcome() == (state.returns()[position.state[-1]] if state.is_terminal() else None)
    assert game.position(str(position)) == position


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("kuhn_poker", "hidden information"),
        ("goofspiel", "simultaneous"),
        ("catch", "1 player, and not two"),
        ("pig(players=3)", "3 players"),
        ("pentagon", "Did you mean pentago"),
        ("hex(size=3)", "Unknown parameter 'size'"),
        ("hex(board_size=", "cannot make"),
    ],
)
def test_any_other_is_refused_with_the_reason(name, cause, capfd):
    with pytest.raises(ValueError, match=cause):
        Game.of(f"openspiel:{name}")
    assert capfd.readouterr().err == ""


def test_a_person_reads_openspiels_text():
    position = Game.of("openspiel:chess").position("e4 d5 exd5")
    assert position.diagram().startswith("rnbqkbnr/ppp1pppp/8/3P4/")
    assert Game.of("openspiel:pig").position("roll").roll("2").summary().endswith("to play Roll 3")


def test_it_is_solved_and_is_an_environment():
    game = Game.of("openspiel:nim(pile_sizes=1;2;4,is_misere=false)")
    assert bl.player("perfect", game=game).choose(game.position()).text == "pile:3,_take:1;"
    env = BoardEnv("openspiel:tic_tac_toe", side=0)
    env.reset(seed=0)
    assert env.step(4)[0][9 * 2 + 4] == 1
    assert aec.env("openspiel:tic_tac_toe").action_space("player_0").n == 9


def test_its_weights_need_no_game_to_be_named(cli):
    name = "openspiel:pig(winscore=8)"
    folder = cli.report("train", name, "--games", 8, "--round-size", 8, "--no-monitor")["weights"].rpartition(
        "/"
    )[0]
    assert folder == "runs/pig-winscore-8-1"
    assert bl.load(folder).game is Game.of(name)
    assert cli.report("train", "--resume", "--games", 16, "--out", folder)["games"] == 16
    with pytest.raises(ValueError, match=r"weights for openspiel:pig\(winscore=8\), not for"):
        bl.load(folder, game="openspiel:pig(winscore=9)")
