"""Weights files give the table that was saved, or a message; never another table."""

import io
import json
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from helpers import cpmodel, empty, save
from hypothesis import given, settings
from hypothesis import strategies as st

from cpmodel import Board, InputError, Rules, random_board, read_weights, solve

TABLE = [[1, -2.5, 0], [40, 0.25, 1200]]
FRAME = pd.DataFrame(TABLE)
ORDINARY = [
    "1 -2.5 0\n40 0.25 1200",
    "2 3\n1 -2,5 0\n40  0,25 1200\n",
    "1;-2,5;0;\r\n40;0,25;1.200;\r\n;;;\r\n".encode("utf-8-sig"),
    '1,-2.5,0\n40,.25,"1,200"\n',
    '"1","\u22122,5","0"\n"40","0,25","1 200,00"\n',
    "1\t-2.5\t\n40\t2.5e-1\t1200\n".encode("utf-16"),
    "Weights for week 12\n\n,A,B,C\n,1,-2.5,\n,+40,0.25,1200\n",
    "| a | b | c |\n|---|---|---|\n| 1 | -2.5 | 0 |\n| 40 | 0.25 | 1200 |\n",
    FRAME.to_csv(),
    FRAME.to_csv(index=False),
    str(FRAME),
    json.dumps(TABLE, indent=1),
    repr(FRAME.to_numpy()),
    "w = [1 -2.5 0; 40 0.25 1200];",
    "1, -2.5, 0, // the top row\n40, 0.25, 1200\n",
    "double w[2][3] = {\n  {1, -2.5, 0}, /* top */\n  {40, 0.25, 1200},\n};\n",
    "double w[6] = {\n  1, -2.5, 0,\n  40, 0.25, 1200\n};\n",
    "w = [1, -2.5, 0, 40, 0.25, 1200]",
    "My weights\n```json\n[[1, -2.5, null], [40, 0.25, 1200]]\n```\n",
    "[1, -2.5, 0]\n[40, 0.25, 1200]\n",
    "[   1.    -2.5\n 0. ]\n[  40.  0.25\n 1200.]\n",
    "2 3 1 -2.5 0 40 0.25 1200",
    "2x3\n1\n-2.5\n0\n40\n0.25\n1200\n",
    "Input\n2 3\n1 -2.5 0\n40 0.25 1200\nOutput\n1240.25\n",
    "1,-2.5,0\n,,\n40,0.25,1200\n",
    "가중치\n1 -2.5 0\n40 0.25 1200\n".encode("cp949"),
    "1\xa0\u20132.5\xa00\n40 0.25 1200\n".encode("cp1252"),
]


@pytest.fixture
def solve_with(tmp_path):
    def run(content):
        path = tmp_path / "w.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return cpmodel("solve", "--weights", path, "--json", input="..H\n...\n")

    return run


@pytest.mark.parametrize("content", ORDINARY, ids=lambda value: repr(value)[:25])
def test_ordinary_files_give_the_same_weights(content, solve_with):
    assert json.loads(solve_with(content).stdout)["rules"]["weights"] == TABLE


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "there are no weights"),
        ("1 2 3\n", "line 1: 1 row, but the board has 2"),
        ("7 8 9\n1 2 3\n4 5 6\n", "line 1: the weights have more rows"),
        ("7 8 x\n1 2 3\n4 5 6\n", "line 1: the weights have more rows"),
        ("1 2\n3 4\n", "line 1: 2 weights, but the board has 3 columns"),
        ("7 1 2 3\n1 4 5 6\n", "line 1: 4 weights"),
        ("1 1 2 3\n2 4 5 6\n", "line 1: 4 weights"),
        ("[[1,2,3],[4,5,6],[7,8,9]]", "line 1: the weights have more rows"),
        ("[[1,2,3],[4,5,6]] * 10", "line 1: more text follows"),
        ("[[1,,2,3],[4,5,6]]", "line 1: 4 weights"),
        ("[[1,2],[3,4],[5,6]]", "line 1: 2 weights"),
        ("int w[3][3] = {{1,2,3},{4,5,6}};", "line 1: the list is 2×3, but it is declared"),
        ("1,2,3\n4,5,6\n5,7,9\n", "line 3: two readings fit"),
        ("0,1,2\n,,\n4,5,6\n", "line 2: a usable square's cell is empty"),
        ("1,2,3\n4,,6\n", "line 2: a usable square's cell is empty"),
        ("1 2 3\n4 five 6\n", "line 2: 'five' is not a number"),
        ("1 2 3\n4 nan 6\n", "line 2: 'nan' is not a number"),
        ("1 2 3\n4 5% 6\n", "line 2: '5%' is not a number"),
        ("1 2 3\n4 1e99 6\n", "line 2: '1e99' is past"),
        ("1;2;3\n4;1,234;6\n", "line 2: '1,234' may have decimals or thousands"),
        ("1;2;3\n4;1.234;6\n", "line 2: '1.234' may have decimals or thousands"),
        ("1;2,5;3\n4;5.5;6\n", "line 2: '5.5' is not a number like the others"),
        (b"PK\x03\x04", "this is a damaged workbook"),
    ],
)
def test_faults_name_the_file_the_line_and_the_cause(content, message, solve_with):
    done = solve_with(content)
    assert done.returncode == 2 and f"w.csv: {message}" in done.stderr


@pytest.fixture(scope="module")
def read_text(tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / "w.csv"

    def read_it(text, board):
        path.write_text(text, "utf-8")
        return read_weights(path, board).tolist()

    return read_it


@pytest.mark.parametrize(
    ("grid", "text", "weights"),
    [
        ("..H ..H", ",0,1,2\n0,7,80,\n1,9,60,\n", [[7, 80, 0], [9, 60, 0]]),
        ("..H ..H", "id,a,b,c\n0,7,80,\n1,9,60,\n", [[7, 80, 0], [9, 60, 0]]),
        (".. HH ..", "0,1\n8,9\n,\n5,6\n", [[8, 9], [0, 0], [5, 6]]),
        (".. ..", "0,1\n2,3\n", [[0, 1], [2, 3]]),
        ("..", ",0,1\n0,8,9\n", [[8, 9]]),
        (". H .", "8\n\n9\n", [[8], [0], [9]]),
        (". . .", "Wert\n7,5\n1,25\n2\n", [[7.5], [1.25], [2]]),
        ("..", f"{10**17 + 1} 0.5\n", [[10**17 + 1, 0.5]]),
    ],
)
def test_the_boards_shape_and_holes_choose_the_reading(grid, text, weights, read_text):
    assert read_text(text, Board.parse(grid.replace(" ", "\n"))) == weights


def test_two_readings_that_fit_are_both_named(read_text):
    with pytest.raises(InputError, match=r"'0' in cell 1 of line 1, or .* '7' in cell 2 of line 1"):
        read_text("0,7,80,\n1,9,60,\n", Board.parse("..H\n..H"))


@st.composite
def tables(draw):
    """A board, its weights with NaN on the holes, and those saved by pandas or NumPy."""
    rows, columns = draw(st.integers(1, 4)), draw(st.integers(1, 4))
    usable = np.ones((rows, columns), bool)
    usable[draw(st.lists(st.integers(0, rows - 1), max_size=1))] = False
    usable[:, draw(st.lists(st.integers(0, columns - 1), max_size=1))] = False
    usable[draw(st.integers(0, rows - 1)), draw(st.integers(0, columns - 1))] ^= True
    number = st.sampled_from([0, 1, 2, 3, 17, -4, 250, 0.5, -1.25])
    values = np.reshape(
        draw(st.lists(number, min_size=usable.size, max_size=usable.size)), usable.shape
    )
    table = np.where(usable, values, np.nan)

    frame, text = pd.DataFrame(table), io.StringIO()
    if draw(st.booleans()):
        frame.columns = list("abcd"[:columns])
    if draw(st.booleans()):
        frame = frame.convert_dtypes()
    separator = draw(st.sampled_from(",;\t |"))
    options = {"header": draw(st.booleans()), "index": draw(st.booleans())}
    writer = draw(st.sampled_from(["csv", "csv", "csv", "string", "json", "savetxt", "repr"]))
    if writer == "csv":
        decimal = "," if separator == ";" else "."
        missing, quoting = draw(st.sampled_from(["", "", "NA"])), draw(st.integers(0, 2))
        frame.to_csv(
            text, sep=separator, decimal=decimal, na_rep=missing, quoting=quoting, **options
        )
    elif writer == "string":
        frame.to_string(text, **options)
    elif writer == "json":
        frame.to_json(text, orient="values", indent=draw(st.integers(0, 2)))
    elif writer == "savetxt":
        header = "a b" if options["header"] else ""
        np.savetxt(
            text, table, draw(st.sampled_from(["%.18e", "%g", "%7.2f"])), separator, header=header
        )
    else:
        text.write(repr(table))
    has_numbers = writer in ("csv", "string")
    numbered_rows = has_numbers and options["index"]
    numbered_columns = has_numbers and options["header"] and frame.columns[0] == 0
    comma_may_be_decimal = columns == 1 and separator == "," and not options["header"]
    # The numbers of the rows can pass for weights only if the last column could be padding, or if
    # "0,5" could be one number; and those of the columns only if the last row could be padding.
    may_fit_twice = (numbered_rows and (not usable[:, -1].any() or comma_may_be_decimal)) or (
        numbered_columns and not usable[-1].any()
    )
    return Board(usable), table, text.getvalue(), may_fit_twice


@settings(max_examples=400)
@given(tables())
@pytest.mark.slow
def test_whatever_pandas_or_numpy_saves_gives_the_same_weights(read_text, case):
    board, table, text, may_fit_twice = case
    try:
        weights = np.array(read_text(text, board))
        assert (weights == table)[board.usable].all(), text
    except InputError as error:
        assert not board.usable_count or (may_fit_twice and "two readings" in str(error)), text


@pytest.mark.parametrize("separator", ",\t ;")
def test_wide_tables_are_read_alike_and_stay_exact(separator, read_text):
    board = random_board((3, 200))
    table = np.where(board.usable, np.random.default_rng(0).integers(-99, 99, (3, 200)) / 4, np.nan)
    frame = pd.DataFrame(table, dtype=object)
    frame.iloc[1, 7] = 10**17 + 1
    assert read_text(frame.to_csv(sep=separator), board) == frame.fillna(0).to_numpy().tolist()


def test_weights_on_standard_input_serve_several_boards(tmp_path):
    paths = [save(empty(2), tmp_path / "a"), save(Board.parse(".H\n.H"), tmp_path / "b")]
    done = cpmodel("solve", *paths, "--weights", "-", input="1 2\n3 4\n")
    assert [line.split("\t")[1] for line in done.stdout.splitlines()] == ["7", "4"]


@pytest.mark.parametrize(
    "command", ["solve --engine cpsat-textbook", "enumerate", "export --to lp"]
)
def test_a_board_past_a_limit_is_refused_before_its_weights_are_read(command, tmp_path):
    board = save(Board(np.ones((1500, 1500), bool)), tmp_path / "board.txt")
    done = cpmodel(*command.split(), board, "--weights", tmp_path / "missing.csv")
    assert done.returncode == 2 and "takes up to 2,000,000" in done.stderr


@pytest.mark.parametrize("dtype", [float, "Float64", object])
def test_a_dataframe_may_have_nan_on_holes_and_walls_alone(dtype):
    rules = Rules(weights=pd.DataFrame([[1.5, None], [None, 4]], dtype=dtype))
    assert solve(Board.parse(".H\nW."), rules=rules).objective == 4
    with pytest.raises(InputError, match=r"the weight of \(1, 0\) is NaN"):
        solve(Board.parse(".H\nB."), rules=rules)


def test_the_weights_of_rules_are_still_tuples_of_python_numbers():
    rules = Rules(weights=np.array([[1.0, 2.5]]))
    assert repr(rules.weights) == "((1, 2.5),)" == repr(asdict(rules)["weights"])
    assert replace(rules, per_row=1) == Rules(per_row=1, weights=[[1, 2.5]]) != rules
