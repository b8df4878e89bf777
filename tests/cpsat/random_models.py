"""Solves random models with every kind of constraint, for test_parameters.py to run as a child.

Each answer is compared with that of a brute force. It prints the kinds that it used.
"""

from itertools import islice
from random import Random
from unittest.mock import patch

from oracle import Oracle
from ortools.sat.python import cp_model

from cpmodel import BishopModel, Rules, random_board
from cpmodel.cpsat import parameters
from cpmodel.cpsat.search import quick_steps, route, whole_model


def constraint_makers(model, booleans, random):
    """For each kind of constraint, a function that adds one. Variables repeat on purpose."""
    integers = [model.new_int_var(0, 3, "") for _ in range(4)]

    def literals(count=3):
        return [random.choice([x, ~x]) for x in random.choices(booleans, k=count)]

    def numbers(count=3):
        return random.choices(integers, k=count)

    def intervals():
        return [
            model.new_optional_fixed_size_interval_var(start, 2, present, "")
            for start, present in zip(numbers(), literals(), strict=True)
        ]

    def arcs():
        pairs = [(a, b) for a in range(3) for b in range(3) if a != b]
        return [(*pair, literal) for pair, literal in zip(pairs, literals(6), strict=True)]

    def linear():
        total = sum(random.randint(-3, 3) * x for x in literals() + numbers(2))
        return model.add(random.choice([total <= 2, total == 1, total != 0]))

    def sometimes(constraint):
        return constraint.only_enforce_if(literals(random.randint(0, 2)))

    return {
        "at_most_one": lambda: sometimes(model.add_at_most_one(literals())),
        "bool_and": lambda: sometimes(model.add_bool_and(literals(1))),
        "bool_or": lambda: sometimes(model.add_bool_or(literals())),
        "exactly_one": lambda: sometimes(model.add_exactly_one(literals())),
        "linear": lambda: sometimes(linear()),
        "lin_max": lambda: model.add_max_equality(*numbers(1), literals()),
        "all_diff": lambda: model.add_all_different(numbers(2)),
        "automaton": lambda: model.add_automaton(
            literals(), 0, [0, 1], [(0, 0, 0), (0, 1, 1), (1, 0, 0)]
        ),
        "bool_xor": lambda: model.add_bool_xor(literals()),
        "circuit": lambda: model.add_circuit(arcs()),
        "cumulative": lambda: model.add_cumulative(intervals(), [1, 2, 1], 2),
        "element": lambda: model.add_element(*numbers(1), literals(4), *literals(1)),
        "int_div": lambda: model.add_division_equality(*numbers(2), 2),
        "int_mod": lambda: model.add_modulo_equality(*numbers(2), 3),
        "int_prod": lambda: model.add_multiplication_equality(*numbers(1), literals(2)),
        "interval": intervals,
        "inverse": lambda: model.add_inverse(integers[:2], integers[2:]),
        "no_overlap": lambda: model.add_no_overlap(intervals()),
        "no_overlap_2d": lambda: model.add_no_overlap_2d(intervals(), intervals()),
        # Negated literals can abort OR-Tools' defaults; random_reservoirs.py covers those.
        "reservoir": lambda: model.add_reservoir_constraint_with_active(
            numbers(), [2, -1, 2], [booleans[0], model.new_bool_var(""), True], 0, 2
        ),
        "routes": lambda: model.add_multiple_circuit(arcs()),
        "table": lambda: model.add_allowed_assignments(literals(2), [(0, 1), (1, 0), (1, 1)]),
    }


def only_the_full_lp(search):
    """Other steps settle so small a model first. This gives every kind these parameters too."""
    search.always(quick_steps.bound_by_counting)
    part = search.always(whole_model.build_the_whole_model)
    whole_model.call_once(part, search.request, search.best, parameters.any_placement(1))
    whole_model.hint_at_the_incumbent(part, search.best)
    for settings in (parameters.with_a_full_lp(2), parameters.FULL_LP):
        whole_model.call_once(part, search.request, search.best, settings)


def check(seed, kinds):
    random = Random(seed)
    rules = random.choice([None, Rules(per_row=1, per_column=1), Rules(symmetry="mirror")])
    m = BishopModel(random_board(4, usable=0.8, seed=seed), rules=rules)
    makers = constraint_makers(m.model, list(m.has_bishop.values()), random)
    for kind in kinds:
        makers[kind]()
    if seed % 3 == 0:  # With fractions, the helpers' domains are narrowed before the search.
        m.model.maximize(sum(random.randint(-2, 9) / 4 * x for x in m.has_bishop.values()))

    optimum = Oracle(m.model).optimum()
    is_feasible = optimum is not None
    result = m.solve()
    # Even this board takes the route of large ones.
    with patch.multiple(route, SMALL_BOARD=-1, QUICK_TO_LOAD=-1):
        sifted = m.solve() if seed % 6 < 3 else result
    with patch.object(route, "choose_route", lambda *_: only_the_full_lp):
        bounded = m.solve()
    for each in (result, sifted, bounded):
        assert each.status == ("optimal" if is_feasible else "infeasible"), (seed, kinds)
        if is_feasible:
            value = each.count if each.objective is None else each.objective
            assert value == optimum, (seed, kinds)
    if seed % 3 == 1:
        assert bool(list(islice(m.placements(), 3))) == is_feasible, (seed, kinds)


if __name__ == "__main__":
    every_kind = list(constraint_makers(cp_model.CpModel(), [], None))
    for seed in range(6 * len(every_kind)):
        check(seed, [every_kind[seed // 6]])
    for seed in range(150):  # The kinds that get our own parameters, several at a time.
        check(seed, Random(seed).choices(every_kind[:6], k=4))
    print(*every_kind)
