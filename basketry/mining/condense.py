"""Closed and maximal sets and generators, told apart by comparing sets with their subsets."""

import numpy as np

from basketry.arrays import Flags, Int32s, Int64s, offsets_of
from basketry.counting import Side, count_sets
from basketry.data.baskets import Baskets
from basketry.kernels.compiling import kernel
from basketry.kernels.item_lists import ItemLists
from basketry.kernels.memory import own_array
from basketry.kernels.set_index import NOT_FOUND, SetIndex, find, index_sets, items_of, without
from basketry.kernels.threads import in_threads, spans, threads_for
from basketry.mining.ordered_sets import OrderedSets
from basketry.mining.tree import GENERATORS, MAXIMAL


def condensed(found: OrderedSets, target: int, is_required: Flags, threads: int) -> OrderedSets:
    """Those of the target's kind. Subsets that lack a required item are not looked at.

    For closed and maximal sets, `found` must hold every frequent set one item longer than those
    to be judged; for generators, every generator one item shorter.
    """
    index = index_sets(found.as_sets())
    keep = np.ones(len(found), np.bool_)
    longest = int(found.lengths.max(initial=0))
    threads = threads_for(8 * len(index.sets.items), threads)
    in_threads(
        lambda span: _strike(index, target, is_required, keep, own_array(longest, np.int32), *span),
        spans(len(keep), 4 * threads),
        threads,
    )
    return found.where(keep)


@kernel
def _strike(
    index: SetIndex,
    target: int,
    is_required: Flags,
    keep: Flags,
    buffer: Int32s,
    first: int,
    last: int,
) -> None:
    counts = index.sets.counts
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


def needing_every_required(
    found: OrderedSets, baskets: Baskets, items: Int64s, is_required: Flags, threads: int
) -> OrderedSets:
    """The sets whose count rises when any required item is left out. `items` are the codes'."""
    sets, side = found.as_sets(), Side(baskets, items)
    lengths = np.diff(sets.offsets) - 1
    longer = lengths > 0
    keep = longer | (sets.counts < baskets.transactions)
    for code in np.flatnonzero(is_required):
        subsets = ItemLists(offsets_of(lengths[longer]), sets.items[sets.items != code])
        keep[longer] &= count_sets(side, subsets, threads)[:, 0] > sets.counts[longer]
    return found.where(keep)
