"""Brings the table of runs up to date with what a call of `compare` was given.

A run stops counting when its contestant's code or its board's file has changed, when a new limit
could change its outcome, or when the folder of its program or board is given again without that
file. A program owes every board that it was ever given and that still counts.
"""

from collections import defaultdict
from collections.abc import Container, Iterable
from functools import cache, partial
from typing import TypeAlias

from cpmodel.experiments.locations import Locations
from cpmodel.experiments.runs.records import Run, Slot
from cpmodel.experiments.statuses import SOLVED, RunStatus

Table: TypeAlias = dict[Slot, Run]


def bring_up_to_date(
    stored: Iterable[Run], wanted: list[Run], given: "Given", changed: Container[str] = ()
) -> tuple[Table, list[Run]]:
    """The new table, and the stored runs that no longer count.

    `wanted` has a pending row for each run that the call asks for. A stored run takes its place.
    `changed` names any contestants whose code has changed although its hash has not.
    """
    asked = {row.slot: row for row in wanted}
    kept: Table = {}
    owed: Table = {}
    replaced = []
    for old in stored:
        contestant = given.contestant_of(old)
        board = given.board_of(old)
        run = None
        if contestant and board and _is_of_this_code(old, contestant) and old.engine not in changed:
            run = given.under_new_limits(old.for_contestant(contestant).on_board(board))
        if run and run.slot in asked and _gets_another_try(run, asked[run.slot]):
            run = None

        if run and run.slot not in kept:
            kept[run.slot] = run
        elif old.status is not RunStatus.PENDING:
            replaced.append(old)

        if contestant and contestant.kind == "program":
            for each in filter(None, [board, *given.new_boards_in_file_of(old)]):
                row = old.for_contestant(contestant).on_board(each).as_pending()
                owed.setdefault(row.slot, row)

    earlier = {slot: run for slot, run in (owed | kept).items() if slot not in asked}
    table = earlier | {slot: kept.get(slot, row) for slot, row in asked.items()}
    # An entry that is still not graded has the very row that it had before.
    return table, [run for run in replaced if run.replaced or table.get(run.slot) != run]


def _gets_another_try(run: Run, asked: Run) -> bool:
    """Its compiler may have been mended, or its confinement may now be lifted."""
    is_now_trusted = run.confined and not asked.confined and run.status not in SOLVED
    return bool(run.never_started or run.code_changed or is_now_trusted)


def _is_of_this_code(run: Run, contestant: Run) -> bool:
    is_a_run = run.status is not RunStatus.PENDING and not run.replaced
    return is_a_run and run.engine_hash == contestant.engine_hash


class Given:
    """What a call says about the contestants and the boards of earlier calls.

    A contestant or a board is handed around as any row that has it.
    """

    def __init__(
        self,
        wanted: list[Run],
        program_folders: dict[str, str],
        board_paths: dict[str, str],
        locations: Locations,
    ) -> None:
        """The dicts have the name of each folder or board file that it got, by its location."""
        self._limits = wanted[0]
        self._by_name = {row.engine: row for row in wanted}
        self._by_file = {row.file: row for row in wanted if row.file}
        self._by_hash: dict[str, list[Run]] = defaultdict(list)
        self._in_file: dict[str, list[Run]] = defaultdict(list)
        for board in {row.instance: row for row in wanted}.values():
            self._by_hash[board.board_hash].append(board)
            if board.board_file:
                self._in_file[board.board_file].append(board)
        self._has_opened = cache(partial(locations.is_within, folders=program_folders))
        self._has_read = cache(partial(locations.is_within, folders=board_paths))
        self._exists = locations.exists

    def contestant_of(self, run: Run) -> Run | None:
        """The contestant of `run` as it is now, or None if its file is gone."""
        if now := self._by_file.get(run.file) or self._by_name.get(run.engine):
            return now
        return None if self._has_opened(run.file, run.engine) or run.replaced else run

    def board_of(self, run: Run) -> Run | None:
        """The board of `run` as it is now, or None if its file has changed or is gone."""
        copies = self._by_hash.get(run.board_hash, [])
        in_its_file = [board for board in copies if board.board_file == run.board_file]
        for board in in_its_file:
            if board.instance == run.instance:
                return board
        if in_its_file:
            return in_its_file[0]
        was_read = self._has_read(run.board_file, run.instance)
        if copies and (was_read or not self._exists(run.board_file)):
            return copies[0]  # Its file was renamed or moved.
        return None if was_read or run.replaced else run

    def new_boards_in_file_of(self, run: Run) -> list[Run]:
        """If the board of `run` was edited, the boards that its file holds now."""
        boards = self._in_file.get(run.board_file, [])
        is_still_there = any(
            board.board_file == run.board_file for board in self._by_hash.get(run.board_hash, [])
        )
        return [] if is_still_there else boards

    def under_new_limits(self, run: Run) -> Run | None:
        """The limits of a call apply to its own contestants, boards and rules."""
        is_asked_again = run.engine in self._by_name and run.board_hash in self._by_hash
        if is_asked_again and run.rules == self._limits.rules:
            return run.under(self._limits.time_limit, self._limits.memory_limit_mb)
        return run
