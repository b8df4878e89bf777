"""Running the real command, and a brute force that shares no code with the package."""

import ctypes
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import chdir
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import strategies as st

from cpmodel import Board, Rules, assess
from cpmodel.cli.group import group

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "instances" / "sample.txt"  # From the statement of BOJ 1799; its answer is 7.
COMMAND = [sys.executable, "-m", "cpmodel"]
ENGINES = [
    "cpsat",
    "cpsat-textbook",
    "backtracking",
    "backtracking-unsplit",
    "backtracking-diagonal",
    "matching",
]
HOLE, USABLE, WALL, FIXED = range(4)
IS_WINE = os.name == "nt" and hasattr(ctypes.windll.ntdll, "wine_get_version")
C, CPP = ("gcc", "g++") if os.name == "nt" else ("cc", "c++")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs a system call of Linux")


def windows_lacks(feature):
    return pytest.mark.skipif(os.name == "nt", reason=f"Windows lacks {feature}")


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {programs}")


def cpmodel(*arguments, input="", cwd=".", env=None):
    """Run the real command in this interpreter, which is far quicker than starting another."""
    words = list(map(str, arguments))
    with chdir(cwd):
        done = CliRunner().invoke(
            group, words, input, env, catch_exceptions=False, prog_name="cpmodel"
        )
    return subprocess.CompletedProcess(words, done.exit_code, done.stdout, done.stderr)


def in_subprocess(*arguments, input="", **options):
    """Run the command in a new interpreter, to test its start-up, signals, pipes or limits."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=input,
        encoding="utf-8",
        timeout=120,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
    )
    assert "Traceback" not in done.stderr
    return done


def on_a_small_disk(most_bytes, *arguments, **options):
    """Run the command where no file can grow past `most_bytes`."""
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    # The limit would cut Python's own bytecode files short too, and so break the checkout.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    return in_subprocess(*arguments, preexec_fn=limit, env=environment, **options)


def start(*arguments, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **streams | options)


def python(code, **options):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=120, **options
    )


def script(code):
    """The command of a small Python program that starts quickly."""
    return [sys.executable, "-S", "-c", code]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def save(board, path):
    path.write_text(board.to_text())
    return path


def empty(rows, columns=None):
    return Board([[USABLE] * (columns or rows)] * rows)


def ray(grid, row, column, down, right):
    row, column = row + down, column + right
    while 0 <= row < len(grid) and 0 <= column < len(grid[0]) and grid[row][column] != WALL:
        yield row, column
        row, column = row + down, column + right


def attacked(grid, row, column):
    return {
        at for down in (-1, 1) for right in (-1, 1) for at in ray(grid, row, column, down, right)
    }


def squares_with(grid, code):
    return [(r, c) for r, row in enumerate(grid) for c, value in enumerate(row) if value == code]


def is_legal(board, placement):
    grid, placed = board.squares.tolist(), set(placement)
    fixed = set(squares_with(grid, FIXED))
    return (
        len(placed) == len(placement)
        and fixed <= placed <= fixed | set(squares_with(grid, USABLE))
        and not any(attacked(grid, *square) & placed for square in placed)
    )


def all_placements(board):
    grid = board.squares.tolist()
    placements = [frozenset(squares_with(grid, FIXED))]
    for square in squares_with(grid, USABLE):
        seen = attacked(grid, *square)
        placements += [placed | {square} for placed in placements if not placed & seen]
    return [tuple(sorted(placed)) for placed in placements]


def brute_force(board):
    return max(map(len, all_placements(board)))


def brute_counts(board):
    sizes = Counter(map(len, all_placements(board)))
    return [sizes[size] for size in range(max(sizes) + 1)]


def keeps(rules, shape, placement):
    rows, columns = shape
    image = {
        None: lambda r, c: (r, c),
        "mirror": lambda r, c: (r, columns - 1 - c),
        "half-turn": lambda r, c: (rows - 1 - r, columns - 1 - c),
        "quarter-turn": lambda r, c: (columns - 1 - c, r),
    }[rules.symmetry]
    return {image(*square) for square in placement} == set(placement) and all(
        most is None or max(Counter(at[axis] for at in placement).values(), default=0) <= most
        for axis, most in enumerate((rules.per_row, rules.per_column))
    )


def without_attacks(grid):
    for row, column in squares_with(grid, FIXED):
        if any(grid[r][c] == FIXED for r, c in attacked(grid, row, column)):
            grid[row][column] = USABLE
    return Board(grid)


@st.composite
def boards(draw, most=(4, 5), codes=(USABLE, USABLE, USABLE, USABLE, HOLE, WALL, FIXED)):
    rows, columns = draw(st.integers(1, most[0])), draw(st.integers(1, most[1]))
    row = st.lists(st.sampled_from(codes), min_size=columns, max_size=columns)
    return without_attacks(draw(st.lists(row, min_size=rows, max_size=rows)))


@st.composite
def problems(draw):
    """A small board with any mix of rules."""
    board = draw(boards(most=(4, 4), codes=[1] * 9 + [0, 2, 3]))
    rows, columns = board.shape
    most = st.sampled_from([None, None, 0, 1, 1, 2])
    symmetries = [None, None, "mirror", "half-turn"] + ["quarter-turn"] * 2 * (rows == columns)
    weight = st.sampled_from([1, 1, 0, 7, -2, 0.1, 0.2, 0.3, 10**12])
    table = st.lists(
        st.lists(weight, min_size=columns, max_size=columns), min_size=rows, max_size=rows
    )
    return board, Rules(
        per_row=draw(most),
        per_column=draw(most),
        symmetry=draw(st.sampled_from(symmetries)),
        weights=draw(st.none() | table),
    )


def conclusions(runs):
    [findings] = assess(runs)
    return findings.winners
