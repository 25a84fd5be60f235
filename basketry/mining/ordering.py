"""Sorts a tree of itemsets into the result's order: count descending, then shorter first.

It is a counting sort, which writes each itemset straight to its final place.

A node with a negated count is a perfect extension: its subtree is a copy of its earlier siblings'
subtrees. The copies are counted by arithmetic, and visited only to be written.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from math import comb
from typing import NamedTuple

import numpy as np

from basketry.arrays import Int32s, Int64s, Words, offsets_of, ranges
from basketry.kernels.compiling import inlined, kernel
from basketry.kernels.intrinsics.arrays import LANES, insert_in_lanes, prefetch
from basketry.kernels.masks import MASK_ITEMS
from basketry.kernels.memory import thread_zeros
from basketry.kernels.threads import in_threads, threads_for
from basketry.mining.ordered_sets import OrderedSets
from basketry.mining.rows import BLOCK, sort_into
from basketry.mining.tree import COUNT, ITEM, LENGTH, Tree

# Each perfect extension doubles a node's itemsets, so no result has this many over one node.
_MOST_EXTENSIONS = 63
_BINOMIALS = np.array(
    [[comb(n, k) for k in range(_MOST_EXTENSIONS)] for n in range(_MOST_EXTENSIONS)]
)
# The sort has an entry for every possible count. Where those are more than this, and more than
# a few for each node, it is quicker to sort by the counts' ranks.
_FEW_COUNTS = 1 << 16
_COUNTS_PER_NODE = 4


class RequiredItems(NamedTuple):
    """The items that every set holds, and their count, or 0 if they are not an itemset to list."""

    codes: np.ndarray
    total: int


class _Buckets(NamedTuple):
    """A node's bucket is `first[top - count] + length`. Bucket 0 is the root's."""

    top: int
    first: Int64s


class _Output(NamedTuple):
    """Where a thread writes each bucket's sets: in `masks` or, if that is empty, in `codes`."""

    cursors: Int64s
    stops: Int64s
    codes: np.ndarray
    masks: Words


class _SortedRuns(NamedTuple):
    counts: Int32s
    lengths: Int64s
    sizes: Int64s


def sort_itemsets(
    tree: Tree, root: RequiredItems, code_of: np.ndarray, counts: range, threads: int
) -> OrderedSets:
    """`code_of` maps ranks to codes, and every node's count is within `counts`."""
    nodes, branches = tree.nodes, tree.branches
    if not _counts_are_sparse(counts, branches):
        return _counting_sort(nodes, branches, root, code_of, counts, threads)
    nodes, branches = _compact(nodes, branches)
    distinct = np.union1d(np.abs(nodes[:, COUNT]), [0, root.total]).astype(np.int32)
    # A count of 0 has rank 0, and a perfect extension keeps its sign.
    nodes[:, COUNT] = np.sign(nodes[:, COUNT]) * np.searchsorted(distinct, np.abs(nodes[:, COUNT]))
    root = root._replace(total=int(np.searchsorted(distinct, root.total)))
    sets = _counting_sort(nodes, branches, root, code_of, range(1, len(distinct)), threads)
    return replace(sets, counts=distinct[sets.counts])


def _counts_are_sparse(counts: range, branches: Int64s) -> bool:
    nodes = int((branches[:, 1] - branches[:, 0]).sum())
    return len(counts) > max(_FEW_COUNTS, _COUNTS_PER_NODE * nodes)


def _compact(nodes: Int32s, branches: Int64s) -> tuple[Int32s, Int64s]:
    """A copy of a tree, without the unused nodes between its branches."""
    sizes = branches[:, 1] - branches[:, 0]
    offsets = offsets_of(sizes)
    return nodes[ranges(branches[:, 0], sizes)], np.column_stack((offsets[:-1], offsets[1:]))


def _counting_sort(
    nodes: Int32s,
    branches: Int64s,
    root: RequiredItems,
    code_of: np.ndarray,
    counts: range,
    threads: int,
) -> OrderedSets:
    longest, itemsets = _measure_tree(nodes, branches, counts, threads)
    buckets = _Buckets(counts.stop, offsets_of(longest))
    parts = [branches[part] for part in _split_branches(itemsets, threads)]

    def for_each_part(work: Callable[[int], None]) -> None:
        in_threads(work, range(len(parts)), threads)

    sizes = np.zeros((len(parts), buckets.first[-1] + 1), np.int64)
    sizes[0, 0] = root.total > 0
    for_each_part(
        lambda part: _count_buckets(nodes, parts[part], buckets, sizes[part], _new_stack())
    )

    are_masks = bool(max(code_of.max(initial=0), root.codes.max(initial=0)) < MASK_ITEMS)
    runs = _SortedRuns(*(np.empty(sizes.shape[1], kind) for kind in (np.int32, np.int64, np.int64)))
    cursors = np.empty((len(parts) + 1, sizes.shape[1]), np.int64)
    used, total = _assign_offsets(
        buckets, root.total, len(root.codes), sizes, are_masks, cursors, runs
    )
    codes = np.empty(0 if are_masks else total, code_of.dtype)
    masks = np.empty(total if are_masks else 0, np.uint64)
    members = masks if are_masks else codes
    if root.total:
        members[: cursors[1, 0]] = _root_mask(root) if are_masks else root.codes
    stops = cursors[1:].copy()

    def write(part: int) -> None:
        output = _Output(cursors[part], stops[part], codes, masks)
        _write_sets(nodes, parts[part], buckets, code_of, output, _new_path(root, code_of))

    for_each_part(write)
    return OrderedSets(runs.counts[:used], runs.lengths[:used], runs.sizes[:used], members)


def count_itemsets(nodes: Int32s, branches: Int64s) -> int:
    # Only the counts' signs matter here, and measuring takes memory for every possible count.
    signed = nodes.copy()
    signed[:, COUNT] = np.sign(nodes[:, COUNT])
    return int(_measure_tree(signed, branches, range(1, 2), threads=1)[1].sum())


def _measure_tree(
    nodes: Int32s, branches: Int64s, counts: range, threads: int
) -> tuple[Int32s, Int64s]:
    """The longest itemset of each count, from the top down; and each branch's itemsets."""
    parts = _split_branches(branches[:, 1] - branches[:, 0], threads)
    longest = np.zeros((len(parts), len(counts) + 1), np.int32)
    itemsets = np.zeros(len(branches), np.int64)

    def measure_part(number: int) -> None:
        part = parts[number]
        _measure_branches(
            nodes, branches[part], counts.stop, longest[number], itemsets[part], _new_stack()
        )

    in_threads(measure_part, range(len(parts)), threads)
    return longest.max(axis=0), itemsets


def _new_stack() -> Int64s:
    return thread_zeros(_MOST_EXTENSIONS, np.int64)


def _split_branches(sizes: Int64s, threads: int) -> list[slice]:
    """Ranges of branches with about equal total sizes, one for each thread."""
    total = int(sizes.sum())
    if (threads := threads_for(4 * total, threads)) == 1:
        return [slice(None)]
    cuts = np.searchsorted(sizes.cumsum() - sizes / 2, np.arange(1, threads) * total / threads)
    return [slice(*span) for span in pairwise([0, *cuts, len(sizes)])]


class _CurrentSet(NamedTuple):
    """The current set's codes in the order of the tree, and its short ancestors' codes sorted."""

    root_length: int
    codes: Int32s
    # The ancestor of length k is at `k * LANES`.
    ancestors: np.ndarray
    # By length: the masks of the current set and its ancestors.
    masks: Words
    # By length in the tree: where the siblings of the current node of that length begin.
    first_siblings: Int64s
    # A stack of the `stop` to resume with after repeating a perfect extension's siblings.
    stops: Int64s


def _new_path(root: RequiredItems, code_of: np.ndarray) -> _CurrentSet:
    length = len(root.codes)
    codes = thread_zeros(length + len(code_of) + BLOCK, np.int32)
    ancestors = thread_zeros((length + LANES + 1) * LANES, code_of.dtype)
    codes[:length] = ancestors[length * LANES :][:length] = root.codes
    masks = thread_zeros(len(codes), np.uint64)
    masks[length] = _root_mask(root)
    return _CurrentSet(
        length, codes, ancestors, masks, thread_zeros(len(code_of) + 2, np.int64), _new_stack()
    )


def _root_mask(root: RequiredItems) -> int:
    return sum(1 << code for code in root.codes.tolist() if code < MASK_ITEMS)


@inlined
def _count_extensions(node: Int32s, lengths: Int64s, stacked: int) -> tuple[int, int]:
    """How many perfect extensions repeat a node, in a backward walk that stacks their lengths.

    Also returns the stack's new size.
    """
    while stacked and lengths[stacked - 1] > node[LENGTH]:
        stacked -= 1
    lengths[stacked] = node[LENGTH]
    return stacked, stacked + (node[COUNT] < 0)


@kernel
def _measure_branches(
    nodes: Int32s, branches: Int64s, top: int, longest: Int32s, itemsets: Int64s, stack: Int64s
) -> None:
    for branch in range(len(branches)):
        stacked = found = 0
        for node in nodes[branches[branch, 0] : branches[branch, 1]][::-1]:
            extensions, stacked = _count_extensions(node, stack, stacked)
            if node[COUNT]:
                place = np.uint64(top - abs(node[COUNT]))
                longest[place] = max(longest[place], node[LENGTH] + extensions)
                found += 1 << extensions
        itemsets[branch] = found


@inlined
def _bucket(buckets: _Buckets, count: int, length: int) -> np.uint64:
    return np.uint64(buckets.first[np.uint64(buckets.top - abs(count))] + length)


@kernel
def _count_buckets(
    nodes: Int32s, branches: Int64s, buckets: _Buckets, sizes: Int64s, stack: Int64s
) -> None:
    for branch in range(len(branches)):
        stacked = 0
        for node in nodes[branches[branch, 0] : branches[branch, 1]][::-1]:
            extensions, stacked = _count_extensions(node, stack, stacked)
            for taken in range(extensions + 1 if node[COUNT] else 0):
                bucket = _bucket(buckets, node[COUNT], node[LENGTH] + taken)
                sizes[bucket] += _BINOMIALS[extensions, taken]


@kernel
def _assign_offsets(
    buckets: _Buckets,
    root_count: int,
    root_length: int,
    sizes: Int64s,
    as_masks: bool,
    cursors: Int64s,
    runs: _SortedRuns,
) -> tuple[int, int]:
    """Finds where each part's share of a bucket starts, and where the last ends.

    Returns the number of runs, which are the buckets that are not empty, and the room they need.
    """
    used = at = count_index = 0
    for bucket in range(sizes.shape[1]):
        while buckets.first[count_index + 1] < bucket:
            count_index += 1
        length, size = root_length + bucket - buckets.first[count_index], 0
        for part in range(len(sizes)):
            cursors[part, bucket] = at
            at += sizes[part, bucket] * (1 if as_masks else length)
            size += sizes[part, bucket]
        cursors[len(sizes), bucket] = at
        runs.counts[used] = buckets.top - count_index if bucket else root_count
        runs.lengths[used], runs.sizes[used] = length, size
        used += size > 0
    return used, at


@kernel
def _write_sets(
    nodes: Int32s,
    branches: Int64s,
    buckets: _Buckets,
    code_of: np.ndarray,
    output: _Output,
    path: _CurrentSet,
) -> None:
    # With `as_masks` as a constant, each call compiles to a loop of its own.
    if len(output.masks):
        _write_branches(nodes, branches, buckets, code_of, output, path, True)
    else:
        _write_branches(nodes, branches, buckets, code_of, output, path, False)


@inlined
def _write_branches(
    nodes: Int32s,
    branches: Int64s,
    buckets: _Buckets,
    code_of: np.ndarray,
    output: _Output,
    path: _CurrentSet,
    as_masks: bool,
) -> None:
    for branch in range(len(branches)):
        index, stop, extensions = branches[branch, 0], branches[branch, 1], 0
        while index < stop or extensions:
            if index == stop:
                extensions -= 1
                index, stop = stop + 1, path.stops[extensions]
                continue
            node = nodes[np.uint64(index)]
            depth, count, code = node[LENGTH], node[COUNT], code_of[np.uint32(node[ITEM])]
            length = depth + extensions
            parent_length = path.root_length + length - 1
            if as_masks:
                mask = path.masks[np.uint64(parent_length)] | np.uint64(1) << np.uint64(code)
                path.masks[np.uint64(parent_length + 1)] = mask
            else:
                _extend_path(path, parent_length, code)
            if count:
                bucket = _bucket(buckets, count, length)
                at = output.cursors[bucket]
                output.cursors[bucket] = at + (1 if as_masks else parent_length + 1)
                if as_masks:
                    output.masks[np.uint64(at)] = mask
                else:
                    _write_codes(path, parent_length, code, output.codes, at, output.stops[bucket])
            if count < 0:
                path.stops[extensions] = stop
                index, stop = path.first_siblings[np.uint32(depth)], index
                extensions += 1
            else:
                index += 1
                path.first_siblings[np.uint32(depth + 1)] = index


@inlined
def _extend_path(path: _CurrentSet, parent_length: int, code: int) -> None:
    path.codes[np.uint64(parent_length)] = code
    if parent_length < LANES:
        parent = parent_length * LANES
        insert_in_lanes(path.ancestors, parent, parent_length, code, path.ancestors, parent + LANES)


@inlined
def _write_codes(
    path: _CurrentSet, parent_length: int, code: int, codes: np.ndarray, at: int, stop: int
) -> None:
    parent = parent_length * LANES
    prefetch(codes, at + 2 * LANES + parent_length)
    if parent_length >= LANES:
        sort_into(path.codes, parent_length + 1, codes[at:])
    elif at + LANES <= stop:
        # What spills over is overwritten by the bucket's next sets.
        insert_in_lanes(path.ancestors, parent, parent_length, code, codes, at)
    else:
        for position, sorted_code in enumerate(
            path.ancestors[parent + LANES :][: parent_length + 1]
        ):
            codes[at + position] = sorted_code
