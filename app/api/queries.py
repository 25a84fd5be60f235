"""Query strings, held to the OpenAPI document."""

from typing import Any

from fastapi import Depends, Request
from pydantic import BaseModel

from app.api import problems
from app.api.bodies import validate


def parsed(model: type[BaseModel]) -> Any:
    """FastAPI's `Query()` inspects every field on every request: 4 ms for the filters of rules."""

    async def parse(request: Request) -> BaseModel:
        query, repeatable = request.query_params, _repeatable(request)
        fields = {name: query.getlist(name) if repeatable[name] else query[name] for name in query}
        return validate(model, fields)

    return Depends(parse)


def _repeatable(request: Request) -> dict[str, bool]:
    """The route's query parameters, and whether each may be repeated."""
    routes: dict[str, dict[str, bool]] = request.app.state.query_parameters
    return routes[request.scope["route"].name]


async def check(request: Request) -> None:
    """Refuses what FastAPI would pass over in silence, such as a misspelt filter."""
    if not request.scope["route"].include_in_schema:
        return
    repeatable = _repeatable(request)
    for name in request.query_params:
        if name not in repeatable:
            error = problems.unknown_parameter(name, repeatable, "query parameter")
            if request.method == "POST":
                error.detail += " Fields go in the body."
            raise error
        if not repeatable[name] and len(request.query_params.getlist(name)) > 1:
            raise problems.repeated_parameter(name)
