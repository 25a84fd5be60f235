"""Mining jobs and their rows without a server, through the same queries and exports as the API."""

import io
import json

from basketry.data.read_options import ReadOptions
from basketry.jobs.in_memory import read_dataset, run_job
from basketry.jobs.kinds import kinds
from basketry.reading.context import ReadLimits
from basketry.resources import Resources
from basketry.results.exports import writer_for
from basketry.results.paging import read_page
from basketry.results.query import query_models
from basketry.results.tables import tables_behind
from basketry.results.view import View

RUN = Resources(threads=1, max_itemsets=10**7, max_rules=10**7)
LIMITS = ReadLimits(max_unpacked_bytes=10**9, max_nesting=20, max_line_bytes=10**6, threads=1)


def mine(baskets, **parameters):
    content = json.dumps([list(basket) for basket in baskets]).encode()
    dataset = read_dataset([("baskets.json", io.BytesIO(content))], ReadOptions(), LIMITS)
    return run_job("mining", kinds()["mining"].parameters(**parameters), RUN, dataset)


def _query(table, purpose, fields):
    """As in a URL, one value can stand for a list."""
    model = getattr(query_models(tables_behind(table.declaration.route)), purpose)
    for name, value in fields.items():
        if isinstance(value, str) and model.model_fields[name].default == []:
            fields[name] = [value]
    return model(**fields)


def download(table, extension, **fields):
    query = _query(table, "download", fields)
    write = writer_for(table, extension, readable=query.readable)
    return b"".join(write(View(table, query, query.limit)))


def all_rows(table, **fields):
    return [json.loads(line) for line in download(table, "jsonl", **fields).splitlines()]


def paged_rows(table, **fields):
    """The rows of every page, each of which must give the same, true total."""
    rows, totals, cursor = [], set(), None
    while True:
        query = _query(table, "page", fields | {"cursor": cursor})
        page, content = read_page(View(table, query), query)
        assert len(page.rows) or not cursor
        rows += json.loads(content)
        totals.add(page.total)
        if not (cursor := page.next_cursor):
            assert totals == {len(rows)}
            return rows
