"""Runs every kernel once, so that no job has to compile or load one."""

import numpy as np
import pyarrow as pa

from app.domain.baskets import Baskets
from workers.recommending.partners import Learner, merge


def warm_up() -> None:
    names = pa.array("ab", pa.large_string())
    baskets = Baskets(np.array([0, 2]), np.arange(2, dtype=np.int32), np.ones(2, np.int64), names)
    learner = Learner(baskets)
    merge(*(learner.learn(per_item=1, threads=1, report=lambda _: None) for _ in range(2)))
