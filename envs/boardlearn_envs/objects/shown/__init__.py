"""How the board of a user's class, or of an OpenSpiel game, is shown to a person.

Such a game does not say how to draw it. So random games are played to guess which side owns each piece, what
the moves call each cell, and which way up the game's own diagram has the board. None of these guesses decides
which moves are legal.
"""
