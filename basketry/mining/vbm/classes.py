"""Finding an itemset's class: by projection for a first item, by intersection below it."""

import numpy as np

from basketry.kernels.compiling import called, inlined
from basketry.kernels.constants import END
from basketry.mining.rows import next_at_least
from basketry.mining.tree import CLOSED, FINDINGS, GENERATORS, MAXIMAL
from basketry.mining.vbm.findings import least_for_findings, least_significant, weigh
from basketry.mining.vbm.layout import build_vectors, count_items, lay_out
from basketry.mining.vbm.occurrences import ROW_START, occurrences_of
from basketry.mining.vbm.projection import count_ranks, find_frequent, project_rows, set_number
from basketry.mining.vbm.vectors import PADDING, Vector, intersect, is_within, joint_count
from basketry.mining.vbm.workspace import Frame, Plan, Workspace, add_to_path, has_room, least_count

# Rough costs, where visiting an item of a row costs 1.
_ROW_COST = 10
_INTERSECTION_COST = 12
_WORDS_PER_COST = 6
_LONG_VECTOR = 64
_NEAREST_TWINS = 8


@inlined
def needs_witnesses(plan: Plan) -> bool:
    return plan.bounds.target == CLOSED or plan.bounds.target == MAXIMAL


@inlined
def _least_count(plan: Plan, space: Workspace, frame: Frame) -> int:
    """The count that an extension of this itemset needs."""
    if plan.bounds.target == FINDINGS:
        return max(
            plan.bounds.min_count, least_for_findings(space, frame), least_significant(space, frame)
        )
    least = least_count(plan, space, frame.length + 1)
    # A closed set must see its perfect extensions, even if they make it too long to be wanted.
    return min(least, frame.count) if plan.bounds.target == CLOSED else least


@inlined
def _joins_class(
    plan: Plan, space: Workspace, frame: Frame, rank: int, count: int, sibling: int
) -> bool:
    """Whether a frequent extension does. `sibling` is its count without the path's last item."""
    if plan.bounds.target == FINDINGS:
        return weigh(plan, space, frame, rank, count, sibling)
    return plan.bounds.target != GENERATORS or count < min(frame.count, sibling)


@inlined
def absorbs_perfect_extensions(plan: Plan) -> bool:
    """Whether an item in all of an itemset's transactions joins its path, and not its class."""
    return needs_witnesses(plan) or plan.only_count


@inlined
def _has_near_twin(plan: Plan, rank: int) -> bool:
    """Whether one of the next items is in just the same rows, as in one very long basket."""
    own = occurrences_of(plan.occurrences, rank)[:, ROW_START]
    for other in range(rank + 1, min(rank + 1 + _NEAREST_TWINS, len(plan.counts))):
        theirs, same = occurrences_of(plan.occurrences, other)[:, ROW_START], 0
        while same < min(len(own), len(theirs)) and own[same] == theirs[same]:
            same += 1
        if same == len(own):
            return True
    return False


@inlined
def _arena_has_room(plan: Plan, space: Workspace, words: int) -> bool:
    return has_room(plan, space.arena.usage[0].top + words + PADDING, len(space.arena.words))


@called
def project_class(plan: Plan, space: Workspace, rank: int, frame: Frame) -> bool:
    """Make the class of a first item. False if nothing is to be found from it."""
    if needs_witnesses(plan) and _has_near_twin(plan, rank):
        return False
    projection, state = space.projection, space.state[0]
    occurrences = occurrences_of(plan.occurrences, rank)
    below, least = END if needs_witnesses(plan) else rank, _least_count(plan, space, frame)
    size = count_ranks(plan.items, occurrences, below, projection)
    found = find_frequent(projection, size, below, least)

    state.items = frame.stop = 0
    is_closed = True
    for number, other in enumerate(projection.ranks[:found]):
        member, count = space.members[state.items], projection.frequent_counts[number]
        if count == frame.count and absorbs_perfect_extensions(plan):
            is_closed, stays = is_closed and other <= rank, False
            if other < rank:
                add_to_path(space, frame, other)
        else:
            stays = _joins_class(plan, space, frame, other, count, plan.counts[other])
        member.item, member.count = state.items, count
        projection.ranks[state.items] = other
        set_number(projection, other, state.items if stays else -1)
        state.items += stays
        frame.stop += stays and other < rank
    rows = entries = 0
    if is_closed and state.items:
        rows, entries = project_rows(projection, size)
    for other in projection.ranks[: state.items]:
        set_number(projection, other, -1)
    if not is_closed:
        return False

    lay_out(projection.starts[:rows], projection.weights[:rows], space.layout, space.arena)
    width = space.arena.usage[0].width
    # Vectors for witnesses that are mostly zeros would outgrow the rows: walk the rows instead.
    state.vectors = state.items if state.items * width <= 2 * entries else frame.stop
    state.walk_cost = entries + _ROW_COST * len(occurrences)
    if not _arena_has_room(plan, space, (state.vectors + 2 * frame.stop + 1) * width):
        return False
    build_vectors(projection.items, space.layout, space.arena, space.members[: state.vectors])
    frame.first, frame.first_witness = 0, frame.stop
    frame.witness_stop = frame.members_top = state.items
    return True


@inlined
def walk_if_quicker(plan: Plan, space: Workspace, vector: Vector, others: int) -> bool:
    """Count every item against a vector at once, if that beats intersecting it with `others`."""
    state, usage = space.state[0], space.arena.usage[0]
    cost = others * (_INTERSECTION_COST + usage.width // _WORDS_PER_COST)
    slower = vector.count * state.walk_cost >= cost * usage.transactions
    if plan.as_published or (slower and state.vectors == state.items):
        return False
    walked = space.joint_counts[: state.items if needs_witnesses(plan) else vector.item]
    count_items(space.projection.items, space.layout, space.arena, vector, walked, space.copies)
    return True


@inlined
def count_with(space: Workspace, vector: Vector, other: Vector, walked: bool) -> int:
    return (
        int(space.joint_counts[other.item]) if walked else joint_count(space.arena, vector, other)
    )


@inlined
def _count_siblings(space: Workspace, parent: Frame, index: int) -> None:
    """All are counted before any is judged, so that the processor can overlap the counting."""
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
    """Make the class of a member of the parent's (V.C, second step). False as above."""
    members, member, usage = space.members, space.members[index], space.arena.usage[0]
    siblings = index - parent.first
    passed = parent.stop - index - 1
    witnesses = passed + parent.witness_stop - parent.first_witness if needs_witnesses(plan) else 0
    top, usage.top = parent.members_top, parent.arena_top
    if not (
        has_room(plan, top + witnesses + siblings + 2, len(members))
        and _arena_has_room(plan, space, 4 * siblings * usage.width)
    ):
        return False
    walked = walk_if_quicker(plan, space, member, siblings + witnesses)
    least = _least_count(plan, space, frame)

    # In a first item's class, a member's place is its number, so a walk's counts can be skimmed.
    skims = walked and parent.first == 0

    frame.first_witness, witness = top, 0
    while witness < witnesses:
        if skims:
            witness = next_at_least(space.joint_counts[index + 1 :], witness, witnesses, least)
            if witness == witnesses:
                break
        at = index + 1 + witness if witness < passed else parent.first_witness + witness - passed
        other, witness = members[np.uint64(at)], witness + 1
        # A closed set asks only whether a witness covers it, which a long vector shows early on.
        if plan.bounds.target == CLOSED and usage.width > _LONG_VECTOR and not walked:
            covers, stays = is_within(space.arena, member, other), True
        else:
            count = count_with(space, member, other, walked)
            covers, stays = count == member.count, count >= least
        if covers:
            return False
        members[np.uint64(top)] = other
        top += stays
    frame.witness_stop = frame.first = top

    if not walked:
        _count_siblings(space, parent, index)
    at = parent.first
    while at < index:
        if skims:
            at = next_at_least(space.joint_counts, at, index, least)
            if at == index:
                break
        sibling, at = members[np.uint64(at)], at + 1
        count, rank = space.joint_counts[sibling.item], space.projection.ranks[sibling.item]
        if count < least or not _joins_class(plan, space, frame, rank, count, sibling.count):
            continue
        if count < member.count and count < sibling.count:
            intersect(space.arena, member, sibling, members[top])
        else:
            members[top] = member if count == member.count else sibling
        members[top].item, members[top].count = sibling.item, count
        top += 1
    frame.stop = frame.members_top = top
    return True
