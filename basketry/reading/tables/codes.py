"""Plain arrays of codes, in which 0 is the blank: grouping, renumbering and comparing them."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from basketry.arrays import Int32s, Int64s
from basketry.data.lines import Codes
from basketry.kernels.compiling import kernel
from basketry.kernels.intrinsics.scalars import unlikely
from basketry.kernels.threads import in_threads, spans, threads_for

_Element = TypeVar("_Element", bound=np.generic)

BLANK = 0


def enlarge(array: NDArray[_Element]) -> NDArray[_Element]:
    """Room that is never written takes no memory, so arrays can grow in large steps."""
    larger = np.empty(4 * len(array), array.dtype)
    larger[: len(array)] = array
    return larger


def group(groups: Int32s, least_groups: int = 0) -> tuple[Int64s, Int64s]:
    """The positions of group `g` are `order[offsets[g]:offsets[g + 1]]`, in ascending order."""
    offsets = np.concatenate([[0], np.cumsum(np.bincount(groups, minlength=least_groups))])
    order = np.empty(len(groups), np.int64)
    _order_by_group(groups, offsets[:-1].copy(), order)
    return offsets, order


def split_share(keys: Int32s, codes: Int32s) -> float:
    """The share of distinct keys whose rows differ in `codes`, leaving blanks aside."""
    seen = np.zeros(keys.max() + 1, np.int32)
    _mark_splits(keys, codes, seen)
    return int(np.count_nonzero(seen[1:] < 0)) / max(1, int(np.count_nonzero(seen[1:])))


@kernel
def _mark_splits(keys: Int32s, codes: Int32s, seen: Int32s) -> None:
    """`seen` takes each key's code, or -1 once it has had two."""
    for row, key in enumerate(keys):
        if codes[row] != BLANK and seen[np.uint32(key)] != codes[row]:
            seen[key] = -1 if seen[key] else codes[row]


def renumber(codes: Int32s, limit: int) -> tuple[Int32s, Int32s]:
    """Codes below `limit` counted from 1 as they first come, and each number's code. 0 stays."""
    numbers, firsts = np.empty(len(codes), np.int32), np.zeros(min(limit, len(codes)) + 1, np.int32)
    count = _renumber(codes, 0, np.zeros(limit, np.int32), numbers, firsts)
    return numbers, firsts[: count + 1]


def renumber_narrowly(blocks: Iterable[Int32s], length: int, limit: int) -> tuple[Codes, Int32s]:
    """`renumber` for blocks of this total length, into the narrowest type that holds them."""
    number_of, firsts = np.zeros(limit, np.int32), np.zeros(min(limit, length) + 1, np.int32)
    numbers: Codes = np.empty(0, np.int8)
    count = done = 0
    for block in blocks:
        own = np.empty_like(block)
        count = _renumber(block, count, number_of, own, firsts)
        if (kind := np.min_scalar_type(-count - 1)) != numbers.dtype or not done:
            numbers, earlier = np.empty(length, kind), numbers
            numbers[:done] = earlier[:done]
        numbers[done : done + len(own)] = own
        done += len(own)
    return numbers, firsts[: count + 1]


@kernel
def _renumber(codes: Int32s, count: int, number_of: Int32s, numbers: Int32s, firsts: Int32s) -> int:
    for at, code in enumerate(codes):
        if code and not number_of[np.uint32(code)]:
            count += 1
            number_of[code], firsts[count] = count, code
        numbers[at] = number_of[np.uint32(code)]
    return count


@kernel
def _order_by_group(groups: Int32s, next_places: Int64s, order: Int64s) -> None:
    for at, number in enumerate(groups):
        order[next_places[number]] = at
        next_places[number] += 1


def recode(cells: Int32s, codes: Int32s, threads: int = 1) -> None:
    """Replace each cell from 0 up by its entry in `codes`."""
    recode_each([(cells, codes)], threads)


def recode_each(batches: Sequence[tuple[Int32s, Int32s]], threads: int) -> None:
    """`recode` for pairs of cells and their codes."""
    shares = threads_for(sum(len(cells) for cells, _ in batches) // 4, threads)

    def recode_share(share: int) -> None:
        for cells, codes in batches:
            _recode(cells[slice(*spans(len(cells), shares)[share])], codes)

    in_threads(recode_share, range(shares), threads)


@kernel
def _recode(cells: Int32s, codes: Int32s) -> None:
    for at in range(len(cells)):
        if not unlikely(cells[at] < BLANK):
            cells[at] = codes[np.uint32(cells[at])]
