"""Reading does what its options say, and reports what it leaves out."""

import io

import pytest

from basketry.data.read_options import ReadOptions
from basketry.reading import read_catalog, read_lines
from tests.reading.reader import LIMITS, baskets_of, lines, read, refusal, sets

LITERAL = {"layout": "baskets", "header": False}
SALES = "order,item,Qty,shop / 1,tea,2,Ely / 2,jam,-1,Rye / 1,tea,1,Ely / 3,oat,0,Rye / 3,jam,,Rye"


def dropped(content, **options):
    reasons = read(lines(content), **options)[1].dropped
    return {reason: (each.count, each.rows) for reason, each in reasons.items()}


def cells(columns):
    return {name: each.texts.take(each.codes).to_pylist() for name, each in columns.items()}


def table_of(content, **options):
    return read_lines(io.BytesIO(lines(content).encode()), ReadOptions(**options), LIMITS)[0]


def test_baskets_without_a_header_are_taken_literally():
    content = lines("Sales report /  / 1,tea / 2,jam /  / End of the report")
    expected = "Sales_report / 1 tea / 2 jam / End_of_the_report"
    assert baskets_of(content, **LITERAL) == sets(expected)


def test_the_rows_around_the_data_are_left_out_as_told():
    content = "a / b,c / d,e / tea,jam / b,c / oat / f"
    options = {"title_rows": 1, "subheader_rows": 1, "footer_rows": 1, "repeated_headers": True}
    options |= {"layout": "baskets", "header": True}
    assert baskets_of(lines(content), **options) == sets("tea jam / oat")
    assert dropped(content, **options) == {
        "title_rows": (2, [1, 3]),
        "repeated_headers": (1, [5]),
        "footer_rows": (1, [7]),
    }


def test_what_would_be_found_can_be_turned_off():
    content = lines("order,item / 1,tea / ,jam / order,item / Total,2")
    options = {"fill_down": False, "repeated_headers": False, "footer_rows": 0}
    options |= {"transaction_column": "order", "item_column": "item"}
    assert baskets_of(content, **options) == sets("tea / item / 2")


def test_padding_is_an_option_and_is_reported():
    content = "tea,jam,oat / tea,NA,NA / oat,jam,NA"
    assert dropped(content) == {"padding": (3, [2, 3])}
    assert read(lines(content))[1].read_as.padding == "NA"
    assert read(lines(content), padding="blank")[0][1] == {"tea", "NA"}


def test_the_list_separator_is_an_option():
    content = lines('id,items / 1,"a,b/c" / 2,"a,b"')
    assert baskets_of(content, items_column="items") == [{"a", "b/c"}, {"a", "b"}]
    assert baskets_of(content, items_column="items", list_separator="/") == sets("a,b c / a,b")


def test_which_word_means_present_is_an_option():
    assert baskets_of(lines("a,b / yes,no / no,no"), present="no") == sets("b / a b")
    assert baskets_of(lines("a,b / 1,2 / 2,1"), present="1") == sets("a / b")
    assert "'maybe'" in refusal(lines("a,b / yes,no / yes,no / maybe,no"), present="yes").detail


def test_returns_are_dropped_unless_they_are_kept():
    assert baskets_of(lines(SALES)) == sets("tea / jam")
    assert dropped(SALES) == {"returns": (2, [3, 5]), "repeated_items": (1, [4])}
    assert baskets_of(lines(SALES), keep_returns=True) == sets("tea / jam / oat jam")
    assert baskets_of(lines(SALES), discard_columns="Qty") == sets("tea / jam")


@pytest.mark.parametrize("name", ["Units in stock", "Quantity returned", "Stock quantity"])
def test_only_a_plain_name_makes_a_column_the_quantity(name):
    content = lines(SALES.replace("Qty", name))
    assert read(content)[1].read_as.quantity_column is None
    assert baskets_of(content, quantity_column=name) == sets("tea / jam")


@pytest.mark.parametrize(
    ("second", "item", "label"), [("tea", "description", None), ("tea (old)", "sku", "description")]
)
def test_names_are_the_items_unless_they_disagree_with_the_codes(second, item, label):
    content = lines(f"order,sku,description / 1,7,tea / 1,8,jam / 2,7,{second}")
    options = read(content)[1].read_as
    assert (options.item_column, options.label_column) == (item, label)


def test_weights_count_in_the_profile_and_are_not_expanded():
    content = "tea,jam,n / 1,1,3 / 0,1,0 / 1,0,1"
    assert table_of(content, weight_column="n").weights.tolist() == [3, 1]
    profile = read(lines(content), weight_column="n")[1]
    assert (profile.transactions, profile.basket_sizes.mean) == (4, 1.75)
    assert [(top.item, top.count) for top in profile.top_items] == [("tea", 4), ("jam", 3)]
    assert profile.dropped["zero_weights"].rows == [3]


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        (("1", "1.5"), "Row 3 has '1.5'"),
        (("1", "-1"), "no whole number"),
        (("1", ""), "no whole number"),
        (("1", "2"), "unlike its transaction's first row"),
        (("3000000000",) * 2, "add up to more than"),
    ],
)
def test_a_bad_weight_is_refused(weights, cause):
    content = lines("order,item,n / 1,a,{} / 2,b,{} / 2,c,1".format(*weights))
    content = content.replace("2,c,1\n", "") if len(weights[0]) > 1 else content
    assert cause in refusal(content, weight_column="n").detail


def test_arff_weights_can_be_skipped():
    content = lines("@relation r / @attribute a {t} / @attribute b {t} / @data / t,t,{2} / ?,t")
    assert baskets_of(content) == sets("a b / a b / b")
    assert baskets_of(content, skip_columns="{weight}") == sets("a b / b")


def test_the_long_layout_keeps_every_column():
    table = table_of(SALES, keep_returns=True, discard_columns="qty")
    assert (table.row_numbers.tolist(), table.key_columns) == ([2, 3, 5], ["order"])
    assert cells(table.columns) == {
        "order": ["1", "2", "3"],
        "item": ["tea", "tea", "jam", "oat", "jam"],
        "shop": ["Ely", "Rye", "Rye"],
    }
    assert [each.per for each in table.columns.values()] == ["transaction", "line", "transaction"]


def test_other_layouts_keep_the_columns_that_give_no_items():
    content = "id,tea,jam,paid,address / 7,1,0,2.5,x / 8,1,1,4,y"
    table = table_of(content, layout="onehot", value_column="paid", discard_columns="address")
    assert table.names.to_pylist() == ["jam", "tea"]
    assert cells(table.columns) == {"id": ["7", "8"], "paid": ["2.5", "4"]}
    assert table_of("tea,jam / tea").columns == {}


def test_a_further_file_has_its_own_shape_but_the_same_meaning():
    first = read(
        lines("Sales report /  / a;b;c / 1;tea;x"), transaction_column="1", item_column="B"
    )
    options = first[1].read_as.for_another_file(ReadOptions())
    assert read(lines("c,b,a / y,oat,1 / z,jam,1"), **options.model_dump())[0] == sets("oat jam")


def test_a_catalogue_is_its_columns_by_name():
    content = lines("Product list /  / name;aisle / tea;drinks / jam;").encode()
    columns = read_catalog(io.BytesIO(content), LIMITS)
    assert cells(columns) == {"name": ["tea", "jam"], "aisle": ["drinks", ""]}


def test_a_transposed_table_takes_its_names_from_the_first_column_that_is_left():
    content = "sku,name,a,b,c / 7,tea,2,1,0 / 8,jam,1,0,0 / 9,oat,1,0,0 / 10,tea,1,0,0"
    options = {"transposed": True, "skip_columns": "sku", "where": "sku!=9"}
    assert baskets_of(lines(content), **options) == sets("tea jam / tea / -")
    assert dropped(content, **options) == {"filtered_rows": (1, [4]), "repeated_items": (1, [5])}
    nameless = refusal(lines(content.replace("jam", "")), **options)
    assert "Row 3 has no name" in nameless.detail


def test_what_is_found_about_counts_floats_and_sides_can_be_overruled():
    counted = "20" + " / 1 2" * 20
    assert dropped(counted) == {"title_rows": (1, [1])}
    assert baskets_of(lines(counted), title_rows=0)[0] == {"20"}
    floats = lines(",0,1 / 0,7,8.0 / 1,8, / 2,9,7.0")
    options = {
        "layout": "baskets",
        "header": True,
        "columns": ["#2", "#3"],
        "strip_decimals": False,
    }
    assert baskets_of(floats, **options) == sets("7 8.0 / 8 / 9 7.0")
    table = lines("item,T1,T2 / tea,1,1 / jam,1,0")
    assert baskets_of(table, transposed=False) == sets("T1 T2 / T1")


def test_a_weight_column_says_that_the_rows_are_transactions():
    content = lines("item,1,2,3 / tea,1,1,0 / jam,2,0,1 / oat,0,0,1")
    assert baskets_of(content, layout="onehot", weight_column="1") == sets("2 / 3 / 3")


def test_a_filter_that_keeps_no_row_is_named_whatever_the_readings():
    content = lines("0,1,2,3 / 7,8,, / 8,,, / 5,6,7,9 / ,, / 5,6,7,9")
    assert "No row is left after where" in refusal(content, where="1~a").detail


def test_padding_of_blank_drops_no_item_of_that_name():
    baskets, _ = read("tea,blank\ntea,jam\n", header=False, padding="blank")
    assert "blank" in baskets[0]
