"""The parts of a form, as RFC 7578 lets a client write them."""

import pytest

BASKETS = "\n".join(["чай,мёд", "чай,хлеб"])


def mine(service, *parts):
    response = service.client.post("/v1/jobs?wait=60", files=[*parts, ("min_count", (None, "1"))])
    assert response.is_success, response.text
    return service.itemsets(response.json())


@pytest.mark.parametrize("content", ["tea,jam\ntea\n", '[["tea", "jam"], ["tea"]]'])
def test_a_file_needs_no_name(service, content):
    assert mine(service, ("file", (None, content)))[frozenset({"tea"})] == 2


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("mac-cyrillic", "mac-cyrillic"),
        ("utf-16-le", '"UTF-16LE"'),
        # What clients send whatever the file holds.
        ("utf-8", "ISO-8859-1"),
        ("utf-8", "binary"),
    ],
)
def test_a_file_is_read_in_its_charset(service, encoding, label):
    file = ("a.csv", BASKETS.encode(encoding), f"text/csv; charset={label}")
    assert mine(service, ("file", file))[frozenset({"чай", "мёд"})] == 1


@pytest.mark.parametrize(
    "parts",
    [
        [("must_contain", (None, "мёд".encode("koi8-r"), "text/plain; charset=KOI8-R"))],
        [("_charset_", (None, "windows-1251")), ("must_contain", (None, "мёд".encode("cp1251")))],
    ],
)
def test_a_field_is_read_in_its_charset(service, parts):
    found = mine(service, ("file", ("a.csv", BASKETS)), *parts)
    assert set(found) == {frozenset({"мёд"}), frozenset({"чай", "мёд"})}
