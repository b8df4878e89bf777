"""A variable of another model never stands for one of this model."""

import copy
import inspect

import numpy as np
import pytest
from helpers import empty
from ortools.sat.python import cp_model

from cpmodel import BishopModel, InputError, Rules


def interval(model, start):
    return model.new_fixed_size_interval_var(start, 1, "")


# Each call of a CpModel that takes variables. `x` is one of the model's own, and `y` is on trial.
CALLS = {
    "add": lambda m, x, y: m.add(x <= ~y),
    "add_abs_equality": lambda m, x, y: m.add_abs_equality(x, 2 * y - 1),
    "add_all_different": lambda m, x, y: m.add_all_different(v for v in (x, y)),
    "add_allowed_assignments": lambda m, x, y: m.add_allowed_assignments([x, y], [(0, 1)]),
    "add_assumption": lambda m, x, y: m.add_assumption(lit=~y),
    "add_assumptions": lambda m, x, y: m.add_assumptions([x, y]),
    "add_at_least_one": lambda m, x, y: m.add_at_least_one(x, y),
    "add_at_most_one": lambda m, x, y: m.add_at_most_one({1: x, 2: y}.values()),
    "add_automaton": lambda m, x, y: m.add_automaton([x, y], 0, [0], [(0, 0, 0)]),
    "add_bool_and": lambda m, x, y: m.add_bool_and(~y),
    "add_bool_or": lambda m, x, y: m.add_bool_or(iter([x, y])),
    "add_bool_xor": lambda m, x, y: m.add_bool_xor([x, y]),
    "add_circuit": lambda m, x, y: m.add_circuit([(0, 1, x), (1, 0, y)]),
    "add_cumulative": lambda m, x, y: m.add_cumulative([interval(m, x)], [y], 1),
    "add_decision_strategy": lambda m, x, y: m.add_decision_strategy(
        iter([x, y]), cp_model.CHOOSE_FIRST, cp_model.SELECT_MAX_VALUE
    ),
    "add_division_equality": lambda m, x, y: m.add_division_equality(x, y, 2),
    "add_element": lambda m, x, y: m.add_element(x, [0, y], 0),
    "add_exactly_one": lambda m, x, y: m.add_exactly_one(x, y),
    "add_forbidden_assignments": lambda m, x, y: m.add_forbidden_assignments([y], [(1,)]),
    "add_hint": lambda m, x, y: m.add_hint(y, 1),
    "add_implication": lambda m, x, y: m.add_implication(y, x),
    "add_inverse": lambda m, x, y: m.add_inverse([x], [y]),
    "add_linear_constraint": lambda m, x, y: m.add_linear_constraint(y, 1, 1),
    "add_linear_expression_in_domain": lambda m, x, y: m.add_linear_expression_in_domain(
        y, cp_model.Domain(0, 0)
    ),
    "add_map_domain": lambda m, x, y: m.add_map_domain(x, [y]),
    "add_max_equality": lambda m, x, y: m.add_max_equality(y, [x]),
    "add_min_equality": lambda m, x, y: m.add_min_equality(x, x, y),
    "add_modulo_equality": lambda m, x, y: m.add_modulo_equality(x, y, 2),
    "add_multiple_circuit": lambda m, x, y: m.add_multiple_circuit([(0, 1, x), (1, 0, y)]),
    "add_multiplication_equality": lambda m, x, y: m.add_multiplication_equality(x, [x, y]),
    "add_no_overlap": lambda m, x, y: m.add_no_overlap([interval(m, y)]),
    "add_no_overlap_2d": lambda m, x, y: m.add_no_overlap_2d([interval(m, x)], [interval(m, y)]),
    "add_reservoir_constraint": lambda m, x, y: m.add_reservoir_constraint([y], [1], 0, 1),
    "add_reservoir_constraint_with_active": lambda m, x, y: m.add_reservoir_constraint_with_active(
        [x], [1], [y], 0, 1
    ),
    "maximize": lambda m, x, y: m.maximize(x + y),
    "minimize": lambda m, x, y: m.minimize(0.5 * y),
    "only_enforce_if": lambda m, x, y: m.add(x == 1).with_name("named").only_enforce_if([x, ~y]),
    "OnlyEnforceIf": lambda m, x, y: m.add_bool_or(x).only_enforce_if(x).OnlyEnforceIf(y),
    "presence": lambda m, x, y: m.new_optional_fixed_size_interval_var(x, 1, y, ""),
}


def test_every_call_is_listed():
    assert {name for name in dir(cp_model.CpModel) if name.startswith("add")} <= set(CALLS)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_each_call_refuses_the_variables_of_other_models_and_takes_the_boards_own(call):
    m = BishopModel(empty(3))
    clone, x = m.model.clone(), m.has_bishop[0, 0]
    m.model.new_bool_var("own")
    strangers = [
        BishopModel(empty(3, 4)).has_bishop[1, 1],  # That model itself is gone.
        BishopModel(empty(3)).model.new_bool_var("of an earlier model"),
        cp_model.CpModel().new_bool_var("plain"),
        clone.new_bool_var("made after cloning"),
    ]
    for stranger in strangers:
        with pytest.raises(InputError, match="belongs to another model"):
            call(m.model, x, stranger)
    call(m.model, x, BishopModel(empty(3), rules=Rules(per_row=1)).has_bishop[0, 1])
    assert m.model.validate() == ""


def test_or_tools_own_classes_are_left_alone():
    keys = [BishopModel(empty(side)).has_bishop[0, 0] for side in (3, 4)]
    assert keys[1] in dict.fromkeys(keys)
    assert not inspect.isfunction(vars(cp_model.LinearExpr)["__eq__"])


def test_an_array_of_no_dimensions_is_a_hint_and_an_array_of_variables_is_checked():
    m = BishopModel(empty(3))
    m.model.add_hint(m.has_bishop[0, 0], np.array(1))
    assert list(m.model.proto.solution_hint.values) == [1]
    with pytest.raises(InputError, match="another model"):
        m.model.add_bool_or(np.array([cp_model.CpModel().new_bool_var("")], object))


def test_a_shallow_copy_is_guarded_too():
    with pytest.raises(InputError, match="another model"):
        copy.copy(BishopModel(empty(3)).model).add_bool_or(cp_model.CpModel().new_bool_var(""))


def test_an_interval_of_another_model_is_refused():
    old, m = BishopModel(empty(3)), BishopModel(empty(3))
    theirs, ours = (interval(each.model, each.model.new_int_var(0, 3, "")) for each in (old, m))
    m.model.clone().add_no_overlap([ours])
    with pytest.raises(InputError, match="another model"):
        m.model.add_no_overlap([theirs])


@pytest.mark.parametrize("save", [lambda model: model.clone(), copy.deepcopy])
def test_a_saved_clone_can_be_put_back(save):
    m = BishopModel(empty(4))
    m.model.name = "mine"
    top = m.model.new_int_var(0, 2, "top")
    m.model.add(top == sum(m.has_bishop[0, column] for column in range(4)))
    saved = save(m.model)
    late = m.model.new_bool_var("late")
    m.model = saved
    m.model.new_bool_var("in its place")
    m.model.maximize(top)
    result = m.solve()
    assert (result.value(top), m.model.name) == (2, "mine")
    assert sum(map(result.value, m.has_bishop.values())) == result.count
    for use in (m.model.add_bool_or, result.value):
        with pytest.raises(InputError, match="late"):
            use(late)


def test_a_clone_or_a_name_is_no_change_and_a_saved_clone_keeps_its_rules():
    m = BishopModel(empty(4), rules=Rules(per_row=1))
    saved = m.model.clone()
    saved.name = "saved"
    m.remove("per_row")
    assert m.solve().count == 6
    m.model = saved
    result = m.solve()
    assert (result.count, result.side_constraints, result.rules) == (4, False, Rules(per_row=1))


@pytest.mark.parametrize(("size", "limit", "count"), [(6, 0, 5), (3, 3, 3), (33, 0, 32)])
def test_an_edit_to_a_named_rules_constraint_counts(size, limit, count):
    m = BishopModel(empty(size), rules=Rules(per_row=1, per_column=1))
    constraints = m.model.proto.constraints
    constraints[len(constraints) - 1].linear.domain[1] = limit  # That of the last column.
    result = m.solve()
    assert (result.status, result.count, result.rules) == ("optimal", count, Rules(per_row=1))
