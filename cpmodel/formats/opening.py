"""Opening a file by a name that may also choose a sheet, as "book.xlsx#Weights" does."""

import os
import re
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import IO

from cpmodel.limits import WORKBOOK_BYTES


class Sheet(BytesIO):
    """The bytes of a file, with the name of the sheet that was chosen in it, if any."""

    def __init__(self, data: bytes, title: str | None) -> None:
        super().__init__(data)
        self.title = title


def open_input(path: str | PathLike[str]) -> IO[bytes]:
    """The file, open for reading. `sheet_of` then tells which sheet the name chose."""
    file, title = split_sheet(Path(path))
    if title is None:
        return file.open("rb")
    with file.open("rb") as stream:
        return Sheet(stream.read(WORKBOOK_BYTES + 1), title)


def sheet_of(stream: IO[bytes]) -> str | None:
    return stream.title if isinstance(stream, Sheet) else None


def split_sheet(path: Path) -> tuple[Path, str | None]:
    """The file and the sheet in `path`. A file that really has the whole name wins."""
    match = re.fullmatch(r"(?i)(.+?\.(?:xlsx|xlsm|ods))#(.+)", path.name)
    if match and not os.path.lexists(path):
        return path.with_name(match[1]), match[2]
    return path, None
