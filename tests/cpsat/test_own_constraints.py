"""The search of a model that was changed by hand, against a brute force."""

import re
from random import Random

import pytest
from helpers import FIXED, empty, without_attacks
from oracle import Oracle
from ortools.sat.python import cp_model

from cpmodel import BishopModel, InputError, Rules, random_board, solve
from cpmodel.cpsat.search import route, side_by_side
from cpmodel.solvers.solving import interval


@pytest.fixture
def everything_is_large(monkeypatch):
    monkeypatch.setattr(route, "SMALL_BOARD", -1)
    monkeypatch.setattr(route, "QUICK_TO_LOAD", -1)


def random_model(seed):
    random = Random(seed)
    grid = random_board(5, usable=0.7, walls=random.choice([0, 0, 0.1]), seed=seed).squares.tolist()
    if seed % 4 == 0:
        grid[2][3] = FIXED
    rules = random.choice([None, None, Rules(per_row=2), Rules(symmetry="mirror")])
    m = BishopModel(without_attacks(grid), rules=None if seed % 4 == 0 else rules)
    booleans, helper = list(m.has_bishop.values()), m.model.new_int_var(-2, 3, "")

    def total(most, factors):
        return sum(random.choice(factors) * x for x in random.choices(booleans, k=most // 3 or 1))

    makers = [
        lambda: m.model.add(total(1, [1]) == 1),
        lambda: m.model.add(total(20, [1, 2]) == 0),
        lambda: m.model.add(total(40, [1]) <= 3),
        lambda: m.model.add(total(15, [1, 3]) >= 4),
        lambda: m.model.add(total(30, [1, -1, 10**9]) <= 0),
        lambda: m.model.add(sum(booleans) == random.randint(3, 8)),
        lambda: m.model.add(total(30, [1]) <= helper),
        lambda: m.model.add(total(30, [1]) <= 1).only_enforce_if(random.choice(booleans)),
        lambda: m.model.add_bool_or(~x for x in random.sample(booleans, 2)),
        lambda: m.model.add(total(30, [1, 2]) == 2 * helper + 4),
        lambda: m.model.add(total(30, [1]) >= 3 - helper).only_enforce_if(~random.choice(booleans)),
        lambda: m.model.add_min_equality(helper, [total(20, [1]), total(20, [1]) - 1]),
        lambda: m.model.add_abs_equality(helper, total(30, [1, -1])),
        lambda: m.model.add_all_different([helper, *random.sample(booleans, 2)]),
        lambda: m.model.add(total(40, [1]) + helper != 5),
        lambda: m.model.add_linear_expression_in_domain(
            sum(booleans), cp_model.Domain.from_values(random.sample(range(9), 2))
        ),
    ]
    for make in random.choices(makers, k=random.randint(1, 4)):
        make()
    factors = random.choice([None, [1], [-3, 1, 2, 50], [0.1, 0.25, -1], [1, 10**13], [1 / 3, 0.7]])
    if factors:
        objective = total(45, factors) + random.choice([0, -2, 5]) * helper + 7
        random.choice([m.model.maximize, m.model.minimize])(objective)
    return m


def values_in(m, result):
    indices = range(len(m.model.proto.variables))
    return [result.value(m.model.get_int_var_from_proto_index(index)) for index in indices]


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 150))]
)
def test_every_step_gives_legal_placements_and_true_bounds(seed, everything_is_large):
    m, seen = random_model(seed), []
    oracle = Oracle(m.model)
    optimum, result = oracle.optimum(), m.solve(on_solution=seen.append)
    assert result.status == ("infeasible" if optimum is None else "optimal")
    for each in [*seen, result] if optimum is not None else []:
        low, high = sorted(interval(each))
        assert low - 1e-4 <= optimum <= high + 1e-4 and oracle.accepts(values_in(m, each))
    assert optimum is None or interval(result)[0] == pytest.approx(float(optimum), abs=1e-4)


def costs(m):
    random = Random(0)
    return sum(random.randint(1, 99) * x for x in m.has_bishop.values())


def with_budget(size=50):
    m = BishopModel(random_board(size))
    m.model.add(costs(m) <= 30 * size).with_name("budget")
    return m


@pytest.mark.parametrize(
    "build",
    [
        lambda: BishopModel(random_board(8)),
        lambda: BishopModel(random_board(50)),
        lambda: BishopModel(random_board(50), rules=Rules(symmetry="mirror")),
        lambda: with_budget(8),
        with_budget,
    ],
    ids=["small", "plain", "mirror", "small budget", "budget"],
)
@pytest.mark.parametrize(
    "rewrite",
    [
        lambda m: m.model.minimize(-sum(m.has_bishop.values())),
        lambda m: m.model.new_int_var(-5, 5, "unused"),
        lambda m: m.model.add(next(iter(m.has_bishop.values())) <= 1),
        lambda m: m.model.add(sum(m.has_bishop.values()) >= 0),
    ],
    ids=["negated", "unused", "x <= 1", "count >= 0"],
)
def test_another_way_to_write_a_model_takes_the_same_steps(build, rewrite, steps):
    def search():  # Only an unchanged model gets prices, once its search is over.
        return m.solve().count, [step for step in steps() if step != "finish_the_prices"]

    m = build()
    usual = search()
    rewrite(m)
    assert search() == usual


def test_minimising_a_cost_is_maximising_its_negative(steps, everything_is_large):
    m = BishopModel(random_board(50))
    m.model.add(sum(m.has_bishop.values()) == 80)
    m.model.minimize(costs(m))
    least, usual = m.solve(), steps()
    m.model.maximize(-costs(m))
    most = m.solve()
    assert (most.placement, most.objective, steps()) == (least.placement, -least.objective, usual)
    assert most.status == "optimal" and "bound_by_the_lp" in usual
    assert most.bound == solve(m.board, "matching").count


@pytest.mark.parametrize("parameters", [{}, {"subsolvers": ["default_lp"]}])
def test_a_legal_hint_holds_under_constraints_at_any_limit(parameters):
    m = with_budget()
    lead = m.model.new_int_var(0, 999, "lead")
    m.model.add_abs_equality(lead, sum(x if r < 25 else -x for (r, _), x in m.has_bishop.items()))
    m.model.maximize(2 * sum(m.has_bishop.values()) - lead)
    good = m.solve(relative_gap_limit=0.1)
    assert m.solve(hint=good, time_limit=1e-9, **parameters).objective >= good.objective > 100


def test_a_poor_hint_does_not_hold_the_search_back(steps):
    m = with_budget()
    best, usual = m.solve(), steps()
    assert m.solve(hint=best.placement[:9]).count == best.count
    assert [step for step in steps() if step != "offer_the_hint"] == usual


@pytest.mark.parametrize("size", [8, 50])
def test_the_empty_placement_is_tried_when_nothing_else_was_found(size):
    result = with_budget(size).solve(max_deterministic_time=0, time_limit=600)
    assert result.status == "feasible" and result.count < result.bound


@pytest.mark.parametrize("rules", [Rules(per_row=1, per_column=1), Rules(symmetry="mirror")])
def test_named_rules_keep_their_strength_beside_a_constraint(rules, steps):
    m = BishopModel(random_board(120), rules=rules)
    m.model.add(sum(x for (row, _), x in m.has_bishop.items() if row < 20) <= 100)
    result = m.solve()
    assert (result.status, result.count) == ("optimal", solve(m.board, rules=rules).count)
    assert "bound_by_the_lp" not in steps()


def test_the_lp_can_prove_a_large_model_infeasible(steps, everything_is_large):
    m = BishopModel(random_board(50))
    for half in (range(25), range(25, 50)):
        m.model.add(sum(x for (row, _), x in m.has_bishop.items() if row in half) >= 50)
    assert m.solve().status == "infeasible" and steps()[-2] == "bound_by_the_lp"


def test_a_model_whose_solutions_all_lie_outside_the_first_part(everything_is_large):
    m = BishopModel(empty(14))
    # No maximum placement has a bishop off the rim, and the helper hides that from the bound.
    inner = m.model.new_int_var(3, 9, "")
    m.model.add(inner == sum(m.has_bishop[row, column] for row in (6, 7) for column in (5, 6, 7)))
    result = m.solve()
    assert (
        result.status == "optimal" and result.count == m.solve(subsolvers=["default_lp"]).count < 26
    )
    m.model.add(inner == 7)
    assert m.solve().status == "infeasible"


def test_a_large_model_is_proven_on_a_few_of_its_squares(solvers):
    board = random_board(260)
    first, m = solve(board, "matching"), BishopModel(board)
    shared = sum(m.has_bishop[square] for square in first.placement)
    m.model.add(shared <= first.count // 2)
    result = m.solve(hint=first)
    assert (result.status, result.count) == ("optimal", first.count)
    assert result.value(shared) <= first.count // 2
    assert all("num_workers: 1\n" in parameters for parameters, _ in solvers)


def test_a_parameter_that_chooses_the_search_gets_one_call(everything_is_large, solvers):
    m = BishopModel(empty(9))
    m.model.add(m.has_bishop[4, 4] == 1)
    assert m.solve(subsolvers=["default_lp"]).status == "optimal"
    assert [size for _, size in solvers if size] == [81]  # The others only check the parameter.


@pytest.mark.parametrize("rules", [None, Rules(symmetry="mirror")])
def test_a_large_model_without_changes_still_has_values(rules):
    m, seen = BishopModel(random_board(260), rules=rules), []
    for result in (m.solve(on_solution=seen.append), *seen):
        assert result.value(m.has_bishop[result.placement[5]]) == 1
    assert result.status == "optimal" and not result.side_constraints


def test_a_hint_is_where_the_search_starts():
    m, hint = BishopModel(empty(8)), [(3, 3), (3, 4), (99, 0)]
    fixed = m.solve(hint=hint, fix_variables_to_their_hinted_value=True)
    assert fixed.placement == ((3, 3), (3, 4)) and not m.model.proto.has_solution_hint()
    m.model.add(m.has_bishop[3, 3] == 0)
    assert m.solve(hint=fixed).count == m.solve(hint=[]).count == 14
    with pytest.raises(InputError, match="pair"):
        m.solve(hint=[1, 2])


def test_a_model_that_bans_every_square_and_asks_for_some_is_infeasible(everything_is_large):
    m = BishopModel(empty(6))
    m.model.add(sum(m.has_bishop.values()) == 0)
    m.model.add(sum(m.has_bishop[0, column] for column in range(6)) >= 2)
    assert m.solve().status == "infeasible"


@pytest.mark.parametrize("rules", [None, Rules(symmetry="mirror")])
def test_a_legal_hint_is_not_lost_at_a_time_limit(rules):
    m = BishopModel(random_board(260), rules=rules)
    best, hurried = m.solve(), m.solve(time_limit=1e-9)
    assert hurried.count < best.count == m.solve(hint=best, time_limit=1e-9).count


@pytest.mark.parametrize("parameters", [{}, {"num_workers": 2}, {"subsolvers": ["default_lp"]}])
@pytest.mark.parametrize("is_large", [False, True])
def test_a_gap_in_a_domain_hides_no_placement(parameters, is_large, request, solvers):
    if is_large:
        request.getfixturevalue("everything_is_large")
    m = BishopModel(empty(3))
    x = m.has_bishop
    m.model.add_linear_expression_in_domain(sum(x.values()), cp_model.Domain.from_values([1, 7]))
    m.model.add_all_different([x[1, 0], x[0, 2]])
    weights = [50, -3, 50, -3, 1, 1, 1, 50, -3]
    m.model.maximize(sum(w * v for w, v in zip(weights, x.values(), strict=True)))
    assert m.solve(**parameters).objective == 50 and m.conflict() == ()
    assert list(m.placements()) == [((0, 2),)]
    presolved = [text for text, size in solvers if size and "presolve: false" not in text]
    assert all("keep_all_feasible_solutions_in_presolve: true" in text for text in presolved)


@pytest.mark.parametrize("step", [2**31, 3 * 10**9, 2**32, 10**15 + 1])
def test_a_helper_may_move_in_huge_steps(step, tmp_path):
    m = BishopModel(empty(4))
    income = m.model.new_int_var(0, 200 * step, "income")
    m.model.add(income == step * sum(m.has_bishop.values()))
    m.model.maximize(0.5 * income)
    result = m.solve()
    assert (result.status, result.count, result.objective) == ("optimal", 6, 3 * step)
    m.export(tmp_path / "m.lp")
    most = re.search(r"0 <= income <= (\d+)", (tmp_path / "m.lp").read_text())[1]
    assert int(most) >= 6 * step


@pytest.mark.parametrize("factor", [1, 2, 4])
def test_rows_that_follow_from_a_maximum_do_not_overflow(factor, everything_is_large):
    m = BishopModel(empty(4))
    signed, size = (m.model.new_int_var(-(10**18), 10**18, "") for _ in range(2))
    m.model.add(signed == sum(m.has_bishop.values()) - 5)
    m.model.add_abs_equality(size, factor * signed)
    m.model.add(size <= 0)
    assert m.model.validate() == ""
    assert m.solve().count == m.solve(hint=[]).count == 5


def with_a_table(side):
    """Our own LP cannot see that the table allows the edges only three bishops each."""
    m = BishopModel(random_board(side, seed=2))
    counts = [m.model.new_int_var(0, side, "") for _ in range(2)]
    for count, edge in zip(counts, (0, side - 1), strict=True):
        m.model.add(count == sum(x for (row, _), x in m.has_bishop.items() if row == edge))
    m.model.add_allowed_assignments(counts, [(1, 2), (2, 1), (3, 3)])
    m.model.maximize(costs(m))
    return m


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("side", [20, 50])
def test_cp_sats_own_lp_bounds_what_ours_cannot_see(side, threads, steps, solvers, monkeypatch):
    monkeypatch.setattr(side_by_side, "LEAST_PATIENCE", 600)  # The machine may be slow.
    result = with_a_table(side).solve(threads=threads)
    assert result.status == "optimal" and steps()[-2] == "search_side_by_side"
    assert "linearization_level: 2" in max(solvers[::-1], key=lambda call: call[1])[0]


def test_cp_sat_gives_its_core_back_when_it_gains_nothing(steps, monkeypatch):
    monkeypatch.setattr(side_by_side, "LEAST_PATIENCE", 0)
    monkeypatch.setattr(side_by_side, "SECONDS_FOR_A_PART", 0)
    assert with_a_table(20).solve(threads=2).status == "optimal"
    assert "search_neighbourhoods" in steps()


@pytest.mark.parametrize("where", ["nowhere", "row", "other", "domain", "objective"])
def test_only_large_numbers_keep_presolve_from_tightening(where, solvers):
    m, large = BishopModel(empty(4)), 10**7
    x, y, z = (m.has_bishop[0, column] for column in range(3))
    helper = m.model.new_int_var(0, large if where == "domain" else 9, "")
    m.model.add((large if where == "row" else 5) * x + y <= 3 + helper)
    m.model.add((large if where == "other" else 5) * y + z != 1)
    m.model.maximize(x + y + (large if where == "objective" else 5) * z)
    m.solve()
    is_guarded = {"presolve_inclusion_work_limit: 0" in text for text, size in solvers if size}
    assert is_guarded == {where != "nowhere"}
