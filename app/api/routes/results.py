"""Pages and downloads of result tables, on the routes that the tables declare."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from pydantic import create_model

from app.api.dependencies import SucceededJob, TheStore, table_to_show
from app.api.downloads import Download, download_route_options
from app.api.heavy import Heavy
from app.records import Job
from app.store import Store
from app.store.datasets import get_lines
from basketry.jobs.views import job_view
from basketry.results.exports import FORMATS, writer_for
from basketry.results.file_names import data_stem, file_name
from basketry.results.models import Page, PageWithIds, row_model
from basketry.results.paging import page_json
from basketry.results.parameters import MAX_PAGE_ROWS, RulePaging
from basketry.results.query import query_models
from basketry.results.stored_table import StoredTable
from basketry.results.tables import TABLES, tables_behind
from basketry.results.view import View

router = APIRouter(tags=["results"])

# Each route, and the extensions of the downloads that any table behind it has.
DOWNLOADS = {
    route: list(dict.fromkeys(each for table in tables_behind(route) for each in table.formats))
    for route in sorted({table.route for table in TABLES.values()})
}


def _add_routes(route: str) -> None:
    tables = tables_behind(route)
    queries, row = query_models(tables), row_model(tables)
    page_model: Any = PageWithIds if issubclass(queries.page, RulePaging) else Page

    async def find_table(store: TheStore, job: SucceededJob) -> StoredTable:
        return table_to_show(store, job, route)

    async def list_rows(
        store: TheStore,
        job: SucceededJob,
        table: Annotated[StoredTable, Depends(find_table)],
        query: Annotated[queries.page, Query()],  # type: ignore[name-defined]
        heavy: Heavy,
    ) -> Response:
        page = await heavy.run(lambda: page_json(_view(store, job, table, query), query))
        return Response(page, media_type="application/json")

    async def download(
        store: TheStore,
        job: SucceededJob,
        table: Annotated[StoredTable, Depends(find_table)],
        query: Annotated[queries.download, Query()],  # type: ignore[name-defined]
        heavy: Heavy,
    ) -> Response:
        extension = heavy.request.url.path.rpartition(".")[2]
        write = writer_for(table, extension, readable=query.readable)
        contents = "shortlist" if getattr(query, "only", None) else table.kind
        return Download(
            heavy,
            lambda: write(_view(store, job, table, query, query.limit)),
            file_name(data_stem(job.names, job.filename), contents, extension),
            FORMATS[extension].media_type,
            is_compressed=FORMATS[extension].is_compressed,
            is_small=sum(table.chunk_rows) <= MAX_PAGE_ROWS,
        )

    path = f"/v1/jobs/{{job_id}}/{route}"
    router.add_api_route(
        path,
        list_rows,
        name=f"list_{route}",
        description=f"A page of {' or of '.join(table.title for table in tables)}, filtered and "
        "sorted without mining again.",
        response_model=create_model(f"{row.__name__}Page", __base__=page_model[row]),
    )
    for extension in DOWNLOADS[route]:
        _, media_type, description, _ = FORMATS[extension]
        router.add_api_route(
            f"{path}.{extension}",
            download,
            name=f"download_{route}_{extension}",
            description=f"All the {route} that pass the filters, streamed. {description}",
            **download_route_options(media_type),
        )


def _view(store: Store, job: Job, table: StoredTable, query: Any, limit: int | None = None) -> View:
    return job_view(job, table, query, partial(get_lines, store, job.dataset_id), limit)


for _route in DOWNLOADS:
    _add_routes(_route)
