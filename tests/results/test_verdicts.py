"""A comparison's baseline and verdict, which pages, filters and reports all take from its rows."""

import io

import pytest

import basketry

SHOPS = {
    "Bath": ["ab"] * 40 + ["b"] * 5,
    "Hull": ["ab"] * 20 + ["a"] * 20,
    "Kent": ["a"] * 30,
    "Ripon": ["ab"] * 2,
    "York": ["ab"] * 8 + ["a"] * 72,
}


def read(shops):
    lines = (f"{s}{n},{s},{i}\n" for s in shops for n, b in enumerate(shops[s]) for i in b)
    file = io.BytesIO(f"order,shop,code\n{''.join(lines)}".encode())
    return basketry.read(file, transaction_column="order", item_column="code")


@pytest.fixture(scope="module")
def job():
    return read(SHOPS).mine(min_count=1, min_confidence=0)


def by_segment(comparison, **filters):
    return {row["segment"]: row for row in comparison.rules(antecedent_contains="a", **filters)}


def test_a_segment_is_set_against_the_rest(job):
    comparison = job.compare(segment_by="shop")
    rows = by_segment(comparison)
    assert comparison.result["baseline"] == "rest"
    assert {shop: row["verdict"] for shop, row in rows.items()} == {
        "Bath": "stronger",
        "Hull": "unclear",
        "Kent": "not_sold",
        "Ripon": "too_few",
        "York": "weaker",
    }
    york = rows["York"]
    assert (york["rest_count"], york["rest_antecedent_count"]) == (62, 112)
    assert york["baseline_confidence"] == 62 / 112
    assert york["baseline_change"] == pytest.approx(8 / 80 - 62 / 112)
    assert york["confidence_change"] == pytest.approx(8 / 80 - 70 / 192)
    assert list(by_segment(comparison, verdict=["weaker", "too_few"])) == ["Ripon", "York"]
    assert list(by_segment(comparison, min_baseline_confidence=0.5)) == ["York"]
    assert next(iter(by_segment(comparison, sort="verdict"))) == "Bath"


@pytest.mark.parametrize("is_same_data", [True, False])
def test_without_a_rest_the_baseline_is_the_job_s_own(job, is_same_data):
    comparison = job.compare(read(SHOPS if is_same_data else {"Ely": ["ab"] * 50}))
    [row] = comparison.rules(antecedent_contains="a")
    assert comparison.result["baseline"] == "job"
    assert (row["baseline_confidence"], "rest_count" in row) == (70 / 192, False)
    assert row["verdict"] == ("untested" if is_same_data else "stronger")


def test_pairs_that_avoid_each_other_are_weaker_where_they_meet_and_are_never_recommended():
    apart = ["a", "b"] * 100
    data = read({"Bath": apart, "York": ["ab"] * 30 + apart[:20]})
    pairs = data.mine(top_rules=5, direction="negative", chance="independent")
    comparison = pairs.compare(segment_by="shop")
    verdicts = {row["segment"]: row["verdict"] for row in comparison.rules()}
    assert verdicts == {"Bath": "stronger", "York": "weaker"}
    for refused in (pairs, comparison):
        with pytest.raises(basketry.BasketryError, match=r"avoid each other|is a comparison"):
            refused.recommend([["a"]])


def test_the_report_shows_the_same_baseline_and_verdict(job, tmp_path):
    job.compare(segment_by="shop").report(
        path := tmp_path / "report.html", verdict="weaker", antecedent_contains="a"
    )
    text = path.read_text()
    assert "Weaker</span> Held in 8 of 80 baskets there, and in 62 of 112 in the rest." in text
    assert f'data-name="How often in the rest" data-value="{62 / 112}">55.4%' in text
