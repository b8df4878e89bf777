"""Whatever a teacher does between gradings, no failing program is shown as passed."""

import os
import shutil
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from cpmodel import assess, compare, read_runs
from cpmodel.experiments.running.judging import judge

# A board is full, and is known by its side. A program is a comment with the sides that it fails on.
sides = st.integers(2, 5)
faults = st.frozensets(sides, max_size=2)
programs = st.sampled_from(["class/ada.py", "class/bo.py", "class/cy/main.py"])
boards = st.sampled_from(["boards/a.txt", "boards/b.txt", "boards/deep/c.txt", "extra/a.txt"])
spellings = st.sampled_from(["{}", "./{}", "../course/{}", "CWD/{}"])


class Course(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.before, self.root = Path.cwd(), Path(tempfile.mkdtemp())
        (self.root / "course").mkdir()
        os.chdir(self.root / "course")
        self.faults, self.sides = {}, {}  # What the files hold now.
        self.seen_faults, self.seen_sides = {}, {}  # What they held when they were last given.
        self.given = {}  # For each program, the board files that it was ever given.
        self.write_program("class/zoe.py", frozenset())
        self.write_program("class/ada.py", frozenset([3]))
        self.write_board("boards/z.txt", 2)
        self.write_board("extra/z.txt", 4)
        self.write_board("boards/a.txt", 3)

    def teardown(self):
        try:
            self.call(["boards", "extra"], "class", "runs.csv")
            self.call(["boards", "extra"], "class", "fresh.csv")
            assert Path("runs.csv").read_text("utf-8") == Path("fresh.csv").read_text("utf-8")
        finally:
            os.chdir(self.before)
            shutil.rmtree(self.root)

    @rule(program=programs, sides=faults)
    def write_program(self, program, sides):
        Path(program).parent.mkdir(parents=True, exist_ok=True)
        Path(program).write_text("# " + " ".join(map(str, sorted(sides))))
        self.faults[program] = sides

    @rule(board=boards, side=sides)
    def write_board(self, board, side):
        Path(board).parent.mkdir(parents=True, exist_ok=True)
        Path(board).write_text(("." * side + "\n") * side)
        self.sides[board] = side

    @rule(board=boards, answer=st.sampled_from([None, 2, 4]))
    def write_or_delete_key(self, board, answer):
        Path(board).with_suffix(".ans").unlink(missing_ok=True)
        if answer and board in self.sides:
            Path(board).with_suffix(".ans").write_text(str(answer))

    @rule(file=programs | boards)
    def delete(self, file):
        if file in self.faults | self.sides:
            Path(file).unlink()
            self.faults.pop(file, None)
            self.sides.pop(file, None)

    @rule(old=programs, new=programs)
    def rename_program(self, old, new):
        if old in self.faults and old != new:
            self.write_program(new, self.faults[old])
            self.delete(old)

    @rule(old=boards, new=boards)
    def rename_board(self, old, new):
        if old in self.sides and old != new:
            self.write_board(new, self.sides[old])
            self.delete(old)

    @rule(
        board_path=st.sampled_from(["boards", "extra"]) | boards,
        program_path=st.just("class") | programs,
        spelling=spellings,
        interrupt_after=st.none() | st.integers(0, 3),
    )
    def grade(self, board_path, program_path, spelling, interrupt_after):
        if not (Path(board_path).exists() and Path(program_path).exists()):
            return
        spelling = spelling.replace("CWD", str(Path.cwd()))
        paths = spelling.format(board_path), spelling.format(program_path)
        self.call([paths[0]], paths[1], "runs.csv", interrupt_after)

        for seen, now, path in (
            (self.seen_sides, self.sides, board_path),
            (self.seen_faults, self.faults, program_path),
        ):
            for file in [file for file in seen | now if file.startswith(path)]:
                seen[file] = now.get(file)
        for program in self.seen_faults:
            files = self.given.setdefault(program, set())
            if program.startswith(program_path):
                files |= {file for file in self.sides if file.startswith(board_path)}
            files -= {file for file in files if not self.owes(program, file)}

    def owes(self, program, board):
        """Whether both files were there when they were last looked for."""
        return self.seen_faults[program] is not None and self.seen_sides[board] is not None

    def call(self, boards, programs, out, interrupt_after=None):
        def run_quickly(jobs, at_once):
            for number, job in enumerate(jobs):
                if number == interrupt_after:
                    raise KeyboardInterrupt
                side, source = job.board.shape[0], job.contestant.source.files[-1][1]
                is_wrong = str(side).encode() in source
                yield job, judge(job, 2 * side - 2 - is_wrong, seconds=0.01)

        with (
            mock.patch("cpmodel.experiments.comparing.run_locally", run_quickly),
            warnings.catch_warnings(action="ignore"),
            suppress(KeyboardInterrupt),
        ):
            compare(boards, Path(programs), out=out, trust=True)

    @invariant()
    def no_failing_program_passes(self):
        if not Path("runs.csv").exists():
            return
        [findings] = assess("runs.csv")
        runs = read_runs("runs.csv")
        for grade in findings.grades:
            own = runs[runs["engine"] == grade.name]
            if grade.fault:
                assert set(own["status"]) != {"optimal"}
                continue
            name = Path(grade.name.split(" (")[0]).name
            [program] = [
                file
                for file, faults in self.seen_faults.items()
                if name in Path(file).parts and faults is not None
            ]
            owed = {self.seen_sides[file] for file in self.given[program]}
            assert owed <= set(own["rows"]) and not owed & self.seen_faults[program]


@pytest.mark.slow
def test_random_histories():
    run_state_machine_as_test(Course, settings=settings(max_examples=30, stateful_step_count=25))
