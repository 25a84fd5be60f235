import pytest
from pydantic import ValidationError

from basketry.data.read_options import ReadOptions
from tests.reading.reader import read, refusal


def table(cells):
    return "order\titem\tv\n" + "".join(f"{n}\ti{n}\t{cell}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "where", "kept"),
    [
        (["1", "-1", "0", "", "10", "NA"], "v>0", [0, 4]),
        (["2,55", "0,85", "1.234,5"], " V >= 2.55", [0, 2]),
        (["2.55", "0.85", "1,234.5"], "v>2,5", [0, 2]),
        (["1 234,50 €", "(3,00)", "4,00-", "\u22122,5", "1e3"], "v<0", [1, 2, 3]),
        (["1,234", "-2"], "v>0", [0]),
        (["1", "1.0", "2"], "v=1", [0, 1]),
        (["007", "7", "8"], "v!=007", [1, 2]),
        (["NONE", "none", "tea", ""], "v!=NONE", [1, 2, 3]),
        (["TRUE", "FALSE"], "v=true", [0]),
        (["a=b", ""], "v=a=b", [0]),
        (["a", ""], "v!=", [0]),
        (["2024-01-31 23:59", "2024-02-01T00:00:00Z", "2023-12-31"], "v<=2024-01-31", [0, 2]),
        (["1/12/2010 08:26", "13/12/2010 09:00", "2/1/2010"], "v>=2010-12-01", [0, 1]),
        (["12/1/10 8:26 PM", "12/13/10 12:05 AM"], "v<2010-12-13 00:06", [0, 1]),
        (["5 Jan 2024", "Feb 3, 2024", "07-Mar-24", "20240401"], "v>2024-02-03", [2, 3]),
        (["31.01.2024", "01.02.2024"], "v=2024-02-01", [1]),
        (["C1", "c2", "AC", ""], "v!~C*", [2, 3]),
        (["France", "GERMANY", "French Guiana"], "v~france | Germany", [0, 1]),
        (["a*b", "a.b", "a|b", "axb"], r"v~a\*b|a\|b|a.b", [0, 1, 2]),
        (["Crème  brûlée", "tea\xa0pot", "teapot"], "v~CRÈME B*|tea pot", [0, 1]),
        (["2024-02-29", "2023-12-31 23:59:59.5+01:00"], "v>2024-02-28", [0]),
        (["09:58:11", "14:01:30"], "v>=12:00", [1]),
    ],
)
def test_where_understands_numbers_and_dates_as_they_are_spelt(cells, where, kept):
    assert read(table(cells), where=where)[0] == [{f"i{row}"} for row in kept]


@pytest.mark.parametrize(
    ("cells", "where", "code", "cause"),
    [
        (["01/02/2024", "03/04/2024"], "v>2024-01-15", "ambiguous_file", "Row 2 has '01/02/2024'"),
        (["7", "1,234"], "v>5", "ambiguous_file", "Row 3 has '1,234'"),
        (["7", "few"], "v>5", "unreadable_file", "Row 3 has 'few'"),
        (["7"], "v>few", "invalid_parameter", "needs a number"),
        (["7"], "v>8", "unreadable_file", "No row is left after where=v>8"),
        (["France"], "v=Frnace", "unreadable_file", "Did you mean 'France'?"),
        (["2024-02-30"], "v>2024-01-01", "unreadable_file", "Row 2 has '2024-02-30'"),
        (["7"], "w>1", "unreadable_file", "'order', 'item', 'v'"),
    ],
)
def test_a_filter_that_cannot_be_judged_says_why(cells, where, code, cause):
    error = refusal(table(cells), where=where)
    assert error.code == code
    assert cause in error.detail


def test_a_filter_that_removes_nothing_gets_a_hint_with_the_likely_spelling():
    hints = read(table(["POSTAGE", "tea"]), where=["v!=POSTGE", "v!=tea"])[1].hints
    assert list(map(str, hints)) == ["where=v!=POSTGE removes no row. Did you mean 'POSTAGE'?"]


def test_a_filter_on_the_items_takes_in_all_their_spellings():
    content = "order,item\n1,Bag\n1,bag\n1,tea\n"
    assert read(content, where="item!=bag")[0] == [{"tea"}]
    assert read(content, where="item!=bag", names="exact")[0] == [{"Bag", "tea"}]


def test_a_column_filled_only_on_first_rows_holds_for_all_of_them():
    content = "order,status,item\n1,paid,tea\n2,void,oat\n1,,jam\n2,,egg\n"
    assert read(content, where="status=paid")[0] == [{"tea", "jam"}]
    assert read(content + "2,paid,fig\n", where="status=paid")[0] == [{"tea"}, {"fig"}]


@pytest.mark.parametrize(
    "options",
    [
        {"where": "Quantity"},
        {"where": "a=>1"},
        {"delimiter": "tabs"},
        {"encoding": "zlib"},
        {"layout": "onehot", "item_column": "a"},
        {"items_column": "a", "bins": 3},
        {"value_column": "a", "price_column": "b"},
        {"list_separator": "ab"},
    ],
)
def test_bad_options_are_refused_before_any_reading(options):
    with pytest.raises(ValidationError):
        ReadOptions(**options)
