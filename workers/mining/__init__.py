"""Arrays in, arrays out. Knows nothing of Redis, RQ or HTTP."""

from workers.mining.database import ItemFacts
from workers.mining.jobs import Mined, can_split, merge, mine, split
from workers.mining.run import Run
from workers.mining.shards import Arrays, search_shard
from workers.mining.thresholds import ladder

__all__ = [
    "Arrays",
    "ItemFacts",
    "Mined",
    "Run",
    "can_split",
    "ladder",
    "merge",
    "mine",
    "search_shard",
    "split",
]
