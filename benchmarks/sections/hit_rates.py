"""How often a hidden item is in the top ten, beside EASE (H. Steck, 2019) on the same baskets.

The first four fifths of the baskets make the model and the rest test it. Of Online Retail, the last
four weeks do. EASE's one setting is chosen on the last fifth of the baskets that make it.
"""

import csv
import sys
from functools import partial
from itertools import chain
from time import perf_counter

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import lapack

from benchmarks.tables import Table
from harness import data
from harness.recommending import puzzles
from harness.retail import RETAIL_OPTIONS

TOP = 10
PENALTIES = [30, 100, 300, 1000]
# Inverting all of retail's items takes most of this section's time, so it is done only once.
MOST_ITEMS_TO_TUNE_ON = 4000
THRESHOLDS = {"min_support": 0.01, "min_confidence": 0.5}
REAL = data.SHARED.parent / "real"


def _cut(baskets):
    return baskets[: len(baskets) * 4 // 5], baskets[len(baskets) * 4 // 5 :]


def _groceries(_):
    with (REAL / "groceries.csv").open() as file:
        return _cut([list(filter(None, map(str.strip, row))) for row in csv.reader(file)])


def _numbers(path, _):
    lines = path.read_text("latin-1").splitlines()
    return _cut([line.split() for line in lines if not line.startswith("@")])


def _online_retail(bench):
    dataset = bench.service.upload(REAL / "OnlineRetail_full.csv.gz", **RETAIL_OPTIONS)

    def baskets(where):
        query = {"where": where, "limit": 10_000}
        while True:
            page = bench.service.client.get(dataset["links"]["transactions"], params=query).json()
            yield from (row["items"] for row in page["results"])
            if not page["next_cursor"]:
                return
            query["cursor"] = page["next_cursor"]

    return list(baskets("InvoiceDate<2011-11-12")), list(baskets("InvoiceDate>=2011-11-12"))


def _generated(bench, count, **shape):
    owners, items = data.shopping(np.random.default_rng(bench.seed), count, **shape)
    return _cut(pd.Series(items).groupby(owners).agg(list).tolist())


PUBLIC = {
    "groceries": _groceries,
    "fruithut": partial(_numbers, REAL / "fruithut_original.txt"),
    "retail": partial(_numbers, data.SHARED / "retail.dat"),
    "Online Retail": _online_retail,
    "T10, from IBM's generator": partial(_numbers, data.SHARED / data.PUBLIC["T10"]),
}
GENERATED = {
    "generated, short baskets": partial(_generated, count=60_000, items=5000, loose=5, patterns=1),
    "generated, long baskets": partial(_generated, count=10_000, items=2000, loose=15, patterns=4),
}


def run(bench):
    if not REAL.is_dir():
        print(f"skipping the public data, since {REAL} is not there", file=sys.stderr)
    cases = PUBLIC | GENERATED if REAL.is_dir() else GENERATED
    rows = [_row(bench, name, *_numbered(*cases[name](bench))) for name in bench.chosen(cases)]
    yield Table(f"Hit rate in the top {TOP}", rows)


def _numbered(*parts):
    """Items as numbers, so that both sides order them alike and hide the same ones."""
    numbers = {item: n for n, item in enumerate(dict.fromkeys(chain(*chain(*parts))))}
    return [[sorted({numbers[item] for item in basket}) for basket in part] for part in parts]


def _row(bench, name, earlier, later):
    learnt, tried = (bench.service.upload(part)["id"] for part in (earlier, later))
    seconds, recommender = bench.post(f"/v1/datasets/{learnt}/recommender")
    _, mined = bench.post("/v1/jobs", dataset_id=learnt, **THRESHOLDS)
    ours, by_thresholds = (
        bench.post(f"/v1/jobs/{job['id']}/evaluations", dataset_id=tried, limit=TOP)[1]["result"]
        for job in (recommender, mined)
    )
    penalty = _best_penalty(*_cut(earlier))
    started = perf_counter()
    model = Ease(earlier, penalty)
    ease_seconds, ease = perf_counter() - started, model.hit_rate(later)
    return {
        "Data": name,
        "Items": recommender["result"]["items"],
        "Baskets tried": ours["baskets"],
        "Popularity (%)": 100 * ours["popular"]["hit_rate"],
        "Rules at 1% and 50% (%)": 100 * by_thresholds["hit_rate"],
        "Recommender (%)": 100 * ours["hit_rate"],
        "EASE (%)": 100 * ease,
        "Against EASE (x)": ours["hit_rate"] / ease,
        "Recommender (s)": seconds,
        "EASE (s)": ease_seconds,
    }


def _best_penalty(earlier, later):
    return max(PENALTIES, key=lambda it: Ease(earlier, it, MOST_ITEMS_TO_TUNE_ON).hit_rate(later))


class Ease:
    """Each item regressed on all the others, by one inversion of the matrix of pair counts."""

    def __init__(self, baskets, penalty, most_items=None):
        items = pd.Series(chain(*baskets)).value_counts().index[:most_items]
        self._columns = {item: column for column, item in enumerate(items)}
        holds = self._matrix(baskets)
        counts = (holds.T @ holds).toarray(order="F")
        counts[np.diag_indices(len(counts))] += penalty
        factor, _ = lapack.spotrf(counts, overwrite_a=True)
        inverse, failed = lapack.spotri(factor, overwrite_c=True)
        assert not failed
        # LAPACK gives one triangle. The diagonal is left wrong, as no basket is offered its own.
        self._weights = np.add(inverse, inverse.T, order="C")
        self._weights /= -inverse.diagonal()

    def hit_rate(self, baskets):
        rests, hidden = zip(*puzzles(baskets), strict=True)
        holds, hits = self._matrix(rests), 0
        columns = np.array([self._columns.get(item, -1) for item in hidden])
        for start in range(0, len(rests), 1000):
            some, own = holds[start : start + 1000], columns[start : start + 1000]
            scores = some @ self._weights
            scores[some.nonzero()] = -np.inf
            mark = scores[np.arange(len(own)), own, np.newaxis]
            # The columns are in order of popularity, which so breaks ties, as our fallback does.
            is_earlier = np.arange(scores.shape[1]) < own[:, np.newaxis]
            ahead = ((scores > mark) | (scores == mark) & is_earlier).sum(axis=1)
            hits += np.count_nonzero((ahead < TOP) & (own >= 0))
        return hits / len(rests)

    def _matrix(self, baskets):
        known = self._columns
        rows = [[known[item] for item in basket if item in known] for basket in baskets]
        columns, starts = list(chain(*rows)), np.cumsum([0, *map(len, rows)])
        ones = np.ones(len(columns), np.float32)
        return sparse.csr_array((ones, columns, starts), shape=(len(rows), len(known)))
