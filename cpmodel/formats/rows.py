"""A file as rows of cells. Text, workbooks and array literals differ only here."""

from itertools import chain
from typing import NamedTuple

from cpmodel.errors import LineError
from cpmodel.formats.cells import Row, content_lines, split_at, split_line
from cpmodel.formats.decoding import TextFile
from cpmodel.formats.layout import Size, is_title
from cpmodel.formats.literals import LITERAL_START, literal_rows, require_declared_size
from cpmodel.formats.values import is_compact

_ROOM_FOR_TITLES = 2**16  # Characters.


class Rows(NamedTuple):
    """The rows of a file, without its blank lines and remarks."""

    rows: list[Row]
    literal_size: Size | None = None  # A literal's brackets show its size, and it has no labels.
    is_workbook: bool = False

    def splits(self) -> list[list[Row]]:
        """The rows, and then the same lines split in their other way, if any has one."""
        if not any(row.other for row in self.rows):
            return [self.rows]
        return [self.rows, [row.other or row for row in self.rows]]


def read_rows(file: TextFile) -> Rows:
    if file.is_workbook:
        return Rows([split_at(line, text, "\t") for line, text in content_lines(file)], None, True)
    lines, head, size = iter(file), [], 0
    for line, text in lines:
        head.append((line, text))
        if (size := size + len(text)) > _ROOM_FOR_TITLES:
            break
    beginning = "".join(text for _, text in head)
    if found := LITERAL_START.search(beginning, 0, _ROOM_FOR_TITLES):
        start = found.start()
        if beginning.lstrip().startswith('{"') and '":' in beginning:
            raise LineError(1, "a JSON object is no table; give a list of rows")
        # Only titles may come before it, and a declaration.
        above = content_lines(head[: beginning.count("\n", 0, start)])
        if all("=" in text or is_title(split_line(1, text)) for _, text in above if text.strip()):
            return _literal(beginning + "".join(text for _, text in lines), start)
    return Rows([split_line(line, text) for line, text in content_lines(chain(head, lines))])


def _literal(text: str, start: int) -> Rows:
    rows = literal_rows(text, start)
    first = rows[0]
    is_string = (
        first.width == 1 and is_compact(first.text) and text[start + 1 :].lstrip()[0] in "'\""
    )
    size = Size(len(rows), len(first.text) if is_string else first.width, first.line)
    require_declared_size(text[:start], size.rows, size.columns)
    return Rows(rows, size)
