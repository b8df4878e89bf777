"""A workbook as lines of text, so that the rules for text files apply to it too."""

import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from typing import IO, Any, TypeAlias

from cpmodel.errors import InputError, TooLargeError, quote
from cpmodel.formats.opening import sheet_of
from cpmodel.limits import WORKBOOK_BYTES, WORKBOOK_CELLS

_TOO_LARGE = "this workbook is too large to read quickly; save the sheet as CSV"

# The value of each filled cell, by its (row, column).
Cells: TypeAlias = dict[tuple[int, int], Any]


def sheet_text(start: bytes, rest: IO[bytes], margin: tuple[int, int]) -> str:
    """The chosen sheet or the one that holds data, with a line for each row and tabs between cells.

    A file stores nothing past the last filled cell, so `margin` adds empty rows and columns there.
    """
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles, which we ignore.
            cells = _read(start + rest.read(WORKBOOK_BYTES), sheet_of(rest))
    except (InputError, MemoryError):
        raise
    except ImportError as error:
        raise InputError(
            f"the library that reads this workbook cannot be loaded: {error}"
        ) from None
    except Exception:  # A broken file can fail anywhere in zipfile, the XML parser or a reader.
        raise InputError(
            "this is a damaged workbook, or a zip archive that is not an .xlsx or .ods workbook; "
            "save the sheet as CSV, or unpack it"
        ) from None
    if not cells:
        return ""
    height = 1 + max(row for row, _ in cells) + margin[0]
    width = 1 + max(column for _, column in cells) + margin[1]
    if height * width > WORKBOOK_CELLS:
        raise TooLargeError(_TOO_LARGE)
    rows = [[""] * width for _ in range(height)]
    for (row, column), value in cells.items():
        if isinstance(value, float) and value.is_integer() and abs(value) < 10**15:
            value = int(value)  # In .ods every number is a float, even a label.
        rows[row][column] = " ".join(str(value).split())
    return "".join("\t".join(row) + "\n" for row in rows)


def _read(data: bytes, wanted: str | None) -> Cells:
    if len(data) > WORKBOOK_BYTES:
        raise TooLargeError(_TOO_LARGE)
    archive = zipfile.ZipFile(BytesIO(data))
    if sum(part.file_size for part in archive.infolist()) > WORKBOOK_BYTES:
        raise TooLargeError(_TOO_LARGE)
    names = [name for name in archive.namelist() if name.endswith("workbook.xml")]
    settings = b"".join(map(archive.read, names))
    if not settings or b"purl.oclc.org/ooxml" in settings:
        return _read_with_calamine(data, wanted)

    from openpyxl import load_workbook

    try:
        book = load_workbook(BytesIO(data), read_only=True)
    except (TypeError, ValueError):  # openpyxl rejects some styles, such as an empty <fill/>.
        return _read_with_calamine(data, wanted)
    is_visible = {sheet.title: sheet.sheet_state == "visible" for sheet in book.worksheets}
    sheets = {title: _filled(_rows(book[title])) for title in _candidates(is_visible, wanted)}
    title = _only_filled(sheets)
    if any(map(_is_formula, sheets[title].values())):
        stored = load_workbook(BytesIO(data), read_only=True, data_only=True)[title]
        # openpyxl gives this setting as true even where the file lacks it.
        is_stale = re.search(rb'fullCalcOnLoad="(1|true)"', settings) is not None
        return _with_results(sheets[title], stored, is_stale)
    return sheets[title]


def _read_with_calamine(data: bytes, wanted: str | None) -> Cells:
    """calamine reads .ods and Strict files too, but it cannot tell a formula from its value."""
    from python_calamine import SheetVisibleEnum, load_workbook

    book = load_workbook(BytesIO(data))
    is_visible = {
        each.name: each.visible == SheetVisibleEnum.Visible for each in book.sheets_metadata
    }
    sheets = {
        title: _filled(book.get_sheet_by_name(title).to_python(skip_empty_area=False))
        for title in _candidates(is_visible, wanted)
    }
    return sheets[_only_filled(sheets)]


def _candidates(is_visible: dict[str, bool], wanted: str | None) -> list[str]:
    if wanted is None:
        return [title for title in is_visible if is_visible[title]]
    titles = [title for title in is_visible if title.casefold() == wanted.casefold()]
    if not titles:
        names = ", ".join(map(quote, is_visible))
        raise InputError(f"there is no sheet {quote(wanted)}; the sheets are {names}")
    return titles


def _only_filled(sheets: dict[str, Cells]) -> str:
    filled = [title for title, cells in sheets.items() if cells]
    if len(filled) > 1:
        raise InputError(
            f"the sheets {', '.join(map(quote, filled))} all hold data; "
            f"name one, as in {quote('FILE.xlsx#' + filled[0])}"
        )
    return (filled or list(sheets))[0]


def _rows(sheet: Any, values_only: bool = True) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would crop the sheet.
    yield from sheet.iter_rows(values_only=values_only)


def _filled(rows: Iterable[Sequence[Any]]) -> Cells:
    return {
        (row, column): value
        for row, values in enumerate(rows)
        if values.count(None) < len(values)
        for column, value in enumerate(values)
        if value is not None and str(value).strip()
    }


def _is_formula(value: Any) -> bool:
    """openpyxl gives an ordinary formula as text, and an array formula as an object."""
    return value.startswith("=") if isinstance(value, str) else hasattr(value, "ref")


def _with_results(cells: Cells, stored: Any, is_stale: bool) -> Cells:
    """`cells` with each formula replaced by the result that a spreadsheet stored for it.

    A library that writes a formula does not calculate it. It stores no result or else 0, and marks
    the workbook as stale.
    """
    for row, results in enumerate(_rows(stored, values_only=False)):
        for column, result in enumerate(results):
            if not _is_formula(cells.get((row, column))):
                continue
            is_missing = result.value is None and result.data_type != "str"  # Or else it is "".
            if is_missing or (is_stale and not result.value):
                raise InputError(
                    f"the formula in cell {result.coordinate} has never been calculated; "
                    "open the workbook in a spreadsheet, and save it"
                )
            cells[row, column] = result.value
    return {at: value for at, value in cells.items() if value is not None}
