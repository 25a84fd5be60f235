"""The items and transactions of a data set, or of any selection of it."""

from typing import Annotated

import pyarrow as pa
from fastapi import APIRouter, Query, Response
from pydantic_core import to_json

from app.api.dependencies import ReadyDataset, TheStore
from app.api.downloads import Download, download_route_options
from app.api.heavy import Heavy
from app.records import Dataset
from app.store import Store
from app.store.datasets import get_lines
from basketry.data.parameters import Selection
from basketry.data.selection import SelectedLines
from basketry.results import items_and_transactions
from basketry.results.items_and_transactions import (
    ItemQuery,
    TransactionPageQuery,
    TransactionQuery,
)

router = APIRouter(tags=["data sets"])


@router.get("/v1/datasets/{dataset_id}/items", response_model=items_and_transactions.ItemPage)
async def list_items(
    store: TheStore, dataset: ReadyDataset, query: Annotated[ItemQuery, Query()], heavy: Heavy
) -> Response:
    """A page of a selection's items, the commonest first."""
    return await heavy.run(
        lambda: _json(items_and_transactions.item_page(_select(store, dataset, query), query))
    )


@router.get(
    "/v1/datasets/{dataset_id}/transactions", response_model=items_and_transactions.TransactionPage
)
async def list_transactions(
    store: TheStore,
    dataset: ReadyDataset,
    query: Annotated[TransactionPageQuery, Query()],
    heavy: Heavy,
) -> Response:
    """A page of a selection's transactions, in the file's order.

    With a rule's items in `contains`, they are the receipts behind that rule.
    """
    return await heavy.run(
        lambda: _json(
            items_and_transactions.transaction_page(_select(store, dataset, query), query)
        )
    )


@router.get("/v1/datasets/{dataset_id}/transactions.csv", **download_route_options("text/csv"))
async def download_transactions_csv(
    store: TheStore,
    dataset: ReadyDataset,
    query: Annotated[TransactionQuery, Query()],
    heavy: Heavy,
) -> Response:
    """All of a selection's transactions that pass the filters, streamed."""
    return Download(
        heavy,
        lambda: items_and_transactions.transactions_csv(_select(store, dataset, query), query),
        f"transactions-{dataset.id}.csv",
        "text/csv",
    )


def _select(store: Store, dataset: Dataset, selection: Selection) -> SelectedLines:
    # Arrow would keep what earlier requests used, in each thread, beside what this one needs.
    pa.default_memory_pool().release_unused()
    return SelectedLines(get_lines(store, dataset.id), selection)


def _json(page: object) -> Response:
    return Response(to_json(page), media_type="application/json")
