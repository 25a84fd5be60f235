"""Pages and downloads of a job's itemsets and rules."""

import json
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from app.api.dependencies import Itemsets, Rules
from app.api.downloads import Download, described
from app.api.heavy import Heavy, HeavyWork
from basketry.errors import InvalidParameterError
from basketry.results.exports import FORMATS
from basketry.results.exports.xlsx import xlsx
from basketry.results.paging import bounded_page, find_page, sample
from basketry.results.query import (
    MOST_PAGE_ROWS,
    ItemsetDownloadQuery,
    ItemsetPageQuery,
    RuleDownloadQuery,
    RulePageQuery,
)
from basketry.results.rows import ItemsetPage, RulePage
from basketry.results.stored import StoredTable
from basketry.results.view import View

router = APIRouter(tags=["results"])

DOWNLOADS = {
    "itemsets": ("csv", "jsonl", "parquet", "xlsx", "txt"),
    "rules": ("csv", "jsonl", "parquet", "xlsx", "pmml"),
}


@router.get("/v1/jobs/{job_id}/itemsets", response_model=ItemsetPage)
async def list_itemsets(
    itemsets: Itemsets, query: Annotated[ItemsetPageQuery, Query()], heavy: Heavy
) -> Response:
    """A page of the job's itemsets, filtered and sorted without mining again."""
    return await heavy.run(lambda: _page(itemsets, query))


@router.get("/v1/jobs/{job_id}/rules", response_model=RulePage)
async def list_rules(
    rules: Rules, query: Annotated[RulePageQuery, Query()], heavy: Heavy
) -> Response:
    """A page of the job's rules, or of a comparison's, filtered and sorted without mining again."""
    return await heavy.run(lambda: _page(rules, query))


def _page(table: StoredTable, query: ItemsetPageQuery | RulePageQuery) -> Response:
    if query.sample and query.cursor:
        raise InvalidParameterError("A sample has no further pages. Leave out cursor or sample.")
    view = View(table, query)
    find = partial(sample, view) if query.sample else partial(find_page, view, cursor=query.cursor)
    page, rows = bounded_page(view, find, query.limit)
    members = rows, page.total, json.dumps(page.next_cursor).encode()
    body = b'{"results":%b,"total":%d,"next_cursor":%b}' % members
    return Response(body, media_type="application/json")


async def _download_itemsets(
    itemsets: Itemsets, query: Annotated[ItemsetDownloadQuery, Query()], heavy: Heavy
) -> Response:
    return _download(itemsets, query, heavy)


async def _download_rules(
    rules: Rules, query: Annotated[RuleDownloadQuery, Query()], heavy: Heavy
) -> Response:
    return _download(rules, query, heavy)


def _download(
    table: StoredTable, query: ItemsetDownloadQuery | RuleDownloadQuery, heavy: HeavyWork
) -> Response:
    extension = heavy.request.url.path.rpartition(".")[2]
    write, media_type, _, is_compressed = FORMATS[extension]
    if query.readable:
        if extension != "xlsx":
            raise InvalidParameterError("readable is for xlsx. Download that, or leave it out.")
        write = partial(xlsx, readable=True)
    job_id = table.key.partition("/")[0]
    return Download(
        heavy,
        lambda: write(View(table, query, query.limit)),
        f"{table.kind}-{job_id}.{extension}",
        media_type,
        is_compressed=is_compressed,
        is_small=sum(table.chunk_rows) <= MOST_PAGE_ROWS,
    )


def _add_downloads(rows: str, endpoint: Callable[..., Any]) -> None:
    for extension in DOWNLOADS[rows]:
        _, media_type, description, _ = FORMATS[extension]
        router.add_api_route(
            f"/v1/jobs/{{job_id}}/{rows}.{extension}",
            endpoint,
            name=f"download_{rows}_{extension}",
            description=f"All the {rows} that pass the filters, streamed. {description}",
            **described(media_type),
        )


_add_downloads("itemsets", _download_itemsets)
_add_downloads("rules", _download_rules)
