import random
import re
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pyspiel
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boardlearn_envs import (
    BoardEnv,
    BoardVectorEnv,
    IllegalMoveError,
    InvalidPositionError,
    Position,
    aec,
    backgammon,
)
from boardlearn_envs.games.backgammon.board import at_least, counts, sides
from support import FirstMove, random_positions

START = "4HPwATDgc/ABMA"


def set_up(own, foes, dice):
    """Checkers by point, in the mover's numbering. The mover's bar is 25 and the opponent's is 0."""
    letters = {p: chr(64 + n) for p, n in own.items()} | {p: chr(96 + n) for p, n in foes.items()}
    return backgammon.position(
        f"XGID={''.join(letters.get(p, '-') for p in range(26))}:0:0:1:{dice}:0:0:0:0:10"
    )


def board_of(state):
    """Each colour's checkers on its points 1 to 24."""
    both = [tuple(side[1:25]) for side in counts(state)]
    return tuple(both[::-1] if state[3] else both)


def spiel_board(state, first):
    both = [tuple(state.board(0, 24 - p) for p in range(1, 25)), tuple(state.board(1, p) for p in range(24))]
    return tuple(both[::-1] if first else both)


def spiel_turns(state):
    """The states after a whole turn. OpenSpiel takes two actions for a double."""
    children = {str(child): child for child in map(state.child, state.legal_actions())}.values()
    return [
        end
        for child in children
        for end in (spiel_turns(child) if child.current_player() == state.current_player() else [child])
    ]


def test_the_rules_and_the_scores_agree_with_openspiel():
    game, rng, scores = pyspiel.load_game("backgammon(scoring_type=full_scoring)"), random.Random(0), set()
    for _ in range(8):
        state, position, first = game.new_initial_state(), backgammon.position(), None
        while not state.is_terminal():
            assert position.outcome() is None
            outcome = rng.choice(state.legal_actions())
            position = position.roll(re.search(r"roll: (\d\d)", state.action_to_string(outcome))[1])
            state.apply_action(outcome)
            first = state.current_player() if first is None else first
            theirs = {spiel_board(end, first): end for end in spiel_turns(state)}
            ours = [(board_of(after), code) for code, after, _ in backgammon.successors(position.state)]
            assert sorted(board for board, _ in ours) == sorted(theirs), position
            board, code = rng.choice(ours)
            state, position = theirs[board], position.play(position.move_with(code))
        assert position.outcome() == -max(state.returns())
        scores.add(position.outcome())
    assert scores == {-1, -2, -3}


def plain_plays(own, foes, dice):
    """Every legal series of (place, die), with the board that it leaves, straight from the rules."""

    def series(own, foes, dice):
        found = {(): (own, foes)}
        for die in set(dice):
            for place in (p for p in range(1, 26) if own[p] and (p == 25 or not own[25])):
                to, mine, theirs, left = max(place - die, 0), list(own), list(foes), list(dice)
                if foes[25 - to] > 1 if to else any(own[7:]) or (die > place and any(own[place + 1 :])):
                    continue
                mine[place], mine[to] = mine[place] - 1, mine[to] + 1
                if to and foes[25 - to]:
                    theirs[25 - to], theirs[25] = 0, theirs[25] + 1
                left.remove(die)
                found |= {((place, die), *rest): end for rest, end in series(mine, theirs, left).items()}
        return found

    found = series(own, foes, dice * 2 if dice[0] == dice[1] else dice)
    most = max(sum(die for _, die in steps) for steps in found)
    return {steps: end for steps, end in found.items() if sum(die for _, die in steps) == most}


@st.composite
def sparse_positions(draw):
    """Few checkers among blots and closed points, often near home, where the rules are hardest."""
    highest = draw(st.sampled_from([3, 6, 8, 12, 25]))
    own = Counter(draw(st.lists(st.integers(max(1, highest - 12), highest), min_size=1, max_size=5)))
    near = st.integers(max(1, highest - 12), min(highest, 24))
    foes = draw(st.dictionaries(near, st.integers(1, 2), max_size=7))
    dice = f"{draw(st.integers(1, 6))}{draw(st.integers(1, 6))}"
    return set_up(own, {0: 1} | {p: n for p, n in foes.items() if p not in own}, dice)


@settings(max_examples=400)
@given(sparse_positions())
def test_each_resulting_board_is_listed_once_and_any_path_to_write_it_is_read(position):
    plays = plain_plays(*counts(position.state), [int(die) for die in position.dice])
    listed = [counts(position.play(str(move)).state)[::-1] for move in position.legal_moves()]
    assert sorted(listed) == sorted({repr(end): end for end in plays.values()}.values())
    for steps, end in list(plays.items())[:10]:
        text = " ".join(f"{place}/{max(place - die, 0) or 'off'}" for place, die in steps[::-1]) or "pass"
        assert counts(position.play(text).state)[::-1] == end


@settings(max_examples=100)
@given(sparse_positions(), st.randoms())
def test_an_action_is_allowed_exactly_if_it_can_be_completed_to_a_legal_play(position, rng):
    plays = plain_plays(*counts(position.state), [int(die) for die in position.dice])
    series = {
        tuple(6 * place + die - 7 for place, die in steps) or (150,): end for steps, end in plays.items()
    }
    env, chosen = aec.env(backgammon), rng.choice(sorted(series))
    env.reset(options={"position": position})
    for made, action in enumerate(chosen):
        allowed = {other[made] for other in series if other[:made] == chosen[:made]}
        assert set(np.flatnonzero(env.observe("player_0")["action_mask"])) == allowed
        env.step(action)
    assert counts(env.unwrapped.position.state)[::-1] == series[chosen]


def test_the_most_crowded_roll_has_its_published_number_of_plays():
    assert len(backgammon.position("AAAA/3+UUkopKQ 11").legal_moves()) == 2226


def test_the_first_roll_is_never_a_double_and_later_ones_are_fair():
    start = backgammon.position()
    assert start.chances() == pytest.approx({f"{a}{b}": 1 / 15 for a in range(1, 7) for b in range(1, a)})
    later = {f"{a}{b}": (1 + (a != b)) / 36 for a in range(1, 7) for b in range(1, a + 1)}
    assert start.roll("1-3").play("24/20").chances() == pytest.approx(later)
    assert backgammon.position(f"{START} White").chances() == pytest.approx(later)


def test_masks_show_the_points_with_one_to_four_checkers():
    for position in random_positions(backgammon, 1):
        for side, places in zip(sides(position.state), counts(position.state), strict=True):
            assert at_least(side) == tuple(
                sum(1 << p for p in range(1, 25) if places[p] >= n) for n in (1, 2, 3, 4)
            )


@pytest.mark.parametrize(
    ("own", "foes", "dice", "written", "also"),
    [
        ({24: 2}, {1: 2}, 31, "24/20", "24/23/20"),
        ({24: 1}, {21: 1}, 31, "24/20", "24/23, 23/20"),
        ({24: 1}, {21: 1}, 31, "24/21*/20", "21/20 24/21"),
        ({24: 1}, {21: 1, 23: 2}, 31, "24/21*/20", "24/20"),
        ({13: 1, 8: 1}, {7: 1}, 61, "13/7* 8/7", "8/7* 13/7"),
        ({25: 1, 8: 3}, {5: 1}, 33, "bar/22 8/5*(3)", "8/5(2)* Bar/22 8/5"),
        ({6: 1, 2: 2}, {20: 2}, 65, "6/off 2/off", "2/0 6/off"),
        *(
            ({25: 1}, {19: 2}, 66, "pass", text)
            for text in ("Pass", "", "66:", "66: Cannot Move", "can't move", "(no play)", "-", "0/0")
        ),
        *(
            ({25: 2}, {19: 2}, 61, "bar/24", text)
            for text in ("Bar/24 Pass", "b/24", "25-24", "1-6: bar / 24")
        ),
        *(({8: 2}, {1: 2}, 11, "8/6(2)", text) for text in ("8/6 (2)", "11 8-6, 8-6", "8/7 (2) 7/6 (2)")),
        ({11: 1}, {7: 1}, 31, "11/7*", "11 / 7 *"),
        ({6: 1, 2: 2}, {20: 2}, 65, "6/off 2/off", "6/o 2-Off"),
    ],
)
def test_a_move_is_written_and_read_as_players_do(own, foes, dice, written, also):
    assert str(set_up(own, foes, dice).play(also).moves[-1]) == written


@pytest.mark.parametrize(
    ("own", "foes", "dice", "text", "rule"),
    [
        ({13: 2}, {1: 2}, 31, "13/10", "both dice"),
        ({13: 2}, {1: 2}, 31, "pass", "both dice"),
        ({13: 2}, {1: 2}, 31, "", "both dice"),
        ({13: 2}, {1: 2}, 31, "22: 13/9", "the dice are 3 and 1"),
        ({13: 1}, {4: 2}, 63, "13/10", "the larger"),
        ({13: 2}, {1: 2}, 22, "13/11(2)", "as many times as it can be, which here is 4"),
        ({25: 1, 13: 2}, {1: 2}, 31, "13/9", "on the bar must enter first"),
        ({13: 2}, {10: 2}, 31, "13/10 13/12", "point 10 is closed"),
        ({13: 2, 6: 1}, {10: 2, 12: 2}, 31, "13/9", "on the way is closed"),
        ({13: 2}, {1: 2}, 31, "12/8", "no checker to move from point 12"),
        ({13: 2}, {1: 2}, 31, "13/11(2)", "does not fit the dice"),
        ({13: 1, 3: 1}, {1: 2}, 31, "3/off 13/12", "only when all are on points 1 to 6"),
        ({6: 2, 3: 1}, {20: 2}, 51, "3/off 6/5", "only from the highest point"),
        ({13: 2}, {1: 2}, 31, "13/9*", "no lone checker"),
        ({13: 2}, {1: 2}, 31, "13/17", "from 24 toward 1"),
        ({13: 2}, {1: 2}, 31, "thirteen", "written like"),
        ({24: 1}, {21: 1, 23: 1}, 31, "24/20", "ambiguous"),
        ({13: 2}, {1: 2}, "00", "13/9", "before the roll"),
    ],
)
def test_an_illegal_play_is_refused_by_its_rule(own, foes, dice, text, rule):
    with pytest.raises(IllegalMoveError, match=rule):
        set_up(own, foes, dice).play(text)


@pytest.mark.parametrize(
    ("text", "dice", "cause"),
    [
        (START, "33", "rolls that can come"),
        (START, "71", "rolls that can come"),
        (f"{START} 31", "21", "for a move"),
    ],
)
def test_a_roll_that_cannot_come_is_refused(text, dice, cause):
    with pytest.raises(IllegalMoveError, match=cause):
        backgammon.position(text).roll(dice)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("XGID=-b----F-C---eE---c-e----B-:0:0:1:31:0:0:0:0:10", "White has 16 checkers"),
        ("XGID=-b----E-C---eE---c-e----B-:0:0:1:D:0:0:0:0:10", "no cube"),
        ("XGID=Ab----D-C---eE---c-e----B-:0:0:1:31:0:0:0:0:10", "other side's bar"),
        ("AQAAAAAAAgAAAA", "both sides have checkers on White's point 24"),
        ("//////////////", "has 80 checkers"),
        ("AAAAAAAAAAAAAA", "borne off every checker"),
        (f"{START} 70", "from 1 to 6"),
        ("4HPwATDgc", "14 characters"),
        (f"{START}:cIkFAAAAAAAA sGfwATDgc/ABMA:cIkFAAAAAAAA", "holds 2 positions"),
    ],
)
def test_an_impossible_position_is_refused_by_name(text, cause):
    with pytest.raises(InvalidPositionError, match=cause):
        backgammon.position(text)


@pytest.mark.parametrize(
    "text",
    [
        f"{START}:cIkFAAAAAAAA",
        f"GNUbg ID: {START}:cIkFAAAAAAAA",
        f" GNU Backgammon  Position ID: {START}\r\n     Match ID   : cIkFAAAAAAAA\r\n +13-14-15-+",
        f"Position ID: {START} 31",
        "My game\nXGID=-b----E-C---eE---c-e----B-:0:0:1:31:0:0:0:0:10\n\nX:Player 1   O:Player 2",
    ],
)
def test_a_position_is_found_in_what_was_copied(text):
    assert str(backgammon.position(text)) == f"{START} 31"


def test_a_move_may_bring_its_roll():
    assert backgammon.position().play("3-1: 8/5 6/5").turns_played() == ["31:8/5 6/5"]


def test_an_xgid_is_read_from_either_side():
    after = backgammon.position(f"{START} 31").play("8/5 6/5").roll("64")
    assert str(after) == "sGfwATDgc/ABMA 64 Black"
    assert backgammon.position("XGID=-b---BD-B---eE---c-e----B-:0:0:-1:46:0:0:0:0:10") == after


def test_dice_in_a_positions_text_are_part_of_its_history():
    position = backgammon.position(f"{START} 13")
    assert (position.dice, position.origin, position.before_roll) == ("31", *[backgammon.position()] * 2)
    assert [backgammon.dice.names[n] for n in position.play("24/20").roll(66).rolls] == ["31", "66"]
    assert backgammon.position(f"{START} 33").origin.roll("33") == backgammon.position(f"{START} 33")


def test_perft_is_refused():
    with pytest.raises(ValueError, match="has dice"):
        backgammon.perft(1)


def test_the_observation_follows_each_step():
    env = BoardEnv(backgammon, render_mode="ansi")
    before, _ = env.reset(options={"position": set_up({25: 1, 6: 2}, {22: 1, 1: 3}, 63)})
    after, *_ = env.step(6 * 24 + 2)
    assert {i: n for i, n in enumerate(before) if n} == {
        0: 12,
        6: 2,
        25: 1,
        26: 11,
        29: 1,
        50: 3,
        54: 1,
        57: 1,
    }
    assert {i: n for i, n in enumerate(after) if n} == {0: 12, 6: 2, 22: 1, 26: 11, 50: 3, 51: 1, 57: 1}
    assert env.render().endswith("White: bar 0, off 12. Black: bar 1, off 11\nDice: 6")


@pytest.mark.parametrize(
    ("foes", "points"), [({20: 14}, 1), ({7: 15}, 2), ({7: 14, 6: 1}, 3), ({7: 14, 0: 1}, 3)]
)
def test_the_reward_is_in_points_and_a_forfeit_saves_none(foes, points):
    env, position = BoardEnv(backgammon), set_up({1: 1}, foes, 21)
    env.reset(options={"position": position})
    assert env.step(*env.actions_for("1/off"))[1:3] == (points, True)
    env.reset(options={"position": position})
    assert env.step(150)[1:3] == (-3, True)


def test_an_environment_rolls_fair_dice_from_its_seed():
    envs = BoardVectorEnv(backgammon, 3600, side=1)
    dice = [envs.reset(seed=seed)[0][:, 52:58] for seed in (0, 0, 1)]
    assert np.array_equal(dice[0], dice[1])
    assert not np.array_equal(dice[0], dice[2])
    assert (dice[0] == 4).sum() == pytest.approx(600, abs=90)
    assert (dice[0] > 0).sum(axis=0) == pytest.approx([1100] * 6, abs=110)


def test_a_python_opponent_is_given_rolled_positions():
    env = BoardEnv(backgammon, opponent=FirstMove(), side=1)
    (_, info), over = env.reset(seed=0), False
    while not over:
        _, reward, over, _, info = env.step(info["action_mask"].argmax())
    assert abs(reward) == -env.position.outcome()
    assert all(
        p.play(p.legal_moves()[0]) == q.before_roll
        for p, q in zip(*(env.position.history()[n::2] for n in (0, 1)), strict=False)
    )


def test_the_picture_has_every_checker_and_the_dice():
    position = Position(backgammon, backgammon.position(f"{START} 31").state)
    discs = Counter(
        disc.get("fill") for disc in ElementTree.fromstring(position._repr_svg_()).findall("{*}circle")
    )
    assert (discs["#faf8f0"], discs["#222226"]) == (15, 15 + 3 + 1)
    pixels = backgammon.board.pixels(position.state)
    assert (pixels[38, 38].tolist(), pixels[-38, 38].tolist()) == ([250, 248, 240], [34, 34, 38])
