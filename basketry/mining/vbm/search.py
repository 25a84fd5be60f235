"""The depth-first search (V.C), for every target."""

import numpy as np

from basketry.kernels.compiling import inlined, kernel, not_inlined
from basketry.kernels.intrinsics.scalars import fetch_add
from basketry.mining.tree import FINDINGS, FREQUENT, GENERATORS, MAXIMAL, SUBSTITUTES
from basketry.mining.vbm.equivalence_classes import (
    intersect_class,
    needs_witnesses,
    project_class,
    scan_rows_if_quicker,
)
from basketry.mining.vbm.finding_steps import (
    min_count_for_finding,
    record_last_item,
    score_finding,
    score_substitutes,
    superset_could_be_finding,
)
from basketry.mining.vbm.reduction import WORD_BITS, join_words
from basketry.mining.vbm.vectors import HEADER_BITS, intersect, joint_count, size_in_bits
from basketry.mining.vbm.workspace import (
    FOUND,
    HALT,
    MIN_SCORE,
    NEXT_TASK,
    OVER_BUDGET,
    Frame,
    Plan,
    Workspace,
    add_found,
    add_to_path,
    min_count_for_length,
    repeat_siblings,
    report,
)


@kernel
def search_tasks(plan: Plan, space: Workspace, node_offset: int) -> None:
    """Take tasks until none is left. Several threads can share a plan."""
    state, root = space.state[0], space.frames[0]
    # The root is the empty set. As published, its class is every item, over all the rows.
    root.count, root.arena_top = plan.transactions, space.arena.usage[0].top
    root.witness_stop = len(plan.counts)
    state.min_score = plan.bounds.min_score
    for position, code in enumerate(space.scorer.required):
        space.scorer.codes[position] = code
        root.max_item_count = max(root.max_item_count, space.scorer.counts[code])
    while not plan.shared[HALT]:
        task = fetch_add(plan.shared, NEXT_TASK, 1)
        if task >= len(plan.tasks):
            return
        # With `top`, the commonest items go first, since they raise the minimum score soonest.
        # Otherwise they go last: their tasks are the smallest, so the threads finish together.
        task = task if plan.bounds.top else len(plan.tasks) - 1 - task
        plan.branches[task, 0], found_before = node_offset + state.nodes, state.found
        _search_from(plan, space, plan.tasks[task])
        plan.branches[task, 1], found = node_offset + state.nodes, state.found - found_before
        if fetch_add(plan.shared, FOUND, found) + found > plan.bounds.budget:
            plan.shared[HALT] = OVER_BUDGET


@inlined
def _search_from(plan: Plan, space: Workspace, rank: int) -> None:
    root = space.frames[0]
    root.cursor, root.stop = rank, rank + 1
    depth = 0
    while depth >= 0 and not plan.shared[HALT]:
        parent = space.frames[depth]
        if parent.cursor == parent.stop:
            depth -= 1
            continue
        parent.cursor += 1
        if _visit(plan, space, depth, parent.cursor - 1):
            depth += 1


@inlined
def _visit(plan: Plan, space: Workspace, depth: int, index: int) -> bool:
    """Extend the itemset at `depth` by a member of its class. True to search below it."""
    bounds, state = plan.bounds, space.state[0]
    parent, frame = space.frames[depth], space.frames[depth + 1]
    projects = depth == 0 and not plan.as_published
    frame.length, frame.first, frame.stop = parent.length, 0, 0
    state.min_score = max(state.min_score, plan.shared[MIN_SCORE])
    if bounds.target == FINDINGS and depth == 0:
        can_extend = score_finding(plan, space, parent, index, plan.counts[index], parent.count)
        if not can_extend or index < space.scorer.first_follower:
            return False
    if projects:
        # The item is in every projected row, so its vector needs no data.
        add_to_path(space, frame, index)
        frame.count, bits = plan.counts[index], HEADER_BITS
    else:
        member = space.members[np.uint64(index)]
        add_to_path(space, frame, space.projection.ranks[np.uint64(member.item)])
        frame.count, space.covers[np.uint64(index)] = member.count, 0
        bits = WORD_BITS if parent.is_reduced else size_in_bits(space.arena, member)
    if bounds.target == SUBSTITUTES:
        score_substitutes(plan, space, frame, index)
        return False
    if bounds.top and _is_below_min_score(plan, space, parent, frame):
        return False

    # A perfect extension has the same subtree as its earlier siblings, so that is not searched.
    longest = frame.length + index - parent.first
    repeats_siblings = (
        frame.count == parent.count
        and bounds.target == FREQUENT
        and depth > 0
        and bounds.min_length <= parent.length
        and longest <= bounds.max_length
        and not bounds.top
    )
    if repeats_siblings:
        repeat_siblings(plan, space, parent, frame)
    state.reached += 1
    state.bits += bits
    if repeats_siblings or longest < bounds.min_length:
        return False

    # A generator's count is below its subsets', so one at the threshold has no extension.
    extends = bounds.target != GENERATORS or frame.count > bounds.min_count
    extends &= index > parent.first and depth + 1 < bounds.max_length
    extends = extends and (bounds.target != FINDINGS or superset_could_be_finding(space, frame))
    if extends or needs_witnesses(plan):
        if projects:
            has_class = project_class(plan, space, index, frame)
        else:
            has_class = intersect_class(plan, space, parent, index, frame)
        if not has_class:
            return False
    descends = _report_for_target(plan, space, depth + 1, frame)
    frame.cursor, frame.arena_top = frame.first, space.arena.usage[0].top
    frame.found_before, frame.reached_before = state.found, state.reached
    frame.bits_before = state.bits
    return descends and frame.first < frame.stop


@inlined
def _is_below_min_score(plan: Plan, space: Workspace, parent: Frame, frame: Frame) -> bool:
    """Whether the minimum score has risen past this set and its supersets since it was counted."""
    if plan.bounds.target == FINDINGS:
        record_last_item(space, parent, frame)
        return frame.count < min_count_for_finding(space, frame)
    return frame.count < min_count_for_length(plan, space, frame.length)


@inlined
def _report_for_target(plan: Plan, space: Workspace, depth: int, frame: Frame) -> bool:
    """Report an itemset whose class is known, if the target wants it. True to search below it."""
    bounds = plan.bounds
    if bounds.target == FINDINGS:
        return True
    if plan.only_count:
        space.tally[depth, frame.length - depth] += 1
        add_found(plan, space, 1)
        return True
    if bounds.target != MAXIMAL:
        report(plan, space, frame.length, frame.count)
    elif frame.length <= bounds.max_length and _look_ahead(plan, space, frame):
        return False
    return frame.length < bounds.max_length


@inlined
def _look_ahead(plan: Plan, space: Workspace, frame: Frame) -> bool:
    """Whether the itemset plus its whole class is frequent. If so, only that can be maximal."""
    if frame.first == frame.stop:
        count, is_maximal = frame.count, frame.stop == frame.witness_stop
    elif frame.is_reduced:
        count, is_maximal = join_words(space, frame, plan.bounds.min_count)
    else:
        count, is_maximal = _join_vectors(plan, space, frame)
    if is_maximal:
        for member in space.members[frame.first : frame.stop]:
            add_to_path(space, frame, space.projection.ranks[member.item])
        report(plan, space, frame.length, count)
    return count >= plan.bounds.min_count


@not_inlined
def _join_vectors(plan: Plan, space: Workspace, frame: Frame) -> tuple[int, bool]:
    """As `join_words`, but it stops at the first count that is too low."""
    members, min_count, spare = space.members, plan.bounds.min_count, frame.witness_stop
    joined, previous = members[spare], members[spare + 1]
    members[spare], top = members[frame.stop - 1], space.arena.usage[0].top
    for index in range(frame.stop - 2, frame.first - 1, -1):
        count = joint_count(space.arena, joined, members[index])
        if count < min_count:
            space.arena.usage[0].top = top
            return count, False
        members[spare + 1] = joined
        intersect(space.arena, previous, members[index], joined)
        joined.count = count

    witnesses = members[frame.stop : frame.witness_stop]
    scanned = scan_rows_if_quicker(plan, space, joined, len(witnesses))
    for witness in witnesses:
        if scanned:
            count = space.joint_counts[witness.item]
        else:
            count = joint_count(space.arena, joined, witness)
        if count >= min_count:
            return joined.count, False
    return joined.count, True
