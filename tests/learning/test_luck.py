"""Searching all rolls takes the dice's luck out of V_train."""

from itertools import count

import numpy as np
import pytest

import boardlearn as bl
from boardlearn.play.luck import with_luck
from boardlearn.play.workers import Threads
from boardlearn.search.clock import stop_when
from boardlearn_envs import Game, backgammon, checkers

CRITICS = [bl.SuccessorCritic(), bl.OutcomeCritic(), bl.LambdaCritic(0.6), bl.LambdaCritic(1)]


class Race:
    """The first to 6 wins. A side rolls: a 0 ends its turn, and with more it goes that far or one step."""

    def __init__(self):
        self.places, self.die, self.side = [0, 0], 0, 0

    def chances(self):
        return [] if self.die else [(0, 0.25), (2, 0.5), (3, 0.25)]

    def roll(self, die):
        self.die, self.side = die, self.side if die else 1 - self.side

    def legal_moves(self):
        return [1, self.die]

    def play(self, steps):
        self.places[self.side] += steps
        self.die, self.side = 0, 1 - self.side

    def result(self):
        return 1 if self.places[0] >= 6 else -1 if self.places[1] >= 6 else None


def true_values():
    """For the side that is about to roll, by its own place and the other's."""
    V = np.zeros((9, 9))
    V[:, 6:] = -100
    for _ in range(200):
        for own, other in np.ndindex(6, 6):
            V[own, other] = -0.25 * V[other, own] - 0.5 * V[other, own + 2] - 0.25 * V[other, own + 3]
    return V


def played(value, games, **options):
    round_ = bl.Round(games)
    return bl.SelfPlay(**options).play(value, bl.InitialBoard().propose(value, None, round_), round_)


@pytest.mark.parametrize("critic", CRITICS, ids=repr)
def test_with_the_true_values_no_noise_is_left(critic):
    V = true_values().tolist()

    def truth(position):
        race = position.unwrapped
        return V[min(race.places[race.side], 5)][min(race.places[1 - race.side], 8)]

    value = bl.Value(bl.Features.of(Game.of(Race), truth), [0, 1])
    errors = []
    for all_rolls in False, True:
        examples = critic(played(value, 20, exploration=0, all_rolls=all_rolls), value)
        errors.append(np.abs(examples.y - examples.X[:, 0]).max())
    assert errors[0] > 20
    assert errors[1] < 1e-6


def test_luck_is_a_rolls_worth_less_the_mean_on_any_workers():
    value = bl.player("handset", game=backgammon).value
    traces, alone = (played(value, 2, all_rolls=True, workers=n) for n in (2, 1))
    assert traces.luck.tolist() == alone.luck.tolist()
    for board in range(0, 30, 7):
        position = traces.position(board)
        worths = {}
        for name in position.chances():
            rolled = position.roll(name)
            worths[name] = max(-value(rolled.play(move)) for move in rolled.legal_moves())
        mean = sum(chance * worths[name] for name, chance in position.chances().items())
        assert traces.luck[board] == pytest.approx(
            worths[position.roll_with(traces.rolls[board]).dice] - mean
        )


def test_joined_traces_keep_their_luck():
    value = bl.player("handset", game=backgammon).value
    lucky, plain = played(value, 2, all_rolls=True), played(value, 1)
    assert bl.Traces.join([plain, lucky]).luck.tolist() == [0] * len(plain.states) + lucky.luck.tolist()
    assert bl.Traces.join([plain, plain]).luck is None


def test_a_run_that_turns_to_all_rolls_resumes_exactly(tmp_path):
    settings = {"learner": "deep", "hidden": 8, "round_size": 4, "replay": 900, "monitor": []}
    settings["stages"] = [{"after": 4, "all_rolls": True}]
    whole = bl.train(Race, games=24, **settings)
    bl.train(Race, games=12, out=tmp_path, **settings)
    resumed = bl.train(Race, games=24, out=tmp_path, resume=True)
    assert whole.traces.luck.any()
    assert resumed.value.weights.tolist() == whole.value.weights.tolist()
    assert bl.load(tmp_path, game=Race).weights.tolist() == whole.value.weights.tolist()


def test_a_stop_keeps_only_the_games_whose_luck_is_known():
    player, ticks = bl.player("handset@greedy", game=backgammon), count()
    traces = played(player.value, 40)
    with stop_when(lambda: next(ticks) > 20):
        first = with_luck(traces, player, Threads(1))
    assert first.out_of_time
    assert 0 < len(first) < 40
    assert first.luck.tolist() == with_luck(traces, player, Threads(1)).head(len(first)).luck.tolist()


@pytest.mark.parametrize("settings", [{"all_rolls": True}, {"stages": [{"after": 9999, "all_rolls": True}]}])
def test_it_is_refused_without_dice(settings):
    with pytest.raises(ValueError, match="all_rolls would do nothing: checkers has no dice"):
        bl.train(checkers, **settings)
