"""The model as text for other solvers. The variable of square (2, 3) is named x_2_3.

CP-SAT's own `export_to_file("m.lp")` would write a binary protocol buffer, so LP is written here.
"""

import math
import re
import warnings
from collections.abc import Iterator
from typing import Any

from ortools.sat.python import cp_model

from cpmodel.cpsat import protos
from cpmodel.cpsat.building.board_model import BoardModel
from cpmodel.cpsat.calling.attempts import narrow_the_helpers
from cpmodel.cpsat.constraints import (
    LinearRow,
    as_row,
    describe,
    kind_of,
    with_big_m,
    written_terms,
)
from cpmodel.cpsat.objective import take_objective
from cpmodel.errors import InputError
from cpmodel.stopping.deadline import Deadline
from cpmodel.wording import distinct

LONGEST_NAME = 80  # CBC refuses a name of over 100 characters, and we may add a suffix.
# Solvers take 0.00001 for 0. Times a big M of this size, that is enough to break a constraint.
LARGEST_SAFE_M = 10**5

# What a reader of LP files would take for a number, an exponent or a keyword.
_RESERVED = re.compile(
    r"\d|e(\d|$)|inf|nan|(bin(ary|aries)?|bounds?|end|free|gen(erals?)?|int(egers?)?|"
    r"m(ax|in)(imi[sz]e|imum)?|semis?|sos|st|subject|such|lazy|user)$",
    re.IGNORECASE,
)


def model_text(written: BoardModel, format: str) -> str:
    """The model as "lp" (CPLEX LP) or "cpsat" (a CpModelProto). This changes `written.model`."""
    if format == "lp":
        return _lp_text(written)
    for variable, name in zip(written.model.proto.variables, written.names(), strict=True):
        variable.name = name
    return str(written.model.proto)


def _lp_text(written: BoardModel) -> str:
    model = written.model
    protos.make_constraints_explicit(model)
    narrow_the_helpers(model, len(written.graph), Deadline(10))  # A big M comes from the domains.
    sense, title, goal = _goal(written)
    rows = list(_rows(written))
    if not protos.variable_count(model):
        model.new_bool_var("nothing")  # Readers need a variable and a constraint.
    rows = rows or [("empty", LinearRow({}, 0, 0))]

    # SCIP refuses a boolean that is declared but never used.
    used = set(goal).union(*(row.terms for _, row in rows))
    goal |= {index: 0 for index in range(protos.variable_count(model)) if index not in used}

    names = _lp_names(written.names())
    title, *labels = _lp_names([title, *(label for label, _ in rows)])
    lines = [sense, f" {title}: {_sum(goal, names)}", "Subject To"]
    for label, (_, row) in zip(labels, rows, strict=True):
        lines += [f" {label}: {_sum(row.terms, names)} {sign} {end}" for sign, end in row.sides()]
    return "\n".join([*lines, *_declarations(model, names), "End", ""])


def _goal(written: BoardModel) -> tuple[str, str, dict[int, Any]]:
    """The objective's sense, its name and its terms."""
    objective = take_objective(written.model)
    if objective is None:
        return "Maximize", "objective", {}
    gains: dict[int, Any] = dict(enumerate(objective.gains.tolist()))
    if objective.is_rounded:
        gains = {index: gain / objective.unit for index, gain in objective.unrounded.items()}
    terms = {i: objective.as_number(gain * objective.factor) for i, gain in gains.items() if gain}
    if objective.constant:  # GLPK refuses a constant and CBC misreads it, so it gets a variable.
        one = written.model.new_int_var(1, 1, "constant")
        terms[one.index] = objective.as_number(objective.constant)
    sense = "Maximize" if objective.factor > 0 else "Minimize"
    title = "bishops" if objective.counts_bishops(len(written.graph)) else "objective"
    return sense, title, terms


def _rows(written: BoardModel) -> Iterator[tuple[str, LinearRow]]:
    """Every constraint as rows that each make one comparison, with names that may still clash."""
    message, graph = protos.as_message(written.model), written.graph
    board_names = [f"diagonal_{line}" for line in range(graph.diagonal.max(initial=-1) + 1)]
    board_names += [f"anti_{line}" for line in range(graph.anti.max(initial=-1) + 1)]
    board_names += [f"fixed_{row}_{column}" for row, column in written.board.fixed]
    for index, constraint in enumerate(message.constraints):
        name = constraint.name or f"c{index - written.built_constraint_count + 1}"
        if index < len(board_names):
            name = board_names[index]
        row, conditions = as_row(constraint, message), constraint.enforcement_literal
        if row is None and kind_of(constraint):
            what = f"the constraint {name!r} ({kind_of(constraint)})"
            if not constraint.name:
                what = describe(message, index, written.built_constraint_count, written.names())
            raise InputError(f"LP cannot express {what}; export to .pbtxt instead")
        if row is None:
            continue
        if conditions:
            for side, big_m in with_big_m(row, conditions, message):
                _warn_if_large(name, big_m)
                yield name, side
        elif row.low == row.high:
            yield name, row
        else:
            sides = row._replace(high=math.inf), row._replace(low=-math.inf)
            yield from ((name, side) for side in sides if side.sides())


def _warn_if_large(name: str, big_m: int) -> None:
    if big_m > LARGEST_SAFE_M:
        warnings.warn(
            f"the constraint {name!r} needs a big M of {big_m:,}, with which an LP solver may "
            "give a wrong answer; give its variables narrower domains",
            RuntimeWarning,
            stacklevel=6,
        )


def _declarations(model: cp_model.CpModel, names: list[str]) -> list[str]:
    bounds, integers, booleans = [], [], []
    for name, variable in zip(names, model.proto.variables, strict=True):
        low, *gaps, high = variable.domain
        if gaps:
            raise InputError(f"LP cannot express the gaps in the domain of the variable {name!r}")
        if (low, high) == (0, 1):
            booleans.append(name)
        else:
            integers.append(name)
            bounds.append(f" {low} <= {name} <= {high}")
    lines = ["Bounds", *bounds, "General", f" {_wrapped(integers)}"] if integers else []
    return lines + (["Binary", f" {_wrapped(booleans)}"] if booleans else [])


def _lp_names(names: list[str]) -> list[str]:
    """Users' names in letters, digits and underscores alone, and each different from the rest."""
    stems = (re.sub(r"\W", "_", name[:LONGEST_NAME], flags=re.ASCII) for name in names)
    return distinct((f"_{stem}" if _RESERVED.match(stem) else stem for stem in stems), "{}__{}")


def _sum(terms: dict[int, Any], names: list[str]) -> str:
    return _wrapped(written_terms(terms or {0: 0}, names))


def _wrapped(words: list[str]) -> str:
    """Eight to a line, since readers limit the length of a line."""
    return "\n  ".join(" ".join(words[start : start + 8]) for start in range(0, len(words), 8))
