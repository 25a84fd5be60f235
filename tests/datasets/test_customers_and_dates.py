"""customer_column and date_column: finding them, naming them, and each basket's values."""

import numpy as np
import pytest

from basketry.data.parameters import Selection
from basketry.data.selection import SelectedLines
from tests.datasets.in_memory import profile, ready, refused

KEYS = {"transaction_column": "order", "item_column": "item"}
SALES = """order,item,Customer ID,Ship date,Order date,who
1,tea,c7,2024-03-05,2024-03-01 23:59,x
1,jam,c7,2024-03-05,2024-03-01 23:59,x
2,tea,,2024-03-06,,y
3,jam,c2,2024-03-07,2024-03-02 00:01,x
4,tea,NA,2024-03-08,2024-03-04 10:00,y
5,jam,c7,2024-03-09,2024-03-04 11:00,x
"""


def selected(dataset, **selection):
    return SelectedLines(dataset.built.lines, Selection(**selection))


def columns(dataset):
    read_as, lines = profile(dataset).read_as, dataset.built.lines
    shown = read_as.customer_column, read_as.date_column
    assert shown == (lines.customer_column, lines.date_column)
    return shown


def test_each_basket_has_its_customer_and_day():
    dataset = ready(SALES, **KEYS)
    assert columns(dataset) == ("Customer ID", "Order date")
    everything = selected(dataset)
    assert everything.customers.dtype == np.int32
    assert everything.customers.tolist() == [0, 2, 1, 3, 0]
    assert everything.has_customer.tolist() == [True, False, True, False, True]
    days = ["2024-03-01", "NaT", "2024-03-02", "2024-03-04", "2024-03-04"]
    assert everything.days.astype(str).tolist() == days
    assert selected(dataset, where=["item=tea"]).customers.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("customer", "date", "is_found"),
    [
        ("Member_number", "Date", True),
        ("household_id", "transaction_timestamp", True),
        ("CustomerID", "InvoiceDate", True),
        ("Kundennummer", "Bestelldatum", True),
        ("Email", "Created at", True),
        ("Customer Segment", "Date of birth", False),
        ("Account manager", "Due date", False),
    ],
)
def test_only_a_plain_name_is_found(customer, date, is_found):
    dataset = ready(SALES.replace("Customer ID", customer).replace("Order date", date), **KEYS)
    assert columns(dataset) == ((customer, date) if is_found else (None, None))
    assert (selected(dataset).customers is not None) == is_found
    assert (selected(dataset).days is not None) == is_found


def test_they_can_be_named_later():
    later = ready(base=ready(SALES, **KEYS), customer_column="WHO", date_column="ship date")
    assert columns(later) == ("who", "Ship date")


def test_a_column_that_does_not_fit_is_refused_only_if_it_was_sent():
    varying = SALES.replace("1,jam,c7", "1,jam,c8")
    assert columns(ready(varying, **KEYS)) == (None, "Order date")
    assert "varies" in refused("invalid_parameter", varying, **KEYS, customer_column="Customer ID")
    assert "not a date" in refused("invalid_parameter", SALES, **KEYS, date_column="who")
    more = SALES.splitlines()[0] + "\n6,tea,c1,,soon,x\n6,jam,c2,,soon,x\n"
    longer = ready(more, base=ready(SALES, **KEYS))
    assert columns(longer) == (None, None)
    assert [hint.code for hint in profile(longer).hints] == ["column_given_up"] * 2


def test_the_first_selected_line_decides_where_a_few_transactions_vary():
    rows = [f"{n},{item},c{n % 5}" for n in range(100) for item in ("tea", "jam")]
    rows[1] = "0,jam,c1"
    dataset = ready("\n".join(["order,item,customer", *rows]), **KEYS)
    everything, jam = selected(dataset).customers, selected(dataset, where=["item=jam"]).customers
    assert everything[0] == everything[5]
    assert jam[0] == jam[1]


def test_days_that_need_an_order_are_asked_about_only_when_used():
    dataset = ready("order,item,date\n1,tea,01/02/2024\n1,jam,01/02/2024\n2,tea,03/02/2024", **KEYS)
    with pytest.raises(Exception, match="date_order"):
        _ = selected(dataset).days
    assert str(selected(ready(base=dataset, date_order="day_first")).days[0]) == "2024-02-01"


def test_spellings_of_a_name_are_one_customer():
    content = "order,item,customer\n1,tea,Ann Lee\n2,tea,ann\xa0lee\n3,jam,Bo\n"
    assert selected(ready(content, **KEYS)).customers.tolist() == [0, 0, 1]
