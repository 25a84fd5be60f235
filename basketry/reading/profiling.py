"""The statistics that a user is shown, to check that a file was read as meant."""

from collections.abc import Sequence
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np

from basketry.arrays import Int64s
from basketry.data.lines import Codes, Lines
from basketry.data.profile import BasketSizes, ItemCount, Profile
from basketry.reading.context import Reading
from basketry.reading.layouts.assembly import without_repeats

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
        **basket_statistics(lines),
    )


def basket_statistics(lines: Lines) -> dict[str, Any]:
    """The fields of a profile that follow from the lines alone. They count weights."""
    weights, counts = lines.weights, lines.item_counts
    sizes, items = _distinct_items(lines)
    if weights is not None:
        counts = np.bincount(items, np.repeat(weights, sizes), len(counts)).astype(np.int64)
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


def _distinct_items(lines: Lines) -> tuple[Int64s, Codes]:
    """Each transaction's number of distinct items, and those items."""
    if not lines.has_repeats:
        return np.diff(lines.offsets), lines.items
    baskets = without_repeats(lines)
    return np.diff(baskets.offsets), baskets.items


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
