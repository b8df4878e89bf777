"""From bytes to lines of text, a bounded piece at a time. Every reader starts here."""

import codecs
import json
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import IO

from cpmodel.errors import InputError, LineError
from cpmodel.formats.workbooks import sheet_text
from cpmodel.limits import TEXT_BYTES

CHUNK = 2**20

# A letter in any language. Outside Unicode, each byte of a letter is decoded as a surrogate.
LETTER = r"(?:[^\W\d]|[\udc80-\udcff])"

_ZIP = b"PK\x03\x04"
_OTHER_FILES = {
    b"\xd0\xcf\x11\xe0": "an old or a locked Office file; save the sheet as .xlsx or CSV",
    b"\x93NUMPY": "a NumPy file; save it with numpy.savetxt, or use Board.from_array",
    b"\x1f\x8b": "compressed; unpack it first",
    b"%PDF-": "a PDF; save the board as plain text or CSV",
    b"{\\rtf": "rich text; save the board as plain text or CSV",
}
_LINE_ENDS = ("\r\r\n", "\r\n", "\r", "\v", "\u2028", "\u2029", "\x85")
# What Windows programs put in place of a space, quotes and a minus sign, outside Unicode.
_LEGACY_PUNCTUATION = str.maketrans("\udca0\udc91\udc92\udc93\udc94\udc96", " ''\"\"-")
_ASCII_CONTROLS = dict.fromkeys([*range(0x09), *range(0x0E, 0x1C), 0x7F])


def chunks(stream: IO[bytes], margin: tuple[int, int] = (0, 0)) -> Iterator[str]:
    """The text of a file or a workbook, with every line end as a line feed.

    A chunk ends with a whole line, except that a very long line is cut between two of its cells.
    `margin` is the number of empty rows and columns to read past the end of a workbook's sheet.
    """
    rest = ""
    blank_blocks = 0
    for block in _decoded_blocks(stream, margin):
        # Zero bytes are invisible. They come from UTF-16 that starts with a Korean title, say.
        text = rest + (block.replace("\0", "") if "\0" in block else block)
        # A line feed may yet follow a carriage return at the end, so that is held back.
        complete = text.rstrip("\r")
        held = text[len(complete) :][:2]
        complete = _with_line_feeds(complete)
        end = complete.rfind("\n") + 1
        if not end and len(complete) >= CHUNK:
            last_gap = max(0, *(complete.rfind(separator) for separator in " \t,;"))
            end = len(complete[:last_gap].rstrip(" \t,;")) or len(complete)
        rest = complete[end:] + held

        blank_blocks = blank_blocks + 1 if not text or text.isspace() else 0
        if blank_blocks > 64:  # This is more than a spreadsheet pads a table with.
            raise InputError("it has megabytes of nothing but white space")
        if end:
            yield complete[:end]
    if rest:
        yield _with_line_feeds(rest)


def text_lines(stream: IO[bytes], margin: tuple[int, int] = (0, 0)) -> Iterator[tuple[int, str]]:
    """Each line that is not empty, with its number, as `visible_text` gives it."""
    return lines_of(chunks(stream, margin))


def lines_of(text: Iterator[str]) -> Iterator[tuple[int, str]]:
    """As `text_lines`, from the chunks of a file."""
    for number, group in groupby(_line_pieces(text), key=lambda piece: piece[0]):
        yield number, visible_text("".join(text for _, text in group))


def visible_text(text: str) -> str:
    """One line as it looks, with full-width forms made ordinary and invisible characters gone."""
    if text.isascii():
        return text.translate(_ASCII_CONTROLS)
    text = unicodedata.normalize("NFKC", text.translate(_LEGACY_PUNCTUATION))
    for char in set(text):
        if unicodedata.category(char) in ("Cc", "Cf") and not char.isspace():
            text = text.replace(char, "")
    return text


def _decoded_blocks(stream: IO[bytes], margin: tuple[int, int]) -> Iterator[str]:
    block = stream.read(CHUNK)
    if block.startswith(_ZIP):
        yield sheet_text(block, stream, margin)
        return
    for signature, kind in _OTHER_FILES.items():
        if block.startswith(signature):
            raise InputError(f"this is {kind}")

    # This tells UTF-8, UTF-16 and UTF-32 apart. In any other encoding the squares are still ASCII,
    # and only titles are garbled. Libraries that guess an encoding misread many short files.
    decoder = codecs.getincrementaldecoder(json.detect_encoding(block))("surrogateescape")
    while block:
        is_last = len(block) < CHUNK  # Reading on would make a terminal ask for a second Ctrl-D.
        try:
            yield decoder.decode(block, is_last)
        except UnicodeError:
            raise InputError("this is a binary or damaged file; save it as text or CSV") from None
        block = b"" if is_last else stream.read(CHUNK)


def _with_line_feeds(text: str) -> str:
    if "\r" in text or "\v" in text or not text.isascii():
        for line_end in _LINE_ENDS:
            text = text.replace(line_end, "\n")
    return text


def _line_pieces(text: Iterator[str]) -> Iterator[tuple[int, str]]:
    number, size = 1, 0
    for chunk in text:
        size += len(chunk)
        if size > TEXT_BYTES:
            raise LineError(number, f"this goes on for more than {TEXT_BYTES:,} bytes")
        for offset, piece in enumerate(chunk.split("\n")):
            if piece:
                yield number + offset, piece
        number += chunk.count("\n")
