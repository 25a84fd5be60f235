"""The money of itemsets and rules: the amounts of their items in the baskets that hold them all."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa

from basketry.arrays import Floats, Int64s
from basketry.counting import CountingData, sum_money
from basketry.data.baskets import Baskets
from basketry.kernels.compiling import kernel
from basketry.kernels.masks import join_chunks
from basketry.kernels.set_index import DistinctSets, rule_itemsets
from basketry.kernels.sets import Sets

VALUE_COLUMNS = {"itemsets": ("value",), "rules": ("value", "consequent_value")}

# Each batch passes over the baskets once, and is held in memory.
_BATCH_CHUNKS = 32


def with_values(
    chunks: Iterable[pa.RecordBatch], baskets: Baskets, money: Floats, items: Int64s, threads: int
) -> Iterator[pa.RecordBatch]:
    """Chunks of itemsets or rules, with their VALUE_COLUMNS. Code `c` is the item `items[c]`."""
    data, chunks = CountingData(baskets, items.astype(np.int64), money), filter(len, chunks)
    while batch := list(islice(chunks, _BATCH_CHUNKS)):
        rows = pa.Table.from_batches(batch)
        if "items" in rows.column_names:
            amounts, scale = sum_money(data, join_chunks(rows["items"]), threads)
            columns = {"value": amounts / scale}
        else:
            antecedents, consequents = map(join_chunks, (rows["antecedent"], rows["consequent"]))
            itemsets = rule_itemsets(antecedents, consequents)
            columns = rule_values(data, itemsets, consequents, threads)
        first = 0
        for chunk in batch:
            own = {name: values[first : first + len(chunk), 0] for name, values in columns.items()}
            yield pa.record_batch(dict(zip(chunk.column_names, chunk.columns, strict=True)) | own)
            first += len(chunk)


def rule_values(
    data: CountingData, itemsets: DistinctSets, consequents: Sets, threads: int
) -> dict[str, Floats]:
    """The VALUE_COLUMNS of the rules of these itemsets, each of shape (rules, segments)."""
    by_entry, scale = sum_money(data, itemsets.sets, threads, by_entry=True)
    amounts = np.empty((2, len(itemsets.numbers), data.segments), np.int64)
    _sum_per_rule(itemsets, consequents, by_entry, amounts)
    return dict(zip(VALUE_COLUMNS["rules"], amounts / scale, strict=True))


@kernel
def _sum_per_rule(
    itemsets: DistinctSets, consequents: Sets, by_entry: Int64s, amounts: Int64s
) -> None:
    """Writes the money of each rule's itemset to `amounts[0]`, and its consequent's to `[1]`."""
    for rule, number in enumerate(itemsets.numbers):
        for segment in range(by_entry.shape[1]):
            at, last = consequents.offsets[rule], consequents.offsets[rule + 1] - 1
            value = consequent_value = 0
            for entry in range(itemsets.sets.offsets[number], itemsets.sets.offsets[number + 1]):
                in_consequent = itemsets.sets.codes[entry] == consequents.codes[min(at, last)]
                value += by_entry[entry, segment]
                consequent_value += by_entry[entry, segment] * in_consequent
                at += in_consequent
            amounts[0, rule, segment], amounts[1, rule, segment] = value, consequent_value
