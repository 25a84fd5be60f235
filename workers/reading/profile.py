"""What a user is shown of a data set, to check that it was read as meant."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from app.domain.baskets import Baskets
from app.domain.reading import BasketSizes, ItemCount, Profile
from workers.reading.context import Reading

_FIRST_BASKETS = 5
_ITEMS_OF_A_BASKET = 50
_TOP_ITEMS = 20
_COLUMN_NAMES = 100


def describe(baskets: Baskets, header: Sequence[str], reading: Reading) -> Profile:
    return Profile(
        transactions=len(baskets),
        items=len(baskets.names),
        format=reading.format,
        read_as=reading.read_as,
        column_names=list(header[:_COLUMN_NAMES]),
        dropped=reading.dropped,
        first_baskets=[
            baskets.names.take(np.sort(baskets.items[start:stop])[:_ITEMS_OF_A_BASKET]).to_pylist()
            for start, stop in pairwise(baskets.offsets[: _FIRST_BASKETS + 1])
        ],
        top_items=_top_items(baskets),
        basket_sizes=_sizes(baskets),
    )


def _top_items(baskets: Baskets) -> list[ItemCount]:
    counts = baskets.item_counts
    least = np.sort(counts)[-_TOP_ITEMS:][0]
    frequent = np.flatnonzero(counts >= least)
    top = frequent[np.argsort(-counts[frequent], kind="stable")[:_TOP_ITEMS]]
    pairs = zip(baskets.names.take(top).to_pylist(), counts[top].tolist(), strict=True)
    return [ItemCount(item=item, count=count) for item, count in pairs]


def _sizes(baskets: Baskets) -> BasketSizes:
    total = len(baskets)
    up_to_size = np.cumsum(np.bincount(np.diff(baskets.offsets)))
    least, lower, upper, most = np.searchsorted(
        up_to_size, [0, (total - 1) // 2, total // 2, total - 1], side="right"
    ).tolist()
    return BasketSizes(
        min=least, median=(lower + upper) / 2, mean=len(baskets.items) / total, max=most
    )
