"""Writing a job's names and tables, and reading them a chunk at a time."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import BaseModel

from basketry.arrays import narrowed
from basketry.cancellation import stop_if_abandoned
from basketry.results.columns import MASK, MASK_SUFFIX, NumberArray, Totals
from basketry.results.storage import ResultReader, ResultWriter
from basketry.results.table import Table
from basketry.results.tables import TABLES, TableName


class _NamesMetadata(BaseModel):
    has_labels: bool = False
    has_counts: bool = False
    are_exact: bool = True
    """Format 1, which has no such description, never folded names."""


class _TableMetadata(BaseModel):
    transactions: int
    other_transactions: int | None = None
    optional: Sequence[str] = ()


def put_names(
    writer: ResultWriter,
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
        writer.put_array(f"{prefix}names", own_names)
        if labels is not None:
            writer.put_array(f"{prefix}labels", own_labels)
    if counts is not None:
        writer.put_array("item_counts", narrowed(np.asarray(counts)))
    about = _NamesMetadata(
        has_labels=labels is not None, has_counts=counts is not None, are_exact=exact
    )
    writer.put_description("names", about)


def put_table(
    writer: ResultWriter,
    kind: TableName,
    chunks: Iterable[pa.RecordBatch],
    *,
    transactions: int,
    other_transactions: int | None = None,
    optional: Sequence[str] = (),
    segments: Sequence[str] = (),
) -> list[int]:
    """Returns the rows in each chunk.

    `optional` names the optional columns that the chunks have, which an empty table has too.
    """
    types = {name: TABLES[kind][name].type for name in TABLES[kind].stored_columns(optional)}
    rows = writer.put_chunks(kind, filter(len, chunks), types)
    if "segment" in types:
        writer.put_array(f"{kind}/segments", pa.array(segments, pa.large_string()))
    about = _TableMetadata(
        transactions=transactions, other_transactions=other_transactions, optional=optional
    )
    writer.put_description(kind, about)
    return rows


class StoredTable(Table):
    """A finished result, read only in the columns that are needed. Making one reads nothing."""

    reads_masks = True

    def __init__(
        self, reader: ResultReader, job_id: str, kind: TableName, chunk_rows: Sequence[int]
    ) -> None:
        self.reader = reader
        self.job_id, self.kind = job_id, kind
        self.declaration = TABLES[kind]
        # The content never changes, so this is safe to cache by.
        self.key = f"{job_id}/{kind}"
        # The rows in each chunk, from 1 to CHUNK_ROWS. An empty table has no chunks.
        self.chunk_rows = chunk_rows

    @cached_property
    def _metadata(self) -> tuple[_NamesMetadata, _TableMetadata]:
        names, table = self.reader.descriptions(self.kind)
        return _NamesMetadata.model_validate_json(names), _TableMetadata.model_validate_json(table)

    @cached_property
    def columns(self) -> list[str]:
        return self.declaration.stored_columns(self._metadata[1].optional)

    @property
    def other_transactions(self) -> int | None:
        """In a comparison, the size of the other side. With segments, each row has its own."""
        return self._metadata[1].other_transactions

    @cached_property
    def totals(self) -> Totals:
        return Totals(self._metadata[1].transactions, self.other_transactions)

    @cached_property
    def segments(self) -> list[str]:
        return list(self._segment_names.to_pylist()) if "segment" in self.columns else []

    @cached_property
    def _segment_names(self) -> pa.LargeStringArray:
        return self.reader.array(f"{self.kind}/segments")

    def texts(self, column: str, codes: NumberArray) -> pa.Array:
        """A result's only column of text is `segment`."""
        return self._segment_names.take(codes)

    @cached_property
    def names(self) -> pa.LargeStringArray:
        return self.reader.array("names")

    @cached_property
    def labels(self) -> pa.LargeStringArray | None:
        return self.reader.array("labels") if self._metadata[0].has_labels else None

    @cached_property
    def has_exact_names(self) -> bool:
        return self._metadata[0].are_exact

    def unused_names(self) -> pa.LargeStringArray:
        return self.reader.array("unused_names")

    def unused_labels(self) -> pa.LargeStringArray | None:
        return self.reader.array("unused_labels") if self._metadata[0].has_labels else None

    def item_counts(self) -> pa.Array | None:
        """The count of each of `names`, then of each unused one. Format 1 has none."""
        return self.reader.array("item_counts") if self._metadata[0].has_counts else None

    def read(self, chunk: int, columns: Sequence[str]) -> pa.RecordBatch:
        stop_if_abandoned()
        types = {
            name: MASK if name.endswith(MASK_SUFFIX) else self.declaration[name].type
            for name in columns
        }
        return self.reader.chunk(self.kind, chunk, types)
