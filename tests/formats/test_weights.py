"""Weights files, through the command."""

import json

import pandas as pd
import pytest
from helpers import cpmodel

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
        ("0 1 2 3\n1 4 5 6\n", "line 1: 4 weights"),
        ("1,2,3\n4,,6\n", "line 2: a usable square's cell is empty"),
        ("1 2 3\n4 five 6\n", "line 2: 'five' is not a number"),
        ("1 2 3\n4 nan 6\n", "line 2: 'nan' is not a number"),
        ("1 2 3\n4 5% 6\n", "line 2: '5%' is not a number"),
        ("1 2 3\n4 1e99 6\n", "line 2: '1e99' is past"),
        ("1;2;3\n4;1,234;6\n", "line 2: '1,234' may have decimals or thousands"),
        ("1;2;3\n4;1.234;6\n", "line 2: '1.234' may have decimals or thousands"),
        ("1;2,5;3\n4;5.5;6\n", "line 2: '5.5' is not a number like the others"),
        (b"PK\x03\x04", "this is a workbook"),
    ],
)
def test_faults_name_the_file_the_line_and_the_cause(content, message, solve_with):
    done = solve_with(content)
    assert done.returncode == 2 and f"w.csv: {message}" in done.stderr
