"""Showing a person what a player sees and learns."""
