"""The items and transactions of a data set, or of any selection of it."""

from collections.abc import Callable
from typing import Annotated, Any

import pyarrow as pa
from fastapi import APIRouter, Query, Response

from app.api.dependencies import ReadyDataset, TheStore
from app.api.downloads import Download, download_route_options
from app.api.heavy import Heavy
from app.records import Dataset
from app.store import Store
from app.store.datasets import get_lines
from basketry.data.parameters import Selection
from basketry.data.selection import SelectedLines
from basketry.results.exports import FORMATS, writer_for
from basketry.results.exports.streams import Stream
from basketry.results.file_names import data_stem, file_name
from basketry.results.items import ITEMS, item_view
from basketry.results.items_and_transactions import ItemPage, TransactionPage, hinted_page_json
from basketry.results.query import query_models
from basketry.results.tables import TableDeclaration
from basketry.results.transactions import TRANSACTIONS, transaction_view
from basketry.results.view import View

router = APIRouter(tags=["data sets"])

_MakeView = Callable[[SelectedLines, Any, int | None, str], View]


def _add_routes(
    table: TableDeclaration, make_view: _MakeView, page_model: type, description: str
) -> None:
    queries = query_models((table,))

    async def list_rows(
        store: TheStore,
        dataset: ReadyDataset,
        query: Annotated[queries.page, Query()],  # type: ignore[name-defined]
        heavy: Heavy,
    ) -> Response:
        def page() -> bytes:
            selected = _select(store, dataset, query)
            return hinted_page_json(selected, make_view(selected, query, None, dataset.id), query)

        return Response(await heavy.run(page), media_type="application/json")

    async def download(
        store: TheStore,
        dataset: ReadyDataset,
        query: Annotated[queries.download, Query()],  # type: ignore[name-defined]
        heavy: Heavy,
    ) -> Response:
        extension = heavy.request.url.path.rpartition(".")[2]

        def write() -> Stream:
            view = make_view(_select(store, dataset, query), query, query.limit, dataset.id)
            return writer_for(view.table, extension, readable=query.readable)(view)

        return Download(
            heavy,
            write,
            file_name(data_stem(dataset.names, dataset.filename), table.route, extension),
            FORMATS[extension].media_type,
            is_compressed=FORMATS[extension].is_compressed,
        )

    path = f"/v1/datasets/{{dataset_id}}/{table.route}"
    router.add_api_route(
        path,
        list_rows,
        name=f"list_{table.route}",
        description=description,
        response_model=page_model,
    )
    for extension in table.formats:
        router.add_api_route(
            f"{path}.{extension}",
            download,
            name=f"download_{table.route}_{extension}",
            description=f"All of a selection's {table.route} that pass the filters, streamed. "
            + FORMATS[extension].description,
            **download_route_options(FORMATS[extension].media_type),
        )


def _select(store: Store, dataset: Dataset, selection: Selection) -> SelectedLines:
    # Arrow would keep what earlier requests used, in each thread, beside what this one needs.
    pa.default_memory_pool().release_unused()
    return SelectedLines(get_lines(store, dataset.id), selection)


_add_routes(
    ITEMS, item_view, ItemPage, "A page of a selection's items, by default the commonest first."
)
_add_routes(
    TRANSACTIONS,
    transaction_view,
    TransactionPage,
    "A page of a selection's transactions, by default in the file's order."
    "\n\nWith a rule's items in `contains`, they are the receipts behind that rule.",
)
