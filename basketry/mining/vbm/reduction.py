"""Database reduction: below an itemset of at most 64 transactions, every vector is one word.

The word has a bit for each of those transactions, and needs no header and no bit planes.
"""

import numpy as np

from basketry.kernels.compiling import inlined, not_inlined
from basketry.kernels.constants import END
from basketry.kernels.intrinsics.arrays import unchecked_slice
from basketry.kernels.intrinsics.scalars import leading_zeros, popcount, trailing_zeros
from basketry.kernels.intrinsics.simd import BLOCK_WORDS, lanes_with_bits, load
from basketry.mining.vbm.vectors import Vector, read_word, row_span
from basketry.mining.vbm.workspace import Frame, Workspace

WORD_BITS = 64
_ONE = np.uint64(1)
_ALL_BITS = ~np.uint64(0)


@not_inlined
def reduce_class(space: Workspace, vector: Vector, frame: Frame) -> None:
    """Give each member and witness a word over the rows of `vector`, by one scan of those."""
    arena, items, item_words = space.arena, space.projection.items, space.item_words
    sources = unchecked_slice(space.sources, frame.first, frame.witness_stop)
    below, used = END if frame.stop < frame.witness_stop else vector.item, 0
    for source in sources:
        item_words[np.uint64(space.members[np.uint32(source)].item)] = 0
    start, stop = row_span(arena, vector)
    for word in range(start, stop):
        rows, weight = read_word(arena, vector, word, vector.flag), 1 << int(arena.shifts[word])
        while rows:
            bits = _ALL_BITS >> np.uint64(WORD_BITS - weight) << np.uint64(used)
            at = np.uint64(space.layout.row_starts[WORD_BITS * word + trailing_zeros(rows)])
            while items[at] < below:
                item_words[np.uint32(items[at])] |= bits
                at += _ONE
            rows, used = rows & (rows - _ONE), used + weight
    for index in range(np.uint64(frame.first), np.uint64(frame.witness_stop)):
        item = space.members[np.uint32(space.sources[index])].item
        space.words[index] = item_words[np.uint64(item)]


@inlined
def last_covering_word(space: Workspace, index: int, stop: int) -> int:
    """The last index below `stop` whose word has all the bits of the word at `index`."""
    word = space.words[np.uint64(index)]
    while True:
        start = max(0, stop - BLOCK_WORDS)
        lanes = lanes_with_bits(load(space.words, start), word) & ((1 << stop - start) - 1)
        if lanes:
            return start + WORD_BITS - 1 - leading_zeros(lanes)
        stop = start


@inlined
def select_sibling_words(space: Workspace, parent: Frame, index: int, min_count: int) -> int:
    """Append to `sources` the earlier siblings that are frequent with a member. Returns its top."""
    word, top = space.words[np.uint64(index)], np.uint64(parent.witness_stop)
    for at in range(np.uint64(parent.first), np.uint64(index)):
        space.sources[top] = at
        top += np.uint64(popcount(word & space.words[at]) >= min_count)
    space.arena.usage[0].intersections += index - parent.first
    return int(np.int64(top))


@inlined
def keep_witness_words(
    space: Workspace, parent: Frame, index: int, frame: Frame, min_count: int
) -> None:
    word, top = space.words[np.uint64(index)], np.uint64(frame.stop)
    for witness in unchecked_slice(space.words, index + 1, parent.witness_stop):
        space.words[top] = shared = word & witness
        top += np.uint64(popcount(shared) >= min_count)
    frame.witness_stop = int(np.int64(top))


@inlined
def join_words(space: Workspace, frame: Frame, min_count: int) -> tuple[int, bool]:
    """The count of the itemset with its whole class, and whether no witness is frequent with it."""
    joined = _ALL_BITS
    for word in unchecked_slice(space.words, frame.first, frame.stop):
        joined &= word
    count = popcount(joined)
    if count < min_count:
        return count, False
    for witness in unchecked_slice(space.words, frame.stop, frame.witness_stop):
        if popcount(joined & witness) >= min_count:
            return count, False
    return count, True
