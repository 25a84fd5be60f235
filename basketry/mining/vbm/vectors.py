"""Compressed bit vectors (V.A) and their intersection (V.B), on 64-bit words."""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Words
from basketry.kernels.compiling import inlined
from basketry.kernels.intrinsics.declaring import SimdBlock
from basketry.kernels.intrinsics.scalars import leading_zeros, trailing_zeros
from basketry.kernels.intrinsics.simd import (
    BLOCK_WORDS,
    add_popcounts,
    bitwise_and,
    invert_if,
    keep_lanes,
    load,
    store,
    sum_lanes,
    zeros_like,
)
from basketry.kernels.memory import new_records, thread_empty, thread_zeros
from basketry.kernels.references import by_reference

ORIGINAL, COMPLEMENT = 0, 1
NO_BITS = np.uint64(0)
# A vector's flag, rem and end, as they are stored.
HEADER_BITS = 3 * 64
# Unused words at each end of the arena, since a SIMD block can reach outside a vector.
PADDING = BLOCK_WORDS


class Vector:
    """The paper's (flag, rem, data). The words before `rem` and from `end` on are zero, and cut.

    In the original form a set bit is a row that holds the itemset; in the complement, one that
    lacks it.
    """

    flag: int
    rem: int
    end: int
    # Where the data starts in the arena.
    at: int
    # The transactions that hold the itemset.
    count: int
    # The itemset's last item.
    item: int


class ArenaState:
    # The words in an uncompressed vector, and the transactions that it covers.
    width: int
    transactions: int
    # Whether a form is chosen, and a size counted, by bits and not by words.
    to_the_bit: int
    # The arena's first free word.
    top: int
    # Statistics: the most words used, the vectors built, and the intersections by case.
    peak: int
    built: int
    built_complement: int
    intersections: int
    mixed: int
    both_complement: int


@by_reference
class Arena(NamedTuple):
    """A stack of vectors' data, over one layout of rows.

    A bit in word `w` stands for `1 << shifts[w]` transactions, and only the bits of `valid[w]`
    stand for any.
    """

    words: Words
    shifts: Words
    valid: Words
    usage: list[ArenaState]


def new_arena(words: int, width: int) -> Arena:
    return Arena(
        thread_empty(words + 2 * PADDING, np.uint64),
        thread_zeros(width, np.uint64),
        thread_zeros(width, np.uint64),
        new_records(ArenaState, 1),
    )


@inlined
def _load_block(arena: Arena, vector: Vector, word: int) -> SimdBlock:
    """The stored words from this one on, with zeros for those that were cut."""
    start, length = word - vector.rem, vector.end - vector.rem
    if 0 <= start <= length - BLOCK_WORDS:
        return load(arena.words, vector.at + start)
    block = load(arena.words, vector.at + min(max(start, -BLOCK_WORDS), length))
    return keep_lanes(block, -start, length - start, 0)


@inlined
def _stored_word(arena: Arena, vector: Vector, word: int) -> np.uint64:
    inside = vector.rem <= word < vector.end
    return arena.words[vector.at + word - vector.rem] if inside else NO_BITS


@inlined
def read_word(arena: Arena, vector: Vector, word: int, flip: int) -> np.uint64:
    """A word of the vector as stored or, with `flip`, in the other form."""
    return _stored_word(arena, vector, word) ^ (arena.valid[word] if flip else NO_BITS)


@inlined
def _overlap(left: Vector, right: Vector) -> tuple[int, int]:
    start = max(left.rem, right.rem)
    return start, max(start, min(left.end, right.end))


@inlined
def joint_count(arena: Arena, left: Vector, right: Vector) -> int:
    """The count of the intersection (V.B), from only the words where both have data."""
    start, stop = _overlap(left, right)
    # Where nothing overlaps, a block is still read, and must be within the arena.
    ours, theirs = (left.at - left.rem, right.at - right.rem) if start < stop else (-start, -start)
    # The last block may be short, or empty.
    last = start + ((stop - start) & -BLOCK_WORDS)
    shared = bitwise_and(load(arena.words, ours + last), load(arena.words, theirs + last))
    shared = keep_lanes(shared, 0, stop - last, 0)
    shifts = keep_lanes(load(arena.shifts, last), 0, stop - last, 0)
    sums = add_popcounts(zeros_like(shared), shared, shifts)
    for word in range(start, last, BLOCK_WORDS):
        shared = bitwise_and(load(arena.words, ours + word), load(arena.words, theirs + word))
        sums = add_popcounts(sums, shared, load(arena.shifts, word))
    overlap = sum_lanes(sums)

    usage = arena.usage[0]
    usage.intersections += 1
    usage.mixed += left.flag ^ right.flag
    usage.both_complement += left.flag & right.flag
    # One formula for the three cases, since a branch between them would be mispredicted:
    # (1) overlap; (2) the original's count - overlap; (3) both counts - transactions + overlap.
    return (
        overlap * (1 - 2 * (left.flag ^ right.flag))
        + left.flag * right.count
        + right.flag * left.count
        - left.flag * right.flag * usage.transactions
    )


@inlined
def row_span(arena: Arena, vector: Vector) -> tuple[int, int]:
    """The range of words in which a vector can have rows."""
    return (0, arena.usage[0].width) if vector.flag else (vector.rem, vector.end)


@inlined
def intersect(arena: Arena, left: Vector, right: Vector, result: Vector) -> None:
    """Put the intersection's data on top of the arena. `joint_count` gives its count."""
    flag = left.flag & right.flag
    start, stop = _result_span(left, right)
    result.flag, result.rem, result.end, result.at = flag, start, stop, arena.usage[0].top
    for word in range(start, stop, BLOCK_WORDS):
        ours = invert_if(_load_block(arena, left, word), left.flag)
        theirs = invert_if(_load_block(arena, right, word), right.flag)
        store(arena.words, result.at + word - start, invert_if(bitwise_and(ours, theirs), flag))
    _trim(arena, result)
    if flag == COMPLEMENT and _other_form_is_shorter(arena, result):
        _copy_trimmed(arena, result, result.at + result.end - result.rem, 1)
    _push(arena, result)


@inlined
def _result_span(left: Vector, right: Vector) -> tuple[int, int]:
    """The range of words in which the intersection's data can be non-zero."""
    if left.flag == ORIGINAL and right.flag == ORIGINAL:
        # Case 1: AND.
        return _overlap(left, right)
    if left.flag != right.flag:
        # Case 2: AND-NOT. Where the complement was cut, the original's bits stay as they are.
        return (right.rem, right.end) if left.flag else (left.rem, left.end)
    # Case 3: OR, since by De Morgan (x y)' = x' + y'. The result may be shorter as an original.
    return min(left.rem, right.rem), max(left.end, right.end)


@inlined
def _push(arena: Arena, vector: Vector) -> None:
    usage = arena.usage[0]
    usage.top = vector.at + vector.end - vector.rem
    usage.peak = max(usage.peak, usage.top - PADDING)
    usage.built += 1
    usage.built_complement += vector.flag


@inlined
def _trim(arena: Arena, vector: Vector) -> None:
    while vector.rem < vector.end and arena.words[vector.at] == 0:
        vector.rem += 1
        vector.at += 1
    while vector.rem < vector.end and arena.words[vector.at + vector.end - vector.rem - 1] == 0:
        vector.end -= 1


@inlined
def _bit_span(arena: Arena, vector: Vector, flip: int) -> tuple[int, int]:
    """From the first set bit to just past the last, as stored or in the other form."""
    start, stop = (0, arena.usage[0].width) if flip else (vector.rem, vector.end)
    while start < stop and read_word(arena, vector, start, flip) == 0:
        start += 1
    while start < stop and read_word(arena, vector, stop - 1, flip) == 0:
        stop -= 1
    if start == stop:
        return 0, 0
    first = read_word(arena, vector, start, flip)
    last = read_word(arena, vector, stop - 1, flip)
    return 64 * start + trailing_zeros(first), 64 * stop - leading_zeros(last)


@inlined
def _other_form_is_shorter(arena: Arena, vector: Vector) -> bool:
    """On a tie, the paper takes the complement."""
    usage = arena.usage[0]
    if vector.rem > 0 and vector.end < usage.width:
        return False
    first, last = read_word(arena, vector, 0, 1), read_word(arena, vector, usage.width - 1, 1)
    if first and last and not usage.to_the_bit:
        return False
    start, stop = _bit_span(arena, vector, 0)
    other_start, other_stop = _bit_span(arena, vector, 1)
    return other_stop - other_start + vector.flag <= stop - start


@inlined
def _copy_trimmed(arena: Arena, vector: Vector, at: int, flip: int) -> None:
    """Rewrite the data, trimmed, at a place that does not overlap it."""
    start, stop = _bit_span(arena, vector, flip)
    rem, end = start // 64, (stop + 63) // 64
    for word in range(rem, end):
        arena.words[at + word - rem] = read_word(arena, vector, word, flip)
    vector.flag, vector.rem, vector.end, vector.at = vector.flag ^ flip, rem, end, at


@inlined
def compress(arena: Arena, source: int, vector: Vector) -> None:
    """Put the uncompressed vector at `source` on top of the arena, in its shorter form."""
    vector.flag, vector.rem, vector.end, vector.at = ORIGINAL, 0, arena.usage[0].width, source
    _trim(arena, vector)
    _copy_trimmed(arena, vector, arena.usage[0].top, _other_form_is_shorter(arena, vector))
    _push(arena, vector)


@inlined
def size_in_bits(arena: Arena, vector: Vector) -> int:
    usage = arena.usage[0]
    if not usage.to_the_bit:
        return HEADER_BITS + 64 * (vector.end - vector.rem)
    start, stop = _bit_span(arena, vector, 0)
    rem_bits = 64 - leading_zeros(usage.transactions)
    return 1 + rem_bits + stop - start
