import csv

import pytest

from tests.api.common import TEA, problem
from tests.datasets.common import LONG, SALES, baskets, page, ready


@pytest.fixture(scope="module")
def sales(service):
    return ready(service, SALES, label_column="name", price_column="price", **LONG)


def test_receipts_have_labels_and_money(service, sales):
    assert page(service, sales, "transactions", contains="A1", excludes="C3")["results"] == [
        {"id": "1", "items": ["A1", "B2"], "labels": ["Tea", "Jam"], "value": 6.5}
    ]
    assert service.client.get(sales["links"]["transactions"] + ".csv?where=shop=York").text == (
        'id,items,labels,value\n"2","{A1,C3}","{Tea,Crème}",1.3\n"3","{B2}","{Jam}",2.0\n'
    )


@pytest.mark.parametrize("search", ["creme", "CRÈ", "c3", "me c"])
def test_search_looks_in_names_and_labels(service, sales, search):
    assert [row["item"] for row in page(service, sales, "items", search=search)["results"]] == [
        "C3"
    ]


@pytest.mark.parametrize("rows", ["items", "transactions"])
def test_pages_add_up(service, sales, rows):
    first = page(service, sales, rows, limit=2)
    second = page(service, sales, rows, limit=2, cursor=first["next_cursor"])
    assert first["results"] + second["results"] == page(service, sales, rows)["results"]
    assert (first["total"], second["total"], second["next_cursor"]) == (3, 3, None)


def test_a_job_links_to_its_selection(service, sales):
    job = service.mine(sales, min_count=1, where=["shop~y*", "qty<3"], level="name")
    receipts = service.client.get(job["links"]["transactions"]).json()
    assert [row["items"] for row in receipts["results"]] == [["Tea (offer)"], ["Jam"]]
    assert (job["result"]["transactions"], job["filename"]) == (2, "part-1.csv")


def test_a_weighted_transaction_is_listed_as_often_as_it_counts(service):
    dataset = ready(service, "a,b,n\n1,1,3\n1,0,2\n", layout="onehot", weight_column="n")
    assert baskets(service, dataset) == [(2, ["a", "b"])] * 3 + [(3, ["a"])] * 2
    assert service.itemsets(service.mine(dataset, min_count=3))[frozenset("ab")] == 3


def test_a_basket_that_was_empty_stays_if_its_row_passes(service):
    file = "shop,a,b\nBath,1,1\nBath,0,0\nYork,0,0\n"
    dataset = ready(service, file, layout="onehot", skip_columns="shop")
    assert baskets(service, dataset, where="shop=Bath") == [(2, ["a", "b"]), (3, [])]
    text = service.client.get(dataset["links"]["transactions"] + ".csv").text
    assert text == 'id,items\n"2","{a,b}"\n"3","{}"\n"4","{}"\n'


def test_no_key_is_left_for_a_spreadsheet_to_run(service):
    dataset = ready(service, 'order,code\n=1+1,"a,b"\n@x,=c\n', **LONG)
    text = service.client.get(dataset["links"]["transactions"] + ".csv").text
    assert list(csv.reader(text.splitlines()))[1:] == [["'=1+1", "{a\\,b}"], ["'@x", "{=c}"]]


def test_an_idle_filter_is_a_hint(service, sales):
    hints = service.mine(sales, min_count=1, where="shop!=Bathe")["result"]["hints"]
    assert "where=shop!=Bathe removes no row. Did you mean 'Bath'?" in hints


def test_a_few_outsized_baskets_are_a_hint(service):
    dataset = service.upload([["a", "b"]] * 99 + [[f"item {n}" for n in range(40)]])
    [hint] = service.mine(dataset, min_count=2)["result"]["hints"]
    assert "1 basket of over 20 items (1%), with 89% of all pairs" in hint
    assert "max_basket_size=20" in hint
    assert service.mine(dataset, min_count=2, max_basket_size=20)["result"]["transactions"] == 99


def test_faults_name_their_cause(service, sales):
    def detail(dataset, code, **query):
        return problem(
            service.client.get(dataset["links"]["transactions"], params=query), 422, code
        )

    assert "'shop'" in detail(sales, "invalid_parameter", level="store")
    assert "'Bath'" in detail(sales, "invalid_parameter", where="shop>3")
    assert "'A1'" in detail(sales, "unknown_item", contains="A11")
    assert "no columns to select by" in detail(service.upload(TEA), "invalid_parameter", level="a")
    assert "'C3' (Crème)" in detail(sales, "unknown_item", contains="crème")
    assert "Did you mean 'York'?" in service.failure(sales, where="shop=Yrok")["detail"]


def test_lists_filter(start_service):
    service = start_service()
    one, other = service.upload(TEA), service.upload(TEA)
    mined = [service.mine(one, min_count=2)["id"] for _ in range(3)]
    ladder = service.client.post(f"{other['links']['self']}/ladder?wait=60").json()["id"]
    service.failure(other, must_contain="rye")
    service.upload("\n")

    def listed(path="jobs", **query):
        return service.client.get(f"/v1/{path}", params=query).json()

    first = listed(dataset_id=one["id"], limit=2)
    rest = listed(dataset_id=one["id"], cursor=first["next_cursor"])
    assert [job["id"] for job in first["results"] + rest["results"]] == mined[::-1]
    assert (first["total"], rest["next_cursor"]) == (3, None)
    assert [job["id"] for job in listed(status="succeeded", dataset_id=other["id"])["results"]] == [
        ladder
    ]
    assert service.client.get("/v1/jobs?kind=mining&status=failed").json()["total"] == 1
    assert [listed("datasets", status=status)["total"] for status in ("ready", "failed")] == [2, 1]
