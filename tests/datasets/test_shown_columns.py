"""A data set's other columns: what it tells of them, and showing them beside its rows."""

import io
import tracemalloc

import pytest

from basketry.data.read_options import ReadOptions
from basketry.data.selection import SelectedLines
from basketry.reading import read_lines
from basketry.results.items import ItemPageQuery
from tests.api.common import problem
from tests.datasets.common import CATALOG, LONG, SALES, page, ready, send
from tests.datasets.in_memory import item_page
from tests.reading.reader import LIMITS
from tests.results.comparing import compared


@pytest.fixture(scope="module")
def sales(service):
    return ready(service, SALES.replace("shop", "=shop"), catalog=CATALOG, **LONG)


def shown(service, dataset, rows, **query):
    return [row["columns"] for row in page(service, dataset, rows, **query)["results"]]


def test_a_column_tells_what_it_has_one_value_for(sales):
    per = {column["name"]: column["per"] for column in sales["columns"]}
    assert [per[name] for name in ("=shop", "aisle", "price")] == ["transaction", "item", "line"]


def test_a_slip_does_not_make_a_store_a_category(service):
    rows = [f"{order},{code},{order % 3}\n" for order in range(200) for code in "AB"]
    dataset = ready(service, "".join(["order,code,store\n", *rows, "7,C,9\n"]), **LONG)
    assert dataset["columns"][-1]["per"] == "transaction"


def test_a_receipt_shows_its_first_selected_line(service, sales):
    assert shown(service, sales, "transactions", columns=["DAY", "aisle"], contains="C3") == [
        {"day": "2024-02-06", "aisle": "Drinks"}
    ]
    names = shown(service, sales, "transactions", columns="name", where="code!=A1")
    assert [each["name"] for each in names] == ["Jam", "Crème", "Jam"]
    query = {"columns": "=shop", "excludes": "A1"}
    text = service.client.get(sales["links"]["transactions"] + ".csv", params=query).text
    assert text == 'id,items,"\'=shop"\n"3","{B2}","York"\n'


def test_an_item_shows_its_commonest_value(service, sales):
    assert shown(service, sales, "items", columns=["aisle", "name"]) == [
        {"aisle": "Drinks", "name": "Tea"},
        {"aisle": "Pantry", "name": "Jam"},
        {"aisle": "", "name": "Crème"},
    ]
    assert shown(service, sales, "items", columns="aisle", where="order=3") == [{"aisle": "Pantry"}]
    assert shown(service, sales, "items", columns="name", where="order=9") == []


@pytest.mark.parametrize("rows", ["items", "transactions", "transactions.csv"])
def test_an_unknown_column_is_refused(service, sales, rows):
    response = service.client.get(f"{sales['links']['self']}/{rows}?columns=dya")
    assert "'day'" in problem(response, 422, "invalid_parameter")


def test_showing_an_items_column_does_not_spell_out_the_weights():
    content = b"order,code,aisle,times\n1,A,Tea,1000000\n1,B,Jam,1000000\n2,A,Tea,1\n"
    lines, *_ = read_lines(io.BytesIO(content), ReadOptions(weight_column="times", **LONG), LIMITS)
    query = ItemPageQuery(columns=["aisle"])
    tracemalloc.start()
    rows = item_page(SelectedLines(lines, query), query)["results"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [row["columns"]["aisle"] for row in rows] == ["Tea", "Jam"]
    assert peak < 2**22


@pytest.mark.parametrize(
    ("order", "last", "months"), [("day_first", "2024-03-02", 1), ("month_first", "2024-02-03", 2)]
)
def test_date_order_settles_what_a_column_leaves_open(service, order, last, months):
    content = "order,code,day\n1,A,01/03/2024\n1,B,01/03/2024\n2,A,02/03/2024\n2,B,02/03/2024\n"
    unclear, where = ready(service, content, **LONG), "day>=2024-02-01"
    assert "date_order=day_first" in unclear["hints"][0]
    assert "date_order=day_first" in service.failure(unclear, where=where)["detail"]
    assert "date_order=day_first" in service.upload(content, where=where, **LONG)["error"]["detail"]

    told = ready(service, base=unclear, date_order=order)
    assert (told["columns"][-1]["last"], told["hints"]) == (last, [])
    selected = service.mine(told, where=where)["result"]["transactions"]
    read = ready(service, content, where=where, date_order=order, **LONG)["transactions"]
    assert selected == read == 3 - months
    job = service.mine(told, min_confidence=1)
    assert compared(service, job, segment_by="day:month")["result"]["segments"] == months


def test_dates_never_change_their_meaning_in_silence(service):
    first, later = "order,code,day\n1,A,01/03/2024\n", "order,code,day\n2,A,04/25/2024\n"
    base = ready(service, first, date_order="day_first", where="day>=2024-02-01", **LONG)
    assert "'04/25/2024'" in send(service, later, base=base)["error"]["detail"]
    unfit = send(service, first, later, date_order="day_first", **LONG)["error"]["detail"]
    assert "no date under date_order=day_first" in unfit
    for files in ([], [later]):
        changed = send(service, *files, base=base, date_order="month_first")
        assert "date_order cannot change" in changed["error"]["detail"]


def test_a_gap_is_still_pointed_out_once_money_is_named(service):
    base = ready(service, "order,code,price\n1,A,2\n1,NONE,0\n", **LONG)
    assert ready(service, base=base, value_column="price")["hints"] == base["hints"]
    assert "where=code!=NONE" in base["hints"][0]
    padded = ready(service, "tea,jam,oat\ntea,NA,NA\noat,jam,NA\n", padding="blank")
    assert "send padding=NA" in padded["hints"][0]


def test_a_column_of_dates_tells_whether_it_has_days_and_times(service):
    content = "order,code,day,time\n1,A,25/03/2024,08:15\n2,B,02/04/2024,09:00\n"
    *_, day, time = ready(service, content, **LONG)["columns"]
    assert (day["last"], day["has_times"]) == ("2024-04-02", False)
    assert (time["has_days"], time["has_times"]) == (False, True)
