"""Every CP-SAT parameter that we set, each with its reason; and those that users give."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from ortools.sat.python import cp_model

from cpmodel.errors import InputError, quote

# Set last, on every solve. CP-SAT's own handler swallows Ctrl-C, and leaves the next one to kill
# the interpreter.
ALWAYS = {"catch_sigint_signal": False}

# Without these, large coefficients can make CP-SAT call a wrong answer optimal.
EXACT = {
    "absolute_gap_limit": 0.0,  # The default gap is compared in doubles.
    "presolve_inclusion_work_limit": 0,  # It can cut off the optimum: or-tools issue 5293.
}

# The plain problem's LP relaxation is integral, so the aim is one root LP, solved to the end.
ROOT_LP = {
    "linearization_level": 2,
    "add_lp_constraints_lazily": False,
    "root_lp_iterations": 10_000_000,
}

# Where that LP settles the matter, all else costs more time and memory than it saves.
LEAN = {
    **EXACT,
    **ROOT_LP,
    "cp_model_presolve": False,
    "cp_model_probing_level": 0,
    "symmetry_level": 0,
    "use_sat_inprocessing": False,
    "cut_level": 0,
    "num_workers": 1,  # More only burn CPU, and make the placement vary from run to run.
}

# The older propagator needs less memory, and has only the objective to look after.
PLAIN = {**LEAN, "new_linear_propagation": False}

# One quick pass of presolve merges the variables that side constraints make equal.
LIGHT = {
    **LEAN,
    "cp_model_presolve": True,
    "max_presolve_iterations": 1,
    "merge_at_most_one_work_limit": 0,
    "find_big_linear_overlap": False,
}

# Limits on rows make the LP slow and its bound plain counting, which cores find without it.
CORES = {**LIGHT, "linearization_level": 0, "optimize_with_core": True}

# "Can every row be filled?" is pure SAT, whose time swings widely, so several searches race. On
# such boards, keeping fewer clauses and forgetting the last phases each save about a third.
_SAT = {
    **LEAN,
    "linearization_level": 0,
    "clause_cleanup_period": 2_000,
    "clause_cleanup_lbd_bound": 2,
}
FILLING = [_SAT, {**_SAT, "use_phase_saving": False}, {**_SAT, "random_seed": 2}]

# Hard models need presolve and the whole portfolio, which starts at eight workers.
PORTFOLIO = {**EXACT, **ROOT_LP, "num_workers": max(8, os.cpu_count() or 1)}
ONE_WORKER = {**PORTFOLIO, "num_workers": 1}

ENUMERATION = {
    **LEAN,  # With several workers, enumeration repeats some solutions and misses others.
    "enumerate_all_solutions": True,
    "linearization_level": 1,  # Level 2 would put every forbidden placement into the LP.
}

# Presolve alone, to learn which values each variable can still take.
DOMAINS = {
    **LIGHT,
    "stop_after_presolve": True,
    "keep_all_feasible_solutions_in_presolve": True,
    "fill_tightened_domains_in_response": True,
}


def briefly(parameters: Mapping[str, Any], variables: int) -> dict[str, Any]:
    """With a budget that is enough for the root LP. Its unit is about a second of work."""
    return {**parameters, "max_deterministic_time": 1 + variables / 5_000}


def new_solver(parameters: Mapping[str, Any]) -> cp_model.CpSolver:
    solver = cp_model.CpSolver()
    for name, value in {**parameters, **ALWAYS}.items():
        current = _current(solver, name)
        try:
            if isinstance(value, list | tuple):
                current.extend(value)
            else:
                setattr(solver.parameters, name, value)
        except (AttributeError, TypeError):
            raise InputError(f"CP-SAT's parameter {name} cannot be {value!r}") from None
    if solver.parameters.num_search_workers:  # The older name, which must stand alone.
        solver.parameters.num_workers = 0
    return solver


@cache
def parse_parameters(text: str) -> dict[str, Any]:
    """From "name=value,name=value", tried on an empty model. A list's name is given repeatedly."""
    solver = cp_model.CpSolver()
    parameters: dict[str, Any] = {}
    for setting in text.split(","):
        if not (match := re.fullmatch(r"\s*(\w+)\s*=\s*(\S+)\s*", setting)):
            raise InputError(f"expected a parameter such as num_workers=8, not {quote(setting)}")
        name, word = match.groups()
        if hasattr(current := _current(solver, name), "extend"):
            parameters.setdefault(name, []).append(word)
        else:
            parameters[name] = _like(current, word)
    solver = new_solver(parameters)
    solver.parameters.log_search_progress = False
    if solver.solve(cp_model.CpModel()) == cp_model.MODEL_INVALID:
        raise InputError(f"CP-SAT rejects a parameter: {solver.solution_info()}")
    return parameters


def _current(solver: cp_model.CpSolver, name: str) -> Any:
    value = getattr(solver.parameters, name, None)
    if value is None or callable(value) or not name.islower() or name.startswith("_"):
        raise InputError(f"CP-SAT has no parameter {name!r}")
    return value


def _like(current: Any, word: str) -> Any:
    """`word` in the type of `current`; or as it is, for `new_solver` to refuse."""
    if isinstance(current, bool):
        return {"true": True, "1": True, "false": False, "0": False}.get(word.lower(), word)
    if hasattr(current, "__members__"):
        return current.__members__.get(word.upper(), word)
    with suppress(ValueError):
        return type(current)(word)
    return word
