"""The statistics that a user is shown, to check that a file was read as meant."""

from collections.abc import Sequence
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np

from basketry.arrays import Int32s, Int64s
from basketry.data.lines import Lines
from basketry.data.profile import BasketSizes, ItemCount, Profile
from basketry.kernels.compiling import kernel
from basketry.kernels.threads import in_threads, spans, threads_for
from basketry.reading.context import Reading

_FIRST_BASKETS = 5
_MOST_ITEMS_PER_BASKET = 50
_TOP_ITEMS = 20


def describe_file(lines: Lines, header: Sequence[str], reading: Reading) -> Profile:
    return Profile(
        format=reading.format,
        read_as=reading.read_as,
        column_names=list(header[: Profile.MOST_COLUMN_NAMES]),
        dropped=reading.dropped,
        merged_names=reading.merged_names,
        hints=reading.hints,
        **basket_statistics(lines, reading.limits.threads),
    )


def basket_statistics(lines: Lines, threads: int = 1) -> dict[str, Any]:
    """The fields of a profile that follow from the lines alone. They count weights."""
    weights = lines.weights
    if lines.has_repeats or weights is not None:
        sizes, counts = count_distinct_items(lines, weights, threads)
    else:
        sizes, counts = np.diff(lines.offsets), lines.item_counts
    baskets_by_size = np.bincount(sizes, weights).astype(np.int64)
    return {
        "transactions": int(baskets_by_size.sum()),
        "items": len(lines.names),
        "first_baskets": _first_baskets(lines),
        "top_items": _top_items(lines, counts),
        "basket_sizes": _sizes(baskets_by_size),
    }


def _first_baskets(lines: Lines) -> list[list[str]]:
    baskets = [
        sorted(set(lines.items[start:stop].tolist()))[:_MOST_ITEMS_PER_BASKET]
        for start, stop in pairwise(lines.offsets[: _FIRST_BASKETS + 1].tolist())
    ]
    names = iter(lines.names.take(np.fromiter(chain(*baskets), np.int64)).to_pylist())
    listed = [list(islice(names, len(basket))) for basket in baskets]
    if lines.weights is not None:
        times = lines.weights[:_FIRST_BASKETS].clip(max=_FIRST_BASKETS)
        listed = [listed[at] for at in np.repeat(np.arange(len(listed)), times)]
    return listed[:_FIRST_BASKETS]


def count_distinct_items(
    lines: Lines, weights: Int64s | None = None, threads: int = 1
) -> tuple[Int64s, Int64s]:
    """Each transaction's number of distinct items, and the transactions that hold each item."""
    sizes, blocks = np.diff(lines.offsets), list(lines.blocks())

    def count(span: tuple[int, int]) -> Int64s:
        counts = np.zeros(len(lines.names), np.int64)
        last_holders = np.full(len(lines.names), -1, np.int32)
        for transactions, own in blocks[slice(*span)]:
            own_sizes, items = sizes[transactions], lines.items[own].astype(np.int32)
            times = np.ones_like(own_sizes) if weights is None else weights[transactions].copy()
            _count_distinct(transactions.start, own_sizes, times, items, last_holders, counts)
        return counts

    shares = spans(len(blocks), threads_for(len(lines.items), threads))
    return sizes, np.sum(in_threads(count, shares, threads), axis=0)


@kernel
def _count_distinct(
    first: int, sizes: Int64s, weights: Int64s, items: Int32s, last_holders: Int32s, counts: Int64s
) -> None:
    """`sizes` are those of the transactions from `first` on, and lose their repeats."""
    start = 0
    for at in range(len(sizes)):
        stop, weight, repeats = start + sizes[at], weights[at], 0
        for line in range(start, stop):
            item = np.uint32(items[np.uint64(line)])
            is_repeat = last_holders[item] == first + at
            last_holders[item] = first + at
            counts[item] += weight * (not is_repeat)
            repeats += is_repeat
        sizes[at] -= repeats
        start = stop


def _top_items(lines: Lines, counts: Int64s) -> list[ItemCount]:
    frequent = np.flatnonzero(counts >= np.sort(counts)[-_TOP_ITEMS:][:1])
    top = frequent[np.argsort(-counts[frequent], kind="stable")[:_TOP_ITEMS]]
    pairs = zip(lines.names.take(top).to_pylist(), counts[top].tolist(), strict=True)
    return [ItemCount(item=item, count=count) for item, count in pairs]


def _sizes(baskets_by_size: Int64s) -> BasketSizes:
    total = int(baskets_by_size.sum())
    least, lower, upper, most = np.searchsorted(
        np.cumsum(baskets_by_size), [0, (total - 1) // 2, total // 2, total - 1], side="right"
    ).tolist()
    mean = int(baskets_by_size @ np.arange(len(baskets_by_size))) / max(1, total)
    return BasketSizes(min=least, median=(lower + upper) / 2, mean=mean, max=most)
