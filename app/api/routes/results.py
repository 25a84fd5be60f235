"""Pages and downloads of a job's itemsets and rules."""

import json
import re
from collections.abc import Callable, Generator
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from app.api.dependencies import Itemsets, JobId, Rules
from app.api.openapi import query_of
from app.api.queries import parsed
from app.results.exports import FORMATS
from app.results.exports.lines import json_array
from app.results.exports.streams import Stream, gzipped
from app.results.paging import find_page
from app.results.query import ItemsetPageQuery, ItemsetQuery, Paging, RulePageQuery, RuleQuery
from app.results.rows import ItemsetPage, RulePage
from app.results.view import View

router = APIRouter(tags=["results"])

DOWNLOADS = {
    "itemsets": ("csv", "jsonl", "parquet", "xlsx", "txt"),
    "rules": ("csv", "jsonl", "parquet", "xlsx", "pmml"),
}
_Content = Generator[bytes | memoryview, None, None]
# Streaming costs a change of thread for each part, which is most of a small download's time.
_MOST_BYTES_UNSTREAMED = 2**18
_ACCEPTS_GZIP = re.compile(r"(?:^|,)\s*gzip\s*(?:,|$|;\s*q=[0.]*[1-9])", re.IGNORECASE)


@router.get(
    "/v1/jobs/{job_id}/itemsets",
    response_model=ItemsetPage,
    openapi_extra=query_of(ItemsetPageQuery),
)
def list_itemsets(
    itemsets: Itemsets, query: Annotated[ItemsetPageQuery, parsed(ItemsetPageQuery)]
) -> Response:
    """A page of the job's itemsets, filtered and sorted without mining again."""
    return _page(View(itemsets, query), query)


@router.get(
    "/v1/jobs/{job_id}/rules", response_model=RulePage, openapi_extra=query_of(RulePageQuery)
)
def list_rules(rules: Rules, query: Annotated[RulePageQuery, parsed(RulePageQuery)]) -> Response:
    """A page of the job's rules, or of a comparison's, filtered and sorted without mining again."""
    return _page(View(rules, query), query)


def _page(view: View, paging: Paging) -> Response:
    rows, total, next_cursor = find_page(view, paging.limit, paging.cursor)
    members = json_array(view, rows), total, json.dumps(next_cursor).encode()
    body = b'{"results":%b,"total":%d,"next_cursor":%b}' % members
    return Response(body, media_type="application/json")


def _download_itemsets(
    request: Request,
    job_id: JobId,
    itemsets: Itemsets,
    query: Annotated[ItemsetQuery, parsed(ItemsetQuery)],
) -> Response:
    return _download(request, job_id, View(itemsets, query))


def _download_rules(
    request: Request, job_id: JobId, rules: Rules, query: Annotated[RuleQuery, parsed(RuleQuery)]
) -> Response:
    return _download(request, job_id, View(rules, query))


def _download(request: Request, job_id: str, view: View) -> Response:
    extension = request.url.path.rpartition(".")[2]
    write, media_type, _, is_compressed = FORMATS[extension]
    stream = write(view)
    file_name = f"{view.table.kind}-{job_id}.{extension}"
    headers = {
        "Content-Disposition": f'attachment; filename="{file_name}"',
        "Vary": "Accept-Encoding",
    }
    if not is_compressed and _ACCEPTS_GZIP.search(request.headers.get("Accept-Encoding", "")):
        stream = gzipped(stream)
        headers["Content-Encoding"] = "gzip"
    # Begin here, while a refusal can still be sent as a problem document.
    start, size = [], 0
    for part in stream:
        start.append(part)
        size += len(part)
        if size > _MOST_BYTES_UNSTREAMED:
            return _Download(_resumed(start, stream), headers, media_type)
    return Response(b"".join(start), headers=headers, media_type=media_type)


class _Download(StreamingResponse):
    def __init__(self, content: _Content, headers: dict[str, str], media_type: str) -> None:
        self._content = content
        super().__init__(content, headers=headers, media_type=media_type)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            # If the client left early, this frees a sort's memory and temporary file at once.
            self._content.close()


def _resumed(start: list[bytes | memoryview], rest: Stream) -> _Content:
    yield from start
    yield from rest


def _add_downloads(rows: str, endpoint: Callable[..., Any], query: type[ItemsetQuery]) -> None:
    parameters = query_of(query)
    for extension in DOWNLOADS[rows]:
        _, media_type, description, _ = FORMATS[extension]
        router.add_api_route(
            f"/v1/jobs/{{job_id}}/{rows}.{extension}",
            endpoint,
            name=f"download_{rows}_{extension}",
            description=f"All the {rows} that pass the filters, streamed. {description}",
            response_class=StreamingResponse,
            openapi_extra=parameters,
            responses={200: {"description": "The file.", "content": {media_type: {}}}},
        )


_add_downloads("itemsets", _download_itemsets, ItemsetQuery)
_add_downloads("rules", _download_rules, RuleQuery)
