"""Signing a browser in and out."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from app.api.access import SESSION_SECONDS, Bearer, Owner, cookie_name, new_session

router = APIRouter(tags=["session"])

_COOKIE_PATH = "/v1/"


class Session(BaseModel):
    proof: str | None = Field(
        description="Send it as `X-Session-Proof`, beside the cookie, in place of the key. Null "
        "where no keys are set."
    )


@router.post("/v1/session")
async def create_session(request: Request, response: Response, bearer: Bearer) -> Session:
    """Trade an API key for a cookie, with which a browser opens reports and downloads."""
    if not request.app.state.owners:
        return Session(proof=None)
    cookie, proof = new_session(request, bearer)
    response.set_cookie(
        cookie_name(request),
        cookie,
        max_age=SESSION_SECONDS,
        path=_COOKIE_PATH,
        # Behind a proxy, only the browser knows whether it speaks TLS.
        secure=request.headers.get("origin", str(request.url)).startswith("https:"),
        httponly=True,
        samesite="strict",
    )
    response.headers["Cache-Control"] = "no-store"
    return Session(proof=proof)


@router.delete("/v1/session", status_code=204, response_class=Response)
async def delete_session(request: Request, response: Response, _: Owner) -> None:
    """Remove the session's cookie from this browser."""
    response.delete_cookie(cookie_name(request), _COOKIE_PATH)
