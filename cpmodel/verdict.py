"""What the check of somebody's placement found."""

from dataclasses import dataclass, field

from cpmodel.rules import NO_RULES, Rules


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """What `verify` found. `str(verdict)` says it in a sentence.

    A verdict is true for a legal maximum placement that comes with no false claim. Under
    constraints that were added by hand, a legal placement is enough, and only `BishopModel.verify`
    checks those constraints.

    Attributes:
        legal: Whether the placement is legal and keeps the rules.
        count: The number of squares that the placement lists.
        maximum: The best count, or the best total of the weights, if that was proven.
        faults: A sentence for each thing that is wrong, or the name of each broken constraint.
        objective: The placement's total of the weights, or None without weights.
        rules: The rules that it was judged by.
        side_constraints: Whether it was solved under constraints that were added by hand.
    """

    legal: bool
    count: int
    maximum: float | None
    faults: tuple[str, ...]
    objective: float | None = None
    rules: Rules = NO_RULES
    side_constraints: bool = False
    sentence: str = field(default="", compare=False, repr=False)

    def __bool__(self) -> bool:
        return not self.faults and (self.maximum is not None or self.side_constraints)

    def __str__(self) -> str:
        return self.sentence
