"""The `backtracking` engine under rules: a second opinion that shares no constraint with CP-SAT.

It keeps a list of the moves that still fit, heaviest first, and tries the first with and without a
bishop. A move is one square or, under a symmetry, a square together with its images. A group is a
line, or a row or a column that has a limit, and each group has room for so many more bishops.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cpmodel.board import Board
from cpmodel.board.arrays import Ints, Square, as_tuples, locate
from cpmodel.graph.lines import Lines
from cpmodel.graph.packing import most_bishops
from cpmodel.graph.symmetry import image_of, with_images
from cpmodel.result import Proposal, Request, propose
from cpmodel.rules import Rules, exact


class Move(NamedTuple):
    """Bishops that are placed together."""

    squares: list[Square]
    groups: list[tuple[int, ...]]  # For each square, its diagonal, its anti-diagonal, and so on.
    needs: list[tuple[int, int]]  # Each group that it enters, and with how many bishops.
    weight: int  # The mean for its squares, in a unit that makes every such mean whole.


def search(moves: list[Move], room: list[int]) -> Iterator[tuple[int, list[Move]]]:
    """After each node, the best total so far and the moves that reach it."""
    best: tuple[int, list[Move]] = 0, []
    stack: list[tuple[list[Move], list[int], int, list[Move]]] = [(moves, room, 0, [])]
    while stack:
        free, room, total, made = stack.pop()
        if total > best[0]:
            best = total, made
        if total + upper_bound(free, room) > best[0]:
            move, *rest = free
            stack.append((rest, room, total, made))  # Without the move, which is tried second.
            left = room.copy()
            for group, bishops in move.needs:
                left[group] -= bishops
            still_free = [other for other in rest if _fits(other, left)]
            stack.append((still_free, left, total + move.weight * len(move.squares), [*made, move]))
        yield best


def upper_bound(free: list[Move], room: list[int]) -> int:
    """Fill each diagonal with its heaviest free square, and likewise each other kind of group.

    No placement beats any of those totals, so the bound is the least of them.
    """
    if not free:
        return 0
    left, totals = room.copy(), [0] * len(free[0].groups[0])
    for move in free:
        for groups in move.groups:
            for kind, group in enumerate(groups):
                if left[group]:
                    left[group] -= 1
                    totals[kind] += move.weight
    return min(totals)


def split_by_colour(moves: list[Move], rules: Rules) -> list[list[Move]]:
    """The colours share no line, so they are separate problems unless a rule ties them together.

    A limit on a row does, since the light and the dark squares of that row compete for its room.
    So does a symmetry that takes light squares to dark ones, such as a mirror on an even width.
    """
    colours = [{(row + column) % 2 for row, column in move.squares} for move in moves]
    if rules.per_row is not None or rules.per_column is not None or {0, 1} in colours:
        return [moves]
    return [[move for move in moves if sum(move.squares[0]) % 2 == colour] for colour in (0, 1)]


def solve_under_rules(board: Board, request: Request) -> Proposal:
    """Search each part in turn, until the deadline."""
    rules = request.rules
    forced = with_images(board.fixed_array, rules.symmetry, board.shape)
    moves, room, unit = _list_moves(board, rules, forced)
    parts = split_by_colour(moves, rules)
    found: list[tuple[int, list[Move]]] = [(0, [])] * len(parts)
    bounds = [upper_bound(part, room) for part in parts]
    most, build_seconds, nodes = most_bishops(board, rules), request.deadline.elapsed(), 0

    def so_far() -> Proposal:
        bishops = np.vstack([forced, *(move.squares for _, made in found for move in made)])
        bound = rules.score(forced) + sum(bounds) * unit
        proposal = propose(board, rules, bishops, rules.score(bishops), bound, most)
        return replace(proposal, build_seconds=build_seconds, nodes=nodes)

    try:
        for number, part in enumerate(parts):
            for best in search(part, room):
                nodes += 1
                is_better, found[number] = best[0] > found[number][0], best
                if is_better and request.is_watched:
                    request.on_progress(so_far())
                if request.deadline.has_passed():
                    return so_far()
            bounds[number] = found[number][0]
    except KeyboardInterrupt:
        request.on_progress(so_far())
        raise
    return so_far()


def _list_moves(board: Board, rules: Rules, forced: Ints) -> tuple[list[Move], list[int], Fraction]:
    """The moves worth making, the room beside the forced bishops, and the weights' unit."""
    lines, squares = Lines(board), locate(board.open_squares)
    room: list[int] = []
    numbered = []  # For each kind of group, the number of each square's own.
    limits = [1, 1, rules.per_row, rules.per_column]
    for numbers, most in zip([*lines.through(squares), *squares.T], limits, strict=True):
        if most is not None:
            numbered.append((numbers + len(room)).tolist())
            room += [most] * (numbers.max(initial=0) + 1)
    groups_of = dict(zip(as_tuples(squares), zip(*numbered, strict=True), strict=True))
    for square in as_tuples(forced):
        for group in groups_of.pop(square):
            room[group] -= 1

    weights = [*map(exact, rules.weights_at(squares))] if rules.has_weights else [1] * len(squares)
    scale = 4 * math.lcm(*{weight.denominator for weight in weights})  # A move has up to 4 squares.
    whole = (weight.numerator * scale // weight.denominator for weight in weights)
    weight_of = dict(zip(as_tuples(squares), whole, strict=True))
    moves = []
    for square in groups_of:
        orbit = _orbit(square, board, rules)
        if orbit[0] == square and all(at in groups_of for at in orbit):
            groups = [groups_of[at] for at in orbit]
            needs = Counter(group for own in groups for group in own)
            mean = sum(weight_of[at] for at in orbit) // len(orbit)
            moves.append(Move(orbit, groups, list(needs.items()), mean))
    moves = [move for move in moves if move.weight > 0 and _fits(move, room)]
    return sorted(moves, key=lambda move: -move.weight), room, Fraction(1, scale)


def _fits(move: Move, room: list[int]) -> bool:
    return all(bishops <= room[group] for group, bishops in move.needs)


def _orbit(square: Square, board: Board, rules: Rules) -> list[Square]:
    """A square and its images, in reading order."""
    orbit = [square]
    while rules.symmetry and (image := image_of(*orbit[-1], rules.symmetry, board.shape)) != square:
        orbit.append(image)
    return sorted(orbit)
