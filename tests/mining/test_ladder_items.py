"""A ladder with `must_contain` and `exclude_items` counts what a job with them would find."""

from basketry.jobs.kinds.ladder import LadderParameters, ladder
from tests import oracle
from tests.mining.support import RUN, encode, random_baskets


def test_a_ladder_counts_only_sets_with_and_without_the_named_items():
    for seed in range(24):
        baskets, max_length = random_baskets(seed), [None, 1, 2, 3][seed % 4]
        excluded, *others = sorted({item for basket in baskets for item in basket})
        required = others[: seed % 3]
        parameters = LadderParameters(
            seconds=60, max_length=max_length, must_contain=required, exclude_items=[excluded]
        )
        counts = [
            count
            for items, count in oracle.itemsets(baskets, max_length=max_length).items()
            if excluded not in items and set(required) <= set(items)
        ]
        for rung in ladder(encode(baskets), parameters, RUN).rungs:
            assert rung.itemsets == sum(count >= rung.min_count for count in counts), seed
