"""Where a job's result is kept. It is kept in memory here, and in Redis by the service."""

from collections.abc import Iterable, Mapping
from typing import Protocol

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from basketry.kernels.masks import as_lists, masks_of
from basketry.results.columns import MASK, MASK_SUFFIX, SET

Types = Mapping[str, pa.DataType]


class ResultWriter(Protocol):
    def put_array(self, name: str, array: pa.Array) -> None: ...

    def put_description(self, subject: str, description: BaseModel) -> None: ...

    def put_chunks(self, table: str, chunks: Iterable[pa.RecordBatch], types: Types) -> list[int]:
        """Returns the rows in each chunk."""


class ResultReader(Protocol):
    def array(self, name: str) -> pa.Array: ...

    def descriptions(self, table: str) -> tuple[bytes, bytes]:
        """The JSON of those of the names and of this table."""

    def chunk(self, table: str, number: int, types: Types) -> pa.RecordBatch:
        """Only these columns. A column of sets can be asked for as lists or as masks."""


class MemoryResult:
    """Both writer and reader. Chunks stay in the form that the job gave them."""

    def __init__(self) -> None:
        self._arrays: dict[str, pa.Array] = {}
        self._descriptions: dict[str, bytes] = {}
        self._chunks: dict[str, list[pa.RecordBatch]] = {}

    def put_array(self, name: str, array: pa.Array) -> None:
        self._arrays[name] = array

    def put_description(self, subject: str, description: BaseModel) -> None:
        self._descriptions[subject] = description.model_dump_json().encode()

    def put_chunks(self, table: str, chunks: Iterable[pa.RecordBatch], types: Types) -> list[int]:
        self._chunks[table] = list(chunks)
        return [len(chunk) for chunk in self._chunks[table]]

    def array(self, name: str) -> pa.Array:
        return self._arrays[name]

    def descriptions(self, table: str) -> tuple[bytes, bytes]:
        return self._descriptions["names"], self._descriptions[table]

    def chunk(self, table: str, number: int, types: Types) -> pa.RecordBatch:
        chunk = self._chunks[table][number]
        return pa.record_batch(
            {
                name: _convert(chunk[name.removesuffix(MASK_SUFFIX)], wanted)
                for name, wanted in types.items()
            }
        )


def _convert(column: pa.Array, wanted: pa.DataType) -> pa.Array:
    if wanted == SET:
        return as_lists(column)
    if wanted == MASK and column.type != MASK:
        return pa.array(masks_of(column))
    if pa.types.is_run_end_encoded(column.type):
        column = pc.run_end_decode(column)
    return column.cast(wanted)
