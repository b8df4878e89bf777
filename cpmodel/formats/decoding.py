"""Bytes to text: encodings, line ends and invisible characters, a bounded chunk at a time."""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import IO

from cpmodel.errors import InputError, LineError
from cpmodel.limits import TEXT_BYTES

CHUNK = 2**20

_SAVE_AS_CSV = "save the sheet as CSV"
_SAVE_AS_TEXT = "save the board as plain text or CSV"
_BINARY = {
    b"PK\x03\x04": f"a workbook or a zip archive; {_SAVE_AS_CSV}, or unpack it",
    b"\xd0\xcf\x11\xe0": f"an Office file; {_SAVE_AS_CSV}",
    b"\x93NUMPY": "a NumPy file; save it with numpy.savetxt, or use Board.from_array",
    b"\x1f\x8b": "compressed; unpack it first",
    b"%PDF-": f"a PDF; {_SAVE_AS_TEXT}",
    b"{\\rtf": f"rich text; {_SAVE_AS_TEXT}",
}
_MARKS = [  # UTF-32's little-endian mark starts with UTF-16's, so it goes first.
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_LINE_ENDS = (
    b"\r\r\n",
    b"\r\n",
    b"\r",
    b"\v",
    "\u2028".encode(),
    "\u2029".encode(),
    "\x85".encode(),
)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")


def chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """The stream in an ASCII-compatible encoding, with plain line feeds.

    A chunk ends with a whole line. Only a very long line is cut, between two of its cells.
    """
    rest = b""
    for block in _blocks(stream):
        data = rest + block
        whole = len(data) if block == b"" else len(data.rstrip(b"\r"))  # A line feed may follow.
        data, held = data[:whole], data[whole:][:2]
        if b"\r" in data or b"\v" in data or not data.isascii():
            for line_end in _LINE_ENDS:
                data = data.replace(line_end, b"\n")
        cut = data.rfind(b"\n") + 1
        if block == b"":
            cut = len(data)
        elif not cut and len(data) >= CHUNK:
            gap = max(data.rfind(separator) for separator in b" \t,;")
            cut = len(data[: max(gap, 0)].rstrip(b" \t,;")) or len(data)
        if cut:
            yield data[:cut]
        rest = data[cut:] + held


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """Blocks with UTF-16 and UTF-32 turned into UTF-8, then one empty block."""
    block = stream.read(CHUNK)
    for signature, kind in _BINARY.items():
        if block.startswith(signature):
            raise InputError(f"this is {kind}")
    encoding = _wide_encoding(block)
    decoder = codecs.getincrementaldecoder(encoding)("replace") if encoding else None
    first = True
    while block:
        last = len(block) < CHUNK  # Reading on would make a terminal ask for a second Ctrl-D.
        if decoder:
            block = decoder.decode(block, last).encode()
        if first and len(_CONTROL.findall(block[:4096])) > 1:
            raise InputError(f"this is a binary file; {_SAVE_AS_TEXT}")
        if block := block.removeprefix(codecs.BOM_UTF8):
            yield block
        block, first = b"" if last else stream.read(CHUNK), False
    yield b""


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows as a zero in most odd or most even bytes.
    even, odd = head[0:512:2], head[1:512:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if 2 * high.count(0) > len(high) and 10 * low.count(0) < len(low):
            return encoding
    return None


def decode(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        # Any legacy code page will do: outside titles, only the no-break space is not ASCII.
        return raw.decode("cp1252", "replace")


def visible_text(raw: bytes) -> str:
    """One line as it looks: full-width forms and odd spaces made plain, invisibles dropped."""
    text = decode(raw).replace("\x1a", "")  # DOS's end-of-file mark.
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text)
    for char in () if text.isascii() else set(text):
        if unicodedata.category(char) == "Cf":
            text = text.replace(char, "")
    return text


def text_lines(stream: IO[bytes]) -> Iterator[tuple[int, str]]:
    """Numbered lines that are not blank. Tabs stay at their ends, where they mark empty cells."""
    for number, pieces in groupby(_pieces(stream), key=lambda piece: piece[0]):
        if (text := "".join(text for _, text in pieces).strip(" ")).strip():
            yield number, text


def _pieces(stream: IO[bytes]) -> Iterator[tuple[int, str]]:
    number, idle, size = 1, 0, 0
    for chunk in chunks(stream):
        idle, size = idle + len(chunk) if chunk.isspace() else 0, size + len(chunk)
        if idle > 4 * CHUNK:
            raise LineError(number, "megabytes of nothing but white space")
        if size > TEXT_BYTES:
            raise LineError(number, f"this goes on for more than {TEXT_BYTES:,} bytes")
        for offset, raw in enumerate([] if idle else chunk.split(b"\n")):
            yield number + offset, visible_text(raw)
        number += chunk.count(b"\n")
