import numpy as np
import pytest

import boardlearn as bl
from boardlearn.pdn import RecordedGames, write_match
from boardlearn_envs import checkers, tictactoe

OPENINGS = [str(move) for move in checkers.position().legal_moves()]
SEVEN = "".join(f"{move} 1-0\n" for move in OPENINGS)
VALUE = bl.Value(bl.features_for(checkers, "six"))


@pytest.fixture
def recorded(tmp_path):
    def recorded(text):
        (tmp_path / "games.pdn").write_text(text)
        return RecordedGames(tmp_path / "games.pdn")

    return recorded


def openings(games, round_):
    return [str(trace.positions[-1].moves[0]) for trace in games.play(VALUE, [], round_)]


def test_each_pass_has_every_game_once_in_a_new_order(recorded):
    order = openings(recorded(SEVEN), bl.Round(14))
    assert sorted(order[:7]) == sorted(order[7:]) == sorted(OPENINGS)
    assert order[:7] != order[7:]


def test_a_round_depends_only_on_its_numbers_and_seed(recorded):
    games = recorded(SEVEN)
    whole = openings(games, bl.Round(20, seed=3))
    assert openings(games, bl.Round(20, seed=4)) != whole
    assert openings(games, bl.Round(9, first=5, seed=3)) == whole[5:14]


def test_the_tagged_result_is_the_training_value(recorded):
    traces = recorded('[Result "0-1"] 11-15 22-18 15x22').play(VALUE, [], bl.Round(1))
    assert bl.OutcomeCritic()(traces, VALUE).y.tolist() == [-100, 100, -100]
    assert np.array_equal(traces.rows(VALUE.features)[:, :2], [[12, 12], [12, 12], [12, 12], [11, 12]])


def test_games_that_teach_nothing_are_left_out(recorded):
    games = recorded(SEVEN + '11-18 1-0\n11-15 *\n[Event "Problem"] 1-0')
    assert (len(games), [bad.game for bad in games.left_out]) == (7, [8, 9, 10])


def test_the_digest_follows_the_games_and_not_their_spelling(recorded):
    digest = recorded(SEVEN).digest
    assert recorded(SEVEN.replace(" ", " {good} ") + "11-18").digest == digest
    assert recorded(SEVEN.replace("1-0", "0-1", 1)).digest != digest
    assert recorded(SEVEN.replace("9-13", "9-14")).digest != digest


def test_a_file_with_no_usable_game_is_refused_with_a_cause(recorded):
    with pytest.raises(ValueError, match=r"no usable game.*Frisian"):
        recorded('[GameType "40"] 32-28 2-0')


def test_only_checkers_can_be_taught(recorded):
    with pytest.raises(ValueError, match="checkers, not tictactoe"):
        recorded(SEVEN).play(bl.Value(bl.features_for(tictactoe, None)), [], bl.Round(1))


def test_recorded_games_teach_a_player_to_beat_random(recorded):
    batches = []
    bl.match("material@1", "random", games=200, workers=1, watch=lambda traces, _: batches.append(traces))
    games = recorded(write_match(bl.Traces.join(batches), "material", "random", 0))
    run = bl.train(checkers, performance=games, generator="initial", critic="outcome", games=len(games))
    assert bl.match(bl.player(run.value, search=2), "random", games=200, workers=1).score > 0.9
