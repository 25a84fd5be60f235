"""Result tables, as the values of a bundle."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import BaseModel

from app.domain.abandonment import stop_if_abandoned
from app.domain.records import Job
from app.domain.tables import CHUNK_ROWS, MASK, MASKS_ENDING, TABLES, TableKind, stored_columns
from app.store import Store
from app.store.arrays import narrowed
from app.store.bundles import Bundle, Draft
from app.store.chunks import Types, decoded, encoded, value_names

_CHUNKS_AHEAD = 8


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
    """The items of all a result's tables.

    `counts` has those of `names`, and then those of `unused`.
    """
    for prefix, own_names, own_labels in (("", names, labels), ("unused_", unused, unused_labels)):
        draft.put_array(f"{prefix}names", own_names)
        if labels is not None:
            draft.put_array(f"{prefix}labels", own_labels)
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
    transactions: int,
    other_transactions: int | None = None,
    optional: Sequence[str] = (),
    segments: Sequence[str] = (),
) -> list[int]:
    """Stores each column of each chunk apart. Returns the rows in each chunk.

    `optional` names the optional columns that the chunks have, which an empty table has too.
    """
    types = {name: TABLES[kind][name].type for name in stored_columns(kind, optional)}
    rows: list[int] = []
    for length, values in _encoded_ahead(filter(len, chunks), types):
        for name, array in values.items():
            draft.put_array(f"{kind}/{len(rows)}/{name}", array)
        rows.append(length)
    if "segment" in types:
        draft.put_array(f"{kind}/segments", pa.array(segments, pa.large_string()))
    about = _AboutTable(
        transactions=transactions, other_transactions=other_transactions, optional=optional
    )
    _describe(draft, kind, about)
    return rows


def _describe(draft: Draft, subject: str, about: BaseModel) -> None:
    draft.put(f"{subject}/about", memoryview(about.model_dump_json().encode()))


def _encoded_ahead(
    chunks: Iterable[pa.RecordBatch], types: Types
) -> Iterator[tuple[int, dict[str, pa.Array]]]:
    """Each chunk's rows and values. Another thread encodes while this one waits for the disk."""
    pending: deque[tuple[int, Callable[[], dict[str, pa.Array]]]] = deque()
    with ThreadPoolExecutor(1) as encoder:
        for chunk in chunks:
            encode = partial(encoded, chunk, types)
            # A small result is not worth the start of a thread.
            is_small = len(chunk) < CHUNK_ROWS
            pending.append((len(chunk), encode if is_small else encoder.submit(encode).result))
            if len(pending) > _CHUNKS_AHEAD:
                rows, values = pending.popleft()
                yield rows, values()
        for rows, values in pending:
            yield rows, values()


class ResultTable:
    """The StoredTable of a job that has succeeded. Making one does not yet ask Redis."""

    def __init__(
        self, store: Store, job: Job, kind: TableKind, bundle: Bundle | None = None
    ) -> None:
        self._store, self._job = store, job
        self._bundle = bundle or Bundle.of(store, job.id, "result")
        self.key = f"{job.id}/{kind}"
        self.kind = kind
        self.chunk_rows = job.tables[kind]

    @cached_property
    def _about(self) -> tuple[_AboutNames, _AboutTable]:
        fields = ["names/about/0", f"{self.kind}/about/0"]
        names, table = cast(list[bytes | None], self._store.redis.hmget(self._bundle.key, fields))
        if names and table:
            return _AboutNames.model_validate_json(names), _AboutTable.model_validate_json(table)
        # Unless the result has gone, it is of format 1, where the job's summary describes it.
        self._bundle.pieces(["names"], 0)
        return _AboutNames(), _AboutTable.model_validate(self._job.model_dump()["result"])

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
        types = {
            name: MASK if name.endswith(MASKS_ENDING) else TABLES[self.kind][name].type
            for name in columns
        }
        names = value_names(types)
        arrays = self._bundle.get_arrays(*(f"{self.kind}/{chunk}/{name}" for name in names))
        return decoded(dict(zip(names, arrays, strict=True)), types)
