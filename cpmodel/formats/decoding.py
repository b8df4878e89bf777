"""From a file to its lines of text. Every reader starts here."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedReader, TextIOWrapper
from pathlib import Path
from typing import IO, Any

from cpmodel.errors import InputError, LineError, naming
from cpmodel.formats.workbooks import sheet_lines
from cpmodel.limits import TEXT_BYTES, TEXT_LINES

_ZIP = b"PK\x03\x04"
_OTHER_FILES = {
    b"\xd0\xcf\x11\xe0": "an old or a locked Office file; save the sheet as .xlsx or CSV",
    b"\x93NUMPY": "a NumPy file; save it with numpy.savetxt, or use Board.from_array",
    b"\x1f\x8b": "compressed; unpack it first",
    bytes(8): "a binary file; save the table as plain text or CSV",
    b"%PDF-": "a PDF; save the table as plain text or CSV",
    b"{\\rtf": "rich text; save the table as plain text or CSV",
    b"%%MatrixMarket": "a Matrix Market file, which is stored by columns; read it with "
    "scipy.io.mmread, and save the rows with numpy.savetxt",
}


class TextFile:
    """The lines of a file, with their ends. A sheet has a line for each row, with tabs in it."""

    def __init__(self, stream: IO[bytes], sheet: str | None = None) -> None:
        self._sheet = sheet
        self._stream: Any = stream if hasattr(stream, "peek") else BufferedReader(stream)
        self._start = self._stream.peek(16)[:16]
        self.is_workbook = self._start.startswith(_ZIP)
        for signature, kind in _OTHER_FILES.items():
            if self._start.startswith(signature):
                raise InputError(f"this is {kind}")

    def __iter__(self) -> Iterator[tuple[int, str]]:
        lines = sheet_lines(self._stream, self._sheet) if self.is_workbook else self._decoded()
        size = 0
        for number, text in enumerate(lines, 1):
            size += len(text)
            if size > TEXT_BYTES or number > TEXT_LINES:
                limit = f"{TEXT_BYTES:,} characters or {TEXT_LINES:,} lines"
                raise LineError(number, f"the file goes on past the limit of {limit}")
            if "\0" in text:
                raise LineError(number, "this is a binary file; save it as plain text or CSV")
            yield number, text

    def _decoded(self) -> Iterator[str]:
        # This tells UTF-8, UTF-16 and UTF-32 apart. In any other encoding the squares and numbers
        # are still ASCII, and only the letters of a title are lost.
        text = TextIOWrapper(self._stream, json.detect_encoding(self._start), errors="replace")
        try:
            yield from iter(partial(text.readline, TEXT_BYTES + 1), "")
        finally:
            if not text.closed:
                text.detach()  # Otherwise the wrapper would close its owner's stream.


@contextmanager
def open_text(path: str | os.PathLike[str]) -> Iterator[TextFile]:
    """Open a file, or a sheet such as "book.xlsx#Weights". Errors in the block get its name."""
    file, sheet = split_sheet(Path(path))
    with naming(str(path)), file.open("rb") as stream:
        yield TextFile(stream, sheet)


def split_sheet(path: Path) -> tuple[Path, str | None]:
    """The file and the sheet in `path`. A file that really has the whole name wins."""
    match = re.fullmatch(r"(?i)(.+?\.(?:xlsx|xlsm|ods))#(.+)", path.name)
    if match and not os.path.lexists(path):
        return path.with_name(match[1]), match[2]
    return path, None
