"""Keys with roles, their sessions, and replacing a configured key."""

import asyncio
import hashlib
import re
import time
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime
from unittest.mock import patch

import httpx
import pytest
from fastapi.routing import iter_route_contexts
from prometheus_client.parser import text_string_to_metric_families
from pydantic import ValidationError

import basketry
from app import logs
from app.api.application import create_app
from app.settings import Settings
from app.store import Store
from harness.service import Service
from tests.api.common import TEA, UNKNOWN_ID, bearer, make_key, problem
from tests.recommending.common import build

OURS, THEIRS, NEW = "our-configured-key", "their-configured-key", "the-key-that-replaces-ours"
OWNER = hashlib.sha256(OURS.encode()).hexdigest()
ROLES = {
    "full": {"role": "full"},
    "read": {"role": "read"},
    "recommend": {"role": "recommend", "names": ["shop"]},
    "public": {"role": "recommend", "names": ["shop"], "origins": ["https://shop.example"]},
    "metrics": {"role": "metrics"},
}
OPEN = re.compile(r"/(|ui/.*|docs.*|static-offline-docs|openapi.json|healthz|readyz)")


class InProcessClient(httpx.Client):
    def __init__(self, app):
        super().__init__(base_url="http://testserver", transport=httpx.MockTransport(self._answer))
        self.app = app

    def _answer(self, request):
        async def exchange():
            response = await httpx.ASGITransport(self.app).handle_async_request(request)
            body = await response.aread()
            return httpx.Response(response.status_code, headers=response.headers, content=body)

        return asyncio.run(exchange())


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("roles"), api_keys=f"{OURS},{THEIRS}") as service:
        yield service


@pytest.fixture(scope="module")
def shop(keyed):
    job = build(keyed, TEA * 5)
    for name, record in ("shop", job["id"]), ("sales", job["dataset_id"]):
        keyed.client.put(f"/v1/names/{name}", json={"id": record}).raise_for_status()
    return job


@pytest.fixture
def anyone(keyed):
    with httpx.Client(base_url=keyed.url, trust_env=False) as client:
        yield client


@pytest.fixture(scope="module")
def app():
    with patch.object(logs, "configure"):
        return create_app(Settings())


@pytest.fixture
def another_api(keyed, app):
    """Restarts an API in this process, on the same Redis but with settings of its own."""
    with ExitStack() as cleanup:

        def restart(**settings):
            app.state.store = Store(Settings(redis_url=keyed.redis_url, **settings))
            cleanup.callback(app.state.store.redis.close)
            return InProcessClient(app)

        yield restart


@pytest.fixture(scope="module")
def operations(app):
    """Each method and path of the app's own list of routes, but for those that are open to all."""
    routes = iter_route_contexts(app.routes)
    found = {(method, route.path) for route in routes for method in route.methods or ["GET"]}
    found |= {("HEAD", path) for method, path in found if method == "GET"}
    assert len(found) > 60
    return sorted(each for each in found if each[0] != "OPTIONS" and not OPEN.fullmatch(each[1]))


def is_granted(role, method, path):
    recommends, reads = path.endswith("/recommendations"), method in ("GET", "HEAD")
    return (
        not path.startswith("/v1/keys")
        and {
            "full": True,
            "read": reads or recommends or path == "/v1/session",
            "recommend": recommends,
            "public": recommends,
            "metrics": path == "/metrics",
        }[role]
    )


def send(client, method, path, key, **ids):
    body = {"baskets": [["tea"]]} if path.endswith("/recommendations") else {}
    return client.request(method, path.format(**ids), headers=bearer(key), json=body or None)


@pytest.mark.parametrize("role", ROLES)
def test_every_route_with_every_role(keyed, anyone, shop, operations, role):
    key = make_key(keyed, **ROLES[role])["key"]
    # What has a name cannot be deleted, so no request spoils the next.
    ids = {"job_id": "shop", "dataset_id": "sales", "name": "unused", "key_id": UNKNOWN_ID}
    for method, path in operations:
        status = send(anyone, method, path, key, **ids).status_code
        if is_granted(role, method, path):
            assert status == send(anyone, method, path, OURS, **ids).status_code, (method, path)
            assert status not in (401, 403, 500), (method, path)
        else:
            assert status == 403, (method, path)


@pytest.mark.parametrize("role", [None, *ROLES])
def test_every_route_with_another_owners_key(keyed, anyone, shop, operations, role):
    key = make_key(keyed, THEIRS, **ROLES[role])["key"] if role else THEIRS
    key_id = make_key(keyed, role="read")["id"]
    for job, dataset in ("shop", "sales"), (shop["id"], shop["dataset_id"]):
        ids = {"job_id": job, "dataset_id": dataset, "name": "shop", "key_id": key_id}
        for method, path in operations:
            response = send(anyone, method, path, key, **ids)
            assert not any(ours in response.text for ours in (shop["id"], key_id, '"sales"'))
            # A PUT is on the caller's own name.
            if "{" in path and method != "PUT":
                assert response.status_code in (403, 404), (method, path)


@pytest.mark.parametrize("key", [None, "wrong", "bsk_" + "0" * 64, OWNER])
def test_every_route_with_no_valid_key(anyone, shop, operations, key):
    ids = {"job_id": shop["id"], "dataset_id": "sales", "name": "shop", "key_id": UNKNOWN_ID}
    for method, path in operations:
        assert send(anyone, method, path, key, **ids).status_code == 401, (method, path)


def test_a_route_that_is_added_later_is_closed(keyed, another_api, monkeypatch):
    api = another_api(api_keys=OURS)
    monkeypatch.setattr(api.app.router, "routes", list(api.app.routes))
    api.app.get("/v1/secrets")(lambda: "told")
    assert api.get("/v1/secrets").status_code == 401
    for role, fields in ROLES.items():
        response = api.get("/v1/secrets", headers=bearer(make_key(keyed, **fields)["key"]))
        assert response.status_code == (200 if role == "full" else 403)


def test_a_recommend_key_serves_only_its_names(keyed, anyone, shop):
    keyed.client.put("/v1/names/other", json={"id": shop["id"]})
    headers = bearer(make_key(keyed, **ROLES["recommend"])["key"])
    assert anyone.get("/v1/jobs/shop/recommendations", headers=headers).is_success
    for job in "other", "unknown", shop["id"]:
        problem(anyone.get(f"/v1/jobs/{job}/recommendations", headers=headers), 403, "forbidden")
    # A plain poll is answered before the routes are.
    problem(anyone.get(shop["links"]["self"], headers=headers), 403, "forbidden")


@pytest.mark.parametrize(
    ("role", "allowed"),
    [("full", 4), ("read", 3), ("recommend", 1), ("public", 1), ("metrics", 0)],
)
def test_the_client_does_what_each_role_allows(keyed, shop, role, allowed):
    with basketry.Client(keyed.url, make_key(keyed, **ROLES[role])["key"]) as client:
        uses = [
            lambda: client.job("shop").recommend([["oat"]])[0][0]["item"] == "jam",
            lambda: client.job("shop").result["rules"] == len(client.job("shop").rules()),
            lambda: client.dataset("sales").profile["transactions"] == 20,
            lambda: client.dataset("sales").mine(min_count=10).result["itemsets"] == 5,
        ]
        assert all(use() for use in uses[:allowed])
        assert not allowed or repr(client.job("shop"))
        for use in uses[allowed:]:
            with pytest.raises(basketry.BasketryError) as raised:
                use()
            assert raised.value.code == "forbidden"


def test_a_key_is_shown_once_and_stored_only_as_a_digest(keyed, anyone):
    fields = {"role": "recommend", "names": ["a", "b"], "origins": "HTTPS://Bücher.example:443/"}
    response = keyed.client.post("/v1/keys", data=fields | {"label": "Shop front"})
    assert (response.status_code, response.headers["cache-control"]) == (201, "no-store")
    made = response.json()
    secrets = [made.pop("key"), OURS, sign_in(anyone, OURS)["X-Session-Proof"]]
    secrets += anyone.cookies.values()
    assert (made["names"], made["origins"]) == (["a", "b"], ["https://xn--bcher-kva.example"])
    listed = keyed.client.get("/v1/keys").json()
    assert (listed["results"][0], listed["owner"]) == (made, OWNER)

    files = [path for path in keyed.folder.rglob("*") if path.is_file()]
    written = b"".join(path.read_bytes() for path in files)
    assert made["id"].encode() in written
    assert not any(secret.encode() in written for secret in secrets)


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"role": "admin"},
        {"role": "recommend"},
        {"role": "recommend", "names": [UNKNOWN_ID]},
        {"role": "read", "names": ["shop"]},
        {"role": "full", "origins": ["https://shop.example"]},
        {"role": "recommend", "names": ["shop"], "columns": ["aisle"]},
        *(
            {"role": "recommend", "names": ["shop"], "origins": [origin]}
            for origin in ("*", "null", "a.example", "https://*.example", "https://a.example/shop")
        ),
    ],
)
def test_a_key_that_would_not_do_what_it_says_is_refused(keyed, fields):
    problem(keyed.client.post("/v1/keys", json=fields), 422, "invalid_parameter")


def test_without_configured_keys_none_can_be_made(client):
    refused = client.post("/v1/keys", json={"role": "read"})
    assert "BASKETRY_API_KEYS" in problem(refused, 403, "forbidden")


def sign_in(browser, key):
    """Returns the headers of a page that has the session, with a copy of its cookie."""
    response = browser.post("/v1/session", headers=bearer(key)).raise_for_status()
    cookie = response.headers["set-cookie"].partition(";")[0]
    return {"Cookie": cookie, "X-Session-Proof": response.json()["proof"]}


def test_deleting_a_key_ends_it_and_its_sessions(keyed, anyone, shop):
    made = make_key(keyed, role="read")
    session = sign_in(anyone, made["key"])
    assert anyone.get("/v1/jobs/shop", headers=session).is_success
    problem(anyone.delete("/v1/names/shop", headers=session), 403, "forbidden")
    assert keyed.client.delete(made["links"]["self"]).status_code == 204
    for headers in session, bearer(made["key"]):
        problem(anyone.get("/v1/jobs/shop", headers=headers), 401, "unauthorized")
    problem(keyed.client.delete(made["links"]["self"]), 404, "not_found")


def test_signing_out_ends_copies_of_that_session_alone(anyone, shop):
    ended, other = sign_in(anyone, OURS), sign_in(anyone, OURS)
    assert anyone.delete("/v1/session", headers=ended).status_code == 204
    for copy in ended, {"Cookie": ended["Cookie"]}:
        assert anyone.get(shop["links"]["self"], headers=copy).status_code == 401
    assert anyone.get(shop["links"]["self"], headers=other).is_success


@pytest.mark.parametrize(("hours", "status"), [(11, 200), (13, 401)])
def test_a_session_ends_with_its_time(another_api, monkeypatch, hours, status):
    api = another_api(api_keys=OURS)
    session, later = sign_in(api, OURS), time.time() + hours * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert api.get("/v1/jobs", headers=session).status_code == status


def test_a_replacement_keeps_what_the_key_owned_and_ends_what_it_made(keyed, shop, another_api):
    made = make_key(keyed, role="read")
    old = [bearer(OURS), sign_in(another_api(api_keys=OURS), OURS), bearer(made["key"])]

    def statuses(**settings):
        api = another_api(**settings)
        callers = [bearer(NEW), *old]
        return [api.get("/v1/names/shop", headers=each).status_code for each in callers]

    replacement = f"{NEW}@{OWNER}"
    assert statuses(api_keys=f"{OURS},{replacement}") == [200, 200, 200, 200]
    assert statuses(api_keys=replacement) == [200, 401, 401, 401]
    assert statuses(api_keys=replacement, keep_keys_made_by=OWNER) == [200, 401, 401, 200]
    # Nobody could delete a key whose owner has gone.
    assert statuses(api_keys=NEW, keep_keys_made_by=OWNER) == [404, 401, 401, 401]

    assert (
        another_api(api_keys=replacement).get("/v1/keys", headers=bearer(NEW)).json()["total"] == 0
    )
    keeping = another_api(api_keys=replacement, keep_keys_made_by=OWNER)
    assert keeping.delete(made["links"]["self"], headers=bearer(NEW)).status_code == 204


def test_a_configured_key_may_name_its_owner():
    keys = Settings(api_keys=f"a@b:c=,{NEW}@local").api_keys
    assert [(key.get_secret_value(), key.owner) for key in keys] == [
        ("a@b:c=", hashlib.sha256(b"a@b:c=").hexdigest()),
        (NEW, "local"),
    ]
    for slip in f"{NEW}@{OWNER[:-1]}", f"{NEW}@{OWNER.upper()}", f"{NEW},{NEW}@{OWNER}":
        with pytest.raises(ValidationError) as raised:
            Settings(api_keys=slip)
        assert NEW not in str(raised.value)


def test_metrics_tell_each_owner_its_own_requests_and_names(keyed, anyone, shop):
    def scrape(maker):
        text = anyone.get("/metrics", headers=bearer(make_key(keyed, maker, role="metrics")["key"]))
        families = text_string_to_metric_families(text.raise_for_status().text)
        samples = (sample for family in families for sample in family.samples)
        return Counter({(each.name, *sorted(each.labels.values())): each.value for each in samples})

    route = "/v1/jobs/{job_id}/recommendations"
    before = {maker: scrape(maker) for maker in (OURS, THEIRS)}
    for job in "shop", "shop", "unknown":
        keyed.client.get(f"/v1/jobs/{job}/recommendations?item=tea")
    anyone.get("/v1/jobs/shop/recommendations")
    ours, theirs = scrape(OURS), scrape(THEIRS)

    statuses = [("basketry_requests_total", route, code, "GET") for code in ("200", "404", "401")]
    assert [(ours - before[OURS])[each] for each in statuses] == [2, 1, 1]
    assert [(theirs - before[THEIRS])[each] for each in statuses] == [0, 0, 1]
    assert (ours - before[OURS])["basketry_request_seconds_count", route, "GET"] == 4
    assert (ours - before[OURS])["basketry_request_seconds_sum", route, "GET"] > 0
    age = "basketry_name_age_seconds"
    since = datetime.now(UTC) - datetime.fromisoformat(shop["finished_at"])
    assert before[OURS][age, "job", "shop"] < ours[age, "job", "shop"] < since.total_seconds()
    assert not [each for each in theirs if each[0] == age]
