"""Trains each game with no option but its time, and plays it against OpenSpiel's MCTS, which is in C++.

OpenSpiel also referees. Each opening is two random moves, and is played from both sides.
"""

import math
import os
import random
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pyspiel
from loky import get_reusable_executor
from running import run

import boardlearn as bl

CLASSES = Path(__file__).with_name("class_games.py")


class Trial(NamedTuple):
    twin: str
    """OpenSpiel's name for the game."""
    search: str = "2000nodes"
    simulations: int = 1000
    action: Callable | None = None
    """For a class: `action(move, state)`, OpenSpiel's action for one of its moves."""


def _class(twin, action=lambda move, state: move):
    return Trial(twin, "10000nodes", 2000, action)


def _pawns_action(move, state):
    """OpenSpiel numbers a pawn's square, then its six directions, then whether it takes."""
    row, column, _, new_column = move
    step = (8 * row + column) * 6 + 3 * state.current_player() + new_column - column + 1
    return next(action for action in state.legal_actions() if action // 2 == step)


TRIALS = {
    "Gomoku": _class("gomoku(size=9)", lambda move, state: 9 * move[0] + move[1]),
    "Hex": _class("hex(board_size=9)"),
    "Kalah": _class("mancala", lambda pit, state: 1 + pit + 7 * state.current_player()),
    "ConnectFour": _class("connect_four"),
    "Othello": _class("othello"),
    "Breakthrough": _class("breakthrough", _pawns_action),
    "dots_and_boxes": Trial("dots_and_boxes(num_rows=3,num_cols=3)"),
    "pentago": Trial("pentago"),
    "hex": Trial("hex(board_size=7)"),
    "clobber": Trial("clobber"),
    "oware": Trial("oware"),
    "ultimate_tic_tac_toe": Trial("ultimate_tic_tac_toe"),
    "y": Trial("y(board_size=7)"),
    "einstein_wurfelt_nicht": Trial("einstein_wurfelt_nicht"),
}


def game_of(name, trial):
    return f"{CLASSES}:{name}" if trial.action else f"openspiel:{trial.twin}"


def play_pairs(name, trial, weights, openings):
    """Our points from each opening, from 0 to 1."""
    player = bl.player(weights, game=game_of(name, trial), search=trial.search)
    twin, action, scores = pyspiel.load_game(trial.twin), trial.action or (lambda move, state: move), []
    for opening in openings:
        rollouts = pyspiel.RandomRolloutEvaluator(1, opening)
        mcts, points = pyspiel.MCTSBot(twin, rollouts, 2.0, trial.simulations, 1000, True, opening, False), 0
        for side in 0, 1:
            rng, state, position = random.Random(opening), twin.new_initial_state(), player.game.position()
            while not state.is_terminal():
                if state.is_chance_node():
                    [rolled] = rng.choices(*zip(*state.chance_outcomes(), strict=True))
                    position = position.roll(rolled)
                    state.apply_action(rolled)
                    continue
                moves = {action(move.value, state): move for move in position.legal_moves()}
                assert sorted(moves) == state.legal_actions(), position
                if len(position.moves) < 2:
                    chosen = rng.choice(sorted(moves))
                elif state.current_player() == side:
                    chosen = action(player.choose(position).value, state)
                else:
                    chosen = mcts.step(state)
                position = position.play(moves[chosen])
                state.apply_action(chosen)
            points += (1 + state.returns()[side]) / 4
        scores.append(points)
    return scores


def main(*names: str, seconds: float = 60, games: int = 100, seed: int = 0) -> None:
    """Prints a row of a table for each game.

    Parameters
    ----------
    names
        Classes of class_games.py, or OpenSpiel's games. By default, the manual's list.
    seconds
        How long each game is learned.
    """
    cores = min(os.cpu_count() or 1, games // 2)
    for name in names or TRIALS:
        trial = TRIALS.get(name, Trial(name))
        with tempfile.TemporaryDirectory() as folder:
            learned = bl.train(game_of(name, trial), seconds=seconds, seed=seed, monitor=[], out=folder)
            shares = [range(1000 * seed + core, 1000 * seed + games // 2, cores) for core in range(cores)]
            jobs = [
                get_reusable_executor(cores).submit(play_pairs, name, trial, folder, share)
                for share in shares
            ]
            scores = [score for job in jobs for score in job.result()]
        mean = sum(scores) / len(scores)
        spread = 1.96 * math.sqrt(sum((score - mean) ** 2 for score in scores)) / len(scores)
        cells = name if trial.action else f"`openspiel:{trial.twin}`", f"`{learned.value.features.name}`"
        print(f"| {' | '.join(cells)} | {learned.games:,} | {mean:.2f} ± {spread:.2f} |", flush=True)


if __name__ == "__main__":
    run(main)
