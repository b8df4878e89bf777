"""The boards of a comparison, each under a name of its own."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias

from cpmodel.board import Board, require_board
from cpmodel.board.generators import family_board
from cpmodel.errors import InputError
from cpmodel.experiments.locations import Locations
from cpmodel.experiments.names import public_name
from cpmodel.experiments.planning.contestants import stored_name
from cpmodel.formats import read_all
from cpmodel.formats.decoding import split_sheet
from cpmodel.formats.folders import board_files, known_answers
from cpmodel.wording import distinct


class Instance(NamedTuple):
    """A board to be run, under its name in the table."""

    name: str
    board: Board
    file: str = ""  # The location of its file.
    answer: int | None = None  # What a file beside that says.
    answer_file: str = ""  # The suffix of that file.


class Boards(NamedTuple):
    """The boards of one call of `compare`."""

    instances: list[Instance]
    paths: dict[str, str]  # The name of each file or folder that was given, by its location.
    given: list[Path]  # Those files and folders.


Source: TypeAlias = Board | str | PathLike[str]


def read_instances(
    boards: Source | Iterable[Source] | Mapping[str, Board],
    format: str,
    blocked: str | None,
    out: Path | None,
    weights: Path | None = None,
) -> Boards:
    """Read the `boards` of `compare`, and give each a name of its own.

    The files `out` and `weights` may lie in a folder of boards, and are not read as boards.
    """
    locations = Locations(out)
    if isinstance(boards, Mapping):
        for board in boards.values():
            require_board(board)
        instances = [Instance(public_name(str(name)), board) for name, board in boards.items()]
        given = []
    else:
        if isinstance(boards, str) or not isinstance(boards, Iterable):
            boards = [boards]
        sources = list(boards)
        read = partial(_instances, sources, format, blocked, locations)
        instances = list(read(leave_out=[out, weights]))
        if weights and not instances:  # One table of zeros and ones is both board and weights.
            instances = list(read(leave_out=[out]))
        given = [Path(each) for each in sources if not isinstance(each, Board)]
    if not instances:
        raise InputError("there is no board to run")
    names = distinct((stored_name(each.name) for each in instances), "{} ({})")
    named = [each._replace(name=name) for each, name in zip(instances, names, strict=True)]
    return Boards(named, {locations.of(path): public_name(str(path)) for path in given}, given)


def board_for_weights(instances: list[Instance]) -> Board:
    """The board against which to read one table of weights for all of `instances`.

    A table may leave a blocked square's cell empty, but not if it serves the boards of many files.
    """
    first = instances[0]
    if all(instance.file == first.file for instance in instances):
        return first.board
    return family_board("full", first.board.shape)


def _instances(
    sources: list[Source],
    format: str,
    blocked: str | None,
    locations: Locations,
    leave_out: list[Path | None],
) -> Iterator[Instance]:
    seen = {os.path.realpath(split_sheet(path)[0]) for path in leave_out if path}
    for position, source in enumerate(sources, 1):
        if not isinstance(source, str | PathLike):
            require_board(source)
            yield Instance(public_name(source.name) or f"board-{position}", source)
            continue
        given = Path(source)
        for path in board_files(given):
            if os.path.realpath(path) in seen:
                continue
            seen.add(os.path.realpath(path))
            within = path.relative_to(given)
            name, file = str(public_name(str(given)) / within), locations.of(given, within)
            boards = read_all(path, format=format, blocked=blocked)
            suffix, answers = known_answers(path, len(boards))
            for board, answer in zip_longest(boards, answers):
                number = board.name.removeprefix(str(path))  # Such as "#2", in a file of several.
                yield Instance(name + number, board, file, answer, suffix)
