"""Speed on this machine, beside a peer in the same run. Run it when the machine is idle."""

import os
import random
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import class_games
import gymnasium
import numpy as np
import pandas as pd
import psutil
import pyspiel
import running
from draughts.PDN import PDNReader
from open_spiel.python import rl_environment
from open_spiel.python.algorithms.minimax import alpha_beta_search
from sklearn.linear_model import LinearRegression, SGDRegressor
from sklearn.neural_network import MLPRegressor

import boardlearn as bl
from boardlearn import concept, mat, pdn
from boardlearn.regression import fit_table
from boardlearn.tables import read_table
from boardlearn_envs import BoardEnv, Game, aec, backgammon, checkers, connect_four

TWINS = {
    "checkers": checkers,
    "connect_four": connect_four,
    "backgammon": backgammon,
    "gomoku(size=9)": class_games.Gomoku,
}
FIRST_COMMANDS = "train", "lesson --steps 1", "explain pretrained@50ms", "tournament handset random --games 2"


class Row(NamedTuple):
    name: str
    ours: float
    theirs: float | None = None
    peer: str = "OpenSpiel"


Rows = Iterator[Row]


def rate(seconds: float, work: Callable[..., object], *arguments: object) -> float:
    """Units a second, at best over three stretches. A call is one unit, unless it returns their number."""
    work(*arguments)  # compiles
    best = 0.0
    for _ in range(3):
        units, start = 0, time.perf_counter()
        while not units or time.perf_counter() - start < seconds / 3:
            done = work(*arguments)
            units += done if type(done) is int else 1
        best = max(best, units / (time.perf_counter() - start))
    return best


def sizes(seconds: float, small: int, large: int) -> list[int]:
    """A hurried run has no time for the large input."""
    return [small, large] if seconds >= 1 else [small]


def twins() -> Iterator[tuple[Game, pyspiel.Game]]:
    for name, game in TWINS.items():
        yield game if isinstance(game, Game) else Game.of(game), pyspiel.load_game(name)


def their_game(game: pyspiel.Game, step: str = "apply") -> pyspiel.State:
    """A step may also `observe`, make a new `child`, or make `every` child."""
    state = game.new_initial_state()
    while not state.is_terminal():
        if step == "observe":
            state.observation_tensor()
        if step == "every":
            state = random.choice([state.child(action) for action in state.legal_actions()])
        elif step == "child":
            state = state.child(random.choice(state.legal_actions()))
        else:
            state.apply_action(random.choice(state.legal_actions()))
    return state


def their_plies(name: str, step: str = "apply") -> Callable[[], int]:
    game = pyspiel.load_game(name)
    return lambda: len(their_game(game, step).history())


def random_game(game: Game) -> object:
    position = game.position()
    while position.outcome() is None:
        position = position.roll(random) if game.dice else position
        position = position.play(random.choice(position.legal_moves()))
    return position


def rules(seconds: float) -> Rows:
    def their_perft(state: pyspiel.State, depth: int) -> int:
        actions = state.legal_actions()
        return len(actions) if depth == 1 else sum(their_perft(state.child(a), depth - 1) for a in actions)

    timed, start = partial(rate, seconds), pyspiel.load_game("checkers").new_initial_state()
    yield Row("perft leaves", timed(checkers.perft, 9), timed(their_perft, start, 5))
    yield Row("random plies", timed(checkers.random_games, 5000), timed(their_plies("checkers")))
    for game, twin in twins():
        yield Row(
            f"games through Position, {game.name}", timed(random_game, game), timed(their_game, twin, "child")
        )


def environments(seconds: float) -> Rows:
    def ours(env: BoardEnv) -> None:
        (_, info), over = env.reset(), False
        while not over:
            _, _, *ends, info = env.step(random.choice(info["action_mask"].nonzero()[0].tolist()))
            over = any(ends)

    def both_sides(env: aec.BoardAEC) -> None:
        env.reset()
        for _ in env.agent_iter():
            seen, _, *ends, _ = env.last()
            env.step(None if any(ends) else random.choice(seen["action_mask"].nonzero()[0].tolist()))

    def theirs(env: rl_environment.Environment) -> None:
        step = env.reset()
        while not step.last():
            step = env.step([random.choice(step.observations["legal_actions"][step.current_player()])])

    timed = partial(rate, seconds)
    for game, twin in twins():
        peer = timed(theirs, rl_environment.Environment(twin)), "OpenSpiel's rl_environment"
        yield Row(f"Gymnasium episodes, {game.name}", timed(ours, BoardEnv(game)), *peer)
        yield Row(f"PettingZoo episodes, {game.name}", timed(both_sides, aec.env(game)), *peer)

    envs, rng, times = gymnasium.make_vec("boardlearn/Checkers-v0", 1024), np.random.default_rng(0), []
    _, info = envs.reset(seed=0)
    while sum(times[1:]) < seconds / 3:  # in `step` alone, since choosing actions is the agent's work
        actions = (rng.random(info["action_mask"].shape) + info["action_mask"]).argmax(axis=1)
        start = time.perf_counter()
        *_, info = envs.step(actions)
        times.append(time.perf_counter() - start)
    yield Row(
        "steps of 1,024 environments",
        1024 / float(np.median(times)),
        timed(their_plies("checkers", "observe")),
    )


def players(seconds: float) -> Rows:
    timed, start, twin = partial(rate, seconds), checkers.position(), pyspiel.load_game("checkers")
    greedy = bl.player("pretrained@greedy")
    yield Row("values of one board", timed(greedy.value, start), timed(greedy.choose, start), "its own moves")
    theirs = timed(alpha_beta_search, twin, twin.new_initial_state(), lambda _: 0.0, 4)
    yield Row("first moves at 4 plies, on material", timed(bl.player("material@4").choose, start), theirs)
    yield Row(
        "nodes of the engine, pretrained", 50_000 * timed(bl.player("pretrained@50000nodes").choose, start)
    )
    bot = pyspiel.MCTSBot(twin, pyspiel.RandomRolloutEvaluator(1, 0), 2.0, 100, 1000, False, 0, False)
    theirs = timed(lambda: [bot.step(twin.new_initial_state())])
    yield Row("first moves by 100 playouts", timed(bl.player("mcts@100").choose, start), theirs)
    rolled = backgammon.position().roll("43")
    yield Row(
        "first moves of backgammon at @2", timed(bl.player("pretrained@2", game=backgammon).choose, rolled)
    )
    yield Row("explanations at 4 plies", timed(bl.explain, bl.player("pretrained@4")))
    yield Row(
        "games of a match at 2 plies", 200 * timed(partial(bl.match, "pretrained@2", "handset@2", games=200))
    )
    for fen in ["B:WK32:BK1", "W:WK23,K27:B12,K28"][: len(sizes(seconds, 0, 1))]:
        yield Row(f"solutions of {fen}", timed(bl.solve, checkers.position(fen)))


def learning(seconds: float, workers: int) -> Rows:
    """The serial share is the time that is not spent playing, which workers cannot divide."""
    their_checkers = rate(seconds, their_plies("checkers"))

    class Timed(bl.SelfPlay):
        playing = 0.0

        def play(self, *arguments: object) -> bl.Traces:
            start, traces = time.perf_counter(), super().play(*arguments)
            self.playing += time.perf_counter() - start
            return traces

    for features, search in ("six", "greedy"), ("patterns", 2), ("patterns", 4), ("patterns", "2000nodes"):
        for count in sorted({1, workers}):
            bl.train(features=features, search=search, games=2, monitor=[])  # compiles
            performance = Timed(search, workers=count)
            run = bl.train(features=features, performance=performance, seconds=seconds, monitor=[])
            share = f", serial share {1 - performance.playing / run.seconds:.1%}" * (count == 1)
            name = f"plies learned, {features}@{search}, workers={count}{share}"
            yield Row(name, run.plies / run.seconds, their_checkers)
    train = partial(bl.train, seconds=seconds, workers=1, monitor=[])
    theirs = rate(seconds, their_game, pyspiel.load_game("backgammon"))
    for features in "board", "contact":
        run = train(backgammon, features=features)
        yield Row(f"backgammon games learned, {features}", run.games / run.seconds, theirs)
    run = train(class_games.Gomoku, search="greedy")
    theirs = rate(seconds, their_plies("gomoku(size=9)", "every"))
    yield Row("plies learned, Gomoku as a class", run.plies / run.seconds, theirs, "OpenSpiel's next boards")


def learners(seconds: float) -> Rows:
    rng, timed = np.random.default_rng(0), partial(rate, seconds)
    for rows in sizes(seconds, 200, 75_000):
        X = rng.normal(size=(rows, 50)) + rng.normal(size=(rows, 1))
        y = X @ rng.normal(size=50) + rng.normal(size=rows)
        pairs = [
            ("fit", bl.LMS(), SGDRegressor()),
            ("fit", bl.GradientDescent(), SGDRegressor()),
            ("fit", bl.NormalEquation(), LinearRegression()),
            ("partial_fit", bl.LMS(0.001), SGDRegressor(learning_rate="constant", eta0=0.001, shuffle=False)),
            ("partial_fit", bl.Network(), MLPRegressor(hidden_layer_sizes=[64])),
            ("partial_fit", bl.DeepNetwork(), MLPRegressor(hidden_layer_sizes=[64, 64])),
        ]
        for method, *both in pairs:
            (ours, theirs), names = (
                (timed(getattr(one, method), X, y) for one in both),
                [type(one).__name__ for one in both],
            )
            yield Row(f"{names[0]}.{method} on {rows:,} × 50", ours, theirs, names[1])
    attributes = concept.Attributes({f"a{i}": list("xyz") for i in range(12)})
    for count in sizes(seconds, 10, 2000):
        examples = [
            (x, x[0] == x[5] == "x") for x in map(tuple, rng.choice(list("xyz"), (count, 12)).tolist())
        ]
        yield Row(f"version spaces of {count:,} examples", timed(boundary, attributes, examples))


def boundary(attributes: concept.Attributes, examples: list[tuple[tuple[str, ...], bool]]) -> object:
    return concept.CandidateElimination(concept.Conjunctions(attributes)).learn_all(examples).version_space.G


def files(seconds: float) -> Rows:
    timed, rng = partial(rate, seconds), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        table, games = Path(folder, "table.csv"), Path(folder, "games.pdn")
        for rows in sizes(seconds, 100, 100_000):
            frame = pd.DataFrame(rng.normal(size=(rows, 9)).round(4), columns=list("abcdefghy"))
            frame.assign(town=rng.choice(["Köln", "Bonn"], rows)).to_csv(table, index=False)

            def by_pandas() -> object:
                frame = pd.get_dummies(pd.read_csv(table), drop_first=True)
                return LinearRegression().fit(frame.drop(columns="y"), frame["y"])

            ours = timed(lambda: fit_table(read_table(table), target="y"))
            yield Row(
                f"tables of {rows:,} rows read and fitted", ours, timed(by_pandas), "pandas, scikit-learn"
            )
        ends = [random_game(checkers) for _ in range(3)]
        yield Row("PDN games written", timed(pdn.write_game, ends[0], {}))
        for copies in sizes(seconds, 1, 300):
            games.write_text("\n".join(pdn.write_game(end, {}) for end in ends) * copies, encoding="utf-8")
            ours = timed(lambda: len(list(pdn.read_games(games))))
            theirs = timed(lambda: len(PDNReader(filename=str(games)).games)) if copies == 1 else None
            yield Row(f"PDN games read, of {3 * copies}", ours, theirs, "pydraughts, which checks no move")
        end, player = checkers.position(), bl.player("pretrained@2")
        while end.outcome() is None and len(end.plies) < 30:
            end = end.play(player.choose(end))
        games.write_text(pdn.write_game(end, {}), encoding="utf-8")
        yield Row("games of 30 plies annotated", timed(bl.annotate, games))
        text = mat.write_game(random_game(backgammon), ["a", "b"], "")
        yield Row(".mat games read", timed(lambda: len(list(mat.games_in(text, "")))))
        value, weights = bl.player("pretrained").value, Path(folder, "weights.npz")
        yield Row("networks saved", timed(bl.save, value, weights))
        yield Row("networks loaded", timed(bl.load, weights))


def commands(seconds: float) -> Rows:
    """A newcomer's first four, with nothing compiled, and then again."""
    with tempfile.TemporaryDirectory() as folder:
        for cache in "cold", "warm":
            for command in FIRST_COMMANDS:
                start, environment = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": folder}
                arguments = [sys.executable, "-m", "boardlearn", *command.split()]
                subprocess.run(arguments, cwd=folder, env=environment, check=True, capture_output=True)
                taken = time.perf_counter() - start
                yield Row(f"{command}, {cache}: {taken:.1f} s", 1 / taken)


def peak_megabytes() -> float:
    if os.name == "nt":
        return psutil.Process().memory_info().peak_wset / 2**20
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if psutil.MACOS else 2**10)


def main(*parts: str, seconds: float = 1.5, workers: int = 2) -> None:
    """The parts are rules, environments, players, learning, learners, files and commands. By default, all."""
    known = {part.__name__: part for part in (rules, environments, players, learners, files, commands)}
    known["learning"] = partial(learning, workers=workers)
    if unknown := set(parts) - known.keys():
        raise SystemExit(f"There is no part called {min(unknown)}. Choose {', '.join(known)}.")
    warnings.filterwarnings("ignore", module="sklearn")
    print(f"{'each second':<64}{'boardlearn':>15} {'peak':>9} {'peer':>12} {'ratio':>9}")
    for part in parts or known:
        for name, ours, theirs, peer in known[part](seconds):
            beside = f"{theirs:>12,.1f} {ours / theirs:>8,.2f}×  {peer}" if theirs else ""
            print(f"{name:<64}{ours:>15,.1f} {peak_megabytes():>6,.0f} MB {beside}", flush=True)


if __name__ == "__main__":
    running.run(main)
