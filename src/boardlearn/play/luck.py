"""The luck of a roll: the searched value of the board after it, minus the mean over all possible rolls."""

import math
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from boardlearn.play.players import CompiledPlayer
from boardlearn.play.runner import suited_workers
from boardlearn.play.workers import Workers
from boardlearn.search.clock import StoppedError
from boardlearn.search.minimax import Minimax
from boardlearn.traces import Traces
from boardlearn_envs.kernels.rules import NO_ROLL, Floats, States

PARTS = 16  # for each worker, so that they finish together


def with_luck(traces: Traces, player: CompiledPlayer, workers: Workers) -> Traces:
    """The traces, with the luck of each roll filled in.

    If a `stop_when` cuts the work short, returns the games that were finished, or raises StoppedError if none
    was.
    """
    workers, luck = suited_workers(workers, traces.game, player), np.zeros(len(traces.states))
    rolled = np.flatnonzero(traces.rolls != NO_ROLL)
    size = math.ceil(len(rolled) / (PARTS * workers.count)) or 1
    parts, done = [rolled[first : first + size] for first in range(0, len(rolled), size)], 0
    shared = player, traces.game.travelling_detours(traces.states)
    results: Any = workers.map(_luck, shared, [(traces.states[part], traces.rolls[part]) for part in parts])
    with suppress(StoppedError), closing(results):
        for part, found in zip(parts, results, strict=True):
            luck[part], done = found, done + len(part)
    traces = replace(traces, luck=luck)
    if done == len(rolled):
        return traces
    games = int(np.searchsorted(traces.ends, rolled[done]))
    if not games:
        raise StoppedError
    return replace(traces.head(games), out_of_time=True)


def _luck(shared: tuple[CompiledPlayer, object], part: tuple[States, Any]) -> Floats:
    player = shared[0]
    assert isinstance(player.search, Minimax), "no other search of self-play takes dice"
    with player.game.forgetting_detours():
        return player.search.luck(player.agent(), *part)
