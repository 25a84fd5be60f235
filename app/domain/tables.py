"""Result tables: Arrow record batches, in the default order, that refer to items by code.

A code is a position in the result's `names`, held in the narrowest integer type that fits. Codes
ascend within a set, and so do the names that they stand for. Every count is an int32.

    itemsets     items: list<code>, count
    rules        antecedent: list<code>, consequent: list<code>,
                 count, antecedent_count, consequent_count
    comparison   the columns of rules, the three counts again as other_count and so on,
                 change_p_value and adjusted_change_p_value (float64)
"""

from collections.abc import Sequence
from typing import Literal, Protocol

import pyarrow as pa

TableKind = Literal["itemsets", "rules", "comparison"]

# Keeps a column of a chunk near 1 MiB, the size that Redis takes fastest.
CHUNK_ROWS = 65_536


class StoredTable(Protocol):
    """A finished result, read a chunk at a time and only in the columns that are needed."""

    @property
    def key(self) -> str:
        """Identifies the content, which never changes: safe to cache by."""

    @property
    def kind(self) -> TableKind: ...

    @property
    def transactions(self) -> int: ...

    @property
    def other_transactions(self) -> int | None:
        """In a comparison, the size of the data set that the rules were recounted on."""

    @property
    def chunk_rows(self) -> Sequence[int]:
        """The rows in each chunk, from 1 to CHUNK_ROWS. An empty table has no chunks."""

    @property
    def names(self) -> pa.LargeStringArray: ...

    def unused_names(self) -> pa.LargeStringArray:
        """The data set's other items, which tell a rare item from a misspelt one."""

    def read(self, chunk: int, columns: Sequence[str]) -> pa.RecordBatch: ...
