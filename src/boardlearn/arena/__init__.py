"""Matches between players, and their ratings."""
