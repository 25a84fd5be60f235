"""The state of a search: a plan that its threads share, and a workspace for each."""

from typing import NamedTuple

from workers.jit import Int32s, Int64s, inlined
from workers.mining.tree import COUNT, ITEM, LENGTH, Bounds
from workers.mining.vbm.layout import Layout
from workers.mining.vbm.occurrences import Occurrences
from workers.mining.vbm.projection import Projection
from workers.mining.vbm.vectors import Arena, Vector

# The places in `Plan.shared`.
NEXT_TASK, FOUND, HALT = range(3)
# The reasons to halt.
OVER_BUDGET, OUT_OF_SPACE, OUT_OF_TIME = range(1, 4)


class Plan(NamedTuple):
    bounds: Bounds
    as_published: bool
    # Tally the itemsets instead of listing them.
    only_count: bool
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
    # Witnesses are the items that the path has passed over and that are still frequent with it.
    # They show whether a set is closed or maximal.
    first_witness: int
    witness_stop: int
    # What to go back to before each member.
    members_top: int
    arena_top: int
    # Where things stood before its first child.
    nodes_before: int
    reached_before: int
    bits_before: int


class State:
    # Of the current projection: its items, those with a vector, and the cost of a walk over it.
    items: int
    vectors: int
    walk_cost: int
    # The nodes written, how much of the path they cover, and the itemsets among them.
    nodes: int
    written: int
    found: int
    # The bounds' cap on ties, which drops by one when the task has found their quota.
    tie_length: int
    ties: int
    # The frequent itemsets reached, and the size of their vectors.
    reached: int
    bits: int


class Workspace(NamedTuple):
    arena: Arena
    layout: Layout
    projection: Projection
    members: list[Vector]
    frames: list[Frame]
    state: list[State]
    # The current itemset's ranks.
    path: Int32s
    # Counts by item number, from a walk over a vector's rows.
    walked: Int32s
    nodes: Int32s
    # `tally[k, p]` counts the itemsets of k items that have p perfect extensions.
    tally: Int64s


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
def count_found(plan: Plan, space: Workspace, itemsets: int) -> None:
    space.state[0].found += itemsets
    if space.state[0].found > plan.bounds.budget:
        plan.shared[HALT] = OVER_BUDGET


@inlined
def report(plan: Plan, space: Workspace, length: int, count: int) -> None:
    """Write the path as an itemset, after any of its ancestors that are not written yet."""
    bounds, state = plan.bounds, space.state[0]
    if not bounds.min_length <= length <= bounds.max_length:
        return
    if count == bounds.min_count and length >= state.tie_length:
        if length > state.tie_length:
            return
        state.ties += 1
        state.tie_length -= state.ties == bounds.tie_quota
    if has_room(plan, state.nodes + length, len(space.nodes)):
        for position in range(state.written, length):
            node = space.nodes[state.nodes]
            node[LENGTH], node[ITEM], node[COUNT] = position + 1, space.path[position], 0
            state.nodes += 1
        space.nodes[state.nodes - 1, COUNT] = count
        state.written = length
        count_found(plan, space, 1)


@inlined
def repeat_siblings(plan: Plan, space: Workspace, parent: Frame, child: Frame) -> None:
    """Below a perfect extension, the tree of its earlier siblings stands again, one item longer."""
    state = space.state[0]
    siblings = space.nodes[parent.nodes_before : state.nodes]
    state.reached += state.reached - parent.reached_before
    state.bits += state.bits - parent.bits_before
    report(plan, space, child.length, child.count)
    count_found(plan, space, len(siblings))
    if not plan.shared[HALT] and has_room(plan, state.nodes + len(siblings), len(space.nodes)):
        copies = space.nodes[state.nodes :]
        for node in range(len(siblings)):
            copies[node, LENGTH] = siblings[node, LENGTH] + 1
            copies[node, ITEM], copies[node, COUNT] = siblings[node, ITEM], siblings[node, COUNT]
        state.nodes += len(siblings)
