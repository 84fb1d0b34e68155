"""Ctrl-C and time limits, inside a search too. Each search here would take hours."""

import _thread
import io
import itertools
import signal
import sys
import threading

import numpy as np
import pytest
import tqdm.std

import boardlearn as bl
from boardlearn.play import runner
from boardlearn.progress import progress_bar
from boardlearn.search import clock
from boardlearn_envs import backgammon, checkers, connect_four
from boardlearn_jit.events import Stopwatch


@pytest.fixture
def ctrl_c():
    """Presses it once a search has begun."""
    pressed = threading.Lock()

    def press():
        if pressed.acquire(blocking=False):
            _thread.interrupt_main()

    before = signal.signal(
        signal.SIGINT, signal.default_int_handler
    )  # a background job begins by ignoring it
    with clock.stop_when(press):
        yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize(
    ("name", "game"),
    [
        ("pretrained@20", connect_four),
        ("handset@1000000000nodes", checkers),
        ("handset@60000ms", checkers),
        ("mcts@1000000", checkers),
        ("handset@4", backgammon),
    ],
    ids=str,
)
@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_stops_a_long_search_and_frees_the_workers(name, game, workers, ctrl_c):
    with pytest.raises(KeyboardInterrupt):
        bl.match(name, name, game=game, workers=workers)
    assert bl.match("random", "random", games=100, workers=workers).games == 100


def test_ctrl_c_ends_a_command_without_a_traceback(cli, ctrl_c):
    done = cli.run("explain", "pretrained@20")
    assert (done.status, done.out, "Traceback" in done.err) == (130, "", False)


def test_a_time_limit_cuts_a_round_short_and_learns_its_first_games(tmp_path, monkeypatch):
    elapsed, play_part = [0.0], runner._play_part

    def play_then_run_out_of_time(task, games):
        traces = play_part(task, games)
        if task.player.value and games.start == 0:  # not the openings
            elapsed[0] = 2.0
        return traces

    monkeypatch.setattr(runner, "_play_part", play_then_run_out_of_time)
    monkeypatch.setattr(Stopwatch, "seconds", property(lambda _: elapsed[0]))
    settings = {"search": 6, "round_size": 5000, "monitor": []}
    run = bl.train(checkers, seconds=1, out=tmp_path, **settings)
    assert 0 < run.games == run.metrics[-1]["games"] < 5000
    assert np.array_equal(
        bl.load(tmp_path).weights, bl.train(checkers, games=run.games, **settings).value.weights
    )


@pytest.mark.parametrize("name", ["untrained@greedy", "untrained@1", "random"])
def test_a_game_that_runs_as_python_is_stopped_within_its_first_long_game(name):
    pytest.importorskip("pyspiel")
    with clock.stop_when(lambda: True), pytest.raises(clock.StoppedError):
        bl.match(name, name, game="openspiel:chinese_checkers", games=2, opening_plies=0, workers=1)


def test_a_time_limit_within_which_no_game_ends_is_named(cli):
    assert "No game ended within" in cli.refusal(
        "train", "--search", "60000ms", "--seconds", 0.01, "--no-monitor"
    )


def test_a_days_progress_takes_few_lines_of_a_log(monkeypatch):
    seconds = itertools.count()
    monkeypatch.setattr(tqdm.std, "time", lambda: next(seconds))
    monkeypatch.setattr(sys, "stderr", log := io.StringIO())
    with progress_bar(total=86_400) as bar:
        for _ in range(86_400):
            bar.update()
    assert 5 < log.getvalue().count("\r") < 100
