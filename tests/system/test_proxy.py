"""Behind a real nginx, with TLS and under a path prefix, as docs/operations.md sets it up."""

import ssl
from contextlib import suppress

import httpx
import pytest
from playwright.sync_api import expect

import basketry
from app.launch.children import Child
from harness.browser import browser_page
from harness.service import EXAMPLES, Service, eventually, free_port
from tests.system.certificates import self_signed
from tests.system.test_docs_page import execute
from tests.test_docs import blocks
from tests.ui.steps import drop, expect_rules, next_job, press

pytestmark = pytest.mark.needs("nginx", "openssl")

KEY = "a-long-secret-behind-a-proxy"
BASKETS = EXAMPLES / "baskets.csv"
CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate {certificate};
        ssl_certificate_key {key};
        {location}
    }}
}}
"""


@pytest.fixture(scope="module")
def behind(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("behind"), api_keys=KEY) as service:
        yield service


@pytest.fixture(scope="module")
def certificate(behind):
    return self_signed(behind.folder)


@pytest.fixture(scope="module")
def proxy(behind, certificate):
    """A client of the proxy."""
    [location], port = blocks("docs/operations.md", "nginx"), free_port()
    location = location.replace("http://127.0.0.1:8000", behind.url)
    configuration = behind.folder / "nginx.conf"
    configuration.write_text(
        CONFIGURATION.format(port=port, location=location, **certificate._asdict())
    )
    nginx = Child("nginx", ["nginx", "-e", "stderr", "-p", behind.folder, "-c", configuration])
    client = httpx.Client(
        base_url=f"https://127.0.0.1:{port}/basketry",
        headers={"Authorization": f"Bearer {KEY}"},
        verify=ssl.create_default_context(cafile=certificate.certificate),
        follow_redirects=True,
        trust_env=False,
        timeout=60,
    )

    def is_up():
        with suppress(httpx.TransportError):
            return client.get("/readyz").is_success

    nginx.start()
    try:
        eventually(is_up)
        yield client
    finally:
        client.close()
        nginx.kill()


def test_redirects_and_locations_stay_behind_the_proxy(behind, proxy):
    files = {"file": BASKETS.read_bytes()}
    download = proxy.post("/v1/jobs", params={"then": "rules.csv"}, files=files)
    assert download.content == behind.download(behind.mine(BASKETS), "rules.csv")

    listing = proxy.get("/v1/jobs/", params={"limit": 1})
    assert listing.url == f"{proxy.base_url}v1/jobs?limit=1"
    assert len(listing.json()["results"]) == 1

    accepted = proxy.post("/v1/jobs", files=files)
    polled = proxy.get(accepted.url.join(accepted.headers["location"]))
    assert polled.json()["id"] == accepted.json()["id"]


def test_the_client_works_through_the_proxy(behind, proxy, certificate, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate.certificate))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with basketry.Client(str(proxy.base_url), KEY) as client:
        client.mine(BASKETS).rules().save(tmp_path / "rules.csv")
    expected = behind.download(behind.mine(BASKETS), "rules.csv")
    assert (tmp_path / "rules.csv").read_bytes() == expected


@pytest.mark.needs("chromium")
def test_the_pages_work_through_the_proxy(behind, proxy):
    root, requested = str(proxy.base_url), []
    with browser_page(ignore_https_errors=True) as page:
        page.context.on("request", lambda request: requested.append(request.url))
        page.goto(root)
        page.get_by_label("API key").fill(KEY)
        press(page, "Sign in")
        job = next_job(page, behind, lambda: drop(page, "a.csv", "tea,jam\nmilk,rye\n" * 30))
        expect_rules(page, behind.rows(job, "rules"))

        # A link has only the cookie.
        press(page, "Download")
        address = page.get_by_role("link", name="CSV", exact=True).get_attribute("href")
        with page.expect_download() as download:
            page.evaluate("address => { location.href = address }", address)
        assert download.value.path().read_bytes() == behind.download(job, "rules.csv")

        press(page, "Sign out")
        page.goto(f"{root}v1/jobs/{job['id']}/report")
        expect(page.get_by_label("API key")).to_be_visible()

        page.goto(f"{root}docs")
        assert execute(page, "check_health") == (200, {"status": "alive"})
    assert [url for url in requested if not url.startswith((root, "blob:", "data:"))] == []
