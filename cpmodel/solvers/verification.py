"""`verify`: judge anybody's placement, trusting nothing that comes with it.

The checker finds what is illegal or false. This module adds what takes a solve: whether the
placement is the best.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from cpmodel.board import Board, require_board
from cpmodel.checking.legality import placement_fault
from cpmodel.checking.prices import check_prices
from cpmodel.checking.proofs import cover_fault
from cpmodel.errors import quote
from cpmodel.formats.claims import Claim, as_lines, as_prices, as_squares, claim_of, require_numbers
from cpmodel.graph.packing import most_bishops
from cpmodel.result import LACK_OF_PRECISION, Line, Price, Result
from cpmodel.rules import NO_RULES, Exact, Rules, as_number, rules_for, with_weights
from cpmodel.solvers.solving import optimum
from cpmodel.verdict import Verdict
from cpmodel.wording import plural


class _BestKnown(NamedTuple):
    """The best score that some placement is known to reach, and whether none can do better."""

    score: Exact
    is_proven: bool
    remark: str = ""  # What the proof rests on, or why there is none.


def verify(
    board: Board,
    placement: Result | Iterable[Iterable[int]],
    *,
    rules: Rules | None = None,
    count: int | None = None,
    bound: int | None = None,
    cover: Iterable[Line] | None = None,
    prices: Iterable[Price] | None = None,
    one_based: bool = False,
    time_limit: float | None = None,
) -> Verdict:
    """Check that a placement is legal and maximum, and that what is claimed about it is true.

    Args:
        board: The board that the placement is on.
        placement: (row, column) pairs or a table from `Result.to_frame`, fixed bishops included; or
            a `Result`, all of whose claims are checked.
        rules: The rules to judge by. For a `Result` the default is those it was solved under.
        count: A claimed number of bishops.
        bound: A claimed upper bound on the number of bishops.
        cover: A claimed proof of the maximum, as in `Result.cover`. A true one saves the solve
            that otherwise finds the maximum.
        prices: A claimed proof under rules, as in `Result.prices`. If they are true and meet the
            placement's total, they save the solve too.
        one_based: Whether the rows and columns of the pairs count from 1.
        time_limit: The most seconds for that solve.

    Returns:
        A `Verdict`, which is true if all is well.
    """
    require_board(board)
    if isinstance(placement, Result):
        return judge_claim(board, claim_of(placement), rules, False, time_limit)
    claim = Claim(placement, count, bound, cover, prices)
    return judge_claim(board, claim, rules, one_based, time_limit)


def judge_claim(
    board: Board, claim: Claim, rules: Rules | None, one_based: bool, time_limit: float | None
) -> Verdict:
    """As `verify`, for a claim that may have been read from a file."""
    if rules is not None and claim.rules not in (None, rules):
        # Its bounds and its objective are about another problem.
        claim = Claim(claim.placement, claim.count, cover=claim.cover, status=claim.status)
    rules = rules_for(board, rules or claim.rules)
    base = int(one_based)
    bishops = as_squares(claim.placement) - base
    cover = None if claim.cover is None else as_lines(claim.cover)
    prices = None if claim.prices is None else as_prices(claim.prices)
    require_numbers(claim)
    verdict = Verdict(
        legal=False,
        count=len(bishops),
        maximum=None,
        faults=(),
        rules=rules,
        side_constraints=claim.side_constraints is True,
    )

    if not len(bishops) and claim.status in ("infeasible", "unknown"):
        sentence = "not checked: the result has no placement"
        return replace(verdict, faults=(sentence,), sentence=sentence)
    if fault := placement_fault(board, rules, bishops, base):
        return replace(verdict, faults=(fault,), sentence=f"illegal: {fault}")

    reached = rules.score(bishops)
    proof_fault = cover and cover_fault(board, cover[0] - base, cover[1], len(bishops), base)
    priced = prices and check_prices(board, rules, prices, base)
    if (cover and not proof_fault and not rules.has_weights) or priced == reached:
        best = _BestKnown(reached, is_proven=True)
    else:
        best = _solve_for_best(board, rules, claim, reached, time_limit)
    fit = best
    if rules.has_weights:
        fit = _solve_for_count(board, rules, claim, len(bishops), time_limit)
        best = best if fit.is_proven else _BestKnown(best.score, False)

    false_claims = _false_claims(claim, rules, len(bishops), fit.score, reached, best)
    verdict = replace(
        verdict,
        legal=True,
        maximum=as_number(best.score) if best.is_proven else None,
        faults=(*false_claims, *(each for each in (proof_fault, priced) if isinstance(each, str))),
        objective=as_number(reached) if rules.has_weights else None,
    )
    is_maximum = best.is_proven and reached == best.score
    return replace(verdict, sentence=_sentence(verdict, is_maximum, best.remark))


def _sentence(verdict: Verdict, is_maximum: bool, remark: str) -> str:
    """The verdict on a legal placement, in words."""
    has = plural(verdict.count, "bishop")
    if verdict.objective is not None:
        has += f" that total {verdict.objective}"
    under = f" (rules: {verdict.rules})" if verdict.rules else ""
    if is_maximum:
        remark = "; its own constraints were not checked" if verdict.side_constraints else remark
        return "; but ".join([f"legal and maximum: {has}{under}{remark}", *verdict.faults])
    if verdict.faults:
        return f"legal, but {'; '.join(verdict.faults)}{under}"
    if verdict.side_constraints:
        remark = "; not checked: its own constraints, and that it is the best under them"
    return f"legal: {has}{under}{remark or '; time ran out before the best was proven'}"


def _solve_for_best(
    board: Board, rules: Rules, claim: Claim, reached: Exact, time_limit: float | None
) -> _BestKnown:
    if claim.side_constraints is True:
        # Whatever was added by hand, no more bishops fit than on the board without it.
        counts_bishops = claim.objective is None and not rules.has_weights
        is_proven = counts_bishops and reached == optimum(board, NO_RULES, None).lower
        return _BestKnown(reached, is_proven)

    found, upper_bound, result = optimum(board, rules, time_limit)
    best, prices, remark = max(reached, found), result.price_arrays, ""
    if best < upper_bound and result.lacks_precision:
        remark = f"; the best was not proven, since {LACK_OF_PRECISION}"
    elif best >= upper_bound and prices and check_prices(board, rules, prices) != best:
        remark = "; prices leave a gap, so that rests on cpsat's search"
        if result.objective != result.objective_bound:
            remark += ", which rounded these weights and is right to one part in a million"
    return _BestKnown(best, best >= upper_bound, remark)


def _solve_for_count(
    board: Board, rules: Rules, claim: Claim, count: int, time_limit: float | None
) -> _BestKnown:
    """Under weights, `bound` is still about bishops, and a lighter placement may have more.

    The result is proven as soon as the claimed bound is known to be true or false.
    """
    is_unchecked = claim.bound is None or claim.side_constraints is True
    if is_unchecked or claim.bound >= most_bishops(board, rules):
        return _BestKnown(count, is_proven=True)
    found, upper_bound, _ = optimum(board, with_weights(rules, None), time_limit)
    return _BestKnown(max(count, found), is_proven=not found <= claim.bound < upper_bound)


def _false_claims(
    claim: Claim, rules: Rules, count: int, known_to_fit: Exact, reached: Exact, best: _BestKnown
) -> Iterator[str]:
    total, maximum = as_number(reached), as_number(best.score)
    if reached < best.score:
        at_least = "" if best.is_proven else "at least "
        short = as_number(best.score - reached)
        yield f"{at_least}{short} short: it has {total} and the maximum is {at_least}{maximum}"

    if claim.count not in (None, count):
        yield f"the count says {claim.count} and the placement has {count}"
    if claim.status not in (None, "optimal", "feasible"):
        yield f"the status says {quote(str(claim.status))} of a legal placement"
    if claim.bound is not None and claim.bound < known_to_fit:
        yield f"the bound {claim.bound} is below the maximum"

    if claim.side_constraints is True:
        return  # Its objective may be any.
    if not rules.has_weights:
        if claim.objective is not None or claim.objective_bound is not None:
            yield "it gives an objective, and there are no weights"
        return
    if claim.objective not in (None, total):
        yield f"the objective says {claim.objective} and the weights total {total}"
    if claim.objective_bound is not None and claim.objective_bound < maximum:
        yield f"the objective's bound {claim.objective_bound} is below the maximum"
