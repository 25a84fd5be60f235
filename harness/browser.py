"""A real browser."""

import shutil
from contextlib import contextmanager

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def installed_browser():
    return shutil.which("chromium") or shutil.which("google-chrome")


@contextmanager
def browser_page(**options):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=installed_browser(), args=_QUIET)
        yield browser.new_page(locale="en-US", **options)
        browser.close()
