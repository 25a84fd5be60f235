"""Blocks of lines to a table, on several threads."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Int32s, Int64s
from basketry.errors import UnreadableFileError
from basketry.reading.context import Reading
from basketry.reading.formats.csv import scanner
from basketry.reading.formats.csv.ordered_threads import process_in_order
from basketry.reading.formats.csv.vocabulary import empty_vocabulary, grow, texts_of
from basketry.reading.formats.table_builder import TableBuilder
from basketry.reading.tables.row_table import RowTable, blank_rows

_STAND_IN = "\x1c"
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\x[0-9a-fA-F]{2}|\\[nrt/%]")


class UnclosedQuoteError(UnreadableFileError):
    def __init__(self, line: int) -> None:
        super().__init__(
            f"A quote in the row that starts on line {line} is not closed where its cell ends. "
            'Close it, and write a quote inside a quoted cell twice ("").',
            row=line,
        )


@dataclass(frozen=True)
class Dialect:
    """With a space among the `delimiters`, any run of them or of white space separates two cells.

    With `escapes`, a backslash hides the quote, comma or backslash after it.
    """

    delimiters: str
    quotes: str = '"'
    line_ends: str = "\r\n"
    escapes: bool = False
    keeps_blank_rows: bool = False
    # The scanner knows single bytes, so one stands in for a delimiter of several characters.
    long_delimiter: str = ""

    @classmethod
    def cut_at(cls, delimiter: str, quotes: str = '"') -> Self:
        """For one delimiter, of any length."""
        if len(delimiter) == 1:
            return cls(delimiter, quotes)
        return cls(_STAND_IN, quotes, long_delimiter=delimiter)

    @cached_property
    def syntax(self) -> scanner.Syntax:
        splits_at_spaces = " " in self.delimiters
        byte_classes = np.full(256, scanner.ORDINARY, np.uint8)
        for characters, byte_class in (
            (" \t\r\n", scanner.DELIMITER if splits_at_spaces else scanner.SPACE),
            (self.quotes, scanner.QUOTE),
            (self.delimiters, scanner.DELIMITER),
            (self.line_ends, scanner.LINE_END),
        ):
            byte_classes[list(characters.encode())] = byte_class
        below = ord(" " if splits_at_spaces else "\r") + 1
        return scanner.Syntax(byte_classes, ord(self.delimiters[0]), below, not splits_at_spaces)

    def prepare(self, text: bytes) -> bytes:
        """Rewrites what the scanner does not know. `unquote` undoes it within cells."""
        if self.escapes and b"\\" in text:
            for character in b"\\,'\"":
                text = text.replace(b"\\%c" % character, b"\\x%x" % character)
        if self.long_delimiter:
            text = text.replace(self.long_delimiter.encode(), _STAND_IN.encode())
        return text

    def unquote(self, texts: pa.LargeStringArray) -> pa.LargeStringArray:
        if self.long_delimiter:
            texts = pc.replace_substring(texts, _STAND_IN, self.long_delimiter)
        for quote in self.quotes:
            quoted = pc.starts_with(texts, quote)
            if quoted.true_count:
                trimmed = pc.utf8_rtrim(texts, " \t")
                quoted = pc.and_(quoted, pc.ends_with(trimmed, quote))
                inner = pc.replace_substring(
                    pc.utf8_slice_codeunits(trimmed, 1, -1), quote * 2, quote
                )
                # The space keeps the other kind of quote from being taken off next.
                texts = pc.if_else(quoted, pc.utf8_replace_slice(inner, 0, 0, " "), texts)
        # Exports write ="007" to keep a spreadsheet from making a number of it.
        if self.quotes and pc.ends_with(texts, '"').true_count:
            texts = pc.replace_substring_regex(texts, '^ ?="([^"]*)"$', r"\1")
        if self.escapes and (escaped := pc.match_substring(texts, "\\")).true_count:
            plain = [_ESCAPE.sub(_unescape, text) for text in texts.filter(escaped).to_pylist()]
            texts = pc.replace_with_mask(texts, escaped, pa.array(plain, pa.large_string()))
        return texts


def _unescape(escape: re.Match[str]) -> str:
    if escape[0][1] in "/%":
        return escape[0][1]
    text = escape[0].encode().decode("unicode_escape").replace("\0", "")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Batch(NamedTuple):
    cells: Int32s
    stops: Int32s
    numbers: Int64s


class _ThreadScanner:
    """One thread's vocabulary, and the rows of the block that it scanned last."""

    def __init__(self, syntax: scanner.Syntax) -> None:
        self._syntax = syntax
        self.vocabulary = empty_vocabulary()
        self._rows = _allocate_rows(0)
        self._progress = np.zeros(3, np.int64)
        self.outcome = scanner.FINISHED

    def scan(self, block: bytes) -> None:
        text = np.frombuffer(block + bytes(scanner.END_PADDING), np.uint8)
        if len(self._rows.cells) < len(text):
            self._rows = _allocate_rows(len(text) * 9 // 8)
        self._progress[:] = self._rows.stops[0] = self._rows.lines[0] = 0
        while True:
            self.outcome = scanner.scan(
                text, self._syntax, self.vocabulary, self._rows, self._progress
            )
            if self.outcome != scanner.VOCABULARY_FULL:
                return
            self.vocabulary = grow(self.vocabulary)

    def scanned(self, first_line: int) -> tuple[_Batch, int, int]:
        """The rows, and how many bytes and lines they took."""
        done, count, line_count = self._progress.tolist()
        cells, stops, lines = self._rows
        numbers = np.add(lines[:count], first_line, dtype=np.int64)
        rows = _Batch(cells[: stops[count]], stops[1 : count + 1], numbers)
        return rows, done, line_count


def _allocate_rows(size: int) -> scanner.ScannedRows:
    return scanner.ScannedRows(*(np.empty(size, np.int32) for _ in scanner.ScannedRows._fields))


def _without_blank_rows(rows: _Batch, reading: Reading) -> _Batch:
    """Done early where a block may be mostly blank lines, to save memory."""
    if len(rows.cells) >= 2 * len(rows.stops):
        return rows
    offsets = np.concatenate([[0], rows.stops])
    blank = blank_rows(offsets[:-1], offsets[1:], rows.cells)
    if not blank.any():
        return rows
    reading.report("blank_rows", rows.numbers[blank])
    lengths, kept = np.diff(offsets), ~blank
    cells = rows.cells[np.repeat(kept, lengths)]
    return _Batch(cells, np.cumsum(lengths[kept], dtype=np.int32), rows.numbers[kept])


def tokenise(
    blocks: Iterable[bytes], dialect: Dialect, reading: Reading, first_line: int
) -> RowTable:
    """Blocks are UTF-8, and each ends in a line end.

    Each is scanned as if a row began there. Where the block before it ended inside a quoted
    cell, it is scanned again with the rest of that row.
    """
    builder, limits = TableBuilder(), reading.limits
    scanners = defaultdict[int, _ThreadScanner](partial(_ThreadScanner, dialect.syntax))
    unfinished, line = b"", first_line

    def add(number: int, block: bytes) -> None:
        nonlocal unfinished, line
        own = scanners[number]
        if unfinished and not any(quote in block for quote in dialect.quotes.encode()):
            unfinished += block
        else:
            if unfinished:
                own.scan(block := unfinished + block)
            rows, done, lines = own.scanned(line)
            if not dialect.keeps_blank_rows:
                rows = _without_blank_rows(rows, reading)
            builder.add(*rows, number)
            unfinished, line = block[done:], line + lines
            if own.outcome == scanner.STRAY_QUOTE:
                raise UnclosedQuoteError(line)
        limits.check_line(len(unfinished), f"The row on line {line}", "Close its quote")

    blocks = map(dialect.prepare, blocks)
    process_in_order(
        blocks, lambda number, block: scanners[number].scan(block), add, limits.threads
    )
    if unfinished:
        raise UnclosedQuoteError(line)
    builder.vocabularies = [
        dialect.unquote(texts_of(scanners[n].vocabulary)) for n in sorted(scanners)
    ]
    table = builder.build(threads=limits.threads)
    return table if dialect.keeps_blank_rows else reading.drop_blank_rows(table)
