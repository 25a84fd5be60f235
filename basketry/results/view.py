"""A query, checked against one table and applied to it a chunk at a time."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import accumulate

import numpy as np
import pyarrow as pa

from basketry.arrays import Floats, Int32s, Int64s
from basketry.kernels.constants import CHUNK_ROWS
from basketry.kernels.sets import summed, within_quota
from basketry.results.columns import Expression, Numbers, needed_columns
from basketry.results.filters import condition
from basketry.results.parameters import DownloadOptions, Paging, RowQuery
from basketry.results.sorting import ROWS_PER_SAMPLE, after, in_order
from basketry.results.stored import StoredTable
from basketry.results.table_columns import TableColumns

# A query may also have these fields, which its route deals with.
_ROUTE_FIELDS = {*Paging.model_fields, *DownloadOptions.model_fields}
_ROW = "row"
_ROWS_PER_LEADER = 32


class View:
    """The rows that a query keeps, or the first `limit` of them.

    Making one raises whatever is wrong with the query.
    """

    def __init__(self, table: StoredTable, query: RowQuery, limit: int | None = None) -> None:
        asked = query.model_dump(
            include=query.model_fields_set - _ROUTE_FIELDS, exclude_defaults=True
        )
        self.table = table
        self.columns = TableColumns(table)
        self.shown = self.columns.shown(asked.pop("measures", []))
        self.signature = f"{table.key} {asked}"
        """Equal for two views of the same rows in the same order."""
        self.chunk_starts = list(accumulate(table.chunk_rows, initial=0))
        self._keys = [self._sort_key(name) for name in asked.pop("sort", [])]
        self.is_sorted, self.is_filtered = bool(self._keys), bool(asked)
        most_per_item = asked.pop("max_per_item", None)
        self._filters = [condition(table, self.columns, *field) for field in asked.items()]
        self._to_rank = needed_columns(self._keys, [_ROW])
        self.rank_size = len(self._keys) + 1
        # Where it depends on the other rows whether one is kept, the kept ones are listed first.
        self._listed: Int32s | None = None
        if most_per_item:
            self._keep_only(self._within_quota(most_per_item))
        if limit and limit < self.chunk_starts[-1]:
            self._keep_only(self._first(limit))

    @property
    def chunks(self) -> range:
        return range(len(self.chunk_starts) - 1)

    def kept_rows(self, chunk: int) -> Int32s:
        """The numbers in the table of a chunk's kept rows."""
        rows: Int32s = self._read(chunk, [_ROW])[_ROW].to_numpy()
        return rows

    def ranks(self, chunk: int) -> Floats:
        """What orders a chunk's kept rows, shape (rank_size, rows): sort keys, then row number."""
        return self._ranks_of(self._read(chunk, self._to_rank))

    def unsorted_batches(self, columns: Sequence[str] = ()) -> Iterator[pa.RecordBatch]:
        chunks: Iterable[int] = self.chunks
        if self._listed is not None:
            chunks = np.flatnonzero(np.diff(np.searchsorted(self._listed, self.chunk_starts)))
        return filter(len, (self._read(chunk, columns or self.columns.stored) for chunk in chunks))

    def batches(self, columns: Sequence[str] = ()) -> Iterator[pa.RecordBatch]:
        """Every kept row, in order, with these stored columns or all. No batch is empty."""
        if not self.is_sorted:
            return self.unsorted_batches(columns)
        return self._sorted(columns or self.columns.stored, self._sample())

    def fetch(self, rows: Numbers, columns: Sequence[str]) -> pa.RecordBatch:
        """These stored columns of one or more rows, given by number, in the order given."""
        chunks = np.searchsorted(self.chunk_starts, rows, side="right") - 1
        parts = [
            self.table.read(chunk, columns).take(rows[chunks == chunk] - self.chunk_starts[chunk])
            for chunk in sorted(set(chunks.tolist()))
        ]
        return pa.concat_batches(parts).take(np.argsort(np.argsort(chunks, kind="stable")))

    def in_order(self, rows: Int64s) -> Int64s:
        """Some ascending row numbers, in the view's order."""
        if not (self.is_sorted and len(rows)):
            return rows
        batch = self.fetch(rows, needed_columns(self._keys))
        return rows[np.lexsort([key.compute(batch) for key in reversed(self._keys)])]

    def _sample(self) -> Floats:
        """The ranks of some kept rows; of none, if they are few enough to be sorted at once."""
        batches = self.unsorted_batches(self._to_rank) if len(self.chunks) > 1 else ()
        some = (batch.take(np.arange(0, len(batch), ROWS_PER_SAMPLE)) for batch in batches)
        return np.hstack([np.empty((self.rank_size, 0)), *map(self._ranks_of, _joined(some))])

    def _sorted(self, columns: Sequence[str], sample: Floats) -> Iterator[pa.RecordBatch]:
        batches = _joined(self.unsorted_batches(needed_columns(self._keys, [*columns, _ROW])))
        return in_order(((each.select(columns), self._ranks_of(each)) for each in batches), sample)

    def _ranks_of(self, batch: pa.RecordBatch) -> Floats:
        keys = (key.compute(batch) for key in self._keys)
        return np.stack([*keys, batch[_ROW].to_numpy()], dtype=np.float64)

    def _read(self, chunk: int, columns: Sequence[str]) -> pa.RecordBatch:
        """A chunk's kept rows, in these stored columns and perhaps their numbers."""
        start, stop = self.chunk_starts[chunk : chunk + 2]
        wanted = needed_columns(self._filters, columns)
        stored = [name for name in wanted if name != _ROW]
        batch = self.table.read(chunk, stored) if stored else None
        if _ROW in wanted:
            rows = pa.array(np.arange(start, stop, dtype=np.int32))
            batch = batch.append_column(_ROW, rows) if batch else pa.record_batch({_ROW: rows})
        assert batch is not None
        if self._listed is not None:
            first, last = np.searchsorted(self._listed, [start, stop])
            return batch.take(self._listed[first:last] - start)
        if not self._filters:
            return batch
        kept = np.logical_and.reduce([test.compute(batch) for test in self._filters])
        return batch.select(columns).filter(kept)

    def _keep_only(self, rows: Iterable[Int32s]) -> None:
        self._listed = np.sort(np.concatenate([np.empty(0, np.int32), *rows]))
        self._filters, self.is_filtered = [], True

    def _first(self, limit: int) -> Iterator[Int32s]:
        for batch in self.batches([_ROW]):
            yield batch[_ROW].to_numpy()[:limit]
            if (limit := limit - len(batch)) <= 0:
                return

    def _within_quota(self, most_per_item: int) -> Iterator[Int32s]:
        """The rows that pass the other filters and then `max_per_item`."""
        sets, quotas = self.columns.sets, np.full(len(self.table.names), most_per_item)
        for batch in self._candidates([*sets, _ROW], quotas):
            yield batch[_ROW].to_numpy()[within_quota([batch[name] for name in sets], quotas)]

    def _candidates(self, columns: Sequence[str], quotas: Int64s) -> Iterator[pa.RecordBatch]:
        """The rows that pass the other filters, in order, while the caller uses the quotas up.

        The leading rows fill the quotas of the items that most others hold. So they go first, and
        of the others only those that still have a chance are sorted.
        """
        if not self.is_sorted:
            yield from self.unsorted_batches(columns)
            return
        sample, sets = self._sample(), self.columns.sets
        if not sample.size:
            yield from self._sorted(columns, sample)
            return
        # A whole rank, since most rows may tie on a key, as p-values of 0 do.
        bar = sample[:, np.lexsort(sample[::-1])[sample.shape[1] // _ROWS_PER_LEADER]]
        leads = Expression(tuple(self._to_rank), lambda batch: ~after(self._ranks_of(batch), bar))
        has_led = np.zeros(self.chunk_starts[-1], np.bool_)
        for leaders in self._where(leads)._sorted(columns, sample):
            has_led[leaders[_ROW].to_numpy()] = True
            yield leaders
        is_full = (quotas == 0).astype(np.int64)

        def follows(batch: pa.RecordBatch) -> Numbers:
            has_chance: Numbers = summed([batch[name] for name in sets], is_full) == 0
            has_chance &= ~has_led[batch[_ROW].to_numpy()]
            return has_chance

        yield from self._where(Expression((_ROW, *sets), follows))._sorted(columns, sample)

    def _where(self, test: Expression) -> "View":
        view = copy(self)
        view._filters = [*self._filters, test]
        return view

    def _sort_key(self, name: str) -> Expression:
        column = self.columns.named(name.lstrip("+-"), "sort")
        sign = -1.0 if name.startswith("-") else 1.0

        def compute(batch: pa.RecordBatch) -> Numbers:
            # An undefined value goes last, in either direction: after an infinite one.
            return np.nan_to_num(sign * column.compute(batch), copy=False, nan=np.inf)

        return Expression(column.needs, compute)


def _joined(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Small batches put together, since a key such as a p-value costs much for each one."""
    held: list[pa.RecordBatch] = []
    for batch in batches:
        held.append(batch)
        if sum(map(len, held)) >= CHUNK_ROWS // 2:
            yield pa.concat_batches(held) if len(held) > 1 else batch
            held = []
    if held:
        yield pa.concat_batches(held)
