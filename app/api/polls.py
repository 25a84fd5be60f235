"""A fast path for polling a job or data set. Going through FastAPI would double a poll's CPU time.

Any other request, and a poll with an unusual query, goes to the routes, which answer the same way.
"""

import re

from cachetools import LRUCache
from fastapi import Request, Response

from app.api.access import owner_of
from app.api.resources import record_response
from app.api.waiting import MAX_WAIT_SECONDS, get_when_ended
from app.records import Dataset, Job
from app.settings import MIB

_PATH = re.compile(r"/v1/(job|dataset)s/([0-9a-f]{32})")
_QUERY = re.compile(rb"(?:wait=(\d{1,3}))?")
# A record rarely changes between polls, so its last response is cached.
_LAST_RESPONSES: LRUCache[str, tuple[Job | Dataset, Response]] = LRUCache(
    4 * MIB, getsizeof=lambda entry: len(entry[1].body)
)


async def answer_poll(request: Request) -> Response | None:
    """The response, or None if the request is not a simple poll."""
    scope = request.scope
    path, query = _PATH.fullmatch(scope["path"]), _QUERY.fullmatch(scope["query_string"])
    if not (scope["method"] == "GET" and path and query):
        return None
    if (seconds := int(query[1] or 0)) > MAX_WAIT_SECONDS:
        return None
    request.state.route = f"/v1/{path[1]}s/{{{path[1]}_id}}"
    kind = Job if path[1] == "job" else Dataset
    record = await get_when_ended(request, kind, path[2], await owner_of(request), seconds)
    cached_record, response = _LAST_RESPONSES.get(record.id, (None, None))
    if record != cached_record:
        response = record_response(record)
        if len(response.body) < _LAST_RESPONSES.maxsize:
            _LAST_RESPONSES[record.id] = record, response
    return response
