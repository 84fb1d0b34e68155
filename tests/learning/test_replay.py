from pathlib import Path

import numpy as np
import pytest

import boardlearn as bl
from boardlearn.training import run as training
from boardlearn_envs import checkers, tictactoe

SETTINGS = {"features": "board", "hidden": 8, "replay": 700, "reuse": 3, "round_size": 20, "monitor": []}


def test_each_round_draws_on_the_newer_half_of_the_examples():
    made, taught = [], []

    def numbering(traces, value):
        """Each example's target is its number, in thousandths."""
        examples = bl.SuccessorCritic()(traces, value)
        examples.y[:] = np.arange(len(made), len(made) + len(examples)) / 1000
        made.extend(str(example.board) for example in examples)
        return examples

    bl.train(
        tictactoe, critic=numbering, games=300, callback=lambda it: taught.append((len(made), it)), **SETTINGS
    )
    before = 0
    for seen, lesson in taught:
        numbers = np.round(lesson.examples.y * 1000).astype(int)
        assert len(numbers) == 3 * (seen - before)
        assert min(max(seen // 2, seen - 700), before) <= numbers.min() < numbers.max() < seen
        assert [str(example.board) for example in lesson.examples[:9]] == [made[n] for n in numbers[:9]]
        before = seen


@pytest.mark.parametrize("replay", [1, 10])
def test_less_room_than_a_round_needs_still_teaches_the_whole_round(replay):
    lessons = []
    settings = {"features": "board", "games": 1024, "monitor": [], "callback": lessons.append}
    value = bl.train(checkers, replay=replay, **settings).value
    taught, played = ({*map(tuple, it.states.tolist())} for it in (lessons[-1].examples, lessons[-1].traces))
    assert taught <= played
    assert len(taught) > len(played) / 2
    assert bl.match(bl.player(value, search=1), "random", games=100).score > 0.9


def test_examples_are_written_once_and_a_run_resumes_exactly(cli, monkeypatch):
    monkeypatch.setattr(training, "SECONDS_BETWEEN_SAVES", 0)
    bl.train(tictactoe, games=310, out="run", **SETTINGS)
    spans = sorted(tuple(map(int, path.stem.split("-"))) for path in Path("run/examples").iterdir())
    assert [first for first, _ in spans[1:]] == [end for _, end in spans[:-1]]
    assert spans[-1][1] - spans[0][1] < 700 <= spans[-1][1] - spans[0][0]
    Path(f"run/examples/{spans[-1][1]}-9999.npz").touch()  # as a kill before the next checkpoint leaves it
    resumed = bl.train(out="run", resume=True, games=500)
    assert np.array_equal(resumed.value.weights, bl.train(tictactoe, games=500, **SETTINGS).value.weights)


def test_lost_examples_are_named(cli):
    bl.train(tictactoe, games=100, out="run", **SETTINGS)
    next(Path("run/examples").iterdir()).unlink()
    with pytest.raises(ValueError, match="has lost its examples"):
        bl.train(out="run", resume=True, games=200)


def test_examples_without_boards_cannot_be_kept():
    def plain(traces, value):
        return traces.rows(value.features), 100 * traces.outcomes

    with pytest.raises(ValueError, match="The critic plain returned only X and y, but replay keeps boards"):
        bl.train(tictactoe, critic=plain, games=20, **SETTINGS)
