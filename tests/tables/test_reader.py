import csv
import subprocess
import sys

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from boardlearn.tables import read_table, reader

WEATHER = "Sky,Wind,Play\nSunny,Strong,Yes\nSunny,Weak,Yes\nRainy,Strong,No\n"
COLUMNS = {
    "Sky": ["Sunny", "Sunny", "Rainy"],
    "Wind": ["Strong", "Weak", "Strong"],
    "Play": ["Yes", "Yes", "No"],
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / "t.csv", **options)

    return read


@pytest.mark.parametrize(
    "saved",
    [
        WEATHER.replace(",", ";").replace("\n", ";\r"),
        WEATHER.replace(",", "\t").encode("utf-16"),
        WEATHER.replace("\n", "\r\n").encode("utf-8-sig"),
        WEATHER.replace(",", " , ").replace("\n", "\n\n"),
        "".join('"' + line.replace(",", '","') + '"\n' for line in WEATHER.splitlines()),
        "".join(f",{line}\n" for line in WEATHER.splitlines()),
        "Weather,,\n" + WEATHER + ",,\n",
        "Weather, in March\n\n" + WEATHER,
        "Weather, wind, play\n\n" + WEATHER,
        "Weather in May\n" + WEATHER.replace(",", ", "),
        "The weather in May and June\nby day\n\n" + WEATHER.replace(",", "  "),
        WEATHER.replace("Play\n", "Play\n\n"),
        "sep=;\n" + WEATHER.replace(",", ";"),
    ],
)
def test_a_table_as_people_save_it_is_the_clean_table(read, saved):
    assert read(saved).columns == COLUMNS


@given(st.lists(st.text("ab ,;'\"\\-:é", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=6))
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("saved") / "t.csv"
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows([["x", "text", "y"], *([7, text, 0.5] for text in texts)])
    assert read_table(path, separator=",").columns["text"] == texts


def test_a_quote_far_down_the_file_is_still_a_quote(read):
    table = read(WEATHER + "Sunny,Weak,No\n" * 2000 + '"Rain, hail",Weak,No\n')
    assert table.columns["Sky"][-1] == "Rain, hail"


def test_a_workbook_keeps_its_row_numbers_and_says_which_sheet(tmp_path):
    book = openpyxl.Workbook()
    for row in [[], ["Title"], [], [None, "x", "y"], [None, 1, True], [None, 2.5, False]]:
        book.active.append(row)
    book.create_sheet("Other")
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx")
    assert (table.columns, table.row_numbers) == ({"x": ["1", "2.5"], "y": ["True", "False"]}, [5, 6])
    assert "sheet Sheet; --sheet chooses among Sheet, Other" in table.summary()


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("a0,a1,label\nred,red,yes\ngreen,red,no\n", True),
        ("a,b,c\n0,1,1\n1,0,0\n", True),
        ("Windy,Sky,Play\nWindy,Sunny,yes\nCalm,Rainy,no\n", True),
        ("x,y\nred,y\nblue,n\nred,n\n", None),
        ("size,kind\n" + "big,cat\nsmall,dog\n" * 3, True),
        ("Rainy,Cold,No\nSunny,Warm,Yes\n", False),
        ("0,1,1\n1,0,0\n", False),
        ("cat,170 cm\ndog,180 cm\n", False),
        ("7O,3\n50,2\n60,4\n", None),
        ("area,2024\n50,2\n60,4\n", None),
        ("0,1\n5.5,2\n6.5,4\n", None),
        ("red,apple\ngreen,lime\n", None),
    ],
)
def test_a_header_is_found_or_asked_about(read, text, header):
    if header is None:
        with pytest.raises(ValueError, match="--header or --no-header"):
            read(text)
        assert len(read(text, header=False)) == len(read(text, header=True)) + 1
    else:
        assert read(text).has_header == header


@pytest.mark.parametrize(
    ("name", "values", "left_out"),
    [
        ("ID", "7 3 12", True),
        ("ID", "1.0 2.0 3.0", True),
        ("PassengerId", "1 2 3", True),
        ("", "0 2 5", True),
        ("Day", "D1 D2 D3", True),
        ("No.", "1 2 3", True),
        ("Number", "4 9 2", False),
        ("Year", "1947 1948 1949", False),
        ("Paid", "1 2 3", False),
    ],
)
def test_only_a_column_that_numbers_the_rows_is_left_out(read, name, values, left_out):
    table = read(f"{name},x,y\n" + "".join(f"{value},5,6\n" for value in values.split()))
    assert (len(table.left_out), len(table.columns)) == ((1, 2) if left_out else (0, 3))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("x,y\n", "no rows"),
        (b"\x00\x01\xff\xfe\x89PNG", "is not text"),
        ("x,y\n1,2\n\n3,4,5\n", "row 4 has 3 cells"),
        ("x,X\n1,2\n", "two columns are named x"),
        (WEATHER + WEATHER, "row 5 repeats the header"),
        (WEATHER.replace("Weak,", 'Weak,"'), "row 3: a quote is not closed"),
        ("Ulm,\nBonn,1\nBonn,2\n", "row 1 could be a title or an example"),
        ("1:2\n3:4\n", "--separator"),
        ("area,rent\n40,5,600\n62,5,870\n", "row 2 has 3 cells"),
    ],
)
def test_a_broken_table_is_refused_by_cause(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_columns_may_be_lined_up_by_spaces(read):
    assert read(" x   y\n 1.5 2\n13   4\n", separator="space").columns == {
        "x": ["1.5", "13"],
        "y": ["2", "4"],
    }


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "t.csv").open("wb") as file:
        file.truncate(reader.MAX_MEGABYTES * 10**6 + 1)
    with pytest.raises(ValueError, match="limit"):
        read_table(tmp_path / "t.csv")


@pytest.mark.parametrize("second", ["note,WIND,sky\nhi,Weak,Foggy\n", "Foggy,Weak\n", "Foggy,Weak,No\n"])
def test_a_second_table_takes_the_first_ones_columns(read, second):
    assert read(second, like=read(WEATHER).without("play")).columns == {"Sky": ["Foggy"], "Wind": ["Weak"]}


def test_an_empty_cell_does_not_shift_a_second_tables_columns(read):
    assert read("60,,200\n", like=read("a,b,y\n1,2,3\n").without("y")).columns == {"a": ["60"], "b": [""]}


@pytest.mark.parametrize("values", [["-1", "-2"], ["170 cm", "180 cm"], ["$5", "$6"]])
def test_a_lone_column_is_not_split(read, values):
    like = read(f"x,y\n{values[0]},2\n").without("y")
    assert read("\n".join(values), like=like).columns == {"x": values}


def test_the_reader_loads_no_game_and_no_numba():
    probe = "import sys, boardlearn.tables; sys.exit(bool({'numba', 'boardlearn_envs'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", probe]).returncode == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["£5", "€5", "Köln", "½"])
def test_text_is_decoded_however_late_it_comes(read, encoding, text):
    saved = "kind,y\n" + "plain,1\n" * 30_000 + f"{text},2\n"
    assert read(saved.encode(encoding)).columns["kind"][-1] == text


def test_another_encoding_can_be_named(read):
    assert read("город,y\nМосква,1\n".encode("cp1251"), encoding="cp1251").names == ["город", "y"]


@given(
    st.lists(st.tuples(*[st.integers(-9999, 9999)] * 3), min_size=2, max_size=8, unique=True),
    st.sampled_from([";", "\t", "|", " ", "   ", " ; "]),
    st.sampled_from(".,"),
    st.sampled_from([None, ["a", "b", "c"], ["a,cm", "b,kg", "c,EUR"]]),
)
def test_the_separator_is_found(tmp_path_factory, numbers, separator, mark, header):
    rows = [[f"{number}{mark}5" for number in row] for row in numbers]
    path = tmp_path_factory.mktemp("saved") / "t.txt"
    path.write_text("".join(separator.join(row) + "\n" for row in [header, *rows] if row))
    assert [list(row) for row in zip(*read_table(path).columns.values(), strict=True)] == rows


def test_spaces_and_tabs_together_line_up_columns_with_no_header(read):
    table = read('18.0   8   3504.\t"ford torino"\n15.0   6   3693.\t"amc rebel"\n')
    assert [cells[0] for cells in table.columns.values()] == ["18.0", "8", "3504.", "ford torino"]


@pytest.mark.parametrize("labels", [["1", "2", "3"], ["Mazda RX4", "Valiant", "Fiat 128"]])
@pytest.mark.parametrize("separator", " \t,")
def test_r_writes_no_name_above_its_row_names(read, labels, separator):
    lines = [['"x"', '"y"'], *([f'"{label}"', "5", "6"] for label in labels)]
    table = read("".join(separator.join(line) + "\n" for line in lines))
    assert table.columns == {"x": ["5"] * 3, "y": ["6"] * 3}


def test_a_line_break_inside_quotes_stays_in_its_cell(read):
    table = read('address,rent\n"1 High St\nLeeds, UK",500\nYork,600\n')
    assert (table.columns["address"], table.row_numbers) == (["1 High St\nLeeds, UK", "York"], [2, 3])


@pytest.mark.parametrize(("name", "values"), [("", "0 1 0 1"), ("index", "0 1 2 0 1"), ("No.", "1 2 3 7 8")])
def test_an_index_may_repeat_or_have_gaps(read, name, values):
    assert read(f"{name},x,y\n" + "".join(f"{value},5,6\n" for value in values.split())).names == ["x", "y"]


def test_a_read_me_sheet_is_passed_over_and_any_sheet_can_be_named(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    book.active.append(["Read me first"])
    for name in "Flats", "Houses":
        sheet = book.create_sheet(name)
        for row in [name, "y"], [1, 2]:
            sheet.append(row)
    book.save(path)
    assert (read_table(path).names[0], read_table(path, sheet="HOUSES").names[0]) == ("Flats", "Houses")
    with pytest.raises(ValueError, match="sheets are Sheet, Flats, Houses"):
        read_table(path, sheet="Huts")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Rents, 2024\n\nArea, m2;Rent\n40,5;600\n62,5;870\n", ["Area, m2", "Rent"]),
        ("Flat data\nfloor area,rent\n40 m2,600\n62 m2,870\n", ["floor area", "rent"]),
        ("tags,rent\nold;dark,600\nnew;light,870\n", ["tags", "rent"]),
    ],
)
def test_a_title_or_a_cell_does_not_decide_the_separator(read, text, names):
    assert read(text).names == names
