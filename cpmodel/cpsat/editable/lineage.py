"""Tells whether a variable of one model means the same thing in another.

OR-Tools knows a variable only by its index, so one from another model would silently stand for
whatever has that index here (or-tools issue 3603). A model's lineage therefore says who made each
index. It is kept at the end of the model's name, the only place that a variable can reach.

For example, the lineage "0:board,64:first,70:second" says that the first 64 variables are the
squares of a certain board. One model added six helpers, and its clone made the rest.
"""

from hashlib import sha256
from typing import Any
from uuid import uuid4

from ortools.sat.python import cp_model

from cpmodel.board.arrays import Ints

MARK = " cpmodel:"  # It stands between the name that a user gave and the lineage.


def of_squares(squares: Ints) -> str:
    """The lineage of a board's booleans, which every model of that board shares."""
    return "0:" + sha256(squares.tobytes()).hexdigest()[:16]


def branched(lineage: str, variable_count: int) -> str:
    """The lineage of a new model that starts with so many variables of `lineage`."""
    return f"{lineage},{variable_count}:{uuid4().hex[:16]}"


def lineage_of(proto: Any) -> str:
    """The lineage of a model's protocol buffer, even that of a plain `CpModel`."""
    return str(proto.name.partition(MARK)[2]) or "0:unknown"


def belongs_to(lineage: str, variable: cp_model.IntVar) -> bool:
    """Whether `variable` has the same maker as the one at its index in a model of `lineage`."""
    index = variable.index
    return _maker(lineage_of(variable.model_proto), index) == _maker(lineage, index)


def _maker(lineage: str, index: int) -> str:
    ranges = (part.split(":") for part in reversed(lineage.split(",")))
    return next(maker for start, maker in ranges if int(start) <= index)
