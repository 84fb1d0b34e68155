"""Gymnasium and PettingZoo environments, over one batch of games."""
