import random
import re

import draughts
import pytest
from hypothesis import given
from hypothesis import strategies as st

from boardlearn.pdn import read_games
from boardlearn.pdn.transcripts import MAX_NESTING, MAX_PLIES, MAX_TAGS

GAME = '[Event "Club night"]\n[Result "0-1"]\n1. 11-15 22-18\n2. 15x22 25x18 0-1\n\n'
MOVES = ["11-15", "22-18", "15x22", "25x18"]
FORK = '[FEN "B:W6,7,14,15,32:B2,12"]\n'  # 2x18 takes 6 and 14, or 7 and 15
KINGS = '[FEN "B:WK32:BK1"]\n'


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("pdn") / "games.pdn"

    def read(saved, **options):
        path.write_bytes(saved if isinstance(saved, bytes) else saved.encode())
        return list(read_games(path, **options))

    return read


def moves(game):
    return [str(move) for move in game.end.moves]


@pytest.mark.parametrize(
    ("clean", "written"),
    [
        ("11-15", "11x15"),
        ("11-15", "11 – 15"),
        ("11-15", "11-15*"),
        ("15x22", "15-22"),
        ("15x22", "15X22!?"),
        ("15x22", "15:22(!)"),
        ("25x18", "25x18Lostontime."),
        ("22-18", "1... 22-18 $14"),
        ("22-18", "22-18 {or 23-19 (safer\n1-0 % }"),
        ("22-18", '22-18 {as in\n[Event "Leeds"]}'),
        ("22-18", "22-18 (1... 24-20 {a ) here} 2. 8-11 (2. 9-14 1-0) *)"),
        ("22-18", "22-18 % 23-19 {"),
        ("25x18", "25x18 Black resigned, as 8-11 loses."),
        ("25x18", "25x18\nPlayed 10-14 May 1995, in 25 minutes."),
        ("25x18", "25x18 Black should try\n8-11 29-25"),
        ("18 0-1", "18 0-1 Black should have opened 9-13"),
        ("18 0-1", "18 0-1 Better was 1. 9-13, or\n10-14"),
        ("18 0-1", "18 0-1\nOf all openings\n9-13 is the worst"),
        ("1. 11-15", "Played 10-14 May\n1. 11-15"),
        ("22-18", "best 22-18 the Single Corner"),
        ("\n2.", " Single Corner 2."),
        ("22-18", "1. ... 22-18"),
        ("18 0-1", "18 0-1\n*"),
        ("[Result", '[Variant "English draughts"][FEN "?"][Result'),
        (". ", "."),
        (" ", "\xa0"),
        ("-", "—"),
        ("-", "−"),
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", " "),
        ("\n", "\n\n"),
        ("Result", "RESULT"),
        (" 0-1\n", "\n"),
        ('[Result "0-1"]', ""),
        ('[Result "0-1"]', '[Result "?"] [GameType "21,B,8,8,N1,0"]'),
        ("18 0-1", "18 1-0"),
        ("Club night", 'The "Club" [night]'),
        ("[Event", "Club games (2nd series), 1995-01-05\n[Event"),
    ],
)
def test_a_game_as_people_write_it_is_the_same_game(read, clean, written):
    games = read(GAME.replace(clean, written) + GAME)
    assert [(moves(game), game.score) for game in games] == [(MOVES, "0-1")] * 2


def test_games_need_no_tags(read):
    games = read("11-15 22-18 1/2-1/2 9-13 * 10-14")
    assert [(len(game.codes), game.result) for game in games] == [(2, 0), (1, None), (1, None)]


def test_a_game_needs_neither_moves_nor_an_ending(read):
    problem, game = read(f'[Event "Problem"]\n{KINGS}\n{GAME}')
    assert (str(problem.end), moves(game), game.line) == ("B:WK32:BK1", MOVES, 4)


@pytest.mark.parametrize(("text", "result"), [("11-15 1-0", -1), ("11-15 0-1", 1), ("11-15 22-18 1-0", 1)])
def test_one_nil_is_a_win_for_black(read, text, result):
    assert read(text)[0].result == result


def test_a_set_up_piece_on_its_last_row_is_a_king(read):
    assert str(read('[FEN "W:W1:B20."] 1-6')[0].end) == "B:WK6:B20"


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Café", "cp1252"),
        ("高文龙", "utf-8"),
        ("高文龙", "utf-8-sig"),
        ("高文龙", "utf-16"),
    ],
)
def test_a_name_is_decoded_however_late_it_comes(read, name, encoding):
    saved = GAME + "% filler\n" * 30_000 + GAME.replace("Club night", name)
    assert [game.tags["Event"] for game in read(saved.encode(encoding))] == ["Club night", name]


def test_an_encoding_can_be_given(read):
    assert (
        read(GAME.replace("Club", "Café").encode("cp850"), encoding="cp850")[0].tags["Event"] == "Café night"
    )


@pytest.mark.parametrize(("reply", "capture"), [("7-3", "2x9x18"), ("6-1", "2x11x18")])
def test_later_moves_decide_a_shortened_jump(read, reply, capture):
    (game,) = read(f"{FORK}2x18 32-28 12-16 {reply}")
    assert moves(game) == [capture, "32-28", "12-16", reply]


def test_a_jump_that_nothing_decides_is_reported(read):
    (bad,) = read(f"{FORK}2x18\n32-28 12-16")
    assert bad.line == 2
    assert "2x9x18, 2x11x18. The later moves do not decide it" in bad.reason


def test_a_bad_move_after_a_shortened_jump_is_found_on_the_best_reading(read):
    (bad,) = read(f"{FORK}2x18 6-1\n12-19")
    assert (bad.line, bad.reason[:20]) == (3, "'12-19' is not legal")


def test_either_way_round_a_ring_is_the_same_capture(read):
    assert str(read('[FEN "B:W14,15,22,23,32:BK10"] 10x10')[0].end) == "W:W32:BK10"


def test_play_goes_on_past_a_draw_up_to_the_limit(read):
    shuffle = "1-5 32-28 5-1 28-32 " * (MAX_PLIES // 4)
    longest, longer = read(f"{KINGS}{shuffle}*\n{KINGS}{shuffle}1-5")
    assert len(longest.codes) == MAX_PLIES
    assert longer.reason == "It is longer than the limit of 2,000 plies."


@pytest.mark.parametrize(
    ("clean", "written", "line", "cause"),
    [
        ("15x22", "9-13", 9, "The legal moves are 15x22"),
        ("25x18", "25x81", 9, "'25x81' is not legal"),
        ("11-15 22-18\n2. 15x22 25x18", "15x22\n", 8, "is not legal"),
        ("25x18", "25 18", 9, "'25' is not a move"),
        ("22-18", "22-18 {never closed", 8, "comment is not closed"),
        ("22-18", "22-18 {" + "long " * 10_001 + "}", 8, "50,000 characters"),
        ("22-18", "22-18 (23-19", 8, "variation is not closed"),
        ("22-18", "22-18 )", 8, "')' is not a move"),
        ("22-18", "22-18" + "(" * (MAX_NESTING + 1) + ")" * (MAX_NESTING + 1), 8, "limit of 100"),
        ('night"]', "night", 6, "does not end"),
        ("[Result", "".join(f'[T{n} ""]' for n in range(MAX_TAGS)) + "[Result", 7, "more tags"),
        ("[Result", '[Result "1-0"][Result', 7, "two different Result"),
        ("[Result", '[FEN "B:W1,1:B2"][Result', 7, "square 1 is given twice"),
        ("[Result", '[GameType "22,W,8,8,N2,1"][Result', 7, "Italian draughts"),
        ("[Result", '[GameType "99"][Result', 7, "GameType '99'"),
        ("[Result", '[FEN "B:W21,22:B1 2"][Result', 7, "'1 2' has a space"),
        ("[Result", '[GameType "21"][FEN "W:Wg1 e1:Bb8"][Result', 7, "'1 2' has a space"),
        ("[Result", '[FEN "W:W31-50:B1-20"][Result', 7, "international draughts"),
        ("11-15", "32-28", 8, "international draughts"),
        ("11-15", "c3-d4", 8, "Russian"),
        ("[Result", '[Variant "Giveaway"][Result', 7, "Variant is 'Giveaway'"),
        ("[Result", '[GameType "21"][variant "American Pool"][Result', 7, "American Pool"),
        ("25x18", "25x18 better is 3. 8-11", 9, "'8-11' follows a word"),
        ("25x18", "25x18 and if 3. 8-11 29-25 White wins", 9, "'8-11' follows a word"),
        ("1. 11-15 22-18\n2. 15x22", "11-15 22-18\nforced 15x22", 9, "'15x22' follows a word"),
    ],
    ids=lambda item: str(item)[:24],
)
def test_a_bad_game_is_located_and_loses_no_other(read, clean, written, line, cause):
    before, bad, after = read(GAME + GAME.replace(clean, written) + GAME.replace("22-18", "22-18 {good}"))
    assert (moves(before), moves(after), after.number, after.line) == (MOVES, MOVES, 3, 11)
    assert (bad.game, bad.line) == (2, line)
    assert cause in bad.reason


SCRAPS = [
    *'{}()[]"\\%*$.-x/ \n019é',
    "[Event ",
    '[FEN "',
    "B:W18:B14",
    "11-15",
    "22-18",
    "1-0",
    "1. ",
    "c3-d4",
]


@given(st.lists(st.sampled_from(SCRAPS), max_size=40).map("".join))
def test_no_rubbish_loses_the_games_around_it(read, rubbish):
    first, *_, last = read(f"{GAME}{rubbish}\n\n{GAME}{GAME}")
    assert (moves(first), moves(last)) == (MOVES, MOVES)


def test_replay_counts_results_and_lists_faults(cli, tmp_path):
    (tmp_path / "games.pdn").write_text(GAME + GAME.replace("15x22", "9-13") + "11-15")
    report = cli.report("replay", "games.pdn")
    assert (report["games"], report["legal"], report["plies"]) == (3, 2, 5)
    assert report["results"] == {"1-0": 0, "1/2-1/2": 0, "0-1": 1, "*": 1}
    assert [(error["game"], error["line"]) for error in report["errors"]] == [(2, 9)]
    assert "games.pdn, game 2, line 9: '9-13' is not legal" in cli.output("replay", "games.pdn")


@pytest.mark.parametrize(
    ("saved", "cause"),
    [(b"", "no games"), (b"Dear diary, 1995", "no games"), (b"PK\3\4" + bytes(range(256)) * 9, "not text")],
    ids=["empty", "prose", "binary"],
)
def test_a_file_that_is_not_pdn_is_refused(cli, tmp_path, saved, cause):
    (tmp_path / "games.pdn").write_bytes(saved)
    assert cause in cli.refusal("replay", "games.pdn")


def test_a_set_up_is_never_passed_over(tmp_path):
    (tmp_path / "g.pdn").write_text(
        '[FEN\n"W:W18:B1"]\n1. 18-15 *\n\n[Event "x"]\n/FEN "B:W18:B11"/ 1. 11-15 *\n'
    )
    good, bad = read_games(tmp_path / "g.pdn")
    assert str(good.end) == "B:W15:B1"
    assert (bad.line, "/FEN" in bad.reason) == (6, True)


def test_a_windows_file_has_halves_and_times_signs(read):
    (game,) = read("1. 11-15 22-18 2. 15×22 25×18 ½-½".encode("cp1252"))
    assert (moves(game), game.score) == (MOVES, "1/2-1/2")


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis"])
def test_names_in_another_encoding_spoil_no_game(read, encoding):
    assert moves(read(GAME.replace("Club", "Сергей Фадеев").encode(encoding))[0]) == MOVES


@pytest.mark.parametrize("between", ["* ", "*\n\n", " * ", "*", "\n"])
def test_a_game_ends_where_the_numbers_begin_again(read, between):
    games = read(f"1. 11-15* 22-18{between}1. 9-13 24-20*")
    assert [moves(game) for game in games] == [["11-15", "22-18"], ["9-13", "24-20"]]


def test_a_title_may_stand_above_bare_moves(read):
    assert moves(read("The Single Corner\n11-15 22-18 15x22 25x18")[0]) == MOVES


@pytest.mark.parametrize(
    "text",
    [
        '[Variant "American/English"] 1. c3-d4 f6-e5 2. d4xf6 g7xe5',
        '[GameType "21,B,8,8,A0,0"] 1. C3-D4 f6e5 2. d4:f6 g7:e5',
        '[GameType "21"] 1. f6-e5 c3-d4 2. e5xc3 b2xd4',
    ],
)
def test_an_english_game_may_have_lettered_squares(read, text):
    assert moves(read(text)[0]) == MOVES


@pytest.mark.parametrize(
    "tags", ['[Variant "English"][FEN "W:Wb2,Kg1:Bb8"]', '[GameType "21,B,8,8,A0,0"][FEN "B:Wb8:Bb2,Kg1"]']
)
def test_a_fen_may_have_lettered_squares(read, tags):
    assert str(read(f"{tags} 1. b2-c3")[0].end) == "W:W32:BK1,11"


@pytest.mark.parametrize("seed", range(3))
def test_letters_name_the_squares_that_pydraughts_gives_them(read, seed):
    """Russian draughts has the same board, with the first player on a1. Its rules differ once men capture."""
    board, rng, played = draughts.Board("russian"), random.Random(seed), []
    while not (move := rng.choice(board.legal_moves())).captures:
        before = set(re.findall(r"[a-h]\d", board.fen))
        board.push(move)
        after = set(re.findall(r"[a-h]\d", board.fen))
        played.append("-".join([*(before - after), *(after - before)]))
    (game,) = read(f'[Variant "English"] {" ".join(played)}')
    assert len(game.codes) == len(played) > 1
    assert str(read(f'[Variant "English"][FEN "{board.fen}"] *')[0].end) == str(game.end)


def test_a_typeset_game_is_read_and_its_names_are_kept(read):
    (game,) = read("[Event “The “Club” — Ａ”]\n[FEN\xa0“W:W21–22:B1−2.”]\n1. 22‑18 *")
    assert (game.tags["Event"], str(game.end)) == ("The “Club” — Ａ", "B:W18,21:B1,2")


def test_a_bad_lettered_move_is_quoted_as_written(read):
    assert "c3-c4" in read('[GameType "21"] 1. c3-c4')[0].reason
