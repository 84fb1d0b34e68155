"""Tiny games of every kind, crossed with every search, critic and model, and judged by brute force.

Each is a race to the last of a few cells. The oracles use the race's own plain rules, and nothing of ours.
"""

import functools
from typing import NamedTuple

import numpy as np
import pytest

import boardlearn as bl
from boardlearn.search.minimax import MAX_DICE_EXTENSION
from boardlearn.value.models import Neural
from boardlearn_envs import FORCED, PLAYING, BoardEnv, Dice, Game, Position, Pruning, aec, check_game
from support import FirstMove, best_first

GOAL, WIN, CHANCES = 7, 1e15, (0.25, 0.5, 0.25)


class Kind(NamedTuple):
    dice: bool = False
    points: bool = False
    forced: bool = False
    extra_turns: bool = False
    """With dice, a 1 then loses the turn, and a 3 is a step and another roll, which may end the game."""
    words: int = 4
    """A longer state has a word for each cell of two long tracks."""

    def __str__(self):
        return "-".join([name for name in self._fields[:-1] if getattr(self, name)] + [f"{self.words}-words"])


KINDS = [
    Kind(),
    Kind(points=True, forced=True),
    Kind(dice=True, forced=True),
    Kind(extra_turns=True, forced=True),
    Kind(dice=True, points=True, extra_turns=True),
    Kind(extra_turns=True, points=True, words=82),
    Kind(dice=True, forced=True, extra_turns=True, words=512),
]


@functools.cache
def race_of(kind):
    """The rules on (first's cell, second's cell, die, mover)."""
    dice, points, forced, extra_turns, _ = kind

    def status(race):
        own, other = race[race[3]], race[1 - race[3]]
        if max(own, other) >= GOAL:
            return (1 if own > other else -1) * (2 if points and min(own, other) < 5 else 1)
        return FORCED if forced and other % 2 else PLAYING

    def play(race, move):
        cell = min(race[race[3]] + (1 if move == 0 else race[2] if dice else 2), GOAL)
        mover = race[3] if extra_turns and cell % 3 == 1 else 1 - race[3]
        return (race[0], cell, 0, mover) if race[3] else (cell, race[1], 0, mover)

    def roll(race, number):
        if extra_turns and number == 0:
            return race[0], race[1], 0, 1 - race[3]
        if extra_turns and number == 2:
            return race[0] + 1 - race[3], race[1] + race[3], 0, race[3]
        return race[0], race[1], number + 1, race[3]

    return status, play, roll


def race_in(state):
    if len(state) == 4:
        return state[0], state[1], state[2], state[3]
    first = second = 0
    for cell in range(GOAL + 1):
        first, second = first + cell * state[cell], second + cell * state[len(state) // 2 + cell]
    return first, second, state[-2], state[-1]


def write_race(race, state):
    state[:] = 0
    state[race[0]], state[len(state) // 2 + race[1]], state[-2], state[-1] = 1, 1, race[2], race[3]


@functools.cache
def game_of(kind):
    from numba import njit

    status, play, roll, read, write = map(njit, (*race_of(kind), race_in, write_race))

    def legal_moves(state, moves):
        if kind.dice and status(read(state)) >= PLAYING and state[-2] == 0:
            raise ValueError("asked before the roll")
        moves[0], moves[1] = 0, 1
        return 2 if status(read(state)) >= PLAYING else 0

    def chances(state, probabilities):
        probabilities[0], probabilities[1], probabilities[2] = CHANCES
        return 3 if state[-2] == 0 and status(read(state)) >= PLAYING else 0

    def following(rule):
        if kind.words == 4:
            return rule
        return lambda state, number, after: write(rule(read(state), number), after)

    start = np.zeros(kind.words, np.int64)
    if kind.words > 4:
        write_race((0, 0, 0, 0), start)
    return Game(
        name=str(kind),
        start=start,
        actions=2,
        pruning=Pruning(cut_margin=np.inf, full_moves=2),  # so that the engine is exact
        most_points=1 + kind.points,
        status=lambda state: status(read(state)),
        legal_moves=legal_moves,
        play=following(play),
        dice=Dice(["1", "2", "3"], chances, following(roll)) if kind.dice else None,
    )


def position_of(kind, race):
    if kind.words == 4:
        return Position(game_of(kind), race)
    write_race(race, state := np.zeros(kind.words, np.int64))
    return Position(game_of(kind), tuple(state.tolist()))


def turns(kind):
    """Each unfinished race, with its die rolled, and its position."""
    for first, second, mover in np.ndindex(GOAL, GOAL, 2):
        position = position_of(kind, (first, second, 0, mover))
        position = position.roll("2") if kind.dice else position
        yield race_in(position.state), position


def side(race, after):
    return 1 if race[3] == after[3] else -1


def searcher(kind, estimate, is_greedy=False):
    """`move_values(race, depth)`, by plain expectimax."""
    status, play, roll = race_of(kind)
    extension = 0 if is_greedy else MAX_DICE_EXTENSION if kind.dice else 64

    @functools.cache
    def worth(race, depth):
        if (condition := status(race)) < PLAYING:
            return condition * (100 if kind.dice or kind.points else WIN + depth)
        if depth <= (-extension if condition == FORCED else 0):
            return estimate(race)
        if not kind.dice:
            return max(move_values(race, depth))
        rolled = [roll(race, number) for number in range(3)]
        values = [max(move_values(r, depth)) if r[2] else side(race, r) * worth(r, depth - 1) for r in rolled]
        return np.dot(CHANCES, values)

    def move_values(race, depth):
        return [side(race, after) * worth(after, depth - 1) for after in (play(race, 0), play(race, 1))]

    move_values.worth = worth
    return move_values


def regret(kind, player):
    """The mean of what its moves lose against best play, where a point is 100."""
    true_values, lost = searcher(kind, lambda race: 0), []
    for race, position in turns(kind):
        values = np.clip(true_values(race, 60), *((-200, 200) if kind.points else (-100, 100)))
        lost.append(values.max() - values[player.choose(position).code])
    return np.mean(lost)


@functools.cache
def value_of(kind, model):
    features, rng = bl.features_for(game_of(kind), "board"), np.random.default_rng(0)
    if model == "network":
        return bl.Value(features, Neural(rng.normal(0, 2, 1 + (2 + len(features)) * 4).astype(np.float32), 4))
    if model == "compiled":
        features = features.plus(lambda position: position.state[0] ** 2 + position.state[1])
        assert features.obstacle is None
    if model == "Python":
        # Only plain functions are compiled.
        features = features.plus(functools.partial(lambda position: race_in(position.state)[0] ** 2))
    return bl.Value(
        features, rng.normal(0, 8, 1 + len(features)).round(1) * np.linspace(1, 0.1, 1 + len(features))
    )


pytestmark = pytest.mark.parametrize("kind", KINDS, ids=str)


def test_it_conforms_and_its_positions_read_back(kind):
    check_game(game_of(kind), games=10)
    assert len(game_of(kind).start) == kind.words


@pytest.mark.parametrize("model", ["linear", "network", "Python"])
@pytest.mark.parametrize("search", ["greedy", 1, 2, 3])
def test_a_search_of_fixed_depth_plays_and_explains_as_brute_force(kind, model, search):
    value = value_of(kind, model)
    move_values = searcher(kind, lambda race: value(position_of(kind, race)), search == "greedy")
    player = bl.player(value, search=search)
    for race, position in list(turns(kind))[::3]:
        values = move_values(race, 1 if search == "greedy" else search)
        move, found = player.decide(position, np.zeros(1, np.int64))
        assert (found, values[move.code]) == pytest.approx((max(values),) * 2, rel=0, abs=1e-3)
        shown = {root.move.code: root.score for root in player.analyse(position).moves}
        assert np.clip([shown[0], shown[1]], -1e9, 1e9) == pytest.approx(np.clip(values, -1e9, 1e9), abs=1e-3)


def test_a_compiled_plain_feature_is_searched_as_brute_force(kind):
    test_a_search_of_fixed_depth_plays_and_explains_as_brute_force(kind, "compiled", 2)


def test_the_other_searches_find_the_best_moves(kind):
    game = game_of(kind)
    assert regret(kind, bl.player("random", game=game)) > 5
    mcts = bl.player("mcts@3000", game=game)
    assert regret(kind, mcts) < 0.5
    _, position = next(turns(kind))
    stream = np.ones(1, np.int64)
    first = mcts.search.analyse(mcts.agent(), position, stream.copy()).moves[0]
    assert first.move == mcts.decide(position, stream)[0]
    if kind.dice:
        return
    engine, true_values = (
        bl.player(value_of(kind, "linear"), search="20000nodes"),
        searcher(kind, lambda race: 0),
    )
    assert regret(kind, engine) == regret(kind, bl.player("perfect", game=game)) == 0
    for race, position in turns(kind):
        values = np.array(true_values(race, 60))
        points = values / 100 if kind.points else np.sign(values)
        assert {move.code: verdict.points for move, verdict in bl.solve(position).moves} == dict(
            enumerate(points)
        )
        for move, score, _ in engine.analyse(position).moves[:1]:
            assert np.sign(score) == np.sign(values[move.code])


@pytest.mark.parametrize("model", ["linear", "Python"])
def test_best_first_search_finds_the_true_values(kind, model):
    if kind.dice and kind.extra_turns:  # Boards come again, so nothing is ever certain, and the guide counts.
        value = bl.train(game_of(kind), features="board", games=300, monitor=[]).value
        assert regret(kind, best_first(value, 30_000)) < 0.6 * regret(kind, bl.player(value, search=1))
        return
    player, true_values = best_first(value_of(kind, model), 3000), searcher(kind, lambda race: 0)
    for race, position in list(turns(kind))[::3]:
        values = np.clip(true_values(race, 60), -1e9, 1e9)
        move, found = player.decide(position, np.zeros(1, np.int64))
        assert np.clip([found, values[move.code]], -1e9, 1e9) == pytest.approx([values.max()] * 2, abs=1e-3)
        first = player.analyse(position).moves[0]
        assert np.clip(first.score, -1e9, 1e9) == pytest.approx(values.max(), abs=1e-3)
        assert functools.reduce(Position.play, first.pv, position) != position


@pytest.mark.parametrize("model", ["linear", "network"])
def test_the_critics_follow_their_definitions(kind, model):
    value, round_, (status, play, roll) = value_of(kind, model), bl.Round(20), race_of(kind)
    traces = bl.SelfPlay(1, 0.2).play(value, bl.RandomOpenings().propose(value, None, round_), round_)
    expected, most = {"successor": [], "outcome": [], "lambda": []}, 200 if kind.points else 100
    for trace, first in zip(traces, traces.offsets, strict=False):
        races = [race_in(position.state) for position in trace.positions]
        estimates = [*map(value, trace.positions[:-1]), 100 * status(races[-1])]
        returns = [estimates[-1]]
        for at in reversed(range(len(races) - 1)):
            number, move, searched = (
                getattr(traces, name)[first + at] for name in ("rolls", "moves", "values")
            )
            rolled = races[at] if number < 0 else roll(races[at], number)
            assert races[at + 1] == (rolled if move < 0 else play(rolled, move))
            turn, share = side(races[at], races[at + 1]), 0 if traces.explored[first + at] else 0.5
            searched = np.clip(turn * estimates[at + 1] if move < 0 else searched, -most, most)
            returns.insert(0, (1 - share) * searched + share * turn * returns[0])
        expected["lambda"] += returns[:-1]
        for at, race in enumerate(races[:-1]):
            later = next((i for i in range(at + 1, len(races)) if races[i][3] == race[3]), -1)
            expected["successor"].append(side(race, races[later]) * estimates[later])
            expected["outcome"].append(side(race, races[-1]) * estimates[-1])
    critics = bl.SuccessorCritic(), bl.OutcomeCritic(), bl.LambdaCritic(0.5)
    for critic, targets in zip(critics, expected.values(), strict=True):
        assert critic(traces, value).y == pytest.approx(np.clip(targets, -most, most), abs=1e-3)
    again = bl.Traces.from_positions([trace.positions[-1] for trace in traces])
    assert np.array_equal(again.states, traces.states)


@pytest.mark.parametrize("critic", ["successor", "outcome", "lambda"])
@pytest.mark.parametrize("settings", [{"replay": 5000}, {"hidden": 4, "generator": "unplayed"}], ids=str)
def test_it_is_learned(kind, critic, settings):
    lessons, worth = [], searcher(kind, lambda race: 0).worth
    settings = settings | {"features": "board", "games": 2048, "monitor": [], "callback": lessons.append}
    value = bl.train(game_of(kind), critic=critic, **settings).value
    boards = [example.board for example in lessons[-1].examples[:300]]
    truth = np.clip([worth(race_in(board.state), 60) for board in boards], -200, 200)
    assert np.corrcoef(truth, list(map(value, boards)))[0, 1] > 0.6


def test_a_run_resumes_exactly_and_a_player_in_python_meets_it(kind, tmp_path):
    game, settings = game_of(kind), {"features": "board", "replay": 500, "round_size": 16, "monitor": []}
    bl.train(game, games=32, out=tmp_path, workers=2, **settings)
    resumed = bl.train(game, games=64, out=tmp_path, resume=True)
    assert np.array_equal(
        resumed.value.weights, bl.train(game, games=64, workers=1, **settings).value.weights
    )
    batches = []
    result = bl.match(
        FirstMove(), bl.load(tmp_path, game=game), games=20, watch=lambda t, _: batches.append(t)
    )
    traces = bl.Traces.join(batches)
    assert set(traces.moves[traces.learns].tolist()) <= {0, -1}
    ends = [race_in(state) for state in traces.states[traces.ends].tolist()]
    assert result.wins == sum(end[number % 2] == GOAL for number, end in enumerate(ends))


def test_a_lesson_takes_the_same_sides_next_board(kind):
    if kind.words == 4:
        for step in bl.work_through(value_of(kind, "linear")).steps:
            if step.successor:
                assert step.successor.turn == step.position.turn
                assert step.v_train == pytest.approx(value_of(kind, "linear")(step.successor))
    else:
        with pytest.raises(ValueError, match="at most 1,000 features"):
            bl.work_through(value_of(kind, "linear"))


@pytest.mark.parametrize("opponent", [None, "mcts@5", FirstMove()], ids=["random", "compiled", "Python"])
def test_an_agent_moves_only_in_its_turn_and_is_paid_its_points(kind, opponent):
    game, status = game_of(kind), race_of(kind)[0]
    env = bl.RecordTraces(BoardEnv(game, opponent=opponent and bl.player(opponent, game=game)))
    ends = []
    for seed in range(20):
        over, (_, info) = False, env.reset(seed=seed)
        while not over:
            assert env.unwrapped.position.state[-1] == info["side"]
            _, reward, over, _, info = env.step(seed % 2)
        ends.append(end := env.unwrapped.position.state)
        assert reward == status(race_in(end)) * (1 if end[-1] == info["side"] else -1)
    assert [trace.positions[-1].state for trace in env.take_traces()] == ends


def test_pettingzoo_asks_the_side_to_move(kind):
    env, status = aec.env(game_of(kind)), race_of(kind)[0]
    for seed in range(10):
        env.reset(seed=seed)
        while not env.terminations["player_0"]:
            assert env.agent_selection == f"player_{env.unwrapped.position.state[-1]}"
            env.step(seed % 2)
        end = race_in(env.unwrapped.position.state)
        assert env.rewards[f"player_{end[3]}"] == status(end)
