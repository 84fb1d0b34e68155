"""A training run: its settings, the measuring and saving around the loop, and its folder."""
