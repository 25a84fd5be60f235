"""An evaluation: how often a job's recommendations find an item that was hidden from a basket."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from basketry.arrays import Flags, Int64s
from basketry.data.customers import customer_names
from basketry.data.parameters import OtherSide, Selection
from basketry.data.selection import SelectedLines
from basketry.errors import InvalidParameterError
from basketry.fields import AS_WRITTEN
from basketry.hints import Hint
from basketry.jobs.context import JobContext
from basketry.jobs.kinds import Kind
from basketry.jobs.kinds.recommender import remove_items, require_customers
from basketry.jobs.overlap import find_overlap
from basketry.jobs.running import run_whole
from basketry.recommending.evaluating import Accuracy, HitCounter, hide_items, mcnemar_p_value
from basketry.recommending.recommender import Recommender, avoiding_pairs_error
from basketry.recommending.request import Score
from basketry.results.storage import MemoryResult
from basketry.results.stored_table import StoredTable
from basketry.summaries import Summary

_SUGGESTIONS_AT_ONCE = 200_000
# With fewer, luck alone can move a hit rate by more than 0.05.
_ENOUGH_BASKETS = 400
_NOTABLE_SHARE = 0.05
_SIGNIFICANCE = 0.05


class EvaluationParameters(OtherSide):
    limit: Annotated[int, Field(ge=1, le=10_000)] = 10
    """The number of items to ask for, for each basket."""
    measure: Score | None = None
    """As in a request for recommendations."""
    hold_out: Annotated[float, Field(gt=0, le=1), AS_WRITTEN] | None = None
    """Try this share of the selected baskets, by a fixed draw, on the job's rules made again
    without them. With a `where` for the last weeks, send 1."""
    personal: bool = False
    """Send each basket's customer too. The job must be a recommender with `personal=true`."""

    def following(self, source: Selection, *, names_data: bool) -> Self:
        parameters = super().following(source, names_data=names_data)
        self._check_source(source.model_dump())
        if self.hold_out:
            if names_data:
                raise InvalidParameterError(
                    "hold_out keeps back baskets of the job's own data set. Leave out dataset_id."
                )
            if self.keep_where and not self.where:
                return parameters.model_copy(update={"where": source.where})
            return parameters
        if not (names_data or source.where or parameters.max_basket_size != source.max_basket_size):
            raise _no_unseen_baskets()
        return parameters

    def _check_source(self, source: dict[str, Any]) -> None:
        if source.get("direction") == "negative":
            raise avoiding_pairs_error()
        if source.get("goal") == "substitutes":
            raise InvalidParameterError(
                "An evaluation looks for what else was in a basket, and substitutes are what is "
                "not. Evaluate a recommender with goal=complements."
            )
        if self.personal and (self.measure or not source.get("personal")):
            raise InvalidParameterError(
                "personal=true needs a recommender that was made with personal=true, and no "
                "measure."
            )


class EvaluationSummary(Summary, Accuracy):
    popular: Accuracy
    """The same for suggesting the commonest items, with no rules."""
    own_items: Accuracy | None = None
    """With `personal`: the same for the customer's own commonest items, and then everyone's."""
    beats_popular: bool = False
    """Whether `hit_rate` is above that by more than luck, by McNemar's exact test at 0.05."""
    answered: float
    """The share of the baskets for which a rule, or the customer's past, suggested something."""
    left_out: int
    """The transactions that were not tried because they had made the rules."""
    too_small: int
    """The transactions that were not tried because it takes two items to hide one."""
    learnt_from: int | None = None
    """With `hold_out`: the transactions that the rules were made again from."""
    other_where: list[str] | None = None
    """The filters that selected the baskets: the request's, and those kept from the job."""


def work(context: JobContext) -> EvaluationSummary:
    parameters = context.job.parameters
    assert isinstance(parameters, EvaluationParameters)
    baskets, own_sizes = context.selected.baskets, context.selected.own_sizes
    if added := context.selected.added_items:
        # Its category would give a hidden item away.
        baskets = remove_items(baskets, added.categories)
    if parameters.personal:
        require_customers(context.selected)
    held_out = (
        _draw_held_out(context.selected, parameters.hold_out) if parameters.hold_out else None
    )
    seen = find_overlap(context).is_seen
    is_candidate = ~seen if held_out is None else held_out
    chosen = _baskets_to_try(own_sizes, is_candidate)
    with context.stage("read" if held_out is None else "rules"):
        rules = context.source_rules() if held_out is None else _retrain_without(context, held_out)
        recommender = Recommender(rules, parameters.measure)
        learnt_from = None if held_out is None else rules.transactions
        codes = _item_codes(recommender, baskets.names.to_pylist())
        customers = None
        if parameters.personal:
            customers = recommender.histories.find_all(customer_names(context.selected))

    limit, items = parameters.limit, recommender.items
    by_rules, popular, own_items = (HitCounter(len(items.names), limit) for _ in range(3))
    answered = unknown = wins = losses = 0
    step = _SUGGESTIONS_AT_ONCE // max(limit, 10)
    with context.stage("mine"):
        for start in range(0, len(chosen), step):
            batch = chosen[start : start + step]
            weights = np.ones_like(batch) if baskets.weights is None else baskets.weights[batch]
            queries, hidden = hide_items(baskets, batch, codes, own_sizes)
            buyers = None if customers is None else customers[batch]
            found = recommender.suggest(queries, limit, customers=buyers, fill=True)
            commonest = recommender.commonest(queries, limit)
            if buyers is not None:
                own_items.add(recommender.commonest(queries, limit, buyers).items, hidden, weights)
            hits = by_rules.add(found.items, hidden, weights)
            popular_hits = popular.add(commonest.items, hidden, weights)
            # A weighted basket is tried once, so it is one piece of evidence whatever its weight.
            wins += len(np.setdiff1d(hits, popular_hits, assume_unique=True))
            losses += len(np.setdiff1d(popular_hits, hits, assume_unique=True))
            answered += int(weights[(found.rows[:, 0] >= 0) | (found.scores[:, 0] > 0)].sum())
            unknown += int(weights[hidden < 0].sum())
            context.resources.report("mine", start / len(chosen))

    accuracy, baseline = (tally.accuracy(len(items.popular)) for tally in (by_rules, popular))
    is_ahead = wins > losses and accuracy.hit_rate > baseline.hit_rate
    return EvaluationSummary(
        **dict(accuracy),
        popular=baseline,
        own_items=own_items.accuracy(len(items.popular)) if parameters.personal else None,
        beats_popular=is_ahead and mcnemar_p_value(wins, losses) <= _SIGNIFICANCE,
        answered=answered / accuracy.baskets,
        left_out=baskets.transactions_among(seen & ~is_candidate),
        too_small=baskets.transactions_among(is_candidate) - accuracy.baskets,
        learnt_from=learnt_from,
        transactions=baskets.transactions,
        other_where=context.filters.where,
        hints=list(_hints(accuracy, baseline, len(chosen), unknown)),
    )


def _draw_held_out(selected: SelectedLines, share: float) -> Flags:
    """By basket, so that a weighted one is held out whole."""
    baskets = len(selected.baskets)
    drawn = np.random.default_rng(0).permutation(baskets)[: max(1, round(share * baskets))]
    held_out = np.zeros(baskets, np.bool_)
    held_out[drawn] = True
    return held_out


def _retrain_without(context: JobContext, held_out: Flags) -> StoredTable:
    """The source job's rules without the transactions behind these baskets."""
    source, result = context.source, MemoryResult()
    retraining = JobContext(source, context.storage, result, context.resources)
    retraining.selected = SelectedLines(
        replace(context.selected.dataset_lines, money={}),
        source.parameters,
        without=context.selected.transactions_behind(held_out),
    )
    if not len(retraining.selected.baskets.names):
        raise InvalidParameterError(
            "No basket is left to make the rules from. Send a smaller hold_out, or a where that "
            "selects fewer of the job's baskets."
        )
    summary = run_whole(retraining)
    if not sum(retraining.tables.get("rules", [])):
        advice = " ".join(["Send a smaller hold_out.", *map(str, summary.hints)])
        raise InvalidParameterError(f"Without these baskets the job makes no rules. {advice}")
    return StoredTable(result, source.id, "rules", retraining.tables["rules"])


def _baskets_to_try(sizes: Int64s, is_candidate: Flags) -> Int64s:
    if not is_candidate.any():
        raise _no_unseen_baskets()
    chosen = np.flatnonzero(is_candidate & (sizes > 1))
    if not len(chosen):
        raise InvalidParameterError(
            "None of the baskets to try holds two items, so none can have one hidden. Select "
            "other baskets, or check how the data set was read."
        )
    return chosen


def _no_unseen_baskets() -> InvalidParameterError:
    return InvalidParameterError(
        "All these baskets made the rules, so they cannot test them. Send the dataset_id of later "
        "baskets. Or send hold_out=0.2, to try a fifth of these on rules that are made without "
        "them."
    ).with_way_out({"hold_out": 0.2, "dataset_id": None})


def _item_codes(recommender: Recommender, names: list[str]) -> Int64s:
    codes = np.array(recommender.items.codes(names))
    if (codes < 0).all():
        raise InvalidParameterError(
            f"The data set shares no item with the job: it has {names[0]!r}, and the job "
            f"{recommender.items.names[0]!r}. Read both with the same item_column."
        )
    return codes


def _hints(accuracy: Accuracy, popular: Accuracy, tried: int, unknown: int) -> Iterator[Hint]:
    if tried < _ENOUGH_BASKETS:
        yield Hint(
            "few_baskets_tried",
            f"Only {tried} baskets were tried, so the figures are rough. With "
            f"{_ENOUGH_BASKETS}, a hit rate is good to about 5 percentage points.",
            {"baskets": tried},
        )
    if accuracy.hit_rate < popular.hit_rate:
        yield Hint(
            "worse_than_popular",
            "The rules found fewer of the hidden items than popularity alone did.",
        )
    if unknown > _NOTABLE_SHARE * accuracy.baskets:
        yield Hint(
            "unknown_hidden_items",
            f"{unknown:,} of the hidden items are unknown to the job, and count as misses.",
            {"baskets": unknown},
        )


KIND = Kind(
    EvaluationParameters,
    EvaluationSummary,
    work=work,
    made_from="rules",
    path_ending="/evaluations",
    description="Measure a job's recommendations on baskets that it has not seen, beside "
    "popularity alone.\n\nThis makes a job, which hides one item in each basket and asks for "
    "suggestions for the rest. Its `result` tells how often the hidden item was among them.",
)
