"""Between plain Python values and the miners' arrays."""

import random
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.data.baskets import Baskets
from basketry.jobs.kinds.mining import steps
from basketry.kernels.masks import as_lists
from basketry.mining.database import BasketFacts, ItemFacts
from basketry.mining.parameters import MiningParameters
from basketry.mining.summary import MiningSummary
from basketry.resources import Resources
from basketry.results.tables import MASK

RUN = Resources(threads=2, max_itemsets=1_000_000, max_rules=1_000_000)
MODES = [
    {"algorithm": algorithm, "as_published": as_published}
    for algorithm in ("vbm", "dhp")
    for as_published in (False, True)
]
WORD_EDGES = [1, 2, 5, 31, 63, 64, 65, 127, 128, 129, 191, 192, 193, 300]


def encode(baskets):
    names = sorted({item for basket in baskets for item in basket})
    number = {name: position for position, name in enumerate(names)}
    items = np.array([number[item] for basket in baskets for item in basket], np.int32)
    offsets = np.cumsum([0, *map(len, baskets)])
    counts = np.bincount(items, minlength=len(names))
    return Baskets(offsets, items, counts, pa.array(names, pa.large_string()))


def plain(column):
    return (as_lists(column) if column.type == MASK else column).to_pylist()


def decode(chunks, names):
    """Rows as tuples, with each set as a tuple of names."""
    names = names.to_pylist()
    return [
        tuple(tuple(names[c] for c in cell) if isinstance(cell, list) else cell for cell in row)
        for chunk in chunks
        for row in zip(*(plain(column) for column in chunk.columns), strict=True)
    ]


class Mined(NamedTuple):
    summary: MiningSummary
    itemsets: list[tuple]
    rules: list[tuple]


def decoded(mined, baskets):
    names = baskets.names.take(mined.items)
    return Mined(mined.summary, decode(mined.itemsets, names), decode(mined.rules or (), names))


def mine(baskets, run=RUN, groups=None, *, given=None, customers=None, money=None, **parameters):
    """`groups` has the items' values in the column that `across` or `within` names.

    `given`, `customers` and `money` ({item: amount}) are by basket.
    """
    encoded = encode(baskets)
    values = np.array(
        [(groups or {}).get(name, -1) for name in encoded.names.to_pylist()], np.int32
    )
    facts = ItemFacts(**{name: values for name in ("across", "within") if name in parameters})
    basket_facts = BasketFacts(
        given=(np.array(given, np.int32),) if given else (),
        customers=customers and np.array(customers, np.int32),
        money=money and np.array([float(amount) for each in money for amount in each.values()]),
    )
    request = MiningParameters(**parameters, given=["column"] if given else [])
    return decoded(steps.mine(encoded, request, run, facts, basket_facts), encoded)


def itemset_rows(baskets, run=RUN, **parameters):
    return mine(baskets, run, **parameters).itemsets


def some(rng, baskets, most):
    items = sorted({item for basket in baskets for item in basket})
    return rng.sample(items, rng.randint(1, min(most, len(items))))


def sometimes(rng, **choices):
    return {name: value for name, value in choices.items() if rng.random() < 0.3}


def as_counts(rows):
    counts = {frozenset(items): count for items, count in rows}
    assert len(counts) == len(rows), "an itemset is listed twice"
    return counts


def random_baskets(seed, items=None):
    """Dense or sparse, with repeats, items that imply others, and runs at either end."""
    rng = random.Random(seed)
    shares = [rng.choice([0.05, 0.2, 0.5, 0.8, 0.97, 1]) for _ in range(items or rng.randint(1, 9))]
    names = ascii_lowercase[: len(shares)]
    baskets = []
    for _ in range(rng.choice(WORD_EDGES)):
        basket = {name for name, share in zip(names, shares, strict=True) if rng.random() < share}
        if seed % 3 == 0 and names[0] in basket:
            basket.add(names[-1])
        baskets.append(sorted(basket))
    baskets[0] = baskets[0] or [names[0]]
    return sorted(baskets) if seed % 2 else baskets


def independent_baskets(seed, size, items, share):
    holds = np.random.default_rng(seed).random((size, items)) < share
    return [[f"i{item:03}" for item in row.nonzero()[0].tolist()] for row in holds]


def sparse_baskets(seed, size=400, items=150):
    """More items than a row's key has bits for, in short baskets."""
    rng = random.Random(seed)
    names = [f"i{number:03}" for number in range(items)]
    weights = [1 / (number + 3) for number in range(items)]
    baskets = [set(rng.choices(names, weights, k=rng.randint(0, 6))) for _ in range(size)]
    return [list(basket) for basket in baskets + baskets[: size // 4]]
