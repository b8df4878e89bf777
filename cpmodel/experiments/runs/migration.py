"""Turns the rows of run files of formats 1 to 4 into those of the present format.

Those files kept every run that was ever made, a program's failure as one sentence, and names as
the user typed them. Format 4 also had rows with the status "asked", which listed the boards, the
contestants and the folders of each call of `compare`.
"""

import os
import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache, partial
from pathlib import Path, PureWindowsPath
from typing import Any, TypeAlias

from cpmodel.experiments.locations import Locations
from cpmodel.experiments.names import is_private, public_name, without_folders
from cpmodel.experiments.programs.languages import language_of
from cpmodel.experiments.runs.records import FORMAT_VERSION, LINE_BREAK, NOT_GRADED, Run
from cpmodel.experiments.statuses import RunStatus

OldRow: TypeAlias = dict[str, Any]  # The value in each column.
ASKED = "asked"

_FIRST_COLUMNS = (
    "instance,engine,repeat,status,count,bound,build_seconds,solve_seconds,cpu_seconds,nodes,"
    "peak_memory_mb,rows,columns,usable,walls,board_hash,engine_hash,time_limit,memory_limit_mb,"
    "note,versions,host,machine"
)
_ADDED_COLUMNS = (
    "kind,rules,own_model,objective,objective_bound,floor_seconds",
    "conflicts,lp_iterations,deterministic_time",
    "call,file",
)
OLD_HEADERS = {
    version: ",".join([_FIRST_COLUMNS, *_ADDED_COLUMNS[: version - 1], "format_version"])
    for version in (1, 2, 3, 4)
}

_NOTE = re.compile(
    r"(?P<cause>.*?)(?P<unread>; it never read its input)?"
    r"(?:; right answer: (?P<maximum>-?\d+(?:\.\d+)?(?:e[+-]?\d+)?))?"
    r"(?:; board: (?P<board>[01/]+))?"
    r"(?:; standard error: (?P<stderr>.*))?"
)
_EXIT_CODES = {"killed by SIGSEGV": -11, "access violation": 0xC0000005, "overflow)": 0xC00000FD}
_SPELLED_OUT_SPACE = re.compile(r"\\(xa0|u200[0-9a]|u202f|u3000)")
_BEFORE_A_PATH = re.compile(r" (?=[/\\]|[A-Za-z]:[/\\]|\.\.[/\\])")


def migrate(rows: list[OldRow], locations: Locations) -> list[Run]:
    """Every run, in order, and then the rows that the calls imply.

    A run that a later call has superseded is marked as `replaced`.
    """
    for row in rows:
        row["engine"] = _usual_name(row["engine"])
    made = [(row["call"] or 0, _as_run(row)) for row in rows if row["status"] != ASKED]
    asked = [row for row in rows if row["status"] == ASKED]
    requests = sorted(_owed_before_format_4(made) + made + _requests(asked), key=lambda r: r[0])
    runs = _marked([run for _, run in made], [request for _, request in requests])

    keys = {row["instance"]: row for row in _by_call(asked) if row["kind"] == "board"}
    runs = [_with_answer_file(run, keys.get(run.instance)) for run in runs]
    board_names = _public_names({run.instance for run in runs})
    names = _public_names({run.engine for run in runs})
    locate = cache(partial(_location, locations=locations))
    return [
        replace(
            run,
            instance=board_names[run.instance],
            board_file=locate(run.instance),
            engine=names[run.engine],
            file=locate(run.engine) if run.kind in ("program", NOT_GRADED) else "",
            engine_hash=run.engine_hash if run.replaced else run.engine_hash.rstrip("+"),
        )
        for run in runs
    ]


def _as_run(row: OldRow) -> Run:
    match = _NOTE.fullmatch(row["note"])
    assert match
    cause, unread, maximum, board, stderr = match.groups(default="")
    board_rows = [" ".join(squares) for squares in board.split("/")]
    changes = {
        "status": RunStatus(row["status"]),
        "note": cause and without_folders(cause),
        "ignored_input": 1 if unread else None,
        "maximum": float(maximum) if maximum else None,
        "stdin": board and LINE_BREAK.join([str(len(board_rows)), *board_rows]),
        "stderr": stderr and without_folders(stderr),
        "exit_code": next((code for text, code in _EXIT_CODES.items() if text in cause), None),
        "engine_hash": row["engine_hash"].removesuffix("-changed"),
        "code_changed": 1 if row["engine_hash"].endswith("-changed") else None,
        # 0.5.0 confined every source file, and did not record which programs were source files.
        "confined": 1 if row["call"] and row["file"] and row["kind"] == "program" else None,
        "format_version": FORMAT_VERSION,
    }
    return Run(**{name: row[name] for name in row if name != "call"} | changes).as_stored()


def _by_call(asked: list[OldRow]) -> list[OldRow]:
    return sorted(asked, key=lambda row: row["call"] or 0)


def _requests(asked: list[OldRow]) -> list[tuple[int, Run]]:
    """A row for each board and each contestant of each call, with the number of that call."""
    boards, last_opening = defaultdict(list), {}
    for row in _by_call(asked):
        if row["kind"] == "board":
            boards[row["call"]].append(row)
        elif row["kind"] == "folder":
            last_opening[row["file"]] = row["call"]

    requests = []
    for row in asked:
        if row["kind"] == "contestant":
            cells = {"kind": row["note"], "status": "pending", "note": ""}
        elif row["kind"] == "folder" and row["note"] and row["call"] == last_opening[row["file"]]:
            name, _, reason = row["note"].partition(" is not graded, since ")
            cells = {"engine": name, "kind": NOT_GRADED, "status": "error", "note": reason}
        else:
            continue
        run = _as_run(row | cells | {"repeat": 1})
        for board in boards[row["call"]]:
            request = replace(run, instance=board["instance"], board_hash=board["board_hash"])
            requests.append((row["call"] or 0, request))
    return requests


def _owed_before_format_4(made: list[tuple[int, Run]]) -> list[tuple[int, Run]]:
    """Nothing says which boards a program was given, so it owes all that any program ran."""
    graded = [run for call, run in made if not call and run.kind == "program"]
    programs = {(run.rules, run.engine): run for run in graded}.values()
    boards = {(run.rules, run.instance): run for run in graded}.values()
    return [
        (0, program.on_board(board).as_pending())
        for program in programs
        for board in boards
        if board.rules == program.rules
    ]


def _marked(runs: list[Run], requests: list[Run]) -> list[Run]:
    """Hold the `runs` to the latest of the `requests`, which are in order of time."""
    contestants = {(each.rules, each.engine): each for each in requests}
    latest = {(each.rules, each.engine, each.board_hash): each for each in requests}
    # A program's failure ends when its board is edited. The times of other contestants still pool.
    hash_of = {each.instance: each.board_hash for each in requests}
    boards = {run.board_hash: run for run in requests + runs}
    last_try = {run.slot: run for run in runs}

    marked = []
    for run in runs:
        asked = latest[run.rules, run.engine, run.board_hash]
        current = run.under(asked.time_limit, asked.memory_limit_mb)
        is_of_latest_code = _code(run) == _code(contestants[run.rules, run.engine])
        was_edited = run.kind == "program" and run.board_hash != hash_of[run.instance]
        was_tried_again = run.never_started and last_try[run.slot] is not run
        if current and is_of_latest_code and not was_edited and not was_tried_again:
            marked.append(current)
        else:
            marked.append(replace(run, replaced=1))

    done = {(run.rules, run.engine, run.board_hash) for run in marked if not run.replaced}
    implied = {}
    for each in latest.values():
        key = each.rules, each.engine, hash_of[each.instance]
        if each.kind == NOT_GRADED:
            implied[key] = each
        elif each.kind == "program" and key not in done:
            row = each.for_contestant(contestants[each.rules, each.engine])
            implied[key] = replace(
                row.on_board(boards[key[2]]), instance=each.instance
            ).as_pending()
    return marked + list(implied.values())


def _code(run: Run) -> tuple[str, ...]:
    """An engine's code was known by the first two of the `versions`: cpmodel's and OR-Tools'."""
    versions = run.versions.split(" / ")[:2] if run.kind == "engine" else []
    return run.engine_hash, *versions


def _with_answer_file(run: Run, board: OldRow | None) -> Run:
    """The row of a board had the answer in `objective`, and "the .ans file" as its note."""
    if not board or not board["note"] or run.rules or board["board_hash"] != run.board_hash:
        return run
    suffix = board["note"].removeprefix("the ").removesuffix(" file")
    return replace(run, answer_file=suffix, answer=board["objective"], maximum=board["bound"])


def _usual_name(name: str) -> str:
    """`./class/dana.cpp` and `class/dana.cpp` were one contestant."""
    name = _SPELLED_OUT_SPACE.sub(" ", name)
    return re.sub(r"^(\.[/\\])+", "", name) if language_of(Path(name)) else name


def _public_names(names: set[str]) -> dict[str, str]:
    """The folder that was given is unknown, so a path keeps only what tells it from the others."""
    shown = {name: " ".join(map(public_name, _BEFORE_A_PATH.split(name))) for name in names}
    for kept in range(2, 10):
        uses = Counter(shown.values())
        for name in filter(is_private, names):
            if uses[shown[name]] > 1:
                shown[name] = "/".join(PureWindowsPath(name).parts[1:][-kept:])
    return shown


def _location(name: str, locations: Locations) -> str:
    """Where the file of this name lies or lay, or "" if the name does not seem to be a path."""
    path = Path(re.sub(r"#\d+$", "", name))  # That numbers the boards of one file.
    for base in (Path(), locations.folder):
        if name and os.path.lexists(base / path):
            return locations.of(base / path)
    return locations.of(path) if len(path.parts) > 1 else ""
