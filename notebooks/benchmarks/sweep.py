"""The section `cliffs` of targets.py: every call, at a usual size and at ten times that side.

A cliff is a call that takes far longer on one kind of board than on the others.
"""

import contextlib
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
from click.testing import CliRunner
from matplotlib.figure import Figure

import cpmodel
from cpmodel import BishopModel, Board, Rules, TooLargeError, random_board, solve
from cpmodel.cli.group import group

LIMIT = 2  # The seconds for each call that takes a time limit.
KINDS = ("plain", "10% walls", "fixed bishops", "weights", "one a row")


@cache
def problem(side, kind):
    """A board and its rules."""
    board = random_board(side, usable=0.5, walls=0.1 if kind == "10% walls" else 0)
    if kind == "fixed bishops":
        codes = board.squares.copy()
        codes[*np.array(solve(board, "matching").placement)[::4].T] = 3
        board = Board(codes)
    if kind == "weights":
        return board, Rules(weights=np.random.default_rng(0).integers(1, 10, board.shape))
    return board, Rules(per_row=1 if kind == "one a row" else None)


@cache
def solved(board, rules):
    return solve(board, rules=rules, time_limit=LIMIT)


def changed(board, rules, least):
    m = BishopModel(board, rules=rules)
    m.model.add(sum(m.has_bishop.values()) >= least).with_name("many")
    m.model.add(sum(m.has_bishop.get((0, c), 0) for c in range(board.shape[1])) <= 1).with_name(
        "top"
    )
    return m


def command(name, *options):
    """A call of that command on the board's file, without Python's start-up time."""

    def call(board, rules):
        Path("board.txt").write_text(board.to_text())
        flags = ["--per-row", "1"] if rules.per_row else []
        if rules.has_weights:
            np.savetxt("weights.txt", rules.weights, "%d")
            flags = ["--weights", "weights.txt"]
        done = CliRunner().invoke(group, [name, "board.txt", *map(str, options), *flags])
        if done.exit_code == 2:
            raise TooLargeError(done.stderr)

    return call


# Each call, with its usual side.
CALLS = {
    "solve": (100, lambda b, r: solve(b, rules=r, time_limit=LIMIT)),
    "verify": (100, lambda b, r: cpmodel.verify(b, solved(b, r), time_limit=LIMIT)),
    "verify a list": (
        100,
        lambda b, r: cpmodel.verify(b, solved(b, r).placement, rules=r, time_limit=LIMIT),
    ),
    "optimal_squares": (100, lambda b, r: cpmodel.optimal_squares(b)),
    "to_text and parse": (100, lambda b, r: Board.parse(b.to_text())),
    "lines": (100, lambda b, r: b.lines()),
    "to_json": (100, lambda b, r: solved(b, r).to_json()),
    "to_svg": (100, lambda b, r: solved(b, r).to_svg()),
    "plot_board": (100, lambda b, r: cpmodel.plot_board(solved(b, r), ax=Figure().subplots())),
    "explore": (10, lambda b, r: cpmodel.explore(b)),
    "count_placements": (
        10,
        lambda b, r: cpmodel.count_placements(b, bishops="max", rules=Rules(per_row=r.per_row)),
    ),
    "BishopModel.solve": (30, lambda b, r: changed(b, r, 1).solve(time_limit=LIMIT)),
    "placements": (
        30,
        lambda b, r: list(BishopModel(b, rules=r).placements(limit=10, time_limit=LIMIT)),
    ),
    "conflict": (30, lambda b, r: changed(b, r, 10**6).conflict(time_limit=LIMIT)),
    "compare and assess": (10, lambda b, r: cpmodel.assess(cpmodel.compare(b, "cpsat", rules=r))),
    "cpmodel solve": (100, command("solve", "--show", "--time-limit", LIMIT)),
    "cpmodel enumerate": (30, command("enumerate", "--limit", 10, "--time-limit", LIMIT)),
    "cpmodel export": (30, command("export", "--to", "lp")),
}


def milliseconds(call, side, kind):
    board, rules = problem(side, kind)
    solved(board, rules)
    started = time.perf_counter()
    try:
        call(board, rules)
    except TooLargeError:
        return f"refused after {1000 * (time.perf_counter() - started):.0f}"
    except TimeoutError:
        return "timeout"
    return f"{1000 * (time.perf_counter() - started):.0f}"


def cliffs():
    yield "milliseconds", ", ".join(KINDS)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, (usual, call) in CALLS.items():
            milliseconds(call, usual, "one a row")  # This loads the libraries.
            for side in (usual, 10 * usual):
                yield f"{name}, {side}", ", ".join(milliseconds(call, side, kind) for kind in KINDS)
