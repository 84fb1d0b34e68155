"""Search, the runner and matches, in games with dice."""

from collections import Counter

import numpy as np
import pytest

import boardlearn as bl
from boardlearn.search.minimax import CANDIDATES
from boardlearn_envs import backgammon
from support import FirstMove, random_positions


def worth(position, value, depth):
    """Of a board before its roll, by plain expectimax."""
    if position.outcome() is not None:
        return 100 * position.outcome()
    if depth == 0:
        return value(position)
    return sum(p * best(position.roll(name), value, depth) for name, p in position.chances().items())


def best(position, value, depth):
    following = [position.play(move) for move in position.legal_moves()]
    if depth > 1:
        following = sorted(following, key=lambda after: worth(after, value, 0))[:CANDIDATES]
    return max(-worth(after, value, depth - 1) for after in following)


@pytest.mark.parametrize(
    ("depth", "plies"), [(1, slice(0, None, 9)), (2, slice(-12, None, 3)), (3, slice(-3, None))]
)
def test_the_search_is_plain_expectimax(depth, plies):
    features = bl.features_for(backgammon)
    value = bl.Value(features, np.random.default_rng(depth).normal(size=len(features) + 1))
    positions = list(random_positions(backgammon, 1, seed=1))
    crowded = [p for p in positions if CANDIDATES < len(p.legal_moves()) < 14][:1] * (depth == 2)
    for position in positions[plies] + crowded:
        move, found = bl.player(value, search=depth).decide(position, np.zeros(1, np.int64))
        assert found == pytest.approx(best(position, value, depth))
        assert -worth(position.play(move), value, depth - 1) == pytest.approx(found)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("handset@5", "@5"), ("perfect", "perfect")],
)
def test_a_search_that_dice_rule_out_is_refused_by_name(name, cause):
    with pytest.raises(ValueError, match=f"dice.*{cause}|{cause}.*dice"):
        bl.player(name, game=backgammon)


def test_no_player_moves_before_the_roll():
    with pytest.raises(ValueError, match="roll"):
        bl.player("handset", game=backgammon).choose(backgammon.position())


def games(player, opponent, count, **options):
    batches = []
    result = bl.match(
        player, opponent, game=backgammon, games=count, watch=lambda t, _: batches.append(t), **options
    )
    return result, bl.Traces.join(batches)


def test_the_runner_rolls_fairly_and_never_opens_with_a_double():
    _, traces = games("random", "random", 1000)
    names, opening = np.array(backgammon.dice.names), np.zeros(len(traces.rolls), bool)
    opening[traces.offsets[:-1]] = True
    assert len(set(names[traces.rolls[opening]])) == 15
    counts = Counter(names[traces.rolls[~opening & (traces.rolls >= 0)]])
    shares = {name: 36 * count / counts.total() for name, count in counts.items()}
    assert shares == pytest.approx({name: 1 if name[0] == name[1] else 2 for name in names}, rel=0.1)


@pytest.mark.parametrize("opponent", ["random", FirstMove()], ids=["compiled", "Python"])
def test_a_match_plays_each_sequence_of_dice_from_both_sides_and_counts_points(opponent):
    result, traces = games("handset@greedy", opponent, 6)
    rolls = [traces.rolls[begin : begin + 20].tolist() for begin in traces.offsets[:-1]]
    assert rolls[::2] == rolls[1::2]
    assert rolls[0] != rolls[2]
    ends = [trace.positions[-1] for trace in traces]
    points = [end.outcome() * (1 if end.state[3] == number % 2 else -1) for number, end in enumerate(ends)]
    assert result.points == pytest.approx(np.mean(points))
    assert result.points_interval[0] <= result.points <= result.points_interval[1]


def test_a_player_against_itself_is_level_in_every_pair():
    features = bl.features_for(backgammon)
    player = bl.player(bl.Value(features, np.random.default_rng(0).normal(size=len(features) + 1)), search=1)
    assert bl.match(player, player, games=20).pairs == (0, 0, 10, 0, 0)


@pytest.mark.parametrize("generator", ["openings", "random", "unplayed"])
def test_workers_and_resumes_change_no_roll(generator, tmp_path):
    settings = {"round_size": 32, "generator": generator, "monitor": []}
    bl.train(backgammon, games=64, workers=1, out=tmp_path, **settings)
    resumed = bl.train(out=tmp_path, resume=True, games=128, workers=3)
    assert np.array_equal(resumed.value.weights, bl.train(backgammon, games=128, **settings).value.weights)


def test_a_gammon_is_worth_two_hundred_to_the_critics():
    _, traces = games("handset@greedy", "random", 20)
    played = bl.Traces.from_positions([trace.positions[-1] for trace in traces])
    assert np.array_equal(played.states, traces.states)
    targets = bl.OutcomeCritic()(played, bl.Value(bl.features_for(backgammon))).y
    assert {200, -200} <= set(targets) <= {100 * points for points in (-3, -2, -1, 1, 2, 3)}


def test_the_counts_of_contact_equal_those_made_by_playing_every_roll():
    features = bl.features_for(backgammon, "contact")
    column = sum(features.sizes[: features.names.index("own rolls that hit")])
    on_bar = sum(features.sizes[: features.names.index("own bar")])

    def x(position):
        return features.rows(np.array([position.state])).toarray()[0]

    for rolled in list(random_positions(backgammon, 1))[2:40:4]:
        board = rolled.play(rolled.legal_moves()[0])
        waiting = x(board)[on_bar + 98]
        hits = sum(
            36 * chance
            for name, chance in board.chances().items()
            if any(
                x(board.roll(name).play(move))[on_bar] > waiting for move in board.roll(name).legal_moves()
            )
        )
        assert 18 * x(board)[column] == pytest.approx(hits)
