import itertools
import random

import pyspiel
import pytest
from hypothesis import given
from hypothesis import strategies as st

from boardlearn_envs import IllegalMoveError, InvalidPositionError, checkers
from boardlearn_envs.kernels.rules import MAX_MOVES
from support import played


def moves(fen):
    return [str(move) for move in checkers.position(fen).legal_moves()]


def test_perft_matches_the_published_counts():
    counts = [1, 7, 49, 302, 1469, 7361, 36768, 179740, 845931, 3963680, 18391564]  # OEIS A133046
    assert [checkers.perft(depth) for depth in range(11)] == counts


def test_black_moves_first():
    assert moves(None) == ["9-13", "9-14", "10-14", "10-15", "11-15", "11-16", "12-16"]


def test_a_capture_is_forced():
    assert moves("B:W14:B9,12") == ["9x18"]


def test_the_player_may_choose_the_shorter_capture():
    assert moves("B:W14,16,23:B9,12") == ["9x18x27", "12x19x26"]
    assert moves("B:W14,16,22:B9,12") == ["9x18x25", "12x19"]


def test_a_man_neither_steps_nor_captures_backwards():
    assert moves("B:W14:B18") == ["18-22", "18-23"]


def test_a_king_goes_either_way_but_one_step():
    assert moves("W:WK18:B1") == ["18-14", "18-15", "18-22", "18-23"]


def test_a_man_that_is_crowned_stops_jumping():
    assert moves("B:W26,27:B22") == ["22x31"]
    assert str(played(checkers, "22x31", "B:W26,27:B22")) == "W:W27:BK31"


def test_a_king_may_capture_in_a_circle_and_stays_a_king():
    assert moves("B:W6,7,14,15,32:BK2") == ["2x9x18x11x2", "2x11x18x9x2"]
    assert str(played(checkers, "2x9x18x11x2", "B:W6,7,14,15,32:BK2")) == "W:W32:BK2"


def test_a_captured_king_leaves_no_crown_behind():
    assert str(played(checkers, "9x18 17-14", "B:WK14,17:B9")) == "B:W14:B18"


@pytest.mark.parametrize("fen", ["B:W9:B", "B:W8,11:B4"], ids=["no pieces", "blocked"])
def test_a_side_with_no_move_has_lost(fen):
    assert checkers.position(fen).outcome() == -1


def test_the_third_occurrence_is_a_draw_but_play_may_go_on():
    there_and_back = "1-5 32-28 5-1 28-32 "
    end = played(checkers, there_and_back * 2, "B:WK32:BK1")
    assert [position.outcome() for position in end.history()] == [None] * 8 + [0]
    assert end.play("1-6").outcome() is None


def wander(position, plies, rng):
    """King moves that neither repeat a position nor allow a capture."""
    seen = {position}
    for _ in range(plies):
        options = [
            position.play(m) for m in position.legal_moves() if f"K{str(m).split('-')[0]}" in str(position)
        ]
        position = rng.choice([p for p in options if p not in seen and "x" not in str(p.legal_moves()[0])])
        seen.add(position)
    return position


def test_eighty_plies_without_progress_are_a_draw():
    end = wander(checkers.position("B:WK30,K31,K32:BK1,K2,K3"), 80, random.Random(0))
    assert [position.outcome() for position in end.history()] == [None] * 80 + [0]


def test_moving_a_man_restarts_the_count():
    before = played(checkers, "1-5 32-28 5-1 28-32", "B:WK32:BK1,4")
    assert len(before.recent) == 5
    assert len(before.play("4-8").recent) == 1


def openspiel_moves(state, path=()):
    """OpenSpiel's single hops, joined into whole moves, each with the state that follows it."""

    def square(name):
        return 32 - 4 * (8 - int(name[1])) - "abcdefgh".index(name[0]) // 2

    for action in state.legal_actions():
        text, after = state.action_to_string(action), state.child(action)
        longer = (*(path or [square(text[:2])]), square(text[2:]))
        if not after.is_terminal() and after.current_player() == state.current_player():
            yield from openspiel_moves(after, longer)
        else:
            yield longer, after


def test_the_rules_agree_with_openspiel():
    rng = random.Random(0)
    for _ in range(60):
        state, position = pyspiel.load_game("checkers").new_initial_state(), checkers.position()
        while not state.is_terminal():
            theirs = dict(openspiel_moves(state))
            ours = {tuple(map(int, str(m).replace("x", "-").split("-"))): m for m in position.legal_moves()}
            assert ours.keys() == theirs.keys()
            path = rng.choice(list(ours))
            state, position = theirs[path], position.play(ours[path])
        assert position.is_final or not any(state.returns())  # its draw rule is not the book's
        assert position.is_final >= any(state.returns())


def test_no_board_has_more_moves_than_a_buffer_holds():
    """A jump keeps a piece in one of four classes of squares. Brute force finds each one's worst."""

    def ways(at, prey, blocked):
        jumps = [((at[0] + r, at[1] + c), (at[0] + 2 * r, at[1] + 2 * c)) for r in (-1, 1) for c in (-1, 1)]
        jumps = [(over, to) for over, to in jumps if over in prey and to in squares and to not in blocked]
        return sum(ways(to, prey - {over}, blocked) for over, to in jumps) or 1

    total = 0
    for first in (0, 1), (0, 3), (1, 0), (1, 2):
        steps = itertools.product(range(-4, 5), repeat=2)
        reached = ((first[0] + 2 * (a + b), first[1] + 2 * (a - b)) for a, b in steps)
        squares = {(r, c) for r, c in reached if 0 <= r < 8 and 0 <= c < 8}
        between = {(r + 1, c + d) for r, c in squares for d in (-1, 1) if (r + 2, c + 2 * d) in squares}
        total += max(
            sum(ways(king, set(prey), set(kings) - {king}) for king in kings)
            for prey in subsets(between)
            if len(prey) > 5  # with fewer, a king has at most four ways
            for kings in subsets(squares)
        )
    assert 12 * 4 < total <= MAX_MOVES


def test_perfts_quick_count_is_the_number_of_moves_among_crowds_of_kings():
    rng = random.Random(0)
    for _ in range(300):
        pieces = [rng.choice(["K", "K", ""]) + str(square) for square in rng.sample(range(5, 29), 14)]
        position = checkers.position(f"B:W{','.join(pieces[:7])}:B{','.join(pieces[7:])}")
        replies = [position.play(move).legal_moves() for move in position.legal_moves()]
        assert checkers.perft(2, position) == sum(map(len, replies))


def subsets(items):
    return [chosen for size in range(len(items) + 1) for chosen in itertools.combinations(items, size)]


@given(st.lists(st.sampled_from("..bwBW"), min_size=32, max_size=32), st.sampled_from("BW"))
def test_a_fen_is_read_back_or_refused(board, turn):
    def side(colour):
        pieces = [(s, p) for s, p in enumerate(board, 1) if p.upper() == colour]
        return colour + ",".join(f"{'K' * p.isupper()}{s}" for s, p in pieces)

    fen = f"{turn}:{side('W')}:{side('B')}"
    counts = {colour: sum(p.upper() == colour for p in board) for colour in "BW"}
    possible = "w" not in board[:4] and "b" not in board[28:] and max(counts.values()) <= 12
    if possible and counts["W" if turn == "B" else "B"]:
        assert str(checkers.position(fen)) == fen
    else:
        with pytest.raises(InvalidPositionError):
            checkers.position(fen)


@pytest.mark.parametrize(
    "fen",
    [
        "b:w21-23,k30:b1-2",
        " B : B 1 - 2 : W21-23, K 30. ",
        '"B:W21,22-23,K30:B1,2"',
        "“B:W21–23,\xa0K30:B1—2”.",
        "‘B:W21−23,\u200bK30:B1‑2.’",
        "Ｂ：Ｗ２１－２３，Ｋ３０：Ｂ１，２",
        '[SetUp "1"] [FEN "B:W21-23,K30:B1,2"]',
        "[fen\xa0“B:W21–23,K30:B1,2.”]",
        '[Black "A \\"[b\\"]"]\r\n[GameType "21"]\r\n[SetUp "1"]\r\n[FEN "B:W21-23,K30:B1,2"]\r\n\r\n*\r\n',
    ],
)
def test_a_fen_as_people_write_it(fen):
    assert str(checkers.position(fen)) == "B:W21,22,23,K30:B1,2"


def test_a_header_with_no_set_up_is_the_initial_board():
    assert checkers.position('[Event "Club"]\n[GameType "21"]') == checkers.position()


@pytest.mark.parametrize("move", ["11–15", "11—15", "11−15", "11\xa0‑\xa015", "１１－１５"])
def test_a_move_may_be_typeset(move):
    assert checkers.position().play(move).moves[0].text == "11-15"


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("", "side to move"),
        ("B:W21", "side to move"),
        ("B:W33:B1", "'33' is not a square"),
        ("B:W9-5:B1", "'9-5' is not a square"),
        ("B:W21,22:B1 2", "'1 2' has a space"),
        ("B:W21,22:B1\u200b2", "'1 2' has a space"),
        ('[FEN "B:W21:B1"] 1. 1-5 *', "moves or other text"),
        ('[FEN "B:W21:B1"] [FEN "B:W22:B1"]', "2 FEN tags"),
        ('[GameType "21"] [SetUp "1"]', "0 FEN tags"),
        ('[GameType "25"] [FEN "B:W21:B1"]', "GameType is not 21"),
        ("B:W9:B9", "square 9 is given twice"),
        ("B:W1:B9", "would have been crowned"),
        ("B:W20-32:B1", "13 pieces"),
        ("B:W:B1", "White has no pieces"),
    ],
)
def test_a_bad_fen_is_named(fen, cause):
    with pytest.raises(InvalidPositionError, match=cause):
        checkers.position(fen)


def test_a_capture_may_be_shortened_where_that_is_clear():
    assert str(checkers.position("B:W14,23:B9").play("9x27").moves[-1]) == "9x18x27"


@pytest.mark.parametrize(
    ("fen", "move", "cause"),
    [
        ("B:W14:B9,12", "12-16", "The legal moves are 9x18"),
        ("B:W6,7,14,15:B2", "2x18", "ambiguous.*2x9x18, 2x11x18"),
        ("B:W14,23:B9", "9x18", "not legal"),
        ("B:W9:B", "1-5", "the game is over"),
        (None, "e2e4", "not legal"),
    ],
)
def test_a_bad_move_is_named(fen, move, cause):
    with pytest.raises(IllegalMoveError, match=cause):
        checkers.position(fen).play(move)


def test_a_move_from_another_position_means_what_it_says():
    black = checkers.position().legal_moves()[0]
    with pytest.raises(IllegalMoveError):
        checkers.position().play(black).play(black)  # White has a move with the same code


def test_the_board_is_drawn_the_same_way_up_for_both_sides():
    boards = {checkers.position(f"{turn}:WK29:B1").diagram() for turn in "BW"}
    (board,) = boards
    assert board.splitlines()[0] == "  .   .   .   W"
    assert board.splitlines()[7] == ".   .   .   b"
