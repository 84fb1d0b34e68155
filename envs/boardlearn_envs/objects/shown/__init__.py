"""How the board of a class, or of OpenSpiel's game, is shown to a person.

Such a game does not say how to draw it. Random games suggest whose each piece is, what its moves call each
cell, and which way up its own diagram has the board. None of this decides which moves are legal.
"""
