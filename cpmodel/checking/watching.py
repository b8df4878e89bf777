"""Runs an engine so that the user can watch it, and can stop it without losing its work."""

from collections.abc import Callable
from dataclasses import replace

from cpmodel.result import Proposal, Request, Result


class _EndedByCallback(Exception):
    """Stands for the callback's StopIteration, which a generator on the way out would mistake."""


def run_watched(
    run: Callable[[Request], Proposal],
    request: Request,
    check: Callable[[Proposal], Result],
    after_interrupt: Callable[[Proposal | None], Proposal],
    on_solution: Callable[[Result], object] | None,
) -> Result:
    """Call `run`, and check what it proposes on the way and at its end.

    `on_solution` gets a result for each better placement, and so always one for the last. On
    Ctrl-C, `after_interrupt` completes the latest proposal, if there is one, and the
    KeyboardInterrupt goes on with the checked result as its `result`. If `on_solution` raises
    StopIteration, that result is returned instead.
    """
    latest: Proposal | None = None
    announced: float | None = None

    def announce(proposal: Proposal) -> None:
        nonlocal announced
        if on_solution and proposal.reached is not None and proposal.reached != announced:
            announced = proposal.reached
            try:
                on_solution(check(proposal))
            except StopIteration:
                raise _EndedByCallback from None

    def on_progress(proposal: Proposal) -> None:
        nonlocal latest
        latest = proposal
        request.on_progress(proposal)
        announce(proposal)

    is_watched = request.is_watched or on_solution is not None
    try:
        latest = run(replace(request, on_progress=on_progress, is_watched=is_watched))
        announce(latest)
        return check(latest)
    except _EndedByCallback:
        return check(after_interrupt(latest))
    except KeyboardInterrupt as interrupt:
        interrupt.result = check(after_interrupt(latest))  # type: ignore[attr-defined]
        raise
