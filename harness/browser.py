"""A real browser."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def installed_browser():
    return shutil.which("chromium") or shutil.which("google-chrome")


@contextmanager
def chromium():
    """It can reach only 127.0.0.1."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=installed_browser(), args=_FLAGS)
        yield browser
        browser.close()


@contextmanager
def new_page(browser, **options):
    """A page with cookies and storage of its own. A request for another host is an error."""
    failed = []
    with browser.new_context(locale="en-US", **options) as context:
        # Other tests share the cores.
        context.set_default_timeout(90_000)
        context.on("requestfailed", lambda request: failed.append(request.url))
        yield context.new_page()
    assert [url for url in failed if urlsplit(url).hostname not in (None, "127.0.0.1")] == []


@contextmanager
def browser_page(**options):
    with chromium() as browser, new_page(browser, **options) as page:
        yield page
