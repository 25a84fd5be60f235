"""How much repeat customers widen the spread of a difference between two confidences.

Fisher's test takes each basket as a piece of evidence, but a customer's baskets are alike. The
*design effect* is the difference's variance with customers as the units, over its variance with
baskets as the units (L. Kish, "Survey Sampling"). It is estimated in two ways, and the greater is
taken:

- From each customer's own part in the difference. This sees a segment that one household rules.
- From how alike a customer's baskets are on both sides together. This sees a small segment that
  happens to have nobody with the habit.
"""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Flags, Floats, Int32s, Int64s
from basketry.kernels.compiling import inlined, kernel
from basketry.kernels.sets import Sets, items_of
from basketry.kernels.threads import in_threads, spans

# A customer's four counts for a rule and a segment: the baskets with the antecedent (trials) and
# with the whole rule (hits), in the job's baskets outside the segment and in the other side's.
_OWN_TRIALS, _OWN_HITS, _OTHER_TRIALS, _OTHER_HITS = range(4)
_COUNTS = 4
# In a table of moments, this row has the sums of the counts. The rows before it have the sums of
# their products.
_SUMS = _COUNTS
_ROWS_AT_ONCE = 1 << 13


class CustomerBaskets(NamedTuple):
    """The baskets of both sides, numbered so that each customer's are together."""

    # By item of the rules: the baskets that hold it.
    holders: Sets
    # The rest are by basket.
    customers: Int64s
    weights: Int64s
    is_other: Flags
    # One of the job's own has the segment in which the other side has it too, or -1.
    segments: Int32s


class _CustomerCounts(NamedTuple):
    """One customer's counts for one rule."""

    # By segment, the four counts less `overall`. Only those in `visited` are not zero.
    by_segment: Floats
    visited: Int32s
    # The four counts for a segment that the customer has no basket in.
    overall: Floats
    # The moments of `overall`, over the customers so far.
    overall_moments: Floats


def design_effects(
    antecedents: Sets,
    consequents: Sets,
    chosen: Int64s,
    baskets: CustomerBaskets,
    segments: int,
    threads: int,
    *,
    has_stand_ins: bool = False,
) -> Floats:
    """For the chosen rules, of shape (rules, segments). None is under 1.

    `has_stand_ins` tells that the job's baskets have gone, and that others are in their place.
    """

    def of_span(span: tuple[int, int]) -> Floats:
        rules = chosen[slice(*span)]
        moments = np.zeros((len(rules), segments, _SUMS + 1, _COUNTS))
        counts = _CustomerCounts(
            np.zeros((segments, _COUNTS)),
            np.empty(segments, np.int32),
            np.zeros(_COUNTS),
            np.zeros((_SUMS + 1, _COUNTS)),
        )
        _sum_moments(antecedents, consequents, rules, baskets, counts, moments)
        return _from_moments(moments, is_estimable=not has_stand_ins)

    parts = spans(len(chosen), threads + len(chosen) * segments // _ROWS_AT_ONCE)
    return np.concatenate(in_threads(of_span, parts, threads))


def _from_moments(moments: Floats, *, is_estimable: bool) -> Floats:
    own_trials, own_hits, other_trials, other_hits = np.moveaxis(moments[..., _SUMS, :], -1, 0)
    trials = own_trials + other_trials

    def sum_of_squares(*factors: Floats | float) -> Floats:
        """Over the customers, of the sum of their four counts times these."""
        vector = np.stack(np.broadcast_arrays(*factors, trials)[:-1], axis=-1)
        total: Floats = np.einsum("...i,...ij,...j", vector, moments[..., :_SUMS, :], vector)
        return total

    with np.errstate(divide="ignore", invalid="ignore"):
        confidence = (own_hits + other_hits) / trials
        variance = confidence * (1 - confidence)
        own, other = 1 / own_trials, 1 / other_trials
        observed = sum_of_squares(confidence * own, -own, -confidence * other, other) / variance

        residuals = sum_of_squares(-confidence, 1, -confidence, 1) / variance
        squared_trials = sum_of_squares(1, 0, 1, 0)
        pairs_of_trials = squared_trials - trials
        # A customer with many trials draws the confidence to their own, which shrinks their
        # residual by up to this share.
        leverage = np.sqrt(squared_trials) / trials
        correlation = (residuals - trials) / (pairs_of_trials * (1 - leverage) ** 2)
        # Where the baskets cannot show the correlation within a customer, the worst is assumed.
        correlation = np.where(is_estimable, np.nan_to_num(correlation, nan=1).clip(0, 1), 1)
        if_all_alike = sum_of_squares(-own, 0, other, 0)
        modelled = (1 - correlation) * (own + other) + correlation * if_all_alike
        effects = np.fmax(observed, modelled) / (own + other)
    # Without a repeat customer, Fisher's test is exact.
    return np.where(pairs_of_trials > 0, np.fmax(effects, 1), 1)


@kernel
def _sum_moments(
    antecedents: Sets,
    consequents: Sets,
    rules: Int64s,
    baskets: CustomerBaskets,
    counts: _CustomerCounts,
    moments: Floats,
) -> None:
    for number, rule in enumerate(rules):
        antecedent, consequent = items_of(antecedents, rule), items_of(consequents, rule)
        rarest = _rarest(baskets.holders, antecedent)
        customer, visits = -1, 0
        for basket in items_of(baskets.holders, rarest):
            if not _holds_all(baskets.holders, basket, antecedent, rarest):
                continue
            if baskets.customers[basket] != customer:
                _end_customer(counts, visits, moments[number])
                customer, visits = baskets.customers[basket], 0
            is_hit = _holds_all(baskets.holders, basket, consequent, -1)
            visits = _count_basket(baskets, basket, int(is_hit), counts, visits)
        _end_customer(counts, visits, moments[number])
        for row in range(_SUMS + 1):
            for column in range(_COUNTS):
                for segment in range(moments.shape[1]):
                    moments[number, segment, row, column] += counts.overall_moments[row, column]
                counts.overall_moments[row, column] = 0


@inlined
def _rarest(holders: Sets, items: Int32s) -> int:
    rarest: int = items[0]
    for item in items:
        if len(items_of(holders, item)) < len(items_of(holders, rarest)):
            rarest = item
    return rarest


@inlined
def _holds_all(holders: Sets, basket: int, items: Int32s, known_item: int) -> bool:
    for item in items:
        if item != known_item:
            baskets = items_of(holders, item)
            at = np.searchsorted(baskets, basket)
            if at == len(baskets) or baskets[at] != basket:
                return False
    return True


@inlined
def _count_basket(
    baskets: CustomerBaskets, basket: int, hit: int, counts: _CustomerCounts, visits: int
) -> int:
    """Returns the number of segments that the customer has now visited."""
    segment, weight = baskets.segments[basket], baskets.weights[basket]
    if not baskets.is_other[basket]:
        counts.overall[_OWN_TRIALS] += weight
        counts.overall[_OWN_HITS] += weight * hit
    if segment < 0:
        return visits
    in_segment = counts.by_segment[segment]
    if not (in_segment[_OWN_TRIALS] or in_segment[_OTHER_TRIALS]):
        counts.visited[visits] = segment
        visits += 1
    if baskets.is_other[basket]:
        in_segment[_OTHER_TRIALS] += weight
        in_segment[_OTHER_HITS] += weight * hit
    else:
        in_segment[_OWN_TRIALS] -= weight
        in_segment[_OWN_HITS] -= weight * hit
    return visits


@inlined
def _end_customer(counts: _CustomerCounts, visits: int, moments: Floats) -> None:
    """Every segment gets `overall` in the end, so a visited one gets only the difference here."""
    _add_moments(counts.overall, 1, counts.overall_moments)
    for segment in counts.visited[:visits]:
        in_segment = counts.by_segment[segment]
        for column in range(_COUNTS):
            in_segment[column] += counts.overall[column]
        _add_moments(in_segment, 1, moments[segment])
        _add_moments(counts.overall, -1, moments[segment])
        in_segment[:] = 0
    counts.overall[:] = 0


@inlined
def _add_moments(counts: Floats, sign: int, moments: Floats) -> None:
    for row in range(_COUNTS):
        moments[_SUMS, row] += sign * counts[row]
        for column in range(_COUNTS):
            moments[row, column] += sign * counts[row] * counts[column]
