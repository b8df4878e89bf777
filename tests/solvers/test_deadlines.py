"""Time that runs out. A fake clock makes it do so at one reading after another."""

from itertools import count, product

import numpy as np
import pytest
from helpers import empty, is_legal

from cpmodel import BishopModel, Board, InputError, Rules, random_board, solve, verify
from cpmodel.board import FIXED
from cpmodel.solvers import matching
from cpmodel.solvers.solving import interval
from cpmodel.stopping import deadline

AMPLE = 600  # A limit that only the stand-in clock can reach.
FRACTIONS = np.random.default_rng(0).random((9, 9))


def each_late_run(run, monkeypatch, late_by=AMPLE):
    """What `run` returns if time is up at the first clock reading, at later ones, and at none."""
    monkeypatch.setattr(deadline, "BLOCK", 5)
    for after in (number**2 for number in count()):
        readings = count()

        def clock(readings=readings, after=after):
            is_late = next(readings) > after  # The first reading starts the clock.
            return (AMPLE + late_by) * is_late

        monkeypatch.setattr(deadline.Deadline, "clock", staticmethod(clock))
        yield run()
        if next(readings) <= after:
            assert after, "the clock was never read"
            return


@pytest.mark.parametrize(
    ("board", "rules"),
    [
        (random_board(40, walls=0.1), None),
        (empty(11), Rules(per_row=1, symmetry="half-turn")),
        (empty(9), Rules(per_row=2, weights=FRACTIONS)),
    ],
    ids=["plain", "symmetry", "fractions"],
)
def test_solve_gives_a_placement_and_a_true_bound(board, rules, monkeypatch):
    optimum, _ = interval(solve(board, rules=rules))
    results = list(each_late_run(lambda: solve(board, rules=rules, time_limit=AMPLE), monkeypatch))
    for result in results:
        reached, bound = interval(result)
        assert is_legal(board, result.placement) and 0.6 * optimum < reached <= optimum <= bound
    assert results[-1].status == "optimal"


def test_a_changed_model_gives_nothing_that_breaks_its_constraints(monkeypatch):
    m = BishopModel(empty(9), rules=Rules(weights=FRACTIONS))
    m.model.add(sum(m.has_bishop.values()) <= 3)
    *late, whole = each_late_run(lambda: m.solve(time_limit=AMPLE), monkeypatch)
    assert (whole.status, whole.count, late[0].count) == ("optimal", 3, 0)
    assert all(result.status == "unknown" or result.count <= 3 for result in late)
    for result in each_late_run(lambda: m.solve(time_limit=AMPLE), monkeypatch, late_by=0.5):
        assert result.status != "unknown" and result.count <= 3


def test_an_unchanged_model_is_no_worse_than_its_hint(monkeypatch):
    m = BishopModel(empty(9), rules=Rules(per_row=2, weights=FRACTIONS))
    best = m.solve()
    for result in each_late_run(lambda: m.solve(time_limit=AMPLE, hint=best), monkeypatch):
        assert result.objective == best.objective <= result.objective_bound


def test_a_large_unchanged_model_that_is_stopped_is_no_worse_than_its_hint():
    def stop(result):
        raise StopIteration

    m = BishopModel(empty(40), rules=Rules(weights=np.random.default_rng(0).random((40, 40))))
    best = m.solve()
    assert m.solve(on_solution=stop).objective < best.objective
    assert m.solve(on_solution=stop, hint=best).objective == best.objective


def test_variables_that_are_fixed_to_a_hint_stay_so(monkeypatch):
    m, fixed = BishopModel(empty(9)), {"fix_variables_to_their_hinted_value": True}
    runs = each_late_run(lambda: m.solve(time_limit=AMPLE, hint=[(5, 5)], **fixed), monkeypatch)
    assert {result.count for result in runs} == {None, 1}


def test_a_changed_model_is_not_searched_once_time_is_up(steps):
    m = BishopModel(empty(5))
    m.model.add(m.has_bishop[2, 2] == 1)
    result = m.solve(time_limit=1e-9)
    assert result.status == "unknown" and result.bound >= 7
    assert steps() == ["bound_by_counting", "offer_the_empty_placement"]
    with pytest.raises(InputError, match="no parameter 'workers'"):
        m.solve(time_limit=1e-9, workers=1)


def test_conflict_raises_a_timeout_error(monkeypatch):
    m = BishopModel(empty(5))
    m.model.add(m.has_bishop[0, 0] + m.has_bishop[1, 1] == 2).with_name("both")

    def run():
        try:
            return m.conflict(time_limit=AMPLE)
        except TimeoutError:
            return "too late"

    *late, whole = each_late_run(run, monkeypatch)
    # Waiting for a solve reads the clock more or less often, so a late run may still finish.
    assert whole == ("both",) and set(late) - {whole} == {"too late"}


def test_a_timeout_inside_a_callback_reaches_the_user():
    m = BishopModel(empty(34))
    m.model.add(m.total() == 30)  # Neither counting nor the empty placement settles this.
    with pytest.raises(TimeoutError, match="before a minimal conflict"):
        solve(empty(5), on_solution=lambda _: m.conflict(time_limit=1e-9))


def test_the_limit_of_a_solve_does_not_cut_off_a_model_that_its_callback_builds():
    built = []
    solve(empty(50), time_limit=1e-9, on_solution=lambda _: built.append(BishopModel(empty(200))))
    assert len(built[0].has_bishop) == 40_000


def test_matching_on_many_lines_has_a_greedy_placement_first(monkeypatch):
    monkeypatch.setattr(matching, "LEAST_BISHOPS", 0)
    board, seen = random_board(60, walls=0.1), []
    rules = Rules(weights=np.random.default_rng(0).integers(1, 100, board.shape))
    result = solve(board, "matching", rules=rules, on_solution=seen.append)
    totals = [each.objective for each in seen]
    assert 0.8 * result.objective < totals[0] < result.objective and totals == sorted(totals)
    assert result.status == "optimal" and verify(board, result)


@pytest.mark.parametrize(
    ("hint", "least", "fallback"),
    [
        (None, 0, ((3, 0),)),
        ([(0, 1), (0, 4)], 0, ((0, 1), (0, 4), (3, 0))),
        ([(0, 1), (0, 2)], 0, ((0, 2), (3, 0))),  # Only one of two neighbours can stay.
        (None, 2, ()),
    ],
)
def test_a_model_that_there_is_no_time_to_read_still_tries_a_hint_or_no_bishops(
    hint, least, fallback, monkeypatch
):
    squares = empty(6).squares.copy()
    squares[3, 0] = FIXED
    m = BishopModel(Board(squares))
    x, placed = m.has_bishop, m.model.new_int_var(0, 36, "placed")
    for row, column in product(range(6), range(5)):
        m.model.add_implication(x[row, column], ~x[row, column + 1])
    m.model.add(placed == sum(x.values()))
    m.model.add(placed >= least)
    m.model.maximize(placed + x[0, 2])

    *late, whole = each_late_run(lambda: m.solve(time_limit=AMPLE, hint=hint), monkeypatch)
    assert whole.status == "optimal" and late[2].placement == fallback
    for result in late:
        if fallback or result.count:
            assert result.value(placed) == result.count >= max(least, len(fallback))
            assert result.objective <= whole.objective <= result.objective_bound
        else:
            assert result.status == "unknown"
