"""Large neighbourhood search under named rules: CP-SAT rearranges one patch of the board at a time.

It proves nothing. It is for boards with many walls, where CP-SAT cannot take all the squares
at once, but where the lines are so short that a patch hardly depends on the rest.
"""

import math
from collections.abc import Iterator
from time import perf_counter

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board.arrays import Ints, Mask
from cpmodel.cpsat import parameters, protos
from cpmodel.cpsat.attempts import Attempt, running
from cpmodel.cpsat.bulk import add_linear, boolean_model
from cpmodel.cpsat.lp import linear_program
from cpmodel.cpsat.objective import write_costs
from cpmodel.deadlines import until_the_deadline
from cpmodel.graph.packing import Packing
from cpmodel.result import Request

FIRST_PATCH = 600  # Orbits. The patches grow whenever a sweep over the board gains little.


def improve_by_patches(
    packing: Packing, placed: Ints, candidates: Ints, request: Request, largest: float
) -> Iterator[Ints]:
    """Better and better placements on `candidates`, until the patches outgrow `largest`."""
    is_placed = np.zeros(len(packing), bool)
    is_placed[placed] = True
    leaders = packing.leaders_of(np.concatenate([candidates, placed]))
    squares = packing.squares[leaders]
    random = np.random.default_rng(0)
    size = FIRST_PATCH
    while size < min(largest, 2 * len(leaders)):
        patches = _tiles(squares, size, random)
        gains = 0
        for patch in patches:
            if perf_counter() >= request.deadline:
                return
            if _rearrange(packing, leaders[patch], is_placed, request):
                gains += 1
                yield np.flatnonzero(is_placed)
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


def _rearrange(packing: Packing, leaders: Ints, is_placed: Mask, request: Request) -> bool:
    """Place these orbits afresh, around the other bishops. Say whether the total rose."""
    lifted = packing.orbits_of(leaders[is_placed[leaders]])
    is_placed[lifted] = False
    others = np.flatnonzero(is_placed)
    room = packing.room.copy()
    for kind in packing.kinds:
        room -= np.bincount(kind.group_of[others], minlength=len(room))
    is_placed[lifted] = True
    for kind in packing.kinds:
        leaders = leaders[room[kind.group_of[leaders]] > 0]
    if not len(leaders):
        return False

    model = _model_of(packing, leaders, room)
    protos.set_hint(model, is_placed[leaders].astype(int))
    with running([Attempt(model, parameters.PATCH)], request) as reports:
        solution = list(reports)[-1].solution
    if solution is None:
        return False
    found = packing.orbits_of(leaders[solution == 1])
    gain = sum(packing.values[found].tolist()) - sum(packing.values[lifted].tolist())
    if gain >= 0:
        is_placed[lifted], is_placed[found] = False, True
    return bool(gain > 0)


def _model_of(packing: Packing, leaders: Ints, room: Ints) -> cp_model.CpModel:
    """A boolean for each orbit. Six digits of the values are enough to find a good placement."""
    program, groups = linear_program(packing, leaders, packing.values[leaders].max() / 10**6)
    model = boolean_model(len(leaders))
    matrix = program.matrix.tocsr().astype(int)
    variables, uses, ends = matrix.indices.tolist(), matrix.data.tolist(), matrix.indptr.tolist()
    rows = zip(ends[:-1], ends[1:], room[groups].tolist(), strict=True)
    for start, end, most in until_the_deadline(rows):
        if sum(uses[start:end]) > most:
            terms = dict(zip(variables[start:end], uses[start:end], strict=True))
            add_linear(model, "", terms, [0, most])
    write_costs(model, dict(enumerate((-np.rint(program.values).astype(int)).tolist())))
    return model
