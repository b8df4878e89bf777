"""Lines of the CSV tables that we write, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable

# Text that a spreadsheet would take for a formula, a number, a date or a truth value.
_NEEDS_APOSTROPHE = re.compile(
    r"(?![./]+[^\W\d])[\W\d]"  # Anything but a letter or a path.
    r"|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/ .]*\d",
    re.IGNORECASE,
)


def spreadsheet_line(values: Iterable[object]) -> str:
    """One line, with its end. A leading apostrophe makes a spreadsheet keep text as text."""
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(
        f"'{value}" if isinstance(value, str) and _NEEDS_APOSTROPHE.match(value) else value
        for value in values
    )
    return line.getvalue()


def text_in(cell: str) -> str:
    """A cell without our apostrophe. In a table that pandas has saved, any other one is text."""
    is_ours = cell.startswith("'") and _NEEDS_APOSTROPHE.match(cell, 1)
    return cell[1:] if is_ours else cell
