"""Ctrl-C. Each solve here would take far longer than the tests wait for it."""

import signal

import psutil
import pytest
from helpers import ENGINES, SAMPLE, eventually, python, save, start

from cpmodel import family_board, random_board


@pytest.mark.parametrize("engine", ENGINES)
def test_ctrl_c_stops_the_command_with_130(engine, tmp_path, survivors):
    if engine == "matching":
        board = random_board(2200, walls=0.2)
    else:
        board = random_board(900) if "cpsat" in engine else family_board("bottleneck", 60)
    with start("solve", SAMPLE, save(board, tmp_path / "slow.txt"), "--engine", engine) as process:
        assert process.stdout.readline().endswith("\t7\n")
        running = psutil.Process(process.pid)
        spent = running.cpu_times().user
        eventually(lambda: running.children() or running.cpu_times().user > spent + 1.5)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=15)
    assert (process.returncode, output) == (130, "")
    assert "Traceback" not in errors and not survivors()


@pytest.mark.parametrize("call", ["solve(board)", "BishopModel(board).solve()"])
def test_ctrl_c_works_during_and_after_a_cpsat_solve(call):
    """As in a notebook: the interpreter lives on, and solves again."""
    done = python(
        f"""
import os, signal, threading, time
from cpmodel import BishopModel, random_board, solve

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits none.

def run(board):
    return {call}

for work in (lambda: run(random_board(500)), lambda: time.sleep(60)):
    print(run(random_board(4, usable=1)).count)
    threading.Timer(0.6, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        work()
    except KeyboardInterrupt:
        print("interrupted")
"""
    )
    assert (done.returncode, done.stdout.split()) == (0, ["6", "interrupted"] * 2)
