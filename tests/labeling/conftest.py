import shutil
from contextlib import ExitStack

import pytest

from scrapy_srv.store import Store
from tests.labeling.driving import Labeller, launch_chromium, open_tab, serving_in_thread


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "srv-store", create=True) as store:
        yield store


@pytest.fixture
def address(store):
    """Of the labelling page for `store`."""
    with serving_in_thread(store) as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield launch_chromium(driver)


@pytest.fixture
def tab(browser):
    """A script error in the labelling page fails the test."""
    errors = []
    tab = open_tab(browser)
    tab.context.on("weberror", lambda error: errors.append(error.error))
    yield tab
    tab.context.close()
    assert errors == []


@pytest.fixture
def label_pages(tab, store):
    """Queues pages, given as {url: html}, and opens the labelling page on the first."""
    with ExitStack() as stack:

        def start(pages):
            for url, html in pages.items():
                store.pages.queue(url, html, reason="collected")
            return Labeller(tab, stack.enter_context(serving_in_thread(store)) + "#1")

        yield start
