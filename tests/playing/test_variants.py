"""A game is known by its rules, and no runner accepts an illegal move."""

from dataclasses import replace

import numpy as np
import pytest

import boardlearn as bl
from boardlearn_envs import BoardEnv, BoardVectorEnv, IllegalMoveError, checkers, connect_four, tictactoe

usual_moves, usual_play = tictactoe.legal_moves, tictactoe.play


def late_centre(state, moves):
    count = 0
    for i in range(usual_moves(state, moves)):
        if moves[i] != 4 or state[0] | state[1] == 0o757:
            moves[count] = moves[i]
            count += 1
    return count


def backward_moves(state, moves):
    count = usual_moves(state, moves)
    for i in range(count):
        moves[i] = 8 - moves[i]
    return count


def backward_play(state, move):
    return usual_play(state, 8 - move)


VARIANT = replace(tictactoe, legal_moves=late_centre)
# The same game, in which each move has another number.
RENUMBERED = replace(tictactoe, name="noughts", legal_moves=backward_moves, play=backward_play)


@pytest.mark.parametrize(
    "use",
    [
        lambda player: bl.match(player, "random", game=VARIANT, games=2),
        lambda player: bl.tournament([player, "random"], game=VARIANT, games=2),
        lambda player: bl.player(player.value, game=VARIANT),
        lambda player: bl.train(VARIANT, opponent=player, games=2),
        lambda player: player.choose(VARIANT.position()),
        lambda player: player.value(VARIANT.position()),
        lambda player: BoardEnv(VARIANT, opponent=player),
        lambda player: BoardVectorEnv(game=VARIANT, num_envs=2, opponent=player),
    ],
)
def test_a_variant_that_keeps_the_name_is_another_game(use):
    with pytest.raises(ValueError, match="another tictactoe, whose rules are not those of this one"):
        use(bl.player("handset@greedy", game=tictactoe))


def test_positions_are_equal_under_equal_rules():
    assert VARIANT.position() != tictactoe.position() == RENUMBERED.position() != connect_four.position()


def test_a_draw_rule_is_a_rule_and_a_start_is_not():
    assert not replace(checkers, reversible_plies=200).has_rules_of(checkers)
    handicap = replace(checkers, name="handicap", start=checkers.position("B:W21-32:B1-11").state)
    assert bl.match(bl.player("pretrained@2"), "random", game=handicap, games=10).score > 0.8


def test_weights_know_their_game_by_its_rules(tmp_path):
    bl.save(bl.player("handset", game=tictactoe).value, path := tmp_path / "handset.npz")
    with pytest.raises(ValueError, match="rules"):
        bl.load(path, game=VARIANT)
    assert bl.match(path, "random", game=RENUMBERED, games=20).score > 0.8


@pytest.mark.parametrize("name", ["pretrained@greedy", "pretrained@2", "pretrained@500nodes", "perfect"])
def test_a_player_plays_the_same_rules_under_any_numbering(name):
    player, batches = bl.player(name, game=tictactoe), []
    result = bl.match(
        player, "random", game=RENUMBERED, games=60, opening_plies=0, watch=lambda t, _: batches.append(t)
    )
    assert result.losses == 0
    assert len(list(bl.Traces.join(batches))) == 60  # which replays each move through the rules
    env, rng = BoardEnv(RENUMBERED, opponent=player), np.random.default_rng(0)
    for seed in range(10):
        over, (_, info) = False, env.reset(seed=seed)
        while not over:
            _, reward, over, _, info = env.step(rng.choice(np.flatnonzero(info["action_mask"])))
        assert reward <= 0


@pytest.mark.parametrize("number", [3, np.int64(3)])
def test_a_number_is_an_action_and_never_a_move(number):
    class Centre:
        def choose(self, position):
            return number

    for use in (
        lambda: connect_four.position().play(number),
        lambda: BoardEnv(connect_four, opponent=Centre(), side=1).reset(seed=0),
        lambda: bl.match(Centre(), "random", game=connect_four, games=2),
    ):
        with pytest.raises(IllegalMoveError, match="is no move"):
            use()
