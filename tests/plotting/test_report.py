import base64
import csv
import functools
import io
import math
import re

import pytest
from helpers import conclusions, cpmodel, empty

from cpmodel import (
    InputError,
    compare,
    plot_cactus,
    plot_head_to_head,
    plot_nodes_by_size,
    plot_time_by_share,
    plot_time_by_size,
    plot_winner_map,
    read_runs,
    summarise,
)

# Format version 1, which every later release must read.
HEADER = (
    "instance,engine,repeat,status,count,bound,build_seconds,solve_seconds,cpu_seconds,nodes,"
    "peak_memory_mb,rows,columns,usable,walls,board_hash,engine_hash,time_limit,memory_limit_mb,"
    "note,versions,host,machine,format_version\n"
)


def run(size, engine, status, seconds, limit=10.0, count=None):
    count = count or 2 * size - 2
    return (
        f"é{size},{engine},1,{status},{count},{count},0.0,{seconds},{seconds},1200,0.5,"
        f"{size},{size},{size * size},0,sha256-{size},,{limit},,,cpmodel 0.1.0,box,Linux,1\n"
    )


RUNS = HEADER + "".join(
    [
        *(run(size, "quick", "optimal", time) for size, time in [(4, 0.5), (5, 1.5), (6, 4.0)]),
        run(4, "slow", "optimal", 2.0),
        run(5, "slow", "timeout", 10.2),
        run(6, "slow", "crash", 0.1),
    ]
)


@pytest.fixture
def load(tmp_path):
    def load_it(text, encoding="utf-8"):
        (tmp_path / "runs.csv").write_bytes(text.encode(encoding))
        return read_runs(tmp_path / "runs.csv")

    return load_it


@pytest.fixture(scope="module")
def report_in(tmp_path_factory):
    """A function that gives the folder of the report on RUNS, with its plots in some format."""

    @functools.cache
    def make(format):
        folder = tmp_path_factory.mktemp(format)
        (folder / "runs.csv").write_text(RUNS, "utf-8")
        done = cpmodel(
            "report", "runs.csv", "--plots", "plots", "--plot-format", format, cwd=folder
        )
        assert done.returncode == 0
        return folder

    return make


def test_unsolved_runs_are_neither_dropped_nor_averaged_in(load):
    table = summarise(load(RUNS))
    assert list(table.loc["quick"]) == [3, 3, 0, 0, 0.5, 1.5, 4.0, 2.0]
    assert list(table.loc["slow"]) == [3, 1, 1, 1, 2.0, math.inf, math.inf, (2 + 20 + 20) / 3]


def test_runs_under_different_limits_are_kept_apart(load):
    runs = load(RUNS + run(5, "slow", "optimal", 30, limit=60))
    assert list(summarise(runs)["solved"]) == [3, 2]
    table = summarise(runs.drop(columns="replaced"))
    assert list(table.index) == ["quick", "slow (10 s)", "slow (60 s)"]


def points(ax, marker):
    return [
        tuple(xy) for line in ax.lines if line.get_marker() == marker for xy in line.get_xydata()
    ]


def test_the_plots_show_timeouts_and_failures_past_the_limit(load):
    runs = load(RUNS)
    by_size = plot_time_by_size(runs)
    assert by_size.get_yscale() == "log"
    assert [(x, y > 10) for x, y in points(by_size, "^") + points(by_size, "x")] == [
        (5, True),
        (6, True),
    ]
    cactus = plot_cactus(runs)
    assert points(cactus, "o") == [(1, 0.5), (2, 1.5), (3, 4.0)] and points(cactus, "s") == [
        (1, 2.0)
    ]
    versus = plot_head_to_head(runs)
    assert [points(versus, marker) for marker in "o^x"] == [[(0.5, 2.0)], [(1.5, 20)], [(4.0, 20)]]
    assert plot_head_to_head(runs, "slow").get_ylabel() == "quick"


def test_a_sweep_with_nothing_solved_still_plots(load):
    runs = load(HEADER + run(9, "a", "timeout", 11) + run(9, "b", "timeout", 11))
    for plot in (plot_time_by_size, plot_cactus, plot_head_to_head):
        low, high = plot(runs).get_ylim()
        assert 0 < low < 10 < high


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_file_that_a_spreadsheet_saved_again_still_reads(load, encoding):
    rows = [
        [re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) for cell in row]
        for row in csv.reader(RUNS.splitlines())
    ]
    saved = io.StringIO()
    csv.writer(saved, delimiter=";").writerows([[*reversed(row), ""] for row in rows] + [[""] * 25])
    text = saved.getvalue().replace(";10,0;", ";10;").replace(";1200;", ";1.200;")
    lost = "\ufffd" if encoding == "cp1252" else "é"  # Only Unicode keeps every letter of a name.
    assert load(text, encoding).equals(load(RUNS.replace("é", lost)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "not a run file"),
        (HEADER, "no runs yet"),
        (RUNS.replace(",status", ""), "line 1: the column 'status' is missing"),
        (RUNS.replace("1.5", "soon"), "line 3: cpu_seconds is 'soon'"),
        (RUNS.replace("crash", "fine"), "line 7: the status 'fine'"),
        (RUNS.replace("Linux,1", "Linux,6"), "line 2: format version 6 needs a newer"),
        (RUNS.replace(",box", "", 1), "line 2: 23 cells"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_file_names_the_line(load, text, message):
    with pytest.raises(InputError, match=rf"runs\.csv: .*{message}"):
        load(text)


@pytest.mark.slow
def test_names_stay_text_in_the_csv_and_the_page(tmp_path):
    names = [
        "=1+1",
        "+1",
        "-1",
        "@x",
        "007",
        "1e5",
        "TRUE",
        "Mar-1",
        "'quoted",
        "<script>x</script>",
    ]
    engines = {"<b>$\\oops$": "backtracking", "_hidden": "backtracking-diagonal"}
    out = tmp_path / "runs.csv"
    compare({name: empty(1, 1 + at) for at, name in enumerate(names)}, engines, out=out)
    cells = [row[0] for row in csv.reader(out.read_text("utf-8").splitlines()[1:]) if row[0]]
    assert list(dict.fromkeys(cells)) == [f"'{name}" for name in names]
    assert list(read_runs(out)["instance"][::2]) == names
    assert cpmodel("report", out, cwd=tmp_path).returncode == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;script&gt;x" in page and "<script" not in page and "<b>" not in page
    images = [base64.b64decode(data).decode() for data in re.findall(r'base64,([^"]+)', page)]
    assert len(images) == len(re.findall(r"src=|srcset=|href=|url\(", page)) == 8
    assert all("&lt;b&gt;$\\oops$" in image and "_hidden" in image for image in images)


@pytest.mark.parametrize(
    ("format", "start"), [("svg", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]
)
@pytest.mark.slow
def test_the_plots_can_be_saved(report_in, format, start):
    plots = report_in(format).glob("plots/*")
    stems = ["cactus", "head-to-head-quick-vs-slow", "nodes-by-size", "time-by-size"]
    assert sorted(path.stem for path in plots if path.read_bytes().startswith(start)) == stems


@pytest.mark.usefixtures("without_plots")
def test_a_disagreement_is_loud_and_the_runs_are_never_overwritten(load, tmp_path):
    load(RUNS + run(4, "odd", "optimal", 1, count=7))
    done = cpmodel("report", "runs.csv", cwd=tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert done.returncode == 1 and "odd says 7 but quick says 6" in done.stderr
    assert "Answers disagree" in page and "not comparable" in page
    (tmp_path / "other.csv").write_text(HEADER)
    for name in ("runs.csv", "other.csv"):
        assert cpmodel("report", "runs.csv", "--out", name, cwd=tmp_path).returncode == 2


@pytest.mark.usefixtures("without_plots")
def test_two_boards_of_one_name_are_pointed_out(load, tmp_path):
    load(RUNS + run(4, "quick", "optimal", 1).replace("sha256-4", "sha256-new"))
    cpmodel("report", "runs.csv", cwd=tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Some boards share a name" in page and "é4 (sha256-new)" in page


def test_nodes_are_plotted_for_the_boards_that_were_solved(load):
    lines = plot_nodes_by_size(load(RUNS)).lines
    assert [int((line.get_ydata() == 1200).sum()) for line in lines] == [3, 3, 1, 1]


@pytest.mark.slow
def test_the_page_has_the_worst_time_and_no_plot_of_a_share_that_never_varies(report_in):
    page = (report_in("svg") / "report.html").read_text("utf-8")
    assert "<th>median</th><th>worst</th>" in page and "<td>1.5 s</td><td>4 s</td>" in page
    assert "share of usable" not in page


@pytest.mark.slow
def test_time_is_plotted_against_a_share_that_varies(load, tmp_path):
    half = run(6, "quick", "optimal", 9).replace("é6", "half").replace(",36,0,sha256-6", ",18,0,x")
    runs = load(HEADER + run(4, "quick", "optimal", 0.5) + run(6, "quick", "optimal", 4) + half)
    cpmodel("report", "runs.csv", cwd=tmp_path)
    assert "share of usable" in (tmp_path / "report.html").read_text("utf-8")
    assert points(plot_time_by_share(runs), "o")[-2:] == [(0.5, 9), (1, 4)]


def test_a_contestant_keeps_its_colour_in_every_figure(load):
    runs = load(RUNS + "".join(run(size, "matching", "optimal", 0.1) for size in (4, 5, 6)))
    plots = [plot_time_by_size, plot_time_by_share, plot_nodes_by_size, plot_cactus]
    drawn = [plot(runs) for plot in plots] + [
        plot_head_to_head(runs, "matching", name) for name in ("slow", "quick")
    ]
    drawn.append(plot_cactus(runs[runs["engine"] == "matching"]))
    colours = {
        (text.get_text().split()[0], handle.get_color())
        for ax in drawn
        for text, handle in zip(
            ax.get_legend().get_texts(), ax.get_legend().legend_handles, strict=True
        )
        if text.get_text().split()[0] in set(runs["engine"])
    }
    assert len(colours) == len({colour for _, colour in colours}) == 3


def test_the_finding_says_who_was_faster_and_from_which_size(load, without_plots, tmp_path):
    times = {3: (0.1, 0.01), 4: (0.1, 0.05), 5: (0.1, 0.104), 6: (0.1, 0.4), 7: (0.1, 0.8)}
    rows = [run(size, "solver", "optimal", pair[0]) for size, pair in times.items()]
    rows += [run(size, "search", "optimal", pair[1]) for size, pair in times.items()]
    rows += [run(8, "solver", "optimal", 0.1), run(8, "search", "timeout", 10.1)]
    rows += [run(9, "solver", "optimal", 0.1), run(9, "search", "crash", 0.1)]
    rows += [run(10, name, "timeout", 10.1) for name in ("solver", "search")]
    load(HEADER + "".join(rows))
    cpmodel("report", "runs.csv", cwd=tmp_path)
    assert (
        "solver was faster than search on 3 of 8 boards (search timed out on 1; on the other 2, "
        "by a median of 6×); search was faster on 2, by a median of 6×; they were level on 1; "
        "it is unclear on 2 (one of them failed on 1, neither finished on 1). From 6×6 to 8×8, "
        "solver won at every size."
    ) in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.slow
def test_a_narrow_plot_with_long_names_keeps_its_axes(load):
    from matplotlib.figure import Figure

    name = "cpsat:num_workers=8,linearization_level=0,cp_model_probing_level=0"
    runs = load(RUNS.replace(",quick,", f',"{name}",'))
    for plot in (plot_time_by_size, plot_cactus, plot_head_to_head):
        figure = Figure(figsize=(3.4, 2.8))
        ax = plot(runs, ax=figure.subplots())
        figure.draw_without_rendering()
        legend = ax.get_legend().get_window_extent()
        assert ax.get_position().width > 0.5
        assert figure.bbox.contains(*legend.min) and figure.bbox.contains(*legend.max)


def test_cpsat_and_backtracking_are_compared_even_if_another_is_fastest(
    load, without_plots, tmp_path
):
    times = {"cpsat": 0.1, "backtracking": 0.4, "flow": 0.01}
    load(HEADER + "".join(run(5, name, "optimal", time) for name, time in times.items()))
    cpmodel("report", "runs.csv", cwd=tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "cpsat was faster than backtracking" in page and "flow was faster than cpsat" in page


def timed(load, **times):
    """Runs on boards from 3×3 up. A time is a number of seconds, or else a status."""
    rows = [
        run(size, name, *(("optimal", time) if not isinstance(time, str) else (time, 10.1)))
        for name, own in times.items()
        for size, time in enumerate(own, 3)
    ]
    return load(HEADER + "".join(rows))


def test_the_winner_is_decided_by_boards_solved_and_then_by_time(load):
    runs = timed(load, hasty=[0.01] * 6 + ["timeout"] * 2, steady=[1] * 8)
    overall, detail = conclusions(runs)
    assert overall == "steady won: it solved 8 of 8 boards, and hasty solved 6."
    assert detail.startswith("steady was faster than hasty on 2 of 8")
    assert conclusions(timed(load, a=[3, 3], b=[1, 1]))[0].startswith(
        "b won: it and a each solved 2"
    )


@pytest.mark.parametrize(
    "times",
    [
        {"a": [1, 1.4, 1, 1.1], "b": [1.3, 1, 1.4, 1.2]},
        {"a": [1], "b": [1.6]},
        {"a": [1, 9.5], "b": [1, "timeout"]},
    ],
)
def test_no_winner_is_named_on_noise(load, times):
    [sentence] = conclusions(timed(load, **times))
    assert sentence.startswith("There is no clear winner")


def test_no_winner_is_named_on_start_up_time(load):
    runs = timed(load, c=[0.001] * 9, java=[0.06] * 9, slow=[3] * 9)
    runs["floor_seconds"] = runs["engine"].map({"c": 0.0009, "java": 0.055, "slow": 0.02})
    overall, detail = conclusions(runs)
    assert overall.startswith("There is no clear winner")
    assert detail.startswith("c was faster than slow on 9")


def test_nothing_is_said_of_the_speed_of_a_wrong_program(load):
    *others, last = conclusions(timed(load, cheat=[0.01, "wrong"], a=[1, 1], b=[5, 5]))
    assert others[0].startswith("a won") and "cheat" not in "".join(others)
    assert last == "Speed is not judged after a wrong answer, as from cheat."


def sweep(load, sizes=range(4, 10)):
    """The solver overtakes the search at size 8 with a share of 0.2, and at 6 with 0.8."""
    rows = [
        run(size, name, "optimal", time)
        .replace(f"é{size}", f"random-{size}-u{share}-s0")
        .replace("sha256", str(share))
        for share, crossing in ((0.2, 7.5), (0.8, 5.5))
        for size in sizes
        for name, time in (("solver", 0.01), ("search", 0.01 * 4 ** (size - crossing)))
    ]
    return load(HEADER + "".join(rows))


def test_the_size_at_which_the_lead_changes_is_given_and_drawn_for_each_share(load):
    runs = sweep(load)
    text = conclusions(runs)[1]
    assert "At 20% usable and from 8×8 up, solver" in text
    assert "At 80% usable and from 6×6 up, solver" in text
    cells = plot_winner_map(runs).patches
    is_solvers = [cell.get_facecolor()[:3] == cells[-1].get_facecolor()[:3] for cell in cells]
    assert is_solvers[0::2] == [False] * 4 + [True] * 2
    assert is_solvers[1::2] == [False] * 2 + [True] * 4


def test_thirteen_contestants_differ_in_colour_and_in_marker(load):
    ax = plot_cactus(timed(load, **{f"p{number}": [1, 2] for number in range(13)}))
    lines = ax.get_legend().legend_handles[:13]
    assert (
        len({line.get_color() for line in lines})
        == len({line.get_marker() for line in lines})
        == 13
    )


@pytest.mark.slow
def test_the_report_can_be_read_on_a_phone(load, page, tmp_path):
    sweep(load, sizes=(5, 8))
    cpmodel("report", "runs.csv", cwd=tmp_path)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((tmp_path / "report.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator(".boards .scroll").evaluate("box => box.scrollWidth == box.clientWidth")
    for heading in ("median", "PAR-2"):
        box = page.locator(".summary th", has_text=heading).bounding_box()
        assert box["x"] + box["width"] <= 390
    images = page.evaluate("[...document.images].map((each) => [each.currentSrc, each.width])")
    assert len(images) > 5
    for source, pixels in images:
        svg = base64.b64decode(source.partition(",")[2]).decode()
        scale = pixels / float(re.search(r'width="([\d.]+)pt"', svg)[1])
        sizes = re.findall(r'<text style="font(?:-size)?: ([\d.]+)px', svg)
        assert min(map(float, sizes)) * scale >= 10


def test_a_contestant_that_ran_few_boards_does_not_decide_between_the_others(load):
    runs = timed(load, a=[0.1, 1, "timeout", "timeout"], b=[1] * 4, c=[5])
    assert conclusions(runs)[0] == "b won: it solved 4 of 4 boards, and a solved 2."


@pytest.mark.slow
def test_only_the_figures_that_we_save_get_true_type_fonts(report_in, load):
    import matplotlib

    assert b"/Type3" not in (report_in("pdf") / "plots" / "cactus.pdf").read_bytes()
    plot_cactus(load(RUNS))
    empty(2)._repr_png_()
    assert matplotlib.rcParams["pdf.fonttype"] == matplotlib.rcParamsDefault["pdf.fonttype"]


@pytest.mark.usefixtures("without_plots")
@pytest.mark.slow
def test_under_the_default_name_only_a_page_of_ours_is_replaced(load, tmp_path):
    def report(*options):
        return cpmodel("report", "runs.csv", *options, cwd=tmp_path).returncode

    load(RUNS)
    (page := tmp_path / "report.html").write_text("<h1>My thesis</h1>")
    assert report() == 2 and "thesis" in page.read_text()
    assert report("--out", "report.html") == 0
    load(RUNS + run(7, "quick", "optimal", 1))
    assert report() == 0 and "7 runs" in page.read_text("utf-8")


@pytest.mark.slow
def test_a_label_that_no_font_can_draw_gets_one_warning(load, tmp_path):
    runs = load(RUNS.replace("quick", "\U0010fff0\U0010fff1"))  # No font has these private letters.
    with pytest.warns(UserWarning, match="Install one .* Noto Sans CJK"):
        plot_cactus(runs)
    assert "warning" not in cpmodel("report", "runs.csv", cwd=tmp_path).stderr
    done = cpmodel("report", "runs.csv", "--plots", "plots", "--plot-format", "png", cwd=tmp_path)
    assert done.stderr.count("warning") == 1
