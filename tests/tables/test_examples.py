"""`boardlearn fit` learns from examples only, and reads a second table as it read the first."""

from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mean_squared_error, r2_score

from boardlearn.regression import fit_table
from boardlearn.tables import read_table

HEADER = ("area", "rooms", "rent")
FLATS = [
    (area, rooms, 70 + 9 * area + 40 * rooms) for area, rooms in [(35, 1), (64, 3), (71, 2), (93, 4), (58, 2)]
]
SLOPES = pytest.approx({"area": 9, "rooms": 40})
SUMS = tuple(np.sum(FLATS, axis=0))


def save(rows, name="t.csv", separator=","):
    Path(name).write_text("".join(separator.join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
    return name


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("t.xlsx")
    return "t.xlsx"


@given(st.lists(st.tuples(*[st.integers(1, 999)] * 3), min_size=4, max_size=12), st.data())
def test_a_row_of_sums_is_found_wherever_it_stands(tmp_path_factory, rows, data):
    place = data.draw(st.integers(0, len(rows)))
    rows.insert(place, np.sum(rows, axis=0))
    path = save([HEADER, *rows], tmp_path_factory.mktemp("sums") / "t.csv")
    with pytest.raises(ValueError, match=f"row {place + 2} sums up"):
        fit_table(read_table(path))


@pytest.mark.parametrize(
    ("rows", "row"),
    [
        ([*FLATS, SUMS, np.mean(FLATS, axis=0)], 7),
        ([*FLATS, SUMS, *FLATS, SUMS], 7),
        ([*FLATS, (SUMS[0], 2.4, SUMS[2])], 7),
        ([*FLATS, (SUMS[0], SUMS[1], SUMS[2] + 1)], 7),
        ([*FLATS, (50, "", 700), (SUMS[0] + 50, SUMS[1], SUMS[2] + 700)], 8),
    ],
    ids=["above an average", "subtotals", "one mean", "rounded", "counting an incomplete row"],
)
def test_a_row_of_sums_is_found_among_other_summaries(cli, rows, row):
    assert f"row {row} sums up" in cli.refusal("fit", save([HEADER, *rows]), "--drop-incomplete")


@pytest.mark.parametrize("last", [("Total:", 3, 9), ("Average", 1.5, 4.5)])
def test_a_label_gives_a_summary_away_in_a_short_table(cli, last):
    assert "row 4 sums up" in cli.refusal("fit", save([("kind", "x", "y"), ("a", 1, 3), ("a", 2, 6), last]))


@pytest.mark.parametrize(
    "xs", [[1, 2, 3], [1, 2, 3, 6], range(-5, 6), [2**k for k in range(16)], range(1, 99)]
)
def test_a_row_that_is_a_sum_by_chance_is_an_example(cli, xs):
    fit = cli.report("fit", save([("x", "y"), *((x, 2 * x) for x in xs)]))
    assert fit["coefficients"] == pytest.approx({"x": 2})


def test_a_category_may_have_a_value_named_average(cli):
    rows = [("state", "x", "y"), ("Good", 1, 3), ("Good", 2, 5), ("Good", 4, 9), ("Average", 7, 10)]
    assert cli.report("fit", save(rows))["coefficients"] == pytest.approx({"state=Good": 5, "x": 2})


def test_names_are_no_category_unless_the_user_insists(cli):
    names = ["Ann", "Ann", "Bo", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"]
    table = save([("name", "y"), *((name, len(name)) for name in names)])
    assert "name has 8 different texts in 10 rows" in cli.refusal("fit", table)
    assert len(cli.report("fit", table, "--category", "name")["coefficients"]) == 7


def test_an_identifier_that_repeats_is_no_quantity(cli):
    table = save([("shop_id", "y"), (7, 1), (9, 5), (7, 1)])
    assert "shop_id identifies" in cli.refusal("fit", table)
    assert cli.report("fit", table, "--category", "shop_id")["coefficients"] == pytest.approx(
        {"shop_id=9": 4}
    )


@pytest.mark.parametrize("months", ["10.2023 11.2023 1.2024", "2023.11 2023.12 2024.01", "01.2021 01.2022"])
def test_months_are_no_decimals(cli, months):
    table = save([("when", "y"), *((month, 5) for month in months.split())])
    assert "when holds months" in cli.refusal("fit", table)
    assert cli.report("fit", table, "--decimal", "point")["columns"]["when"] == "a number"


def test_exchange_rates_are_no_months(cli):
    table = save([("rate", "y"), (1.1987, 1.1987), (1.2013, 1.2013), (1.2045, 1.2045)])
    assert cli.report("fit", table)["coefficients"] == pytest.approx({"rate": 1})


@pytest.mark.parametrize("hole", ["", "NA", "#REF!", "#DIV/0!", "#NAME?", "#N/A", "#WERT!", "Err:502"])
@pytest.mark.parametrize("command", ["fit", "concept"])
def test_a_hole_is_named_or_its_row_dropped(cli, command, hole):
    rows = [("ID", "sky", "play"), (1, "sunny", 1), (2, "rainy", 0), (3, "sunny", 1)]
    clean = cli.report(command, save(rows))
    table = save([*rows, (4, hole, 1)])
    if (command, hole) != ("concept", "NA"):
        assert "row 5: sky is" in cli.refusal(command, table)
    dropped = cli.report(command, table, "--drop-incomplete")
    assert dropped | {"table": ""} == clean | {"table": ""}
    done = cli.run(command, table, "--drop-incomplete")
    assert "Incomplete rows left out: 1." in done.out + done.err


def test_a_minus_beside_a_plus_is_no_hole(cli):
    table = save([("sky", "play"), ("sunny", "+"), ("rainy", "-"), ("sunny", "+")])
    assert len(cli.report("concept", table, "--drop-incomplete")["trace"]) == 3


def test_a_workbooks_error_cell_is_a_hole(cli):
    table = workbook([HEADER, *FLATS, (50, "#DIV/0!", 700)])
    assert "row 7: rooms is '#DIV/0!'" in cli.refusal("fit", table)
    assert cli.report("fit", table, "--drop-incomplete")["coefficients"] == SLOPES


@pytest.mark.parametrize("command", ["fit", "concept"])
def test_formulas_with_no_saved_values_do_not_move_the_target(cli, command):
    table = workbook([HEADER, *((area, rooms, "=A2*9") for area, rooms, _ in FLATS)])
    assert "rent cannot be the target, as it is empty" in cli.refusal(command, table)


@pytest.mark.parametrize("options", [("--target", "rent"), ("--ignore", "notes")])
def test_an_empty_last_column_is_passed_over_on_request(cli, options):
    assert cli.report("fit", save([(*HEADER, "notes"), *FLATS]), *options)["coefficients"] == SLOPES


@pytest.mark.parametrize(("extra", "unique"), [("a + b", False), ("0.1", False), ("a * b", True)])
def test_coefficients_that_are_not_unique_are_called_so(cli, extra, unique):
    rows = [(a, b, eval(extra), y) for a, b, y in FLATS]
    done = cli.run("fit", save([("a", "b", "extra", "y"), *rows]))
    assert ("not unique" in done.err and "(extra)" in done.err) != unique
    assert cli.report("fit", "t.csv")["unique"] == unique


@pytest.mark.parametrize(
    ("first", "second", "values"),
    [
        ("x;y\n950,5;950,5\n1.200;1200\n", "x\n1.200\n", [1200]),
        ("x;y\n950,5;950,5\n1.200;1200\n", "x\n40,5\n50,5\n", [40.5, 50.5]),
        ("x;y\n950,5;950,5\n1.200;1200\n", "40,5\n1.200\n", [40.5, 1200]),
        ("x;y;z\n900;900;0,5\n1200;1200;1,5\n", "x;note\n1.200;a\n", [1200]),
        ("x,y\n950.5,950.5\n2,2\n", "x\n1.200\n", [1.2]),
        ("x,y\n950.5,950.5\n2,2\n", "x\n1,200\n", [1200]),
    ],
)
def test_a_second_table_has_the_first_ones_decimal_mark(cli, first, second, values):
    ignore = ("--ignore", "z") if "z" in first else ()
    fit = cli.report("fit", save([[first]]), "--predict", save([[second]], "n.csv"), *ignore)
    assert fit["predictions"] == pytest.approx(values)


def test_a_second_table_that_shows_the_other_mark_is_not_guessed_at(cli):
    first, second = save([["x;y\n950,5;1\n800;2"]]), save([["x\n40.5\n1.200"]], "n.csv")
    assert "row 3: x is '1.200', which could be 1.2 or 1200" in cli.refusal("fit", first, "--predict", second)


@pytest.mark.parametrize("header", [[HEADER], []])
def test_the_held_out_error_is_scikit_learns(cli, header):
    rows = [(50, 2, 610), (60, 2, 675), (80, 3, 900), (45, 1, "")]
    fit = cli.report("fit", save([HEADER, *FLATS]), "--predict", save([*header, *rows], "n.csv"))
    truth = [610, 675, 900], [600, 690, 910]
    expected = {"rows": 3, "cost": mean_squared_error(*truth) / 2, "r_squared": r2_score(*truth)}
    assert (fit["held_out"], len(fit["predictions"])) == (pytest.approx(expected), 4)


@pytest.mark.parametrize(
    ("rent", "held_out"), [("?", None), (604, {"rows": 1, "cost": 8, "r_squared": None})]
)
def test_held_out_figures_are_given_only_where_they_exist(cli, rent, held_out):
    second = save([HEADER, ("", 2, 1), (50, 2, rent)], "n.csv")
    fit = cli.report("fit", save([HEADER, *FLATS]), "--predict", second, "--drop-incomplete")
    assert (fit.get("held_out"), fit["predicted_rows"]) == (pytest.approx(held_out), [3])


def test_a_target_that_mostly_counts_up_is_still_the_target(cli):
    rows = [("a", "b", "index"), (4, 1, 100), (7, 0, 101), (6, 1, 102), (9, 5, 103), (2, 2, 105)]
    assert cli.report("fit", save(rows))["target"] == "index"
