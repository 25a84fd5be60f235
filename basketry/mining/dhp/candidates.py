"""Candidate generation: Apriori's join and prune, done by ANDing valid bits.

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
from basketry.mining.dhp.table import HashTable, bit_of, counter_index, new_table, set_bits

_ONE = np.uint64(1)


class Frontier(NamedTuple):
    """The latest level.

    `subsets[i]` has the indexes, in the level above, of the subsets of itemset `i`. An itemset is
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


class Candidates(NamedTuple):
    """The slots of the itemsets whose subsets are all in the frontier."""

    # The frontier as a hash table: where each prefix's part starts, its itemsets, the free ones.
    known_starts: Int64s
    known: HashTable
    known_free: Words
    parts: PrefixParts
    # The candidates that need a scan, and those whose count follows from their subsets'.
    to_count: Words
    implied: Words


def generate_candidates(frontier: Frontier, prefixes: int, items: int) -> Candidates:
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
    known_valid, known_free = np.zeros((2, known_starts[-1]), np.uint64)
    set_bits(known_valid, slots)
    set_bits(known_free, slots[frontier.free])

    # A prefix is followed only by its earlier siblings.
    has_sibling = np.diff(level.parents, prepend=-1) == 0
    part_words = np.where(has_sibling, np.roll(words, 1), 0)
    parts = PrefixParts(offsets_of(part_words), number_of, np.flatnonzero(survives))
    to_count, implied = np.empty((2, parts.starts[-1]), np.uint64)
    candidates = Candidates(
        known_starts, new_table(known_valid), known_free, parts, to_count, implied
    )
    _join_parts(frontier, candidates)
    return candidates


@inlined
def _known_word(candidates: Candidates, bits: Words, prefix: int, word: int) -> np.uint64:
    at = candidates.known_starts[prefix] + word
    return bits[at] if at < candidates.known_starts[prefix + 1] else np.uint64(0)


@kernel
def _join_parts(frontier: Frontier, candidates: Candidates) -> None:
    starts = candidates.parts.starts
    for prefix, item in enumerate(frontier.level.items):
        last = candidates.parts.number_of[item]
        for word in range(starts[prefix + 1] - starts[prefix]):
            frequent = bit_of(last) - _ONE if word == last >> 6 else ~np.uint64(0)
            free = frequent if frontier.free[prefix] else np.uint64(0)
            for subset in frontier.subsets[prefix]:
                frequent &= _known_word(candidates, candidates.known.valid, subset, word)
                free &= _known_word(candidates, candidates.known_free, subset, word)
            candidates.to_count[starts[prefix] + word] = free
            candidates.implied[starts[prefix] + word] = frequent & ~free


def next_frontier(
    frontier: Frontier, candidates: Candidates, counted: HashTable, threads: int
) -> Frontier:
    """Combine the counted candidates that are frequent with the implied ones."""
    frequent = new_table(counted.valid | candidates.implied)
    size, length = len(frequent.counters), frontier.subsets.shape[1] + 1
    result = Frontier(
        Level(np.empty(size, np.int32), np.empty(size, np.int32), frequent.counters),
        np.empty((size, length), np.int32),
        np.empty(size, np.bool_),
    )
    threads = threads_for(size * length, threads)
    in_threads(
        lambda span: _list_itemsets(frontier, candidates, counted, frequent, result, *span),
        spans(len(frontier.free), 4 * threads),
        threads,
    )
    return result


@kernel
def _list_itemsets(
    frontier: Frontier,
    candidates: Candidates,
    counted: HashTable,
    frequent: HashTable,
    result: Frontier,
    first: int,
    last: int,
) -> None:
    starts, counts, level = candidates.parts.starts, frontier.level.counts, result.level
    for prefix in range(first, last):
        for word in range(starts[prefix], starts[prefix + 1]):
            bits, index = frequent.valid[word], frequent.directory[word]
            while bits:
                slot = 64 * word + trailing_zeros(bits)
                number, least = slot - 64 * starts[prefix], counts[prefix]
                for dropped, subset in enumerate(frontier.subsets[prefix]):
                    known = counter_index(
                        candidates.known, 64 * candidates.known_starts[subset] + number
                    )
                    result.subsets[index, dropped] = known
                    least = min(least, counts[known])
                result.subsets[index, -1] = prefix
                was_counted = counted.valid[word] & bit_of(slot)
                count = counted.counters[counter_index(counted, slot)] if was_counted else least
                level.parents[index], level.items[index] = (
                    prefix,
                    candidates.parts.survivors[number],
                )
                level.counts[index], result.free[index] = count, count < least
                index += 1
                bits &= bits - _ONE
