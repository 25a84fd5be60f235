"""Builds an itemset's equivalence class: the items that can extend it, with their vectors.

A single item's class comes from projecting the rows, and a longer set's from intersecting vectors.
"""

import numpy as np

from basketry.kernels.compiling import inlined, not_inlined
from basketry.kernels.constants import END
from basketry.mining.rows import next_at_least
from basketry.mining.tree import CLOSED, FINDINGS, GENERATORS, MAXIMAL
from basketry.mining.vbm.bit_planes import build_vectors, count_items, lay_out
from basketry.mining.vbm.finding_steps import (
    min_count_for_finding,
    min_significant_count,
    score_finding,
)
from basketry.mining.vbm.occurrences import ROW_START, occurrences_of
from basketry.mining.vbm.projection import count_ranks, find_frequent, project_rows, set_number
from basketry.mining.vbm.vectors import PADDING, Vector, intersect, is_subset, joint_count
from basketry.mining.vbm.workspace import (
    Frame,
    Plan,
    Workspace,
    add_to_path,
    has_room,
    min_count_for_length,
)

# Rough costs, where visiting an item of a row costs 1.
_ROW_COST = 10
_INTERSECTION_COST = 12
_WORDS_PER_COST = 6
_LONG_VECTOR_WORDS = 64
_NEIGHBOURS_COMPARED = 8


@inlined
def needs_witnesses(plan: Plan) -> bool:
    return plan.bounds.target == CLOSED or plan.bounds.target == MAXIMAL


@inlined
def _min_extension_count(plan: Plan, space: Workspace, frame: Frame) -> int:
    """The count that an extension of this itemset needs."""
    if plan.bounds.target == FINDINGS:
        return max(
            plan.bounds.min_count,
            min_count_for_finding(space, frame),
            min_significant_count(space, frame),
        )
    min_count = min_count_for_length(plan, space, frame.length + 1)
    # A closed set must see its perfect extensions, even if they make it too long to be wanted.
    return min(min_count, frame.count) if plan.bounds.target == CLOSED else min_count


@inlined
def _joins_class(
    plan: Plan, space: Workspace, frame: Frame, rank: int, count: int, sibling: int
) -> bool:
    """Whether to keep a frequent extension. `sibling` is its count without the last item."""
    if plan.bounds.target == FINDINGS:
        return score_finding(plan, space, frame, rank, count, sibling)
    return plan.bounds.target != GENERATORS or count < min(frame.count, sibling)


@inlined
def absorbs_perfect_extensions(plan: Plan) -> bool:
    """Whether an item in all of a set's transactions is added to the set, not to its class."""
    return needs_witnesses(plan) or plan.only_count


@inlined
def _rarer_item_has_same_rows(plan: Plan, rank: int) -> bool:
    """Check only the next few ranks. That is enough for the items of one very long basket."""
    ours = occurrences_of(plan.occurrences, rank)[:, ROW_START]
    for other in range(rank + 1, min(rank + 1 + _NEIGHBOURS_COMPARED, len(plan.counts))):
        theirs, same = occurrences_of(plan.occurrences, other)[:, ROW_START], 0
        while same < min(len(ours), len(theirs)) and ours[same] == theirs[same]:
            same += 1
        if same == len(ours):
            return True
    return False


@inlined
def _arena_has_room(plan: Plan, space: Workspace, words: int) -> bool:
    return has_room(plan, space.arena.usage[0].top + words + PADDING, len(space.arena.words))


@not_inlined
def project_class(plan: Plan, space: Workspace, rank: int, frame: Frame) -> bool:
    """Build a single item's class (V.C, first step). False if its branch can be pruned."""
    if needs_witnesses(plan) and _rarer_item_has_same_rows(plan, rank):
        return False
    projection, state = space.projection, space.state[0]
    occurrences = occurrences_of(plan.occurrences, rank)
    below = END if needs_witnesses(plan) else rank
    size = count_ranks(plan.items, occurrences, below, projection)
    found = find_frequent(projection, size, below, _min_extension_count(plan, space, frame))

    state.items = frame.stop = 0
    is_closed = True
    for number, other in enumerate(projection.ranks[:found]):
        member, count = space.members[state.items], projection.frequent_counts[number]
        if count == frame.count and absorbs_perfect_extensions(plan):
            is_closed, is_kept = is_closed and other <= rank, False
            if other < rank:
                add_to_path(space, frame, other)
        else:
            is_kept = _joins_class(plan, space, frame, other, count, plan.counts[other])
        member.item, member.count = state.items, count
        projection.ranks[state.items] = other
        set_number(projection, other, state.items if is_kept else -1)
        state.items += is_kept
        frame.stop += is_kept and other < rank
    rows = entries = 0
    if is_closed and state.items:
        rows, entries = project_rows(projection, size)
    for other in projection.ranks[: state.items]:
        set_number(projection, other, -1)
    if not is_closed:
        return False

    lay_out(projection.starts[:rows], projection.weights[:rows], space.layout, space.arena)
    width = space.arena.usage[0].width
    # Witnesses get no vectors if those would outgrow the rows. The rows are scanned instead.
    state.vectors = state.items if state.items * width <= 2 * entries else frame.stop
    state.scan_cost = entries + _ROW_COST * len(occurrences)
    if not _arena_has_room(plan, space, (state.vectors + 2 * frame.stop + 1) * width):
        return False
    build_vectors(projection.items, space.layout, space.arena, space.members[: state.vectors])
    frame.first, frame.first_witness = 0, frame.stop
    frame.witness_stop = frame.members_top = state.items
    return True


@inlined
def scan_rows_if_quicker(plan: Plan, space: Workspace, vector: Vector, others: int) -> bool:
    """Fill `joint_counts` from the vector's rows, if that beats `others` intersections."""
    state, usage = space.state[0], space.arena.usage[0]
    cost = others * (_INTERSECTION_COST + usage.width // _WORDS_PER_COST)
    is_slower = vector.count * state.scan_cost >= cost * usage.transactions
    if plan.as_published or (is_slower and state.vectors == state.items):
        return False
    counts = space.joint_counts[: state.items if needs_witnesses(plan) else vector.item]
    count_items(space.projection.items, space.layout, space.arena, vector, counts, space.copies)
    return True


@inlined
def count_with(space: Workspace, vector: Vector, other: Vector, scanned: bool) -> int:
    if scanned:
        return int(space.joint_counts[other.item])
    return joint_count(space.arena, vector, other)


@inlined
def _count_siblings(space: Workspace, parent: Frame, index: int) -> None:
    """Fill `joint_counts` in a loop of its own, so that the processor can overlap the counts."""
    member = space.members[index]
    for sibling in space.members[parent.first : index]:
        # A perfect extension of the parent changes no count.
        if max(member.count, sibling.count) == parent.count:
            count = min(member.count, sibling.count)
        else:
            count = joint_count(space.arena, member, sibling)
        space.joint_counts[np.uint64(sibling.item)] = count


@inlined
def intersect_class(plan: Plan, space: Workspace, parent: Frame, index: int, frame: Frame) -> bool:
    """Build the class of `members[index]` (V.C, second step). False if its branch can be pruned."""
    usage, siblings, witnesses = space.arena.usage[0], index - parent.first, 0
    if needs_witnesses(plan):
        witnesses = parent.stop - index - 1 + parent.witness_stop - parent.first_witness
    usage.top = parent.arena_top
    if not (
        has_room(plan, parent.members_top + witnesses + siblings + 2, len(space.members))
        and _arena_has_room(plan, space, 4 * siblings * usage.width)
    ):
        return False
    scanned = scan_rows_if_quicker(plan, space, space.members[index], siblings + witnesses)
    min_count = _min_extension_count(plan, space, frame)
    if not _keep_witnesses(plan, space, parent, index, frame, witnesses, min_count, scanned):
        return False
    if not scanned:
        _count_siblings(space, parent, index)
    _intersect_siblings(plan, space, parent, index, frame, min_count, scanned)
    return True


@inlined
def _keep_witnesses(
    plan: Plan,
    space: Workspace,
    parent: Frame,
    index: int,
    frame: Frame,
    witnesses: int,
    min_count: int,
    scanned: bool,
) -> bool:
    """Keep those of the later siblings and the parent's witnesses that are still frequent.

    False if one is in all of the itemset's transactions, so that nothing below is closed.
    """
    members, member, later = space.members, space.members[index], parent.stop - index - 1
    # A closed set needs only a subset test, which on long vectors is quicker than a count.
    is_long = space.arena.usage[0].width > _LONG_VECTOR_WORDS
    top, witness = parent.members_top, 0
    while witness < witnesses:
        # In a single item's class, a member's index is its item, so low counts can be skipped.
        if scanned and parent.first == 0:
            witness = next_at_least(space.joint_counts[index + 1 :], witness, witnesses, min_count)
            if witness == witnesses:
                break
        at = index + 1 + witness if witness < later else parent.first_witness + witness - later
        other, witness = members[np.uint64(at)], witness + 1
        if plan.bounds.target == CLOSED and is_long and not scanned:
            covers, is_kept = is_subset(space.arena, member, other), True
        else:
            count = count_with(space, member, other, scanned)
            covers, is_kept = count == member.count, count >= min_count
        if covers:
            return False
        members[np.uint64(top)] = other
        top += is_kept
    frame.first_witness, frame.witness_stop = parent.members_top, top
    return True


@inlined
def _intersect_siblings(
    plan: Plan,
    space: Workspace,
    parent: Frame,
    index: int,
    frame: Frame,
    min_count: int,
    scanned: bool,
) -> None:
    """Make a member of each earlier sibling that is frequent with `members[index]`."""
    members, member = space.members, space.members[index]
    at, top = parent.first, frame.witness_stop
    while at < index:
        if scanned and parent.first == 0:
            at = next_at_least(space.joint_counts, at, index, min_count)
            if at == index:
                break
        sibling, at = members[np.uint64(at)], at + 1
        count, rank = space.joint_counts[sibling.item], space.projection.ranks[sibling.item]
        if count < min_count or not _joins_class(plan, space, frame, rank, count, sibling.count):
            continue
        if count < member.count and count < sibling.count:
            intersect(space.arena, member, sibling, members[top])
        else:
            # One vector is a subset of the other, so its data can be shared.
            members[top] = member if count == member.count else sibling
        members[top].item, members[top].count = sibling.item, count
        top += 1
    frame.first, frame.stop, frame.members_top = frame.witness_stop, top, top
