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


def _narrowed(numbers: NDArray[Any], largest: int) -> pa.Array:
    return pa.array(numbers.astype(np.min_scalar_type(largest)))


def put_baskets(draft: Draft, baskets: Baskets) -> None:
    sizes = np.diff(baskets.offsets)
    draft.put_array("sizes", _narrowed(sizes, sizes.max(initial=0)))
    draft.put_array("items", _narrowed(baskets.items, len(baskets.names)))
    draft.put_array("item_counts", pa.array(baskets.item_counts))
    draft.put_array("names", baskets.names)


def get_baskets(store: Store, dataset_id: str) -> Baskets:
    bundle = Bundle(store, dataset_id, "baskets")
    sizes, items, item_counts, names = bundle.get_arrays("sizes", "items", "item_counts", "names")
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes.to_numpy(), dtype=np.int64, out=offsets[1:])
    return Baskets(
        offsets=offsets,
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
        for column in chunk.column_names:
            draft.put_array(f"{kind}/{len(rows)}/{column}", chunk[column])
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
        arrays = self._bundle.get_arrays(*(f"{self.kind}/{chunk}/{name}" for name in columns))
        return pa.record_batch(arrays, names=list(columns))
