"""Runs every kernel once, so that a forked work-horse has nothing to compile or load."""

import numpy as np
import pyarrow as pa

from app.domain.baskets import Baskets
from app.domain.kinds.ladder import LadderParameters
from app.domain.kinds.mining import MiningParameters
from workers.mining.jobs import merge, mine, split
from workers.mining.ordering import CODE_TYPES, Root, order
from workers.mining.run import Run
from workers.mining.sets import offsets_of
from workers.mining.shards import search_shard
from workers.mining.thresholds import ladder
from workers.mining.tree import Tree, measured, new_nodes

_REQUESTS: list[dict[str, object]] = [
    {"min_confidence": 0, "drop_redundant": True, "max_p_value": 1, "exclude_items": ["d"]},
    {"min_count": 1, "algorithm": "dhp"},
    {"min_count": 1, "algorithm": "dhp", "as_published": True},
    {"min_support": 0.1, "target": "generators", "must_contain": ["a"]},
]


def warm_up() -> None:
    # Every subset of four items, so that each level has something to count.
    holds = np.arange(16)[:, np.newaxis] >> np.arange(4) & 1
    items, names = holds.nonzero()[1].astype(np.int32), pa.array("abcd", pa.large_string())
    baskets = Baskets(offsets_of(holds.sum(axis=1)), items, holds.sum(axis=0), names)
    run = Run(threads=1, max_itemsets=100, max_rules=100)
    for request in _REQUESTS:
        mined = mine(baskets, MiningParameters.model_validate(request), run)
        list(mined.itemsets), list(mined.rules or ())
    parameters = MiningParameters(min_count=1, shards=2)
    shards = split(baskets, parameters, run)
    merge(baskets, parameters, [search_shard(shard, run) for shard in shards], run)
    ladder(baskets, LadderParameters(max_length=1), run)
    empty = Tree(new_nodes(0), np.empty((0, 2), np.int64), measured(0, 0, 0))
    for kind in CODE_TYPES:
        order(empty, Root(np.empty(0, kind), 0), np.empty(0, kind), range(1), threads=1)
