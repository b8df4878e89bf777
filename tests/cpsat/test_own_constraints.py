"""The search of a model that was changed by hand, against CP-SAT on the whole model."""

from random import Random

import pytest
from helpers import FIXED, empty, without_attacks

from cpmodel import BishopModel, InputError, Rules, random_board, solve
from cpmodel.cpsat.search import route


@pytest.fixture
def everything_is_large(monkeypatch):
    monkeypatch.setattr(route, "SMALL_BOARD", -1)


def random_model(seed):
    random = Random(seed)
    grid = random_board(9, usable=0.8, walls=random.choice([0, 0, 0.1]), seed=seed).squares.tolist()
    if seed % 4 == 0:
        grid[2][3] = FIXED
    rules = random.choice([None, None, Rules(per_row=2), Rules(symmetry="mirror")])
    m = BishopModel(without_attacks(grid), rules=None if seed % 4 == 0 else rules)
    booleans, helper = list(m.has_bishop.values()), m.model.new_int_var(-2, 3, "")

    def total(most, factors):
        return sum(random.choice(factors) * x for x in random.sample(booleans, most))

    makers = [
        lambda: m.model.add(total(1, [1]) == 1),
        lambda: m.model.add(total(20, [1, 2]) == 0),
        lambda: m.model.add(total(40, [1]) <= 3),
        lambda: m.model.add(total(15, [1, 3]) >= 4),
        lambda: m.model.add(total(30, [1, -1, 10**9]) <= 0),
        lambda: m.model.add(sum(booleans) == random.randint(5, 14)),
        lambda: m.model.add(total(30, [1]) <= helper),
        lambda: m.model.add(total(30, [1]) <= 1).only_enforce_if(random.choice(booleans)),
        lambda: m.model.add_bool_or(~x for x in random.sample(booleans, 2)),
    ]
    for make in random.choices(makers, k=random.randint(1, 4)):
        make()
    factors = random.choice([None, [1], [-3, 1, 2, 50], [0.1, 0.25, -1], [1, 10**13]])
    if factors:
        objective = total(45, factors) + random.choice([0, -2]) * helper + 7
        random.choice([m.model.maximize, m.model.minimize])(objective)
    return m


@pytest.mark.parametrize("seed", range(32))
def test_sifting_finds_the_optimum_and_gives_only_true_bounds(seed, everything_is_large):
    m, seen = random_model(seed), []
    whole, sifted = m.solve(num_workers=1), m.solve(on_solution=seen.append)
    assert sifted.status == whole.status
    if whole.objective is None:
        assert sifted.count == whole.count and all(each.bound >= whole.count for each in seen)
    for each in seen if whole.objective is not None else []:
        low, high = sorted([each.objective, each.objective_bound])
        assert low <= whole.objective == sifted.objective <= high


def test_a_model_whose_solutions_all_lie_outside_the_first_part(everything_is_large):
    m = BishopModel(empty(14))
    # No maximum placement has a bishop off the rim, and the helper hides that from the bound.
    inner = m.model.new_int_var(3, 9, "")
    m.model.add(inner == sum(m.has_bishop[row, column] for row in (6, 7) for column in (5, 6, 7)))
    result = m.solve()
    assert result.status == "optimal" and result.count == m.solve(num_workers=1).count < 26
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
    assert m.solve(num_workers=2).status == "optimal"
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
