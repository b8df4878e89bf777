"""Reading a model's objective exactly. CP-SAT reports it as a double, which fails past 2^53."""

from dataclasses import dataclass

from ortools.sat.python import cp_model


@dataclass(frozen=True)
class Objective:
    """An integer objective as the proto holds it: minimise the total, then shift and scale it."""

    weights: dict[int, int]
    offset: float
    scale: float

    @classmethod
    def of(cls, model: cp_model.CpModel) -> "Objective | None":
        """None if the model has no objective, or one with fractions."""
        if not model.proto.has_objective():
            return None
        proto = model.proto.objective
        weights = dict(zip(proto.vars, proto.coeffs, strict=True))
        return cls(weights, proto.offset, proto.scaling_factor or 1)

    def counts_bishops(self, squares: int) -> bool:
        return self == Objective(dict.fromkeys(range(squares), -1), 0, -1)

    def total(self, solution: list[int]) -> int:
        return sum(weight * solution[variable] for variable, weight in self.weights.items())

    def value(self, total: int) -> float:
        """A total in the user's own terms, as an int wherever it is whole."""
        offset, scale = (int(x) if x == int(x) else x for x in (self.offset, self.scale))
        return (total + offset) * scale

    def require(self, model: cp_model.CpModel, total: int) -> None:
        """Replace this objective in `model` with the constraint that it reaches `total`."""
        model.clear_objective()  # type: ignore[no-untyped-call]
        linear = model.proto.constraints.add().linear
        linear.vars.extend(list(self.weights))
        linear.coeffs.extend(list(self.weights.values()))
        linear.domain.extend([total, total])
