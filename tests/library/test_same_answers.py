"""Every kind of job, every table and every error is the same in process as on a service."""

import pickle

import numpy as np
import pytest

import basketry
from basketry.jobs.kinds import kinds
from harness.service import EXAMPLES

MARCH, APRIL = EXAMPLES / "invoices-march.csv", EXAMPLES / "invoices-april.csv"
OPTIONS = {
    "catalog": EXAMPLES / "catalog.csv",
    "price_column": "UnitPrice",
    "label_column": "Description",
}
RULES = {"min_count": 10, "min_confidence": 0.5}


class Shop:
    def __init__(self, place):
        self.place = place
        self.march, self.april = (place.read(month, **OPTIONS) for month in (MARCH, APRIL))
        self.job = self.march.mine(**RULES)


@pytest.fixture(scope="module")
def shops(remote):
    return Shop(basketry), Shop(remote)


# By kind, and then by case.
JOBS = {
    "mining: findings": lambda shop: shop.march.mine(),
    "mining: shards": lambda shop: shop.march.mine(**RULES, shards=3),
    "mining: aisles": lambda shop: shop.april.mine(**RULES, level="Aisle", max_length=3),
    "mining: nothing": lambda shop: shop.march.mine(min_support=1),
    "mining: a base": lambda shop: shop.place.mine(APRIL, base=shop.march, **RULES),
    "mining: two files": lambda shop: shop.place.mine([MARCH, APRIL], **RULES),
    "ladder: short": lambda shop: shop.march.ladder(max_length=3, seconds=300),
    "recommender: default": lambda shop: shop.march.recommender(),
    "sequences: stores": lambda shop: shop.place.read(MARCH, customer_column="Store").sequences(
        min_count=2
    ),
    "comparison: months": lambda shop: shop.job.compare(shop.april),
    "comparison: segments": lambda shop: shop.job.compare(segment_by="Store"),
    "evaluation: months": lambda shop: shop.job.evaluate(shop.april),
    "evaluation: hold_out": lambda shop: shop.job.evaluate(hold_out=0.2),
}

TABLES = {
    "filtered rules": lambda shop: shop.job.rules(contains="P120", sort="-lift", measures="all"),
    "the first rules": lambda shop: shop.job.rules(sort=["-value", "count"], limit=7),
    "one rule": lambda shop: shop.job.rules(only=[(["P132"], ["P126"])]),
    "itemsets": lambda shop: shop.job.itemsets(min_length=2),
    "items": lambda shop: shop.march.items(columns="Aisle", sort="-value", measures="alone"),
    "rules with columns": lambda shop: shop.job.rules(columns="Aisle"),
    "transactions": lambda shop: shop.march.transactions(contains=["P120"], columns="Store"),
}

MISTAKES = {
    "unknown_item": [lambda shop: shop.job.rules(contains="P12O")],
    "ambiguous_file": [lambda shop: shop.place.read(b"a,b,c\n1,2,3\n1,5,6\n2,2,6\n2,5,3\n")],
    "unreadable_file": [
        lambda shop: shop.place.read(b"%PDF-1.7"),
        lambda shop: shop.place.read(EXAMPLES / "no-such-file.csv"),
        lambda shop: shop.place.read([]),
    ],
    "invalid_parameter": [
        lambda shop: shop.place.mine(MARCH, min_suport=0.1),
        lambda shop: shop.march.mine(min_support=7),
        lambda shop: shop.march.mine(min_count=[1, 2]),
        lambda shop: shop.march.mine(level="Shelf"),
        lambda shop: shop.job.rules(sort="height"),
        lambda shop: shop.job.compare(APRIL),
        lambda shop: shop.job.recommend(["P120"]),
    ],
    "result_not_available": [
        lambda shop: shop.march.mine(min_count=50).rules(),
        lambda shop: shop.job.compare(shop.april).compare(),
        lambda shop: shop.place.read(MARCH, customer_column="Store").sequences().compare(),
        lambda shop: shop.place.read(MARCH, customer_column="Store").sequences().recommend([]),
    ],
}


def test_no_kind_of_job_is_left_out():
    assert {case.partition(":")[0] for case in JOBS} == set(kinds())


@pytest.mark.parametrize("case", JOBS)
def test_a_job_is_the_same(shops, case):
    local, served = map(JOBS[case], shops)
    assert local.kind == served.kind == case.partition(":")[0]
    assert local.parameters == served.parameters
    # These measure the run, and depend on how its threads shared the search.
    of_the_run = {"seconds": None, "compression": None}
    assert local.result | of_the_run == served.result | of_the_run
    assert local.hints == served.hints
    assert repr(local) == repr(served)
    for route in kinds()[local.kind].tables:
        if local.result.get(route, 0) is not None:
            assert_same_rows(getattr(local, route)(), getattr(served, route)())


@pytest.mark.parametrize("case", TABLES)
def test_a_table_is_the_same(shops, case, tmp_path):
    local, served = map(TABLES[case], shops)
    assert len(local) > 0
    assert_same_rows(local, served)
    local.save(tmp_path / "local.csv")
    served.save(tmp_path / "served.csv")
    saved = (tmp_path / "local.csv").read_text()
    assert saved == (tmp_path / "served.csv").read_text()
    assert len(saved.splitlines()) == 1 + len(local)


def assert_same_rows(local, served):
    assert len(local) == len(served) == local.to_arrow().num_rows
    assert local.to_arrow().schema == served.to_arrow().schema
    assert list(local) == list(served)
    assert local.to_pandas().equals(served.to_pandas())
    assert local.to_polars().equals(served.to_polars())


def test_the_compared_rows_have_money_and_labels(shops):
    rule = next(iter(shops[0].job.rules()))
    assert rule["value"] > 0
    assert rule["antecedent_labels"] != rule["antecedent"]


def test_recommendations_and_reports_are_the_same(shops, tmp_path):
    local, served = (shop.job.recommend([["P132"], []], limit=2) for shop in shops)
    assert local == served
    assert local[0][0]["item"] == "P126"
    for shop in shops:
        assert shop.job.recommend([["P132"]], only="P126", limit=np.int64(2)) == [local[0][:1]]
        assert shop.job.recommend([["P132"]], only=[]) == [[]]
        shop.job.report(tmp_path / "report.html", title="Spring <sale>")
        assert "Spring &lt;sale&gt;" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("code", "mistake"), [(code, each) for code in MISTAKES for each in MISTAKES[code]]
)
def test_an_error_is_the_same(shops, code, mistake):
    errors = []
    for shop in shops:
        with pytest.raises(basketry.BasketryError) as raised:
            mistake(shop)
        errors.append(pickle.loads(pickle.dumps(raised.value)))
    local, served = errors
    assert type(local) is type(served)
    assert local.code == served.code == code
    assert (local.extra, local.change) == (served.extra, served.change)
    # Only a job's id may differ.
    assert str(local)[:50] == str(served)[:50]
    assert len(str(local)) == len(str(served))


def test_each_choice_for_a_doubtful_file_reads_it(place):
    content = b"a,b,c\n1,2,3\n1,5,6\n2,2,6\n2,5,3\n"
    with pytest.raises(basketry.BasketryError) as raised:
        place.read(content)
    assert len(raised.value.choices) > 1
    for choice in raised.value.choices:
        assert place.read(content, **choice).profile["transactions"] > 0


def test_a_refused_format_leaves_the_earlier_file(shops, tmp_path):
    for shop in shops:
        for name in "itemsets.pmml", "itemsets.docx":
            (tmp_path / name).write_text("earlier")
            with pytest.raises(basketry.BasketryError) as raised:
                shop.job.itemsets().save(tmp_path / name)
            assert raised.value.code == "unfit_format"
            assert (tmp_path / name).read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2
