"""The workbench's files. They hold no data, so they need no key."""

import gzip
from functools import cache
from importlib.metadata import distribution, version
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.staticfiles import StaticFiles

import app

router = APIRouter(include_in_schema=False)

_PACKAGE = Path(app.__file__).parent
_PAGE = StaticFiles(directory=_PACKAGE / "ui")
_EXAMPLES = StaticFiles(directory=_PACKAGE / "examples")
# The hash of an empty style element, which Plotly creates and then adds its CSS rules to.
_EMPTY_STYLE = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"
_POLICY = (
    f"default-src 'none'; script-src 'self'; style-src 'self' {_EMPTY_STYLE}; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# A browser checks each file every time, so that it never mixes two versions' modules.
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
}


@router.get("/")
async def get_workbench(request: Request) -> Response:
    return await get_workbench_file(request, "index.html")


@cache
def _gzipped_plotly() -> bytes:
    script = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    return gzip.compress(Path(str(script)).read_bytes(), compresslevel=4)


@router.get("/ui/plotly.js")
def get_plotly(request: Request) -> Response:
    headers = _HEADERS | {"ETag": f'"{version("plotly")}"'}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    headers["Content-Encoding"] = "gzip"
    return Response(_gzipped_plotly(), media_type="text/javascript", headers=headers)


@router.get("/ui/examples/{name}.csv")
async def get_example(request: Request, name: str) -> Response:
    return await _EXAMPLES.get_response(f"{name}.csv", request.scope)


@router.get("/ui/{path:path}")
async def get_workbench_file(request: Request, path: str) -> Response:
    response = await _PAGE.get_response(path, request.scope)
    response.headers.update(_HEADERS)
    return response
