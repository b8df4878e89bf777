from helpers import boards
from hypothesis import given

from cpmodel import BishopModel, Board
from cpmodel.cpsat.model import build_model


def test_variables_are_named_after_their_squares():
    _, has_bishop = build_model(Board.parse(".H\nB."))
    assert {at: x.name for at, x in has_bishop.items()} == {
        (0, 0): "x_0_0",
        (1, 0): "x_1_0",
        (1, 1): "x_1_1",
    }


@given(boards(most=(6, 6)))
def test_the_bulk_builder_writes_the_very_same_model(board):
    (model, has_bishop), bulk = build_model(board), BishopModel(board)
    assert list(has_bishop) == list(bulk.has_bishop)
    for variable in model.proto.variables:
        variable.name = ""
    if has_bishop:  # Without any, the objective is a constant.
        assert str(model.proto).replace("  offset: -0\n", "") == str(bulk.model.proto)
