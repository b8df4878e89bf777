"""`verify`: judge anybody's placement, trusting nothing that comes with it.

The checker finds what is illegal or false. This adds what takes a solve: whether it is the best.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from numbers import Real

from cpmodel.arguments import require_board
from cpmodel.board import Board
from cpmodel.checking.claims import as_lines, as_squares, is_whole
from cpmodel.checking.covers import cover_fault
from cpmodel.checking.placements import placement_fault
from cpmodel.checking.rules import rule_fault, score
from cpmodel.errors import InputError, plural, quote
from cpmodel.formats.results import Claim
from cpmodel.result import Line, Result
from cpmodel.rules import NO_RULES, Rules, plain, rules_for
from cpmodel.solving import optimum


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """True only for a legal maximum placement that comes with no false claim.

    Side constraints added by hand cannot be checked. Under them, legal is enough.
    """

    legal: bool
    count: int  # The squares listed.
    maximum: float | None  # The best count, or total of the weights, if that was proven.
    faults: tuple[str, ...]
    objective: float | None = None  # The placement's total of the weights.
    rules: Rules = NO_RULES
    side_constraints: bool = False

    def __bool__(self) -> bool:
        return not self.faults and (self.maximum is not None or self.side_constraints)

    def __str__(self) -> str:
        if not self.legal:
            return (
                self.faults[0] if self.faults[0] == _NO_PLACEMENT else f"illegal: {self.faults[0]}"
            )
        has = plural(self.count, "bishop")
        if self.objective is not None:
            has += f" that total {self.objective}"
        under = f" (rules: {self.rules})" if self.rules else ""
        if self.maximum is not None and not any(" short: " in fault for fault in self.faults):
            under += "; its own constraints were not checked" * self.side_constraints
            return "; but ".join([f"legal and maximum: {has}{under}", *self.faults])
        if self.faults:
            return f"legal, but {'; '.join(self.faults)}{under}"
        if self.side_constraints:
            unchecked = "its own constraints, and that it is the best under them"
            return f"legal: {has}{under}; not checked: {unchecked}"
        return f"legal: {has}{under}; time ran out before the best was proven"


_NO_PLACEMENT = "not checked: the result has no placement"


def verify(
    board: Board,
    placement: Result | Iterable[Iterable[int]],
    *,
    rules: Rules | None = None,
    count: int | None = None,
    bound: int | None = None,
    cover: Iterable[Line] | None = None,
    one_based: bool = False,
    time_limit: float | None = None,
) -> Verdict:
    """Whether `placement` is legal and maximum, and any `count`, `bound` and `cover` are true.

    A `Result` is judged by what it was solved under, unless `rules` are given. A true cover is
    the proof of the maximum. Without one, a solve of up to `time_limit` seconds supplies it.
    """
    require_board(board)
    if not isinstance(placement, Result):
        return judge(board, Claim(placement, count, bound, cover), rules, one_based, time_limit)
    said = {name: getattr(placement, name) for name in Claim._fields if name != "from_zero"}
    return judge(board, Claim(**said), rules, False, time_limit)


def judge(
    board: Board, claim: Claim, rules: Rules | None, one_based: bool, time_limit: float | None
) -> Verdict:
    if rules is not None and claim.rules not in (None, rules):  # It spoke of another problem.
        claim = Claim(claim.placement, claim.count, cover=claim.cover)
    rules, base = rules_for(board, rules or claim.rules), int(one_based)
    bishops = as_squares(claim.placement) - base
    lines = None if claim.cover is None else as_lines(claim.cover)
    _require_numbers(claim)
    listed, by_hand = len(bishops), claim.side_constraints is True
    verdict = Verdict(
        legal=False, count=listed, maximum=None, faults=(), rules=rules, side_constraints=by_hand
    )
    if not listed and claim.status in ("infeasible", "unknown"):
        return replace(verdict, faults=(_NO_PLACEMENT,))
    if fault := placement_fault(board, bishops, base) or rule_fault(board, rules, bishops, base):
        return replace(verdict, faults=(fault,))

    total = plain(has := score(rules, bishops))
    bad_cover = lines and cover_fault(board, lines[0] - base, lines[1], listed, base)
    if lines and not bad_cover and not rules.weights:
        best, proven = has, True
    elif by_hand:  # Whatever was added, no more fit than on the plain board.
        best = has
        proven = (
            claim.objective is None
            and not rules.weights
            and has == optimum(board, NO_RULES, None)[0]
        )
    else:
        best, ceiling = optimum(board, rules, time_limit)
        proven = max(has, best) >= ceiling
    most = listed if rules.weights else best  # So many bishops are known to fit.

    def faults() -> Iterator[str]:
        if has < best:
            short, least = plain(best - has), "" if proven else "at least "
            yield f"{least}{short} short: it has {total} and the maximum is {least}{plain(best)}"
        if claim.count not in (None, listed):
            yield f"the count says {claim.count} and the placement has {listed}"
        if claim.bound is not None and claim.bound < most:
            yield f"the bound {claim.bound} is below the maximum"
        if rules.weights and not by_hand:
            if claim.objective not in (None, total):
                yield f"the objective says {claim.objective} and the weights total {total}"
            if claim.objective_bound is not None and claim.objective_bound < plain(max(has, best)):
                yield f"the objective's bound {claim.objective_bound} is below the maximum"
        if bad_cover:
            yield bad_cover

    return replace(
        verdict,
        legal=True,
        maximum=plain(max(has, best)) if proven else None,
        faults=tuple(faults()),
        objective=total if rules.weights else None,
    )


def _require_numbers(claim: Claim) -> None:
    for what, value in (("count", claim.count), ("bound", claim.bound)):
        if value is not None and not is_whole(value):
            raise InputError(f"the {what} must be a whole number, not {quote(str(value))}")
    for value in (claim.objective, claim.objective_bound):
        if not isinstance(value, Real | None):
            raise InputError(f"an objective must be a number, not {quote(str(value))}")
