"""Learns checkers through `env.step`: episodes are recorded as traces for the usual critic and learner."""

import gymnasium
import running

import boardlearn as bl
from boardlearn_envs import checkers


def main(rounds: int = 10, episodes: int = 50, seed: int = 0) -> None:
    env = bl.RecordTraces(gymnasium.make("boardlearn_envs:boardlearn/Checkers-v0"))
    board = env.unwrapped
    critic, learner, value = bl.SuccessorCritic(), bl.LMS(), bl.Value(bl.features_for(checkers))
    env.reset(seed=seed)

    for round_ in range(rounds):
        agent, total = bl.player(value, search="greedy", seed=seed + round_), 0.0
        while env.episodes < episodes:
            for action in board.actions_for(agent.choose(board.position)):
                _, reward, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                total += reward
                env.reset()
        examples = critic(env.take_traces(), value)
        learner.partial_fit(examples.X, examples.y)
        value = value.with_weights(learner.intercept_, learner.coef_)
        print(f"Round {round_ + 1}: mean reward {total / episodes:+.2f}")
    print(value)


if __name__ == "__main__":
    running.run(main)
