"""The paper's hash, NHA: the rank of a k-subset of n items in lexicographic order."""

import numpy as np

from basketry.arrays import Int32s, Int64s
from basketry.kernels.compiling import inlined, kernel
from basketry.mining.rows import RankedRows


def binomials(items: int, length: int) -> Int64s:
    """`[k, n]` is C(n, k), up to these bounds."""
    table = np.zeros((length + 1, items + 1), np.int64)
    table[0] = 1
    for taken in range(1, length + 1):
        np.cumsum(table[taken - 1, :-1], out=table[taken, 1:])
    return table


@inlined
def perfect_hash(subset: Int32s, choose: Int64s) -> int:
    """Equations 6 and 7, with each sum in closed form: the last slot minus the later subsets."""
    items, length = choose.shape[1] - 1, len(subset)
    slot = choose[length, items] - 1
    for position, item in enumerate(subset):
        slot -= choose[length - position, items - 1 - item]
    return int(slot)


@kernel
def hash_sets(sets: Int32s, choose: Int64s, slots: Int64s) -> None:
    for number, subset in enumerate(sets):
        slots[number] = perfect_hash(subset, choose)


def unhash(slots: Int64s, choose: Int64s) -> Int32s:
    """The subset in each slot, one to a row."""
    length, items = choose.shape[0] - 1, choose.shape[1] - 1
    sets = np.empty((len(slots), length), np.int32)
    later = choose[length, items] - 1 - slots
    for position in range(length):
        sizes = choose[length - position]
        after = np.searchsorted(sizes, later, side="right") - 1
        sets[:, position] = items - 1 - after
        later = later - sizes[after]
    return sets


@kernel
def hash_subsets(
    rows: RankedRows,
    choose: Int64s,
    firsts: tuple[int, int],
    slots: Int64s,
    weights: Int32s,
    work: Int32s,
) -> int:
    """Hash each row's k-subsets whose first item is in `firsts`. Returns how many there are."""
    length = choose.shape[0] - 1
    positions, subset = work[:length], work[length:]
    hashed = 0
    for row in range(len(rows.starts)):
        items = rows.items[rows.starts[row] : rows.stops[row]]
        depth, positions[0] = 0, -1
        while depth >= 0:
            positions[depth] += 1
            if positions[depth] > len(items) - length + depth:
                depth -= 1
                continue
            subset[depth] = items[positions[depth]]
            if not firsts[0] <= subset[0] < firsts[1]:
                continue
            if depth + 1 < length:
                depth += 1
                positions[depth] = positions[depth - 1]
                continue
            # Subsets that differ only in their last item have consecutive hashes.
            offset = perfect_hash(subset, choose) - subset[depth]
            for item in items[positions[depth] :]:
                slots[hashed], weights[hashed] = offset + item, rows.weights[row]
                hashed += 1
            depth -= 1
    return hashed
