"""The steps of a job. A worker takes them one at a time; `run_whole` takes them all in turn."""

import time
from collections.abc import Sequence

from basketry.arrays import Arrays
from basketry.jobs.context import JobContext, Parts
from basketry.jobs.kinds import kinds
from basketry.jobs.overlap import put_used_transactions
from basketry.summaries import Summary


def start(context: JobContext) -> Summary | Parts:
    outcome = kinds()[context.job.kind].work(context)
    return outcome if isinstance(outcome, Parts) else _completed(context, outcome)


def do_part(context: JobContext, part: Arrays) -> Arrays:
    kind = kinds()[context.job.kind]
    assert kind.do_part
    return kind.do_part(part, context.resources)


def join(context: JobContext, outputs: Sequence[Arrays], seconds_spent: float) -> Summary:
    """`seconds_spent` is the time that the steps before this one took."""
    kind = kinds()[context.job.kind]
    assert kind.join
    context.seconds.mine += seconds_spent
    return _completed(context, kind.join(context, outputs))


def run_whole(context: JobContext) -> Summary:
    started = time.perf_counter()
    outcome = start(context)
    if not isinstance(outcome, Parts):
        return outcome
    outputs = [do_part(context, part) for part in outcome.inputs]
    return join(context, outputs, time.perf_counter() - started)


def _completed(context: JobContext, summary: Summary) -> Summary:
    if "rules" in context.tables:
        put_used_transactions(context)
    for stage, seconds in context.seconds:
        setattr(summary.seconds, stage, getattr(summary.seconds, stage) + seconds)
    summary.hints = [*summary.hints, *context.hints]
    return summary
