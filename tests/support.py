"""Plain helpers that several test files use."""

import random
import re
import runpy
from pathlib import Path

import boardlearn as bl
from boardlearn.search.best_first import BestFirst
from boardlearn_envs import GAMES

ROOT = Path(__file__).parent.parent
ALL_GAMES = list(GAMES.values())
CLASS_FILE = ROOT / "scripts/class_games.py"
CLASSES = {name: item for name, item in runpy.run_path(str(CLASS_FILE)).items() if isinstance(item, type)}


def random_positions(game, games, seed=0, start=None):
    """Every unfinished position of some random games, with any dice rolled."""
    rng = random.Random(seed)
    for _ in range(games):
        position = game.position(start)
        while position.outcome() is None:
            if position.waits_for_roll:
                position = position.roll(rng)
            yield position
            position = position.play(rng.choice(position.legal_moves()))


def played(game, moves, start=None):
    position = game.position(start)
    for move in moves.split():
        position = position.play(move)
    return position


def guide_file(name):
    """A file that some page of the manual shows in full."""
    guide = "\n".join(page.read_text(encoding="utf-8") for page in sorted(ROOT.glob("docs/*.md")))
    return re.search(rf'title="{name}"\n(.*?)^```$', guide, re.MULTILINE | re.DOTALL)[1]


class FirstMove:
    """A player in plain Python."""

    def choose(self, position):
        return position.legal_moves()[0]


def best_first(value, nodes):
    """A player that searches best first, even where the engine would be chosen."""
    player = bl.player(value, search=f"{nodes}nodes")
    player.search = BestFirst(nodes)
    return player
