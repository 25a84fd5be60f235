"""What queries, pages and downloads need of a table, wherever its rows come from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import pyarrow as pa

from basketry.arrays import Int64s
from basketry.results.columns import NumberArray, Totals
from basketry.results.tables import TableDeclaration


class Table(ABC):
    kind: str
    declaration: TableDeclaration
    # Equal for two tables with the same rows.
    key: str
    # The rows in each chunk. No chunk is empty.
    chunk_rows: Sequence[int]
    # How many times each row is listed. None is once each.
    weights: Int64s | None = None
    # Whether `read` can give a column of sets as masks.
    reads_masks = False

    @property
    @abstractmethod
    def columns(self) -> list[str]:
        """The stored columns that this table has."""

    @property
    @abstractmethod
    def names(self) -> pa.LargeStringArray:
        """What the codes in its sets stand for."""

    @property
    @abstractmethod
    def labels(self) -> pa.LargeStringArray | None:
        """A label for each of `names`, if the data set has labels."""

    @property
    @abstractmethod
    def has_exact_names(self) -> bool:
        """Whether the data set was read with `names=exact`."""

    @property
    @abstractmethod
    def totals(self) -> Totals: ...

    @abstractmethod
    def read(self, chunk: int, columns: Sequence[str]) -> pa.RecordBatch:
        """These stored columns of one chunk."""

    @abstractmethod
    def texts(self, column: str, codes: NumberArray) -> pa.Array:
        """What these codes of a column of text stand for."""

    @property
    def transactions(self) -> int:
        return self.totals.transactions

    @property
    def segments(self) -> list[str]:
        """The names of a comparison's segments, in the order that they sort in."""
        return []

    def unused_names(self) -> pa.LargeStringArray:
        """The data set's other items, so that a rare item is not taken for a misspelt one."""
        return self.names[:0]

    def unused_labels(self) -> pa.LargeStringArray | None:
        return None
