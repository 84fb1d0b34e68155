"""What are these weights worth, and what does search add? Plays them at several depths."""

from pathlib import Path

import running

import boardlearn as bl
from boardlearn.arena.baselines import ladder


def main(
    weights: Path,
    against: str | None = None,
    games: int = 1000,
    game: str | None = None,
    features: list[str] | None = None,
) -> None:
    """What are these weights worth, and what does search add?

    Args:
        weights: A weights file or a run's folder.
        against: The opponent. By default handset, or where the game has none, its strongest baseline.
        games: Games at each depth. Features in plain Python need far fewer.
        game: Your own game, as file.py:name.
        features: Your own features, as file.py:name.
    """
    value = bl.load(weights, game=game, features=features)
    baselines = ladder(value.game, features)
    against = against or ("handset" if "handset@greedy" in baselines else baselines[-1])
    print(value)
    for search in ("greedy", 2) if value.game.dice else ("greedy", 2, 4, 6):
        print(bl.match(bl.player(value, search=search), against, games=games, features=features))


if __name__ == "__main__":
    running.run(main)
