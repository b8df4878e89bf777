"""Measures the speed and memory figures of docs/performance.md, and prints them as Markdown.

    python notebooks/benchmarks/targets.py [SECTION...]

It needs Linux, a C compiler and about 4 GB. Rivals take turns within one run, and their ratio is
the figure to trust.
"""

import contextlib
import json
import math
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import no_cliffs
import numpy as np
import own_models
import pandas as pd
import peers
import side_constraints
import sweep
from ortools.sat.python import cp_model

from cpmodel import (
    BishopModel,
    Board,
    InputError,
    Rules,
    TooLargeError,
    compare,
    count_placements,
    family_board,
    optimal_squares,
    random_board,
    read,
    read_weights,
    solve,
)
from cpmodel.solvers.engines import ENGINES

ROOT = Path(__file__).resolve().parents[2]
CPMODEL = str(Path(sys.executable).with_name("cpmodel"))
Rows = Iterator[tuple[str, str]]


def race(*rivals: Callable[[], object], turns: int = 5, same: bool = False) -> list[float]:
    """The median seconds of each rival; with `same`, their answers must agree."""
    times: list[list[float]] = [[] for _ in rivals]
    answers = set()
    for _ in range(turns):
        for rival, own in zip(rivals, times, strict=True):
            started = time.perf_counter()
            answer = rival()
            own.append(time.perf_counter() - started)
            answers.add(answer if same else None)
    if len(answers) > 1:
        sys.exit(f"the answers disagree: {answers}")
    return [statistics.median(own) for own in times]


def shown(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def run(*command: object) -> Callable[[], object]:
    return lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True)


def peak_mb(code: str) -> float:
    """The peak memory of a new interpreter that runs `code`."""
    report = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    program = f"import atexit; atexit.register(lambda: {report})\n{code}"
    output = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True).stdout
    return int(output.split()[-1]) / 1024


def engines() -> Rows:
    boards = [family_board("full", 8), *map(random_board, (14, 100, 1000))]
    for engine in ENGINES:
        solve(random_board(3), engine)
        for board in boards:
            yield f"`{engine}`, {board.name}", time_to_prove(board, engine, time_limit=10)


def time_to_prove(board: Board, engine: str, time_limit: float) -> str:
    try:
        result = solve(board, engine, time_limit=time_limit)
    except TooLargeError:
        return "too large"
    if result.status != "optimal" or result.build_seconds + result.solve_seconds > time_limit:
        return f"over {time_limit} s"
    return shown(*race(lambda: solve(board, engine)))


def cpsat() -> Rows:
    solve(random_board(5))
    ratios = []
    for board in (family_board("full", 100), random_board(100), random_board(200)):
        textbook, ours, one_thread = race(
            lambda board=board: solve(board, "cpsat-textbook").count,
            lambda board=board: solve(board, "cpsat").count,
            lambda board=board: solve(board, "cpsat", threads=1).count,
            same=True,
        )
        ratios.append((textbook / ours, textbook / one_thread))
        yield board.name, f"{shown(ours)} against {shown(textbook)}: {textbook / ours:.1f}×"
    both, one = map(statistics.geometric_mean, zip(*ratios, strict=True))
    yield "geometric mean", f"{both:.1f}× ({one:.1f}× with `threads=1`)"
    code = "from cpmodel import random_board, solve; solve(random_board({}), 'cpsat')"
    idle = peak_mb(code.format(5))
    for side, walls in ((200, 0), (550, 0.2)):
        board = random_board(side, walls=walls)
        each = (peak_mb(code.format(f"{side}, walls={walls}")) - idle) * 1024 / board.usable_count
        yield f"memory a variable, {board.name}", f"{each:.2f} KB"


def sifting() -> Rows:
    families = ("full", "disc", "one-colour", "empty-rim")
    boards = [
        random_board(1000),
        random_board(3000),
        *(family_board(name, 1000) for name in families),
    ]
    textbook, *times = race(
        lambda: solve(random_board(300), "cpsat-textbook"),
        *(lambda board=board: solve(board, "cpsat") for board in boards),
        turns=3,
    )
    yield "the textbook model, 300×300", shown(textbook)
    for board, ours in zip(boards, times, strict=True):
        yield (
            board.name,
            f"{shown(ours)}: {ours / textbook:.3f} of that, {ours / times[0]:.1f}× the first",
        )
    code = "from cpmodel import random_board, solve; solve(random_board(3000), 'cpsat')"
    yield "peak memory, 3000×3000", f"{peak_mb(code):.0f} MB"
    for walls in (0.2, 0.01):
        board = random_board(400, walls=walls)
        yield board.name, shown(*race(lambda board=board: solve(board, "cpsat"), turns=3))


def by_hand() -> Rows:
    ratios = []
    sizes = {
        "nothing": 200,
        "weights": 200,
        "mirror": 200,
        "block_quotas": 100,
        "one_a_row": 100,
        "queens": 60,
    }
    for name, size in sizes.items():
        problem = random_board(size), getattr(side_constraints, name)
        raw, ours = race(
            lambda problem=problem: side_constraints.raw(*problem),
            lambda problem=problem: side_constraints.on_bishop_model(*problem),
            same=True,
        )
        ratios.append(raw / ours)
        yield f"{size}×{size}, {name}", f"{shown(ours)} against {shown(raw)}: {raw / ours:.1f}×"
    yield "geometric mean", f"{statistics.geometric_mean(ratios):.1f}×"


@cache
def textbook_seconds() -> float:
    """T, the unit of the figures for large boards."""
    return race(lambda: solve(random_board(300), "cpsat-textbook"), turns=1)[0]


def in_units_of_t(call: Callable[[], object]) -> str:
    [seconds] = race(call, turns=1)
    return f"{shown(seconds)}, {seconds / textbook_seconds():.3f} T"


def default_engine() -> Rows:
    yield "T", shown(textbook_seconds())
    for usable in (0.5, 0.8):
        for share in (0, 0.005, 0.03, 0.1, 0.2):
            board = random_board(1000, usable=usable, walls=share)
            yield board.name, in_units_of_t(partial(solve, board))


def listing() -> Rows:
    weights = Rules(weights=np.random.default_rng(0).integers(1, 10, (100, 100)))
    for name, board, rules, count in (
        ("100×100", random_board(100), None, 1000),
        ("100×100, 10% walls", random_board(100, walls=0.1), None, 1000),
        ("100×100, weights", random_board(100), weights, 1000),
        ("300×300", random_board(300), None, 10),
    ):
        placements = BishopModel(board, rules=rules).placements(limit=count)
        yield f"{count:,} on {name}", in_units_of_t(partial(list, placements))


def conflicts() -> Rows:
    for seed in range(3):
        yield f"rooms, seed {seed}", in_units_of_t(no_cliffs.crowded_rooms(seed).conflict)
    for side in (200, 400):
        yield f"bands, {side}×{side}", in_units_of_t(no_cliffs.narrow_bands(side).conflict)


def walls() -> Rows:
    yield "T", shown(textbook_seconds())
    gaps = []
    for name, (board, rules) in no_cliffs.walled_problems().items():
        gaps.append(no_cliffs.gap(solve(board, rules=rules, time_limit=textbook_seconds() / 4)))
        yield name, f"{gaps[-1]:.2%}"
    yield "the gap at T/4", f"median {statistics.median(gaps):.2%}, worst {max(gaps):.2%}"


def gap_by_limit() -> Rows:
    """This also draws docs/gaps.svg."""
    from matplotlib.figure import Figure

    limits, problems = [0.5, 1, 2, 4, 8], no_cliffs.walled_problems()
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, marker in (
        ("20% walls, a mirror", "o"),
        ("20% walls, 80 a row and 80 a column", "s"),
        ("5% walls, a hill and 40 a row", "^"),
    ):
        board, rules = problems[name]
        gaps = [100 * no_cliffs.gap(solve(board, rules=rules, time_limit=s)) for s in limits]
        axes.loglog(limits, gaps, marker=marker, label=name)
        yield name, ", ".join(f"{gap:.2f}%" for gap in gaps)
    axes.set(xlabel="time limit (s)", ylabel="gap between placement and bound")
    axes.minorticks_off()
    axes.set_xticks(limits, map(str, limits))
    axes.set_yticks([0.3, 1, 3, 10, 30], ["0.3%", "1%", "3%", "10%", "30%"])
    axes.legend()
    figure.savefig(ROOT / "docs" / "gaps.svg", metadata={"Date": None})


def changed_model(board: Board, change: Callable[..., None]) -> BishopModel:
    m = BishopModel(board)
    change(m.model, m.has_bishop, board)
    return m


def large_changes() -> Rows:
    textbook = textbook_seconds()
    yield "T", shown(textbook)
    for change in no_cliffs.LARGE_CHANGES:
        m = changed_model(random_board(500), change)
        started = time.perf_counter()
        result = m.solve(time_limit=textbook / 2)
        took = (time.perf_counter() - started) / textbook
        yield change.__name__, f"{result.count} under the bound {result.bound}, in {took:.3f} T"


def raw_objective(m: BishopModel, seconds: float) -> int | None:
    """What OR-Tools reaches on the same model with its default parameters."""
    raw = cp_model.CpSolver()
    raw.parameters.max_time_in_seconds = seconds
    raw.parameters.catch_sigint_signal = False
    has_found = raw.solve(m.model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return round(raw.objective_value) if has_found else None


def minimising() -> Rows:
    for change in no_cliffs.MINIMISING:
        m, seconds = changed_model(random_board(200), change), textbook_seconds() / 2
        ours, raw = m.solve(time_limit=seconds).objective, raw_objective(m, seconds)
        yield change.__name__, f"{ours} against {raw}"


def against_raw(models: list[Callable[..., object]]) -> Rows:
    """Each model on each board, with a limit of T/3."""
    seconds = textbook_seconds() / 3
    yield "T", shown(textbook_seconds())
    gaps, losses = [], []
    for board in own_models.BOARDS:
        most = solve(board, "matching").count
        for add in models:
            m = BishopModel(board)
            m.model.maximize(add(m.model, m.has_bishop, board.shape[0], most))
            result, raw = m.solve(time_limit=seconds), raw_objective(m, seconds)
            ours, bound = result.count, result.bound
            if result.objective is not None:
                ours, bound = result.objective, result.objective_bound
            name = f"{add.__name__} on {board.shape[0]}×{board.shape[0]}"
            gaps.append((bound - ours) / abs(ours) if ours else math.inf)
            if raw is not None and (ours is None or raw > ours):
                losses.append(f"{name} ({ours} against {raw})")
            yield name, f"{ours} under the bound {bound}, against {raw}"
    yield "the gap", f"median {statistics.median(gaps):.2%}, worst {max(gaps):.2%}"
    yield "where raw OR-Tools wins", ", ".join(losses) or "nowhere"


def own_constraints() -> Rows:
    return against_raw(own_models.TUNED_ON)


def further_constraints() -> Rows:
    return against_raw(own_models.FURTHER)


def rules_at_scale() -> Rows:
    textbook = textbook_seconds()
    yield "T, the textbook model on 300×300", shown(textbook)
    half = random_board(1000)
    weights = np.random.default_rng(0).integers(1, 1000, half.shape)
    one_each = Rules(per_row=1, per_column=1)
    for board, rules in (
        (family_board("full", 1000), one_each),
        (random_board(1000, usable=0.1), one_each),
        (half, Rules(symmetry="mirror")),
        (half, Rules(symmetry="half-turn")),
        (half, Rules(weights=weights)),
        (half, Rules(weights=weights, symmetry="mirror")),
    ):
        (ours,) = race(lambda board=board, rules=rules: proven(board, rules), turns=3)
        yield f"{board.name}: {rules}", f"{shown(ours)}: {ours / textbook:.3f} T"

    one_a_row = Rules(weights=weights, per_row=1)
    result = solve(half, rules=one_a_row, time_limit=textbook)
    gap = sum(price for *_, price in result.prices) / result.objective - 1
    yield f"{one_a_row}, stopped at T", f"{gap:.3%} below its prices"
    hard = [one_a_row, Rules(weights=weights, per_row=3), Rules(per_row=2)]
    times = race(*(lambda rules=rules: solve(half, rules=rules, time_limit=1) for rules in hard))
    yield "a time limit of 1 s, worst of three rules", shown(max(times))

    for keywords in (
        "per_row=1, per_column=1",
        "symmetry='mirror'",
        "symmetry='half-turn'",
        "weights=np.random.default_rng(0).integers(1, 1000, (3000, 3000))",
    ):
        started = time.perf_counter()
        memory = peak_mb(
            "import numpy as np; from cpmodel import Rules, random_board, solve\n"
            f"assert solve(random_board(3000), rules=Rules({keywords})).status == 'optimal'"
        )
        ours = time.perf_counter() - started
        figure = f"{shown(ours)} with start-up: {ours / textbook:.2f} T, in {memory:.0f} MB"
        yield f"3000×3000, {keywords.split('=np')[0]}", figure


def proven(board: Board, rules: Rules, engine: str = "cpsat") -> float:
    result = solve(board, engine, rules=rules)
    if result.status != "optimal":
        sys.exit(f"{board.name} was not proven under {rules}")
    return result.objective


def weighted_matching() -> Rows:
    for side in (1000, 3000):
        board, random = random_board(side), np.random.default_rng(0)
        rows, columns = np.indices(board.shape) / side
        hill = np.exp(-((rows - 0.55) ** 2 + (columns - 0.4) ** 2) / 0.18)
        ratios = []
        for name, weights in (
            ("1 to 999", random.integers(1, 1000, board.shape)),
            ("1 to 9", random.integers(1, 10, board.shape)),
            ("a smooth hill", np.rint(1 + 998 * hill).astype(int)),
        ):
            rules = Rules(weights=weights)
            ours, flow, scipy = race(
                partial(proven, board, rules, "matching"),
                partial(peers.plain_min_cost_flow, board, weights),
                partial(peers.scipy_assignment, board, weights),
                turns=3 if side == 1000 else 1,
                same=True,
            )
            ratios.append(flow / ours)
            figure = f"{shown(ours)}: {flow / ours:.2f}× the flow, {scipy / ours:.2f}× SciPy"
            yield f"{side}×{side}, {name}", figure
        yield f"{side}×{side}, geometric mean", f"{statistics.geometric_mean(ratios):.2f}× the flow"


def queens() -> Rows:
    rules = Rules(per_row=1, per_column=1)
    for size, share in ((28, 0.24), (28, 0.12), (48, 0.08), (48, 0.04), (100, 0.02)):
        boards = [random_board(size, usable=share, seed=seed) for seed in range(10)]
        raw, ours = race(
            lambda boards=boards: sum(
                side_constraints.raw(b, side_constraints.queens) for b in boards
            ),
            lambda boards=boards: sum(solve(b, rules=rules).count for b in boards),
            turns=1,
            same=True,
        )
        figure = f"{shown(ours / 10)} against {shown(raw / 10)}: {raw / ours:.1f}×"
        yield f"{size}×{size} at {share}, mean of 10", figure
    boards = [random_board(48, usable=0.15, seed=seed) for seed in range(10)]
    results = [solve(board, rules=rules, time_limit=20) for board in boards]
    times = [
        each.build_seconds + each.solve_seconds for each in results if each.status == "optimal"
    ]
    figure = f"median {shown(statistics.median(times))}, worst {shown(max(times))}"
    yield "48×48 at 0.15, in 20 s", f"{len(times)} of 10 proven, {figure}"
    counts = [side_constraints.raw(board, side_constraints.queens, 20) for board in boards[:3]]
    yield "raw on the first three", f"{sum(count is not None for count in counts)} proven"


def backtracking() -> Rows:
    holes = [
        random_board(10, usable=u / 100, seed=s)
        for u in (30, 50, 70, 90, 95, 98)
        for s in range(20)
    ]
    walls = [random_board(10, walls=w / 100, seed=s) for w in (3, 6, 10, 20, 30) for s in range(10)]
    for kind, boards in (("holes", [family_board("full", 10), *holes]), ("walls", walls)):
        for engine in ("backtracking", "backtracking-diagonal"):
            results = [solve(board, engine) for board in boards]
            times = [result.build_seconds + result.solve_seconds for result in results]
            figure = f"median {shown(statistics.median(times))}, worst {shown(max(times))}"
            yield f"`{engine}`, {len(boards)} boards with {kind}", figure


def backtracking_under_rules() -> Rows:
    weights = np.random.default_rng(0).integers(1, 100, (10, 10))
    for rules in (
        Rules(per_row=1),
        Rules(per_row=1, per_column=1),
        Rules(weights=weights),
        Rules(weights=weights, per_row=1),
        Rules(per_row=2, per_column=2),
    ):
        boards = [random_board(10, seed=seed) for seed in range(20)]
        times = race(*(partial(proven, board, rules, "backtracking") for board in boards), turns=1)
        worst = f"{shown(max(times))}: {max(times) / textbook_seconds():.3f} T"
        yield f"{rules}, 20 boards", f"median {shown(statistics.median(times))}, worst {worst}"


def start() -> Rows:
    command, bare = race(
        run(CPMODEL, "solve", ROOT / "instances" / "sample.txt"),
        run(sys.executable, "-c", "from ortools.sat.python import cp_model"),
        turns=21,
    )
    yield "solving the sample", f"{shown(command)} against {shown(bare)}: {command / bare:.2f}×"


def matching() -> Rows:
    half = random_board(3000)
    boards = [
        *(random_board(3000, seed=seed) for seed in range(3)),
        *(random_board(3000, usable=share) for share in (0.1, 0.01, 0.001, 0.00001)),
        *(random_board(1000, walls=share) for share in (0.2, 0.01)),
        Board(family_board("empty-rim", 3000).usable & half.usable, name="empty rim, half usable"),
        *(
            family_board(family, 3000)
            for family in ("empty-rim", "disc", "one-colour", "bottleneck")
        ),
        # Two rows: the lines form two chains, each as long as the board.
        Board(np.ones((2, 100_000), bool), name="long augmenting paths, 2×100,000"),
    ]
    for board in boards:
        turns = 5 if board.usable_count > 300_000 else 41
        # A board remembers its counts, and the processor its squares, so each run gets a new one.
        copies = [Board(board.squares) for _ in range(2 * turns)]
        fresh = iter(copies)
        peer, ours = race(
            lambda fresh=fresh: peers.plain_max_flow(next(fresh)),
            lambda fresh=fresh: solve(next(fresh), "matching").count,
            turns=turns,
            same=True,
        )
        yield board.name, f"{shown(ours)} against {shown(peer)}: {peer / ours:.2f}×"
    walled = random_board(1000, walls=0.2)
    peer, ours = race(
        lambda: peers.scipy_matching(walled),
        lambda: solve(walled, "matching").count,
        turns=9,
        same=True,
    )
    yield (
        f"{walled.name}, against SciPy",
        f"{shown(ours)} against {shown(peer)}: {peer / ours:.2f}×",
    )


def reading() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        for side in (3162, 10_000):
            path = Path(folder, "board.txt")
            path.write_text(random_board(side).to_text("boj"))
            arguments = ["solve", str(path), "--engine", "matching"]
            command, wc = race(run(CPMODEL, *arguments), run("wc", "-w", path))
            memory = peak_mb(
                f"import sys, cpmodel.cli; sys.argv[1:] = {arguments}; cpmodel.cli.main()"
            )
            figure = (
                f"{shown(command)} against {shown(wc)}: {command / wc:.2f}×, in {memory:.0f} MB"
            )
            yield f"{side:,}×{side:,}", figure
        board = random_board(2000)
        for name, table in (("0 and 1", board.squares), ("True and False", board.usable)):
            pd.DataFrame(table).to_csv(path)
            ours, pandas = race(lambda: read(path), lambda: pd.read_csv(path))
            figure = f"{shown(ours)} against {shown(pandas)}: {ours / pandas:.1f}×"
            yield f"a labelled 2000×2000 CSV of {name}", figure


def weights_files() -> Rows:
    board = random_board(3000)
    random = np.random.default_rng(0)
    whole = pd.DataFrame(random.integers(1, 1000, board.shape))
    tables = {
        "whole numbers": (whole, {"header": False, "index": False}),
        "decimals, with a header, row numbers and empty holes": (
            (whole / 100).where(board.usable),
            {},
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "weights.csv")
        for name, (table, options) in tables.items():
            table.to_csv(path, **options)
            ours, pandas = race(
                lambda: Rules(weights=read_weights(path, board)), lambda: pd.read_csv(path), turns=3
            )
            memory = peak_mb(
                "from cpmodel import Rules, random_board, read_weights\n"
                f"Rules(weights=read_weights({str(path)!r}, random_board(3000)))"
            )
            figure = f"{shown(ours)} against {shown(pandas)}: {ours / pandas:.1f}×"
            yield f"3000×3000 CSV of {name}", f"{figure}, in {memory:.0f} MB"

        # With four times the bytes, a linear reader takes four times as long.
        texts = {
            "indented JSON": lambda side: json.dumps(
                whole.to_numpy()[:side, :side].tolist(), indent=2
            ),
            "unclosed comments": lambda side: "[[1, " + "/* " * side**2,
        }
        for name, text in texts.items():
            times = []
            for side in (500, 1000):
                path.write_text(text(side))
                times += race(lambda side=side: try_to_read(path, random_board(side)), turns=3)
            figure = f"{shown(times[0])} and {shown(times[1])}: {times[1] / times[0]:.1f}×"
            yield f"{name}, 500×500 and 1000×1000", figure


def try_to_read(path: Path, board: Board) -> None:
    with contextlib.suppress(InputError):
        read_weights(path, board)


def counting() -> Rows:
    groups = {
        "20×20 with holes": [
            random_board(20, usable=u, seed=s) for u in (0.3, 0.6, 0.8, 0.97) for s in range(3)
        ],
        "empty 100×100": [family_board("full", 100)],
        "10×10 with walls": [
            random_board(10, walls=w, seed=s) for w in (0.03, 0.1, 0.2, 0.4) for s in range(25)
        ],
    }
    for name, boards in groups.items():
        times = race(*(lambda board=board: count_placements(board) for board in boards), turns=1)
        yield f"{name}, worst of {len(boards)}", shown(max(times))
    for name, board, bishops in (
        ("the maxima of 30×30, half usable", random_board(30), "max"),
        ("5 bishops on 3×20,000", family_board("full", (3, 20_000)), 5),
        ("every count of the empty 500×500", family_board("full", 500), None),
    ):
        yield name, shown(*race(lambda b=board, k=bishops: count_placements(b, bishops=k), turns=3))
    board = random_board(1000)
    peer, ours = race(lambda: peers.plain_max_flow(board), lambda: optimal_squares(board))
    yield (
        "`optimal_squares`, 1000×1000",
        f"{shown(ours)} against {shown(peer)}: {ours / peer:.1f}× the time",
    )


def counting_under_rules() -> Rows:
    rules, ten = Rules(per_row=1, per_column=1), family_board("full", 10)
    listing, ours = race(
        lambda: len(list(BishopModel(ten, rules=rules).placements())),
        lambda: count_placements(ten, bishops=10, rules=rules),
        turns=3,
        same=True,
    )
    yield "10 queens", f"{shown(ours)} against {shown(listing)} to list them: {listing / ours:.0f}×"
    for size, bishops in ((13, 13), (14, 14), (15, 15), (12, None), (100, 100)):
        started = time.perf_counter()
        memory = peak_mb(
            "from cpmodel import *\n"
            f"board = family_board('full', {size})\n"
            f"try: count_placements(board, bishops={bishops}, rules={rules!r})\n"
            "except TooLargeError: pass"
        )
        took = time.perf_counter() - started
        figure = f"{shown(took)}: {took / textbook_seconds():.2f} T, in {memory:.0f} MB"
        yield f"counting or refusing {bishops or 'any number of'} queens on {size}×{size}", figure


def overhead() -> Rows:
    for count in (1000, 10_000):
        boards = [random_board(3, seed=seed) for seed in range(count)]
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            runs = compare(boards, "backtracking", out=Path(folder, "runs.csv"))
            wall = time.perf_counter() - started
        extra = (wall - runs["seconds"].sum()) / count
        yield f"{count:,} runs", f"{shown(wall)} in all, {shown(extra)} of overhead a run"


def stress() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "right")
        run("cc", "-O2", ROOT / "tests" / "programs" / "bishops.c", "-o", program)()
        yield "the default run", shown(*race(run(CPMODEL, "stress", "--", program), turns=3))
        run("cc", "-O2", ROOT / "tests" / "programs" / "pruned.c", "-o", program)()
        for size, seconds, seed in [(9, 20, 0), (9, 20, 1), (9, 20, 2), (10, 60, 0), (10, 60, 1)]:
            options = ["--max-size", size, "--slowest", seconds, "--seed", seed]
            output = run(CPMODEL, "stress", *options, "--", program)().stdout.decode()
            figure = "; ".join(
                re.findall(r"took [\d.]+ m?s|[\d.]+× as slow|no slower board", output)
            )
            yield " ".join(map(str, options)), figure


if __name__ == "__main__":
    sections = [
        engines,
        cpsat,
        sifting,
        default_engine,
        listing,
        conflicts,
        sweep.cliffs,
        by_hand,
        queens,
        rules_at_scale,
        walls,
        gap_by_limit,
        large_changes,
        minimising,
        own_constraints,
        further_constraints,
        weighted_matching,
        backtracking,
        backtracking_under_rules,
        start,
        matching,
        reading,
        weights_files,
        counting,
        counting_under_rules,
        overhead,
        stress,
    ]
    for section in sections:
        if section.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(f"\n## {section.__name__}\n\n| case | measured |\n| --- | --- |")
            for case, figure in section():
                print(f"| {case} | {figure} |", flush=True)
