"""A tree of itemsets put in the result's order: count descending, then shorter first.

It is a counting sort, which writes each itemset's items straight to their final place.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from app.domain.tables import CHUNK_ROWS
from workers.jit import Flags, Int32s, Int64s, inlined, kernel
from workers.mining.sets import Sets, list_column, offsets_of
from workers.mining.tree import COUNT, ITEM, LENGTH, Tree
from workers.threads import in_threads, threads_for

CODE_TYPES = (np.uint8, np.uint16, np.int32)


def code_type(names: int) -> type[np.integer]:
    return next(kind for kind in CODE_TYPES if names <= np.iinfo(kind).max + 1)


@dataclass(frozen=True)
class OrderedSets:
    """Runs of itemsets: run `i` has `sizes[i]` of them, all of one count and length."""

    counts: Int32s
    lengths: Int64s
    sizes: Int64s
    codes: np.ndarray

    def __len__(self) -> int:
        return int(self.sizes.sum())

    def as_sets(self) -> Sets:
        offsets = offsets_of(np.repeat(self.lengths, self.sizes))
        return Sets(offsets, self.codes.astype(np.int32), np.repeat(self.counts, self.sizes))

    def where(self, keep: Flags) -> "OrderedSets":
        sizes = np.diff(offsets_of(keep.astype(np.int64))[offsets_of(self.sizes)])
        codes = self.codes[np.repeat(keep, np.repeat(self.lengths, self.sizes))]
        return OrderedSets(self.counts, self.lengths, sizes, codes)

    def head(self, rows: int) -> "OrderedSets":
        sizes = np.diff(np.minimum(offsets_of(self.sizes), rows))
        return OrderedSets(self.counts, self.lengths, sizes, self.codes[: sizes @ self.lengths])

    def chunks(self) -> Iterator[pa.RecordBatch]:
        run_starts, used = offsets_of(self.sizes), 0
        for start in range(0, run_starts[-1], CHUNK_ROWS):
            sizes = np.diff(run_starts.clip(start, start + CHUNK_ROWS))
            offsets = offsets_of(np.repeat(self.lengths, sizes))
            items = list_column(offsets, self.codes[used : used + offsets[-1]])
            yield pa.record_batch({"items": items, "count": np.repeat(self.counts, sizes)})
            used += offsets[-1]


class Root(NamedTuple):
    """The items that every set holds, and their count, or 0 if they are not an itemset to list."""

    codes: np.ndarray
    total: int


class _Buckets(NamedTuple):
    """A node's bucket is `first[top - count] + length`."""

    top: int
    first: Int64s


def order(tree: Tree, root: Root, code_of: np.ndarray, counts: range, threads: int) -> OrderedSets:
    """`code_of` maps ranks to codes, and every node's count is within `counts`."""
    parts = _share_out(tree.branches, threads)
    top = counts.stop

    def for_each_part(work: Callable[[int], None]) -> None:
        in_threads(work, range(len(parts)), threads)

    longest = np.zeros((len(parts), len(counts) + 1), np.int32)
    for_each_part(lambda part: _find_longest(tree.nodes, parts[part], top, longest[part]))
    lengths_by_count = longest.max(axis=0)
    present = np.flatnonzero(lengths_by_count)
    widths = lengths_by_count[present]
    # Bucket 0 is the root's.
    buckets = _Buckets(top, np.empty(len(lengths_by_count), np.int64))
    buckets.first[present] = offsets_of(widths)[:-1]
    bucket_counts = np.append(root.total, np.repeat(top - present, widths)).astype(np.int32)
    lengths = np.arange(len(bucket_counts)) + len(root.codes)
    lengths[1:] -= np.repeat(buckets.first[present], widths)

    sizes = np.zeros((len(parts), len(lengths)), np.int64)
    sizes[0, 0] = root.total > 0
    for_each_part(lambda part: _count_buckets(tree.nodes, parts[part], buckets, sizes[part]))
    total_sizes = sizes.sum(axis=0)
    # The root's items come first even when it is not listed, as other sets are built from them.
    total_sizes[0] = 1
    starts = offsets_of(total_sizes * lengths)
    cursors = starts[:-1] + (sizes.cumsum(axis=0) - sizes) * lengths
    codes = np.empty(starts[-1], code_of.dtype)
    codes[: len(root.codes)] = root.codes
    depth = len(code_of) + 1
    for_each_part(
        lambda part: _write_sets(
            tree.nodes, parts[part], buckets, cursors[part], code_of, codes, _path(root, depth)
        )
    )
    total_sizes[0] = sizes[0, 0]
    used = np.flatnonzero(total_sizes)
    listed = codes if root.total else codes[len(root.codes) :]
    return OrderedSets(bucket_counts[used], lengths[used], total_sizes[used], listed)


def _share_out(branches: Int64s, threads: int) -> list[Int64s]:
    """Runs of branches with about as many nodes each."""
    sizes = branches[:, 1] - branches[:, 0]
    total = int(sizes.sum())
    threads = threads_for(8 * total, threads)
    cuts = np.searchsorted(sizes.cumsum() - sizes / 2, np.arange(1, threads) * total / threads)
    return [branches[start:stop] for start, stop in pairwise([0, *cuts, len(branches)])]


class _Path(NamedTuple):
    """By length: the node's code, and the start and length of the last set written on the way."""

    root_length: int
    codes: Int64s
    written_at: Int64s
    written_length: Int64s


def _path(root: Root, depth: int) -> _Path:
    return _Path(len(root.codes), *(np.zeros(depth, np.int64) for _ in range(3)))


@kernel
def _find_longest(nodes: Int32s, branches: Int64s, top: int, longest: Int32s) -> None:
    for branch in range(len(branches)):
        for node in nodes[branches[branch, 0] : branches[branch, 1]]:
            if node[COUNT] and node[LENGTH] > longest[np.uint64(top - node[COUNT])]:
                longest[top - node[COUNT]] = node[LENGTH]


@inlined
def _bucket(buckets: _Buckets, node: Int32s) -> np.uint64:
    return np.uint64(buckets.first[np.uint64(buckets.top - node[COUNT])] + node[LENGTH])


@kernel
def _count_buckets(nodes: Int32s, branches: Int64s, buckets: _Buckets, sizes: Int64s) -> None:
    for branch in range(len(branches)):
        for node in nodes[branches[branch, 0] : branches[branch, 1]]:
            if node[COUNT]:
                sizes[_bucket(buckets, node)] += 1


@inlined
def _insert(codes: np.ndarray, source: int, length: int, code: int, target: int) -> None:
    """Copy a sorted set with one more code in it. Source and target may be the same."""
    for position in range(length):
        other = np.int64(codes[np.uint64(source + position)])
        codes[np.uint64(target + position)] = min(other, code)
        code = max(other, code)
    codes[np.uint64(target + length)] = code


@kernel
def _write_sets(
    nodes: Int32s,
    branches: Int64s,
    buckets: _Buckets,
    cursors: Int64s,
    code_of: np.ndarray,
    codes: np.ndarray,
    path: _Path,
) -> None:
    for branch in range(len(branches)):
        for node in nodes[branches[branch, 0] : branches[branch, 1]]:
            length = np.uint32(node[LENGTH])
            parent = np.uint32(length - 1)
            path.codes[length] = code_of[np.uint32(node[ITEM])]
            at, written = path.written_at[parent], path.written_length[parent]
            if node[COUNT]:
                bucket = _bucket(buckets, node)
                target = cursors[bucket]
                cursors[bucket] += path.root_length + length
                while written < length:
                    code = path.codes[np.uint64(written + 1)]
                    _insert(codes, at, path.root_length + written, code, target)
                    at, written = target, written + 1
            path.written_at[length], path.written_length[length] = at, written
