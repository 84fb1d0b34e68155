"""A game as compiled code sees it: states as words, rules by their addresses, and random numbers."""
