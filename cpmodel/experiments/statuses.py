"""The ways in which a run can end."""

from enum import StrEnum

BUSY_SHARE = 0.6  # A run that gets less than this share of a core is held up by something else.


class RunStatus(StrEnum):
    """How a run ended, in `compare` and in `stress` alike."""

    OPTIMAL = "optimal"
    INFEASIBLE = "infeasible"  # The contestant proved that its own model has no solution.
    UNPROVEN = "unproven"  # It gave an answer that we could neither prove nor refute.
    WRONG = "wrong"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    CRASH = "crash"
    SANITIZER = "sanitizer"  # A program's sanitizer reported a fault. `compare` records a crash.
    ERROR = "error"  # It raised an exception, or what it gave back is not an answer.
    REFUSED = "refused"  # The contestant does not take this board or these rules.
    PENDING = "pending"  # The run is still owed.


SOLVED = (RunStatus.OPTIMAL, RunStatus.INFEASIBLE)

# A judge's words for each way in which a program can fail, the most important first.
VERDICTS = {
    RunStatus.WRONG: "wrong answer",
    RunStatus.SANITIZER: "sanitizer report",
    RunStatus.CRASH: "crash",
    RunStatus.ERROR: "unreadable output",
    RunStatus.MEMORY: "memory limit",
    RunStatus.TIMEOUT: "time limit",
}
