"""The model as text for other solvers. The variable of square (2, 3) is named x_2_3."""

from cpmodel.board import Board
from cpmodel.limits import MODEL
from cpmodel.lines import members, whole_graph


def cpsat_text(board: Board) -> str:
    """CP-SAT's text format, a CpModelProto."""
    from cpmodel.sat.open_model import BishopModel

    bishops = BishopModel(board)
    for variable, square in zip(bishops.model.proto.variables, bishops.has_bishop, strict=True):
        variable.name = _name(*square)
    return str(bishops.model.proto)


def lp_text(board: Board) -> str:
    """The CPLEX LP format. CP-SAT's `export_to_file("m.lp")` would write binary protobuf."""
    MODEL.require("cpsat", board)
    graph = whole_graph(board)
    names = [_name(row, column) for row, column in graph.squares.tolist()]
    rules = [
        f" {kind}_{line}: {_joined([names[square] for square in squares], ' + ')} <= 1"
        for kind, lines in (("diagonal", graph.diagonal), ("anti", graph.anti))
        for line, squares in enumerate(members(lines))
    ]
    rules += [f" fixed_{row}_{column}: {_name(row, column)} = 1" for row, column in board.fixed]
    if not names:  # Readers refuse a model with no variable.
        names, rules = ["nothing"], [" empty: nothing = 0"]
    sections = ["Maximize", f" bishops: {_joined(names, ' + ')}", "Subject To", *rules]
    return "\n".join([*sections, "Binary", f" {_joined(names, ' ')}", "End", ""])


def _name(row: int, column: int) -> str:
    return f"x_{row}_{column}"


def _joined(names: list[str], between: str) -> str:
    """Eight to a line, since readers cap the length of one."""
    return f"\n {between}".join(between.join(names[i : i + 8]) for i in range(0, len(names), 8))
