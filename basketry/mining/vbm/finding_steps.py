"""The search's steps for findings: score each set once its count is known."""

from math import log

from basketry.counting.holders import holders_of
from basketry.kernels.compiling import inlined, not_inlined
from basketry.mining.finding_scores import (
    STEPS_TAKEN,
    excess_to_beat,
    is_exhausted,
    min_excess_score,
    score_of,
    split_score,
)
from basketry.mining.matching import least_expectation, superset_could_pass
from basketry.mining.related_items import is_related_to_any
from basketry.mining.set_values import bound_extensions, branch_could_be_worth
from basketry.mining.vbm.occurrences import occurrences_of
from basketry.mining.vbm.projection import count_ranks
from basketry.mining.vbm.workspace import (
    HALT,
    OVER_BUDGET,
    Frame,
    Plan,
    Workspace,
    add_to_path,
    record_score,
    write_path,
)

# Bounds on money are eased by this share, so that rounding loses no finding.
_ROUNDING = 1e-9


@inlined
def min_count_for_finding(space: Workspace, frame: Frame) -> int:
    """No superset of a set of count n scores above n (N - c), where its commonest item has c."""
    least = min_excess_score(space.scorer, space.state[0].min_score)
    return -(-least // max(1, space.scorer.transactions - frame.max_item_count))


@not_inlined
def min_significant_count(space: Workspace, frame: Frame) -> int:
    """A count below which no extension of a set can pass the test."""
    scorer = space.scorer
    level = scorer.log_levels[len(scorer.required) + frame.length + 1]
    # The best p-value of a count n lies between (c / N) ** n and ((c - n) / N) ** n.
    enough = level / log(frame.max_item_count / scorer.transactions)
    if not 0 < enough < frame.max_item_count:
        return 0
    return int(level / log((frame.max_item_count - enough) / scorer.transactions)) + 1


@not_inlined
def score_finding(
    plan: Plan, space: Workspace, frame: Frame, rank: int, count: int, sibling: int
) -> bool:
    """Report the path with this item added, if it is a finding. True if a superset could be one.

    `sibling` is the count of that set without the path's last item.
    """
    scorer, min_score = space.scorer, space.state[0].min_score
    code, length = scorer.code_of[rank], len(scorer.required) + frame.length + 1
    level, least = scorer.log_levels[length], min_excess_score(scorer, min_score)
    scorer.steps[STEPS_TAKEN] += 1
    if is_exhausted(scorer):
        plan.shared[HALT] = OVER_BUDGET
    if length > 1 and scorer.within[code] != scorer.within[scorer.codes[0]]:
        return False
    commonest = max(frame.max_item_count, scorer.counts[code])
    # Upper bound for supersets: the commonest item occurs in every transaction of the other items.
    if not split_score(scorer, count, count, commonest, min_score, level):
        return False
    if is_related_to_any(scorer.added, code, scorer.codes[: length - 1]):
        return False
    # First try the two splits into one item and the rest whose counts are already known.
    if (
        frame.length + 1 >= plan.bounds.min_length
        and count * scorer.transactions - sibling * frame.last_count >= least
        and _could_reach_min_score(space, frame, rank, count)
        and split_score(scorer, count, frame.count, scorer.counts[code], min_score, level)
    ):
        scorer.codes[length - 1] = code
        score = score_of(scorer, scorer.codes[:length], count, min_score)
        _report(plan, space, frame, rank, count, score)
    # If an item can be left out without changing the count, every superset is redundant.
    return count < min(frame.count, sibling) and frame.length + 1 < plan.bounds.max_length


@inlined
def _could_reach_min_score(space: Workspace, frame: Frame, rank: int, count: int) -> bool:
    """Quick bounds on the money, and on the matched excess, of the path with this item added."""
    scorer, evidence, min_score = space.scorer, space.scorer.evidence, space.state[0].min_score
    code, to_beat = scorer.code_of[rank], excess_to_beat(scorer, min_score)
    if evidence.ranks_by_money and frame.length:
        mean_value = max(1, evidence.money.extension_values[rank]) / count
        to_beat = _money_to_beat(min_score) / mean_value
        if count - frame.count * scorer.counts[code] / scorer.transactions <= to_beat:
            return False
    if not evidence.is_matched:
        return True
    rest = scorer.codes[: len(scorer.required) + frame.length]
    return count - least_expectation(evidence.matcher, evidence.finder, rest, code) > to_beat


@inlined
def _money_to_beat(min_score: int) -> float:
    return (min_score - 1) * (1 - _ROUNDING)


@not_inlined
def superset_could_be_finding(space: Workspace, frame: Frame) -> bool:
    """The bounds that need more than the path's count. If True, its extensions can be scored."""
    scorer, evidence, min_score = space.scorer, space.scorer.evidence, space.state[0].min_score
    codes = scorer.codes[: len(scorer.required) + frame.length]
    if evidence.ranks_by_money:
        # Chance explains at least the commonest item's share of any superset's money.
        value = _money_to_beat(min_score) / (1 - frame.max_item_count / scorer.transactions)
        if not branch_could_be_worth(evidence.money, frame.length, codes[-1], value):
            return False
    if evidence.is_matched:
        least, level = excess_to_beat(scorer, min_score), scorer.log_levels[len(codes) + 1]
        if not superset_could_pass(evidence.matcher, evidence.finder, codes, least, level):
            return False
    if evidence.ranks_by_money:
        bound_extensions(evidence.money, codes, holders_of(evidence.finder, codes), frame.length)
    return True


@inlined
def record_last_item(space: Workspace, parent: Frame, frame: Frame) -> None:
    """Record the code and count of the item that was just added to the path."""
    scorer = space.scorer
    code = scorer.code_of[space.path[parent.length]]
    scorer.codes[len(scorer.required) + parent.length] = code
    frame.last_count = scorer.counts[code]
    frame.max_item_count = max(parent.max_item_count, frame.last_count)


@not_inlined
def score_substitutes(plan: Plan, space: Workspace, frame: Frame, rank: int) -> None:
    """Pair a first item with each commoner one, even if they never occur together."""
    scorer, state, counts = space.scorer, space.state[0], space.projection.counts[:rank]
    level = scorer.log_levels[2]
    # Upper bound: a pair with a count of 0 whose other item is the commonest.
    if is_exhausted(scorer) or not split_score(
        scorer, 0, frame.count, plan.counts[0], state.min_score, level
    ):
        return
    count_ranks(plan.items, occurrences_of(plan.occurrences, rank), rank, space.projection)
    pair = scorer.codes[:2]
    pair[0] = scorer.code_of[rank]
    for other in range(rank):
        count, pair[1] = int(counts[other]), scorer.code_of[other]
        if not split_score(scorer, 0, frame.count, plan.counts[other], state.min_score, level):
            break
        is_wanted = count >= plan.bounds.min_count
        for code in scorer.required:
            is_wanted &= code in (pair[0], pair[1])
        if is_wanted and split_score(
            scorer, count, frame.count, plan.counts[other], state.min_score, level
        ):
            _report(
                plan, space, frame, other, count, score_of(scorer, pair, count, state.min_score)
            )
    counts[:] = 0


@inlined
def _report(plan: Plan, space: Workspace, frame: Frame, rank: int, count: int, score: int) -> None:
    if score:
        add_to_path(space, frame, rank)
        write_path(plan, space, frame.length, count)
        frame.length -= 1
        record_score(plan, space, score)
