"""Ways to choose a move. Each is compiled code that knows a game and a Ṽ only by their addresses."""
