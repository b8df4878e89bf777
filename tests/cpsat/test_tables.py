"""Arrays and DataFrames into a `BishopModel`, and tables out of it."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import all_placements, cpmodel, empty, save

from cpmodel import BishopModel, Board, InputError, Rules, plot_board, solve, verify

BOARD = Board.parse("B.H.\n.W..\n..H.")
COSTS = np.where(BOARD.open_squares, np.arange(12).reshape(3, 4), np.nan)


@pytest.mark.parametrize(
    ("what", "table"),
    [
        (np.s_[0, :], [[1] * 4, [0] * 4, [0] * 4]),
        (np.s_[1:], [[0] * 4, [1] * 4, [1] * 4]),
        (np.s_[[0, 0, 2], -1], [[0, 0, 0, 1], [0] * 4, [0, 0, 0, 1]]),
        (np.nonzero(COSTS > 5), COSTS > 5),
        (COSTS > 5, COSTS > 5),
        (pd.DataFrame(COSTS) > 5, COSTS > 5),
        (COSTS, COSTS),
        (COSTS.tolist(), COSTS),
        (pd.DataFrame(COSTS).astype("Int64"), COSTS),
        (np.where(BOARD.open_squares, COSTS, 0.5), COSTS),
        (np.zeros((3, 4)), np.zeros((3, 4))),
    ],
)
def test_a_total_is_the_sum_over_the_bishops_and_can_be_constrained(what, table):
    def total(placement):
        return sum(np.asarray(table)[square] for square in placement)

    m = BishopModel(BOARD)
    most = max(map(total, all_placements(BOARD)))
    m.model.add(m.total(what) >= int(most))
    result = m.solve()
    assert result.value(m.total(what)) == total(result.placement) == most
    assert result.value(m.total()) == result.count


def test_a_total_with_fractions_is_an_objective_and_leads_the_repr():
    m = BishopModel(BOARD)
    m.model.maximize(m.total(COSTS / 8))
    best = max(sum(COSTS[square] for square in each) for each in all_placements(BOARD)) / 8
    assert f"status='optimal', objective={best}, objective_bound={best}, count=" in repr(m.solve())


@pytest.mark.parametrize(
    ("what", "message"),
    [
        (COSTS.T, "the board's shape"),
        ([[1, 2], [3]], "the board's shape"),
        (COSTS[0], "the board's shape"),
        (np.s_[7, :], "no region"),
        (np.full((3, 4), np.nan), r"\(0, 0\) has NaN"),
        (np.full((3, 4), "x"), "number"),
        (np.ma.masked_equal(np.full((3, 4), -9999), -9999), "has NaN"),
        (pd.DataFrame(COSTS, index=[2.0, 0.0, 1.0]), "out of order"),
        (pd.DataFrame(COSTS, columns=["0", "2", "1", "3"]), "out of order"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(what, message):
    with pytest.raises(InputError, match=message):
        BishopModel(BOARD).total(what)


def test_a_shuffled_frame_is_no_board_and_no_weights():
    frame = pd.DataFrame(np.ones((3, 3), int), index=[0, 2, 1])
    for make in (Board.from_array, lambda table: Rules(weights=table)):
        with pytest.raises(InputError, match="rows are numbered out of order"):
            make(frame)


def test_a_results_table_is_a_placement(tmp_path):
    rules = Rules(weights=COSTS)
    result = solve(BOARD, rules=rules)
    frame = result.to_frame()
    assert list(frame) == ["row", "column", "fixed", "weight"]
    assert (frame["weight"].sum(), frame["fixed"].sum()) == (result.objective, 1)
    assert verify(BOARD, frame[["weight", "column", "row"]].astype(float), rules=rules)
    hinted = BishopModel(BOARD).solve(hint=frame, fix_variables_to_their_hinted_value=True)
    assert hinted.placement == result.placement
    assert f"{result.count} bishops" in plot_board(BOARD, frame).get_title()
    for index in (False, True):
        solve(BOARD).to_frame().to_csv(tmp_path / "bishops.csv", index=index)
        done = cpmodel("verify", save(BOARD, tmp_path / "board.txt"), tmp_path / "bishops.csv")
        assert done.stdout.startswith("legal and maximum")


def test_helpers_go_by_their_names_and_none_is_lost():
    m = BishopModel(empty(2))
    made = [m.model.new_int_var(0, 9, name) for name in ("top", "hub", "hub", "")]
    for value, variable in enumerate(made, 1):
        m.model.add(variable == value)
    m.model.add_bool_or(True)  # OR-Tools makes a variable for this constant.
    result = pickle.loads(pickle.dumps(m)).solve()
    expected = {"top": 1, "hub#5": 2, "hub#6": 3, "#7": 4}
    assert result.helpers == json.loads(result.to_json())["helpers"] == expected
    result = m.solve()
    assert result.value(made) == [1, 2, 3, 4] and result.value({"a": made[0] + 1}) == {"a": 2}
    assert result.value(pd.Series(made[:2], ["a", "b"])).to_dict() == {"a": 1, "b": 2}
    assert sum(result.value(m.has_bishop).values()) == 2 and solve(empty(2)).helpers == {}


def test_verify_names_every_broken_constraint_and_only_those():
    m = BishopModel(empty(3), rules=Rules(per_row=2))
    hub = m.model.new_bool_var("hub")
    m.model.add(m.total(np.s_[:, 0]) <= 1).with_name("left")
    m.model.add(m.total(np.s_[2]) == 0).only_enforce_if(~hub).with_name("needs a hub")
    m.model.add(m.total() + 2 * hub <= 4).with_name("budget")
    m.model.add_forbidden_assignments([m.has_bishop[0, 1]], [(1,)]).with_name("table")
    for placement in all_placements(m.board):
        rows, columns = [row for row, _ in placement], [column for _, column in placement]
        is_broken = {
            "per_row": any(rows.count(row) > 2 for row in rows),
            "left": columns.count(0) > 1,
            "needs a hub": 2 in rows and len(placement) > 2,
            "budget": 2 in rows and len(placement) > 2,
            "table": (0, 1) in placement,
        }
        verdict = m.verify(placement)
        assert set(verdict.faults) == {name for name in is_broken if is_broken[name]}
        assert bool(verdict) == (not any(is_broken.values()))
    assert m.verify(m.solve()) and "attack each other" in str(m.verify([(0, 0), (1, 1)]))


def test_a_result_without_a_placement_cannot_be_verified():
    m = BishopModel(empty(2))
    m.model.add(m.total() >= 9)
    with pytest.raises(InputError, match="no placement"):
        BishopModel(m.board).verify(m.solve())
