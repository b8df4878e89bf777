"""The fast twin of model.py and named_rules.py, which writes straight into the protocol buffer.

It makes no Python object for each variable, and gives the variables no names. At 200×200 that is
about twenty times as fast. tests/cpsat/test_model.py holds the two builders equal.
"""

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board import FIXED, Board
from cpmodel.board.arrays import Ints
from cpmodel.cpsat.objective import divide_objective, scale_to_whole_numbers
from cpmodel.cpsat.protos import add_linear
from cpmodel.graph.lines import Graph
from cpmodel.graph.symmetry import image_of
from cpmodel.rules import Rules
from cpmodel.stopping.deadline import Deadline

BOOLEANS_AT_ONCE = 32


def build_in_bulk(
    board: Board, graph: Graph, rules: Rules, held: Ints, deadline: Deadline
) -> cp_model.CpModel:
    """The model of the squares in `graph`. Variable i says that its square i holds a bishop.

    `held` has the bishops that stand outside the model, and use up room in their rows and columns.
    """
    model = _boolean_model(len(graph))
    rows, columns = graph.squares.T

    for line in deadline.guard(graph.lines()):
        model.proto.constraints.add().at_most_one.literals.extend(line)

    for square in np.flatnonzero(board.squares[rows, columns] == FIXED).tolist():
        model.proto.constraints.add().bool_and.literals.append(square)

    for name, most, axis in (("per_row", rules.per_row, 0), ("per_column", rules.per_column, 1)):
        if most is not None:
            taken = np.bincount(held[:, axis], minlength=board.shape[axis]).tolist()
            for group in deadline.guard(graph.along(axis)):
                room = most - taken[graph.squares[group[0], axis]]
                domain = [cp_model.INT_MIN, min(room, len(group))]
                add_linear(model, name, group, [1] * len(group), domain)

    if rules.symmetry:
        _add_symmetry(model, board, graph, rules.symmetry, deadline)

    if not rules.has_weights:
        _maximize(model, list(range(len(graph))), [1] * len(graph))
    else:
        weights, scale = scale_to_whole_numbers(rules.weights_at(graph.squares), deadline)
        variables = np.flatnonzero(weights).tolist()
        _maximize(model, variables, [weights[variable] for variable in variables])
        divide_objective(model, scale)
    return model


def _boolean_model(count: int) -> cp_model.CpModel:
    """A model with `count` booleans and nothing else."""
    model, block = cp_model.CpModel(), cp_model.CpModel()
    for _ in range(BOOLEANS_AT_ONCE):
        block.new_bool_var("")
    for _ in range(count // BOOLEANS_AT_ONCE):
        model.proto.merge_from(block.proto)
    for _ in range(count % BOOLEANS_AT_ONCE):
        model.new_bool_var("")
    return model


def _add_symmetry(
    model: cp_model.CpModel, board: Board, graph: Graph, symmetry: str, deadline: Deadline
) -> None:
    rows, columns = graph.squares.T
    variable_at = np.full(board.shape, -1, np.int32)
    variable_at[rows, columns] = np.arange(len(graph))
    images = variable_at[image_of(rows, columns, symmetry, board.shape)]
    for variable, image in deadline.guard(enumerate(images.tolist())):
        if image < 0:  # The image can take no bishop.
            add_linear(model, "symmetry", [variable], [1], [0, 0])
        elif image > variable:
            add_linear(model, "symmetry", [variable, image], [1, -1], [0, 0])
        elif image < variable:
            add_linear(model, "symmetry", [image, variable], [-1, 1], [0, 0])


def _maximize(model: cp_model.CpModel, variables: list[int], weights: list[float]) -> None:
    if weights and isinstance(weights[0], float):
        model.proto.floating_point_objective.vars.extend(variables)
        model.proto.floating_point_objective.coeffs.extend(weights)
        model.proto.floating_point_objective.maximize = True
    else:
        # The protocol buffer only minimises, so it holds the negated sum and a factor of -1.
        model.proto.objective.vars.extend(variables)
        model.proto.objective.coeffs.extend([-int(weight) for weight in weights])
        model.proto.objective.scaling_factor = -1
