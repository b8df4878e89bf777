"""Labelled tables read alike from CSV, .xlsx and .ods."""

import zipfile
from functools import partial
from itertools import product
from random import Random

import openpyxl
import pandas as pd
import pytest

from cpmodel import Board, InputError, read, read_all, read_weights

COLUMNS = {
    "no header": None,
    "numbers above": lambda width: list(range(1, width + 1)),
    "letters above": lambda width: list("abcdefgh"[:width]),
    "letters below": lambda width: list("ABCDEFGH"[:width]),
}
ROWS = {
    "no row numbers": None,
    "from 0": range,
    "from 1": lambda height: range(1, height + 1),
    "ranks": lambda height: range(height, 0, -1),
}


def read_in_each_format(table, folder, reader=read_all):
    width = max(map(len, table))
    frame = pd.DataFrame([row + [None] * (width - len(row)) for row in table], dtype=object)
    boards = []
    for suffix in ("csv", "xlsx", "ods"):
        save = frame.to_csv if suffix == "csv" else frame.to_excel
        save(str(folder / f"table.{suffix}"), header=False, index=False)  # A Path would get .xlsx.
        boards.append(reader(folder / f"table.{suffix}"))
    return boards


@pytest.mark.usefixtures("calamine")
@pytest.mark.parametrize(("columns", "rows"), list(product(COLUMNS, ROWS)))
def test_generated_tables(columns, rows, tmp_path):
    random = Random(columns + rows)
    shapes = [(3, 3), (random.randint(4, 8), random.randint(3, 8))]
    if "letters" in columns:
        shapes.append((random.randint(1, 2), 5))
    for height, width in shapes:
        grid = [
            random.sample([0, 1, *random.choices([0, 1], k=width - 2)], width)
            for _ in range(height)
        ]
        table, corner = grid, []
        if ROWS[rows]:
            table = [[number, *row] for number, row in zip(ROWS[rows](height), grid, strict=True)]
            # Beside labels of only 0 and 1, a word in the corner could name a column of squares.
            corner = [random.choice([None, "rank", "r\\c"]) if height > 2 else None]
        if COLUMNS[columns]:
            labels = corner + COLUMNS[columns](width)
            table = [*table, labels] if "below" in columns else [labels, *table]
        assert read_in_each_format(table, tmp_path) == [[Board(grid)]] * 3, table


@pytest.mark.usefixtures("calamine")
@pytest.mark.parametrize(
    ("table", "grids"),
    [
        ([[None, 0, 1, 2, 3, 4], [0, 1, 0, 1, 1, 1]], [[[1, 0, 1, 1, 1]]]),
        ([[2], [2], [1, 0], [1, 1], [2], [0, 1], [1, 1]], [[[1, 0], [1, 1]], [[0, 1], [1, 1]]]),
    ],
    ids=["one row from pandas", "the number of boards"],
)
def test_whole_numbers_stay_whole_in_every_format(table, grids, tmp_path):
    assert read_in_each_format(table, tmp_path) == [list(map(Board, grids))] * 3


def test_a_chessboard_as_text():
    assert Board.parse("  abc\n3 .H.\n2 W..\n1 ..B") == Board.parse(".H.\nW..\n..B")
    assert Board.parse("3 . H .\n2 W . .\n1 . . B\n  a b c") == Board.parse(".H.\nW..\n..B")


@pytest.mark.parametrize(
    "text",
    [
        "1 1 0 1\n2 1 1 0\n4 0 1 1",  # A row is missing.
        "4 1 0\n3 1 1 0\n2 0 1 1\n1 0 0 1",  # The first row is short.
        "1,1,,1\n2,1,1,1\n3,1,1,1",
        ",a,b,c\n3,,1,0\n2,,1,1\n1,,0,1",  # Column a is empty.
        ",a,b,c\n3,1,0,\n2,1,1,\n1,0,1,",
    ],
)
def test_doubtful_row_numbers_are_refused(text):
    with pytest.raises(InputError, match="line"):
        Board.parse(text)


@pytest.mark.usefixtures("calamine")
def test_a_style_that_openpyxl_rejects_does_not_matter(tmp_path):
    pd.DataFrame([[1, 0, 1], [0, 1, 1]]).to_excel(tmp_path / "good.xlsx")
    with zipfile.ZipFile(tmp_path / "good.xlsx") as good:
        parts = {name: good.read(name) for name in good.namelist()}
    parts["xl/styles.xml"] = parts["xl/styles.xml"].replace(b"</fills>", b"<fill/></fills>")
    with zipfile.ZipFile(tmp_path / "odd.xlsx", "w") as odd:
        for name, data in parts.items():
            odd.writestr(name, data)
    assert read(tmp_path / "odd.xlsx") == Board([[1, 0, 1], [0, 1, 1]])


def test_a_bad_cell_is_blamed_and_not_the_labels():
    with pytest.raises(InputError, match="line 3: 'NA'"):
        Board.parse("rank,a,b,c\n3,1,0,1\n2,0,NA,1\n1,1,1,0")


@pytest.mark.parametrize("separator", ";\t")
def test_a_decimal_comma_does_not_split_a_labelled_square(separator):
    text = " a b\n3 1,0 0,0\n2 1,0 1,0\n1 0,0 1,0".replace(" ", separator)
    assert Board.parse(text) == Board([[1, 0], [1, 1], [0, 1]])


@pytest.mark.usefixtures("calamine")
@pytest.mark.parametrize("numbers", [(1, 2, 3), (3, 2, 1)])
@pytest.mark.parametrize("letters", ["above", "below", "nowhere"])
def test_row_numbers_are_never_taken_for_weights(numbers, letters, tmp_path):
    """With one empty cell in each row, the numbers alone have the board's shape."""
    weights = [[None, 50, 60], [80, None, 90], [20, 30, None]]
    table = [[number, *row] for number, row in zip(numbers, weights, strict=True)]
    if letters != "nowhere":
        table.insert(0 if letters == "above" else 3, [None, *"abc"])

    reader = partial(read_weights, board=Board.parse("H..\n.H.\n..H"))
    found = [each.tolist() for each in read_in_each_format(table, tmp_path, reader)]
    assert found == [[[0, 50, 60], [80, 0, 90], [20, 30, 0]]] * 3


@pytest.mark.usefixtures("calamine")
def test_a_boolean_that_is_stored_as_a_digit_is_refused(tmp_path):
    pd.DataFrame([[True, False, True]] * 3).to_excel(str(tmp_path / "good.ods"))
    with (
        zipfile.ZipFile(tmp_path / "good.ods") as good,
        zipfile.ZipFile(tmp_path / "odd.ods", "w") as odd,
    ):
        for name in good.namelist():
            odd.writestr(name, good.read(name).replace(b'-value="true"', b'-value="1"'))
    with pytest.raises(InputError, match="line 2: the cell in column 2 has a boolean"):
        read(tmp_path / "odd.ods")


@pytest.mark.usefixtures("calamine")
def test_a_date_that_is_out_of_range_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = -1e20
    book.active["A1"].number_format = "yyyy-mm-dd"
    book.save(tmp_path / "date.xlsx")
    with pytest.raises(InputError, match=r"date\.xlsx: .*out of range"):
        read(tmp_path / "date.xlsx")
