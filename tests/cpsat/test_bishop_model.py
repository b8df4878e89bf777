import json
import pickle
from itertools import islice
from random import Random

import pytest
from helpers import SAMPLE, all_placements, boards, cpmodel, empty
from hypothesis import given

from cpmodel import (
    BishopModel,
    Board,
    InputError,
    Rules,
    count_placements,
    random_board,
    read,
    solve,
    verify,
)


@given(boards())
def test_the_placements_are_exactly_those_of_brute_force(board):
    everything = all_placements(board)
    most = max(map(len, everything))
    m = BishopModel(board)
    assert sorted(m.placements()) == sorted(p for p in everything if len(p) == most)
    result = m.solve()
    assert (result.status, result.count, result.bound, result.objective) == (
        "optimal",
        most,
        most,
        None,
    )


def test_the_empty_8_by_8_has_256_whatever_helpers_there_are():
    m = BishopModel(empty(8))
    plain = list(m.placements())
    m.model.new_bool_var("free")
    m.model.add(m.model.new_int_var(0, 10**6, "slack") >= m.has_bishop[0, 0])
    assert len(plain) == len(set(plain)) == 256 == count_placements(empty(8))[-1]
    assert sorted(m.placements()) == sorted(plain)


def test_placements_are_lazy_and_leave_the_model_usable():
    m = BishopModel(empty(24))  # It has 2^24.
    before, placements = str(m.model.proto), m.placements()
    assert len(set(islice(placements, 3))) == 3
    assert str(m.model.proto) == before and m.solve().count == 46
    assert len(list(m.placements(limit=5))) == 5 and len(next(placements)) == 46


@pytest.mark.parametrize("seconds", [1e-9, 0.1])
def test_a_list_cut_short_by_time_raises(seconds):
    with pytest.raises(TimeoutError):
        list(BishopModel(empty(24)).placements(time_limit=seconds))


@pytest.mark.parametrize(
    ("image", "most"), [(lambda r, c: (r, 7 - c), 14), (lambda r, c: (7 - r, 7 - c), 12)]
)
def test_symmetry(image, most):
    m = BishopModel(empty(8))
    for square, variable in m.has_bishop.items():
        m.model.add(variable == m.has_bishop[image(*square)])
    result = m.solve()
    assert (result.status, result.count) == ("optimal", most)
    assert {image(*square) for square in result.placement} == set(result.placement)


def test_a_fixed_bishop_counts_in_a_side_constraint():
    m = BishopModel(Board.parse("B.."))
    m.model.add(sum(m.has_bishop.values()) <= 2)
    assert sorted(m.placements()) == [((0, 0), (0, 1)), ((0, 0), (0, 2))]


def test_infeasible_has_no_count_and_no_bound():
    m = BishopModel(empty(3))
    m.model.add(m.has_bishop[0, 0] + m.has_bishop[1, 1] == 2)
    result = m.solve()
    assert (result.status, result.count, result.bound, result.placement) == (
        "infeasible",
        None,
        None,
        (),
    )
    assert list(m.placements()) == []


def test_unknown_reads_nothing_from_the_solver_and_keeps_a_true_bound():
    board = random_board(40)
    m, maximum = BishopModel(board), solve(board).count
    plain = m.solve(time_limit=1e-9)
    assert 0 < plain.count <= maximum <= plain.bound
    m.model.add(sum(m.has_bishop.values()) >= 5)
    result = m.solve(time_limit=1e-9)
    assert (result.status, result.count, result.placement) == ("unknown", None, ())
    assert result.bound >= maximum


@pytest.mark.parametrize(("weight", "total"), [(10, 10), (2.5, 2.5), (2**56 + 1, 2**56 + 1)])
def test_another_objective_is_kept_apart_from_the_count(weight, total):
    m = BishopModel(Board.parse(".H.\nH.H"))
    m.model.maximize(weight * m.has_bishop[1, 1] + m.has_bishop[0, 0] + m.has_bishop[0, 2])
    result = m.solve()
    assert (result.status, result.count, result.bound) == ("optimal", 1, 2)
    assert result.objective == total and result.objective_bound == pytest.approx(total)


def test_weights_past_2_to_the_53_still_give_the_true_optimum():
    board = empty(4)
    weights = {(r, c): 2**55 + (7 * r + 3 * c * c) % 5 for r in range(4) for c in range(4)}
    m = BishopModel(board)
    m.model.maximize(sum(weights[at] * variable for at, variable in m.has_bishop.items()))
    totals = {placement: sum(map(weights.get, placement)) for placement in all_placements(board)}
    best = max(totals.values())
    result = m.solve()
    assert (result.status, result.objective, totals[result.placement]) == ("optimal", best, best)
    assert sorted(m.placements()) == sorted(p for p in totals if totals[p] == best)


def test_ties_under_another_objective_may_differ_in_size():
    m = BishopModel(empty(1, 3))
    m.model.minimize(5 - m.has_bishop[0, 0])
    assert m.solve().objective == 4
    assert sorted(map(len, m.placements())) == [1, 2, 2, 3]
    m.model.clear_objective()
    assert len(set(m.placements())) == 8 and m.solve().status == "feasible"


def test_ties_under_fractional_weights_are_refused():
    m = BishopModel(empty(2))
    m.model.maximize(0.1 * m.has_bishop[0, 0])
    with pytest.raises(InputError, match="whole numbers"):
        m.placements()


def test_fixing_the_hint_never_passes_for_proof():
    m = BishopModel(empty(3))
    for variable in m.has_bishop.values():
        m.model.add_hint(variable, 0)
    result = m.solve(fix_variables_to_their_hinted_value=True, num_search_workers=1)
    assert (result.status, result.count) == ("feasible", 0) and result.bound >= 4
    assert "4 short" in str(verify(empty(3), result))  # A hint is no side constraint.


def test_small_fractional_weights_are_still_proven():
    random = Random(0)
    for _ in range(8):
        m = BishopModel(empty(8))
        m.model.maximize(sum(random.random() / 1000 * x for x in m.has_bishop.values()))
        assert m.solve().status == "optimal"


def test_a_gap_parameter_never_passes_for_proof():
    board = random_board(30)
    result = BishopModel(board).solve(
        absolute_gap_limit=10_000, num_workers=1, linearization_level=0
    )
    assert result.count <= solve(board).count <= result.bound
    assert result.status == "feasible"


@pytest.mark.parametrize(
    "parameters", [{"no_such": 1}, {"num_workers": "two"}, {"num_workers": -1}]
)
def test_bad_parameters_are_explained(parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        BishopModel(empty(2)).solve(**parameters)


@pytest.mark.parametrize(
    ("square", "why"),
    [
        ((0, 1), "a hole; .*use m.total"),
        ((0, 2), "a wall"),
        ((0, -1), "off the 1×3"),
        (0, "row"),
    ],
)
def test_a_square_without_a_variable_says_why(square, why):
    has_bishop = BishopModel(Board.parse(".HW")).has_bishop
    with pytest.raises(InputError, match=why):
        has_bishop[square]
    assert square not in has_bishop and has_bishop.get(square, 0) == 0


def test_the_enumerate_command():
    done = cpmodel("enumerate", SAMPLE)
    listed = [tuple(map(tuple, json.loads(line))) for line in done.stdout.splitlines()]
    assert sorted(listed) == sorted(p for p in all_placements(read(SAMPLE)) if len(p) == 7)
    assert done.returncode == 0 and "all of them" in done.stderr
    assert "may be more" in cpmodel("enumerate", SAMPLE, "--limit", 1).stderr
    cut = cpmodel("enumerate", "--time-limit", 0.1, input=empty(24).to_text())
    assert cut.returncode == 3 and "time ran out" in cut.stderr


def test_helpers_add_few_solves_to_an_enumeration(solvers):
    m = BishopModel(empty(7))
    plain, before = sorted(m.placements()), len(solvers)
    corners = m.model.new_int_var(0, 4, "corners")
    m.model.add(corners == sum(m.has_bishop[r, c] for r in (0, 6) for c in (0, 6)))
    for _ in range(20):
        m.model.new_int_var(0, 10**6, "free")
    assert sorted(m.placements()) == plain and len(solvers) <= 2 * before + 3


@given(boards(most=(3, 3)))
@pytest.mark.slow
def test_a_helper_that_is_free_for_only_some_placements_loses_none(board):
    m = BishopModel(board)
    m.model.clear_objective()
    helper = m.model.new_int_var(0, 99, "helper")
    for x in list(m.has_bishop.values())[::2]:
        m.model.add(helper >= 50).only_enforce_if(x)
    m.model.add(helper <= 50 * sum(m.has_bishop.values()))
    assert sorted(m.placements()) == sorted(all_placements(board))


def test_a_result_gives_the_value_of_anything_linear():
    m = BishopModel(empty(4))
    top, corner = m.model.new_int_var(0, 4, "top"), m.has_bishop[0, 0]
    m.model.add(top == sum(m.has_bishop[0, column] for column in range(4)))
    m.model.maximize(top)
    result = pickle.loads(pickle.dumps(m.solve()))
    expressions = [top, corner, ~corner, 2**60 * top + 1, 0.1 * top - 0.1 * corner, 5]
    assert list(map(result.value, expressions)) == [4, 1, 0, 2**62 + 1, 0.3, 5]
    for bad in (
        m.model.new_bool_var("late"),
        BishopModel(empty(5)).has_bishop[0, 0],
        "top",
        top == 4,
    ):
        with pytest.raises(InputError):
            result.value(bad)
    with pytest.raises(InputError, match=r"BishopModel\.solve"):
        solve(empty(4)).value(corner)


def test_each_better_placement_is_shown_on_the_way():
    m, seen = BishopModel(random_board(7, usable=0.8)), []
    count = sum(m.has_bishop.values())
    final = m.solve(
        on_solution=seen.append, num_workers=1, linearization_level=0, cp_model_presolve=False
    )
    counts = [result.count for result in seen]
    assert len(counts) > 1 and counts == sorted(set(counts)) == [each.value(count) for each in seen]
    assert seen[-1].placement == final.placement and all(each.bound >= final.count for each in seen)
    assert all(each.status == "feasible" for each in seen[:-1])


def test_an_error_in_the_callback_is_the_callers():
    with pytest.raises(ZeroDivisionError):
        BishopModel(empty(8), rules=Rules(per_row=1)).solve(on_solution=lambda result: 1 / 0)


def test_the_log_goes_through_python_so_that_a_notebook_shows_it(capsys):
    m = BishopModel(empty(3))
    m.solve()
    assert capsys.readouterr().out == ""
    m.solve(log_search_progress=True)
    assert "status: OPTIMAL" in capsys.readouterr().out


@pytest.mark.parametrize(
    "change",
    [
        lambda m: m.model.add(m.has_bishop[0, 0] == 0),
        lambda m: m.model.maximize(m.has_bishop[0, 0]),
        lambda m: m.model.add_assumption(m.has_bishop[1, 1]),
        lambda m: m.model.proto.variables[0].domain.__setitem__(1, 0),
    ],
)
def test_a_result_knows_whether_the_model_was_changed(change):
    m = BishopModel(empty(3), rules=Rules(per_row=2))
    assert not m.solve().side_constraints
    change(m)
    assert m.solve().side_constraints and m.solve().rules == Rules(per_row=2)
