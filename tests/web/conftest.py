import runpy
import threading
from contextlib import ExitStack

import pytest

from boardlearn.web.opponent import Opponent
from boardlearn.web.server import Server
from boardlearn_envs import LOST, PLAYING, Dice, Game
from support import guide_file

GOAL = 8  # A state of Pig is both banks, what is at stake, whether the die is due, and the colour.


def pig_status(state):
    return LOST if state[1 - state[-1]] >= GOAL else PLAYING


def pig_moves(state, moves):
    moves[0], moves[1] = 0, 1
    return 0 if state[1 - state[-1]] >= GOAL else 2


def pig_play(state, holds, after):
    after[3] = 1
    if holds:
        after[state[-1]] += state[2]
        after[2], after[-1] = 0, 1 - state[-1]


def pig_chances(state, probabilities):
    probabilities[:3] = 1 / 3
    return 3 if state[3] and state[1 - state[-1]] < GOAL else 0


def pig_roll(state, number, after):
    """A 1 loses the stake and the turn. A roll that reaches the goal wins at once."""
    after[2], after[3] = state[2] + number + 1, 0
    if number == 0:
        after[2], after[3], after[-1] = 0, 1, 1 - state[-1]
    elif state[state[-1]] + after[2] >= GOAL:
        after[state[-1]] += after[2]
        after[2], after[-1] = 0, 1 - state[-1]


@pytest.fixture(scope="session")
def pig():
    return Game(
        name="pig",
        start=(0, 0, 0, 1, 0),
        status=pig_status,
        legal_moves=pig_moves,
        play=pig_play,
        dice=Dice(["1", "2", "3"], pig_chances, pig_roll),
        actions=2,
        write_move=lambda state, holds: "hold" if holds else "again",
    )


@pytest.fixture(scope="session")
def kalah(tmp_path_factory):
    path = tmp_path_factory.mktemp("games") / "kalah.py"
    path.write_text(guide_file("kalah.py"), encoding="utf-8")
    return runpy.run_path(str(path))["game"]


@pytest.fixture
def load_dice(monkeypatch):
    """Says what the server will roll."""

    def load(rolls):
        coming = iter(rolls)
        monkeypatch.setattr("random.SystemRandom.choices", lambda *_: [next(coming)])

    return load


@pytest.fixture
def serve():
    """Starts a server for a player, by default on a free port."""
    with ExitStack() as stack:

        def start(player="handset@2", game="checkers", port=0):
            server = stack.enter_context(Server(Opponent(str(player), game=game), port))
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start
