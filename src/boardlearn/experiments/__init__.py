"""Comparing designs: each is trained on several seeds, and the results meet."""
