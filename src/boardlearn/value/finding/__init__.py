"""Finds a game's numbers, board and symmetries, by playing random games.

The features `cells`, `shapes`, `numbers` and `windows` are built from the result, `Findings`. It is saved
with the weights, so a finder here can be improved without changing what saved weights mean.
"""
