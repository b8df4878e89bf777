"""The CP-SAT model, for the `cpsat` engine and for `BishopModel` alike."""

from ortools.sat.python import cp_model

from cpmodel.lines import Graph, members


def bulk_model(graph: Graph) -> cp_model.CpModel:
    """The model whose variable i says that square i of `graph` holds a bishop.

    It is written into the proto in bulk, since a Python object a square is many times slower.
    """
    model = cp_model.CpModel()
    proto = model.proto

    # One boolean per square.
    template = cp_model.CpModel()
    template.new_bool_var("")
    proto.variables.extend([template.proto.variables[0]] * len(graph))

    # At most one bishop on each line.
    for squares in members(graph.diagonal) + members(graph.anti):
        if len(squares) > 1:
            proto.constraints.add().at_most_one.literals.extend(squares)

    # Maximise the count. The proto only minimises, so the sum is negated and scaled back.
    proto.objective.vars.extend(range(len(graph)))
    proto.objective.coeffs.extend([-1] * len(graph))
    proto.objective.scaling_factor = -1
    return model
