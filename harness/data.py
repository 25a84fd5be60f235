"""The workloads: public FIMI files where they are at hand, and seeded generated data."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from harness.service import ROOT

SHARED = ROOT.parent / "shared" / "data" / "fimi"
JOURNEY_OPTIONS = {
    "transaction_column": "basket_id",
    "item_column": "product_id",
    "value_column": "sales_value",
    "customer_column": "household_id",
}
JOURNEY_WHERE = ["product_category!=COUPON/MISC ITEMS", "department!~FUEL|COUPON"]
_BASKETS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Workload:
    data: str
    min_count: int

    def __str__(self):
        return f"{self.data} {self.min_count}"


def workloads(**counts_by_data):
    return [Workload(data, count) for data, counts in counts_by_data.items() for count in counts]


@dataclass(frozen=True)
class Search(Workload):
    target: str

    def __str__(self):
        return f"{super().__str__()} {self.target}"


def searches(cases, *targets):
    return [Search(case.data, case.min_count, target) for target in targets for case in cases]


PUBLIC = {
    "chess": "chess.dat",
    "mushroom": "mushroom.dat",
    "connect": "connect.dat",
    "retail": "retail.dat",
    "T10": "T10I4D100K.dat",
    "BMS": "BMS-WebView-1.dat",
}
MAIN_SEVEN = workloads(
    chess=[2078, 1598], mushroom=[813], connect=[58100, 47290], retail=[9], T10=[10]
)
EVERY_KIND = MAIN_SEVEN + workloads(
    mushroom=[2438], retail=[89], T10=[100], BMS=[36], dense=[4000], sparse=[40], long=[300],
    clicks=[50], tiny=[3],
)  # fmt: skip


def shopping(dice, baskets, *, items, loose, patterns):
    """(basket, item) pairs: on average `loose` Zipf-distributed items, and parts of `patterns`."""
    catalogue = np.random.default_rng(items)
    names = catalogue.permutation(items) + 1
    planted = (items * catalogue.random((items // 5, 6)) ** 2).astype(np.int64)
    owners = np.repeat(np.arange(baskets), 1 + dice.poisson(loose - 1, baskets))
    ranks = (10 * (items / 10) ** dice.random(len(owners))).astype(np.int64) - 10
    takers = np.repeat(np.arange(baskets), dice.poisson(patterns, baskets))
    taken = planted[(len(planted) * dice.random(len(takers)) ** 2).astype(np.int64)]
    kept = dice.random(taken.shape) < 0.75
    owners = np.concatenate([owners, takers[kept.nonzero()[0]]])
    return owners, names[np.concatenate([ranks, taken[kept]])]


def survey(dice, baskets, *, questions=30, answers=4, kinds=5):
    """(basket, item) pairs: one answer to each question, mostly that of the respondent's kind."""
    usual = np.random.default_rng(questions).geometric(0.7, (kinds, questions)) % answers
    given = usual[dice.integers(kinds, size=baskets)]
    given = np.where(
        dice.random(given.shape) < 0.15, dice.integers(answers, size=given.shape), given
    )
    items = given + answers * np.arange(questions) + 1
    return np.repeat(np.arange(baskets), questions), items.ravel()


def browsing(dice, baskets, *, pages=3_000):
    """(basket, item) pairs: mostly short visits, to a Zipf-distributed page and those near it."""
    catalogue = np.random.default_rng(pages)
    names, places = catalogue.permutation(pages) + 1, catalogue.permutation(pages)
    clicks = np.ceil(dice.lognormal(0.4, 1, baskets)).astype(np.int64)
    owners = np.repeat(np.arange(baskets), clicks)
    popular = (pages ** dice.random(len(owners))).astype(np.int64) - 1
    landings = popular[np.cumsum(clicks) - clicks][owners]
    near = (places[landings] + dice.geometric(0.15, len(owners)) - 1) % pages
    return owners, names[np.where(dice.random(len(owners)) < 0.7, near, places[popular])]


_SPARSE = partial(shopping, items=20_000, loose=5, patterns=1)
GENERATED = {
    "dense": (survey, 20_000),
    "sparse": (_SPARSE, 200_000),
    "long": (partial(shopping, items=10_000, loose=100, patterns=20), 5_000),
    "clicks": (browsing, 500_000),
    "tiny": (partial(shopping, items=200, loose=3, patterns=0.5), 1_000),
    "100k": (_SPARSE, 100_000),
    "1M": (_SPARSE, 1_000_000),
    "10M": (_SPARSE, 10_000_000),
}


def generate(name, seed):
    """The baskets, as Arrow arrays of lists of item numbers."""
    draw, count = GENERATED[name]
    dice = np.random.default_rng(seed)
    for done in range(0, count, _BASKETS_AT_ONCE):
        baskets = min(_BASKETS_AT_ONCE, count - done)
        owners, items = draw(dice, baskets)
        pairs = np.sort(owners << 32 | items)
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        offsets = np.searchsorted(pairs >> 32, np.arange(baskets + 1))
        yield pa.LargeListArray.from_arrays(offsets, pairs.astype(np.int32))


def write_fimi(chunks, path):
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    with path.open("wb") as file:
        for baskets in chunks:
            lines = pc.binary_join(baskets.cast(pa.large_list(pa.string())), " ")
            pyarrow.csv.write_csv(pa.table({"line": lines}), file, options)
