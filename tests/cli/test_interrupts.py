"""Ctrl-C. Each solve here would take far longer than the tests wait for it."""

import signal

import psutil
import pytest
from helpers import ENGINES, SAMPLE, eventually, python, save, start, windows_lacks

from cpmodel import family_board, random_board

pytestmark = [windows_lacks("POSIX signals"), pytest.mark.slow]


@pytest.mark.parametrize("engine", ENGINES)
def test_ctrl_c_prints_the_best_so_far_and_exits_130(engine, tmp_path, survivors):
    if engine == "matching":
        board = random_board(2500, walls=0.06)
    else:
        board = (
            random_board(600, walls=0.05) if "cpsat" in engine else family_board("bottleneck", 60)
        )
    with start("solve", SAMPLE, save(board, tmp_path / "slow.txt"), "--engine", engine) as process:
        assert process.stdout.readline().endswith("\t7\n")
        running = psutil.Process(process.pid)
        spent = running.cpu_times().user
        eventually(lambda: running.children() or running.cpu_times().user > spent + 0.8)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=60)
    best = int(output.split("\t")[1])
    assert process.returncode == 130 and f"the maximum is between {best} and " in errors
    assert (
        engine == "cpsat-textbook"
        or best > 0.7 * int(errors.split()[-1])
        or "bottleneck" in board.name
    )
    assert "Traceback" not in errors and not survivors()


@pytest.mark.parametrize("engine", ["cpsat", "cpsat:random_seed=1"])
@pytest.mark.parametrize(
    "module", ["ortools.util.python.sorted_interval_list", "google.protobuf.message"]
)
def test_ctrl_c_while_a_first_solve_loads_its_libraries_is_not_lost(module, engine):
    """An extension of OR-Tools that imports a module may ignore a failure, or rename it."""
    done = python(
        f"""
import signal, sys
from cpmodel import Rules, family_board, solve

class Interrupter:
    def find_spec(self, name, *_):
        if name == "{module}":
            sys.meta_path.remove(self)
            signal.raise_signal(signal.SIGINT)

sys.meta_path.insert(0, Interrupter())
weights = [[row * column for column in range(1, 36)] for row in range(1, 36)]
rules = Rules(per_row=5, per_column=1, weights=weights)
try:
    solve(family_board("full", 35), "{engine}", rules=rules, time_limit=20)
except KeyboardInterrupt as interrupt:
    print(interrupt.result.status, signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""
    )
    assert (done.stdout, done.stderr) == ("feasible True\n", "")


@pytest.mark.parametrize("call", ["solve(board, 'cpsat')", "BishopModel(board).solve()"])
def test_ctrl_c_works_during_and_after_a_cpsat_solve(call):
    """As in a notebook: the interpreter lives on, and solves again."""
    done = python(
        f"""
import os, signal, time
from ortools.sat.python import cp_model
from cpmodel import BishopModel, random_board, solve

real_solve = cp_model.CpSolver.solve

def interrupt(*_):
    os.kill(os.getpid(), signal.SIGINT)

def interrupted_once_under_way(solver, *arguments):
    cp_model.CpSolver.solve = real_solve
    solver.parameters.log_search_progress, solver.parameters.log_to_stdout = True, False
    solver.log_callback = lambda line: "Starting search" in line and interrupt()
    return real_solve(solver, *arguments)

def run(board):
    return {call}

def during():
    cp_model.CpSolver.solve = interrupted_once_under_way
    run(random_board(300))

def after():
    interrupt()
    time.sleep(60)

for work in (during, after):
    print(run(random_board(4, usable=1)).count)
    try:
        work()
    except KeyboardInterrupt as stop:
        print(stop.result.count > 500 if work is during else "interrupted")
"""
    )
    assert (done.returncode, done.stdout.split()) == (0, ["6", "True", "6", "interrupted"])
