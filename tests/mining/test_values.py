"""Money in rows, against plain sums in whole cents."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from basketry.counting import money as values
from basketry.data.baskets import Baskets


def random_lines(seed):
    """A table of baskets by items, in cents: dense or sparse, and of one block or several."""
    rng = np.random.default_rng(seed)
    baskets, items = rng.choice([1, 63, 64, 65, 700, 9000]), rng.choice([2, 7, 40])
    holds = rng.random((baskets, items)) < rng.choice([0.02, 0.2, 0.6, 0.97, 1], items)
    holds[0] = True
    return pd.DataFrame(rng.integers(-500, 10**7, holds.shape)).where(holds)


def encoded(cents):
    holds = cents.notna().to_numpy()
    names = pa.array(map(str, cents.columns), pa.large_string())
    offsets, items = np.append(0, holds.sum(axis=1).cumsum()), holds.nonzero()[1].astype(np.int32)
    return Baskets(offsets, items, holds.sum(axis=0), names), cents.to_numpy()[holds] * 0.01


def random_sets(rng, items, least):
    sizes = rng.integers(least, min(items, 6) + 1, 150)
    return [rng.choice(items, size, replace=False).tolist() for size in sizes]


def valued(columns, baskets, money, items, rows=40):
    lists = {name: pa.array(map(sorted, c), pa.list_(pa.uint8())) for name, c in columns.items()}
    chunks = pa.table(lists).to_batches(max_chunksize=rows)
    return pa.Table.from_batches(values.with_values(chunks, baskets, money, items, threads=2))


@pytest.mark.parametrize("seed", range(24))
def test_values_are_exact_sums_over_the_baskets_that_hold_every_item(seed):
    cents, rng = random_lines(seed), np.random.default_rng(seed)
    items = rng.permutation(cents.shape[1])
    data, by_code = (*encoded(cents), items), cents[items].to_numpy()

    def value(whole, part):
        return by_code[:, part][~np.isnan(by_code[:, whole]).any(axis=1)].sum() / 100

    sets = random_sets(rng, len(items), least=1)
    found = valued({"items": sets}, *data, rows=7)
    assert found["value"].to_pylist() == [value(whole, whole) for whole in sets]

    sets = random_sets(rng, len(items), least=2)
    rights = [whole[: rng.integers(1, len(whole))] for whole in sets]
    lefts = [whole[len(right) :] for whole, right in zip(sets, rights, strict=True)]
    found = valued({"antecedent": lefts, "consequent": rights}, *data)
    assert found["value"].to_pylist() == [value(whole, whole) for whole in sets]
    assert found["consequent_value"].to_pylist() == list(map(value, sets, rights))


@pytest.mark.parametrize("seed", range(24))
def test_many_alike_sets_have_the_values_that_each_has_alone(seed):
    cents, rng = random_lines(seed), np.random.default_rng(seed)
    items = np.arange(cents.shape[1])
    # The commonest items, so that long sets have baskets too.
    common = np.argsort(-cents.count().to_numpy(), kind="stable")
    shares = np.resize(rng.choice([0.02, 0.5, 0.5, 0.99, 0.99], 20), len(items))
    shares[20:] = 0.01
    holds = rng.random((3000, len(items))) < shares
    sets = [common[row].tolist() for row in holds if row.any()]
    found = valued({"items": sets}, *encoded(cents), items, rows=1000)["value"].to_pylist()
    table = cents.to_numpy()
    for at in rng.choice(len(sets), 200):
        assert found[at] == np.nansum(table[:, sets[at]].sum(axis=1)) / 100


@pytest.mark.parametrize("price", [1 / 3, 0.001, 0.00001234, 123_456_789.01, 0, 1e300])
def test_prices_of_any_size_add_up_to_the_cent(price):
    baskets, money = encoded(pd.DataFrame(np.ones((30_000, 2))))
    found = valued({"items": [[0, 1]]}, baskets, np.full(len(money), float(price)), np.arange(2))
    expected = 60_000 * price
    assert found["value"][0].as_py() == pytest.approx(expected, rel=1e-13, abs=1e-4)
