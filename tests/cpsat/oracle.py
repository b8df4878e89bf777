"""A brute force over a CP-SAT model, in plain Python. It shares no solver with the package."""

import math
from fractions import Fraction
from itertools import combinations

from google.protobuf import text_format
from ortools.sat.cp_model_pb2 import CpModelProto

VARIABLE_FIELDS = {"vars", "literals", "enforcement_literal", "active_literals"}
VARIABLE_FIELDS |= {"f_direct", "f_inverse"}


class Oracle:
    def __init__(self, model):
        self.message = text_format.Parse(str(model.proto), CpModelProto())
        self.domains = [list(variable.domain) for variable in self.message.variables]
        self.constraints = [c for c in self.message.constraints if c.WhichOneof("constraint")]

    def objective(self, values):
        if self.message.HasField("floating_point_objective"):
            given, scale = self.message.floating_point_objective, 1
        else:
            given, scale = self.message.objective, self.message.objective.scaling_factor or 1
        total = sum(Fraction(c) * values[v] for v, c in zip(given.vars, given.coeffs, strict=True))
        return (total + Fraction(given.offset)) * Fraction(scale)

    def optimum(self):
        """The best value of the objective, or None if the model has no solution."""
        maximises = self.message.objective.scaling_factor < 0
        best = max if maximises or self.message.floating_point_objective.maximize else min
        return best(map(self.objective, self.solutions()), default=None)

    def accepts(self, values):
        is_in_domains = all(map(is_in, values, self.domains))
        return is_in_domains and all(self.holds(c, values) for c in self.constraints)

    def solutions(self):
        """Give each variable each value in turn, and test a constraint at its last variable.

        Once the objective's variables have their values, one way to go on is enough.
        """
        scored = [*self.message.objective.vars, *self.message.floating_point_objective.vars]
        due = {index: [] for index in range(len(self.domains))}
        used = set(scored)
        for constraint in self.constraints:
            variables = set(self.variables_in(constraint))
            due[max(variables, default=0)].append(constraint)
            used |= variables
        values = []

        def extend():
            index = len(values)
            if index == len(self.domains):
                yield values.copy()
                return
            domain = self.domains[index]
            for value in range(domain[0], (domain[-1] if index in used else domain[0]) + 1):
                values.append(value)
                found = None
                if is_in(value, domain) and all(self.holds(c, values) for c in due[index]):
                    for found in extend():
                        yield found
                values.pop()
                if found and index > max(scored, default=-1):
                    return

        return extend()

    def variables_in(self, message):
        for field, value in message.ListFields():
            if field.name in VARIABLE_FIELDS:
                yield from (max(index, ~index) for index in value)
            elif field.name.endswith("intervals"):
                for index in value:
                    yield from self.variables_in(self.message.constraints[index])
            elif field.message_type:
                for item in value if field.is_repeated else [value]:
                    yield from self.variables_in(item)

    def holds(self, constraint, values):
        def truths(literals):
            return [values[i] if i >= 0 else 1 - values[~i] for i in literals]

        def total(terms):
            return sum(c * values[v] for v, c in zip(terms.vars, terms.coeffs, strict=True))

        def value(expression):
            return total(expression) + expression.offset

        def span(index):
            """The times that an interval covers, which are none if it is absent."""
            given = self.message.constraints[index]
            times = range(value(given.interval.start), value(given.interval.end))
            return set(times if all(truths(given.enforcement_literal)) else [])

        if not all(truths(constraint.enforcement_literal)):
            return True
        kind = constraint.WhichOneof("constraint")
        c = getattr(constraint, kind)
        true = truths(getattr(c, "literals", []))
        terms = list(map(value, getattr(c, "exprs", [])))
        match kind:
            case "at_most_one":
                return sum(true) <= 1
            case "exactly_one":
                return sum(true) == 1
            case "bool_and":
                return all(true)
            case "bool_or":
                return any(true)
            case "bool_xor":
                return sum(true) % 2 == 1
            case "linear":
                return is_in(total(c), c.domain)
            case "lin_max":
                return value(c.target) == max(terms)
            case "int_prod":
                return value(c.target) == math.prod(terms)
            case "int_div":
                return value(c.target) == int(terms[0] / terms[1])
            case "int_mod":
                return value(c.target) == math.fmod(*terms)
            case "all_diff":
                return len(set(terms)) == len(terms)
            case "element":
                return dict(enumerate(terms)).get(value(c.linear_index)) == value(c.linear_target)
            case "table":
                rows = [c.values[i : i + len(terms)] for i in range(0, len(c.values), len(terms))]
                return (terms in rows) != c.negated
            case "automaton":
                starts = zip(c.transition_tail, c.transition_label, strict=True)
                moves, state = dict(zip(starts, c.transition_head, strict=True)), c.starting_state
                for label in terms:
                    state = moves.get((state, label))
                return state in c.final_states
            case "inverse":
                back = dict(enumerate(values[i] for i in c.f_inverse))
                return all(back.get(values[v]) == i for i, v in enumerate(c.f_direct))
            case "circuit" | "routes":
                arcs = [(a, b) for a, b, on in zip(c.tails, c.heads, true, strict=True) if on]
                return is_a_tour(arcs, {*c.tails, *c.heads}, has_depot=kind == "routes")
            case "interval":
                return value(c.start) + value(c.size) == value(c.end)
            case "no_overlap":
                return not any(a & b for a, b in combinations(map(span, c.intervals), 2))
            case "no_overlap_2d":
                boxes = zip(map(span, c.x_intervals), map(span, c.y_intervals), strict=True)
                return not any(a[0] & b[0] and a[1] & b[1] for a, b in combinations(boxes, 2))
            case "cumulative":
                jobs = list(zip(map(span, c.intervals), map(value, c.demands), strict=True))
                loads = [sum(d for s, d in jobs if t in s) for times, _ in jobs for t in times]
                return max(loads, default=0) <= value(c.capacity)
            case "reservoir":
                times, changes = map(value, c.time_exprs), map(value, c.level_changes)
                events = list(zip(times, changes, truths(c.active_literals), strict=True))
                levels = [sum(d * on for t, d, on in events if t <= now) for now, _, _ in events]
                return all(c.min_level <= level <= c.max_level for level in levels)
        raise NotImplementedError(kind)


def is_in(value, domain):
    return any(low <= value <= high for low, high in zip(domain[::2], domain[1::2], strict=True))


def is_a_tour(arcs, nodes, has_depot):
    """Each node is entered and left once, or a depot at 0 equally often, and all are connected."""
    for node in nodes:
        entered, left = (sum(arc[end] == node for arc in arcs) for end in (1, 0))
        if entered != left or (left != 1 and not (has_depot and node == 0)):
            return False
    moves = [(a, b) for a, b in arcs if a != b]
    reached = {0} if has_depot else {a for a, _ in moves[:1]}
    for _ in nodes:
        reached |= {b for a, b in moves if a in reached}
    return all(a in reached for a, _ in moves)
