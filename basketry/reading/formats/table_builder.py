"""Batches of rows, as a format reads them, to one table."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from basketry.arrays import Int32s, Int64s
from basketry.reading.tables.codes import BLANK, recode_each
from basketry.reading.tables.distinct import encode_texts
from basketry.reading.tables.row_table import RowTable
from basketry.reading.tables.table import PADDING

_Element = TypeVar("_Element", bound=np.generic)

_GROWTH = 1 << 25
_BLANK_TEXT = pa.array([""], pa.large_string())


class TableBuilder:
    """Joins batches of rows, whose cells each point into one of several vocabularies."""

    def __init__(self) -> None:
        self._cells, self._numbers = np.empty(0, np.int32), np.empty(0, np.int64)
        self._offsets = np.zeros(1, np.int64)
        self._rows = 0
        self._batches: list[tuple[slice, int]] = []
        self.vocabularies: list[pa.LargeStringArray] = []

    def __len__(self) -> int:
        return self._rows

    def add(self, cells: Int32s, stops: Int32s | Int64s, numbers: Int64s, vocabulary: int) -> None:
        """Cells count from 1 into `vocabularies[vocabulary]`, which may be set later."""
        start = int(self._offsets[self._rows])
        self._batches.append((slice(start, start + len(cells)), vocabulary))
        self._cells = _append(self._cells, start, cells)
        self._offsets = _append(self._offsets, self._rows + 1, stops + np.int64(start))
        self._numbers = _append(self._numbers, self._rows, numbers)
        self._rows += len(numbers)

    def add_cells(
        self, rows: Int32s, columns: Int32s, codes: Int32s, texts: pa.Array, numbers: Int64s
    ) -> None:
        """Add cells in any order, with codes from 0 into `texts`. The first in each place wins."""
        _, order = np.unique(rows.astype(np.int64) << 32 | columns, return_index=True)
        rows, columns, codes = rows[order], columns[order], codes[order]
        gaps = np.diff(columns, prepend=0) - 1
        first = np.diff(rows, prepend=-1) != 0
        gaps[first] = columns[first]
        skips = np.flatnonzero(gaps)
        cells = np.insert(codes + 1, skips, 1 - gaps[skips]).astype(np.int32, copy=False)
        lengths = np.bincount(np.concatenate([rows, rows[skips]]), minlength=len(numbers))
        self.add(cells, np.cumsum(lengths), numbers, len(self.vocabularies))
        self.vocabularies.append(texts)

    def build(self, header: Sequence[str] | None = None, threads: int = 1) -> RowTable:
        texts, of_text = unite_vocabularies(self.vocabularies)
        # The first vocabulary mostly keeps its codes.
        changed = {
            number: codes
            for number, codes in enumerate(of_text)
            if (codes != np.arange(len(codes))).any()
        }
        batches = [(self._cells[cells], changed[n]) for cells, n in self._batches if n in changed]
        recode_each(batches, threads)
        offsets, numbers = self._offsets[: self._rows + 1], self._numbers[: self._rows]
        cells = self._cells[: offsets[-1]]
        return RowTable(offsets[:-1], offsets[1:], numbers, cells, texts, header)


def unite_vocabularies(
    vocabularies: Sequence[pa.Array],
) -> tuple[pa.LargeStringArray, list[Int32s]]:
    """A table's texts, and for each vocabulary the codes there of the blank and of its texts."""
    all_texts = pa.concat_arrays([_BLANK_TEXT, *vocabularies])
    texts, merged = encode_texts(pc.utf8_trim(all_texts, PADDING))
    first, of_text = 0, []
    for vocabulary in vocabularies:
        codes = merged[first : first + len(vocabulary) + 1].copy()
        codes[0], first = BLANK, first + len(vocabulary)
        of_text.append(codes)
    return texts, of_text


def _append(array: NDArray[_Element], at: int, more: NDArray[_Element]) -> NDArray[_Element]:
    stop = at + len(more)
    if stop > len(array):
        array, smaller = np.empty(min(32 * stop, 2 * stop + _GROWTH), array.dtype), array
        array[:at] = smaller[:at]
    array[at:stop] = more
    return array
