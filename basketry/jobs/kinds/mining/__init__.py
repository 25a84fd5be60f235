"""A mining job: its selection's itemsets and rules, found whole or in shards."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from basketry.arrays import Arrays, Int64s
from basketry.counting.money import VALUE_COLUMNS, with_values
from basketry.data.segments import segments_of
from basketry.errors import InvalidParameterError
from basketry.jobs.context import JobContext, Parts
from basketry.jobs.kinds import Kind
from basketry.jobs.kinds.mining import steps
from basketry.mining.database import BasketFacts, ItemFacts
from basketry.mining.parameters import MiningParameters
from basketry.mining.shards import search_shard
from basketry.mining.summary import MiningSummary
from basketry.results.tables import TableName


def work(context: JobContext) -> MiningSummary | Parts:
    baskets, parameters = context.selected.baskets, _parameters(context)
    if steps.can_split(parameters):
        return Parts(steps.split(baskets, parameters, context.resources, _item_facts(context)))
    facts = _item_facts(context), _basket_facts(context)
    return _store(context, steps.mine(baskets, parameters, context.resources, *facts))


def join(context: JobContext, found: Sequence[Arrays]) -> MiningSummary:
    baskets = context.selected.baskets
    mined = steps.merge(
        baskets, _parameters(context), found, context.resources, _item_facts(context)
    )
    return _store(context, mined)


def _parameters(context: JobContext) -> MiningParameters:
    assert isinstance(context.job.parameters, MiningParameters)
    return context.job.parameters


def _item_facts(context: JobContext) -> ItemFacts:
    selected, parameters = context.selected, _parameters(context)
    across, within = (
        selected.item_groups(column, parameter)[selected.item_positions] if column else None
        for parameter, column in (("across", parameters.across), ("within", parameters.within))
    )
    return replace(context.item_facts, across=across, within=within)


def _basket_facts(context: JobContext) -> BasketFacts:
    selected, parameters, profile = context.selected, _parameters(context), context.job.profile
    if not parameters.top_rules:
        return BasketFacts()
    if parameters.rank_by == "excess_value" and selected.money is None:
        raise InvalidParameterError(
            "rank_by=excess_value needs money. Read the data set with a value_column, or leave "
            "out rank_by."
        ).with_way_out({"rank_by": None})
    assert profile
    # A row of attributes is short only where values are missing, so its size says nothing.
    is_table = profile.read_as.layout == "attributes" and not selected.is_regrouped
    added = selected.added_items
    return BasketFacts(
        sizes=np.zeros(len(selected.baskets), np.int64) if is_table else selected.own_sizes,
        first_condition=added.first_condition if added else len(selected.baskets.names),
        given=tuple(
            segments_of(selected, profile, column, "given").of_basket for column in parameters.given
        ),
        customers=selected.customers,
        money=selected.money,
    )


def _store(context: JobContext, mined: steps.Mined) -> MiningSummary:
    context.put_items(mined.items, excluded=mined.excluded.tolist())
    _put_table(context, "itemsets", mined.itemsets, mined.items, [])
    if mined.rules is not None:
        _put_table(context, "rules", mined.rules, mined.items, mined.optional_rule_columns)
    return mined.summary


def _put_table(
    context: JobContext,
    table: TableName,
    chunks: Iterable[pa.RecordBatch],
    items: Int64s,
    optional: list[str],
) -> None:
    selected = context.selected
    if selected.money is not None:
        chunks = with_values(
            chunks, selected.baskets, selected.money, items, context.resources.threads
        )
        optional = [*optional, *VALUE_COLUMNS[table]]
        if "excess" in optional:
            chunks, optional = map(_with_excess_value, chunks), [*optional, "excess_value"]
    context.put_table(table, chunks, optional=optional)


def _with_excess_value(findings: pa.RecordBatch) -> pa.RecordBatch:
    """It is NaN for a pair that never meets."""
    value, excess, count = (findings[name].to_numpy() for name in ("value", "excess", "count"))
    return findings.append_column("excess_value", value * excess / np.where(count, count, np.nan))


KIND = Kind(
    MiningParameters,
    MiningSummary,
    work=work,
    do_part=search_shard,
    join=join,
    made_from="upload",
    path_ending="",
    description="Mine a `file`, or a data set that was sent before. Every parameter is optional."
    "\n\nWith none, the rules are the 100 strongest findings. Send `min_confidence` for every rule "
    "above thresholds, and `wait` to get the finished job in the same request. A `file` becomes a "
    "data set too, which stays whatever becomes of the job.",
    tables={"itemsets": "itemsets", "rules": "rules"},
    has_report=True,
)
