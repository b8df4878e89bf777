"""Weights files give the table that was saved, or a message; never another table."""

import json
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from helpers import cpmodel, empty, save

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
    FRAME.to_string(float_format="{:,.2f}".format),
    "1 -2.50 0\n40 0.25 1,200.00\n",
    FRAME.to_csv(index=False),
    str(FRAME),
    json.dumps(TABLE, indent=1),
    repr(FRAME.to_numpy()),
    "w = [1 -2.5 0; 40 0.25 1200];",
    "1, -2.5, 0, // the top row\n40, 0.25, 1200\n",
    "double w[2][3] = {\n  {1, -2.5, 0}, /* top */\n  {40, 0.25, 1200},\n};\n",
    "double w[6] = {\n  1, -2.5, 0,\n  40, 0.25, 1200\n};\n",
    "My weights\n```json\n[[1, -2.5, null], [40, 0.25, 1200]]\n```\n",
    "[1, -2.5, 0]\n[40, 0.25, 1200]\n",
    "[   1.    -2.5\n 0. ]\n[  40.  0.25\n 1200.]\n",
    "Input\n2 3\n1 -2.5 0\n40 0.25 1200\nThe end\n",
    "1,-2.5,0\n,,\n40,0.25,1200\n",
    "가중치\n1 -2.5 0\n40 0.25 1200\n".encode("cp949"),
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
        ("1 2 3\n", "line 1: the weights have 1 row, but the board has 2"),
        ("7 8 9\n1 2 3\n4 5 6\n", "line 3: the weights have 3 rows"),
        ("7 8 x\n1 2 3\n4 5 6\n", "line 3: the weights have 3 rows"),
        ("1 2\n3 4\n", "line 1: this header does not match the board's 3 columns"),
        ("7 1 2 3\n1 4 5 6\n", "line 1: 4 weights"),
        ("1 1 2 3\n2 4 5 6\n", "line 1: 4 weights"),
        ("[[1,2,3],[4,5,6],[7,8,9]]", "line 1: the weights have 3 rows"),
        ("[[1,2,3],[4,5,6]] * 10", "line 1: more text follows"),
        ("[[1,,2,3],[4,5,6]]", "line 1: 4 weights"),
        ("[[1,2],[3,4],[5,6]]", "line 1: 2 weights"),
        ("int w[3][3] = {{1,2,3},{4,5,6}};", "line 1: the list is 2×3, but it is declared"),
        ("1,2,3\n4,5,6\n5,7,9\n", "line 3: two readings fit"),
        ("0,1,2\n,,\n4,5,6\n", "line 2: a usable square's cell is empty"),
        ("1,2,3\n4,,6\n", "line 2: a usable square's cell is empty"),
        ("1 2 3\n4 five 6\n", "line 2: 'five' is not a number"),
        ("1 2 3\n4 nan 6\n", "line 2: a usable square's cell is empty or NaN"),
        ("1 2 3\n4 5% 6\n", "line 2: '5%' is not a number"),
        ("1 2 3\n4 1e99 6\n", "line 2: '1e99' is past"),
        ("1;2;3\n4;1,234;6\n", "line 2: '1,234' may have decimals or thousands"),
        ("1;2;3\n4;1.234;6\n", "line 2: '1.234' may have decimals or thousands"),
        ("1;2,5;3\n4;5.5;6\n", "line 2: '5.5' is not a number like the others"),
        ("10² 5 1\n3 4 5\n", "line 1: '10²' is not a number"),
        (",a,b\n2,5,1\n1,2,7\n", "line 1: inside its labels the table is 2×2"),
        ("2 3 1 2 3 4 5 6", "line 1: 8 weights"),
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
        ("... HHH", "0,1,2\n8,9,7\n,,\n", [[8, 9, 7], [0, 0, 0]]),
        ("... HHH", "0,1,2\n8,9,7\n", [[0, 1, 2], [8, 9, 7]]),
        (".. ..", ",2000,2005\n10-14,5,1\n15-19,2,7\n", [[5, 1], [2, 7]]),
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
    with pytest.raises(InputError, match=r"cell 2 of line 1, with labels .* or .* cell 1 of"):
        read_text("0,7,80,\n1,9,60,\n", Board.parse("..H\n..H"))


@pytest.mark.parametrize("separator", ",\t ;")
def test_wide_tables_are_read_alike_and_stay_exact(separator, read_text):
    board = random_board((3, 200))
    table = np.where(board.usable, np.random.default_rng(0).integers(-99, 99, (3, 200)) / 4, np.nan)
    frame = pd.DataFrame(table, dtype=object)
    frame.iloc[1, 7] = 10**17 + 1
    expected = np.where(frame.isna(), 0, frame.to_numpy())  # In pandas 2, fillna would round.
    assert read_text(frame.to_csv(sep=separator), board) == expected.tolist()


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
