"""Which steps run, and what may be claimed for them."""

import numpy as np
import pytest
from helpers import empty, is_legal

from cpmodel import BishopModel, Rules, compare, random_board, solve
from cpmodel.cpsat.search import route
from cpmodel.solvers.solving import solve_watched
from cpmodel.stopping.deadline import Deadline

QUEENS = Rules(per_row=1, per_column=1)


def noise(size):
    return np.random.default_rng(0).integers(1, 100, (size, size))


@pytest.mark.parametrize(
    ("board", "engine", "rules", "expected"),
    [
        (
            empty(8),
            "cpsat",
            None,
            "bound_by_counting build_the_whole_model solve_the_plain_model place_by_local_search",
        ),
        (random_board(40, walls=0.2), "cpsat:num_workers=1", None, "solve_each_colour"),
        (empty(200), "cpsat", None, "sift_and_solve_each_colour"),
        (
            empty(40),
            "cpsat",
            Rules(weights=noise(40)),
            "price_by_counting place_by_local_search price_the_lines finish_the_prices",
        ),
        (
            empty(6),
            "cpsat:subsolvers=default_lp",
            QUEENS,
            "bound_by_counting build_the_whole_model call_cpsat_as_asked place_by_local_search "
            "finish_the_prices_without_placing",
        ),
        (empty(6), "cpsat-textbook", QUEENS, ""),
    ],
)
def test_the_steps_of_a_solve(board, engine, rules, expected, steps):
    assert solve(board, engine, rules=rules).status == "optimal"
    assert steps() == expected.split()


def test_the_textbook_engine_calls_cpsat_once_however_short_its_limit(solvers):
    result = solve(empty(40), "cpsat-textbook", rules=QUEENS, time_limit=1e-9)
    assert [size for _, size in solvers] == [1600]
    assert (result.status, result.prices) == ("feasible", None)
    assert is_legal(empty(40), result.placement) and (result.count, result.bound) == (0, 40)


def test_the_textbook_engine_is_not_credited_with_a_greedy_placement():
    engines = ["cpsat-textbook:stop_after_presolve=true,cp_model_presolve=false", "cpsat-textbook"]
    runs = compare(empty(6), engines, time_limit=600)
    assert list(runs["status"]) == ["timeout", "optimal"] and list(runs["count"]) == [0, 10]


def test_the_textbook_engine_gives_no_prices_when_it_is_stopped():
    def stop(result):
        raise StopIteration

    assert solve(empty(9), "cpsat-textbook", rules=QUEENS, on_solution=stop).prices is None


def test_max_time_in_seconds_limits_building_too(monkeypatch, solvers):
    readings = iter([0])  # The clock starts at 0, and is at 10 from then on.
    monkeypatch.setattr(Deadline, "clock", staticmethod(lambda: next(readings, 10)))
    engine, mirror = "cpsat:max_time_in_seconds=5,subsolvers=default_lp", Rules(symmetry="mirror")
    result = solve(random_board(100, walls=0.1), engine, rules=mirror)
    assert result.status == "feasible" and not any(size for _, size in solvers)


def test_a_part_that_is_searched_to_its_end_is_no_lack_of_precision(monkeypatch):
    monkeypatch.setattr(route, "SMALL_BOARD", -1)
    proposals = []
    for seed in range(4):
        board, rules = random_board(16, seed=seed), Rules(**QUEENS.given, weights=noise(16))
        solve_watched(board, "cpsat", rules, None, on_progress=proposals.append)
    assert not any(each.lacks_precision for each in proposals)


def test_prices_do_not_replace_a_placement_that_is_fixed_to_its_hint():
    m, seen = BishopModel(empty(5), rules=Rules(weights=noise(5))), []
    result = m.solve(
        hint=[(2, 2)],
        fix_variables_to_their_hinted_value=True,
        on_solution=lambda found: seen.append(found.value(m.has_bishop[2, 2])),
    )
    assert (result.status, result.placement, seen) == ("feasible", ((2, 2),), [1])
    assert sum(price for *_, price in result.prices) == m.solve().objective


def test_every_placement_on_the_way_has_values():
    weights = np.random.default_rng(0).random((6, 6))
    m, seen = BishopModel(empty(6), rules=Rules(weights=weights)), []
    m.solve(on_solution=seen.append, max_deterministic_time=0)
    assert seen and all(each.value(sum(m.has_bishop.values())) == each.count for each in seen)


@pytest.mark.parametrize("coefficient", [None, 1, 0.5])
def test_reading_every_field_of_the_model_changes_nothing(coefficient):
    m = BishopModel(empty(8))
    if coefficient:
        m.model.maximize(2 * coefficient * sum(m.has_bishop.values()))
    for field in ("floating_point_objective", "objective", "solution_hint", "symmetry"):
        getattr(m.model.proto, field)
    result = m.solve()
    assert (result.status, result.count) == ("optimal", 14)
    assert result.side_constraints == bool(coefficient)


@pytest.mark.parametrize("rules", [None, QUEENS])
@pytest.mark.parametrize("size", [8, 40])
def test_a_domain_on_the_objective_holds(size, rules):
    m = BishopModel(empty(size), rules=rules)
    m.model.proto.objective.domain.extend([-5, 0])  # CP-SAT minimises the negated count.
    result = m.solve()
    assert (result.status, result.count) == ("optimal", 5)


@pytest.mark.parametrize("size", [4, 40])
def test_an_edit_to_a_rules_own_constraint_holds(size):
    m = BishopModel(empty(size), rules=Rules(per_row=1))
    m.model.proto.constraints[len(m.model.proto.constraints) - 1].linear.domain[1] = 0
    result = m.solve(hint=solve(empty(size), rules=Rules(per_row=1)))
    assert (result.status, result.count) == ("optimal", size - 1)
