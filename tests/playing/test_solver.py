import functools
import pickle
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import boardlearn as bl
from boardlearn.play.perfect import solution
from boardlearn.play.runner import Task, spread
from boardlearn.play.workers import Threads
from boardlearn.search import solver as solver_module
from boardlearn.search.clock import StoppedError, stop_when
from boardlearn.search.solver import Solver, surely_exceeds
from boardlearn_envs import Game, Position, backgammon, checkers, connect_four, tictactoe
from boardlearn_envs.adapters.gym import BoardEnv
from boardlearn_envs.kernels.rules import PLAYING
from support import played, random_positions

FIRST_POSITION = "W:WK23,K27:B12,K28"


def brute_force(start):
    """Each board's points and plies, by minimax one ply deeper at a time until nothing changes."""
    boards, graph = [start], {start: []}
    for board in boards:
        graph[board] = [Position(board.game, board.play(move).state) for move in board.legal_moves()]
        boards += [after for after in dict.fromkeys(graph[board]) if after not in graph]
        graph |= {after: [] for after in graph[board] if after not in graph}
    final = {board: board.outcome() for board in boards if not graph[board]}
    found = dict.fromkeys(boards, (0, None))
    while True:
        deeper = {}
        for board in boards:
            options = [(-found[after][0], (found[after][1] or 0) + 1) for after in graph[board]]
            points, plies = max(options or [(final[board], 0)], key=lambda o: (o[0], -o[0] * o[1]))
            deeper[board] = points, plies if points else None
        if deeper == found:
            return found
        found = deeper


# A maze of rooms with one-way doors, drawn from the state's second word. It has cycles, and results up to 3.
def maze_status(state):
    luck = (state[0] * 7919 + state[1]) ** 2 % 1009
    return luck // 5 % 7 - 3 if luck % 5 == 0 else PLAYING


def maze_moves(state, moves):
    luck = (state[0] * 7919 + state[1]) ** 2 % 1009
    count = 0 if luck % 5 == 0 else 1 + luck % 3
    for door in range(count):
        moves[door] = door
    return count


def maze_play(state, door):
    return (state[0] * 31 + door * 577 + state[1]) ** 2 % 1013 % 40, state[1], 0, 1 - state[3]


MAZE = Game(name="maze", legal_moves=maze_moves, play=maze_play, status=maze_status, actions=3, most_points=3)


# The maze with fewer rooms on three floors. The first door leads up, and there is no way down.
def climbs(state, door):
    return door == 0 and state[2] < 2


def tower_play(state, door):
    room = (state[0] * 31 + door * 577 + state[1]) ** 2 % 1013 % 12
    return room, state[1], state[2] + (door == 0 and state[2] < 2), 1 - state[3]


def plain_status(state):
    luck = (state[0] * 7919 + state[1]) ** 2 % 1009
    return luck // 5 % 3 - 1 if luck % 5 == 0 else PLAYING


def by_every_history(position, known):
    """Points and plies by plain minimax over whole games, which the draw rules end."""
    key = position.recent.tobytes()
    if (outcome := position.outcome()) is not None:
        return outcome, 0 if outcome else None
    if key not in known:
        options = [of_move(position, move, known) for move in position.legal_moves()]
        known[key] = max(options, key=lambda option: (option[0], -option[0] * (option[1] or 0)))
    return known[key]


def of_move(position, move, known):
    points, plies = by_every_history(position.play(move), known)
    return -points, plies + 1 if points else None


def late_connect_four(seed, plies):
    rng, position = random.Random(seed), connect_four.position()
    while len(position.moves) < plies:
        going_on = [after for after in map(position.play, position.legal_moves()) if after.outcome() is None]
        position = rng.choice(going_on) if going_on else connect_four.position()
    return position


@pytest.fixture(scope="module")
def perfect():
    return bl.player("perfect")


def test_tictactoe_is_a_draw_with_5478_boards_of_which_958_are_final():
    solver = Solver(tictactoe)
    assert (solver.verdict(tictactoe.start), solver.boards) == ((0, None), 5478)
    assert len(solution(tictactoe).states) == 5478 - 958


def test_the_true_values_are_the_books():
    truth = brute_force(tictactoe.position())
    states, values = solution(tictactoe)
    assert values.tolist() == [100 * truth[Position(tictactoe, tuple(s))][0] for s in states.tolist()]


def test_only_a_small_game_without_draw_rules_or_dice_has_a_solution():
    assert [solution(game) for game in (checkers, connect_four, backgammon)] == [None] * 3


@pytest.mark.parametrize("start", [checkers.position("B:WK32:B3"), late_connect_four(1, 30)], ids=str)
def test_every_verdict_is_that_of_brute_force(start):
    solver, truth = Solver(start.game), brute_force(start)
    assert {board: solver.verdict(board.state) for board in truth} == truth
    assert solver.boards == len(truth) > 100


@settings(max_examples=60)
@given(st.integers(0, 1008), st.lists(st.integers(0, 39), min_size=1, max_size=4), st.randoms())
def test_cycles_and_points_are_solved_whatever_was_solved_before(maze, rooms, rng):
    solver = Solver(MAZE, 80)  # so small that it must now and then start again
    for room in rooms:
        truth = brute_force(Position(MAZE, (room, (maze + room % 2) % 1009, 0, 0)))
        boards = sorted(truth, key=lambda board: rng.random())
        assert {board: solver.verdict(board.state) for board in boards} == truth


def test_first_position_is_a_win_in_57(cli):
    report = cli.report("explain", "perfect", "--position", FIRST_POSITION)
    assert (report["result"], report["plies"], len(report["line"])) == ("win", 57, 57)
    assert (report["moves"][0]["result"], report["moves"][0]["plies"]) == ("win", 57)
    assert {move["plies"] for move in report["moves"] if move["result"] == "draw"} == {None}


def test_perfect_wins_in_the_fewest_plies_and_loses_in_the_most(perfect):
    position = checkers.position(FIRST_POSITION)
    while position.outcome() is None:
        position = position.play(perfect.choose(position))
    assert (len(position.moves), position.summary()) == (57, "White has won")


def test_perfect_solves_once_for_a_whole_game(monkeypatch):
    player, position = bl.player("perfect", game=connect_four), late_connect_four(2, 28)
    bl.explain(player, position)
    monkeypatch.delattr(solver_module, "extend")
    while position.outcome() is None:
        position = position.play(player.choose(position))


def test_a_move_that_a_draw_rule_ends_is_a_draw(perfect):
    position = played(checkers, "32-28 1-5 28-32 5-1 32-28 1-5 28-32", "W:WK32,K31:BK1")
    verdicts = bl.explain(perfect, position)
    assert [(str(move), verdict.result) for move, verdict in verdicts.moves] == [
        ("5-1", "draw"),
        ("5-9", "loss"),
    ]
    assert str(perfect.choose(position)) == "5-1"


@pytest.mark.parametrize(
    "rules",
    [
        {"repetitions": 3, "reversible_plies": 5},
        {"repetitions": 2, "reversible_plies": 7, "status": plain_status, "most_points": 1},
        {"reversible_plies": 3, "status": plain_status, "most_points": 1},
    ],
)
def test_a_verdict_holds_under_the_draw_rules_or_is_not_given(rules):
    game, rng = replace(MAZE, play=tower_play, irreversible=climbs, **rules), random.Random(0)
    results, perfect = Counter(), bl.player("perfect", game=game)
    for maze in range(300):
        position, known = Position(game, (0, maze, 0, 0)), {}
        while position.outcome() is None:
            solved = bl.solve(position, 100)
            truths = [of_move(position, move, known) for move, _ in solved.moves]
            given = [solved.verdict, *(verdict for _, verdict in solved.moves)]
            for verdict, truth in zip(given, [by_every_history(position, known), *truths], strict=True):
                assert verdict.result == "unknown" or verdict == truth, position.recent
                results[verdict.result] += 1
            if solved.verdict.points:
                end = functools.reduce(Position.play, solved.line, position)
                assert (end.outcome() * (-1) ** len(solved.line), len(solved.line)) == solved.verdict
                assert of_move(position, perfect.choose(position), known) == solved.verdict
            position = position.play(rng.choice(position.legal_moves()))
    assert 10 < results["unknown"] < (results["win"] + results["loss"]) / 4


def test_no_win_is_claimed_when_the_80th_ply_comes_first():
    games = random_positions(checkers, 200, start="W:WK32,K31:BK1")
    position = next(each for each in games if len(each.recent) == 77 and len(each.own | each.opposing) == 3)
    assert bl.solve(checkers.position(str(position))).verdict.plies > 4
    solved = bl.solve(position)
    assert (solved.as_dict()["result"], solved.as_dict()["plies"], solved.line) == ("unknown", None, [])
    for text in str(solved), solved._repr_html_():
        assert "win in" not in text
        assert "a draw rule may apply" in text


def test_a_win_of_more_than_80_plies_is_given_if_men_move_in_time():
    solved = bl.solve(checkers.position("W:WK3,K16:B4,K28"))
    end = functools.reduce(Position.play, solved.line, solved.position)
    assert len(solved.line) == solved.verdict.plies > 80
    assert end.outcome() == -1


def test_a_win_at_once_needs_no_solution():
    assert str(bl.player("perfect", game=connect_four).choose(connect_four.position("121212"))) == "1"


def test_equal_moves_are_chosen_evenly():
    player = bl.player("perfect", game=tictactoe)
    counts = Counter(player.choose(tictactoe.position("5")) for _ in range(400))
    assert sorted(map(str, counts)) == ["1", "3", "7", "9"]
    assert min(counts.values()) > 60


def test_perfect_gets_the_true_result_of_late_games_on_any_workers():
    starts = np.array([late_connect_four(seed, 28).state for seed in range(20)])
    player, solver = bl.player("perfect", game=connect_four), Solver(connect_four)
    one, two = (spread(Task(connect_four, player, player, starts, 0, 0), Threads(n)) for n in (1, 2))
    assert one.moves.tolist() == two.moves.tolist()
    for start, plies, result in zip(starts.tolist(), np.diff(one.offsets) - 1, one.results, strict=True):
        assert solver.verdict(tuple(start)) == (result * (-1) ** plies, plies if result else None)


def test_perfect_wins_an_ending_in_an_environment(perfect):
    env, rng = BoardEnv(checkers, opponent=perfect, side=0), np.random.default_rng(0)
    (_, info), over, reward = env.reset(seed=0, options={"position": FIRST_POSITION}), False, 0
    while not over:
        _, reward, over, _, info = env.step(rng.choice(np.flatnonzero(info["action_mask"])))
    assert reward == -1


def test_perfect_travels_without_its_boards(perfect):
    position = checkers.position(FIRST_POSITION)
    perfect.choose(position)
    sent = pickle.dumps(perfect)
    assert len(sent) < 1000
    assert pickle.loads(sent).choose(position) == perfect.choose(position)


def test_threads_can_share_a_solver():
    states = [late_connect_four(seed, 28).state for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        shared = list(pool.map(Solver(connect_four).verdict, states))
    assert shared == [Solver(connect_four).verdict(state) for state in states]


def test_a_limit_on_boards_is_exact():
    assert bl.solve(tictactoe.position(), 5478).verdict.result == "draw"
    with pytest.raises(bl.TooLargeError, match="more than 5,477 boards"):
        bl.solve(tictactoe.position(), 5477)


def test_a_sample_refuses_only_what_is_too_large():
    assert surely_exceeds(checkers.linked.rules, checkers.start, 10_000_000)
    assert surely_exceeds(connect_four.linked.rules, connect_four.start, 10_000_000)
    for text in FIRST_POSITION, "B:WK32:BK1", "B:WK32:BK1,K2":
        solver, state = Solver(checkers), checkers.position(text).state
        solver.verdict(state)
        assert not surely_exceeds(checkers.linked.rules, state, solver.boards)


@pytest.mark.parametrize("ticks", [1, 4, 8, 12, 16, 20])
def test_a_solver_that_was_stopped_is_still_right(ticks):
    solver, state, calls = Solver(checkers), checkers.position("B:WK32:BK1,K2").state, iter(range(999))
    with pytest.raises(StoppedError), stop_when(lambda: next(calls) >= ticks):
        solver.verdict(state)
    assert solver.verdict(state) == Solver(checkers).verdict(state)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("evaluate perfect", "checkers is too large to solve"),
        (
            "evaluate random --against random --against perfect --game connect-four",
            "connect-four is too large",
        ),
        ("train --opponent perfect", "checkers is too large to solve"),
        ("explain perfect --game connect-four --position 44", "This position of connect-four is too large"),
        ("explain perfect --game backgammon", "backgammon has dice"),
    ],
)
def test_what_perfect_cannot_play_is_refused_by_name(cli, tmp_path, arguments, cause):
    assert cause in cli.refusal(*arguments.split())
    assert list(tmp_path.iterdir()) == []


def test_a_finished_game_has_its_result_and_no_moves(cli):
    report = cli.report("explain", "perfect", "--game", "tictactoe", "--position", "14253")
    assert (report["result"], report["plies"], report["moves"]) == ("loss", 0, [])
