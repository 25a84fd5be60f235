"""The conditions that a query puts on each row by itself."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.data.names import NameIndex
from basketry.errors import UnknownItemError
from basketry.kernels.sets import sum_item_weights
from basketry.results.columns import FLAG, SIDES, Expression, NumberArray, unknown_name
from basketry.results.parameters import parse_rule
from basketry.results.table import Table
from basketry.results.table_columns import TableColumns


def filter_expression(
    table: Table, columns: TableColumns, parameter: str, value: Any
) -> Expression:
    """Whether a row passes this field of a query."""
    if parameter.endswith(("contains", "excludes")):
        return _item_filter(table, columns, parameter, value)
    if parameter == "only":
        return _rule_filter(table, [parse_rule(rule) for rule in value])
    is_bound = parameter.startswith(("min_", "max_"))
    column = columns.named(parameter.partition("_")[2] if is_bound else parameter, parameter)
    if is_bound:
        test = np.greater_equal if parameter.startswith("min_") else np.less_equal
        return Expression(column.needs, lambda batch: test(column.compute(batch), value), FLAG)
    wanted = _segment_codes(table, value) if parameter == "segment" else [value]
    return Expression(column.needs, lambda batch: np.isin(column.compute(batch), wanted), FLAG)


def _item_filter(
    table: Table, columns: TableColumns, parameter: str, names: list[str]
) -> Expression:
    side = parameter.removesuffix("_contains")
    sets = (side,) if side in columns.sets else columns.sets
    codes = _item_codes(table, parameter, names)
    # An item that is too rare to be in the result is in no row, so no row reaches the count.
    is_named = np.isin(np.arange(len(table.names)), codes).astype(np.int64)
    required = 0 if parameter == "excludes" else len(set(codes))

    def compute(batch: pa.RecordBatch) -> NumberArray:
        items = [batch[side]] if side in sets else columns.distinct_items(batch)
        return np.equal(sum_item_weights(items, is_named), required)

    return Expression(sets, compute, FLAG)


def _rule_filter(table: Table, rules: list[tuple[list[str], list[str]]]) -> Expression:
    """Matches rules by a hash: the sum of a random number for each item and side.

    Two different rules collide with a probability of 1 in 2**64.
    """
    names = list({name for rule in rules for side in rule for name in side})
    codes = dict(zip(names, _item_codes(table, "only", names), strict=True))
    size = max([len(table.names), *codes.values()]) + 1
    hashes = np.random.default_rng(0).integers(-(2**63), 2**63, (len(SIDES), size))
    wanted = np.zeros(len(rules), np.int64)
    for side_hashes, sets in zip(hashes, zip(*rules, strict=True), strict=True):
        wanted += [side_hashes[list({codes[name] for name in items})].sum() for items in sets]

    def compute(batch: pa.RecordBatch) -> NumberArray:
        left, right = (sum_item_weights([batch[side]], hashes[at]) for at, side in enumerate(SIDES))
        return np.asarray(pc.is_in(pa.array(left + right), pa.array(wanted)))

    return Expression(SIDES, compute, FLAG)


def _item_codes(table: Table, parameter: str, names: list[str]) -> list[int]:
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


def _segment_codes(table: Table, names: list[str]) -> list[int]:
    codes = NameIndex(pa.array(table.segments, pa.large_string()), exact=False).find(names)
    if -1 in codes:
        raise unknown_name("segment", names[codes.index(-1)], table.segments)
    return codes
