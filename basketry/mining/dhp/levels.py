"""Frequent itemsets by length, and the tree that they make."""

from dataclasses import dataclass, field
from math import comb
from typing import NamedTuple

import numpy as np

from basketry.arrays import Int32s, Int64s, offsets_of
from basketry.mining.dhp.table import HashTable, table_bytes
from basketry.mining.summary import Compression, HashLevel
from basketry.mining.tree import COUNT, ITEM, LENGTH, compression_summary, new_nodes

_COUNTER_BYTES = 4


class Level(NamedTuple):
    """Each itemset is a parent from the level above and a commoner item, in the tree's order."""

    parents: Int32s
    items: Int32s
    counts: Int32s


@dataclass
class LevelStats:
    """Statistics of the scan that counted one level."""

    length: int
    items: int
    slots: int = 0
    candidates: int = 0
    pruned_late: int = 0
    frequent: int = 0
    transactions_left: int = 0
    part_bytes: list[int] = field(default_factory=list)

    def add(self, table: HashTable, slots: int) -> None:
        """Record the size of a table, or of a part of one, before it is pruned."""
        self.slots += slots
        self.candidates += len(table.counters)
        self.part_bytes.append(table_bytes(table))


def compression_stats(all_stats: list[LevelStats]) -> Compression:
    sizes = [sum(stats.part_bytes) for stats in all_stats]
    return compression_summary(
        uncompressed=sum(_COUNTER_BYTES * comb(stats.items, stats.length) for stats in all_stats),
        compressed=sum(sizes),
        peak=max(sizes, default=0),
        levels=[HashLevel.model_validate(stats, from_attributes=True) for stats in all_stats],
    )


def keep_with_ancestors(levels: list[Level], chosen: Int64s) -> list[Level]:
    """The levels cut down to these itemsets of the last one, and their ancestors."""
    kept = []
    for level in reversed(levels):
        parents = level.parents[chosen]
        is_new = np.diff(parents, prepend=-1) > 0
        renumbered = is_new.cumsum(dtype=np.int32) - 1
        kept.append(Level(renumbered, level.items[chosen], level.counts[chosen]))
        chosen = parents[is_new].astype(np.int64)
    return kept[::-1]


def preorder(levels: list[Level]) -> tuple[Int32s, Int64s]:
    """The tree's nodes, and for each the index just past its descendants."""
    sizes = [np.ones(len(level.items), np.int64) for level in levels]
    for depth in reversed(range(1, len(levels))):
        np.add.at(sizes[depth - 1], levels[depth].parents, sizes[depth])
    total = sum(len(level.items) for level in levels)
    nodes, ends = new_nodes(total), np.empty(total, np.int64)
    # What to add to a child's offset within its level, by parent.
    shift = np.zeros(1, np.int64)
    for depth, (level, size) in enumerate(zip(levels, sizes, strict=True)):
        places = shift[level.parents] + offsets_of(size)[:-1]
        nodes[places, LENGTH], nodes[places, ITEM] = depth + 1, level.items
        nodes[places, COUNT], ends[places] = level.counts, places + size
        shift = places + 1 - offsets_of(size - 1)[:-1]
    return nodes, ends
