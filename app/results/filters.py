"""The conditions that a query puts on each row by itself."""

from typing import Any

import numpy as np
import pyarrow as pa

from app.domain.errors import UnknownItemError
from app.domain.names import NameIndex
from app.domain.tables import FLAG, StoredTable
from app.kernels.sets import summed
from app.results.columns import Column, Columns, Numbers, unknown_name


def condition(table: StoredTable, columns: Columns, parameter: str, value: Any) -> Column:
    """Whether a row passes this field of a query."""
    if parameter.endswith(("contains", "excludes")):
        return _of_items(table, columns, parameter, value)
    is_bound = parameter.startswith(("min_", "max_"))
    column = columns.named(parameter.partition("_")[2] if is_bound else parameter, parameter)
    if is_bound:
        test = np.greater_equal if parameter.startswith("min_") else np.less_equal
        return Column(column.needs, lambda batch: test(column.compute(batch), value), FLAG)
    wanted = _segment_codes(table, value) if parameter == "segment" else [value]
    return Column(column.needs, lambda batch: np.isin(column.compute(batch), wanted), FLAG)


def _of_items(table: StoredTable, columns: Columns, parameter: str, names: list[str]) -> Column:
    side = parameter.removesuffix("_contains")
    sets = (side,) if side in columns.sets else columns.sets
    codes = _item_codes(table, parameter, names)
    # An item that is too rare to be in the result is in no row, so no row reaches the count.
    is_named = np.isin(np.arange(len(table.names)), codes).astype(np.int64)
    required = 0 if parameter == "excludes" else len(set(codes))

    def compute(batch: pa.RecordBatch) -> Numbers:
        return np.equal(summed([batch[name] for name in sets], is_named), required)

    return Column(sets, compute, FLAG)


def _item_codes(table: StoredTable, parameter: str, names: list[str]) -> list[int]:
    """Positions in the table's names, followed by the data set's other items."""
    known = table.names
    codes = NameIndex(known, exact=table.has_exact_names).find(names)
    if -1 in codes:
        known = pa.concat_arrays([known, table.unused_names()])
        codes = NameIndex(known, exact=table.has_exact_names).find(names)
    if -1 in codes:
        parts = filter(None, (table.labels, table.unused_labels()))
        labels = [label for part in parts for label in part.to_pylist()]
        raise UnknownItemError(parameter, names[codes.index(-1)], known.to_pylist(), labels)
    return codes


def _segment_codes(table: StoredTable, names: list[str]) -> list[int]:
    codes = NameIndex(pa.array(table.segments, pa.large_string()), exact=False).find(names)
    if -1 in codes:
        raise unknown_name("segment", names[codes.index(-1)], table.segments)
    return codes
