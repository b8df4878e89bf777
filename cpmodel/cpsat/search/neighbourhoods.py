"""The kinds of neighbourhood. Each gives the squares that CP-SAT may rearrange.

All but the first lift `size` bishops, and add some of the squares that the others leave free. A
line is long, so those can lie far from the lifted bishops.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from cpmodel.board.arrays import Ints, Mask
from cpmodel.cpsat.building.parts import with_room_beside
from cpmodel.cpsat.building.problem import Problem
from cpmodel.cpsat.search import tuning
from cpmodel.graph.symmetry import with_images


class Scene(NamedTuple):
    """What a neighbourhood is chosen from."""

    problem: Problem
    placement: Ints
    ranking: Ints  # The squares that may get a bishop, with the most promising first.


Neighbourhood: TypeAlias = Callable[[Scene, int, Generator], Ints]


def favourites(scene: Scene, size: int, random: Generator) -> Ints:
    """Every bishop, and the `size` squares that the LP likes best. A strong LP needs no more."""
    return np.concatenate([scene.placement, scene.ranking[:size]])


def tile(scene: Scene, size: int, random: Generator) -> Ints:
    """A block of the board. Where walls keep the lines short, it hardly depends on the rest."""
    centre = random.integers(scene.problem.board.shape)
    return _lift(scene, size, lambda squares: _distance(squares, centre))


def two_tiles(scene: Scene, size: int, random: Generator) -> Ints:
    """Two blocks, between which bishops can move."""
    one, other = random.integers(scene.problem.board.shape, size=(2, 2))
    return _lift(scene, size, lambda at: np.minimum(_distance(at, one), _distance(at, other)))


def some_rows(scene: Scene, size: int, random: Generator) -> Ints:
    order = random.permutation(scene.problem.board.shape[0])
    return _lift(scene, size, lambda squares: order[squares[:, 0]])


def some_columns(scene: Scene, size: int, random: Generator) -> Ints:
    order = random.permutation(scene.problem.board.shape[1])
    return _lift(scene, size, lambda squares: order[squares[:, 1]])


def scattered(scene: Scene, size: int, random: Generator) -> Ints:
    return _lift(scene, size, lambda squares: random.random(len(squares)))


LIFTING: list[Neighbourhood] = [tile, two_tiles, some_rows, some_columns, scattered]


def movable(squares: Ints, problem: Problem) -> Mask:
    """These squares and their images, except those that must keep their bishops."""
    is_movable = np.zeros(problem.board.shape, bool)
    is_movable[*with_images(squares, problem.rules.symmetry, problem.board.shape).T] = True
    is_movable[*problem.forced.T] = False
    return is_movable


def _lift(scene: Scene, size: int, distance: Callable[[Ints], NDArray[Any]]) -> Ints:
    """The nearest bishops, and the most promising and the nearest of the squares that they free."""

    def nearest(squares: Ints, count: int) -> Ints:
        if count >= len(squares):
            return squares
        return np.take(squares, np.argpartition(distance(squares), count)[:count], axis=0)

    problem, placement, ranking = scene
    lifted = nearest(placement, size)
    held = placement.compress(~movable(lifted, problem)[*placement.T], axis=0)
    free = with_room_beside(held, ranking, problem)
    count = tuning.SQUARES_FOR_A_BISHOP * size + tuning.SPARE_SQUARES
    return np.concatenate([lifted, free[:count], nearest(free, count)])


def _distance(squares: Ints, centre: Ints) -> Ints:
    steps: Ints = np.maximum(abs(squares[:, 0] - centre[0]), abs(squares[:, 1] - centre[1]))
    return steps
