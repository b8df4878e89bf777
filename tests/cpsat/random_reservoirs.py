"""Solves random reservoirs with negated literals, for test_parameters.py to run as a child.

CP-SAT itself can abort on these, so each answer is compared with a search by brute force. It prints
the status of each model.
"""

from itertools import combinations, product
from random import Random

from cpmodel import BishopModel, Board

SQUARES = [(0, 0), (0, 1), (0, 2)]  # They are in one row, so no bishop attacks another.


def stays_within(capacity, times, changes):
    events = list(zip(times, changes, strict=True))
    levels = [sum(change for time, change in events if time <= now) for now in times]
    return all(0 <= level <= capacity for level in levels)


def check(seed):
    random = Random(seed)
    capacity = random.randint(0, 3)
    windows = [sorted(random.choices(range(4), k=2)) for _ in range(3)]
    changes = random.choices([-3, -2, -1, 1, 2, 3], k=3)
    # An event happens if its square has a bishop or, where the flag is false, if it has none.
    triggers = [(random.choice(SQUARES), random.random() < 0.5) for _ in range(3)]

    def is_allowed(placement):
        happens = [(square in placement) == flag for square, flag in triggers]
        active = [change * does for change, does in zip(changes, happens, strict=True)]
        schedules = product(*(range(first, last + 1) for first, last in windows))
        return any(stays_within(capacity, times, active) for times in schedules)

    subsets = [subset for size in range(4) for subset in combinations(SQUARES, size)]
    allowed = list(filter(is_allowed, subsets))
    most = max(map(len, allowed), default=None)

    m = BishopModel(Board([[1, 1, 1]]))
    times = [m.model.new_int_var(first, last, "") for first, last in windows]
    literals = [
        m.has_bishop[square] if flag else ~m.has_bishop[square] for square, flag in triggers
    ]
    m.model.add_reservoir_constraint_with_active(times, changes, literals, 0, capacity)

    result = m.solve()
    assert result.status == ("optimal" if allowed else "infeasible"), seed
    optimal = [placement for placement in allowed if len(placement) == most]
    assert sorted(map(tuple, m.placements())) == optimal, seed
    assert bool(m.conflict()) == (not allowed), seed
    return result.status


if __name__ == "__main__":
    print(*map(check, range(100)))
