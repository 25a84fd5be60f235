"""Runs every kernel once, so that no request has to compile or load one."""

import numpy as np
import pyarrow as pa

from basketry.data.baskets import Baskets
from basketry.kernels.sets import Sets
from basketry.recommending.indexing import build_index
from basketry.recommending.learning import Learner
from basketry.recommending.partners import merge
from basketry.recommending.scoring import fill_popular, no_suggestions, rank
from basketry.recommending.substitutes import SubstituteLearner
from basketry.recommending.weighted_sets import no_weighted_sets


def warm_up() -> None:
    rules = pa.record_batch({"antecedent": [[0]], "consequent": [[1]]})
    queries = Sets(np.array([0, 1]), np.zeros(1, np.int32))
    marks, found = np.zeros(2, np.uint8), no_suggestions(1, 1)
    rank(
        build_index(rules, np.ones(1), 2), queries, no_weighted_sets(1), marks, found, adds_up=True
    )
    fill_popular(np.arange(2, dtype=np.int32), queries, marks, found.items)


def warm_learning() -> None:
    names = pa.array("ab", pa.large_string())
    baskets = Baskets(np.array([0, 2]), np.arange(2, dtype=np.int32), np.ones(2, np.int64), names)
    for kind in (Learner, SubstituteLearner):
        learner = kind(baskets, customers=np.zeros(1, np.int32), groups=np.empty(0, np.int32))
        one, other = (learner.learn(per_item=1, threads=1, report=lambda _: None) for _ in range(2))
        merge(one, other)
        learner.customers_of(one)
