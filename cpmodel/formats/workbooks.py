"""An .xlsx workbook as lines of text, so that the rules for text files apply to it too."""

import warnings
import zipfile
from collections.abc import Iterator
from io import BytesIO
from typing import IO, Any

from cpmodel.errors import InputError, TooLargeError, quote
from cpmodel.limits import WORKBOOK_BYTES, WORKBOOK_CELLS

_TOO_LARGE = "this workbook is too large to read quickly; save the sheet as CSV"


def sheet_text(start: bytes, rest: IO[bytes], margin: tuple[int, int]) -> Iterator[str]:
    """The one sheet that holds data, with a line for each row and tabs between the cells.

    A file stores nothing past the last filled cell, so `margin` adds empty rows and columns there.
    """
    sheets = _filled_sheets(start + rest.read(WORKBOOK_BYTES))
    if len(sheets) > 1:
        names = ", ".join(map(quote, sheets))
        raise InputError(f"the sheets {names} all hold data; keep one, or save it as CSV")
    for rows in sheets.values():
        rows += [[]] * margin[0]
        width = max(map(len, rows)) + margin[1]
        _require_few_cells(len(rows) * width)
        yield "".join("\t".join(row + [""] * (width - len(row))) + "\n" for row in rows)


def _filled_sheets(data: bytes) -> dict[str, list[list[str]]]:
    from openpyxl import load_workbook

    if len(data) > WORKBOOK_BYTES:
        raise TooLargeError(_TOO_LARGE)
    try:
        if (
            sum(part.file_size for part in zipfile.ZipFile(BytesIO(data)).infolist())
            > WORKBOOK_BYTES
        ):
            raise TooLargeError(_TOO_LARGE)
        with warnings.catch_warnings(action="ignore"):  # They are about styles, which we ignore.
            book = load_workbook(BytesIO(data), read_only=True, data_only=True)
            sheets = {sheet.title: _rows(sheet) for sheet in book.worksheets}
    except (InputError, MemoryError):
        raise
    except Exception:  # A broken file can fail anywhere in zipfile, the XML parser or openpyxl.
        raise InputError(
            "this is a damaged workbook, or a zip archive that is not an .xlsx workbook; "
            "save the sheet as CSV, or unpack it"
        ) from None
    return {title: rows for title, rows in sheets.items() if any(map(any, rows))}


def _rows(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would crop the sheet.
    rows = []
    cells = 0
    for values in sheet.iter_rows(values_only=True):
        cells += 1 + len(values)
        _require_few_cells(cells)
        rows.append(["" if value is None else " ".join(str(value).split()) for value in values])
    return rows


def _require_few_cells(cells: int) -> None:
    if cells > WORKBOOK_CELLS:
        raise TooLargeError(_TOO_LARGE)
