"""What a report and a download say of where they came from."""

import html
import io
import re

import pytest

import basketry
from app.api.downloads import content_disposition
from basketry.results.file_names import data_stem, file_name

BASKETS = [["tea", "jam", "NONE"]] * 30 + [["coffee", "cake"]] * 40 + [["tea"]] * 5


@pytest.fixture(scope="module")
def data():
    lines = (f"{n},2026-03-0{n % 9 + 1},{item}\n" for n, b in enumerate(BASKETS) for item in b)
    file = io.BytesIO(f"order,day,code\n{''.join(lines)}".encode())
    return basketry.read(file, transaction_column="order", item_column="code")


@pytest.fixture
def words_of(tmp_path):
    def words_of(job, **query):
        job.report(tmp_path / "report.html", **query)
        page = (tmp_path / "report.html").read_text().partition("<main>")[2]
        return " ".join(html.unescape(re.sub("<[^>]*>", "", page)).split())

    return words_of


def test_a_report_tells_its_filters_in_words(data, words_of):
    job = data.mine(where="day>=2026-03-02", must_contain="tea", min_count=2, min_confidence=0.5)
    words = words_of(job, excludes="jam", min_confidence=0.995, max_lift=12.345, max_per_item=2)
    assert "where day is on or after 2026-03-02" in words
    asked, filtered = re.search(r"Asked for: (.*?)\.\s*Filtered: (.*?)\.(?!\d)", words).groups()
    assert set(asked.split("; ")) == {
        "with tea",
        "“baskets” at least 2",
        "“how often” at least 50%",
    }
    assert set(filtered.split("; ")) == {
        "without jam",
        "at most 2 for each item",
        "“how often” at least 99.5%",
        "“lift” at most 12.345",
    }


def test_a_report_drops_a_hint_that_was_acted_on(data, words_of):
    hint = "'NONE' is read as an item"
    assert hint in words_of(data.mine())
    assert hint not in words_of(data.mine(where="code!=NONE"))
    assert hint not in words_of(data.mine(exclude_items="NONE"))
    assert hint not in words_of(data.mine(), excludes="NONE")


@pytest.mark.parametrize(
    ("names", "filename", "saved_as"),
    [
        ([], "March sales.csv.gz", '"March-sales-rules.csv"'),
        ([], "a.csv, b.v2.xlsx", '"a-b-v2-rules.csv"'),
        (["shop"], "a.csv", '"shop-rules.csv"'),
        ([], "", '"rules.csv"'),
        ([], '../"x"\r\n.csv', '"x-rules.csv"'),
        (
            [],
            "Чай 2026.csv",
            "\"2026-rules.csv\"; filename*=UTF-8''%D0%A7%D0%B0%D0%B9-2026-rules.csv",
        ),
    ],
)
def test_a_download_is_named_by_its_data(names, filename, saved_as):
    name = file_name(data_stem(names, filename), "rules", "csv")
    assert content_disposition("attachment", name) == f"attachment; filename={saved_as}"
