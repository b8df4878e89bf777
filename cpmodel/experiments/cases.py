"""Saves a board and its answer as the `.in` and `.out` pair that judges' tools expect."""

from itertools import count
from pathlib import Path

from cpmodel.result import Result


def case_texts(result: Result, format: str) -> dict[str, bytes]:
    return {".in": result.board.to_text(format).encode(), ".out": f"{result.count}\n".encode()}


def save_case(result: Result, format: str, folder: Path, stem: str) -> Path:
    """Write the first STEM-N.in and STEM-N.out that are both free, and return the former."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        files = {
            folder / f"{stem}-{number}{end}": text
            for end, text in case_texts(result, format).items()
        }
        if all(path.is_file() and path.read_bytes() == text for path, text in files.items()):
            break  # An earlier run saved this very case.
        if not any(path.exists() or path.is_symlink() for path in files):
            for path, text in files.items():
                with path.open("xb") as file:
                    file.write(text)
            break
    return next(iter(files))
