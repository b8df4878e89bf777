"""The model of model.py, written straight into the proto: many times quicker, and without names."""

from collections.abc import Iterable

from ortools.sat.python import cp_model

from cpmodel.graph.lines import Graph


def write_model(model: cp_model.CpModel, graph: Graph, fixed: Iterable[int] = ()) -> None:
    """Variable i says that square i of `graph` holds a bishop. `model` must be empty."""
    proto = model.proto

    template = cp_model.CpModel()
    template.new_bool_var("")
    proto.variables.extend([template.proto.variables[0]] * len(graph))

    for squares in graph.lines():
        proto.constraints.add().at_most_one.literals.extend(squares)

    for square in fixed:
        proto.constraints.add().bool_and.literals.append(square)

    # The proto only minimises, so the sum is negated and scaled back.
    proto.objective.vars.extend(range(len(graph)))
    proto.objective.coeffs.extend([-1] * len(graph))
    proto.objective.scaling_factor = -1
