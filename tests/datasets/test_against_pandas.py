"""Random exports, cut into files at random, and selected from at random."""

import random

import pandas as pd
import pytest

from app.settings import Settings
from app.store import Store
from app.store.datasets import get_lines
from basketry.data import selection
from basketry.data.parameters import Selection
from basketry.data.profile import Profile
from basketry.data.segments import segments_of
from tests.datasets.common import LONG, baskets, page, ready

FILTERS = {
    "shop=Bath": lambda frame: frame["shop"] == "Bath",
    "shop!~y*|LEEDS": lambda frame: ~frame["shop"].isin(["York", "Leeds"]),
    "day>=2024-02-01": lambda frame: frame["day"] >= "2024-02-01",
    "qty<3": lambda frame: frame["qty"] < 3,
    "code!=P1": lambda frame: frame["code"] != "P1",
    "aisle!=north": lambda frame: frame["aisle"] != "north",
    "till=b": lambda frame: frame["till"] == "b",
}


def export(dice):
    rows = []
    for order in range(dice.randint(20, 60)):
        day = f"2024-{dice.randint(1, 3):02}-{dice.randint(1, 28):02}"
        shop = dice.choice(["Bath", "York", "Leeds"])
        for _ in range(dice.randint(1, 6)):
            line = f"P{dice.randint(1, 9)}", dice.choice("ab"), dice.randint(1, 4)
            rows.append((f"N{order}", day, shop, *line, dice.randint(1, 999) / 100))
    dice.shuffle(rows)
    return pd.DataFrame(rows, columns=["order", "day", "shop", "code", "till", "qty", "price"])


def expected(frame, where, level, max_basket_size):
    """The selected lines, with their transactions in the order of the whole file."""
    frame = frame.assign(item=frame[level or "code"], money=frame["qty"] * frame["price"])
    frame = frame.iloc[pd.factorize(frame["order"])[0].argsort(kind="stable")]
    for text in where:
        frame = frame[FILTERS[text](frame)]
    frame = frame[frame["item"] != ""]
    return frame[frame.groupby("order")["item"].transform("nunique") <= (max_basket_size or 99)]


@pytest.mark.parametrize("seed", range(6))
def test_a_selection_is_what_pandas_gives(service, seed, monkeypatch):
    dice = random.Random(seed)
    frame = export(dice)
    aisles = {f"P{code}": dice.choice(["north", "south", "east"]) for code in range(2, 12)}
    catalog = "code,aisle\n" + "".join(f"{code},{aisle}\n" for code, aisle in aisles.items())
    cuts = sorted(dice.sample(range(8, len(frame) - 8, 8), 2))
    first, second, third = (
        frame[start:stop].to_csv(index=False)
        for start, stop in zip([0, *cuts], [*cuts, None], strict=True)
    )
    options = LONG | {"price_column": "price", "quantity_column": "qty", "overlap": "merge"}
    base = ready(service, first, second, catalog=catalog, **options)
    dataset = ready(service, third, base=base, overlap="merge")
    frame["aisle"] = frame["code"].map(aisles).fillna("")
    store = Store(Settings(redis_url=service.redis_url))
    monkeypatch.setattr(selection, "_BLOCK_LINES", 7)

    for _ in range(12):
        asked = {
            "where": dice.sample(list(FILTERS), dice.randint(0, 2)),
            "level": dice.choice([None, None, "aisle", "till", "shop"]),
            "max_basket_size": dice.choice([None, 2, 4]),
        }
        lines = expected(frame, **asked)
        query = {name: value for name, value in asked.items() if value}
        by_order = lines.groupby("order", sort=False)
        wanted = [(order, sorted(set(items))) for order, items in by_order["item"]]
        assert baskets(service, dataset, **query) == wanted, asked
        listed = page(service, dataset, "items", **query)["results"]
        assert {row["item"]: row["count"] for row in listed} == dict(
            lines.groupby("item")["order"].nunique()
        )
        assert {row["item"]: row["value"] for row in listed} == pytest.approx(
            dict(lines.groupby("item")["money"].sum())
        )
        if not wanted:
            assert service.failure(dataset, min_count=1, **query)["code"] == "invalid_parameter"
            continue
        job = service.mine(dataset, min_count=1, **query)
        assert service.itemsets(job) == service.itemsets(
            service.mine([items for _, items in wanted], min_count=1)
        )

        # In blocks of a few lines, as a large data set's are.
        selected = selection.SelectedLines(get_lines(store, dataset["id"]), Selection(**asked))
        assert selected.money.sum() == pytest.approx(lines["money"].sum())
        profile = Profile.model_validate(dataset)
        for request, of_first_line in {
            "shop": by_order["shop"].first(),
            "day:month": by_order["day"].first().str[:7],
            "day:weekday": pd.to_datetime(by_order["day"].first()).dt.day_name(),
        }.items():
            names, of_basket = segments_of(selected, profile, request, "segment_by")
            assert [names[segment] for segment in of_basket] == list(of_first_line), asked
        tills = lines.groupby("item")["till"].agg(lambda cells: cells.mode().min())
        groups = selected.item_groups("till", "across")[selected.item_positions]
        assert ["ab"[group] for group in groups] == list(tills)
    store.redis.close()


@pytest.mark.parametrize("text", FILTERS)
def test_where_gives_the_same_in_a_job_as_in_reading(service, text):
    file = export(random.Random(text)).to_csv(index=False)
    catalog = "code,aisle\nP1,north\nP2,south\nP3,north\n"
    whole, filtered = (ready(service, file, catalog=catalog, where=w, **LONG) for w in ([], text))
    assert 0 < filtered["transactions"] <= whole["transactions"]
    assert dict(baskets(service, whole, where=text)) == dict(baskets(service, filtered))
