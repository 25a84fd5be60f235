"""Every failure, ours or a library's, as an RFC 9457 problem document."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from redis import OutOfMemoryError
from starlette.exceptions import HTTPException

from app import logs
from app.records import Problem
from app.store import OUTAGES
from basketry.errors import (
    BasketryError,
    InternalError,
    InvalidParameterError,
    StorageFullError,
    UnavailableError,
)
from basketry.results.query import RulePageQuery

MEDIA_TYPE = "application/problem+json"
_MOST_FAULTS_TOLD = 5
_MOST_NAMES_TOLD = 12
_LONGEST_NAME_TOLD = 100
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "1"},
}


class _HttpError(BasketryError):
    """What routing or a library refused."""

    def __init__(self, request: Request, error: HTTPException) -> None:
        status = HTTPStatus(error.status_code)
        self.status, self.code, self.title = status.value, status.name.lower(), status.phrase
        super().__init__(
            f"There is no route for {request.method} at this path. /docs lists the routes."
            if status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED)
            else error.detail
        )


def invalid(faults: Sequence[Mapping[str, Any]]) -> InvalidParameterError:
    """Pydantic's faults in a sentence each. The input is left out: it may be large, or private."""
    told = []
    for fault in faults[:_MOST_FAULTS_TOLD]:
        place = [part for part in fault["loc"] if part not in ("body", "query", "path", "header")]
        name = ".".join(map(str, place))[:_LONGEST_NAME_TOLD]
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "json_invalid":
            name, message = "", "The body is not valid JSON"
        elif fault["type"] == "missing" and not name:
            message = "The body is empty; send a JSON object"
        told.append(message if message.startswith(name) else f"{name}: {message}")
    return InvalidParameterError(". ".join(told) + ".")


def unknown_parameter(name: str, known: Iterable[str], where: str) -> InvalidParameterError:
    name, known = name[:_LONGEST_NAME_TOLD], list(known)
    # The opposite bound is spelt much like it, and would give the opposite answer.
    opposite = {"min": "max", "max": "min"}.get(name[:3].lower())
    alike = [other for other in known if other[:3] != opposite]
    if where == "field" and name in RulePageQuery.model_fields:
        advice = f"It is for a job's result, as in /v1/jobs/ID/rules?{name}=VALUE."
    elif nearest := get_close_matches(name.lower(), alike, n=1, cutoff=0.7):
        advice = f"Did you mean {nearest[0]}?"
    else:
        advice = f"It takes {', '.join(known[:_MOST_NAMES_TOLD]) or 'none'}"
        advice += " and more, which /docs lists." if len(known) > _MOST_NAMES_TOLD else "."
    return InvalidParameterError(f"{name!r} is not a {where} of this route. {advice}")


def repeated_parameter(name: str) -> InvalidParameterError:
    return InvalidParameterError(f"{name} was sent more than once; send one value.")


def _translate(request: Request, error: BaseException) -> BasketryError:
    if isinstance(error, BasketryError):
        return error
    if isinstance(error, RequestValidationError):
        return invalid(error.errors())
    if isinstance(error, HTTPException):
        # FastAPI wraps whatever is raised while it reads a body.
        cause = error.__cause__
        return cause if isinstance(cause, BasketryError) else _HttpError(request, error)
    if isinstance(error, OutOfMemoryError):
        return StorageFullError()
    if isinstance(error, OUTAGES):
        return UnavailableError("Redis does not answer. Try again shortly; accepted work is kept.")
    logs.fault(error, request_id=request.state.request_id)
    return InternalError(
        f"The API met an unexpected error. Its log has more, under {request.state.request_id}."
    )


def _allowed(request: Request) -> dict[str, str]:
    """The router names only the methods of the first route that has this path."""
    path = getattr(request.scope.get("route"), "path", None)
    methods = {method.upper() for method in request.app.openapi()["paths"].get(path, ())}
    if "GET" in methods:
        methods.add("HEAD")
    return {"Allow": ", ".join(sorted(methods))} if methods else {}


async def respond(request: Request, error: Exception) -> Response:
    problem = Problem.of(_translate(request, error))
    headers = _HEADERS.get(problem.status, getattr(error, "headers", None))
    if problem.status == HTTPStatus.METHOD_NOT_ALLOWED:
        headers = _allowed(request) or headers
    return Response(problem.model_dump_json(), problem.status, headers, MEDIA_TYPE)
