"""A query, checked against one table and applied to it a chunk at a time."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from app.domain.errors import UnknownItemError
from app.domain.measures import FURTHER_MEASURES, USUAL_MEASURES
from app.domain.significance import Floats
from app.domain.tables import StoredTable
from app.results.columns import Column, Columns, Numbers, flatten, needs, unknown_name
from app.results.query import ItemsetQuery, Paging
from app.results.sorting import in_order, places_in_order


class View:
    """The rows that a query keeps. Making one raises whatever is wrong with the query."""

    def __init__(self, table: StoredTable, query: ItemsetQuery) -> None:
        asked = query.model_dump(exclude_defaults=True, exclude=set(Paging.model_fields))
        self.table = table
        self.columns = Columns(table)
        self.shown = self.columns.shown(_further_measures(asked.pop("measures", [])))
        self.signature = f"{table.key} {asked}"
        """Equal for two views of the same rows in the same order."""
        self.chunk_starts = list(accumulate(table.chunk_rows, initial=0))
        self._keys = [self._sort_key(name) for name in asked.pop("sort", [])]
        self._filters = [
            self._contains(name, value) if name.endswith("contains") else self._bound(name, value)
            for name, value in asked.items()
        ]
        self.is_sorted, self.is_filtered = bool(self._keys), bool(self._filters)
        self.rank_size = len(self._keys) + 1

    @property
    def chunks(self) -> range:
        return range(len(self.chunk_starts) - 1)

    def ranks(self, chunk: int) -> Floats:
        """What orders a chunk's kept rows, shape (rank_size, rows): sort keys, then row number."""
        rows = np.arange(*self.chunk_starts[chunk : chunk + 2], dtype=np.float64)
        if not (self.is_sorted or self.is_filtered):
            return rows[np.newaxis]
        batch = self.table.read(chunk, needs([*self._filters, *self._keys]))
        if self.is_filtered:
            kept = self._kept(batch)
            batch, rows = batch.select(needs(self._keys)).filter(kept), rows[kept]
        return np.stack([*(key.compute(batch) for key in self._keys), rows])

    def unsorted_batches(self) -> Iterator[pa.RecordBatch]:
        for chunk in self.chunks:
            batch = self.table.read(chunk, self.columns.stored)
            if self.is_filtered:
                batch = batch.filter(self._kept(batch))
            if len(batch):
                yield batch

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Every kept row, in order, with all its stored columns. No batch is empty."""
        if self.is_sorted:
            places = places_in_order(self.ranks(chunk)[:-1].copy() for chunk in self.chunks)
            yield from in_order(self.unsorted_batches(), places)
        else:
            yield from self.unsorted_batches()

    def fetch(self, rows: Numbers, columns: Sequence[str]) -> pa.RecordBatch:
        """These stored columns of one or more rows, given by number, in the order given."""
        chunks = np.searchsorted(self.chunk_starts, rows, side="right") - 1
        parts = [
            self.table.read(chunk, columns).take(rows[chunks == chunk] - self.chunk_starts[chunk])
            for chunk in sorted(set(chunks.tolist()))
        ]
        return pa.concat_batches(parts).take(np.argsort(np.argsort(chunks, kind="stable")))

    def _kept(self, batch: pa.RecordBatch) -> NDArray[np.bool_]:
        kept = np.ones(len(batch), np.bool_)
        for condition in self._filters:
            kept &= condition.compute(batch)
        return kept

    def _sort_key(self, name: str) -> Column:
        column = self.columns.named(name.lstrip("+-"), "sort")
        sign = -1.0 if name.startswith("-") else 1.0

        def compute(batch: pa.RecordBatch) -> Numbers:
            # An undefined value goes last, in either direction: after an infinite one.
            return np.nan_to_num(sign * column.compute(batch), copy=False, nan=np.inf)

        return Column(column.needs, compute)

    def _bound(self, parameter: str, bound: float) -> Column:
        end, name = parameter.split("_", 1)
        column = self.columns.named(name, parameter)
        within = np.greater_equal if end == "min" else np.less_equal
        return Column(column.needs, lambda batch: within(column.compute(batch), bound))

    def _contains(self, parameter: str, names: list[str]) -> Column:
        side = parameter.removesuffix("_contains")
        sets = (side,) if side in self.columns.sets else self.columns.sets
        self._require_known(parameter, names)
        # An item that is too rare to be in the result has no code, so no row reaches the count.
        is_wanted = np.asarray(pc.is_in(self.table.names, pa.array(names)), np.int32)

        def compute(batch: pa.RecordBatch) -> Numbers:
            found = sum(
                np.add.reduceat(is_wanted.take(codes), offsets[:-1])
                for codes, offsets in (flatten(batch[name]) for name in sets)
            )
            return np.asarray(found == len(set(names)))

        return Column(sets, compute)

    def _require_known(self, parameter: str, names: list[str]) -> None:
        known = pa.concat_arrays([self.table.names, self.table.unused_names()])
        found = known.filter(pc.is_in(known, pa.array(names))).to_pylist()
        if unknown := set(names).difference(found):
            raise UnknownItemError(parameter, min(unknown), known.to_pylist())


def _further_measures(names: list[str]) -> list[str]:
    choices = ["support", *USUAL_MEASURES, *FURTHER_MEASURES, "all"]
    for name in names:
        if name not in choices:
            raise unknown_name("measures", name, choices)
    return list(FURTHER_MEASURES) if "all" in names else names
