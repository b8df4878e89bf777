"""Ending a solve early. Each point in turn is interrupted, so that no timing is involved."""

from functools import partial
from itertools import count
from queue import SimpleQueue

import numpy as np
import pytest
from helpers import ENGINES, empty, eventually

from cpmodel import BishopModel, Board, Rules, checking, family_board, random_board, solve
from cpmodel.cpsat.calling import attempts, lp_solvers
from cpmodel.cpsat.editable import bishop_model
from cpmodel.result import Request
from cpmodel.solvers.solving import interval, solve_watched


def noise(size):
    return np.random.default_rng(0).integers(1, 100, (size, size))


def products(size):
    return np.outer(np.arange(1, size + 1), np.arange(1, size + 1))


PROBLEMS = {
    "plain": (empty(12), "cpsat", None),
    "textbook": (empty(6), "cpsat-textbook", Rules(per_row=1)),
    "backtracking": (empty(7), "backtracking", None),
    "search under rules": (empty(7), "backtracking", Rules(per_row=2, weights=noise(7))),
    "queens": (random_board(14, usable=0.3), "cpsat", Rules(per_row=1, per_column=1)),
    "small": (empty(9), "cpsat", Rules(per_row=2, per_column=1, weights=products(9))),
    "large": (random_board(36, walls=0.1), "cpsat", Rules(per_row=1, weights=noise(36))),
    "flow": (random_board(150), "matching", Rules(weights=noise(150))),
}


def interrupting(after):
    """A function that raises KeyboardInterrupt once, when it has been called `after` times."""
    calls = count()

    def tick(*_):
        if next(calls) == after:
            tick.has_raised = True
            raise KeyboardInterrupt

    tick.has_raised = False
    return tick


def check_each_interruption(name, run):
    board, engine, rules = PROBLEMS[name]
    optimum, _ = interval(solve(board, engine, rules=rules))
    for after in range(25):
        tick = interrupting(after)
        try:
            run(tick, board, engine, rules)
        except KeyboardInterrupt as interrupt:
            reached, bound = interval(interrupt.result)
            assert reached <= optimum <= bound
            assert reached > 0.6 * optimum or engine in ("backtracking", "cpsat-textbook")
        else:
            assert after and not tick.has_raised
            return


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.slow
def test_ctrl_c_at_each_progress_report_raises_with_a_true_result(name, monkeypatch):
    monkeypatch.setattr(lp_solvers, "PDLP_FROM", 0)
    check_each_interruption(
        name, lambda tick, *problem: solve_watched(*problem, None, on_progress=tick)
    )


@pytest.mark.parametrize("name", ["plain", "queens", "small"])
def test_ctrl_c_at_each_progress_report_of_a_bishop_model_raises_too(name, monkeypatch):
    def run(tick, board, engine, rules):
        monkeypatch.setattr(bishop_model, "Request", partial(Request, on_progress=tick))
        BishopModel(board, rules=rules).solve()

    check_each_interruption(name, run)


@pytest.mark.parametrize("name", ["plain", "queens", "small"])
def test_ctrl_c_while_waiting_for_cpsat_is_never_lost(name, monkeypatch):
    def run(tick, board, engine, rules):
        class Interrupted(SimpleQueue):
            def get(self, timeout=None):
                if (
                    timeout
                ):  # Ctrl-C comes just as a report is ready that may end the caller's loop.
                    eventually(self.qsize)
                    tick()
                return super().get(timeout=timeout)

        with monkeypatch.context() as patch:
            patch.setattr(attempts, "SimpleQueue", Interrupted)
            solve(board, engine, rules=rules)

    check_each_interruption(name, run)


def test_ctrl_c_while_exact_prices_are_checked_does_not_check_them_again(monkeypatch):
    board, rules = empty(40), Rules(weights=np.random.default_rng(0).random((40, 40)))
    best, check_prices = solve(board, "matching", rules=rules), checking.check_prices

    def interrupted(board, rules, prices, *rest):
        if prices.amounts.dtype.hasobject:
            raise KeyboardInterrupt
        return check_prices(board, rules, prices, *rest)

    monkeypatch.setattr(checking, "check_prices", interrupted)
    with pytest.raises(KeyboardInterrupt) as raised:
        solve(board, "matching", rules=rules)
    reached, bound = interval(raised.value.result)
    assert reached <= best.objective <= bound < reached + 1e-6


def stop(result):
    stop.seen.append(result)
    raise StopIteration


@pytest.mark.parametrize("engine", ENGINES)
def test_stop_iteration_ends_a_solve_with_its_best_result(engine):
    stop.seen = []
    result = solve(random_board(40, walls=0.05), engine, on_solution=stop)
    assert len(stop.seen) == 1 and stop.seen[0].count <= result.count <= result.bound


@pytest.mark.slow
def test_stop_iteration_ends_a_search_before_its_proof():
    board, rules = empty(35), Rules(per_row=5, per_column=1, weights=products(35))
    m = BishopModel(board, rules=rules)
    m.model.add(m.has_bishop[0, 0] == 1)
    stop.seen = []
    for result in (solve(board, rules=rules, on_solution=stop), m.solve(on_solution=stop)):
        assert result.status == "feasible" and result.objective < result.objective_bound
    assert len(stop.seen) == 2 and (0, 0) in result.placement


@pytest.mark.parametrize("engine", ["backtracking", "cpsat-textbook"])
@pytest.mark.parametrize("rules", [None, Rules(symmetry="mirror", weights=noise(3))])
def test_ctrl_c_before_a_baseline_has_searched_leaves_the_fixed_bishops(engine, rules, monkeypatch):
    monkeypatch.setattr("cpmodel.solvers.solving.start_the_clock", interrupting(0))
    with pytest.raises(KeyboardInterrupt) as raised:
        solve(Board.parse(".B.\n...\n..."), engine, rules=rules)
    assert (raised.value.result.status, raised.value.result.placement) == ("feasible", ((0, 1),))


@pytest.mark.parametrize("engine", ["backtracking", "backtracking-diagonal", "cpsat-textbook"])
@pytest.mark.parametrize("interruption", [KeyboardInterrupt, StopIteration])
def test_a_stopped_baseline_keeps_just_the_placement_that_it_last_found(engine, interruption):
    seen = []

    def stop(result):
        seen.append(result)
        raise interruption

    try:
        result = solve(random_board(30), engine, on_solution=stop)
    except KeyboardInterrupt as interrupt:
        result = interrupt.result
    assert result.placement == seen[-1].placement


def test_ctrl_c_before_any_search_still_places_bishops_on_the_whole_board(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("cpmodel.solvers.solving.start_the_clock", interrupt)
    with pytest.raises(KeyboardInterrupt) as raised:
        solve(family_board("full", 300), "cpsat")
    assert raised.value.result.count == raised.value.result.bound == 598
