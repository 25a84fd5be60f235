"""A comparison's adjusted p-values, which allow for many rows, for luck and for customers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.arrays import Flags, Floats, Int32s, Int64s, offsets_of, ranges
from basketry.chance.design_effects import CustomerBaskets, design_effects
from basketry.chance.luck import Thresholds, log_family_sizes
from basketry.chance.significance import adjust, table_log_probability
from basketry.counting import CountingData
from basketry.fields import Correction
from basketry.kernels.masks import join_chunks
from basketry.kernels.sets import Sets, group_by_key


class SideWithCustomers(NamedTuple):
    data: CountingData
    # By basket. A customer has the same number on both sides.
    customers: Int64s
    # Whether these are the other side's baskets, in place of the job's, which have gone.
    is_stand_in: bool = False


class Allowances(NamedTuple):
    """What Fisher's test does not know of the baskets, and of how the rules were chosen."""

    # By segment: the transactions on both sides of its test, and whether any of them are new to
    # the rules. Among the baskets that made it, a rule's luck is spread evenly.
    transactions: Int64s
    has_new_baskets: Flags
    # If so, luck can explain only a fall.
    favours_high_counts: bool
    # Only if nothing else chose the rules, and no basket is on both sides.
    thresholds: Thresholds | None
    # Gives the job's side and the other. None if neither has customers.
    sides: Callable[[], tuple[SideWithCustomers, SideWithCustomers]] | None


def adjusted_p_values(
    rules: pa.Table,
    counts: Int32s,
    p_values: Floats,
    other: CountingData,
    p_adjust: Correction,
    allowances: Allowances | None,
    threads: int,
) -> Floats:
    """`p_values` are Fisher's, of shape (rules, segments).

    `counts` has what they tested: the rule's and the antecedent's, on the job's side and the other.
    """
    if p_adjust == "none" or allowances is None:
        return adjust(p_values.ravel(), p_adjust)
    antecedents, consequents = join_chunks(rules["antecedent"]), join_chunks(rules["consequent"])
    log_p_values = _log_p_values(counts, p_values)
    log_luck: Floats | float = 0.0
    if allowances.has_new_baskets.any():
        lengths = np.diff(antecedents.offsets) + np.diff(consequents.offsets)
        tests = int(np.count_nonzero(~np.isnan(p_values)))
        log_luck = _log_luck_factors(lengths, counts, other, allowances, tests)

    def adjusted() -> Floats:
        return adjust(np.exp(np.minimum(log_p_values + log_luck, 0)).ravel(), p_adjust)

    result = adjusted()
    # Customers only raise a p-value, so a rule that is at 1 in every segment needs no more work.
    undecided = np.flatnonzero((result.reshape(p_values.shape) < 1).any(axis=1))
    if allowances.sides is None or not len(undecided):
        return result
    own_side, other_side = allowances.sides()
    baskets = _customer_baskets(own_side, other_side)
    log_p_values[undecided] /= design_effects(
        antecedents,
        consequents,
        undecided,
        baskets,
        other.segments,
        threads,
        has_stand_ins=own_side.is_stand_in,
    )
    return adjusted()


def _log_p_values(counts: Int32s, p_values: Floats) -> Floats:
    """Where a p-value has underflowed, a bound: it is a sum over tables that are no likelier."""
    has_underflowed = p_values < np.finfo(float).tiny
    log_p_values = np.log(np.where(has_underflowed, 1, p_values))
    hits, trials, other_hits, other_trials = counts[:, has_underflowed].astype(np.int64)
    tables = np.stack([hits, trials - hits, other_hits, other_trials - other_hits])
    log_p_values[has_underflowed] = table_log_probability(tables) + np.log(trials + 1)
    return log_p_values


def _log_luck_factors(
    lengths: Int64s, counts: Int32s, other: CountingData, allowances: Allowances, tests: int
) -> Floats:
    """For each row, what turns a correction for the rows tested into one for the whole search."""
    hits, trials, other_hits, other_trials = counts.astype(np.int64)
    log_families = log_family_sizes(
        lengths, (hits + other_hits) / allowances.transactions, other.baskets
    )
    log_factors = log_families + np.log(other.segments / max(tests, 1))
    has_fallen = other_hits * trials < hits * other_trials
    may_be_luck = allowances.has_new_baskets & (has_fallen | (not allowances.favours_high_counts))
    if allowances.thresholds:
        passing = allowances.thresholds.probability_of_passing(
            counts[:, may_be_luck].astype(np.int64)
        )
        log_selective = -np.log(np.maximum(passing, np.finfo(float).tiny))
        # Each of the two ways gets half of the level, and a row takes the milder.
        log_factors[may_be_luck] = np.log(2) + np.minimum(log_factors[may_be_luck], log_selective)
    return np.where(may_be_luck, np.maximum(log_factors, 0), 0)


def _customer_baskets(own: SideWithCustomers, other: SideWithCustomers) -> CustomerBaskets:
    customers = np.concatenate([own.customers, other.customers])
    order = np.argsort(customers, kind="stable")
    numbers = np.empty_like(order)
    numbers[order] = np.arange(len(order))
    keys, weights, segments = [], [], []
    for data, renumbered in zip(
        (own.data, other.data), np.split(numbers, [len(own.customers)]), strict=True
    ):
        baskets = data.baskets
        items, holders = _holders(data)
        keys.append(items << 32 | renumbered[holders])
        ones = np.ones(len(baskets), np.int64)
        weights.append(ones if baskets.weights is None else baskets.weights)
        segments.append(np.zeros_like(ones) if data.segment_of is None else data.segment_of)
    ordered = np.sort(np.concatenate(keys))
    offsets = offsets_of(np.bincount(ordered >> 32, minlength=len(other.data.items)))
    return CustomerBaskets(
        holders=Sets(offsets, ordered.astype(np.int32)),
        customers=customers[order],
        weights=np.concatenate(weights)[order],
        is_other=order >= len(own.customers),
        segments=np.concatenate(segments, dtype=np.int32)[order],
    )


def _holders(data: CountingData) -> tuple[Int64s, Int64s]:
    """Each pair of an item, in the rules' codes, and a basket that holds it."""
    baskets = data.baskets
    entries = group_by_key(baskets.items, len(baskets.names))
    codes = np.flatnonzero(data.items >= 0)
    sizes = np.diff(entries.offsets)[data.items[codes]]
    basket_of_entry = np.repeat(np.arange(len(baskets)), np.diff(baskets.offsets))
    chosen = entries.codes[ranges(entries.offsets[data.items[codes]], sizes)]
    return np.repeat(codes, sizes), basket_of_entry[chosen]
