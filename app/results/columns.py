"""The numbers that a row has, by name. Filters, sorting and every export take them from here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from app.domain import measures
from app.domain.errors import InvalidParameterError
from app.domain.measures import FURTHER_MEASURES, USUAL_MEASURES, Counts, Measure
from app.domain.tables import StoredTable

Numbers = NDArray[Any]

SIDES = ("antecedent", "consequent")
COUNTS = ("count", "antecedent_count", "consequent_count")
OTHER = "other_"
CHANGE_TESTS = ("change_p_value", "adjusted_change_p_value")


@dataclass(frozen=True)
class Column:
    needs: tuple[str, ...]
    """The stored columns that it is computed from."""
    compute: Callable[[pa.RecordBatch], Numbers]


class Columns:
    """The columns of one table: sets of items, and numbers."""

    def __init__(self, table: StoredTable) -> None:
        self.sets: tuple[str, ...] = ("items",) if table.kind == "itemsets" else SIDES
        self._lengths = {"length": _length(self.sets)}
        if table.kind == "itemsets":
            self._values = {"count": _stored("count"), "support": _support("", table.transactions)}
        else:
            self._lengths |= {f"{side}_length": _length((side,)) for side in SIDES}
            self._values = _rule_columns("", table.transactions)
        if table.other_transactions is not None:
            self._values |= _comparison_columns(table.transactions, table.other_transactions)
        self.stored = needs(self._values.values(), self.sets)

    def named(self, name: str, parameter: str) -> Column:
        columns = self._values | self._lengths
        if name not in columns:
            raise unknown_name(parameter, name, columns)
        return columns[name]

    def shown(self, further_measures: Iterable[str]) -> dict[str, Column]:
        """The usual numbers and these measures, in the order that every export has them."""
        hidden = FURTHER_MEASURES.keys() - further_measures
        return {
            name: column
            for name, column in self._values.items()
            if name.removeprefix(OTHER) not in hidden
        }


def needs(columns: Iterable[Column], also: Iterable[str] = ()) -> list[str]:
    return list(dict.fromkeys([*also, *(name for column in columns for name in column.needs)]))


def unknown_name(parameter: str, name: str, known: Iterable[str]) -> InvalidParameterError:
    choices = list(known)
    guess = "".join(f" Did you mean {near}?" for near in get_close_matches(name, choices, n=1))
    return InvalidParameterError(
        f"{parameter} names {name!r}, which these rows do not have.{guess} "
        f"The choices are {', '.join(choices)}."
    )


def flatten(sets: pa.ListArray) -> tuple[Numbers, Numbers]:
    """The sets' item codes end to end, and the offsets at which each set starts and ends."""
    offsets = sets.offsets.to_numpy()
    return sets.values.to_numpy()[offsets[0] : offsets[-1]], offsets - offsets[0]


def _stored(name: str) -> Column:
    return Column((name,), lambda batch: batch[name].to_numpy())


def _length(sets: tuple[str, ...]) -> Column:
    def compute(batch: pa.RecordBatch) -> Numbers:
        return np.diff(sum(batch[name].offsets.to_numpy() for name in sets))

    return Column(sets, compute)


def _support(prefix: str, transactions: int) -> Column:
    count = f"{prefix}count"
    return Column((count,), lambda batch: measures.support(batch[count].to_numpy(), transactions))


def _counts(batch: pa.RecordBatch, prefix: str, transactions: int) -> Counts:
    both, left, right = (batch[prefix + name].to_numpy().astype(np.int64) for name in COUNTS)
    return Counts(both, left, right, transactions)


def _rule_columns(prefix: str, transactions: int) -> dict[str, Column]:
    counts = tuple(prefix + name for name in COUNTS)

    def measured(measure: Measure) -> Column:
        return Column(counts, lambda batch: measure(_counts(batch, prefix, transactions)))

    return {
        **{name: _stored(name) for name in counts},
        f"{prefix}support": _support(prefix, transactions),
        **{prefix + name: measured(m) for name, m in (USUAL_MEASURES | FURTHER_MEASURES).items()},
    }


def _comparison_columns(transactions: int, other_transactions: int) -> dict[str, Column]:
    def change(batch: pa.RecordBatch) -> Numbers:
        return measures.confidence_change(
            _counts(batch, "", transactions), _counts(batch, OTHER, other_transactions)
        )

    return {
        **_rule_columns(OTHER, other_transactions),
        "confidence_change": Column((*COUNTS, *(OTHER + name for name in COUNTS)), change),
        **{name: _stored(name) for name in CHANGE_TESTS},
    }
