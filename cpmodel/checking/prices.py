"""Whether prices are true, and what bound they prove. All the arithmetic that decides is exact."""

import math
from decimal import localcontext
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cpmodel.board import WALL, Board
from cpmodel.board.arrays import Ints, Mask, locate
from cpmodel.checking.legality import forced_bishops, images_of, off_board
from cpmodel.result import PRICE_KINDS, Prices
from cpmodel.rules import UNROUNDED, Exact, Rules, as_number, decimal_places, exact_decimals
from cpmodel.wording import square_name

# The price of each group of one kind, and for each square of the board, the number of its group.
Table: TypeAlias = tuple[NDArray[Any], Ints]


def check_prices(board: Board, rules: Rules, prices: Prices, base: int = 0) -> Exact | str:
    """The bound that `prices` prove, or why they prove nothing.

    If the prices of each square add up to its weight, then a placement weighs no more than the
    prices of the lines, rows and columns that it uses, and it can use each only so often.
    """
    prices = prices._replace(squares=prices.squares - base)
    if fault := _listing_fault(board, rules, prices, base):
        return fault
    forced = forced_bishops(board, rules)
    group_at = number_groups(board)
    needs_prices = _could_take_a_bishop(board, rules, forced, group_at)

    # The table of each kind holds the price of each of its lines, rows or columns.
    tables, total = [], 0
    for kind, most in enumerate([1, 1, rules.per_row, rules.per_column]):
        listed = np.flatnonzero(prices.kinds == kind)
        if most is not None and len(listed):
            amounts = _widened(prices.amounts[listed], factor=len(listed))
            table = np.zeros(group_at[kind].max() + 1, amounts.dtype)
            np.add.at(table, group_at[kind][*prices.squares[listed].T], amounts)
            tables.append((table, group_at[kind]))
            total += most * int(amounts.sum()) - sum(table[group_at[kind][*forced.T]].tolist())

    weights = np.ones((1, 1), int) if rules.weight_array is None else rules.weight_array
    doubtful = needs_prices & _may_be_underpriced(rules, weights, tables, prices.unit, board.shape)
    weights = np.broadcast_to(weights, board.shape)
    for squares in np.array_split(locate(doubtful), 1 + np.count_nonzero(doubtful) // 2**14):
        if fault := _underpricing_fault(rules, weights, tables, prices.unit, squares, base):
            return fault

    # A total of whole numbers is whole, and likewise for tenths, so the bound may be rounded down.
    bound = total * prices.unit
    places = decimal_places(weights[needs_prices]) if rules.has_weights else 0
    if places is not None:
        bound = Fraction(math.floor(bound * 10**places), 10**places)
    return rules.score(forced) + bound


def _widened(numbers: NDArray[Any], factor: int) -> NDArray[Any]:
    """As 64-bit integers if they can be multiplied by `factor`, and otherwise as Python's own."""
    fits = max(1, int(numbers.max())) * factor < 2**63
    return numbers.astype(int if fits else object)


def _listing_fault(board: Board, rules: Rules, prices: Prices, base: int) -> str | None:
    """What is wrong with a price by itself."""
    outside = off_board(board, prices.squares)
    squares = np.where(outside[:, None], 0, prices.squares)
    is_limited = np.array([True, True, rules.per_row is not None, rules.per_column is not None])
    for is_wrong, problem in (
        (outside, "is off the board"),
        ((board.squares[tuple(squares.T)] == WALL) & (prices.kinds < 2), "starts in a wall"),
        (prices.amounts < 0, "has a negative price"),
        (~is_limited[prices.kinds] & (prices.amounts > 0), "has a price, and no rule limits it"),
    ):
        if is_wrong.any():
            first = is_wrong.argmax()
            kind, name = PRICE_KINDS[prices.kinds[first]], square_name(prices.squares[first], base)
            return f"the {kind} through {name} {problem}"
    return None


def number_groups(board: Board) -> list[Ints]:
    """For each kind of price, an array in the board's shape that numbers the groups."""
    passable = ~board.walls
    rows, columns = np.broadcast_arrays(*np.indices(board.shape, sparse=True))
    # The anti-diagonals are the diagonals of the board turned upside down.
    return [_number_diagonals(passable), _number_diagonals(passable[::-1])[::-1], rows, columns]


def _number_diagonals(passable: Mask) -> Ints:
    """A square takes the number of the square above and to its left, unless that is a wall."""
    if passable.shape[0] > passable.shape[1]:  # The loop takes a step a row, so have fewer rows.
        return _number_diagonals(passable.T).T
    is_new = np.ones(passable.shape, bool)
    is_new[1:, 1:] = ~passable[:-1, :-1]
    numbers = np.zeros(passable.shape, np.int32)
    numbers[is_new] = np.arange(np.count_nonzero(is_new))
    for row in range(1, len(numbers)):
        np.copyto(numbers[row, 1:], numbers[row - 1, :-1], where=passable[row - 1, :-1])
    return numbers


def _could_take_a_bishop(board: Board, rules: Rules, forced: Ints, group_at: list[Ints]) -> Mask:
    """The usable squares that no forced bishop attacks, if all their images are such squares."""
    free = board.usable
    if len(forced):
        for line_at in group_at[:2]:
            free = free & ~np.isin(line_at, line_at[tuple(forced.T)])
    return reduce(np.logical_and, images_of(free, rules))


def _may_be_underpriced(
    rules: Rules,
    weights: NDArray[Any],
    tables: list[Table],
    unit: Fraction,
    shape: tuple[int, int],
) -> Mask:
    """A quick test in 64-bit integers, which leaves any square in doubt to exact fractions.

    Prices are only ever rounded down, and weights are only ever rounded up. So a square that
    passes here also passes the exact test.
    """
    heaviest = max(1e-280, float(abs(weights).max()))
    digits = math.floor(15 - math.log10(heaviest) - 1e-9)  # Every scaled weight is below 10^15.
    scale = Fraction(10) ** digits
    if weights.dtype.kind == "i" and 0 <= digits <= 15:
        ceilings = weights * 10**digits
    else:
        floats = weights.astype(float)
        ceilings = np.rint(floats * float(scale))  # Below 10^15, this is out by less than 1.
        # With 15 digits, a decimal that gives the same float is the one that the float prints as.
        is_exact = (ceilings / float(scale) == floats) & (0 <= digits <= 22)
        ceilings = ceilings.astype(int) + ~is_exact

    surplus = -np.broadcast_to(ceilings, shape)
    factor = unit * scale
    for table, group_at in tables:
        numerator, denominator = factor.as_integer_ratio()
        floors = _widened(table, numerator * denominator) * numerator // denominator
        # This much pays for any orbit, and the sixteen prices of an orbit cannot overflow.
        surplus += np.minimum(floors, 10**16).astype(int).take(group_at)
    return reduce(np.add, images_of(surplus, rules)) < 0


def _underpricing_fault(
    rules: Rules,
    weights: NDArray[Any],
    tables: list[Table],
    unit: Fraction,
    squares: Ints,
    base: int,
) -> str | None:
    """The exact test, which names the first of `squares` whose orbit's prices fall short."""
    rows, columns = np.broadcast_arrays(*np.indices(weights.shape, sparse=True))
    moved = zip(images_of(rows, rules), images_of(columns, rules), strict=True)
    images = [(rows[*squares.T], columns[*squares.T]) for rows, columns in moved]
    paid = np.zeros(len(squares), object)
    for table, group_at in tables:
        paid += sum(table[group_at[image]].astype(object) for image in images)
    with localcontext(UNROUNDED):
        owed = reduce(np.add, (exact_decimals(weights[image]) for image in images))
        short = np.flatnonzero(paid * unit.numerator < owed * unit.denominator)
    if not len(short):
        return None

    first = short[0]
    orbit = {(rows[first], columns[first]) for rows, columns in images}
    share = Fraction(len(orbit), len(images))  # A square that is its own image was counted again.
    what = square_name(squares[first], base) + (" and its images" if len(orbit) > 1 else "")
    total, weight = as_number(paid[first] * unit * share), as_number(Fraction(owed[first]) * share)
    return f"the prices of {what} add up to {total}, not {weight}"
