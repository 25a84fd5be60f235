"""A ladder: the number of a selection's itemsets at each threshold."""

from typing import cast

from app.domain.kinds.ladder import Ladder, LadderParameters
from workers import mining
from workers.kinds.context import TaskContext


def work(task: TaskContext) -> Ladder:
    parameters = cast(LadderParameters, task.job.parameters)
    return mining.ladder(task.selected.baskets, parameters, task.run)
