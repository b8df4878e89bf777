"""Hints at why a program fails, for its author. Each needs evidence."""

import re
from collections.abc import Collection
from typing import NamedTuple

STACK_MB = 256  # That of a source program.
NOT_READING = (
    "may not be reading standard input. It may read a file instead, as public solutions often do "
    "unless ONLINE_JUDGE is defined"
)
STACK_OVERFLOW = "seems to have overflowed its stack, by deep recursion or a large local array"
SEGMENTATION_FAULT = -11
_STACK_OVERFLOW_ON_WINDOWS = 0xC00000FD
_MISSING_FILE = re.compile("No such file|FileNotFound|NoSuchFile|ENOENT|cannot find the file")


class Trial(NamedTuple):
    """One run of a program, for `likely_cause`."""

    printed: object  # None if it gave no answer.
    right_answer: object  # None if that is not known.
    ignored_input: bool = False
    exit_code: float | None = 0  # None if we killed it.
    peak_mb: float = 0
    stderr: str = ""


def likely_cause(trials: Collection[Trial]) -> str:
    """A hint for the author of a failing program, to follow its name; or "" if we have none."""
    if any(map(_overflowed_its_stack, trials)):
        return STACK_OVERFLOW
    return NOT_READING if _does_not_read_input(trials) else ""


def _overflowed_its_stack(trial: Trial) -> bool:
    has_filled_it = trial.exit_code == SEGMENTATION_FAULT and trial.peak_mb > 0.9 * STACK_MB
    return has_filled_it or trial.exit_code == _STACK_OVERFLOW_ON_WINDOWS


def _does_not_read_input(trials: Collection[Trial]) -> bool:
    """Whether it never read its input, although it ran to its end or looked for a file."""
    failed = [each for each in trials if each.printed is None or each.printed != each.right_answer]
    # Some file systems hide that /dev/stdin was read, but different answers show it.
    answers = {each.printed for each in trials} - {None}
    if len(answers) > 1 or not all(each.ignored_input for each in failed):
        return False
    return any(each.exit_code == 0 or _MISSING_FILE.search(each.stderr) for each in failed)
