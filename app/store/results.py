"""Result tables, as the values of a bundle."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import BaseModel

from app.domain.abandonment import stop_if_abandoned
from app.domain.records import Job
from app.domain.tables import CODE_TYPES, SET, TABLES, TableKind, stored_columns
from app.kernels.packing import pack, unpack
from app.kernels.sets import sets_of
from app.store import Store
from app.store.arrays import compacted, expanded, narrowed, offsets_from
from app.store.bundles import Bundle, Draft

_SET_TYPES = [pa.list_(pa.from_numpy_dtype(kind)) for kind in CODE_TYPES]


class _AboutNames(BaseModel):
    has_labels: bool = False
    has_counts: bool = False
    are_exact: bool = True
    """Format 1, which has no such description, never folded names."""


class _AboutTable(BaseModel):
    transactions: int
    other_transactions: int | None = None
    optional: Sequence[str] = ()


def put_names(
    draft: Draft,
    names: pa.LargeStringArray,
    unused: pa.LargeStringArray,
    *,
    labels: pa.LargeStringArray | None = None,
    unused_labels: pa.LargeStringArray | None = None,
    counts: NDArray[np.integer] | None = None,
    exact: bool = False,
) -> None:
    """The items of all a result's tables. An item with no label is labelled by its name.

    `counts` has those of `names`, and then those of `unused`.
    """
    for prefix, own_names, own_labels in (("", names, labels), ("unused_", unused, unused_labels)):
        draft.put_array(f"{prefix}names", own_names)
        if labels is not None:
            given = own_names if own_labels is None else own_labels
            is_blank = pc.equal(given, "").fill_null(True)
            draft.put_array(f"{prefix}labels", pc.if_else(is_blank, own_names, given))
    if counts is not None:
        draft.put_array("item_counts", narrowed(np.asarray(counts)))
    about = _AboutNames(
        has_labels=labels is not None, has_counts=counts is not None, are_exact=exact
    )
    _describe(draft, "names", about)


def put_table(
    draft: Draft,
    kind: TableKind,
    chunks: Iterable[pa.RecordBatch],
    *,
    transactions: int = 0,
    other_transactions: int | None = None,
    optional: Sequence[str] = (),
    segments: Sequence[str] = (),
) -> list[int]:
    """Stores each column of each chunk apart. Returns the rows in each chunk.

    `optional` names the optional columns that the chunks have, which an empty table has too.
    """
    columns = stored_columns(kind, optional)
    rows: list[int] = []
    for chunk in filter(len, chunks):
        if set(chunk.column_names) != set(columns):
            raise ValueError(f"A chunk of {kind} has {chunk.column_names}, not {columns}.")
        for name in columns:
            _put_column(draft, f"{kind}/{len(rows)}/{name}", chunk[name], TABLES[kind][name].type)
        rows.append(len(chunk))
    if "segment" in columns:
        draft.put_array(f"{kind}/segments", pa.array(segments, pa.large_string()))
    about = _AboutTable(
        transactions=transactions, other_transactions=other_transactions, optional=optional
    )
    _describe(draft, kind, about)
    return rows


def _describe(draft: Draft, subject: str, about: BaseModel) -> None:
    draft.put(f"{subject}/about", memoryview(about.model_dump_json().encode()))


def _put_column(draft: Draft, path: str, column: pa.Array, declared: pa.DataType) -> None:
    # Each cast raises if a value does not fit.
    if declared != SET:
        column = column.cast(declared)
        is_whole = pa.types.is_integer(declared)
        draft.put_array(path, compacted(column.to_numpy()) if is_whole else column)
        return
    if column.type not in _SET_TYPES:
        column = column.cast(SET)
    sets = sets_of(column)
    draft.put_array(f"{path}_sizes", compacted(np.diff(sets.offsets)))
    draft.put_array(path, pack(sets) or column.flatten())


def _column(stored: dict[str, pa.Array], name: str, declared: pa.DataType) -> pa.Array:
    values = stored[name]
    if declared == SET:
        offsets = offsets_from(stored[f"{name}_sizes"], np.int32)
        is_packed = pa.types.is_binary(values.type)
        return pa.ListArray.from_arrays(
            offsets, unpack(values, offsets[-1]) if is_packed else values
        )
    if pa.types.is_integer(declared):
        return pa.array(expanded(values, np.int32)).view(declared)
    return values


class ResultTable:
    """The StoredTable of a job that has succeeded. Making one does not yet ask Redis."""

    def __init__(self, store: Store, job: Job, kind: TableKind) -> None:
        self._store, self._job = store, job
        self._bundle = Bundle(store, job.id, "result")
        self.key = f"{job.id}/{kind}"
        self.kind = kind
        self.chunk_rows = job.tables[kind]

    @cached_property
    def _about(self) -> tuple[_AboutNames, _AboutTable]:
        fields = ["names/about/0", f"{self.kind}/about/0"]
        names, table = cast(list[bytes | None], self._store.redis.hmget(self._bundle.key, fields))
        # In format 1, only the job's summary has the numbers of transactions.
        return (
            _AboutNames.model_validate_json(names or "{}"),
            _AboutTable.model_validate_json(table)
            if table
            else _AboutTable.model_validate(self._job.model_dump()["result"]),
        )

    @cached_property
    def columns(self) -> list[str]:
        return stored_columns(self.kind, self._about[1].optional)

    @property
    def transactions(self) -> int:
        return self._about[1].transactions

    @property
    def other_transactions(self) -> int | None:
        return self._about[1].other_transactions

    @cached_property
    def segments(self) -> list[str]:
        if "segment" not in self.columns:
            return []
        return cast(list[str], self._bundle.get_arrays(f"{self.kind}/segments")[0].to_pylist())

    @cached_property
    def names(self) -> pa.LargeStringArray:
        return self._bundle.get_arrays("names")[0]

    @cached_property
    def labels(self) -> pa.LargeStringArray | None:
        return self._bundle.get_arrays("labels")[0] if self._about[0].has_labels else None

    @property
    def has_exact_names(self) -> bool:
        return self._about[0].are_exact

    def unused_names(self) -> pa.LargeStringArray:
        return self._bundle.get_arrays("unused_names")[0]

    def unused_labels(self) -> pa.LargeStringArray | None:
        return self._bundle.get_arrays("unused_labels")[0] if self._about[0].has_labels else None

    def item_counts(self) -> pa.Array | None:
        return self._bundle.get_arrays("item_counts")[0] if self._about[0].has_counts else None

    def read(self, chunk: int, columns: Sequence[str]) -> pa.RecordBatch:
        stop_if_abandoned()
        types = {name: TABLES[self.kind][name].type for name in columns}
        names = [*columns, *(f"{name}_sizes" for name in columns if types[name] == SET)]
        arrays = self._bundle.get_arrays(*(f"{self.kind}/{chunk}/{name}" for name in names))
        stored = dict(zip(names, arrays, strict=True))
        return pa.record_batch({name: _column(stored, name, types[name]) for name in columns})
