"""The DHP paper's hash, table and pruning, on the kernels that jobs run."""

from itertools import combinations
from math import comb

import numpy as np
import pytest

from basketry.errors import LimitExceededError
from basketry.mining.dhp.hashing import binomials, hash_sets, unhash
from basketry.mining.dhp.table import add_slots, count_slots, new_table, prune_table, slots_in_use
from tests.mining.support import as_counts, itemset_rows, mine, sparse_baskets


def hashed(sets, items):
    slots = np.empty(len(sets), np.int64)
    hash_sets(np.array(sets, np.int32), binomials(items, len(sets[0])), slots)
    return slots.tolist()


def levels(baskets, **parameters):
    return mine(baskets, algorithm="dhp", **parameters).summary.compression.levels


def test_figure_3():
    pairs = np.array([(1, 2), (1, 10), (2, 3), (9, 10)]) - 1
    assert hashed(pairs, 10) == [0, 8, 9, 44]


def test_the_hash_is_a_bijection_in_lexicographic_order():
    for items in range(1, 13):
        for length in range(1, items + 1):
            sets = list(combinations(range(items), length))
            slots = np.arange(comb(items, length))
            assert hashed(sets, items) == slots.tolist()
            assert list(map(tuple, unhash(slots, binomials(items, length)).tolist())) == sets


def test_the_hash_of_many_items_is_exact():
    last = [list(range(16_466, 16_470))]
    assert hashed(last, 16_470) == [comb(16_470, 4) - 1]


def test_counters_sit_at_the_number_of_valid_bits_before_them():
    table = new_table(np.zeros(4, np.uint64))
    for slots in ([200, 64, 200], [63, 0, 64, 200]):
        table = add_slots(table, np.array(slots))
        count_slots(table, np.array(slots), np.ones(len(slots), np.int32))
    assert (slots_in_use(table).tolist(), table.counters.tolist()) == (
        [0, 63, 64, 200],
        [1, 1, 2, 3],
    )
    table = prune_table(table, 2)
    assert (slots_in_use(table).tolist(), table.counters.tolist()) == ([64, 200], [2, 3])


@pytest.mark.parametrize("as_published", [False, True])
def test_figure_1(as_published):
    baskets = ["abc", "ac", "bd", "bcd"]
    rows = itemset_rows(baskets, min_count=2, algorithm="dhp", as_published=as_published)
    expected = {"a": 2, "b": 3, "c": 3, "d": 2, "ac": 2, "bc": 2, "bd": 2}
    assert as_counts(rows) == {frozenset(items): count for items, count in expected.items()}


def test_the_single_scan_prunes_late():
    first, second = levels(["ab"] + ["a"] * 99, min_count=40, as_published=True)
    assert (first.slots, first.candidates, first.frequent, first.pruned_late) == (2, 2, 1, 1)
    assert (second.slots, second.candidates, second.frequent, second.pruned_late) == (1, 1, 0, 1)


def test_trimming_drops_items_and_then_transactions():
    # No candidate triple holds x, y or z, so those baskets fall to three items and are dropped.
    core = ["".join(items) for size in range(1, 5) for items in combinations("abcd", size)] * 2
    baskets = [*core, "abcx", "abcy", "abcz", *"xyz"]
    left = [level.transactions_left for level in levels(baskets, min_count=2)]
    assert left == [25, 13, 2, 0]


def test_pairs_counted_in_many_parts_and_batches(monkeypatch):
    baskets = sparse_baskets(3)
    expected = itemset_rows(baskets, min_count=2, algorithm="vbm")
    monkeypatch.setattr("basketry.mining.dhp.single_scan._PART_SLOTS", 500)
    monkeypatch.setattr("basketry.mining.dhp.single_scan._BATCH_SUBSETS", 100)
    assert itemset_rows(baskets, min_count=2, algorithm="dhp") == expected


def test_the_single_scan_refuses_what_it_cannot_finish():
    baskets = [[f"i{item}" for item in range(37)]] * 100
    with pytest.raises(LimitExceededError, match="max_length=5"):
        mine(baskets, min_count=2, algorithm="dhp", as_published=True)
    assert len(levels(baskets, min_count=2, as_published=True, max_length=2)) == 2
