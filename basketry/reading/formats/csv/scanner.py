"""The kernel that cuts lines into cells. It finds the cells' ends in 64 bytes at a step.

pyarrow's CSV reader cannot be used: it refuses rows of different lengths.
"""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Bytes, Int32s, Int64s
from basketry.kernels.compiling import inlined, kernel
from basketry.kernels.intrinsics.scalars import trailing_zeros, unlikely
from basketry.kernels.intrinsics.text import WINDOW, match_bytes
from basketry.reading.formats.csv.vocabulary import NO_ROOM, Vocabulary, code_of

# A text is followed by this many zeros, so that a window can be loaded at any position.
END_PADDING = WINDOW
# What a byte means. Those from DELIMITER up end a cell.
ORDINARY, SPACE, QUOTE, DELIMITER, LINE_END = range(5)
# Why a scan stopped.
FINISHED, VOCABULARY_FULL, OPEN_QUOTE, STRAY_QUOTE = range(4)

_CR, _LF = b"\r\n"


class Syntax(NamedTuple):
    """Every byte that ends a cell is `delimiter`, or is less than `below`."""

    byte_classes: Bytes
    delimiter: int
    below: int
    keeps_blanks: bool


class ScannedRows(NamedTuple):
    """Row `r` is `cells[stops[r]:stops[r + 1]]`, and starts after `lines[r]` lines of the text.

    Each array has room for an entry for every byte of the text.
    """

    cells: Int32s
    stops: Int32s
    lines: Int32s


@inlined
def _byte_class(text: Bytes, at: int, syntax: Syntax) -> int:
    return int(syntax.byte_classes[text[np.uint64(at)]])


@inlined
def _possible_ends(text: Bytes, window: int, syntax: Syntax) -> np.uint64:
    return match_bytes(text, window, syntax.delimiter, syntax.below)


@inlined
def _cell_end(
    text: Bytes, window: int, ends: np.uint64, syntax: Syntax
) -> tuple[int, int, np.uint64]:
    """`ends` are the possible ends that are left in the window. Returns the first true one, and
    the window and its ends after that."""
    while True:
        while unlikely(not ends):
            window += WINDOW
            ends = _possible_ends(text, window, syntax)
        at = window + trailing_zeros(ends)
        ends &= ends - np.uint64(1)
        if not unlikely(_byte_class(text, at, syntax) < DELIMITER):
            return at, window, ends


@inlined
def _closing_quote(text: Bytes, at: int, syntax: Syntax) -> tuple[int, int, bool]:
    """Where the quote at `at` closes, or -1; the lines it spans; and if it hides a cell's end."""
    quote, lines, hides_end = text[at], 0, False
    at += 1
    while at < len(text) - END_PADDING:
        if text[at] == quote:
            if text[at + 1] != quote:
                return at, lines, hides_end
            at += 1
        byte_class = _byte_class(text, at, syntax)
        hides_end |= byte_class >= DELIMITER
        lines += byte_class == LINE_END and not (text[at] == _CR and text[at + 1] == _LF)
        at += 1
    return -1, lines, hides_end


@inlined
def _after_spaces(text: Bytes, at: int, syntax: Syntax) -> int:
    while _byte_class(text, at, syntax) == SPACE:
        at += 1
    return at


@inlined
def _past_quotes(text: Bytes, at: int, syntax: Syntax) -> tuple[int, int, int]:
    """Skips a cell's quoted part. Returns the outcome, the next position and the lines passed."""
    if _byte_class(text, at, syntax) != QUOTE:
        return FINISHED, at, 0
    closing, lines, hides_end = _closing_quote(text, at, syntax)
    if closing < 0:
        return OPEN_QUOTE, at, 0
    at = _after_spaces(text, closing + 1, syntax)
    return (
        STRAY_QUOTE if hides_end and _byte_class(text, at, syntax) < DELIMITER else FINISHED,
        at,
        lines,
    )


@inlined
def _after_blank(cells: Int32s, first: int, cell: int) -> int:
    """Where the next cell goes. A blank that follows others only lengthens their run."""
    if cell == first or cells[np.uint64(cell - 1)] > 0:
        return cell + 1
    cells[np.uint64(cell - 1)] -= 1
    return cell


@kernel
def scan(
    text: Bytes, syntax: Syntax, vocabulary: Vocabulary, rows: ScannedRows, progress: Int64s
) -> int:
    """Scan whole rows of a text that ends in a line end, and return why that stopped.

    `progress` holds the bytes, rows and lines done, so that a scan can be resumed. The
    processor cannot predict where a row ends, so nothing branches on that: every cell is written
    as if it were its row's last.
    """
    start, row, line = progress[0], progress[1], progress[2]
    row_start, cell, outcome = start, int(rows.stops[row]), FINISHED
    window, ends = start, _possible_ends(text, start, syntax)
    # One comparison finds a blank that is kept, with no branch on blanks that are not.
    least_length = 1 if syntax.keeps_blanks else 0
    while start < len(text) - END_PADDING:
        if unlikely(SPACE <= _byte_class(text, start, syntax) <= QUOTE):
            start = _after_spaces(text, start, syntax)
            outcome, window, spanned = _past_quotes(text, start, syntax)
            if outcome != FINISHED:
                break
            ends, line = _possible_ends(text, window, syntax), line + spanned
        stop, window, ends = _cell_end(text, window, ends, syntax)
        is_last = _byte_class(text, stop, syntax) == LINE_END
        after = stop + 1
        if unlikely(text[np.uint64(stop)] == _CR) and is_last and text[after] == _LF:
            _, window, ends = _cell_end(text, window, ends, syntax)
            after += 1
        code = code_of(text, start, stop - start, vocabulary)
        if unlikely(code == NO_ROOM):
            outcome = VOCABULARY_FULL
            break
        rows.cells[np.uint64(cell)] = code
        if unlikely(stop - start < least_length):
            cell = _after_blank(rows.cells, rows.stops[row], cell)
        else:
            cell += stop > start
        start, line = after, line + is_last
        rows.stops[np.uint64(row + 1)], rows.lines[np.uint64(row + 1)] = cell, line
        row += is_last
        row_start = start if is_last else row_start
    progress[0], progress[1], progress[2] = row_start, row, rows.lines[row]
    return outcome
