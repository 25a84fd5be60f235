"""The search's steps for findings and substitutes: weigh each set as soon as its count is known."""

from math import log

from basketry.kernels.compiling import called, inlined
from basketry.mining.judging import TAKEN, is_exhausted, score_of, split_score
from basketry.mining.vbm.occurrences import occurrences_of
from basketry.mining.vbm.projection import count_ranks
from basketry.mining.vbm.workspace import (
    HALT,
    OVER_BUDGET,
    Frame,
    Plan,
    Workspace,
    add_to_path,
    enter_score,
    write_path,
)


@inlined
def least_for_findings(space: Workspace, frame: Frame) -> int:
    """No superset of a set of count n scores above n (N - c), where its commonest item has c."""
    return -(-space.state[0].bar // max(1, space.judge.transactions - frame.commonest))


@inlined
def least_significant(space: Workspace, frame: Frame) -> int:
    """A count below which no extension of a set can pass the test."""
    judge = space.judge
    level = judge.log_levels[len(judge.required) + frame.length + 1]
    # The best p-value of a count n lies between (c / N) ** n and ((c - n) / N) ** n.
    enough = level / log(frame.commonest / judge.transactions)
    if not 0 < enough < frame.commonest:
        return 0
    return int(level / log((frame.commonest - enough) / judge.transactions)) + 1


@inlined
def weigh(plan: Plan, space: Workspace, frame: Frame, rank: int, count: int, sibling: int) -> bool:
    """Report the path with this item added, if it is a finding. True if a superset could be one.

    `sibling` is the count of that set without the path's last item.
    """
    judge, bar = space.judge, space.state[0].bar
    code, length = judge.code_of[rank], len(judge.required) + frame.length + 1
    judge.steps[TAKEN] += 1
    if is_exhausted(judge):
        plan.shared[HALT] = OVER_BUDGET
    if length > 1 and judge.within[code] != judge.within[judge.codes[0]]:
        return False
    # At best, a superset is in every transaction of the rest, once the commonest item is split off.
    if not split_score(judge, count, count, max(frame.commonest, judge.counts[code]), bar, length):
        return False
    # Two splits have their counts at hand.
    if (
        frame.length + 1 >= plan.bounds.min_length
        and count * judge.transactions - sibling * frame.last_count >= bar
        and split_score(judge, count, frame.count, judge.counts[code], bar, length)
    ):
        judge.codes[length - 1] = code
        _report(plan, space, frame, rank, count, score_of(judge, judge.codes[:length], count, bar))
    # If an item can be left out without changing the count, every superset is redundant.
    return count < min(frame.count, sibling) and frame.length + 1 < plan.bounds.max_length


@inlined
def note_item(space: Workspace, parent: Frame, frame: Frame) -> None:
    """Take in the item that was just added to the path."""
    judge = space.judge
    code = judge.code_of[space.path[parent.length]]
    judge.codes[len(judge.required) + parent.length] = code
    frame.last_count = judge.counts[code]
    frame.commonest = max(parent.commonest, frame.last_count)


@called
def weigh_substitutes(plan: Plan, space: Workspace, frame: Frame, rank: int) -> None:
    """Pair a first item with each commoner one, also where the two never meet."""
    judge, state, counts = space.judge, space.state[0], space.projection.counts[:rank]
    # At best they never meet, and the rarer the other item is, the less that says.
    if is_exhausted(judge) or not split_score(judge, 0, frame.count, plan.counts[0], state.bar, 2):
        return
    count_ranks(plan.items, occurrences_of(plan.occurrences, rank), rank, space.projection)
    pair = judge.codes[:2]
    pair[0] = judge.code_of[rank]
    for other in range(rank):
        count, pair[1] = int(counts[other]), judge.code_of[other]
        if not split_score(judge, 0, frame.count, plan.counts[other], state.bar, 2):
            break
        is_wanted = count >= plan.bounds.min_count
        for code in judge.required:
            is_wanted &= code in (pair[0], pair[1])
        if is_wanted and split_score(judge, count, frame.count, plan.counts[other], state.bar, 2):
            _report(plan, space, frame, other, count, score_of(judge, pair, count, state.bar))
    counts[:] = 0


@inlined
def _report(plan: Plan, space: Workspace, frame: Frame, rank: int, count: int, score: int) -> None:
    if score:
        add_to_path(space, frame, rank)
        write_path(plan, space, frame.length, count)
        frame.length -= 1
        enter_score(plan, space, score)
