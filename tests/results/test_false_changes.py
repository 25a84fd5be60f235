"""Where nothing has changed, at most one comparison in twenty may say that something has."""

import io
from itertools import product

import numpy as np
import pandas as pd
import pytest

from basketry.chance.design_effects import CustomerBaskets, design_effects
from basketry.data.read_options import ReadOptions
from basketry.jobs.in_memory import read_dataset, run_job
from basketry.jobs.kinds import kinds
from basketry.kernels.sets import Sets
from tests.results.in_memory import LIMITS, RUN, all_rows

RUNS = 20
# At a true rate of 5%, more than this many of the runs would be a surprise.
MOST_FALSE_ALARMS = 2
THRESHOLDS = {"min_count": 10, "min_confidence": 0.4}
PAIRS = {"min_count": 20, "min_confidence": 0.2, "max_length": 2}


def dataset(holds, first_order=0, **columns):
    orders, items = np.nonzero(holds)
    lines = {"order": first_order + orders, "item": [f"i{item}" for item in items]}
    lines |= {name: values[orders] for name, values in columns.items()}
    content = io.BytesIO(pd.DataFrame(lines).to_csv(index=False).encode())
    options = {"transaction_column": "order", "item_column": "item"}
    if "who" in columns:
        options["customer_column"] = "who"
    return read_dataset([("lines.csv", content)], ReadOptions(**options), LIMITS)


def job(kind, data=None, source=None, **parameters):
    return run_job(kind, kinds()[kind].parameters(**parameters), RUN, data, source)


def changes(source, other=None, column="adjusted_change_p_value", **parameters):
    """The items of each row that is flagged."""
    table = job("comparison", other, source, **parameters).table("comparison")
    rows = all_rows(table, **{f"max_{column}": 0.05})
    return [{*row["antecedent"], *row["consequent"]} for row in rows]


def independent(rng):
    return rng.random((2000, 40)) < 0.15


def paired(rng):
    """Twenty pairs that are equally strong, so that luck picks the best of them."""
    holds = independent(rng)
    holds[:, 1::2] |= holds[:, ::2] & (rng.random((2000, 20)) < 0.3)
    return holds


def habits(rng, customers=300):
    """Each basket's customer, and its items. Some come far more often, and each has favourites."""
    who = np.repeat(np.arange(customers), np.ceil(rng.lognormal(1.7, 1, customers)).astype(int))
    liking = np.where(rng.random((customers, 20)) < 0.15, 0.8, 0.05)
    return who, rng.random((len(who), 20)) < liking[who]


def plant(rng, holds, where=True):
    holds[:, 1] |= holds[:, 0] & where & (rng.random(len(holds)) < 0.8)
    return holds


@pytest.mark.parametrize(
    ("draw", "kind", "parameters"),
    [
        (independent, "mining", THRESHOLDS),
        (paired, "mining", {"min_count": 10, "min_confidence": 0.45, "max_length": 2}),
        (paired, "mining", {"top_rules": 3}),
        (independent, "recommender", {"per_item": 1}),
    ],
)
def test_two_draws_of_the_same_data_do_not_differ(draw, kind, parameters):
    alarms = with_rules = 0
    for rng in map(np.random.default_rng, range(RUNS)):
        source = job(kind, dataset(draw(rng)), **parameters)
        with_rules += source.description.result.rules > 0
        alarms += bool(changes(source, dataset(draw(rng), 10**6)))
    assert alarms <= MOST_FALSE_ALARMS < RUNS / 2 < with_rules


@pytest.mark.parametrize("parameters", [THRESHOLDS, {}])
def test_a_pair_that_parts_is_found(parameters):
    rng = np.random.default_rng(0)
    source = job("mining", dataset(plant(rng, independent(rng))), **parameters)
    found = changes(source, dataset(independent(rng), 10**6))
    assert {"i0", "i1"} in found
    assert all({"i0", "i1"} <= items for items in found)


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.6, 0.25, 0.1, 0.04, 0.01]])
def test_segments_that_are_dealt_to_customers_at_random_do_not_differ(shares):
    alarms = without_customers = 0
    for rng in map(np.random.default_rng, range(RUNS)):
        who, holds = habits(rng)
        band = rng.choice(len(shares), who.max() + 1, p=shares)[who]
        source = job("mining", dataset(holds, who=who, band=band), **PAIRS)
        alarms += bool(changes(source, segment_by="band"))
        without_customers += bool(
            changes(job("mining", dataset(holds, band=band), **PAIRS), segment_by="band")
        )
    assert alarms <= MOST_FALSE_ALARMS < RUNS / 2 < without_customers


@pytest.mark.parametrize("is_gone", [False, True])
def test_other_customers_with_habits_of_their_own_are_no_change(is_gone, monkeypatch):
    if is_gone:
        monkeypatch.setattr("basketry.jobs.context.JobContext.source_selection", None)
    alarms = 0
    for rng in map(np.random.default_rng, range(RUNS)):
        (who, holds), (others, other_holds) = habits(rng), habits(rng)
        source = job("mining", dataset(holds, who=who), **PAIRS)
        alarms += bool(changes(source, dataset(other_holds, 10**6, who=others + 1000)))
    assert alarms <= MOST_FALSE_ALARMS


@pytest.mark.parametrize("is_by_customer", [True, False])
def test_a_change_among_repeat_customers_is_found(is_by_customer):
    rng = np.random.default_rng(0)
    who, holds = habits(rng, 600)
    band = rng.integers(2, size=len(who))[who if is_by_customer else ...]
    source = job("mining", dataset(plant(rng, holds, band == 1), who=who, band=band), **PAIRS)
    assert {"i0", "i1"} in changes(source, segment_by="band")


def test_one_household_makes_no_change_however_often_it_comes():
    rng = np.random.default_rng(0)
    holds = np.vstack([independent(rng)[:, :6], np.tile([1, 1, 0, 0, 0, 0], (3000, 1))])
    who = np.minimum(np.arange(len(holds)), 2000)
    source = job("mining", dataset(holds, who=who, band=who % 2), **PAIRS)
    assert changes(source, column="change_p_value", segment_by="band")
    assert not changes(source, segment_by="band")


@pytest.mark.parametrize("seed", range(5))
def test_design_effects_are_as_they_are_defined(seed):
    rng = np.random.default_rng(seed)
    who = np.sort(rng.integers(25, size=300))
    holds = rng.random((300, 3)) < rng.random((25, 3))[who] ** 0.5
    weights, is_other = rng.integers(1, 4, 300), rng.random(300) < 0.5
    segments = np.where(is_other, who % 3, rng.integers(-1, 3, 300)).astype(np.int32)
    holders = Sets(np.append(0, holds.sum(axis=0).cumsum()), holds.T.nonzero()[1].astype(np.int32))
    antecedents = Sets(np.array([0, 1, 3]), np.array([0, 0, 2], np.int32))
    consequents = Sets(np.arange(3), np.ones(2, np.int32))
    baskets = CustomerBaskets(holders, who, weights, is_other, segments)
    found = design_effects(antecedents, consequents, np.arange(2), baskets, 3, threads=2)

    for rule, segment in product(range(2), range(3)):
        is_trial = holds[:, [[0], [0, 2]][rule]].all(axis=1)
        sides = ~is_other & (segments != segment), is_other & (segments == segment)
        trials = np.array([np.bincount(who, weights * (is_trial & side)) for side in sides])
        hits = np.array([np.bincount(who, weights * (is_trial & holds[:, 1] & s)) for s in sides])
        p, factors = hits.sum() / trials.sum(), [-1, 1] / trials.sum(axis=1)
        residuals, both = (hits - p * trials) / (p * (1 - p)) ** 0.5, trials.sum(axis=0)
        pairs = both @ (both - 1) * (1 - np.linalg.norm(both) / both.sum()) ** 2
        alike = ((residuals.sum(axis=0) ** 2 - both).sum() / pairs).clip(0, 1)
        plain = abs(factors).sum()
        observed = ((factors @ residuals) ** 2).sum() / plain
        modelled = 1 - alike + alike * ((factors @ trials) ** 2).sum() / plain
        assert found[rule, segment] == pytest.approx(max(1, observed, modelled))
