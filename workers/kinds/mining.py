"""A mining job: its selection's itemsets and rules, found whole or in shards."""

from typing import cast

from app.domain.kinds.mining import MiningParameters, MiningSummary
from workers import mining
from workers.kinds.context import Parts, TaskContext


def work(task: TaskContext) -> MiningSummary | Parts:
    baskets, parameters = task.selected.baskets, _parameters(task)
    if mining.can_split(parameters):
        return Parts(mining.split(baskets, parameters, task.run))
    return _stored(task, mining.mine(baskets, parameters, task.run))


def part(task: TaskContext) -> mining.Arrays:
    return mining.search_shard(task.part_input(), task.run)


def join(task: TaskContext) -> MiningSummary:
    mined = mining.merge(task.selected.baskets, _parameters(task), task.part_outputs(), task.run)
    mined.summary.seconds.mine += task.job.seconds_spent
    return _stored(task, mined)


def _parameters(task: TaskContext) -> MiningParameters:
    return cast(MiningParameters, task.job.parameters)


def _stored(task: TaskContext, mined: mining.Mined) -> MiningSummary:
    task.put_items(mined.items)
    task.put_table("itemsets", mined.itemsets)
    if mined.rules is not None:
        task.put_table("rules", mined.rules)
    return mined.summary
