"""What are these weights worth, and what does search add? Plays them at several depths."""

from pathlib import Path

import cyclopts

import boardlearn as bl


def main(weights: Path, against: str = "handset@4", games: int = 1000) -> None:
    value = bl.load(weights)
    print(value)
    for search in "greedy", 2, 4, 6:
        print(bl.match(bl.player(value, search=search), against, games=games))


if __name__ == "__main__":
    cyclopts.run(main)
