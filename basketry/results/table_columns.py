"""The columns of one result, by name. Filters, sorting and every export take them from here."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from basketry.errors import InvalidParameterError
from basketry.results.columns import (
    COUNT,
    ComputedColumn,
    Expression,
    NumberArray,
    Totals,
    unknown_name,
)
from basketry.results.stored_table import StoredTable
from basketry.results.tables import tables_behind


class TableColumns:
    def __init__(self, table: StoredTable) -> None:
        self._declaration = declaration = table.declaration
        self.stored = table.columns
        lengths = declaration.lengths
        self.sets = lengths["length"]
        self._lengths = {
            name: Expression(sets, partial(_count_items, sets), COUNT)
            for name, sets in lengths.items()
        }
        self._values = _value_columns(table, self.sets)

    def named(self, name: str, parameter: str) -> Expression:
        """Raises an error about this query parameter if the rows have no such column."""
        columns = self._values | self._lengths
        if name in columns:
            return columns[name]
        for table in (self._declaration, *tables_behind(self._declaration.route)):
            # Another table's condition would mislead if that table can also compute the column.
            if name in table.stored and table[name].is_optional and name not in table.computed:
                raise InvalidParameterError(
                    f"{parameter} needs the column {name}, which these rows do not have. "
                    f"Rows have it if {table[name].only_if}."
                )
        raise unknown_name(parameter, name, columns)

    def shown(self, measures: Sequence[str]) -> dict[str, Expression]:
        """The default columns and these measures, without the sets, in every export's order."""
        computed = self._declaration.computed
        known = dict.fromkeys(column.measure for column in computed.values() if column.measure)
        for name in measures:
            if name not in known and name != "all":
                raise unknown_name("measures", name, [*known, "all"])
        hidden = {
            name
            for name, column in computed.items()
            if not (column.is_shown_by_default or column.measure in measures or "all" in measures)
        }
        return {name: column for name, column in self._values.items() if name not in hidden}


def _value_columns(table: StoredTable, sets: Sequence[str]) -> dict[str, Expression]:
    """All but the sets. Each computed column follows the last stored one that it needs."""
    declaration, totals = table.declaration, table.totals
    computed_after: dict[str, dict[str, Expression]] = {name: {} for name in table.columns}
    for name, column in declaration.computed.items():
        needs = tuple(stored for stored in table.columns if stored in column.needs)
        computed_after[needs[-1]][name] = _bind(column, needs, totals)
    values = {}
    for name in table.columns:
        if name not in sets:
            values[name] = Expression((name,), partial(_read, name), declaration[name].type)
        values |= computed_after[name]
    return values


def _bind(column: ComputedColumn, needs: tuple[str, ...], totals: Totals) -> Expression:
    return Expression(needs, lambda batch: column.compute(batch, totals))


def _read(name: str, batch: pa.RecordBatch) -> NumberArray:
    values: NumberArray = batch[name].to_numpy(zero_copy_only=False)
    return values


def _count_items(sets: tuple[str, ...], batch: pa.RecordBatch) -> NumberArray:
    return np.diff(sum(batch[name].offsets.to_numpy() for name in sets))
