"""Runs every kernel once, so that no request has to compile or load one."""

import numpy as np
import pyarrow as pa

from app.results.recommendations.index import build
from app.results.recommendations.scoring import Queries, fill_with, no_suggestions, rank


def warm_up() -> None:
    rules = pa.record_batch({"antecedent": [[0]], "consequent": [[1]]})
    queries = Queries(np.array([0, 1]), np.zeros(1, np.int32))
    marks, found = np.zeros(2, np.uint8), no_suggestions(1, 1)
    rank(build(rules, np.ones(1), 2), queries, marks, found, adds_up=True)
    fill_with(np.arange(2, dtype=np.int32), queries, marks, found.items)
