"""What `compare` times: one of our engines, a user's function, or a user's program."""

import functools
import os
import re
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any, Literal, TypeAlias

from cpmodel.errors import InputError, printable, quote
from cpmodel.experiments.names import is_private, public_name, without_folders
from cpmodel.experiments.planning import pickling
from cpmodel.experiments.planning.fingerprint import (
    Identity,
    digest,
    of_engine,
    of_function,
    of_program,
    unknown_identity,
)
from cpmodel.experiments.planning.submissions import Submission, Submissions
from cpmodel.experiments.programs import confinement
from cpmodel.experiments.programs.confinement import Confinement
from cpmodel.experiments.programs.sources import (
    SourceProgram,
    cannot_run,
    is_source_file,
    programs_of,
)
from cpmodel.solvers.engines import require_engine
from cpmodel.wording import distinct

# A contestant as the user gives it: an engine's name, a function, the words of a command, or the
# path of a source file or of a folder of them.
Spec: TypeAlias = str | Callable[..., Any] | os.PathLike[str] | Sequence[str | os.PathLike[str]]
LONGEST_NAME = 10_000  # CSV readers cap the length of a cell.


@dataclass(frozen=True)
class Contestant:
    """A contestant in a form that can be sent to another process or machine."""

    name: str
    kind: Literal["engine", "function", "program"]
    identity: Identity
    # For an engine:
    engine: str = ""
    # For a function:
    pickled: bytes = b""
    recursion_limit: int = 0
    # For a program:
    command: tuple[str, ...] = ()
    folder: str = ""  # Where the command was given.
    # For a program that is given as source, instead:
    source: SourceProgram | None = None
    confinement: Confinement | None = None  # None if it is trusted.
    file: str = ""  # Its location, if it was given by its path.


def make_contestants(
    specs: Iterable[Spec] | Mapping[str, Spec],
    submissions: Submissions,
    rules: list[str],
    local: bool,
    is_saved: bool,
    work: list[Path] | None,
) -> list[Contestant]:
    """Name and check the contestants. `rules` has the names of the rules that apply.

    Files are looked at for changes only if the runs are to be saved. Source files are confined away
    from the user's `work`, unless that is None.
    """
    if isinstance(specs, str | os.PathLike) or callable(specs):
        specs = [specs]
    if isinstance(specs, Mapping):
        given = list(specs.items())
    else:
        given = [(_default_name(spec), spec) for spec in specs]
    require_distinct(name for name, _ in given)
    pairs: list[tuple[str, Any]] = []
    for name, spec in given:
        if isinstance(spec, os.PathLike):
            pairs += submissions.open(str(name), Path(spec))
        elif isinstance(spec, list | tuple) and name == _default_name(spec):
            pairs.append((without_folders(" ".join(public_name(str(w)) for w in spec)), spec))
        else:
            pairs.append((public_name(str(name)), spec))
    names = distinct((stored_name(name) for name, _ in pairs), "{} ({})")
    named = {name: spec for name, (_, spec) in zip(names, pairs, strict=True)}
    if not named:
        raise InputError("there is no engine to run")

    contestants = []
    for name, spec in named.items():
        if isinstance(spec, Submission):
            if isinstance(spec.program, SourceProgram):
                program = _source(name, spec.program)
            else:
                program = _program(name, [spec.program], local, is_saved)
            contestants.append(replace(program, file=spec.file))
        elif isinstance(spec, list | tuple):
            contestants.append(_program(name, spec, local, is_saved))
        elif callable(spec):
            contestants.append(_function(name, spec, is_saved))
        else:
            contestants.append(_engine(name, spec, rules))

    if work is not None:
        paths = [Path(spec) for _, spec in given if isinstance(spec, os.PathLike)]
        has_a_class = any(getattr(spec, "is_in_a_class", False) for spec in named.values())
        wanted = Confinement.away_from([*work, *paths], is_required=has_a_class)
        if local and wanted.is_required and not confinement.can_confine():
            raise InputError(confinement.CANNOT_CONFINE)
        contestants = [
            replace(each, confinement=wanted) if each.source else each for each in contestants
        ]
    # A program that cannot start fails alone, unless there is nobody else to run.
    if local and all(each.command and not shutil.which(each.command[0]) for each in contestants):
        executable = contestants[0].command[0]
        exists = os.sep in executable and os.path.lexists(executable)
        raise cannot_run(executable, "Permission denied" if exists else "No such file")
    return contestants


def require_distinct(names: Iterable[object]) -> None:
    """Raise an InputError if two contestants were given under the same name."""
    for name, uses in Counter(map(stored_name, names)).items():
        if uses > 1:
            raise InputError(f"the engine {name!r} is given twice")


def stored_name(name: object) -> str:
    """The name of a board or a contestant, as the run file will give it back."""
    text = printable(str(name)).strip()
    if len(text) > LONGEST_NAME:
        raise InputError(f"the name {quote(text)} has more than {LONGEST_NAME:,} characters")
    return text


def _default_name(spec: Any) -> str:
    """For example, "cpsat", "python3 mine.py", or for a partial function "capped(most=3)"."""
    if isinstance(spec, list | tuple):
        return " ".join(map(str, spec))
    if isinstance(spec, functools.partial):
        arguments = [_argument_text(value) for value in spec.args]
        arguments += [f"{key}={_argument_text(value)}" for key, value in spec.keywords.items()]
        return f"{_default_name(spec.func)}({', '.join(arguments)})"
    return getattr(spec, "__name__", None) or _without_addresses(str(spec))


def _argument_text(value: Any) -> str:
    if callable(value):
        return _default_name(value)
    if isinstance(value, str | PurePath) and is_private(str(value)):
        value = public_name(str(value))
    return _without_addresses(repr(value))[:60]


def _without_addresses(text: str) -> str:
    """A name must be the same in the next interpreter, and a memory address is not."""
    return re.sub(r" at 0x\w+", "", text)


def _engine(name: str, engine: Any, rules: list[str]) -> Contestant:
    require_engine(engine, rules)
    return Contestant(name, "engine", of_engine(engine), engine=engine)


def _function(name: str, function: Callable[..., Any], is_saved: bool) -> Contestant:
    try:
        pickled = pickling.to_send(function)
    except Exception as error:
        raise InputError(f"{name} cannot be sent to a worker process: {error}") from None
    steady, strings = pickling.to_compare(function)
    identity = of_function(steady, strings) if is_saved else Identity(digest(steady))
    limit = sys.getrecursionlimit()
    return Contestant(name, "function", identity, pickled=pickled, recursion_limit=limit)


def _program(name: str, words: Sequence[Any], local: bool, is_saved: bool) -> Contestant:
    are_words = all(isinstance(word, str | os.PathLike) and "\0" not in str(word) for word in words)
    if not words or not are_words:
        raise InputError(f"the program {name!r} needs a command, as a list of words")
    first, *arguments = words
    if isinstance(first, Path) and first.is_file():
        first = first.absolute()  # Path("./a.out") drops the "./" that it needs to be found.
    command = tuple(map(os.fspath, (first, *arguments)))
    if is_source_file(command[0]):
        [program] = programs_of(Path(command[0]), command[1:]).values()
        return _source(name, program)

    if not is_saved:
        identity = Identity(digest(command))
    elif local or shutil.which(command[0]):
        identity = of_program(command)
    else:  # It may still be on the cluster, where we cannot see whether it changed.
        identity = unknown_identity()
    return Contestant(name, "program", identity, command=command, folder=str(Path.cwd()))


def _source(name: str, program: SourceProgram) -> Contestant:
    return Contestant(name, "program", Identity(digest(program)), source=program)
