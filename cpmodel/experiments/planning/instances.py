"""The boards of a comparison, each under a name of its own."""

import os
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias

from cpmodel.board import Board, require_board
from cpmodel.board.generators import family_board
from cpmodel.errors import InputError
from cpmodel.experiments.planning.contestants import stored_name
from cpmodel.formats import read_all
from cpmodel.formats.decoding import split_sheet
from cpmodel.formats.folders import board_files, known_answers
from cpmodel.wording import distinct


class Instance(NamedTuple):
    """A board to be run, under its name in the table."""

    name: str
    board: Board
    file: Path | None = None
    answer: tuple[int, str] | None = None  # What a file beside it says, and words for that file.


Source: TypeAlias = Board | str | PathLike[str]


def read_instances(
    boards: Source | Iterable[Source] | Mapping[str, Board],
    format: str,
    blocked: str | None,
    out: Path | None,
    weights: Path | None = None,
) -> list[Instance]:
    """Read the `boards` of `compare`, and give each a name of its own.

    The files `out` and `weights` may lie in a folder of boards, and are not read as boards.
    """
    instances = list(_instances(boards, format, blocked, leave_out=[out, weights]))
    if weights and not instances:  # One table of zeros and ones is both board and weights.
        instances = list(_instances(boards, format, blocked, leave_out=[out]))
    if not instances:
        raise InputError("there is no board to run")
    names = distinct((stored_name(each.name) for each in instances), "{} ({})")
    return [each._replace(name=name) for each, name in zip(instances, names, strict=True)]


def board_for_weights(instances: list[Instance]) -> Board:
    """The board against which to read one table of weights for all of `instances`.

    A table may leave a blocked square's cell empty, but not if it serves the boards of many files.
    """
    first = instances[0]
    if all(instance.file == first.file for instance in instances):
        return first.board
    return family_board("full", first.board.shape)


def _instances(
    boards: Source | Iterable[Source] | Mapping[str, Board],
    format: str,
    blocked: str | None,
    leave_out: list[Path | None],
) -> Iterator[Instance]:
    if isinstance(boards, Mapping):
        for name, board in boards.items():
            require_board(board)
            yield Instance(str(name), board)
        return
    if isinstance(boards, str) or not isinstance(boards, Iterable):
        boards = [boards]

    seen = {os.path.realpath(split_sheet(path)[0]) for path in leave_out if path}
    for position, source in enumerate(boards, 1):
        if isinstance(source, str | PathLike):
            for path in board_files(Path(source)):
                if os.path.realpath(path) not in seen:
                    seen.add(os.path.realpath(path))
                    yield from _instances_in_file(path, format, blocked)
        else:
            require_board(source)
            yield Instance(source.name or f"board-{position}", source)


def _instances_in_file(path: Path, format: str, blocked: str | None) -> Iterator[Instance]:
    boards = read_all(path, format=format, blocked=blocked)
    answers = known_answers(path, len(boards))
    for index, board in enumerate(boards):
        yield Instance(board.name, board, path, answers[index] if answers else None)
