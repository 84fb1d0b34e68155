"""A game as Python sees it: `Game` with its parts, `Position` and `Move`."""
