"""Sequences: what the buyers of an item go on to buy, and when."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
import pyarrow as pa
from pydantic import Field

from basketry.arrays import Int32s, Int64s
from basketry.data.parameters import Selection
from basketry.data.selection import SelectedLines
from basketry.errors import InvalidParameterError
from basketry.fields import Count, ItemName
from basketry.hints import Hint
from basketry.jobs.context import JobContext
from basketry.jobs.kinds import Kind
from basketry.kernels.constants import CHUNK_ROWS, CODE_TYPES
from basketry.kernels.sets import list_column
from basketry.mining.database import constraints_of
from basketry.mining.parameters import MiningParameters
from basketry.sequences.search import Sequences, SequenceSearch
from basketry.sequences.visits import NO_VISIT, Visits, visits_of
from basketry.summaries import Summary


class SequenceParameters(Selection):
    days: Count = 30
    """The most calendar days from one purchase to the next. The least is 1."""
    min_count: Count = 10
    """The fewest customers who must have bought the two items in that order."""
    must_contain: Annotated[list[ItemName], Field(max_length=2)] = []
    """Every sequence holds this item, on either side. With two, it holds both."""


class SequenceSummary(Summary):
    customers: int
    """The customers who have a dated transaction in the selection. `support` is a share of them."""
    items: int
    """The number of items in the job's selection."""
    rules: int
    """The number of sequences."""


def work(context: JobContext) -> SequenceSummary:
    parameters, selected = context.job.parameters, context.selected
    assert isinstance(parameters, SequenceParameters)
    baskets, visits = selected.baskets, _required_visits(selected)
    asked = MiningParameters(must_contain=parameters.must_contain)
    constraints = constraints_of(baskets, asked, context.item_facts)
    # No basket has the item that is numbered after the last.
    lacking = np.full(int(constraints.lacks_required), len(baskets.names))
    with context.stage("mine"):
        search = SequenceSearch(
            baskets,
            visits,
            days=parameters.days,
            min_count=parameters.min_count,
            required=np.concatenate([constraints.required, lacking]),
            resources=context.resources,
        )
        found = search.find()
        if added := selected.added_items:
            pairs = np.column_stack((found.antecedents, found.consequents)).ravel()
            keep = added.are_informative(np.arange(0, len(pairs) + 1, 2), pairs)
            found = Sequences._make(column[keep] for column in found)
    with context.stage("rules"):
        reverse_counts = search.reverse_counts(found)

    customers = int(np.count_nonzero(np.diff(visits.customers, prepend=-1)))
    context.put_items(np.arange(len(baskets.names)))
    chunks = _chunks(found, reverse_counts, search.customers_by_item)
    context.put_table("sequences", chunks, transactions=customers)
    hints = [*constraints.hints, *_left_out_hints(selected, visits)]
    if not len(found.counts) and not constraints.lacks_required:
        hints.append(_empty_hint(parameters, has_returns=customers < len(visits.days)))
    return SequenceSummary(
        transactions=baskets.transactions,
        customers=customers,
        items=len(baskets.names),
        rules=len(found.counts),
        hints=hints,
    )


def _required_visits(selected: SelectedLines) -> Visits:
    if visits := visits_of(selected):
        return visits
    selected.require_agreement(on_days=True)
    needed = {"customer_column": selected.customers, "date_column": selected.days}
    missing = " and ".join(option for option, values in needed.items() if values is None)
    raise InvalidParameterError(
        f"Sequences need to know who bought, and when. Send {missing} with the file, or with "
        "base_id for a data set that has been read."
    )


def _chunks(
    found: Sequences, reverse_counts: Int32s, customers_by_item: Int64s
) -> Iterator[pa.RecordBatch]:
    code_type = next(each for each in CODE_TYPES if len(customers_by_item) <= np.iinfo(each).max)
    customers = customers_by_item.astype(np.int32)
    for start in range(0, len(found.counts), CHUNK_ROWS):
        rows = slice(start, start + CHUNK_ROWS)
        first, later = found.antecedents[rows], found.consequents[rows]
        offsets = np.arange(len(first) + 1)
        yield pa.record_batch(
            {
                "antecedent": list_column(offsets, first.astype(code_type)),
                "consequent": list_column(offsets, later.astype(code_type)),
                "count": found.counts[rows],
                "antecedent_count": customers[first],
                "consequent_count": customers[later],
                "median_days": found.median_days[rows],
                "reverse_count": reverse_counts[rows],
            }
        )


def _left_out_hints(selected: SelectedLines, visits: Visits) -> list[Hint]:
    if not (count := selected.baskets.transactions_among(visits.of_basket == NO_VISIT)):
        return []
    sentence = (
        f"Sequences leave out the transactions with a blank customer or date: {count:,} of "
        f"{selected.baskets.transactions:,}."
    )
    return [Hint("not_in_sequences", sentence, {"transactions": count})]


def _empty_hint(parameters: SequenceParameters, *, has_returns: bool) -> Hint:
    if not has_returns:
        return Hint(
            "no_returning_customers",
            "No customer bought on two different days, so there are no sequences. Check the data "
            "set's customer_column and date_column.",
        )
    min_count, days = parameters.min_count, parameters.days
    advice = "a lower min_count, more days" if min_count > 1 else "more days"
    return Hint(
        "no_sequences",
        f"No sequence reaches min_count={min_count} within days={days}. Try {advice}, or a level "
        "such as a category.",
        {"min_count": min_count, "days": days},
        {"min_count": min_count // 2} if min_count > 1 else {"days": min(2 * days, 2**31 - 1)},
    )


KIND = Kind(
    SequenceParameters,
    SequenceSummary,
    work=work,
    made_from="dataset",
    path_ending="/sequences",
    description="Find what the buyers of each item go on to buy, and after how many days."
    "\n\nThe data set needs a `customer_column` and a `date_column`. This makes a job, whose "
    "`/rules` count customers.",
    tables={"rules": "sequences"},
)
