"""Noticing, when a run resumes, that a user's game or features have changed.

A weights file recognises them on boards from random games, which miss a rule that only good play reaches. So
a checkpoint also records what they compute on boards from the run's own last games.
"""

from contextlib import suppress

import numpy as np

from boardlearn.storage.archive import Arrays
from boardlearn.traces import Traces
from boardlearn.value.catalogue import is_built_in
from boardlearn.value.features import Features
from boardlearn_envs import Game, UserCodeError
from boardlearn_envs.core.plies import Plies
from boardlearn_envs.kernels.rules import NO_MOVE, NO_ROLL, Floats, Ints, States

MOST_BOARDS = 4000
NEXT_BOARDS, NEXT_BOARDS_IN_PYTHON = 200_000, 2000  # how many are hashed at each checkpoint
_AT_ONCE = 16  # boards


def evidence_from(traces: Traces, features: Features) -> Arrays:
    """Digests of what a user's rules and features compute on a sample of boards. Built-in ones get none."""
    game, found = traces.game, dict[str, np.ndarray]()
    # These boards come from objects set up by hand, which a checkpoint cannot hold.
    if game.origins_of(traces.states):
        return found
    if not game.is_built_in:
        found["start"] = np.array(game.start)
        next_boards = NEXT_BOARDS if game.compiled else NEXT_BOARDS_IN_PYTHON
        found["rules"] = _hashes(game, _sample(traces), next_boards)
    if not is_built_in(features):
        most = 200 if features.obstacle else None  # features that run as Python are slow
        with suppress(UserCodeError):  # the error may be mended before the run goes on
            found["features"] = _summaries(features, _sample(traces)[:most])
    return found


def what_changed(evidence: Arrays, traces: Traces, features: Features) -> str | None:
    """Which no longer agrees with the evidence: "game_digest", "features_digest", or None if both do."""
    game = traces.game
    if "rules" in evidence:
        then = evidence["rules"]
        if not _games_are_still_legal(traces):
            return "game_digest"
        now = _hashes(game, _sample(traces)[: len(then)], np.inf)
        if ((then != 0) & (now != then)).any():
            return "game_digest"
    if "features" in evidence:
        then = evidence["features"]
        if not np.allclose(_summaries(features, _sample(traces)[: len(then)]), then, rtol=1e-6, atol=1e-9):
            return "features_digest"
    return None


def _rows(traces: Traces) -> Ints:
    """The rows of the boards on which a ply was made, those nearest to their game's end first."""
    to_the_end = np.repeat(traces.ends, np.diff(traces.offsets)) - np.arange(len(traces.states))
    rows: Ints = np.argsort(to_the_end, kind="stable")[len(traces) :]
    return rows[:MOST_BOARDS]


def _sample(traces: Traces) -> States:
    states = traces.states[_rows(traces)]
    return states[np.sort(np.unique(states, axis=0, return_index=True)[1])]


def _summaries(features: Features, states: States) -> Floats:
    """One number for each board: a fixed weighted sum of its features."""
    summaries: Floats = features.rows(states) @ np.sin(1.0 + np.arange(len(features)))
    return summaries


def _games_are_still_legal(traces: Traces) -> bool:
    """Whether the rules still lead from each board to the next."""
    game = traces.game
    for row in _rows(traces).tolist():
        state, following = (tuple(traces.states[at].tolist()) for at in (row, row + 1))
        if (number := int(traces.rolls[row])) != NO_ROLL:
            if number >= len(game.chances_in(state)):
                return False
            state = game.after_roll(state, number)[0]
        code = int(traces.moves[row])  # It may have changed, so the other moves are tried after it.
        codes = [code] if code == NO_MOVE else sorted(game.moves_in(state), key=lambda other: other != code)
        if not any(game.after_move(state, one)[0] == following for one in codes):
            return False
    return True


def _hashes(game: Game, states: States, next_boards: float) -> Ints:
    """For each board, a hash of the boards that can follow it, or 0 if the user's code raises there.

    Stops early, once about `next_boards` following boards have been hashed.
    """
    hashes = list[int]()
    while len(hashes) < len(states) and next_boards > 0:
        chunk = states[len(hashes) : len(hashes) + _AT_ONCE]
        try:
            with game.forgetting_detours():
                plies = Plies.of(game, chunk)
            hashes += (plies.digests | 1).tolist()  # never 0, which marks an error
            next_boards -= len(plies.boards)
        except UserCodeError:
            if len(chunk) > 1:  # try them one by one, to find those that raise
                hashes += [_hashes(game, state[None], 1)[0] for state in chunk]
            else:
                hashes.append(0)
    return np.array(hashes, np.int64)
