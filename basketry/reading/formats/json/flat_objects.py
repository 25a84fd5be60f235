"""JSON objects of plain values, rewritten as delimited text for the tokeniser.

Python's parser makes an object of every value, which is several times slower. Arrow's reader
cannot keep numbers as they were typed, and refuses a field that mixes numbers and strings.
Whatever is unusual or invalid here is left to Python's parser, which has the messages.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from basketry.arrays import Bytes, Int64s
from basketry.kernels.compiling import inlined, kernel
from basketry.kernels.intrinsics.scalars import trailing_zeros
from basketry.kernels.intrinsics.unaligned import load_word
from basketry.kernels.threads import in_threads
from basketry.reading.context import Reading
from basketry.reading.formats.csv.scanner import END_PADDING
from basketry.reading.formats.csv.tokeniser import Dialect, tokenise
from basketry.reading.tables.row_table import RowTable
from basketry.reading.tables.table import ELEMENT_MARK

_DIALECT = Dialect("\x1e", quotes="", line_ends="\n", escapes=True, keeps_blank_rows=True)
_CELL_END, _ROW_END, _ELEMENT = f"\x1e\n{ELEMENT_MARK}".encode()
_QUOTE, _BACKSLASH, _SPACE, _COMMA, _COLON, _U, _D = b'"\\ ,:ud'
_OPEN_LIST, _CLOSE_LIST, _OPEN_OBJECT, _CLOSE_OBJECT = b"[]{}"
_NULL, _TRUE, _FALSE = (
    np.uint64(int.from_bytes(w, "little")) for w in (b"null", b"true", b"false")
)
_IN_NUMBERS, _ESCAPED = (
    np.isin(np.arange(256), list(s)) for s in (b"-+.0123456789eE", b'"\\/nrtu')
)
_ONES = np.uint64(0x0101010101010101)
_HIGH_BITS = np.uint64(0x8080808080808080)
_FAILED = -1


class _Keys(NamedTuple):
    """Key `k`, with its quotes, is `text[ends[k]:ends[k + 1]]`."""

    text: Bytes
    ends: Int64s


class FlatObjects:
    """Reads objects for as long as they are flat and have these keys. `rest` is what follows."""

    def __init__(self, blocks: Iterator[bytes], keys: Sequence[bytes], reading: Reading) -> None:
        self.rest, self.lines = blocks, 0
        text = np.frombuffer(b"".join(keys) + bytes(END_PADDING), np.uint8)
        self._keys = _Keys(text, np.cumsum([0, *map(len, keys)]))
        self._threads = reading.limits.threads
        self.table: RowTable = tokenise(self._rows(), _DIALECT, reading, first_line=1)

    def _rows(self) -> Iterator[bytes]:
        pending = b""
        while blocks := list(islice(self.rest, self._threads)):
            pieces = []
            for block in blocks:
                # If this brace is in a string, the piece fails, and Python's parser takes over.
                cut = block.rfind(b"}") + 1
                pieces.append(b"".join([pending, memoryview(block)[:cut], bytes(END_PADDING)]))
                pending = block[cut:]
            for at, (rows, lines) in enumerate(
                in_threads(self._rewrite_piece, pieces, self._threads)
            ):
                if not rows:
                    unread = (piece[:-END_PADDING] for piece in pieces[at:])
                    self.rest = chain(unread, [pending], self.rest)
                    return
                self.lines += lines
                yield rows
        self.rest = iter([pending])

    def _rewrite_piece(self, piece: bytes) -> tuple[bytes, int]:
        text, starts = np.frombuffer(piece, np.uint8), np.empty_like(self._keys.ends)
        rows = np.empty(2 * len(text) + len(starts), np.uint8)
        size, lines = _rewrite(text, self._keys, starts, np.empty_like(starts), rows)
        return rows[: max(0, size)].tobytes(), lines


@inlined
def _after_spaces(text: Bytes, at: int) -> int:
    while 0 < text[np.uint64(at)] <= _SPACE:
        at += 1
    return at


@inlined
def _string_end(text: Bytes, at: int) -> int:
    """Just after the quote that closes the one at `at`."""
    at += 1
    while True:
        # Tests eight bytes at once for a quote, a backslash or a control character.
        word = load_word(text, at)
        quotes, slashes = word ^ (_ONES * np.uint64(_QUOTE)), word ^ (_ONES * np.uint64(_BACKSLASH))
        marks = ((quotes - _ONES) & ~quotes) | ((slashes - _ONES) & ~slashes)
        marks = (marks | ((word - _ONES * np.uint64(_SPACE)) & ~word)) & _HIGH_BITS
        if not marks:
            at += 8
            continue
        at += trailing_zeros(marks) >> 3
        if text[at] == _QUOTE:
            return at + 1
        is_surrogate = text[at + 1] == _U and text[at + 2] | _SPACE == _D
        if text[at] != _BACKSLASH or not _ESCAPED[text[at + 1]] or is_surrogate:
            return _FAILED
        at += 2


@inlined
def _scalar_end(text: Bytes, at: int) -> int:
    if text[at] == _QUOTE:
        return _string_end(text, at)
    word = load_word(text, at)
    if word & np.uint64(0xFF_FFFF_FFFF) == _FALSE:
        return at + 5
    if word & np.uint64(0xFFFF_FFFF) == _TRUE or word & np.uint64(0xFFFF_FFFF) == _NULL:
        return at + 4
    stop = at
    while _IN_NUMBERS[text[np.uint64(stop)]]:
        stop += 1
    return stop if stop > at else _FAILED


@inlined
def _write_scalar(text: Bytes, start: int, stop: int, rows: Bytes, size: int) -> int:
    if text[start] == _QUOTE:
        start, stop = start + 1, stop - 1
    elif load_word(text, start) & np.uint64(0xFFFF_FFFF) == _NULL:
        return size
    for step in range(stop - start):
        rows[np.uint64(size + step)] = text[np.uint64(start + step)]
    return size + stop - start


@inlined
def _write_list(text: Bytes, at: int, rows: Bytes, size: int) -> tuple[int, int]:
    """Returns where the list ends in the text, and in the rows."""
    while True:
        rows[size] = _ELEMENT
        at = _after_spaces(text, at + 1)
        if text[at] == _CLOSE_LIST:
            return at + 1, size + 1
        stop = _scalar_end(text, at)
        if stop == _FAILED:
            return _FAILED, size
        size, at = _write_scalar(text, at, stop, rows, size + 1), _after_spaces(text, stop)
        if text[at] != _COMMA:
            break
    return at + 1 if text[at] == _CLOSE_LIST else _FAILED, size


@inlined
def _find_key(text: Bytes, at: int, keys: _Keys, expected: int) -> int:
    count = len(keys.ends) - 1
    for key in range(expected, expected + count):
        key -= count if key >= count else 0
        start, left = keys.ends[key], keys.ends[key + 1] - keys.ends[key]
        step = 0
        while left - step > 8 and load_word(text, at + step) == load_word(keys.text, start + step):
            step += 8
        different = load_word(text, at + step) ^ load_word(keys.text, start + step)
        if left - step <= 8 and not different << np.uint64(64 - 8 * (left - step)):
            return key
    return _FAILED


@kernel
def _rewrite(
    text: Bytes, keys: _Keys, starts: Int64s, stops: Int64s, rows: Bytes
) -> tuple[int, int]:
    """Returns the size of the rows, and the number of lines that the objects took."""
    at = size = 0
    while at < len(text) - END_PADDING:
        at = _after_spaces(text, at)
        at = _after_spaces(text, at + 1) if text[at] == _COMMA else at
        if text[at] != _OPEN_OBJECT:
            return _FAILED, 0
        starts[:] = _FAILED
        first, key = at, _FAILED
        while text[at] != _CLOSE_OBJECT:
            at = _after_spaces(text, at + 1)
            key = _find_key(text, at, keys, key + 1)
            if key == _FAILED:
                return _FAILED, 0
            colon = _after_spaces(text, at + keys.ends[key + 1] - keys.ends[key])
            starts[key] = at = _after_spaces(text, colon + (text[colon] == _COLON))
            is_list = text[at] == _OPEN_LIST
            stops[key] = _write_list(text, at, rows, size)[0] if is_list else _scalar_end(text, at)
            at = _after_spaces(text, max(0, stops[key]))
            if text[colon] != _COLON or stops[key] < 0 or text[at] not in (_COMMA, _CLOSE_OBJECT):
                return _FAILED, 0
        at += 1
        # So that the rows fit, an object may not lack more keys than it has bytes.
        if len(starts) > at - first:
            return _FAILED, 0
        for key in range(len(starts) - 1):
            if starts[key] != _FAILED and text[starts[key]] == _OPEN_LIST:
                size = _write_list(text, starts[key], rows, size)[1]
            elif starts[key] != _FAILED:
                size = _write_scalar(text, starts[key], stops[key], rows, size)
            rows[size] = _CELL_END
            size += 1
        rows[size - 1] = _ROW_END
    lines = 0
    for at in range(len(text)):
        lines += text[at] == _ROW_END
    return size, lines
