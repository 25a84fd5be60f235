"""Rows as text, without a Python object per row.

A column is a table of pieces and the piece that each row picks. A kernel copies them together.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from app.domain.tables import SET
from app.kernels.jit import Int64s
from app.kernels.sets import sets_of
from app.kernels.spelling import FIXED, LEFT, PICKED, spell
from app.kernels.unaligned import BLOCK_BYTES
from app.results.columns import Numbers

Texts: TypeAlias = pa.LargeStringArray

# Large enough to be worth a change of thread, and small enough to stay in the processor's cache.
_PART_BYTES = 2**21
_TEXT = pa.large_string()
_NO_SETS = pa.array([], SET)
_PADDING = pa.array([" " * BLOCK_BYTES], _TEXT)
_SHORTEST_MEAN_RUN = 4


class Cells(NamedTuple):
    """A column of text: row `i` reads `pieces[picks[i]]`, less its last `trim` bytes.

    `picks` may be a column of sets of codes. A row then reads the pieces of its set, end to end.
    """

    pieces: Texts
    picks: Numbers | pa.ListArray
    trim: int = 0


class NumberStyle(NamedTuple):
    infinite: str
    undefined: str
    before: str = ""
    """Written before each finite number, as `after` is after it."""
    after: str = ""


def number_cells(values: Numbers, style: NumberStyle) -> Cells:
    """Writes the shortest digits that read back as the same number."""
    values, picks = _runs(values)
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


def _runs(values: Numbers) -> tuple[Numbers, Numbers]:
    """The values, and which of them each row has. A long run, as of counts, is written once."""
    changes = values[1:] != values[:-1]
    if _SHORTEST_MEAN_RUN * np.count_nonzero(changes) >= len(values):
        return np.ascontiguousarray(values), np.arange(len(values), dtype=np.int32)
    starts = np.flatnonzero(np.append(True, changes))
    lengths = np.diff(starts, append=len(values))
    return values[starts], np.repeat(np.arange(len(starts), dtype=np.int32), lengths)


def spelt(parts: Sequence[str | Cells]) -> Iterator[memoryview]:
    """For each row in turn, all its parts: its cells, and the fixed text between them.

    The cells may pick by at most two different columns of sets.
    """
    rows = next(len(part.picks) for part in parts if isinstance(part, Cells))
    steps, tables, picked, sides = _plan(parts)
    picks = np.empty((len(picked), rows), np.int32)
    for target, column in zip(picks, picked, strict=True):
        target[:] = column
    _, starts, pieces = pa.concat_arrays([*tables, _PADDING]).buffers()
    table = _read_only(pieces, np.uint8), _read_only(starts, np.uint64)
    left, right = sides[0], sides[-1]
    if left.type != right.type:
        left, right = left.cast(SET), right.cast(SET)
    script = steps, *table, picks, sets_of(left), sets_of(right)
    row, room = 0, _PART_BYTES
    while row < rows:
        # Arrow's allocator reuses its pages, which saves as much time as the spelling takes.
        text = memoryview(pa.allocate_buffer(room)).cast("B")
        following, size = spell(*script, row, np.frombuffer(text, np.uint8))
        if following == row:
            room *= 2
        else:
            row = following
            yield text[:size]


def join_rows(parts: Sequence[str | Cells]) -> bytes:
    return b"".join(spelt(parts))


def _plan(
    parts: Sequence[str | Cells],
) -> tuple[Int64s, list[Texts], list[Numbers], list[pa.ListArray]]:
    """The kernel's steps, and the tables of pieces, the picks and the sets that they refer to."""
    steps, tables, first_piece = [], [], 0
    picked: list[Numbers] = []
    sides: dict[int, pa.ListArray] = {}
    for part in _with_fixed_text_joined(parts):
        if isinstance(part, str):
            steps.append((FIXED, 0, first_piece, 0))
        elif isinstance(part.picks, pa.ListArray):
            sides[id(part.picks)] = part.picks
            steps.append((LEFT + list(sides).index(id(part.picks)), 0, first_piece, part.trim))
        else:
            steps.append((PICKED, len(picked), first_piece, part.trim))
            picked.append(part.picks)
        tables.append(pa.array([part], _TEXT) if isinstance(part, str) else part.pieces)
        first_piece += len(tables[-1])
    return np.array(steps), tables, picked, list(sides.values()) or [_NO_SETS]


def _with_fixed_text_joined(parts: Sequence[str | Cells]) -> list[str | Cells]:
    joined: list[str | Cells] = []
    for part in filter(None, parts):
        if isinstance(part, str) and joined and isinstance(joined[-1], str):
            joined[-1] += part
        else:
            joined.append(part)
    return joined


def _read_only(buffer: pa.Buffer, kind: type[np.integer]) -> Numbers:
    """A writable array would be another signature, for Numba to compile."""
    return np.frombuffer(memoryview(buffer).toreadonly(), kind)


def escape(names: Texts, replacements: Mapping[str, str]) -> Texts:
    """Make each replacement in turn."""
    everything = names.buffers()[2].to_pybytes() if len(names) else b""
    for old, new in replacements.items():
        if old.encode() in everything:
            names = pc.replace_substring(names, old, new)
    return names


def wrap(before: str, texts: Texts, after: str) -> Texts:
    if not (before or after):
        return texts
    before, after, nothing = (pa.scalar(text, _TEXT) for text in (before, after, ""))
    return pc.binary_join_element_wise(before, texts, after, nothing)


def numerals(numbers: Numbers) -> Texts:
    return pa.array(numbers).cast(_TEXT)
