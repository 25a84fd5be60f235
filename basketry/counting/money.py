"""The money of itemsets and rules: what their items brought in the baskets that hold them all."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa

from basketry.arrays import Floats, Int64s
from basketry.counting import Side, sum_money
from basketry.data.baskets import Baskets
from basketry.kernels.compiling import kernel
from basketry.kernels.item_lists import Distinct, ItemLists, item_lists, merged

VALUE_COLUMNS = {"itemsets": ("value",), "rules": ("value", "consequent_value")}

# Each batch passes over the baskets once, and is held in memory.
_BATCH_CHUNKS = 32


def with_values(
    chunks: Iterable[pa.RecordBatch], baskets: Baskets, money: Floats, items: Int64s, threads: int
) -> Iterator[pa.RecordBatch]:
    """Chunks of itemsets or rules, with their VALUE_COLUMNS. Code `c` is the item `items[c]`."""
    side, chunks = Side(baskets, items.astype(np.int64), money), filter(len, chunks)
    while batch := list(islice(chunks, _BATCH_CHUNKS)):
        rows = pa.Table.from_batches(batch)
        if "items" in rows.column_names:
            amounts, scale = sum_money(side, item_lists(rows["items"]), threads)
            columns = {"value": amounts / scale}
        else:
            antecedents, consequents = map(item_lists, (rows["antecedent"], rows["consequent"]))
            columns = rule_values(side, merged(antecedents, consequents), consequents, threads)
        first = 0
        for chunk in batch:
            own = {name: values[first : first + len(chunk), 0] for name, values in columns.items()}
            yield pa.record_batch(dict(zip(chunk.column_names, chunk.columns, strict=True)) | own)
            first += len(chunk)


def rule_values(
    side: Side, itemsets: Distinct, consequents: ItemLists, threads: int
) -> dict[str, Floats]:
    """The VALUE_COLUMNS of the rules of these itemsets, each of shape (rules, segments)."""
    by_entry, scale = sum_money(side, itemsets.sets, threads, by_entry=True)
    amounts = np.empty((2, len(itemsets.numbers), side.segments), np.int64)
    _add_up(itemsets, consequents, by_entry, amounts[0], amounts[1])
    return dict(zip(VALUE_COLUMNS["rules"], amounts / scale, strict=True))


@kernel
def _add_up(
    wholes: Distinct, consequents: ItemLists, by_entry: Int64s, values: Int64s, parts: Int64s
) -> None:
    for rule, number in enumerate(wholes.numbers):
        for segment in range(by_entry.shape[1]):
            at, last = consequents.offsets[rule], consequents.offsets[rule + 1] - 1
            value = part = 0
            for entry in range(wholes.sets.offsets[number], wholes.sets.offsets[number + 1]):
                follows = wholes.sets.codes[entry] == consequents.codes[min(at, last)]
                value += by_entry[entry, segment]
                part += by_entry[entry, segment] * follows
                at += follows
            values[rule, segment], parts[rule, segment] = value, part
