"""The performance system: it plays the games."""
