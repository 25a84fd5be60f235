"""Every failure, ours or a library's, as an RFC 9457 problem document."""

from collections.abc import Iterable
from http import HTTPStatus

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
    from_validation_errors,
)
from basketry.results.query import RulePageQuery
from basketry.suggestions import nearest

MEDIA_TYPE = "application/problem+json"
_MAX_NAMES_SHOWN = 12
_MAX_NAME_LENGTH = 100
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "1"},
}


class _HttpError(BasketryError):
    """An HTTPException from the router or a library, as one of our errors."""

    def __init__(self, request: Request, error: HTTPException) -> None:
        status = HTTPStatus(error.status_code)
        self.status, self.code, self.title = status.value, status.name.lower(), status.phrase
        super().__init__(
            f"There is no route for {request.method} at this path. /docs lists the routes."
            if status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED)
            else error.detail
        )


def unknown_parameter(name: str, known: Iterable[str], where: str) -> InvalidParameterError:
    name, known = name[:_MAX_NAME_LENGTH], list(known)
    # Never suggest max_x for min_x, or the reverse: it looks alike, but means the opposite.
    opposite = {"min": "max", "max": "min"}.get(name[:3].lower())
    candidates = [other for other in known if other[:3] != opposite]
    if where == "field" and name in RulePageQuery.model_fields:
        advice = f"It is for a job's result, as in /v1/jobs/ID/rules?{name}=VALUE."
    elif suggestions := nearest(name, candidates):
        advice = f"Did you mean {suggestions[0]}?"
    else:
        advice = f"It takes {', '.join(known[:_MAX_NAMES_SHOWN]) or 'none'}"
        advice += " and more, which /docs lists." if len(known) > _MAX_NAMES_SHOWN else "."
    return InvalidParameterError(f"{name!r} is not a {where} of this route. {advice}")


def repeated_parameter(name: str) -> InvalidParameterError:
    return InvalidParameterError(f"{name} was sent more than once; send one value.")


def text_for_file(name: str) -> InvalidParameterError:
    return InvalidParameterError(
        f"{name} must be an uploaded file, not text. With curl, put @ before its name: "
        f"-F {name}=@baskets.csv."
    )


def _translate(request: Request, error: BaseException) -> BasketryError:
    if isinstance(error, BasketryError):
        return error
    if isinstance(error, RequestValidationError):
        return from_validation_errors(error.errors())
    if isinstance(error, HTTPException):
        # FastAPI wraps whatever is raised while it reads a body.
        cause = error.__cause__
        return cause if isinstance(cause, BasketryError) else _HttpError(request, error)
    if isinstance(error, OutOfMemoryError):
        return StorageFullError()
    if isinstance(error, OUTAGES):
        return UnavailableError("Redis does not answer. Try again shortly; accepted work is kept.")
    logs.unexpected_error(error, request_id=request.state.request_id)
    return InternalError(
        f"The API met an unexpected error. Its log has more, under {request.state.request_id}."
    )


def _allow_header(request: Request) -> dict[str, str]:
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
        headers = _allow_header(request) or headers
    return Response(problem.model_dump_json(), problem.status, headers, MEDIA_TYPE)
