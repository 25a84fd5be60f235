import itertools
import os
import shutil
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from harness.service import ROOT, Service

_NEEDS_SERVICE = {"service", "start_service"}
_QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _NEEDS_SERVICE & set(item.fixturenames):
            item.add_marker("service")


def _missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which are not part of the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        _missing("../shared/data is not there")
    return folder


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """One service with default settings, which all tests share."""
    with Service(tmp_path_factory.mktemp("service"), workers=2) as shared:
        yield shared


@pytest.fixture(scope="session")
def client(service):
    return service.client


@pytest.fixture
def start_service(tmp_path):
    """Starts a private service, with its own settings, for the length of one test."""
    numbers = itertools.count()
    with ExitStack() as cleanup:

        def start(workers=1, **settings):
            folder = tmp_path / f"service-{next(numbers)}"
            return cleanup.enter_context(Service(folder, workers, **settings))

        yield start


@pytest.fixture
def page():
    """A page in a real browser. A request that would leave this machine fails the test."""
    from playwright.sync_api import sync_playwright

    executable = shutil.which("chromium") or shutil.which("google-chrome")
    if not executable:
        _missing("no chromium is on PATH")
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=_QUIET_BROWSER)
        page = browser.new_page()
        page.route(lambda url: urlsplit(url).hostname not in (None, "127.0.0.1"), refuse)
        yield page
        browser.close()
    assert not outside
