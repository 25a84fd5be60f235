"""Data sets that share stored blocks with their bases."""

import io
from itertools import pairwise
from random import Random

import numpy as np
import pytest

from app.records import Dataset
from app.store import block_users, blocks, keys
from app.store.bundles import Draft
from app.store.datasets import StoredDataset, get_lines, put_dataset
from app.store.transaction import atomic
from basketry.building.dataset import BuiltDataset, build
from basketry.building.reshaping import per_line
from basketry.data import lines as lines_module
from basketry.data.read_options import ReadOptions
from basketry.errors import NotFoundError
from tests.datasets import common
from tests.reading.reader import LIMITS

HEADER = "order,day,customer,code,name,qty,price\n"
OPTIONS = {
    "transaction_column": "order",
    "item_column": "code",
    "quantity_column": "qty",
    "label_column": "name",
    "price_column": "price",
}
CATALOG = "code,aisle\n" + "".join(f"item {n},aisle {n % 7}\n" for n in range(0, 400, 2))
BANDS = "customer,band\n" + "".join(f"c{n},band {n % 5}\n" for n in range(40))


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_LENGTH", 50)
    monkeypatch.setattr(lines_module, "BLOCK_LINES", 16)


def csv(rows):
    return HEADER + "".join(",".join(map(str, row)) + "\n" for row in rows)


def built(rows, base=None, **options):
    files = [("sales.csv", io.BytesIO(csv(rows).encode()))] if rows else []
    if base:
        return build(files, ReadOptions(**options), LIMITS, base=base)
    catalog, lookups = io.BytesIO(CATALOG.encode()), [("bands.csv", io.BytesIO(BANDS.encode()))]
    return build(files, ReadOptions(**OPTIONS, catalog_key="code"), LIMITS, catalog, None, lookups)


def add(store, rows, base=None, **options):
    """Stores a data set as a worker does."""
    record = Dataset(owner="", files=[], options=ReadOptions(), status="succeeded", bundle_bytes={})
    stored = base and StoredDataset(store, base.id)
    earlier = base and BuiltDataset(stored.lines(), base.profile, *stored.tables())
    dataset, draft = built(rows, earlier, **options), Draft(store, record.id)
    shared = put_dataset(draft, record.id, dataset, stored)
    draft.finish()
    record.profile, record.root_id = dataset.profile, base.root_id if base else record.id

    def publish(tx):
        tx.add(record)
        tx.attach(record, block_users.BUNDLE, draft)
        block_users.share(tx, record, shared)

    atomic(publish)(store)
    return record


def remove(store, *records):
    atomic(lambda tx: [tx.remove(tx.record(record.id)) for record in records])(store)


def bundles(store):
    return [store.redis.hvals(key) for key in store.redis.scan_iter(keys.bundle("*", "*"))]


def stored_bytes(store):
    return b"".join(value for values in bundles(store) for value in values)


def contents(lines):
    """All that a data set holds, however it is coded."""
    cells = {name: per_line(lines, column) for name, column in lines.columns.items()}
    return {
        "baskets": [
            lines.names.take(lines.items[start:stop]).to_pylist()
            for start, stop in pairwise(lines.offsets)
        ],
        "counts": list(zip(lines.names.to_pylist(), lines.item_counts.tolist(), strict=True)),
        "labels": lines.labels.to_pylist(),
        "money": {name: money[cells[name]].tolist() for name, money in lines.money.items()},
        "columns": {
            name: (column.per, len(column.texts), column.texts.take(cells[name]).to_pylist())
            for name, column in lines.columns.items()
        },
    }


def sales(dice, day, orders):
    """New items keep coming, and now and then a price or a customer stops being constant."""
    rows = []
    for order in orders:
        customer, is_return = dice.randrange(60), dice.random() < 0.15
        for _ in range(dice.randint(1, 5)):
            item = dice.randrange(20 + 60 * day)
            buyer = customer + (dice.random() < 0.002)
            price = "" if dice.random() < 0.002 else item % 9 + (dice.random() < 0.005)
            quantity = -1 if is_return else dice.randint(1, 3)
            cells = f"c{buyer}", f"item {item}", f"Name {item}", quantity, price
            rows.append((order, f"2024-03-{day + 1:02}", *cells))
    return rows


def by_order(rows):
    orders = {}
    for row in rows:
        orders.setdefault(row[0], []).append(row)
    return orders


def after_adding(orders, rows, overlap):
    """The plain meaning of `overlap`. A return is no line."""
    orders = dict(orders)
    for order, own in by_order(rows).items():
        earlier = orders.get(order, []) if overlap == "merge" else []
        orders[order] = earlier + [row for row in own if row[5] > 0]
    return {order: own for order, own in orders.items() if own}


@pytest.mark.parametrize("seed", range(4))
def test_appends_give_what_one_file_would_whatever_is_deleted(store, seed):
    dice = Random(seed)
    rows = sales(dice, 0, range(1, 60))
    orders = after_adding({}, rows, "refuse")
    alive = [(add(store, rows), orders, contents(built(rows).lines))]
    for day in range(1, 8):
        base, orders, _ = dice.choice([*alive, *alive[-1:] * 4])
        overlap = dice.choice(["refuse", "refuse", "replace", "merge"])
        again = [] if overlap == "refuse" else dice.sample(list(orders), 3)
        rows = sales(dice, day, [*again, *range(100 * day, 100 * day + 25)])
        record, orders = (
            add(store, rows, base, overlap=overlap),
            after_adding(orders, rows, overlap),
        )
        whole = built([row for own in orders.values() for row in own])
        facts = {"transactions", "items", "top_items", "basket_sizes", "first_baskets", "columns"}
        assert record.profile.model_dump(include=facts) == whole.profile.model_dump(include=facts)
        alive.append((record, orders, contents(whole.lines)))
        if dice.random() < 0.5:
            gone, *_ = alive.pop(dice.randrange(len(alive)))
            remove(store, gone)
            with pytest.raises(NotFoundError):
                get_lines(store, gone.id)
        for each, _, expected in alive:
            assert contents(get_lines(store, each.id)) == expected
    remove(store, *(record for record, *_ in alive))
    assert store.redis.keys(keys.bundle("*", "*")) == []
    assert store.redis.keys(keys.block_users("*")) == []
    assert int(store.redis.hget(keys.USAGE, "") or 0) == 0


def test_an_append_writes_only_its_own_lines_although_it_has_new_items(store):
    rows = sales(Random(1), 0, range(1, 200))
    base = add(store, rows)
    new = [(900, "2024-03-09", "c1", code, "New", 1, 2) for code in ("a first item", "item 10x")]
    appended = add(store, new, base)
    manifest = StoredDataset(store, appended.id).arrays.manifest
    written = {
        name: sum(block.length for block in own if block.writer_id == appended.id)
        for name, own in manifest.items()
    }
    assert written["items"] == written["names"] == written["columns/qty/codes"] == 2
    assert written["sizes"] == written["columns/order/texts"] == 1
    assert written["catalog/aisle/codes"] == written["lookups/0/band/codes"] == 0


@pytest.mark.parametrize("place", [0, 49, 50, 120])
@pytest.mark.parametrize(
    "later",
    [
        {"rows": [("X", "2024-03-02", "c1", "item 1", "Name 1", 1, 2)], "overlap": "replace"},
        {"rows": [("X", "2024-03-02", "c1", "item 1", "Name 1", 0, 2)], "overlap": "replace"},
    ],
    ids=["replaced", "cancelled"],
)
def test_replaced_lines_go_with_the_base(store, place, later):
    rows = [(n, "2024-03-01", f"c{n}", f"item {n}", f"Name {n}", 1, 2) for n in range(120)]
    rows.insert(place, ("X", "2024-03-01", "secret buyer", "secret item", "secret name", 1, 2))
    base = add(store, rows)
    appended = add(store, base=base, **later)
    assert b"secret" in stored_bytes(store)
    remove(store, base)
    assert b"secret" not in stored_bytes(store)
    assert len(get_lines(store, appended.id)) >= 120


def test_a_discarded_column_goes_with_the_base_and_the_others_stay_shared(store):
    base = add(store, [(n, f"secret {n}", "c1", f"item {n}", "Name", 1, 2) for n in range(120)])
    without = add(store, [], base, discard_columns=["day"])
    manifest = StoredDataset(store, without.id).arrays.manifest
    assert {block.writer_id for own in manifest.values() for block in own} == {base.id}
    remove(store, base)
    assert b"secret" not in stored_bytes(store)
    assert get_lines(store, without.id).columns["order"].texts[120].as_py() == "119"


def test_many_small_appends_are_read_from_few_blocks(store, monkeypatch):
    monkeypatch.setattr(blocks, "_MOST_SMALL_BLOCKS", 3)
    latest = None
    for order in range(8):
        latest = add(store, [(order, "2024-03-01", "c1", "item 2", "Name", 1, 2)], latest)
    assert len(StoredDataset(store, latest.id).arrays.manifest["sizes"]) <= 3
    assert np.array_equal(get_lines(store, latest.id).offsets, range(9))


def test_the_service_keeps_what_was_built_on_a_deleted_base(service):
    base = common.ready(service, common.SALES, **common.LONG)
    appended = common.ready(service, common.SALES.replace("\n", "\n9")[:-1], base=base)
    listed = common.baskets(service, appended)
    assert [key for key, _ in listed] == ["1", "2", "3", "91", "92", "93"]
    service.client.delete(base["links"]["self"]).raise_for_status()
    assert service.redis.exists(keys.bundle(base["id"], block_users.BUNDLE))
    assert common.baskets(service, appended) == listed
    service.client.delete(appended["links"]["self"]).raise_for_status()
    assert not [key for each in (base, appended) for key in service.redis.keys(f"*{each['id']}*")]
