import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import boardlearn as bl
from boardlearn.pdn import read_games, write_game
from boardlearn.pdn.notes import Document, Note
from boardlearn.search.clock import StoppedError, stop_when
from boardlearn_envs import checkers
from support import random_positions

GAME = "1. 11-15 23-19 2. 8-11 22-18 3. 15x22 25x18 4. 10-14 19-16 *"  # the last move gives a man away
OURS = re.compile(rb"(?:\?\??| \$[24])? \{Loses [^}]*\} \([^)]*\)")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def annotated(text, encoding="utf-8", player="material@4"):
    Path("in.pdn").write_bytes(text.encode(encoding))
    Path("out.pdn").unlink(missing_ok=True)
    return bl.annotate("in.pdn", "out.pdn", player=player), Path("out.pdn").read_bytes()


def with_note(text, ply):
    Path("in.pdn").write_text(text)
    document = Document(Path("in.pdn"))
    return document.with_notes([Note(document.games[0], ply, "?", "No.", ["a", "b"])]).decode()


def test_the_default_player_finds_the_blunder(cli):
    Path("in.pdn").write_text(GAME)
    mistakes = cli.report("annotate", "in.pdn", "--out", "out.pdn")["mistakes"]
    worst = max(mistakes, key=lambda mistake: mistake["loss"])
    assert (worst["game"], worst["ply"], worst["move"]) == (1, 8, "19-16")
    note = "19-16{mark} {{Loses {loss}. Better is {better}.}} (4... {better}".format(**worst)
    assert note in Path("out.pdn").read_text()


@pytest.mark.parametrize("depth", [1, 2])
def test_a_mistake_loses_at_the_players_depth_and_at_four_plies_more(depth):
    def loss_and_best(plies, position, move):
        values = {m: min(max(v, -100), 100) for m, v in bl.explain(f"pretrained@{plies}", position).moves}
        best = max(values.values())
        return round(best - values[move], 1), {m.text for m in values if values[m] == best}

    end, player = list(random_positions(checkers, 1, seed=depth))[-1], f"pretrained@{depth}"
    Path("in.pdn").write_text(write_game(end, {}))
    expected = {}
    for ply, (position, move) in enumerate(zip(end.history(), end.moves, strict=False), 1):
        if loss_and_best(depth, position, move)[0] >= 5:
            expected[ply] = loss_and_best(depth + 4, position, move)
    expected = {ply: found for ply, found in expected.items() if found[0] >= 5}
    found = bl.annotate("in.pdn", player=player, threshold=5).mistakes
    assert {m.ply: m.loss for m in found} == {ply: loss for ply, (loss, _) in expected.items()} != {}
    for mistake in found:
        assert mistake.line[0] == mistake.better in expected[mistake.ply][1]
        position = end.history()[mistake.ply - 1]
        for move in mistake.line:
            position = position.play(move)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "cp1251"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_every_byte_of_the_input_is_kept(encoding, line_end):
    name = "Ѓорѓи Петров" if encoding == "cp1251" else "José Müller"
    text = f'% 9-13\n[Black "{name}"]\n{GAME}\n\n[Event "Bad"]\n1. 11-18 *\n\n[Event "C"]\n{GAME}\n'
    found, written = annotated(text.replace("\n", line_end), encoding)
    assert ([m.game for m in found.mistakes if m.ply == 8], [e.game for e in found.errors]) == ([1, 3], [2])
    assert len(OURS.findall(written)) == len(found.mistakes)
    assert OURS.sub(b"", written) == Path("in.pdn").read_bytes()


@pytest.mark.parametrize(
    ("before", "ply", "after"),
    [
        ("1. 11-15 23-19 *", 1, "1. 11-15? {No.} (1. a b) 23-19 *"),
        ("1. 11-15 23-19 *", 2, "1. 11-15 23-19? {No.} (1... a 2. b) *"),
        ("1. 11-15! {mine} (1. 9-13) *", 1, "1. 11-15! $2 {mine} {No.} (1. a b) (1. 9-13) *"),
        ("1. 11-15*", 1, "1. 11-15? {No.} (1. a b)*"),
        ("1. 11-15* 1-0", 1, "1. 11-15* $2 {No.} (1. a b) 1-0"),
        ("1. 11-15 $4 *", 1, "1. 11-15 $4 {No.} (1. a b) *"),
        ("1. 11-15?! *", 1, "1. 11-15?! {No.} (1. a b) *"),
        ("{11-15} 1. 11-15 (1. 11-15) *", 1, "{11-15} 1. 11-15? {No.} (1. a b) (1. 11-15) *"),
        (
            '[FEN "W:W30:B1"] 41... 30-26 42. 1-5 *',
            1,
            '[FEN "W:W30:B1"] 41... 30-26? {No.} (41... a 42. b) 42. 1-5 *',
        ),
        ('[FEN "W:W30:B1"] 1. 30-26 1-5 *', 2, '[FEN "W:W30:B1"] 1. 30-26 1-5? {No.} (1... a 2. b) *'),
    ],
)
def test_a_note_follows_the_authors_own_and_keeps_their_numbers(before, ply, after):
    assert with_note(before, ply) == after


GAPS = [" ", "\n", "! ", "* ", " $1 ", " {a 9-13} ", " (1. 9-13 {b}) ", " % 9-13\n", ", ", " {c}\n$3 "]


LETTERS = [file + rank for rank in "12345678" for file in ("geca" if int(rank) % 2 else "hfdb")]
SQUARES = [[str(n) for n in range(1, 33)], LETTERS, LETTERS[::-1], [name.upper() for name in LETTERS]]
MARKED = [("\ufeff", name) for name in ("utf-8", "utf-16-le", "utf-16-be")]
SAVED = MARKED + [("", name) for name in ("utf-8", "utf-16-le", "utf-16-be", "cp1252")]


@settings(max_examples=100)
@given(
    st.integers(0, 99),
    st.randoms(),
    st.sampled_from(SQUARES),
    st.sampled_from(["-x", "–×", "—:"]),
    st.sampled_from(SAVED),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([" 1-0", "* 1-0", "*", " *", ""]),
)
def test_the_copy_has_the_same_games_written_the_same_way(seed, rng, squares, signs, saved, line_end, ending):
    def spelled(move):
        sign = signs["x" in move]
        return sign.join(squares[int(square) - 1] for square in re.split("[-x]", move))

    moves = list(random_positions(checkers, 1, seed))[-1].moves[:30]
    words = [f"{ply // 2 + 1}. " * (ply % 2 == 0) + spelled(move.text) for ply, move in enumerate(moves)]
    game = "".join(word + rng.choice(GAPS) for word in words[:-1]) + words[-1] + ending
    mark, encoding = saved
    text = mark + (f'[Black "José"]\n[GameType "21"]\n{game}\n\n' * 2).replace("\n", line_end)
    found, written = annotated(text, encoding, player="pretrained@1")
    copy = written.decode(encoding)
    assert re.sub(r"\?| \$[24]| \{Loses [^}]*\} \([^)]*\)", "", copy) == text
    lines = [re.sub(r"\d+\.+ ", "", line).split() for line in re.findall(r"Better is \S+ \((.*?)\)", copy)]
    assert lines == [list(map(spelled, mistake.line)) for mistake in found.mistakes]
    assert re.findall(r"Better is (\S+)\.}", copy) == [line[0] for line in lines]
    stated = "1-0" if "1-0" in ending else "*"
    assert [(game.end.moves, game.stated) for game in read_games("out.pdn")] == [(moves, stated)] * 2


def test_a_second_pass_adds_nothing():
    _, once = annotated(GAME)
    assert annotated(once.decode())[1] == once


def test_a_budget_becomes_a_fixed_depth():
    assert annotated(GAME, player="material@1000nodes")[0].player == "material@4"


def test_workers_change_nothing():
    Path("in.pdn").write_text(f"{GAME}\n" * 5)
    assert bl.annotate("in.pdn", player="material@4", workers=1) == bl.annotate(
        "in.pdn", player="material@4", workers=3
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("in.pdn --out in.pdn", "in.pdn exists already"),
        ("in.pdn --out other.pdn", "other.pdn exists already"),
        ("in.pdn --out nowhere/out.pdn", "No such file"),
        ("other.pdn --out out.pdn", "holds no games"),
        ("in.pdn --out out.pdn --player random", "random has no Ṽ"),
        ("in.pdn --out out.pdn --threshold nan", "threshold must be above 0"),
    ],
)
def test_a_refusal_leaves_every_file_as_it_was(cli, arguments, cause):
    files = {"in.pdn": GAME, "other.pdn": "precious"}
    for name, text in files.items():
        Path(name).write_text(text)
    assert cause in cli.refusal("annotate", *arguments.split())
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


def test_a_search_that_is_stopped_leaves_no_file():
    Path("in.pdn").write_text(GAME)
    with pytest.raises(StoppedError), stop_when(lambda: True):
        bl.annotate("in.pdn", "out.pdn", player="material@12")
    assert [path.name for path in Path().iterdir()] == ["in.pdn"]
