"""The money of itemsets and rules: what their items brought in the baskets that hold them all."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from app.domain.baskets import Baskets
from workers.jit import Int32s, Int64s, kernel
from workers.mining.instructions import window
from workers.mining.sets import NOT_FOUND, SetIndex, Sets, empty_index, slot_for
from workers.mining.tallies import Floats, ItemLists, Side, tally

VALUE_COLUMNS = {"itemsets": ("value",), "rules": ("value", "consequent_value")}

# Each batch passes over the baskets once, and is held in memory.
_BATCH_CHUNKS = 16


class Distinct(NamedTuple):
    """Sets without their repeats, and the number among those of each set that was given."""

    sets: ItemLists
    numbers: Int32s


def with_values(
    chunks: Iterable[pa.RecordBatch], baskets: Baskets, money: Floats, items: Int64s, threads: int
) -> Iterator[pa.RecordBatch]:
    """Chunks of itemsets or rules, with their VALUE_COLUMNS. Code `c` is the item `items[c]`."""
    side, chunks = Side(baskets, items.astype(np.int64), money), filter(len, chunks)
    while batch := list(islice(chunks, _BATCH_CHUNKS)):
        rows = pa.Table.from_batches(batch)
        if "items" in rows.column_names:
            found = tally(side, item_lists(rows["items"]), threads)
            columns = {"value": found.amounts / found.scale}
        else:
            antecedents, consequents = map(item_lists, (rows["antecedent"], rows["consequent"]))
            _, columns = tally_rules(
                side, whole_sets(antecedents, consequents), consequents, threads
            )
        first = 0
        for chunk in batch:
            own = {name: values[first : first + len(chunk), 0] for name, values in columns.items()}
            yield pa.record_batch(dict(zip(chunk.column_names, chunk.columns, strict=True)) | own)
            first += len(chunk)


def tally_rules(
    side: Side, wholes: Distinct, consequents: ItemLists, threads: int
) -> tuple[Int32s, dict[str, Floats]]:
    """The rules' counts and, with money, their VALUE_COLUMNS, each of shape (rules, segments)."""
    found = tally(side, wholes.sets, threads, by_entry=True)
    counts = found.counts[wholes.numbers]
    if side.money is None:
        return counts, {}
    amounts = np.zeros((2, *counts.shape), np.int64)
    _add_up(wholes, consequents, found.amounts, amounts[0], amounts[1])
    return counts, dict(zip(VALUE_COLUMNS["rules"], amounts / found.scale, strict=True))


def item_lists(column: pa.ChunkedArray) -> ItemLists:
    offsets, codes = [np.zeros(1, np.int64)], []
    for chunk in column.chunks:
        own = chunk.offsets.to_numpy()
        offsets.append(own[1:] + (offsets[-1][-1] - own[0]))
        codes.append(chunk.flatten().to_numpy())
    return ItemLists(np.concatenate(offsets), np.concatenate(codes, dtype=np.int32))


def whole_sets(antecedents: ItemLists, consequents: ItemLists) -> Distinct:
    """The itemsets that these rules were made from."""
    offsets = antecedents.offsets + consequents.offsets
    wholes = ItemLists(offsets, np.empty(offsets[-1], np.int32))
    _merge(antecedents, consequents, wholes.codes)
    return distinct(wholes)


def distinct(sets: ItemLists) -> Distinct:
    """Rules share their itemsets and most of their sides, so each is worth counting only once."""
    numbers = np.empty(len(sets.offsets) - 1, np.int32)
    kept = Sets(np.zeros_like(sets.offsets), np.empty_like(sets.codes), numbers)
    total = _keep_distinct(sets, empty_index(kept), numbers)
    return Distinct(
        ItemLists(kept.offsets[: total + 1], kept.items[: kept.offsets[total]]), numbers
    )


@kernel
def _merge(left: ItemLists, right: ItemLists, codes: Int32s) -> None:
    for number in range(len(left.offsets) - 1):
        one, one_end = left.offsets[number], left.offsets[number + 1]
        other, other_end = right.offsets[number], right.offsets[number + 1]
        for at in range(one + other, one_end + other_end):
            code = left.codes[np.uint64(min(one, one_end - 1))]
            other_code = right.codes[np.uint64(min(other, other_end - 1))]
            is_left = (other == other_end) | ((one < one_end) & (code < other_code))
            codes[np.uint64(at)] = code if is_left else other_code
            one, other = one + is_left, other + (not is_left)


@kernel
def _keep_distinct(sets: ItemLists, index: SetIndex, numbers: Int32s) -> int:
    kept, total = index.sets, 0
    for number in range(len(numbers)):
        codes = window(sets.codes, sets.offsets[number], sets.offsets[number + 1])
        slot = slot_for(index, codes)
        if index.slots[slot] == NOT_FOUND:
            for position, code in enumerate(codes):
                kept.items[kept.offsets[total] + position] = code
            kept.offsets[total + 1] = kept.offsets[total] + len(codes)
            index.slots[slot], total = total, total + 1
        numbers[number] = index.slots[slot]
    return total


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
