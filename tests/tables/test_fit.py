import csv
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

from boardlearn.tables.numbers import value_of

# price = 10 + 3 area + 20 (town is Köln)
HOUSES = "area,town,price\n40.5,Bonn,131.5\n60,Köln,210\n75,Bonn,235\n90,Köln,300\n55,Bonn,175\n"


def save(text, name="t.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def column(cells):
    """A table in which y is 0, 1, 2, …"""
    return save("x;y\n" + "".join(f"{cell};{y}\n" for y, cell in enumerate(cells)))


@pytest.mark.parametrize(("learner", "tolerance"), [("normal", 1e-9), ("gd", 1e-4), ("lms", 0.05)])
def test_the_fit_is_scikit_learns_on_pandas_dummies(cli, learner, tolerance):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(500, 90, 60), "kind": rng.choice(list("abc"), 60)})
    frame["y"] = 70 + 2 * frame.x + 40 * (frame.kind == "b") - 30 * (frame.kind == "c") + rng.normal(size=60)
    frame.to_csv("t.csv")
    X = pd.get_dummies(frame[["x", "kind"]], prefix_sep="=", drop_first=True)
    peer = LinearRegression().fit(X, frame.y)
    fit = cli.report("fit", "t.csv", "--learner", learner)
    assert fit["coefficients"] == pytest.approx(dict(zip(X, peer.coef_, strict=True)), rel=tolerance)
    assert fit["r_squared"] == pytest.approx(peer.score(X, frame.y), rel=tolerance)
    assert fit["cost"] == pytest.approx(((peer.predict(X) - frame.y) ** 2).mean() / 2, rel=tolerance)


def test_the_output_says_how_each_column_was_read(cli):
    table = save("ID;Sex;Note;High\n1;m;;1,70 m\n2;f;;1,6 m\n3;M;;1,80 m\n")
    assert cli.report("fit", table)["columns"] == {
        "ID": "left out: it only numbers the rows",
        "Note": "left out: it is empty",
        "Sex": "a category: f (the baseline), m",
        "High": "the target, a number in m, with a decimal comma",
    }
    assert "High = 1.6 + 0.15 × Sex=m" in cli.output("fit", table)


@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "\u202f,", "'."]))
def test_a_number_is_read_back_in_any_convention(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert value_of(text, "point" if marks[1] == "." else "comma") == cents / 100


@pytest.mark.parametrize(
    ("cells", "step"),
    [
        (["500", "1,000.5", "1,501"], 500.5),
        (["500", "1.000,5", "1.501"], 500.5),
        (["0", "1,00,000", "2,00,000"], 100_000),
        (["-$5", "$0", "$5"], 5),
        (["−2 °C", "0°C", "2 °C"], 2),
        (["1 year", "2 years", "3 years"], 1),
        (["10 m2", "20 m2", "30 m2"], 10),
        (["1e3", "2E+3", "3000"], 1000),
    ],
)
def test_numbers_as_people_write_them(cli, cells, step):
    assert cli.report("fit", column(cells))["coefficients"] == pytest.approx({"x": 1 / step})


@pytest.mark.parametrize("mark", ",.")
def test_a_number_that_could_be_read_two_ways_is_asked_about(cli, mark):
    table = column([f"{thousands}{mark}250" for thousands in (1, 2, 3)])
    assert f"row 2: x is '1{mark}250', which could be" in cli.refusal("fit", table)
    slope = cli.report("fit", table, "--decimal", "comma")["coefficients"]["x"]
    assert slope == pytest.approx(1 if mark == "," else 0.001)


def test_three_decimals_are_decimals_in_a_comma_file_and_a_workbook(cli):
    book = openpyxl.Workbook()
    for row in [["x", "y"], [1.125, 1], [2.125, 2], [3.125, 3]]:
        book.active.append(row)
    book.save("t.xlsx")
    for table in ("t.xlsx", save("x,y\n1.125,1\n2.125,2\n3.125,3\n")):
        assert cli.report("fit", table)["coefficients"] == pytest.approx({"x": 1})


@pytest.mark.parametrize(
    "cell", ["", "n/a", "7O", "seven", "nan", "inf", "1e999", "1_0", "7 kg", "7,5", "1.2.3"]
)
def test_a_bad_number_is_named_by_row_and_column(cli, cell):
    assert "t.csv, row 4: x is" in cli.refusal("fit", column(["1.5", "1.5", cell, "2.5"]))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["170 cm", "180 cm", "1.9 m"], "row 4: x is '1.9 m', but its column is in cm"),
        (["a", "a", "?"], "row 4: x is '?', a missing value"),
        (["a", "b", "a."], "row 4: x is 'a.' here and 'a' elsewhere"),
        (["Ann", "Bo", "Cy"], "x has a different text in every row"),
        (["2024-01-05", "2024-01-05", "2024-02-01"], "row 2: x is '2024-01-05', which is not a number"),
    ],
)
def test_a_column_that_cannot_be_learned_from_is_refused(cli, cells, message):
    assert message in cli.refusal("fit", column(cells))


def test_columns_can_be_chosen_ignored_and_declared_categories(cli):
    table = save("y,name,zone\n1,Ann,10\n5,Bo,20\n1,Cy,10\n")
    fit = cli.report("fit", table, "--target", "Y", "--ignore", "NAME", "--category", "Zone")
    assert fit["coefficients"] == pytest.approx({"zone=20": 4})


def test_too_few_rows_are_warned_of(cli):
    assert "2 rows cannot settle 3 weights" in cli.run("fit", save("a,b,y\n1,2,3\n4,7,6\n")).err


@pytest.mark.parametrize("new", ["TOWN;Area;price\nＫO\u0308LN;10,5;\n", "10.5,Köln\n"])
def test_a_second_table_is_predicted_however_it_was_saved(cli, new):
    assert cli.report("fit", save(HOUSES), "--predict", save(new, "n.csv"))["predictions"] == pytest.approx(
        [61.5]
    )


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("area,town\n10,Ulm\n", "row 2: town is 'Ulm', which training did not see"),
        ("area,town\n10 ft2,Bonn\n", "row 2: area is '10 ft2'"),
        ("area,city\n10,Bonn\n", "no column town"),
    ],
)
def test_a_second_table_that_does_not_match_is_refused(cli, new, message):
    assert message in cli.refusal("fit", save(HOUSES), "--predict", save(new, "n.csv"))


def test_a_written_cell_is_never_a_formula(cli):
    table = save("=x,kind,y\n-1,=1+1,1\n2,@a,2\n3,=1+1,4\n5,@a,3\n")
    cli.output("fit", table, "--predict", table, "--out", "p.csv", "--category", "kind")
    rows = list(csv.reader(Path("p.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [row[:3] for row in rows[:3]] == [["row", "'=x", "kind"], ["2", "-1", "'=1+1"], ["3", "2", "'@a"]]


@pytest.mark.parametrize("option", ["--out", "--plot"])
@pytest.mark.parametrize("name", ["t.csv", "n.csv"])
def test_an_output_never_overwrites_an_input(cli, option, name):
    error = cli.refusal("fit", save(HOUSES), "--predict", save(HOUSES, "n.csv"), option, Path(name).resolve())
    assert "is being read" in error
    assert Path(name).read_text(encoding="utf-8") == HOUSES


def test_the_picture_keeps_names_as_text(cli):
    cli.output("fit", save("$\\oops$,y\n1,2\n2,5\n4,6\n"), "--plot", "fit.svg")
    assert all(text in Path("fit.svg").read_text(encoding="utf-8") for text in ("$\\oops$", "J by iteration"))
