"""A comparison: the source job's rules, counted again on this job's selection."""

from typing import cast

from app.domain.kinds.comparison import ComparisonParameters, ComparisonSummary
from app.store import results
from workers import mining
from workers.kinds.context import TaskContext


def work(task: TaskContext) -> ComparisonSummary:
    parameters = cast(ComparisonParameters, task.job.parameters)
    rules, other = task.source_rules(), task.selected.baskets
    with task.stage("rules"):
        chunks = list(mining.compare(rules, other, parameters.p_adjust, task.run))
    results.put_names(task.draft, rules.names, rules.unused_names(), labels=rules.labels)
    sizes = {"transactions": rules.transactions, "other_transactions": len(other)}
    task.put_table("comparison", chunks, **sizes)
    return ComparisonSummary.model_validate(sizes | {"rules": sum(rules.chunk_rows)})
