"""A tiny job that stores nothing, for a new work-horse to run while it has no task.

A fork copies each page that it first writes to, if only a reference count. That would take its
first job three times as long as later ones.
"""

from contextlib import suppress
from io import BytesIO
from itertools import combinations

from app.domain.errors import SupersededError
from app.domain.kinds.mining import MiningParameters
from app.domain.reading import ReadOptions
from app.domain.records import Job, new_id
from app.store import Store, records, results, tasks
from app.store.bundles import Draft
from workers import mining
from workers.reading import ReadLimits, read_baskets

_ITEMS = ("tea", "jam", "rye bread", "oats", "milk")
_FILE = "".join(",".join(basket) + "\n" for n in (1, 2, 3) for basket in combinations(_ITEMS, n))
_LIMITS = ReadLimits(max_unpacked_bytes=2**20, max_nesting=1, max_line_bytes=2**20, threads=1)


def rehearse(store: Store) -> None:
    with suppress(SupersededError):
        tasks.claim(store, new_id())
    baskets, profile = read_baskets(BytesIO(_FILE.encode()), ReadOptions(), _LIMITS)
    parameters = MiningParameters.model_validate({"min_support": "0.01", "min_confidence": 0})
    mined = mining.mine(baskets, parameters, mining.Run(1, max_itemsets=1000, max_rules=1000))
    # Too small to be sent without a flush.
    draft = Draft(store, new_id())
    results.put_table(draft, "itemsets", mined.itemsets)
    results.put_table(draft, "rules", mined.rules or ())
    job = Job(kind="mining", owner="", dataset_id="", parameters=parameters)
    job.profile, job.result = profile, mined.summary
    records.parse(job.model_dump_json().encode())
