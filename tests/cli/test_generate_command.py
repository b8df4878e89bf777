import pytest
from helpers import cpmodel

from cpmodel import Board, family_board, random_board, read


def test_one_board_is_printed():
    done = cpmodel("generate", "--size", "3x5", "--walls", 0.3, "--seed", 4)
    assert Board.parse(done.stdout) == random_board((3, 5), walls=0.3, seed=4)
    done = cpmodel("generate", "--size", "2x5", "--family", "full")
    assert Board.parse(done.stdout) == family_board("full", (2, 5))


def test_a_sweep_fills_a_folder_repeatably_and_overwrites_nothing_else(tmp_path):
    sweep = [
        "generate",
        "--size",
        "4-8:2,11",
        "--usable",
        "0.3,0.7",
        "--boards",
        2,
        "--out",
        tmp_path,
    ]
    assert cpmodel(*sweep).returncode == cpmodel(*sweep).returncode == 0
    assert len(list(tmp_path.iterdir())) == 16
    path = tmp_path / "random-6-u0.7-s1.txt"
    assert read(path) == random_board(6, usable=0.7, seed=1)
    path.write_text("mine")
    assert (cpmodel(*sweep).returncode, path.read_text()) == (2, "mine")


@pytest.mark.parametrize(
    "flags", [["9-4"], ["big"], ["4-5"], ["0"], ["4", "--usable", "50"], ["4", "--test-set"]]
)
def test_bad_sweeps_exit_2(flags):
    assert cpmodel("generate", "--size", *flags).returncode == 2
