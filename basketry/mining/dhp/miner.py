"""DHP, level by level over trimmed rows, or in the paper's single scan."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from basketry.arrays import Flags, Int64s
from basketry.mining.dhp.candidates import Frontier, generate_candidates, next_frontier
from basketry.mining.dhp.levels import Level, LevelStats, compression_stats, preorder
from basketry.mining.dhp.single_scan import count_pairs, scan_once
from basketry.mining.dhp.table import new_table
from basketry.mining.dhp.trimming_scan import scan_level
from basketry.mining.rows import RankedRows, longest_row, select_rows
from basketry.mining.tree import (
    COUNT,
    GENERATORS,
    LENGTH,
    Bounds,
    OverBudgetError,
    Tree,
    count_for_score,
)
from basketry.resources import Resources

# A counter's position must fit the 32 bits of `HashTable.directory`.
_MOST_CANDIDATES = 1 << 28


def dhp_tree(
    rows: RankedRows, counts: Int64s, bounds: Bounds, resources: Resources, *, as_published: bool
) -> Tree:
    """The frequent itemsets within the bounds. `counts` is by rank. Overwrites `rows`."""
    if as_published:
        steps = scan_once(rows, len(counts), bounds.min_count, bounds.max_length, resources.threads)
    else:
        steps = _level_by_level(rows, counts, bounds, resources)
    deepest = min(bounds.max_length, longest_row(rows))
    levels, all_stats, listed = [], [], 0
    for level, stats in steps:
        levels.append(level)
        all_stats.append(stats)
        stats.frequent = len(level.items)
        if stats.length >= bounds.min_length:
            listed += int((level.counts >= _min_count_for_length(bounds, stats.length)).sum())
        if listed > bounds.budget:
            raise OverBudgetError
        resources.report("mine", stats.length / max(1, deepest))

    nodes, _ = preorder(levels)
    nodes[nodes[:, LENGTH] < bounds.min_length, COUNT] = 0
    starts = np.append(np.flatnonzero(nodes[:, LENGTH] == 1), len(nodes))
    return Tree(nodes, np.column_stack((starts[:-1], starts[1:])), compression_stats(all_stats))


def _min_count_for_length(bounds: Bounds, length: int) -> int:
    return max(bounds.min_count, count_for_score(bounds.min_score, length))


def _level_by_level(
    rows: RankedRows, counts: Int64s, bounds: Bounds, resources: Resources
) -> Iterator[tuple[Level, LevelStats]]:
    items = len(counts)
    if not items or bounds.max_length < 1:
        return
    # Heavy rows go first: late pruning starts sooner, and most blocks have only weights of 1.
    rows = select_rows(rows, np.argsort(rows.weights == 1, kind="stable"))
    ranks = np.arange(items, dtype=np.int32)
    levels = [Level(np.zeros_like(ranks), ranks, counts.astype(np.int32))]
    stats = LevelStats(
        1, items, slots=items, candidates=items, part_bytes=[levels[0].counts.nbytes]
    )
    rows = _drop_short_rows(rows, stats)
    yield levels[0], stats
    if bounds.max_length < 2 or items < 2:
        return

    stats = LevelStats(2, items)
    pairs = count_pairs(rows, stats, _min_count_for_length(bounds, 2), resources)
    subsets = np.column_stack((pairs.items, pairs.parents))
    frontier = Frontier(pairs, subsets, pairs.counts < counts[pairs.parents])
    while True:
        frontier = _within_bounds(frontier, bounds, stats.length)
        levels.append(frontier.level)
        rows = _drop_short_rows(rows, stats)
        yield frontier.level, stats
        if stats.length == bounds.max_length or len(frontier.free) <= stats.length:
            return

        candidates = generate_candidates(frontier, len(levels[-2].items), items)
        implied = int(np.bitwise_count(candidates.implied).sum())
        to_count = int(np.bitwise_count(candidates.to_count).sum())
        stored = sum(len(level.items) for level in levels) + implied
        if stored > resources.max_itemsets or to_count > _MOST_CANDIDATES:
            raise OverBudgetError
        stats = LevelStats(stats.length + 1, _surviving_items(levels))
        table = new_table(candidates.to_count)
        stats.add(table, 64 * len(table.valid))
        min_count = _min_count_for_length(bounds, stats.length)
        if to_count:
            table = scan_level(
                rows, levels, candidates.parts, table, min_count, stats, resources.threads
            )
        frontier = next_frontier(frontier, candidates, table, resources.threads)


def _within_bounds(frontier: Frontier, bounds: Bounds, length: int) -> Frontier:
    keep = frontier.level.counts >= _min_count_for_length(bounds, length)
    if bounds.target == GENERATORS:
        keep &= frontier.free
    if keep.all():
        return frontier
    level = Level(*(column[keep] for column in frontier.level))
    return Frontier(level, frontier.subsets[keep], frontier.free[keep])


def _surviving_items(levels: list[Level]) -> int:
    """How many items are in some itemset of the last level."""
    survives = np.zeros(len(levels[0].items), np.bool_)
    chosen: Flags | slice = slice(None)
    for above, level in reversed(list(pairwise(levels))):
        survives[level.items[chosen]] = True
        parents, chosen = level.parents[chosen], np.zeros(len(above.items), np.bool_)
        chosen[parents] = True
    survives[chosen] = True
    return int(np.count_nonzero(survives))


def _drop_short_rows(rows: RankedRows, stats: LevelStats) -> RankedRows:
    rows = select_rows(rows, rows.stops - rows.starts > stats.length)
    stats.transactions_left = int(rows.weights.sum())
    return rows
