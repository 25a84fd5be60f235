"""The two sides of a comparison: the baskets they share, and what a test of change allows for."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Int32s, Int64s
from basketry.chance.luck import Thresholds
from basketry.counting import CountingData
from basketry.data.customers import customer_names
from basketry.data.names import NameIndex
from basketry.data.selection import SelectedLines
from basketry.errors import InvalidParameterError
from basketry.jobs.context import JobContext
from basketry.jobs.description import JobDescription
from basketry.jobs.overlap import Overlap, matching_baskets
from basketry.mining.parameters import MiningParameters
from basketry.mining.summary import MiningSummary
from basketry.results.stored_table import StoredTable
from basketry.rules.change_tests import Allowances, SideWithCustomers


def counting_data(selected: SelectedLines, rules: StoredTable) -> CountingData:
    index = NameIndex(selected.baskets.names, exact=selected.lines.exact_names)
    items = np.array(index.find(rules.names.to_pylist()), np.int64)
    return CountingData(selected.baskets, items, selected.money)


def shared_baskets(
    context: JobContext, overlap: Overlap, rules: StoredTable, other: CountingData
) -> CountingData | None:
    """The source job's baskets, each in the segment that its transaction has on the other side.

    They are not the other side's own, since a `where` can leave a transaction different lines.
    None if they can no longer be known.
    """
    mined = context.source_selection
    if mined is context.selected:
        return other
    if context.selected.is_regrouped:
        if mined is None or not (pairs := matching_baskets(overlap, context.selected, mined)):
            return None
        segment_of = np.full(len(mined.baskets), -1, np.int32)
        segment_of[pairs[1]] = _segment_of(other)[pairs[0]]
        return counting_data(mined, rules)._replace(segment_of=segment_of, segments=other.segments)
    positions = overlap.origins[overlap.is_seen]
    if mined is None:
        positions = context.selected.transactions[overlap.is_seen]
        mined = None if overlap.is_amended.any() else _selected_as_source(context, positions)
    if mined is None:
        return None
    segments = _segment_of(other)[overlap.is_seen]
    # A transaction that the other side has twice made the rules only once.
    _, firsts = np.unique(overlap.origins[overlap.is_seen], return_index=True)
    segment_of = np.full(len(mined.lines), -1, np.int32)
    segment_of[positions[firsts]] = segments[firsts]
    return counting_data(mined, rules)._replace(
        segment_of=segment_of[mined.transactions], segments=other.segments
    )


def _selected_as_source(context: JobContext, transactions: Int64s) -> SelectedLines | None:
    """The source job's selection of this job's data set, if that has all these transactions."""
    try:
        selected = SelectedLines(context.selected.lines, context.source.parameters)
    except InvalidParameterError:
        return None
    return selected if np.isin(transactions, selected.transactions).all() else None


def _segment_of(side: CountingData) -> Int32s:
    return np.zeros(len(side.baskets), np.int32) if side.segment_of is None else side.segment_of


def allowances_for(
    context: JobContext, rules: StoredTable, other: CountingData, shared: CountingData | None
) -> Allowances:
    new = _segment_sizes(other) - (0 if shared is None else _segment_sizes(shared))
    source = context.source
    assert source.profile
    has_customers = context.selected.lines.customer_column or source.profile.read_as.customer_column
    asked = source.parameters.model_dump()
    seeks_low_counts = asked.get("direction") == "negative" or asked.get("goal") == "substitutes"
    return Allowances(
        transactions=rules.transactions + new,
        has_new_baskets=new > 0,
        favours_high_counts=not seeks_low_counts,
        thresholds=_thresholds(source) if shared is None else None,
        sides=partial(_sides, context, rules, other, shared) if has_customers else None,
    )


def _thresholds(source: JobDescription) -> Thresholds | None:
    """None if anything but its count and its confidence had a say in choosing a rule."""
    parameters, summary = source.parameters, source.result
    if not (isinstance(parameters, MiningParameters) and isinstance(summary, MiningSummary)):
        return None
    if parameters.sent("top_rules", "min_lift", "max_p_value", "drop_redundant", "target"):
        return None
    return Thresholds(summary.min_count, float(parameters.min_confidence or 0))


def _segment_sizes(side: CountingData) -> Int64s:
    sizes = np.bincount(_segment_of(side) + 1, side.baskets.weights, side.segments + 1)
    return sizes[1:].astype(np.int64)


def _sides(
    context: JobContext, rules: StoredTable, other: CountingData, shared: CountingData | None
) -> tuple[SideWithCustomers, SideWithCustomers]:
    """If the job's data set has gone, its customers are taken to be like the other side's."""
    mined = context.source_selection
    own_customers, other_customers = _customer_numbers(mined or context.selected, context.selected)
    if mined is None:
        strangers = own_customers + other_customers.max() + 1
        own = SideWithCustomers(_in_no_segment(other), strangers, is_stand_in=True)
    else:
        data = shared or _in_no_segment(counting_data(mined, rules))
        own = SideWithCustomers(data, own_customers)
    return own, SideWithCustomers(other, other_customers)


def _in_no_segment(side: CountingData) -> CountingData:
    return side._replace(segment_of=np.full(len(side.baskets), -1, np.int32))


def _customer_numbers(own: SelectedLines, other: SelectedLines) -> list[Int64s]:
    """By basket of each side. A name has one number on both, and each blank has its own."""
    encoded = pc.dictionary_encode(pa.concat_arrays([customer_names(own), customer_names(other)]))
    numbers = encoded.indices.fill_null(-1).to_numpy().astype(np.int64)
    blanks = np.flatnonzero(numbers < 0)
    numbers[blanks] = len(encoded.dictionary) + np.arange(len(blanks))
    return np.split(numbers, [len(own.baskets)])


def count_shared_transactions(
    overlap: Overlap, shared: CountingData | None, other: CountingData
) -> int:
    if shared is None:
        return other.baskets.transactions_among(overlap.is_seen)
    return shared.baskets.transactions_among(_segment_of(shared) >= 0)


def are_customers_lost(context: JobContext) -> bool:
    assert context.source.profile
    return bool(
        context.source.profile.read_as.customer_column
        and not context.selected.lines.customer_column
        and context.source_selection is None
    )
