"""Learning against a fixed opponent."""

import gymnasium
import pytest

import boardlearn as bl
from boardlearn_envs import checkers


def score(value, search, opponent):
    return bl.match(bl.player(value, search=search), opponent, games=200).score


@pytest.mark.parametrize("opponent", ["random", "material@2"])
@pytest.mark.parametrize("critic", ["successor", bl.LambdaCritic(), bl.LambdaCritic(1.0)], ids=str)
def test_a_fixed_opponent_teaches_winning(opponent, critic):
    value = bl.train(checkers, opponent=opponent, critic=critic, games=10_000, seed=5, monitor=[]).value
    assert score(value, "greedy", "random") > 0.95
    assert score(value, 4, "material@4") > 0.35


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
