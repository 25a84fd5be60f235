"""Blocks of lines to a table, on several threads."""

import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from app.domain.errors import UnreadableFileError
from workers.reading import scanner
from workers.reading.context import Reading
from workers.reading.table import Table, TableBuilder, blank_rows, enlarged
from workers.threads import in_threads

_FIRST_CAPACITY = 1 << 11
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
    """With a space among the `delimiters`, any run of them or of white space parts two cells.

    With `escapes`, a backslash hides the quote, comma or backslash after it.
    """

    delimiters: str
    quotes: str = '"'
    line_ends: str = "\r\n"
    escapes: bool = False
    keeps_blank_rows: bool = False

    @cached_property
    def syntax(self) -> scanner.Syntax:
        spaced = " " in self.delimiters
        meanings = np.full(256, scanner.ORDINARY, np.uint8)
        for characters, meaning in (
            (" \t\r\n", scanner.DELIMITER if spaced else scanner.SPACE),
            (self.quotes, scanner.QUOTE),
            (self.delimiters, scanner.DELIMITER),
            (self.line_ends, scanner.LINE_END),
        ):
            meanings[list(characters.encode())] = meaning
        below = ord(" " if spaced else "\r") + 1
        return scanner.Syntax(meanings, ord(self.delimiters[0]), below, not spaced)

    def hide_escapes(self, text: bytes) -> bytes:
        if self.escapes and b"\\" in text:
            for character in b"\\,'\"":
                text = text.replace(b"\\%c" % character, b"\\x%x" % character)
        return text

    def unquote(self, texts: pa.LargeStringArray) -> pa.LargeStringArray:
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


class _Lane:
    """One thread's vocabulary, and the rows of the block that it scanned last."""

    def __init__(self, syntax: scanner.Syntax) -> None:
        self._syntax = syntax
        self._vocabulary = scanner.Vocabulary(
            slots=np.zeros(8 * _FIRST_CAPACITY, np.int32),
            keys=np.empty(_FIRST_CAPACITY, np.uint64),
            ends=np.zeros(_FIRST_CAPACITY, np.int64),
            heap=np.empty(32 * _FIRST_CAPACITY, np.uint8),
            size=np.zeros(1, np.int64),
            seed=secrets.randbits(62),
        )
        self._rows = scanner.Rows(np.empty(0, np.int32), *np.empty((2, _FIRST_CAPACITY), np.int64))
        self._progress = np.zeros(4, np.int64)
        self.outcome = scanner.FINISHED

    def scan(self, block: bytes) -> None:
        text = np.frombuffer(block + bytes(scanner.SLACK), np.uint8)
        if len(self._rows.cells) < len(text):
            self._rows = self._rows._replace(cells=np.empty(len(text) * 9 // 8, np.int32))
        self._progress[:] = 0
        while True:
            self.outcome = scanner.scan(
                text, self._syntax, self._vocabulary, self._rows, self._progress
            )
            if self.outcome == scanner.NO_MORE_TEXTS:
                self._grow_vocabulary()
            elif self.outcome == scanner.NO_MORE_ROWS:
                cells, stops, lines = self._rows
                self._rows = scanner.Rows(cells, _enlarged(stops), _enlarged(lines))
            else:
                return

    def scanned(self, first_line: int) -> tuple[scanner.Rows, int, int]:
        """The rows, and how many bytes and lines they took."""
        done, cell_count, row_count, line_count = self._progress.tolist()
        cells, stops, lines = self._rows
        rows = scanner.Rows(cells[:cell_count], stops[:row_count], lines[:row_count] + first_line)
        return rows, done, line_count

    def texts(self) -> pa.LargeStringArray:
        _, _, ends, heap, (size,), _ = self._vocabulary
        return pa.LargeStringArray.from_buffers(size, pa.py_buffer(ends), pa.py_buffer(heap))

    def _grow_vocabulary(self) -> None:
        _, keys, ends, heap, size, _ = old = self._vocabulary
        if size[0] + 1 < len(keys):
            self._vocabulary = old._replace(heap=_enlarged(heap))
            return
        keys, ends = _enlarged(keys), _enlarged(ends)
        slots = np.zeros(4 * len(keys), np.int32)
        self._vocabulary = old._replace(slots=slots, keys=keys, ends=ends)
        scanner.fill_slots(self._vocabulary)


def _enlarged(array: NDArray[Any]) -> NDArray[Any]:
    return enlarged(array, len(array), 4 * len(array))


def _without_blank_rows(rows: scanner.Rows, reading: Reading) -> scanner.Rows:
    """Done early where a block may be mostly blank lines, to save memory."""
    if len(rows.cells) >= 2 * len(rows.stops):
        return rows
    starts = np.concatenate([[0], rows.stops])[:-1]
    blank = blank_rows(starts, rows.stops, rows.cells)
    if not blank.any():
        return rows
    reading.report("blank_rows", rows.lines[blank])
    lengths, kept = rows.stops - starts, ~blank
    cells = rows.cells[np.repeat(kept, lengths)]
    return scanner.Rows(cells, np.cumsum(lengths[kept]), rows.lines[kept])


def tokenise(blocks: Iterable[bytes], dialect: Dialect, reading: Reading, first_line: int) -> Table:
    """Blocks are UTF-8, and each ends in a line end.

    Each is scanned as if a row began there. Where the block before it ended inside a quoted
    cell, it is scanned again with the rest of that row.
    """
    builder, lanes, limits = TableBuilder(), list[_Lane](), reading.limits
    remaining, unfinished, line = map(dialect.hide_escapes, blocks), b"", first_line
    while batch := list(islice(remaining, limits.threads)):
        lanes += [_Lane(dialect.syntax) for _ in batch[len(lanes) :]]
        work = list(zip(lanes, batch, strict=False))
        in_threads(lambda pair: pair[0].scan(pair[1]), work, limits.threads)
        for number, (lane, block) in enumerate(work):
            if unfinished and not any(quote in block for quote in dialect.quotes.encode()):
                unfinished += block
            else:
                if unfinished:
                    lane.scan(block := unfinished + block)
                rows, done, lines = lane.scanned(line)
                if not dialect.keeps_blank_rows:
                    rows = _without_blank_rows(rows, reading)
                builder.add(*rows, number)
                unfinished, line = block[done:], line + lines
                if lane.outcome == scanner.STRAY_QUOTE:
                    raise UnclosedQuoteError(line)
            limits.check_line(len(unfinished), f"The row on line {line}", "Close its quote")
    if unfinished:
        raise UnclosedQuoteError(line)
    builder.vocabularies = [dialect.unquote(lane.texts()) for lane in lanes]
    table = builder.build()
    return table if dialect.keeps_blank_rows else reading.drop_blank_rows(table)
