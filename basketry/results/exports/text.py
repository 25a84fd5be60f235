"""Rows as text, without a Python object per row.

A column is a table of pieces and the piece that each row picks. A kernel copies them together.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple, TypeAlias

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Bytes, Words
from basketry.kernels.compiling import read_only
from basketry.kernels.intrinsics.unaligned import BLOCK_BYTES
from basketry.kernels.text_rows import FIXED, LISTED, MASKED, PICKED, write_rows
from basketry.results.columns import NumberArray, flatten

Texts: TypeAlias = pa.LargeStringArray

# Each part costs a change of thread. Most chunks of itemsets fit in one of this size.
_PART_BYTES = 2**22
_TEXT = pa.large_string()
_EMPTY = pa.scalar("", _TEXT)
_PADDING = pa.array([" " * BLOCK_BYTES], _TEXT)
_SHORTEST_MEAN_RUN = 4
_ROWS_PER_JOINED_PIECE = 64


class Cells(NamedTuple):
    """A column of text: row `i` reads `pieces[picks[i]]`, less its last `trim` bytes.

    `picks` may be a column of sets of codes. A row then reads the pieces of its set, end to end.
    If it is a column of masks, the pieces are those of `mask_byte_pieces`.
    """

    pieces: Texts
    picks: NumberArray | pa.ListArray | pa.UInt64Array
    trim: int = 0


class NumberStyle(NamedTuple):
    infinite: str
    undefined: str
    before: str = ""
    """Written before each finite number, as `after` is after it."""
    after: str = ""


def number_cells(values: NumberArray, style: NumberStyle) -> Cells:
    """Writes the shortest digits that read back as the same number."""
    values, picks = _run_length_encode(values)
    # orjson is the quickest writer of floats at hand. Each piece keeps the comma that follows it.
    text = orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
    before, after = style.before.encode(), style.after.encode()
    if before or after:
        text = before + text.replace(b",", b"%b,%b" % (after, before)) + after
    text += f",{style.infinite},{style.undefined},".encode()
    starts = np.append(0, np.flatnonzero(np.frombuffer(text, np.uint8) == ord(",")) + 1)
    if not np.isfinite(values).all():
        own = np.where(np.isinf(values), len(values), np.arange(len(values)))
        picks = np.where(np.isnan(values), len(values) + 1, own)[picks]
    pieces = Texts.from_buffers(len(starts) - 1, pa.py_buffer(starts), pa.py_buffer(text))
    return Cells(pieces, picks, trim=1)


def _run_length_encode(values: NumberArray) -> tuple[NumberArray, NumberArray]:
    """The values, and which of them each row has. A long run, as of counts, is written once."""
    changes = values[1:] != values[:-1]
    if _SHORTEST_MEAN_RUN * np.count_nonzero(changes) >= len(values):
        return np.ascontiguousarray(values), np.arange(len(values), dtype=np.int32)
    bounds = np.concatenate([[0], changes.nonzero()[0] + 1, [len(values)]])
    runs = np.arange(len(bounds) - 1, dtype=np.int32)
    return values[bounds[:-1]], runs.repeat(bounds[1:] - bounds[:-1])


def render_rows(parts: Sequence[str | Cells]) -> Iterator[memoryview]:
    """For each row in turn, all its parts: its cells, and the fixed text between them."""
    return render_batches([parts])


def render_batches(batches: Iterable[Sequence[str | Cells]]) -> Iterator[memoryview]:
    """Each batch's last text is held back until the next batch is ready for the kernel.

    Sending holds the GIL, so it can overlap with the kernel, but not with what comes before that.
    """
    pending: list[memoryview] = []
    for parts in batches:
        rows = next(len(part.picks) for part in parts if isinstance(part, Cells))
        write_from, row, capacity = _prepare_kernel(_merge_parts(parts, rows), rows), 0, _PART_BYTES
        while row < rows:
            yield from pending
            # Arrow's allocator reuses its pages, where malloc may map and clear new ones.
            text = memoryview(pa.allocate_buffer(capacity)).cast("B")
            next_row, size = write_from(row, np.frombuffer(text, np.uint8))
            pending, capacity = ([text[:size]], capacity) if next_row > row else ([], 2 * capacity)
            row = next_row
    yield from pending


def _prepare_kernel(
    parts: Sequence[str | Cells], rows: int
) -> Callable[[int, Bytes], tuple[int, int]]:
    steps, picks, codes = _plan(parts, rows)
    tables = (_fixed_piece(part) if isinstance(part, str) else part.pieces for part in parts)
    _, starts, pieces = pa.concat_arrays([*tables, _PADDING]).buffers()
    table = read_only(np.frombuffer(pieces, np.uint8)), read_only(np.frombuffer(starts, np.uint64))
    return partial(write_rows, steps, *table, picks, codes)


def _plan(parts: Sequence[str | Cells], rows: int) -> tuple[Words, Words, NumberArray]:
    """The kernel's steps, and the picks and codes that they refer to."""
    picks = np.empty((sum(isinstance(part, Cells) for part in parts), rows + 1), np.uint64)
    steps, codes, first_piece, source = [], [np.empty(0, np.uint8)], 0, 0
    for part in parts:
        if isinstance(part, str):
            steps.append((FIXED, first_piece, 0, 0, 0))
            first_piece += 1
            continue
        if isinstance(part.picks, pa.ListArray):
            own_codes, offsets = flatten(part.picks)
            kind, picks[source] = LISTED, offsets + sum(map(len, codes))
            codes.append(own_codes)
        else:
            kind = MASKED if isinstance(part.picks, pa.Array) else PICKED
            picks[source, :rows] = part.picks
        steps.append((kind, first_piece, source, part.trim, len(part.pieces) // 256))
        first_piece, source = first_piece + len(part.pieces), source + 1
    return np.array(steps, np.uint64), picks, np.concatenate(codes)


@lru_cache(maxsize=512)
def _fixed_piece(text: str) -> Texts:
    return pa.array([text], _TEXT)


def _merge_parts(parts: Sequence[str | Cells], rows: int) -> list[str | Cells]:
    merged: list[str | Cells] = []
    for part in filter(None, parts):
        if merged and (both := _merge_pair(merged[-1], part, rows // _ROWS_PER_JOINED_PIECE)):
            merged[-1] = both
        else:
            merged.append(part)
    return merged


def _merge_pair(left: str | Cells, right: str | Cells, max_pieces: int) -> str | Cells | None:
    """Joins neighbours with few pieces that change together, such as a count and its support."""
    if isinstance(left, str) and isinstance(right, str):
        return left + right
    cells = [part for part in (left, right) if isinstance(part, Cells)]
    if any(isinstance(c.picks, pa.Array) or len(c.pieces) > max_pieces for c in cells):
        return None
    first, last = cells[0], cells[-1]
    if first is not last and not (
        len(first.pieces) == len(last.pieces) and np.array_equal(first.picks, last.picks)
    ):
        return None
    texts = (_fixed_piece(p)[0] if isinstance(p, str) else _trim(p) for p in (left, right))
    return Cells(pc.binary_join_element_wise(*texts, _EMPTY), first.picks)


def _trim(cells: Cells) -> Texts:
    if not cells.trim:
        return cells.pieces
    return pc.binary_slice(cells.pieces.view(pa.large_binary()), 0, -cells.trim).view(_TEXT)


def escape(names: Texts, replacements: Mapping[str, str]) -> Texts:
    """Make each replacement in turn."""
    everything = bytes(names.buffers()[2] or b"")
    for old, new in replacements.items():
        if old.encode() in everything:
            names = pc.replace_substring(names, old, new)
    return names


def wrap(before: str, texts: Texts, after: str) -> Texts:
    if not (before or after):
        return texts
    parts = pa.scalar(before, _TEXT), texts, pa.scalar(after, _TEXT)
    return pc.binary_join_element_wise(*parts, _EMPTY)


def mask_byte_pieces(pieces: Texts) -> Texts:
    """A table for each eight pieces: entry `b` joins those whose bits are set in the byte `b`."""
    texts, tables = pieces.to_pylist(), []
    for first in range(0, len(texts), 8):
        table = [""]
        for text in texts[first : first + 8]:
            table += [lower + text for lower in table]
        tables += table + [""] * (256 - len(table))
    return pa.array(tables, _TEXT)


def numerals(numbers: NumberArray) -> Texts:
    return pa.array(numbers).cast(_TEXT)
