"""The labels of a table's rows and columns, in a file or in a DataFrame."""

from collections.abc import Sequence

from cpmodel.errors import InputError


def counts_up(labels: Sequence[str]) -> bool:
    """Whether the labels are such as 0 1 2, 1 2 3, a b c or V1 V2 V3."""
    first = labels[0]
    if first in ("a", "A"):
        return all(label == chr(ord(first) + at) for at, label in enumerate(labels))
    stem, start = first[:-1], first[-1:]
    if start not in ("0", "1") or not (stem == "" or stem[0].isalpha()):
        return False
    return all(label == f"{stem}{int(start) + at}" for at, label in enumerate(labels))


def is_shuffled(labels: Sequence[str]) -> bool:
    """Whether the labels are those of `counts_up`, but neither in that order nor in its reverse."""
    in_order = sorted(labels, key=lambda label: (len(label), label))
    is_numbered = len(labels) > 2 and in_order[0][-1:].isdigit() and counts_up(in_order)
    return is_numbered and list(labels) not in (in_order, in_order[::-1])


def out_of_order(what: str, labels: Sequence[str]) -> str:
    """The message for shuffled labels. pandas sorts text as 0, 1, 10, 11, 2."""
    shown = ", ".join(labels[:5]) + (", ..." if labels[5:] else "")
    return f"the {what} are numbered out of order ({shown}); sort them as numbers"


def require_sorted_labels(table: object) -> None:
    """Raise an InputError if a DataFrame's values would land on the wrong squares."""
    if hasattr(table, "columns") and hasattr(table, "index"):
        for what, axis in (("columns", table.columns), ("rows", table.index)):
            labels = [str(label).removesuffix(".0") for label in axis]
            if is_shuffled(labels):
                raise InputError(out_of_order(what, labels))
