"""How the engine lays out its agent's memory: counters, its path, the history table and transpositions."""

MAX_HEIGHT = 120  # plies below the root
PAST = 128  # boards before the root that are checked for repetition
HISTORY_BITS = 12

NODES, NEXT_CHECK, LIMIT, STOPPED, ROOT_MOVE, DEPTH = range(1, 7)  # word 0 is every agent's WORK
PATH = 8 + PAST  # the key of the board at each height, with the game's past below it
HISTORY = PATH + MAX_HEIGHT
TABLE = HISTORY + (1 << HISTORY_BITS)


def memory_for(nodes: int) -> int:
    """Words for a search of about this many nodes a move: at most 64 MB."""
    return TABLE + (2 << min(max(nodes.bit_length(), 8), 22))
