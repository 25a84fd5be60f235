"""A data set's table: the lines of its transactions, and its other columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Codes = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Column:
    """The cell of each transaction, line or item is `texts[codes[i]]`.

    `texts` are distinct and trimmed, and the first is the blank.
    """

    per: Literal["transaction", "line", "item"]
    texts: pa.LargeStringArray
    codes: Codes


@dataclass(frozen=True)
class Lines:
    """Transaction `i` has the lines from `offsets[i]` to `offsets[i + 1]`, in the file's order.

    A line is one item: a position in `names`, which are ordered as those of Baskets are. Unlike a
    basket, a transaction can repeat an item, if a column tells such lines apart.
    """

    offsets: NDArray[np.int64]
    items: Codes
    names: pa.LargeStringArray
    # The transactions that hold each item, whatever their weights.
    item_counts: NDArray[np.int64]
    # Where each transaction starts in the file, counted from 1.
    row_numbers: NDArray[np.int64]
    columns: Mapping[str, Column] = field(default_factory=dict)
    # The columns that tell transactions apart.
    key_columns: Sequence[str] = ()
    # How many times each transaction counts. None is once each.
    weights: NDArray[np.int64] | None = None
    # Whether spellings of a name were kept apart.
    exact_names: bool = False
    # By item.
    labels: pa.LargeStringArray | None = None
    # The columns whose product is a line's money, each with the number that each text stands for.
    money: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def has_repeats(self) -> bool:
        return bool(self.item_counts.sum() < len(self.items))

    def cells(self, column: Column, lines: Codes, transactions: Codes, counts: Codes) -> Codes:
        """A column's codes for these lines, which are `counts` each of these transactions."""
        if column.per == "transaction":
            return np.repeat(column.codes.take(transactions), counts)
        return column.codes.take(self.items.take(lines) if column.per == "item" else lines)
