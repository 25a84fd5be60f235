"""The types of column that a result table can declare, and helpers for reading them."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from basketry.errors import InvalidParameterError
from basketry.fields import Number
from basketry.results.measures import support
from basketry.results.parameters import NonNegativeInt, Share
from basketry.suggestions import did_you_mean, nearest

NumberArray = NDArray[Any]

SET = pa.list_(pa.int32())
"""Item codes, in any of CODE_TYPES."""
MASK = pa.uint64()
"""A SET as a bit mask, for a table with few names: code `c` is bit `c`."""
MASK_SUFFIX = "_masks"
"""Added to the name of a column of sets, this reads it as masks."""
TEXT = pa.uint64()
"""A code for a cell of text, which the table's `texts` looks up."""
ORDERED_TEXT = pa.uint32()
"""Likewise, where the codes are in the order that the texts sort in."""
SEGMENT = ORDERED_TEXT
"""A position in the table's `segments`."""
COUNT = pa.int32()
NUMBER = pa.float64()
FLAG = pa.bool_()

SIDES = ("antecedent", "consequent")
COUNTS = ("count", "antecedent_count", "consequent_count")
OTHER = "other_"
NESTED_PREFIX = "columns."
"""Starts the name of a column of the data set. JSON has these within the member `columns`."""
_MAX_CHOICES_LISTED = 60


class StoredColumn(NamedTuple):
    type: pa.DataType
    description: str
    only_if: str = ""
    """For an optional column: when rows have it."""
    bound_type: Any = Number
    """The type of its `min_` and `max_` parameters."""
    measure: str = ""
    """The name by which the parameter `measures` asks for it."""
    is_shown_by_default: bool = True

    @property
    def is_optional(self) -> bool:
        return bool(self.only_if)


class Totals(NamedTuple):
    """The numbers of transactions that a table's rows were counted in."""

    transactions: int
    other_transactions: int | None


class ComputedColumn(NamedTuple):
    """A number that is computed from stored columns when it is read."""

    needs: tuple[str, ...]
    """Those stored columns. An optional one is in the batch only if the table has it."""
    compute: Callable[[pa.RecordBatch, Totals], NumberArray]
    description: str = ""
    """If it has one, the OpenAPI document lists it as a member of each row."""
    bound_type: Any = Number
    measure: str = ""
    """The name by which the parameter `measures` asks for it."""
    is_shown_by_default: bool = True
    words: tuple[str, ...] = ()
    """If it has these, its numbers are positions in them, and rows show the words."""


COUNT_COLUMN = StoredColumn(
    COUNT, "The transactions that hold all the items.", bound_type=NonNegativeInt
)
VALUE_COLUMN = StoredColumn(
    NUMBER,
    "The items' money in those transactions.",
    "the data set was read with value_column or price_column",
)
SUPPORT_COLUMN = ComputedColumn(
    ("count",),
    lambda batch, totals: support(batch["count"].to_numpy(), totals.transactions),
    "`count` as a share of all transactions.",
    bound_type=Share,
    measure="support",
)


class Expression(NamedTuple):
    """A value for each row of one result: a column, a sort key or a filter's verdict."""

    needs: tuple[str, ...]
    """The stored columns that it is computed from."""
    compute: Callable[[pa.RecordBatch], NumberArray]
    type: pa.DataType = NUMBER
    texts: Callable[[NumberArray], pa.Array] | None = None
    """For a column of text, whose values are codes: what some codes stand for."""

    def distinct_texts(self, batch: pa.RecordBatch) -> tuple[pa.Array, NumberArray]:
        """The texts of a batch's distinct codes, and which of them each row has."""
        assert self.texts
        codes = pc.dictionary_encode(self.compute(batch))
        return self.texts(codes.dictionary.to_numpy()), codes.indices.to_numpy()


def labels_of(sets: str) -> str:
    """The name of the column that has the labels of this one's items."""
    return f"{sets}_labels" if sets in SIDES else "labels"


def needed_columns(expressions: Iterable[Expression], also: Iterable[str] = ()) -> list[str]:
    return list(dict.fromkeys([*also, *(name for each in expressions for name in each.needs)]))


def unknown_name(parameter: str, name: str, known: Iterable[str]) -> InvalidParameterError:
    choices = list(known)
    guess = did_you_mean(nearest(name, choices))
    listed = ", ".join(choices[:_MAX_CHOICES_LISTED])
    if len(choices) > _MAX_CHOICES_LISTED:
        listed += ", …"
    return InvalidParameterError(
        f"{parameter} names {name!r}, which these rows do not have.{guess} "
        f"The choices are {listed}."
    )


def flatten(sets: pa.ListArray) -> tuple[NumberArray, NumberArray]:
    """The sets' item codes end to end, and the offsets at which each set starts and ends."""
    offsets = sets.offsets.to_numpy()
    return sets.values.to_numpy()[offsets[0] : offsets[-1]], offsets - offsets[0]
