"""`boardlearn concept`."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from boardlearn.concept import ENJOYSPORT_EXAMPLES, read_examples
from boardlearn.concept.examples import ENJOYSPORT_FILE
from boardlearn.tables import read_table

WEATHER = "Sky,Wind,Play\nSunny,Strong,{0}\nRainy,Strong,{1}\nSunny,Weak,{0}\n"
CLEAN = WEATHER.format("yes", "no")


def write(text, name="t.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def table(rows):
    lines = [[*(f"x{i}" for i in range(len(rows[0]) - 1)), "label"], *rows]
    return write("".join(",".join(line) + "\n" for line in lines))


def test_a_first_try_needs_no_file(cli):
    report = cli.report("concept")
    assert [step["size"] for step in report["trace"]] == [64, 32, 28, 6]
    assert report["S"] == [report["find_s"]] == [["Sunny", "Warm", "?", "Strong", "?", "?"]]
    assert "Instances: 96. Distinct hypotheses: 973." in cli.output("concept")
    assert read_examples(read_table(ENJOYSPORT_FILE))[1] == list(ENJOYSPORT_EXAMPLES)


@pytest.mark.parametrize("labels", ["YES no", "True FALSE", "1 0", "+ -", "+ −", "1 -1", "Y N"])
def test_the_usual_labels_are_understood(cli, labels):
    assert cli.report("concept", write(WEATHER.format(*labels.split())))["S"] == [["Sunny", "?"]]


def test_other_labels_are_never_guessed(cli):
    path = write(WEATHER.format("go", "stay") + "Rainy,Weak,stay\n" * 5)
    message = cli.refusal("concept", path)
    assert all(word in message for word in ("Play holds go, stay", "--target", "--positive"))
    assert cli.report("concept", path, "--positive", "STAY")["S"] == [["Rainy", "?"]]
    assert "no row's Play is 'og'" in cli.refusal("concept", path, "--positive", "og")


def test_the_positive_label_may_be_a_minus(cli):
    assert cli.report("concept", write(WEATHER.format("+", "-")), "--positive", "-")["size"] == 2


def test_a_mistyped_label_is_named_by_its_row(cli):
    assert "row 5: Play is 'yse'" in cli.refusal("concept", write(CLEAN + "Sunny,Weak,yse\n"))


@pytest.mark.parametrize(
    ("row", "message"),
    [("Sunny,?,yes", "Wind is '?'"), (",Weak,no", "Sky is empty"), ("Sunny,Weak,", "Play is empty")],
)
def test_a_missing_value_is_named_by_row_and_column(cli, row, message):
    assert f"t.csv, row 5: {message}, which is a missing" in cli.refusal("concept", write(f"{CLEAN}{row}\n"))


def test_letter_case_and_stray_spaces_make_no_new_values(cli):
    report = cli.report("concept", write(CLEAN + " SUNNY , ｗeak, Yes\n"))
    assert report["values"] == {"Sky": ["Rainy", "Sunny"], "Wind": ["Strong", "Weak"]}


@pytest.mark.parametrize(("value", "twin"), [("Weak", "weak."), ("1", "1.0")])
def test_values_that_may_be_one_are_not_guessed_at(cli, value, twin):
    path = write(CLEAN.replace("Weak", value) + f"Sunny,{twin},yes\n")
    assert f"row 5: Wind is '{twin}' here and '{value}' elsewhere" in cli.refusal("concept", path)


def test_a_collapse_is_an_answer_that_names_the_conflict(cli):
    path = write(CLEAN + "Rainy,Weak,yes\nRainy,Weak,yes\n")
    report = cli.report("concept", path)
    assert [report[key] for key in ("S", "G", "size", "collapsed_at")] == [[], [], 0, 4]
    assert report["conflicts_with"] == [1, 2]
    text = cli.output("concept", path)
    assert all(
        part in text for part in ("collapses at example 4", "2. − ⟨Rainy, Strong⟩  (row 3)", "is ⟨?, ?⟩")
    )


def test_contradictory_duplicates_are_called_that(cli):
    path = write(CLEAN + "sunny,weak,no\n")
    assert cli.report("concept", path)["conflicts_with"] == [3]
    assert "same values and opposite labels" in cli.output("concept", path)


def test_only_negatives_leave_the_empty_hypothesis_in_s(cli):
    path = write("Sky,Wind,Play\nSunny,Strong,no\nRainy,Strong,no\n")
    report = cli.report("concept", path)
    assert (report["S"], report["G"], report["size"]) == ([["∅", "∅"]], [["∅", "∅"]], 1)
    report = cli.report("concept", path, "--domains", write('wind = ["strong", "Weak"]', "d.toml"))
    assert (report["S"], report["G"], report["size"]) == ([["∅", "∅"]], [["?", "Weak"]], 4)


def test_a_domains_file_may_declare_columns_that_are_not_attributes(cli):
    domains = write('Play = ["yes", "no"]\nWind = ["Strong", "Weak"]', "d.toml")
    assert cli.report("concept", write(CLEAN), "--domains", domains, "--ignore", "wind")["S"] == [["Sunny"]]


@pytest.mark.parametrize(
    ("domains", "message"),
    [
        ('Sky = ["Sunny"]', "t.csv, row 3: Sky is 'Rainy', which is none of its values: Sunny"),
        ('Ski = ["Sunny"]', "d.toml: Ski is not a column"),
        ('Sky = "Sunny"', "d.toml: Sky must be a list"),
        ('Sky = ["?"]', "d.toml: a value of Sky is '?'"),
        ('Sky = ["a"]\nsky = ["b"]', "Sky is declared twice"),
        ("Sky = [Sunny]", "line 1"),
        ("", "declares no values"),
    ],
)
def test_a_faulty_domains_file_is_explained(cli, domains, message):
    assert message in cli.refusal("concept", write(CLEAN), "--domains", write(domains, "d.toml"))


def test_a_second_table_is_classified_by_column_name(cli):
    new = write("forecast,water,wind,humidity,airtemp,sky\nSame,Warm,Light,Normal,warm,SUNNY\n", "new.csv")
    (row,) = cli.report("concept", "--classify", new)["classified"]
    assert (row["yes"], row["no"], row["verdict"], row["unseen"]) == (3, 3, None, ["Wind = Light"])
    assert "never seen: Wind = Light" in cli.output("concept", "--classify", new)


def test_a_missing_value_in_the_second_table_is_named(cli):
    new = write("Sky,Wind\nSunny,?\n", "new.csv")
    assert "new.csv, row 2: Wind is '?'" in cli.refusal("concept", write(CLEAN), "--classify", new)


def test_past_the_limit_on_g_the_command_fails_but_gives_s_and_the_size(cli):
    negatives = [[*("off" if i // 2 == pair else "on" for i in range(40)), "no"] for pair in range(20)]
    done = cli.run("concept", table([[*["on"] * 40, "yes"], *negatives]), "--json")
    report = json.loads(done.out)
    assert (done.status, report["S"], report["G"], report["size"]) == (1, [["on"] * 40], None, 3**20)
    assert "limit of 10,000. S is ⟨on, on," in done.err


def test_a_long_table_with_its_negatives_first_has_a_short_trace(cli):
    rng = random.Random(0)
    instances = [rng.choices("abc", k=12) for _ in range(3000)]
    rows = sorted(([*x, "yes" if x[:2] == ["a", "b"] else "no"] for x in instances), key=lambda row: row[-1])
    report = cli.report("concept", table(rows), "--steps", 3)
    assert report["S"] == report["G"] == [["a", "b", *"?" * 10]]
    traced = [step["example"] for step in report["trace"]]
    assert (traced[:3], traced[-1]) == ([1, 2, 3], 3000)
    assert len(traced) <= 3 + 11 + 1


def test_values_stay_text_in_the_picture(cli):
    cli.output("concept", write(CLEAN.replace("Sunny", r"$\x$ <b>")), "--plot", "space.SVG")
    assert r"$\x$ &lt;b&gt;" in Path("space.SVG").read_text(encoding="utf-8")


def test_a_picture_cannot_replace_a_table(cli):
    assert ".png" in cli.refusal("concept", write(CLEAN), "--plot", "t.csv")
    assert Path("t.csv").read_text(encoding="utf-8") == CLEAN


def test_chapter_2_loads_no_game_and_no_numba():
    probe = (
        "import sys, boardlearn.concept; print({'numba', 'boardlearn_envs', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"
