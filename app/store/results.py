"""Result tables, as the values of a bundle."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from app.domain.records import ComparisonSummary, Job
from app.domain.tables import TableKind
from app.store import Store
from app.store.arrays import narrowed, offsets_from
from app.store.bundles import Bundle, Draft

_SET_COLUMNS = ("items", "antecedent", "consequent")


def put_names(draft: Draft, names: pa.LargeStringArray, unused: pa.LargeStringArray) -> None:
    draft.put_array("names", names)
    draft.put_array("unused_names", unused)


def put_table(draft: Draft, kind: TableKind, chunks: Iterable[pa.RecordBatch]) -> list[int]:
    """Stores each column of each chunk apart. Returns the rows in each chunk."""
    rows: list[int] = []
    for chunk in chunks:
        for name, column in zip(chunk.column_names, chunk.columns, strict=True):
            path = f"{kind}/{len(rows)}/{name}"
            if name in _SET_COLUMNS:
                draft.put_array(f"{path}_sizes", narrowed(np.diff(column.offsets)))
                draft.put_array(path, column.flatten())
            else:
                is_count = pa.types.is_integer(column.type)
                draft.put_array(path, narrowed(column.to_numpy()) if is_count else column)
        rows.append(chunk.num_rows)
    return rows


class ResultTable:
    """The StoredTable of a job that has succeeded."""

    def __init__(self, store: Store, job: Job, kind: TableKind) -> None:
        assert job.result
        self._bundle = Bundle(store, job.id, "result")
        self.key = f"{job.id}/{kind}"
        self.kind = kind
        self.chunk_rows = job.tables[kind]
        self.transactions = job.result.transactions
        self.other_transactions = (
            job.result.other_transactions if isinstance(job.result, ComparisonSummary) else None
        )

    @cached_property
    def names(self) -> pa.LargeStringArray:
        return self._bundle.get_arrays("names")[0]

    def unused_names(self) -> pa.LargeStringArray:
        return self._bundle.get_arrays("unused_names")[0]

    def read(self, chunk: int, columns: Sequence[str]) -> pa.RecordBatch:
        names = [*columns, *(f"{name}_sizes" for name in columns if name in _SET_COLUMNS)]
        arrays = self._bundle.get_arrays(*(f"{self.kind}/{chunk}/{name}" for name in names))
        stored = dict(zip(names, arrays, strict=True))

        def column(name: str) -> pa.Array:
            array = stored[name]
            if name in _SET_COLUMNS:
                return pa.ListArray.from_arrays(
                    offsets_from(stored[f"{name}_sizes"], np.int32), array
                )
            return array.cast(pa.int32(), safe=False) if pa.types.is_integer(array.type) else array

        return pa.record_batch({name: column(name) for name in columns})
