"""What customers add on real data: to substitutes, and to the hit rate.

The settings of personal scores were chosen on the four or so weeks before the baskets tried here.
"""

import sys
from io import BytesIO

import pandas as pd

from benchmarks.tables import Table
from harness import data
from harness.retail import RETAIL_OPTIONS

REAL = data.SHARED.parent / "real"
JOURNEY = REAL / "complete_journey"
JOURNEY_OPTIONS = {"transaction_column": "basket_id", "item_column": "product_id"}
COMMONEST = 500


def run(bench):
    if not JOURNEY.is_dir():
        print(f"skipping the data with customers, since {JOURNEY} is not there", file=sys.stderr)
        return
    for name in bench.chosen(MEASUREMENTS):
        yield MEASUREMENTS[name](bench)


def _journey():
    """Its lines, without fuel and coupons."""
    columns = ["basket_id", "product_id", "household_id", "transaction_timestamp"]
    lines = pd.read_parquet(JOURNEY / "transactions.parquet", columns=columns)
    products = pd.read_parquet(JOURNEY / "products.parquet").set_index("product_id")
    is_left_out = products.department.isin(["FUEL", "COUPON"])
    is_left_out |= products.product_category == "COUPON/MISC ITEMS"
    return lines[~lines.product_id.isin(products.index[is_left_out])], products.product_category


def substitutes(bench):
    lines, categories = _journey()
    categories.index = categories.index.astype(str)
    commonest = lines.product_id.value_counts().index[:COMMONEST].astype(str)
    rows = []
    for case, columns in (("Baskets alone", []), ("With customers", ["household_id"])):
        content = lines[["basket_id", "product_id", *columns]].to_parquet(index=False)
        dataset = bench.service.upload(content, **JOURNEY_OPTIONS, customer_column=columns)
        seconds, job = bench.post(f"/v1/datasets/{dataset['id']}/recommender", goal="substitutes")
        rules = pd.read_parquet(BytesIO(bench.service.download(job, "rules.parquet")))
        firsts = rules.consequent.str[0].groupby(rules.antecedent.str[0]).first()
        own, others = (categories.reindex(it) for it in (commonest, firsts.reindex(commonest)))
        share = (own.notna().to_numpy() & (own.to_numpy() == others.to_numpy())).mean()
        rows.append({"From": case, "In the same category (%)": 100 * share, "The job (s)": seconds})
    return Table(f"The first substitutes of Complete Journey's {COMMONEST} commonest items", rows)


def personal(bench):
    content = _journey()[0].to_parquet(index=False)
    journey = bench.service.upload(content, **JOURNEY_OPTIONS, customer_column="household_id")
    retail = bench.service.upload(
        REAL / "OnlineRetail_full.csv.gz", **RETAIL_OPTIONS, customer_column="CustomerID"
    )
    rows = [
        _personal_row(bench, "Complete Journey", journey, "transaction_timestamp<2017-12-01"),
        _personal_row(bench, "Online Retail", retail, "InvoiceDate<2011-11-12"),
    ]
    return Table("Hit rate in the top 10, with each basket's customer", rows)


def _personal_row(bench, name, dataset, earlier):
    route = f"/v1/datasets/{dataset['id']}/recommender"
    seconds, job = bench.post(route, personal="true", where=earlier)
    anonymous, known = (
        bench.post(f"/v1/jobs/{job['id']}/evaluations", personal=value)[1]["result"]
        for value in ("false", "true")
    )
    return {
        "Data": name,
        "Baskets tried": known["baskets"],
        "Own commonest items (%)": 100 * known["own_items"]["hit_rate"],
        "Without the customer (%)": 100 * anonymous["hit_rate"],
        "With the customer (%)": 100 * known["hit_rate"],
        "Gain (x)": known["hit_rate"] / anonymous["hit_rate"],
        "The job (s)": seconds,
    }


MEASUREMENTS = {each.__name__: each for each in [substitutes, personal]}
