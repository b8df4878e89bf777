"""The model as text for other solvers. The variable of square (2, 3) is named x_2_3.

CP-SAT's own `export_to_file("m.lp")` would write a binary protocol buffer, so LP is written here.
"""

import math
import re
import warnings
from collections.abc import Iterator
from time import perf_counter
from typing import Any

from ortools.sat.python import cp_model

from cpmodel.cpsat import protos
from cpmodel.cpsat.attempts import presolved_domains
from cpmodel.cpsat.constraints import (
    Row,
    as_row,
    count_of,
    describe,
    kind_of,
    range_of,
    variable_names,
    written_terms,
)
from cpmodel.cpsat.objective import take_objective
from cpmodel.cpsat.problem import Problem
from cpmodel.errors import InputError

LONGEST_NAME = 80  # CBC refuses a name of over 100 characters, and we may add a suffix.
# Solvers take 0.00001 for 0. Times a big M of this size, that is enough to break a constraint.
LARGEST_SAFE_M = 10**5

# What a reader of LP files would take for a number, an exponent or a keyword.
_RESERVED = re.compile(
    r"\d|e(\d|$)|inf|nan|(bin(ary|aries)?|bounds?|end|free|gen(erals?)?|int(egers?)?|"
    r"m(ax|in)(imi[sz]e|imum)?|semis?|sos|st|subject|such|lazy|user)$",
    re.IGNORECASE,
)


def model_text(problem: Problem, format: str) -> str:
    """The model as "lp" (CPLEX LP) or "cpsat" (a CpModelProto). This changes `problem.model`."""
    if format == "lp":
        return _lp_text(problem)
    for variable, name in zip(problem.model.proto.variables, variable_names(problem), strict=True):
        variable.name = name
    return str(problem.model.proto)


def _lp_text(problem: Problem) -> str:
    model = problem.model
    protos.make_constraints_explicit(model)
    _tighten_domains(problem)
    sense, title, goal = _goal(problem)
    rows = list(_rows(problem))
    if not protos.variable_count(model):
        model.new_bool_var("nothing")  # Readers need a variable and a constraint.
    rows = rows or [("empty", Row({}, 0, 0))]

    # SCIP refuses a boolean that is declared but never used.
    used = set(goal).union(*(row.terms for _, row in rows))
    goal |= {index: 0 for index in range(protos.variable_count(model)) if index not in used}

    names = _lp_names(variable_names(problem))
    title, *labels = _lp_names([title, *(label for label, _ in rows)])
    lines = [sense, f" {title}: {_sum(goal, names)}", "Subject To"]
    for label, (_, row) in zip(labels, rows, strict=True):
        lines += [f" {label}: {_sum(row.terms, names)} {sign} {end}" for sign, end in row.sides()]
    return "\n".join([*lines, *_declarations(model, names), "End", ""])


def _tighten_domains(problem: Problem) -> None:
    """A big M comes from the domains, so shrink those of the user's variables by presolve."""
    model = problem.model
    if protos.variable_count(model) > len(problem.graph):
        domains = presolved_domains(model, perf_counter() + 10)
        for index in range(len(problem.graph), len(domains)):
            protos.narrow(model, index, *domains[index])


def _goal(problem: Problem) -> tuple[str, str, dict[int, Any]]:
    """The objective's sense, its name and its terms."""
    objective = take_objective(problem.model)
    if objective is None:
        return "Maximize", "objective", {}
    scale = objective.scale
    terms = {index: objective.as_number(cost * scale) for index, cost in objective.costs.items()}
    if objective.offset:  # GLPK refuses a constant here and CBC misreads it, so it gets a variable.
        one = problem.model.new_int_var(1, 1, "constant")
        terms[one.index] = objective.as_number(objective.offset * scale)
    sense = "Maximize" if objective.maximises else "Minimize"
    title = "bishops" if objective.counts_bishops(len(problem.graph)) else "objective"
    return sense, title, terms


def _rows(problem: Problem) -> Iterator[tuple[str, Row]]:
    """Every constraint as rows that each make one comparison, with names that may still clash."""
    model, graph = problem.model, problem.graph
    board_names = [f"diagonal_{line}" for line in range(graph.diagonal.max(initial=-1) + 1)]
    board_names += [f"anti_{line}" for line in range(graph.anti.max(initial=-1) + 1)]
    board_names += [f"fixed_{row}_{column}" for row, column in problem.board.fixed]
    for index, constraint in enumerate(model.proto.constraints):
        name = constraint.name or f"c{index - problem.built_constraint_count + 1}"
        if index < len(board_names):
            name = board_names[index]
        row = as_row(model, index)
        if row is None:
            _refuse_unless_empty(problem, index)
            continue
        conditions = list(constraint.enforcement_literal)
        if row.low == row.high and not conditions:
            yield name, row
            continue
        for side in (row._replace(high=math.inf), row._replace(low=-math.inf)):
            if side.sides():
                yield name, _with_big_m(name, side, conditions, model) if conditions else side


def _refuse_unless_empty(problem: Problem, index: int) -> None:
    kind, name = kind_of(problem.model, index), protos.constraint_name(problem.model, index)
    if kind:
        what = f"the constraint {name!r} ({kind})"
        if not name:
            what = describe(problem, index, variable_names(problem))
        raise InputError(f"LP cannot express {what}; export to .pbtxt instead")


def _with_big_m(name: str, row: Row, conditions: list[int], model: cp_model.CpModel) -> Row:
    """`only_enforce_if` as a row: each false condition moves its bound out of the terms' reach."""
    least, most = range_of(row.terms, model)
    big_m = int(max(0, row.low - least) if math.isfinite(row.low) else min(0, row.high - most))
    if abs(big_m) > LARGEST_SAFE_M:
        warnings.warn(
            f"the constraint {name!r} needs a big M of {abs(big_m):,}, with which an LP solver may "
            "give a wrong answer; give its variables narrower domains",
            RuntimeWarning,
            stacklevel=6,
        )
    # The number of false conditions is the total of these terms, less `false.low`.
    false = count_of([~literal for literal in conditions], 0, 0)
    terms = dict(row.terms)
    for index, factor in false.terms.items():
        terms[index] = terms.get(index, 0) + big_m * factor
    return Row(terms, row.low + big_m * false.low, row.high + big_m * false.low)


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
    uses: dict[str, int] = {}
    for given in names:
        stem = re.sub(r"\W", "_", given[:LONGEST_NAME], flags=re.ASCII)
        if _RESERVED.match(stem):
            stem = f"_{stem}"
        name = stem
        while name in uses:
            uses[stem] += 1
            name = f"{stem}__{uses[stem]}"
        uses[name] = 1
    return list(uses)


def _sum(terms: dict[int, Any], names: list[str]) -> str:
    return _wrapped(written_terms(terms or {0: 0}, names))


def _wrapped(words: list[str]) -> str:
    """Eight to a line, since readers limit the length of a line."""
    return "\n  ".join(" ".join(words[start : start + 8]) for start in range(0, len(words), 8))
