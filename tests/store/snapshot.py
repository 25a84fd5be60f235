"""What a release stores, as text. `python -m tests.store.snapshot FILE` records today's.

Add a file when the format changes. Never record a released one again: it stands for users' data.
"""

import json
import sys
import tempfile
from pathlib import Path

from harness.service import Service
from tests.api.common import TEA, queue
from tests.datasets.common import CATALOG, LONG, SALES, ready
from tests.recommending.common import build

WIDE = [list("abcdefghijk"), *(["z" * length] for length in range(1, 60))]
MEANINGS = {"label_column": "name", "value_column": "price"}
VISITS = """\
order;date;customer;code;price
1;2024-01-05;c1;A1;1,500
1;2024-01-05;c1;B2;2,25
2;2024-01-09;c1;A1;1,500
2;2024-01-09;c1;C3;0,80
3;2024-01-09;c2;B2;2,25
3;2024-01-09;c2;C3;0,80
"""
LATER_SALES = """\
order,day,shop,code,name,qty,price
4,2024-02-08,Ely,A0,Oats,1,0.90
4,2024-02-08,Ely,B2,Jam,2,2.00
"""
BANDS = "customer,band\nc1,high\nc9,low\n"
_CENTURY = 36_500 * 24 * 3600


def _commands(redis, key):
    match redis.type(key):
        case b"string":
            return [[b"SET", key, redis.get(key)]]
        case b"hash":
            return [[b"HSET", key, *pair] for pair in sorted(redis.hgetall(key).items())]
        case b"set":
            return [[b"SADD", key, *sorted(redis.smembers(key))]]
        case b"list":
            return [[b"RPUSH", key, *redis.lrange(key, 0, -1)]]
        case b"zset":
            members = redis.zrange(key, 0, -1, withscores=True)
            return [[b"ZADD", key, b"%f" % score, member] for member, score in members]


def _as_text(word):
    is_text = word.isascii() and word.decode().isprintable()
    return word.decode() if is_text else {"hex": word.hex()}


def restore(redis, path):
    for line in path.read_text().splitlines():
        words = json.loads(line)
        redis.execute_command(
            *(w if isinstance(w, str) else bytes.fromhex(w["hex"]) for w in words)
        )


def _record_since_format_2(service):
    """Labels, money and columns; and a result with too many items for masks, which is packed."""
    dataset = ready(service, SALES, catalog=CATALOG, **LONG, **MEANINGS)
    made = {
        "recommender": build(service, dataset),
        "packed": service.mine(WIDE, min_count=1),
    }
    for name, job in made.items():
        service.client.put(f"/v1/names/{name}", json={"id": job["id"]}).raise_for_status()


def make_personal_recommender(service):
    """What format 3 added: customers, dates, decimal marks, a lookup, hints and fingerprints."""
    files = [("file", ("visits.csv", VISITS)), ("lookup", ("bands.csv", BANDS))]
    options = LONG | {"customer_column": "customer", "value_column": "price"}
    dataset = service.client.post("/v1/datasets?wait=60", files=files, data=options).json()
    return build(service, dataset, personal=True)


def make_appended_dataset(service):
    """It has new items, and uses blocks of its base and of that one's, which is deleted."""
    base = ready(service, SALES, catalog=CATALOG, **LONG, **MEANINGS)
    appended = ready(service, LATER_SALES, base=base)
    service.client.delete(base["links"]["self"]).raise_for_status()
    return ready(service, base=appended, discard_columns="shop")


def record(service, path):
    appended = make_appended_dataset(service)
    service.client.put("/v1/names/appended", json={"id": appended["id"]}).raise_for_status()
    personal = make_personal_recommender(service)
    service.client.put("/v1/names/personal", json={"id": personal["id"]}).raise_for_status()
    _record_since_format_2(service)
    mined = service.mine(TEA, min_support=0.5, min_confidence=1)
    dataset = {"id": mined["dataset_id"]}
    service.client.post(f"{mined['links']['dataset']}/ladder?wait=60")
    other = service.upload("oat,jam\noat,tea\n")
    service.client.post(
        f"{mined['links']['self']}/comparisons?wait=60", json={"dataset_id": other["id"]}
    )
    service.failure(dataset, must_contain="tee")
    service.workers[0].stop()
    queue(service, TEA, min_count=3)
    with path.open("w") as file:
        for key in sorted(service.redis.scan_iter()):
            for command in _commands(service.redis, key):
                print(json.dumps([_as_text(word) for word in command]), file=file)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        Service(Path(folder), retention_seconds=_CENTURY) as service,
    ):
        record(service, Path(sys.argv[1]))
