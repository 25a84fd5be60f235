"""A mining job: its selection's itemsets and rules, found whole or in shards."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pyarrow as pa

from basketry.arrays import Arrays, Int64s
from basketry.counting.money import VALUE_COLUMNS, with_values
from basketry.jobs.context import JobContext, Parts
from basketry.jobs.kinds import Kind
from basketry.jobs.kinds.mining import steps
from basketry.mining.database import ItemFacts
from basketry.mining.parameters import MiningParameters
from basketry.mining.shards import search_shard
from basketry.mining.summary import MiningSummary
from basketry.results.tables import TableName


def work(context: JobContext) -> MiningSummary | Parts:
    baskets, parameters = context.selected.baskets, _parameters(context)
    if steps.can_split(parameters):
        return Parts(steps.split(baskets, parameters, context.resources, _item_facts(context)))
    return _store(context, steps.mine(baskets, parameters, context.resources, _item_facts(context)))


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
    context.put_table(table, chunks, optional=optional)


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
