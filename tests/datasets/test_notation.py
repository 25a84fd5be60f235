"""Numbers, ids and dates mean the same, whichever file and format they come in."""

import gzip
import io
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from pydantic import ValidationError

from basketry import suggestions
from basketry.building.dataset import build
from basketry.building.reshaping import per_line
from basketry.data.conditions import Condition
from basketry.data.lines import Column
from basketry.data.parameters import Selection
from basketry.data.read_options import ReadOptions
from basketry.data.selection import SelectedLines
from basketry.errors import BasketryError
from tests.datasets.common import page, ready, send
from tests.reading.reader import LIMITS, old_workbook, parquet, workbook, zipped

LONG = {"transaction_column": "order", "item_column": "item"}
PRICED = LONG | {"value_column": "v"}


def built(*files, base=None, catalog=None, **options):
    def stream(content):
        return io.BytesIO(content.encode() if isinstance(content, str) else content)

    named = [(f"part-{number}", stream(file)) for number, file in enumerate(files, 1)]
    return build(named, ReadOptions(**options), LIMITS, catalog and stream(catalog), base)


def refusal(*files, **options):
    with pytest.raises(BasketryError) as caught:
        built(*files, **options)
    return caught.value


def rows(values, first):
    return [[first + at, "tea", value] for at, value in enumerate(values)]


def as_text(*values, first=1):
    return "order;item;v\n" + "".join(f"{o};{i};{v}\n" for o, i, v in rows(values, first))


def as_parquet(*values, first=1, kind=None):
    orders = range(first, first + len(values))
    return parquet({"order": orders, "item": ["tea"] * len(values), "v": pa.array(values, kind)})


def as_decimals(*values, first=1):
    exact = [Decimal(str(value)) for value in values]
    return as_parquet(*exact, first=first, kind=pa.decimal128(10, 3))


def as_json(*values, first=1):
    records = (f'{{"order": {o}, "item": "{i}", "v": {v!r}}}\n' for o, i, v in rows(values, first))
    return "".join(records).replace("'", '"').encode()


def as_gzipped_json(*values, first=1):
    return gzip.compress(as_json(*values, first=first))


def as_xlsx(*values, first=1):
    return workbook(Sales=[["order", "item", "v"], *rows(values, first)])


def as_zipped_xlsx(*values, first=1):
    return zipped({"sales.xlsx": as_xlsx(*values, first=first)})


def as_xls(*values, first=1):
    return old_workbook([["order", "item", "v"], *rows(values, first)])


TYPED = [as_parquet, as_decimals, as_json, as_gzipped_json, as_xlsx, as_zipped_xlsx, as_xls]


def money(dataset):
    return SelectedLines(dataset.lines, Selection()).money.tolist()


def cells(dataset, name="v"):
    column = dataset.lines.columns[name]
    return column.texts.take(per_line(dataset.lines, column)).to_pylist()


def test_an_appended_file_is_not_read_by_the_bases_decimal_mark():
    base, later = built(as_text("2.50"), **PRICED), as_text("1,659", first=2)
    question = refusal(later, base=base)
    assert question.code == "ambiguous_file"
    assert question.extra["choices"] == [{"decimal_mark": "point"}, {"decimal_mark": "comma"}]
    shown = [preview["first_baskets"] for preview in question.extra["previews"]]
    assert shown == [[["1,659 is 1659"]], [["1,659 is 1.659"]]]
    assert money(built(later, base=base, decimal_mark="point")) == [2.5, 1659]
    told = built(later, base=base, decimal_mark="comma")
    assert money(told) == [2.5, 1.659]
    assert refusal(as_text("1.125", first=3), base=told).code == "ambiguous_file"
    assert money(built(as_text("1,125", "3.5", first=3), base=told)) == [2.5, 1.659, 1125, 3.5]


def test_files_of_one_request_each_keep_the_mark_that_they_show():
    files = as_text("2.50", "1.125"), as_text("2,50", "1.125", first=3), as_text("1,659", first=5)
    choice = refusal(*files, **PRICED).extra["choices"][1]
    assert money(built(*files, **choice)) == [2.5, 1.125, 2.5, 1125, 1.659]


@pytest.mark.parametrize("write", TYPED)
def test_stored_numbers_are_never_guessed_at(write):
    content = write(1.125, 3, first=3)
    assert money(built(content, **PRICED)) == [1.125, 3]
    assert money(built(content, decimal_mark="comma", **PRICED)) == [1.125, 3]
    assert money(built(content, where="v<2", **PRICED)) == [1.125]
    assert money(built(base=built(content, **LONG), value_column="v")) == [1.125, 3]
    base = built(as_text("2,50", "1.659"), **PRICED)
    assert money(built(content, base=base)) == [2.5, 1659, 1.125, 3]
    assert "no whole number" in refusal(content, weight_column="v", **LONG).detail


@pytest.mark.parametrize("write", [as_parquet, as_json, as_xlsx, as_xls])
def test_text_in_a_typed_format_is_still_text(write):
    content = write("1.125", "3")
    assert refusal(content, **PRICED).code == "ambiguous_file"
    assert money(built(content, decimal_mark="comma", **PRICED)) == [1125, 3]


@pytest.mark.parametrize("write", [as_json, as_xlsx])
def test_a_column_may_mix_stored_numbers_and_text(write):
    assert money(built(write(1.125, "2,50", "1.659"), **PRICED)) == [1.125, 2.5, 1659]
    assert refusal(write(2.5, "1,659"), **PRICED).code == "ambiguous_file"


def test_later_selections_read_each_number_as_its_file_did():
    typed = built(as_parquet(1.125, 3.0), **LONG)
    both = built(as_text("2,50", "1.659", first=3), base=typed)
    for dataset, kept in (typed, [0]), (both, [0, 2]):
        assert SelectedLines(dataset.lines, Selection(where=["v<3"])).transactions.tolist() == kept


def test_the_catalogue_is_read_by_itself():
    sales = "order;item;qty\n1;tea;0.5\n2;jam;2\n"
    options = LONG | {"catalog": "item;price\ntea;1,659\njam;3\n", "price_column": "price"}
    assert "the catalogue" in refusal(sales, **options).detail
    base = built(sales, decimal_mark="comma", **options)
    assert money(built("order;item;qty\n3;tea;1\n", base=base)) == [0.8295, 6, 1.659]


@pytest.mark.parametrize(
    ("option", "transactions"), [({"where": "v>5"}, [1, 2]), ({"weight_column": "v"}, [8, 1007])]
)
def test_filters_and_weights_ask_for_the_decimal_mark(option, transactions):
    content = as_text("1.000", "7")
    choices = refusal(content, **LONG, **option).extra["choices"]
    assert [built(content, **choice).profile.transactions for choice in choices] == transactions


def test_a_doubt_stays_open_until_the_column_is_needed():
    both = built(as_text("2.50", "1.125", first=2), base=built(as_text("1,659"), **LONG))
    choice = refusal(base=both, value_column="v").extra["choices"][1]
    told = built(base=both, **choice)
    assert money(told) == [1.659, 2.5, 1.125]
    assert "cannot change" in refusal(base=told, decimal_mark="point").detail


def test_a_base_that_was_stored_without_marks_keeps_its_money():
    base = built("order;item;qty;v\n1;tea;1.000;2,50\n", price_column="v", **LONG)
    columns = {name: replace(each, decimal_mark=None) for name, each in base.lines.columns.items()}
    base = base._replace(lines=replace(base.lines, columns=columns))
    assert money(built("order;item;qty;v\n2;tea;0.5;3\n", base=base)) == [2500, 1.5]


def test_a_stored_data_set_remembers_its_marks(service):
    base = ready(service, as_parquet(1.125, 3.0), **LONG)
    question = send(service, as_text("1,659", first=3), base=base, value_column="v")["error"]
    both = ready(service, as_text("1,659", first=3), base=base, **question["choices"][1])
    assert page(service, both, "items")["results"][0]["value"] == pytest.approx(5.784)


def test_a_decimal_id_has_no_zeros():
    ids = pa.array([Decimal(100), Decimal(0)], pa.decimal128(38, 9))
    dataset = built(parquet({"order": ids, "item": ids}), **LONG)
    assert dataset.lines.names.to_pylist() == ["0", "100"]
    assert cells(dataset, "order") == ["100", "0"]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("zeros", [".0", ".000000000"])
def test_whole_numbers_match_with_or_without_zeros(step, zeros):
    files = ["order,item\n1,101\n1,7\n", f"order,item\n1{zeros},101{zeros}\n"][::step]
    base = built(files[0], **LONG)
    assert refusal(files[1], base=base).code == "overlapping_keys"
    merged = built(files[1], base=base, overlap="merge")
    assert merged.profile.first_baskets == [["7", "101"]]


def test_a_cancelled_order_is_found_however_its_key_is_written():
    header, keys = "order,day,item,qty\n", {"transaction_column": ["order", "day"]}
    base = built(header + "1,25/02/2024,tea,1\n2,25/02/2024,jam,1\n", item_column="item", **keys)
    later = built(header + "1.0,2024-02-25,tea,0\n", base=base, overlap="replace")
    assert later.profile.first_baskets == [["jam"]]


def test_files_may_show_opposite_orders_of_day_and_month():
    files = as_text("25/02/2024", "01/03/2024"), as_text("03/25/2024", "04/01/2024", first=3)
    assert cells(built(*files, **LONG)) == ["2024-02-25", "2024-03-01", "2024-03-25", "2024-04-01"]
    assert refusal(*files, as_text("05/06/2024", first=5), **LONG).code == "mismatched_files"


def test_a_file_that_does_not_show_its_order_has_that_of_the_others():
    dataset = built(as_text("25/02/2024"), as_text("01/03/2024", first=2), **LONG)
    assert dataset.profile.columns[-1].last == date(2024, 3, 1)


@pytest.mark.parametrize(
    "later", [as_parquet(date(2024, 2, 25)), as_xlsx(date(2024, 2, 25)), as_text("25/2/2024")]
)
def test_a_date_in_a_key_matches_however_it_is_written(later):
    base = built(as_text("25/02/2024"), transaction_column=["order", "v"], item_column="item")
    assert refusal(later, base=base).code == "overlapping_keys"


def test_doubtful_dates_beside_typed_ones_are_a_question():
    base, later = built(as_parquet(date(2024, 2, 25)), **LONG), as_text("01/03/2024", first=2)
    choices = refusal(later, base=base).extra["choices"]
    days = [cells(built(later, base=base, **choice))[1] for choice in choices]
    assert days == ["2024-03-01", "2024-01-03"]


EVENING = datetime(2024, 3, 2, 1, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "content",
    [
        as_parquet(EVENING),
        as_parquet(EVENING, kind=pa.timestamp("ns", "Asia/Kolkata")),
        as_text("2024-03-02T01:30:00.000Z"),
        as_json("2024-03-02 02:30+01"),
        as_text("2 Mar 2024 1:30 AM UTC"),
    ],
)
def test_instants_are_shown_on_the_clock_of_the_time_zone(content):
    zone = {"time_zone": "America/New_York"}
    direct = built(content, where="v=2024-03-01", **zone, **LONG)
    for dataset in direct, built(base=built(content, **LONG), **zone):
        assert cells(dataset) == ["2024-03-01 20:30:00-05:00"]
        assert not any(hint.code == "times_in_utc" for hint in dataset.profile.hints)


def test_the_time_zone_holds_for_later_files_and_leaves_plain_times_alone():
    base = built(as_text("2024-07-01 23:00:00"), time_zone="Europe/Paris", **LONG)
    both = built(as_text("2024-07-01T23:00:00.25Z", first=2), base=base)
    assert cells(both) == ["2024-07-01 23:00:00", "2024-07-02 01:00:00.25+02:00"]


def test_without_a_time_zone_an_instant_keeps_its_clock():
    in_utc = built(as_parquet(EVENING), **LONG).profile
    assert in_utc.columns[-1].first == date(2024, 3, 2)
    assert any(hint.code == "times_in_utc" for hint in in_utc.hints)
    local = built(as_parquet(EVENING, kind=pa.timestamp("s", "America/Chicago")), **LONG).profile
    assert (local.columns[-1].first, local.hints) == (date(2024, 3, 1), [])


def test_a_time_zone_is_refused_if_it_is_unknown_or_comes_after_a_filter():
    with pytest.raises(ValidationError, match="IANA"):
        ReadOptions(time_zone="Mars/Olympus")
    base = built(as_parquet(EVENING), where="v>=2024-03-02", **LONG)
    assert "cannot change" in refusal(base=base, time_zone="America/Chicago").detail


def test_an_offset_in_a_filter_is_obeyed_or_refused():
    where = "v>=2024-03-01T20:00:00-05:00"
    content = as_text("2024-03-02T00:30:00Z", "2024-03-01T17:30:00-08:00", "")
    assert cells(built(content, where=where, **LONG), "order") == ["2"]
    selected = SelectedLines(built(content, **LONG).lines, Selection(where=[where]))
    assert selected.transactions.tolist() == [1]
    assert "without an offset" in refusal(as_text("2024-03-02 00:30"), where=where, **LONG).detail


@pytest.mark.parametrize("is_total", [True, False])
def test_a_price_that_is_the_lines_total_gets_a_hint(is_total):
    random = np.random.default_rng(1)
    items, quantities = random.integers(1, 30, 300), random.integers(1, 8, 300)
    prices = items * random.choice([1, 0.8, 0.6], 300) * (quantities if is_total else 1)
    content = "order,item,quantity,price\n" + "".join(
        f"{at // 3},p{items[at]},{quantities[at]},{prices[at]:.2f}\n" for at in range(300)
    )
    hints = built(content, price_column="price", **LONG).profile.hints
    assert any(hint.code == "price_may_be_total" for hint in hints) == is_total


def test_the_search_for_a_likely_spelling_does_not_grow_with_the_column(monkeypatch):
    compared = []
    monkeypatch.setattr(suggestions.fuzz, "partial_ratio", lambda *pair: compared.append(pair) or 0)
    texts = pa.array(["", "POSTAGE", *(f"note {at}" for at in range(100_000))], pa.large_string())
    column = Column("line", texts, np.arange(len(texts)))

    def hint(where):
        return str(Condition.parse(where).evaluate(column, None, are_folded_names=False)[1])

    assert "Did you mean 'POSTAGE'?" in hint("v!~POSTGE")
    assert "Did you mean" not in hint("v!~zzz")
    assert 0 < len(compared) <= 1000
