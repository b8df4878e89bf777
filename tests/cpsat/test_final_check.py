"""A fault in the search's rewriting of a user's model never reaches the user as an answer."""

import pytest
from helpers import empty

from cpmodel import BishopModel, CheckError, random_board
from cpmodel.cpsat.building import own_constraints
from cpmodel.cpsat.objective import Objective


def interrupt(result):
    raise KeyboardInterrupt


def stop(result):
    raise StopIteration


@pytest.mark.parametrize("on_solution", [None, interrupt, stop])
def test_a_constraint_that_the_search_lost_is_caught(on_solution, monkeypatch):
    monkeypatch.setattr(own_constraints, "_add_rows_that_can_fail", lambda *_: None)
    m = BishopModel(random_board(60))
    m.model.add(sum(m.has_bishop.values()) <= 5)
    with pytest.raises(CheckError, match="break a constraint"):
        m.solve(on_solution=on_solution, threads=1)


@pytest.mark.parametrize("factor", [3, 0.5, 2**55 + 1])
def test_a_false_objective_is_caught(factor, monkeypatch):
    m = BishopModel(empty(3))
    m.model.maximize(factor * m.has_bishop[0, 0] + m.has_bishop[0, 1])
    assert m.solve().objective == factor + 1
    value = Objective.value
    monkeypatch.setattr(Objective, "value", lambda *arguments: value(*arguments) + 1)
    with pytest.raises(CheckError, match="gave the objective"):
        m.solve()


def test_a_constraint_that_is_added_during_the_solve_waits_for_the_next():
    m = BishopModel(empty(3))
    m.model.add(m.has_bishop[0, 0] == 1)
    result = m.solve(on_solution=lambda _: m.model.add(m.has_bishop[0, 0] == 0))
    assert (result.count, m.solve().status) == (4, "infeasible")
