"""The sentences, grades and plots that are drawn from runs must agree with them."""

import re
from dataclasses import replace

import pytest
from helpers import IS_WINE, SAMPLE, conclusions, cpmodel, empty, script, windows_lacks

from cpmodel import (
    Rules,
    assess,
    compare,
    plot_head_to_head,
    plot_nodes_by_size,
    plot_time_by_size,
    plot_winner_map,
    read_runs,
)
from cpmodel.experiments.runs.csv_file import HEADER, csv_line
from cpmodel.experiments.runs.records import Run
from cpmodel.experiments.runs.table import as_frame
from cpmodel.experiments.statuses import RunStatus
from cpmodel.plotting.figures import draw_figures


def runs_of(name, outcomes, share=0.5, core=1.0, **cells):
    """A program's runs on boards from 3×3 up. An outcome is a number of seconds, or a status."""
    runs = []
    for size, outcome in enumerate(outcomes, 3):
        status = outcome if isinstance(outcome, str) else "optimal"
        seconds = {"optimal": outcome, "timeout": 1.0, "error": None, "pending": None}.get(
            status, 0.01
        )
        usual = Run(
            instance=f"random-{size}-u{share}-s0",
            engine=name,
            kind="program",
            repeat=1,
            status=RunStatus(status),
            build_seconds=seconds and 0.0,
            solve_seconds=seconds,
            cpu_seconds=seconds and seconds * core,
            rows=size,
            columns=size,
            usable=size,
            walls=0,
            board_hash=f"h{size}-{share}",
            engine_hash="new",
            time_limit=1.0,
            memory_limit_mb=None,
            rules="",
            host="here",
            note={"error": "compile error: no such name"}.get(status, ""),
        )
        runs.append(replace(usual, **cells))
    return runs


@pytest.fixture
def report(tmp_path, without_plots):
    def page_of(runs):
        (tmp_path / "runs.csv").write_bytes(HEADER + b"".join(map(csv_line, runs)))
        cpmodel("report", "runs.csv", cwd=tmp_path)
        return (tmp_path / "report.html").read_text("utf-8")

    return page_of


@pytest.mark.parametrize("core", [1, 0.001], ids=["looping", "asleep"])
def test_a_slow_start_well_within_the_limit_beats_timing_out(core):
    runs = runs_of("slow start", [0.2] * 3, floor_seconds=0.19)
    runs += runs_of("endless", ["timeout"] * 3, core=core)
    assert conclusions(as_frame(runs))[0].startswith("slow start won: it solved 3 of 3")


@pytest.mark.parametrize(
    ("quiet", "busy", "wins"),
    [(0.1, 0.5, False), (0.6, "timeout", False), (0.005, 0.5, True), (0.4, "timeout", True)],
)
@pytest.mark.slow
def test_no_winner_is_named_that_a_busy_machine_could_explain(quiet, busy, wins, report):
    page = report(runs_of("copy", [quiet] * 8) + runs_of("original", [busy] * 8, core=0.1))
    assert "The machine was busy" in page and "original got only 10% of a core" in page
    assert "the factors" in page and "To measure again" in page and "No winner is" not in page
    assert ("copy won" in page, "no clear winner" in page) == (wins, not wins)


def test_a_quiet_machine_gets_no_caution_and_a_second_machine_does(report):
    assert 'class="alert"' not in report(runs_of("a", [0.5]) + runs_of("b", [0.1]))
    assert "made on 2 machines" in report(runs_of("a", [0.5]) + runs_of("b", [0.1], host="far"))


@pytest.mark.slow
def test_the_command_says_that_reused_runs_are_from_another_machine(tmp_path, monkeypatch):
    command = ["compare", SAMPLE, "--engine", "backtracking", "--out", tmp_path / "runs.csv"]
    assert not cpmodel(*command).stderr and "machine" not in cpmodel(*command).stderr
    monkeypatch.setattr("platform.node", lambda: "elsewhere")
    done = cpmodel(*command, "--engine", "matching")
    assert "1 of those came from another machine" in done.stderr and "2 machines" in done.stdout


@pytest.mark.skipif(IS_WINE, reason="Wine 8 gives the caller's CPU time for any process")
@pytest.mark.slow
def test_stress_gives_the_cpu_time_of_a_timeout_that_had_little():
    options = ["--max-size", 1, "--time-limit", 1, "--first", "--"]
    done = cpmodel("stress", *options, *script("import time; time.sleep(600)"))
    assert re.search(r"still running after 1 s, with only 0\.\d\d s of CPU time", done.stdout)


@windows_lacks("wait4")
def test_a_programs_cpu_time_is_recorded():
    program = script("import time\nwhile time.process_time() < 0.05: pass\nprint(1)")
    assert compare(empty(1), [program], time_limit=600)["cpu_seconds"][0] >= 0.05


def two_shares():
    return [
        *runs_of("solver", [0.01] * 4, 0.2),
        *runs_of("search", [0.001] * 4, 0.2),
        *runs_of("solver", [0.01] * 4, 0.8),
        *runs_of("search", [0.001, 0.001, 0.3, "timeout"], 0.8),
    ]


def test_every_share_gets_a_sentence_and_a_panel():
    runs = as_frame(two_shares())
    text = conclusions(runs)[-1]
    assert "At 20% usable, search won at every size. At 80% usable and from 5×5 up, solver" in text
    panels = plot_time_by_size(runs).figure.axes
    assert [ax.get_title("left") for ax in panels] == ["20% usable", "80% usable"]
    assert [ax.lines[3].get_ydata()[2] for ax in panels] == [0.001, 0.3]


def test_over_four_shares_are_grouped_into_quarters():
    runs = [run for share in (0.1, 0.2, 0.4, 0.8, 0.9) for run in runs_of("solver", [0.01], share)]
    titles = [ax.get_title("left") for ax in plot_time_by_size(as_frame(runs)).figure.axes]
    assert titles == ["10% to 20% usable", "40% usable", "80% to 90% usable"]


def test_shares_below_one_percent_are_told_apart():
    times = {"solver": [0.01] * 4, "search": [0.001] * 4}
    runs = as_frame(
        [run for at in (0.001, 0.004) for name in times for run in runs_of(name, times[name], at)]
    )
    titles = [ax.get_title("left") for ax in plot_time_by_size(runs).figure.axes]
    assert titles == ["0.1% usable", "0.4% usable"]
    assert [tick.get_text() for tick in plot_winner_map(runs).get_yticklabels()] == ["0.1%", "0.4%"]
    assert "At 0.4% usable, search won" in conclusions(runs)[-1]


def test_the_map_explains_its_factors():
    legend = " ".join(t.get_text() for t in plot_winner_map(as_frame(two_shares())).legend_.texts)
    assert "30 times as fast" in legend and "the other timed out, so the lead" in legend


@pytest.mark.slow
def test_the_warm_up_has_the_rules_and_prints_nothing(capfd):
    def mine(board, rules):
        print("size", board.shape[0], rules)
        assert board.shape[0] == 2 or "ortools.graph.python.max_flow" in __import__("sys").modules
        return 3

    engines = [mine, "cpsat:log_search_progress=true"]
    runs = compare(empty(3), engines, rules=Rules(per_row=1, per_column=3), time_limit=600)
    printed = capfd.readouterr().err
    assert list(runs["status"]) == ["optimal"] * 2 and "size 2" not in printed
    assert set(re.findall(r"#Variables: (\d+)", printed)) <= {"9", "0"} and "size 3" in printed


def a_class():
    return [
        *runs_of("class/zoe.cpp", ["error"] * 12),
        *runs_of("class/Bartholomew_Featherstonehaugh.java", [0.2] * 12),
        *runs_of("class/cy.py", ["timeout"] + ["wrong"] * 11, note="it answered 1"),
        *runs_of("class/dana.cpp", [0.01] * 3 + ["pending"] * 9),
        *runs_of("class/ada.c", [0.01] * 12),
    ]


def test_the_report_of_a_class(report):
    page = report(a_class())
    assert re.search("<h2.*?</h2>", page)[0] == "<h2>Programs: 2 of 5 passed</h2>"
    grades = page.split("</table>")[0]
    rows = re.findall(
        r"<tr( class=.failing.)?><td>class/(\w)[^<]*</td><td>(.*?)<.*<td>(.*)</td>", grades
    )
    assert [(bool(marked), *cells) for marked, *cells in rows] == [
        (False, "a", "12 of 12", "none"),
        (False, "B", "12 of 12", "none"),
        (True, "c", "0 of 12", "random-4-u0.5-s0: wrong answer"),
        (True, "d", "3 of 12", "incomplete: 9 boards not run (random-6-u0.5-s0 and 8 more)"),
        (True, "z", "0 of 12", "compile error: no such name"),
    ]
    assert page.count("compile error") == 1 and "in this way is random-4-" in page
    assert re.search(r"<h2>Failed runs</h2>\s*<details>", page)


@pytest.mark.slow
def test_the_sentence_and_the_map_change_at_the_same_size():
    def boards(name, times, seed):
        return [replace(run, board_hash=f"{run.rows}-{seed}") for run in runs_of(name, times)]

    searches = [[0.001, 0.5, 0.5, 0.5], [0.001, 0.01, 0.5, 0.5], [0.001, "crash", 0.001, 0.5]]
    runs = [
        run for seed, times in enumerate(searches) for run in boards("backtracking", times, seed)
    ]
    runs += [run for seed in range(3) for run in boards("cpsat", [0.01] * 4, seed)]
    runs += boards("matching", [0.0001] * 4, 0)
    [findings] = assess(as_frame(runs))
    assert "From 5×5 up, cpsat won at every size" in findings.winners[1]
    cells = draw_figures(findings)["winner-map"].axes[0].patches
    assert [cell.get_hatch() == "///" for cell in cells] == [False, True, False, False]
    assert cells[0].get_facecolor()[:3] != cells[2].get_facecolor()[:3]
    assert cells[2].get_facecolor()[:3] == cells[3].get_facecolor()[:3]


def test_a_map_with_no_winner_is_left_out():
    runs = runs_of("cpsat", [0.01] * 2) + runs_of("backtracking", [0.01] * 2)
    assert "winner-map" not in draw_figures(*assess(as_frame(runs)))


def test_a_path_with_a_leading_dot_is_the_same_contestant(tmp_path):
    (tmp_path / "mine.py").write_text("print(7)")
    for name in ("./mine.py", "mine.py"):
        done = cpmodel("compare", SAMPLE, "--program", name, "--out", "runs.csv", cwd=tmp_path)
    assert "reused 1 of 1" in done.stderr and "1 of 1 passed" in done.stdout
    assert list(read_runs(tmp_path / "runs.csv")["engine"]) == ["mine.py"]


@pytest.mark.slow
def test_plots_use_the_best_contestants_that_have_times():
    runs = runs_of("broken", ["error"] * 4, 0.2) + runs_of("slow", [0.9] * 3 + ["timeout"], 0.2)
    figures = draw_figures(*assess(as_frame(runs + two_shares())), each_pair=True)
    pairs = [name for name in figures if name.startswith("head-to-head-")]
    assert pairs == ["head-to-head-solver-vs-search", "head-to-head-solver-vs-slow"]
    assert len(figures["winner-map"].axes[0].patches) == 8


def test_when_nobody_solves_a_board_no_times_are_compared():
    runs = as_frame(runs_of("ada", ["timeout"] * 2) + runs_of("bo", ["timeout"] * 2))
    assert "neither ada nor bo solved a board" in str(conclusions(runs))


def test_the_sentences_the_map_and_the_legend_count_one_verdict():
    quick = [0.06, 0.1, 0.9, 0.1, 0.1, "timeout", 0.9, 0.1]
    slow = ["timeout", 0.11, 0.1, "crash", 0.5, "timeout", "timeout", 0.9]
    others = runs_of("slow", slow)
    others[0], others[4] = (replace(others[at], cpu_seconds=0.07) for at in (0, 4))
    runs = as_frame(runs_of("quick", quick) + others)
    [findings] = assess(runs)
    verdicts = findings.verdicts("quick", "slow")
    assert list(verdicts["verdict"] + " " + verdicts["reason"]) == [
        "win ",
        "level ",
        "loss ",
        "unclear one of them failed",
        "unclear the machine was busy",
        "unclear neither finished",
        "unclear one ended near a limit",
        "win ",
    ]
    pattern = r"on (\d) of 8 .* was faster on (\d).* level on (\d); it is unclear on (\d)"
    assert re.search(pattern, findings.winners[-1]).groups() == ("2", "1", "1", "4")
    for plot in (plot_winner_map, plot_head_to_head):
        texts = [text.get_text() for text in plot(runs).get_legend().texts[:4]]
        assert [re.search(r"\d", text)[0] for text in texts] == ["2", "1", "1", "4"]


def test_nodes_get_a_panel_for_each_share():
    panels = plot_nodes_by_size(
        as_frame([replace(run, nodes=9) for run in two_shares()])
    ).figure.axes
    assert [ax.get_title("left") for ax in panels] == ["20% usable", "80% usable"]


@pytest.mark.slow
def test_a_large_class_is_plotted_by_its_best():
    runs = [run for n in range(30) for run in runs_of(f"s{n}", [0.9 - n / 40] * 2)]
    figures = draw_figures(*assess(as_frame(runs)))
    assert len(figures["head-to-head"].axes) == 6
    assert figures["cactus"].axes[0].get_legend().texts[0].get_text().startswith("s23")
