"""What the page is told. It knows no rules: a move is the cells to click, counted row by row from 0."""

import datetime
from collections import Counter
from itertools import chain, pairwise

from boardlearn.pdn import write_game
from boardlearn_envs import Game, Move, Position, checkers
from boardlearn_envs.grid import Cell
from boardlearn_envs.hops import board_after
from boardlearn_envs.rules import State


def check_playable(game: Game) -> None:
    if game.dice:
        raise ValueError(f"The page cannot roll dice, so it cannot play {game.name}.")
    if not game.layout or game.draw:
        raise ValueError(f"The page plays on the usual picture of a grid, which {game.name} does not have.")


def layout(game: Game) -> dict[str, object]:
    return {
        "game": game.name,
        "sides": game.sides,
        "columns": len(game.grid[0]),
        "labels": list(chain(*game.cell_labels)),
        "turns": game.turns,
        "drops": game.drops,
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
            "partway": [game.svg_of(state, flipped=flipped) for state in _between(position, move)],
        }
        for move, path in paths.items()
    ]
    pieces = [
        "" if not cell or cell.colour is None else game.sides[cell.colour] + " king" * cell.crowned
        for cell in _cells(game, position.state)
    ]
    return {
        "text": str(position),
        "board": game.svg_of(position.state, flipped=flipped, marked=last),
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


def _cells(game: Game, state: State) -> list[Cell | None]:
    return list(chain(*game.layout.cells(state))) if game.layout else []


def _between(position: Position, move: Move) -> list[State]:
    """The boards in the middle of a multiple jump."""
    game, state = position.game, position.state
    hops = range(1, len(game.actions_in(state, move.code)))
    return [board_after(game.hop_addresses, state, move.code, made) for made in hops]


def _path(position: Position, move: Move) -> list[int]:
    """The cell that the piece leaves, if any, and each on which it lands. Empty if that is not clear."""
    states = position.state, *_between(position, move), position.play(move).state
    boards = [_colours(position.game, state) for state in states]
    mover = position.state[3]
    left = [at for at, colour in boards[0].items() if colour == mover and at not in boards[1]]
    landings = [[at for at in after if at not in before] for before, after in pairwise(boards)]
    return [*left, *chain(*landings)] if len(left) <= 1 and all(len(at) == 1 for at in landings) else []


def _colours(game: Game, state: State) -> dict[int, int]:
    numbered = enumerate(_cells(game, state))
    return {at: cell.colour for at, cell in numbered if cell and cell.colour is not None}
