"""What the page is told. It knows no rules: a move is the cells to click, counted row by row from 0."""

import datetime
from collections import Counter
from itertools import chain, pairwise

from boardlearn.pdn import write_game
from boardlearn_envs import Game, Move, Position, checkers
from boardlearn_envs.drawing import cells, drops_pieces, labels, svg
from boardlearn_envs.jit import kernel
from boardlearn_envs.rules import ACTION, NO_MOVE, PARTWAY, State

_action, _partway = ACTION.call, PARTWAY.call


def layout(game: Game) -> dict[str, object]:
    return {
        "game": game.name,
        "sides": game.sides,
        "columns": len(game.grid[0]),
        "labels": list(chain(*labels(game))),
        "turns": game.turns,
        "drops": drops_pieces(game),
    }


def view(position: Position, flipped: bool) -> dict[str, object]:
    game, over = position.game, position.outcome() is not None
    last = _path(position.history()[-2], position.moves[-1]) if position.moves else []
    paths = {move: _path(position, move) for move in ([] if over else position.legal_moves())}
    starts = Counter(tuple(path[:n]) for path in paths.values() for n in range(1, len(path) + 1))
    moves = [
        {
            "text": move.text,
            "path": path if starts[tuple(path)] == 1 else [],  # a move that clicks cannot tell gets a button
            "partway": [svg(game, state, flipped=flipped) for state in _between(position, move)],
        }
        for move, path in paths.items()
    ]
    pieces = [
        "" if not cell or cell.colour is None else game.sides[cell.colour] + " king" * cell.crowned
        for cell in chain(*cells(game, position.state))
    ]
    return {
        "text": str(position),
        "board": svg(game, position.state, flipped=flipped, marked=last),
        "pieces": pieces,
        "turn": position.state[3],
        "summary": position.summary(),
        "over": over,
        "last": last,
        "moves": moves,
    }


def record(position: Position, players: list[str]) -> dict[str, object]:
    """The game as a file."""
    game = position.game
    if game is checkers:
        tags = {"Event": "boardlearn play", "Date": f"{datetime.date.today():%Y.%m.%d}"}
        text = write_game(position, tags | dict(zip(game.sides, players, strict=True)))
        return {"name": "checkers.pdn", "text": text}
    moves = " ".join(map(str, position.moves))
    return {"name": f"{game.name}.txt", "text": f"{position.origin}\n{moves}\n".lstrip()}


@kernel
def _after_hops(action: int, partway: int, state: State, move: int, hops: int) -> tuple[bool, State]:
    """Whether the move goes on after so many hops, and if so the board by then."""
    if _action(action, (state, move, hops)) == NO_MOVE:
        return False, state
    own, foes, crowns, _ = _partway(partway, (state, move, hops))
    return True, (own, foes, crowns, state[3])


def _between(position: Position, move: Move) -> list[State]:
    """The boards in the middle of a multiple jump."""
    boards: list[State] = []
    addresses = position.game.hop_addresses
    while position.game.hops:
        goes_on, board = _after_hops(*addresses, position.state, move.code, len(boards) + 1)
        if not goes_on:
            break
        boards.append(board)
    return boards


def _path(position: Position, move: Move) -> list[int]:
    """The cell that the piece leaves, if any, and each on which it lands. Empty if that is not clear."""
    states = position.state, *_between(position, move), position.play(move).state
    boards = [_colours(position.game, state) for state in states]
    mover = position.state[3]
    left = [at for at, colour in boards[0].items() if colour == mover and at not in boards[1]]
    landings = [[at for at in after if at not in before] for before, after in pairwise(boards)]
    return [*left, *chain(*landings)] if len(left) <= 1 and all(len(at) == 1 for at in landings) else []


def _colours(game: Game, state: State) -> dict[int, int]:
    numbered = enumerate(chain(*cells(game, state)))
    return {at: cell.colour for at, cell in numbered if cell and cell.colour is not None}
