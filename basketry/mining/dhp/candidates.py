"""From the frequent itemsets of one length to those of the next, by joining valid bits.

C(n, k) slots soon outgrow any memory, so the table is divided as in the paper's Figure 4: a part
for each frequent prefix, with a slot for each surviving item that can follow it.
"""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Flags, Int32s, Int64s, Words, offsets_of
from basketry.kernels.compiling import inlined, kernel
from basketry.kernels.intrinsics.scalars import trailing_zeros
from basketry.kernels.threads import in_threads, spans, threads_for
from basketry.mining.dhp.levels import Level
from basketry.mining.dhp.table import HashTable, bit_of, marked, new_table, position

_ONE = np.uint64(1)


class Frontier(NamedTuple):
    """The latest level.

    `subsets[i]` has the places in the level above of itemset `i` less one item. An itemset is
    `free` if all of those have a greater count. The count of any superset of one that is not
    free is the least among its own subsets, and so needs no scan.
    """

    level: Level
    subsets: Int32s
    free: Flags


class PrefixParts(NamedTuple):
    """The slot of (prefix, item) is `64 * starts[prefix] + number_of[item]`."""

    starts: Int64s
    number_of: Int32s
    survivors: Int64s


class Join(NamedTuple):
    """The frontier as a table, and the slots of the itemsets whose subsets are all in it."""

    known_starts: Int64s
    known: HashTable
    known_free: Words
    parts: PrefixParts
    to_count: Words
    implied: Words


def join(frontier: Frontier, prefixes: int, items: int) -> Join:
    """`prefixes` is the size of the level above the frontier."""
    level = frontier.level
    survives = np.bincount(level.items, minlength=items) > 0
    number_of = (survives.cumsum() - 1).astype(np.int32)
    numbers = number_of[level.items]
    words = numbers // 64 + 1

    known_words = np.zeros(prefixes, np.int64)
    np.maximum.at(known_words, level.parents, words.astype(np.int64))
    known_starts = offsets_of(known_words)
    slots = 64 * known_starts[level.parents] + numbers
    known = new_table(marked(np.zeros(known_starts[-1], np.uint64), slots))
    known_free = marked(np.zeros_like(known.valid), slots[frontier.free])

    # A prefix is followed only by its earlier siblings.
    has_sibling = np.diff(level.parents, prepend=-1) == 0
    parts = PrefixParts(
        offsets_of(np.roll(words, 1) * has_sibling), number_of, np.flatnonzero(survives)
    )
    to_count, implied = np.empty((2, parts.starts[-1]), np.uint64)
    joined = Join(known_starts, known, known_free, parts, to_count, implied)
    _join_parts(frontier, joined)
    return joined


@inlined
def _known_word(joined: Join, bits: Words, prefix: int, word: int) -> np.uint64:
    at = joined.known_starts[prefix] + word
    return bits[at] if at < joined.known_starts[prefix + 1] else np.uint64(0)


@kernel
def _join_parts(frontier: Frontier, joined: Join) -> None:
    starts = joined.parts.starts
    for prefix, item in enumerate(frontier.level.items):
        last = joined.parts.number_of[item]
        for word in range(starts[prefix + 1] - starts[prefix]):
            frequent = bit_of(last) - _ONE if word == last >> 6 else ~np.uint64(0)
            free = frequent if frontier.free[prefix] else np.uint64(0)
            for subset in frontier.subsets[prefix]:
                frequent &= _known_word(joined, joined.known.valid, subset, word)
                free &= _known_word(joined, joined.known_free, subset, word)
            joined.to_count[starts[prefix] + word] = free
            joined.implied[starts[prefix] + word] = frequent & ~free


def advance(frontier: Frontier, joined: Join, counted: HashTable, threads: int) -> Frontier:
    """The next frontier: the frequent among the counted, and the implied."""
    frequent = new_table(counted.valid | joined.implied)
    size, length = len(frequent.counters), frontier.subsets.shape[1] + 1
    following = Frontier(
        Level(np.empty(size, np.int32), np.empty(size, np.int32), frequent.counters),
        np.empty((size, length), np.int32),
        np.empty(size, np.bool_),
    )
    threads = threads_for(size * length, threads)
    in_threads(
        lambda span: _list_itemsets(frontier, joined, counted, frequent, following, *span),
        spans(len(frontier.free), 4 * threads),
        threads,
    )
    return following


@kernel
def _list_itemsets(
    frontier: Frontier,
    joined: Join,
    counted: HashTable,
    frequent: HashTable,
    following: Frontier,
    first: int,
    last: int,
) -> None:
    starts, counts, level = joined.parts.starts, frontier.level.counts, following.level
    for prefix in range(first, last):
        for word in range(starts[prefix], starts[prefix + 1]):
            bits, place = frequent.valid[word], frequent.directory[word]
            while bits:
                slot = 64 * word + trailing_zeros(bits)
                number, least = slot - 64 * starts[prefix], counts[prefix]
                for dropped, subset in enumerate(frontier.subsets[prefix]):
                    known = position(joined.known, 64 * joined.known_starts[subset] + number)
                    following.subsets[place, dropped] = known
                    least = min(least, counts[known])
                following.subsets[place, -1] = prefix
                was_counted = counted.valid[word] & bit_of(slot)
                count = counted.counters[position(counted, slot)] if was_counted else least
                level.parents[place], level.items[place] = prefix, joined.parts.survivors[number]
                level.counts[place], following.free[place] = count, count < least
                place += 1
                bits &= bits - _ONE
