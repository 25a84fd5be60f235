import io
import zipfile

import pytest

from harness.service import EXAMPLES
from tests.datasets.common import CATALOG, LONG, SALES, baskets, page, ready, refused, send

HEADER = SALES.splitlines()[0]
NEXT_DAY = f"{HEADER}\n4,2024-02-08,Bath,D4,Cola,1,0.80\n4,2024-02-08,Bath,A1,Tea,1,1.50\n"
AGAIN = f"{HEADER}\n5,2024-02-08,York,B2,Jam,1,2.00\n2,2024-02-06,York,D4,Cola,1,0.80\n"
THREE = [("1", ["A1", "B2"]), ("2", ["A1", "C3"]), ("3", ["B2"])]


@pytest.fixture(scope="module")
def sales(service):
    return ready(service, SALES, catalog=CATALOG, label_column="name", price_column="price", **LONG)


def test_a_data_set_lists_its_columns_and_what_its_catalogue_lacks(sales):
    assert [tuple(column.values()) for column in sales["columns"]] == [
        ("order", "number", "transaction", 3),
        ("day", "date", "transaction", 3, True, False, "2024-01-05", "2024-02-07"),
        ("shop", "text", "transaction", 2),
        ("code", "text", "item", 3),
        ("name", "text", "line", 4),
        ("qty", "number", "line", 3),
        ("price", "number", "line", 4),
        ("aisle", "text", "item", 2),
    ]
    assert sales["catalog"] == {"rows": 3, "columns": ["aisle"], "missing_items": 1}
    assert sales["read_as"]["catalog_key"] == "sku"
    assert "'C3'" in sales["hints"][0]
    assert sales["top_items"][0] == {"item": "A1", "label": "Tea", "count": 2}


def test_a_day_is_added_with_the_base_s_catalogue_and_meanings(service, sales):
    shuffled = "CODE;Order;day;shop;name;qty;price\nD4;4;2024-02-08;Bath;Cola;2;0,80\n"
    longer = ready(service, shuffled, base=sales)
    assert baskets(service, longer) == [*THREE, ("4", ["D4"])]
    assert baskets(service, longer, level="aisle")[-1] == ("4", ["Drinks"])
    cola = page(service, longer, "items", search="cola")["results"]
    assert cola == [{"item": "D4", "label": "Cola", "count": 1, "value": 1.6}]
    assert (longer["base_id"], longer["transactions"]) == (sales["id"], 4)
    assert baskets(service, sales) == THREE


def test_a_data_set_outlives_its_base(service):
    base = ready(service, SALES, catalog=CATALOG, **LONG)
    middle = ready(service, NEXT_DAY, base=base)
    assert service.client.delete(base["links"]["self"]).status_code == 204
    last = ready(service, AGAIN, base=middle, overlap="replace")
    assert baskets(service, last, level="aisle")[1] == ("2", ["Drinks"])


def test_a_data_set_waits_for_its_base(start_service):
    service = start_service(workers=0)
    post = service.client.post
    base = post("/v1/datasets", files={"file": SALES}, data=LONG).json()
    job = post("/v1/jobs", files={"file": NEXT_DAY}, data={"base_id": base["id"]}).json()
    assert service.client.delete(base["links"]["self"]).status_code == 409
    service.add_worker()
    service.wait_until_ready()
    assert service.wait(job)["result"]["transactions"] == 4


@pytest.mark.parametrize(
    ("overlap", "second"), [("replace", ["D4"]), ("merge", ["A1", "C3", "D4"])]
)
def test_a_key_in_two_places(service, sales, overlap, second):
    wanted = [THREE[0], ("2", second), THREE[2], ("5", ["B2"])]
    assert baskets(service, ready(service, AGAIN, base=sales, overlap=overlap)) == wanted
    assert baskets(service, ready(service, SALES, AGAIN, overlap=overlap, **LONG)) == wanted


def test_a_key_in_two_places_is_refused_by_default(service, sales):
    detail = refused(service, "overlapping_keys", AGAIN, base=sales)
    assert "'2' is in both the base and 'part-1.csv'" in detail
    replaced = ready(service, AGAIN, base=sales, overlap="replace")
    refused(service, "overlapping_keys", AGAIN, base=replaced)
    refused(service, "mismatched_files", SALES, SALES, discard_columns="order", **LONG)
    assert baskets(service, sales) == THREE


def test_a_zip_is_its_files(service):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("1.csv", SALES)
        zipped.writestr("2.csv", NEXT_DAY)
    assert baskets(service, ready(service, archive.getvalue(), **LONG)) == [
        *THREE,
        ("4", ["A1", "D4"]),
    ]


def test_basket_files_join_with_one_spelling_and_their_rows_numbered_on(service):
    dataset = ready(service, "Tea,jam\n\ntea,oat\ntea,jam\n", "TEA,jam\njam,oat\n", header=False)
    assert [key for key, _ in baskets(service, dataset, contains="tea")] == [1, 3, 4, 5]
    assert dataset["merged_names"] == [{"item": "tea", "spellings": ["Tea", "TEA"]}]
    assert dataset["filename"] == "part-1.csv, part-2.csv"


def test_files_whose_columns_differ(service, sales):
    other = NEXT_DAY.replace("shop", "branch")
    detail = refused(service, "mismatched_files", other, base=sales)
    assert "lacks 'shop' and also has 'branch'" in detail
    assert "In 'part-2.csv': " in refused(service, "unreadable_file", SALES, "\n", **LONG)


def test_a_base_gains_a_catalogue_labels_and_money_without_a_file(service):
    plain = ready(service, "tea,jam\ntea,oat\ntea,jam,oat\n", header=False)
    catalog = "Product,Title,Price\nTEA,Earl Grey,2.5\njam,Plum jam,1\noat,,0.5\n"
    rich = ready(service, base=plain, catalog=catalog, label_column="title", price_column="price")
    assert page(service, rich, "items")["results"] == [
        {"item": "tea", "label": "Earl Grey", "count": 3, "value": 7.5},
        {"item": "jam", "label": "Plum jam", "count": 2, "value": 2},
        {"item": "oat", "label": "oat", "count": 2, "value": 1},
    ]
    assert rich["filename"] == plain["filename"]
    assert "where cannot" in refused(service, "invalid_parameter", base=rich, where="Price>1")


def test_a_catalogue_can_name_the_codes_where_the_names_are_the_items(service):
    file = "order,code,name\n1,A1,Tea\n1,B2,Jam\n2,A1,Tea\n"
    catalog = "sku,name\nA1,Hot\nB2,Sweet\n"
    dataset = ready(service, file, catalog=catalog, transaction_column="order", item_column="name")
    longer = ready(service, "Order,CODE,Name\n3,B2,Jam\n", base=dataset)
    assert baskets(service, longer, level="catalog.name")[-1] == ("3", ["Sweet"])
    assert baskets(service, dataset, level="catalog.name") == [
        ("1", ["Hot", "Sweet"]),
        ("2", ["Hot"]),
    ]


def test_a_catalogue_with_two_likely_keys_asks(service):
    catalog = "new,old,aisle\nA1,B2,Drinks\nB2,A1,Pantry\nC3,C3,Dairy\n"
    _, by_old = send(service, SALES, catalog=catalog, **LONG)["error"]["choices"]
    dataset = ready(service, SALES, catalog=catalog, **by_old)
    assert baskets(service, dataset, level="aisle")[2] == ("3", ["Drinks"])


@pytest.mark.parametrize(
    ("code", "options", "told"),
    [
        ("unreadable_file", {"catalog": CATALOG + "A1,Pantry\n"}, "disagree about 'A1'"),
        ("unreadable_file", {"catalog": "sku,aisle\nX9,Drinks\nY8,Pantry\n"}, "catalog_key"),
        ("unreadable_file", {"price_column": "shop"}, "'Bath', which is not a number"),
        ("invalid_parameter", {"value_column": "total"}, "'total', which is not a column"),
        ("invalid_parameter", {"label_column": "name", "discard_columns": "name"}, "must be kept"),
        ("invalid_parameter", {"catalog_key": "sku"}, "goes with a catalog"),
    ],
)
def test_faults_name_their_cause(service, code, options, told):
    assert told in refused(service, code, SALES, **LONG, **options)


def test_a_catalogue_is_not_read_as_sales(service):
    sales, catalog = EXAMPLES / "baskets.csv", "Product,Aisle\n"
    items = page(service, ready(service, sales), "items")["results"]
    catalog += "".join(f"{row['item']},aisle {n % 4}\n" for n, row in enumerate(items))
    assert "Send it as catalog" in refused(service, "mismatched_files", sales, catalog)
    assert ready(service, sales, sales, overlap="merge")["transactions"] == 2000


@pytest.mark.parametrize("where", ["aisle=Pantry", "catalog.aisle=Pantry", "sku=B2"])
def test_reading_filters_by_any_name_of_a_catalogue_s_column(service, where):
    dataset = ready(service, SALES, catalog=CATALOG, where=where, **LONG)
    assert baskets(service, dataset) == [("1", ["B2"]), ("3", ["B2"])]


def test_a_column_to_discard_may_be_in_only_some_of_the_files(service, sales):
    noted = NEXT_DAY.replace("\n", ",note\n")
    catalog = "sku,name,maker\nA1,Hot,Us\nB2,Sweet,Us\n"
    discarded = ["note", "catalog.name", "maker"]
    base = ready(service, SALES, noted, catalog=catalog, discard_columns=discarded, **LONG)
    longer = ready(service, AGAIN, base=base, overlap="replace")
    assert [column["name"] for column in longer["columns"]] == HEADER.split(",")
    assert "'shpo'" in refused(service, "invalid_parameter", base=sales, discard_columns="shpo")
    refused(service, "invalid_parameter", SALES, NEXT_DAY, discard_columns="shpo", **LONG)


def test_a_day_with_no_sales_adds_nothing(service, sales):
    assert baskets(service, ready(service, SALES, f"{HEADER}\n", **LONG)) == THREE
    assert "add no line" in ready(service, f"{HEADER}\n", base=sales)["hints"][-1]


def test_what_several_files_cannot_share_is_refused(service, sales):
    ages = "age,sex\n31,f\n47,m\n52,f\n18,m\n"
    assert "bins" in refused(service, "mismatched_files", ages, ages, bins=2)
    assert "layout=long" in refused(service, "invalid_parameter", AGAIN, base=sales, bins=2)
    base = ready(service, "order,code,n\n1,A1,2\n1,B2,-1\n2,A1,1\n", **LONG)
    assert "0 or less" in refused(service, "invalid_parameter", base=base, quantity_column="n")


def test_a_discarded_column_is_not_stored(service):
    file, catalog = SALES.replace("York", "9 Secret Lane"), "sku,maker\nA1,Secret Ltd\nB2,Us\n"
    dataset = ready(service, file, catalog=catalog, discard_columns=["shop", "maker"], **LONG)
    stored = service.redis.hvals(f"basketry:bundle:{dataset['id']}:baskets")
    assert [b"Tea" in b"".join(stored), b"Secret" in b"".join(stored)] == [True, False]


def _with_columns(file, names):
    header, *rows = file.splitlines()
    rows = [row + ",Secret" * len(names) for row in rows]
    return "\n".join([",".join([header, *names]), *rows, ""])


@pytest.mark.parametrize("count", [1, 2])
def test_a_column_to_discard_is_looked_for_among_all_of_a_wide_file(service, count):
    names = [*(f"note {number}" for number in range(120)), "address"]
    files = [_with_columns(file, names) for file in (SALES, NEXT_DAY)[:count]]
    for wrong in "adress", "129":
        assert wrong in refused(service, "invalid_parameter", *files, discard_columns=wrong, **LONG)
    for right in "Address", "128":
        dataset = ready(service, *files, discard_columns=right, **LONG)
        assert dataset["columns"][-1]["name"] == "note 119"


def test_every_column_with_the_name_is_discarded(service):
    files = [_with_columns(file, ["address", "address"]) for file in (SALES, NEXT_DAY)]
    dataset = ready(service, *files, discard_columns="address", **LONG)
    assert [column["name"] for column in dataset["columns"]] == HEADER.split(",")


def test_a_column_cannot_be_discarded_from_a_base_whose_items_spell_it_out(service):
    base = ready(service, SALES, layout="attributes", skip_columns="day")
    assert "again" in refused(service, "invalid_parameter", base=base, discard_columns="shop")
    assert len(ready(service, base=base, discard_columns="day")["columns"]) == 6


def test_a_form_can_repeat_label_column(service):
    dataset = ready(service, SALES, label_column=["name", "price"], **LONG)
    assert dataset["read_as"]["label_column"] == ["name", "price"]
    assert dataset["top_items"][0]["label"] == "Tea 1.50"
