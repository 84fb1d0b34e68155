"""Speed on this machine, beside OpenSpiel's Python API in the same run. Run it when the machine is idle."""

import os
import random
import time
from collections.abc import Callable

import gymnasium
import numpy as np
import psutil
import pyspiel
import running
from open_spiel.python.algorithms.minimax import alpha_beta_search

import boardlearn as bl
from boardlearn_envs import backgammon, checkers

THEIRS = pyspiel.load_game("checkers")


def rate(work: Callable[[], int], seconds: float) -> float:
    """Units a second, at best over three stretches. `work` returns the units that it did."""
    work()  # compiles
    best = 0.0
    for _ in range(3):
        units, start = 0, time.perf_counter()
        while not units or time.perf_counter() - start < seconds / 3:
            units += work()
        best = max(best, units / (time.perf_counter() - start))
    return best


def their_perft(state: pyspiel.State, depth: int) -> int:
    actions = state.legal_actions()
    return (
        len(actions) if depth == 1 else sum(their_perft(state.child(action), depth - 1) for action in actions)
    )


def their_game(observe: bool = False, game: pyspiel.Game = THEIRS) -> int:
    state = game.new_initial_state()
    while not state.is_terminal():
        if observe:
            state.observation_tensor()
        state.apply_action(random.choice(state.legal_actions()))
    return len(state.history())


def their_search() -> int:
    alpha_beta_search(THEIRS, THEIRS.new_initial_state(), lambda state: 0.0, 4)
    return 1


def our_search(name: str) -> Callable[[], int]:
    player = bl.player(name)
    return lambda: bool(player.choose(checkers.position()))


def vector_steps(seconds: float) -> float:
    """The time in `step` alone, since choosing actions is the agent's work."""
    envs, rng, times = gymnasium.make_vec("boardlearn/Checkers-v0", 1024), np.random.default_rng(0), []
    _, info = envs.reset(seed=0)
    while sum(times[1:]) < seconds / 3:
        actions = (rng.random(info["action_mask"].shape) + info["action_mask"]).argmax(axis=1)
        start = time.perf_counter()
        *_, info = envs.step(actions)
        times.append(time.perf_counter() - start)
    return 1024 / float(np.median(times))


def learning(seconds: float, **settings: object) -> tuple[float, float]:
    """Plies a second, and the share of the time that is not spent playing, which workers cannot divide."""
    playing, performance = [], bl.SelfPlay(settings.pop("search"), workers=settings["workers"])

    class Timed:
        def play(self, *arguments: object) -> bl.Traces:
            start, traces = time.perf_counter(), performance.play(*arguments)
            playing.append(time.perf_counter() - start)
            return traces

    bl.train(checkers, performance=performance, games=2, monitor=[], **settings)  # compiles
    run = bl.train(checkers, performance=Timed(), seconds=seconds, monitor=[], **settings)
    return run.plies / run.seconds, 1 - sum(playing) / run.seconds


def peak_megabytes() -> float:
    if os.name == "nt":
        return psutil.Process().memory_info().peak_wset / 2**20
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if psutil.MACOS else 2**10)


def main(seconds: float = 3.0, workers: int = 2) -> None:
    def show(name: str, ours: float, theirs: float | None = None, note: str = "") -> None:
        beside = f"{theirs:>12,.0f} {ours / theirs:>8,.1f}×" if theirs else " " * 22
        print(f"{name:<48}{ours:>14,.0f} {beside} {peak_megabytes():>6,.0f} MB  {note}")

    print(f"{'each second':<48}{'boardlearn':>14} {'OpenSpiel':>12} {'ratio':>9} {'peak':>9}")
    their_plies = rate(their_game, seconds)
    their_leaves = rate(lambda: their_perft(THEIRS.new_initial_state(), 5), seconds)
    show("perft leaves", rate(lambda: checkers.perft(9), seconds), their_leaves)
    show("random plies", rate(lambda: checkers.random_games(5000), seconds), their_plies)
    show("vector environment steps", vector_steps(seconds), rate(lambda: their_game(True), seconds))
    show(
        "first moves at 4 plies, on material",
        rate(our_search("material@4"), seconds),
        rate(their_search, seconds),
    )
    show(
        "nodes of the engine, on the pretrained network",
        50_000 * rate(our_search("pretrained@50000nodes"), seconds),
    )
    for features, search in ("six", "greedy"), ("patterns", 2), ("patterns", 4), ("patterns", "2000nodes"):
        for count in sorted({1, workers}):
            plies, serial = learning(seconds, features=features, search=search, workers=count)
            note = f"serial share {serial:.1%}" if count == 1 else ""
            show(f"plies learned, {features}@{search}, workers={count}", plies, their_plies, note)
    their_backgammon = pyspiel.load_game("backgammon")
    their_games = rate(lambda: bool(their_game(game=their_backgammon)), seconds)
    for features in "board", "contact":
        run = bl.train(backgammon, features=features, seconds=seconds, workers=1, monitor=[])
        show(f"backgammon games learned, {features}", run.games / run.seconds, their_games)


if __name__ == "__main__":
    running.run(main)
