"""The input and output of both miners: bounds on the search, and a prefix tree of itemsets."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from basketry.arrays import Int32s, Int64s
from basketry.mining.summary import Compression

FREQUENT, CLOSED, MAXIMAL, GENERATORS, FINDINGS, SUBSTITUTES = range(6)
TARGETS = {"frequent": FREQUENT, "closed": CLOSED, "maximal": MAXIMAL, "generators": GENERATORS}

# The columns of a node.
NODE_COLUMNS = 3
LENGTH, ITEM, COUNT = range(NODE_COLUMNS)


class Bounds(NamedTuple):
    target: int
    min_count: int
    min_length: int
    max_length: int
    # The search gives up when it has found more itemsets than this.
    budget: int
    # If not 0, only this many sets with the highest scores are wanted, though more may be found.
    top: int = 0
    # The least score of a set. With `top`, it rises as the search goes.
    min_score: int = 0


def itemset_score(count: int, length: int) -> int:
    """Higher for the more frequent itemset, and then for the shorter."""
    return ((count + 1) << 31) - 1 - length


def count_for_score(score: int, length: int) -> int:
    """The least count that gives an itemset of this length such a score."""
    return (score + length) >> 31


class OverBudgetError(Exception):
    """The search passed its limit on itemsets, steps or time."""


@dataclass(frozen=True)
class Tree:
    """Nodes in preorder. A node's itemset is its parent's and one commoner item.

    Children go from the commonest item to the rarest, which fixes the order of ties whichever
    algorithm ran. A node with a count of 0 only leads to others. One with a negated count is a
    perfect extension: its subtree is not stored, being a copy of its earlier siblings' subtrees.
    `branches` has the (start, stop) in `nodes` of each child of the root, in order; what lies
    between them is unused.
    """

    nodes: Int32s
    branches: Int64s
    compression: Compression
    # With `top`, the `top`-th highest score, or 0 if fewer sets were found.
    last_score: int = 0


def new_nodes(length: int) -> Int32s:
    return np.empty((length, NODE_COLUMNS), np.int32)


def compression_summary(
    uncompressed: int, compressed: int, peak: int, **details: Any
) -> Compression:
    return Compression(
        uncompressed_bytes=uncompressed,
        compressed_bytes=compressed,
        percent_saved=round(100 * (1 - compressed / uncompressed), 2) if uncompressed else 0,
        peak_bytes=peak,
        **details,
    )
