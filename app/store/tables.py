"""Baskets, shards and result tables, as the values of bundles."""

import io
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from app.domain.baskets import Baskets
from app.domain.records import ComparisonSummary, Job
from app.domain.tables import TableKind
from app.store import Store
from app.store.bundles import Bundle, Draft

Arrays = dict[str, NDArray[Any]]

_SET_COLUMNS = ("items", "antecedent", "consequent")


def _narrowed(numbers: NDArray[Any]) -> pa.Array:
    return pa.array(numbers.astype(np.min_scalar_type(numbers.max(initial=0))))


def _offsets(sizes: pa.Array, kind: type[np.integer]) -> NDArray[Any]:
    offsets = np.zeros(len(sizes) + 1, kind)
    offsets[1:] = sizes.to_numpy()
    return offsets.cumsum(out=offsets)


def put_baskets(draft: Draft, baskets: Baskets) -> None:
    draft.put_array("sizes", _narrowed(np.diff(baskets.offsets)))
    draft.put_array("items", _narrowed(baskets.items))
    draft.put_array("item_counts", pa.array(baskets.item_counts))
    draft.put_array("names", baskets.names)


def get_baskets(store: Store, dataset_id: str) -> Baskets:
    bundle = Bundle(store, dataset_id, "baskets")
    sizes, items, item_counts, names = bundle.get_arrays("sizes", "items", "item_counts", "names")
    return Baskets(
        offsets=_offsets(sizes, np.int64),
        items=items.to_numpy().astype(np.int32),
        item_counts=item_counts.to_numpy().astype(np.int64),
        names=names,
    )


def put_npz(draft: Draft, name: str, arrays: Arrays) -> None:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    draft.put(name, file.getbuffer())


def get_npz(bundle: Bundle, name: str) -> Arrays:
    return dict(np.load(io.BytesIO(bundle.get(name)[0]), allow_pickle=False))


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
                draft.put_array(f"{path}_sizes", _narrowed(np.diff(column.offsets)))
                draft.put_array(path, column.flatten())
            else:
                is_count = pa.types.is_integer(column.type)
                draft.put_array(path, _narrowed(column.to_numpy()) if is_count else column)
        rows.append(chunk.num_rows)
    return rows


class Table:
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
                return pa.ListArray.from_arrays(_offsets(stored[f"{name}_sizes"], np.int32), array)
            return array.cast(pa.int32(), safe=False) if pa.types.is_integer(array.type) else array

        return pa.record_batch({name: column(name) for name in columns})
