"""An evaluation: the source job's recommendations, tried on this job's selection."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from importlib import import_module
from typing import cast

import numpy as np

from app.domain.arrays import Flags, Int64s
from app.domain.errors import InvalidParameterError
from app.domain.kinds.evaluation import (
    NOTHING_UNSEEN,
    Accuracy,
    EvaluationParameters,
    EvaluationSummary,
)
from app.domain.selection import Selected
from app.results.recommendations.recommender import Recommender
from app.store.results import ResultTable
from workers.kinds.context import TaskContext
from workers.kinds.overlap import find_overlap
from workers.recommending.hiding import Tally, hide, mcnemar_p_value

_SUGGESTIONS_AT_ONCE = 200_000
# With fewer, chance alone can move a hit rate by more than 0.05.
_ENOUGH_BASKETS = 400
_NOTABLE_SHARE = 0.05
_SIGNIFICANCE = 0.05


def work(task: TaskContext) -> EvaluationSummary:
    parameters = cast(EvaluationParameters, task.job.parameters)
    baskets = task.selected.baskets
    held = _held_out(task.selected, parameters.hold_out) if parameters.hold_out else None
    seen = find_overlap(task).is_seen
    is_candidate = ~seen if held is None else held[task.selected.transactions]
    chosen = _baskets_to_try(np.diff(baskets.offsets), is_candidate)
    with task.stage("read" if held is None else "rules"):
        with nullcontext(task.source_rules()) if held is None else _made_again(task, held) as rules:
            # It holds all that it needs, so the draft can go.
            recommender = Recommender(rules, parameters.measure)
            learnt_from = None if held is None else rules.transactions
        codes = _known(recommender, baskets.names.to_pylist())

    limit, items = parameters.limit, recommender.items
    ours, popular = Tally(len(items.names), limit), Tally(len(items.names), limit)
    answered = new = wins = losses = 0
    step = _SUGGESTIONS_AT_ONCE // limit
    with task.stage("mine"):
        for start in range(0, len(chosen), step):
            batch = chosen[start : start + step]
            weights = np.ones_like(batch) if baskets.weights is None else baskets.weights[batch]
            queries, hidden = hide(baskets, batch, codes)
            found = recommender.suggest(queries, limit, fill=True)
            commonest = recommender.suggest(queries, limit, fill=True, by_rules=False)
            hits = ours.add(found.items, hidden, weights)
            popular_hits = popular.add(commonest.items, hidden, weights)
            # A weighted basket is tried once, so it is one piece of evidence whatever its weight.
            wins += len(np.setdiff1d(hits, popular_hits, assume_unique=True))
            losses += len(np.setdiff1d(popular_hits, hits, assume_unique=True))
            answered += int(weights[found.rows[:, 0] >= 0].sum())
            new += int(weights[hidden < 0].sum())
            task.report("mine", start / len(chosen))

    accuracy, baseline = (tally.accuracy(len(items.popular)) for tally in (ours, popular))
    is_ahead = wins > losses and accuracy.hit_rate > baseline.hit_rate
    return EvaluationSummary(
        **dict(accuracy),
        popular=baseline,
        beats_popular=is_ahead and mcnemar_p_value(wins, losses) <= _SIGNIFICANCE,
        answered=answered / accuracy.baskets,
        left_out=baskets.transactions_among(seen & ~is_candidate),
        too_small=baskets.transactions_among(is_candidate) - accuracy.baskets,
        learnt_from=learnt_from,
        transactions=baskets.transactions,
        other_where=task.filters.where,
        hints=_hints(accuracy, baseline, len(chosen), new),
    )


def _held_out(selected: Selected, share: float) -> Flags:
    """By transaction of the data set, so that a weighted one is held out whole."""
    transactions = np.unique(selected.transactions)
    count = max(1, round(share * len(transactions)))
    drawn = np.random.default_rng(0).permutation(transactions)[:count]
    held = np.zeros(len(selected.lines), np.bool_)
    held[drawn] = True
    return held


@contextmanager
def _made_again(task: TaskContext, held: Flags) -> Iterator[ResultTable]:
    """The source job's rules without these transactions, held in the task's own draft."""
    source = task.source
    again = TaskContext(task.store, task.claim, task.threads, task.report)
    whole = source.parameters.model_copy(update={"shards": 1})
    again.record = source.model_copy(update={"parameters": whole})
    again.selected = Selected(replace(task.selected.lines, money={}), whole, without=held)
    if not len(again.selected.baskets.names):
        raise InvalidParameterError(
            "No basket is left to make the rules from. Send a smaller hold_out, or a where that "
            "selects fewer of the job's baskets."
        )
    try:
        summary = import_module(f"workers.kinds.{source.kind}").work(again)
        if not sum(again.tables.get("rules", [])):
            advice = " ".join(["Send a smaller hold_out.", *summary.hints])
            raise InvalidParameterError(f"Without these baskets the job makes no rules. {advice}")
        made = source.model_copy(update={"tables": again.tables})
        yield ResultTable(task.store, made, "rules", again.draft.as_bundle())
    finally:
        again.draft.discard()


def _baskets_to_try(sizes: Int64s, is_candidate: Flags) -> Int64s:
    if not is_candidate.any():
        raise InvalidParameterError(NOTHING_UNSEEN)
    chosen = np.flatnonzero(is_candidate & (sizes > 1))
    if not len(chosen):
        raise InvalidParameterError(
            "None of the baskets to try holds two items, so none can have one hidden. Select "
            "other baskets, or check how the data set was read."
        )
    return chosen


def _known(recommender: Recommender, names: list[str]) -> Int64s:
    codes = np.array(recommender.items.codes(names))
    if (codes < 0).all():
        raise InvalidParameterError(
            f"The data set shares no item with the job: it has {names[0]!r}, and the job "
            f"{recommender.items.names[0]!r}. Read both with the same item_column."
        )
    return codes


def _hints(ours: Accuracy, popular: Accuracy, tried: int, new: int) -> list[str]:
    hints = []
    if tried < _ENOUGH_BASKETS:
        hints.append(
            f"Only {tried} baskets were tried, so the figures are rough. With "
            f"{_ENOUGH_BASKETS}, a hit rate is good to about 5 percentage points."
        )
    if ours.hit_rate < popular.hit_rate:
        hints.append("The rules found fewer of the hidden items than popularity alone did.")
    if new > _NOTABLE_SHARE * ours.baskets:
        hints.append(f"{new:,} of the hidden items are unknown to the job, and count as misses.")
    return hints
