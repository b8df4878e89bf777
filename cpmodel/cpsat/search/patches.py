"""Large neighbourhood search: CP-SAT rearranges one patch of the board at a time.

It proves nothing. It is for boards on which CP-SAT cannot take all the squares at once, and it
gains most where walls make the lines so short that a patch hardly depends on the rest.
"""

import math

import numpy as np

from cpmodel.board.arrays import Ints, locate, positions_in
from cpmodel.cpsat import parameters, protos
from cpmodel.cpsat.building.parts import Part, restrict
from cpmodel.cpsat.building.problem import Problem
from cpmodel.cpsat.calling.attempts import Report, run_alone
from cpmodel.cpsat.search.incumbent import Incumbent
from cpmodel.graph.symmetry import with_images
from cpmodel.result import Request

FIRST_PATCH = 600  # Orbits. The patches grow whenever a sweep over the board gains little.
LARGEST_SMALL_PATCH = 30_000


def search_small_patches(problem: Problem, request: Request, best: Incumbent) -> None:
    """As `search_patches`, until a patch would be a sixteenth of the board."""
    search_patches(problem, request, best, min(LARGEST_SMALL_PATCH, len(problem.packing) // 16))


def search_patches(
    problem: Problem, request: Request, best: Incumbent, largest: float = math.inf
) -> None:
    """Improve the placement a patch at a time, on the squares with the least slack."""
    assert best.relaxation is not None and best.placement is not None
    packing, (prices, support) = problem.packing, best.relaxation
    placed = positions_in(packing.squares, best.placement)
    promising = np.argsort(packing.slack(prices))[: 3 * len(placed)]
    leaders = packing.leaders_of(np.concatenate([support, promising, placed]))
    improve_by_patches(packing.squares[leaders], problem, request, best, largest)


def improve_by_patches(
    candidates: Ints, problem: Problem, request: Request, best: Incumbent, largest: float
) -> None:
    """Sweep over these squares, each with its images, until the patches outgrow `largest`."""
    assert best.placement is not None
    current = best.placement, best.helper_values
    random = np.random.default_rng(0)
    size = FIRST_PATCH
    while size < min(largest, 2 * len(candidates)):
        patches = _tiles(candidates, size, random)
        gains = 0
        for patch in patches:
            if best.should_stop(request):
                return
            part = _around(current[0], candidates[patch], problem, request)
            gain, report = _rearrange(part, part.solution_for(*current), request)
            if report.solution is not None and gain >= 0:  # A tie may make room for another patch.
                current = part.read(report.solution)
            if gain > 0:
                best.offer_placement(*current)
            gains += gain > 0
        if gains <= len(patches) // 3:
            size *= 2


def _tiles(squares: Ints, size: int, random: np.random.Generator) -> list[Ints]:
    """The indices of `squares`, in tiles of about `size` whose borders differ in each call."""
    count = math.ceil(len(squares) / size)
    height, width = np.ptp(squares, axis=0) + 1
    strips = min(count, math.ceil(math.sqrt(count * height / width)))
    rows, columns = ((squares + random.integers([height, width])) % [height, width]).T
    return [
        tile
        for strip in np.array_split(np.argsort(rows), strips)
        for tile in np.array_split(strip[np.argsort(columns[strip])], math.ceil(count / strips))
    ]


def _around(placement: Ints, patch: Ints, problem: Problem, request: Request) -> Part:
    """The model of a patch and its images, in which all the other bishops stay where they are."""
    is_free = np.zeros(problem.board.shape, bool)
    is_free[*with_images(patch, problem.rules.symmetry, problem.board.shape).T] = True
    is_free[*problem.forced.T] = False
    return restrict(problem, locate(is_free), request.deadline, placement[~is_free[*placement.T]])


def _rearrange(part: Part, before: Ints, request: Request) -> tuple[int, Report]:
    """What CP-SAT gains on the solution `before`, and its report."""
    assert part.objective
    protos.set_hint(part.model, before)
    report = run_alone(part.attempt(parameters.PATCH), request.unwatched())
    after = before if report.solution is None else report.solution
    return part.objective.whole_score(after) - part.objective.whole_score(before), report
