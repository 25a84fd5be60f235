"""A data set's table: its baskets, the lines that they were made from, and its other columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from app.domain.baskets import Baskets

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
    """Transaction `i` is basket `i`, and has the lines from `offsets[i]` to `offsets[i + 1]`.

    A line is one item of `baskets.names`. Unlike a basket, a transaction's lines keep the file's
    order and can repeat an item. Without a column that is per line, they are the baskets' own
    arrays. `baskets` holds each transaction once, whatever its weight.
    """

    baskets: Baskets
    offsets: NDArray[np.int64]
    items: NDArray[np.int32]
    # Where each transaction starts in the file, counted from 1.
    row_numbers: NDArray[np.int64]
    columns: Mapping[str, Column] = field(default_factory=dict)
    # How many times each transaction counts. None is once each.
    weights: NDArray[np.int64] | None = None
