"""Players, the one runner of games, and the threads or cluster on which it runs."""
