"""A mining job: its selection's itemsets and rules, found whole or in shards."""

from collections.abc import Iterable
from dataclasses import replace
from typing import cast

import pyarrow as pa

from app.domain.arrays import Int64s
from app.domain.kinds.mining import MiningParameters, MiningSummary
from app.domain.tables import TableKind
from workers import mining
from workers.kinds.context import Parts, TaskContext
from workers.mining.values import VALUE_COLUMNS, with_values


def work(task: TaskContext) -> MiningSummary | Parts:
    baskets, parameters = task.selected.baskets, _parameters(task)
    if mining.can_split(parameters):
        return Parts(mining.split(baskets, parameters, task.run, _facts(task)))
    return _stored(task, mining.mine(baskets, parameters, task.run, _facts(task)))


def part(task: TaskContext) -> mining.Arrays:
    return mining.search_shard(task.part_input(), task.run)


def join(task: TaskContext) -> MiningSummary:
    baskets, found = task.selected.baskets, task.part_outputs()
    mined = mining.merge(baskets, _parameters(task), found, task.run, _facts(task))
    mined.summary.seconds.mine += task.job.seconds_spent
    return _stored(task, mined)


def _parameters(task: TaskContext) -> MiningParameters:
    return cast(MiningParameters, task.job.parameters)


def _facts(task: TaskContext) -> mining.ItemFacts:
    selected, parameters = task.selected, _parameters(task)
    across, within = (
        selected.item_groups(column, parameter)[selected.item_positions] if column else None
        for parameter, column in (("across", parameters.across), ("within", parameters.within))
    )
    return replace(task.item_facts, across=across, within=within)


def _stored(task: TaskContext, mined: mining.Mined) -> MiningSummary:
    task.put_items(mined.items, excluded=mined.excluded.tolist())
    _put_table(task, "itemsets", mined.itemsets, mined.items, [])
    if mined.rules is not None:
        _put_table(task, "rules", mined.rules, mined.items, mined.optional_rule_columns)
    return mined.summary


def _put_table(
    task: TaskContext,
    table: TableKind,
    chunks: Iterable[pa.RecordBatch],
    items: Int64s,
    optional: list[str],
) -> None:
    selected = task.selected
    if selected.money is not None:
        chunks = with_values(chunks, selected.baskets, selected.money, items, task.threads)
        optional = [*optional, *VALUE_COLUMNS[table]]
    task.put_table(table, chunks, optional=optional)
