"""Which transactions of one data set are in another, judged by their fingerprints.

Neither equal keys nor equal items prove it: tills reuse their numbers, and many people buy just
milk. So each rule here asks for more agreement than new baskets would show by chance.
"""

from math import exp, log, sqrt
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from basketry.arrays import Flags, Floats, Int64s, UInt32s, Words
from basketry.fingerprints.hashing import combine_hashes
from basketry.fingerprints.model import NO_DAY, Fingerprints

NEW = -1

# Equal keys mean one transaction if their baskets are this similar, where random pairs are 0 and
# copies are 1.
_SAME_NUMBERING_SIMILARITY = 0.25
_MIN_RANDOM_PAIRS = 1000
_RUN_LENGTHS = (2, 4, 8, 16, 32, 64)
# The odds against two unrelated data sets having a run in common.
_RUN_ODDS = 10_000
# A smaller overlap in another order cannot be told from customers who repeat their orders.
_REORDERED_SHARE = 0.25


def match(own: Fingerprints, other: Fingerprints, *, are_related: bool) -> Int64s:
    """For each of `other`'s transactions, its position among `own`'s, or NEW.

    Data sets are related if they were built on the same first one, with `base_id`.
    """
    found = np.full(len(other), NEW)
    if own.keys is not None and other.keys is not None:
        found = _by_keys(own, other, are_related=are_related)
        # Other columns, or a date in another format, give one transaction two keys.
        if own.key_columns == other.key_columns and own.date_column not in own.key_columns:
            return found
    ours, theirs = own.contents.astype(np.uint64), other.contents.astype(np.uint64)
    if days := _comparable_days(own, other):
        ours, theirs = combine_hashes(ours, days[0]), combine_hashes(theirs, days[1])
    return np.where(found == NEW, _by_contents(ours, theirs, are_related=are_related), found)


def _comparable_days(own: Fingerprints, other: Fingerprints) -> tuple[UInt32s, UInt32s] | None:
    if own.days is None or other.days is None or own.date_column != other.date_column:
        return None
    return own.days.astype(np.uint32), other.days.astype(np.uint32)


def _positions(values: NDArray[Any], among: NDArray[Any]) -> Int64s:
    """Where each value first is, or NEW."""
    return np.asarray(pc.index_in(values, pa.array(among)).fill_null(NEW)).astype(np.int64)


def _is_beyond_chance(count: int, expected: float) -> bool:
    return count > expected + 5 * sqrt(expected) + 5


def _by_keys(own: Fingerprints, other: Fingerprints, *, are_related: bool) -> Int64s:
    assert own.keys is not None
    assert other.keys is not None
    found = _positions(other.keys, own.keys)
    theirs = np.flatnonzero(found != NEW)
    ours = found[theirs]
    is_redated = np.zeros(len(theirs), np.bool_)
    if days := _comparable_days(own, other):
        our_days, their_days = days[0][ours], days[1][theirs]
        is_redated = (our_days != their_days) & (our_days != NO_DAY) & (their_days != NO_DAY)
    is_same = ~is_redated
    if not are_related:
        is_same[~is_redated] = _confirmed_by_items(own, ours[is_same], other, theirs[is_same])
    # Among the same invoices, some may have had their dates corrected, or their time zone.
    if are_related or is_same.any():
        is_same[is_redated] = _confirmed_by_items(own, ours[is_redated], other, theirs[is_redated])
    found[theirs[~is_same]] = NEW
    return found


def _similarity(own: Fingerprints, ours: Int64s, other: Fingerprints, theirs: Int64s) -> Floats:
    """An estimate of the Jaccard index of each pair's items."""
    assert own.sketches is not None
    assert other.sketches is not None
    first, second = own.sketches[ours], other.sketches[theirs]
    return np.asarray(np.bitwise_count(first & second) / np.bitwise_count(first | second).clip(1))


def _confirmed_by_items(
    own: Fingerprints, ours: Int64s, other: Fingerprints, theirs: Int64s
) -> Flags:
    """Which pairs with equal keys are one transaction, and not two shops' receipt 17.

    If the pairs are far more alike than random ones, the files share a numbering, and even an
    invoice whose items were all changed is the same invoice.
    """
    if not len(theirs):
        return np.zeros(0, np.bool_)
    repeated = np.resize(theirs, max(len(theirs), _MIN_RANDOM_PAIRS))
    random_picks = np.random.default_rng(0).integers(len(own), size=len(repeated))
    by_chance = _similarity(own, random_picks, other, repeated).mean()
    needed = by_chance + _SAME_NUMBERING_SIMILARITY * (1 - by_chance)
    if _similarity(own, ours, other, theirs).mean() >= needed:
        return np.ones(len(theirs), np.bool_)
    is_equal: Flags = own.contents[ours] == other.contents[theirs]
    expected = len(theirs) * float((own.contents[random_picks] == other.contents[repeated]).mean())
    return is_equal & _is_beyond_chance(int(is_equal.sum()), expected)


def _by_contents(own: Words, other: Words, *, are_related: bool) -> Int64s:
    if len(own) == len(other) and np.array_equal(np.sort(own), np.sort(other)):
        return _pair_in_order(own, other)
    found = _by_runs(own, other)
    if are_related:
        # Without keys nothing is replaced, so both start with the transactions of their base.
        length = min(len(own), len(other))
        common = np.flatnonzero(np.logical_and.accumulate(own[:length] == other[:length]))
        found[common] = common
    rest = np.flatnonzero(found == NEW)
    if _holds_reordered_copies(own, other[rest]):
        found[rest] = _pair_in_order(own, other[rest])
    return found


def _by_runs(own: Words, other: Words) -> Int64s:
    """Finds runs of baskets that are in both in the same order, and too unlikely for chance."""
    found = np.full(len(other), NEW)
    _, basket, counts = np.unique(own, return_inverse=True, return_counts=True)
    surprisal = np.log(len(own) / counts)[basket]
    repeat_gaps = _gaps_to_previous(combine_hashes(np.roll(own, 1), own))
    needed = log(len(own) * len(other) * _RUN_ODDS)
    own_runs, other_runs = own, other
    for length in _RUN_LENGTHS:
        half = length // 2
        own_runs, other_runs = (combine_hashes(r[:-half], r[half:]) for r in (own_runs, other_runs))
        if not (len(own_runs) and len(other_runs)):
            break
        # A run that repeats itself, as in a sorted file, is no less likely for being long.
        evidence = np.append(0, np.cumsum(surprisal * (repeat_gaps >= length)))
        unlikely = np.flatnonzero(evidence[length:] - evidence[:-length] >= needed)
        matches = _positions(other_runs, own_runs[unlikely])
        starts = np.flatnonzero(matches != NEW)
        shifts = unlikely[matches[starts]] - starts
        # Each transaction goes by the last run that starts at or before it.
        latest = np.searchsorted(starts, np.arange(len(other)), "right") - 1
        covered = np.flatnonzero(latest >= 0)
        covered = covered[covered < starts[latest[covered]] + length]
        found[covered] = covered + shifts[latest[covered]]
    return found


def _gaps_to_previous(values: Words) -> Int64s:
    """How far back the same value last was. Longer than any run, for the first of each."""
    order = np.argsort(values, kind="stable")
    is_repeat = values[order[1:]] == values[order[:-1]]
    gaps = np.full(len(values), _RUN_LENGTHS[-1])
    gaps[order[1:][is_repeat]] = np.diff(order)[is_repeat]
    return gaps


def _holds_reordered_copies(own: Words, other: Words) -> bool:
    """Whether too many of the baskets that `own` has just once come again for them to be new."""
    baskets, counts = np.unique(own, return_counts=True)
    singles = baskets[counts == 1]
    repeated_singles = int(np.count_nonzero(_positions(singles, other) != NEW))
    if not repeated_singles:
        return False
    # Good-Turing: a new basket is one of the singles with the chance 2 * doubles / baskets.
    doubles = np.count_nonzero(counts == 2)
    chance = 2 * (doubles + 2 * sqrt(doubles) + 1) / len(own)
    expected = len(singles) * (1 - exp(-chance * len(other) / len(singles)))
    is_large = repeated_singles - expected >= _REORDERED_SHARE * (
        min(len(singles), len(other)) - expected
    )
    return is_large and _is_beyond_chance(repeated_singles, expected)


def _pair_in_order(own: Words, other: Words) -> Int64s:
    """Pairs the n-th copy of a basket in `other` with its n-th copy in `own`, if there is one."""
    return _positions(_number_copies(other), _number_copies(own))


def _number_copies(values: Words) -> Words:
    order = np.argsort(values, kind="stable")
    copy = np.empty(len(values), np.uint64)
    copy[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return combine_hashes(values, copy)
