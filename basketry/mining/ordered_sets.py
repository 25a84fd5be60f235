"""Itemsets sorted as the result lists them, and their conversion to Arrow chunks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from basketry.arrays import Flags, Int32s, Int64s, offsets_of
from basketry.kernels.constants import CHUNK_ROWS, CODE_TYPES
from basketry.kernels.masks import codes_of
from basketry.kernels.sets import Sets, list_column


def code_type(names: int) -> type[np.integer]:
    return next(kind for kind in CODE_TYPES if names <= np.iinfo(kind).max + 1)


@dataclass(frozen=True)
class OrderedSets:
    """Runs of itemsets: run `i` has `sizes[i]` of them, all of one count and length."""

    counts: Int32s
    lengths: Int64s
    sizes: Int64s
    # Their codes end to end or, if there are at most MASK_ITEMS codes, a mask for each.
    members: np.ndarray

    def __len__(self) -> int:
        return int(self.sizes.sum())

    @property
    def _are_masks(self) -> bool:
        return self.members.dtype == np.uint64

    @property
    def _widths(self) -> Int64s:
        """How many of the `members` a set of each run has."""
        return np.ones_like(self.lengths) if self._are_masks else self.lengths

    def as_sets(self) -> Sets:
        offsets = offsets_of(np.repeat(self.lengths, self.sizes))
        codes = codes_of(self.members) if self._are_masks else self.members
        return Sets(offsets, codes.astype(np.int32))

    def count_per_set(self) -> Int32s:
        return np.repeat(self.counts, self.sizes)

    def where(self, keep: Flags) -> "OrderedSets":
        sizes = np.diff(offsets_of(keep.astype(np.int64))[offsets_of(self.sizes)])
        members = self.members[np.repeat(keep, np.repeat(self._widths, self.sizes))]
        return OrderedSets(self.counts, self.lengths, sizes, members)

    def head(self, rows: int) -> "OrderedSets":
        sizes = np.diff(np.minimum(offsets_of(self.sizes), rows))
        return OrderedSets(self.counts, self.lengths, sizes, self.members[: sizes @ self._widths])

    def chunks(self) -> Iterator[pa.RecordBatch]:
        run_starts, used = offsets_of(self.sizes), 0
        counts = _as_runs(self.counts[self.sizes > 0], run_starts[1:][self.sizes > 0])
        for start in range(0, run_starts[-1], CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            if self._are_masks:
                items = self.members[rows]
            else:
                first, stop = np.searchsorted(run_starts[1:], [rows.start, rows.stop])
                sizes = np.diff(run_starts[first : stop + 2].clip(rows.start, rows.stop))
                offsets = offsets_of(np.repeat(self.lengths[first : stop + 1], sizes))
                items = list_column(offsets, self.members[used : used + offsets[-1]])
                used += offsets[-1]
            yield pa.record_batch({"items": items, "count": counts[rows]})


def _as_runs(counts: Int32s, ends: Int64s) -> pa.RunEndEncodedArray:
    is_last = np.diff(counts, append=0) != 0
    return pa.RunEndEncodedArray.from_arrays(ends[is_last].astype(np.int32), counts[is_last])
