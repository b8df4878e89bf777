"""Placements, weights and boards as pandas and Python programs save them."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from helpers import boards, cpmodel, save
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cpmodel import Board, InputError, read_weights

BOARD = Board.parse("..H\n...\nH..")


def verified(tmp_path, file):
    return cpmodel("verify", save(BOARD, tmp_path / "board.txt"), file)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
@pytest.mark.parametrize("dtype", [int, float])
@pytest.mark.parametrize("columns", [None, ["row", "column"], ["y", "x"]])
@pytest.mark.parametrize("index", [False, [0, 1], [7, 3]])
def test_a_placement_is_read_as_pandas_saves_it(index, columns, dtype, suffix, tmp_path, request):
    if suffix == "xlsx":
        request.getfixturevalue("calamine")
    table = pd.DataFrame([[0, 0], [2, 1]], index or None, columns, dtype)
    file = tmp_path / f"placement.{suffix}"
    if suffix == "xlsx":
        table.to_excel(file, index=bool(index))
    else:
        table.to_csv(file, index=bool(index), sep={"csv": ",", "tsv": "\t"}[suffix])
    done = verified(tmp_path, file)
    if index or columns:
        assert "it has 2 and" in done.stdout and not done.stderr
    else:
        assert "3 bishops" in done.stdout and "may be a header" in done.stderr


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("id,row,col\n0,0,0\n1,2,1\n", "it has 2 and"),
        ("My bishops,,\n,,\n,0,1\n0,0,0\n,,\n1,2,1\n", "it has 2 and"),
        (",0,1\n0,,0\n1,,1\n", "expected pairs"),
        (",row,column\n", "it has 0 and"),
        (",column,row\n0,0,0\n", "the column comes first"),
        ("row,column,weight\n0,0,5\n", "expected pairs"),
        (",0,1\n0,0,0.5\n", "'0.5' is not a whole number"),
    ],
)
def test_other_tables_of_a_placement(text, outcome, tmp_path):
    (tmp_path / "placement.csv").write_text(text)
    done = verified(tmp_path, tmp_path / "placement.csv")
    assert outcome in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("text", "code", "said"),
    [
        ("0,1\n1,0\n", 2, "line 1: two readings fit: 0,1 is a bishop"),
        ("0,1\n1,0\n2,1\n", 1, "illegal"),
        ("0,1\n1,1\n2,1\n", 0, "legal and maximum: 3 bishops"),
    ],
)
def test_a_first_line_of_0_1_is_a_bishop_unless_only_a_header_is_legal(text, code, said, tmp_path):
    (tmp_path / "placement.csv").write_text(text)
    done = verified(tmp_path, tmp_path / "placement.csv")
    assert done.returncode == code and said in done.stdout + done.stderr


def test_a_python_list_may_have_comments(tmp_path):
    text = (
        "x = [  # it's mine\n  [1, 1, 0],  # row [0]\n  # 2\n  [1, 1, 1],#\n  [0, 1, 1]]  # end\n"
    )
    assert Board.parse(text) == BOARD
    (tmp_path / "w.py").write_text(text.replace("1", "4"))
    assert (read_weights(tmp_path / "w.py", BOARD) == 4 * BOARD.usable).all()
    assert Board.parse("[\n '. . #',  # top\n '...',\n '#..']", blocked="hole") == BOARD


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(boards(most=(3, 4), codes=(1, 0)), st.booleans(), st.booleans(), st.integers(0, 9))
def test_the_separator_makes_no_difference(tmp_path, board, header, index, seed):
    weights = np.random.default_rng(seed).integers(1, 40, board.shape)
    table = pd.DataFrame(weights).where(board.usable).astype("Int64")
    outcomes = {}
    for separator in ",;\t":
        table.to_csv(tmp_path / "w.txt", sep=separator, header=header, index=index)
        outcomes[separator] = "refused"
        with suppress(InputError):
            read = read_weights(tmp_path / "w.txt", board)
            outcomes[separator] = "right" if (read == weights)[board.usable].all() else "wrong"
    # A comma alone may also be a decimal mark, so it can only add a reason to refuse.
    assert outcomes["\t"] == outcomes[";"] != "wrong"
    assert outcomes[","] in (outcomes["\t"], "refused")


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.slow
def test_any_amount_of_padding_under_weights_is_fine(separator, tmp_path):
    text = "1,2,,\n3,4,5,\n,6,7,\n" + ",,,\n" * 200_000
    (tmp_path / "w.txt").write_text(text.replace(",", separator))
    assert read_weights(tmp_path / "w.txt", BOARD).sum() == 28
