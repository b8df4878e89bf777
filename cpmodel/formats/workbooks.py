"""A sheet of an .xlsx or .ods workbook, as a line for each row with tabs between the cells.

calamine reads the values. But it gives an error, or a formula without a result, as an empty cell,
and it allocates a sheet's whole rectangle at once. So the workbook's XML is looked through first.
"""

import re
import zipfile
from collections.abc import Iterator
from io import BytesIO
from pathlib import PurePosixPath
from typing import IO, Any, TypeAlias
from xml.etree import ElementTree

from cpmodel.errors import InputError, LineError, TooLargeError, quote
from cpmodel.limits import WORKBOOK_BYTES, WORKBOOK_CELLS

_TOO_LARGE = "this workbook is too large to read quickly; save the sheet as CSV"
_ERROR = "holds an error; mend it or clear it"
_ODD_BOOLEAN = "has a boolean that is stored as neither true nor false; write 1 or 0 there"
_UNCALCULATED = (
    "has a formula that was never calculated; open the workbook in a spreadsheet, and save it"
)

# A cell that is not empty: its sheet, its row and column from 1, and any fault.
_Cell: TypeAlias = tuple[str, int, int, str | None]


def sheet_lines(stream: IO[bytes], wanted: str | None) -> list[str]:
    """The lines of the `wanted` sheet, or else of the one visible sheet that holds data."""
    data = stream.read(WORKBOOK_BYTES + 1)
    try:
        rows = _values(data, wanted, _faults(data))
    except (InputError, MemoryError, KeyboardInterrupt):
        raise
    except ImportError as error:
        raise InputError(f"the library that reads workbooks cannot be loaded: {error}") from None
    except Exception:  # A broken file can fail anywhere in zipfile, the XML parser or calamine.
        raise InputError(
            "this is a damaged workbook, or a zip archive that is not an .xlsx or .ods workbook; "
            "save the sheet as CSV, or unpack it"
        ) from None
    except BaseException:  # A panic in calamine's Rust code is no Exception.
        raise InputError(
            "a cell holds a value that cannot be read, such as a date that is out of range; "
            "format the cells as numbers"
        ) from None
    return ["\t".join(map(_text, row)) + "\n" for row in rows]


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 10**15:
        value = int(value)  # Every number comes as a float, even a label.
    return " ".join(str(value).split())


def _faults(data: bytes) -> dict[str, LineError]:
    """The first failed cell of each sheet. A workbook that is past a limit is refused at once."""
    if len(data) > WORKBOOK_BYTES:
        raise TooLargeError(_TOO_LARGE)
    archive = zipfile.ZipFile(BytesIO(data))
    if sum(part.file_size for part in archive.infolist()) > WORKBOOK_BYTES:
        raise TooLargeError(_TOO_LARGE)
    faults: dict[str, LineError] = {}
    extents: dict[str, tuple[int, int]] = {}
    cells = _ods_cells if "content.xml" in archive.namelist() else _xlsx_cells
    for sheet, row, column, fault in cells(archive):
        height, width = extents.get(sheet, (0, 0))
        extents[sheet] = max(height, row), max(width, column)
        if fault and sheet not in faults:
            faults[sheet] = LineError(row, f"the cell in column {column} {fault}")
    if any(height * width > WORKBOOK_CELLS for height, width in extents.values()):
        raise TooLargeError(_TOO_LARGE)
    return faults


def _values(data: bytes, wanted: str | None, faults: dict[str, LineError]) -> list[list[Any]]:
    from python_calamine import SheetVisibleEnum, load_workbook

    book = load_workbook(BytesIO(data))
    titles = [
        each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible
    ]
    if wanted is not None:
        titles = [title for title in book.sheet_names if title.casefold() == wanted.casefold()]
        if not titles:
            names = ", ".join(map(quote, book.sheet_names))
            raise InputError(f"there is no sheet {quote(wanted)}; the sheets are {names}")
    sheets = {
        title: book.get_sheet_by_name(title, load_merged_cells=False).to_python(False)
        for title in titles
    }
    filled = [
        title
        for title, rows in sheets.items()
        if title in faults or any(_text(value) for row in rows for value in row)
    ]
    if len(filled) > 1:
        raise InputError(
            f"the sheets {', '.join(map(quote, filled))} all hold data; "
            f"name one, as in {quote('FILE.xlsx#' + filled[0])}"
        )
    if filled and filled[0] in faults:
        raise faults[filled[0]]
    return list(sheets[filled[0]]) if filled else []


def _elements(archive: zipfile.ZipFile, part: str, *tags: str) -> Iterator[Any]:
    """The elements with these tags, without namespaces, which differ in Strict Open XML."""
    for _, element in ElementTree.iterparse(archive.open(part)):
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
        if element.tag in tags:
            yield element
            element.clear()


def _xlsx_cells(archive: zipfile.ZipFile) -> Iterator[_Cell]:
    links = _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
    parts = {link.get("Id"): PurePosixPath("/xl", link.get("Target")) for link in links}
    # A library that writes a formula stores no result or else 0, and marks the workbook as stale.
    is_stale = re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
    for sheet in _elements(archive, "xl/workbook.xml", "sheet"):
        row = 0
        for cells in _elements(archive, str(parts[sheet.get("id")])[1:], "row"):
            row, column = int(cells.get("r", row + 1)), 0
            for cell in cells:
                column += 1
                if at := re.fullmatch(r"([A-Z]+)(\d+)", cell.get("r", "").upper()):
                    letters = enumerate(reversed(at[1]))
                    row, column = int(at[2]), sum((ord(c) - 64) * 26**i for i, c in letters)
                result, fault = cell.findtext("v"), _ERROR if cell.get("t") == "e" else None
                is_missing = not result and cell.get("t") != "str"  # Or else the result is "".
                if cell.find("f") is not None and (is_missing or (is_stale and result == "0")):
                    fault = _UNCALCULATED
                if len(cell):
                    yield sheet.get("name"), row, column, fault


def _ods_cells(archive: zipfile.ZipFile) -> Iterator[_Cell]:
    """Of a cell that is repeated, only the last copy."""
    row = 0
    found: list[tuple[int, int, str | None]] = []
    for element in _elements(archive, "content.xml", "table-row", "table"):
        if element.tag == "table":  # A sheet's name is known only at its end.
            yield from ((element.get("name"), *each) for each in found)
            row, found = 0, []
            continue
        row, column = row + int(element.get("number-rows-repeated", 1)), 0
        for cell in element:
            column += int(cell.get("number-columns-repeated", 1))
            kind, shown, fault = cell.get("value-type"), cell.findtext("p"), None
            if cell.get("formula") and kind is None and shown is None:
                fault = _UNCALCULATED
            elif kind == "error" or (cell.get("string-value") == "" and shown):
                fault = _ERROR
            elif kind == "boolean" and cell.get("boolean-value") not in ("true", "false"):
                fault = _ODD_BOOLEAN
            if kind or cell.get("formula"):
                found.append((row, column, fault))
