import json

import numpy as np
import pytest

import boardlearn as bl
from boardlearn_envs import backgammon, checkers, connect_four, tictactoe
from support import ROOT

FILES = sorted(ROOT.glob("src/boardlearn/pretrained/*.npz"))


def test_the_weights_are_small_and_say_how_they_were_made():
    assert sum(path.stat().st_size for path in FILES) < 5_000_000
    made = {path.stem: json.loads(np.load(path)["about.json"])["settings"] for path in FILES}
    assert made.keys() == {"backgammon", "checkers", "connect-four", "tictactoe"}
    assert all(settings["games_played"] == settings["games"] for settings in made.values())


@pytest.mark.parametrize(
    ("game", "opponent", "least"),
    [(checkers, "material@6", 0.7), (connect_four, "handset@4", 0.7), (tictactoe, "perfect", 0.5)],
    ids=str,
)
def test_they_outplay_the_baselines(game, opponent, least):
    assert bl.match("pretrained@4", opponent, game=game, games=100).score >= least


def test_the_backgammon_weights_win_most_of_a_point_a_game_from_the_baseline():
    assert bl.match("pretrained@greedy", "handset@greedy", game=backgammon, games=1000).points > 0.85


@pytest.mark.parametrize("fen", ["B:WK32:BK1,K2", "B:WK28,K32:BK1,K2,K3", "B:WK1,K5:BK30,K31,K32"])
def test_the_engine_wins_a_king_ahead(fen):
    position, engine = checkers.position(fen), bl.player("pretrained@100000nodes")
    while position.outcome() is None:
        position = position.play(engine.choose(position))
    assert (position.outcome(), position.turn) == (-1, "White")
