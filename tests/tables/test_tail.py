"""A long table, whose tail NumPy reads, must give what it gives when every line is split as text."""

import random

import pytest

from boardlearn.regression import fit_table
from boardlearn.tables import read_table, reader
from boardlearn.tables.tail import HEAD, PlainColumn

HEADER = "area,town,rooms,price"
ODD_LINES = [
    "",
    ",,,",
    HEADER,
    "Total,,4000,99",
    "nan,Ely,2,3",
    "inf,Ely,2,3",
    "1e999,Ely,2,3",
    ",Ely,2,3",
    "1,,2,3",
    "1,Ely,2",
    "1,Ely,2,3,4",
    '1,"Ely, Cambs",2,3',
    '1, "Ely",2,3',
    '1,"Ely\nCambs",2,3',
    '1,"Ely,2,3',
    '"1,500",Ely,2,3',
    "1_000,Ely,2,3",
    "0x10,Ely,2,3",
    " 1 , Ely ,+2.,3e0",
    "# a remark",
    "12 m,Ely,2,3",
]


def write(path, odd=None, at=HEAD + 50):
    rng = random.Random(0)
    rows = [(rng.uniform(20, 90), rng.choice(["Ely", "Rye"]), rng.randint(1, 5)) for _ in range(HEAD + 100)]
    lines = [HEADER] + [f"{a:.2f},{town},{n},{3 * a + n + rng.random():.3f}" for a, town, n in rows]
    if odd is not None:
        lines.insert(at, odd)
    path.write_text("\n".join(lines) + "\n")
    return path


def outcome(path):
    try:
        table = read_table(path)
        cells = {name: list(column) for name, column in table.cells.items()}
        return cells, list(table.row_numbers), fit_table(table).coefficients
    except ValueError as error:
        return str(error)


def test_the_numbers_of_a_plain_tail_are_read_as_numbers(tmp_path):
    columns = read_table(write(tmp_path / "t.csv")).cells
    assert [isinstance(column, PlainColumn) for column in columns.values()] == [True, False, True, True]


@pytest.mark.parametrize("at", [HEAD - 1, HEAD + 50, HEAD + 101])
@pytest.mark.parametrize("odd", [None, *ODD_LINES])
def test_a_tail_changes_no_result_and_no_error(tmp_path, monkeypatch, odd, at):
    path = write(tmp_path / "t.csv", odd, at)
    quickly = outcome(path)
    monkeypatch.setattr(reader, "read_tail", lambda *_: None)
    assert quickly == outcome(path)
