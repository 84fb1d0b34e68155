"""On random programs and boards, machine code gives up, or else gives just what Python does."""

import os
import random
import runpy

import numpy as np
import pytest

from boardlearn.value.compiled_positions import CompiledFunction
from boardlearn_envs import Game, Position, checkers
from boardlearn_envs.compiler.code import DONE
from programs import random_feature, random_game

# PROGRAMS=5000 tries many more, and FIRST_PROGRAM other ones.
SEEDS = range(
    first := int(os.environ.get("FIRST_PROGRAM", "0")), first + int(os.environ.get("PROGRAMS", "60"))
)

pytestmark = pytest.mark.filterwarnings("ignore")


def loaded(text, name, folder, seed):
    (file := folder / f"made{seed}.py").write_text(text)
    return runpy.run_path(str(file))[name]


def random_object(rules, rng):
    item = rules()
    item.is_open, item.x, item.y = True, rng.choice(rules.NUMBERS), rng.randint(-2, 4)
    item.a, item.b = ([rng.randint(-2, 6) for _ in range(3)] for _ in range(2))
    item.mark, item.last = rng.choice([None, "x", "Q", "", 0, 3]), rng.choice([None, (0, 2), (4, -1)])
    item.board[:], item.other[:] = (np.reshape(rng.choices([0, 0, 1, -1, 90], k=9), (3, 3)) for _ in range(2))
    return item


def test_generated_methods_mean_what_they_mean_in_python(tmp_path, monkeypatch):
    monkeypatch.setattr("boardlearn_envs.objects.trial.BOARDS", 40)
    answered = 0
    for seed in SEEDS:
        rules, rng = loaded(text := random_game(seed), "Made", tmp_path, seed), random.Random(seed)
        body = f"seed {seed}:{text.partition('def made(self, move):')[2]}"
        game = Game.of(rules)
        statuses = []
        for _ in range(12 * game.compiled):
            row = game.encoding.row_if_it_fits(item := random_object(rules, rng))
            try:  # it raises if an answer differs, or if Python raises where the machine code does not
                statuses += [status for _, status in game.machine_code.compare(row, {*range(6)})][1:]
            except ValueError as error:
                pytest.fail(f"{error}\n{vars(item)}\n{body}")
        answered += DONE in statuses
    assert answered > 0.4 * len(SEEDS)


def test_generated_features_mean_what_they_mean_in_python(tmp_path):
    boards, answered = checkers.probe.boards[::37], 0
    for seed in SEEDS:
        feature = loaded(text := random_feature(seed), "feature", tmp_path, seed)
        compiled = CompiledFunction(feature, checkers, {}, turns=True, place="")
        answers = [
            (board, number) for board in boards for status, number in [compiled(board)] if status == DONE
        ]
        for board, number in answers:
            assert number == feature(Position(checkers, (*board[:3].tolist(), 0))), f"seed {seed}:{text}"
        answered += bool(answers)
    assert answered > 0.4 * len(SEEDS)
