"""The conditions that a query puts on each row by itself."""

from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Int64s
from basketry.data.names import NameIndex
from basketry.errors import UnknownItemError
from basketry.kernels.sets import sum_item_weights
from basketry.results.columns import FLAG, SET, SIDES, Expression, NumberArray, unknown_name
from basketry.results.parameters import RULE_ID, parse_rule
from basketry.results.rule_ids import RuleHasher, parse_ids
from basketry.results.table import Table
from basketry.results.table_columns import TableColumns


def filter_expression(
    table: Table, columns: TableColumns, parameter: str, value: Any
) -> Expression:
    """Whether a row passes this field of a query."""
    if parameter.endswith(("contains", "excludes")):
        return _item_filter(table, columns, parameter, value)
    if parameter == "only":
        return _rule_filter(table, value)
    is_bound = parameter.startswith(("min_", "max_"))
    column = columns.named(parameter.partition("_")[2] if is_bound else parameter, parameter)
    if is_bound:
        test = np.greater_equal if parameter.startswith("min_") else np.less_equal
        return Expression(column.needs, lambda batch: test(column.compute(batch), value), FLAG)
    wanted = [value]
    if parameter == "segment":
        wanted = _segment_codes(table, value)
    elif isinstance(value, list):
        wanted = [table.declaration.computed[parameter].words.index(word) for word in value]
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


def _rule_filter(table: Table, rules: list[str]) -> Expression:
    """Each rule is an id, or the JSON of its two sides."""
    ids = [rule for rule in rules if RULE_ID.fullmatch(rule)]
    named = [parse_rule(rule) for rule in rules if not RULE_ID.fullmatch(rule)]
    wanted = pa.array(np.concatenate([parse_ids(ids), _hash_named_rules(table, named)]))
    hashes_of = RuleHasher(table.names)
    return Expression(
        SIDES, lambda batch: np.asarray(pc.is_in(pa.array(hashes_of(batch)), wanted)), FLAG
    )


def _hash_named_rules(table: Table, rules: list[tuple[list[str], list[str]]]) -> Int64s:
    """Those that can be in the table, however their items are spelt."""
    names = list({name for rule in rules for side in rule for name in side})
    codes = dict(zip(names, _item_codes(table, "only", names), strict=True))
    coded = [[list({codes[name] for name in side}) for side in rule] for rule in rules]
    possible = [rule for rule in coded if max(chain(*rule), default=0) < len(table.names)]
    sides = {side: pa.array([rule[at] for rule in possible], SET) for at, side in enumerate(SIDES)}
    return RuleHasher(table.names)(pa.record_batch(sides))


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
