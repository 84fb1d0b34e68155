"""`boardlearn replay`"""

from collections import Counter
from pathlib import Path

from boardlearn.cli.output import columns, print_json
from boardlearn.cli.shared import Json, compile_notice

_MEANINGS = {"1-0": "won by Black", "1/2-1/2": "drawn", "0-1": "won by White", "*": "with no result"}


def replay(file: Path, /, *, json: Json = False) -> None:
    """Check every move of a PDN file of checkers games, and list the games that are at fault.

    Parameters
    ----------
    file
        The games, in any encoding.
    """
    from boardlearn.pdn import BadGame, read_games

    results: Counter[str] = Counter()
    games, plies, errors = 0, 0, []
    with compile_notice():
        for game in read_games(file):
            games += 1
            if not isinstance(game, BadGame):
                plies += len(game.codes)
                results[game.score] += 1
            elif json:
                errors.append(game._asdict())
            else:
                print(f"{file}, {game}")
    if json:
        counts = {score: results[score] for score in _MEANINGS}
        print_json(
            {"games": games, "legal": results.total(), "plies": plies, "results": counts, "errors": errors}
        )
    else:
        print(f"Legal games: {results.total():,} of {games:,}, with {plies:,} plies.")
        print(columns(([f"{results[score]:,}", meaning] for score, meaning in _MEANINGS.items()), "><"))
