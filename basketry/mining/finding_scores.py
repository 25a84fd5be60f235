"""Whether a set is a finding: G. Webb's productive, non-redundant itemsets, and substitutes.

A *split* of a set is two non-empty parts. A set's *score* is the least, over its splits, of its
count less what chance gives, times the transactions so that it is a whole number.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from basketry.arrays import Flags, Floats, Int32s, Int64s
from basketry.chance.fisher import is_significant
from basketry.kernels.compiling import inlined, kernel, not_inlined, returns_view
from basketry.kernels.sets import Sets, items_of, without
from basketry.mining.database import NO_GROUP
from basketry.mining.subset_counts import SubsetCounter, count_of, new_counters

# The positions in `Judge.steps`. Lowering ALLOWED stops the work.
STEPS_TAKEN, STEPS_ALLOWED = range(2)
# The columns that `score_sets` fills.
SCORE_COLUMNS = 3
SCORE, CONSEQUENT, ANTECEDENT_COUNT = range(SCORE_COLUMNS)
# No budget reaches this many splits.
_MAX_SPLIT_BITS = 62
_MAX_SCORE = 1 << 62


class FindingScorer(NamedTuple):
    """A code is an item of the baskets. Counts are of the whole selection."""

    transactions: int
    # For substitutes, the score is how far the count falls short of chance.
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
    # The first rank from which a set can have a consequent.
    first_follower: int
    # The rest are private to one thread.
    counter: SubsetCounter
    steps: Int64s
    codes: Int32s
    part: Int32s
    # By position in the set: its count without that item.
    counts_without: Int64s


@cache
def no_scorer() -> FindingScorer:
    """A placeholder for searches without findings, so that they share one compiled kernel."""
    codes, numbers, flags = np.empty(0, np.int32), np.empty(0, np.int64), np.empty(0, np.bool_)
    by_code, [counter] = (numbers, flags, numbers, numbers), new_counters(None, numbers, None, 1)
    return FindingScorer(
        0, False, np.empty(0), codes, codes, *by_code, 0, counter, numbers, codes, codes, numbers
    )


@inlined
def is_exhausted(judge: FindingScorer) -> bool:
    return bool(judge.steps[STEPS_TAKEN] > judge.steps[STEPS_ALLOWED])


@inlined
def split_score(
    judge: FindingScorer, count: int, left: int, right: int, min_score: int, length: int
) -> int:
    """0 if the split is below `min_score`, or chance could explain it."""
    transactions = judge.transactions
    if judge.is_negative:
        # Falling short with an item is exceeding chance with its absence.
        count, right = left - count, transactions - right
    score = count * transactions - left * right
    passes = score >= min_score and is_significant(
        count, left, right, transactions, judge.log_levels[length]
    )
    return score if passes else 0


@not_inlined
def score_of(judge: FindingScorer, codes: Int32s, count: int, min_score: int) -> int:
    """The set's score, or 0 if it is below `min_score` or cannot be a finding."""
    length = len(codes)
    score = _MAX_SCORE if judge.is_negative else count * judge.transactions
    for code in codes:
        if judge.within[code] != judge.within[codes[0]]:
            return 0
    if _best_consequent(judge, codes) < 0:
        return 0
    # Splits of one item from the rest settle nearly every set.
    for position, code in enumerate(codes):
        rest = judge.counts_without[position] = _count(judge, without(codes, position, judge.part))
        score = min(score, split_score(judge, count, rest, judge.counts[code], min_score, length))
        if score == 0:
            return 0
    if length > 2 and _is_redundant(judge, codes):
        return 0
    for chosen in range(3, 1 << min(length - 1, _MAX_SPLIT_BITS)):
        part = _subset(judge, codes, chosen)
        if 1 < len(part) < length - 1:
            left = _count(judge, part)
            right = _count(judge, _subset(judge, codes, ~chosen))
            score = min(score, split_score(judge, count, left, right, min_score, length))
        if score == 0 or is_exhausted(judge):
            return 0
    return score


@not_inlined
def _count(judge: FindingScorer, codes: Int32s) -> int:
    judge.steps[STEPS_TAKEN] += 1
    return int(judge.counts[codes[0]]) if len(codes) == 1 else count_of(judge.counter, codes)


@returns_view
def _subset(judge: FindingScorer, codes: Int32s, chosen: int) -> Int32s:
    """The items whose bits are set."""
    length = 0
    for position, code in enumerate(codes):
        judge.part[length] = code
        length += chosen >> min(position, _MAX_SPLIT_BITS) & 1
    return judge.part[:length]


@inlined
def _is_redundant(judge: FindingScorer, codes: Int32s) -> bool:
    """If any subset keeps its count without one of its items, so does a subset one item short."""
    for second in range(len(codes)):
        for first in range(second):
            shorter = without(without(codes, second, judge.part), first, judge.part)
            if _count(judge, shorter) == max(
                judge.counts_without[first], judge.counts_without[second]
            ):
                return True
    return False


@inlined
def _best_consequent(judge: FindingScorer, codes: Int32s) -> int:
    """The position of the allowed consequent with the highest confidence, or -1."""
    best = -1
    for position, code in enumerate(codes):
        group, sharing = judge.across[code], 0
        if group != NO_GROUP:
            for other in codes:
                sharing += judge.across[other] == group
        is_better = best < 0 or judge.counts_without[position] < judge.counts_without[best]
        if judge.may_follow[code] and sharing <= 1 and is_better:
            best = position
    return best


@kernel
def score_sets(
    judge: FindingScorer, sets: Sets, counts: Int32s, min_score: int, scores: Int64s
) -> None:
    """Writes each set's score and, unless that is 0, its rule."""
    for number, row in enumerate(scores):
        codes = items_of(sets, number)
        row[SCORE] = score_of(judge, codes, counts[number], min_score)
        position = _best_consequent(judge, codes)
        row[CONSEQUENT], row[ANTECEDENT_COUNT] = codes[position], judge.counts_without[position]
