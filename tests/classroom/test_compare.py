"""A comparison can be believed: its interval holds, and its designs differ only in what was varied."""

from pathlib import Path

import numpy as np
import pytest

import boardlearn as bl
from boardlearn.arena import ratings
from boardlearn.experiments.comparison import Comparison, Design
from boardlearn_envs import checkers, connect_four, tictactoe

SHORT = {"seeds": 2, "games": 128, "match_games": 20}


def simulated(rng, true_elo, luck, seeds, designs=2, openings=200):
    """Each seed's match, between runs whose strengths vary by `luck` Elo."""
    matches = []
    for _ in range(seeds):
        score = ratings.expected_score(true_elo + luck * np.sqrt(2) * rng.standard_normal())
        matches.append(np.bincount(rng.binomial(4, score, openings), minlength=5).tolist())
    return Design.of("second", {}, matches, designs)


@pytest.mark.parametrize(("true_elo", "luck", "seeds"), [(0, 0, 6), (0, 40, 6), (0, 100, 3), (60, 30, 6)])
def test_the_interval_holds_the_true_difference(true_elo, luck, seeds):
    rng = np.random.default_rng(0)
    found = [simulated(rng, true_elo, luck, seeds) for _ in range(1000)]
    assert 0.02 <= np.mean([not one.elo_low <= true_elo <= one.elo_high for one in found]) <= 0.065


@pytest.mark.parametrize(
    "lucks",
    [[40] * 5, [80, 5, 5, 5, 5], [0, 5, 5, 20, 80], [20] * 10],
    ids=["alike", "the first varies most", "one other varies most", "ten designs"],
)
def test_equal_designs_are_told_apart_in_at_most_one_comparison_in_twenty(lucks):
    """Every design meets the same runs of the first, so their results are correlated."""
    rng, comparisons, wrong = np.random.default_rng(0), 600, 0
    for _ in range(comparisons):
        first, *others = rng.normal(0, lucks, (6, len(lucks))).T
        designs = [Design("first", {}, 6, 0.5, 0, 0, 0, ())]
        for runs in others:
            scores = map(ratings.expected_score, runs - first)
            matches = [np.bincount(rng.binomial(4, score, 200), minlength=5) for score in scores]
            designs.append(Design.of("other", {}, matches, len(lucks)))
        found = ["not shown" not in finding for finding in Comparison(checkers, designs, "1", 400).findings]
        assert found == [not one.elo_low <= 0 <= one.elo_high for one in designs[1:]]
        wrong += any(found)
    assert 0.01 <= wrong / comparisons <= 0.065


def test_a_further_design_widens_the_others_intervals():
    designs = {str(share): {"exploration": share} for share in (0.1, 0.2, 0.3)}
    two, three = (
        bl.compare(checkers, dict(list(designs.items())[:count]), **SHORT | {"seeds": 6}).designs[1]
        for count in (2, 3)
    )
    assert three.elo_low < two.elo_low < three.elo == two.elo < two.elo_high < three.elo_high


@pytest.mark.parametrize("designs", [2, 10])
def test_the_advised_seeds_would_mostly_tell(designs):
    rng = np.random.default_rng(0)
    design = Design("second", {}, 6, 0.53, 21, -40, 80, tuple(0.53 + 0.08 * np.array([-1, 1] * 3) / 1.095))
    seeds = int(design.finding("first", designs).split("about ")[1].split()[0])
    assert 0.7 < np.mean([simulated(rng, 21, 39, seeds, designs).elo_low > 0 for _ in range(200)]) < 0.95


def test_a_clean_sweep_is_better_and_has_a_finite_bound():
    design = Design.of("second", {}, [[0, 0, 0, 0, 50]] * 3, 2)
    assert (design.finding("first", 2), design.elo) == ("second is better than first.", np.inf)
    assert 0 < design.elo_low < np.inf


def test_a_design_that_learns_nothing_is_worse_on_any_workers():
    designs = {"usual": {}, "blind": {"features": bl.Features.of(checkers, lambda position: 0)}}
    one, two = (bl.compare(checkers, designs, seeds=4, games=500, match_games=100, workers=n) for n in (1, 2))
    assert one.findings == ["blind is worse than usual."]
    assert one.designs == two.designs


@pytest.mark.parametrize(
    ("game", "key", "values", "follow"),
    [
        (connect_four, "features", ["lines", "board"], set()),
        (checkers, "learner", ["lms", "normal"], set()),
        (tictactoe, "critic", ["successor", "lambda"], set()),
        (connect_four, "search", ["greedy", 2], {"quiet_only"}),
    ],
)
def test_only_what_is_varied_differs(game, key, values, follow):
    result = bl.compare(game, {str(value): {key: value} for value in values}, **SHORT)
    first, second = (design.settings for design in result.designs)
    assert {name for name in first.keys() & second.keys() if first[name] != second[name]} == {key, *follow}
    assert not result.notes


def test_each_run_has_its_own_copy_of_a_learner():
    learner = bl.LMS(1e-3)
    result = bl.compare(tictactoe, {"mine": {"learner": learner}, "same": {"eta": 1e-3}}, **SHORT)
    assert not hasattr(learner, "coef_")
    assert result.designs[1].settings["eta"] == 1e-3


def test_the_command_reports_and_saves(cli):
    arguments = (
        "compare",
        "tictactoe",
        "--vary",
        "exploration=0.1,1",
        "--seeds",
        2,
        "--games",
        64,
        "--out",
        "out",
    )
    assert cli.output(*arguments).splitlines()[-1].startswith("exploration=1 is ")
    assert Path("out/comparison.png").read_bytes().startswith(b"\x89PNG")
    assert Path("out/comparison.csv").read_text(encoding="utf-8-sig").startswith("name,seeds,score,elo,")
    assert "exists already" in cli.refusal(*arguments)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--vary lambda=0,0.5", "The design lambda=0: lambda = 0.0 would do nothing"),
        ("--vary features=six,seven", "The design features=seven: checkers has no features called"),
        ("--vary eta=0.1", "two or more different values"),
        ("--vary eta=0.1,0.2 --eta 0.3", "both varied and given"),
        ("--vary seed=1,2", "takes no setting seed"),
        ("--vary eta=0.1,0.2 --seeds 1", "2 to 1,000 seeds"),
        ("--vary colour=1,2", "no setting called"),
    ],
)
def test_a_fault_is_refused_before_any_training(arguments, cause, cli, monkeypatch):
    monkeypatch.setattr("boardlearn.experiments.compare.carry_out", None)
    assert cause in cli.refusal("compare", *arguments.split())
