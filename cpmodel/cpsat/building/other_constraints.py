"""The constraints that are no rows, such as a product or a circuit, kept as CP-SAT's own text.

A part of a model numbers its variables anew, so the text is cut wherever it names a variable.
"""

import re
from itertools import chain
from typing import NamedTuple

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board.arrays import Ints
from cpmodel.cpsat import protos

# In CP-SAT's text, these fields hold the index of a variable, and these that of a constraint.
_VARIABLE = re.compile(
    r"^( *(?:vars|\w*literals?|f_direct|f_inverse|index|target): )(-?\d+)$", re.MULTILINE
)
_INTERVAL = re.compile(r"^( *\w*intervals: )(\d+)$", re.MULTILINE)


class OtherConstraint(NamedTuple):
    position: int  # Its index among the constraints of the user's model.
    pieces: list[str]
    references: list[int]  # The variable, or negated variable, after each piece but the last.

    @property
    def variables(self) -> list[int]:
        return [max(reference, ~reference) for reference in self.references]

    @property
    def largest(self) -> int:
        """Its largest number, apart from those that stand for an open end of a domain."""
        numbers = map(int, re.findall(r": -?(\d+)$", "\n".join(self.pieces), re.MULTILINE))
        return max((number for number in numbers if number < 2**62), default=0)

    @property
    def is_about_intervals(self) -> bool:
        """Such constraints name each other, so a part of the model must have all of them."""
        return any("interval" in piece for piece in self.pieces)


def read_other(model: cp_model.CpModel, index: int) -> OtherConstraint:
    # Each cut gives the text before it, a field, and a number.
    cuts = _VARIABLE.split(f"constraints {{\n{model.proto.constraints[index]}}}\n")
    pieces = list(map(str.__add__, cuts[::3], [*cuts[1::3], ""]))
    return OtherConstraint(index, pieces, list(map(int, cuts[2::3])))


def add_others(
    model: cp_model.CpModel, others: list[OtherConstraint], columns: Ints, values: Ints
) -> None:
    """Add them to a model of the variables `columns`. All other variables keep their `values`."""
    old = np.fromiter(chain.from_iterable(other.references for other in others), int)
    variables = np.maximum(old, ~old)
    constants, constant_of = np.unique(values[variables], return_inverse=True)
    renumbered = np.zeros(len(values), int)
    made = np.array([model.new_constant(value).index for value in constants.tolist()], int)
    renumbered[variables] = made[constant_of]
    renumbered[columns] = np.arange(len(columns))
    new = map(str, np.where(old < 0, ~renumbered[variables], renumbered[variables]).tolist())
    text = "".join(
        "".join(piece + next(new) for piece in other.pieces[:-1]) + other.pieces[-1]
        for other in others
    )
    first = protos.constraint_count(model)
    new_index = {other.position: index for index, other in enumerate(others, first)}
    text = _INTERVAL.sub(lambda found: f"{found[1]}{new_index[int(found[2])]}", text)
    if not model.proto.merge_text_format(text):
        raise RuntimeError("CP-SAT could not read its own text of a constraint")
