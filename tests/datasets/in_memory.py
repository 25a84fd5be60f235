"""Data sets that are built in this process, for the tests that need no server."""

import io
import json
from pathlib import Path

import pytest

from basketry.data.read_options import ReadOptions
from basketry.data.selection import SelectedLines
from basketry.errors import BasketryError
from basketry.jobs.in_memory import read_dataset
from basketry.results.items import ItemPageQuery, item_view
from basketry.results.items_and_transactions import hinted_page_json
from basketry.results.transactions import TransactionPageQuery, transaction_view
from tests.reading.reader import LIMITS


def _stream(source):
    content = source.read_bytes() if isinstance(source, Path) else source
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def ready(*files, catalog=None, base=None, **options):
    named = [(f"part-{number}.csv", _stream(file)) for number, file in enumerate(files, 1)]
    return read_dataset(named, ReadOptions(**options), LIMITS, catalog and _stream(catalog), base)


def refusal(code, *files, **options):
    with pytest.raises(BasketryError) as caught:
        ready(*files, **options)
    assert caught.value.code == code, caught.value.detail
    return caught.value


def refused(code, *files, **options):
    return refusal(code, *files, **options).detail


def profile(dataset):
    return dataset.built.profile


def item_rows(dataset):
    query = ItemPageQuery()
    return item_page(SelectedLines(dataset.built.lines, query), query)["results"]


def transaction_rows(dataset, **query):
    query = TransactionPageQuery(limit=10_000, **query)
    return transaction_page(SelectedLines(dataset.built.lines, query), query)["results"]


def baskets(dataset):
    return [(row["id"], row["items"]) for row in transaction_rows(dataset)]


def item_page(selected, query):
    return json.loads(hinted_page_json(selected, item_view(selected, query), query))


def transaction_page(selected, query):
    return json.loads(hinted_page_json(selected, transaction_view(selected, query), query))
