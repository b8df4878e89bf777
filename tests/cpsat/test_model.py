import pytest
from helpers import empty, problems
from hypothesis import example, given, settings

from cpmodel import Board, Rules, solve
from cpmodel.cpsat.building import board_model
from cpmodel.cpsat.building.bulk import build_in_bulk
from cpmodel.cpsat.model import build_model
from cpmodel.cpsat.named_rules import add_rules
from cpmodel.graph.lines import whole_graph
from cpmodel.stopping.deadline import NO_DEADLINE


def test_variables_are_named_after_their_squares():
    _, has_bishop = build_model(Board.parse(".H\nB."))
    assert {at: x.name for at, x in has_bishop.items()} == {
        (0, 0): "x_0_0",
        (1, 0): "x_1_0",
        (1, 1): "x_1_1",
    }


def as_text(model):
    for variable in model.proto.variables:
        variable.name = ""
    return str(model.proto).replace("  offset: -0\n", "")


@settings(max_examples=150)
@given(problems())
@example((empty(2), Rules(weights=[[1 / 3, 0], [1e5, -2]])))
def test_the_bulk_builder_writes_the_very_same_model(case):
    board, rules = case
    model, has_bishop = build_model(board)
    add_rules(model, has_bishop, board, rules)
    graph = whole_graph(board)
    assert list(map(list, has_bishop)) == graph.squares.tolist()
    if has_bishop:  # Without any variable, the objective is a constant.
        assert as_text(model) == as_text(
            build_in_bulk(board, graph, rules, graph.squares[:0], NO_DEADLINE)
        )


@pytest.mark.parametrize("rules", [None, Rules(per_row=1)])
def test_the_default_engine_builds_with_model_py_up_to_1000_squares(rules, monkeypatch):
    built = []

    def watched(board):
        built.append(board.usable_count)
        return build_model(board)

    monkeypatch.setattr(board_model, "build_model", watched)
    for columns in (100, 101):
        assert solve(empty(10, columns), rules=rules).status == "optimal"
    assert built == [1000]
