"""With API keys set: a browser's session, and what it does not open."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from playwright.sync_api import expect

from harness.service import Service
from tests.ui.steps import drop, expect_rules, follow, next_job, press, visit

KEY, OTHER_KEY = "the-first-long-secret", "the-second-long-secret"
BASKETS = "tea,jam\n" * 30 + "milk,rye\n" * 30


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("keyed"), api_keys=f"{KEY},{OTHER_KEY}") as service:
        yield service


@pytest.fixture(scope="module")
def job(keyed):
    return keyed.mine(BASKETS)


@pytest.fixture
def browser(keyed):
    """A client that keeps cookies, and has no key."""
    with httpx.Client(base_url=keyed.url, trust_env=False) as client:
        yield client


@pytest.fixture
def neighbour(tmp_path):
    """Another site on the same host, to which even a SameSite cookie goes."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def sign_in(page, key=KEY):
    page.get_by_label("API key").fill(key)
    press(page, "Sign in")


def start_session(browser, key=KEY, **headers):
    return browser.post("/v1/session", headers={"Authorization": f"Bearer {key}", **headers})


def test_a_key_opens_the_page_its_reports_and_its_downloads(keyed, page):
    addresses = []
    page.context.on("request", lambda request: addresses.append(request.url))
    page.goto(keyed.url)
    sign_in(page, "a wrong key")
    expect(page.get_by_role("alert")).to_contain_text("That key is not known here")
    sign_in(page)
    job = next_job(page, keyed, lambda: drop(page, "baskets.csv", BASKETS))
    page.reload()
    expect_rules(page, keyed.rows(job, "rules"))

    press(page, "Download")
    expect(page.locator("code")).to_contain_text(["Bearer $KEY", "key=KEY"])
    with page.expect_download() as download:
        follow(page, "CSV")
    assert download.value.path().read_bytes() == keyed.download(job, "rules.csv")
    with page.expect_popup() as opened:
        follow(page, "Open the report")
    opened.value.get_by_text("Files for programs").click()
    with opened.value.expect_download() as download:
        opened.value.locator("a[href*='rules.csv']").first.click()
    assert download.value.path().read_text().startswith("antecedent,")
    assert KEY not in str([addresses, page.context.storage_state()])

    press(page, "Sign out")
    expect(page.get_by_label("API key")).to_be_visible()
    keyed.client.put("/v1/names/mailed", json={"id": job["id"]})
    page.goto(f"{keyed.url}/v1/jobs/mailed/report?limit=9")
    sign_in(page)
    follow(page, "Open report")
    assert page.url == f"{keyed.url}{job['links']['report']}?limit=9"
    expect(page.locator("body")).to_contain_text("rye")


def test_a_form_outlasts_its_session_and_its_data_and_keys_are_made(keyed, page):
    job = keyed.mine(BASKETS)
    visit(page, keyed, job, "ask")
    sign_in(page)
    page.get_by_label("Largest basket").fill("7")
    # A browser drops a cookie that has expired.
    page.context.clear_cookies()
    press(page, "Find them")
    sign_in(page)
    expect(page.get_by_role("alert")).to_contain_text("Your session had ended")
    assert (
        next_job(page, keyed, lambda: press(page, "Find them"))["parameters"]["max_basket_size"]
        == 7
    )

    follow(page, "Ask again")
    expect(page.get_by_label("Largest basket")).to_have_value("7")
    # As a data set that has expired, one that is deleted is not found.
    keyed.client.delete(job["links"]["dataset"])
    press(page, "Find them")
    expect(page.get_by_role("alert")).to_contain_text("deleted, or has expired")
    follow(page, "Send the file again")
    expect(page.get_by_text("Drop a sales export here")).to_be_visible()

    follow(page, "Keys")
    page.get_by_label("Who it is for").fill("Web shop")
    page.get_by_text("For a shop front").click()
    page.get_by_label("Named job").fill("the shop")
    page.get_by_label("Web site").fill("https://shop.example")
    press(page, "Make the key")
    entry = page.locator(".library-entry")
    expect(entry).to_contain_text("serves the-shop · public on https://shop.example")
    headers = {"Authorization": f"Bearer {page.locator('code').inner_text()}"}
    assert keyed.client.get("/v1/jobs", headers=headers).status_code == 403
    page.once("dialog", lambda dialog: dialog.accept())
    press(entry, "End it")
    expect(entry).to_have_count(0)
    assert keyed.client.get("/v1/jobs", headers=headers).status_code == 401


def test_another_site_gets_nothing_from_a_session(keyed, page, job, neighbour):
    page.goto(keyed.url)
    sign_in(page)
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    page.goto(neighbour)
    # Playwright shows the cookies of these requests only if they pass through a route.
    page.route(f"{keyed.url}/v1/**", lambda route: route.continue_())
    for path, method in [
        (job["links"]["rules"], "GET"),
        (f"{job['links']['dataset']}/ladder", "POST"),
    ]:
        with page.expect_response(keyed.url + path) as answer:
            page.evaluate(
                "([url, method]) => fetch(url, { method, mode: 'no-cors', credentials: 'include' })"
                ".catch(() => {})",
                [keyed.url + path, method],
            )
        assert "basketry" in answer.value.request.all_headers()["cookie"]
        assert answer.value.status == 401
    page.evaluate("(url) => { location = url }", keyed.url + job["links"]["report"])
    expect(page.get_by_role("link", name="Open report")).to_be_visible()


def test_the_cookie_alone_only_reads_by_id(browser, job):
    answer = start_session(browser)
    proof = {"X-Session-Proof": answer.json()["proof"]}
    cookie = answer.headers["set-cookie"].lower()
    assert all(part in cookie for part in ("httponly", "samesite=strict"))

    assert browser.get(job["links"]["rules_csv"]).status_code == 200
    assert browser.get("/v1/jobs").status_code == 401
    assert browser.delete(job["links"]["self"]).status_code == 401
    assert browser.get("/v1/jobs", headers={"X-Session-Proof": "made-up"}).status_code == 401
    assert browser.get("/v1/jobs", headers=proof).status_code == 200
    assert browser.post("/v1/session", headers=proof).status_code == 401
    # A program's wrong key is refused as ever, whatever cookies it holds.
    wrong = {"Authorization": "Bearer wrong", **proof}
    assert browser.get(job["links"]["self"], headers=wrong).status_code == 401

    start_session(browser, OTHER_KEY)
    assert browser.get(job["links"]["self"]).status_code == 404
    assert browser.get("/v1/jobs", headers=proof).status_code == 401
    secured = start_session(browser, Origin="https://basketry.example.test")
    assert "secure" in secured.headers["set-cookie"].lower()


def test_a_name_needs_the_proof(keyed, browser, job):
    proof = {"X-Session-Proof": start_session(browser).json()["proof"]}
    # The second starts as an id does.
    for name, record in [("shop", job["id"]), ("a" * 33, job["dataset_id"])]:
        keyed.client.put(f"/v1/names/{name}", json={"id": record})
    for path in ["jobs/shop", "jobs/shop/rules.csv", f"datasets/{'a' * 33}/transactions"]:
        assert browser.get(f"/v1/{path}").status_code == 401
        assert browser.get(f"/v1/{path}", headers=proof).status_code == 200


def test_the_page_is_open_to_all_under_a_strict_policy(browser):
    policy = browser.get("/").headers["content-security-policy"]
    assert "unsafe" not in policy
    assert all(part in policy for part in ("default-src 'none'", "frame-ancestors 'none'"))
    assert browser.get("/ui/%2E%2E/settings.py").status_code == 404
