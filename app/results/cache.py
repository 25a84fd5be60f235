"""Chunks kept in the API's memory, since recommendations read the same rules again and again.

A request still looks its job up first, so a deleted result, or another caller's, is never served.
"""

import threading
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from cachetools import TTLCache, cached

from app.domain.tables import StoredTable

_MOST_BYTES = 64 * 2**20
_MOST_SECONDS = 600
# A larger table would push its own first chunks out, and every other table's.
_MOST_ROWS = 1_500_000


def held(table: StoredTable) -> StoredTable:
    return _HeldTable(table) if sum(table.chunk_rows) <= _MOST_ROWS else table


class _HeldTable:
    def __init__(self, table: StoredTable) -> None:
        self._table = table
        self.names = _kept(table, None)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._table, name)

    def read(self, chunk: int, columns: Sequence[str]) -> pa.RecordBatch:
        return _kept(self._table, chunk).select(columns)


@cached(
    TTLCache(_MOST_BYTES, _MOST_SECONDS, getsizeof=lambda part: part.nbytes),
    key=lambda table, chunk: (table.key, chunk),
    lock=threading.Lock(),
)
def _kept(table: StoredTable, chunk: int | None) -> pa.RecordBatch | pa.LargeStringArray:
    """A chunk with all its columns; for None, the table's names."""
    return table.names if chunk is None else table.read(chunk, table.columns)
