from itertools import chain, count

import pytest

from basketry.suggestions import did_you_mean, nearest

KNOWN = ["", "a", "York", "POSTAGE", "semi-skimmed milk, two litres", "postcard"]


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [("Yrok", ["York"]), ("postge", ["POSTAGE"]), ("milk", [KNOWN[4]]), ("banana", [])],
)
def test_the_nearest_name_has_a_similar_spelling_or_else_a_similar_part(wanted, expected):
    assert nearest(wanted, KNOWN) == expected


def test_several_names_come_best_first_and_once():
    assert nearest("postcad", KNOWN * 2, most=3) == ["postcard", "POSTAGE"]


def test_the_search_ends_however_many_names_there_are():
    assert nearest("POSTGE", chain(KNOWN, map(str, count()))) == ["POSTAGE"]


def test_the_sentence_is_empty_without_names():
    assert (did_you_mean([]), did_you_mean(["a", "b"])) == ("", " Did you mean 'a', 'b'?")
