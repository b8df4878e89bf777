"""Which changes make `compare` run a contestant again."""

import os
import py_compile
import sys
import types
from pathlib import Path

import pytest
from helpers import cpmodel, empty, python, script, windows_lacks

from cpmodel import Rules, compare, read_runs
from cpmodel.experiments import comparing
from cpmodel.experiments.planning import fingerprint
from cpmodel.experiments.statuses import RunStatus


@pytest.fixture
def is_run(tmp_path, monkeypatch):
    """Whether `compare` makes a run, and does not reuse one. No worker is started for it."""
    made = []

    def note(jobs, at_once):
        for job in jobs:
            made.append(job)
            yield job, job.record(RunStatus.TIMEOUT)

    def run(contestant, board=None, name="mine", **options):
        made.clear()
        compare({"board": board or empty(2)}, {name: contestant}, out="runs.csv", **options)
        return bool(made)

    monkeypatch.setattr(comparing, "run_locally", note)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return run


def from_a_cell(source):
    cell = {"__name__": "__main__"}
    exec(
        f"import collections, dataclasses, enum, fractions, functools, re, numpy as np\n{source}",
        cell,
    )
    return cell["mine"]


@pytest.mark.slow
def test_the_board_the_limits_the_rules_and_the_engine_make_a_run(is_run):
    runs = [
        {"contestant": "cpsat"},
        {"contestant": "matching"},
        {"contestant": "cpsat:num_workers=2"},
        {"contestant": "cpsat:num_workers=3"},
        {"contestant": "cpsat", "board": empty(1, 2)},
        {"contestant": "cpsat", "time_limit": 6},
        {"contestant": "cpsat", "memory_limit": 600},
        {"contestant": "cpsat", "rules": Rules(per_row=1)},
        {"contestant": "cpsat", "rules": Rules(per_column=1)},
        {"contestant": "cpsat", "rules": Rules(weights=[[1, 1], [1, 1]])},
        {"contestant": "cpsat", "rules": Rules(weights=[[1, 1], [1, 2]])},
    ]
    assert all(is_run(**run) and not is_run(**run) for run in runs)


VALUES = [
    "np.int64({})",
    "range({})",
    "fractions.Fraction({})",
    "np.zeros(30, bool).reshape({}, -1)",
    "collections.deque([{}])",
    "collections.defaultdict(lambda: {})",
    "re.compile('{}')",
    "{{'a', 'b', {}}}",
    "complex({})",
    "np.random.default_rng({})",
]
SOURCES = [
    *(f"K = {value}\ndef mine(board): return K" for value in VALUES),
    "mine = (lambda k: lambda board: k)(np.int64({}))",
    "def mine(board, k={}): return k",
    "def helper(): return {}\ndef mine(board): return sum(helper() for _ in [0])",
    "@functools.cache\ndef helper(): return helper() + {}\ndef mine(board): return helper()",
    "class Solver:\n    @staticmethod\n    def go(board): return {}\nmine = Solver().go",
    "class Solver:\n    k = {}\n    def __call__(self, board): return self.k\nmine = Solver()",
    "def go(board, k): return k\nmine = functools.partial(go, k={})",
    "@dataclasses.dataclass\nclass Set:\n    k: int\nS = Set({})\ndef mine(board): return S.k",
    "class Kind(enum.Enum):\n    A = {}\ndef mine(board): return Kind.A.value",
    "P = collections.namedtuple('P', 'k')({})\ndef mine(board): return P.k",
]


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source[:30])
@pytest.mark.slow
def test_any_value_that_a_function_uses_is_part_of_it(source, is_run):
    assert [is_run(from_a_cell(source.format(k))) for k in (6, 6, 5)] == [True, False, True]


@pytest.mark.parametrize(
    "source",
    [
        "import outer\ndef mine(board): return outer.answer()",
        "from outer import answer as mine",
        "def mine(board):\n    from outer import answer\n    return answer()",
        "def mine(board): return int(open('inner.py').read()[4:])",
    ],
)
def test_a_module_that_was_edited_is_other_code(source, is_run, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "outer", types)
    del sys.modules["outer"]
    (tmp_path / "outer.py").write_text("def answer(*_):\n    import inner\n    return inner.K\n")
    seen = []
    for k in (6, 6, 5):
        (tmp_path / "inner.py").write_text(f"K = {k}\n")
        seen.append(is_run(from_a_cell(source)))
    assert seen == [True, False, True]


def test_code_that_nothing_names_counts_if_it_is_under_the_working_folder(is_run, tmp_path):
    mine = from_a_cell("def mine(board): return __import__('some' + 'thing').K")
    assert is_run(mine) and not is_run(mine)
    (tmp_path / "something.py").write_text("K = 1")
    assert is_run(mine) and not is_run(mine)


@pytest.mark.parametrize(
    "source", ["import far_away\nmine = lambda board: 1", "def mine(board):\n import far_away"]
)
def test_a_module_elsewhere_on_the_path_counts(source, is_run, tmp_path_factory, monkeypatch):
    library = tmp_path_factory.mktemp("library")
    monkeypatch.syspath_prepend(library)
    monkeypatch.setitem(sys.modules, "far_away", types)
    del sys.modules["far_away"]
    seen = []
    for k in (6, 6, 55):
        (library / "far_away.py").write_text(f"K = {k}")
        seen.append(is_run(from_a_cell(source)))
    assert seen == [True, False, True]


def test_saved_output_makes_no_new_run_and_no_file_is_changed(is_run, tmp_path):
    (tmp_path / "go.sh").write_text("cpmodel compare > log.txt; cpmodel report --out report.html")
    (tmp_path / "a.py").write_text("print(1)")
    compiled = Path(py_compile.compile(tmp_path / "a.py"))
    os.utime(compiled, (0, 0))
    both = {"a": [sys.executable, "a.py"], "b": from_a_cell("def mine(board): return 1")}
    assert all(is_run(each, name=name) for name, each in both.items())
    for name in ("log.txt", "report.html", "Untitled.ipynb", "nohup.out"):
        (tmp_path / name).write_text("saved meanwhile")
    assert not any(is_run(each, name=name) for name, each in both.items()) and compiled.exists()


def test_a_new_answer_file_makes_no_new_run(is_run, tmp_path):
    command = script("print(1)")
    assert is_run(command)
    (tmp_path / "1.ans").write_text("1")
    assert not is_run(command)


@windows_lacks("scripts that start with #!")
def test_a_programs_executable_and_files_are_part_of_it(is_run, tmp_path):
    files = {
        "run": "#!/bin/sh\n",
        "data": "",
        "Main.class": "",
        "main.py": "import aid\n",
        "aid.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "run").chmod(0o755)
    command = ["./run", "--table=data", "Main", "main.py"]
    assert is_run(command) and not is_run(command) and is_run([*command, "-v"])
    for name, text in files.items():
        (tmp_path / name).write_text(f"{text}1\n")
        assert is_run(command) and not is_run(command), name


@pytest.mark.slow
def test_a_new_interpreter_resumes_and_runs_an_edited_module_afresh(tmp_path):
    code = (
        "import functools, aid; from cpmodel import Board, compare\n"
        "def mine(board, kind): return aid.K if kind in {'a', 'b', 'c'} else 0\n"
        "runs = compare(Board([[1]]), functools.partial(mine, kind='a'), out='runs.csv')\n"
        "print(runs['count'][0])"
    )
    counts = []
    for seed, k in enumerate((1, 1, 0)):
        (tmp_path / "aid.py").write_text(f"K = {k}\n" + "\n" * k)
        counts.append(
            python(code, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": str(seed)}).stdout
        )
    assert counts == ["1\n", "1\n", "0\n"]
    for file in ("runs.csv", "runs.replaced.csv"):
        assert list(read_runs(tmp_path / file)["engine"]) == ["mine(kind='a')"]


def test_without_a_run_file_nothing_is_scanned(monkeypatch):
    monkeypatch.delattr(fingerprint, "_identity")
    runs = compare(empty(1), {"function": lambda board: 1, "command": script("print(1)")})
    assert list(runs["status"]) == ["optimal"] * 2


@windows_lacks("sh")
@pytest.mark.usefixtures("without_plots")
@pytest.mark.slow
def test_a_change_that_the_rule_misses_is_caught_on_the_quickest_boards(tmp_path):
    """The command reads a file that it does not name as a word of its own."""
    for seed in range(5):
        (tmp_path / f"{seed}.in").write_text("1\n1\n")
    command = ["compare", ".", "--program", "mine=sh -c 'cat .answer'", "--out", "runs.csv"]
    outcomes = []
    for answer in "0011":
        (tmp_path / ".answer").write_text(answer)
        done = cpmodel(*command, cwd=tmp_path)
        outcomes.append(
            (done.returncode, "reused 5" in done.stderr, len(read_runs(tmp_path / "runs.csv")))
        )
    assert outcomes == [(1, False, 5), (1, True, 5), (0, False, 5), (0, True, 5)]
    assert list(read_runs(tmp_path / "runs.replaced.csv")["status"]) == ["wrong"] * 5


def test_an_engine_runs_again_after_an_edit_to_the_package(is_run, tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "_PACKAGE", tmp_path)
    seen = []
    for source in ("K = 1", "K = 1", "K = 2"):
        (tmp_path / "backtracking.py").write_text(source)
        seen.append(is_run("backtracking"))
    monkeypatch.setattr(fingerprint, "version", lambda package: "10.0")
    assert [*seen, is_run("backtracking")] == [True, False, True, True]


def test_only_a_lower_memory_limit_repeats_a_run(is_run):
    assert [is_run("cpsat", memory_limit=mb) for mb in (500, 600, 400)] == [True, False, True]


def test_neither_the_run_file_nor_a_global_named_like_an_attribute_is_part_of_a_function(is_run):
    source = "count = {}\ndef mine(board): return 'runs.csv'.count('s')"
    assert [is_run(from_a_cell(source.format(k))) for k in (1, 2)] == [True, False]


def test_a_run_during_which_the_code_changed_is_not_reused(is_run, tmp_path):
    mine, data = from_a_cell("def mine(board): return open('data').read()"), tmp_path / "data"
    data.write_text("6")
    assert is_run(mine, progress=lambda *_: data.write_text("55"))
    data.write_text("6")
    assert is_run(mine)
