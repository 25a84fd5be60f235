"""Runs the kernels behind money and comparisons once."""

import numpy as np
import pyarrow as pa

from app.domain.baskets import Baskets
from workers.mining.comparison import compare
from workers.mining.run import Run
from workers.mining.tallies import Side


def warm_tallies() -> None:
    names = pa.array("ab", pa.large_string())
    baskets = Baskets(np.array([0, 2]), np.arange(2, dtype=np.int32), np.ones(2, np.int64), names)
    rule = pa.table(
        {"antecedent": [[0]], "consequent": [[1]], "count": [1], "antecedent_count": [1]}
    )
    side = Side(baskets, np.arange(2), money=np.ones(2))
    list(compare(rule, side, None, "holm", Run(threads=1, max_itemsets=1, max_rules=1)))
