"""The neighbourhood search improves a placement, and every placement on its way is legal."""

from _thread import interrupt_main
from threading import Event

import numpy as np
import pytest
from helpers import is_legal, keeps
from ortools.sat.python.cp_model import CpSolver

from cpmodel import BishopModel, Rules, random_board, solve
from cpmodel.cpsat.search import own_steps, pricing, quick_steps, route


@pytest.fixture
def only_neighbourhoods(monkeypatch):
    """The route starts from the empty placement, and has no other search."""

    def follow(search):
        relaxation = None
        if search.problem.own:
            search.always(quick_steps.bound_by_counting)
            search.always(quick_steps.offer_the_empty_placement)
        else:
            relaxation = search.always(pricing.price_by_counting)
            search.best.offer_placement(search.problem.forced)
        search.if_open(route.search_neighbourhoods, relaxation)

    monkeypatch.setattr(route, "choose_route", lambda *_: follow)
    return monkeypatch


@pytest.mark.parametrize(
    "rules",
    [
        Rules(symmetry="quarter-turn"),
        Rules(per_row=4, weights=np.random.default_rng(0).integers(1, 9, (26, 26))),
    ],
    ids=str,
)
@pytest.mark.slow
def test_named_rules_hold(rules, only_neighbourhoods):
    board, seen = random_board(26, walls=0.15), []
    reached = solve(board, rules=rules, on_solution=seen.append)
    assert len(seen) > 1 and all(keeps(rules, board.shape, each.placement) for each in seen)
    only_neighbourhoods.undo()
    best = solve(board, rules=rules)
    assert (reached.objective or reached.count) > 0.95 * (best.objective or best.count)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.slow
def test_helpers_that_are_held_keep_their_constraints(threads, only_neighbourhoods, solvers):
    m, seen = BishopModel(random_board(60, usable=0.6)), []
    x, pairs, shifts = m.has_bishop, {}, []
    for row, column in x:
        if (row + 1, column) in x:
            pairs[row, column] = both = m.model.new_bool_var("")
            m.model.add_multiplication_equality(both, [x[row, column], x[row + 1, column]])
    for square in list(x)[::400]:
        start = m.model.new_int_var(0, 4, "")
        shifts.append(
            (
                start,
                x[square],
                m.model.new_optional_fixed_size_interval_var(start, 2, x[square], ""),
            )
        )
    m.model.add_no_overlap([interval for *_, interval in shifts])
    m.model.maximize(sum(x.values()) + 2 * sum(pairs.values()))
    m.solve(threads=threads, on_solution=seen.append, max_deterministic_time=0.5)

    assert len(seen) > 2 and seen[-1].objective > 100
    for result in seen:
        placed = set(result.placement)
        assert is_legal(m.board, placed)
        above = {(row, column) for row, column in placed if (row + 1, column) in placed}
        assert {square for square, both in pairs.items() if result.value(both)} == above
        starts = sorted(result.value(start) for start, on, _ in shifts if result.value(on))
        assert all(np.diff(starts) >= 2)
    assert min(size for _, size in solvers[2:] if size) < len(pairs)


def test_ctrl_c_stops_a_neighbourhood_that_is_being_solved(only_neighbourhoods):
    """CP-SAT's deterministic limit can take minutes to run out, as on a cumulative constraint."""
    was_stopped = Event()

    def solve_until_stopped(solver, model, callback):
        interrupt_main()
        was_stopped.wait(30)
        raise RuntimeError("the result is no longer wanted")

    only_neighbourhoods.setattr(CpSolver, "solve", solve_until_stopped)
    only_neighbourhoods.setattr(CpSolver, "stop_search", lambda solver: was_stopped.set())
    with pytest.raises(KeyboardInterrupt):
        solve(random_board(26, walls=0.15), rules=Rules(per_row=4), threads=1)
    assert was_stopped.is_set()


@pytest.mark.slow
def test_a_flag_that_need_not_be_false_does_not_block_the_search(monkeypatch):
    """The fewest bishops that leave no square free. The start has every diagonal's flag false."""
    m = BishopModel(random_board(100))
    flags = {}
    for line in m.board.lines():
        flag = m.model.new_bool_var("")
        m.model.add(sum(m.has_bishop[square] for square in line) >= flag)
        for square in line:
            flags.setdefault(square, []).append(flag)
    for either in flags.values():
        m.model.add_bool_or(either)
    m.model.minimize(sum(m.has_bishop.values()))

    def follow(search):
        search.always(quick_steps.bound_by_counting)
        search.always(own_steps.offer_the_plain_maximum)
        search.if_open(route.search_neighbourhoods, None)

    monkeypatch.setattr(route, "choose_route", lambda *_: follow)

    result = m.solve(threads=1, max_deterministic_time=0.5)
    assert all(any(map(result.value, either)) for either in flags.values())
    assert result.count < 112  # It starts from 192, and with the flags held it stalls above 120.


def test_the_seed_chooses_the_neighbourhoods(only_neighbourhoods, solvers):
    m = BishopModel(random_board(70, walls=0.15))
    m.model.add(sum(m.has_bishop.values()) <= 300)

    def sizes(seed):
        solvers.clear()
        m.solve(threads=1, random_seed=seed, max_deterministic_time=0.01)
        return [size for _, size in solvers if size]

    assert sizes(1) == sizes(1) != sizes(2)
