"""The counts of an itemset's subsets, one at a time, for kernels that make or score rules.

A subset is looked up among the mined itemsets, or else counted in the data. To count a list of
sets that is known beforehand, use `basketry.counting`.
"""

from typing import NamedTuple, cast

import numpy as np

from basketry.arrays import Flags, Int32s, Int64s
from basketry.data.baskets import Baskets
from basketry.kernels.compiling import inlined, not_inlined
from basketry.kernels.intrinsics.simd import BLOCK_WORDS
from basketry.kernels.memory import new_records, thread_zeros
from basketry.kernels.references import by_reference
from basketry.kernels.set_index import NOT_FOUND, SetIndex, find, index_sets
from basketry.kernels.sets import Sets, concatenate
from basketry.mining.rows import encode_rows, select_rows
from basketry.mining.vbm.bit_planes import build_vectors_for_all_rows, max_vector_words, new_layout
from basketry.mining.vbm.occurrences import (
    ROW_START,
    WEIGHT,
    Occurrences,
    find_occurrences,
    prefetch_row,
)
from basketry.mining.vbm.vectors import Arena, ArenaState, Vector, intersect, joint_count, new_arena

# The commonest items get vectors, in at most this many words or one per entry of the rows.
_VECTOR_WORDS = 1 << 22
# Looking at a row takes about as long as intersecting this many words.
_WORDS_PER_ROW = 8
# Two vectors to intersect back and forth, each with room to change its form.
_SCRATCH_WIDTHS = 4


@by_reference
class SubsetCounter(NamedTuple):
    known: SetIndex
    known_counts: Int32s
    # By code.
    rank_of: Int64s
    # By rank.
    counts: Int64s
    vectors: list[Vector]
    occurrences: Occurrences
    row_items: Int32s
    # The rest are private to one thread.
    arena: Arena
    scratch: list[Vector]
    wanted: Flags


def new_counters(
    baskets: Baskets | None, items: Int64s, mined: tuple[Sets, Int32s] | None, threads: int
) -> list[SubsetCounter]:
    """A counter for each thread. Code `c` is the item `items[c]`, or -1 if the baskets lack it.

    Without baskets, every set asked for must be among the `mined`.
    """
    known, known_counts = concatenate([]), np.empty(0, np.int32)
    if mined is not None:
        known, known_counts = mined
    counts = np.zeros(len(items), np.int64)
    if baskets is None:
        baskets = Baskets(np.zeros(1, np.int64), np.empty(0, np.int32), counts, None)
    else:
        counts[items >= 0] = baskets.item_counts[items[items >= 0]]
    by_rank = np.argsort(-counts, kind="stable")
    counts, present = counts[by_rank], by_rank[: np.count_nonzero(counts)]
    rows = encode_rows(baskets, items[present], threads)
    width = max_vector_words(len(rows.weights), int(rows.weights.sum()))
    worth_a_vector = int(np.count_nonzero(counts * _WORDS_PER_ROW >= width))
    dense = min(worth_a_vector, max(_VECTOR_WORDS, len(rows.items)) // width)
    arena = new_arena((dense + 1 + _SCRATCH_WIDTHS * threads) * width, width)
    vectors = new_records(Vector, dense)
    build_vectors_for_all_rows(
        rows, counts[:dense], new_layout(width), arena, vectors, to_the_bit=False
    )
    sparse = rows if dense < len(present) else select_rows(rows, slice(0))
    occurrences = find_occurrences(sparse, len(items), threads, whole_rows=False)
    shared = (
        index_sets(known),
        known_counts,
        np.argsort(by_rank),
        counts,
        vectors,
        occurrences,
        rows.items,
    )

    def thread_arena(thread: int) -> Arena:
        usage = new_records(ArenaState, 1)
        usage[0] = arena.usage[0]
        cast(np.ndarray, usage)["top"] = (dense + 1 + _SCRATCH_WIDTHS * thread) * width
        return arena._replace(usage=usage)

    return [
        SubsetCounter(
            *shared,
            thread_arena(thread),
            new_records(Vector, 2),
            thread_zeros(len(items), np.bool_),
        )
        for thread in range(threads)
    ]


@inlined
def count_of(counter: SubsetCounter, codes: Int32s) -> int:
    """`codes` ascend, and are not empty."""
    number = find(counter.known, codes)
    if number != NOT_FOUND:
        return int(counter.known_counts[number])
    return _count_in_data(counter, codes)


@not_inlined
def _count_in_data(counter: SubsetCounter, codes: Int32s) -> int:
    rarest = 0
    for code in codes:
        rarest = max(rarest, counter.rank_of[code])
    if len(codes) == 1 or counter.counts[rarest] == 0:
        return int(counter.counts[rarest])
    if rarest < len(counter.vectors):
        return _count_by_vectors(counter, codes, rarest)
    return _count_by_rows(counter, codes, rarest)


@inlined
def _count_by_vectors(counter: SubsetCounter, codes: Int32s, rarest: int) -> int:
    arena, usage = counter.arena, counter.arena.usage[0]
    bottom, buffer, remaining = usage.top, 0, len(codes) - 1
    counter.scratch[buffer] = counter.vectors[rarest]
    count = counter.counts[rarest]
    for code in codes:
        if counter.rank_of[code] == rarest:
            continue
        so_far, other = counter.scratch[buffer], counter.vectors[counter.rank_of[code]]
        count, remaining = joint_count(arena, so_far, other), remaining - 1
        if remaining and 0 < count < so_far.count:
            buffer = 1 - buffer
            usage.top = bottom + buffer * (2 * usage.width + BLOCK_WORDS)
            intersect(arena, so_far, other, counter.scratch[buffer])
            counter.scratch[buffer].count = count
        if count == 0:
            break
    usage.top = bottom
    return int(count)


@inlined
def _count_by_rows(counter: SubsetCounter, codes: Int32s, rarest: int) -> int:
    for code in codes:
        counter.wanted[counter.rank_of[code]] = True
    count, index = 0, counter.occurrences
    occurrences = index.entries[index.offsets[rarest] : index.offsets[rarest + 1]]
    for number, occurrence in enumerate(occurrences):
        prefetch_row(counter.row_items, occurrences, number)
        at, matches = np.int64(occurrence[ROW_START]), 1
        while counter.row_items[at] < rarest:
            matches += counter.wanted[counter.row_items[at]]
            at += 1
        count += occurrence[WEIGHT] if matches == len(codes) else 0
    for code in codes:
        counter.wanted[counter.rank_of[code]] = False
    return count
