"""Swagger UI at /docs. Its addresses are relative, so that it works under a proxy's prefix."""

from fastapi import APIRouter, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html

# Where fastapi-offline serves Swagger UI's files.
_FILES = "static-offline-docs"

router = APIRouter(include_in_schema=False)


@router.get("/docs")
async def get_docs_page(request: Request) -> Response:
    return get_swagger_ui_html(
        openapi_url="openapi.json",
        title=f"{request.app.title} API",
        swagger_js_url=f"{_FILES}/swagger-ui-bundle.js",
        swagger_css_url=f"{_FILES}/swagger-ui.css",
        swagger_favicon_url=f"{_FILES}/favicon.png",
        swagger_ui_parameters={
            "validatorUrl": None,
            "tryItOutEnabled": True,
            # With all the schemas open, each click takes seconds to draw.
            "defaultModelsExpandDepth": 0,
        },
    )
