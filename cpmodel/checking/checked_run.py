"""Runs an engine and checks whatever it reports, so that stopping it loses none of its work."""

from collections.abc import Callable
from dataclasses import replace

from cpmodel.result import Proposal, Request, Result


class _EndedByCallback(Exception):
    """Stands for the callback's StopIteration, which a generator on the way out would mistake."""


def run_checked(
    prepare: Callable[[], Request],
    run: Callable[[Request], Proposal],
    check: Callable[[Proposal], Result],
    after_interrupt: Callable[[Proposal | None], Proposal],
    on_solution: Callable[[Result], object] | None,
    check_last: Callable[[Result], None] = lambda result: None,
) -> Result:
    """Call `run` with the request from `prepare`, and check its proposals as they come.

    `on_solution` gets a result for each better placement, and so always one for the last. On
    Ctrl-C, `after_interrupt` completes the latest proposal, if there is one, and the
    KeyboardInterrupt goes on with the checked result as its `result`. If `on_solution` raises
    StopIteration, that result is returned instead. `check_last` is a further check, too slow for
    any but that last result.
    """
    latest: Proposal | None = None
    quick_to_check: Proposal | None = None  # The latest that Ctrl-C need not wait long for.
    announced: float | None = None

    def announce(proposal: Proposal) -> None:
        nonlocal announced
        if on_solution and proposal.reached is not None and proposal.reached != announced:
            announced = proposal.reached
            try:
                on_solution(check(proposal))
            except StopIteration:
                raise _EndedByCallback from None

    def keep(proposal: Proposal) -> Proposal:
        nonlocal latest, quick_to_check
        latest = proposal
        if not _is_slow_to_check(proposal):
            quick_to_check = proposal
        return proposal

    def on_progress(proposal: Proposal) -> None:
        keep(proposal)
        request.on_progress(proposal)
        announce(proposal)

    def conclude(proposal: Proposal) -> Result:
        result = check(proposal)
        check_last(result)
        return result

    try:
        request = prepare()
        is_watched = request.is_watched or on_solution is not None
        final = run(replace(request, on_progress=on_progress, is_watched=is_watched))
        announce(keep(final))
        return conclude(final)
    except _EndedByCallback:
        return conclude(after_interrupt(latest))
    except KeyboardInterrupt as interrupt:
        interrupt.result = conclude(after_interrupt(quick_to_check))  # type: ignore[attr-defined]
        raise


def _is_slow_to_check(proposal: Proposal) -> bool:
    """Prices of over 64 bits can take seconds to check, and gain only a bound's last digits."""
    prices = proposal.prices
    return prices is not None and prices.amounts.dtype.hasobject
