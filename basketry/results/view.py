"""A query, checked against one table and applied to it a chunk at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate

import numpy as np
import pyarrow as pa

from basketry.arrays import Floats, Int32s, Int64s
from basketry.data.parameters import Selection
from basketry.errors import InvalidParameterError
from basketry.kernels.constants import CHUNK_ROWS
from basketry.kernels.sets import select_within_quota, sum_item_weights
from basketry.results.columns import TEXT, Expression, NumberArray, needed_columns
from basketry.results.filters import filter_expression
from basketry.results.page_size import rows_that_fit
from basketry.results.parameters import DownloadOptions, RulePaging, SideColumns, SortedQuery
from basketry.results.shown_columns import ShownColumns
from basketry.results.sorting import ROWS_PER_SAMPLE, external_sort, ranks_after
from basketry.results.table import Table
from basketry.results.table_columns import TableColumns

# A query may also have these fields, which its route deals with.
_ROUTE_FIELDS = {*RulePaging.model_fields, *DownloadOptions.model_fields}
# And these, which decide what a table of items or transactions holds.
_TABLE_FIELDS = {*Selection.model_fields, "columns", "search", "show_items"}
_ROW = "row"
_ROWS_PER_LEADING_ROW = 32


class View:
    """The rows that a query keeps, or the first `limit` of them.

    The constructor validates the query against the table. A query on rules that has `columns` needs
    their values as `item_columns`, which `basketry.jobs.views.job_view` finds.
    """

    def __init__(
        self,
        table: Table,
        query: SortedQuery,
        limit: int | None = None,
        item_columns: Mapping[str, pa.LargeStringArray] | None = None,
    ) -> None:
        if isinstance(query, SideColumns) and query.columns and not item_columns:
            raise ValueError("The query has columns, but their values were not given.")
        fields = query.model_dump(
            include=query.model_fields_set - _ROUTE_FIELDS - _TABLE_FIELDS, exclude_defaults=True
        )
        self.table, self.limit, self._item_columns = table, limit, item_columns or {}
        self.columns = TableColumns(table)
        self.shown = self.columns.shown(fields.pop("measures", []))
        self.signature = f"{table.key} {fields}"
        """Equal for two views of the same rows in the same order."""
        self.chunk_starts = list(accumulate(table.chunk_rows, initial=0))
        self._keys = [self._sort_key(name) for name in fields.pop("sort", [])]
        self.is_sorted, self.is_filtered = bool(self._keys), bool(fields)
        max_per_item = fields.pop("max_per_item", None)
        self._filters = [filter_expression(table, self.columns, *field) for field in fields.items()]
        self._rank_columns = needed_columns(self._keys, [_ROW])
        self.rank_size = len(self._keys) + 1
        # `max_per_item` and `limit` depend on other rows, so the rows they keep are found now.
        self._selected_rows: Int32s | None = None
        if max_per_item:
            self._keep_only(self._within_quota(max_per_item))
        if limit and limit < self.chunk_starts[-1]:
            self._keep_only(self._first(limit))

    @cached_property
    def shown_columns(self) -> ShownColumns:
        """`shown` together with the sets."""
        return ShownColumns(self.table, self.shown, self._item_columns)

    def weights(self, rows: NumberArray) -> Int64s:
        """How many times each of these rows, given by number, is listed."""
        weights = self.table.weights
        return np.ones(len(rows), np.int64) if weights is None else weights[rows.astype(np.int64)]

    @property
    def chunks(self) -> range:
        return range(len(self.chunk_starts) - 1)

    def count(self) -> int:
        """How many rows a download has."""
        total = sum(int(weights.sum()) for _, weights in self.weighted_batches([]))
        return min(total, self.limit or total)

    def kept_rows(self, chunk: int) -> Int32s:
        """The numbers in the table of a chunk's kept rows."""
        rows: Int32s = self._read(chunk, [_ROW])[_ROW].to_numpy()
        return rows

    def ranks(self, chunk: int) -> Floats:
        """What orders a chunk's kept rows, shape (rank_size, rows): sort keys, then row number."""
        return self._ranks_of(self._read(chunk, self._rank_columns))

    def unsorted_batches(self, columns: Sequence[str] = ()) -> Iterator[pa.RecordBatch]:
        chunks: Iterable[int] = self.chunks
        if self._selected_rows is not None:
            chunks = np.flatnonzero(
                np.diff(np.searchsorted(self._selected_rows, self.chunk_starts))
            )
        return filter(len, (self._read(chunk, columns or self.columns.stored) for chunk in chunks))

    def batches(self, columns: Sequence[str] = ()) -> Iterator[pa.RecordBatch]:
        """Every kept row, in order, with these stored columns or all. No batch is empty."""
        if not self.is_sorted:
            return self.unsorted_batches(columns)
        return self._sorted(columns or self.columns.stored, self._sample())

    def listed_batches(self) -> Iterator[pa.RecordBatch]:
        """Like `batches`, but with each row as often as its weight, and at most a page's text."""
        remaining = self.limit or np.inf
        for batch in self.batches([*self.columns.stored, _ROW]):
            row_bytes = self.shown_columns.row_bytes(batch)
            stops = np.cumsum(self.weights(batch[_ROW].to_numpy()))
            start, total = 0, int(min(stops[-1], remaining))
            while start < total:
                rows = stops.searchsorted(np.arange(start, min(total, start + CHUNK_ROWS)), "right")
                count = rows_that_fit(row_bytes[rows])
                yield batch.take(rows[:count])
                start += count
            remaining -= total

    def weighted_batches(self, columns: Sequence[str]) -> Iterator[tuple[pa.RecordBatch, Int64s]]:
        """`unsorted_batches`, each with the weights of its rows."""
        for batch in self.unsorted_batches([*columns, _ROW]):
            yield batch, self.weights(batch[_ROW].to_numpy())

    def fetch(self, rows: NumberArray, columns: Sequence[str]) -> pa.RecordBatch:
        """These stored columns of one or more rows, given by number, in the order given."""
        chunks = np.searchsorted(self.chunk_starts, rows, side="right") - 1
        parts = [
            self.table.read(chunk, columns).take(rows[chunks == chunk] - self.chunk_starts[chunk])
            for chunk in sorted(set(chunks.tolist()))
        ]
        return pa.concat_batches(parts).take(np.argsort(np.argsort(chunks, kind="stable")))

    def sort_rows(self, rows: Int64s) -> Int64s:
        """Some ascending row numbers, in the view's order."""
        if not (self.is_sorted and len(rows)):
            return rows
        batch = self.fetch(rows, needed_columns(self._keys))
        return rows[np.lexsort([key.compute(batch) for key in reversed(self._keys)])]

    def _sample(self) -> Floats:
        """The ranks of some kept rows; of none, if they are few enough to be sorted at once."""
        batches = self.unsorted_batches(self._rank_columns) if len(self.chunks) > 1 else ()
        sampled = (batch.take(np.arange(0, len(batch), ROWS_PER_SAMPLE)) for batch in batches)
        return np.hstack([np.empty((self.rank_size, 0)), *map(self._ranks_of, _coalesce(sampled))])

    def _sorted(self, columns: Sequence[str], sample: Floats) -> Iterator[pa.RecordBatch]:
        batches = _coalesce(self.unsorted_batches(needed_columns(self._keys, [*columns, _ROW])))
        return external_sort(
            ((each.select(columns), self._ranks_of(each)) for each in batches), sample
        )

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
        if self._selected_rows is not None:
            first, last = np.searchsorted(self._selected_rows, [start, stop])
            return batch.take(self._selected_rows[first:last] - start)
        if not self._filters:
            return batch
        kept = np.logical_and.reduce([test.compute(batch) for test in self._filters])
        return batch.select(columns).filter(kept)

    def _keep_only(self, rows: Iterable[Int32s]) -> None:
        self._selected_rows = np.sort(np.concatenate([np.empty(0, np.int32), *rows]))
        self._filters, self.is_filtered = [], True

    def _first(self, limit: int) -> Iterator[Int32s]:
        for batch in self.batches([_ROW]):
            yield batch[_ROW].to_numpy()[:limit]
            if (limit := limit - len(batch)) <= 0:
                return

    def _within_quota(self, max_per_item: int) -> Iterator[Int32s]:
        """The rows that pass the other filters and then `max_per_item`."""
        sets, quotas = self.columns.sets, np.full(len(self.table.names), max_per_item)
        for batch in self._candidates([*sets, _ROW], quotas):
            is_kept = select_within_quota(self.columns.distinct_items(batch), quotas)
            yield batch[_ROW].to_numpy()[is_kept]

    def _candidates(self, columns: Sequence[str], quotas: Int64s) -> Iterator[pa.RecordBatch]:
        """The rows that pass the other filters, in order, while the caller uses the quotas up.

        The first few percent of the order usually use up the quotas of the common items. So those
        rows are sorted first, and then only the remaining rows whose items all have quota left.
        """
        if not self.is_sorted:
            yield from self.unsorted_batches(columns)
            return
        sample, sets = self._sample(), self.columns.sets
        if not sample.size:
            yield from self._sorted(columns, sample)
            return
        # The cutoff includes the row number, since most rows may tie on a key.
        cutoff = sample[:, np.lexsort(sample[::-1])[sample.shape[1] // _ROWS_PER_LEADING_ROW]]
        is_leading = Expression(
            tuple(self._rank_columns), lambda batch: ~ranks_after(self._ranks_of(batch), cutoff)
        )
        was_leading = np.zeros(self.chunk_starts[-1], np.bool_)
        for leaders in self._with_filter(is_leading)._sorted(columns, sample):
            was_leading[leaders[_ROW].to_numpy()] = True
            yield leaders
        is_full = (quotas == 0).astype(np.int64)

        def is_remaining(batch: pa.RecordBatch) -> NumberArray:
            has_room: NumberArray = sum_item_weights([batch[name] for name in sets], is_full) == 0
            has_room &= ~was_leading[batch[_ROW].to_numpy()]
            return has_room

        yield from self._with_filter(Expression((_ROW, *sets), is_remaining))._sorted(
            columns, sample
        )

    def _with_filter(self, test: Expression) -> "View":
        view = copy(self)
        view._filters = [*self._filters, test]
        return view

    def _sort_key(self, name: str) -> Expression:
        column = self.columns.named(name.lstrip("+-"), "sort")
        if column.type == TEXT:
            raise InvalidParameterError(f"sort cannot take {name}. Sort by a count or a measure.")
        sign = -1.0 if name.startswith("-") else 1.0

        def compute(batch: pa.RecordBatch) -> NumberArray:
            # An undefined value goes last, in either direction: after an infinite one.
            return np.nan_to_num(sign * column.compute(batch), copy=False, nan=np.inf)

        return Expression(column.needs, compute)


def _coalesce(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Joins small batches, since a key such as a p-value has a high cost for each batch."""
    pending: list[pa.RecordBatch] = []
    for batch in batches:
        pending.append(batch)
        if sum(map(len, pending)) >= CHUNK_ROWS // 2:
            yield pa.concat_batches(pending) if len(pending) > 1 else batch
            pending = []
    if pending:
        yield pa.concat_batches(pending)
