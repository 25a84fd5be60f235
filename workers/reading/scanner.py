"""Kernels that cut lines into cells and number the distinct ones, eight bytes at a step.

pyarrow's CSV reader refuses ragged rows, which is what baskets are.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numba
import numpy as np
from numba.extending import intrinsic

from app.kernels.jit import Bytes, Int32s, Int64s, Words, inlined, kernel, trailing_zeros

# A text is followed by this many bytes, so that a word can be loaded at any position.
SLACK = 8
# What a byte means. Those from DELIMITER up end a cell.
ORDINARY, SPACE, QUOTE, DELIMITER, LINE_END = range(5)
# Why a scan stopped.
FINISHED, NO_MORE_TEXTS, NO_MORE_ROWS, OPEN_QUOTE, STRAY_QUOTE = range(5)

_CR, _LF = b"\r\n"
ONES = np.uint64(0x0101010101010101)
HIGH_BITS = np.uint64(0x8080808080808080)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HASHED = np.uint64(1 << 63)


class Syntax(NamedTuple):
    """Every byte that ends a cell is `delimiter`, or is less than `below`."""

    meanings: Bytes
    delimiter: int
    below: int
    keeps_blanks: bool


class Vocabulary(NamedTuple):
    """Code `c`, from 1, is `heap[ends[c - 1]:ends[c]]`. `slots` is a hash table of codes.

    A key is the text itself where that fits in a word, and else its hash. `size[0]` is the last
    code given out. The random `seed` keeps a file from being written to collide.
    """

    slots: Int32s
    keys: Words
    ends: Int64s
    heap: Bytes
    size: Int64s
    seed: int


class Rows(NamedTuple):
    cells: Int32s
    stops: Int64s
    lines: Int64s


def _typed_word_at(context: Any, text: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(text)(context, builder, args[0])
        pointer = context.get_value_type(numba.uint64).as_pointer()
        return builder.load(builder.bitcast(builder.gep(array.data, [args[1]]), pointer), align=1)

    return numba.uint64(text, numba.int64), emit


word_at = cast(Callable[[Bytes, int], np.uint64], intrinsic(_typed_word_at))


@inlined
def _meaning(text: Bytes, at: int, syntax: Syntax) -> int:
    return int(syntax.meanings[text[np.uint64(at)]])


@inlined
def _cell_end(text: Bytes, at: int, syntax: Syntax) -> int:
    while True:
        word = word_at(text, at)
        others = word ^ (ONES * np.uint64(syntax.delimiter))
        marks = ((others - ONES) & ~others) | ((word - ONES * np.uint64(syntax.below)) & ~word)
        if marks & HIGH_BITS:
            at += trailing_zeros(marks & HIGH_BITS) >> 3
            if _meaning(text, at, syntax) >= DELIMITER:
                return at
            at += 1
        else:
            at += 8


@inlined
def _closing_quote(text: Bytes, at: int, syntax: Syntax) -> tuple[int, int, bool]:
    """Where the quote at `at` closes, or -1; the lines it spans; and if it hides a cell's end."""
    quote, lines, hides = text[at], 0, False
    at += 1
    while at < len(text) - SLACK:
        if text[at] == quote:
            if text[at + 1] != quote:
                return at, lines, hides
            at += 1
        meaning = _meaning(text, at, syntax)
        hides |= meaning >= DELIMITER
        lines += meaning == LINE_END and not (text[at] == _CR and text[at + 1] == _LF)
        at += 1
    return -1, lines, hides


@inlined
def _short_word(text: Bytes, at: int, length: int) -> np.uint64:
    return word_at(text, at) & ((np.uint64(1) << np.uint64(8 * length)) - np.uint64(1))


@inlined
def _mix(word: np.uint64) -> np.uint64:
    word *= _MIXER
    return (word ^ (word >> np.uint64(32))) * _MIXER


@inlined
def _key(text: Bytes, start: int, stop: int, seed: int) -> np.uint64:
    if stop - start < 8:
        return _short_word(text, start, stop - start)
    key = np.uint64(seed + stop - start)
    for at in range(start, stop - 8, 8):
        key = _mix(key ^ word_at(text, at))
    return _mix(key ^ word_at(text, stop - 8)) | _HASHED


@inlined
def _first_slot(key: np.uint64, vocabulary: Vocabulary) -> np.uint64:
    mixed = _mix(key ^ np.uint64(vocabulary.seed))
    return (mixed >> np.uint64(32)) & np.uint64(len(vocabulary.slots) - 1)


@inlined
def _next_slot(slot: np.uint64, slots: Int32s) -> np.uint64:
    return (slot + np.uint64(1)) & np.uint64(len(slots) - 1)


@inlined
def _is_stored(text: Bytes, start: int, stop: int, code: int, vocabulary: Vocabulary) -> bool:
    heap, first, last = vocabulary.heap, vocabulary.ends[code - 1], vocabulary.ends[code]
    if last - first != stop - start:
        return False
    differences = word_at(text, stop - 8) ^ word_at(heap, last - 8)
    for step in range(0, stop - start - 8, 8):
        differences |= word_at(text, start + step) ^ word_at(heap, first + step)
    return not differences


@inlined
def _code(text: Bytes, start: int, stop: int, vocabulary: Vocabulary) -> int:
    """The code of `text[start:stop]`, which is added if new. It is 0 if there is no room."""
    slots, keys, ends, heap, size, seed = vocabulary
    key = _key(text, start, stop, seed)
    slot = _first_slot(key, vocabulary)
    while slots[slot]:
        code = slots[slot]
        if keys[np.uint32(code)] == key and (
            stop - start < 8 or _is_stored(text, start, stop, code, vocabulary)
        ):
            return int(code)
        slot = _next_slot(slot, slots)
    new, first = size[0] + 1, ends[size[0]]
    if new == len(keys) or first + stop - start > len(heap):
        return 0
    for step in range(stop - start):
        heap[first + step] = text[start + step]
    slots[slot], keys[new], ends[new], size[0] = new, key, first + stop - start, new
    return int(new)


@kernel
def fill_slots(vocabulary: Vocabulary) -> None:
    slots = vocabulary.slots
    for code in range(1, vocabulary.size[0] + 1):
        slot = _first_slot(vocabulary.keys[code], vocabulary)
        while slots[slot]:
            slot = _next_slot(slot, slots)
        slots[slot] = code


@inlined
def _scan_row(
    text: Bytes, at: int, syntax: Syntax, vocabulary: Vocabulary, cells: Int32s
) -> tuple[int, int, int, int]:
    """Returns why it stopped, and where; the cells written; and the lines that the row spans."""
    count, lines = 0, 1
    while True:
        while _meaning(text, at, syntax) == SPACE:
            at += 1
        start = at
        if _meaning(text, at, syntax) == QUOTE:
            closing, spanned, hides = _closing_quote(text, at, syntax)
            if closing < 0:
                return OPEN_QUOTE, at, count, lines
            at = closing + 1
            while _meaning(text, at, syntax) == SPACE:
                at += 1
            if hides and _meaning(text, at, syntax) < DELIMITER:
                return STRAY_QUOTE, at, count, lines
            lines += spanned
        at = _cell_end(text, at, syntax)
        if at > start:
            code = _code(text, start, at, vocabulary)
            if not code:
                return NO_MORE_TEXTS, at, count, lines
            cells[np.uint64(count)] = code
            count += 1
        elif syntax.keeps_blanks:
            if count and cells[count - 1] <= 0:
                cells[count - 1] -= 1
            else:
                cells[count] = 0
                count += 1
        if _meaning(text, at, syntax) == LINE_END:
            return FINISHED, at + 1 + (text[at] == _CR and text[at + 1] == _LF), count, lines
        at += 1


@kernel
def scan(text: Bytes, syntax: Syntax, vocabulary: Vocabulary, rows: Rows, progress: Int64s) -> int:
    """Scan whole rows of a text that ends in a line end, and return why that stopped.

    `progress` holds the bytes, cells, rows and lines done, so that a scan can be taken up again.
    """
    at, cell, row, line = progress[0], progress[1], progress[2], progress[3]
    outcome = FINISHED
    while at < len(text) - SLACK:
        if row == len(rows.stops):
            outcome = NO_MORE_ROWS
            break
        outcome, stop, count, lines = _scan_row(text, at, syntax, vocabulary, rows.cells[cell:])
        if outcome != FINISHED:
            break
        rows.stops[row], rows.lines[row] = cell + count, line
        at, cell, row, line = stop, cell + count, row + 1, line + lines
    progress[0], progress[1], progress[2], progress[3] = at, cell, row, line
    return outcome
