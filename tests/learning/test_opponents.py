"""Learning against a fixed opponent."""

import gymnasium
import numpy as np
import pytest

import boardlearn as bl
from boardlearn_envs import backgammon, checkers, tictactoe


def score(value, search, opponent):
    return bl.match(bl.player(value, search=search), opponent, games=200).score


@pytest.mark.parametrize("opponent", ["random", "material@2"])
@pytest.mark.parametrize("critic", ["successor", bl.LambdaCritic(), bl.LambdaCritic(1.0)], ids=str)
def test_a_fixed_opponent_teaches_winning(opponent, critic):
    value = bl.train(checkers, opponent=opponent, critic=critic, games=10_000, seed=5, monitor=[]).value
    assert score(value, "greedy", "random") > 0.95
    assert score(value, 4, "material@4") > 0.35


@pytest.mark.parametrize("hidden", [4, 32])
@pytest.mark.parametrize("opponent", ["random", "handset@greedy"])
def test_a_network_learns_from_a_fixed_opponent_on_every_seed(opponent, hidden):
    settings = {"features": "board", "hidden": hidden, "opponent": opponent, "games": 2048, "monitor": []}
    for seed in range(3):
        assert score(bl.train(checkers, seed=seed, **settings).value, 1, "random") > 0.9


def test_an_opponents_board_is_worth_its_best_move_whichever_it_plays():
    lessons = []
    bl.train(tictactoe, opponent="random", games=256, round_size=128, monitor=[], callback=lessons.append)
    value, traces = lessons[0].value, lessons[1].traces
    for board in np.flatnonzero(~traces.learns & (traces.moves >= 0)):
        position = traces.position(board)
        nexts = [position.play(move) for move in position.legal_moves()]
        if not any(after.is_final for after in nexts):
            assert traces.values[board] == pytest.approx(max(-value(after) for after in nexts))


def test_with_dice_the_weights_do_not_depend_on_the_workers():
    settings = {"opponent": "random", "hidden": 0, "games": 32, "round_size": 16, "monitor": []}
    one, two = (bl.train(backgammon, workers=workers, **settings).value.weights for workers in (1, 2))
    assert np.array_equal(one, two)


def test_the_outcome_critic_refuses_unequal_players_before_anything_is_written(cli, tmp_path):
    assert "outcome critic" in cli.refusal("train", "--opponent", "random", "--critic", "outcome")
    assert list(tmp_path.iterdir()) == []


def test_recorded_episodes_teach_both_sides_boards():
    env = bl.RecordTraces(gymnasium.make("boardlearn/Checkers-v0"))
    _, info = env.reset(seed=0)
    while not env.episodes:
        *_, info = env.step(env.action_space.sample(info["action_mask"]))
    traces, value = env.take_traces(), bl.Value(bl.features_for(checkers))
    assert len(bl.SuccessorCritic()(traces, value)) == len(bl.LambdaCritic()(traces, value)) == traces.plies
    with pytest.raises(ValueError, match="fixed opponent"):
        bl.OutcomeCritic()(traces, value)
