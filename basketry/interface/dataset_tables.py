"""The tables that a data set has."""

from collections.abc import Callable
from typing import Any, NamedTuple

from basketry.data.selection import SelectedLines
from basketry.results.query import query_models
from basketry.results.view import View


class DatasetTable(NamedTuple):
    query: type[Any]
    # Takes a selection, a query and a limit.
    make_view: Callable[[SelectedLines, Any, int | None], View]


def dataset_table(route: str) -> DatasetTable:
    # Imported here, since building their models would delay every first job.
    from basketry.results.items import ITEMS, item_view
    from basketry.results.transactions import TRANSACTIONS, transaction_view

    if route == ITEMS.route:
        return DatasetTable(query_models((ITEMS,)).download, item_view)
    return DatasetTable(query_models((TRANSACTIONS,)).download, transaction_view)
