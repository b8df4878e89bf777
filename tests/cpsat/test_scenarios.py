"""Solving several variants of one model, on a limited number of cores or in other processes."""

import multiprocessing
import pickle
import re
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pytest
from helpers import empty

from cpmodel import BishopModel, InputError, Rules, random_board


def charged_model():
    m = BishopModel(empty(6), rules=Rules(per_row=2))
    top = m.model.new_int_var(0, 6, "top")
    m.model.add(top == sum(m.has_bishop[0, column] for column in range(6)))
    m.model.add(top >= 1).with_name("kéep one")
    m.model.maximize(sum(m.has_bishop.values()) - 10 / 3 * top)
    return m, top


def test_a_pickled_model_keeps_its_constraints_names_and_objective():
    m, top = charged_model()
    copy = pickle.loads(pickle.dumps(m))
    result = copy.solve()
    assert (result.objective, result.value(top)) == (m.solve().objective, 1)
    assert copy.rules == Rules(per_row=2)
    copy.model.add(copy.has_bishop[0, 0] + m.has_bishop[0, 1] == 2).with_name("two")
    copy.model.add(top == 0).with_name("none")
    copy.remove("two")
    assert set(copy.conflict()) == {"kéep one", "none"} and m.conflict() == ()
    with pytest.raises(InputError, match="another model"):
        copy.model.new_bool_var("")
        copy.model.add(m.model.new_bool_var("later") == 1)


def test_an_unchanged_model_is_still_unchanged_when_it_is_unpickled():
    result = pickle.loads(pickle.dumps(BishopModel(random_board(50)))).solve()
    assert result.status == "optimal" and not result.side_constraints


def test_a_model_is_solved_in_another_process():
    m, top = charged_model()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result = pool.submit(partial(BishopModel.solve, threads=1), m).result()
    assert (result.objective, result.value(top)) == (m.solve().objective, 1)


@pytest.mark.parametrize("limit", [{"threads": 1}, {"num_workers": 1}])
def test_a_limit_on_cores_keeps_the_usual_route(limit, steps, solvers):
    m = BishopModel(random_board(50))
    m.model.add(sum(x for (row, _), x in m.has_bishop.items() if row < 25) <= 20)
    best, usual = m.solve(), steps()
    solvers.clear()
    assert (m.solve(**limit).count, steps()) == (best.count, usual)
    assert {re.search(r"num_workers: (\d+)", text)[1] for text, _ in solvers} == {"1"}


def test_threads_must_be_a_positive_number():
    with pytest.raises(InputError, match="threads"):
        BishopModel(empty(3)).solve(threads=0)
