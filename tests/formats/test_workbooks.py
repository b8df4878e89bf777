"""Workbooks hold boards and weights under the same rules as text files."""

import zipfile

import pandas as pd
import pytest
from openpyxl import Workbook

from cpmodel import Board, InputError, TooLargeError, read, read_weights


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets):
        book = Workbook()  # Its first sheet stays empty.
        for title, cells in sheets.items():
            sheet = book.create_sheet(title)
            for name, value in cells.items():
                sheet[name] = value
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write


def test_a_board_may_lie_anywhere_on_its_sheet(workbook):
    path = workbook(one={"A1": "Board", "C3": 1, "D3": False, "C4": "1", "D4": 1.0})
    assert read(path) == Board([[1, 0], [1, 1]])
    with pytest.raises(InputError, match=r"book\.xlsx: line 2: '7' is not a square"):
        read(workbook(one={"A1": 1, "B1": 0, "A2": 1, "B2": 7}))


def test_the_last_rows_and_columns_of_weights_may_be_blank(workbook):
    path = workbook(one={"A1": 1.234, "B1": -7, "A2": 5, "B2": "6"})
    weights = read_weights(path, Board.parse("..H\n..H\nHHH"))
    assert weights.tolist() == [[1.234, -7, 0], [5, 6, 0], [0, 0, 0]]


def test_what_pandas_saves_is_read_back(tmp_path):
    pd.DataFrame([[1, 0, 1], [0, 1, 0]]).to_excel(tmp_path / "board.xlsx")
    pd.DataFrame([[2.5, None, 3], [None, 9, None]]).to_excel(tmp_path / "weights.xlsx")
    weights = read_weights(tmp_path / "weights.xlsx", read(tmp_path / "board.xlsx"))
    assert weights.tolist() == [[2.5, 0, 3], [0, 9, 0]]


def test_data_on_several_sheets_is_refused_by_their_names(workbook):
    with pytest.raises(InputError, match="the sheets 'old', 'new' all hold data"):
        read(workbook(old={"A1": 1}, new={"A1": 0}))


def test_a_broken_or_oversized_workbook_is_refused(workbook):
    path = workbook(one={"A1": 1, "XFD9000": 1})
    with pytest.raises(TooLargeError, match="save the sheet as CSV"):
        read(path)
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(InputError, match=r"a damaged workbook.*save the sheet as CSV"):
        read(path)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/workbook.xml", bytes(51_000_000))
    with pytest.raises(TooLargeError):
        read(path)
