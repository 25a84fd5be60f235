"""The values that a row has, by name. Filters, sorting and every export take them from here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from basketry.errors import InvalidParameterError
from basketry.results import measures
from basketry.results.measures import FURTHER_MEASURES, USUAL_MEASURES, Counts, Measure
from basketry.results.stored import StoredTable
from basketry.results.tables import COUNT, NUMBER, SET, TABLES

Numbers = NDArray[Any]

SIDES = ("antecedent", "consequent")
COUNTS = ("count", "antecedent_count", "consequent_count")
OTHER = "other_"
_MOST_CHOICES_TOLD = 60


@dataclass(frozen=True)
class Column:
    needs: tuple[str, ...]
    """The stored columns that it is computed from."""
    compute: Callable[[pa.RecordBatch], Numbers]
    type: pa.DataType = NUMBER


class Columns:
    """The columns of one table: sets of items, their labels, and single values."""

    def __init__(self, table: StoredTable) -> None:
        self.stored = list(table.columns)
        declared = TABLES[table.kind]
        possible = TABLES["itemsets" if table.kind == "itemsets" else "comparison"]
        self._conditions = {name: each.only_if for name, each in possible.items() if each.only_if}
        self.sets = tuple(name for name in self.stored if declared[name].type == SET)
        self._lengths = {"length": _length(self.sets)}
        if self.sets == SIDES:
            self._lengths |= {f"{side}_length": _length((side,)) for side in SIDES}
        # Each computed column follows the last of the stored ones that it needs.
        self._values: dict[str, Column] = {}
        for name in self.stored:
            if name not in self.sets:
                self._values[name] = _stored(name, declared[name].type)
                self._values |= _computed_after(name, table)

    def named(self, name: str, parameter: str) -> Column:
        columns = self._values | self._lengths
        if name in columns:
            return columns[name]
        if name in self._conditions:
            raise InvalidParameterError(
                f"{parameter} needs the column {name}, which these rows do not have. "
                f"Rows have it if {self._conditions[name]}."
            )
        raise unknown_name(parameter, name, columns)

    def shown(self, further_measures: Iterable[str]) -> dict[str, Column]:
        """The usual values and these measures, in the order that every export has them."""
        hidden = FURTHER_MEASURES.keys() - further_measures
        return {
            name: column
            for name, column in self._values.items()
            if name.removeprefix(OTHER) not in hidden
        }


def labels_of(sets: str) -> str:
    """The name of the column that has the labels of this one's items."""
    return f"{sets}_labels" if sets in SIDES else "labels"


def needs(columns: Iterable[Column], also: Iterable[str] = ()) -> list[str]:
    return list(dict.fromkeys([*also, *(name for column in columns for name in column.needs)]))


def unknown_name(parameter: str, name: str, known: Iterable[str]) -> InvalidParameterError:
    choices = list(known)
    guess = "".join(f" Did you mean {near}?" for near in get_close_matches(name, choices, n=1))
    told = ", ".join(choices[:_MOST_CHOICES_TOLD]) + ", …" * (len(choices) > _MOST_CHOICES_TOLD)
    return InvalidParameterError(
        f"{parameter} names {name!r}, which these rows do not have.{guess} The choices are {told}."
    )


def flatten(sets: pa.ListArray) -> tuple[Numbers, Numbers]:
    """The sets' item codes end to end, and the offsets at which each set starts and ends."""
    offsets = sets.offsets.to_numpy()
    return sets.values.to_numpy()[offsets[0] : offsets[-1]], offsets - offsets[0]


def _stored(name: str, type: pa.DataType) -> Column:
    return Column((name,), lambda batch: batch[name].to_numpy(zero_copy_only=False), type)


def _length(sets: tuple[str, ...]) -> Column:
    def compute(batch: pa.RecordBatch) -> Numbers:
        return np.diff(sum(batch[name].offsets.to_numpy() for name in sets))

    return Column(sets, compute, COUNT)


class _Side(NamedTuple):
    """The transactions that a rule was counted in: the job's own, or a comparison's other side."""

    prefix: str
    transactions: int | None
    """None if each row has its own."""

    @property
    def needs(self) -> tuple[str, ...]:
        own = ("transactions",) if self.transactions is None else ()
        return tuple(self.prefix + name for name in (*COUNTS, *own))

    def counts(self, batch: pa.RecordBatch) -> Counts:
        both, left, right, *own = (batch[name].to_numpy().astype(np.int64) for name in self.needs)
        return Counts(both, left, right, own[0] if self.transactions is None else self.transactions)

    def measures(self) -> dict[str, Column]:
        def measured(measure: Measure) -> Column:
            return Column(self.needs, lambda batch: measure(self.counts(batch)))

        every = {"support": _support, **USUAL_MEASURES, **FURTHER_MEASURES}
        return {self.prefix + name: measured(measure) for name, measure in every.items()}


def _support(counts: Counts) -> Numbers:
    return measures.support(counts.both, counts.transactions)


def _computed_after(name: str, table: StoredTable) -> dict[str, Column]:
    transactions = table.transactions
    own = _Side("", transactions)
    if table.kind == "itemsets" and name == "count":
        return {
            "support": Column(
                (name,), lambda batch: measures.support(batch[name].to_numpy(), transactions)
            )
        }
    if name == "consequent_count":
        return own.measures()
    if name != "other_consequent_count":
        return {}
    other = _Side(
        OTHER, None if "other_transactions" in table.columns else table.other_transactions
    )

    def change(batch: pa.RecordBatch) -> Numbers:
        return measures.confidence_change(own.counts(batch), other.counts(batch))

    return other.measures() | {"confidence_change": Column(own.needs + other.needs, change)}
