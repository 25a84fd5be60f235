import itertools
import os
import shutil
from collections import Counter
from contextlib import ExitStack

import pytest

from basketry.resources import usable_cores
from harness.browser import chromium, installed_browser, new_page
from harness.service import ROOT, Service

_NEEDS_SERVICE = {"service", "start_service"}

# Run side by side, the tests end soonest if the longest files start first.
_LONGEST_FIRST = [
    "tests/system/test_recovery.py",
    "tests/system/",
    "tests/ui/",
    "tests/datasets/",
    "tests/workers/",
    "tests/results/",
    "tests/mining/",
    "tests/",
]


def pytest_xdist_auto_num_workers():
    """One more than the cores, since many tests spend their time waiting for a service."""
    return usable_cores() + 1


def pytest_addoption(parser):
    parser.addoption("--needing", metavar="PROGRAMS", help="only tests that need one of these")


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*programs): skipped unless these are on PATH")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if _NEEDS_SERVICE & set(item.fixturenames):
            item.add_marker("service")
        if "page" in item.fixturenames:
            item.add_marker(pytest.mark.needs("chromium"))
    if programs := config.getoption("needing"):
        items[:] = [item for item in items if _needs(item) & set(programs.split(","))]
    if hasattr(config, "workerinput"):
        items.sort(key=lambda item: [*map(item.nodeid.startswith, _LONGEST_FIRST)], reverse=True)


def _needs(item):
    return {program for marker in item.iter_markers("needs") for program in marker.args}


def pytest_runtest_setup(item):
    for program in sorted(_needs(item)):
        if not (installed_browser() if program == "chromium" else shutil.which(program)):
            pytest.skip(
                f"{program} is not on PATH. Install it, from Debian or conda-forge, then run: "
                f"scripts/test --needing {program}"
            )


def pytest_terminal_summary(terminalreporter):
    """Says what was skipped. Each reason tells how to run those tests."""
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    if reasons:
        terminalreporter.section("skipped tests, and how to run them")
    for reason, count in reasons.most_common():
        terminalreporter.line(f"{count} skipped: {reason}")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which are not part of the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "the public data sets are not in ../shared/data. Put them there (harness/data.py "
            "names the files), then run scripts/test again"
        )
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


@pytest.fixture(scope="module")
def running_browser():
    """Not for the whole session, since Playwright keeps an event loop running in this thread."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(running_browser):
    """A page in a real browser. A request that would leave this machine fails the test."""
    with new_page(running_browser) as page:
        yield page
