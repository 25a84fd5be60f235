"""The state of a search: a plan that its threads share, and a workspace for each."""

from typing import NamedTuple

from basketry.arrays import Int32s, Int64s, Words
from basketry.kernels.compiling import inlined, not_inlined
from basketry.kernels.references import by_reference
from basketry.mining.finding_scores import FindingScorer
from basketry.mining.tree import (
    COUNT,
    FINDINGS,
    ITEM,
    LENGTH,
    Bounds,
    count_for_score,
    itemset_score,
)
from basketry.mining.vbm.bit_planes import Layout
from basketry.mining.vbm.occurrences import Occurrences
from basketry.mining.vbm.projection import Projection
from basketry.mining.vbm.vectors import Arena, Vector

# The indexes in `Plan.shared`.
SHARED_LENGTH = 4
NEXT_TASK, FOUND, HALT, MIN_SCORE = range(SHARED_LENGTH)
# The reasons to halt.
OVER_BUDGET, OUT_OF_SPACE, OUT_OF_TIME = range(1, 4)

_itemset_score, _count_for_score = inlined(itemset_score), inlined(count_for_score)


@by_reference
class Plan(NamedTuple):
    bounds: Bounds
    as_published: bool
    # Count the itemsets instead of listing them.
    only_count: bool
    transactions: int
    # The rows' items, each rank's count, and where it occurs.
    items: Int32s
    counts: Int64s
    occurrences: Occurrences
    # A task finds the itemsets whose rarest item has this rank, and notes where its nodes are.
    tasks: Int64s
    branches: Int64s
    shared: Int64s


class Frame:
    """An itemset on the search's path, and its class: the items that can extend it."""

    length: int
    count: int
    # The class is `members[first:stop]`. Each member is extended only by those before it.
    first: int
    cursor: int
    stop: int
    # The witnesses follow: the items that are frequent with the itemset but belong to other
    # branches. One of them can prove that a set is not closed, or not maximal.
    witness_stop: int
    # Whether the vectors of the class and the witnesses are in `words`, and not in the arena.
    is_reduced: int
    # The arena's top, which is restored before each member is visited.
    arena_top: int
    # The totals in `State` before its first child was visited.
    found_before: int
    reached_before: int
    bits_before: int
    # For findings: the counts of the set's last item and of its commonest.
    last_count: int
    max_item_count: int


class Watch:
    """A word of the vectors, and the rows in it that lack an item."""

    word: int
    rows: int


class State:
    # Of the current projection: its items, those with a vector, and the cost of scanning its rows.
    items: int
    vectors: int
    scan_cost: int
    # The nodes written, how much of the path they cover, and the itemsets among them.
    nodes: int
    written: int
    found: int
    # The lowest score that this thread still wants, and how many scores it holds.
    min_score: int
    scores: int
    # The frequent itemsets reached, and the size of their vectors.
    reached: int
    bits: int


@by_reference
class Workspace(NamedTuple):
    arena: Arena
    layout: Layout
    projection: Projection
    members: list[Vector]
    # Beside each member: its vector in a reduced class, and the index of the one it came from.
    words: Words
    sources: Int32s
    # Beside each visited member: the index of a later one that is in all its transactions, or 0.
    covers: Int32s
    frames: list[Frame]
    state: list[State]
    # The current itemset's ranks.
    path: Int32s
    # By item number: its count with the current itemset.
    joint_counts: Int32s
    # By item number: its word, while a class is being reduced.
    item_words: Words
    # By item number, for closed sets.
    watches: list[Watch]
    # A buffer for the rows that are being scanned.
    copies: Int32s
    nodes: Int32s
    # `tally[k, p]` counts the itemsets of k items that have p perfect extensions.
    tally: Int64s
    # The thread's best scores, with room for some more.
    scores: Int64s
    scorer: FindingScorer


@inlined
def has_room(plan: Plan, needed: int, available: int) -> bool:
    if needed > available:
        plan.shared[HALT] = OUT_OF_SPACE
    return needed <= available


@inlined
def add_to_path(space: Workspace, frame: Frame, rank: int) -> None:
    space.path[frame.length] = rank
    space.state[0].written = min(space.state[0].written, frame.length)
    frame.length += 1


@inlined
def add_found(plan: Plan, space: Workspace, itemsets: int) -> None:
    space.state[0].found += itemsets
    if space.state[0].found > plan.bounds.budget:
        plan.shared[HALT] = OVER_BUDGET


@inlined
def min_count_for_length(plan: Plan, space: Workspace, length: int) -> int:
    """The count that an itemset of this length, or a longer one, needs."""
    shortest = max(length, plan.bounds.min_length)
    return max(plan.bounds.min_count, _count_for_score(space.state[0].min_score, shortest))


@inlined
def report(plan: Plan, space: Workspace, length: int, count: int) -> None:
    """Write the path as an itemset, if it is within the bounds."""
    bounds, score = plan.bounds, _itemset_score(count, length)
    if bounds.min_length <= length <= bounds.max_length and score >= space.state[0].min_score:
        write_path(plan, space, length, count)
        if bounds.top:
            record_score(plan, space, score)


@inlined
def write_path(plan: Plan, space: Workspace, length: int, count: int) -> None:
    """Write the path's last node, after any of its ancestors that are not written yet."""
    state = space.state[0]
    if has_room(plan, state.nodes + length, len(space.nodes)):
        for position in range(state.written, length):
            node = space.nodes[state.nodes]
            node[LENGTH], node[ITEM], node[COUNT] = position + 1, space.path[position], 0
            state.nodes += 1
        space.nodes[state.nodes - 1, COUNT] = count
        state.written = length
        add_found(plan, space, 1)


@inlined
def record_score(plan: Plan, space: Workspace, score: int) -> None:
    """Store a score. When the buffer fills, raise the minimum to the `top`-th highest."""
    state, top = space.state[0], plan.bounds.top
    space.scores[state.scores] = score
    state.scores += 1
    if state.scores in (top, len(space.scores)):
        last, state.scores = _keep_best(space.scores[: state.scores], top), top
        plan.shared[MIN_SCORE] = max(plan.shared[MIN_SCORE], last)
        # A thread finds itemsets in tie-break order, so a later one needs a higher score.
        state.min_score = max(state.min_score, last + 1 if plan.bounds.target < FINDINGS else last)


@not_inlined
def _keep_best(scores: Int64s, top: int) -> int:
    """Move the `top` highest scores to the front, and return the lowest of them (quickselect)."""
    first, last = 0, len(scores) - 1
    while first < last:
        pivot, left, right = scores[(first + last) // 2], first, last
        while left <= right:
            while scores[left] > pivot:
                left += 1
            while scores[right] < pivot:
                right -= 1
            if left <= right:
                scores[left], scores[right] = scores[right], scores[left]
                left, right = left + 1, right - 1
        first = left if right < top - 1 else first
        last = right if top - 1 < left else last
    return int(scores[top - 1])


@inlined
def repeat_siblings(plan: Plan, space: Workspace, parent: Frame, child: Frame) -> None:
    """Write one node for a perfect extension and its subtree, a copy of its earlier siblings'."""
    state = space.state[0]
    state.reached += state.reached - parent.reached_before
    state.bits += state.bits - parent.bits_before
    add_found(plan, space, state.found - parent.found_before)
    write_path(plan, space, child.length, -child.count)
