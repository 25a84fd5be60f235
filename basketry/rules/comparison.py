"""Rules counted again on other baskets: a row for each rule and segment, with a test of change."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from basketry.chance.significance import change_p_value
from basketry.counting import CountingData, count_sets
from basketry.counting.money import VALUE_COLUMNS, rule_values
from basketry.fields import Correction
from basketry.kernels.constants import CHUNK_ROWS
from basketry.kernels.masks import join_chunks
from basketry.kernels.set_index import distinct, rule_itemsets
from basketry.kernels.sets import Sets, concatenate
from basketry.resources import Resources
from basketry.rules.change_tests import Allowances, adjusted_p_values

# Each batch passes over the baskets once.
_BATCH_ROWS = 1 << 20
# Those of the job's own baskets outside the segment. Every chunk has them.
REST_COUNTS = ("rest_count", "rest_antecedent_count")
_TESTED_COUNTS = (*REST_COUNTS, "other_count", "other_antecedent_count")


def added_columns(other: CountingData) -> list[str]:
    """The optional columns that a comparison has beside those of its rules."""
    segments = [] if other.segment_of is None else ["segment", "other_transactions"]
    money = () if other.money is None else VALUE_COLUMNS["rules"]
    return [*segments, *(f"other_{name}" for name in money), "other_lacks_item"]


def compare(
    rules: pa.Table,
    other: CountingData,
    shared: CountingData | None,
    p_adjust: Correction,
    resources: Resources,
    allowances: Allowances | None = None,
) -> Iterator[pa.RecordBatch]:
    """The chunks of a comparison, rule after rule. They are counted before this returns.

    `shared` has those of the rules' own baskets that are on the other side too, each in its segment
    there. The test takes them out of the rules' counts. It may be `other` itself.
    """
    step, batches = max(1, _BATCH_ROWS // other.segments), []
    for first in range(0, len(rules), step):
        batches.append(_recount(rules.slice(first, step), other, shared, resources.threads))
        resources.report("rules", min(1, (first + step) / len(rules)))
    if not batches:
        return iter(())
    columns = {name: np.concatenate([b.pop(name) for b in batches]) for name in list(batches[0])}
    shape = len(rules), other.segments
    counts = np.stack([columns[name].reshape(shape) for name in _TESTED_COUNTS])
    p_values = columns["change_p_value"].reshape(shape)
    columns["adjusted_change_p_value"] = adjusted_p_values(
        rules, counts, p_values, other, p_adjust, allowances, resources.threads
    )
    return _chunks(rules, columns, other)


def _recount(
    rules: pa.Table, other: CountingData, shared: CountingData | None, threads: int
) -> dict[str, np.ndarray]:
    antecedents, consequents = join_chunks(rules["antecedent"]), join_chunks(rules["consequent"])
    itemsets = rule_itemsets(antecedents, consequents)
    unions = itemsets.sets
    items = np.flatnonzero(np.bincount(unions.codes)).astype(np.int32)
    singles = Sets(np.arange(len(items) + 1), items)
    sets, numbers = distinct(concatenate([antecedents, consequents, singles, unions]))
    ends = np.cumsum([len(rules), len(rules), len(items)])
    antecedent, consequent, single, of_itemset = np.split(numbers, ends)
    union = of_itemset[itemsets.numbers]

    counts = count_sets(other, sets, threads)
    inside = np.zeros_like(counts)
    if shared is not None:
        inside = counts if shared is other else count_sets(shared, sets, threads)
    # If the rules' own data set is gone, replaced transactions can hold more than it did.
    outside = (rules["count"].to_numpy()[:, np.newaxis] - inside[union]).clip(0)
    outside_antecedent = rules["antecedent_count"].to_numpy()[:, np.newaxis] - inside[antecedent]
    other_count, other_antecedent_count = counts[union], counts[antecedent]
    tested = outside, outside_antecedent.clip(outside), other_count, other_antecedent_count
    is_absent = (counts[single] == 0)[np.searchsorted(items, unions.codes)]
    lacks_item = np.logical_or.reduceat(is_absent, unions.offsets[:-1])
    columns: dict[str, np.ndarray] = {
        **dict(zip(_TESTED_COUNTS, tested, strict=True)),
        "other_consequent_count": counts[consequent],
        "change_p_value": change_p_value(*map(np.ravel, tested)),
        "other_lacks_item": lacks_item[itemsets.numbers],
    }
    if other.money is not None:
        values = rule_values(other, itemsets, consequents, threads)
        columns |= {f"other_{name}": column for name, column in values.items()}
    return {name: column.ravel() for name, column in columns.items()}


def _chunks(
    rules: pa.Table, columns: dict[str, np.ndarray], other: CountingData
) -> Iterator[pa.RecordBatch]:
    total = len(rules) * other.segments
    sizes = None if other.segment_of is None else other.baskets.transactions_by(other.segment_of)
    for first in range(0, total, CHUNK_ROWS):
        rows = slice(first, min(first + CHUNK_ROWS, total))
        rule, segment = np.divmod(np.arange(rows.start, rows.stop), other.segments)
        taken = rules.slice(rule[0], rule[-1] + 1 - rule[0]).take(rule - rule[0])
        chunk = {name: taken[name].combine_chunks() for name in rules.column_names}
        if sizes is not None:
            chunk |= {"segment": segment, "other_transactions": sizes[segment]}
        yield pa.record_batch(chunk | {name: column[rows] for name, column in columns.items()})
