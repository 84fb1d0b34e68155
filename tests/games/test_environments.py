import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from pettingzoo.test import api_test, render_test, seed_test

import boardlearn as bl
from boardlearn_envs import (
    BoardEnv,
    BoardVectorEnv,
    IllegalMoveError,
    Position,
    aec,
    checkers,
    connect_four,
    tictactoe,
)
from support import ALL_GAMES, FirstMove, played, random_positions

IDS = [
    f"boardlearn_envs:boardlearn/{name}-v0" for name in ("Checkers", "TicTacToe", "ConnectFour", "Backgammon")
]
each_game = pytest.mark.parametrize("game", ALL_GAMES, ids=repr)

without_dice = pytest.mark.parametrize("game", [game for game in ALL_GAMES if not game.dice], ids=repr)


def random_actions(masks, rng):
    return (rng.random(masks.shape) + masks).argmax(axis=-1)


@pytest.mark.parametrize("env_id", IDS)
def test_gymnasium_has_no_complaint(env_id):
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium.make(env_id).unwrapped)
    assert isinstance(gymnasium.make_vec(env_id, 2), BoardVectorEnv)


@each_game
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoo_has_no_complaint(game):
    api_test(aec.env(game), num_cycles=200)
    seed_test(lambda: aec.env(game))
    render_test(lambda **options: aec.env(game.name, **options))


@without_dice
def test_every_move_is_a_series_of_allowed_actions_and_nothing_else_is_allowed(game):
    env = aec.env(game)
    for position in random_positions(game, 4):
        env.reset(options={"position": position})
        series = {move: env.unwrapped.actions_for(move) for move in position.legal_moves()}
        for move, actions in series.items():
            env.reset(options={"position": position})
            for hop, action in enumerate(actions):
                expected = {other[hop] for other in series.values() if other[:hop] == actions[:hop]}
                assert set(np.flatnonzero(env.observe(env.agent_selection)["action_mask"])) == expected
                env.step(action)
            assert env.unwrapped.position.moves[-1] == move


def test_a_multiple_jump_shows_its_progress_and_the_opponent_waits():
    env = BoardEnv(checkers, render_mode="ansi")
    env.reset(options={"position": "B:W6,7,14,15,32:BK2"})
    actions = env.actions_for("2x9x18x11x2")
    assert actions == [
        4 * 1 + 0,
        4 * 8 + 1,
        4 * 17 + 2,
        4 * 10 + 3,
    ]  # forward right and left, back left and right
    observation, reward, terminated, _, _ = env.step(actions[0])
    assert (reward, terminated) == (0, False)
    assert observation.sum(axis=(0, 1)).tolist() == [1, 4, 1, 1, 0]
    assert env.render() == checkers.position("B:W7,14,15,32:BK9").diagram()


def test_both_colours_see_the_board_from_their_own_side():
    black, white = (
        BoardEnv(checkers).reset(options={"position": f"{turn}:W21-32:B1-12"})[0] for turn in "BW"
    )
    assert np.array_equal(black[..., :4], white[..., :4])
    assert (black[5:, :, 0].sum(), black[..., 4].max(), white[..., 4].min()) == (12, 0, 1)


def test_the_last_observation_is_still_the_agents():
    env = BoardEnv(checkers)
    env.reset(options={"position": "B:W14:B9"})
    observation, reward, terminated, _, info = env.step(*env.actions_for("9x18"))
    assert (reward, terminated, info["action_mask"].sum()) == (1, True, 0)
    assert np.argwhere(observation).tolist() == [[3, 4, 0]]  # an own man on 18


def test_losing_to_the_reply_is_minus_one():
    env = BoardEnv(tictactoe, opponent=FirstMove())
    env.reset(options={"position": "9182"})
    assert env.step(4)[1:3] == (-1, True)


def test_a_draw_by_the_rules_terminates_and_a_cap_truncates():
    env = BoardEnv(checkers)
    env.reset(options={"position": played(checkers, "1-5 32-28 5-1 28-32 1-5 32-28 5-1", "B:WK32:BK1")})
    assert env.step(*env.actions_for("28-32"))[1:4] == (0, True, False)
    env = BoardEnv(connect_four, side=0, max_plies=2)
    env.reset()
    assert env.step(3)[1:4] == (0, False, True)


@pytest.mark.parametrize("action", [4, 9, -1])
def test_an_illegal_action_forfeits_and_leaves_the_board(action):
    env = BoardEnv(tictactoe)
    before, _ = env.reset(options={"position": "5"})
    after, reward, terminated, _, info = env.step(action)
    assert (reward, terminated, info["illegal"], str(env.position)) == (-1, True, True, "5")
    assert np.array_equal(before, after)
    with pytest.raises(IllegalMoveError, match="reset"):
        env.step(0)


def test_an_illegal_action_can_raise_and_then_no_game_has_moved():
    envs = BoardVectorEnv(tictactoe, 3, illegal="raise")
    _, info = envs.reset(options={"position": "5"})
    with pytest.raises(IllegalMoveError, match="Action 4 is not legal in 5"):
        envs.step(np.array([0, 4, 1]))
    assert np.array_equal(envs.action_masks(), info["action_mask"])


def test_an_illegal_action_loses_in_pettingzoo():
    env = aec.env(tictactoe)
    env.reset()
    env.step(4)
    env.step(4)
    assert env.rewards == {"player_0": 1, "player_1": -1}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: BoardEnv(checkers, side="green"), "Black or White"),
        (lambda: BoardEnv(checkers, illegal="ignore"), "forfeit"),
        (lambda: BoardEnv(checkers, render_mode="human"), "ansi"),
        (lambda: BoardEnv(checkers, opponent="material"), "choose"),
        (lambda: BoardEnv(checkers, opponent=bl.player("random", game=tictactoe)), "plays tictactoe"),
        (lambda: BoardEnv(tictactoe).reset(options={"position": "14253"}), "already over"),
        (lambda: BoardEnv(tictactoe).reset(options={"fen": "5"}), "no option 'fen'"),
        (lambda: BoardVectorEnv(tictactoe).reset(options={"fen": "5"}), "no option 'fen'"),
        (lambda: BoardVectorEnv(tictactoe, autoreset_mode="never"), "NextStep, SameStep, Disabled"),
        (lambda: BoardVectorEnv(tictactoe, 2).reset(options={"reset_mask": [True]}), "each of the 2"),
        (lambda: BoardVectorEnv(tictactoe, 2).reset(options={"reset_mask": [True, False]}), "first reset"),
        (lambda: aec.env("chess"), "no game called 'chess'"),
        (lambda: BoardEnv(tictactoe).step(0), "reset"),
    ],
)
def test_a_mistake_is_named(make, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        make()


def test_each_reset_draws_a_side_unless_one_is_chosen():
    assert set(BoardVectorEnv(checkers, 32).reset(seed=0)[1]["side"]) == {0, 1}
    assert set(BoardVectorEnv(checkers, 32, side="white").reset(seed=0)[1]["side"]) == {1}


@without_dice
@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_native_vector_environment_steps_as_gymnasiums_own(game, mode):
    options = {"opponent": FirstMove(), "side": 1, "max_plies": 50}
    ours = BoardVectorEnv(game, 3, autoreset_mode=mode, **options)
    theirs = gymnasium.vector.SyncVectorEnv([lambda: BoardEnv(game, **options)] * 3, autoreset_mode=mode)
    assert ours.autoreset_mode == ours.metadata["autoreset_mode"] == mode
    (_, info), _, rng = ours.reset(seed=[0, None, 2]), theirs.reset(seed=0), np.random.default_rng(0)
    for step in range(100):
        actions = random_actions(ours.action_masks() * (step % 47 > 0), rng)  # now and then, illegal ones
        (*outcome, info), (*expected, their_info) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal([*outcome, info["action_mask"]], [*expected, their_info["action_mask"]])
        assert info.keys() == their_info.keys()
        ended = outcome[2] | outcome[3]
        if "final_obs" in info:
            finals = [
                (
                    list(i["final_obs"]),
                    i["_final_obs"],
                    i["final_info"]["illegal"][ended],
                    i["final_info"]["_side"],
                )
                for i in (info, their_info)
            ]
            np.testing.assert_equal(*finals)
        if mode == AutoresetMode.DISABLED and ended.any():
            with pytest.raises(IllegalMoveError, match="reset_mask"):
                ours.step(actions)
            np.testing.assert_equal(
                *(envs.reset(options={"reset_mask": ended})[0] for envs in (ours, theirs))
            )


def test_a_game_keeps_its_own_start_when_others_are_reset_to_another():
    envs = bl.RecordVectorTraces(BoardVectorEnv(tictactoe, 2, opponent=FirstMove()))
    envs.reset(options={"position": "1425"})
    envs.reset(options={"position": "4152", "reset_mask": np.array([False, True])})
    envs.step(np.array([2, 5]))
    assert [str(trace.positions[0]) for trace in envs.take_traces()] == [
        str(Position(tictactoe, tictactoe.position(text).state)) for text in ("1425", "4152")
    ]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_alike_and_apart(duplicate):
    env = gymnasium.make(IDS[2], opponent=bl.player("handset@1", game=connect_four))
    env.reset(seed=3)
    twin = duplicate(env)
    np.testing.assert_equal([env.step(a) for a in (0, 6)], [twin.step(a) for a in (0, 6)])


def test_a_searching_opponent_beats_random_actions():
    envs, rng, rewards = (
        BoardVectorEnv(checkers, 16, opponent=bl.player("handset@2")),
        np.random.default_rng(0),
        [],
    )
    _, info = envs.reset(seed=0)
    for _ in range(100):
        _, reward, terminated, _, info = envs.step(random_actions(info["action_mask"], rng))
        rewards += reward[terminated].tolist()
    assert len(rewards) > 20
    assert np.mean(rewards) < -0.9


def test_a_picture_shows_the_pieces():
    env = BoardEnv(connect_four, render_mode="rgb_array")
    env.reset(options={"position": "1"})
    picture = env.render()
    assert (picture.shape, picture.dtype) == ((6 * 48, 7 * 48, 3), np.uint8)
    assert picture[-24, 24].tolist() != picture[-24, 72].tolist() == picture[24, 24].tolist()


@pytest.mark.parametrize("side", [0, 1])
def test_a_game_gives_the_same_examples_through_gymnasium_as_through_the_loop(side):
    value = bl.Value(bl.features_for(checkers), [1, 9, -8, 4, -3, -2, 7])
    direct = bl.SelfPlay(opponent=FirstMove()).play(value, [checkers.position()], bl.Round(1, first=side))
    env = bl.RecordTraces(gymnasium.make(IDS[0], opponent=FirstMove(), side=side))
    env.reset()
    for move in direct[0].positions[-1].moves[side::2]:
        for action in env.unwrapped.actions_for(move):
            env.step(action)
    critic = bl.SuccessorCritic()
    recorded, expected = critic(env.take_traces(), value), critic(direct, value)
    assert len(expected) > 10
    np.testing.assert_equal([recorded.X, recorded.y], [expected.X, expected.y])
    assert len(env.take_traces()) == 0


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(("env_id", "steps"), [(IDS[1], 30), (IDS[3], 250)])
def test_a_vector_recording_holds_each_episode_with_its_reward(env_id, steps, mode):
    envs = bl.RecordVectorTraces(gymnasium.make_vec(env_id, 8, autoreset_mode=mode))
    rng, rewards = np.random.default_rng(0), []
    _, info = envs.reset(seed=0)
    for _ in range(steps):
        _, reward, terminated, _, info = envs.step(random_actions(info["action_mask"], rng))
        rewards += reward[terminated].tolist()
    traces = envs.take_traces()
    assert np.where(traces.learns[traces.ends], traces.results, -traces.results).tolist() == rewards
    assert [trace.positions[-1].outcome() for trace in traces] == traces.results.tolist()
    assert {trace.positions[-1].origin for trace in traces} == {envs.unwrapped.game.position()}


def test_a_forfeited_episode_is_cut_short():
    env = bl.RecordTraces(BoardEnv(tictactoe))
    env.reset(options={"position": "5"})
    env.step(4)
    assert env.take_traces()[0].result is None


@pytest.mark.parametrize("opponent", ["perfect", "random", "handset@greedy"])
def test_the_seed_of_a_reset_fixes_a_built_in_opponents_moves(opponent):
    env = BoardEnv(tictactoe, opponent=bl.player(opponent, game=tictactoe), side=1)
    assert len({env.reset(seed=0)[0].tobytes() for _ in range(8)}) == 1


def test_a_batch_takes_gymnasiums_limit_on_steps_and_its_list_of_seeds():
    envs, rng, cuts = gymnasium.make_vec(IDS[0], 2, max_episode_steps=3), np.random.default_rng(0), []
    _, info = envs.reset(seed=[1, 2])
    for _ in range(8):
        *_, truncated, info = envs.step(random_actions(info["action_mask"], rng))
        cuts.append(truncated.tolist())
    assert cuts == [[cut, cut] for cut in (False, False, True, False) * 2]


def test_a_spec_makes_the_same_environment_again():
    spec = bl.RecordTraces(gymnasium.make(IDS[2])).spec
    again = gymnasium.make(type(spec).from_json(spec.to_json()))
    assert (type(again), again.unwrapped.game) == (bl.RecordTraces, connect_four)


class Doomed:
    """Side 1 wins, either by the first roll or after one move."""

    def __init__(self):
        self.face, self.side = 0, 0

    def chances(self):
        return [] if self.face else [(1, 0.5), (2, 0.5)]

    def roll(self, face):
        self.face = face

    def legal_moves(self):
        return [0]

    all_moves = legal_moves

    def play(self, move):
        self.face = 1

    def result(self):
        return -1 if self.face == 1 else None


def test_pettingzoo_gives_the_result_of_a_game_that_the_dice_end_before_a_move():
    env, steps = aec.env(Doomed), set()
    for seed in range(8):
        env.reset(seed=seed)
        rewards, moves = {}, 0
        for agent in env.agent_iter():
            _, rewards[agent], terminated, _, _ = env.last()
            env.step(None if terminated else 0)
            moves += not terminated
        assert rewards == {"player_0": -1, "player_1": 1}
        steps.add(moves)
    assert steps == {0, 1}
