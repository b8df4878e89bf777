"""Workbooks hold boards and weights under the same rules as text files."""

import re
import zipfile

import pandas as pd
import pytest
from helpers import cpmodel
from openpyxl import Workbook, load_workbook
from openpyxl.styles import Font

from cpmodel import Board, InputError, TooLargeError, read, read_weights

pytestmark = pytest.mark.usefixtures("calamine")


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
    with pytest.raises(InputError, match=r"'old', 'new' all hold data.*'FILE.xlsx#old'"):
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


def rewrite(path, *replacements):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            for old, new in replacements:
                text = re.sub(old, new, text)
            archive.writestr(name, text)


NO_RESULT, STALE = r"<v ?/>|<v></v>", ' fullCalcOnLoad="1"'


@pytest.mark.parametrize("edits", [[], [(NO_RESULT, "<v>0</v>")], [(STALE, "")]])
def test_a_formula_that_was_never_calculated_is_refused(workbook, edits):
    path = workbook(one={"A1": 1, "B1": 1, "A2": 1, "B2": "=A1"})
    rewrite(path, *edits)
    with pytest.raises(
        InputError, match=r"line 2: the cell in column 2 has a formula that was never"
    ):
        read(path)


@pytest.mark.parametrize(
    ("edits", "weight"),
    [
        ([(STALE, ""), (NO_RESULT, "<v>0</v>")], 0),
        ([(NO_RESULT, "<v>7</v>")], 7),
        ([(STALE, ""), ('r="B2"', 'r="B2" t="str"')], 0),  # Its result is "".
    ],
)
def test_a_calculated_formula_counts_as_its_result(workbook, edits, weight):
    path = workbook(one={"A1": 5, "B1": 6, "A2": 8, "B2": "=A1"})
    rewrite(path, *edits)
    assert read_weights(path, Board.parse("..\n.H")).tolist() == [[5, 6], [8, weight]]


def test_hidden_sheets_and_cells_with_only_a_style_do_not_count(workbook):
    path = workbook(shown={"A1": 1, "B1": 0, "A2": 1, "B2": 1}, secret={"A1": 9})
    book = load_workbook(path)
    book["secret"].sheet_state = "hidden"
    book["shown"]["XFD1048576"].font = Font(bold=True)
    book.save(path)
    assert read_weights(path, read(path)).tolist() == [[1, 0], [1, 1]]


def test_a_name_can_choose_a_sheet(workbook, tmp_path):
    path = workbook(
        Board={"A1": ".", "B1": "."}, Weights={"A1": 3, "B1": 4}, Mine={"A1": 0, "B1": 0}
    )
    board, weights = f"{path}#Board", f"{path}#weights"
    assert read_weights(weights, read(board)).tolist() == [[3, 4]]
    assert cpmodel("solve", board, board, "--weights", weights).stdout == f"{board}\t7\n" * 2
    assert "1 short" in cpmodel("verify", board, f"{path}#Mine").stdout
    assert "is an input" in cpmodel("export", board, "--to", "grid", "--out", path).stderr
    with pytest.raises(InputError, match=r"no sheet 'B'; the sheets are .*'Board'"):
        read(f"{path}#B")
    (tmp_path / "book.xlsx#Board").write_text("H.\n")
    assert read(board) == Board.parse("H.")


def test_strict_open_xml_is_read(workbook):
    path = workbook(one={"A1": 1, "B1": 0, "A2": 1, "B2": 1})
    rewrite(path, (r"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006", STRICT))
    assert read(path) == Board([[1, 0], [1, 1]])


STRICT = r"purl.oclc.org/ooxml/\1"


def test_ods_is_read(tmp_path):
    pd.DataFrame([[1, 0, 1], [0, 1, 0]]).to_excel(str(tmp_path / "board.ods"), sheet_name="B")
    assert read(tmp_path / "board.ods") == Board([[1, 0, 1], [0, 1, 0]])
    assert read(tmp_path / "board.ods#B") == Board([[1, 0, 1], [0, 1, 0]])


def test_a_folder_search_passes_over_excels_lock_file(workbook, tmp_path):
    path = workbook(one={"A1": "."})
    (tmp_path / "~$book.xlsx").write_bytes(b"\x05owner")
    done = cpmodel("solve", tmp_path)
    assert (done.returncode, done.stdout) == (0, f"{path}\t1\n")


@pytest.mark.parametrize(
    "edits", [[], [(r"schemas.openxmlformats.org/(spreadsheetml)/2006", STRICT)]]
)
@pytest.mark.parametrize(("last", "message"), [("#REF!", "holds an error"), ("=A1", "never calc")])
def test_a_failed_last_row_is_not_dropped(workbook, edits, last, message):
    path = workbook(one={"A1": 1, "B1": 0, "A2": 1, "B2": 1, "A3": last, "B3": last})
    rewrite(path, *edits)
    with pytest.raises(InputError, match=f"line 3: the cell in column 1 .*{message}"):
        read(path)


def test_an_error_on_another_sheet_does_not_matter(workbook):
    assert read(f"{workbook(good={'A1': '.'}, bad={'A1': '#N/A'})}#good") == Board([[1]])


ONE = 'office:value-type="float" office:value="1"/>'
NO_VALUE = 'office:value-type="string" office:string-value=""><text:p>#N/A</text:p>'


@pytest.mark.parametrize(
    ("repeat", "cell", "message"),
    [
        (1, 'table:formula="of:=[.A1]"/>', "line 3: .*never calculated"),
        (1, f'table:formula="of:=NA()" {NO_VALUE}</table:table-cell>', "line 3: .*an error"),
        (1_000_000, f'table:number-columns-repeated="1000" {ONE}', "too large"),
    ],
)
def test_the_same_faults_are_refused_in_ods(repeat, cell, message, tmp_path):
    pd.DataFrame([[1, 0], [1, 1]]).to_excel(str(tmp_path / "b.ods"), header=False, index=False)
    row = f'<table:table-row table:number-rows-repeated="{repeat}"><table:table-cell {cell}'
    rewrite(tmp_path / "b.ods", ("</table:table>", f"{row}</table:table-row></table:table>"))
    with pytest.raises(InputError, match=message):
        read(tmp_path / "b.ods")
