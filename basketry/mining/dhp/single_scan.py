"""The paper's scan: every subset of every transaction is hashed and counted as it is read."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from math import comb

import numpy as np

from basketry.arrays import Int32s, Int64s
from basketry.errors import LimitExceededError
from basketry.kernels.memory import thread_zeros
from basketry.kernels.threads import in_threads
from basketry.mining.dhp.hashing import binomials, hash_sets, hash_subsets, unhash
from basketry.mining.dhp.levels import Level, LevelStats
from basketry.mining.dhp.table import (
    add_slots,
    checkpoints,
    count_slots,
    new_table,
    prune_table,
    slots_in_use,
)
from basketry.mining.rows import RankedRows, longest_row, select_rows
from basketry.mining.tree import OverBudgetError
from basketry.resources import Resources

MOST_SUBSETS = 1 << 27
MOST_SLOTS = 1 << 31
_BATCH_SUBSETS = 1 << 22
_PART_SLOTS = 1 << 26


class _TablePart:
    """The slots of the subsets of one length whose first item is in a range."""

    def __init__(self, stats: LevelStats, firsts: tuple[int, int]) -> None:
        self.stats, self.firsts = stats, firsts
        self.choose = binomials(stats.items, stats.length)
        starting_from = self.choose[-1, ::-1]
        self.base = int(starting_from[0] - starting_from[firsts[0]])
        self.slots = int(starting_from[firsts[0]] - starting_from[firsts[1]])
        self.table = new_table(np.zeros(-(-self.slots // 64), np.uint64))
        self.accepts_new_slots = True

    def read(self, rows: RankedRows) -> None:
        length = self.stats.length
        most = self.choose[length, rows.stops - rows.starts].sum()
        slots, weights = np.empty(most, np.int64), np.empty(most, np.int32)
        work = thread_zeros(2 * length, np.int32)
        slots = slots[: hash_subsets(rows, self.choose, self.firsts, slots, weights, work)]
        slots -= self.base
        if self.accepts_new_slots:
            self.table = add_slots(self.table, slots)
        count_slots(self.table, slots, weights)

    def prune(self, min_count: int, unread: int) -> None:
        # From here on, a subset not seen yet cannot become frequent.
        if self.accepts_new_slots:
            self.stats.add(self.table, self.slots)
            self.accepts_new_slots = False
        before = len(self.table.counters)
        self.table = prune_table(self.table, min_count - unread)
        if unread:
            self.stats.pruned_late += before - len(self.table.counters)


def _scan(rows: RankedRows, parts: Sequence[_TablePart], min_count: int, threads: int) -> None:
    lengths = rows.stops - rows.starts
    subsets = sum(part.choose[-1, lengths] for part in parts)
    batch_ends = np.flatnonzero(np.diff(np.cumsum(subsets) // _BATCH_SUBSETS)) + 1
    read = 0
    for stop, unread in checkpoints(rows.weights, min_count):
        cuts = [read, *batch_ends[(read < batch_ends) & (batch_ends < stop)], stop]
        for first, last in pairwise(cuts):
            batch = select_rows(rows, slice(first, last))
            in_threads(partial(_TablePart.read, rows=batch), parts, threads)
        for part in parts:
            part.prune(min_count, unread)
        read = stop


def _slots_and_counts(part: _TablePart) -> tuple[Int64s, Int32s]:
    return slots_in_use(part.table) + part.base, part.table.counters


def count_pairs(rows: RankedRows, stats: LevelStats, min_count: int, resources: Resources) -> Level:
    """The frequent pairs. A large table is divided by first item, a part for each thread."""
    items, threads = stats.items, resources.threads
    pieces = max(threads, comb(items, 2) // _PART_SLOTS + 1)
    # Earlier items start more pairs, so these cuts give the parts equal numbers of slots.
    cuts = np.round(items * (1 - np.sqrt(np.linspace(1, 0, pieces + 1)))).astype(int).tolist()
    ranges = list(pairwise(cuts))
    found: list[tuple[Int64s, Int32s]] = []
    for group in range(0, pieces, threads):
        parts = [_TablePart(stats, firsts) for firsts in ranges[group : group + threads]]
        _scan(rows, parts, min_count, threads)
        stats.frequent += sum(len(part.table.counters) for part in parts)
        if stats.frequent > resources.max_itemsets:
            raise OverBudgetError
        found += map(_slots_and_counts, parts)
    slots, counts = map(np.concatenate, zip(*found, strict=True))
    pairs = unhash(slots, binomials(items, 2))
    order = np.argsort(pairs[:, 1], kind="stable")
    return Level(pairs[order, 1], pairs[order, 0], counts[order])


def scan_once(
    rows: RankedRows, items: int, min_count: int, max_length: int, threads: int
) -> Iterator[tuple[Level, LevelStats]]:
    """Every level, from one scan."""
    lengths = range(1, min(max_length, longest_row(rows)) + 1)
    _check_cost(rows, items, lengths)
    transactions = int(rows.weights.sum())
    all_stats = [LevelStats(length, items, transactions_left=transactions) for length in lengths]
    parts = [_TablePart(stats, (0, items)) for stats in all_stats]
    if parts:
        _scan(rows, parts, min_count, threads)

    slots_above, places_above = np.zeros(1, np.int64), np.zeros(1, np.int32)
    for part in parts:
        slots, counts = _slots_and_counts(part)
        sets, parent_slots = unhash(slots, part.choose), np.empty(len(slots), np.int64)
        hash_sets(sets[:, 1:].copy(), part.choose, parent_slots)
        parents = places_above[np.searchsorted(slots_above, parent_slots)]
        order = np.lexsort((sets[:, 0], parents))
        yield Level(parents[order], sets[order, 0], counts[order]), part.stats
        slots_above, places_above = slots, np.argsort(order).astype(np.int32)


def _check_cost(rows: RankedRows, items: int, lengths: range) -> None:
    sizes, frequencies = np.unique(rows.stops - rows.starts, return_counts=True)
    rows_by_size = list(zip(sizes.tolist(), frequencies.tolist(), strict=True))
    subsets = slots = 0
    for length in lengths:
        subsets += sum(comb(size, length) * count for size, count in rows_by_size)
        slots += comb(items, length)
        if subsets > MOST_SUBSETS or slots > MOST_SLOTS:
            shorter = f"Send max_length={length - 1}, or leave" if length > 1 else "Leave"
            raise LimitExceededError(
                f"As published, DHP counts every subset of every transaction. Up to length "
                f"{length} that is {subsets:,} subsets in {slots:,} slots, and the limits are "
                f"{MOST_SUBSETS:,} and {MOST_SLOTS:,}. {shorter} as_published out.",
                limit="as_published",
            )
