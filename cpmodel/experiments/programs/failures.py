"""What is known about a program's failure, and the run file's `note` that holds it."""

import re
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
LARGEST_KEPT = 900  # A note holds a board of up to this many squares.

_NOTE = re.compile(
    r"(?P<cause>.*?)(?P<unread>; it never read its input)?"
    r"(?:; right answer: (?P<right_answer>-?\d+(?:\.\d+)?(?:e[+-]?\d+)?))?"
    r"(?:; board: (?P<board>[01/]+))?"
    r"(?:; standard error: (?P<stderr>.*))?",
    re.DOTALL,
)
_LINE_BREAK = " ¶ "


class Failure(NamedTuple):
    """As a note: "crash: exit code 1; right answer: 2; board: 11/01; standard error: oops"."""

    cause: str
    ignored_input: bool = False
    right_answer: str = ""
    board: str = ""  # Its rows of 0 and 1, with a slash between them.
    stderr: str = ""  # Its last lines.

    def as_note(self) -> str:
        """On one line. The program's own text comes last, where it can confuse nothing."""
        parts = [self.cause]
        if self.ignored_input:
            parts.append("it never read its input")
        if self.right_answer:
            parts.append(f"right answer: {self.right_answer}")
        if self.board:
            parts.append(f"board: {self.board}")
        if self.stderr:
            parts.append("standard error: " + self.stderr.replace("\n", _LINE_BREAK))
        return "; ".join(parts)

    @classmethod
    def from_note(cls, note: str) -> "Failure":
        """The reverse of `as_note`. Any other note is taken as the cause."""
        match = _NOTE.fullmatch(note)
        assert match
        cause, unread, right_answer, board, stderr = match.groups(default="")
        return cls(cause, bool(unread), right_answer, board, stderr.replace(_LINE_BREAK, "\n"))


class Trial(NamedTuple):
    """One run of a program, for `likely_cause`."""

    ignored_input: bool
    printed: object  # None if it gave no answer.
    right_answer: object  # None if that is not known.
    ending: str = ""  # Such as "killed by SIGSEGV".


def likely_cause(trials: Collection[Trial]) -> str:
    """A hint for the author of a failing program, to follow its name; or "" if we have none."""
    if any(
        re.search("killed by SIGSEGV|access violation|stack overflow", t.ending) for t in trials
    ):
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
