"""Rejects unknown and repeated query parameters, which FastAPI would ignore."""

from fastapi import Request

from app.api import problems


def _query_parameters(request: Request) -> dict[str, bool]:
    """The route's query parameters in the OpenAPI document, and whether each may be repeated."""
    operations = request.app.openapi()["paths"][request.scope["route"].path_format]
    method = "get" if request.method == "HEAD" else request.method.lower()
    return {
        parameter["name"]: parameter["schema"].get("type") == "array"
        for parameter in operations[method].get("parameters", [])
        if parameter["in"] == "query"
    }


async def check_query(request: Request) -> None:
    """A misspelt filter, or a second value for one that takes a single value, is a 422."""
    route, query = request.scope["route"], request.query_params
    if not (query and route.include_in_schema):
        return
    repeatable = _query_parameters(request)
    for name in query:
        if name not in repeatable:
            error = problems.unknown_parameter(name, repeatable, "query parameter")
            if request.method == "POST":
                error.detail += " Fields go in the body."
            raise error
        if not repeatable[name] and len(query.getlist(name)) > 1:
            raise problems.repeated_parameter(name)
