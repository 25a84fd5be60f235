"""Which spellings are one name, and what a column's texts mean."""

import pyarrow as pa
import pytest

from basketry.data.names import NameIndex, fold_names
from basketry.data.values import column_kind, parse_datetimes
from tests.reading.reader import lines, read, sets


@pytest.mark.parametrize(
    ("one", "other", "are_one"),
    [
        ("Milk", "MILK", True),
        ("rye  bread", "rye\xa0bread", True),
        ("caf\xe9", "cafe\u0301", True),
        ("te\u200ba", "t\xadea", True),
        ("\uff34ea", "tea", True),
        ("STRASSE", "Straße", True),
        ("Size 7", "size 7", True),
        ("85123A", "85123a", False),
        ("ice cream", "icecream", False),
        ("café", "cafe", False),
        ("10²", "102", False),
        ("7", "007", False),
    ],
)
def test_folding(one, other, are_one):
    keys = fold_names(pa.array([one, other])).to_pylist()
    assert (keys[0] == keys[1]) == are_one


def test_the_commonest_spelling_is_shown_and_the_others_are_listed():
    content = lines("Milk,jam / milk,MILK / milk,Jam")
    baskets, profile = read(content)
    assert baskets == sets("milk jam / milk / milk jam")
    assert [(each.item, each.spellings) for each in profile.merged_names] == [
        ("jam", ["Jam"]),
        ("milk", ["Milk", "MILK"]),
    ]
    assert profile.dropped["repeated_items"].rows == [2]
    assert read(content, names="exact")[0] == sets("Milk jam / milk MILK / milk Jam")


def test_a_requested_name_is_found_as_spelt_and_then_folded():
    names, requested = pa.array(["A1", "Tea"]), ["Tea", " TEA", "a1", "\ud83d"]
    assert NameIndex(names, exact=False).find(requested) == [1, 1, -1, -1]
    assert NameIndex(names, exact=True).find(requested) == [1, -1, -1, -1]


@pytest.mark.parametrize(
    ("texts", "kind"),
    [
        (["", "1", "2,5", "NA"], "number"),
        (["", "007", "8"], "text"),
        (["", "2024-01-31", "3 Feb 2024 10:00"], "date"),
        (["", "2024-01-31", "soon"], "text"),
        ([""], "text"),
    ],
)
def test_the_kind_of_a_column(texts, kind):
    assert column_kind(pa.array(texts)) == kind


def test_dates_are_timestamps_with_both_readings_until_one_is_ruled_out():
    def spelt(*texts):
        return [reading.astype(str).tolist() for reading in parse_datetimes(pa.array(texts))]

    assert spelt("1/2/24 8:26 PM") == [["2024-02-01T20:26:00"], ["2024-01-02T20:26:00"]]
    assert spelt("1/2/2024", "1/13/2024", "") == [
        ["2024-01-02T00:00:00", "2024-01-13T00:00:00", "NaT"]
    ]
