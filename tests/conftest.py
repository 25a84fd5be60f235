import itertools
import os
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from harness.browser import browser_page, installed_browser
from harness.service import ROOT, Service

_NEEDS_SERVICE = {"service", "start_service"}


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
    if not installed_browser():
        _missing("no chromium is on PATH")
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    with browser_page() as page:
        page.route(lambda url: urlsplit(url).hostname not in (None, "127.0.0.1"), refuse)
        yield page
    assert not outside
