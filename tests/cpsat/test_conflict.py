from itertools import combinations
from random import Random

import numpy as np
import pytest
from helpers import all_placements, empty

from cpmodel import BishopModel, Board, InputError, Rules, random_board, solve
from cpmodel.cpsat.calling.lp_solvers import Iterate
from cpmodel.cpsat.editable import feasibility
from cpmodel.errors import OutOfTimeError


def test_conflicts_are_minimal():
    random, board, sizes = Random(0), empty(3), set()
    everything = [set(placement) for placement in all_placements(board)]
    for _ in range(25):
        m, demands = BishopModel(board), {name: [] for name in "abcde"}
        for name in random.choices("abcde", k=7):
            squares, number = random.sample(list(m.has_bishop), 3), random.randint(0, 2)
            m.model.add(sum(map(m.has_bishop.get, squares)) == number).with_name(name)
            demands[name].append((set(squares), number))

        def can_hold(names, demands=demands):
            wanted = [demand for name in names for demand in demands[name]]
            return any(all(len(at & placed) == n for at, n in wanted) for placed in everything)

        sizes.add(len(conflict := m.conflict()))
        assert can_hold(demands) == (conflict == ())
        if conflict:
            assert not can_hold(conflict) and all(
                map(can_hold, combinations(conflict, len(conflict) - 1))
            )
    assert len(sizes) > 2


def test_rules_and_unnamed_constraints_of_any_kind_take_part():
    m = BishopModel(Board.parse("B..."), rules=Rules(per_row=2))
    x, product = m.has_bishop, m.model.new_bool_var("both")
    m.model.add(x[0, 3] == 0).with_name("harmless")
    m.model.add_multiplication_equality(product, [x[0, 1], x[0, 2]])
    m.model.add(2 * product >= 1).only_enforce_if(x[0, 0])
    before = str(m.model.proto)
    assert m.conflict() == (
        "per_row",
        "unnamed constraint 2: int_prod",
        "unnamed constraint 3: 2 both >= 1 if x_0_0",
    )
    assert str(m.model.proto) == before
    with pytest.raises(TimeoutError):
        m.conflict(time_limit=1e-9)


def test_intervals_and_the_objectives_domain_take_part():
    m = BishopModel(empty(2))
    start, end = m.model.new_int_var(0, 9, "start"), m.model.new_int_var(0, 9, "end")
    m.model.add_no_overlap([m.model.new_interval_var(start, 4, end, "shift")])
    m.model.add(end <= 3).with_name("early")
    assert m.conflict() == ("shift", "early")
    m = BishopModel(empty(2))
    m.model.proto.objective.domain.extend([-9, -3])
    assert m.solve().status == "infeasible" and m.conflict() == ("the domain of the objective",)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda model: model.add(1000 * model.new_int_var(0, 10**18, "") <= 5),
        lambda model: model.new_int_var(5, 1, "empty"),
    ],
)
def test_an_invalid_model_gets_the_same_error_from_every_method(spoil, tmp_path):
    m, messages = BishopModel(empty(2)), set()
    spoil(m.model)
    for method in (m.solve, m.conflict, lambda: m.export(tmp_path / "m.lp")):
        with pytest.raises(InputError, match="CP-SAT rejects the model") as error:
            method()
        messages.add(str(error.value))
    assert len(messages) == 1


def test_a_named_constraint_can_be_replaced():
    m, counts = BishopModel(empty(4)), []
    for most in (2, 5, 3):
        for _ in range(2):
            m.model.add(sum(m.has_bishop.values()) <= most).with_name("budget")
        counts.append(m.solve().count)
        m.remove("budget")
    assert [*counts, m.solve().count] == [2, 5, 3, 6]


@pytest.mark.parametrize("size", [4, 40])
@pytest.mark.parametrize("position", range(4))
@pytest.mark.slow
def test_whatever_a_conflict_names_can_be_removed(position, size):
    m = BishopModel(empty(size), rules=Rules(per_row=2))
    m.model.add(m.has_bishop[0, 0] == 1).with_name("corner")
    m.model.add(m.has_bishop[0, 1] == 1)
    m.model.add_assumption(m.has_bishop[0, 2])
    m.remove(m.conflict()[position])
    assert m.solve().status == "optimal" and m.conflict() == ()
    assert m.rules == (Rules(per_row=2) if position else Rules())


def test_an_unknown_name_lists_the_names():
    m = BishopModel(empty(3), rules=Rules(per_row=2))
    m.model.add(m.has_bishop[0, 0] == 1).with_name("corner")
    with pytest.raises(InputError, match="named 'Corner'; the names are: 'per_row', 'corner'"):
        m.remove("Corner")


def test_a_constraint_that_cp_sat_rejects_can_be_removed():
    m = BishopModel(empty(4))
    huge = m.model.new_int_var(0, 10**18, "huge")
    m.model.add(1000 * huge <= m.has_bishop[0, 0]).with_name("overflows")
    with pytest.raises(InputError, match="rejects"):
        m.solve()
    m.remove("overflows")
    assert m.solve().count == 6


def with_quotas(side, is_hidden=False):
    """No band has room for its share of the most bishops. A table hides that from the LP."""
    m = BishopModel(random_board(side, seed=3))
    most = solve(m.board).count
    m.model.add(sum(m.has_bishop.values()) >= most).with_name("all")
    m.model.add(next(iter(m.has_bishop.values())) == 0).with_name("ban")
    for band in range(4):
        count = sum(x for (row, _), x in m.has_bishop.items() if 4 * row // side == band)
        if is_hidden:
            m.model.add_max_equality(most // 5, [count, most // 5]).with_name(f"band {band}")
        else:
            m.model.add(count <= most // 5).with_name(f"band {band}")
    return m


def assert_is_minimal(make, names):
    def status(kept):
        m = make()
        for name in {"all", "ban", *(f"band {band}" for band in range(4))} - set(kept):
            m.remove(name)
        m.model.clear_objective()
        return m.solve().status

    assert status(names) == "infeasible"
    assert all(status(set(names) - {name}) != "infeasible" for name in names)


@pytest.mark.parametrize("is_hidden", [False, True])
def test_a_conflict_on_a_large_board_is_minimal(is_hidden):
    assert_is_minimal(lambda: with_quotas(48, is_hidden), with_quotas(48, is_hidden).conflict())


def test_an_lp_that_lies_changes_no_answer(monkeypatch):
    def lies(program, deadline):
        duals = np.random.default_rng(0).random(len(program.high))
        return Iterate(np.ones(len(program.values)), duals, -1)

    monkeypatch.setattr(feasibility, "solve_to_a_vertex", lies)
    assert_is_minimal(lambda: with_quotas(48), with_quotas(48).conflict())


def test_a_timeout_has_the_fewest_names_that_are_known_not_to_hold(monkeypatch):
    def slow_after_the_first(*arguments):
        if calls:
            raise OutOfTimeError
        calls.append(arguments)
        return read(*arguments)

    calls, read = [], feasibility.read_changed_model
    monkeypatch.setattr(feasibility, "read_changed_model", slow_after_the_first)
    for known in (("all", "ban", "band 0", "band 1", "band 2", "band 3"), None):
        with pytest.raises(TimeoutError) as raised:
            with_quotas(8).conflict(time_limit=600)
        assert raised.value.result == known
