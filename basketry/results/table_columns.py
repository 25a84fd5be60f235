"""The columns of one result, by name. Filters, sorting and every export take them from here."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from basketry.errors import InvalidParameterError
from basketry.results.columns import (
    COUNT,
    ORDERED_TEXT,
    TEXT,
    ComputedColumn,
    Expression,
    NumberArray,
    StoredColumn,
    Totals,
    unknown_name,
)
from basketry.results.table import Table
from basketry.results.tables import tables_behind


class TableColumns:
    def __init__(self, table: Table) -> None:
        self._declaration = declaration = table.declaration
        self.stored = table.columns
        lengths = declaration.lengths
        self.sets = declaration.sets
        self._lengths = {
            name: Expression(sets, partial(_count_items, sets), COUNT)
            for name, sets in lengths.items()
        }
        self._values = _value_columns(table, self.sets)

    def named(self, name: str, parameter: str) -> Expression:
        """Raises an error about this query parameter if the rows have no such column."""
        columns = self._lengths | self._values
        if name in columns:
            return columns[name]
        own = self._declaration
        for table in (own, *(() if own.only_describes else tables_behind(own.route))):
            # Another table's condition would mislead if that table can also compute the column.
            if name in table.stored and table[name].is_optional and name not in table.computed:
                raise InvalidParameterError(
                    f"{parameter} needs the column {name}, which these rows do not have. "
                    f"Rows have it if {table[name].only_if}."
                )
        raise unknown_name(parameter, name, self._values | self._lengths)

    def distinct_items(self, batch: pa.RecordBatch) -> list[pa.ListArray]:
        """The batch's sets, with no item twice in one row."""
        distinct = self._declaration.distinct_items
        return distinct(batch) if distinct else [batch[name] for name in self.sets]

    def shown(self, measures: Sequence[str]) -> dict[str, Expression]:
        """The default columns and these measures, without the sets, in every export's order."""
        declared: dict[str, StoredColumn | ComputedColumn] = {
            **self._declaration.stored,
            **self._declaration.computed,
        }
        known = {column.measure: name for name, column in declared.items() if column.measure}
        for name in measures:
            if name in self._declaration.stored and name in known:
                self.named(name, "measures")  # Raises if the table lacks it.
            elif name not in known and name != "all":
                raise unknown_name("measures", name, [*known, "all"])
        hidden = {
            name
            for name, column in declared.items()
            if not (column.is_shown_by_default or column.measure in measures or "all" in measures)
        }
        return {name: column for name, column in self._values.items() if name not in hidden}


def _value_columns(table: Table, sets: Sequence[str]) -> dict[str, Expression]:
    """All but the sets. Each computed column follows the last stored one that it needs."""
    declaration, totals = table.declaration, table.totals
    computed_after: dict[str, dict[str, Expression]] = {name: {} for name in table.columns}
    for name, column in declaration.computed.items():
        needs = tuple(stored for stored in table.columns if stored in column.needs)
        computed_after[needs[-1]][name] = _bind(column, needs, totals)
    values = {}
    for name in table.columns:
        if name not in sets:
            kind = declaration[name].type
            texts = partial(table.texts, name) if kind in (TEXT, ORDERED_TEXT) else None
            values[name] = Expression((name,), partial(_read, name), kind, texts)
        values |= computed_after[name]
    return values


def _bind(column: ComputedColumn, needs: tuple[str, ...], totals: Totals) -> Expression:
    expression = Expression(needs, lambda batch: column.compute(batch, totals))
    if not column.words:
        return expression
    words = pa.array(column.words, pa.large_string())
    return expression._replace(type=ORDERED_TEXT, texts=words.take)


def _read(name: str, batch: pa.RecordBatch) -> NumberArray:
    values: NumberArray = batch[name].to_numpy(zero_copy_only=False)
    return values


def _count_items(sets: tuple[str, ...], batch: pa.RecordBatch) -> NumberArray:
    return np.diff(sum(batch[name].offsets.to_numpy() for name in sets))
