"""What the text of one cell can mean: a square, a number, a missing value, a word or a label."""

import re
from decimal import Decimal
from functools import cache, lru_cache

JUDGE_SYMBOLS = "#*X"
GRID_SYMBOLS = ".HWB" + JUDGE_SYMBOLS
NO_SYMBOL = "?"
LETTER = r"(?:[^\W\d_]|\ufffd)"  # The last stands for a letter in an encoding other than Unicode.
MISSING = {"", "nan", "na", "n/a", "#n/a", "<na>", "null", "none"}

_TRUTH_VALUES = {
    **dict.fromkeys(["true", "t", "yes", "y", "wahr", "vrai", "verdadero"], "1"),
    **dict.fromkeys(["false", "f", "no", "n", "falsch", "faux", "falso"], "0"),
}
_COMPACT_ROW = re.compile(f"[01]+|[{GRID_SYMBOLS}]+", re.IGNORECASE | re.ASCII)
_FAILED = re.compile(r"#[a-z/0_]+[!?]|err:\d+|[+-]?inf", re.IGNORECASE)
# For each decimal mark: digits, perhaps in groups of three, and then decimals and an exponent.
_EXPONENT = r"([eE][+-]?\d{1,3})?"
_NUMBER = {
    ".": re.compile(r"[+-]?((\d+|[1-9]\d{0,2}([, ']\d{3})+)(\.\d*)?|\.\d+)" + _EXPONENT),
    ",": re.compile(r"[+-]?(\d+|[1-9]\d{0,2}([. ']\d{3})+)(,\d+)?" + _EXPONENT),
}


@cache  # A board has few spellings, and the first row with a stray one ends the reading.
def symbol(cell: str) -> str:
    """The character of the square that a cell spells, such as "1" for "TRUE", or `NO_SYMBOL`."""
    if len(cell) == 1 and cell.upper() in GRID_SYMBOLS:
        return cell
    number = whole_number(cell)
    return str(number) if number in (0, 1) else _TRUTH_VALUES.get(cell.lower(), NO_SYMBOL)


def is_compact(cell: str) -> bool:
    """Whether a cell is a row of squares with nothing between them, such as "0110" or "..H"."""
    return _COMPACT_ROW.fullmatch(cell) is not None


def whole_number(cell: str) -> int | None:
    """The value of a cell such as "12", "12.0" or "1.2e1", or None if it is no whole number."""
    if not re.fullmatch(r"[+-]?\d{1,40}([.,]\d{0,40})?([eE][+-]?\d{1,2})?", cell):
        return None
    number = Decimal(cell.replace(",", "."))
    return int(number) if number == int(number) else None


@lru_cache(maxsize=2**16)
def decimal_marks(cell: str) -> str:
    """The decimal marks under which a cell is a number. Both fit "7" and "1,234"."""
    return "".join(mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell))


def has_failed(cell: str) -> bool:
    """Whether a cell stands where a value should be, as NaN and a spreadsheet's #REF! do."""
    return cell.lower() in MISSING or _FAILED.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    """Whether a cell belongs in the body of a table, even if it has failed."""
    is_square = symbol(cell) != NO_SYMBOL or is_compact(cell)
    return is_square or bool(decimal_marks(cell)) or has_failed(cell)


def is_word(text: str) -> bool:
    """Whether `text` is no value, and has more letters than one typo in a row could give it."""
    letters = [letter for letter in re.findall(LETTER, text.upper()) if letter not in GRID_SYMBOLS]
    is_ideograph = 2 * len(letters) > len(text) and not text.isascii()  # One can be a word.
    is_row = is_value(re.sub("[lIO]", "1", text))  # These letters are easily typed for 1 and 0.
    return not (is_value(text) or is_row) and (len(set(letters)) > 1 or is_ideograph)
