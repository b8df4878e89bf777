"""Tables that each stand under a size line. A size says where one ends, so another may follow."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from cpmodel.errors import LineError, quote
from cpmodel.formats.cells import Row, split_at
from cpmodel.formats.layout import Size, Table, is_title, size_on
from cpmodel.formats.values import whole_number
from cpmodel.wording import plural


def counted_tables(rows: list[Row]) -> list[Table]:
    """The number of tables, and then the tables. No row may be empty."""
    top = next((at for at, row in enumerate(rows) if not is_title(row)), 0)
    first = rows[top]
    count = whole_number(str(first))
    if count is None or count < 1:
        raise LineError(first.line, f"expected the number of boards, not {quote(str(first))}")
    tables = sized_tables(rows[top + 1 :])
    if len(tables) != count:
        cause = f"promises {plural(count, 'board')}, but the file has {len(tables)}"
        raise LineError(first.line, cause)
    return tables


def sized_tables(rows: list[Row]) -> list[Table]:
    """Each table under its size, with any titles between them. No row may be empty.

    On a judge's page, the number under "Output" is no size. So a number with no values under it is
    passed over, if it has a title that no table has had. A last size of 0 ends the file.
    """
    tables: list[Table] = []
    title, titles_of_tables, at = "", {""}, 0
    while at < len(rows):
        row, at = rows[at], at + 1
        size = size_on(row)
        has_values = at < len(rows) and not is_title(rows[at])
        if size and (has_values or (at == len(rows) and not tables)):
            tables.append(_table_under(size, (rows[index] for index in range(at, len(rows)))))
            at += len(tables[-1].rows)
            titles_of_tables.add(title)
            title = ""
        elif is_title(row) and not size:
            title = re.sub(r"\d", "", row.text)
        elif not (size and (title not in titles_of_tables or _ends_the_file(size, tables))):
            cause = "follows a complete board" if tables else "is no size with squares under it"
            raise LineError(row.line, f"{quote(str(row))} {cause}")
    return tables


def streams(rows: list[Row]) -> Iterator[Table]:
    """The table, if a size starts its first line and the values follow as `scanf` reads them."""
    first, *rest = list(dropwhile(is_title, rows)) or rows
    count = sum(row.stop - row.start for row in (first, *rest))
    if rest and all(row.stop == first.stop for row in rest):
        return  # These are rows.
    for cells in range(1, min(3, first.stop - first.start)):
        size = size_on(split_at(first.line, " ".join(first.filled()[:cells]), " "))
        if size and size.rows > 0 and count - cells == size.rows * size.columns > 1:
            yield Table([first._replace(start=first.start + cells), *rest], 0, size, is_stream=True)


def _ends_the_file(size: Size, tables: list[Table]) -> bool:
    """After just one table of digits, a 0 could be its answer or a stray square."""
    is_lone_table = len(tables) == 1 and str(tables[0].rows[0])[0].isdigit()
    return size[:2] == (0, 0) and not is_lone_table


def _table_under(size: Size, rows: Iterator[Row]) -> Table:
    """Take rows until they hold the values that `size` promises, as rows or as a stream."""
    size.require_possible()
    needed, found, taken = size.rows * size.columns, 0, []
    for row in rows:
        taken.append(row)
        if (found := found + row.stop - row.start) >= needed:
            break
    misfit = next((row for row in taken if row.stop - row.start != size.columns), None)
    if misfit is None and found < needed:
        line = taken[-1].line if taken else size.line
        raise LineError(line, f"the board ends after {plural(len(taken), 'row')}, but {size}")
    # A stream may break anywhere. But as many lines as rows are rows with a slip in them, and lines
    # as long as the table is high mean that the size was given backwards.
    is_backwards = size.rows > 1 and all(row.stop - row.start == size.rows for row in taken)
    if misfit and (found != needed or len(taken) == size.rows or is_backwards):
        squares = plural(misfit.stop - misfit.start, "square")
        raise LineError(misfit.line, f"{squares}, but {size}: {size.columns:,} to a row")
    return Table(taken, 0, size, is_stream=True)
