"""Which routes each key may use. What is not granted here is denied."""

import re

from app.store.api_keys import ApiKey, Role
from basketry.errors import ForbiddenError

# An operation is a method and a route's pattern, as in `GET /v1/jobs/{job_id}`.
_RECOMMENDATIONS = r"/v1/jobs/\{job_id\}/recommendations"
# A browser sends no key with a CORS preflight.
_OPEN = re.compile(rf"GET /(ui/.*|docs|healthz|readyz)?|OPTIONS {_RECOMMENDATIONS}")
_GRANTS: dict[Role, re.Pattern[str]] = {
    "full": re.compile(r"\w+ /(?!v1/keys).*"),
    "read": re.compile(
        rf"GET /v1/(jobs|datasets|names)(/.*)?|GET /metrics|POST {_RECOMMENDATIONS}"
        r"|(POST|DELETE) /v1/session"
    ),
    "recommend": re.compile(rf"(GET|POST) {_RECOMMENDATIONS}"),
    "metrics": re.compile("GET /metrics"),
}
_SUMMARIES: dict[Role, str] = {
    "full": "do all but manage keys. That takes one of BASKETRY_API_KEYS",
    "read": "only read jobs, data sets, names and metrics, and ask for recommendations",
    "recommend": "only use /v1/jobs/NAME/recommendations",
    "metrics": "only read /metrics",
}


def is_open(operation: str) -> bool:
    """Whether it needs no key."""
    return _OPEN.fullmatch(operation) is not None


def require_allowed(key: ApiKey, operation: str, job_reference: str | None) -> None:
    """It looks nothing up, so a refusal does not tell what exists."""
    if key.made_by is None:
        return
    if not _GRANTS[key.role].fullmatch(operation):
        raise ForbiddenError(f"This key's role is {key.role}, so it may {_SUMMARIES[key.role]}.")
    if key.role == "recommend" and job_reference not in key.names:
        raise ForbiddenError("This key serves only the names that it was made with.")
