"""`aec.env(game)` makes a PettingZoo environment. It stands apart because PettingZoo is optional."""

from boardlearn_envs.adapters.aec import BoardAEC, env

__all__ = ["BoardAEC", "env"]
