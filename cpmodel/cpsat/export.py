"""The model as text for other solvers. The variable of square (2, 3) is named x_2_3."""

import math
import re
from collections.abc import Iterator
from typing import Any

from cpmodel.board.arrays import as_tuples
from cpmodel.cpsat.constraints import Row, as_row, count_of, describe, kind_of, reach, spelled
from cpmodel.cpsat.model import variable_name
from cpmodel.cpsat.objective import take_objective
from cpmodel.cpsat.problem import Problem
from cpmodel.errors import InputError

# What a reader of LP files would take for a number, an exponent or a keyword.
_RESERVED = re.compile(
    r"\d|e(\d|$)|inf|nan|(bin(ary|aries)?|bounds?|end|free|gen(erals?)?|int(egers?)?|"
    r"m(ax|in)(imi[sz]e|imum)?|semis?|sos|st|subject|such|lazy|user)$",
    re.IGNORECASE,
)


def variable_names(problem: Problem) -> list[str]:
    """Those of the squares, then the user's own, or for a nameless one its number."""
    variables, squares = problem.model.proto.variables, as_tuples(problem.graph.squares)
    own = [variables[i].name or f"v{i}" for i in range(len(squares), len(variables))]
    return [*map(variable_name, squares), *own]


def model_text(problem: Problem, format: str) -> str:
    """This changes `problem.model`, though not its meaning."""
    return _lp_text(problem) if format == "lp" else _cpsat_text(problem)


def _cpsat_text(problem: Problem) -> str:
    """CP-SAT's text format, a CpModelProto."""
    for variable, name in zip(problem.model.proto.variables, variable_names(problem), strict=True):
        variable.name = name
    return str(problem.model.proto)


def _lp_text(problem: Problem) -> str:
    """The CPLEX LP format. CP-SAT's `export_to_file("m.lp")` would write binary protobuf."""
    proto = problem.model.proto
    names = _for_lp(variable_names(problem)) or ["nothing"]  # Readers need a variable.
    objective = take_objective(problem.model)
    counts = objective is not None and objective.counts_bishops(len(problem.graph))
    labels, rows = zip(("bishops" if counts else "objective", None), *_rows(problem), strict=True)
    labels = tuple(_for_lp(list(labels)))

    def total(terms: dict[int, Any]) -> str:
        return _wrapped(spelled(terms or {0: 0}, names))

    goal, sense = total({}), "Maximize"
    if objective:
        sense = "Maximize" if objective.scale < 0 else "Minimize"
        goal = total(
            {i: objective.as_number(cost * objective.scale) for i, cost in objective.costs.items()}
        )
        if offset := objective.as_number(objective.offset * objective.scale):
            goal += f" {'-' if offset < 0 else '+'} {abs(offset)}"
    lines = [sense, f" {labels[0]}: {goal}", "Subject To"]
    for label, row in zip(labels[1:], rows[1:], strict=True):
        assert row is not None
        lines += [f" {label}: {total(row.terms)} {sign} {end}" for sign, end in row.sides()]
    if len(rows) == 1:
        lines.append(f" empty: 0 {names[0]} = 0")

    bounds: list[str] = []
    binary: list[str] = []
    general: list[str] = []
    for name, variable in zip(names, proto.variables, strict=False):
        low, *gaps, high = variable.domain
        if gaps:
            raise InputError(f"LP cannot express the gaps in the domain of the variable {name!r}")
        (binary if (low, high) == (0, 1) else general).append(name)
        if (low, high) != (0, 1):
            bounds.append(f" {low} <= {name} <= {high}")
    if general:
        lines += ["Bounds", *bounds, "General", f" {_wrapped(general)}"]
    return "\n".join(
        [*lines, "Binary", f" {_wrapped(binary if binary or general else names)}", "End", ""]
    )


def _rows(problem: Problem) -> Iterator[tuple[str, Row]]:
    """Each with one side, and with a name that may still clash."""
    proto, graph = problem.model.proto, problem.graph
    ours = [
        f"{kind}_{number}"
        for kind, lines in (("diagonal", graph.diagonal), ("anti", graph.anti))
        for number in range(lines.max(initial=-1) + 1)
    ] + [f"fixed_{row}_{column}" for row, column in problem.board.fixed]
    for index, constraint in enumerate(proto.constraints):
        name = constraint.name or (
            ours[index] if index < len(ours) else f"c{index - problem.built_constraint_count + 1}"
        )
        if (row := as_row(constraint, proto.variables)) is None:
            if not kind_of(constraint):
                continue
            what = f"the constraint {constraint.name!r} ({kind_of(constraint)})"
            if not constraint.name:
                what = describe(
                    index - problem.built_constraint_count + 1,
                    constraint,
                    proto.variables,
                    variable_names(problem),
                )
            raise InputError(f"LP cannot express {what}; export to .pbtxt instead")
        conditions = list(constraint.enforcement_literal)
        if row.low == row.high and not conditions:
            yield name, row
            continue
        for side in (row._replace(high=math.inf), row._replace(low=-math.inf)):
            if side.sides():
                yield name, _only_if(side, conditions, proto.variables) if conditions else side
    for literal in proto.assumptions:
        yield "assumption", count_of([literal], 1, 1)


def _only_if(row: Row, conditions: list[int], variables: Any) -> Row:
    """Each false condition moves the row's one side as far as its terms can reach: a big M."""
    least, most = reach(row.terms, variables)
    big = int(max(0, row.low - least) if math.isfinite(row.low) else min(0, row.high - most))
    false = count_of([~literal for literal in conditions], 0, 0)
    terms = dict(row.terms)
    for index, factor in false.terms.items():
        terms[index] = terms.get(index, 0) + big * factor
    return Row(terms, row.low + big * false.low, row.high + big * false.low)


def _for_lp(names: list[str]) -> list[str]:
    """Users' names in letters, digits and underscores alone, and each different from the rest."""
    uses: dict[str, int] = {}
    for given in names:
        name = stem = re.sub(r"\W", "_", given[:200], flags=re.ASCII)
        if _RESERVED.match(name):
            name = stem = f"_{name}"
        while name in uses:
            uses[stem] += 1
            name = f"{stem}__{uses[stem]}"
        uses[name] = 1
    return list(uses)


def _wrapped(words: list[str]) -> str:
    """Eight to a line, since readers cap the length of one."""
    return "\n  ".join(" ".join(words[start : start + 8]) for start in range(0, len(words), 8))
