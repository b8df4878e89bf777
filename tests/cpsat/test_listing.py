"""`placements` lists each optimum once, however far prices have narrowed the model."""

import numpy as np
import pytest
from helpers import all_placements, keeps, problems
from hypothesis import given, settings
from hypothesis import strategies as st

from cpmodel import BishopModel, InputError, Rules, count_placements, random_board


@settings(max_examples=120)
@given(problems(), st.none() | st.integers(0, 99))
@pytest.mark.slow
def test_against_brute_force_under_rules_and_weights(problem, seed):
    board, rules = problem
    weights = None if seed is None else np.random.default_rng(seed).integers(-1, 3, board.shape)
    rules = Rules(
        **{name: getattr(rules, name) for name in ("per_row", "per_column", "symmetry")},
        weights=weights,
    )
    allowed = [each for each in all_placements(board) if keeps(rules, board.shape, each)]
    if not allowed:
        with pytest.raises(InputError):
            BishopModel(board, rules=rules)
        return
    totals = {
        each: len(each) if seed is None else sum(weights[at] for at in each) for each in allowed
    }
    optima = sorted(each for each in allowed if totals[each] == max(totals.values()))
    assert sorted(BishopModel(board, rules=rules).placements()) == optima


@pytest.mark.parametrize(("side", "walls", "seed"), [(9, 0, 1), (10, 0, 5), (7, 0.15, 2)])
def test_the_list_is_as_long_as_the_count(side, walls, seed):
    board = random_board(side, usable=0.4, walls=walls, seed=seed)
    listed = list(BishopModel(board).placements())
    assert len(listed) == len(set(listed)) == count_placements(board, bishops="max")


def test_a_large_board_gives_one_order_whatever_the_limit():
    m = BishopModel(random_board(50, walls=0.1))
    listed = list(m.placements(limit=40))
    assert len(set(listed)) == 40 and {len(each) for each in listed} == {m.solve().count}
    assert list(m.placements(limit=13)) == listed[:13]
