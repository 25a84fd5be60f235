"""Builds an itemset's equivalence class: the items that can extend it, with their vectors.

A single item's class comes from projecting the rows, and a longer set's from intersecting vectors.
"""

import numpy as np

from basketry.kernels.compiling import inlined, not_inlined
from basketry.kernels.constants import END
from basketry.kernels.intrinsics.scalars import popcount, trailing_zeros
from basketry.kernels.intrinsics.simd import BLOCK_WORDS
from basketry.mining.rows import mask_at_least
from basketry.mining.tree import CLOSED, FINDINGS, GENERATORS, MAXIMAL
from basketry.mining.vbm.bit_planes import build_vectors, count_items, lay_out
from basketry.mining.vbm.finding_steps import (
    min_count_for_finding,
    min_significant_count,
    score_finding,
)
from basketry.mining.vbm.occurrences import ROW_START, occurrences_of
from basketry.mining.vbm.projection import count_ranks, find_frequent, project_rows, set_number
from basketry.mining.vbm.reduction import (
    WORD_BITS,
    keep_witness_words,
    last_covering_word,
    reduce_class,
    select_sibling_words,
)
from basketry.mining.vbm.vectors import PADDING, Vector, intersect, joint_count
from basketry.mining.vbm.watching import last_watched_cover, select_possible_covers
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
        projection.ranks[state.items], space.watches[state.items].rows = other, 0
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
    frame.first, frame.witness_stop, frame.is_reduced = 0, state.items, False
    return True


@inlined
def _scan_is_quicker(plan: Plan, space: Workspace, vector: Vector, intersections: int) -> bool:
    """Whether one scan of a vector's rows beats this many intersections."""
    state, usage = space.state[0], space.arena.usage[0]
    cost = intersections * (_INTERSECTION_COST + usage.width // _WORDS_PER_COST)
    is_quicker = vector.count * state.scan_cost < cost * usage.transactions
    return not plan.as_published and (is_quicker or state.vectors < state.items)


@inlined
def scan_rows_if_quicker(plan: Plan, space: Workspace, vector: Vector, others: int) -> bool:
    """Fill `joint_counts` from the vector's rows, if that beats `others` intersections."""
    if not _scan_is_quicker(plan, space, vector, others):
        return False
    counts = space.joint_counts[: space.state[0].items if needs_witnesses(plan) else vector.item]
    count_items(space.projection.items, space.layout, space.arena, vector, counts, space.copies)
    return True


@inlined
def intersect_class(plan: Plan, space: Workspace, parent: Frame, index: int, frame: Frame) -> bool:
    """Build the class of `members[index]` (V.C, second step). False if its branch can be pruned."""
    member, siblings = space.members[np.uint64(index)], index - parent.first
    witnesses = parent.witness_stop - index - 1 if needs_witnesses(plan) else 0
    if not has_room(plan, parent.witness_stop + siblings + witnesses + 2, len(space.members)):
        return False
    scanned = not parent.is_reduced and scan_rows_if_quicker(
        plan, space, member, siblings + witnesses
    )
    if witnesses and _is_covered(plan, space, parent, index, scanned):
        return False

    min_count = _min_extension_count(plan, space, frame)
    if parent.is_reduced:
        selected = select_sibling_words(space, parent, index, min_count)
    else:
        if not scanned:
            _count_siblings(space, parent, index)
        top = parent.witness_stop
        selected = _select_frequent(space, parent, parent.first, index, min_count, top)
    _add_members(plan, space, parent, index, frame, selected)
    # A closed set that has no class is done with its witnesses.
    if witnesses and (frame.first < frame.stop or plan.bounds.target == MAXIMAL):
        _keep_witnesses(plan, space, parent, index, frame, min_count, scanned)
    return _make_vectors(plan, space, parent, member, frame)


@inlined
def _is_covered(plan: Plan, space: Workspace, parent: Frame, index: int, scanned: bool) -> bool:
    """Whether a later sibling or a witness is in all of a member's transactions.

    Then no set below the member is closed. Nor is any that it would extend, in the branches before
    that of its cover, so it is left out of their classes.
    """
    member, stop = space.members[np.uint64(index)], parent.witness_stop
    if parent.is_reduced:
        cover = last_covering_word(space, index, stop)
    elif _watches_rows(plan, space, scanned):
        cover = last_watched_cover(space, index, stop)
    else:
        if not scanned:
            _count_witnesses(space, index, stop)
        # The member itself comes first, since it has its own count.
        space.joint_counts[member.item] = member.count
        top = _select_frequent(space, parent, index, stop, member.count, stop)
        cover = space.sources[top - 1]
    space.covers[np.uint64(index)] = cover if cover > index else 0
    return cover > index


@inlined
def _watches_rows(plan: Plan, space: Workspace, scanned: bool) -> bool:
    is_long = space.arena.usage[0].width > BLOCK_WORDS
    return plan.bounds.target == CLOSED and is_long and not scanned


@inlined
def _count_witnesses(space: Workspace, index: int, stop: int) -> None:
    member = space.members[index]
    for witness in space.members[index + 1 : stop]:
        space.joint_counts[np.uint64(witness.item)] = joint_count(space.arena, member, witness)


@inlined
def _count_siblings(space: Workspace, parent: Frame, index: int) -> None:
    """Fill `joint_counts` in a loop of its own, so that the processor can overlap the counts."""
    member = space.members[index]
    for at in range(np.uint64(parent.first), np.uint64(index)):
        sibling = space.members[at]
        if space.covers[at] > index:
            count = 0
        elif max(member.count, sibling.count) == parent.count:
            # A perfect extension of the parent changes no count.
            count = min(member.count, sibling.count)
        else:
            count = joint_count(space.arena, member, sibling)
        space.joint_counts[np.uint64(sibling.item)] = count


@inlined
def _select_frequent(
    space: Workspace, parent: Frame, start: int, stop: int, min_count: int, top: int
) -> int:
    """Append to `sources[:top]` the indexes in a range whose joint counts reach `min_count`.

    Returns the new top.
    """
    for first in range(start, stop, WORD_BITS):
        if parent.first == 0:
            # In a single item's class, a member's index is its item.
            lanes = mask_at_least(space.joint_counts, first, stop, min(min_count, END))
        else:
            lanes = 0
            for at in range(min(stop, first + WORD_BITS) - 1, first - 1, -1):
                count = space.joint_counts[np.uint64(space.members[np.uint64(at)].item)]
                lanes = lanes << 1 | (count >= min_count)
        while lanes:
            space.sources[np.uint64(top)] = first + trailing_zeros(lanes)
            top, lanes = top + 1, lanes & (lanes - 1)
    return top


@inlined
def _add_members(
    plan: Plan, space: Workspace, parent: Frame, index: int, frame: Frame, selected: int
) -> None:
    """Make a class of the selected siblings. Only in a reduced class do they have vectors yet."""
    top = frame.first = parent.witness_stop
    for position in range(np.uint64(top), np.uint64(selected)):
        source = np.uint32(space.sources[position])
        sibling, word = space.members[source], space.words[np.uint64(index)] & space.words[source]
        item = np.uint64(sibling.item)
        count = popcount(word) if parent.is_reduced else space.joint_counts[item]
        if space.covers[source] > index:
            continue
        if count == frame.count and absorbs_perfect_extensions(plan):
            add_to_path(space, frame, space.projection.ranks[item])
        elif _joins_class(plan, space, frame, space.projection.ranks[item], count, sibling.count):
            member = space.members[np.uint64(top)]
            member.item, member.count = sibling.item, count
            space.words[np.uint64(top)], space.sources[np.uint64(top)] = word, source
            top += 1
    frame.stop = frame.witness_stop = top


@inlined
def _keep_witnesses(
    plan: Plan,
    space: Workspace,
    parent: Frame,
    index: int,
    frame: Frame,
    min_count: int,
    scanned: bool,
) -> None:
    """Keep those of the later siblings and the parent's witnesses that can still prove anything."""
    stop = parent.witness_stop
    if parent.is_reduced:
        keep_witness_words(space, parent, index, frame, min_count)
    elif _watches_rows(plan, space, scanned):
        frame.witness_stop = select_possible_covers(space, parent, index, frame)
    else:
        frame.witness_stop = _select_frequent(space, parent, index + 1, stop, min_count, frame.stop)


@inlined
def _make_vectors(
    plan: Plan, space: Workspace, parent: Frame, member: Vector, frame: Frame
) -> bool:
    """Give a member's class its vectors, by reduction or intersection. False if out of room."""
    usage, size = space.arena.usage[0], frame.stop - frame.first
    # The intersections that this class and the next level would need.
    intersections = size * (frame.witness_stop - frame.first + 1)
    frame.is_reduced = parent.is_reduced or (
        size > 0
        and member.count <= WORD_BITS
        and _scan_is_quicker(plan, space, member, intersections)
    )
    if frame.is_reduced:
        if not parent.is_reduced:
            reduce_class(space, member, frame)
        usage.built += size
        return True
    usage.top = parent.arena_top
    has_vectors = _arena_has_room(plan, space, 4 * size * usage.width)
    if size and has_vectors:
        _intersect_members(space, member, frame)
    return has_vectors


@inlined
def _intersect_members(space: Workspace, member: Vector, frame: Frame) -> None:
    for at in range(np.uint64(frame.first), np.uint64(frame.stop)):
        result, sibling = space.members[at], space.members[np.uint32(space.sources[at])]
        count = result.count
        if count < member.count and count < sibling.count:
            intersect(space.arena, member, sibling, result)
        else:
            # One vector is a subset of the other, so its data can be shared.
            space.members[at] = member if count == member.count else sibling
            result.item = sibling.item
    for at in range(np.uint64(frame.stop), np.uint64(frame.witness_stop)):
        space.members[at] = space.members[np.uint32(space.sources[at])]
