"""Signing a browser in and out."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from app.api.access import NO_KEY, Bearer, Caller, cookie_name
from app.api.dependencies import TheStore
from app.store import sessions
from app.store.api_keys import Role
from basketry.errors import UnauthorizedError

router = APIRouter(tags=["session"])


class Session(BaseModel):
    proof: str | None = Field(
        description="Send it as `X-Session-Proof`, beside the cookie, in place of the key. Null "
        "where no keys are set."
    )
    role: Role = Field(description="The key's role, which the session has too.")


@router.post("/v1/session")
def create_session(
    request: Request, response: Response, store: TheStore, key: Caller, bearer: Bearer
) -> Session:
    """Trade an API key for a cookie, with which a browser opens reports and downloads."""
    if not store.settings.api_keys:
        return Session(proof=None, role=key.role)
    # A session cannot renew itself.
    if not bearer:
        raise UnauthorizedError(NO_KEY)
    cookie, proof = sessions.start(store, key)
    response.set_cookie(
        cookie_name(request),
        cookie,
        max_age=sessions.SESSION_SECONDS,
        # The browser then takes this route's folder: /v1, after any prefix of a proxy.
        path=None,
        # Behind a proxy, only the browser knows whether it speaks TLS.
        secure=request.headers.get("origin", str(request.url)).startswith("https:"),
        httponly=True,
        samesite="strict",
    )
    response.headers["Cache-Control"] = "no-store"
    return Session(proof=proof, role=key.role)


@router.delete("/v1/session", status_code=204, response_class=Response)
def delete_session(request: Request, response: Response, store: TheStore, _: Caller) -> None:
    """End the session, so that no copy of its cookie works, and remove that from this browser."""
    if cookie := request.cookies.get(cookie_name(request)):
        sessions.end(store, cookie)
    response.set_cookie(cookie_name(request), max_age=0, path=None)
