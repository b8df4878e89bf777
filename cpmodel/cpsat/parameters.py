"""Every CP-SAT parameter that we set, each with its reason, and the reading of users' own."""

import re
import sys
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from ortools.sat.python import cp_model

from cpmodel.errors import InputError, quote
from cpmodel.machine import usable_cores

# This is set last, on every solve. CP-SAT's own handler swallows Ctrl-C, and leaves the next
# Ctrl-C to kill the interpreter.
ALWAYS = {"catch_sigint_signal": False}

# The default gap is compared in doubles, so with large totals a wrong answer can pass as optimal.
SAFEGUARDS = {"absolute_gap_limit": 0.0}

# With large coefficients, this step of presolve can cut off the optimum: or-tools issue 5293. It is
# also what tightens a big M, so other models keep it. Random knapsacks go wrong from coefficients
# of about 10^10 on, and none of 7,000 smaller ones did. The limit is a thousand times lower.
LARGE_NUMBER = 10**7
FOR_LARGE_NUMBERS = {"presolve_inclusion_work_limit": 0}

# Every call on a user's own constraints has this. If a linear constraint's domain has a gap, the
# search for dominated variables can cut off the optimum, or call the model infeasible.
KEEP_EVERY_SOLUTION = {"keep_all_feasible_solutions_in_presolve": True}

# Put every constraint into the LP relaxation at once, and solve it to the end before branching.
ROOT_LP = {
    "linearization_level": 2,
    "add_lp_constraints_lazily": False,
    "root_lp_iterations": 10_000_000,
}

# For a bound on a user's whole model. Presolve gets all its passes, since one is too few to
# tighten a big M.
FULL_LP = {**SAFEGUARDS, **ROOT_LP, "num_workers": 1}

# The root LP and nothing else. Where that LP has a whole-number optimum, presolve, probing and
# cuts cost more time and memory than they save.
ROOT_LP_ONLY = {
    **SAFEGUARDS,
    **ROOT_LP,
    "cp_model_presolve": False,
    "cp_model_probing_level": 0,
    "symmetry_level": 0,
    "use_sat_inprocessing": False,
    "cut_level": 0,
    "num_workers": 1,  # More workers gain nothing here, and make the placement vary between runs.
}

# The plain problem's only linear constraint is its objective, and for that the older propagator
# is enough and needs less memory.
PLAIN_PROBLEM = {**ROOT_LP_ONLY, "new_linear_propagation": False}

# The root LP after one quick pass of presolve, which merges the variables that side constraints
# make equal.
ROOT_LP_AFTER_PRESOLVE = {
    **ROOT_LP_ONLY,
    "cp_model_presolve": True,
    "max_presolve_iterations": 1,
    "merge_at_most_one_work_limit": 0,
    "find_big_linear_overlap": False,
    **KEEP_EVERY_SOLUTION,  # The search that this skips takes seconds on one long constraint.
}

# The LP nearly settles a neighbourhood. Cuts cost little on so small a model, and help with a
# user's helper variables.
NEIGHBOURHOOD = {**ROOT_LP_AFTER_PRESOLVE, "cut_level": 1}

# The budget for a first look, which must not keep the user waiting for a first placement.
GLANCE = {"max_deterministic_time": 0.1}

# Core-based search without an LP. Limits on the rows make the LP slow, and its bound is then no
# better than counting the rows, which unsatisfiable cores do quickly.
CORES = {**ROOT_LP_AFTER_PRESOLVE, "linearization_level": 0, "optimize_with_core": True}

# For "can every row be filled?", which is a pure satisfiability question. On such boards, keeping
# fewer learned clauses saves about a third of the time.
SATISFY = {
    **ROOT_LP_ONLY,
    "linearization_level": 0,
    "clause_cleanup_period": 2_000,
    "clause_cleanup_lbd_bound": 2,
}

# The time for that question varies widely with luck, so two different searches race each other.
SATISFY_VARIANTS = [{**SATISFY, "use_phase_saving": False}, {**SATISFY, "random_seed": 2}]

# Any placement will do, as a start for the other steps.
FIRST_SOLUTION = {"stop_after_first_solution": True}

ENUMERATION = {
    **FOR_LARGE_NUMBERS,  # Without our tuning, it is presolved.
    **ROOT_LP_ONLY,  # With several workers, enumeration repeats some solutions and misses others.
    **KEEP_EVERY_SOLUTION,
    "enumerate_all_solutions": True,
    "linearization_level": 1,  # Level 2 would put every forbidden placement into the LP.
}

# Where prices have made the lines full, propagation finds each placement, and an LP only slows it.
ENUMERATION_WITHOUT_AN_LP = {**ENUMERATION, "linearization_level": 0}

# Propagation alone, to learn which values each variable can still take. After presolve, CP-SAT
# would report a false domain for a variable that moves in steps of 2^31 or more.
PROPAGATION_ONLY = {
    **ROOT_LP_ONLY,
    "linearization_level": 0,
    "stop_after_root_propagation": True,
    "fill_tightened_domains_in_response": True,
}

# To check a solution. With every variable fixed, presolve settles each constraint, of any kind,
# and a search for symmetries or implications would only cost time.
FIXED_TO_THE_HINT = {
    **SAFEGUARDS,
    **FOR_LARGE_NUMBERS,
    "fix_variables_to_their_hinted_value": True,
    "cp_model_probing_level": 0,
    "symmetry_level": 0,
    "num_workers": 1,
}

# To find any values of the helpers, once the squares are fixed.
ANY_HELPERS = {**FOR_LARGE_NUMBERS, **KEEP_EVERY_SOLUTION, "num_workers": 1}


# The parameters above are used only on these kinds of constraint, which a property test covers.
# With others they are untested, and a fault in CP-SAT can abort the interpreter.
TUNED_KINDS = {"at_most_one", "bool_and", "bool_or", "exactly_one", "linear", "lin_max"}

# Domains are propagated through these kinds, which can bound a helper such as a product.
PROPAGATED_KINDS = {*TUNED_KINDS, "int_prod", "int_div", "int_mod", "element", "table"}

# Any other model gets OR-Tools' defaults, and only these of our parameters. The property test
# covers them on every kind of constraint.
_ESSENTIAL = {
    *SAFEGUARDS,
    *FOR_LARGE_NUMBERS,
    *ROOT_LP,
    *KEEP_EVERY_SOLUTION,
    "enumerate_all_solutions",
    "max_deterministic_time",
    "num_workers",
    "stop_after_first_solution",
}

# A user who sets one of these has chosen the search, and gets one call of CP-SAT instead of ours.
CHOOSE_THE_SEARCH = {
    "enumerate_all_solutions",
    "extra_subsolvers",
    "filter_subsolvers",
    "fix_variables_to_their_hinted_value",
    "ignore_subsolvers",
    "interleave_search",
    "num_full_subsolvers",
    "num_search_workers",
    "shared_tree_num_workers",
    "stop_after_presolve",
    "stop_after_root_propagation",
    "subsolver_params",
    "subsolvers",
    "use_lns_only",
    "use_ls_only",
}

# These limits are for a whole solve, so its calls of CP-SAT share them. Each is given with the
# statistic that says how much of it has been used.
SHARED_LIMITS = {
    "max_deterministic_time": "deterministic_time",
    "max_number_of_conflicts": "conflicts",
}


def chooses_the_search(own: Mapping[str, Any]) -> bool:
    """Whether a user's parameters ask for one call of CP-SAT. A switch that is off does not."""
    return any(own.get(name, False) is not False for name in CHOOSE_THE_SEARCH)


def without_tuning(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """What is left of our parameters for a model with constraints outside `TUNED_KINDS`."""
    return {name: value for name, value in parameters.items() if name in _ESSENTIAL}


def defaults(threads: int) -> dict[str, Any]:
    """OR-Tools' own search, with our safeguards, on the cores that we may use."""
    return {**SAFEGUARDS, "num_workers": threads}


def with_a_full_lp(threads: int) -> dict[str, Any]:
    """The same with every constraint in the LP, which by default has only the linear ones."""
    return {**defaults(threads), "linearization_level": 2}


def portfolio(threads: int) -> dict[str, Any]:
    """CP-SAT's full search, for hard models. It needs eight workers to run all its subsolvers."""
    workers = threads if threads == 1 or threads < usable_cores() else max(8, threads)
    return {**SAFEGUARDS, **ROOT_LP, "num_workers": workers}


def any_placement(threads: int) -> dict[str, Any]:
    """OR-Tools' own search, until its first solution or for about a second of work."""
    return with_short_budget({**defaults(threads), **FIRST_SOLUTION})


def with_short_budget(parameters: Mapping[str, Any], variables: int = 0) -> dict[str, Any]:
    """Allow about a second of work, and more if the root LP has many `variables`."""
    return {**parameters, "max_deterministic_time": 1 + variables / 5_000}


def with_work_limit(own: Mapping[str, Any]) -> dict[str, Any]:
    """A user's parameters, for a search that must end within seconds even without a time limit."""
    return {**own, "max_deterministic_time": min(2, own.get("max_deterministic_time", 2))}


def new_solver(ours: Mapping[str, Any], own: Mapping[str, Any]) -> cp_model.CpSolver:
    """A solver with our parameters and the user's `own`, or an InputError that names a bad one."""
    # On macOS, several workers hang once pyarrow is loaded: or-tools issues 5119 and 5301.
    if sys.platform == "darwin" and "pyarrow" in sys.modules:
        ours = {**ours, "num_workers": 1}
    solver = cp_model.CpSolver()
    for name, value in {**ours, **own, **ALWAYS}.items():
        current = _current_value(solver, name)
        try:
            if isinstance(value, list | tuple):
                current.extend(value)
            else:
                setattr(solver.parameters, name, value)
        except (AttributeError, TypeError):
            raise InputError(f"CP-SAT's parameter {name} cannot be {value!r}") from None
    if solver.parameters.num_search_workers:  # CP-SAT refuses this older name beside the new one.
        solver.parameters.num_workers = solver.parameters.num_search_workers
        solver.parameters.num_search_workers = 0
    # The repair aborts the interpreter if the search ends just as it starts, whether another worker
    # has finished (or-tools issue 5025) or the time is up.
    if solver.parameters.repair_hint:
        solver.parameters.repair_hint = False
    return solver


@cache
def parse_parameters(text: str) -> dict[str, Any]:
    """Read and check parameters in the form "name=value,name=value".

    A parameter that takes a list is given once for each item: "subsolvers=core,subsolvers=no_lp".
    """
    solver = cp_model.CpSolver()
    parameters: dict[str, Any] = {}
    for setting in text.split(","):
        match = re.fullmatch(r"\s*(\w+)\s*=\s*(\S+)\s*", setting)
        if not match:
            raise InputError(f"expected a parameter such as num_workers=8, not {quote(setting)}")
        name, word = match.groups()
        current = _current_value(solver, name)
        if hasattr(current, "extend"):
            parameters.setdefault(name, []).append(word)
        else:
            parameters[name] = _converted_like(current, word)
    return dict(checked(parameters))


def checked(parameters: Mapping[str, Any]) -> Mapping[str, Any]:
    """`parameters`, once CP-SAT has accepted them for an empty model."""
    if parameters:
        solver = new_solver({}, parameters)
        solver.parameters.log_search_progress = False
        solver.parameters.max_time_in_seconds = min(0, solver.parameters.max_time_in_seconds)
        if solver.solve(cp_model.CpModel()) == cp_model.MODEL_INVALID:
            raise InputError(f"CP-SAT rejects a parameter: {solver.solution_info()}")
    if parameters.get("repair_hint"):
        message = "repair_hint is ignored, because it can abort Python; any hint is still used"
        warnings.warn(message, RuntimeWarning, stacklevel=1)
    return parameters


def _current_value(solver: cp_model.CpSolver, name: str) -> Any:
    value = getattr(solver.parameters, name, None)
    if value is None or callable(value) or not name.islower() or name.startswith("_"):
        raise InputError(f"CP-SAT has no parameter {name!r}")
    return value


def _converted_like(current: Any, word: str) -> Any:
    """`word` in the type of `current`. If it has no such form, `new_solver` will refuse it."""
    if isinstance(current, bool):
        return {"true": True, "1": True, "false": False, "0": False}.get(word.lower(), word)
    if hasattr(current, "__members__"):
        return current.__members__.get(word.upper(), word)
    with suppress(ValueError):
        return type(current)(word)
    return word
