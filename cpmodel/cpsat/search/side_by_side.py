"""The step in which CP-SAT bounds a user's whole model, while neighbourhoods improve the placement.

Our own LP leaves out tables and products, and its big M is loose. CP-SAT's presolve and its LP
mend both, but they find good placements slowly.
"""

from dataclasses import replace
from itertools import takewhile

from cpmodel.cpsat import parameters, protos
from cpmodel.cpsat.building.parts import Part
from cpmodel.cpsat.building.problem import Problem
from cpmodel.cpsat.calling.attempts import running
from cpmodel.cpsat.search.incumbent import Incumbent
from cpmodel.cpsat.search.neighbourhood_search import search_neighbourhoods
from cpmodel.cpsat.search.own_lp import Guide
from cpmodel.cpsat.search.whole_model import call_once, hint_at_the_incumbent
from cpmodel.result import Request

# About how long CP-SAT takes to presolve a model and solve its LP, for each variable or constraint.
SECONDS_FOR_A_PART = 1 / 8_000
LEAST_PATIENCE = 1  # In seconds.


def search_side_by_side(
    problem: Problem, request: Request, best: Incumbent, part: Part, guide: Guide | None
) -> None:
    """CP-SAT keeps its core for as long as it gains. With one thread, it has the first turn."""
    size = protos.variable_count(part.model) + protos.constraint_count(part.model)
    seconds_for_the_lp = size * SECONDS_FOR_A_PART
    if best.placement is None or seconds_for_the_lp > request.deadline.remaining():
        return
    hint_at_the_incumbent(part, best)  # Without a solution, CP-SAT's last bound would be lost.
    if request.threads == 1:
        settings = parameters.with_short_budget(parameters.FULL_LP, size)
        call_once(part, request.with_share_of_time(1 / 2), best, settings)
        return

    patience = LEAST_PATIENCE + seconds_for_the_lp
    give_up = request.deadline.ending_in(patience + seconds_for_the_lp)
    attempt, watched = part.attempt(parameters.FULL_LP), replace(request, is_watched=True)
    # Running two at once leaves half of any limit on the work to the neighbourhoods.
    with running([attempt], watched, at_once=2, waits=False) as reports:

        def is_gaining() -> bool:
            nonlocal give_up
            for report in takewhile(lambda report: not report.is_empty, reports):
                before = best.score, best.bound
                best.offer_report(part, report)
                if report.is_last:
                    return False
                if (best.score, best.bound) != before:
                    give_up = request.deadline.ending_in(patience)
            return not give_up.has_passed()

        others = replace(request, threads=request.threads - 1)
        search_neighbourhoods(problem, others, best, guide, for_as_long_as=is_gaining)
        is_gaining()  # This takes the last reports.
