"""Refuses the query parameters that FastAPI would pass over in silence."""

from typing import get_origin

from fastapi import Request, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute

from app.api import problems

_known: dict[str, dict[str, bool]] = {}


def _repeatable(route: APIRoute) -> dict[str, bool]:
    """The route's query parameters, and whether each may be repeated."""
    if route.unique_id not in _known:
        _known[route.unique_id] = {
            field.alias: get_origin(field.field_info.annotation) is list
            for field in get_flat_params(route.dependant)
            if not isinstance(field.field_info, params.Path | params.Header | params.Cookie)
        }
    return _known[route.unique_id]


async def check(request: Request) -> None:
    """A misspelt filter, or a second value for one that takes a single value, is a 422."""
    route, query = request.scope["route"], request.query_params
    if not (query and route.include_in_schema):
        return
    repeatable = _repeatable(route)
    for name in query:
        if name not in repeatable:
            error = problems.unknown_parameter(name, repeatable, "query parameter")
            if request.method == "POST":
                error.detail += " Fields go in the body."
            raise error
        if not repeatable[name] and len(query.getlist(name)) > 1:
            raise problems.repeated_parameter(name)
