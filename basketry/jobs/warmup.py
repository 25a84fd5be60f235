"""Runs every kernel once, so that a forked task process has nothing to compile or load.

The functions share few kernels, so a first start can compile them side by side.
"""

import numpy as np
import pyarrow as pa

from basketry.arrays import offsets_of
from basketry.counting import CountingData
from basketry.data.baskets import Baskets
from basketry.jobs.kinds.ladder import LadderParameters, ladder
from basketry.jobs.kinds.mining.steps import merge, mine, split
from basketry.kernels.constants import CODE_TYPES
from basketry.mining.database import BasketFacts
from basketry.mining.ordering import RequiredItems, sort_itemsets
from basketry.mining.parameters import MiningParameters
from basketry.mining.shards import search_shard
from basketry.mining.tree import Tree, compression_summary, new_nodes
from basketry.resources import Resources
from basketry.rules.comparison import compare

_RUN = Resources(threads=1, max_itemsets=100, max_rules=100)


def _baskets() -> Baskets:
    """Every subset of four items, so that each level has something to count."""
    holds = np.arange(16)[:, np.newaxis] >> np.arange(4) & 1
    items, names = holds.nonzero()[1].astype(np.int32), pa.array("abcd", pa.large_string())
    return Baskets(offsets_of(holds.sum(axis=1)), items, holds.sum(axis=0), names)


def _mine(**request: object) -> None:
    facts = BasketFacts(customers=np.arange(16, dtype=np.int32))
    mined = mine(_baskets(), MiningParameters.model_validate(request), _RUN, basket_facts=facts)
    list(mined.itemsets), list(mined.rules or ())


def warm_vbm() -> None:
    _mine(exclude_items=["d"])
    _mine(direction="negative")
    _mine(min_count=1, target="closed")
    parameters = MiningParameters(min_count=1, shards=2)
    shards = split(_baskets(), parameters, _RUN)
    merge(_baskets(), parameters, [search_shard(shard, _RUN) for shard in shards], _RUN)
    ladder(_baskets(), LadderParameters(max_length=1), _RUN)


def warm_dhp_and_rules() -> None:
    _mine(algorithm="dhp", min_count=1, min_confidence=0, max_p_value=1, p_adjust="none")
    _mine(algorithm="dhp", min_count=1, as_published=True)
    _mine(algorithm="dhp", min_support=0.1, target="generators")
    empty = Tree(new_nodes(0), np.empty((0, 2), np.int64), compression_summary(0, 0, 0))
    for kind in CODE_TYPES:
        sort_itemsets(
            empty, RequiredItems(np.empty(0, kind), 0), np.empty(0, kind), range(1), threads=1
        )


def warm_tallies() -> None:
    rule = pa.table(
        {"antecedent": [[0]], "consequent": [[1]], "count": [1], "antecedent_count": [1]}
    )
    baskets = _baskets()
    side = CountingData(baskets, np.arange(2), money=np.ones(len(baskets.items)))
    list(compare(rule, side, None, "holm", _RUN))
