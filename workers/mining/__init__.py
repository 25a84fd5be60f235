"""Arrays in, arrays out. Knows nothing of Redis, RQ or HTTP."""

from workers.mining.comparison import compare
from workers.mining.jobs import Mined, can_split, merge, mine, split
from workers.mining.run import Run
from workers.mining.shards import Arrays, search_shard
from workers.mining.thresholds import ladder
from workers.mining.warming import warm_up

__all__ = [
    "Arrays",
    "Mined",
    "Run",
    "can_split",
    "compare",
    "ladder",
    "merge",
    "mine",
    "search_shard",
    "split",
    "warm_up",
]
