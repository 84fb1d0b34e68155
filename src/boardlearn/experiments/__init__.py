"""Comparing designs: each is trained on several seeds, and the trained players meet in matches."""

SEEDS = 6  # of each design, by default. It is here so that `--help` can show it without importing NumPy.
