"""Prices, and the search that large boards get, against enumeration and exact fractions."""

import json
import math
from fractions import Fraction

import numpy as np
import pytest
from helpers import (
    FIXED,
    SAMPLE,
    USABLE,
    all_placements,
    attacked,
    boards,
    cpmodel,
    empty,
    is_legal,
    keeps,
    problems,
    squares_with,
)
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from cpmodel import BishopModel, Board, InputError, Rules, random_board, solve, verify
from cpmodel.checking.prices import check_prices
from cpmodel.cpsat.search import pricing, route
from cpmodel.errors import CheckError
from cpmodel.formats.claims import as_prices
from cpmodel.graph import line_prices, packing

QUEENS = Rules(per_row=1, per_column=1)


def weight_of(rules, squares):
    return sum(Fraction(str(rules.weights[r][c])) if rules.weights else 1 for r, c in squares)


def orbit_of(board, rules, square):
    rows, columns = board.shape
    move = {
        None: lambda r, c: (r, c),
        "mirror": lambda r, c: (r, columns - 1 - c),
        "half-turn": lambda r, c: (rows - 1 - r, columns - 1 - c),
        "quarter-turn": lambda r, c: (columns - 1 - c, r),
    }[rules.symmetry]
    orbit = {square}
    for _ in range(3):
        orbit |= {move(*at) for at in orbit}
    return frozenset(orbit)


def forced_and_orbits(board, rules):
    grid = board.squares.tolist()
    forced = set().union(*(orbit_of(board, rules, at) for at in squares_with(grid, FIXED)))
    free = set(squares_with(grid, USABLE)) - forced.union(*(attacked(grid, *at) for at in forced))
    return forced, [orbit for orbit in {orbit_of(board, rules, at) for at in free} if orbit <= free]


def group_of(board, kind, row, column):
    if kind in ("row", "column"):
        axis = kind == "column"
        return {at for at in np.ndindex(board.shape) if at[axis] == (row, column)[axis]}
    slope = 1 if kind == "diagonal" else -1
    seen = attacked(board.squares.tolist(), row, column)
    return {(row, column)} | {(r, c) for r, c in seen if r - row == slope * (c - column)}


def room_in(rules, kind, group, forced):
    return {"row": rules.per_row, "column": rules.per_column}.get(kind, 1) - len(group & forced)


def priced_bound(result):
    """What the prices add up to, by the definition in the manual. They must be true."""
    board, rules = result.board, result.rules
    forced, orbits = forced_and_orbits(board, rules)
    priced = [(p[0], group_of(board, *p[:3]), Fraction(str(p[3]))) for p in result.prices]
    assert all(price >= 0 for *_, price in priced)
    for orbit in orbits:
        paid = sum(price * len(group & orbit) for _, group, price in priced)
        assert paid >= weight_of(rules, orbit)
    room = sum(price * room_in(rules, kind, group, forced) for kind, group, price in priced)
    return weight_of(rules, forced) + room


def lp_bound(board, rules):
    forced, orbits = forced_and_orbits(board, rules)
    kinds = ["diagonal", "anti-diagonal"]
    kinds += ["row"] * (rules.per_row is not None) + ["column"] * (rules.per_column is not None)
    groups = [(k, group_of(board, k, *at)) for k in kinds for orbit in orbits for at in orbit]
    if not groups:
        return weight_of(rules, forced)
    solved = linprog(
        [-float(weight_of(rules, orbit)) for orbit in orbits],
        [[len(group & orbit) for orbit in orbits] for _, group in groups],
        [room_in(rules, kind, group, forced) for kind, group in groups],
    )
    return weight_of(rules, forced) - solved.fun


def optimum(board, rules):
    legal = [at for at in all_placements(board) if keeps(rules, board.shape, at)]
    return max((weight_of(rules, placement) for placement in legal), default=None)


@pytest.fixture
def everything_is_large(monkeypatch):
    """Small boards take the route of large ones, with several rounds of sifting."""
    monkeypatch.setattr(route, "SMALL_BOARD", -1)
    monkeypatch.setattr(line_prices, "SIFTING_DEPTH", 1)
    return monkeypatch


def without_local_search(monkeypatch):
    """The route starts from the forced bishops alone."""

    def start_empty(problem, request, best):
        best.offer_placement(problem.forced)

    monkeypatch.setattr(route.quick_steps, "place_by_local_search", start_empty)
    monkeypatch.setattr(pricing, "place_by_the_lp", lambda *_: None)


@pytest.mark.parametrize("path", ["small", "large", "large, with no start"])
@pytest.mark.slow
def test_the_optimum_and_the_prices_are_right(path, request):
    if path != "small":
        patch = request.getfixturevalue("everything_is_large")
    if "no start" in path:
        without_local_search(patch)

    @settings(max_examples=120)
    @given(problems())
    def check(problem):
        board, rules = problem
        best = optimum(board, rules)
        assume(rules and best is not None)
        result = solve(board, rules=rules)
        assert (result.status, weight_of(rules, result.placement)) == ("optimal", best)
        bound = priced_bound(result)
        assert bound >= best
        if rules.names == ["weights"]:
            assert bound == best
        elif best < 10**6 and bound < 10**6:
            closes = bound < best + Fraction(1, 10 if rules.weights else 1)
            assert closes or lp_bound(board, rules) > best + 1e-6
        assert verify(board, result)

    check()


@pytest.mark.parametrize("seed", range(12))
def test_the_search_of_large_boards_agrees_with_the_whole_model(seed, everything_is_large):
    random = np.random.default_rng(seed)
    board = random_board(13 + seed % 2, usable=0.8, walls=0.05 * (seed % 3 == 0), seed=seed)
    rules = Rules(
        per_row=[None, 1, 2][seed % 3],
        symmetry=[None, "mirror", "half-turn", "quarter-turn"][seed % 4],
        weights=random.integers(-20, 100, board.shape) / 4,
    )
    result = solve(board, rules=rules)
    assert result.status == "optimal" and priced_bound(result) >= result.objective
    assert result.objective == solve(board, "cpsat-textbook", rules=rules).objective


WEIGHTS = [1, 1, 0, 7, -2, 0.1, 0.25, 1 / 3, 2 / 7, 2 / 3, 4 / 3, 1e-5 / 3, 999, 10**15, 1e-200]


@given(boards(), st.randoms(use_true_random=False), st.sampled_from(["matching", "cpsat"]))
def test_weights_alone_get_prices_that_meet_the_optimum_exactly(board, random, engine):
    rules = Rules(weights=[[random.choice(WEIGHTS) for _ in row] for row in board.squares])
    result = solve(board, engine, rules=rules)
    assert result.status == "optimal"
    assert weight_of(rules, result.placement) == optimum(board, rules) == priced_bound(result)


@pytest.mark.parametrize("walls", [0, 0.1])
def test_random_floats_on_a_sifted_board_are_proven_through_json(walls, tmp_path, solvers):
    board = random_board(120, walls=walls)
    rules = Rules(weights=np.random.default_rng(1).random(board.shape))
    result = solve(board, "matching", rules=rules)
    assert result.status == "optimal" and result.objective == result.objective_bound
    (tmp_path / "board.txt").write_text(board.to_text())
    done = cpmodel("verify", tmp_path / "board.txt", "-", input=result.to_json())
    assert done.returncode == 0 and done.stdout.endswith("(rules: weights)\n")
    assert not solvers
    assert solve(board, rules=rules).objective == result.objective


@pytest.mark.parametrize("choices", [[1 / 3, 2 / 3, 1, 4 / 3, 5 / 3], [0, 1, 2, 10**15], [1 / 3]])
@pytest.mark.parametrize("shape", [(40, 40), (700, 2), (6, 6)])
def test_weights_with_more_digits_than_the_flow_takes_are_still_exact(choices, shape):
    board, rules = empty(*shape), Rules(weights=np.random.default_rng(0).choice(choices, shape))
    for engine in ("matching", "cpsat"):
        result = solve(board, engine, rules=rules)
        total = sum(Fraction(str(price[3])) for price in result.prices)
        assert result.status == "optimal" and total == weight_of(rules, result.placement)


def test_huge_and_small_whole_weights_together_do_not_stall_the_whole_model():
    rules = Rules(weights=np.random.default_rng(0).choice([1, 2, 10**15, 0], (400, 2)))
    assert BishopModel(empty(400, 2), rules=rules).solve().objective == 164000000000000252


def test_matching_checks_weights_and_refuses_other_rules(tmp_path):
    with pytest.raises(InputError, match="matching takes no rules other than weights"):
        solve(empty(3), "matching", rules=Rules(per_row=1))
    (tmp_path / "w.txt").write_text("1 2 3 4 5\n" * 5)
    done = cpmodel("solve", SAMPLE, "--weights", tmp_path / "w.txt", "--check", "matching")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("engine", ["cpsat", "matching"])
def test_a_time_limit_leaves_a_placement_and_true_prices(engine):
    board = random_board(60, walls=0.02)
    rules = Rules(weights=np.random.default_rng(0).integers(1, 100, board.shape))
    hurried, best = (solve(board, engine, rules=rules, time_limit=limit) for limit in (1e-9, None))
    assert hurried.status == "feasible" and 0.8 * best.objective < hurried.objective
    assert best.objective <= hurried.objective_bound == sum(price[3] for price in hurried.prices)


@pytest.mark.parametrize("symmetry", [None, "mirror", "half-turn", "quarter-turn"])
@pytest.mark.parametrize("shape", [(41, 41), (2, 700)])
def test_a_greedy_placement_keeps_the_rules_where_each_square_waits_for_the_next(shape, symmetry):
    board = empty(*shape) if symmetry != "quarter-turn" else random_board(shape[0] + 40, walls=0.1)
    rising = np.arange(1, board.squares.size + 1).reshape(board.shape)
    rules = Rules(per_column=1, symmetry=symmetry, weights=rising)
    result = solve(board, rules=rules, time_limit=1e-9)
    assert is_legal(board, result.placement) and keeps(rules, board.shape, result.placement)
    assert result.objective > 0.5 * result.objective_bound


def test_local_search_and_counting_need_no_solver(solvers):
    result = solve(empty(200), rules=QUEENS)
    assert (result.status, result.count) == ("optimal", 200) and not solvers
    assert sorted(result.prices)[0] == ("row", 0, 199, 1) and len(result.prices) == 200


def test_cpsat_gets_few_of_a_large_boards_squares(solvers):
    result = solve(random_board(300), rules=Rules(symmetry="mirror"))
    assert result.status == "optimal" and 0 < max(size for _, size in solvers) < 3_000
    assert sum(price[3] for price in result.prices) == result.count


def test_verify_says_when_only_search_closes_the_gap(solvers):
    result = solve(empty(3), rules=QUEENS)
    assert str(verify(empty(3), result)).endswith("so that rests on cpsat's search")
    result = solve(empty(8), rules=QUEENS)
    solvers.clear()
    verdict = verify(empty(8), result.placement, rules=QUEENS, prices=result.prices)
    assert verdict and "search" not in str(verdict) and not solvers
    from_one = [(r + 1, c + 1) for r, c in result.placement]
    prices = [(kind, r + 1, c + 1, price) for kind, r, c, price in result.prices]
    assert verify(empty(8), from_one, rules=QUEENS, prices=prices, one_based=True) and not solvers


@pytest.mark.parametrize(
    ("prices", "fault"),
    [
        ([], "the prices of (0, 0) add up to 0, not 0.3"),
        ([("row", 0, 0, 0.29999999999999993)], "add up to 0.29999999999999993, not 0.3"),
        ([("row", 0, 0, "0.299999999999999999999999")], "the prices of (0, 0) add up to"),
        ([("row", 0, 0, 1), ("diagonal", 0, 2, -0.7)], "has a negative price"),
        ([("column", 0, 0, 0.3)], "no rule limits it"),
        ([("row", 1, 0, 0.3)], "the row through (1, 0) is off the board"),
        ([("diagonal", 0, 1, 0.3)], "starts in a wall"),
        ([("row", 0, 1, 0.1), ("row", 0, 2, 0.2)], None),
    ],
)
def test_false_prices_are_rejected(prices, fault):
    rules = Rules(per_row=1, weights=[[0.3, 9, 0.1]])
    verdict = verify(Board([[1, 2, 1]]), [(0, 0)], rules=rules, prices=prices)
    assert fault in str(verdict) and not verdict if fault else verdict


@pytest.mark.parametrize(
    "price", [["row", 0, 0], ["file", 0, 0, 1], ["row", 0, 0, "1e999999"], ["row", 0, 0, None], 7]
)
def test_a_malformed_price_is_an_input_error(price):
    record = json.loads(cpmodel("solve", SAMPLE, "--per-row", 1, "--json").stdout)
    done = cpmodel("verify", SAMPLE, "-", input=json.dumps(record | {"prices": [price]}))
    assert done.returncode == 2 and "price" in done.stderr


def test_the_checker_catches_an_engines_false_prices(monkeypatch):
    monkeypatch.setattr(packing.Packing, "repaired", lambda self, prices: prices + 1)
    with pytest.raises(CheckError):
        solve(empty(40), "matching", rules=Rules(weights=np.ones((40, 40))), time_limit=1e-9)


@pytest.mark.parametrize("price", [2.0000000000000004, 2.2e-16])
def test_a_price_with_many_digits_proves_nothing_false(price):
    rules = Rules(per_row=1, weights=[[2, 100_000]])
    verdict = verify(Board.parse(".."), [(0, 0)], rules=rules, prices=[("row", 0, 0, price)])
    assert not verdict and verdict.maximum == 100_000 and "add up to" in str(verdict)


@pytest.mark.parametrize("copies", [1, 2, 4, 5])
def test_prices_that_add_up_beyond_64_bits_do_not_wrap_around(copies):
    rules = Rules(per_row=1, weights=[[2, 7]])
    prices = as_prices([("row", 0, 0, 2**62)] * copies + [("row", 0, 0, 7)])
    assert check_prices(Board.parse(".."), rules, prices) == copies * 2**62 + 7


@pytest.mark.parametrize(
    ("price", "fault"),
    [(1, "(0, 0) and its images add up to 2, not 3"), (2, "(0, 1) add up to 2, not 2.5")],
)
def test_under_a_symmetry_each_square_of_an_orbit_is_paid_for_once(price, fault):
    rules = Rules(per_row=2, symmetry="mirror", weights=[[1, 2.5, 2]])
    verdict = verify(empty(1, 3), [(0, 1)], rules=rules, prices=[("row", 0, 0, price)])
    assert not verdict and fault in str(verdict)


def magnitudes(most):
    digits = st.sampled_from([1, 2, 3, 0.1 + 0.2, 1 / 3, 1.0000000000000002, 0.9999999999999999])
    powers = st.integers(-300, most) | st.integers(-17, 17)
    return st.builds(lambda first, power: first * 10.0**power, digits, powers)


@settings(max_examples=200)
@given(problems(), st.data())
@pytest.mark.slow
def test_the_checker_agrees_with_plain_fractions_at_every_magnitude(problem, data):
    board, rules = problem
    assume(not board.fixed)
    # Rules refuse weights above 1e18, so only prices go up to 1e300.
    weight = data.draw(st.sampled_from([magnitudes(17), st.integers(-(10**18), 10**18)]))
    choices = data.draw(st.lists(weight | st.integers(-2, 10**5), min_size=1, max_size=3))
    weights = [[data.draw(st.sampled_from(choices)) for _ in row] for row in board.squares]
    rules = Rules(**rules.given | {"per_row": 1, "weights": weights})

    # Each row's heaviest square is a true price. Some are moved by a hair, or are replaced.
    prices = []
    for row, heaviest in enumerate(max(0, *row) for row in weights):
        near = [heaviest, heaviest, math.nextafter(heaviest, 0), math.nextafter(heaviest, math.inf)]
        prices.append(("row", row, 0, data.draw(st.sampled_from(near) | magnitudes(299))))
    _, orbits = forced_and_orbits(board, rules)
    is_true = all(
        sum(Fraction(str(prices[row][3])) for row, _ in orbit) >= weight_of(rules, orbit)
        for orbit in orbits
    )
    proven = check_prices(board, rules, as_prices(prices))
    assert isinstance(proven, str) != is_true
    assert not is_true or proven >= optimum(board, rules)
