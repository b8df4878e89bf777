from itertools import combinations
from random import Random

import pytest
from helpers import all_placements, empty

from cpmodel import BishopModel, Board, Rules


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
