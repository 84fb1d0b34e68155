import functools
import gc
import math
import weakref
from pathlib import Path

import numpy as np
import pytest

import boardlearn as bl
from boardlearn.arena import ratings
from boardlearn_envs import IllegalMoveError, checkers, tictactoe
from support import FirstMove


def watched(*players, **options):
    batches = []
    return bl.match(*players, watch=lambda traces, _: batches.append(traces), **options), bl.Traces.join(
        batches
    )


def test_the_tally_is_that_of_the_games_played():
    result, traces = watched("handset@1", "material@2", games=60)
    ends = [trace.positions[-1] for trace in traces]
    results = [end.outcome() * (1 if end.turn == checkers.sides[n % 2] else -1) for n, end in enumerate(ends)]
    assert (result.wins, result.draws, result.losses) == tuple(results.count(r) for r in (1, 0, -1))
    assert min(result.wins, result.draws, result.losses) > 0
    assert result.pairs == tuple(
        list(map(sum, zip(results[::2], results[1::2], strict=True))).count(n) for n in range(-2, 3)
    )
    assert all(position.outcome() is None for trace in traces for position in trace.positions[:-1])


def test_each_opening_is_new_and_is_played_from_both_sides():
    _, traces = watched("random", "random", games=200)
    openings = [trace.positions[0] for trace in traces]
    assert openings[::2] == openings[1::2]
    assert len(set(openings)) == 100
    assert traces.learns[traces.offsets[:-1]].tolist() == [True, False] * 100


def test_repeated_games_are_counted_once():
    result = bl.match(FirstMove(), FirstMove(), game=tictactoe, games=100)
    assert (result.distinct_games, result.score, result.player) == (9, 0.5, "FirstMove")


def test_the_workers_do_not_change_a_match():
    one, three = (bl.match("handset@200nodes", "mcts@5", games=20, workers=workers) for workers in (1, 3))
    assert one == three


def test_a_python_player_is_given_the_games_history():
    class Counter(FirstMove):
        most = 0

        def choose(self, position):
            self.most = max(self.most, len(position.moves))
            return str(super().choose(position))

    assert bl.match("handset@2", player := Counter(), games=4).wins == 4
    assert player.most > 20


def test_a_python_players_illegal_move_is_laid_at_its_door():
    class Cheat:
        def choose(self, position):
            return "1-32"

    with pytest.raises(IllegalMoveError, match="Cheat, in game 1: '1-32' is not legal"):
        bl.match(Cheat(), "random", games=2)


def test_elo_is_the_logistic_scale():
    assert [ratings.elo(score) for score in (0, 0.5, 10 / 11, 1)] == [
        -math.inf,
        0,
        pytest.approx(400),
        math.inf,
    ]


@pytest.mark.parametrize(
    "chances",
    [
        (0.1, 0.2, 0.4, 0.2, 0.1),
        (0.01, 0.04, 0.8, 0.1, 0.05),
        (0.3, 0, 0.2, 0, 0.5),
        (0, 0.01, 0.04, 0.15, 0.8),
    ],
    ids=["even", "drawish", "decided by the opening", "lopsided"],
)
@pytest.mark.parametrize("pairs", [40, 400])
def test_the_interval_covers_the_truth_about_95_times_in_100(chances, pairs):
    truth, interval = np.dot(chances, ratings.PAIR_SCORES), functools.cache(ratings.interval)
    matches = np.random.default_rng(pairs).multinomial(pairs, chances, 600)
    covered = [low <= truth <= high for low, high in (interval(tuple(counts)) for counts in matches)]
    assert 0.925 <= np.mean(covered) <= 0.99


def test_a_clean_sweep_still_has_a_lower_bound(cli):
    (match,) = cli.report("evaluate", "handset", "--against", "random", "--games", 20)["matches"]
    assert (match["wins"], match["elo"], match["elo_high"]) == (20, None, None)
    assert match["score_low"] == pytest.approx(math.exp(-(2.262**2) / 2 / 10), abs=1e-4)  # t for 10 pairs


def test_with_no_opponent_named_the_ladder_is_played_in_the_weights_own_game(cli):
    bl.save(bl.Value(bl.features_for(tictactoe)), "a@b.npz")
    matches = cli.report("evaluate", "a@b.npz", "--games", 10)["matches"]
    assert [match["opponent"] for match in matches] == [
        "random",
        "handset@greedy",
        "mcts@100",
        "handset@4",
        "perfect",
    ]
    assert {match["player"] for match in matches} == {"a@b.npz@4"}


@pytest.mark.parametrize("games", [0, 7, 10**9])
def test_a_bad_number_of_games_is_named(cli, games):
    assert "even number from 2" in cli.refusal("evaluate", "random", "--games", games)


def sequential(rng, difference, margin=40):
    """The verdict on players this far apart, half of whose games are drawn."""
    win = ratings.expected_score(difference) - 0.25
    game = np.array([0.5 - win, 0.5, win])
    pairs, found = np.zeros(5, int), None
    while not found:
        pairs += rng.multinomial(8, np.convolve(game, game))
        found = ratings.verdict(pairs, margin)
    return found


@pytest.mark.parametrize(("difference", "truth"), [(0, "level"), (40, "stronger"), (-40, "weaker")])
def test_the_sequential_test_errs_about_5_times_in_100_or_less(difference, truth):
    rng = np.random.default_rng(0)
    errors = np.mean([sequential(rng, difference) != truth for _ in range(300)])
    assert 0.005 <= errors <= 0.07


def test_a_sequential_match_stops_once_it_knows_whatever_the_workers(cli):
    options = "evaluate", "handset@3", "--against", "handset@1", "--sequential"
    (one,), (three,) = (cli.report(*options, "--workers", workers)["matches"] for workers in (1, 3))
    assert one == three
    assert one["verdict"] == "stronger"
    assert one["distinct_games"] <= one["games"] < 200
    assert "cannot yet be told from" in cli.output(*options, "--games", 4)


def test_a_long_match_does_not_run_out_of_openings():
    _, traces = watched("random", "random", games=4000)
    assert len(np.unique(traces.states[traces.offsets[:-1]], axis=0)) == 2000


def test_a_match_is_never_written_over_a_file(cli):
    options = "evaluate", "random", "--against", "random", "--games", 2, "--pdn", "games.pdn"
    cli.output(*options)
    assert "exists already" in cli.refusal(*options)
    assert cli.report("replay", "games.pdn")["legal"] == 2


def test_a_match_that_fails_leaves_its_file_name_free(cli):
    assert "opening" in cli.refusal("evaluate", "random", "--pdn", "x.pdn", "--opening-plies", -1)
    assert not Path("x.pdn").exists()


PLAYERS = """
import numpy as np
from textwrap import dedent

def centre(position):
    return 5 in position.own

class Slip:
    def choose(self, position):
        return position.legal_moves()[99]

slip = Slip()
"""


def test_a_function_in_a_file_is_searched_as_it_is_in_python(cli):
    Path("me@school").mkdir()
    Path("me@school/mine.py").write_text(PLAYERS)
    named = bl.match("me@school/mine.py:centre", "random", game=tictactoe, games=20)
    direct = bl.match(lambda position: 5 in position.own, "random", game=tictactoe, games=20)
    assert (named.player, named.pairs) == ("me@school/mine.py:centre@4", direct.pairs)
    assert bl.player("me@school/mine.py:centre@1", game=tictactoe).search.effort == 1


def test_a_slip_in_a_players_file_is_one_message(cli):
    Path("mine.py").write_text(PLAYERS)
    options = "--game", "tictactoe", "--against", "random"
    assert "Try mine.py:centre or mine.py:slip." in cli.refusal("evaluate", "mine.py", *options)
    assert "line 10: choose() raised IndexError" in cli.refusal("evaluate", "mine.py:slip", *options)


def test_forfeits_are_only_of_the_games_that_count():
    class Broken:
        def choose(self, position):
            raise RuntimeError

    result = bl.match(Broken(), "random", game=tictactoe, margin=200, forfeit=True, workers=16)
    assert len(result.forfeits) == result.losses == result.games < 128


def test_a_margin_needs_a_sequential_test(cli):
    assert "without --sequential" in cli.refusal("evaluate", "random", "--margin", 50)


def test_nothing_keeps_a_player_in_python_or_its_games_after_a_match():
    player = FirstMove()
    left = weakref.ref(player)
    bl.match(player, "random", game=tictactoe, games=4)
    del player
    gc.collect()
    assert left() is None
