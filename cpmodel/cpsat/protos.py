"""Small operations on a model that OR-Tools offers only through its protocol buffer.

Variables and constraints are named by their index. The literal ~i is "not variable i".
"""

from contextlib import suppress
from itertools import chain, islice, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from google.protobuf import text_format
from ortools.sat.cp_model_pb2 import CpModelProto
from ortools.sat.python import cp_model

from cpmodel.board.arrays import Ints
from cpmodel.errors import InputError


def variable_count(model: cp_model.CpModel) -> int:
    return len(model.proto.variables)


def constraint_count(model: cp_model.CpModel) -> int:
    return len(model.proto.constraints)


def remove_constraint(model: cp_model.CpModel, index: int) -> None:
    """Make a constraint always hold. It keeps its place, so that the others keep their indices."""
    constraint = model.proto.constraints[index]
    if constraint.has_interval():  # Other constraints refer to an interval, so make it absent.
        constraint.clear_name()
        constraint.enforcement_literal.clear()
        constraint.enforcement_literal.append(model.new_constant(0).index)
    else:
        constraint.parse_text_format("")


def make_constraints_explicit(model: cp_model.CpModel) -> None:
    """Turn the assumptions, and any domain of the objective, into ordinary constraints."""
    proto = model.proto
    for literal in proto.assumptions:
        proto.constraints.add().bool_and.literals.append(literal)
    proto.assumptions.clear()
    if proto.has_objective() and len(proto.objective.domain):
        parts = proto.objective.vars, proto.objective.coeffs, proto.objective.domain
        add_linear(model, "the domain of the objective", *map(list, parts))
        proto.objective.domain.clear()


def drop_empty_fields(model: cp_model.CpModel) -> None:
    """Merely reading an absent field creates it, and a debugger reads them all. Undo that."""
    for name, contents in (
        ("objective", "vars"),
        ("floating_point_objective", "vars"),
        ("solution_hint", "vars"),
        ("symmetry", "permutations"),
    ):
        field = getattr(model.proto, name)
        if not len(getattr(field, contents)) and not str(field):
            getattr(model.proto, f"clear_{name}")()


def require_valid(model: cp_model.CpModel) -> None:
    """Raise an InputError if CP-SAT would reject the model."""
    proto = model.proto
    # objective.py rewrites fractions and negated variables, so CP-SAT never sees them.
    is_rewritten = proto.has_floating_point_objective()
    if not (is_rewritten or model.validate()):
        return
    if is_rewritten or (proto.has_objective() and min(proto.objective.vars, default=0) < 0):
        model = model.clone()
        clear_objective(model)
    if fault := model.validate():
        raise InputError(f"CP-SAT rejects the model or a parameter: {fault}")


def with_safe_reservoirs(model: cp_model.CpModel) -> cp_model.CpModel:
    """A copy in which a new variable stands for each negated active literal of a reservoir.

    CP-SAT can abort the interpreter on such a literal, whatever its parameters are.
    """
    copy = model.clone()
    for index in range(constraint_count(model)):
        constraint = copy.proto.constraints[index]
        if not constraint.has_reservoir():
            continue
        literals = constraint.reservoir.active_literals
        for position, literal in enumerate(list(literals)):
            if literal < 0:
                literals[position] = copy.new_bool_var("").index
                add_exactly_one(copy, [literals[position], ~literal])
    return copy


def add_linear(
    model: cp_model.CpModel, name: str, variables: list[int], factors: list[int], domain: list[int]
) -> None:
    """Require the total of the variables, each times its factor, to lie in `domain`."""
    constraint = model.proto.constraints.add()
    constraint.name = name
    linear = constraint.linear
    linear.vars.extend(variables)
    linear.coeffs.extend(factors)
    linear.domain.extend(domain)


def add_clause(model: cp_model.CpModel, literals: list[int]) -> None:
    """At least one of `literals` is true."""
    model.proto.constraints.add().bool_or.literals.extend(literals)


def add_exactly_one(model: cp_model.CpModel, literals: list[int]) -> None:
    model.proto.constraints.add().exactly_one.literals.extend(literals)


def clear_objective(model: cp_model.CpModel) -> None:
    model.proto.clear_objective()
    model.proto.clear_floating_point_objective()


def narrow(model: cp_model.CpModel, index: int, low: int, high: int) -> None:
    """Remove the values outside low..high from the domain of a variable."""
    domain = model.proto.variables[index].domain
    before = cp_model.Domain.from_flat_intervals(list(domain))
    after = before.intersection_with(cp_model.Domain(low, high))
    domain.clear()
    domain.extend(after.flattened_intervals())


def hinted_true(model: cp_model.CpModel, count: int) -> Ints:
    """Those of the first `count` variables whose hint is 1. The model must have a hint."""
    hint = model.proto.solution_hint
    variables, values = (np.fromiter(each, int) for each in (hint.vars, hint.values))
    return np.unique(variables[(variables >= 0) & (variables < count) & (values == 1)])


def set_hint(model: cp_model.CpModel, solution: Ints) -> None:
    """Make `solution`, which has the values of the first variables, the model's only hint."""
    model.proto.clear_solution_hint()
    model.proto.solution_hint.vars.extend(range(len(solution)))
    model.proto.solution_hint.values.extend(solution.tolist())


class Imprint:
    """A record of a model without a name, by which to tell later whether it has changed."""

    def __init__(self, model: cp_model.CpModel) -> None:
        self._outline, self._bytes = _outline(model), _as_bytes(model)

    def matches(self, model: cp_model.CpModel) -> bool:
        """Whether `model` is the recorded one, apart from its name, hints and search strategies."""
        if _outline(model) != self._outline:
            return False
        if has_advice(model):
            model = model.clone()
            model.proto.clear_solution_hint()
            model.proto.search_strategy.clear()
        name = CpModelProto(name=model.proto.name).SerializeToString()  # It is the first field.
        return _as_bytes(model) == name + self._bytes

    def edits(self, model: cp_model.CpModel) -> set[str]:
        """The name of each recorded variable or constraint that `model` has changed or lost."""
        recorded, message = CpModelProto.FromString(self._bytes), as_message(model)
        del message.variables[len(recorded.variables) :]
        del message.constraints[len(recorded.constraints) :]
        for each in (recorded, message):
            for field in ("name", "objective", "floating_point_objective", "solution_hint"):
                each.ClearField(field)
        if message == recorded:  # This is far quicker than comparing them one by one.
            return set()
        variables = zip_longest(recorded.variables, message.variables)
        constraints = zip_longest(recorded.constraints, message.constraints)
        return {before.name for before, now in chain(variables, constraints) if before != now}


def _outline(model: cp_model.CpModel) -> tuple[int, list[int] | None]:
    """Most changes show in this, which is far quicker to compare than the whole model."""
    proto = model.proto
    first_costs = list(islice(proto.objective.coeffs, 100)) if proto.has_objective() else None
    return constraint_count(model), first_costs


def as_message(model: cp_model.CpModel) -> CpModelProto:
    """A copy as an ordinary protocol buffer, which is far quicker to read than OR-Tools' own."""
    return CpModelProto.FromString(_as_bytes(model))


def _as_bytes(model: cp_model.CpModel) -> bytes:
    """OR-Tools gives a model's bytes only through a file. Failing that, its text will do."""
    with suppress(OSError), TemporaryDirectory() as folder:
        file = Path(folder, "model.pb")
        if model.export_to_file(str(file)):
            return file.read_bytes()
    return text_format.Parse(str(model.proto), CpModelProto()).SerializeToString()


def has_advice(model: cp_model.CpModel) -> bool:
    """Whether the model has a hint or a search strategy."""
    return model.proto.has_solution_hint() or len(model.proto.search_strategy) > 0


def constraints_not_of(model: cp_model.CpModel, kinds: set[str]) -> list[int]:
    """The indices of the constraints that are neither of these kinds nor empty."""
    found = (constraint.WhichOneof("constraint") for constraint in as_message(model).constraints)
    return [index for index, kind in enumerate(found) if kind and kind not in kinds]


def inner_bound(model: cp_model.CpModel, bound: float) -> int | None:
    """A bound that CP-SAT reported as a double, in its own whole numbers, if that is exact."""
    objective = model.proto.objective
    with_offset = bound / (objective.scaling_factor or 1)
    if not max(abs(with_offset), abs(objective.offset)) < 2**40:
        return None
    return round(float(with_offset - objective.offset))
