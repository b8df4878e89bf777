"""What can be wrong with a placement, or with what is claimed about it."""

from dataclasses import dataclass
from enum import Enum, auto


class FaultKind(Enum):
    """Code tests the kind of a fault, and never its message."""

    # The placement is illegal.
    OFF_THE_BOARD = auto()
    BLOCKED_SQUARE = auto()
    LISTED_TWICE = auto()
    FIXED_BISHOP_MISSING = auto()
    ATTACK = auto()
    PER_ROW = auto()
    PER_COLUMN = auto()
    SYMMETRY = auto()

    # There is nothing to check.
    NO_PLACEMENT = auto()

    # The placement is legal, but it is not the best, or something that comes with it is false.
    NOT_MAXIMUM = auto()
    FALSE_CLAIM = auto()
    FALSE_PROOF = auto()


@dataclass(frozen=True)
class Fault:
    """One thing that is wrong, with a message such as "(0, 0) and (1, 1) attack each other"."""

    kind: FaultKind
    message: str

    def __str__(self) -> str:
        return self.message
