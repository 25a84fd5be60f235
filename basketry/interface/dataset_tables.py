"""The tables that a data set has, by route."""

from collections.abc import Callable
from typing import Any, NamedTuple

from basketry.data.selection import SelectedLines
from basketry.results.items import ITEMS, item_view
from basketry.results.query import query_models
from basketry.results.transactions import TRANSACTIONS, transaction_view
from basketry.results.view import View


class DatasetTable(NamedTuple):
    query: type[Any]
    # Takes a selection, a query and a limit.
    make_view: Callable[[SelectedLines, Any, int | None], View]


DATASET_TABLES = {
    "items": DatasetTable(query_models((ITEMS,)).download, item_view),
    "transactions": DatasetTable(query_models((TRANSACTIONS,)).download, transaction_view),
}
