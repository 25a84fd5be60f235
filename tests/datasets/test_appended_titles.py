"""A file that is added to plain baskets may have a title, header or footer that they lacked."""

import pytest

import basketry
from harness.service import EXAMPLES

ROWS = (EXAMPLES / "baskets.csv").read_text("utf-8").splitlines(keepends=True)
EARLIER, LATER = "".join(ROWS[:300]), "".join(ROWS[300:500])
HEADER = ",".join(f"Item {number}" for number in range(1, 16)) + "\n"


def appended(text, **options):
    data = basketry.read(text.encode(), base=basketry.read(EARLIER.encode()), **options)
    return [row["items"] for row in data.transactions()]


@pytest.mark.parametrize(
    ("top", "bottom"),
    [
        (HEADER, ""),
        ("Sales report for March 2026\n\n", ""),
        ("", "Total: 200 rows\n"),
        ("Sales report for March 2026\n\n" + HEADER, ""),
        (HEADER, "Total: 200 rows\n"),
    ],
)
def test_a_title_header_or_footer_is_no_basket(top, bottom):
    assert appended(top + LATER + bottom) == appended(LATER)


def test_baskets_of_new_items_at_either_end_are_kept():
    baskets = appended("figs,dates\n" + LATER + "quinces\n")
    assert (sorted(baskets[300]), list(baskets[-1])) == (["dates", "figs"], ["quinces"])


def test_a_header_that_is_denied_stays_a_basket():
    assert len(appended(HEADER + LATER, header=False)) == 501
