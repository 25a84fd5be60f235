"""Closed and maximal sets and generators, told apart by comparing sets with their subsets."""

import numpy as np

from basketry.arrays import Flags, Int32s, Int64s, offsets_of
from basketry.counting import CountingData, count_sets
from basketry.data.baskets import Baskets
from basketry.kernels.compiling import kernel
from basketry.kernels.memory import thread_zeros
from basketry.kernels.set_index import NOT_FOUND, SetIndex, find, index_sets
from basketry.kernels.sets import Sets, items_of, without
from basketry.kernels.threads import in_threads, spans, threads_for
from basketry.mining.ordered_sets import OrderedSets
from basketry.mining.tree import GENERATORS, MAXIMAL


def condense(found: OrderedSets, target: int, is_required: Flags, threads: int) -> OrderedSets:
    """Keeps the sets of the target's kind. Subsets that lack a required item are not looked at.

    For closed and maximal sets, `found` must hold every frequent set one item longer than those
    to be checked; for generators, every generator one item shorter.
    """
    index, counts = index_sets(found.as_sets()), found.count_per_set()
    keep = np.ones(len(found), np.bool_)
    longest = int(found.lengths.max(initial=0))
    threads = threads_for(8 * len(index.sets.codes), threads)

    def reject_in(span: tuple[int, int]) -> None:
        _reject(index, counts, target, is_required, keep, thread_zeros(longest, np.int32), *span)

    in_threads(reject_in, spans(len(keep), 4 * threads), threads)
    return found.where(keep)


@kernel
def _reject(
    index: SetIndex,
    counts: Int32s,
    target: int,
    is_required: Flags,
    keep: Flags,
    buffer: Int32s,
    first: int,
    last: int,
) -> None:
    for number in range(first, last):
        items = items_of(index.sets, number)
        for position, item in enumerate(items):
            if is_required[item]:
                continue
            subset = find(index, without(items, position, buffer))
            if target == GENERATORS:
                keep[number] &= subset != NOT_FOUND and counts[subset] > counts[number]
            elif subset != NOT_FOUND and (target == MAXIMAL or counts[subset] == counts[number]):
                keep[subset] = False


def keep_true_generators(
    found: OrderedSets, baskets: Baskets, items: Int64s, is_required: Flags, threads: int
) -> OrderedSets:
    """The sets whose count rises when any required item is left out. Code `c` is `items[c]`."""
    sets, counts, data = found.as_sets(), found.count_per_set(), CountingData(baskets, items)
    lengths = np.diff(sets.offsets) - 1
    longer = lengths > 0
    keep = longer | (counts < baskets.transactions)
    for code in np.flatnonzero(is_required):
        subsets = Sets(offsets_of(lengths[longer]), sets.codes[sets.codes != code])
        keep[longer] &= count_sets(data, subsets, threads)[:, 0] > counts[longer]
    return found.where(keep)
