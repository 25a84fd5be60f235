"""Whether a set is a finding: productive and non-redundant (G. Webb), and beyond matched chance.

A *split* of a set is two non-empty parts. A set's *excess* is its count less the most that chance
gives. Its *score* is a whole number to rank it by: the excess times the transactions, or else the
money of that excess, rounded up.
"""

from functools import cache
from math import ceil
from typing import NamedTuple

import numpy as np

from basketry.arrays import Flags, Floats, Int32s, Int64s
from basketry.chance.fisher import is_significant
from basketry.counting.holders import holders_of
from basketry.data.added_items import AddedItems
from basketry.kernels.compiling import inlined, kernel, not_inlined, returns_view
from basketry.kernels.references import by_reference
from basketry.kernels.sets import Sets, items_of, without
from basketry.mining.customers import design_effect
from basketry.mining.database import NO_GROUP
from basketry.mining.evidence import Evidence, no_evidence
from basketry.mining.matching import count_whole, matched_excess
from basketry.mining.related_items import NO_ADDED_ITEMS, may_be_finding
from basketry.mining.set_values import value_of
from basketry.mining.subset_counts import SubsetCounter, count_of, new_counters

# The positions in `FindingScorer.steps`. Lowering STEPS_ALLOWED stops the work.
STEPS_TAKEN, STEPS_ALLOWED = range(2)
# The whole numbers that `score_sets` fills.
SCORE_COLUMNS = 3
SCORE, CONSEQUENT, ANTECEDENT_COUNT = range(SCORE_COLUMNS)
# Its other numbers: the excess, and what the score was rounded from.
STRENGTH_COLUMNS = 2
EXCESS, UNROUNDED_SCORE = range(STRENGTH_COLUMNS)
# A float that is this little above a whole number is that number.
_ROUNDING = 1e-6
# No budget reaches this many splits.
_MAX_SPLIT_BITS = 62
_MAX_SCORE = 1 << 62


@by_reference
class FindingScorer(NamedTuple):
    """A code is an item of the baskets. Counts are of the whole selection."""

    transactions: int
    # For pairs that avoid each other, the excess is how far the count falls short of chance.
    is_negative: bool
    # By length: the logarithm of the greatest p-value that passes.
    log_levels: Floats
    # By rank.
    code_of: Int32s
    # The items that every finding holds.
    required: Int32s
    # By code. No other item of a set may be in its consequent's `across` group.
    counts: Int64s
    may_follow: Flags
    across: Int64s
    within: Int64s
    added: AddedItems
    # The first rank from which a set can have a consequent.
    first_follower: int
    # Of a set's rule.
    min_confidence: float
    min_lift: float
    # The rest are private to one thread.
    evidence: Evidence
    counter: SubsetCounter
    steps: Int64s
    codes: Int32s
    part: Int32s
    # By position in the set: its count without that item.
    counts_without: Int64s
    # Of the last set that had a score.
    strengths: Floats


@cache
def no_scorer() -> FindingScorer:
    """A placeholder for searches without findings, so that they share one compiled kernel."""
    codes, numbers, flags = np.empty(0, np.int32), np.empty(0, np.int64), np.empty(0, np.bool_)
    [counter] = new_counters(None, numbers, None, 1)
    return FindingScorer(
        transactions=0,
        is_negative=False,
        log_levels=np.empty(0),
        code_of=codes,
        required=codes,
        counts=numbers,
        may_follow=flags,
        across=numbers,
        within=numbers,
        added=NO_ADDED_ITEMS,
        first_follower=0,
        min_confidence=0.0,
        min_lift=0.0,
        evidence=no_evidence(),
        counter=counter,
        steps=numbers,
        codes=codes,
        part=codes,
        counts_without=numbers,
        strengths=np.empty(0),
    )


@inlined
def is_exhausted(scorer: FindingScorer) -> bool:
    return bool(scorer.steps[STEPS_TAKEN] > scorer.steps[STEPS_ALLOWED])


@inlined
def min_excess_score(scorer: FindingScorer, min_score: int) -> int:
    """The least excess, times the transactions, of a set with this score."""
    return 1 if scorer.evidence.ranks_by_money else min_score


@inlined
def excess_to_beat(scorer: FindingScorer, min_score: int) -> float:
    """The excess of a set with this score is above this."""
    return (min_excess_score(scorer, min_score) - 1 + _ROUNDING) / scorer.transactions


@inlined
def split_score(
    scorer: FindingScorer, count: int, left: int, right: int, min_score: int, log_level: float
) -> int:
    """The split's excess times the transactions. 0 if that is too low, or could be chance."""
    transactions = scorer.transactions
    if scorer.is_negative:
        # Falling short with an item is exceeding chance with its absence.
        count, right = left - count, transactions - right
    score = count * transactions - left * right
    passes = score >= min_excess_score(scorer, min_score) and is_significant(
        count, left, right, transactions, log_level
    )
    return score if passes else 0


@not_inlined
def score_of(scorer: FindingScorer, codes: Int32s, count: int, min_score: int) -> int:
    """The set's score, or 0 if it is below `min_score` or cannot be a finding."""
    for code in codes:
        if scorer.within[code] != scorer.within[codes[0]]:
            return 0
    if _best_consequent(scorer, codes) < 0 or not may_be_finding(
        scorer.added, codes, scorer.is_negative
    ):
        return 0
    log_level = scorer.log_levels[len(codes)] * _design_effect(scorer, codes)
    matched = _least_matched_excess(scorer, codes, min_score, log_level)
    if matched == 0:
        return 0
    score = _least_split_score(scorer, codes, count, min_score, log_level)
    if score == 0 or not _rule_meets_thresholds(scorer, codes, count):
        return 0

    excess = score / scorer.transactions
    if matched < excess:
        excess = matched
        score = min(score, ceil(excess * scorer.transactions - _ROUNDING))
    unrounded, evidence = excess * scorer.transactions, scorer.evidence
    if evidence.ranks_by_money:
        value = value_of(evidence.money, codes, holders_of(evidence.finder, codes))
        unrounded = value * excess / count
        score = max(1, ceil(unrounded))
    scorer.strengths[EXCESS], scorer.strengths[UNROUNDED_SCORE] = excess, unrounded
    return score if score >= min_score else 0


@inlined
def _design_effect(scorer: FindingScorer, codes: Int32s) -> float:
    """The d of the power 1 / d to which the set's p-values are raised."""
    customers, finder = scorer.evidence.customers, scorer.evidence.finder
    if not scorer.evidence.has_customers:
        return 1.0
    if scorer.is_negative:
        first = design_effect(customers, finder, codes[:1])
        return max(first, design_effect(customers, finder, codes[1:]))
    return design_effect(customers, finder, codes)


@inlined
def _least_matched_excess(
    scorer: FindingScorer, codes: Int32s, min_score: int, log_level: float
) -> float:
    """The least over the set's items. 0 if one fails, and infinite if baskets are not matched."""
    matcher, finder, least = scorer.evidence.matcher, scorer.evidence.finder, np.inf
    if not scorer.evidence.is_matched:
        return least
    count_whole(matcher, finder, codes)
    to_beat = excess_to_beat(scorer, min_score)
    # The last item goes first, since the search has just counted the set without it.
    for position in range(len(codes) - 1, -1, -1):
        rest, code = without(codes, position, scorer.part), codes[position]
        excess = matched_excess(matcher, finder, rest, code, scorer.is_negative, to_beat, log_level)
        least = min(least, excess)
        if least == 0:
            break
    return least


@inlined
def _least_split_score(
    scorer: FindingScorer, codes: Int32s, count: int, min_score: int, log_level: float
) -> int:
    """0 if a split fails, or the set is redundant. Fills `counts_without`."""
    length, score = len(codes), _MAX_SCORE
    # Splits of one item from the rest settle nearly every set.
    for position, code in enumerate(codes):
        rest = scorer.counts_without[position] = _count(
            scorer, without(codes, position, scorer.part)
        )
        own = scorer.counts[code]
        score = min(score, split_score(scorer, count, rest, own, min_score, log_level))
        if score == 0:
            return 0
    if length > 2 and _is_redundant(scorer, codes):
        return 0
    for chosen in range(3, 1 << min(length - 1, _MAX_SPLIT_BITS)):
        part = _subset(scorer, codes, chosen)
        if 1 < len(part) < length - 1:
            left = _count(scorer, part)
            right = _count(scorer, _subset(scorer, codes, ~chosen))
            score = min(score, split_score(scorer, count, left, right, min_score, log_level))
        if score == 0 or is_exhausted(scorer):
            return 0
    return score


@inlined
def _rule_meets_thresholds(scorer: FindingScorer, codes: Int32s, count: int) -> bool:
    position = _best_consequent(scorer, codes)
    left, right = scorer.counts_without[position], scorer.counts[codes[position]]
    lift = count * scorer.transactions / (left * right)
    return bool(count / left >= scorer.min_confidence and lift >= scorer.min_lift)


@inlined
def _count(scorer: FindingScorer, codes: Int32s) -> int:
    scorer.steps[STEPS_TAKEN] += 1
    return int(scorer.counts[codes[0]]) if len(codes) == 1 else count_of(scorer.counter, codes)


@returns_view
def _subset(scorer: FindingScorer, codes: Int32s, chosen: int) -> Int32s:
    """The items whose bits are set."""
    length = 0
    for position, code in enumerate(codes):
        scorer.part[length] = code
        length += chosen >> min(position, _MAX_SPLIT_BITS) & 1
    return scorer.part[:length]


@inlined
def _is_redundant(scorer: FindingScorer, codes: Int32s) -> bool:
    """If any subset keeps its count without one of its items, so does a subset one item short."""
    for second in range(len(codes)):
        for first in range(second):
            shorter = without(without(codes, second, scorer.part), first, scorer.part)
            if _count(scorer, shorter) == max(
                scorer.counts_without[first], scorer.counts_without[second]
            ):
                return True
    return False


@inlined
def _best_consequent(scorer: FindingScorer, codes: Int32s) -> int:
    """The position of the allowed consequent with the highest confidence, or -1.

    Of equals, it is the first by name.
    """
    best = -1
    for position, code in enumerate(codes):
        group, sharing = scorer.across[code], 0
        if group != NO_GROUP:
            for other in codes:
                sharing += scorer.across[other] == group
        lead = scorer.counts_without[best] - scorer.counts_without[position]
        is_better = best < 0 or lead > 0 or (lead == 0 and code < codes[best])
        if scorer.may_follow[code] and sharing <= 1 and is_better:
            best = position
    return best


@kernel
def score_sets(
    scorer: FindingScorer,
    sets: Sets,
    counts: Int32s,
    min_score: int,
    scores: Int64s,
    strengths: Floats,
) -> None:
    """Writes each set's score and, unless that is 0, its rule and its strengths."""
    for number, row in enumerate(scores):
        codes = items_of(sets, number)
        row[SCORE] = score_of(scorer, codes, counts[number], min_score)
        position = _best_consequent(scorer, codes)
        row[CONSEQUENT], row[ANTECEDENT_COUNT] = codes[position], scorer.counts_without[position]
        for column in range(STRENGTH_COLUMNS):
            strengths[number, column] = scorer.strengths[column]
