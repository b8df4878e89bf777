"""Never a false optimum, and never a false total."""

from fractions import Fraction
from random import Random

import numpy as np
import pytest
from helpers import all_placements, empty

from cpmodel import BishopModel, Board, Rules, random_board, solve, verify

WEIGHTS = {
    "small": lambda random: random.randint(1, 20),
    "huge": lambda random: 10**16 + random.randint(0, 9),
    "negative": lambda random: random.randint(-(10**12), 10**12),
    "decimal": lambda random: random.randint(-20, 20) / 10,
    "fractional": lambda random: random.uniform(-1, 1),
}


def total(factors, m):
    return sum(factor * x for factor, x in zip(factors, m.has_bishop.values(), strict=True))


@pytest.mark.parametrize("parameters", [{}, {"num_workers": 1}, {"num_workers": 8}])
def test_presolve_keeps_the_optimum_under_large_costs(parameters):
    m = BishopModel(Board.parse("011\n111\n111"))
    costs = [701168718805, 1927043666901, 1307306403753, 132992890786]
    costs += [1833979811902, 807508104749, 1117554469366, 372289315674]
    worth = dict(zip(m.has_bishop, [1, 13, 7, 2, 13, 2, 16, 14], strict=True))
    m.model.add(total(costs, m) <= 3133642419464)
    m.model.maximize(total(worth.values(), m))
    result = m.solve(**parameters)
    assert (result.status, result.objective, result.objective_bound) == ("optimal", 33, 33)
    assert {sum(map(worth.get, placement)) for placement in m.placements()} == {33}


@pytest.mark.parametrize("kind", WEIGHTS)
@pytest.mark.slow
def test_knapsacks_against_enumeration(kind):
    random = Random(kind)
    for turn in range(40):
        board = Board([[int(random.random() < 0.9) for _ in range(4)] for _ in range(3)])
        m, sign, most = (
            BishopModel(board),
            random.choice([1, -1]),
            random.choice([9, 10**10, 10**13]),
        )
        worth = {square: WEIGHTS[kind](random) for square in m.has_bishop}
        cost = {square: random.randint(-most // 9, most) for square in m.has_bishop}
        m.model.add(total(cost.values(), m) <= 2 * most)
        (m.model.maximize if sign > 0 else m.model.minimize)(total(worth.values(), m))
        totals = {
            placement: sum(Fraction(str(worth[square])) for square in placement)
            for placement in all_placements(board)
            if sum(map(cost.get, placement)) <= 2 * most
        }
        best = sign * max(sign * each for each in totals.values())
        result = m.solve(**{"num_workers": 1} if turn % 2 else {})
        assert (result.status, totals[result.placement]) == ("optimal", best)
        assert result.objective in (best, float(best))
        assert sign * result.objective_bound >= sign * result.objective
        if kind not in ("decimal", "fractional"):
            assert sorted(m.placements()) == sorted(p for p in totals if totals[p] == best)


def test_a_forced_bishop_counts_in_the_bound_of_a_fractional_minimum():
    m = BishopModel(Board.parse("B.."))
    m.model.minimize(total([0.1, 0.2, 0.3], m))
    result = m.solve()
    assert (result.status, result.objective, result.objective_bound) == ("optimal", 0.1, 0.1)


def test_a_variable_that_the_objective_lists_twice_counts_twice():
    m = BishopModel(empty(2))
    m.model.proto.objective.vars.extend([0, ~1])
    m.model.proto.objective.coeffs.extend([-5, 3])
    assert m.solve().objective == 10
    assert list(m.placements()) == [((0, 0), (0, 1))]


@pytest.mark.parametrize("offset", [2**53 + 1, -(2**60) - 7, 12])
def test_an_offset_past_2_to_the_53_is_exact(offset):
    m = BishopModel(empty(2))
    m.model.maximize(total([1, 2, 3, 4], m) + offset)
    result = m.solve()
    assert (result.status, result.objective, result.objective_bound) == (
        "optimal",
        *[offset + 7] * 2,
    )
    m.model.minimize(offset)
    assert m.solve().objective == offset


def test_fractions_too_fine_to_tell_apart_are_not_called_optimal():
    m = BishopModel(empty(1, 3))
    m.model.maximize(total([-1e15, 1 / 3000, 1 / 7000], m))
    result = m.solve()
    assert (
        result.status == "feasible"
        and result.objective <= 1 / 3000 + 1 / 7000 < result.objective_bound
    )


def test_wide_helpers_and_terms_that_cancel_do_not_cost_the_proof():
    m = BishopModel(empty(4))
    lead = m.model.new_int_var(-(10**9), 10**9, "lead")
    m.model.add(lead == sum(x if row < 2 else -x for (row, _), x in m.has_bishop.items()))
    m.model.maximize(sum(m.has_bishop.values()) + lead * (1 / 3))
    assert (m.solve().status, m.solve().objective) == ("optimal", pytest.approx(6 + 2 / 3))
    m = BishopModel(Board.parse("BB."))
    m.model.minimize(total([1 / 3, -1 / 3, 1e3], m))
    assert (m.solve().status, repr(m.solve().objective)) == ("optimal", "0.0")


@pytest.mark.parametrize("size", [12, 20])
def test_watching_a_solve_never_changes_its_optimum(size):
    board = random_board(size, usable=0.8)
    rules = Rules(per_row=1, weights=1e6 + np.random.default_rng(0).random((size, size)))
    watched = solve(board, rules=rules, on_solution=lambda result: None)
    assert (watched.status, watched.objective) == ("optimal", solve(board, rules=rules).objective)
    assert verify(board, watched)


def test_a_small_bonus_beside_huge_terms_is_still_maximised():
    m = BishopModel(random_board(20, usable=0.8), rules=Rules(per_row=1))
    weights = np.random.default_rng(0).random((20, 20))
    bonus = sum(weights[square] * x for square, x in m.has_bishop.items())
    m.model.maximize(1e6 * (sum(m.has_bishop.values()) - 20) + bonus)
    assert round(m.solve(on_solution=lambda result: None).objective, 2) == 14.66
