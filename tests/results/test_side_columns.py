"""Rules with the categories of their items, and CSV for people."""

import csv
import io
import json
from xml.etree import ElementTree

import openpyxl
import pyarrow.parquet as pq
import pytest

from basketry.errors import InvalidParameterError
from basketry.jobs.in_memory import run_job
from basketry.jobs.kinds import kinds
from basketry.jobs.views import job_view
from basketry.results.exports import writer_for
from basketry.results.query import query_models
from basketry.results.tables import tables_behind
from tests.api.common import problem
from tests.datasets import common
from tests.datasets.in_memory import ready
from tests.results.in_memory import RUN
from tests.results.shopping import dataset_of, random_sales

SIDES = ("antecedent", "consequent")
LONG = {"transaction_column": "order", "item_column": "item"}


def mine(dataset, **parameters):
    asked = kinds()["mining"].parameters(min_count=1, min_confidence=0, **parameters)
    return run_job("mining", asked, RUN, dataset)


def download(job, extension, **fields):
    query = query_models(tables_behind("rules")).download(**fields)
    table = job.table("comparison" if job.description.source_job_id else "rules")
    view = job_view(job.description, table, query, lambda: job.dataset.built.lines)
    return b"".join(writer_for(table, extension, readable=query.readable)(view))


def rules(job, **fields):
    return [json.loads(line) for line in download(job, "jsonl", **fields).splitlines()]


@pytest.mark.parametrize(("level", "column"), [(None, "aisle"), ("aisle", "floor")])
def test_each_item_shows_its_category_in_every_format(level, column):
    sales = random_sales(3)
    job = mine(dataset_of(sales), level=level, max_length=3)
    category = dict(zip(sales[level or "item"], sales[column], strict=True))
    found = rules(job, columns=[column.upper()])
    assert found == [
        row | {f"{side}_{column}": [category[item] for item in row[side]] for side in SIDES}
        for row in rules(job)
    ]
    parquet = download(job, "parquet", columns=[column])
    assert pq.read_table(io.BytesIO(parquet)).to_pylist() == found
    header, first, *_ = openpyxl.load_workbook(
        io.BytesIO(download(job, "xlsx", columns=[column]))
    ).active.values
    assert list(header) == list(found[0])
    assert first[-1] == "{" + ",".join(found[0][f"consequent_{column}"]) + "}"
    items = ElementTree.fromstring(download(job, "pmml", columns=[column])).iterfind(".//{*}Item")
    assert {item.get("value"): item[0].get("value") for item in items} == category


def test_many_rules_of_few_items_show_categories_too():
    lines = [f"1,{item},of {item}\n" for item in "abcdefghi"]
    found = rules(mine(ready("".join(["order,item,aisle\n", *lines]), **LONG)), columns=["aisle"])
    assert len(found) > 10_000
    assert all(row["consequent_aisle"] == [f"of {i}" for i in row["consequent"]] for row in found)


def test_a_comparison_leaves_blank_only_what_its_data_set_lacks():
    job = mine(ready("order,item\n1,tea\n1,jam\n1,oat\n", **LONG), max_length=2)
    other = ready("order,item,aisle\n7,Tea,Drinks\n8,jam,Pantry\n8,rye,Bread\n", **LONG)
    parameters = kinds()["comparison"].parameters(where=["order=8"])
    found = rules(run_job("comparison", parameters, RUN, other, job), columns=["aisle"])
    aisles = {row["antecedent"][0]: row["antecedent_aisle"] for row in found}
    assert aisles == {"tea": ["Drinks"], "jam": ["Pantry"], "oat": [""]}


def test_a_column_cannot_take_the_place_of_a_count():
    job = mine(ready("order,item,count\n1,tea,x\n1,jam,y\n", **LONG))
    with pytest.raises(InvalidParameterError, match="already have a column antecedent_count"):
        rules(job, columns=["count"])


def test_a_readable_csv_leads_with_labels_and_holds_no_formula():
    content = 'order,item,name,aisle\n1,A,=1+1,\n1,B,"Jam, ""red""",Pantry\n1,C,Tea,Drinks\n'
    job = mine(ready(content, label_column="name", **LONG))
    asked = {"readable": True, "columns": ["aisle"], "only": ['[["A","B"],["C"]]']}
    header, row = csv.reader(download(job, "csv", **asked).decode().splitlines())
    assert header[:3] == ["Baskets with these", "Also have these", "Baskets"]
    assert row[:3] == ['\'=1+1 + Jam, "red"', "Tea", "1"]
    assert dict(zip(header[-4:], row[-4:], strict=True)) == {
        "Baskets with these: aisle": "' + Pantry",
        "Also have these: aisle": "Drinks",
        "Baskets with these: codes": "A + B",
        "Also have these: codes": "C",
    }


def test_columns_need_the_data_set_and_the_rules_do_not(service):
    dataset = common.ready(service, common.SALES, catalog=common.CATALOG, **common.LONG)
    path = service.mine(dataset, min_count=1, min_confidence=0)["links"]["rules"]
    first = service.client.get(path, params={"columns": "aisle", "limit": 1}).json()["results"][0]
    assert (first["antecedent"], first["antecedent_aisle"]) == (["B2"], ["Pantry"])
    assert "'aisle'" in problem(
        service.client.get(f"{path}?columns=isle"), 422, "invalid_parameter"
    )
    service.client.delete(dataset["links"]["self"]).raise_for_status()
    for ending in ("", ".csv"):
        response = service.client.get(f"{path}{ending}?columns=aisle")
        assert "has been deleted" in problem(response, 409, "result_not_available")
        assert service.client.get(path + ending).is_success
