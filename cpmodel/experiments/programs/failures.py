"""Hints at why a program fails, for its author."""

from collections.abc import Collection
from typing import NamedTuple

NOT_READING = (
    "may not be reading standard input. It may have stopped before it got that far, or it may "
    "read a file instead, as public solutions often do unless ONLINE_JUDGE is defined"
)
SEGMENTATION_FAULT = (
    "had a segmentation fault. It may have overflowed its stack, by deep recursion or a large "
    "local array, or it may have gone outside an array"
)
# The exit codes after SIGSEGV, and on Windows after an access violation and a stack overflow.
_MEMORY_FAULTS = (-11, 0xC0000005, 0xC00000FD)


class Trial(NamedTuple):
    """One run of a program, for `likely_cause`."""

    ignored_input: bool
    printed: object  # None if it gave no answer.
    right_answer: object  # None if that is not known.
    exit_code: int | None


def likely_cause(trials: Collection[Trial]) -> str:
    """A hint for the author of a failing program, to follow its name; or "" if we have none."""
    if any(trial.exit_code in _MEMORY_FAULTS for trial in trials):
        return SEGMENTATION_FAULT
    return NOT_READING if _may_not_read_input(trials) else ""


def _may_not_read_input(trials: Collection[Trial]) -> bool:
    """Whether a failing program never read its input, or printed the same for different answers."""
    answered = [trial for trial in trials if trial.printed is not None]
    if len({trial.printed for trial in answered}) > 1:
        passed = {trial.printed for trial in answered if trial.printed == trial.right_answer}
        # Some file systems hide that /dev/stdin was read, but right answers show it.
        return all(trial.ignored_input for trial in trials) and len(passed) < 2
    right_answers = {trial.right_answer for trial in answered} - {None}
    return len(right_answers) > 1 or all(trial.ignored_input for trial in trials)
